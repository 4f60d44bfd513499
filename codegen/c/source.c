// Puts an emitted file together: the header, the guards and the runtime that it carries (codegen/c/carried/), the
// routines, and the tables that describe the program.
#include "codegen/c/c.h"
#include "codegen/c/emitter.h"
#include "runtime/bits.h"

#include <inttypes.h>
#include <string.h>

extern const char c_services_text[], c_description_text[], c_labels_text[], c_call_text[], c_backend_text[],
    c_wasm_text[];

enum { LINE_WIDTH = 100 };

static void print_elements(Text *text, FbType type, const char *name, const Scalar *elements, int64_t count) {
    text_print(text, "\nstatic const %s %s[] = {", pointee_name(type), name);
    size_t line_start = 0;
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || text->length - line_start > LINE_WIDTH) {
            text_print(text, "\n   ");
            line_start = text->length;
        }
        text_print(text, " %s,", bare(c_constant(elements[i], type)));
    }
    text_print(text, "%s};\n", count ? "\n" : "0");
}

static const char *element_text(FbType type) { return format("{'%c', %d}", fb_type_name(type)[0], fb_type_size(type)); }

static bool has_labels(const FbProgram *program) {
    for (int i = 0; i < program->input_count; i++)
        if (program->inputs[i].numbering) return true;
    return false;
}

// C has no empty arrays, so each table ends with a row of zeros.
static void print_description(Text *text, const FbProgram *program) {
    text_print(text, "\nenum { FB_INPUTS = %d, FB_OUTPUTS = %d };\n\nstatic const FbInputInfo fb_inputs[] = {\n",
               program->input_count, program->output_count);
    for (int i = 0; i < program->input_count; i++) {
        const FbInput *input = &program->inputs[i];
        text_print(text, "    {%s, %s, %d, %s, %d},\n", c_string(input->name), element_text(input->type), input->rank,
                   input->has_default ? "true" : "false",
                   input->numbering ? fb_numbering_input(program, input->numbering) : -1);
    }
    text_print(text, "    {0},\n};\n\nstatic const FbOutputInfo fb_outputs[] = {\n");
    for (int i = 0; i < program->output_count; i++)
        text_print(text, "    {%s, %d}, // %s\n", element_text(program->outputs[i].type), program->outputs[i].rank,
                   c_comment(program->outputs[i].name));
    text_print(text, "    {{0}, 0},\n};\n\nstatic const FbSiteInfo fb_sites[] = {\n");
    for (int i = 0; i < program->site_count; i++) {
        const FbSite *site = &program->sites[i];
        text_print(text, "    {%d, %s, %s, %s, %s,\n     %s,\n     {", site->status, c_string(site->place),
                   c_string(site->code), c_string(site->message), c_string(site->text), c_string(site->excerpt));
        for (int k = 0; k < FB_SITE_VALUES; k++) text_print(text, "%s%s", k ? ", " : "", element_text(site->types[k]));
        text_print(text, "}},\n");
    }
    text_print(text,
               "    {0},\n};\n\nstatic const FbLibrary fb_library = {%s, %d, FB_INPUTS, FB_OUTPUTS, fb_inputs, "
               "fb_outputs, fb_sites};\n",
               c_string(program->path), fb_declared_count(program));
}

static void print_call(Text *text, const FbProgram *program) {
    text_print(text, "\n%s", c_description_text);
    print_description(text, program);
    if (has_labels(program)) text_print(text, "\n#define FB_HAS_LABELS\n\n%s", c_labels_text);
    text_print(text, "\n%s", c_call_text);
}

static void print_program(Text *text, const Unit *unit, Target target) {
    Emitter emitter = {.vector_bytes = target.vector_bytes};
    Text routines = {0};
    for (int i = 0; i < unit->tables.count; i++) {
        const Inst *table = unit->tables.items[i];
        const char *name = format("fb_table%d", i);
        print_elements(&routines, table->type.element, name, table->table.elements, table->table.length);
        map_put(&emitter.globals, table, (void *)format("((%s *)%s)", pointee_name(table->type.element), name));
    }
    for (int i = 0; i < unit->routines.count; i++)
        text_print(&routines, "\n%s", routine_text(&emitter, unit->routines.items[i]));

    text_print(text, "\n%s\n// ---- Vectors, and what C's operators lack or leave undefined.\n\n%s", c_services_text,
               text_string(&emitter.definitions));
    text_print(text, "\n// ---- The program.\n%s", text_string(&routines));
    print_call(text, &unit->program);
}

