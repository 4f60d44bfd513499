// The tree order at full speed.
//
// Every aligned block whose length is a power of two is a subtree, and padding with the identity changes nothing. So
// elements fill a tile; a full tile is reduced by a routine that all reductions share; and its total joins a stack that
// holds one subtree for each one bit of the number of tiles so far.
//
// Inside a tile, a *group* of several vectors is paired down to one by shuffles that stay inside 128 bits wherever they
// can. A cheap producer does that step itself, in registers, and the tile then holds the totals of short subtrees.
#include "ir/lower/lowering.h"

enum {
    TILE = 256,
    LANE_TILE = 8, // for reductions side by side, where each element is a vector
    STACK = 61,    // subtrees; there are fewer than 2^63 elements and at least 8 in a tile
    MAX_WIDTH = 16,
    MAX_VECTORS = 8,
};

// The vectors in a group. Pairing as many as there are lanes ends with the lanes in order, at no extra shuffle.
static int group_vectors(int width) {
    if (width < 4) return 4;
    return width < MAX_VECTORS ? width : MAX_VECTORS;
}

int tree_group(const Lowering *l, FbType type) {
    return group_vectors(natural_lanes(l, type)) * natural_lanes(l, type);
}

static Inst *identity(const Tree *tree, int lanes) {
    return constant(number_type(tree->type, lanes), reduction_identity(tree->reduction, tree->type));
}

static Inst *join(Writer *writer, const Tree *tree, Inst *left, Inst *right) {
    return write_binary(writer, combining_op(tree->reduction), left, right);
}

// A vector, and which subtree of the current level is in each lane.
typedef struct {
    Inst *value;
    int subtrees[MAX_WIDTH];
} Level;

static int lane_holding(const Level *pair, int width, int subtree) {
    int lane = 0;
    while (pair[lane / width].subtrees[lane % width] != subtree) lane++;
    return lane;
}

static Level pair_neighbours(Writer *writer, const Tree *tree, const Level *pair, bool must_be_in_order) {
    int width = pair[0].value->type.lanes, part = 16 / fb_type_size(tree->type), half = part / 2;
    bool stays_in_parts = !must_be_in_order && pair[0].subtrees[1] == pair[0].subtrees[0] + 1;
    Level paired = {0};
    int left[MAX_WIDTH], right[MAX_WIDTH];
    for (int lane = 0; lane < width; lane++) {
        int within = lane % part, even = pair[0].subtrees[0] + 2 * lane;
        if (stays_in_parts) even = pair[within / half].subtrees[lane - within + 2 * (within % half)];
        paired.subtrees[lane] = even / 2;
        // The operation commutes, and swapping some lanes can turn one of the two shuffles into a cheaper blend.
        bool is_swapped = part == 2 && (stays_in_parts || width == 2)
                              ? within == 1
                              : !stays_in_parts && width == 2 * part && lane >= part;
        left[lane] = lane_holding(pair, width, even + is_swapped);
        right[lane] = lane_holding(pair, width, even + !is_swapped);
    }
    paired.value = join(writer, tree, write_shuffle(writer, pair[0].value, pair[1].value, left, width),
                        write_shuffle(writer, pair[0].value, pair[1].value, right, width));
    return paired;
}

// One vector of the totals of consecutive subtrees, in order.
static Inst *reduce_vectors(Writer *writer, const Tree *tree, Inst *const *vectors, int count) {
    Level levels[MAX_VECTORS] = {0};
    int width = vectors[0]->type.lanes;
    for (int i = 0; i < count; i++) {
        levels[i].value = vectors[i];
        for (int lane = 0; lane < width; lane++) levels[i].subtrees[lane] = i * width + lane;
    }
    for (; count > 1; count /= 2)
        for (int i = 0; i < count; i += 2) levels[i / 2] = pair_neighbours(writer, tree, &levels[i], count == 2);
    return levels[0].value;
}

static Inst *reduce_group(Writer *writer, const Tree *tree, Inst *group, int width) {
    Inst *vectors[MAX_VECTORS] = {write_lanes(writer, group, 0, width)};
    int count = group->type.lanes / width;
    for (int i = 1; i < count; i++) vectors[i] = write_lanes(writer, group, i * width, width);
    return reduce_vectors(writer, tree, vectors, count);
}

static Inst *join_pairwise(Writer *writer, const Tree *tree, Inst **totals, int count) {
    for (; count > 1; count /= 2)
        for (int i = 0; i < count; i += 2) totals[i / 2] = join(writer, tree, totals[i], totals[i + 1]);
    return totals[0];
}

