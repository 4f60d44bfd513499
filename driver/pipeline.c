// The whole compiler as a list of calls. Each stage's result is verified before the next reads it, in every build, so
// that a fault of the compiler is reported as one, with the stage's name, and does not become a wrong answer.
#include "driver/pipeline.h"

#include "codegen/c/c.h"
#include "codegen/device.h"
#include "frontend/parse.h"
#include "ir/lower/lower.h"
#include "ir/passes/passes.h"
#include "ir/ref/ref.h"
#include "runtime/ranks/ranks.h"
#include "support/memory.h"
#include "typecheck/classes.h"

static Graph *verified(Graph *graph, const char *stage) {
    graph_verify(graph, stage);
    return graph;
}

Graph *pipeline_check(Diagnostics *diagnostics, const Source *source, FbClass required) {
    Module *module = parse(diagnostics, source);
    return module ? pipeline_check_module(diagnostics, module, required) : NULL;
}

bool pipeline_analyse(Diagnostics *diagnostics, Module *module, FbClass required, Elaboration *graphs) {
    *graphs = elaborate(diagnostics, module, required);
    if (has_errors(diagnostics)) return false;

    check_classes(diagnostics, verified(graphs->program, "elaborate"));
    for (int i = 0; i < graphs->trials.count; i++)
        check_classes(diagnostics, verified(graphs->trials.items[i], "elaborate"));
    return true;
}

Graph *pipeline_check_module(Diagnostics *diagnostics, Module *module, FbClass required) {
    Elaboration graphs;
    return pipeline_analyse(diagnostics, module, required, &graphs) && !has_errors(diagnostics) ? graphs.program : NULL;
}

static Graph *optimise(const Graph *checked, Target target, LoopNotes *notes) {
    Graph *graph = verified(simplify(checked, target.warp > 0 || target.has_ranks), "simplify");
    if (target.has_ranks) graph = pin_free_orders(graph);
    graph = verified(hoist(graph), "hoist");
    return verified(fuse(graph, target, notes), "fuse");
}

Graph *pipeline_optimise(const Graph *checked, Target target) { return optimise(checked, target, NULL); }

Unit *pipeline_lower(const Graph *fused, Target target) {
    Unit *unit = lower(fused, target);
    unit_verify(unit);
    return unit;
}

Unit *pipeline_compile(const Graph *checked, Target target) {
    return pipeline_lower(pipeline_optimise(checked, target), target);
}

LoopNotes pipeline_loops(const Graph *checked, Target target) {
    LoopNotes notes = {0};
    const Graph *fused = optimise(checked, target, &notes);
    return join_notes(notes, pipeline_lower(fused, target)->notes);
}

bool pipeline_load(Loaded *loaded, const Graph *checked, Backend backend, FbError *error) {
    *loaded = (Loaded){.kind = backend.kind};
    if (backend.kind == BACKEND_REF) {
        loaded->program = ref_program(checked, backend.lanes ? backend.lanes : 1);
        return true;
    }
    if (!backend_has_device(backend, error)) return false;
    const char *reason = NULL;
    loaded->machine = machine_new(backend.cpu, true, &reason);
    if (!loaded->machine) return fb_error(error, FB_USAGE, "%s", reason);

    Target target = backend_target(backend.kind, loaded->machine);
    target.has_ranks = backend.kind == BACKEND_CPU && fb_ranks_count() > 1;
    const Unit *unit = pipeline_compile(checked, target);
    if (backend.kind == BACKEND_C) return c_load(unit, target, backend.cpu, &loaded->program, error);
    loaded->program = machine_load(loaded->machine, unit);
    const FbDriver *driver = backend_driver(backend.kind);
    if (driver) loaded->program.device = device_code(unit, driver, backend.device);
    return true;
}

void pipeline_unload(Loaded *loaded) {
    if (loaded->machine) machine_free(loaded->machine);
    *loaded = (Loaded){0};
}
