// Matrix products, dealt out in blocks of the result. A small result with a long inner axis is also cut along that,
// into subtrees of runs. The free order is given the tree's code, which is as fast as any.
//
// A rank takes its own rows of the result, or its own subtrees of runs, whose totals go to the forest. In the serial
// order it adds its own steps to the totals of the rank before.
#include "ir/lower/operations/matmul.h"
#include "ir/lower/accumulators/tree.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/ranks/hooks.h"
#include "ir/lower/shorthand.h"

enum {
    TILE_ROWS = 6, // with two vectors a row, that leaves four of sixteen registers for the operands
    ROW_VECTORS = 8,
    MAX_BLOCK_ROWS = 192,
    MAX_BLOCK_BYTES = 2048, // of a row
    MAX_SPLIT_TILES = 64,
};

Operands block_parameters(Lowering *l, FbType type) {
    Operands x;
    x.a = POINTER_PARAMETER(type, "a");
    x.b = POINTER_PARAMETER(type, "b");
    x.c = POINTER_PARAMETER(type, "c");
    x.inner = NUMBER_PARAMETER("inner");
    x.columns = NUMBER_PARAMETER("columns");
    x.block_rows = NUMBER_PARAMETER("block_rows");
    x.block_columns = NUMBER_PARAMETER("block_columns");
    x.steps = NUMBER_PARAMETER("steps");
    x.scratch = POINTER_PARAMETER(type, "scratch");
    return x;
}

static Tiling tiling_of(const Lowering *l, const Node *node) {
    bool has_rows = node->operands[1]->rank == 2;
    Order order = node->compound->order;
    Tiling tiling = {node->type,
                     order == ORDER_TREE || (order == ORDER_FREE && l->target.has_fma),
                     node->compound->is_transposed,
                     order == ORDER_SERIAL && deal_of(l) && l->deal->is_of_terms,
                     1,
                     1};
    int width = natural_lanes(l, node->type);
    if (has_rows) tiling.rows = node->operands[2]->rank == 2 ? TILE_ROWS : STREAM_COUNT;
    if (node->operands[2]->rank == 2)
        tiling.columns = width * (has_rows ? (l->target.vector_bytes == 64 ? 4 : 2) : ROW_VECTORS);
    return tiling;
}

// In tiles.
typedef struct {
    Inst *rows, *columns;
} Size;

static Size largest_block(Lowering *l, Tiling tiling, Inst *rows, Inst *columns) {
    return (Size){
        MOST(LEAST(DIVIDE_UP(rows, tiling.rows), MAX_BLOCK_ROWS / tiling.rows), 1),
        MOST(LEAST(DIVIDE_UP(columns, tiling.columns), MAX_BLOCK_BYTES / fb_type_size(tiling.type) / tiling.columns),
             1)};
}

// Halves the longer side until a block has no more tiles than a task should.
static Size block_for_tasks(Lowering *l, Tiling tiling, Size largest, Inst *quota) {
    Inst *rows = VARIABLE(largest.rows, "rows"), *columns = VARIABLE(largest.columns, "columns");
    LOOP (halving) {
        BREAK_IF(LE(MUL(GET(rows), GET(columns)), quota), halving);
        Inst *is_tall = OR(EQ(GET(columns), 1),
                           AND(NE(GET(rows), 1), LT(MUL(GET(columns), tiling.columns), MUL(GET(rows), tiling.rows))));
        WHEN (is_tall) SET(rows, SHR(ADD(GET(rows), 1), 1));
        OTHERWISE () SET(columns, SHR(ADD(GET(columns), 1), 1));
    }
    return (Size){GET(rows), GET(columns)};
}

static Inst *room_or_one(Lowering *l, const Node *array, int axis) {
    return array->rank == 2 ? room_for(l, array->shape[axis]) : integer(1);
}

