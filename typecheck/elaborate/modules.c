// Elaborates a whole program: the prelude, each import once, the main file, and last its outputs.
#include "frontend/parse.h"
#include "prelude/prelude.h"
#include "typecheck/elaborate/elaborator.h"

#include <string.h>

static Statements outputs_or_rest(const Module *module, bool wants_outputs) {
    Statements chosen = {0};
    for (int i = 0; i < module->statements.count; i++) {
        Statement *statement = module->statements.items[i];
        if ((statement->kind == STATEMENT_OUTPUT) == wants_outputs) PUSH(chosen, statement);
    }
    return chosen;
}

void execute_import(Elaborator *e, const Module *module) {
    if (!module || map_get(&e->modules, module)) return;
    map_put(&e->modules, module, e);
    execute_all(e, outputs_or_rest(module, false));
}

static Module *parse_prelude(Diagnostics *diagnostics) {
    Source *source = source_new("prelude", prelude_text, (uint32_t)strlen(prelude_text));
    source->is_prelude = true;
    return parse(diagnostics, source);
}

// A var that is output gives its last value, wherever the `output` stands.
static void execute_program(Elaborator *e, const Module *prelude, const Module *module) {
    for (int i = 0; i < prelude->statements.count; i++) {
        const Statement *statement = prelude->statements.items[i];
        if (statement->kind == STATEMENT_FUNCTION)
            map_put(&e->prelude, statement->function->name.text, statement->function->name.symbol);
    }
    execute_import(e, prelude);
    execute_import(e, module);
    execute_all(e, outputs_or_rest(module, true));
}

static Elaboration elaborate_program(Diagnostics *diagnostics, Module *module, FbClass required,
                                     const Spans *unprobed) {
    Elaborator *const e = NEW(Elaborator);
    e->diagnostics = diagnostics;
    e->required = required;
    e->unprobed = unprobed;
    e->at.builder = builder_new(module->source->path);
    e->at.instances = NEW(Map);
    e->result.program = e->at.builder->graph;

    Module *const prelude = parse_prelude(diagnostics);
    if (!prelude) return e->result;
    e->at.frame = frame_new(NULL, 0, resolve(diagnostics, builtin_names(), prelude, module));
    if (setjmp(e->halt) == 0) execute_program(e, prelude, module);
    return e->result;
}

Elaboration elaborate(Diagnostics *diagnostics, Module *module, FbClass required) {
    return elaborate_program(diagnostics, module, required, NULL);
}

Elaboration elaborate_with_probes(Diagnostics *diagnostics, Module *module, const Spans *unprobed) {
    return elaborate_program(diagnostics, module, FB_CLASS_NONE, unprobed);
}
