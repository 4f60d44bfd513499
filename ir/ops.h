// The one table of operations. The array graph uses all of them, and kernels use the scalar ones.
#ifndef FB_IR_OPS_H
#define FB_IR_OPS_H

#include "runtime/types.h"

// Scalar operations never fail, and their operands have the result's type unless noted. Columns: name in print,
// operands (-1 if that varies), and rough cost in additions.
#define SCALAR_OPS(X)                                                                                                  \
    X(OP_ADD, "add", 2, 1)                                                                                             \
    X(OP_SUB, "sub", 2, 1)                                                                                             \
    X(OP_MUL, "mul", 2, 1)                                                                                             \
    X(OP_DIV, "div", 2, 8)              /* floats */                                                                   \
    X(OP_FLOOR_DIV, "floor_div", 2, 16) /* integers; a divisor of 0 acts as 1 */                                       \
    X(OP_FLOOR_MOD, "floor_mod", 2, 16) /* likewise */                                                                 \
    X(OP_QUOT, "quot", 2, 4)            /* integers, towards zero; a divisor below 1 acts as 1 */                      \
    X(OP_REM, "rem", 2, 4)              /* likewise */                                                                 \
    X(OP_DISTANCE, "distance", 2, 1)    /* i64: the length of a..b, saturating */                                      \
    X(OP_NEG, "neg", 1, 1)                                                                                             \
    X(OP_ABS, "abs", 1, 1)                                                                                             \
    X(OP_MIN, "min", 2, 2) /* NaN wins, and -0.0 is below 0.0 */                                                       \
    X(OP_MAX, "max", 2, 2)                                                                                             \
    X(OP_SQRT, "sqrt", 1, 10)                                                                                          \
    X(OP_FMA, "fma", 3, 1)                                                                                             \
    X(OP_FLOOR, "floor", 1, 1)                                                                                         \
    X(OP_CEIL, "ceil", 1, 1)                                                                                           \
    X(OP_TRUNC, "trunc", 1, 1)                                                                                         \
    X(OP_ROUND, "round", 1, 1) /* ties to even */                                                                      \
    X(OP_AND, "and", 2, 1)     /* this and the next three: integers or bool */                                         \
    X(OP_OR, "or", 2, 1)                                                                                               \
    X(OP_XOR, "xor", 2, 1)                                                                                             \
    X(OP_NOT, "not", 1, 1)                                                                                             \
    X(OP_SHL, "shl", 2, 1) /* the count is taken modulo the width */                                                   \
    X(OP_SHR, "shr", 2, 1)                                                                                             \
    X(OP_EQ, "eq", 2, 1) /* comparisons give bool */                                                                   \
    X(OP_NE, "ne", 2, 1)                                                                                               \
    X(OP_LT, "lt", 2, 1)                                                                                               \
    X(OP_LE, "le", 2, 1)                                                                                               \
    X(OP_SELECT, "select", 3, 1)   /* the first operand is bool */                                                     \
    X(OP_CONVERT, "convert", 1, 2) /* from any type, as the language converts; to bool is `!= 0` */                    \
    X(OP_BITCAST, "bitcast", 1, 0) /* from a type of the same size; the bits of a NaN are not defined */

// See graph.h for these.
#define GRAPH_OPS(X)                                                                                                   \
    X(OP_CONSTANT, "constant", 0, 0)                                                                                   \
    X(OP_PARAM, "param", 0, 0)                                                                                         \
    X(OP_RESULT, "result", 1, 0)                                                                                       \
    X(OP_INPUT, "input", -1, 0)                                                                                        \
    X(OP_INPUT_LENGTH, "input_length", 0, 0)                                                                           \
    X(OP_INPUT_GIVEN, "input_given", 0, 0)                                                                             \
    X(OP_WORKERS, "workers", 0, 0)                                                                                     \
    X(OP_CLOCK, "clock", 0, 20)                                                                                        \
    X(OP_ENTROPY, "entropy", 0, 200)                                                                                   \
    X(OP_CHUNK, "chunk", 1, 0)                                                                                         \
    X(OP_NAME, "name", -1, 0)                                                                                          \
    X(OP_CHECK, "check", -1, 1)                                                                                        \
    X(OP_CALL, "call", -1, 0)                                                                                          \
    X(OP_LITERAL, "literal", -1, 0)                                                                                    \
    X(OP_INDEX, "index", -1, 1)                                                                                        \
    X(OP_STORE, "store", -1, 1)                                                                                        \
    X(OP_SCAN, "scan", 2, 4)                                                                                           \
    X(OP_SORT, "sort", 2, 64)                                                                                          \
    X(OP_ARGSORT, "argsort", 2, 64)                                                                                    \
    X(OP_MATMUL, "matmul", 3, 1)                                                                                       \
    X(OP_GENERATE, "generate", -1, 1)                                                                                  \
    X(OP_REDUCE, "reduce", -1, 1)                                                                                      \
    X(OP_REDUCE_EACH, "reduce_each", -1, 1)                                                                            \
    X(OP_REDUCE_KEPT, "reduce_kept", 1, 1)                                                                             \
    X(OP_FILTER, "filter", 2, 1)                                                                                       \
    X(OP_GROUP, "group", -1, 1)                                                                                        \
    X(OP_SCATTER, "scatter", -1, 1)                                                                                    \
    X(OP_IF, "if", 1, 1)                                                                                               \
    X(OP_FOR, "for", -1, 1)                                                                                            \
    X(OP_WHILE, "while", -1, 1)

