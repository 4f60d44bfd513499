// What the parts of the elaborator share.
//
// Elaboration runs the program at compile time with graph nodes in place of numbers: a call evaluates the function's
// body again, tuples and functions exist only here, and a var is whichever node was last assigned to it.
//
// An error abandons its statement, by a jump to the nearest recovery point. The names that the statement declares stay
// poisoned, and reading one abandons the reader silently, so one mistake gives one error.
#ifndef FB_TYPECHECK_ELABORATE_ELABORATOR_H
#define FB_TYPECHECK_ELABORATE_ELABORATOR_H

#include "ir/bounds.h"
#include "ir/build.h"
#include "support/map.h"
#include "support/memory.h"
#include "support/text.h"
#include "typecheck/elaborate.h"
#include "typecheck/resolve.h"

#include <setjmp.h>

typedef struct Value Value;
typedef struct Frame Frame;
typedef struct Builtin Builtin;
typedef struct Elaborator Elaborator;
typedef VECTOR(Value) Values;

enum { FEW = 4 }; // a passing list of up to so many arguments or operands stays on the stack

typedef enum {
    VALUE_POISONED,
    VALUE_NOTHING, // of a block with no value, or an argument that was left out
    VALUE_DATA,    // a scalar or an array
    VALUE_TUPLE,
    VALUE_STRING,
    VALUE_TYPE,
    VALUE_FUNCTION,
    VALUE_BUILTIN,
} ValueKind;

struct Value {
    ValueKind kind;
    bool is_flexible;
    bool is_static;    // a bool from comparing types, which decides an `if` at compile time
    bool is_broadcast; // stands for each element of the array that its node indexes
    signed char reduced_axis;
    Span span;
    union {
        struct {
            Node *node;
            Node *reduced_from; // the array that lost `reduced_axis`, not its first, to make this one
        };
        Values parts;
        const char *string;
        FbType type;
        struct {
            const FunctionSyntax *function;
            Frame *frame;
        };
        const Builtin *builtin;
    };
};

typedef struct {
    Value value;
    const Graph *graph;     // that the value's nodes are in
    const Region *region;   // where it was declared
    const Binding *binding; // of a var
} Slot;

struct Frame {
    Frame *parent;
    int level;
    Slot slots[];
};

typedef struct {
    Slot *slot;
    Value value;
} Assignment;

// Where the elaborator stands: what a call, a trial or an abandoned statement puts back.
typedef struct {
    Builder *builder;
    Frame *frame;
    Map *instances;             // of scalar prelude functions in this graph
    Map *imported;              // in a trial, the stand-in for each captured node
    Span call;                  // the innermost call of a user's function
    const char *library_call;   // the prelude function that the user called, while its code runs
    bool is_in_scalar_function; // of the prelude
    bool is_differentiated;
    int call_depth, depth;
    jmp_buf *recover;
} Place;

struct Elaborator {
    Diagnostics *diagnostics;
    FbClass required;
    const Spans *unprobed; // NULL unless custom reductions are being probed
    Place at;
    jmp_buf halt;
    int64_t steps;
    int trial_nodes;
    int demand_count;
    VECTOR(Assignment) undo; // earlier values of the vars assigned inside open branches and loops
    Map prelude, modules, tried;
    Map subjects; // what messages call the value that a parameter's or a result's TypeSyntax is matched with
    Map inputs;   // Statement -> what inputs.c keeps of it
    struct Labelling *labelling; // NULL in a program with no labels
    Elaboration result;
};

static inline Span here(const Elaborator *e) { return e->at.builder->span; }
static inline bool is_array(Value value) { return value.kind == VALUE_DATA && value.node->rank > 0; }
static inline bool is_scalar(Value value) { return value.kind == VALUE_DATA && value.node->rank == 0; }
static inline bool is_callable(Value value) {
    return value.kind == VALUE_FUNCTION || value.kind == VALUE_BUILTIN || value.kind == VALUE_TYPE;
}
static inline Value data(const Elaborator *e, Node *node) {
    return (Value){.kind = VALUE_DATA, .span = here(e), .node = node};
}
static inline Value static_bool(const Elaborator *e, bool truth) {
    return (Value){.kind = VALUE_DATA, .is_static = true, .span = here(e), .node = build_bool(e->at.builder, truth)};
}
static inline Value nothing(const Elaborator *e) { return (Value){.kind = VALUE_NOTHING, .span = here(e)}; }

// errors.c

