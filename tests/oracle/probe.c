// Usage: class_probe INPUT... <PROGRAMS
//
// The compiler's side of prove.py. It reads programs, each after a line with the class of --require and its length in
// bytes, and prints what the class checker made of each, as lines that end with `end`. Classes are numbers, as in
// FbClass. Rejected programs are run too, since they have orders and inferred classes like any other.
//
//   order LINE COLUMN CLASS            an order-sensitive operation
//   name NAME TYPE RANK CLASS          a value of a declaration, parameter or result
//   error LINE CODE
//   output NAME CLASS GROUNDING MOVED  MOVED is 1 if its bits differed between modelled schedules
//   failure TEXT                       the program is malformed, or a run failed
#include "driver/pipeline.h"
#include "frontend/parse.h"
#include "runtime/run.h"
#include "support/memory.h"
#include "support/text.h"
#include "typecheck/classes.h"
#include "typecheck/classes/analysis.h"
#include "typecheck/elaborate.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    int workers, lanes;
} SCHEDULES[] = {{1, 1}, {2, 1}, {1, 4}, {3, 2}, {7, 1}, {2, 8}};

typedef struct {
    int count;
    const char *const *words;
} Arguments;

static void print_failure(const char *text) { printf("failure %.*s\n", (int)strcspn(text, "\n"), text); }

static void print_order(Node *node, void *context) {
    (void)context;
    if (!is_order_sensitive(node)) return;
    static const FbClass classes[] = {
        [ORDER_FREE] = FB_CLASS_APPROX, [ORDER_TREE] = FB_CLASS_REPLAY, [ORDER_SERIAL] = FB_CLASS_EXACT};
    Position position = span_position(node->span);
    printf("order %d %d %d\n", position.line, position.column, classes[node->compound->order]);
}

static void print_names(const Graph *graph) {
    const Dependencies *dependencies = dependencies_of(graph);
    Analysis *analysis = analysis_new(dependencies);
    analysis_run(analysis);
    for (int i = 0; i < dependencies->names.count; i++) {
        const Node *node = dependencies->nodes[dependencies->names.items[i]];
        const Binding *binding = node->name.binding;
        if (binding->kind == BINDING_OUTPUT || binding->kind == BINDING_ASSERT) continue;
        if (binding->name_span.source && binding->name_span.source->is_prelude) continue;
        printf("name %s %s %d %d\n", binding->name, fb_type_name(node->type), node->rank, analysis->inferred[node->id]);
    }
}

static const FbArray *copy_arrays(const FbArray *arrays, int count) {
    FbArray *copies = duplicate(arrays, sizeof(FbArray) * (size_t)count);
    for (int i = 0; i < count; i++) copies[i].data = duplicate(arrays[i].data, fb_array_bytes(&arrays[i]));
    return copies;
}

// NULL after printing a failure.
static const FbArray *outputs_under(const Graph *graph, int schedule, const Arguments *arguments) {
    Loaded loaded;
    FbError error;
    if (!pipeline_load(&loaded, graph, (Backend){.kind = BACKEND_REF, .lanes = SCHEDULES[schedule].lanes}, &error))
        BUG("%s", error.message);
    FbInputs *inputs = fb_inputs_bind(&loaded.program, arguments->count, arguments->words, &error);
    FbOptions options = {.workers = SCHEDULES[schedule].workers, .grain = 1};
    FbRun *run = inputs ? fb_run_new(&loaded.program, &options, &error) : NULL;

    const FbArray *outputs = NULL;
    if (run && fb_run_execute(run, fb_inputs_arrays(inputs), &error))
        outputs = copy_arrays(fb_run_outputs(run), graph->outputs.count);
    else
        print_failure(error.message);
    fb_run_free(run);
    fb_inputs_free(inputs);
    pipeline_unload(&loaded);
    return outputs;
}

// The generator's arrays have one axis, so equal sizes mean equal shapes.
static bool has_same_bits(const FbArray *a, const FbArray *b) {
    return fb_array_bytes(a) == fb_array_bytes(b) && memcmp(a->data, b->data, fb_array_bytes(a)) == 0;
}

static void print_outputs(const Graph *graph, const Arguments *arguments) {
    const FbArray *outputs[COUNT_OF(SCHEDULES)];
    for (int schedule = 0; schedule < COUNT_OF(SCHEDULES); schedule++)
        if (!(outputs[schedule] = outputs_under(graph, schedule, arguments))) return;

    for (int i = 0; i < graph->outputs.count; i++) {
        bool moved = false;
        for (int schedule = 1; schedule < COUNT_OF(SCHEDULES); schedule++)
            moved |= !has_same_bits(&outputs[0][i], &outputs[schedule][i]);
        const FbOutput *output = &graph->outputs.items[i];
        printf("output %s %d %d %d\n", output->name, output->class, output->grounding, moved);
    }
}

// As pipeline_check(), which gives no graph for a program that it rejects.
static void probe(const Source *source, FbClass required, const Arguments *arguments) {
    Diagnostics diagnostics = {0};
    Module *module = parse(&diagnostics, source);
    Elaboration graphs = module ? elaborate(&diagnostics, module, required) : (Elaboration){0};
    if (!module || has_errors(&diagnostics)) {
        print_failure(diagnostics_text(&diagnostics, false));
        return;
    }
    graph_verify(graphs.program, "elaborate");
    check_classes(&diagnostics, graphs.program);
    for (int i = 0; i < graphs.trials.count; i++) check_classes(&diagnostics, graphs.trials.items[i]);

    for (int i = 0; i < diagnostics.list.count; i++) {
        const Diagnostic *found = diagnostics.list.items[i];
        if (!code_is_warning(found->code))
            printf("error %d %s\n", span_position(found->span).line, code_name(found->code));
    }
    each_node(graphs.program->top, print_order, NULL);
    print_names(graphs.program);
    print_outputs(graphs.program, arguments);
}

static int probe_all(void *arguments) {
    char header[64];
    while (fgets(header, sizeof header, stdin)) {
        char *rest = NULL;
        FbClass required = (FbClass)strtol(header, &rest, 10);
        uint32_t length = (uint32_t)strtoul(rest, NULL, 10);
        char *text = allocate_bytes(length);
        if (fread(text, 1, length, stdin) != length) return 1;
        probe(source_new("program.fb", text, length), required, arguments);
        puts("end");
        fflush(stdout); // so that a crash is blamed on the right program
    }
    return 0;
}

int main(int count, char **words) {
    return run_with_collector(probe_all, &(Arguments){count - 1, (const char *const *)words + 1});
}