#define OP_ENUMERATOR(op, name, arity, cost) op,
typedef enum { SCALAR_OPS(OP_ENUMERATOR) GRAPH_OPS(OP_ENUMERATOR) } Op;
#undef OP_ENUMERATOR

typedef struct {
    const char *name;
    int arity;
    int cost;
} OpInfo;

const OpInfo *op_info(Op op);
static inline bool op_is_scalar(Op op) { return op < OP_CONSTANT; }
static inline bool op_is_comparison(Op op) { return op >= OP_EQ && op <= OP_LE; }
static inline bool op_has_regions(Op op) { return op >= OP_GENERATE; }
static inline bool op_is_nest(Op op) { return op >= OP_GENERATE && op <= OP_SCATTER; }
static inline bool op_is_bulk(Op op) { return op >= OP_SCAN && op <= OP_MATMUL; }
static inline bool op_is_loop(Op op) { return op >= OP_SCAN && op != OP_IF; }
static inline bool op_is_reduce(Op op) { return op == OP_REDUCE || op == OP_REDUCE_EACH; }
static inline bool op_has_results(Op op) { return op == OP_GENERATE || op == OP_REDUCE_EACH || op >= OP_IF; }
static inline bool op_has_compound(Op op) { return op >= OP_SCAN || op == OP_CHUNK; }

// An integer or bool is extended to 64 bits as its type says; an f32 is held, exactly, as a double.
typedef union {
    int64_t i;
    uint64_t u;
    double f;
} Scalar;

// The meaning of the scalar operations. `from` is the first operand's type.
Scalar scalar_apply(Op op, FbType type, FbType from, const Scalar *operands);
Scalar scalar_convert(Scalar value, FbType from, FbType to);
Scalar scalar_lowest(FbType type);  // -inf for a float
Scalar scalar_highest(FbType type); // inf for a float
uint64_t scalar_bits(Scalar value, FbType type);
Scalar scalar_from_bits(uint64_t bits, FbType type);
const char *scalar_text(Scalar value, FbType type);

typedef enum {
    REDUCE_SUM,
    REDUCE_PRODUCT,
    REDUCE_MIN, // this and the next also serve bool, as `all` and `any`
    REDUCE_MAX,
    REDUCE_FSUM, // this and the next: the true result, rounded once
    REDUCE_FMEAN,
    REDUCE_ARGMIN, // this and the next: the row-major position of the first extreme
    REDUCE_ARGMAX,
} Reduction;

static inline bool rounds_once(Reduction reduction) { return reduction == REDUCE_FSUM || reduction == REDUCE_FMEAN; }
static inline bool finds_position(Reduction reduction) { return reduction >= REDUCE_ARGMIN; }

// The tree order of `@` cuts the inner axis into runs of this length.
enum { PRODUCT_RUN = 128 };

// ORDER_ANY is for operations whose result no order can change. The others are language.md's three.
typedef enum { ORDER_ANY, ORDER_FREE, ORDER_TREE, ORDER_SERIAL } Order;

const char *reduction_name(Reduction reduction);
const char *order_name(Order order);
Op combining_op(Reduction reduction);

// What leaves every element unchanged: -0.0 for a sum of floats, and the far end of the type for an extreme.
Scalar reduction_identity(Reduction reduction, FbType type);

#endif
