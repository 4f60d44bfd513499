// Device kernels and their launches.
//
// A device runs far more tasks at once than could each have scratch, so a launch goes in waves of as many as fit.
#include "ir/lower/device/device.h"

static const int64_t HUGE_SCRATCH = INT64_C(1) << 40;

Inst *device_number(Lowering *l, FbDeviceNumber which) {
    return write_runtime(l->host, SERVICE_DEVICE_NUMBER, number_type(FB_I64, 1), (Inst *[]){integer(which)});
}

Inst *fixed_team(Lowering *l) { return SELECT(EQ(device_number(l, FB_DEVICE_GRAIN), 0), FB_MAX_TEAM, MIN_TEAM); }

Inst *begin_device_kernel(Lowering *l, const Node *node, DeviceLaunch launch) {
    l->launch.manner = launch.team          ? launch.team
                       : launch.is_for_host ? SELECT(launch.is_for_host, FB_BY_HOST, FB_BY_DEVICE)
                                            : integer(FB_BY_DEVICE);
    begin_kernel(l, node, launch.count, launch.at_once);
    l->launch.level = launch.level;
    l->launch.parts.count = 0;
    l->writer->routine->runner = launch.team ? BY_TEAM : BY_THREAD;
    l->writer->routine->may_be_long = launch.may_be_long;
    lowered(l, node)->note->runs_on |= launch.is_for_host ? ON_DEVICE | ON_HOST_IF_LONG : ON_DEVICE;
    if (launch.team) team_begin(l, launch.team);
    return kernel_parameter(l, KERNEL_BEGIN);
}

Storage device_scratch(Lowering *l, FbType type, Inst *elements) {
    Writer *kernel = l->writer;
    Scratch part = {.pointer = write_promised(kernel, pointer_type(type), NULL),
                    .has_room = write_promised(kernel, number_type(FB_BOOL, 1), "has_room"),
                    .elements = elements,
                    .is_for_each_member = l->team.size && !l->team.is_together && !l->team.is_solo};
    PUSH(l->launch.parts, part);
    write_into(kernel, &kernel->prologue);
    Inst *owner = kernel_parameter(l, KERNEL_WORKER);
    if (part.is_for_each_member) owner = ADD(MUL(owner, l->team.size), write_member(kernel));
    Inst *pointer = AT(part.pointer, MUL(owner, elements));
    write_end(kernel);
    return (Storage){.pointer = pointer, .lanes = 1, .is_unique = true, .has_room = part.has_room};
}

// What cannot be had is left out, and fails only if the kernel comes to need it.
static Inst *allocate_scratch(Lowering *l, Writer *kernel) {
    bool is_team = kernel->routine->runner == BY_TEAM;
    Inst **counts = NEW_ARRAY(Inst *, l->launch.parts.count), *bytes = integer(1);
    for (int i = 0; i < l->launch.parts.count; i++) {
        const Scratch *part = &l->launch.parts.items[i];
        Inst *is_possible = AND(LE(0, part->elements), LT(part->elements, HUGE_SCRATCH));
        counts[i] =
            SELECT(is_possible, MUL(part->elements, part->is_for_each_member ? l->launch.manner : integer(1)), -1);
        bytes = ADD(bytes, MUL(MOST(counts[i], 0), fb_type_size(part->pointer->type.element)));
    }
    Inst *most = is_team ? QUOT(RESIDENT_THREADS, l->launch.manner) : integer(RESIDENT_THREADS);
    Inst *at_once = MOST(LEAST(LEAST(l->launch.count, most), QUOT(device_number(l, FB_DEVICE_SCRATCH), bytes)), 1);
    for (int i = 0; i < l->launch.parts.count; i++) {
        const Scratch *part = &l->launch.parts.items[i];
        FbType type = part->pointer->type.element;
        Inst *total = SELECT(LT(counts[i], 0), -1, ADD(MUL(counts[i], at_once), 1));
        Inst *buffer =
            write_runtime(l->host, SERVICE_BUFFER_TRY, buffer_type(), (Inst *[]){total, integer(fb_type_size(type))});
        keep_promise(kernel, part->pointer, storage_of_buffer(l, buffer, type).pointer);
        keep_promise(kernel, part->has_room, LT(0, write_runtime(l->host, SERVICE_BUFFER_BYTES, total->type, &buffer)));
        PUSH(l->launch.scratch, buffer);
    }
    return at_once;
}

typedef struct {
    Lowering *lowering;
    Writer *kernel;
    Map captures; // by table
} Tables;

// A shader has no constant memory to index, so it is given a copy of each long table in a buffer.
static void capture_long_tables(Inst *inst, void *context) {
    enum { LONGEST_KEPT = 32 };
    Tables *tables = context;
    Lowering *l = tables->lowering;
    for (int i = 0; i < inst->operand_count; i++) {
        Inst *table = inst->operands[i];
        if (table->kind != INST_TABLE || table->table.length <= LONGEST_KEPT) continue;
        if (!map_get(&tables->captures, table)) {
            Storage copy = new_buffer(l, table->type.element, integer(table->table.length), NULL);
            write_copy(l->host, copy.pointer, table, integer(table->table.length));
            PUSH(l->launch.scratch, copy.buffer);
            map_put(&tables->captures, table, write_promised(tables->kernel, table->type, table->label));
            keep_promise(tables->kernel, map_get(&tables->captures, table), copy.pointer);
        }
        inst->operands[i] = map_get(&tables->captures, table);
    }
}

Inst *end_device_kernel(Lowering *l) {
    if (l->team.size) team_end(l);
    Writer *kernel = l->writer;
    l->writer = l->host;
    l->is_host = true;
    if (is_for_shaders(l)) each_inst(kernel->routine->body, capture_long_tables, &(Tables){l, kernel, {0}});
    Inst *at_once = l->launch.parts.count ? allocate_scratch(l, kernel) : l->launch.task_length;
    Inst *is_declined =
        write_launch(l->host, kernel, l->launch.count, at_once ? at_once : l->launch.count, l->launch.manner);
    for (int i = 0; i < l->launch.scratch.count; i++) release(l, l->launch.scratch.items[i]);
    return is_declined;
}
