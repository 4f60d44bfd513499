// Scratch folders, and small programs made by hand, for the runtime's tests.
#include "tests/unit/runtime_fixture.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 16 };

static char scratch[PATH_MAX];

void expect_text(const char *got, const char *wanted, int line) {
    cr_expect(strcmp(got, wanted) == 0, "line %d: got\n%s\ninstead of\n%s", line, got, wanted);
}

void scratch_enter(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/floatyboat-test-XXXXXX", parent ? parent : "/tmp");
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status, (void)kind, (void)position;
    return remove(path);
}

void scratch_leave(void) { nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

void write_bytes(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "w");
    if (!file) abort();
    size_t written = fwrite(bytes, 1, size, file);
    if (fclose(file) != 0 || written != size) abort();
}

void write_text(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

size_t read_bytes(const char *path, char *bytes, size_t room) {
    FILE *file = fopen(path, "r");
    size_t size = file ? fread(bytes, 1, room - 1, file) : 0;
    if (file) fclose(file);
    bytes[size] = '\0';
    return size;
}

static int declare(char *declarations, FbInput inputs[MOST]) {
    int count = 0;
    for (char *fields = NULL; (fields = strsep(&declarations, " ")); count++) {
        FbInput *input = &inputs[count];
        *input = (FbInput){.name = strsep(&fields, ":")};
        const char *type = strsep(&fields, ":");
        if (strcmp(type, "date") == 0) input->kind = FB_INPUT_DATES;
        if (strncmp(type, "labels", strlen("labels")) == 0) {
            input->kind = FB_INPUT_LABELS;
            input->numbering = strchr(type, '/') ? strchr(type, '/') + 1 : input->name;
        }
        if (input->kind != FB_INPUT_NUMBERS) type = "i64";
        while (strcmp(fb_type_name(input->type), type) != 0) input->type++;
        input->rank = fields[0] - '0';
        input->has_default = fields[1] == '?';
    }
    return count;
}

static int split_arguments(char *text, const char *arguments[MOST]) {
    int count = 0;
    while (text && *text) {
        arguments[count++] = text;
        text = strstr(text, "  ");
        if (!text) break;
        *text = '\0';
        text += 2;
    }
    return count;
}

static void print_labels(FILE *stream, const char *name, const FbLabels *labels) {
    if (!labels) return;
    fprintf(stream, "%s has ", name);
    for (int64_t i = 0; i < labels->count; i++)
        fprintf(stream, "<%s>", fb_show(fb_label_text(labels, i), fb_label_length(labels, i)).text);
    fputs("\n", stream);
}

const char *bound(const char *declarations, const char *arguments) {
    static char result[FB_MESSAGE_SIZE + 16], declared[256], given[2048];
    snprintf(declared, sizeof declared, "%s", declarations);
    snprintf(given, sizeof given, "%s", arguments);
    FbInput inputs[MOST];
    const char *texts[MOST];
    FbProgram program = {.path = "p.fb", .inputs = inputs, .input_count = declare(declared, inputs)};

    FbError error;
    FbInputs *values = fb_inputs_bind(&program, split_arguments(given, texts), texts, &error);
    if (!values) {
        snprintf(result, sizeof result, "%d %s", error.status, error.message);
        return result;
    }

    FbOutput outputs[MOST];
    FbArray arrays[MOST];
    program.outputs = outputs;
    for (int i = 0; i < program.input_count; i++) {
        if (!fb_inputs_arrays(values)[i].data) continue;
        outputs[program.output_count] = (FbOutput){.name = inputs[i].name};
        arrays[program.output_count++] = fb_inputs_arrays(values)[i];
    }
    result[0] = '\0';
    FILE *stream = fmemopen(result, sizeof result, "w");
    cr_assert(fb_outputs_print(&program, NULL, arrays, FB_FORMAT_TEXT, true, stream, &error));
    for (int i = 0; i < program.output_count; i++) print_labels(stream, outputs[i].name, arrays[i].labels);
    fclose(stream);
    fb_inputs_free(values);
    return result;
}

void as_host(int workers, int64_t grain, int32_t (*body)(FbTask *task, const void *context)) {
    FbError error = {0};
    FbProgram program = {.path = "p.fb", .entry = body};
    FbRun *run = fb_run_new(&program, &(FbOptions){.workers = workers, .grain = grain}, &error);
    cr_assert(run && fb_run_execute(run, NULL, &error), "%s", error.message);
    fb_run_free(run);
}
