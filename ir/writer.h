// Writes routines of the kernel form. Operations on constants are folded, a scalar beside a vector is repeated in each
// lane, and a host value used in a kernel becomes one of its captures.
#ifndef FB_IR_WRITER_H
#define FB_IR_WRITER_H

#include "ir/kernel.h"
#include "support/map.h"

typedef struct {
    Unit *unit;
    Routine *routine;
    VECTOR(Insts *) blocks; // open ones, innermost last
    Insts prologue;         // goes before the body, for values that must be visible everywhere
    Map captures;
    Insts captured;
} Writer;

static inline Type number_type(FbType element, int lanes) { return (Type){FORM_NUMBER, element, lanes}; }
static inline Type pointer_type(FbType element) { return (Type){FORM_POINTER, element, 1}; }
static inline Type buffer_type(void) { return (Type){FORM_BUFFER, FB_U8, 1}; }
static inline Type void_type(void) { return (Type){FORM_VOID, FB_U8, 1}; }
static inline bool is_known(const Inst *inst) { return inst->kind == INST_CONSTANT; }
static inline bool is_known_as(const Inst *inst, int64_t value) {
    return is_known(inst) && !fb_is_float(inst->type.element) && inst->constant.i == value;
}

// `stem` is made into a unique identifier. A kernel starts with its first three parameters.
Writer *writer_new(Unit *unit, RoutineKind kind, const char *stem, const char *note);
Routine *writer_finish(Writer *writer);

Inst *constant(Type type, Scalar value);
Inst *integer(int64_t value);
Inst *write_table(Writer *writer, FbType element, const Scalar *elements, int length);
Inst *write_parameter(Writer *writer, Type type, const char *label);
Inst *write_local(Writer *writer, FbType element, int length, const char *label);

Inst *write_variable(Writer *writer, Type type, const char *label);
Inst *write_assigned(Writer *writer, Inst *initial, const char *label); // a variable of that value's type
Inst *write_get(Writer *writer, Inst *variable);
void write_set(Writer *writer, Inst *variable, Inst *value);

// Any scalar operation, on any number of lanes; those that the kernel form lacks are spelt out. See arithmetic.c.
Inst *write_op(Writer *writer, Op op, FbType type, Inst *const *operands);
Inst *write_unary(Writer *writer, Op op, Inst *operand);
Inst *write_binary(Writer *writer, Op op, Inst *left, Inst *right);
Inst *write_binary_with(Writer *writer, Op op, Inst *left, int64_t right);
Inst *write_quotient_up(Writer *writer, Inst *count, Inst *divisor); // of a count that is not negative
Inst *write_select(Writer *writer, Inst *condition, Inst *then, Inst *otherwise);
Inst *write_convert(Writer *writer, Op op, FbType type, Inst *operand);           // OP_CONVERT or OP_BITCAST
Inst *write_primitive(Writer *writer, Op op, FbType type, Inst *const *operands); // one that the kernel form has

Inst *write_widened(Writer *writer, Inst *value, int lanes); // as it is, if it has them already
Inst *write_pack(Writer *writer, Inst *const *scalars, int count);
Inst *write_iota(Writer *writer, int lanes);
Inst *write_shuffle(Writer *writer, Inst *a, Inst *b, const int *picks, int count);
Inst *write_lanes(Writer *writer, Inst *vector, int first, int count);
Inst *write_joined(Writer *writer, Inst *const *vectors, int count); // a power of two of them, end to end
Inst *write_any(Writer *writer, Inst *mask);

// `mask` may be NULL.
Inst *write_offset(Writer *writer, Inst *pointer, Inst *elements);
Inst *write_load(Writer *writer, Inst *pointer, Inst *offset, int lanes, Inst *mask);
void write_store(Writer *writer, Inst *pointer, Inst *offset, Inst *value, Inst *mask);
void write_streamed(Writer *writer, Inst *condition, Inst *pointer, Inst *offset, Inst *value); // else a plain store
void write_prefetch(Writer *writer, Inst *pointer, Inst *offset);
void write_copy(Writer *writer, Inst *to, Inst *from, Inst *elements);

// Each of the first two opens a block, which write_end closes. A block can be opened again, to add to its end.
Inst *write_if(Writer *writer, Inst *condition);
Inst *write_loop(Writer *writer);
void write_into(Writer *writer, Insts *block);
void write_end(Writer *writer);
void write_otherwise(Writer *writer); // opens the other block of the `if` that has just been closed
void write_break(Writer *writer, Inst *loop);
void write_break_if(Writer *writer, Inst *condition, Inst *loop);

// A loop that runs while `step` more fit before `end`. Its variable keeps its value afterwards, for a loop that does
// the rest.
typedef struct {
    Inst *loop, *variable, *index, *end;
    int step;
    bool is_once; // which LLVM would not notice
} Counter;

Counter write_counting_on(Writer *writer, Inst *variable, Inst *end, int step);
Counter write_counting(Writer *writer, Inst *begin, Inst *end);
Counter write_stepping(Writer *writer, Inst *begin, Inst *end, int step); // even if the last step does not fit
void write_counted(Writer *writer, Counter counter);

// A loop over whole vectors, and after it one over the elements that are left. The next after that has no `loop`.
Counter write_vectors(Writer *writer, Inst *count, int lanes);
Counter write_vectors_next(Writer *writer, Counter counter);

Inst *write_call(Writer *writer, Routine *helper, Inst *const *arguments);
Inst *write_runtime(Writer *writer, Service service, Type result, Inst *const *arguments);
// Finishes the kernel. `manner` is NULL unless that is a GPU's.
Inst *write_launch(Writer *host, Writer *kernel, Inst *count, Inst *task_length, Inst *manner);
void write_return(Writer *writer, Inst *value);
void write_note(Writer *writer, const char *text);

// For a GPU.
Inst *write_shared(Writer *writer, FbType element, int length, const char *label);
Inst *write_member(Writer *writer);
void write_barrier(Writer *writer);
Inst *write_exchange(Writer *writer, Inst *value, int bits);
void write_atomic(Writer *writer, Op op, Inst *pointer, Inst *offset, Inst *value);

// A capture whose host value is given later, though before the launch.
Inst *write_promised(Writer *kernel, Type type, const char *label);
void keep_promise(Writer *kernel, const Inst *promised, Inst *value);

#endif
