// Scans, all in the tree order but the serial one. A first pass finds each tile's total, and a few small ones turn that
// into the largest subtree that ends with the tile. Each team then scans its tile by Sklansky's method, and joins to it
// the subtrees on its left, smallest first.
#include "ir/lower/device/device.h"

enum { RUN = 8, RADIX = 16, MAX_HEIGHT = MIN_TEAM };

static void find_subtrees(Lowering *l, const Node *node, Reduction reduction, Inst *totals, Inst *tiles) {
    Inst *strides = VARIABLE(1, "stride");
    LOOP (passes) {
        Inst *stride = GET(strides), *count = QUOT(tiles, stride);
        BREAK_IF(LT(count, 2), passes);
        THREADS(task, node, DIVIDE_UP(count, RADIX)) {
            Pairing pairing = {0};
            for (int i = 0; i < RADIX; i++) {
                Inst *number = ADD(MUL(task, RADIX), i + 1), *at = SUB(MUL(LEAST(number, count), stride), 1);
                pairing_add(l, reduction, &pairing, (Folded){LOAD(totals, at), NULL});
                if (i % 2 == 1)
                    WHEN (LE(number, count)) STORE(totals, at, pairing.subtrees[pairing.depth - 1].total);
            }
        }
        SET(strides, MUL(stride, RADIX));
    }
}

// The tile passes through shared memory, so that neighbouring threads touch neighbouring elements of the arrays, yet
// each scans a run of its own. A gap after each run spreads them over the memory's banks.
static Inst *padded(Lowering *l, Inst *position) { return ADD(position, SHR(position, 3)); }

static void scan_tile(Lowering *l, Reduction reduction, Inst *tile, Inst *from, Inst *to, Inst *count, Inst *totals) {
    FbType type = from->type.element;
    Inst *member = l->team.member, *first = MUL(tile, MUL(l->team.size, RUN)), *size = SUB(count, first), *values[RUN];
    Inst *staged = write_shared(l->writer, type, FB_MAX_TEAM * (RUN + 1), "tile");
    Inst *lefts = write_shared(l->writer, type, MAX_HEIGHT, "lefts");
    for (int i = 0; i < RUN; i++)
        values[i] = LOAD(AT(from, first), LEAST(ADD(member, MUL(l->team.size, i)), SUB(size, 1)));
    WHEN (AND(LT(member, MAX_HEIGHT), EQ(AND(SHR(tile, member), 1), 1)))
        STORE(lefts, member, LOAD(totals, SUB(SHL(SHR(tile, member), member), 1)));
    for (int i = 0; i < RUN; i++) STORE(staged, padded(l, ADD(member, MUL(l->team.size, i))), values[i]);
    write_barrier(l->writer);

    Op op = combining_op(reduction);
    Inst *own = AT(staged, MUL(member, RUN + 1));
    for (int i = 0; i < RUN; i++) values[i] = LOAD(own, i);
    for (int half = 1; half < RUN; half *= 2)
        for (int i = 0; i < RUN; i++)
            if (i & half) values[i] = BINARY(op, values[(i & -half) - 1], values[i]);
    meet(l, &(Meeting){reduction, 1, &(Folded){values[RUN - 1], NULL}, RUN, values});
    for (int i = 0; i < RUN; i++) values[i] = VARIABLE(values[i], "prefix");
    FOR (height, 0, MAX_HEIGHT) {
        Inst *above = SHR(tile, height.index);
        BREAK_IF(EQ(above, 0), height.loop);
        WHEN (EQ(AND(above, 1), 1)) {
            Inst *left = LOAD(lefts, height.index);
            for (int i = 0; i < RUN; i++) SET(values[i], BINARY(op, left, GET(values[i])));
        }
    }
    for (int i = 0; i < RUN; i++) STORE(own, i, finished(l, reduction, GET(values[i])));
    write_barrier(l->writer);
    for (int i = 0; i < RUN; i++) {
        Inst *at = ADD(member, MUL(l->team.size, i));
        WHEN (LT(at, size)) STORE(AT(to, first), at, LOAD(staged, padded(l, at)));
    }
}

void scan_elements(Lowering *l, const Node *node, Reduction reduction, Inst *from, Inst *to, Inst *count) {
    Inst *team = fixed_team(l), *length = MUL(team, RUN), *tiles = DIVIDE_UP(count, length),
         *earlier = MOST(SUB(tiles, 1), 0);
    Storage totals = new_buffer(l, from->type.element, earlier, node);
    Terms terms = stored_terms(reduction, from->type.element, from);
    reduce_tiles(l, node, &terms, MUL(earlier, length), team, RUN / terms.run, &totals.pointer);
    find_subtrees(l, node, reduction, totals.pointer, earlier);
    DEVICE_KERNEL(tile, node, .count = tiles, .team = team) {
        scan_tile(l, reduction, tile, from, to, count, totals.pointer);
    }
    release_temporary(l, totals);
}

static void scan_alone(Lowering *l, const Node *node, Inst *from, Inst *to, Inst *count) {
    Reduction reduction = node->compound->reduction;
    if (node->compound->order != ORDER_TREE) {
        Inst *total = VARIABLE(identity(reduction, node->type, 1), "total");
        FOR (i, 0, count) {
            SET(total, BINARY(combining_op(reduction), GET(total), LOAD(from, i.index)));
            STORE(to, i.index, finished(l, reduction, GET(total)));
        }
        return;
    }
    Tree tree = tree_begin(l, reduction, node->type, 1, 1, false);
    tree_limit(&tree, node->operands[0]->high);
    FOR (i, 0, count) {
        tree_add(l, &tree, LOAD(from, i.index));
        Inst *depth = GET(tree.depth);
        STORE(to, i.index, finished(l, reduction, tree_end(l, &tree)));
        SET(tree.depth, depth);
    }
}

void scan_on_device(Lowering *l, const Node *node) {
    lowered(l, node)->storage = new_storage(l, node);
    Inst *from = lowered(l, node->operands[1])->storage.pointer, *to = lowered(l, node)->storage.pointer;
    Inst *count = inst_of(l, node->operands[0]);
    if (!l->is_host)
        scan_alone(l, node, from, to, count);
    else if (node->compound->order != ORDER_SERIAL)
        scan_elements(l, node, node->compound->reduction, from, to, count);
    else
        ONE_THREAD(node, count) scan_alone(l, node, from, to, count);
}
