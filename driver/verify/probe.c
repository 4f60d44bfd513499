// Finds the custom reductions whose result depends on the order by more than rounding. The program is elaborated again
// so that each `reduce` also runs in both orders and fails if they differ; each failure is one warning, and the program
// is then run again without that probe.
#include "driver/verify/probe.h"

#include "driver/pipeline.h"
#include "frontend/parse.h"
#include "runtime/run.h"
#include "support/memory.h"
#include "support/text.h"
#include "typecheck/classes.h"
#include "typecheck/elaborate.h"

#include <string.h>

static bool runs(const Graph *graph, const FbArray *inputs, FbError *error) {
    Loaded loaded;
    if (!pipeline_load(&loaded, graph, (Backend){0}, error)) return false;
    FbRun *run = fb_run_new(&loaded.program, &(FbOptions){0}, error);
    bool has_run = run && fb_run_execute(run, inputs, error);
    fb_run_free(run);
    pipeline_unload(&loaded);
    return has_run;
}

// False if the failure is no probe's.
static bool warn(Diagnostics *diagnostics, Spans probed, const char *failure, Spans *warned) {
    for (int i = 0; i < probed.count; i++) {
        const char *start = format("%s: error[%s]: ", span_place(probed.items[i]), code_name(CODE_REGROUPING));
        if (!string_starts_with(failure, start)) continue;
        const char *message = failure + strlen(start);
        Diagnostic *warning =
            report(diagnostics, CODE_REGROUPING, probed.items[i], "%.*s", (int)strcspn(message, "\n"), message);
        diagnostic_help(
            warning, "its function is not associative; if left to right is what you mean, write `order: \"oracle\"`");
        PUSH(*warned, probed.items[i]);
        return true;
    }
    return false;
}

void probe_reductions(Diagnostics *diagnostics, const Source *source, const FbArray *inputs) {
    Spans warned = {0};
    for (;;) {
        Diagnostics ignored = {0}; // the program's own have been shown already
        Module *module = parse(&ignored, source);
        if (!module) return;
        Elaboration probe = elaborate_with_probes(&ignored, module, &warned);
        if (has_errors(&ignored) || probe.probed.count == 0) return;
        check_classes(&ignored, probe.program);
        FbError error;
        if (runs(probe.program, inputs, &error) || !warn(diagnostics, probe.probed, error.message, &warned)) return;
    }
}
