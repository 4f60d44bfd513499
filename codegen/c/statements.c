// Routines as C functions. A kernel's captures travel in a structure, and a helper takes and gives a wide vector as an
// array of its parts.
#include "codegen/c/emitter.h"

#include <string.h>

enum { LINE_WIDTH = 110 };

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
    return declarator(emitter, inst->type, held_as(emitter, inst), scribe_name(&emitter->scribe, inst));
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
        text_print(&down, "\n%*s%s,", 4 * emitter->scribe.indent + 4, "", part);
    }
    const char *declared =
        format("%s%s", !value && inst->type.form == FORM_NUMBER ? "const " : "", declare(emitter, inst));
    if (piece.count == inst->type.lanes)
        scribe_line(&emitter->scribe, "%s = %s;", declared, text_string(&across));
    else if (strlen(declared) + across.length + 4 * (size_t)emitter->scribe.indent < LINE_WIDTH)
        scribe_line(&emitter->scribe, "%s = {%s};", declared, text_string(&across));
    else
        scribe_line(&emitter->scribe, "%s = {%s\n%*s};", declared, text_string(&down), 4 * emitter->scribe.indent, "");
}

static void assign(Emitter *emitter, const char *to, FbType held, const Inst *value) {
    for (Piece piece = first_part(emitter, held, value->type.lanes); piece.first < value->type.lanes;
         piece.first += piece.count) {
        const char *part = piece.count == value->type.lanes ? "" : format("[%d]", piece.first / piece.count);
        scribe_line(&emitter->scribe, "%s%s = %s;", to, part, bare(piece_of(emitter, value, piece)));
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
        scribe_line(&emitter->scribe, "%s(%s);", helper, arguments);
    } else if (is_wide(emitter, inst->type, held_as(emitter, inst))) {
        scribe_line(&emitter->scribe, "%s;", declare(emitter, inst));
        scribe_line(&emitter->scribe, "%s(%s, %s);", helper, arguments, emitter->scribe.names[inst->id]);
    } else {
        scribe_line(&emitter->scribe, "const %s = %s(%s);", declare(emitter, inst), helper, arguments);
    }
}

static void call_runtime(Emitter *emitter, const Inst *inst) {
    const ServiceInfo *service = service_info(inst->service);
    const char *call =
        format("%s(fb_task%s%s)", service->symbol, inst->operand_count ? ", " : "", argument_list(emitter, inst, 0));
    if (service->failing == FAILS_WITH_STATUS)
        scribe_line(&emitter->scribe, "if (%s) return 1;", call);
    else if (inst->type.form == FORM_VOID)
        scribe_line(&emitter->scribe, "%s;", call);
    else
        scribe_line(&emitter->scribe, "%s%s = %s;", inst->type.form == FORM_NUMBER ? "const " : "",
                    declare(emitter, inst), call);
    if (service->failing == FAILS_WITH_NULL)
        scribe_line(&emitter->scribe, "if (!%s) return 1;", emitter->scribe.names[inst->id]);
    if (service->failing == FAILS_ALWAYS) scribe_line(&emitter->scribe, "return 1;");
}

static void launch(Emitter *emitter, const Inst *inst) {
    const char *kernel = map_get(&emitter->globals, inst->routine);
    const char *captures =
        inst->operand_count > 2 ? format("&(struct %s){%s}", kernel, argument_list(emitter, inst, 2)) : "NULL";
    scribe_line(&emitter->scribe, "if (fb_launch(fb_task, %s, %s, %s, %s)) return 1;", kernel, captures,
                bare(operand_text(emitter, inst->operands[0])), bare(operand_text(emitter, inst->operands[1])));
}

static const char *condition(Scribe *scribe, const Inst *value, bool is_negated) {
    return (is_negated ? negated : operand_text)((Emitter *)scribe, value);
}

static const char *rarely(const char *condition) { return format("__builtin_expect(%s, 0)", condition); }

static const char *leaving(Scribe *scribe, const Inst *target) {
    return format("goto %s;", scribe->names[target->id] ? scribe->names[target->id] : scribe_name(scribe, target));
}

static void open_loop(Scribe *scribe, const Inst *loop, const char *lasting) {
    (void)loop;
    scribe_line(scribe, "%s {", lasting ? format("while (%s)", bare(lasting)) : "for (;;)");
}

static void after_loop(Scribe *scribe, const Inst *loop) {
    if (scribe->names[loop->id]) scribe_line(scribe, "%s:;", scribe->names[loop->id]);
}