static Inst *reduce_vector(Writer *writer, const Tree *tree, Inst *vector) {
    for (int count = vector->type.lanes / 2; count > 0; count /= 2) {
        int evens[MAX_WIDTH], odds[MAX_WIDTH];
        for (int i = 0; i < count; i++) odds[i] = 1 + (evens[i] = 2 * i);
        vector = join(writer, tree, write_shuffle(writer, vector, vector, evens, count),
                      write_shuffle(writer, vector, vector, odds, count));
    }
    return vector;
}

// Reduces `count` elements in place, a group at a time, until one group is left. There is room to pad the last.
static Inst *reduce_elements(const Lowering *l, Writer *writer, const Tree *tree, Inst *tile, Inst *count) {
    int width = natural_lanes(l, tree->type), group = tree_group(l, tree->type), vectors = group / width;
    Inst *left = write_assigned(writer, count, "left"), *passes = write_loop(writer);
    count = write_get(writer, left);
    Inst *is_ragged = write_binary(writer, OP_NE, write_binary(writer, OP_AND, count, integer(group - 1)), integer(0));
    write_if(writer, write_binary(writer, OP_OR, is_ragged, write_binary(writer, OP_EQ, count, integer(0))));
    write_store(writer, tile, count, identity(tree, group), NULL);
    write_end(writer);
    write_break_if(writer, write_binary(writer, OP_LE, count, integer(group)), passes);

    Inst *groups = write_binary(writer, OP_SHR, write_binary(writer, OP_ADD, count, integer(group - 1)),
                                integer(__builtin_ctz((unsigned)group)));
    Counter counter = write_counting(writer, integer(0), groups);
    Inst *loaded = write_load(writer, tile, write_binary(writer, OP_MUL, counter.index, integer(group)), group, NULL);
    write_store(writer, tile, write_binary(writer, OP_MUL, counter.index, integer(width)),
                reduce_group(writer, tree, loaded, width), NULL);
    write_counted(writer, counter);
    write_set(writer, left, write_binary(writer, OP_MUL, groups, integer(group / vectors)));
    write_end(writer);
    return reduce_vector(writer, tree,
                         reduce_group(writer, tree, write_load(writer, tile, integer(0), group, NULL), width));
}

// Reductions side by side need no shuffles.
static Inst *reduce_lane_tile(Writer *writer, const Tree *tree, Inst *tile, Inst *count) {
    Counter padding = write_counting(writer, count, integer(LANE_TILE));
    write_store(writer, tile, write_binary(writer, OP_MUL, padding.index, integer(tree->lanes)),
                identity(tree, tree->lanes), NULL);
    write_counted(writer, padding);
    Inst *totals[LANE_TILE];
    for (int i = 0; i < LANE_TILE; i++)
        totals[i] = write_load(writer, tile, integer((int64_t)i * tree->lanes), tree->lanes, NULL);
    return join_pairwise(writer, tree, totals, LANE_TILE);
}

// step(tile, count, stack, tiles, is_last) reduces the tile and joins it to the subtrees on its left: those of its own
// size and up, as far as the first gap, or all of them if it is the last. It stores the total in the stack, at the gap
// or at the bottom.
static Routine *step_routine(Lowering *l, const Tree *tree) {
    const char *name = format("tree_%s_%sx%d", reduction_name(tree->reduction), fb_type_name(tree->type), tree->lanes);
    Helper helper = begin_helper(l, name, "reduces a tile in the tree order, onto a stack of subtrees");
    if (helper.routine) return helper.routine;
    Writer *writer = l->writer;
    Type pointer = pointer_type(tree->type), number = number_type(FB_I64, 1);
    Inst *tile = write_parameter(writer, pointer, "tile"), *count = write_parameter(writer, number, "count");
    Inst *stack = write_parameter(writer, pointer, "stack"), *tiles = write_parameter(writer, number, "tiles");
    Inst *is_last = write_parameter(writer, number_type(FB_BOOL, 1), "is_last");
    Inst *total =
        tree->lanes == 1 ? reduce_elements(l, writer, tree, tile, count) : reduce_lane_tile(writer, tree, tile, count);
    total = write_assigned(writer, total, "total");

    Counter height = write_counting(writer, integer(0), integer(STACK));
    Inst *above = write_binary(writer, OP_SHR, tiles, height.index);
    Inst *is_held = write_binary(writer, OP_NE, write_binary(writer, OP_AND, above, integer(1)), integer(0));
    Inst *goes_on = write_select(writer, is_last, write_binary(writer, OP_NE, above, integer(0)), is_held);
    write_break_if(writer, write_unary(writer, OP_NOT, goes_on), height.loop);
    write_if(writer, is_held);
    Inst *earlier =
        write_load(writer, stack, write_binary(writer, OP_MUL, height.index, integer(tree->lanes)), tree->lanes, NULL);
    write_set(writer, total, join(writer, tree, earlier, write_get(writer, total)));
    write_end(writer);
    write_counted(writer, height);

    Inst *slot = write_select(writer, is_last, integer(0), write_get(writer, height.variable));
    write_store(writer, stack, write_binary(writer, OP_MUL, slot, integer(tree->lanes)), write_get(writer, total),
                NULL);
    return end_helper(l, &helper);
}

