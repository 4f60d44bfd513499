// Builds array graphs. Equal scalar operations and reads are one node, constants are folded, and arithmetic floats out
// of the loops that it does not depend on, so two lengths that are spelt alike are the same pointer. There is no
// algebra here, since the class checker must see every read.
#ifndef FB_IR_BUILD_H
#define FB_IR_BUILD_H

#include "ir/graph.h"
#include "support/map.h"

typedef struct {
    Graph *graph;
    Region *region;            // where nodes go
    Span span;                 // what they are attributed to
    struct SharedSlot *shared; // a hash table of the nodes that may be reused
    int shared_count, shared_capacity;
} Builder;

// Starts a new graph, in its top region.
Builder *builder_new(const char *path);

Node *build_constant(Builder *builder, FbType type, Scalar value);
Node *build_integer(Builder *builder, int64_t value);
Node *build_bool(Builder *builder, bool value);

Node *build_scalar(Builder *builder, Op op, FbType type, Node *const *operands);
Node *build_unary(Builder *builder, Op op, Node *operand);
Node *build_binary(Builder *builder, Op op, Node *left, Node *right);
Node *build_select(Builder *builder, Node *condition, Node *then, Node *otherwise);
Node *build_convert(Builder *builder, FbType type, Node *operand);
Node *build_call(Builder *builder, const Function *function, Node *const *arguments);

Node *build_index(Builder *builder, Node *array, Node *const *indices);
Node *build_store(Builder *builder, Node *array, Node *value, Node *const *indices);
Node *build_literal(Builder *builder, FbType type, int rank, Node *const *shape, Nodes elements);
Node *build_check(Builder *builder, const Failure *failure, Node *ok, Node *value, int shown_count, Node *const *shown);
Node *build_name(Builder *builder, const Binding *binding, Node *value, Node *const *shape);

// `value`, a scalar that equals `original`, as a bare name that the class checker takes to read both.
Node *build_stand_in(Builder *builder, Node *value, Node *original);

// A new bare name at the end of `region`, which must be open. `x` and `slope` may be NULL.
Node *build_alias(Builder *builder, Region *region, Node *value, Node *x, Node *slope);

Node *build_workers(Builder *builder);
Node *build_workers_call(Builder *builder); // never shared, so that an error can point at the call that is read
Node *build_world(Builder *builder, Op op); // OP_CLOCK or OP_ENTROPY
Node *build_chunk(Builder *builder, Node *rows, Compound traits);
Node *build_input_given(Builder *builder, int position);
Node *build_input_length(Builder *builder, int position, int axis);
Node *build_input(Builder *builder, int position, Node *const *shape, Nodes checks);

// `b` is a matmul's second array, or NULL.
Node *build_bulk(Builder *builder, Op op, Node *length, Node *a, Node *b, Compound traits);

// Opens a region inside the current one; a level and a `for` get their index parameter.
Region *region_enter(Builder *builder, RegionKind kind, Node *bound);
Node *region_param(Builder *builder, Region *region, FbType type, int rank, Node *const *shape);
void region_leave(Builder *builder);
void region_resume(Builder *builder, Region *region); // one that was left but has no owner yet

// Moves a node that is in one region's list to the end of an enclosing region's.
void node_move(Node *node, Region *to);

// Makes the owner of regions that have been left. `traits` may be NULL; otherwise its fields from `reduction` on are
// kept. If op_has_results(), each then needs a build_result.
Node *build_compound(Builder *builder, Op op, Nodes operands, Region *const *regions, int region_count,
                     const Compound *traits);
Node *build_result(Builder *builder, Node *compound, FbType type, int rank, Node *const *shape);

// Repeats a node that has no effects, with its regions, where the builder stands. What it reads is replaced by its
// entry in `copies`, if it has one, and what is made is entered there.
void build_copy(Builder *builder, const Node *node, Map *copies);
Node *copy_or_self(const Map *copies, Node *node); // itself if there is none

// A list that lasts to the end of the enclosing block.
#define NODES(...)                                                                                                     \
    ((Nodes){.items = (Node *[]){__VA_ARGS__}, .count = sizeof((Node *[]){__VA_ARGS__}) / sizeof(Node *)})

// A nest under construction. A zeroed one has no levels.
typedef struct {
    int depth;
    Region *levels[FB_MAX_RANK];
    Node *indices[FB_MAX_RANK];
} Nest;

// `extent` must be defined outside the first level. Gives the new index.
Node *nest_enter(Builder *builder, Nest *nest, Node *extent);

// Leaves every level, the last of which yields `results`. `more` are the operands after the extents.
Node *nest_finish(Builder *builder, const Nest *nest, Op op, Nodes results, Nodes more, const Compound *traits);

// Finishes a generate of one scalar element, and gives its array; with no levels, gives the element.
Node *nest_generate(Builder *builder, const Nest *nest, Node *element);

// The value that a check passes on. Shapes hold these, so that they do not depend on where the check is.
Node *unchecked(Node *node);

#endif
