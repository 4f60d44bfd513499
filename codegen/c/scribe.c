// Walks a routine's blocks, and writes a statement for each instruction that placement.c has not put inside another. A
// loop that starts with a test becomes a `while`, and the dialect decides how a break leaves several loops.
#include "codegen/c/scribe.h"

#include "codegen/c/spelling.h"
#include "support/memory.h"

#include <string.h>

const char *bare(const char *expression) {
    int depth = 0;
    size_t length = strlen(expression);
    for (size_t i = 0; i + 1 < length; i++) {
        depth += (expression[i] == '(') - (expression[i] == ')');
        if (depth == 0) return expression;
    }
    return length > 1 ? format("%.*s", (int)length - 2, expression + 1) : expression;
}

const char *symbol_for(Op op, bool is_logical) {
    static const char *const symbols[OP_CONSTANT] = {
        [OP_ADD] = "+",  [OP_SUB] = "-", [OP_MUL] = "*", [OP_DIV] = "/", [OP_QUOT] = "/", [OP_REM] = "%",
        [OP_NEG] = "-",  [OP_AND] = "&", [OP_OR] = "|",  [OP_XOR] = "^", [OP_NOT] = "~",  [OP_SHL] = "<<",
        [OP_SHR] = ">>", [OP_EQ] = "==", [OP_NE] = "!=", [OP_LT] = "<",  [OP_LE] = "<="};
    static const char *const logical[OP_CONSTANT] = {[OP_AND] = "&&", [OP_OR] = "||", [OP_XOR] = "!=", [OP_NOT] = "!"};
    return is_logical && logical[op] ? logical[op] : symbols[op];
}

const char *opposite_of(Op comparison, const char *left, const char *right) {
    static const char *const opposites[] = {"!=", "==", "<=", "<"};
    return format("(%s %s %s)", right, opposites[comparison - OP_EQ], left);
}

Scribe scribe_for(const Dialect *dialect, const Routine *routine, int vector_bytes) {
    return (Scribe){dialect, place_instructions(routine, vector_bytes),
                    .names = NEW_ARRAY(const char *, routine->inst_count + 1)};
}

void scribe_line(Scribe *scribe, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    text_print(&scribe->text, "%*s%s\n", 4 * scribe->indent, "", format_list(pattern, arguments));
    va_end(arguments);
}

const char *scribe_name(Scribe *scribe, const Inst *inst) {
    const char *stem = inst->kind == INST_LOOP ? "done" : inst->type.form == FORM_BUFFER ? "buffer" : "t";
    stem = scribe->dialect->identifier(inst->label ? inst->label : stem);
    return scribe->names[inst->id] = new_identifier(&scribe->taken, stem);
}

// The position of the block's first statement from `from` on, or its count.
static int next_statement(const Scribe *scribe, Insts block, int from) {
    while (from < block.count &&
           (!scribe->placements[block.items[from]->id].is_needed || is_inline(scribe, block.items[from])))
        from++;
    return from;
}

static const Inst *only_break(const Scribe *scribe, const Inst *inst) {
    if (inst->kind != INST_IF || inst->body.count != 1 ||
        next_statement(scribe, inst->otherwise, 0) < inst->otherwise.count)
        return NULL;
    return inst->body.items[0]->kind == INST_BREAK ? inst->body.items[0] : NULL;
}

static const char *leaving(Scribe *scribe, const Inst *target, const Inst *loop) {
    return target == loop ? "break;" : scribe->dialect->leaving(scribe, target);
}

static void write_block(Scribe *scribe, Insts block, int first, const Inst *loop);

static void write_branch(Scribe *scribe, const Inst *inst, const Inst *loop) {
    const Dialect *dialect = scribe->dialect;
    const char *condition = bare(dialect->condition(scribe, inst->operands[0], false));
    if (only_break(scribe, inst)) {
        scribe_line(scribe, "if (%s) %s", condition, leaving(scribe, only_break(scribe, inst)->target, loop));
        return;
    }
    scribe_line(scribe, "if (%s) {", inst->is_rare && dialect->rarely ? dialect->rarely(condition) : condition);
    write_block(scribe, inst->body, 0, loop);
    if (next_statement(scribe, inst->otherwise, 0) < inst->otherwise.count) {
        scribe_line(scribe, "} else {");
        write_block(scribe, inst->otherwise, 0, loop);
    }
    scribe_line(scribe, "}");
}

static void write_repeat(Scribe *scribe, const Inst *loop) {
    int first = next_statement(scribe, loop->body, 0);
    const Inst *exit = first < loop->body.count ? only_break(scribe, loop->body.items[first]) : NULL;
    const char *lasting = NULL;
    if (exit && exit->target == loop)
        lasting = scribe->dialect->condition(scribe, loop->body.items[first++]->operands[0], true);
    scribe->dialect->open_loop(scribe, loop, lasting);
    write_block(scribe, loop->body, first, loop);
    scribe_line(scribe, "}");
    scribe->dialect->after_loop(scribe, loop);
}

static void write_block(Scribe *scribe, Insts block, int first, const Inst *loop) {
    scribe->indent++;
    for (int i = next_statement(scribe, block, first); i < block.count; i = next_statement(scribe, block, i + 1)) {
        const Inst *inst = block.items[i];
        switch (inst->kind) {
        case INST_IF: write_branch(scribe, inst, loop); break;
        case INST_LOOP: write_repeat(scribe, inst); break;
        case INST_BREAK: scribe_line(scribe, "%s", leaving(scribe, inst->target, loop)); break;
        case INST_NOTE: scribe_line(scribe, "// %s", c_comment(inst->label)); break;
        default: scribe->dialect->statement(scribe, inst);
        }
    }
    scribe->indent--;
}

void scribe_body(Scribe *scribe, const Routine *routine) { write_block(scribe, routine->body, 0, NULL); }
