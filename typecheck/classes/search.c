// One queue, with room for every vertex, serves all the calls on a search. Each call's answer is the part that it
// added.
#include "typecheck/classes/search.h"

#include "support/memory.h"

Search search_new(const Dependencies *graph, const Edges *edges) {
    size_t bytes = sizeof(int) * (size_t)(graph->count + 1);
    Search search = {.edges = edges, .came_from = allocate_bytes(bytes), .queue = allocate_bytes(bytes)};
    for (int vertex = 0; vertex < graph->count; vertex++) search.came_from[vertex] = NO_VERTEX;
    return search;
}

static void visit(Search *search, Vertices *visited, int vertex, int from) {
    if (search_has_visited(search, vertex)) return;
    search->came_from[vertex] = from;
    visited->items[visited->count++] = vertex;
}

Vertices search_from(Search *search, Vertices starts) {
    Vertices visited = {.items = search->queue + search->visited_count};
    for (int i = 0; i < starts.count; i++) visit(search, &visited, starts.items[i], starts.items[i]);

    int start_count = visited.count;
    for (int i = 0; i < visited.count; i++) {
        int vertex = visited.items[i];
        if (i >= start_count && search->halts && search->halts(search->context, vertex)) continue;
        for (int edge = search->edges->first[vertex]; edge < search->edges->first[vertex + 1]; edge++)
            visit(search, &visited, search->edges->targets[edge], vertex);
    }
    search->visited_count += visited.count;
    visited.capacity = visited.count;
    return visited;
}

Vertices search_from_one(Search *search, int start) { return search_from(search, (Vertices){&start, 1, 1}); }
