// Chooses what a loop's adjoint reads back: as a rule, each var at the start of each step. But an array that is only
// indexed and updated in place would then be copied at every step, so its reads are kept instead.
#include "typecheck/gradient/gradient.h"

// The values that one array takes during a step.
typedef struct {
    const Gradient *d;
    const Node *loop;
    Map versions;
    Nodes members, reads;
    bool is_possible;
} Versions;

static bool is_version(const Versions *array, Node *node) { return map_get(&array->versions, plain(node)) != NULL; }

static void add_version(Versions *array, Node *node, bool is_one) {
    if (!is_one || map_get(&array->versions, node)) return;
    map_put(&array->versions, node, node);
    PUSH(array->members, node);
}

static void find_versions(Node *node, void *context) {
    Versions *array = context;
    if (node->op == OP_STORE || node->op == OP_SCATTER)
        add_version(array, node, is_version(array, node->operands[node->op == OP_STORE ? 0 : node->operand_count - 1]));
    if (node->op != OP_IF && node->op != OP_FOR) return;
    const Region *last = last_region(node);
    for (int i = 0; i < node->compound->results.count; i++) {
        Node *other = node->op == OP_IF ? node->compound->regions[0]->results.items[i] : node->operands[1 + i];
        bool is_one = is_version(array, other) || is_version(array, last->results.items[i]);
        add_version(array, node->compound->results.items[i], is_one);
        if (node->op == OP_FOR) add_version(array, last->params.items[1 + i], is_one);
    }
}

// A tape has an axis for each loop around its value, and for each level of a nest that the value is directly in.
static bool fits_tape(const Node *node, const Node *loop) {
    const Region *body = last_region(loop);
    int rank = 1 + node->rank;
    for (const Region *region = node->region; region != body; region = region->parent) {
        if (region->kind == REGION_WHILE) return false;
        if (region->kind == REGION_LEVEL && (node->rank || node->region != last_region(region->owner))) return false;
        if (is_loop_region(region) && ++rank > FB_MAX_RANK) return false;
    }
    return true;
}

// A slice or a gather, whose adjoint needs none of the elements.
static bool is_view(const Versions *array, const Node *read) {
    const Node *generate = read->region->owner;
    if (generate->op != OP_GENERATE || read->region != last_region(generate)) return false;
    Nodes yielded = read->region->results;
    return yielded.count == 1 && yielded.items[0] == read && !is_version(array, generate->compound->results.items[0]);
}

static void find_reads(Node *node, void *context) {
    Versions *array = context;
    if (node->op == OP_INDEX && is_version(array, node->operands[0])) {
        Node *kept = is_view(array, node) ? node->region->owner->compound->results.items[0] : node;
        bool reads_all = kept->region->kind == REGION_LEVEL &&
                         known_equal(kept->region->owner->operands[0], node->operands[0]->shape[0]);
        array->is_possible &= !reads_all && fits_tape(kept, array->loop);
        if (!map_get(&array->d->tapes, kept)) PUSH(array->reads, kept);
    }
    for (int i = 0; (op_is_bulk(node->op) || node->op == OP_WHILE) && i < node->operand_count; i++)
        array->is_possible &= !is_version(array, node->operands[i]);
    for (int i = 0; (op_is_nest(node->op) || node->op == OP_WHILE) && i < last_region(node)->results.count; i++)
        array->is_possible &= !is_version(array, last_region(node)->results.items[i]);
}

static Versions versions_from(const Gradient *d, const Node *loop, Node *param, Node *next) {
    Versions array = {.d = d, .loop = loop, .is_possible = true};
    add_version(&array, param, true);
    for (int known = 0; known < array.members.count;) {
        known = array.members.count;
        each_node(last_region(loop), find_versions, &array);
    }
    each_node(last_region(loop), find_reads, &array);
    array.is_possible &= is_version(&array, next);
    return array;
}

Nodes plan_tapes(Gradient *d, const Node *loop, Nodes *hollow) {
    const Region *body = last_region(loop);
    Nodes recorded = {0};
    Map seen = {0};
    for (int i = 0; i < loop->compound->results.count; i++) {
        Node *param = body->params.items[(loop->op == OP_FOR) + i];
        if (map_get(&d->hollow, param) || map_get(&d->tapes, param)) continue;
        Versions array = param->rank && has_steady_shape(param, body)
                             ? versions_from(d, loop, param, body->results.items[i])
                             : (Versions){0};
        if (!array.is_possible) {
            PUSH(recorded, param);
            continue;
        }
        for (int k = 0; k < array.members.count; k++) PUSH(*hollow, array.members.items[k]);
        for (int k = 0; k < array.reads.count; k++) {
            if (!map_get(&seen, array.reads.items[k])) PUSH(recorded, array.reads.items[k]);
            map_put(&seen, array.reads.items[k], d);
        }
    }
    for (int i = 0; i < hollow->count; i++) map_put(&d->hollow, hollow->items[i], d);
    return recorded;
}
