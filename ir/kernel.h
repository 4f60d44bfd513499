// The kernel form: what emitters translate. It is structured code over scalars, short vectors and pointers, in which
// an instruction is also its value, and anything that changes lives in a variable or in memory.
//
// A Unit has one host routine, which sizes and allocates buffers and launches kernels; kernels, which work on a range
// of an index space and never allocate; and helpers, which both may call.
//
// For a GPU, nothing has lanes, and a kernel has one task for each index: `begin` is that, and `end` the next. A task
// is one thread, or a *team* of them that run the same code. `worker` is the task's position in its launch. Only a host
// variable holds a pointer, so each pointer in a kernel is a parameter, a table or an array of its own, plus offsets.
#ifndef FB_IR_KERNEL_H
#define FB_IR_KERNEL_H

#include "ir/notes.h"
#include "runtime/program.h"
#include "support/map.h"
#include "support/vector.h"

// What lowering needs to know of a processor.
typedef struct {
    int vector_bytes;
    bool has_fma;
    int warp;       // of a GPU, how many neighbouring threads can exchange values; 0 for a processor
    bool has_ranks; // the program is shared between processes
} Target;

typedef enum { FORM_VOID, FORM_NUMBER, FORM_POINTER, FORM_BUFFER } Form;

typedef struct {
    Form form;
    FbType element; // of a number, or what a pointer points to
    int lanes;      // of a number; 1 for a scalar
} Type;

typedef struct Inst Inst;
typedef struct Routine Routine;
typedef VECTOR(Inst *) Insts;

// A value is visible to the rest of its block and the blocks inside that. Constants, tables, parameters, variables and
// local arrays are in no block. A mask is an optional last operand: lanes where it is false touch no memory, and load
// as anything.
#define INST_KINDS(X)                                                                                                  \
    X(INST_CONSTANT, "constant") /* the same in every lane */                                                          \
    X(INST_TABLE, "table")       /* a pointer to constant elements */                                                  \
    X(INST_PARAMETER, "parameter")                                                                                     \
    X(INST_VARIABLE, "variable") /* an operand of get and set only; its type is that of its contents */                \
    X(INST_LOCAL, "local")       /* a pointer to `length` elements, private to one call of the routine */              \
    X(INST_SHARED, "shared")     /* likewise, but one for a whole team */                                              \
    X(INST_MEMBER, "member")     /* the thread's number in its team, as an i64 */                                      \
    X(INST_BARRIER, "barrier")   /* which the whole team reaches together, and after which it sees all its stores */   \
    X(INST_EXCHANGE, "exchange") /* (value, constant): that of the member whose number differs by those bits */        \
    X(INST_ATOMIC, "atomic")     /* (pointer, offset, value): `op`, add or min, into an i64 of a buffer */             \
    X(INST_GET, "get")           /* (variable) */                                                                      \
    X(INST_SET, "set")           /* (variable, value) */                                                               \
    X(INST_OP, "op")             /* lane by lane; see op_needs_expanding */                                            \
    X(INST_SPLAT, "splat")       /* (scalar) */                                                                        \
    X(INST_PACK, "pack")         /* (scalars...), one for each lane */                                                 \
    X(INST_IOTA, "iota")         /* each lane's number */                                                              \
    X(INST_SHUFFLE, "shuffle")   /* (a, b): the lanes of both that `picks` names; one pick gives a scalar */           \
    X(INST_ANY, "any")           /* (bool vector) */                                                                   \
    X(INST_OFFSET, "offset")     /* (pointer, elements) */                                                             \
    X(INST_LOAD, "load")         /* (pointer, offset [, mask]): consecutive elements, or one for each offset lane */   \
    X(INST_STORE, "store")       /* (pointer, offset, value [, mask]): likewise */                                     \
    X(INST_PREFETCH, "prefetch") /* (pointer, offset): a hint, which may point anywhere */                             \
    X(INST_COPY, "copy")         /* (to, from, elements), which are apart or the same */                               \
    X(INST_IF, "if")             /* (condition): `body`, or else `otherwise` */                                        \
    X(INST_LOOP, "loop")         /* repeats `body` until a break */                                                    \
    X(INST_BREAK, "break")       /* leaves the enclosing loop `target` */                                              \
    X(INST_CALL, "call")         /* (arguments...): the helper `routine` */                                            \
    X(INST_RUNTIME, "runtime")   /* (arguments...): `service`, after the task; if it fails, so does the routine */     \
    X(INST_LAUNCH, "launch")     /* (count, task length, captures...): the kernel `routine`; may fail likewise */      \
    X(INST_NOTE, "note")         /* does nothing; its label is for a reader */                                         \
    X(INST_RETURN, "return")     /* (value): the end of a helper */

