// Host code reads and writes buffers as it does for a processor. This tells the runtime of each access beforehand, so
// that the elements are on the host by then.
#include "ir/lower/device/device.h"

static bool is_in_buffer(const Inst *pointer) {
    InstKind kind = pointer_root(pointer)->kind;
    return pointer->type.form == FORM_POINTER && kind != INST_LOCAL && kind != INST_TABLE;
}

// With no `offset`, any of the buffer may be touched.
static void announce(Lowering *l, bool is_write, Inst *pointer, Inst *offset) {
    if (!is_in_buffer(pointer)) return;
    write_runtime(
        l->writer, is_write ? SERVICE_DEVICE_WRITE : SERVICE_DEVICE_READ, void_type(),
        (Inst *[]){offset ? AT(pointer, offset) : pointer, integer(offset ? fb_type_size(pointer->type.element) : -1)});
}

static void announce_in(Lowering *l, Insts *block) {
    Insts old = *block;
    *block = (Insts){0};
    write_into(l->writer, block);
    for (int i = 0; i < old.count; i++) {
        Inst *inst = old.items[i], *const *x = inst->operands;
        if (inst->kind == INST_COPY && (is_in_buffer(x[0]) || is_in_buffer(x[1]))) {
            write_runtime(l->writer, SERVICE_DEVICE_COPY, void_type(),
                          (Inst *[]){x[0], x[1], MUL(x[2], fb_type_size(x[0]->type.element))});
            continue;
        }
        if (inst->kind == INST_LOAD || inst->kind == INST_STORE) announce(l, inst->kind == INST_STORE, x[0], x[1]);
        for (int k = 0; inst->kind == INST_CALL && k < inst->operand_count; k++)
            announce(l, writes_through(inst->routine, inst->routine->parameters.items[k]), x[k], NULL);
        PUSH(*block, inst);
        if (inst->kind != INST_IF && inst->kind != INST_LOOP) continue;
        announce_in(l, &inst->body);
        announce_in(l, &inst->otherwise);
    }
    write_end(l->writer);
}

void announce_accesses(Lowering *l) { announce_in(l, &l->host->routine->body); }
