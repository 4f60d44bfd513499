// The C file reads no files, so each `source` is read now, with its digest checked, and its values are written in.
#include "driver/emit/c_file.h"

#include "codegen/c/c.h"
#include "driver/write.h"
#include "runtime/run.h"
#include "support/memory.h"
#include "support/text.h"

#include <string.h>

enum { MAX_SOURCE_ELEMENTS = 1 << 22 };

// Binds a program that has only the sources, and gives their values by their positions in the real one.
static FbInputs *read_sources(const FbProgram *program, FbArray *values, FbError *error) {
    VECTOR(FbInput) sources = {0};
    for (int i = 0; i < program->input_count; i++)
        if (program->inputs[i].source) PUSH(sources, program->inputs[i]);
    FbInputs *inputs = fb_inputs_bind(
        &(FbProgram){.path = program->path, .inputs = sources.items, .input_count = sources.count}, 0, NULL, error);
    for (int i = 0, next = 0; inputs && i < program->input_count; i++) {
        if (!program->inputs[i].source) continue;
        values[i] = fb_inputs_arrays(inputs)[next++];
        if (fb_array_count(&values[i]) <= MAX_SOURCE_ELEMENTS) continue;
        fb_error(error, FB_USAGE, "source `%s` has more than %d elements, which is too many to write into C",
                 program->inputs[i].name, MAX_SOURCE_ELEMENTS);
        fb_error_note(error, "help: make it an `input`, or use `floatyboat build`");
        fb_inputs_free(inputs);
        return NULL;
    }
    for (int i = 0; inputs && i < sources.count; i++)
        fprintf(stderr, "note: the C file holds source `%s` as it is now, and will not read it again\n",
                sources.items[i].name);
    return inputs;
}

// What is no C file's name, such as /dev/stdout, gets no header. The source has the header's text in any case.
static const char *header_path(const char *path) {
    size_t length = strlen(path);
    return length > 2 && string_ends_with(path, ".c") ? format("%.*s.h", (int)length - 2, path) : NULL;
}

bool emit_c(const Options *options, const Checked *checked, const Machine *machine, FbError *error) {
    const Graph *graph = checked->graph;
    const Unit *unit = pipeline_compile(graph, machine_target(machine));
    const char *header = options->output ? header_path(options->output) : NULL;
    if (header && checked_has_file(checked, header))
        return fb_error(error, FB_USAGE, "the header %s would overwrite the program", header);
    FbArray *sources = NEW_ARRAY(FbArray, unit->program.input_count + 1);
    FbInputs *inputs = read_sources(&unit->program, sources, error);
    if (!inputs) return false;

    const char *prefix = options->name ? options->name : interface_prefix(header ? header : graph->path);
    Interface interface = interface_of(&unit->program, prefix);
    const char *source = c_source(unit, machine_target(machine), graph, &interface, sources);
    fb_inputs_free(inputs);
    if (!options->output) fputs(source, stdout);
    return !options->output || (write_file(options->output, source, error) &&
                                (!header || write_file(header, interface_header(&interface), error)));
}
