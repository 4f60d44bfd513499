// Lowers a region's nodes in order, and keeps track of who owns each array. A region owns those that it makes, counts
// their uses, and releases each after its last, unless that use takes it over: that is how `a[i] = v` comes to write
// in place, and a loop to reuse its buffers.
#include "ir/lower/control.h"
#include "ir/lower/device/hooks.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/ranks/hooks.h"

typedef struct {
    Lowering *l;
    const Region *region;
} Count;

static void count_use(Node *input, void *context) {
    const Count *count = context;
    Lowered *array = lowered(count->l, input);
    if (input->rank > 0 && array->owner == count->region) array->uses_left++;
}

static Nodes arrays_defined(const Region *region, Nodes adopted) {
    Nodes arrays = {0};
    for (int i = 0; i < adopted.count; i++) PUSH(arrays, adopted.items[i]);
    for (int i = 0; i < region->params.count; i++)
        if (region->params.items[i]->rank > 0) PUSH(arrays, region->params.items[i]);
    for (int i = 0; i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        if (node->rank > 0 && !is_table(node)) PUSH(arrays, node);
        for (int k = 0; op_has_regions(node->op) && k < node->compound->results.count; k++)
            if (node->compound->results.items[k]->rank > 0) PUSH(arrays, node->compound->results.items[k]);
    }
    return arrays;
}

// Uses in the levels inside a level are counted but never used up, which keeps the array to the end of its own.
static void count_uses(Lowering *l, const Region *region, Nodes arrays) {
    for (int i = 0; i < arrays.count; i++) {
        lowered(l, arrays.items[i])->owner = region;
        lowered(l, arrays.items[i])->uses_left = 0;
    }
    Count count = {l, region};
    int levels = region->kind == REGION_LEVEL ? region->owner->compound->region_count - level_number(region) : 1;
    for (int level = 0; level < levels; level++) {
        const Region *user = level ? region->owner->compound->regions[level_number(region) + level] : region;
        for (int i = 0; i < user->nodes.count; i++) each_input(user->nodes.items[i], count_use, &count);
        for (int i = 0; i < user->results.count; i++) count_use(user->results.items[i], &count);
    }
}

bool is_last_use(const Lowering *l, const Node *array) {
    return lowered(l, array)->owner == l->region && lowered(l, array)->uses_left == 1;
}

static void let_go(Lowering *l, const Node *value) {
    Lowered *array = lowered(l, value);
    if (value->rank == 0 || array->owner != l->region) return;
    array->owner = NULL;
    if (l->is_host) release(l, array->storage.buffer);
}

static void let_go_if_unused(Lowering *l, const Node *value) {
    if (lowered(l, value)->uses_left == 0) let_go(l, value);
}

void use_up(Lowering *l, const Node *value) {
    if (value->rank == 0 || lowered(l, value)->owner != l->region) return;
    lowered(l, value)->uses_left--;
    let_go_if_unused(l, value);
}

static void use_up_input(Node *input, void *l) { use_up(l, input); }

static void lower_input(Lowering *l, const Node *node) {
    Inst *buffer =
        write_runtime(l->writer, SERVICE_INPUT_BUFFER, buffer_type(), (Inst *[]){integer(node->input.position)});
    Storage storage = storage_of_buffer(l, buffer, node->type);
    storage.pointer->label = node->label;
    lowered(l, node)->storage = storage;
    if (node->rank > 0) return;
    lowered(l, node)->lane = uniform(write_load(l->writer, storage.pointer, integer(0), 1, NULL));
    release(l, buffer);
}

static Lane ask_runtime(Lowering *l, const Node *node, Service service) {
    Inst *answer = write_runtime(l->writer, service, number_type(node->type == FB_F64 ? FB_F64 : FB_I64, 1),
                                 (Inst *[]){integer(node->input.position), integer(node->input.axis)});
    answer->label = node->label;
    return uniform(write_convert(l->writer, OP_CONVERT, node->type, answer));
}

static void lower_store(Lowering *l, const Node *node) {
    Storage storage = make_unique(l, take(l, node->operands[0]), node);
    store_element(l, storage, offset_of(l, node, node->operands + 2), inst_of(l, node->operands[1]));
    lowered(l, node)->storage = storage;
}