#define INST_ENUMERATOR(kind, name) kind,
typedef enum { INST_KINDS(INST_ENUMERATOR) } InstKind;
#undef INST_ENUMERATOR

// The functions of runtime/abi.h and runtime/ranks/abi.h that INST_RUNTIME calls, with their arguments after the task.
// Integers are all i64.
#define SERVICES(X)                                                                                                    \
    X(SERVICE_BUFFER_NEW, fb_buffer_new, 3, FAILS_WITH_NULL)                                                           \
    X(SERVICE_BUFFER_TRY, fb_buffer_try, 2, FAILS_WITH_NULL)                                                           \
    X(SERVICE_BUFFER_BYTES, fb_buffer_bytes, 1, FAILS_NEVER)                                                           \
    X(SERVICE_BUFFER_DATA, fb_buffer_data, 1, FAILS_NEVER)                                                             \
    X(SERVICE_BUFFER_RETAIN, fb_buffer_retain, 1, FAILS_NEVER)                                                         \
    X(SERVICE_BUFFER_RELEASE, fb_buffer_release, 1, FAILS_NEVER)                                                       \
    X(SERVICE_BUFFER_UNSHARE, fb_buffer_unshare, 2, FAILS_WITH_NULL)                                                   \
    X(SERVICE_INPUT_GIVEN, fb_input_given, 1, FAILS_NEVER)                                                             \
    X(SERVICE_INPUT_LENGTH, fb_input_length, 2, FAILS_NEVER)                                                           \
    X(SERVICE_INPUT_BUFFER, fb_input_buffer, 1, FAILS_NEVER)                                                           \
    X(SERVICE_OUTPUT, fb_output, 4, FAILS_WITH_STATUS)                                                                 \
    X(SERVICE_WORKERS, fb_workers, 0, FAILS_NEVER)                                                                     \
    X(SERVICE_CLOCK, fb_clock, 0, FAILS_NEVER)                                                                         \
    X(SERVICE_ENTROPY, fb_entropy, 0, FAILS_NEVER)                                                                     \
    X(SERVICE_TASK_LENGTH, fb_task_length, 3, FAILS_NEVER)                                                             \
    X(SERVICE_DEVICE_NUMBER, fb_device_number, 1, FAILS_NEVER)                                                         \
    X(SERVICE_DEVICE_READ, fb_device_read, 2, FAILS_WITH_STATUS)                                                       \
    X(SERVICE_DEVICE_WRITE, fb_device_write, 2, FAILS_WITH_STATUS)                                                     \
    X(SERVICE_DEVICE_COPY, fb_device_copy, 3, FAILS_WITH_STATUS)                                                       \
    X(SERVICE_RANKS_NUMBER, fb_ranks_number, 1, FAILS_NEVER)                                                           \
    X(SERVICE_RANKS_SHOULD_SPLIT, fb_ranks_should_split, 2, FAILS_NEVER)                                               \
    X(SERVICE_RANKS_SHARE_START, fb_ranks_share_start, 2, FAILS_NEVER)                                                 \
    X(SERVICE_RANKS_AGREE, fb_ranks_agree, 0, FAILS_WITH_STATUS)                                                       \
    X(SERVICE_RANKS_TELL, fb_ranks_tell, 2, FAILS_WITH_STATUS)                                                         \
    X(SERVICE_RANKS_TAKE_OVER, fb_ranks_take_over, 2, FAILS_WITH_STATUS)                                               \
    X(SERVICE_RANKS_HAND_ON, fb_ranks_hand_on, 2, FAILS_WITH_STATUS)                                                   \
    X(SERVICE_RANKS_CUT, fb_ranks_cut, 3, FAILS_WITH_NULL)                                                             \
    X(SERVICE_PIECE_NEW, fb_piece_new, 5, FAILS_WITH_NULL)                                                             \
    X(SERVICE_PIECE_IS_SPLIT, fb_piece_is_split, 1, FAILS_NEVER)                                                       \
    X(SERVICE_PIECE_UNSHARE, fb_piece_unshare, 4, FAILS_WITH_NULL)                                                     \
    X(SERVICE_PIECE_WANT, fb_piece_want, 4, FAILS_WITH_STATUS)                                                         \
    X(SERVICE_PIECE_FETCH, fb_piece_fetch, 2, FAILS_WITH_STATUS)                                                       \
    X(SERVICE_PIECE_PLACE, fb_piece_place, 1, FAILS_WITH_STATUS)                                                       \
    X(SERVICE_PIECE_BALANCE, fb_piece_balance, 1, FAILS_WITH_STATUS)                                                   \
    X(SERVICE_FOREST_BEGIN, fb_forest_begin, 4, FAILS_NEVER)                                                           \
    X(SERVICE_FOREST_KEY, fb_forest_key, 1, FAILS_WITH_STATUS)                                                         \
    X(SERVICE_FOREST_ADD, fb_forest_add, 3, FAILS_WITH_STATUS)                                                         \
    X(SERVICE_FOREST_TOTAL, fb_forest_total, 2, FAILS_WITH_STATUS)                                                     \
    X(SERVICE_FOREST_BEFORE, fb_forest_before, 1, FAILS_WITH_STATUS)                                                   \
    X(SERVICE_FOREST_COPY, fb_forest_copy, 1, FAILS_NEVER)                                                             \
    X(SERVICE_FAIL, fb_fail, 1 + FB_SITE_VALUES, FAILS_ALWAYS)

