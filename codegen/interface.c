// Writes a program's header, with a struct of its inputs and one of its results, and the functions that pass those to
// the runtime; see interface.h.
#include "codegen/interface.h"

#include "codegen/c/spelling.h"
#include "runtime/error.h"
#include "support/memory.h"
#include "support/text.h"

#include <string.h>

extern const char call_types_text[];

const char *interface_prefix(const char *path) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (strncmp(name, "lib", 3) == 0 && name[3] != '.' && strstr(name, ".so")) name += 3;
    // It is always followed by more, so it need not keep clear of keywords.
    const char *prefix = c_identifier(format("%.*s_run", (int)strcspn(name, "."), name));
    bool is_ours = prefix[strlen(prefix) - 1] == '_' &&
                   (strncmp(prefix, "fb_", 3) == 0 || strncmp(prefix, "floatyboat_", 11) == 0);
    return format("%s%.*s", is_ours ? "the_" : "", (int)(strrchr(prefix, 'r') - prefix - 1), prefix);
}

Interface interface_of(const FbProgram *program, const char *prefix) {
    Interface interface = {program,
                           prefix,
                           NEW_ARRAY(const char *, program->input_count + 1),
                           NEW_ARRAY(const char *, program->output_count + 1),
                           NEW_ARRAY(const char *, program->input_count + 1),
                           ""};
    Map inputs = {0}, outputs = {0}, labels = {0};
    for (int i = 0; i < fb_declared_count(program); i++) {
        const FbInput *input = &program->inputs[i];
        if (!input->source) interface.inputs[i] = c_new_identifier(&inputs, input->name);
        if (input->kind == FB_INPUT_LABELS && fb_numbering_input(program, input->numbering) == i)
            interface.labels[i] = c_new_identifier(&labels, input->numbering);
    }
    for (int i = 0; i < program->output_count; i++)
        interface.outputs[i] = c_new_identifier(&outputs, program->outputs[i].name);
    return interface;
}

static bool is_struct(const FbInput *input) { return input->rank > 0 || input->kind == FB_INPUT_LABELS; }

static const char *input_member(const FbInput *input, const char *name) {
    const char *type = c_type(input->type), *note = input->kind == FB_INPUT_DATES ? " // days since 1970" : "";
    if (input->has_default) note = format("%s%s null for the default", *note ? note : " //", *note ? ";" : "");
    if (!is_struct(input))
        return input->has_default ? format("const %s *%s;%s", type, name, note) : format("%s %s;%s", type, name, note);
    const char *shape = input->rank ? format(" int64_t shape[%d];", input->rank) : "";
    if (input->kind != FB_INPUT_LABELS) return format("struct { const %s *data;%s } %s;%s", type, shape, name, note);
    return format("struct { const int64_t *data;%s floatyboat_labels texts; } %s; // places among `texts`", shape,
                  name);
}

static void print_inputs(Text *text, const Interface *interface) {
    const FbProgram *program = interface->program;
    text_print(text, "// Arrays are in row-major order, and are only read.\ntypedef struct {\n");
    size_t empty = text->length;
    for (int i = 0; i < program->input_count; i++)
        if (interface->inputs[i]) text_print(text, "    %s\n", input_member(&program->inputs[i], interface->inputs[i]));
    text_print(text, "%s} %s_inputs;\n\n", text->length == empty ? "    char none;\n" : "", interface->prefix);
}

static void print_result(Text *text, const Interface *interface) {
    const FbProgram *program = interface->program;
    text_print(text, "typedef struct {\n    int status;\n    const char *message; // why, unless the status is "
                     "FLOATYBOAT_OK\n    void *storage;       // private\n");
    if (program->output_count) text_print(text, "    struct {\n");
    for (int i = 0; i < program->output_count; i++) {
        const FbOutput *output = &program->outputs[i];
        const char *type = c_type(output->type);
        if (output->rank) type = format("struct { %s *data; int64_t shape[%d]; }", type, output->rank);
        text_print(text, "        %s %s; // %s\n", type, interface->outputs[i], fb_class_name(output->class));
    }
    if (program->output_count) text_print(text, "    } outputs;\n");
    Text labels = {0};
    for (int i = 0; i < program->input_count; i++)
        if (interface->labels[i]) text_print(&labels, "        floatyboat_labels %s;\n", interface->labels[i]);
    if (labels.length)
        text_print(text, "    struct { // the texts that the program's codes stand for\n%s    } labels;\n",
                   text_string(&labels));
    text_print(text, "} %s_result;\n\n", interface->prefix);
}

static const char *run_signature(const char *prefix) {
    return format("int %s_run(const %s_inputs *inputs, const floatyboat_options *options, %s_result *result)", prefix,
                  prefix, prefix);
}

