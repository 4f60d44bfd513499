// The three steps of the class check, as tables beside the dependency graph. They leave the array graph alone, so they
// can also be run on classes that the program does not have, to see whether a remedy works.
#ifndef FB_TYPECHECK_CLASSES_ANALYSIS_H
#define FB_TYPECHECK_CLASSES_ANALYSIS_H

#include "typecheck/classes/search.h"

// What the paths forward from a vertex ask for.
typedef struct {
    // By class, the vertex that makes the nearest such path ask for it, or NO_VERTEX. That is the name with the
    // strongest class on the path, or an output with none. Paths under FB_CLASS_NONE do not count.
    int asker[FB_CLASS_EXACT + 1];
    bool is_stopped; // the paths end at stops; otherwise there is no such path, and they end at asserts or unused names
} Asks;

typedef struct {
    const Dependencies *graph;
    uint8_t *written; // the FbClass demanded of each vertex; one on an operation stands for a declaration around it

    Asks *asks; // from heal()

    uint8_t *inferred;  // an FbClass, from infer()
    uint8_t *grounding; // an FbGrounding, from infer()

    Vertices faults; // from blame(): the demands that fail, less those that fail only through another of these
    int *cause;      // of a vertex that is too weak, the one before it on a shortest path from an origin at fault
} Analysis;

// Why an origin is too weak. A demand that reads several kinds is blamed on the first of them.
typedef enum {
    WEAKNESS_MOMENT, // this and the next are `ungrounded`, and their origins are the graph's `loose`
    WEAKNESS_UNBLESSED,
    WEAKNESS_WORKERS,
    WEAKNESS_DISAGREEMENT, // free, since its paths disagree; the only kind that is an `escape`
    WEAKNESS_FREE,         // free, since no path asks for more
    WEAKNESS_TREE,
    WEAKNESS_NONE,
} Weakness;

static inline bool is_ungrounded(Weakness weakness) { return weakness <= WEAKNESS_UNBLESSED; }

// Whether the origin is an operation, which another order would make stronger.
static inline bool is_of_order(Weakness weakness) { return weakness > WEAKNESS_WORKERS; }

// Starts with the classes that the program has.
Analysis *analysis_new(const Dependencies *graph);
void analysis_run(Analysis *analysis);

void heal(Analysis *analysis);
bool is_stop(const Analysis *analysis, int vertex); // a declaration with a class, or an output
bool paths_disagree(const Analysis *analysis, int vertex);
Order chosen_order(const Analysis *analysis, int operation);

void infer(Analysis *analysis);
FbClass contribution(const Analysis *analysis, int origin);
static inline bool demand_fails(const Analysis *analysis, int vertex) {
    if (analysis->written[vertex] > FB_CLASS_APPROX && analysis->grounding[vertex] != FB_GROUNDED) return true;
    return analysis->inferred[vertex] < analysis->written[vertex];
}

// A failed demand, and the way to it from the origin that it is blamed on.
typedef struct {
    Weakness weakness;
    int origin, demand;
    Vertices path; // from `origin` to `demand`
    int barrier;   // the first stop before the demand, which hides it from the origin; or NO_VERTEX
    int rival;     // an asker away from the path that kept the origin from being healed; or NO_VERTEX
} Fault;

void blame(Analysis *analysis);
Fault trace_fault(const Analysis *analysis, int demand);

#endif
