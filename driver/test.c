// `floatyboat test`: reruns golden records, one after another, and reports on each as it ends. Whatever goes wrong with
// a record, or with a path, is that one's outcome, and the rest still run.
#include "driver/command.h"
#include "driver/golden/compare.h"
#include "driver/golden/crew.h"
#include "driver/golden/escape.h"
#include "driver/golden/junit.h"
#include "driver/golden/store.h"
#include "driver/write.h"
#include "runtime/machine.h"
#include "support/map.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const Options *options;
    Outcomes outcomes;
    Map tested; // by real path, so that a record named twice runs once
    Paths used; // every file that a record needs
} Tester;

static Outcome error_outcome(const char *path, const FbError *error) {
    return (Outcome){path, VERDICT_ERROR, error->status, .details = "", .errors = format("%s", error->message)};
}

static void add_outcome(Tester *tester, Outcome outcome) {
    static const char *const words[VERDICT_COUNT] = {"ok", "updated", "FAILED", "ERROR"};
    printf("%-8s%s%s%s\n%s", words[outcome.verdict], escape_name(outcome.path), outcome.cause ? ": " : "",
           outcome.cause ? outcome.cause : "", outcome.details);
    fflush(stdout);
    fputs(escape_lines(outcome.errors), stderr);
    PUSH(tester->outcomes, outcome);
}

// The command line that the record stands for. `./` keeps a path from being taken for a number, a NAME= or `-`.
static Paths words_of(const Record *record, const char *path, Paths *used) {
    Paths words = {0};
    PUSH(words, path_beside(path, record->program));
    for (int i = 0; i < record->arguments.count; i++) {
        const RecordArgument *argument = &record->arguments.items[i];
        const char *file = argument->path ? path_beside(path, argument->path) : "";
        bool is_plain =
            !argument->path || file[0] == '/' || strncmp(file, "./", 2) == 0 || strncmp(file, "../", 3) == 0;
        PUSH(words, format("%s%s%s%s", argument->before, is_plain ? "" : "./", file, argument->after));
        PUSH(*used, file);
    }
    return words;
}

static bool update(Capture *capture, const Record *old, const char *path, FbError *error) {
    Record record = *old;
    record.program_digest = capture->record.program_digest;
    record.inputs = capture->record.inputs;
    record.outputs = capture->record.outputs;
    return store_save(&record, path, old, &capture->files, error);
}

static Outcome rerun(Tester *tester, const Record *record, const char *path) {
    Paths words = words_of(record, path, &tester->used);
    Capture capture;
    bool ran = crew_capture(&capture, &words, record->required, tester->options);
    for (int i = 0; i < capture.files.count; i++) PUSH(tester->used, capture.files.items[i]);

    Comparison comparison = compare_run(record, &capture);
    bool updates = ran && comparison.differs && tester->options->update;
    Outcome outcome = {.verdict = updates ? VERDICT_UPDATED : VERDICT_PASSED, .errors = ""};
    if (!ran || (updates && !update(&capture, record, path, &capture.error))) {
        outcome = error_outcome(path, &capture.error);
        if (capture.step == STEP_CHECK) outcome.errors = diagnostics_text(&capture.diagnostics, false);
    } else if (comparison.fails && !updates) {
        outcome.verdict = VERDICT_FAILED;
        outcome.status = FB_PROMISE_FAILED;
    }
    outcome.cause = comparison.cause;
    outcome.details = comparison.details;
    capture_release(&capture);
    return outcome;
}

static bool is_first_visit(Tester *tester, const char *path) {
    char *real = realpath(path, NULL);
    const char *key = real ? intern(real, strlen(real)) : intern(path, strlen(path));
    free(real);
    if (map_get(&tester->tested, key)) return false;
    map_put(&tester->tested, key, tester);
    return true;
}

static void test_record(Tester *tester, const char *named) {
    if (!is_first_visit(tester, named)) return;
    int64_t start = fb_nanoseconds();
    const char *path = path_followed(named);
    PUSH(tester->used, path);
    Stored stored;
    FbError error;
    Outcome outcome =
        store_load(&stored, path, &error) ? rerun(tester, &stored.record, path) : error_outcome(path, &error);
    for (int i = 0; i < stored.record.outputs.count; i++) {
        const char *file = stored.record.outputs.items[i].file;
        if (file) PUSH(tester->used, path_beside(path, file));
    }
    store_release(&stored);
    outcome.path = named;
    outcome.seconds = (double)(fb_nanoseconds() - start) / 1e9;
    add_outcome(tester, outcome);
}

