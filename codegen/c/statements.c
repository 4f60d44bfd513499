// Routines as C functions. A kernel's captures travel in a structure, and a helper takes and gives a wide vector as an
// array of its parts.
#include "codegen/c/emitter.h"

#include <string.h>

enum { LINE_WIDTH = 110 };

__attribute__((format(printf, 2, 3))) static void line(Emitter *emitter, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    text_print(&emitter->text, "%*s%s\n", 4 * emitter->indent, "", format_list(pattern, arguments));
    va_end(arguments);
}

static const char *name(Emitter *emitter, const Inst *inst) {
    const char *stem = inst->kind == INST_LOOP ? "done" : inst->type.form == FORM_BUFFER ? "buffer" : "t";
    return emitter->names[inst->id] = c_new_identifier(&emitter->taken, inst->label ? inst->label : stem);
}

static Piece first_part(const Emitter *emitter, FbType element, int lanes) {
    return (Piece){element, 0, part_lanes(emitter, element, lanes)};
}

static const char *declarator(Emitter *emitter, Type type, FbType held, const char *text) {
    if (type.form == FORM_BUFFER) return format("FbBuffer *%s", text);
    if (type.form == FORM_POINTER) return format("%s *%s", pointee_name(type.element), text);
    int lanes = part_lanes(emitter, held, type.lanes);
    const char *declared = format("%s %s", type_name(emitter, held, lanes), text);
    return lanes == type.lanes ? declared : format("%s[%d]", declared, type.lanes / lanes);
}

static const char *declare(Emitter *emitter, const Inst *inst) {
    return declarator(emitter, inst->type, held_as(emitter, inst), name(emitter, inst));
}

static bool is_wide(const Emitter *emitter, Type type, FbType held) {
    return part_lanes(emitter, held, type.lanes) < type.lanes;
}

// `value` is a variable's first, or NULL for the instruction's own.
static void define(Emitter *emitter, const Inst *inst, const Inst *value) {
    Piece piece = first_part(emitter, held_as(emitter, inst), inst->type.lanes);
    Text across = {0}, down = {0};
    for (; piece.first < inst->type.lanes; piece.first += piece.count) {
        const char *part =
            bare(value ? piece_of(emitter, value, piece) : expression_of(emitter, inst, piece.first, piece.count));
        text_print(&across, "%s%s", piece.first ? ", " : "", part);
        text_print(&down, "\n%*s%s,", 4 * emitter->indent + 4, "", part);
    }
    const char *declared =
        format("%s%s", !value && inst->type.form == FORM_NUMBER ? "const " : "", declare(emitter, inst));
    if (piece.count == inst->type.lanes)
        line(emitter, "%s = %s;", declared, text_string(&across));
    else if (strlen(declared) + across.length + 4 * (size_t)emitter->indent < LINE_WIDTH)
        line(emitter, "%s = {%s};", declared, text_string(&across));
    else
        line(emitter, "%s = {%s\n%*s};", declared, text_string(&down), 4 * emitter->indent, "");
}

static void assign(Emitter *emitter, const char *to, FbType held, const Inst *value) {
    for (Piece piece = first_part(emitter, held, value->type.lanes); piece.first < value->type.lanes;
         piece.first += piece.count) {
        const char *part = piece.count == value->type.lanes ? "" : format("[%d]", piece.first / piece.count);
        line(emitter, "%s%s = %s;", to, part, bare(piece_of(emitter, value, piece)));
    }
}

static FbType passed_as(Type type) { return type.element == FB_BOOL && type.lanes > 1 ? FB_I32 : type.element; }

static const char *argument_list(Emitter *emitter, const Inst *inst, int first) {
    Text text = {0};
    for (int i = first; i < inst->operand_count; i++) {
        const Inst *operand = inst->operands[i];
        Piece whole = {passed_as(operand->type), 0, operand->type.lanes};
        const char *parts = parts_of(emitter, operand, whole);
        if (is_wide(emitter, operand->type, whole.element))
            parts = format("(const %s[]){%s}",
                           type_name(emitter, whole.element, part_lanes(emitter, whole.element, whole.count)), parts);
        text_print(&text, "%s%s", i > first ? ", " : "", parts);
    }
    return text_string(&text);
}

static void call_helper(Emitter *emitter, const Inst *inst) {
    const char *helper = map_get(&emitter->globals, inst->routine), *arguments = argument_list(emitter, inst, 0);
    if (inst->type.form == FORM_VOID) {
        line(emitter, "%s(%s);", helper, arguments);
    } else if (is_wide(emitter, inst->type, held_as(emitter, inst))) {
        line(emitter, "%s;", declare(emitter, inst));
        line(emitter, "%s(%s, %s);", helper, arguments, emitter->names[inst->id]);
    } else {
        line(emitter, "const %s = %s(%s);", declare(emitter, inst), helper, arguments);
    }
}

