// Routines as GLSL functions. There is no goto, so a break that leaves several loops sets a flag, which is tested after
// each of them.
#include "codegen/c/spelling.h"
#include "codegen/glsl/emitter.h"

enum { LONGEST_RUN = 64 }; // statements

static bool counts_steps(const Procedure *procedure) { return procedure->shader->kernel->may_be_long; }

static const char *declare(Procedure *procedure, const Inst *inst) {
    return format("%s %s", glsl_type(procedure, inst), scribe_name(&procedure->scribe, inst));
}

static const char *condition(Scribe *scribe, const Inst *value, bool is_negated) {
    return (is_negated ? glsl_negated : glsl_operand)((Procedure *)scribe, value);
}

// Whether the block has a break for `target` that is, or `is_inside` already, within some other loop.
static bool leaves_from_afar(Insts block, const Inst *target, bool is_inside) {
    for (int i = 0; i < block.count; i++) {
        const Inst *inst = block.items[i];
        if (inst->kind == INST_BREAK && inst->target == target && is_inside) return true;
        if (inst->kind != INST_IF && inst->kind != INST_LOOP) continue;
        if (leaves_from_afar(inst->body, target, is_inside || inst->kind == INST_LOOP) ||
            leaves_from_afar(inst->otherwise, target, is_inside))
            return true;
    }
    return false;
}

static const char *leaving(Scribe *scribe, const Inst *target) {
    return format("{ %s = true; break; }", scribe->names[target->id]);
}

static void open_loop(Scribe *scribe, const Inst *loop, const char *lasting) {
    Procedure *procedure = (Procedure *)scribe;
    PUSH(procedure->loops, loop);
    if (leaves_from_afar(loop->body, loop, false)) scribe_line(scribe, "bool %s = false;", scribe_name(scribe, loop));
    if (counts_steps(procedure))
        scribe_line(scribe, "while (fb_step(%d)%s%s) {", steps_of_pass(loop), lasting ? " && " : "",
                    lasting ? lasting : "");
    else
        scribe_line(scribe, "while (%s) {", lasting ? bare(lasting) : "true");
}

static void after_loop(Scribe *scribe, const Inst *loop) {
    Procedure *procedure = (Procedure *)scribe;
    procedure->loops.count--;
    for (int i = 0; i < procedure->loops.count; i++) {
        const Inst *outer = procedure->loops.items[i];
        if (leaves_from_afar(loop->body, outer, true)) scribe_line(scribe, "if (%s) break;", scribe->names[outer->id]);
    }
}

static const char *write_helper(Procedure *caller, const Inst *call) {
    const Routine *routine = call->routine;
    Procedure procedure = procedure_for(caller->shader, routine);
    Text list = {0};
    for (int i = 0; i < routine->parameters.count; i++) {
        const Inst *parameter = routine->parameters.items[i];
        if (parameter->type.form == FORM_POINTER)
            procedure.parameters[parameter->id] = root_of(caller, call->operands[i]);
        text_print(&list, "%sconst %s", i ? ", " : "", declare(&procedure, parameter));
    }
    const char *name = format("fb_%d_%s", caller->shader->name_count++, glsl_identifier(routine->name));
    scribe_line(&procedure.scribe, "// %s\n%s %s(%s) {", c_comment(routine->note),
                routine->result.form == FORM_VOID ? "void" : held_type(routine->result.element), name,
                text_string(&list));
    finish_procedure(&procedure, routine);
    return name;
}

static const char *helper_for(Procedure *caller, const Inst *call) {
    Text signature = {0};
    text_print(&signature, "%s", call->routine->name);
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i]->type.form == FORM_POINTER)
            text_print(&signature, " %s", root_of(caller, call->operands[i]).name);
    const char *key = intern(signature.bytes, signature.length);
    if (!map_get(&caller->shader->helpers, key))
        map_put(&caller->shader->helpers, key, (void *)write_helper(caller, call));
    return map_get(&caller->shader->helpers, key);
}

static const char *argument_list(Procedure *procedure, const Inst *inst) {
    Text text = {0};
    for (int i = 0; i < inst->operand_count; i++)
        text_print(&text, "%s%s", i ? ", " : "", bare(glsl_operand(procedure, inst->operands[i])));
    return text_string(&text);
}

