// Where arrays live. Host code asks the runtime for buffers. A kernel cannot, so each array that it makes has a fixed
// place: a local array if it is small, or else this worker's part of a buffer that the host allocates before the
// launch.
#include "ir/lower/lowering.h"

enum { MAX_LOCAL_BYTES = 8192, CACHE_LINE = 64 };

Inst *checked_product(Lowering *l, Inst *const *lengths, int count) {
    Writer *writer = l->writer;
    if (count == 1) return lengths[0];
    Type real = number_type(FB_F64, 1);
    Inst *product = integer(1), *rough = constant(real, (Scalar){.f = 1});
    for (int i = 0; i < count; i++) {
        product = write_binary(writer, OP_MUL, product, lengths[i]);
        Inst *factor = write_convert(writer, OP_CONVERT, FB_F64, lengths[i]);
        rough = i ? write_binary(writer, OP_MUL, rough, factor) : factor;
    }
    return write_select(writer, write_binary(writer, OP_LT, rough, constant(real, (Scalar){.f = 0x1p62})), product,
                        integer(-1));
}

Storage storage_of_buffer(Lowering *l, Inst *buffer, FbType type) {
    Inst *pointer = write_runtime(l->writer, SERVICE_BUFFER_DATA, pointer_type(type), &buffer);
    return (Storage){.pointer = pointer, .buffer = buffer, .lanes = 1};
}

Storage new_buffer(Lowering *l, FbType type, Inst *count, const Node *blamed) {
    Inst *arguments[] = {count, integer(fb_type_size(type)), integer(blamed ? site_of_memory(&l->sites, blamed) : -1)};
    Storage storage =
        storage_of_buffer(l, write_runtime(l->writer, SERVICE_BUFFER_NEW, buffer_type(), arguments), type);
    storage.pointer->label = blamed ? blamed->label : NULL;
    storage.is_unique = true;
    return storage;
}

void release(Lowering *l, Inst *buffer) { write_runtime(l->writer, SERVICE_BUFFER_RELEASE, void_type(), &buffer); }

// A length here may be negative, since its check comes later, inside the kernel.
static Inst *new_scratch(Lowering *l, const Node *array, int lanes) {
    Writer *kernel = l->writer, *host = l->writer = l->host;
    Inst *factors[FB_MAX_RANK + 2] = {integer(lanes), write_convert(host, OP_CONVERT, FB_I64, l->has_work)};
    for (int axis = 0; axis < array->rank; axis++)
        factors[2 + axis] = write_binary(host, OP_MAX, inst_of(l, array->shape[axis]), integer(0));
    Inst *count = checked_product(l, factors, 2 + array->rank);

    // Workers' parts are a cache line apart.
    Inst *stride = write_binary(host, OP_ADD, count, integer(CACHE_LINE / fb_type_size(array->type)));
    Inst *total = checked_product(l, (Inst *[]){stride, write_runtime(host, SERVICE_WORKERS, count->type, NULL)}, 2);
    total = write_select(host, write_binary(host, OP_LT, count, integer(0)), count, total);
    Storage all = new_buffer(l, array->type, total, array);
    PUSH(l->scratch, all.buffer);

    l->writer = kernel;
    write_into(kernel, &kernel->prologue);
    Inst *part =
        write_offset(kernel, all.pointer, write_binary(kernel, OP_MUL, kernel_parameter(l, KERNEL_WORKER), stride));
    write_end(kernel);
    return part;
}

static int64_t local_length(const Node *array, int lanes) {
    int64_t length = lanes;
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t most = array->shape[axis]->high > 0 ? array->shape[axis]->high : 0;
        if (most > MAX_LOCAL_BYTES) return -1;
        length *= most;
        if (length * fb_type_size(array->type) > MAX_LOCAL_BYTES) return -1;
    }
    return length;
}

Storage new_storage(Lowering *l, const Node *array) {
    if (l->is_host) {
        Inst *lengths[FB_MAX_RANK];
        for (int axis = 0; axis < array->rank; axis++) lengths[axis] = inst_of(l, array->shape[axis]);
        return new_buffer(l, array->type, checked_product(l, lengths, array->rank), array);
    }
    int lanes = lane_count(l);
    int64_t length = local_length(array, lanes);
    Inst *pointer =
        length >= 0 ? write_local(l->writer, array->type, (int)length, array->label) : new_scratch(l, array, lanes);
    return (Storage){.pointer = pointer, .lanes = lanes, .is_unique = true};
}

Storage take(Lowering *l, const Node *array) {
    Lowered *source = lowered(l, array);
    if (is_last_use(l, array)) {
        source->owner = NULL;
        return source->storage;
    }
    if (l->is_host && source->storage.buffer) {
        write_runtime(l->writer, SERVICE_BUFFER_RETAIN, void_type(), &source->storage.buffer);
        source->storage.is_unique = false;
        return source->storage;
    }
    Storage copy = new_storage(l, array);
    copy_elements(l, copy, source->storage, product_of(l, array->shape, array->rank));
    return copy;
}

Storage make_unique(Lowering *l, Storage storage, const Node *array) {
    if (!storage.is_unique) {
        Inst *arguments[] = {storage.buffer, integer(site_of_memory(&l->sites, array))};
        storage = storage_of_buffer(l, write_runtime(l->writer, SERVICE_BUFFER_UNSHARE, buffer_type(), arguments),
                                    array->type);
    }
    storage.is_unique = true;
    storage.is_canonical = false;
    return storage;
}