static void bad_path(Tester *tester, const char *path, const char *problem, const char *help) {
    FbError error;
    fb_error_in(&error, escape_name(path), 0, "%s", problem);
    if (help) fb_error_note(&error, "help: %s", help);
    add_outcome(tester, error_outcome(path, &error));
}

// Hidden folders, such as .git, are passed over, and so are links to folders, which could lead in a circle. Returns
// whether it found anything to report.
static bool test_folder(Tester *tester, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) bad_path(tester, folder, format("cannot read the folder: %s", strerror(errno)), NULL);
    bool found = count < 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        const char *path = strcmp(folder, ".") == 0
                               ? format("%s", name)
                               : format("%s%s%s", folder, string_ends_with(folder, "/") ? "" : "/", name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            found |= name[0] != '.' && test_folder(tester, path);
        } else if (string_ends_with(name, ".golden")) {
            test_record(tester, path);
            found = true;
        }
        free(entries[i]);
    }
    free((void *)entries);
    return found;
}

static void test_path(Tester *tester, const char *path) {
    static const char *const help = "`floatyboat record FILE [INPUT...]` writes one";
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        if (!test_folder(tester, path)) bad_path(tester, path, "this folder holds no .golden records", help);
    } else if (!string_ends_with(path, ".fb")) {
        test_record(tester, path);
    } else if (lstat(path_of_record(path), &status) == 0) {
        test_record(tester, path_of_record(path));
    } else {
        bad_path(tester, path, format("it has no record, %s", escape_name(path_of_record(path))), help);
    }
}

static void print_summary(const Outcomes *outcomes) {
    int failed = outcomes_count(outcomes, VERDICT_FAILED), updated = outcomes_count(outcomes, VERDICT_UPDATED);
    int errors = outcomes_count(outcomes, VERDICT_ERROR);
    if (failed > 0) fputs("help: if the new results are right, `floatyboat test --update` accepts them\n", stderr);
    printf("%d record%s: %d passed, %d failed", outcomes->count, outcomes->count == 1 ? "" : "s",
           outcomes_count(outcomes, VERDICT_PASSED), failed);
    if (updated > 0) printf(", %d updated", updated);
    if (errors > 0) printf(", %d with errors", errors);
    printf("\n");
    fflush(stdout);
}

static FbStatus refuse_junit(const char *path) {
    return command_error(FB_USAGE, "--junit would overwrite %s; name an .xml file for it", escape_name(path));
}

static FbStatus write_junit(const Tester *tester, const char *path) {
    if (path_is_among(path, &tester->used)) return refuse_junit(path);
    FbError error;
    bool ok = store_make_folder(path, &error) && write_file(path, junit_text(&tester->outcomes), &error);
    return ok ? FB_OK : command_fail(&error);
}

static FbStatus test_paths(const Options *options) {
    // As in `test --junit *.golden`, where the report's own name was forgotten.
    const char *junit = options->junit;
    if (junit && (string_ends_with(junit, ".golden") || string_ends_with(junit, ".fb"))) return refuse_junit(junit);

    Tester tester = {.options = options};
    for (int i = 0; i < options->words.count; i++) test_path(&tester, options->words.items[i]);
    FbStatus status = junit ? write_junit(&tester, junit) : FB_OK;
    print_summary(&tester.outcomes);
    for (int i = 0; i < tester.outcomes.count; i++) {
        if (tester.outcomes.items[i].status > status) status = tester.outcomes.items[i].status;
    }
    return status;
}

static FbStatus test_main(const Options *options) { return crew_perform(options, test_paths); }

const Command command_test = {
    .name = "test",
    .arguments = "PATH...",
    .summary = "Rerun golden records, and say why any differs",
    .details = "A PATH is a record, a folder of records, or a .fb file, which stands for its .golden. If an exact or\n"
               "replay output differs, the status is 1 and the cause is named:\n"
               "  program changed  its text or an import's, other than in comments and layout\n"
               "  input changed    the values of an input or a source\n"
               "  promise broken   neither, so the record was edited or the compiler is at fault\n"
               "An approx output that differs is shown, and fails only beyond the record's tolerance.\n"
               "Under mpirun the ranks share each run, and rank 0 prints and writes.\n",
    .examples = "  floatyboat test examples\n"
                "  floatyboat test examples/weather.fb --workers 8 --grain 1 --junit results.xml\n",
    .options = OPTIONS(CAPTURE_OPTIONS, OPTION_UPDATE, OPTION_JUNIT),
    .least_words = 1,
    .shares_ranks = true,
    .main = test_main,
};