static void call_runtime(Emitter *emitter, const Inst *inst) {
    const ServiceInfo *service = service_info(inst->service);
    const char *call =
        format("%s(fb_task%s%s)", service->symbol, inst->operand_count ? ", " : "", argument_list(emitter, inst, 0));
    if (service->failing == FAILS_WITH_STATUS)
        line(emitter, "if (%s) return 1;", call);
    else if (inst->type.form == FORM_VOID)
        line(emitter, "%s;", call);
    else
        line(emitter, "%s%s = %s;", inst->type.form == FORM_NUMBER ? "const " : "", declare(emitter, inst), call);
    if (service->failing == FAILS_WITH_NULL) line(emitter, "if (!%s) return 1;", emitter->names[inst->id]);
    if (service->failing == FAILS_ALWAYS) line(emitter, "return 1;");
}

static void launch(Emitter *emitter, const Inst *inst) {
    const char *kernel = map_get(&emitter->globals, inst->routine);
    const char *captures =
        inst->operand_count > 2 ? format("&(struct %s){%s}", kernel, argument_list(emitter, inst, 2)) : "NULL";
    line(emitter, "if (fb_launch(fb_task, %s, %s, %s, %s)) return 1;", kernel, captures,
         bare(operand_text(emitter, inst->operands[0])), bare(operand_text(emitter, inst->operands[1])));
}

// The position of the block's first statement from `from` on, or its count.
static int next_statement(const Emitter *emitter, Insts block, int from) {
    while (from < block.count && (!emitter->placements[block.items[from]->id].is_needed ||
                                  emitter->placements[block.items[from]->id].is_inline))
        from++;
    return from;
}

static const Inst *only_break(const Emitter *emitter, const Inst *inst) {
    if (inst->kind != INST_IF || inst->body.count != 1 ||
        next_statement(emitter, inst->otherwise, 0) < inst->otherwise.count)
        return NULL;
    return inst->body.items[0]->kind == INST_BREAK ? inst->body.items[0] : NULL;
}

static const char *leaving(Emitter *emitter, const Inst *target, const Inst *loop) {
    if (target == loop) return "break;";
    return format("goto %s;", emitter->names[target->id] ? emitter->names[target->id] : name(emitter, target));
}

static void write_block(Emitter *emitter, Insts block, int first, const Inst *loop);

static void write_branch(Emitter *emitter, const Inst *inst, const Inst *loop) {
    const char *condition = bare(operand_text(emitter, inst->operands[0]));
    if (only_break(emitter, inst)) {
        line(emitter, "if (%s) %s", condition, leaving(emitter, only_break(emitter, inst)->target, loop));
        return;
    }
    line(emitter, inst->is_rare ? "if (__builtin_expect(%s, 0)) {" : "if (%s) {", condition);
    write_block(emitter, inst->body, 0, loop);
    if (next_statement(emitter, inst->otherwise, 0) < inst->otherwise.count) {
        line(emitter, "} else {");
        write_block(emitter, inst->otherwise, 0, loop);
    }
    line(emitter, "}");
}

static void write_repeat(Emitter *emitter, const Inst *loop) {
    int first = next_statement(emitter, loop->body, 0);
    const Inst *exit = first < loop->body.count ? only_break(emitter, loop->body.items[first]) : NULL;
    if (exit && exit->target == loop)
        line(emitter, "while (%s) {", bare(negated(emitter, loop->body.items[first++]->operands[0])));
    else
        line(emitter, "for (;;) {");
    write_block(emitter, loop->body, first, loop);
    line(emitter, "}");
    if (emitter->names[loop->id]) line(emitter, "%s:;", emitter->names[loop->id]);
}

static void write_statement(Emitter *emitter, const Inst *inst, const Inst *loop) {
    Inst *const *x = inst->operands;
    switch (inst->kind) {
    case INST_SET:
        if (emitter->placements[inst->id].declares)
            define(emitter, x[0], x[1]);
        else
            assign(emitter, emitter->names[x[0]->id], held_as(emitter, x[0]), x[1]);
        break;
    case INST_STORE:
        for (Piece piece = first_part(emitter, x[2]->type.element, x[2]->type.lanes); piece.first < x[2]->type.lanes;
             piece.first += piece.count)
            line(emitter, "%s;", access_text(emitter, inst, piece.first, piece.count));
        break;
    case INST_PREFETCH:
        line(emitter, "__builtin_prefetch((const void *)((uintptr_t)%s + (uintptr_t)%s * sizeof(%s)));",
             operand_text(emitter, x[0]), operand_text(emitter, x[1]), pointee_name(x[0]->type.element));
        break;
    case INST_COPY:
        line(emitter, "memmove(%s, %s, (size_t)%s * sizeof(%s));", bare(operand_text(emitter, x[0])),
             bare(operand_text(emitter, x[1])), operand_text(emitter, x[2]), pointee_name(x[0]->type.element));
        break;
    case INST_IF: write_branch(emitter, inst, loop); break;
    case INST_LOOP: write_repeat(emitter, inst); break;
    case INST_BREAK: line(emitter, "%s", leaving(emitter, inst->target, loop)); break;
    case INST_CALL: call_helper(emitter, inst); break;
    case INST_RUNTIME: call_runtime(emitter, inst); break;
    case INST_LAUNCH: launch(emitter, inst); break;
    case INST_NOTE: line(emitter, "// %s", c_comment(inst->label)); break;
    case INST_RETURN:
        if (is_wide(emitter, x[0]->type, passed_as(x[0]->type)))
            assign(emitter, "fb_result", passed_as(x[0]->type), x[0]);
        else
            line(emitter, "return %s;", argument_list(emitter, inst, 0));
        break;
    default: define(emitter, inst, NULL);
    }
}

