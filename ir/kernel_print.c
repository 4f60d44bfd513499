// The kernel form as text, for `emit ir`.
#include "ir/kernel.h"

#include "support/text.h"

static const char *type_text(Type type) {
    const char *element = fb_type_name(type.element);
    switch (type.form) {
    case FORM_NUMBER: return type.lanes == 1 ? element : format("%sx%d", element, type.lanes);
    case FORM_POINTER: return format("%s*", element);
    case FORM_BUFFER: return "buffer";
    case FORM_VOID: break;
    }
    return "void";
}

static const char *reference(const Inst *inst) {
    if (inst->kind == INST_CONSTANT) return scalar_text(inst->constant, inst->type.element);
    if (inst->kind == INST_TABLE) return format("@table%d", inst->table.position);
    return format("%%%s%s%d", inst->label ? inst->label : "", inst->label ? "." : "", inst->id);
}

static const char *operation(const Inst *inst) {
#define INST_NAME(kind, name) [kind] = (name),
    static const char *const names[] = {INST_KINDS(INST_NAME)};
#undef INST_NAME
    switch (inst->kind) {
    case INST_OP: return op_info(inst->op)->name;
    case INST_RUNTIME: return service_info(inst->service)->symbol;
    case INST_CALL:
    case INST_LAUNCH: return format("%s %s", names[inst->kind], inst->routine->name);
    case INST_LOOP: return format("loop %s", reference(inst));
    case INST_BREAK: return format("break %s", reference(inst->target));
    case INST_NOTE: return format("# %s", inst->label);
    case INST_ATOMIC: return format("atomic %s", op_info(inst->op)->name);
    case INST_SHARED:
    case INST_LOCAL: return format("%s %d", names[inst->kind], inst->length);
    default: return names[inst->kind];
    }
}

static void print_block(Text *text, Insts block, int indent) {
    for (int i = 0; i < block.count; i++) {
        const Inst *inst = block.items[i];
        text_print(text, "%*s", indent, "");
        if (inst->type.form != FORM_VOID) text_print(text, "%s: %s = ", reference(inst), type_text(inst->type));
        text_print(text, "%s", operation(inst));
        for (int k = 0; k < inst->operand_count; k++)
            text_print(text, "%s %s", k ? "," : "", reference(inst->operands[k]));
        for (int k = 0; inst->kind == INST_SHUFFLE && k < inst->type.lanes; k++)
            text_print(text, "%s %d", k ? "" : ", lanes", inst->picks[k]);
        text_print(text, "\n");
        if (inst->kind != INST_IF && inst->kind != INST_LOOP) continue;
        print_block(text, inst->body, indent + 2);
        if (inst->otherwise.count) text_print(text, "%*selse\n", indent, "");
        print_block(text, inst->otherwise, indent + 2);
    }
}

static void print_routine(Text *text, const Routine *routine) {
    static const char *const kinds[] = {"host", "kernel", "helper"};
    static const char *const runners[] = {[BY_WORKER] = "", [BY_THREAD] = "thread ", [BY_TEAM] = "team "};
    text_print(text, "\n# %s\n%s%s %s(", routine->note, runners[routine->runner], kinds[routine->kind], routine->name);
    for (int i = 0; i < routine->parameters.count; i++) {
        const Inst *parameter = routine->parameters.items[i];
        text_print(text, "%s%s: %s", i ? ", " : "", reference(parameter), type_text(parameter->type));
    }
    text_print(text, ")\n");
    print_block(text, routine->storage, 2);
    print_block(text, routine->body, 2);
}

const char *unit_text(const Unit *unit) {
    Text text = {0};
    for (int i = 0; i < unit->tables.count; i++) {
        const Inst *table = unit->tables.items[i];
        text_print(&text, "%s: %s =", reference(table), type_text(table->type));
        for (int k = 0; k < table->table.length; k++)
            text_print(&text, " %s", scalar_text(table->table.elements[k], table->type.element));
        text_print(&text, "\n");
    }
    for (int i = 0; i < unit->routines.count; i++) print_routine(&text, unit->routines.items[i]);
    return text_string(&text);
}
