// Where arrays live. Host code asks the runtime for buffers. A kernel cannot, so each array that it makes has a fixed
// place: a local array if it is small, or else this task's part of a buffer that the host allocates before the
// launch.
#include "ir/lower/device/hooks.h"
#include "ir/lower/launch.h"
#include "ir/lower/ranks/hooks.h"

enum { MAX_LOCAL_BYTES = 8192, MAX_THREAD_ELEMENTS = 128 };

// Beyond this, a copy for each lane is far out of the caches, and the scalar loop does better.
enum { MAX_LANE_SCRATCH_BYTES = 16 << 20 };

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

void fail_if_overflowed(Lowering *l, Inst *product, const Node *blamed) {
    fail_unless(l, write_binary(l->writer, OP_LE, integer(0), product), site_of_memory(&l->sites, blamed), NULL, 0);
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

// There are as many parts as tasks that run at once.
static Storage new_scratch(Lowering *l, FbType type, Inst *elements, int lanes) {
    if (has_device(l)) return device_scratch(l, type, elements);
    Writer *kernel = l->writer, *host = l->writer = l->host;
    int size = fb_type_size(type);
    Inst *count = write_convert(host, OP_CONVERT, FB_U64, elements);
    Inst *most =
        constant(count->type, (Scalar){.u = (lanes > 1 ? MAX_LANE_SCRATCH_BYTES : INT64_MAX / 2) / (uint64_t)size});

    // The parts are a cache line apart.
    Inst *stride =
        write_binary(host, OP_ADD, write_convert(host, OP_CONVERT, FB_I64, count), integer(CACHE_LINE / size));
    Inst *workers = write_runtime(host, SERVICE_WORKERS, stride->type, NULL),
         *tasks = write_quotient_up(host, l->launch.count, l->launch.task_length);
    Inst *total = checked_product(l, (Inst *[]){stride, write_binary(host, OP_MIN, workers, tasks)}, 2);
    total = write_select(host, write_binary(host, OP_LE, count, most), total, integer(-1));
    Inst *buffer = write_runtime(host, SERVICE_BUFFER_TRY, buffer_type(), (Inst *[]){total, integer(size)});
    Storage storage = {.pointer = storage_of_buffer(l, buffer, type).pointer, .lanes = lanes, .is_unique = true};
    storage.has_room =
        write_binary(host, OP_LT, integer(0), write_runtime(host, SERVICE_BUFFER_BYTES, stride->type, &buffer));
    Inst *goes_by_task = write_binary(host, OP_LT, tasks, workers);
    PUSH(l->launch.scratch, buffer);

    l->writer = kernel;
    write_into(kernel, &kernel->prologue);
    Inst *part = write_select(kernel, goes_by_task, task_number(l), kernel_parameter(l, KERNEL_WORKER));
    storage.pointer = write_offset(kernel, storage.pointer, write_binary(kernel, OP_MUL, part, stride));
    write_end(kernel);
    return storage;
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

Storage new_place(Lowering *l, const Node *array) {
    int lanes = lane_count(l);
    if (lowered(l, array)->grows_into) array = lowered(l, array)->grows_into;
    int64_t length = local_length(array, lanes);
    if (length < 0 || (has_device(l) && (l->team.is_solo || !is_small_array(array))))
        return new_scratch(l, array->type, room_for_all(l, array->shape, array->rank, lanes), lanes);
    return (Storage){
        .pointer = write_local(l->writer, array->type, (int)length, array->label), .lanes = lanes, .is_unique = true};
}

void expect_room(Lowering *l, Storage place, const Node *array) {
    if (!place.has_room) return;
    if (l->lanes)
        leave_lanes_if(l, write_unary(l->writer, OP_NOT, place.has_room));
    else
        fail_unless(l, place.has_room, site_of_memory(&l->sites, array), NULL, 0);
}

Inst *checked_size(Lowering *l, const Node *array) {
    Inst *lengths[FB_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++) lengths[axis] = inst_of(l, array->shape[axis]);
    return checked_product(l, lengths, array->rank);
}

Storage new_storage(Lowering *l, const Node *array) {
    if (!l->is_host) {
        Storage place = new_place(l, array);
        expect_room(l, place, array);
        return place;
    }
    return new_buffer(l, array->type, checked_size(l, array), array);
}

Storage new_temporary(Lowering *l, FbType type, Inst *count, const Node *blamed) {
    REQUIRE(!l->lanes);
    if (l->is_host) return new_buffer(l, type, count, blamed);
    int most = has_device(l) ? MAX_THREAD_ELEMENTS : MAX_LOCAL_BYTES / fb_type_size(type);
    if (is_known(count) && count->constant.u <= (uint64_t)most)
        return (Storage){.pointer = write_local(l->writer, type, (int)count->constant.i, NULL), .lanes = 1};
    Storage place = new_scratch(l, type, count, 1);
    expect_room(l, place, blamed);
    return place;
}

void release_temporary(Lowering *l, Storage storage) {
    if (storage.buffer) release(l, storage.buffer);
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
    if (is_with_ranks(l)) {
        storage = unshare_piece(l, storage, array);
    } else if (!storage.is_unique) {
        Inst *arguments[] = {storage.buffer, integer(site_of_memory(&l->sites, array))};
        storage = storage_of_buffer(l, write_runtime(l->writer, SERVICE_BUFFER_UNSHARE, buffer_type(), arguments),
                                    array->type);
    }
    storage.is_unique = true;
    storage.is_canonical = false;
    return storage;
}
