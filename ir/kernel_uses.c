// What a routine does with its pointers, and which others it needs.
#include "ir/kernel.h"

#include "support/text.h"

void each_inst(Insts block, void (*visit)(Inst *inst, void *context), void *context) {
    for (int i = 0; i < block.count; i++) {
        Inst *inst = block.items[i];
        visit(inst, context);
        if (inst->kind != INST_IF && inst->kind != INST_LOOP) continue;
        each_inst(inst->body, visit, context);
        each_inst(inst->otherwise, visit, context);
    }
}

const Inst *pointer_root(const Inst *pointer) {
    while (pointer->kind == INST_OFFSET) pointer = pointer->operands[0];
    return pointer;
}

typedef struct {
    const Inst *parameter;
    bool is_found;
} Search;

static void find_write(Inst *inst, void *context) {
    Search *search = context;
    if (inst->kind == INST_STORE || inst->kind == INST_COPY || inst->kind == INST_ATOMIC)
        search->is_found |= pointer_root(inst->operands[0]) == search->parameter;
    for (int i = 0; inst->kind == INST_CALL && i < inst->operand_count && !search->is_found; i++)
        search->is_found = pointer_root(inst->operands[i]) == search->parameter &&
                           writes_through(inst->routine, inst->routine->parameters.items[i]);
}

bool writes_through(const Routine *routine, const Inst *parameter) {
    Search search = {parameter, false};
    if (parameter->type.form == FORM_POINTER) each_inst(routine->body, find_write, &search);
    return search.is_found;
}

static void find_failure(Inst *inst, void *can_fail) { *(bool *)can_fail |= inst->kind == INST_RUNTIME; }

bool kernel_can_fail(const Routine *kernel) {
    bool can_fail = false;
    each_inst(kernel->body, find_failure, &can_fail);
    return can_fail;
}

const char *capture_letters(const Routine *kernel) {
    Text letters = {0};
    for (int i = KERNEL_CAPTURES; i < kernel->parameters.count; i++) {
        const Inst *capture = kernel->parameters.items[i];
        if (capture->type.form == FORM_POINTER)
            text_print(&letters, "%c", writes_through(kernel, capture) ? 'w' : 'r');
        else
            text_print(&letters, "%d", fb_type_size(capture->type.element));
    }
    return text_string(&letters);
}

static void follow(Inst *inst, void *reached) {
    if (inst->kind != INST_CALL && inst->kind != INST_LAUNCH) return;
    const Routine *routine = inst->routine;
    if (routine->runner == BY_WORKER || (routine->runner == BY_THREAD && routine->may_be_long))
        find_reached(routine, reached);
}

void find_reached(const Routine *routine, Map *reached) {
    if (map_get(reached, routine)) return;
    map_put(reached, routine, reached);
    each_inst(routine->body, follow, reached);
}
