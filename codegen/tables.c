// Writes a program's FbProgram as C, and after it either a `main` or a library's functions. A library also describes
// its interface in JSON, for callers that cannot read a header; docs/embedding.md defines that.
#include "codegen/tables.h"

#include "codegen/c/spelling.h"
#include "codegen/device.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/text.h"

enum { DESCRIPTION_FORMAT = 1 };

bool program_has_sources(const FbProgram *program) {
    for (int i = 0; i < program->input_count; i++)
        if (program->inputs[i].source) return true;
    return false;
}

static const char *source_path(const Compiled *compiled, const FbSource *source) {
    return source->path[0] == '/' || !source->path[0] ? source->path : format("%s/%s", compiled->folder, source->path);
}

static void print_input(Text *text, const Compiled *compiled, const FbInput *input) {
    text_print(text, "{.name = %s, .type = %d, .rank = %d, .has_default = %d, .kind = %d, .numbering = %s",
               c_whole_string(input->name), input->type, input->rank, input->has_default, input->kind,
               c_whole_string(input->numbering));
    const FbSource *source = input->source;
    if (source)
        text_print(text,
                   ", .source = &(const FbSource){.path = %s, .is_blessed = %d, .digest = %s, .place = %s, "
                   ".excerpt = %s}",
                   c_whole_string(source_path(compiled, source)), source->is_blessed, c_string(source->digest),
                   c_string(source->place), c_string(source->excerpt));
    text_print(text, "},\n");
}

static void print_output(Text *text, const FbOutput *output) {
    text_print(text, "{.name = %s, .type = %d, .rank = %d, .class = %d, .grounding = %d, .numberings = {",
               c_whole_string(output->name), output->type, output->rank, output->class, output->grounding);
    for (int axis = 0; axis < FB_MAX_RANK; axis++) text_print(text, "%s, ", c_whole_string(output->numberings[axis]));
    text_print(text, "}},\n");
}

static void print_site(Text *text, const FbSite *site) {
    text_print(text, "{.status = %d, .place = %s, .code = %s, .message = %s, .text = %s, .excerpt = %s, .types = {",
               site->status, c_string(site->place), c_string(site->code), c_string(site->message), c_string(site->text),
               c_string(site->excerpt));
    for (int i = 0; i < FB_SITE_VALUES; i++) text_print(text, "%d, ", site->types[i]);
    text_print(text, "}},\n");
}

// Each table ends with a spare row, since C has no empty arrays.
static void print_unit(Text *text, const Unit *unit, const char *name, bool has_device) {
    const FbProgram *program = &unit->program;
    const char *entry = LAST(unit->routines)->name;
    text_print(text, "int32_t %s(FbTask *task, const void *context);\nstatic const FbSite %s_sites[] = {\n", entry,
               name);
    for (int i = 0; i < program->site_count; i++) print_site(text, &program->sites[i]);
    text_print(text,
               "{0}};\nstatic const FbProgram %s = {.path = %s, .inputs = fb_inputs, .input_count = %d, "
               ".outputs = fb_outputs, .output_count = %d, .sites = %s_sites, .site_count = %d, .entry = %s, "
               ".device = %s, .identity = %s};\n",
               name, c_string(program->path), program->input_count, program->output_count, name, program->site_count,
               entry, has_device ? "&fb_device_code" : "0", c_string(program->identity));
}

static void print_program(Text *text, const Compiled *compiled) {
    const FbProgram *program = &compiled->unit->program;
    if (compiled->device) text_print(text, "%s", device_tables(compiled->device, "fb_device_code"));
    text_print(text, "static const FbInput fb_inputs[] = {\n");
    for (int i = 0; i < program->input_count; i++) print_input(text, compiled, &program->inputs[i]);
    text_print(text, "{0}};\nstatic const FbOutput fb_outputs[] = {\n");
    for (int i = 0; i < program->output_count; i++) print_output(text, &program->outputs[i]);
    text_print(text, "{0}};\n");
    print_unit(text, compiled->unit, "fb_program", compiled->device != NULL);
    if (compiled->for_ranks) print_unit(text, compiled->for_ranks, "fb_for_ranks", false);
}

static const char *common_members(const Machine *machine) {
    return format(".program = &fb_program, .processor = {%s, %s}", c_string(machine_processor(machine)),
                  c_whole_string(machine_features(machine)));
}

