// Reductions over short segments of one sequence, such as the rows of a sparse matrix. A loop for each would end where
// the processor cannot predict. So a window of terms is computed ahead, in vectors and across the segments' ends, and
// each segment is then reduced from that with no loop at all.
#include "ir/lower/operations/reduce.h"
#include "ir/lower/shorthand.h"

enum { WINDOW = 1024, SHORT_SEGMENT = 8, MEDIUM_SEGMENT = 32 };

typedef struct {
    const Node *index;
    const Region *kernel;
    Node *start;  // of the segment
    Nodes arrays; // that are read at the position itself
    bool is_possible;
} Segment;

static bool is_position(Segment *segment, const Node *node) {
    if (node->op != OP_ADD || (node->operands[0] != segment->index && node->operands[1] != segment->index))
        return false;
    Node *start = plain(node->operands[node->operands[0] == segment->index]);
    if (!segment->start && is_outside(start, segment->index->region)) segment->start = start;
    return start == segment->start;
}

// A term may depend on its position alone, and must be safe to try at any position that the arrays have.
static void check_term(Segment *segment, const Node *node) {
    if (is_position(segment, node)) return;
    segment->is_possible &=
        op_is_scalar(node->op) || node->op == OP_INDEX || node->op == OP_CHECK || node->op == OP_CALL;
    for (int i = 0; i < node->operand_count; i++) {
        const Node *operand = node->operands[i];
        if (is_outside(operand, segment->kernel)) continue;
        segment->is_possible &= operand->region == node->region && operand != segment->index;
        if (node->op != OP_INDEX || operand->op == OP_CHECK) continue;
        segment->is_possible &= node->operand_count == 2 && is_position(segment, operand);
        PUSH(segment->arrays, node->operands[0]);
    }
}

static Segment segment_of(Lowering *l, const Traversal *traversal) {
    const Node *node = traversal->nest;
    if (l->is_host || l->lanes || l->writer->routine->kind != ROUTINE_KERNEL || !l->launch.level ||
        node->op != OP_REDUCE || node->operand_count != 1 || finds_position(node->compound->reduction) ||
        node->compound->order == ORDER_SERIAL || !fb_is_float(node->type) ||
        is_outside(node->operands[0], l->launch.level) || !traversal->lanes[0] || traversal->lanes[0]->middle ||
        node->operands[0]->low > MEDIUM_SEGMENT)
        return (Segment){0};
    const Region *level = last_region(node);
    Segment segment = {level->params.items[0], l->launch.level, NULL, {0}, level->results.items[0]->region == level};
    for (int i = 0; i < level->nodes.count; i++) check_term(&segment, level->nodes.items[i]);
    segment.is_possible &= segment.arrays.count > 0;
    return segment;
}

typedef struct {
    Inst *terms;
    Inst *first, *end;      // variables: the positions that it holds
    Inst *longest, *recent; // variables: segments' lengths since the last filling, and the one before
} Window;

static void put_terms(Lowering *l, const Traversal *traversal, Lane position) {
    STORE((Inst *)traversal->state, position.value,
          write_widened(l->writer, inst_of(l, last_region(traversal->nest)->results.items[0]), lane_count(l)));
}

// The window doubles for as long as segments follow one another. It stops short at a term that fails.
static void fill_window(Lowering *l, Traversal traversal, const Segment *segment, const Window *window, Inst *length) {
    int lanes = natural_lanes(l, traversal.nest->type);
    Inst *start = inst_of(l, segment->start);
    Inst *follows = AND(LE(GET(window->first), start), LE(start, GET(window->end)));
    Inst *size = SELECT(follows, MUL(SUB(GET(window->end), GET(window->first)), 2), 0);
    size = LEAST(MOST(size, ADD(length, lanes - 1)), WINDOW);
    for (int i = 0; i < segment->arrays.count; i++)
        size = LEAST(size, SUB(inst_of(l, segment->arrays.items[i]->shape[0]), start));

    traversal.sink = put_terms;
    traversal.state = window->terms;
    Counter vectors = write_counting_on(l->writer, VARIABLE(0, "i"), size, lanes);
    traversal.lanes[0]->escape = vectors.loop;
    traverse_lanes(l, &traversal, vectors.index, lanes);
    write_counted(l->writer, vectors);
    SET(window->first, start);
    SET(window->end, ADD(start, GET(vectors.variable)));
    SET(window->recent, GET(window->longest));
    SET(window->longest, 0);
}

static Window new_window(Lowering *l, FbType type) {
    write_into(l->writer, &l->writer->prologue);
    Window window = {write_local(l->writer, type, WINDOW + tree_group(l, type), "window"), VARIABLE(0, "first"),
                     VARIABLE(0, "end"), VARIABLE(0, "longest"), VARIABLE(0, "recent")};
    write_end(l->writer);
    return window;
}

static Inst *holds(Lowering *l, const Window *window, Inst *start, Inst *length) {
    return AND(LE(GET(window->first), start), LE(ADD(start, length), GET(window->end)));
}

bool begin_segment(Lowering *l, const Traversal *traversal, Inst **total) {
    Segment segment = segment_of(l, traversal);
    if (!segment.is_possible) return false;
    FbType type = traversal->nest->type;
    Reduction reduction = traversal->nest->compound->reduction;
    Window window = new_window(l, type);
    *total = write_variable(l->writer, number_type(type, 1), "total");

    // An empty segment may start anywhere.
    Inst *length = MOST(traversal->extents[0], 0);
    Inst *start = SELECT(EQ(length, 0), GET(window.first), inst_of(l, segment.start));
    RARELY (NOT(holds(l, &window, start, length)))
        WHEN (LE(length, WINDOW / 2)) fill_window(l, *traversal, &segment, &window, length);

    WHEN (holds(l, &window, start, length)) {
        // The neighbours' lengths have a say in the choice, which makes it predictable.
        SET(window.longest, MOST(GET(window.longest), length));
        Inst *terms = AT(window.terms, SUB(start, GET(window.first)));
        WHEN (LE(MOST(GET(window.longest), GET(window.recent)), SHORT_SEGMENT))
            SET(*total, tree_of_first(l, reduction, LOAD_LANES(terms, 0, SHORT_SEGMENT), length));
        OTHERWISE () {
            WHEN (LE(length, MEDIUM_SEGMENT))
                SET(*total, tree_of_first(l, reduction, LOAD_LANES(terms, 0, MEDIUM_SEGMENT), length));
            OTHERWISE () SET(*total, tree_of_tile(l, reduction, terms, length));
        }
    }
    write_otherwise(l->writer);
    return true;
}