// As host code. The stack needs a level for each bit of the number of runs but the last.
static Inst *scratch_size(Lowering *l, const Node *node, Tiling tiling) {
    if (node->operands[2]->rank == 1) return integer(1);
    Inst *rows = room_or_one(l, node->operands[1], tiling.is_transposed),
         *columns = room_or_one(l, node->operands[2], 1), *inner = room_for(l, node->operands[0]);
    Writer *writer = l->writer;
    l->writer = l->host;
    Size block = largest_block(l, tiling, rows, columns);
    Inst *levels = VARIABLE(0, "levels");
    LOOP (counting) {
        BREAK_IF(LE(SHR(QUOT(SUB(inner, 1), PRODUCT_RUN), GET(levels)), 0), counting);
        INCREASE(levels, 1);
    }
    Inst *size =
        MUL(MUL(block.rows, tiling.rows), ADD(MUL(MUL(block.columns, tiling.columns), GET(levels)), PACKED_ROW));
    l->writer = writer;
    return size;
}

static Routine *routine_for(Lowering *l, const Node *node, Tiling tiling) {
    if (node->operands[2]->rank == 2) return matrix_routine(l, tiling);
    REQUIRE(tiling.is_tree);
    return (node->operands[1]->rank == 2 ? matrix_vector_routine : dot_routine)(l, node->type);
}

// How the inner axis is cut.
typedef struct {
    Inst *count, *span;
    Cuts cuts; // of a rank's runs, in place of equal spans; or zeros
} Parts;

static Parts cut_inner_axis(Lowering *l, const Node *node, Inst *inner, Inst *tiles, int step_cost) {
    Inst *runs = DIVIDE_UP(inner, PRODUCT_RUN), *first = NULL, *is_small = LE(tiles, MAX_SPLIT_TILES);
    if (deal_of(l)) {
        first = DIVIDE_UP(l->deal->begin, PRODUCT_RUN);
        runs = SUB(DIVIDE_UP(l->deal->end, PRODUCT_RUN), first);
    }
    Inst *each =
        step_task_length(l, node, runs, MUL(LEAST(tiles, MAX_SPLIT_TILES), PRODUCT_RUN * step_cost), FB_CUT_SUBTREES);
    if (first) {
        Cuts cuts = cut_portion(l, (Portion){first, runs}, SELECT(is_small, each, MOST(runs, 1)));
        return (Parts){.count = cuts.count, .cuts = cuts};
    }
    Inst *count = SELECT(is_small, MOST(DIVIDE_UP(runs, each), 1), 1);
    return (Parts){.count = count, .span = SELECT(EQ(count, 1), inner, MUL(each, PRODUCT_RUN))};
}

static Storage total_of_ranks(Lowering *l, const Node *node, const Cuts *cuts, Storage partials, Inst *size) {
    Storage total = new_buffer(l, node->type, size, node);
    fill_elements(l, total.pointer, size, (Scalar){0});
    combine_cuts(l, cuts, REDUCE_SUM, true, partials.pointer, size, total.pointer);
    release_temporary(l, partials);
    release_temporary(l, cuts->table);
    return total;
}

typedef struct {
    const Node *node;
    Tiling tiling;
    Inst *rows, *inner, *columns;
    Inst *size;      // of the result
    bool deals_rows; // between ranks
    Portion own;     // of the rows
    Size block;
    Parts parts;
    Inst *is_parallel; // NULL in a kernel
    Storage result;    // with a copy for each of the parts
} Product;

// As for a single task.
static Product plan_product(Lowering *l, const Node *node) {
    const Node *a = node->operands[1], *b = node->operands[2];
    Product p = {.node = node, .tiling = tiling_of(l, node), .deals_rows = deal_of(l) && !l->deal->is_of_terms};
    p.inner = inst_of(l, node->operands[0]);
    p.rows = product_of(l, a->shape + p.tiling.is_transposed, a->rank - 1);
    p.columns = product_of(l, b->shape + 1, b->rank - 1);
    p.size = checked_product(l, (Inst *[]){p.rows, p.columns}, 2);
    p.own = p.deals_rows ? own_portion(l, l->deal->count) : (Portion){integer(0), p.rows};
    p.block = largest_block(l, p.tiling, p.own.count, p.columns);
    p.parts = (Parts){.count = integer(1), .span = p.inner};
    return p;
}

