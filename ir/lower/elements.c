// Reads and writes elements. In lanes, neighbours are one vector access, other strides are one access for each lane,
// and anything else is a gather or a scatter.
#include "ir/lower/lowering.h"

Inst *product_of(Lowering *l, Node *const *lengths, int count) {
    Inst *product = integer(1);
    for (int i = 0; i < count; i++) product = write_binary(l->writer, OP_MUL, product, inst_of(l, lengths[i]));
    return product;
}

Lane offset_of(Lowering *l, const Node *array, Node *const *indices) {
    Lane offset = lane_of(l, indices[0]);
    for (int axis = 1; axis < array->rank; axis++)
        offset = lane_add(l, lane_times(l, offset, inst_of(l, array->shape[axis])), lane_of(l, indices[axis]));
    return offset;
}

static Lane interleaved(Lowering *l, Storage array, Lane offset) {
    if (array.lanes == 1) return offset;
    return lane_add(l, lane_times(l, offset, integer(array.lanes)), (Lane){integer(0), integer(1)});
}

static Inst *offset_in_lane(Lowering *l, Lane offset, int lane) {
    return write_binary(l->writer, OP_ADD, offset.value, write_binary(l->writer, OP_MUL, offset.stride, integer(lane)));
}

static Inst *reversed(Lowering *l, Inst *vector) {
    int count = vector->type.lanes, *picks = allocate_bytes(sizeof(int) * (size_t)count);
    for (int i = 0; i < count; i++) picks[i] = count - 1 - i;
    return write_shuffle(l->writer, vector, vector, picks, count);
}

Inst *load_element(Lowering *l, Storage array, Lane offset) {
    Writer *writer = l->writer;
    offset = interleaved(l, array, offset);
    int count = lane_count(l);
    Inst *mask = current_mask(l);
    if (!offset.stride && offset.value->type.lanes == 1)
        return write_load(writer, array.pointer, offset.value, 1, NULL);
    if (offset.stride && is_known_as(offset.stride, 1))
        return write_load(writer, array.pointer, offset.value, count, mask);
    if (!offset.stride || mask) return write_load(writer, array.pointer, spread(l, offset), count, mask);
    if (is_known_as(offset.stride, -1))
        return reversed(l, write_load(writer, array.pointer, offset_in_lane(l, offset, count - 1), count, NULL));

    Inst **scalars = NEW_ARRAY(Inst *, count);
    for (int i = 0; i < count; i++)
        scalars[i] = write_load(writer, array.pointer, offset_in_lane(l, offset, i), 1, NULL);
    return write_pack(writer, scalars, count);
}

void store_element(Lowering *l, Storage array, Lane offset, Inst *value) {
    Writer *writer = l->writer;
    offset = interleaved(l, array, offset);
    int count = lane_count(l);
    Inst *mask = current_mask(l);
    if (count == 1 || (offset.stride && is_known_as(offset.stride, 1))) {
        write_store(writer, array.pointer, offset.value, write_widened(writer, value, count), mask);
    } else if (!offset.stride || mask) {
        Inst *offsets = write_widened(writer, spread(l, offset), count);
        write_store(writer, array.pointer, offsets, write_widened(writer, value, count), mask);
    } else {
        for (int i = 0; i < count; i++)
            write_store(writer, array.pointer, offset_in_lane(l, offset, i), write_lanes(writer, value, i, 1), NULL);
    }
}

void copy_elements(Lowering *l, Storage to, Storage from, Inst *count) {
    if (to.lanes == from.lanes && !current_mask(l)) {
        write_copy(l->writer, to.pointer, from.pointer, write_binary(l->writer, OP_MUL, count, integer(to.lanes)));
        return;
    }
    Counter counter = write_counting(l->writer, integer(0), count);
    store_element(l, to, uniform(counter.index), load_element(l, from, uniform(counter.index)));
    write_counted(l->writer, counter);
}

bool is_table(const Node *node) {
    bool is_known = node->op == OP_LITERAL;
    for (int i = 0; is_known && i < node->operand_count; i++) is_known = is_constant(node->operands[i]);
    return is_known;
}

void lower_literal(Lowering *l, const Node *node) {
    Storage *storage = &lowered(l, node)->storage;
    if (!is_table(node)) {
        *storage = new_storage(l, node);
        for (int i = 0; i < node->operand_count; i++)
            store_element(l, *storage, uniform(integer(i)), inst_of(l, node->operands[i]));
    } else if (!storage->pointer) {
        Scalar *elements = allocate_bytes(sizeof(Scalar) * ((size_t)node->operand_count + 1));
        for (int i = 0; i < node->operand_count; i++) elements[i] = node->operands[i]->constant;
        *storage = (Storage){.pointer = write_table(l->writer, node->type, elements, node->operand_count), .lanes = 1};
    }
}
