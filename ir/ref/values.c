// The interpreter's slots, and the elements of its arrays.
#include "ir/ref/interpreter.h"

#include <string.h>

Scalar scalar_of(const Interpreter *in, const Node *node) {
    return is_constant(node) ? node->constant : in->slots[node->id].scalar;
}

Array array_of(const Interpreter *in, const Node *node) {
    REQUIRE(in->slots[node->id].array.buffer != NULL);
    return in->slots[node->id].array;
}

void assign(Interpreter *in, const Node *to, const Node *from) {
    if (from->rank == 0) {
        in->slots[to->id].scalar = scalar_of(in, from);
    } else {
        in->slots[to->id].array = array_of(in, from);
        fb_buffer_retain(in->task, in->slots[to->id].array.buffer);
    }
}

void release_arrays(Interpreter *in, Nodes arrays) {
    for (int i = 0; i < arrays.count; i++) {
        Array *array = &in->slots[arrays.items[i]->id].array;
        if (array->buffer) fb_buffer_release(in->task, array->buffer);
        array->buffer = NULL;
    }
}

int64_t element_count(const Interpreter *in, Node *const *lengths, int count) {
    int64_t product = 1;
    bool overflows = false;
    for (int i = 0; i < count; i++) {
        int64_t length = scalar_of(in, lengths[i]).i;
        if (length <= 0) return 0;
        overflows |= __builtin_mul_overflow(product, length, &product);
    }
    return overflows ? -1 : product;
}

bool array_new(Interpreter *in, Array *array, int64_t count, int element_size, int site) {
    FbBuffer *buffer = fb_buffer_new(in->task, count, element_size, site);
    if (!buffer) return false;
    *array = (Array){buffer, fb_buffer_data(in->task, buffer), count};
    return true;
}

bool array_new_for(Interpreter *in, const Node *node, int site) {
    int64_t count = element_count(in, node->shape, node->rank);
    return array_new(in, &in->slots[node->id].array, count, fb_type_size(node->type), site);
}

bool array_unshare(Interpreter *in, Array *array, int site) {
    array->buffer = fb_buffer_unshare(in->task, array->buffer, site);
    if (!array->buffer) return false;
    array->data = fb_buffer_data(in->task, array->buffer);
    return true;
}

Scalar array_get(Array array, FbType type, int64_t position) {
    REQUIRE(position >= 0 && position < array.count);
    const void *data = array.data;
    switch (type) {
    case FB_I8: return (Scalar){.i = ((const int8_t *)data)[position]};
    case FB_I16: return (Scalar){.i = ((const int16_t *)data)[position]};
    case FB_I32: return (Scalar){.i = ((const int32_t *)data)[position]};
    case FB_BOOL:
    case FB_U8: return (Scalar){.u = ((const uint8_t *)data)[position]};
    case FB_U16: return (Scalar){.u = ((const uint16_t *)data)[position]};
    case FB_U32: return (Scalar){.u = ((const uint32_t *)data)[position]};
    case FB_I64:
    case FB_U64: return (Scalar){.u = ((const uint64_t *)data)[position]};
    case FB_F32: return (Scalar){.f = ((const float *)data)[position]};
    case FB_F64: return (Scalar){.f = ((const double *)data)[position]};
    }
    BUG("no type %d", type);
}

void array_set(Array array, FbType type, int64_t position, Scalar value) {
    REQUIRE(position >= 0 && position < array.count);
    void *data = array.data;
    switch (type) {
    case FB_BOOL:
    case FB_I8:
    case FB_U8: ((uint8_t *)data)[position] = (uint8_t)value.u; break;
    case FB_I16:
    case FB_U16: ((uint16_t *)data)[position] = (uint16_t)value.u; break;
    case FB_I32:
    case FB_U32: ((uint32_t *)data)[position] = (uint32_t)value.u; break;
    case FB_I64:
    case FB_U64: ((uint64_t *)data)[position] = value.u; break;
    case FB_F32: ((float *)data)[position] = (float)value.f; break;
    case FB_F64: ((double *)data)[position] = value.f; break;
    }
}

void array_set_part(const Interpreter *in, Array array, int64_t position, int64_t count, const Node *part) {
    if (part->rank == 0) {
        array_set(array, part->type, position, scalar_of(in, part));
        return;
    }
    Array from = array_of(in, part);
    REQUIRE(array.count == from.count * count);
    size_t bytes = (size_t)from.count * (size_t)fb_type_size(part->type);
    if (bytes > 0) memcpy(array.data + (size_t)position * bytes, from.data, bytes);
}

int64_t element_position(const Interpreter *in, const Node *array, Node *const *indices) {
    int64_t position = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t index = scalar_of(in, indices[axis]).i;
        int64_t length = scalar_of(in, array->shape[axis]).i;
        REQUIRE(index >= 0 && index < length);
        position = position * length + index;
    }
    return position;
}