// Inside the prelude, a span stands for the user's expression that led there, and a name for the function called.
Span user_span(const Elaborator *e, Span span);
const char *user_name(const Elaborator *e, const char *name);
Diagnostic *complain(Elaborator *e, Code code, Span span, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
_Noreturn void abandon(Elaborator *e);
#define FAIL(e, ...) (complain(e, __VA_ARGS__), abandon(e))

_Noreturn void exceed(Elaborator *e, const char *message);
void limit_rank(Elaborator *e, int rank);

// Runs `work`, and gives false if it was abandoned.
bool attempt(Elaborator *e, void (*work)(Elaborator *e, const void *context), const void *context);

enum { STEPS_OF_A_REGION = 16 }; // it takes as long to build, with its owner, as that many expressions

// Counts work, and stops everything if a limit is passed.
void take_steps(Elaborator *e, int count);
static inline void take_step(Elaborator *e) { take_steps(e, 1); }

const char *describe(Value value); // "an f64 array of rank 2"
Failure *failure_here(const Elaborator *e, const char *code, const char *message);

// values.c

Slot *slot_of(const Elaborator *e, const Symbol *symbol);
Value read_symbol(Elaborator *e, const Symbol *symbol);
void bind_symbol(Elaborator *e, const Symbol *symbol, Value value);
bool is_assignable(const Elaborator *e, const Symbol *symbol);
void assign_slot(Elaborator *e, Slot *slot, Value value);
void undo_assignments(Elaborator *e, int mark);

// Puts name nodes on the parts of `value` that the class checker has to follow.
Value apply_binding(Elaborator *e, const Binding *binding, Value value);
const Binding *new_binding(Elaborator *e, Binding binding);

Value tuple_of(const Elaborator *e, int count); // with its parts still to be filled
Values leaves_of(Elaborator *e, Value value, const char *what);
Value with_leaves(const Elaborator *e, Value like, const Value *leaves);
bool same_structure(Elaborator *e, Value a, Value b);

Node *expect_data(Elaborator *e, Value value, const char *what);
Node *expect_array(Elaborator *e, Value value, const char *what);
Node *expect_condition(Elaborator *e, Value value, const char *what);
Node *expect_integer(Elaborator *e, Value value, const char *what); // a scalar, as an i64
int expect_axis(Elaborator *e, Value value, int rank);

// numbers.c

typedef struct {
    FbType type;
    bool is_flexible;
} Mixed;

Mixed mix_types(Elaborator *e, const Value *values, int count);
Mixed mix_as_floats(Elaborator *e, const Value *values, int count);
void expect_numbers(Elaborator *e, const char *name, const Value *values, int count); // for an operator or function
Value convert(Elaborator *e, Value value, FbType type);                               // as `f32(x)` does
Value coerce(Elaborator *e, Value value, FbType type, const char *what);              // as meeting that type does
Value coerce_for_var(Elaborator *e, const Symbol *var, Value value, FbType type);
Value settle(Value value); // no longer flexible

// elementwise.c

typedef Value ElementFunction(Elaborator *e, const Value *elements, const void *context);

// Applies `function` to the elements of the arrays among `operands`, broadcast together; the rest pass through.
Value map_elements(Elaborator *e, const Value *operands, int count, ElementFunction *function, const void *context);

// The extents of the operands' common shape, each checked against every operand that has that axis. Gives the rank.
int broadcast(Elaborator *e, const Value *operands, int count, Node **extents);

// Applies a scalar operation elementwise, after coercing the operands to `mixed`.
Value map_operation(Elaborator *e, Op op, Mixed mixed, const Value *operands);

// Gives the length that both have, once they have been checked to be equal. `message` shows them as {0} and {1}.
Node *agree(Elaborator *e, Node *length, Node *other, const char *message);

// `length`, which the class checker then takes to read an `equal` one as well, visible here or not.
Node *also_reading(Builder *builder, Node *length, Node *equal);

// `value`, behind the same test as `checked` is, if there is one.
Node *guarded_by(Builder *builder, const Node *checked, Node *value);

// `index` behind a check that it is from 0 up to `length`. `message` shows `as_written` as {0} and the length as {1}.
Node *check_range(Elaborator *e, Node *index, Node *as_written, Node *length, const char *message);

Node *enter_level(Elaborator *e, Nest *nest, Node *extent);
void enter_axes(Elaborator *e, Nest *nest, Node *const *extents, int count);
Node *read_aligned(Elaborator *e, Node *array, const Nest *nest); // at the nest's last indices
Value row_of(Elaborator *e, Value array, Node *index);
Node *row_major_position(Builder *builder, Node *const *shape, Node *const *indices, int rank);

// Finishes `nest` as `array` with `value` written at `indices`. With no levels, that is one store.
Node *finish_writing(Builder *builder, const Nest *nest, Node *array, Node *value, Node *const *indices,
                     bool is_distinct);

// lift.c

// The length of an element of the open `nest`, as a node outside it; NULL if it is known only inside.
Node *lift_length(Elaborator *e, const Nest *nest, Node *length);

// collect.c

// Finishes `nest` as the array, or tuple of arrays, of `element`.
Value collect(Elaborator *e, Nest *nest, Value element);
Value array_literal(Elaborator *e, const Value *items, int count);
Value evaluate_comprehension(Elaborator *e, const Expr *expr);

// walks.c

// What a `for` or an `in` clause walks.
typedef struct {
    Node *count;
    Node *start, *end; // of a range; otherwise NULL
    Value rows;
} Walk;

Node *row_count(Elaborator *e, Value rows, const char *what); // of an array, or of a tuple of them
Walk evaluate_walk(Elaborator *e, const Expr *expr);
Value walk_element(Elaborator *e, const Walk *walk, Node *index);
Value range_array(Elaborator *e, Value from, Value to);

// Whether gathering like terms in the end of a range or slice keeps its tainted reads, which in `n + w - w` it does
// not.
bool may_cancel(Node *end);

// `length`, from which the ends' like terms were cancelled, made to read the start again.
Node *reading_start(Builder *builder, Node *length, Node *start, Node *end);

// operators.c

Value apply_unary(Elaborator *e, Operator which, Value operand);
Value apply_binary(Elaborator *e, Operator which, Value left, Value right);

// indexing.c

Value evaluate_index(Elaborator *e, const Expr *expr);
void execute_update(Elaborator *e, const Statement *statement);

// branches.c

Value evaluate_if(Elaborator *e, const Expr *expr, bool wants_value);
Value evaluate_logical(Elaborator *e, Operator which, Value left, const Expr *right);

typedef Value ArmFunction(Elaborator *e, const void *context);

// Elaborates both arms under `condition` and merges their values and the vars that they assign.
Value branch(Elaborator *e, Node *condition, ArmFunction *then, ArmFunction *otherwise, const void *context);

// loops.c

void execute_for(Elaborator *e, const Statement *statement);
void execute_while(Elaborator *e, const Statement *statement);

// declared_types.c

typedef struct {
    const char *name; // "parameter `x` of `f`"
    FbStatus status;  // of a length that turns out wrong
} Subject;

FbType element_type(Elaborator *e, const TypeSyntax *type);
void bind_length(Elaborator *e, const LengthSyntax *length, Node *node);
Node *check_length(Elaborator *e, const TypeSyntax *type, int axis, Node *actual, Subject subject);
Value match_type(Elaborator *e, const TypeSyntax *type, Value value, Subject subject);
Value match_each(Elaborator *e, const TypeSyntax *type, Value value, Subject subject); // every part of a tuple

// calls.c

typedef struct {
    Name name;
    Value value;
} Actual;
typedef VECTOR(Actual) Actuals;

Value evaluate_call(Elaborator *e, const Expr *expr);
Value call_with(Elaborator *e, Value callee, const Value *arguments, int count);
Value call_prelude(Elaborator *e, const char *name, const Value *arguments, int count);

// functions.c

Value make_closure(Elaborator *e, const FunctionSyntax *function);
Value apply_function(Elaborator *e, Value closure, Value *arguments); // one for each parameter; it may change them
Value expand_function(Elaborator *e, Value closure, const Value *arguments);

// An elementwise call, or one with `axis:`, has axes that the function never sees. These put the class of a parameter
// or of the result, if there is one, on the whole array.
Value demand_of_argument(Elaborator *e, const FunctionSyntax *function, int position, Value argument);
Value demand_of_result(Elaborator *e, const FunctionSyntax *function, Value result);

const char *function_name(const FunctionSyntax *function);
Frame *frame_new(Frame *parent, int level, int slot_count);

// trials.c

void try_function(Elaborator *e, Value closure);
Value import_capture(Elaborator *e, Value value, bool is_var);

// builtins.c

BuiltinNames builtin_names(void);
Value builtin_value(Elaborator *e, int position);

// shapes.c, reductions.c, bulk.c, groups.c

// The array's elements, in row-major order, under new extents of the same product.
Value rearrange(Elaborator *e, Node *array, Node *const *extents, int rank);

// The array with its first `count` axes made one; a scalar becomes a vector of one element.
Node *merge_axes(Elaborator *e, Node *array, int count);
Node *checked_length(Elaborator *e, Value value);

bool is_dialled(Elaborator *e, Value order);
Compound traits_of(Elaborator *e, Reduction reduction, bool depends_on_order, Value order);
FbType total_type(FbType type); // of a sum or a product
Value multiply_matrices(Elaborator *e, const Value *operands);

// `keys` is a vector, and `values` a scalar or has a row for each. `message` shows a bad key as {0} and `groups` as
// {1}.
Node *group_rows(Elaborator *e, Node *keys, Node *values, Node *groups, Compound traits, const char *message);

// The elements of `array`, or their row-major positions if that is NULL, where a mask of its shape is true.
Node *keep_where(Elaborator *e, Node *array, Node *mask, Node *const *extents);

// expressions.c, statements.c, inputs.c

Value evaluate(Elaborator *e, const Expr *expr);
void execute_all(Elaborator *e, Statements statements);
void execute_input(Elaborator *e, const Statement *statement);
void execute_import(Elaborator *e, const Module *module);

#endif
