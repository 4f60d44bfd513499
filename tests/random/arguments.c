// Turns a program's inputs into arguments: literals if they are short, and otherwise files.
#include "runtime/format.h"
#include "runtime/run.h"
#include "support/text.h"
#include "tests/random/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { LONGEST_LITERAL = 8, SECONDS_IN_A_DAY = 86400 };

// Labels are spelt so that their byte order is not that of their numbers.
static void print_element(Text *text, FbInputKind kind, FbType type, uint64_t bits) {
    char element[FB_SCALAR_TEXT_SIZE];
    if (kind == FB_INPUT_DATES)
        strftime(element, sizeof element, "%F", gmtime_r(&(time_t){(time_t)bits * SECONDS_IN_A_DAY}, &(struct tm){0}));
    else
        fb_format_scalar(element, type, bits);
    text_print(text, "%s%s", kind != FB_INPUT_LABELS ? "" : bits & 1 ? "a" : "B", element);
}

static const char *elements_of(const Input *input, const FbArray *array, const char *separator) {
    Text text = {0};
    size_t size = (size_t)fb_type_size(array->type);
    for (int64_t i = 0; i < fb_array_count(array); i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)array->data + (size_t)i * size, size);
        if (i > 0) text_print(&text, "%s", separator);
        print_element(&text, input->kind, array->type, bits);
    }
    return text_string(&text);
}

static const char *column_of(const Input *input, const FbArray *array, const char *folder) {
    const char *path = format("%s/%s.csv", folder, input->name);
    FILE *file = mkdir(folder, S_IRWXU) == 0 || errno == EEXIST ? fopen(path, "w") : NULL;
    if (!file || fprintf(file, "%s\n%s\n", input->name, elements_of(input, array, "\n")) < 0 || fclose(file) != 0) {
        perror(path);
        _Exit(FB_USAGE);
    }
    return format("%s:%s", path, input->name);
}

static const char *file_of(const FbArray *array, const char *name, const char *folder) {
    FbOutput output = {.name = name, .type = array->type, .rank = array->rank};
    FbError error;
    if (!fb_outputs_save(&(FbProgram){.outputs = &output, .output_count = 1}, array, folder, &error)) {
        fputs(error.message, stderr);
        _Exit(FB_USAGE);
    }
    return format("%s/%s.npy", folder, name);
}

static const char *argument_of(const Input *input, const FbArray *array, const char *folder) {
    if (array->rank == 0) return elements_of(input, array, "");
    if (array->rank == 1 && array->lengths[0] <= LONGEST_LITERAL) return format("[%s]", elements_of(input, array, ","));
    return input->kind == FB_INPUT_NUMBERS ? file_of(array, input->name, folder) : column_of(input, array, folder);
}

Words program_arguments(const Program *program, int which, const char *directory) {
    Words words = {0};
    for (int i = 0; i < program->inputs.count; i++) {
        const Input *input = program->inputs.items[i];
        const FbArray *array = &input->values[which];
        if (!array->data || !*input->declaration->text) continue;
        PUSH(words, format("%s=%s", input->name, argument_of(input, array, format("%s/%d", directory, which))));
    }
    return words;
}