static void cut_for_workers(Lowering *l, Product *p) {
    Tiling tiling = p->tiling;
    Inst *tiles = MUL(DIVIDE_UP(p->own.count, tiling.rows), DIVIDE_UP(p->columns, tiling.columns));
    int step_cost = 1 + tiling.rows * tiling.columns / natural_lanes(l, tiling.type) / 2;
    Inst *quota = step_task_length(l, p->node, tiles, MUL(p->inner, step_cost), FB_CUT_ANYWHERE);
    if (tiling.continues)
        p->parts.span = SUB(l->deal->end, l->deal->begin);
    else if (deal_of(l) ? !p->deals_rows : tiling.is_tree)
        p->parts = cut_inner_axis(l, p->node, p->inner, tiles, step_cost);
    const Parts *parts = &p->parts;
    Inst *sharing = parts->span ? parts->count : SELECT(EQ(parts->cuts.task_length, 1), MOST(parts->count, 1), 1);
    p->block = block_for_tasks(l, tiling, p->block, MUL(quota, sharing));
    p->is_parallel = OR(LT(quota, tiles), NE(sharing, 1));
}

static Storage new_result(Lowering *l, const Product *p) {
    const Node *node = p->node;
    if (!l->is_host) return node->rank ? new_storage(l, node) : new_temporary(l, node->type, integer(1), node);
    return p->deals_rows ? new_piece(l, node) : new_buffer(l, node->type, MUL(p->size, p->parts.count), node);
}

// Blocks are numbered down the result, then across it, and then along the inner axis.
static void multiply_blocks(Lowering *l, const Product *p) {
    const Node *node = p->node;
    Tiling tiling = p->tiling;
    const Parts *parts = &p->parts;
    Inst *a = lowered(l, node->operands[1])->storage.pointer, *b = lowered(l, node->operands[2])->storage.pointer;
    Inst *height = MUL(p->block.rows, tiling.rows), *breadth = MUL(p->block.columns, tiling.columns);
    Inst *down = DIVIDE_UP(p->own.count, height), *across = DIVIDE_UP(p->columns, breadth);
    Inst *count = MUL(MUL(down, across), parts->count), *scratch_count = scratch_size(l, node, tiling);

    Task task = begin_task(l, node, count, p->is_parallel ? SELECT(p->is_parallel, 1, MOST(count, 1)) : NULL);
    Storage scratch = new_temporary(l, node->type, scratch_count, node);
    FOR (i, task.begin, task.end) {
        Inst *done = MUL(REM(i.index, down), height), *row = ADD(p->own.first, done), *rest = QUOT(i.index, down);
        Inst *column = MUL(REM(rest, across), breadth), *part = QUOT(rest, across);
        Inst *span = parts->span ? parts->span : MUL(size_of_cut(l, &parts->cuts, part), PRODUCT_RUN);
        Inst *first = parts->span ? MUL(part, span) : MUL(cut_at(l, &parts->cuts, part), PRODUCT_RUN);
        if (tiling.continues) first = l->deal->begin;
        Inst *corner = tiling.is_transposed ? ADD(MUL(first, p->rows), row) : ADD(MUL(row, p->inner), first);
        CALL(routine_for(l, node, tiling), AT(a, corner), AT(b, ADD(MUL(first, p->columns), column)),
             AT(p->result.pointer, ADD(MUL(part, p->size), ADD(MUL(row, p->columns), column))),
             tiling.is_transposed ? p->rows : p->inner, p->columns, LEAST(SUB(p->own.count, done), height),
             LEAST(SUB(p->columns, column), breadth), LEAST(SUB(p->inner, first), span), scratch.pointer);
    }
    end_task(l, task);
}

void lower_matmul(Lowering *l, const Node *node) {
    lowered(l, node)->note->lanes = natural_lanes(l, node->type);
    Product p = plan_product(l, node);
    if (l->is_host) cut_for_workers(l, &p);
    p.result = new_result(l, &p);
    if (p.tiling.continues) {
        fill_elements(l, p.result.pointer, p.size, (Scalar){0});
        take_over(l, p.result.pointer, p.size);
    }
    multiply_blocks(l, &p);
    if (p.tiling.continues)
        hand_on(l, p.result.pointer, p.size);
    else if (!p.parts.span)
        p.result = total_of_ranks(l, node, &p.parts.cuts, p.result, p.size);
    else if (!is_known(p.parts.count))
        tree_of_rows(l, REDUCE_SUM, p.result.pointer, p.parts.count, p.size);

    lowered(l, node)->storage = p.result;
    if (node->rank > 0) return;
    lowered(l, node)->lane = uniform(LOAD(p.result.pointer, 0));
    release_temporary(l, p.result);
}
