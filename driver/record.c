// `floatyboat record`: runs a program once and writes its golden record. A file that is already there is replaced only
// if it is a sound record itself, and that is settled before the program runs.
#include "driver/command.h"
#include "driver/golden/crew.h"
#include "driver/golden/escape.h"
#include "driver/golden/store.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool load_old(Stored *old, const char *path, FbError *error) {
    struct stat status;
    if (lstat(path, &status) == 0) {
        return store_load(old, path, error) ||
               fb_error_note(error, "note: it is left as it is, and nothing is recorded");
    }
    if (path_name(path)[0] && !string_ends_with(path, ".fb")) return true;
    return fb_error(error, FB_USAGE, "-o must name the record's file, such as NAME.golden, not `%s`",
                    escape_name(path));
}

// NULL after an error.
static const char *relative(const char *record, const char *path, FbError *error) {
    const char *found = path_from_record(record, path);
    if (!found) {
        const char *cause = strerror(errno);
        fb_error(error, FB_USAGE, "cannot find the way from %s to %s: %s", escape_name(record), escape_name(path),
                 cause);
    }
    return found;
}

static bool set_paths(Capture *capture, const Paths *words, const char *path, FbError *error) {
    Record *record = &capture->record;
    if (!(record->program = relative(path, words->items[0], error))) return false;
    for (int i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        FbPathPart part = fb_inputs_path(capture->job.inputs, i - 1);
        RecordArgument argument = {word, NULL, ""};
        if (part.length > 0) {
            argument.before = format("%.*s", (int)part.start, word);
            argument.path = relative(path, format("%.*s", (int)part.length, word + part.start), error);
            argument.after = word + part.start + part.length;
            if (!argument.path) return false;
        } else {
            argument.before = record_literal(word);
        }
        PUSH(record->arguments, argument);
    }
    return true;
}

// A test that cannot fail should not come as a surprise.
static void note_what_is_unchecked(const Record *record, const char *path) {
    for (int i = 0; i < record->outputs.count; i++) {
        const RecordOutput *output = &record->outputs.items[i];
        if (output->class == FB_CLASS_NONE) {
            fprintf(stderr, "note: `%s` reads clock() or entropy(), so its value is not recorded\n", output->name);
        } else if (output->class == FB_CLASS_APPROX && !record->has_tolerance) {
            fprintf(stderr, "note: `%s` is approx, so no value of it will fail; make it replay, or give --tolerance\n",
                    output->name);
        }
    }
    if (!string_ends_with(path, ".golden"))
        fputs("note: in a folder, `test` finds only files that end in .golden\n", stderr);
}

static bool save(Capture *capture, const Paths *words, const char *path, const Stored *old, FbError *error) {
    if (capture->record.outputs.count == 0) {
        fb_error(error, FB_USAGE, "%s has no outputs, so there is nothing to record", escape_name(words->items[0]));
        return fb_error_note(error, "help: `output NAME` adds one");
    }
    return store_make_folder(path, error) && set_paths(capture, words, path, error) &&
           store_save(&capture->record, path, &old->record, &capture->files, error);
}

static FbStatus record_over(const Stored *old, const char *path, const Options *options) {
    const Paths words = {options->words.items, options->words.count, options->words.capacity};
    Capture capture;
    bool ran = crew_capture(&capture, &words, options->required, options);
    diagnostics_print(&capture.diagnostics, stderr);
    capture.record.has_tolerance = options->has_tolerance;
    capture.record.tolerance = options->tolerance;

    FbStatus status = FB_OK;
    if (ran && save(&capture, &words, path, old, &capture.error)) {
        note_what_is_unchecked(&capture.record, path);
        int count = capture.record.outputs.count;
        printf("recorded %d output%s in %s\n", count, count == 1 ? "" : "s", escape_name(path));
    } else {
        status = capture.step == STEP_CHECK ? capture.error.status : command_fail(&capture.error);
    }
    capture_release(&capture);
    return status;
}

static FbStatus record_program(const Options *options) {
    const char *path = path_followed(options->output ? options->output : path_of_record(options->words.items[0]));
    Stored old = {0};
    FbError error;
    FbStatus status = load_old(&old, path, &error) ? record_over(&old, path, options) : command_fail(&error);
    store_release(&old);
    return status;
}

static FbStatus record_main(const Options *options) { return crew_perform(options, record_program); }

const Command command_record = {
    .name = "record",
    .arguments = "FILE [INPUT...]",
    .summary = "Run a program, and keep its outputs as a golden record",
    .details = "The inputs are those of `run`, other than standard input. The record keeps them, --require and\n"
               "--tolerance, so `floatyboat test` needs only the record. Commit it, with any .npy files beside it.\n\n"
               "The tolerance is relative: an approx value fails if |new - old| > T * max(|new|, |old|). Without\n"
               "one, no approx value fails.\n\n"
               "Under mpirun the ranks share the run, and rank 0 writes the record.\n",
    .examples = "  floatyboat record examples/weather.fb examples/weather.csv -o weather.golden\n"
                "  floatyboat record examples/four_numbers.fb 'x=[0.1,0.2,0.3]' --tolerance 1e-12 -o tenths.golden\n",
    .options = OPTIONS(CAPTURE_OPTIONS, OPTION_REQUIRE, OPTION_RECORD, OPTION_TOLERANCE),
    .least_words = 1,
    .shares_ranks = true,
    .main = record_main,
};
