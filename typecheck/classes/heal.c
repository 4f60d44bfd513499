// Step 1: choose each order. The rule speaks of every path forward from an operation, but all that matters is which
// classes those paths ask for, and there are only three. So requests travel backwards instead, from where the paths
// end: each is raised by any stronger class that it passes, and a vertex takes one request for each class. That visits
// an edge at most four times, and a loop is no different from any other edge.
//
// Requests from stops go first. Those from asserts and unused names then fill in the vertices that no stop has reached,
// since such paths count only for an operation that has no other kind.
#include "typecheck/classes/analysis.h"

typedef struct {
    int vertex;
    FbClass class;
} Request;

typedef struct {
    Analysis *analysis;
    bool is_from_stops;
    VECTOR(Request) queue;
} Wave;

bool is_stop(const Analysis *analysis, int vertex) {
    const Naming *naming = &analysis->graph->namings[vertex];
    if (naming->binding && naming->kind == BINDING_OUTPUT) return true;
    return analysis->written[vertex] != FB_CLASS_NONE && (!naming->binding || naming->kind == BINDING_DECLARATION);
}

static void ask(Wave *wave, int vertex, FbClass class, int asker) {
    Asks *asks = &wave->analysis->asks[vertex];
    if (asks->is_stopped && !wave->is_from_stops) return;
    if (wave->analysis->written[vertex] > class) {
        class = wave->analysis->written[vertex];
        asker = vertex;
    }
    if (asks->asker[class] != NO_VERTEX) return;
    asks->asker[class] = asker;
    asks->is_stopped = wave->is_from_stops;
    PUSH(wave->queue, (Request){vertex, class});
}

static void spread(Wave *wave) {
    const Analysis *analysis = wave->analysis;
    const Edges *reads = &analysis->graph->reads;
    for (int i = 0; i < wave->queue.count; i++) {
        Request request = wave->queue.items[i];
        int asker = analysis->asks[request.vertex].asker[request.class];
        for (int edge = reads->first[request.vertex]; edge < reads->first[request.vertex + 1]; edge++)
            if (!is_stop(analysis, reads->targets[edge])) ask(wave, reads->targets[edge], request.class, asker);
    }
}

void heal(Analysis *analysis) {
    const Dependencies *graph = analysis->graph;
    for (int vertex = 0; vertex < graph->count; vertex++)
        analysis->asks[vertex] = (Asks){.asker = {NO_VERTEX, NO_VERTEX, NO_VERTEX, NO_VERTEX}};

    Wave stops = {.analysis = analysis, .is_from_stops = true};
    for (int vertex = 0; vertex < graph->count; vertex++)
        if (graph->nodes[vertex] && is_stop(analysis, vertex)) ask(&stops, vertex, FB_CLASS_APPROX, vertex);
    spread(&stops);

    Wave others = {.analysis = analysis};
    for (int i = 0; i < graph->endings.count; i++)
        ask(&others, graph->endings.items[i], FB_CLASS_NONE, graph->endings.items[i]);
    spread(&others);
}

static bool is_asked(const Analysis *analysis, int vertex, FbClass class) {
    return analysis->asks[vertex].asker[class] != NO_VERTEX;
}

bool paths_disagree(const Analysis *analysis, int vertex) {
    int count = 0;
    for (FbClass class = FB_CLASS_APPROX; class <= FB_CLASS_EXACT; class ++) count += is_asked(analysis, vertex, class);
    return count > 1;
}

Order chosen_order(const Analysis *analysis, int operation) {
    if (analysis->graph->nodes[operation]->compound->is_dialled) return ORDER_SERIAL;
    if (paths_disagree(analysis, operation)) return ORDER_FREE;
    if (is_asked(analysis, operation, FB_CLASS_EXACT)) return ORDER_SERIAL;
    return is_asked(analysis, operation, FB_CLASS_REPLAY) ? ORDER_TREE : ORDER_FREE;
}
