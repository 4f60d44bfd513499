// Step 3: find the demands to report, and what each is blamed on. A search runs forward from the origins of each kind
// of weakness and halts at the first demands that are stronger than they are. Those are the faults; a demand that fails
// only through one of them is never reached, even round a loop. The search's own trail is the path shown to the user.
//
// The searches share what they have visited. That loses nothing: they run weakest first, so all that lies beyond a
// visited vertex, as far as the faults, has been visited already. An ungrounded origin fails the same demands as a
// free one does, so it takes its turn as the weakest of all.
#include "typecheck/classes/analysis.h"

#include "support/memory.h"

static Weakness weakness_of(const Analysis *analysis, int origin) {
    FbGrounding grounding = own_grounding(analysis->graph, origin);
    if (grounding != FB_GROUNDED) return grounding == FB_READS_THE_MOMENT ? WEAKNESS_MOMENT : WEAKNESS_UNBLESSED;
    if (analysis->graph->nodes[origin]->op == OP_WORKERS) return WEAKNESS_WORKERS;
    Order order = chosen_order(analysis, origin);
    if (order == ORDER_FREE) return paths_disagree(analysis, origin) ? WEAKNESS_DISAGREEMENT : WEAKNESS_FREE;
    return order == ORDER_TREE ? WEAKNESS_TREE : WEAKNESS_NONE;
}

typedef struct {
    const Analysis *analysis;
    FbClass class; // of the origins that the search runs from
} Front;

static bool demands_more(const void *context, int vertex) {
    const Front *front = context;
    return front->analysis->written[vertex] > front->class;
}

static void find_faults(Analysis *analysis, Search *search, Vertices origins) {
    Vertices reached = search_from(search, origins);
    for (int i = 0; i < reached.count; i++)
        if (demands_more(search->context, reached.items[i])) PUSH(analysis->faults, reached.items[i]);
}

void blame(Analysis *analysis) {
    const Dependencies *graph = analysis->graph;
    Front front = {.analysis = analysis};
    Search search = search_new(graph, &graph->readers);
    search.halts = demands_more;
    search.context = &front;

    analysis->faults = (Vertices){0};
    for (Weakness weakness = WEAKNESS_MOMENT; weakness < WEAKNESS_NONE; weakness++) {
        // What reads a source's elements mostly reads its length too, and by a shorter path, but is blamed on them.
        Vertices candidates = is_ungrounded(weakness) ? graph->loose : graph->origins, origins = {0}, lengths = {0};
        for (int i = 0; i < candidates.count; i++) {
            int origin = candidates.items[i];
            if (weakness_of(analysis, origin) != weakness) continue;
            if (graph->nodes[origin]->op == OP_INPUT_LENGTH)
                PUSH(lengths, origin);
            else
                PUSH(origins, origin);
        }

        front.class = weakness == WEAKNESS_TREE ? FB_CLASS_REPLAY : FB_CLASS_APPROX;
        find_faults(analysis, &search, origins);
        find_faults(analysis, &search, lengths);
    }
    analysis->cause = search.came_from;
}

static Vertices path_to(const Analysis *analysis, int vertex) {
    int count = 1;
    for (int at = vertex; analysis->cause[at] != at; at = analysis->cause[at]) count++;
    Vertices path = {allocate_bytes(sizeof(int) * (size_t)count), count, count};
    for (int i = count - 1; i >= 0; i--, vertex = analysis->cause[vertex]) path.items[i] = vertex;
    return path;
}

static int find_barrier(const Analysis *analysis, Vertices path) {
    for (int i = 0; i < path.count - 1; i++)
        if (is_stop(analysis, path.items[i])) return path.items[i];
    return NO_VERTEX;
}

// The weakest asker that wants something else than the fault's own path does. Where all paths agree and yet no barrier
// hides the demand, the demand's path is one that does not count, and this finds one that does.
static int find_rival(const Analysis *analysis, const Fault *fault) {
    if (!is_of_order(fault->weakness)) return NO_VERTEX;
    if (fault->weakness != WEAKNESS_DISAGREEMENT && fault->barrier != NO_VERTEX) return NO_VERTEX;

    FbClass own = analysis->written[fault->barrier == NO_VERTEX ? fault->demand : fault->barrier];
    const Asks *asks = &analysis->asks[fault->origin];
    for (FbClass class = FB_CLASS_APPROX; class <= FB_CLASS_EXACT; class ++)
        if (class != own && asks->asker[class] != NO_VERTEX) return asks->asker[class];
    return NO_VERTEX;
}

Fault trace_fault(const Analysis *analysis, int demand) {
    Fault fault = {.demand = demand, .path = path_to(analysis, demand)};
    fault.origin = fault.path.items[0];
    fault.weakness = weakness_of(analysis, fault.origin);
    fault.barrier = find_barrier(analysis, fault.path);
    fault.rival = find_rival(analysis, &fault);
    return fault;
}