static void write_effect(Procedure *procedure, const char *effect) {
    scribe_line(&procedure->scribe, "%s%s;", counts_steps(procedure) ? "if (!fb_is_spent()) " : "", effect);
}

static void write_copying(Procedure *procedure, Inst *const *x) {
    scribe_line(&procedure->scribe, "for (int64_t i = 0, count = %s; %si < count; i++) %s;",
                bare(glsl_operand(procedure, x[2])), counts_steps(procedure) ? "fb_step(1) && " : "",
                glsl_store(procedure, x[0], NULL, glsl_load(procedure, x[1], NULL)));
}

static void write_statement(Scribe *scribe, const Inst *inst) {
    Procedure *procedure = (Procedure *)scribe;
    Inst *const *x = inst->operands;
    // Mesa takes time for each call in proportion to the run of code that it stands in, so long runs are broken up.
    if (++procedure->statement_count % LONGEST_RUN == 0) scribe_line(scribe, "if (fb_step_limit < 0) {}");
    switch (inst->kind) {
    case INST_SET:
        scribe_line(scribe, "%s = %s;",
                    scribe->placements[inst->id].declares ? declare(procedure, x[0]) : scribe->names[x[0]->id],
                    bare(glsl_operand(procedure, x[1])));
        break;
    case INST_STORE: {
        const char *store = glsl_store(procedure, x[0], x[1], glsl_operand(procedure, x[2]));
        if (x[0]->kind == INST_LOCAL && x[1]->kind == INST_CONSTANT)
            scribe_line(scribe, "%s;", store);
        else
            write_effect(procedure, store);
        break;
    }
    case INST_ATOMIC:
        write_effect(procedure, format("atomic%s(%s, %s)", inst->op == OP_ADD ? "Add" : "Min",
                                       element_of(procedure, x[0], x[1], false), bare(glsl_operand(procedure, x[2]))));
        break;
    case INST_COPY: write_copying(procedure, x); break;
    case INST_PREFETCH: break;
    case INST_BARRIER:
        scribe_line(scribe, "%s();", counts_steps(procedure) ? "fb_counted_barrier" : "fb_barrier");
        break;
    case INST_CALL:
        scribe_line(scribe, "%s%s(%s);", inst->type.form == FORM_VOID ? "" : format("%s = ", declare(procedure, inst)),
                    helper_for(procedure, inst), argument_list(procedure, inst));
        break;
    case INST_RUNTIME:
        scribe_line(scribe, "fb_fail(%s);", argument_list(procedure, inst));
        scribe_line(scribe, "return;");
        break;
    case INST_RETURN: scribe_line(scribe, "return %s;", argument_list(procedure, inst)); break;
    default:
        if (inst->kind == INST_EXCHANGE && counts_steps(procedure))
            scribe_line(scribe, "fb_check_partner(%d);", (int)x[1]->constant.i);
        scribe_line(scribe, "%s = %s;", declare(procedure, inst), bare(glsl_expression(procedure, inst)));
    }
}

Procedure procedure_for(Shader *shader, const Routine *routine) {
    static const Dialect dialect = {glsl_identifier, condition, NULL, leaving, open_loop, after_loop, write_statement};
    return (Procedure){scribe_for(&dialect, routine, sizeof(double)), shader,
                       .parameters = NEW_ARRAY(Root, routine->inst_count + 1)};
}

void finish_procedure(Procedure *procedure, const Routine *routine) {
    Scribe *scribe = &procedure->scribe;
    for (int i = 0; i < routine->storage.count; i++) {
        const Inst *inst = routine->storage.items[i];
        if (inst->kind != INST_VARIABLE || !scribe->placements[inst->id].is_needed ||
            scribe->placements[inst->id].declares)
            continue;
        const Inst zero = {.kind = INST_CONSTANT, .type = inst->type};
        scribe_line(scribe, "    %s = %s;", declare(procedure, inst), glsl_operand(procedure, &zero));
    }
    scribe_body(scribe, routine);
    text_print(&procedure->shader->functions, "\n%s}\n", text_string(&scribe->text));
}