static void step(Lowering *l, const Tree *tree, Inst *tile, Inst *count, Inst *stack, Inst *tiles, bool is_last) {

    Inst *flag = constant(number_type(FB_BOOL, 1), (Scalar){.i = is_last});
    write_call(l->writer, step_routine(l, tree), (Inst *[]){tile, count, stack, tiles, flag});
}

static int tile_length(const Tree *tree) { return tree->lanes == 1 ? TILE : LANE_TILE; }

Tree tree_begin(Lowering *l, Reduction reduction, FbType type, int lanes, bool takes_groups) {
    Writer *writer = l->writer;
    Tree tree = {.reduction = reduction, .type = type, .lanes = lanes};
    int group = tree_group(l, type);
    // Past its end, a tile has room for padding and for a vector that does not start at a multiple of its length.
    tree.tile = write_local(writer, type, lanes == 1 ? TILE + group + MAX_LANES : LANE_TILE * lanes, "tile");
    tree.stack = write_local(writer, type, STACK * lanes, "stack");
    tree.filled = write_assigned(writer, integer(0), "filled");
    tree.tiles = write_assigned(writer, integer(0), "tiles");
    if (takes_groups) {
        tree.rest = write_local(writer, type, 2 * group, "rest");
        tree.rest_count = write_assigned(writer, integer(0), "rest_count");
    }
    return tree;
}

static void advance(Writer *writer, Inst *variable, int64_t amount) {
    write_set(writer, variable, write_binary(writer, OP_ADD, write_get(writer, variable), integer(amount)));
}

void tree_add(Lowering *l, const Tree *tree, Inst *elements) {
    Writer *writer = l->writer;
    if (tree->rest && elements->type.lanes == 1) {
        write_store(writer, tree->rest, write_get(writer, tree->rest_count), elements, NULL);
        advance(writer, tree->rest_count, 1);
        return;
    }
    if (tree->rest) elements = reduce_group(writer, tree, elements, natural_lanes(l, tree->type));
    if (tree->lanes > 1) elements = write_widened(writer, elements, tree->lanes);
    int count = elements->type.lanes / tree->lanes;
    write_store(writer, tree->tile, write_binary(writer, OP_MUL, write_get(writer, tree->filled), integer(tree->lanes)),
                elements, NULL);
    advance(writer, tree->filled, count);

    Inst *length = integer(tile_length(tree));
    write_if(writer, write_binary(writer, OP_LE, length, write_get(writer, tree->filled)))->is_rare = tree->lanes == 1;
    step(l, tree, tree->tile, length, tree->stack, write_get(writer, tree->tiles), false);
    if (count > 1 && !tree->rest)
        write_store(writer, tree->tile, integer(0), write_load(writer, tree->tile, length, count, NULL), NULL);
    advance(writer, tree->filled, -tile_length(tree));
    advance(writer, tree->tiles, 1);
    write_end(writer);
}

// What is left after whole groups is one more subtree of a group's size, with nothing to its right.
Inst *tree_end(Lowering *l, const Tree *tree) {
    Writer *writer = l->writer;
    if (tree->rest) {
        Inst *count = write_get(writer, tree->rest_count);
        write_if(writer, write_binary(writer, OP_NE, count, integer(0)));
        step(l, tree, tree->rest, count, write_offset(writer, tree->tile, write_get(writer, tree->filled)), integer(0),
             true);
        advance(writer, tree->filled, 1);
        write_end(writer);
    }
    step(l, tree, tree->tile, write_get(writer, tree->filled), tree->stack, write_get(writer, tree->tiles), true);
    return write_load(writer, tree->stack, integer(0), tree->lanes, NULL);
}

// Pairing one vector of each stream down to a single vector leaves each stream's total in its own lane. From there on
// the tree needs no shuffles at all.
void tree_add_streams(Lowering *l, const Tree *tree, Inst *const *runs) {
    int width = tree->lanes, count = runs[0]->type.lanes / width;
    Inst *totals[MAX_VECTORS] = {NULL};
    for (int i = 0; i < count; i++) {
        Inst *vectors[MAX_VECTORS] = {NULL};
        for (int stream = 0; stream < width; stream++)
            vectors[stream] = write_lanes(l->writer, runs[stream], i * width, width);
        totals[i] = reduce_vectors(l->writer, tree, vectors, width);
    }
    tree_add(l, tree, join_pairwise(l->writer, tree, totals, count));
}

Inst *tree_end_streams(Lowering *l, const Tree *tree) { return reduce_vector(l->writer, tree, tree_end(l, tree)); }