static void write_statement(Scribe *scribe, const Inst *inst) {
    Emitter *emitter = (Emitter *)scribe;
    Inst *const *x = inst->operands;
    switch (inst->kind) {
    case INST_SET:
        if (emitter->scribe.placements[inst->id].declares)
            define(emitter, x[0], x[1]);
        else
            assign(emitter, emitter->scribe.names[x[0]->id], held_as(emitter, x[0]), x[1]);
        break;
    case INST_STORE:
        for (Piece piece = first_part(emitter, x[2]->type.element, x[2]->type.lanes); piece.first < x[2]->type.lanes;
             piece.first += piece.count)
            scribe_line(&emitter->scribe, "%s;", access_text(emitter, inst, piece.first, piece.count));
        break;
    case INST_PREFETCH:
        scribe_line(&emitter->scribe, "__builtin_prefetch((const void *)((uintptr_t)%s + (uintptr_t)%s * sizeof(%s)));",
                    operand_text(emitter, x[0]), operand_text(emitter, x[1]), pointee_name(x[0]->type.element));
        break;
    case INST_COPY:
        scribe_line(&emitter->scribe, "memmove(%s, %s, (size_t)%s * sizeof(%s));", bare(operand_text(emitter, x[0])),
                    bare(operand_text(emitter, x[1])), operand_text(emitter, x[2]), pointee_name(x[0]->type.element));
        break;
    case INST_CALL: call_helper(emitter, inst); break;
    case INST_RUNTIME: call_runtime(emitter, inst); break;
    case INST_LAUNCH: launch(emitter, inst); break;
    case INST_RETURN:
        if (is_wide(emitter, x[0]->type, passed_as(x[0]->type)))
            assign(emitter, "fb_result", passed_as(x[0]->type), x[0]);
        else
            scribe_line(&emitter->scribe, "return %s;", argument_list(emitter, inst, 0));
        break;
    default: define(emitter, inst, NULL);
    }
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
    scribe_line(&emitter->scribe, "// %s\nstatic %s(%s) {", c_comment(routine->note), head, text_string(&list));
}

static void open_kernel(Emitter *emitter, const Routine *routine, const char *own) {
    Insts parameters = routine->parameters;
    const char **declared = NEW_ARRAY(const char *, parameters.count);
    for (int i = 0; i < parameters.count; i++) declared[i] = declare(emitter, parameters.items[i]);
    if (parameters.count > KERNEL_CAPTURES) {
        scribe_line(&emitter->scribe, "struct %s {", own);
        for (int i = KERNEL_CAPTURES; i < parameters.count; i++) scribe_line(&emitter->scribe, "    %s;", declared[i]);
        scribe_line(&emitter->scribe, "};\n");
    }
    scribe_line(&emitter->scribe, "// %s\nstatic int %s(FbTask *fb_task, const void *fb_captures, %s, %s, %s) {",
                c_comment(routine->note), own, declared[0], declared[1], declared[2]);
    if (parameters.count > KERNEL_CAPTURES)
        scribe_line(&emitter->scribe, "    const struct %s *fb_from = fb_captures;", own);
    for (int i = KERNEL_CAPTURES; i < parameters.count; i++)
        scribe_line(&emitter->scribe, "    %s = fb_from->%s;", declared[i],
                    emitter->scribe.names[parameters.items[i]->id]);
}

static void declare_storage(Emitter *emitter, const Routine *routine) {
    for (int i = 0; i < routine->storage.count; i++) {
        const Inst *inst = routine->storage.items[i];
        if (!emitter->scribe.placements[inst->id].is_needed || emitter->scribe.placements[inst->id].declares) continue;
        if (inst->kind == INST_LOCAL)
            scribe_line(&emitter->scribe, "    _Alignas(64) %s %s[%d];", pointee_name(inst->type.element),
                        scribe_name(&emitter->scribe, inst), inst->length);
        else
            scribe_line(&emitter->scribe, "    %s = %s;", declare(emitter, inst),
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
    static const Dialect dialect = {c_identifier, condition, rarely, leaving, open_loop, after_loop, write_statement};
    emitter->scribe = scribe_for(&dialect, routine, emitter->vector_bytes);
    emitter->masks = NEW_ARRAY(FbType, routine->inst_count + 1);
    emitter->variable_mask = variable_mask(routine);

    // No local name starts with fb_, so none can hide a routine.
    const char *own = routine->kind == ROUTINE_HOST ? "fb_host" : format("fb_%s", routine->name);
    map_put(&emitter->globals, routine, (void *)own);
    if (routine->kind == ROUTINE_HELPER) open_helper(emitter, routine, own);
    if (routine->kind == ROUTINE_KERNEL) open_kernel(emitter, routine, own);
    // Inlined, its arithmetic could be moved to before the floating-point mode is set.
    if (routine->kind == ROUTINE_HOST)
        scribe_line(&emitter->scribe, "// %s\n__attribute__((noinline)) static int %s(FbTask *fb_task) {",
                    routine->note, own);
    declare_storage(emitter, routine);
    scribe_body(&emitter->scribe, routine);
    scribe_line(&emitter->scribe, "%s}", routine->kind == ROUTINE_HELPER ? "" : "    return 0;\n");
    return text_string(&emitter->scribe.text);
}