const char *interface_header(const Interface *interface) {
    const char *prefix = interface->prefix, *path = interface->program->path;
    Text text = {0};
    text_print(&text, INTERFACE_HEADER_START "%s, written by Floatyboat " FLOATYBOAT_VERSION ".\n",
               c_comment(strrchr(path, '/') ? strrchr(path, '/') + 1 : path));
    text_print(&text, "#ifndef FLOATYBOAT_HEADER_%s\n#define FLOATYBOAT_HEADER_%s\n\n%s\n", prefix, prefix,
               call_types_text);
    text_print(&text, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
    print_inputs(&text, interface);
    print_result(&text, interface);
    text_print(&text,
               "// Fills `result` and returns its status. `options` may be null, and several threads may call it at "
               "once.\n%s;\n\n",
               run_signature(prefix));
    text_print(&text,
               "// Frees a result's arrays and message, whatever its status, and clears it.\nvoid %s_free(%s_result "
               "*result);\n\n",
               prefix, prefix);
    text_print(&text, "%s#ifdef __cplusplus\n}\n#endif\n\n#endif\n", interface->more);
    return text_string(&text);
}

static const char *argument_for(const FbInput *input, const char *name) {
    if (!is_struct(input)) return format("{%sinputs->%s, 0, 0}", input->has_default ? "" : "&", name);
    return format("{inputs->%s.data, %s, %s}", name, input->rank ? format("inputs->%s.shape", name) : "0",
                  input->kind == FB_INPUT_LABELS ? format("&inputs->%s.texts", name) : "0");
}

// A null `inputs` stands for the defaults, so it must not pass for zeros where there are none.
static void print_null_checks(Text *text, const Interface *interface) {
    const FbProgram *program = interface->program;
    const char *prefix = interface->prefix;
    text_print(text, "    if (!result) return FLOATYBOAT_BAD_INPUT;\n    *result = (%s_result){0};\n", prefix);
    for (int i = 0; i < program->input_count; i++) {
        if (!interface->inputs[i] || program->inputs[i].has_default) continue;
        const char *message = format("error: input `%s` was not given, since `inputs` is a null pointer\n",
                                     fb_show_string(program->inputs[i].name).text);
        text_print(text, "    if (!inputs) {\n        result->message = %s;\n", c_string(message));
        text_print(text, "        return result->status = FLOATYBOAT_BAD_INPUT;\n    }\n");
        return;
    }
    text_print(text, "    static const %s_inputs defaults;\n    if (!inputs) inputs = &defaults;\n", prefix);
}

const char *interface_functions(const Interface *interface, const char *const *sources) {
    const FbProgram *program = interface->program;
    const char *prefix = interface->prefix;
    int count = fb_declared_count(program);
    Text text = {0};
    text_print(&text, "%s {\n", run_signature(prefix));
    print_null_checks(&text, interface);
    text_print(&text, "    const FbArgument arguments[] = {\n");
    for (int i = 0; i < count || i == 0; i++) {
        const char *source = sources && i < count ? sources[i] : "{0, 0, 0}";
        text_print(&text, "        %s,\n",
                   interface->inputs[i] ? argument_for(&program->inputs[i], interface->inputs[i]) : source);
    }
    text_print(&text, "    };\n    FbReturned returned[%d];\n    floatyboat_labels labels[%d];\n",
               program->output_count ? program->output_count : 1, count ? count : 1);
    text_print(&text, "    result->status = fb_call(&fb_library, arguments, options, returned, labels, "
                      "&result->message, &result->storage);\n");
    text_print(&text, "    if (result->status != FLOATYBOAT_OK) return result->status;\n");
    for (int i = 0; i < program->output_count; i++) {
        const FbOutput *output = &program->outputs[i];
        const char *member = format("result->outputs.%s", interface->outputs[i]);
        if (output->rank == 0)
            text_print(&text, "    %s = *(%s *)returned[%d].data;\n", member, c_type(output->type), i);
        if (output->rank > 0) text_print(&text, "    %s.data = returned[%d].data;\n", member, i);
        for (int axis = 0; axis < output->rank; axis++)
            text_print(&text, "    %s.shape[%d] = returned[%d].shape[%d];\n", member, axis, i, axis);
    }
    for (int i = 0; i < count; i++)
        if (interface->labels[i]) text_print(&text, "    result->labels.%s = labels[%d];\n", interface->labels[i], i);
    text_print(&text, "    return FLOATYBOAT_OK;\n}\n\n");
    text_print(&text, "void %s_free(%s_result *result) {\n    if (!result) return;\n", prefix, prefix);
    text_print(&text, "    fb_call_free(result->storage);\n    *result = (%s_result){0};\n}\n", prefix);
    return text_string(&text);
}