#define SERVICE_ENUMERATOR(service, function, arity, failing) service,
typedef enum { SERVICES(SERVICE_ENUMERATOR) } Service;
#undef SERVICE_ENUMERATOR

typedef enum { FAILS_NEVER, FAILS_WITH_NULL, FAILS_WITH_STATUS, FAILS_ALWAYS } Failing;

typedef struct {
    const char *symbol;
    int arity;
    Failing failing;
} ServiceInfo;

const ServiceInfo *service_info(Service service);

struct Inst {
    InstKind kind;
    Type type;
    int id; // dense within its routine
    int operand_count;
    Inst **operands;
    Routine *owner;    // NULL for a constant or a table, which any routine may use
    const char *label; // the user's name for the value, or NULL
    bool never_wraps;  // of integer arithmetic
    union {
        Scalar constant;
        struct {
            const Scalar *elements;
            int length, position;
        } table;
        int length;
        bool is_streamed; // a store that is aligned to its size, or to 64 bytes, and may go past the caches
        Op op;
        const int *picks;
        struct {
            Insts body, otherwise;
            bool is_rare; // `body` hardly ever runs
        };
        Inst *target;
        Routine *routine;
        Service service;
    };
};

typedef enum { ROUTINE_HOST, ROUTINE_KERNEL, ROUTINE_HELPER } RoutineKind;

// A kernel's parameters are these, and then the host values that it captures.
enum { KERNEL_BEGIN, KERNEL_END, KERNEL_WORKER, KERNEL_CAPTURES };

// Who runs each task of a kernel. The launch of a GPU's has fb_device_launch's `at_once` in place of the task length,
// then its `manner`, and gives whether the device declined.
typedef enum { BY_WORKER, BY_THREAD, BY_TEAM } Runner;

struct Routine {
    RoutineKind kind;
    Runner runner;
    int number;       // among the unit's device kernels
    bool may_be_long; // a device kernel has a loop whose steps have no small bound; by threads, the host can run it too
    const char *name; // an identifier, unique in its unit
    const char *note; // what it computes, for a reader
    Type result;
    Insts parameters;
    Insts storage; // variables and local arrays
    Insts body;
    int inst_count;
    bool has_streamed; // stores, which other threads must see once it returns
};

typedef struct {
    VECTOR(Routine *) routines; // each after those that it calls or launches, so the host is last
    VECTOR(Routine *) device_kernels;
    Insts tables;
    FbProgram program; // without an entry
    LoopNotes notes;
} Unit;

// Lowering spells these out, since targets disagree about them. It also gives QUOT and REM only positive divisors, and
// shifts only counts below the width.
static inline bool op_needs_expanding(Op op) {
    return op == OP_FLOOR_DIV || op == OP_FLOOR_MOD || op == OP_DISTANCE || op == OP_MIN || op == OP_MAX;
}

// The position of a launch's first capture.
static inline int first_capture(const Inst *launch) { return launch->routine->runner == BY_WORKER ? 2 : 3; }

// kernel_uses.c

// Calls `visit` on each instruction of the block and, after it, on those of its own blocks.
void each_inst(Insts block, void (*visit)(Inst *inst, void *context), void *context);

const Inst *pointer_root(const Inst *pointer); // without its offsets
bool writes_through(const Routine *routine, const Inst *parameter);
bool kernel_can_fail(const Routine *kernel);
const char *capture_letters(const Routine *kernel); // as in FbDeviceKernel

// Enters the routine, and all that it calls or that the host may run for its launches.
void find_reached(const Routine *routine, Map *reached);

const char *unit_text(const Unit *unit);

// Aborts as an internal error if the unit breaks a rule above.
void unit_verify(const Unit *unit);

#endif
