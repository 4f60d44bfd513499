// Runs a program on all the ranks, each with its own workers and for some seeds its own processor, and on the reference
// on the first. A rank cannot fork, so here a crash ends the whole comparison and nothing is shrunk.
#include "tests/random/ranks.h"

#include "driver/pipeline.h"
#include "runtime/ranks/deliver.h"
#include "runtime/ranks/link.h"
#include "support/memory.h"
#include "support/text.h"
#include "tests/random/results.h"

#include <string.h>

enum { MIXED_PERIOD = 4 };

// The first rank goes first, so that the others find its code in the cache.
static Loaded load_for_ranks(const Graph *graph, uint64_t seed) {
    Backend backend = {0};
#ifdef __x86_64__
    if (seed % MIXED_PERIOD == 0 && fb_ranks_own() == 1) backend.cpu = "x86-64";
#endif
    bool is_early = fb_ranks_own() == 0 || backend.cpu;
    if (!is_early) fb_link_settle(FB_OK, 0);
    Loaded loaded = load_graph(graph, backend);
    if (is_early) fb_link_settle(FB_OK, 0);
    return loaded;
}

static Results results_of_ranks(const Loaded *loaded, FbRun *run, const FbInputs *inputs) {
    FbError error;
    if (fb_run_execute(run, fb_inputs_arrays(inputs), &error) && fb_ranks_gather_outputs(run, &error))
        return (Results){&loaded->program, fb_run_outputs(run), NULL};
    fb_meeting_begin();
    REQUIRE(fb_meeting_end(fb_link_broadcast(&error, sizeof error, fb_link_last_verdict().failed_rank)));
    return (Results){&loaded->program, NULL, format("status %d, %s", error.status, error.message)};
}

const char *ranks_difference(const Program *program, const char *directory) {
    static const int GRAINS[] = {1, 7, 0};
    const char *text = program_text(program), *found = NULL;
    const Source *source = source_new("program.fb", text, (uint32_t)strlen(text));
    const Graph *graph = pipeline_check(NEW(Diagnostics), source, FB_CLASS_NONE);
    REQUIRE(graph);
    Loaded baseline = load_graph(graph, (Backend){.kind = BACKEND_REF}), spread = load_for_ranks(graph, program->seed);
    FbRun *reference = start_run(&baseline, 1, 0), *runs[COUNT_OF(GRAINS)];
    for (int i = 0; i < COUNT_OF(GRAINS); i++) runs[i] = start_run(&spread, 1 + (fb_ranks_own() + i) % 3, GRAINS[i]);

    for (int c = 0; c < CASES; c++) {
        Words words = program_arguments(program, c, directory);
        FbError error;
        FbInputs *inputs = fb_inputs_bind(&baseline.program, words.count, words.items, &error);
        if (!inputs) BUG("%s", error.message);
        Results expected = fb_ranks_own() == 0 ? results_of(&baseline.program, reference, inputs) : (Results){0};
        for (int i = 0; i < COUNT_OF(GRAINS); i++) {
            Results actual = results_of_ranks(&spread, runs[i], inputs);
            const char *difference = fb_ranks_own() == 0 && !found ? results_difference(expected, actual) : NULL;
            if (difference) found = format("in case %d with a grain of %d, %s", c, GRAINS[i], difference);
        }
        fb_inputs_free(inputs);
    }
    for (int i = 0; i < COUNT_OF(GRAINS); i++) fb_run_free(runs[i]);
    fb_run_free(reference);
    pipeline_unload(&spread);
    return found;
}
