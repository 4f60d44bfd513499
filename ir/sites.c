// Turns the graph's failures into the runtime's table of sites.
#include "ir/sites.h"

#include "support/diagnostics.h"
#include "support/memory.h"

static int site_of(Sites *sites, const void *key, const Failure *failure, const FbType *types) {
    const int *known = map_get(&sites->known, key);
    if (known) return *known;

    FbSite site = {.status = failure->status, .code = failure->code, .message = failure->message};
    site.text = failure->text ? failure->text : "";
    site.place = span_place(failure->span);
    site.excerpt = span_excerpt(failure->span);
    for (int i = 0; i < FB_SITE_VALUES; i++) site.types[i] = types ? types[i] : FB_I64;

    int position = sites->list.count;
    PUSH(sites->list, site);
    map_put(&sites->known, key, duplicate(&position, sizeof position));
    return position;
}

int site_of_check(Sites *sites, const Node *check) {
    FbType types[FB_SITE_VALUES];
    for (int i = 0; i < FB_SITE_VALUES; i++)
        types[i] = 2 + i < check->operand_count ? check->operands[2 + i]->type : FB_I64;
    return site_of(sites, check->failure, check->failure, types);
}

int site_of_ragged(Sites *sites, const Node *generate) {
    return site_of(sites, generate->compound->ragged, generate->compound->ragged, NULL);
}

int site_of_memory(Sites *sites, const Node *node) {
    Failure failure = {node->span, FB_RUN_FAILED, "memory", "out of memory: there is no room for this array",
                       NULL,       false};
    return site_of(sites, node, &failure, NULL);
}

FbProgram describe_program(const Graph *graph, const Sites *sites) {
    return (FbProgram){.path = graph->path,
                       .inputs = graph->inputs.items,
                       .input_count = graph->inputs.count,
                       .outputs = graph->outputs.items,
                       .output_count = graph->outputs.count,
                       .sites = sites->list.items,
                       .site_count = sites->list.count};
}