// A loop may be lowered several times, in lanes and then for the rest, and has one note for all of them.
void note_loop(Lowering *l, const Node *loop) {
    LoopNote **note = &lowered(l, loop)->note;
    if (!*note) {
        LoopFate fate =
            op_has_regions(loop->op) && is_unrolled(l, loop->compound->regions[0]) ? LOOP_UNROLLED : LOOP_INNER;
        bool stays_a_loop = fate == LOOP_INNER || !op_is_nest(loop->op) || !fits_kernel(loop) || !is_tiny(l, loop);
        *note = loop_note_new(loop, l->is_host && stays_a_loop ? LOOP_HOST : fate);
        PUSH(l->unit->notes, *note);
    }
    if (is_order_sensitive(loop) || (*note)->label) write_note(l->writer, loop_note_text(*note));
    if (lane_count(l) > (*note)->outer_lanes) (*note)->outer_lanes = lane_count(l);
}

void lower_node(Lowering *l, const Node *node) {
    if (op_is_loop(node->op)) {
        note_loop(l, node);
        if (has_device(l) && l->is_host && lower_on_device(l, node)) return;
        if (l->team.is_together && lower_for_team(l, node)) return;
    }
    if (!is_with_ranks(l) || !lower_on_ranks(l, node)) lower_as_usual(l, node);
}

void lower_as_usual(Lowering *l, const Node *node) {
    switch (node->op) {
    case OP_INPUT: lower_input(l, node); break;
    case OP_INPUT_LENGTH: lowered(l, node)->lane = ask_runtime(l, node, SERVICE_INPUT_LENGTH); break;
    case OP_INPUT_GIVEN: lowered(l, node)->lane = ask_runtime(l, node, SERVICE_INPUT_GIVEN); break;
    case OP_WORKERS: lowered(l, node)->lane = ask_runtime(l, node, SERVICE_WORKERS); break;
    case OP_CLOCK: lowered(l, node)->lane = ask_runtime(l, node, SERVICE_CLOCK); break;
    case OP_ENTROPY: lowered(l, node)->lane = ask_runtime(l, node, SERVICE_ENTROPY); break;
    case OP_CHECK: lower_check(l, node); break;
    case OP_LITERAL: lower_literal(l, node); break;
    case OP_INDEX: lower_index(l, node); break;
    case OP_STORE: lower_store(l, node); break;
    case OP_GENERATE: lower_generate(l, node); break;
    case OP_REDUCE: (rounds_once(node->compound->reduction) ? lower_true_sum : lower_reduce)(l, node); break;
    case OP_REDUCE_EACH: lower_reduce(l, node); break;
    case OP_REDUCE_KEPT: lower_reduce_kept(l, node); break;
    case OP_FILTER: lower_filter(l, node); break;
    case OP_GROUP: lower_group(l, node); break;
    case OP_SCAN: (has_device(l) ? scan_on_device : lower_scan)(l, node); break;
    case OP_SORT:
    case OP_ARGSORT: lower_sort(l, node); break;
    case OP_MATMUL: (has_device(l) ? product_on_device : lower_matmul)(l, node); break;
    case OP_CALL: lower_call(l, node); break;
    case OP_SCATTER: lower_scatter(l, node); break;
    case OP_IF: lower_if(l, node); break;
    case OP_FOR:
    case OP_WHILE: lower_loop(l, node); break;
    default: lower_scalar(l, node); break;
    }
}

void lower_region(Lowering *l, const Region *region, Nodes adopted) {
    Nodes arrays = arrays_defined(region, adopted);
    l->region = region;
    if (arrays.count) count_uses(l, region, arrays);
    for (int i = 0; i < adopted.count; i++) let_go_if_unused(l, adopted.items[i]);
    for (int i = 0; i < region->params.count; i++) let_go_if_unused(l, region->params.items[i]);

    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        if (lowered(l, node)->is_skipped) continue;
        lower_node(l, node);
        l->region = region;
        if (arrays.count == 0) continue;
        each_input(node, use_up_input, l);
        let_go_if_unused(l, node);
        for (int k = 0; op_has_regions(node->op) && k < node->compound->results.count; k++)
            let_go_if_unused(l, node->compound->results.items[k]);
    }
    if (is_with_ranks(l) && region->kind == REGION_LEVEL) gather_results(l, region);
}

void end_region(Lowering *l, const Region *region, Nodes adopted) {
    l->region = region;
    Nodes arrays = arrays_defined(region, adopted);
    for (int i = 0; i < arrays.count; i++) let_go(l, arrays.items[i]);
    l->region = region->parent;
}
