// The machinery under every pass: a copy of the graph, node by node, that leaves out what nothing needs, folds what is
// known and merges equal work. A pass is a hook that copies some nodes its own way.
#ifndef FB_IR_PASSES_REWRITE_H
#define FB_IR_PASSES_REWRITE_H

#include "ir/bounds.h"
#include "ir/build.h"
#include "support/map.h"
#include "support/memory.h"

typedef struct Rewriter Rewriter;

// Gives true if it has dealt with `node`, by setting its copy and those of its results.
typedef bool RewriteHook(Rewriter *rewriter, Node *node);

struct Rewriter {
    const Graph *from;
    Builder *builder;
    const bool *live; // by id in `from`
    Node **copies;    // likewise; a region that is copied again overwrites its entries
    Map regions;      // where each old region's nodes last went
    Map signatures;   // of the loops built so far
    Map functions;    // the copy of each that is still called
    Map twins;        // for a value, an earlier one whose copy serves for both
    RewriteHook *hook;
    void *pass;
};

Rewriter *rewriter_new(const Graph *from);
Graph *rewrite(Rewriter *rewriter, RewriteHook *hook, void *pass); // `hook` may be NULL

Node *copy_of(Rewriter *rewriter, Node *node);
void set_copy(Rewriter *rewriter, const Node *node, Node *copy);

// Copies one node, or a region's list, to where the builder stands. Only the latter goes through the hook.
void copy_node(Rewriter *rewriter, Node *node);
void copy_nodes(Rewriter *rewriter, const Region *region);

// Copies the nodes of a nest's level, as they are at `index`.
void copy_level(Rewriter *rewriter, const Region *level, Node *index);

// Finishes a generate or a reduce_each, with a result for each of the scalars.
Node *finish_with_results(Rewriter *rewriter, const Nest *nest, Op op, Nodes yielded, const Compound *traits);

// Rewrites the graph only if `wants` says so of some node.
Graph *rewrite_if(Graph *graph, bool (*wants)(const Node *node), RewriteHook *hook, void *pass);

// Moves the builder out to an enclosing region, and gives the way back for come_back().
Region *step_out(Builder *builder, Region *to);
void come_back(Builder *builder, Region *from);

// live.c: which nodes the outputs, the asserts and the checks beside them need.
bool *find_live(const Graph *graph);

// algebra.c: like build_scalar, with the identities that hold bit for bit.
Node *fold_scalar(Builder *builder, Op op, FbType type, Node *const *operands);
Node *fold_binary(Builder *builder, Op op, Node *left, Node *right);

// twins.c: notes which of the values that a loop carries are always equal.
void find_twins(Rewriter *rewriter, const Node *loop);

// merge.c: an earlier loop that computes the same as `loop`, which has just been built; or else `loop`.
Node *merge_loop(Rewriter *rewriter, Node *loop);

// Rearrangements that fuse() tries between and after its rounds. Each gives back its graph if it finds nothing to do.
Graph *unroll_short_axes(Graph *graph); // siblings.c
Graph *join_siblings(Graph *graph);
Graph *join_maps(Graph *graph);
Graph *fuse_filters(Graph *graph);  // filters.c
Graph *rebuild_boxes(Graph *graph); // boxes.c
Graph *split_sweeps(Graph *graph);  // columns.c
Graph *pack_rows(Graph *graph);     // pack.c
Graph *sink_rows(Graph *graph);     // rows.c; every node of the graph must be needed

// columns.c: whether it is a reduction that split_sweeps() would take out of its generate.
bool reads_columns(const Node *node);

// products.c: a copy of a matmul as plain nests or with a transpose left out, or NULL if it is better kept.
Node *expand_product(Rewriter *rewriter, const Node *product);

#endif
