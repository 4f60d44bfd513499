// Reads and writes elements. In lanes, neighbours are one vector access, other strides are one access for each lane,
// and anything else is a gather or a scatter.
#include "ir/lower/device/hooks.h"
#include "ir/lower/shorthand.h"

enum {
    MAX_CLOSE_STRIDE = 4,
    CACHED_BYTES = 24 << 20, // about the most that a last-level cache keeps for us
};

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

// Each vector is picked from the few that cover it. The last of those ends on the last element, and so in the array.
static Inst *load_close(Lowering *l, Inst *pointer, Inst *first, int stride, int count) {
    Writer *writer = l->writer;
    int *picks = NEW_ARRAY(int, count), half = count / 2;
    if (count > natural_lanes(l, pointer->type.element)) {
        Inst *second = write_binary_with(writer, OP_ADD, first, (int64_t)stride * half);
        Inst *low = load_close(l, pointer, first, stride, half), *high = load_close(l, pointer, second, stride, half);
        return write_joined(writer, (Inst *[]){low, high}, 2);
    }
    Inst *picked = write_load(writer, pointer, first, count, NULL);
    for (int part = 1; part < stride; part++) {
        int start = part < stride - 1 ? part * count : (count - 1) * stride + 1 - count;
        for (int i = 0; i < count; i++) {
            bool is_here = i * stride >= part * count && i * stride < start + count;
            picks[i] = is_here ? count + i * stride - start : part == 1 && i * stride < count ? i * stride : i;
        }
        picked = write_shuffle(
            writer, picked, write_load(writer, pointer, write_binary_with(writer, OP_ADD, first, start), count, NULL),
            picks, count);
    }
    return picked;
}

// One lane of indices that were just read from one of the kernel's arrays, which do not change. Reading it again is
// quicker than taking it out of the vector, or than most processors' gathers. NULL if they are from elsewhere.
static Inst *index_in_lane(Lowering *l, Inst *indices, int lane) {
    Inst *const *x = indices->operands;
    if (indices->kind == INST_SPLAT) return x[0];
    if (is_known(indices)) return constant(number_type(indices->type.element, 1), indices->constant);
    if (indices->kind == INST_LOAD && indices->operand_count == 2 && x[0]->kind == INST_PARAMETER &&
        x[1]->type.lanes == 1)
        return write_load(l->writer, x[0], write_binary_with(l->writer, OP_ADD, x[1], lane), 1, NULL);
    if (indices->kind != INST_OP || fb_is_float(x[0]->type.element)) return NULL;
    bool is_binary =
        (indices->op == OP_ADD || indices->op == OP_MUL) && (x[0]->kind != INST_OP || x[1]->kind != INST_OP);
    if (!is_binary && indices->op != OP_CONVERT) return NULL;
    Inst *first = index_in_lane(l, x[0], lane), *second = first && is_binary ? index_in_lane(l, x[1], lane) : first;
    return second ? write_op(l->writer, indices->op, indices->type.element, (Inst *[3]){first, second}) : NULL;
}

static Inst *gather(Lowering *l, Inst *pointer, Inst *offsets) {
    int count = offsets->type.lanes;
    Inst **scalars = NEW_ARRAY(Inst *, count);
    for (int i = 0; i < count; i++) {
        Inst *offset = index_in_lane(l, offsets, i);
        if (!offset) return write_load(l->writer, pointer, offsets, count, NULL);
        scalars[i] = write_load(l->writer, pointer, offset, 1, NULL);
    }
    return write_pack(l->writer, scalars, count);
}

