// Step 2: infer each value's class, which is the weakest contribution among all that it reads. Whatever can be reached
// from an approx origin is approx, the rest of what can be reached from a replay origin is replay, and all else is
// exact. Reaching is its own fixed point, so loops need nothing more. Written classes play no part.
//
// Grounding spreads in the same way, and apart from the class: the maximum of an unblessed source is still exact.
#include "typecheck/classes/analysis.h"

#include <string.h>

FbClass contribution(const Analysis *analysis, int origin) {
    if (analysis->graph->nodes[origin]->op == OP_WORKERS) return FB_CLASS_APPROX;
    Order order = chosen_order(analysis, origin);
    return order == ORDER_FREE ? FB_CLASS_APPROX : order == ORDER_TREE ? FB_CLASS_REPLAY : FB_CLASS_EXACT;
}

static void infer_grounding(Analysis *analysis) {
    const Dependencies *graph = analysis->graph;
    memset(analysis->grounding, FB_GROUNDED, (size_t)graph->count);
    if (graph->loose.count == 0) return;

    Search search = search_new(graph, &graph->readers);
    for (FbGrounding grounding = FB_READS_THE_MOMENT; grounding != FB_GROUNDED; grounding--) {
        Vertices origins = {0};
        for (int i = 0; i < graph->loose.count; i++)
            if (own_grounding(graph, graph->loose.items[i]) == grounding) PUSH(origins, graph->loose.items[i]);

        Vertices reached = search_from(&search, origins);
        for (int i = 0; i < reached.count; i++) analysis->grounding[reached.items[i]] = (uint8_t)grounding;
    }
}

void infer(Analysis *analysis) {
    infer_grounding(analysis);
    const Dependencies *graph = analysis->graph;
    memset(analysis->inferred, FB_CLASS_EXACT, (size_t)graph->count);

    Search search = search_new(graph, &graph->readers);
    for (FbClass class = FB_CLASS_APPROX; class < FB_CLASS_EXACT; class ++) {
        Vertices origins = {0};
        for (int i = 0; i < graph->origins.count; i++)
            if (contribution(analysis, graph->origins.items[i]) == class) PUSH(origins, graph->origins.items[i]);

        Vertices reached = search_from(&search, origins);
        for (int i = 0; i < reached.count; i++) analysis->inferred[reached.items[i]] = (uint8_t)class;
    }
}