static void list_order(Node *node, void *context) {
    static const char *const meanings[] = {[ORDER_FREE] = "free: follows the schedule",
                                           [ORDER_TREE] = "tree: neighbours in pairs",
                                           [ORDER_SERIAL] = "serial: left to right"};
    if (!is_order_sensitive(node)) return;
    const char *entry =
        c_comment(format("%s: %s, %s", span_place(node->span), operation_name(node), meanings[node->compound->order]));
    Text *text = context;
    if (!strstr(text_string(text), entry)) text_print(text, "//   %s\n", entry);
}

static const char *print_integers(Text *text, const char *name, const int64_t *values, int64_t count) {
    print_elements(text, FB_I64, name, (const Scalar *)values, count);
    return name;
}

// Gives the source's FbArgument.
static const char *print_source(Text *text, const FbInput *input, int position, const FbArray *array) {
    const char *name = format("fb_source%d", position), *texts = "0";
    int64_t count = fb_array_count(array);
    Scalar *elements = allocate_bytes(sizeof(Scalar) * (size_t)(count + 1));
    for (int64_t i = 0; i < count; i++)
        elements[i] = scalar_from_bits(fb_bits_load(array->data, array->type, i), array->type);
    text_print(text, "\n// The source `%s`, as it was in %s", c_comment(input->name), c_comment(input->source->path));
    print_elements(text, array->type, name, elements, count);
    const char *shape = print_integers(text, format("%s_shape", name), array->lengths, array->rank);
    if (input->kind == FB_INPUT_LABELS) {
        const FbLabels *labels = array->labels;
        int64_t size = labels->count ? labels->starts[labels->count] : 0;
        Scalar *bytes = allocate_bytes(sizeof(Scalar) * (size_t)(size + 1));
        for (int64_t i = 0; i < size; i++) bytes[i].u = (unsigned char)labels->bytes[i];
        print_elements(text, FB_U8, format("%s_bytes", name), bytes, size);
        print_integers(text, format("%s_starts", name), labels->starts, labels->count + (labels->count > 0));
        texts =
            format("&(floatyboat_labels){%" PRId64 ", %s_starts, (const char *)%s_bytes}", labels->count, name, name);
    }
    return format("{%s, %s, %s}", name, shape, texts);
}

const char *c_source(const Unit *unit, Target target, const Graph *checked, const Interface *interface,
                     const FbArray *sources) {
    const FbProgram *program = &unit->program;
    Text text = {0}, orders = {0};
    each_node(checked->top, list_order, &orders);
    text_print(
        &text,
        "// %s as C11, written by Floatyboat " FLOATYBOAT_VERSION ". Its kernels are under \"The program\".\n//\n"
        "//   cc -O2 -march=native -fopenmp -c %s.c      (link with -fopenmp -lm)\n//\n"
        "// It is laid out for vectors of %d bytes. Exact and replay results have the same bits without those flags.\n",
        c_comment(program->path), interface->prefix, target.vector_bytes);
    if (orders.length) text_print(&text, "//\n// The order of each operation that has one:\n%s", text_string(&orders));
    text_print(&text, "\n%s", interface_header(interface));
    print_program(&text, unit, target);

    const char **arguments = NEW_ARRAY(const char *, program->input_count + 1);
    for (int i = 0; i < fb_declared_count(program); i++)
        arguments[i] =
            program->inputs[i].source ? print_source(&text, &program->inputs[i], i, &sources[i]) : "{0, 0, 0}";
    text_print(&text, "\n%s", interface_functions(interface, arguments));
    return text_string(&text);
}

const char *c_backend_source(const Unit *unit, Target target) {
    Interface interface = interface_of(&unit->program, "program");
    Text text = {0};
    text_print(&text, "%s", interface_header(&interface));
    print_program(&text, unit, target);
    text_print(&text, "\n%s", c_backend_text);
    return text_string(&text);
}

const char *c_wasm_runtime(const Unit *unit, const Interface *interface, const char *description) {
    const char *entry = LAST(unit->routines)->name;
    Text text = {0};
    text_print(&text, "%s#include <unistd.h>\n#define FB_SERVICE\n%s", interface_header(interface), c_services_text);
    text_print(&text, "int %s(FbTask *task, const void *context);\n#define fb_host(task) %s(task, NULL)\n", entry,
               entry);
    print_call(&text, &unit->program);
    text_print(&text, "static const char FB_DESCRIPTION[] = %s;\n%s", c_whole_string(description), c_wasm_text);
    return text_string(&text);
}
