// The array graph: typed SSA with nested regions. A value is a scalar or an array; tuples and functions are gone.
//
// Arrays are made and consumed through *nests*. A nest has one region (a level) for each axis of an index space, each
// inside the one before and with its index as its only parameter; the first operands are the extents, and the last
// level yields the results. `x + y` is a generate whose nest reads x[i] and y[i], so fusion is substitution.
//
//   constant       belongs to no region
//   param, result  belong to a region's `params` and a compound's `results`; a result's operand is its compound
//   input          an input's value; its operands are checks that must come first
//   clock, entropy a new value each time that it runs, so it is never moved, merged or repeated
//   chunk          (rows): how many rows a custom reduce or scan takes from left to right, at least 1; or -1 for the
//                  tree order. It is their order-sensitive part. Removed after the class check.
//   name           its operand, under a name and perhaps a demand; removed after the class check. One that hides
//                  its operand from gradients may have two more, (x, slope).
//   check          (ok, value, shown...): fails unless `ok`, and gives `value`. What is unsafe without the check reads
//                  that copy, so it cannot move above it. Checks are kept even if nothing reads them.
//   call           a scalar prelude function of its operands
//   literal        an array of its operands, in row-major order
//   index          (array, one index for each axis): a scalar. It never checks.
//   store          (array, value, indices...): the array with one element replaced
//   scan           (length, vector): the reduction of each prefix
//   sort, argsort  (length, vector): its elements, or their positions, in stable ascending order
//   matmul         (inner length, a, b): the product of matrices or vectors
//   generate       (extents...): an array for each result of the nest; an array result adds its own axes
//   reduce         (extents...): folds the nest's scalar result in row-major sequence. An fsum may multiply two.
//   reduce_each    (extents...): likewise each of several results of one type. Only passes make this and the next.
//   reduce_kept    (extent): of the nest's (value, keep), folds the values that are kept in the tree order
//   filter         (extent, count): of the nest's (value, keep), the `count` values that are kept
//   group          (extent, groups, row lengths...): for each key, the reduction of the nest's (value, key) that have
//                  it. A value is a scalar or a row.
//   scatter        (extents..., array): the array after storing each (value, indices...) of the nest, in sequence
//   if             (condition): the results of the first region or else the second
//   for            (count, initial...): the region maps (index, carried...) to (carried...); gives the last
//   while          (initial...): the region maps (carried...) to (carried..., again), and runs at least once
//
// Scan, sort, argsort and matmul are the *bulk* operations: loops with no regions, which read stored arrays.
//
// An array's `shape` holds i64 nodes that are available wherever it is. A length that an `if` or a loop decides is an
// extra scalar result or carried value, placed before the arrays that use it.
#ifndef FB_IR_GRAPH_H
#define FB_IR_GRAPH_H

#include "ir/ops.h"
#include "runtime/program.h"
#include "support/source.h"
#include "support/vector.h"

typedef struct Node Node;
typedef struct Region Region;
typedef VECTOR(Node *) Nodes;

// Why a check or a ragged generate fails; `message` and `text` are as in FbSite.
typedef struct {
    Span span;
    FbStatus status;
    const char *code, *message, *text;
    bool is_assert; // the user's own, which runs even where nothing needs the values around it
} Failure;

typedef enum {
    BINDING_DECLARATION, // also each value that a var takes, and an input
    BINDING_PARAMETER,
    BINDING_RESULT, // of a function with a class after `->`; named after the function
    BINDING_OUTPUT,
    BINDING_ASSERT, // only under --require
} BindingKind;

// The parts of a tuple, and the lengths of an array with a class, are separate name nodes that share one Binding.
typedef struct {
    BindingKind kind;
    const char *name;
    FbClass class;
    bool is_required; // the class comes from --require
    bool is_var;
    Span name_span; // where the name is declared, or stands in its `output`
    Span demand;    // where an error about the class points: the written class, or for a parameter the argument
    Span statement; // the declaration, `output` or parameter, before which a class would be written
} Binding;

typedef struct {
    const char *name;
    Region *body; // reads only its parameters and constants, cannot fail, and has one scalar result
    int cost;     // of its usual path, once the passes have copied it
} Function;

// The ids of the nodes that a differentiated function made, from `first` up to `end`.
typedef struct {
    int first, end;
} Stretch;

// What a node with regions or an order adds to Node. Unless op_has_results(), the node is its own value.
typedef struct {
    Region **regions;
    int region_count;
    Nodes results;
    Nodes captures; // what the regions read from outside, constants aside, each once

    Reduction reduction;
    Order order;
    bool is_dialled;      // the order is serial because the call says so
    const Node *original; // the order-sensitive operation that a gradient repeats here, whose order it takes; or NULL
    const Stretch *recalled_from; // the function of that gradient
    Node *rerun; // a later loop of the region, which needs nothing after this one and has its results first; or NULL

    bool is_scan;       // a chunk is that of a `scan`, not of a `reduce`
    bool is_reshape;    // a generate reads its one array in row-major order
    bool is_transposed; // a matmul of two matrices is given the transpose of its first. Only passes make this.
    bool is_sweep;      // a generate yields only one reduction's parts, whose terms are best read a row at a time
    bool is_distinct;   // no two iterations of a scatter store to one element

    // The last `ragged_count` results of a generate are not arrays but inner lengths that only running it reveals:
    // the value that every iteration yields there, or 0 if there is none. It fails with `ragged`, showing the index,
    // that iteration's length and the first one's, if they differ. Such a generate has one level.
    int ragged_count;
    const Failure *ragged;
} Compound;

