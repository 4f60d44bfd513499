// Finds a remedy by trying it. Whether writing a class helps is not a local question: the declaration may be in a
// function that other calls need at another class, the statement may declare other values too, and the new class is a
// demand of its own. So each candidate is written into a copy of the program's classes, the three steps run again, and
// the first one that repairs the demand and breaks nothing is offered. Candidates, from the least change to the most:
//
//   1. the one declaration on the fault's path that holds the shared value, or the weaker class;
//   2. the first declaration on each path from every operation that is too weak for the demand;
//   3. the declarations and outputs where those paths stop;
//   4. a new declaration around each of those operations;
//   5. the dial on each, which cannot fail, and is last because the serial order is the slowest.
//
// Their number is fixed and so is that of the errors shown, which keeps the whole check linear. Even so, a graph of
// millions of nodes with many errors would take too long, so past MOST_EFFORT only the dial is offered.
#include "typecheck/classes/remedy.h"

#include "support/map.h"
#include "typecheck/classes/spelling.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EFFORT = 4000000 };

typedef struct {
    const Analysis *analysis; // of the program as it is
    const Fault *fault;
    Workbench *bench;
    Search upstream;  // has visited what the demand reads
    Vertices weak;    // the operations among that which are too weak for it
    FbClass ambition; // the strongest demand on anything that reads the origin at fault
} Repair;

// The text that a change to this name or operation would touch. All expansions of a function share it.
static Span place_of(const Dependencies *graph, int vertex) {
    const Binding *binding = binding_at(graph, vertex);
    return binding ? binding->statement : graph->nodes[vertex]->span;
}

static const void *place_key(const Dependencies *graph, int vertex) {
    Span span = place_of(graph, vertex);
    return span.source->text + span.begin;
}

static bool is_writable(const Dependencies *graph, int vertex) {
    const Binding *binding = binding_at(graph, vertex);
    return binding && takes_a_class(binding);
}

static bool may_try(const Repair *repair) { return repair->bench->effort < MOST_EFFORT; }

// Writes `class` wherever the text of one of `places` is expanded, and runs the three steps on the outcome.
static void rewrite(Repair *repair, Vertices places, FbClass class, bool weakens) {
    const Dependencies *graph = repair->analysis->graph;
    Map chosen = {0};
    for (int i = 0; i < places.count; i++)
        map_put(&chosen, place_key(graph, places.items[i]), graph->nodes[places.items[i]]);

    uint8_t *written = repair->bench->changed->written;
    memcpy(written, repair->analysis->written, (size_t)graph->count);
    Vertices expansions = binding_at(graph, places.items[0]) ? graph->names : graph->origins;
    for (int i = 0; i < expansions.count; i++) {
        int vertex = expansions.items[i];
        if (!map_get(&chosen, place_key(graph, vertex))) continue;
        if (weakens || written[vertex] < class) written[vertex] = (uint8_t)class;
    }
    analysis_run(repair->bench->changed);
    repair->bench->effort += graph->count;
}

// One error stands for every vertex of its demand, so its remedy must repair them all.
static bool is_same_demand(const Repair *repair, int vertex) {
    const Dependencies *graph = repair->analysis->graph;
    return compare_demands(binding_at(graph, vertex), binding_at(graph, repair->fault->demand)) == 0;
}

// Other demands that already failed may go on failing, since each has an error of its own or is behind one.
static bool is_repaired(const Repair *repair) {
    const Analysis *before = repair->analysis, *after = repair->bench->changed;
    for (int i = 0; i < after->faults.count; i++) {
        int vertex = after->faults.items[i];
        bool is_new = !demand_fails(before, vertex) || after->written[vertex] != before->written[vertex];
        if (is_new || is_same_demand(repair, vertex)) return false;
    }
    return true;
}

typedef struct {
    Span span;
    int vertex;
} Place;

static int compare_places(const void *first, const void *second) {
    return compare_spans(((const Place *)first)->span, ((const Place *)second)->span);
}

// One vertex for each piece of text that has less than `class`.
static Vertices places_below(const Analysis *analysis, Vertices vertices, FbClass class) {
    VECTOR(Place) places = {0};
    Map seen = {0};
    for (int i = 0; i < vertices.count; i++) {
        int vertex = vertices.items[i];
        const void *key = place_key(analysis->graph, vertex);
        if (analysis->written[vertex] >= class || map_get(&seen, key)) continue;
        map_put(&seen, key, analysis->graph->nodes[vertex]);
        PUSH(places, (Place){place_of(analysis->graph, vertex), vertex});
    }
    if (places.count) qsort(places.items, (size_t)places.count, sizeof(Place), compare_places);

    Vertices sorted = {0};
    for (int i = 0; i < places.count; i++) PUSH(sorted, places.items[i].vertex);
    return sorted;
}

// The stronger class comes first: where two demands share a value, the remedy for one then serves the other too.
static bool try_writing(Repair *repair, RemedyKind kind, Vertices vertices, Remedy *remedy) {
    for (FbClass class = repair->ambition; class >= repair->analysis->written[repair->fault->demand]; class --) {
        Vertices places = places_below(repair->analysis, vertices, class);
        if (!places.count || !may_try(repair)) continue;
        rewrite(repair, places, class, false);
        if (!is_repaired(repair)) continue;
        *remedy = (Remedy){.kind = kind, .class = class, .places = places};
        return true;
    }
    return false;
}