static Inst *load_element(Lowering *l, Storage array, Lane offset) {
    Writer *writer = l->writer;
    offset = interleaved(l, array, offset);
    int count = lane_count(l);
    Inst *mask = current_mask(l);
    if (!offset.stride && offset.value->type.lanes == 1)
        return write_load(writer, array.pointer, offset.value, 1, NULL);
    if (offset.stride && is_known_as(offset.stride, 1))
        return write_load(writer, array.pointer, offset.value, count, mask);
    if (mask) return write_load(writer, array.pointer, spread(l, offset), count, mask);
    if (!offset.stride) return gather(l, array.pointer, offset.value);
    if (is_known_as(offset.stride, -1))
        return reversed(l, write_load(writer, array.pointer, offset_in_lane(l, offset, count - 1), count, NULL));
    if (is_known(offset.stride) && offset.stride->constant.i > 1 && offset.stride->constant.i <= MAX_CLOSE_STRIDE &&
        2 * offset.stride->constant.i <= count &&
        2 * offset.stride->constant.i <= natural_lanes(l, array.pointer->type.element))
        return load_close(l, array.pointer, offset.value, (int)offset.stride->constant.i, count);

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
    if (is_shared(l, array)) {
        store_together(l, array.pointer, offset.value, value);
    } else if (count == 1 || (offset.stride && is_known_as(offset.stride, 1))) {
        write_store(writer, array.pointer, offset.value, write_widened(writer, value, count), mask);
    } else if (!offset.stride || mask) {
        Inst *offsets = write_widened(writer, spread(l, offset), count);
        write_store(writer, array.pointer, offsets, write_widened(writer, value, count), mask);
    } else {
        for (int i = 0; i < count; i++)
            write_store(writer, array.pointer, offset_in_lane(l, offset, i), write_lanes(writer, value, i, 1), NULL);
    }
}

Inst *outgrows_caches(Lowering *l, FbType type, Inst *count) {
    return write_binary(l->writer, OP_LT, integer(CACHED_BYTES / fb_type_size(type)), count);
}

// That spares reading each line before it is written.
void stream_element(Lowering *l, Storage array, Lane offset, Inst *value) {
    bool fills_vector = lane_count(l) * fb_type_size(value->type.element) >= 16;
    if (l->lanes && l->lanes->is_streaming && fills_vector)
        write_streamed(l->writer, l->lanes->is_streaming, array.pointer, offset.value,
                       write_widened(l->writer, value, lane_count(l)));
    else
        store_element(l, array, offset, value);
}

void copy_elements(Lowering *l, Storage to, Storage from, Inst *count) {
    if (is_shared(l, to)) {
        copy_together(l, to.pointer, from.pointer, count);
        return;
    }
    if (to.lanes == from.lanes && !current_mask(l)) {
        write_copy(l->writer, to.pointer, from.pointer, write_binary(l->writer, OP_MUL, count, integer(to.lanes)));
        return;
    }
    Counter counter = write_counting(l->writer, integer(0), count);
    store_element(l, to, uniform(counter.index), load_element(l, from, uniform(counter.index)));
    write_counted(l->writer, counter);
}

void put_row(Lowering *l, Storage array, Inst *position, const Node *row) {
    Inst *count = product_of(l, row->shape, row->rank);
    array.pointer = write_offset(l->writer, array.pointer, write_binary(l->writer, OP_MUL, position, count));
    copy_elements(l, array, lowered(l, row)->storage, count);
}

void fill_elements(Lowering *l, Inst *elements, Inst *length, Scalar value) {
    FOR (i, 0, length) STORE(elements, i.index, constant(number_type(elements->type.element, 1), value));
}

// Whether this is the second of the loops in a row's work to read it. The first has brought it into the cache, so the
// memory is idle meanwhile, and can fetch the next.
static bool is_second_pass(const Node *read) {
    const Node *array = read->operands[0], *loop = read->region->owner, *row = read->operands[array->rank - 1];
    if (array->rank < 2 || read->region->kind != REGION_LEVEL || row->op != OP_PARAM ||
        row->region != read->region->parent)
        return false;
    int earlier = 0;
    for (int i = 0; i < row->region->nodes.count && row->region->nodes.items[i] != loop; i++) {
        const Node *node = row->region->nodes.items[i];
        earlier += op_is_nest(node->op) && captures(node, array);
    }
    return earlier == 1 && is_outside(array, row->region);
}

void lower_index(Lowering *l, const Node *node) {
    const Node *array = node->operands[0];
    Storage storage = lowered(l, array)->storage;
    Lane offset = offset_of(l, array, node->operands + 1);
    lowered(l, node)->lane = uniform(load_element(l, storage, offset));
    if (!offset.stride || !is_known_as(offset.stride, 1) || current_mask(l) || !is_second_pass(node)) return;
    write_if(l->writer, outgrows_caches(l, node->type, product_of(l, array->shape, array->rank)));
    Inst *next = write_binary(l->writer, OP_ADD, offset.value, inst_of(l, array->shape[array->rank - 1]));
    for (int i = 0; i < lane_count(l); i += CACHE_LINE / fb_type_size(node->type))
        write_prefetch(l->writer, storage.pointer, write_binary_with(l->writer, OP_ADD, next, i));
    write_end(l->writer);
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