// What running a node, or a region, may do besides giving a value.
typedef enum { EFFECT_FAILS = 1, EFFECT_ASSERTS = 2, EFFECT_MAY_SPIN = 4, EFFECT_ASKS_WORLD = 8 } Effect;

struct Node {
    Op op;
    FbType type;
    int rank;
    int id; // dense within its graph
    int operand_count;
    int captured_by; // the id of the last compound to list it as a capture
    unsigned char effects;
    bool is_tainted; // might read something weaker than exact; only such values are given name nodes
    Node **operands;
    Node **shape;
    Region *region;
    int64_t low, high; // bounds on an i64 scalar, or on the elements of a literal
    Span span;
    const char *label; // the user's name for it, or NULL
    union {
        Scalar constant;
        int position; // of a param or a result
        struct {
            int position, axis;
        } input;
        struct {
            const Binding *binding; // NULL for a bare copy
            Node *plain;
            Node *stands_for;             // a value that only the class checker reads, visible here or not; or NULL
            bool is_opaque;               // no derivative passes to the first operand
            const Stretch *recalled_from; // the function for whose gradient this reads its operand; or NULL
        } name;
        const Failure *failure;
        const Function *function;
        Compound *compound;
    };
};

typedef enum { REGION_TOP, REGION_LEVEL, REGION_THEN, REGION_ELSE, REGION_FOR, REGION_WHILE } RegionKind;

struct Region {
    RegionKind kind;
    Region *parent;
    int depth;   // greater than its parent's
    Node *bound; // the extent of a level or a `for`, or a branch's condition
    Node *owner; // NULL at the top
    Nodes params, nodes, results;
    unsigned char effects;
    bool is_open; // still being built
};

// One time that the user's text binds a name, other than a parameter with no class; a tuple has one for each part.
typedef struct {
    const Binding *binding;
    Node *node; // a name node if the value is tainted
    int part;   // among the leaves of a tuple, or 0
} NamedValue;

typedef struct {
    Region *top; // its results are the outputs
    VECTOR(FbInput) inputs;
    VECTOR(FbOutput) outputs;
    VECTOR(NamedValue) names; // until the first pass
    const char *path;
    int node_count;
} Graph;

static inline bool is_constant(const Node *node) { return node->op == OP_CONSTANT; }
static inline bool is_integer(const Node *node, int64_t value) {
    return is_constant(node) && !fb_is_float(node->type) && node->constant.i == value;
}
static inline bool is_order_sensitive(const Node *node) {
    return op_has_compound(node->op) && node->compound->order != ORDER_ANY;
}
static inline Region *last_region(const Node *node) {
    return node->compound->regions[node->compound->region_count - 1];
}
static inline Node *rerun_of(const Node *loop) {
    return loop->compound->rerun && loop->compound->rerun->region == loop->region ? loop->compound->rerun : NULL;
}
enum { MAX_PARTS = 9 }; // of a reduce_each

// The value of a reduce, or those of a reduce_each.
static inline int part_count(const Node *reduce) {
    return reduce->op == OP_REDUCE_EACH ? reduce->compound->results.count : 1;
}
static inline Node *part_of(const Node *reduce, int part) {
    return reduce->op == OP_REDUCE_EACH ? reduce->compound->results.items[part] : (Node *)reduce;
}

// Whether the region runs `bound` times, and has the index as its first parameter.
static inline bool is_counted(const Region *region) {
    return region->kind == REGION_LEVEL || region->kind == REGION_FOR;
}

static inline bool is_loop_region(const Region *region) { return is_counted(region) || region->kind == REGION_WHILE; }

static inline bool is_loop_index(const Node *node) {
    return node->op == OP_PARAM && node->position == 0 && is_counted(node->region);
}

static inline bool is_inside_nest(const Region *region) {
    while (region && region->kind != REGION_LEVEL) region = region->parent;
    return region != NULL;
}

// Whether `node`, which must be visible from `region`, is defined before that region starts.
static inline bool is_outside(const Node *node, const Region *region) {
    return !node->region || node->region->depth < region->depth;
}

// Whether a group's values are first arranged by key, which takes a pass to count the keys.
static inline bool counts_keys(const Node *node) {
    return node->op == OP_GROUP && (node->compound->order == ORDER_TREE || rounds_once(node->compound->reduction));
}

// In additions, without the regions' work; for a bulk operation, for each element.
static inline int own_cost(const Node *node) {
    return node->op == OP_CALL ? node->function->cost : op_info(node->op)->cost;
}

// The node in its region's list that computes `node`: the compound of a result, and otherwise itself.
static inline Node *producer_of(Node *node) { return node->op == OP_RESULT ? node->operands[0] : node; }

// The same value without the names and checks around it.
Node *plain(Node *node);

// Calls `visit` on each value that `node` needs from its own region or further out: operands, lengths and captures.
void each_input(const Node *node, void (*visit)(Node *input, void *context), void *context);

// Calls `visit` on each node in the region's list and, after it, on those of its own regions.
void each_node(const Region *region, void (*visit)(Node *node, void *context), void *context);

bool has_loops(const Region *region);
bool captures(const Node *node, const Node *value); // its regions read that from outside
bool is_table(const Node *node);                    // a literal of constants
bool yields_scalars(const Node *nest);
int node_count_of(const Region *region); // with the regions of its nodes

const char *graph_text(const Graph *graph);

// Aborts as an internal error, naming `stage`, if the graph breaks a rule above.
void graph_verify(const Graph *graph, const char *stage);

#endif
