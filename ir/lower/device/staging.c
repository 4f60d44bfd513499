// The device's algorithms work on stored arrays, so the user's code is written only as a map, and any failure in it
// has been found before they start.
#include "ir/lower/device/device.h"

Inst *checked_count(Lowering *l, const Node *nest) {
    Inst *count = count_of_levels(l, all_levels(nest));
    fail_if_overflowed(l, count, nest);
    return count;
}

// The array whose elements, from its start, are the result's in order; or NULL.
static const Node *array_behind(const Node *nest, const Node *result) {
    const Compound *compound = nest->compound;
    const Node *array = result->op == OP_INDEX ? result->operands[0] : NULL;
    if (!array || array->rank != compound->region_count || is_table(array) || !is_outside(array, compound->regions[0]))
        return NULL;
    for (int r = 0; r < compound->region_count; r++)
        if (result->operands[1 + r] != compound->regions[r]->params.items[0] ||
            (r > 0 && !known_equal(array->shape[r], nest->operands[r])))
            return NULL;
    return array;
}

typedef struct {
    const Storage *arrays;
    Inst *first;
} Stage;

static void put_staged(Lowering *l, const Traversal *traversal, Lane position) {
    const Stage *stage = traversal->state;
    Nodes yielded = last_region(traversal->nest)->results;
    Inst *at = SUB(position.value, stage->first);
    for (int i = 0; i < yielded.count; i++) {
        Storage array = stage->arrays[i];
        if (array.buffer && yielded.items[i]->rank > 0)
            put_row(l, array, at, yielded.items[i]);
        else if (array.buffer)
            store_element(l, array, uniform(at), CONVERT(array.pointer->type.element, inst_of(l, yielded.items[i])));
    }
}

bool is_stored_already(const Node *nest) {
    Nodes yielded = last_region(nest)->results;
    for (int i = 0; i < yielded.count; i++)
        if (!array_behind(nest, yielded.items[i])) return false;
    return !nest->effects;
}

Storage *stage_results(Lowering *l, const Node *nest, const FbType *types, Inst *first, Inst *count) {
    Nodes yielded = last_region(nest)->results;
    Storage *arrays = NEW_ARRAY(Storage, yielded.count);
    bool has_work = nest->effects != 0;
    for (int i = 0; i < yielded.count; i++) {
        const Node *result = yielded.items[i], *array = first ? NULL : array_behind(nest, result);
        FbType type = types ? types[i] : result->type;
        Inst *lengths[1 + FB_MAX_RANK] = {count};
        // A group's rows have its own trailing lengths, which the host knows.
        for (int axis = 1; axis <= result->rank; axis++) lengths[axis] = inst_of(l, nest->shape[axis]);
        arrays[i] = array && type == array->type
                        ? (Storage){.pointer = lowered(l, array)->storage.pointer, .lanes = 1}
                        : new_buffer(l, type, checked_product(l, lengths, 1 + result->rank), nest);
        has_work |= arrays[i].buffer != NULL;
    }
    Traversal traversal = plan_traversal(l, nest, false, put_staged, &(Stage){arrays, first ? first : integer(0)});
    if (has_work) map_on_device(l, &traversal, first, first ? count : NULL);
    return arrays;
}

void release_staged(Lowering *l, const Node *nest, const Storage *arrays) {
    for (int i = 0; i < last_region(nest)->results.count; i++) release_temporary(l, arrays[i]);
}
