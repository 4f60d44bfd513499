// Searching the dependency graph, along its edges in either direction.
#ifndef FB_TYPECHECK_CLASSES_SEARCH_H
#define FB_TYPECHECK_CLASSES_SEARCH_H

#include "typecheck/classes/reads.h"

// A breadth-first search, which may be resumed from further starts and never visits a vertex twice.
typedef struct {
    const Edges *edges;
    int *came_from;                                 // NO_VERTEX until a vertex is visited; a start comes from itself
    bool (*halts)(const void *context, int vertex); // visit it but go no further, unless it is a start; may be NULL
    const void *context;
    int *queue; // what has been visited, in order
    int visited_count;
} Search;

Search search_new(const Dependencies *graph, const Edges *edges);

// Returns the vertices that this call visited, the starts and then the nearest first.
Vertices search_from(Search *search, Vertices starts);
Vertices search_from_one(Search *search, int start);

static inline bool search_has_visited(const Search *search, int vertex) {
    return search->came_from[vertex] != NO_VERTEX;
}

#endif
