// The dependency graph that classes are checked on: which value reads which. A vertex is a node's id.
#ifndef FB_TYPECHECK_CLASSES_READS_H
#define FB_TYPECHECK_CLASSES_READS_H

#include "ir/graph.h"

enum { NO_VERTEX = -1 };

typedef VECTOR(int) Vertices;

// The edges from vertex `v` lead to targets[first[v]] up to targets[first[v + 1]].
typedef struct {
    int *first, *targets;
} Edges;

// A name's binding, with the parts of it that walks over the whole graph consult.
typedef struct {
    const Binding *binding; // NULL unless the vertex is one of `names`
    const char *text;       // equal names are one pointer
    BindingKind kind;
} Naming;

typedef struct {
    int count;
    Naming *namings;
    Node **nodes; // NULL for an id that is no vertex, such as a constant's
    Edges reads, readers;
    Vertices origins; // where anything weaker than exact starts: order-sensitive operations and `workers()`
    Vertices loose;   // where anything ungrounded starts: unblessed sources, their lengths, `clock()` and `entropy()`
    Vertices names;   // those with a binding, in the order of evaluation
    Vertices endings; // where a path that nothing carries further ends: the conditions of asserts, and unused names
    const FbInput *inputs;
} Dependencies;

Dependencies *dependencies_of(const Graph *graph);

// What the vertex itself takes from the world, whatever it reads.
FbGrounding own_grounding(const Dependencies *graph, int vertex);

// NULL unless the vertex is one of `names`.
static inline const Binding *binding_at(const Dependencies *graph, int vertex) {
    return graph->namings[vertex].binding;
}

#endif