static void write_block(Emitter *emitter, Insts block, int first, const Inst *loop) {
    emitter->indent++;
    for (int i = next_statement(emitter, block, first); i < block.count; i = next_statement(emitter, block, i + 1))
        write_statement(emitter, block.items[i], loop);
    emitter->indent--;
}

static void open_helper(Emitter *emitter, const Routine *routine, const char *own) {
    Text list = {0};
    for (int i = 0; i < routine->parameters.count; i++) {
        const Inst *parameter = routine->parameters.items[i];
        text_print(&list, "%s%s%s", i ? ", " : "", parameter->type.lanes > 1 ? "const " : "",
                   declare(emitter, parameter));
    }
    bool gives_parts = is_wide(emitter, routine->result, passed_as(routine->result));
    if (gives_parts)
        text_print(&list, ", %s", declarator(emitter, routine->result, passed_as(routine->result), "fb_result"));
    const char *head = gives_parts || routine->result.form == FORM_VOID
                           ? format("void %s", own)
                           : declarator(emitter, routine->result, passed_as(routine->result), own);
    line(emitter, "// %s\nstatic %s(%s) {", c_comment(routine->note), head, text_string(&list));
}

static void open_kernel(Emitter *emitter, const Routine *routine, const char *own) {
    Insts parameters = routine->parameters;
    const char **declared = NEW_ARRAY(const char *, parameters.count);
    for (int i = 0; i < parameters.count; i++) declared[i] = declare(emitter, parameters.items[i]);
    if (parameters.count > KERNEL_CAPTURES) {
        line(emitter, "struct %s {", own);
        for (int i = KERNEL_CAPTURES; i < parameters.count; i++) line(emitter, "    %s;", declared[i]);
        line(emitter, "};\n");
    }
    line(emitter, "// %s\nstatic int %s(FbTask *fb_task, const void *fb_captures, %s, %s, %s) {",
         c_comment(routine->note), own, declared[0], declared[1], declared[2]);
    if (parameters.count > KERNEL_CAPTURES) line(emitter, "    const struct %s *fb_from = fb_captures;", own);
    for (int i = KERNEL_CAPTURES; i < parameters.count; i++)
        line(emitter, "    %s = fb_from->%s;", declared[i], emitter->names[parameters.items[i]->id]);
}

static void declare_storage(Emitter *emitter, const Routine *routine) {
    for (int i = 0; i < routine->storage.count; i++) {
        const Inst *inst = routine->storage.items[i];
        if (!emitter->placements[inst->id].is_needed || emitter->placements[inst->id].declares) continue;
        if (inst->kind == INST_LOCAL)
            line(emitter, "    _Alignas(64) %s %s[%d];", pointee_name(inst->type.element), name(emitter, inst),
                 inst->length);
        else
            line(emitter, "    %s = %s;", declare(emitter, inst),
                 is_wide(emitter, inst->type, held_as(emitter, inst)) ? "{{0}}"
                 : inst->type.lanes > 1                               ? "{0}"
                                                                      : "0");
    }
}

// A mask that is kept in a variable is as wide as the widest float that is.
static FbType variable_mask(const Routine *routine) {
    for (int i = 0; i < routine->storage.count; i++)
        if (routine->storage.items[i]->type.lanes > 1 && routine->storage.items[i]->type.element == FB_F64)
            return FB_I64;
    return FB_I32;
}

const char *routine_text(Emitter *emitter, const Routine *routine) {
    emitter->placements = place_instructions(routine, emitter->vector_bytes);
    emitter->names = NEW_ARRAY(const char *, routine->inst_count + 1);
    emitter->masks = NEW_ARRAY(FbType, routine->inst_count + 1);
    emitter->variable_mask = variable_mask(routine);
    emitter->taken = (Map){0};
    emitter->text = (Text){0};

    // No local name starts with fb_, so none can hide a routine.
    const char *own = routine->kind == ROUTINE_HOST ? "fb_host" : format("fb_%s", routine->name);
    map_put(&emitter->globals, routine, (void *)own);
    if (routine->kind == ROUTINE_HELPER) open_helper(emitter, routine, own);
    if (routine->kind == ROUTINE_KERNEL) open_kernel(emitter, routine, own);
    // Inlined, its arithmetic could be moved to before the floating-point mode is set.
    if (routine->kind == ROUTINE_HOST)
        line(emitter, "// %s\n__attribute__((noinline)) static int %s(FbTask *fb_task) {", routine->note, own);
    declare_storage(emitter, routine);
    write_block(emitter, routine->body, 0, NULL);
    line(emitter, "%s}", routine->kind == ROUTINE_HELPER ? "" : "    return 0;\n");
    return text_string(&emitter->text);
}
