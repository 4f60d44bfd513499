// A feature in the text may be in dead code, in an empty loop or under a zero factor. So it counts only if replacing
// its piece by the simplest form changes an output on the reference.
#include "tests/random/coverage.h"

#include "driver/pipeline.h"
#include "support/memory.h"
#include "tests/random/results.h"

#include <string.h>

typedef struct {
    const Program *program;
    const char *directory;
    atomic_bool *exercised;
    Results original[SHORT_CASES]; // each made when first needed
} Survey;

// NULL if the checker rejects the program as it now stands.
static const FbProgram *on_reference(const Program *program) {
    const char *text = program_text(program);
    const Source *source = source_new("program.fb", text, (uint32_t)strlen(text));
    const Graph *graph = pipeline_check(&(Diagnostics){0}, source, FB_CLASS_NONE);
    Loaded *loaded = NEW(Loaded);
    FbError error;
    return graph && pipeline_load(loaded, graph, (Backend){.kind = BACKEND_REF}, &error) ? &loaded->program : NULL;
}

// The run and its inputs hold the outputs, so they last until the process ends.
static Results run_case(const Survey *survey, const FbProgram *loaded, int which) {
    Words words = program_arguments(survey->program, which, survey->directory);
    FbError error;
    const FbInputs *inputs = fb_inputs_bind(loaded, words.count, words.items, &error);
    FbRun *run = inputs ? fb_run_new(loaded, &(FbOptions){.workers = 1}, &error) : NULL;
    return run ? results_of(loaded, run, inputs) : (Results){loaded, NULL, "it cannot start"};
}

static bool matters(Survey *survey, const FbProgram *original, Piece *piece, bool is_free) {
    const char *text = piece->text;
    bool differs = false;
    piece->text = piece->simpler[0];
    const FbProgram *changed = on_reference(survey->program);
    piece->text = text;
    for (int c = 0; changed && !differs && c < SHORT_CASES; c++) {
        if (!survey->original[c].program) survey->original[c] = run_case(survey, original, c);
        differs = results_differ_in_class(survey->original[c], run_case(survey, changed, c), is_free);
    }
    return differs;
}

static int survey_pieces(void *context) {
    Survey survey = *(const Survey *)context;
    const FbProgram *original = on_reference(survey.program);
    REQUIRE(original);
    Pieces pieces = pieces_under(survey.program, survey.program->root);
    for (int feature = 0; feature < FEATURE_COUNT; feature++) {
        for (int i = 0; i < pieces.count && !survey.exercised[feature]; i++) {
            Piece *piece = pieces.items[i];
            if (has_feature(piece, feature) && matters(&survey, original, piece, is_free_feature(feature)))
                survey.exercised[feature] = true;
        }
    }
    return 0;
}

void mark_exercised(const Program *program, const char *directory, atomic_bool exercised[FEATURE_COUNT]) {
    run_with_collector(survey_pieces, &(Survey){.program = program, .directory = directory, .exercised = exercised});
}