// For an escape, the last declaration before the paths part; otherwise the barrier.
static Vertices place_on_path(const Repair *repair) {
    const Analysis *analysis = repair->analysis;
    const Fault *fault = repair->fault;
    int found = fault->barrier;
    for (int i = 0; i < fault->path.count && !is_stop(analysis, fault->path.items[i]); i++) {
        int vertex = fault->path.items[i];
        if (is_writable(analysis->graph, vertex) && paths_disagree(analysis, vertex)) found = vertex;
    }
    Vertices places = {0};
    if (found != NO_VERTEX) PUSH(places, found);
    return places;
}

static bool halts_at_stop(const void *analysis, int vertex) { return is_stop(analysis, vertex); }

static bool halts_at_declaration(const void *analysis, int vertex) {
    return is_stop(analysis, vertex) || is_writable(((const Analysis *)analysis)->graph, vertex);
}

// Where the paths from the weak operations first halt, less the names that neither the demand nor any stop reads.
static Vertices places_across_paths(const Repair *repair, bool (*halts)(const void *analysis, int vertex)) {
    const Analysis *analysis = repair->analysis;
    Search search = search_new(analysis->graph, &analysis->graph->readers);
    search.halts = halts;
    search.context = analysis;

    Vertices reached = search_from(&search, repair->weak), places = {0};
    for (int i = 0; i < reached.count; i++) {
        int vertex = reached.items[i];
        bool matters = analysis->asks[vertex].is_stopped || search_has_visited(&repair->upstream, vertex);
        if (matters && halts(analysis, vertex) && is_writable(analysis->graph, vertex)) PUSH(places, vertex);
    }
    return places;
}

// What lies behind another fault is that fault's to repair.
static void find_weak_operations(Repair *repair) {
    const Analysis *analysis = repair->analysis;
    const Dependencies *graph = analysis->graph;
    int demand = repair->fault->demand;
    repair->upstream = search_new(graph, &graph->reads);
    Vertices own = {0};
    for (int i = 0; i < analysis->faults.count; i++) {
        int vertex = analysis->faults.items[i];
        if (is_same_demand(repair, vertex))
            PUSH(own, vertex);
        else
            repair->upstream.came_from[vertex] = vertex;
    }
    search_from(&repair->upstream, own);

    for (int i = 0; i < graph->origins.count; i++) {
        int origin = graph->origins.items[i];
        if (search_has_visited(&repair->upstream, origin) && contribution(analysis, origin) < analysis->written[demand])
            PUSH(repair->weak, origin);
    }
}

static FbClass strongest_reader(const Analysis *analysis, int origin) {
    Search search = search_new(analysis->graph, &analysis->graph->readers);
    Vertices readers = search_from_one(&search, origin);
    FbClass strongest = FB_CLASS_NONE;
    for (int i = 0; i < readers.count; i++)
        if (analysis->written[readers.items[i]] > strongest) strongest = analysis->written[readers.items[i]];
    return strongest;
}

static bool try_classes(Repair *repair, Remedy *remedy) {
    repair->ambition = strongest_reader(repair->analysis, repair->fault->origin);
    return try_writing(repair, REMEDY_CLASS, place_on_path(repair), remedy) ||
           try_writing(repair, REMEDY_CLASS, places_across_paths(repair, halts_at_declaration), remedy) ||
           try_writing(repair, REMEDY_CLASS, places_across_paths(repair, halts_at_stop), remedy) ||
           try_writing(repair, REMEDY_DECLARE, repair->weak, remedy);
}

static Remedy strengthen(Repair *repair) {
    find_weak_operations(repair);
    Remedy remedy;
    if (may_try(repair) && try_classes(repair, &remedy)) return remedy;
    Vertices places = places_below(repair->analysis, repair->weak, FB_CLASS_EXACT);
    return (Remedy){.kind = REMEDY_DIAL, .class = FB_CLASS_EXACT, .places = places};
}

// A weaker demand also asks less of the operations that it shares with other demands, which can leave those free.
static FbClass weaken(Repair *repair) {
    int demand = repair->fault->demand;
    if (binding_at(repair->analysis->graph, demand)->is_required || !may_try(repair)) return FB_CLASS_NONE;
    FbClass class = repair->fault->weakness == WEAKNESS_TREE ? FB_CLASS_REPLAY : FB_CLASS_APPROX;
    rewrite(repair, (Vertices){&demand, 1, 1}, class, true);
    return is_repaired(repair) ? class : FB_CLASS_NONE;
}

Remedy find_remedy(Workbench *bench, const Analysis *analysis, const Fault *fault) {
    if (!bench->changed) bench->changed = analysis_new(analysis->graph);
    Repair repair = {.analysis = analysis, .fault = fault, .bench = bench};
    Remedy remedy = is_of_order(fault->weakness) ? strengthen(&repair) : (Remedy){.kind = REMEDY_NONE};
    if (fault->weakness != WEAKNESS_DISAGREEMENT) remedy.weaker = weaken(&repair);
    return remedy;
}
