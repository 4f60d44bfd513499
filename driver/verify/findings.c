// Collects the runs, and judges them. A broken promise outranks a failed run: the first is a fault of Floatyboat's and
// must not be hidden by the second, which a program can bring on itself by reading an approx value.
#include "driver/verify/findings.h"

#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

Findings findings_new(const FbProgram *program, FbClass required) {
    return (Findings){.program = *program, .required = required, .tallies = NEW_ARRAY(Tally, program->output_count)};
}

void findings_free(Findings *findings) {
    for (int i = 0; i < findings->program.output_count; i++) tally_free(&findings->tallies[i]);
}

static const char *engine_text(const char *backend, const char *processor) {
    return processor ? format("`%s` for %s", backend, processor) : format("`%s`", backend);
}

bool findings_add(Findings *findings, Trial trial, const FbArray *outputs, FbError *error) {
    const char *asked = engine_text(backend_name(trial.schedule.backend.kind), trial.schedule.processor);
    const char *ran = engine_text(trial.report.backend, trial.processor);
    if (strcmp(asked, ran) != 0) {
        return fb_error(error, FB_USAGE, "the back end %s did not run: %s ran in its place", asked, ran);
    }
    if (trial.schedule.ranks && trial.report.ranks != trial.schedule.ranks) {
        fb_error(error, FB_USAGE, "%d ranks were asked for, but the run had %d", trial.schedule.ranks,
                 trial.report.ranks);
        return fb_error_note(error, "help: check the launcher, and that FLOATYBOAT_MPI is not `off`");
    }

    if (trial.failure) {
        trial.failure = duplicate(trial.failure, sizeof *trial.failure);
        findings->failures++;
    }
    PUSH(findings->trials, trial);
    for (int i = 0; !trial.failure && i < findings->program.output_count; i++)
        if (!tally_add(&findings->tallies[i], &outputs[i], findings->trials.count - 1, error)) return false;
    return true;
}

bool output_is_promised(const FbOutput *output) {
    return output->class >= FB_CLASS_REPLAY && output->grounding != FB_READS_THE_MOMENT;
}

static bool is_broken(const Findings *findings, int output) {
    return output_is_promised(&findings->program.outputs[output]) && tally_has_moved(&findings->tallies[output]);
}

int findings_broken_promises(const Findings *findings) {
    int count = 0;
    for (int i = 0; i < findings->program.output_count; i++) count += is_broken(findings, i);
    return count;
}

static const char *first_flags(const Findings *findings, bool failed) {
    const Trial *trial = findings->trials.items;
    while ((trial->failure != NULL) != failed) trial++;
    return schedule_text(&trial->schedule, findings->required);
}

bool findings_conclude(const Findings *findings, FbError *error) {
    for (int i = 0; i < findings->program.output_count; i++) {
        if (!is_broken(findings, i)) continue;
        const FbOutput *output = &findings->program.outputs[i];
        fb_error(error, FB_PROMISE_FAILED, "promise broken: `%s` is %s, but its bits moved with the schedule",
                 output->name, fb_class_name(output->class));
        return fb_error_note(error, "note: this is a fault of Floatyboat or of the machine, not of your program");
    }
    for (int i = 0; i < findings->trials.count; i++) {
        if (!findings->trials.items[i].failure) continue;
        *error = *findings->trials.items[i].failure;
        if (findings->failures == findings->trials.count) return false;
        error->status = FB_RUN_FAILED;
        fb_error_note(error, "note: it fails with %s", first_flags(findings, true));
        return fb_error_note(error, "note: it succeeds with %s", first_flags(findings, false));
    }
    return true;
}

const char *bracketed(const int64_t *numbers, int count) {
    Text text = {0};
    for (int i = 0; i < count; i++) text_print(&text, "%s%" PRId64, i ? ", " : "", numbers[i]);
    return format("[%s]", text_string(&text));
}
