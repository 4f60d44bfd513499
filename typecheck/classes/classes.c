// The class check from end to end. reads.c makes the dependency graph; heal.c, infer.c and blame.c are the language's
// three steps; remedy.c and message.c turn each fault into an error. This file runs them, writes the orders and classes
// back into the array graph, and chooses which faults are shown: one for each demand in the text, in the text's order.
#include "typecheck/classes.h"

#include "support/memory.h"
#include "typecheck/classes/message.h"
#include "typecheck/classes/spelling.h"

#include <string.h>

Analysis *analysis_new(const Dependencies *graph) {
    size_t count = (size_t)graph->count + 1;
    Analysis *analysis = NEW(Analysis);
    *analysis = (Analysis){.graph = graph,
                           .written = allocate_bytes(count),
                           .asks = allocate_bytes(count * sizeof(Asks)),
                           .inferred = allocate_bytes(count),
                           .grounding = allocate_bytes(count)};
    for (int i = 0; i < graph->names.count; i++)
        analysis->written[graph->names.items[i]] = (uint8_t)binding_at(graph, graph->names.items[i])->class;
    return analysis;
}

void analysis_run(Analysis *analysis) {
    heal(analysis);
    infer(analysis);
    blame(analysis);
}

static void take_original_order(Node *node, void *context) {
    (void)context;
    for (const Node *original = node; is_order_sensitive(original) && original->compound->original;) {
        original = original->compound->original;
        node->compound->order = original->compound->order;
    }
}

static void record_results(const Analysis *analysis, Graph *graph) {
    const Dependencies *dependencies = analysis->graph;
    for (int i = 0; i < dependencies->origins.count; i++) {
        Node *origin = dependencies->nodes[dependencies->origins.items[i]];
        if (is_order_sensitive(origin)) origin->compound->order = chosen_order(analysis, origin->id);
    }
    each_node(graph->top, take_original_order, NULL);
    for (int i = 0; i < graph->outputs.count; i++) {
        const Node *output = graph->top->results.items[i];
        graph->outputs.items[i].class = is_constant(output) ? FB_CLASS_EXACT : analysis->inferred[output->id];
        graph->outputs.items[i].grounding = is_constant(output) ? FB_GROUNDED : analysis->grounding[output->id];
    }
}

static bool is_class_error(const Diagnostic *diagnostic) {
    return diagnostic->code == CODE_ESCAPE || diagnostic->code == CODE_POISON || diagnostic->code == CODE_UNGROUNDED;
}

// A function that is checked on its own has usually been checked at its calls already.
static bool was_reported(const Diagnostics *diagnostics, const Binding *binding) {
    for (int i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *earlier = diagnostics->list.items[i];
        if (is_class_error(earlier) && span_equal(earlier->span, binding->demand)) return true;
    }
    return false;
}

// The first faults in the text. One more than can be shown is kept, so that the user is told that there are more.
typedef struct {
    int vertices[MAX_ERRORS + 1];
    int count;
} Shortlist;

static void shortlist_add(Shortlist *list, const Dependencies *graph, int vertex) {
    int position = list->count;
    for (; position > 0; position--) {
        int order = compare_demands(binding_at(graph, list->vertices[position - 1]), binding_at(graph, vertex));
        if (order == 0) return;
        if (order < 0) break;
    }
    if (position == COUNT_OF(list->vertices)) return;
    if (list->count < COUNT_OF(list->vertices)) list->count++;
    memmove(&list->vertices[position + 1], &list->vertices[position],
            sizeof(int) * (size_t)(list->count - 1 - position));
    list->vertices[position] = vertex;
}

static void report_faults(Diagnostics *diagnostics, const Analysis *analysis) {
    Shortlist list = {0};
    for (int i = 0; i < analysis->faults.count; i++) {
        int vertex = analysis->faults.items[i];
        if (!was_reported(diagnostics, binding_at(analysis->graph, vertex)))
            shortlist_add(&list, analysis->graph, vertex);
    }
    Workbench bench = {0};
    for (int i = 0; i < list.count; i++) {
        if (!is_worth_reporting(diagnostics, binding_at(analysis->graph, list.vertices[i])->demand)) continue;
        Fault fault = trace_fault(analysis, list.vertices[i]);
        Remedy remedy = find_remedy(&bench, analysis, &fault);
        report_fault(diagnostics, analysis, &fault, &remedy);
    }
}

bool check_classes(Diagnostics *diagnostics, Graph *graph) {
    Analysis *analysis = analysis_new(dependencies_of(graph));
    analysis_run(analysis);
    record_results(analysis, graph);
    report_faults(diagnostics, analysis);
    return analysis->faults.count == 0;
}
