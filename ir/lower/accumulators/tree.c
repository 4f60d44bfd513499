// The tree order at full speed.
//
// Every aligned block whose length is a power of two is a subtree, and padding with the identity changes nothing. So a
// block's total goes on a stack, which holds one subtree for each one bit of the number of elements so far.
//
// A *group* of several vectors is paired down to its total in registers, by shuffles that stay inside 128 bits wherever
// they can. Elements that are costly, or whose rows do not line up with the groups, first fill a tile of that length.
#include "ir/lower/accumulators/tree.h"
#include "ir/lower/accumulators/fold.h"
#include "ir/lower/shorthand.h"

enum { STACK = 64, MAX_WIDTH = 16, GROUP_VECTORS = 8, MAX_VECTORS = MAX_LANES, TILE_GROUPS = 8 };

int tree_group(const Lowering *l, FbType type) {
    int group = GROUP_VECTORS * natural_lanes(l, type);
    return group < MAX_LANES ? MAX_LANES : group;
}

static Inst *join(Lowering *l, Reduction reduction, Inst *left, Inst *right) {
    return BINARY(combining_op(reduction), left, right);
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

static Level pair_neighbours(Lowering *l, Reduction reduction, const Level *pair, bool must_be_in_order) {
    int width = pair[0].value->type.lanes, part = 16 / fb_type_size(pair[0].value->type.element), half = part / 2;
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
    paired.value = join(l, reduction, write_shuffle(l->writer, pair[0].value, pair[1].value, left, width),
                        write_shuffle(l->writer, pair[0].value, pair[1].value, right, width));
    return paired;
}

// One vector of the totals of consecutive subtrees.
static Level pair_vectors(Lowering *l, Reduction reduction, Inst *const *vectors, int count, bool must_be_in_order) {
    Level levels[MAX_VECTORS] = {0};
    int width = vectors[0]->type.lanes;
    for (int i = 0; i < count; i++) {
        levels[i].value = vectors[i];
        for (int lane = 0; lane < width; lane++) levels[i].subtrees[lane] = i * width + lane;
    }
    for (; count > 1; count /= 2)
        for (int i = 0; i < count; i += 2)
            levels[i / 2] = pair_neighbours(l, reduction, &levels[i], must_be_in_order && count == 2);
    return levels[0];
}

Inst *tree_of_vector(Lowering *l, Reduction reduction, Inst *vector) {
    int width = natural_lanes(l, vector->type.element);
    if (width > vector->type.lanes) width = vector->type.lanes;
    Inst *vectors[MAX_VECTORS] = {vector};
    int count = vector->type.lanes / width;
    for (int i = 0; i < count; i++) vectors[i] = write_lanes(l->writer, vector, i * width, width);

    Level level = pair_vectors(l, reduction, vectors, count, false);
    for (int bit = 1; bit < width; bit *= 2) {
        int partners[MAX_WIDTH];
        for (int lane = 0; lane < width; lane++)
            partners[lane] = lane_holding(&level, width, level.subtrees[lane] ^ bit);
        level.value =
            join(l, reduction, level.value, write_shuffle(l->writer, level.value, level.value, partners, width));
    }
    return write_lanes(l->writer, level.value, 0, 1);
}

Inst *tree_of_first(Lowering *l, Reduction reduction, Inst *vector, Inst *count) {
    FbType type = vector->type.element;
    Inst *is_held =
        LT(CONVERT(key_type(type), write_iota(l->writer, vector->type.lanes)), CONVERT(key_type(type), count));
    return tree_of_vector(l, reduction, SELECT(is_held, vector, padding(reduction, type)));
}

Inst *tree_of_tile(Lowering *l, Reduction reduction, Inst *tile, Inst *count) {
    FbType type = tile->type.element;
    Helper helper = begin_helper(l, format("tree_%s_%s", reduction_name(reduction), fb_type_name(type)),
                                 "reduces a tile in the tree order");
    if (!helper.routine) {
        int group = tree_group(l, type);
        Inst *elements = POINTER_PARAMETER(type, "tile"), *length = NUMBER_PARAMETER("count");
        Tree tree = tree_begin(l, reduction, type, 1, 1, false);
        FOR_STEP (i, 0, length, group)
            tree_add(l, &tree, tree_of_first(l, reduction, LOAD_LANES(elements, i.index, group), SUB(length, i.index)));
        write_return(l->writer, tree_end(l, &tree));
        helper.routine = end_helper(l, &helper);
    }
    return CALL(helper.routine, tile, count);
}

static int tile_length(const Lowering *l, const Tree *tree) { return TILE_GROUPS * tree_group(l, tree->type); }

// Past its end, a tile has room for a vector that does not start at a multiple of its length.
static Inst *tile_of(Lowering *l, const Tree *tree, int part) {
    return AT(tree->tile, (int64_t)part * (tile_length(l, tree) + MAX_LANES));
}

Tree tree_begin(Lowering *l, Reduction reduction, FbType type, int lanes, int parts, bool is_tiled) {
    Tree tree = {.reduction = reduction, .type = type, .lanes = lanes, .parts = parts};
    tree.stack = write_local(l->writer, type, STACK * lanes * parts, "stack");
    tree.depth = VARIABLE(0, "depth");
    tree.count = VARIABLE(0, "count");
    if (is_tiled) {
        tree.tile = write_local(l->writer, type, (tile_length(l, &tree) + MAX_LANES) * parts, "tile");
        tree.filled = VARIABLE(0, "filled");
    }
    return tree;
}

void tree_limit(const Tree *tree, int64_t most) {
    tree->stack->length = (most > 1 ? STACK - __builtin_clzll((uint64_t)most) : 1) * tree->lanes * tree->parts;
}

static void join_top(Lowering *l, const Tree *tree, Inst *const *totals) {
    INCREASE(tree->depth, -tree->lanes * tree->parts);
    for (int part = 0; part < tree->parts; part++) {
        Inst *earlier = LOAD_LANES(tree->stack, ADD(GET(tree->depth), part * tree->lanes), tree->lanes);
        SET(totals[part], join(l, tree->reduction, earlier, GET(totals[part])));
    }
}

void tree_add_subtrees(Lowering *l, const Tree *tree, Inst *const *totals, Inst *size) {
    Inst **subtrees = NEW_ARRAY(Inst *, tree->parts);
    for (int part = 0; part < tree->parts; part++)
        subtrees[part] = VARIABLE(write_widened(l->writer, totals[part], tree->lanes), "subtree");
    Inst *before = GET(tree->count), *bit = VARIABLE(size, "bit");
    SET(tree->count, ADD(before, size));
    LOOP (carrying) {
        BREAK_IF(EQ(AND(before, GET(bit)), 0), carrying);
        join_top(l, tree, subtrees);
        INCREASE(bit, GET(bit));
    }
    for (int part = 0; part < tree->parts; part++)
        STORE(tree->stack, ADD(GET(tree->depth), part * tree->lanes), GET(subtrees[part]));
    INCREASE(tree->depth, tree->lanes * tree->parts);
}

static void add_from_tile(Lowering *l, const Tree *tree, Inst *first, int count) {
    Inst **totals = NEW_ARRAY(Inst *, tree->parts);
    for (int part = 0; part < tree->parts; part++) {
        Inst *elements = AT(tile_of(l, tree, part), first);
        totals[part] = count == tree_group(l, tree->type)
                           ? tree_of_vector(l, tree->reduction, LOAD_LANES(elements, 0, count))
                           : tree_of_tile(l, tree->reduction, elements, integer(count));
    }
    tree_add_subtrees(l, tree, totals, integer(count));
}

void tree_add_each(Lowering *l, const Tree *tree, Inst *const *elements) {
    int count = tree->lanes > 1 ? 1 : elements[0]->type.lanes, length = tile_length(l, tree);
    Inst **totals = NEW_ARRAY(Inst *, tree->parts);
    for (int part = 0; !tree->tile && part < tree->parts; part++)
        totals[part] = count > 1 ? tree_of_vector(l, tree->reduction, elements[part]) : elements[part];
    if (!tree->tile) {
        tree_add_subtrees(l, tree, totals, integer(count));
        return;
    }
    for (int part = 0; part < tree->parts; part++) STORE(tile_of(l, tree, part), GET(tree->filled), elements[part]);
    INCREASE(tree->filled, count);
    RARELY (LE(length, GET(tree->filled))) {
        if (count == 1) add_from_tile(l, tree, integer(0), length);
        if (count > 1)
            FOR_STEP (i, 0, length, tree_group(l, tree->type)) add_from_tile(l, tree, i.index, i.step);
        for (int part = 0; count > 1 && part < tree->parts; part++)
            STORE(tile_of(l, tree, part), 0, LOAD_LANES(tile_of(l, tree, part), length, count));
        INCREASE(tree->filled, -length);
    }
}

Inst **tree_end_each(Lowering *l, const Tree *tree) {
    Inst **totals = NEW_ARRAY(Inst *, tree->parts);
    for (int part = 0; part < tree->parts; part++)
        totals[part] = VARIABLE(tree->tile ? tree_of_tile(l, tree->reduction, tile_of(l, tree, part), GET(tree->filled))
                                           : identity(tree->reduction, tree->type, tree->lanes),
                                "total");
    LOOP (joining) {
        BREAK_IF(EQ(GET(tree->depth), 0), joining);
        join_top(l, tree, totals);
    }
    for (int part = 0; part < tree->parts; part++) totals[part] = GET(totals[part]);
    return totals;
}

// Pairing one vector of each stream down to a single vector leaves each stream's total in its own lane. From there on
// the tree needs no shuffles at all.
void tree_add_streams(Lowering *l, const Tree *tree, Inst *const *runs) {
    int width = tree->lanes;
    REQUIRE(width > 0 && width <= MAX_STREAMS);
    Pairing pairing = {0};
    for (int first = 0; first < runs[0]->type.lanes; first += width) {
        Inst *vectors[MAX_STREAMS] = {NULL};
        for (int stream = 0; stream < width; stream++)
            vectors[stream] = write_lanes(l->writer, runs[stream], first, width);
        pairing_add(l, tree->reduction, &pairing,
                    (Folded){pair_vectors(l, tree->reduction, vectors, width, true).value, NULL});
    }
    tree_add(l, tree, pairing_end(l, tree->reduction, &pairing).total);
}

Inst *tree_end_streams(Lowering *l, const Tree *tree) { return tree_of_vector(l, tree->reduction, tree_end(l, tree)); }