const char *tables_for_executable(const Compiled *compiled, const char *help) {
    Text text = {0};
    text_print(&text, "#include \"runtime/command.h\"\n");
    print_program(&text, compiled);
    text_print(&text, "static const FbExecutable fb_executable = {%s, .for_ranks = %s, .help = %s};\n",
               common_members(compiled->machine), compiled->for_ranks ? "&fb_for_ranks" : "0", c_whole_string(help));
    text_print(&text, "int main(int argc, char **argv) { return fb_executable_main(&fb_executable, argc, argv); }\n");
    return text_string(&text);
}

static const char *comma(const Text *list) { return list->length ? ", " : ""; }

static const char *describe_value(const char *name, const char *member, FbType type, int rank) {
    return format("\"name\": %s, \"member\": \"%s\", \"type\": \"%s\", \"rank\": %d", json_string(name), member,
                  fb_type_name(type), rank);
}

static const char *describe_inputs(const Compiled *compiled, const Interface *interface) {
    static const char *const kinds[] = {
        [FB_INPUT_NUMBERS] = "numbers", [FB_INPUT_LABELS] = "labels", [FB_INPUT_DATES] = "dates"};
    Text inputs = {0}, labels = {0}, sources = {0};
    for (int i = 0; i < fb_declared_count(interface->program); i++) {
        const FbInput *input = &interface->program->inputs[i];
        if (interface->inputs[i])
            text_print(&inputs, "%s{%s, \"kind\": \"%s\", \"has_default\": %s, \"numbering\": %s}", comma(&inputs),
                       describe_value(input->name, interface->inputs[i], input->type, input->rank), kinds[input->kind],
                       input->has_default ? "true" : "false",
                       json_or_null(input->kind == FB_INPUT_LABELS ? input->numbering : NULL));
        if (interface->labels[i])
            text_print(&labels, "%s{\"numbering\": %s, \"member\": \"%s\"}", comma(&labels),
                       json_string(input->numbering), interface->labels[i]);
        if (input->source)
            text_print(&sources, "%s{\"name\": %s, \"path\": %s}", comma(&sources), json_string(input->name),
                       json_string(source_path(compiled, input->source)));
    }
    return format("\"inputs\": [%s], \"labels\": [%s], \"sources\": [%s]", text_string(&inputs), text_string(&labels),
                  text_string(&sources));
}

static const char *describe_outputs(const Interface *interface) {
    Text outputs = {0};
    for (int i = 0; i < interface->program->output_count; i++) {
        const FbOutput *output = &interface->program->outputs[i];
        Text axes = {0};
        for (int axis = 0; axis < output->rank; axis++)
            text_print(&axes, "%s%s", comma(&axes), json_or_null(output->numberings[axis]));
        text_print(&outputs, "%s{%s, \"class\": \"%s\", \"numberings\": [%s]}", comma(&outputs),
                   describe_value(output->name, interface->outputs[i], output->type, output->rank),
                   fb_class_name(output->class), text_string(&axes));
    }
    return format("\"outputs\": [%s]", text_string(&outputs));
}

const char *describe_library(const Compiled *compiled, const Interface *interface, const char *digest) {
    return format("{\"format\": %d, \"compiler\": \"" FLOATYBOAT_VERSION "\", \"prefix\": \"%s\", \"program\": %s, "
                  "\"digest\": \"%s\", \"target\": \"%s\", \"cpu\": %s, \"backend\": \"%s\", %s, %s}",
                  DESCRIPTION_FORMAT, interface->prefix, json_string(interface->program->path), digest,
                  machine_architecture(compiled->machine), json_string(machine_processor(compiled->machine)),
                  compiled->device ? compiled->device->driver->name : "cpu", describe_inputs(compiled, interface),
                  describe_outputs(interface));
}

const char *tables_for_library(const Compiled *compiled, const Interface *interface, const char *digest) {
    Text text = {0};
    text_print(&text, "#include \"interface.h\"\n#include \"runtime/call.h\"\n");
    print_program(&text, compiled);
    text_print(&text, "static FbLibrary fb_library = {%s, .sources = %s};\n", common_members(compiled->machine),
               program_has_sources(interface->program) ? "&fb_source_reader" : "0");
    text_print(&text, "__attribute__((destructor)) static void fb_unload(void) { fb_library_close(&fb_library); }\n");
    text_print(&text, "const char *%s_describe(void) { return %s; }\n%s", interface->prefix,
               c_whole_string(describe_library(compiled, interface, digest)), interface_functions(interface, NULL));
    return text_string(&text);
}
