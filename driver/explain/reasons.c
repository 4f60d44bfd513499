// Says why each operation has its order. The class check knows which demands asked for it. What is left to tell is
// whether the operation was *healed*: strengthened though it lies outside the right-hand side of every such demand.
//
// A right-hand side includes the functions that it calls. So from each demand the graph is walked back, through those
// functions, until it meets a value that the text around the demand made before the right-hand side began.
#include "driver/explain/survey.h"

// False if there is none, as for an output, or for the value that a var has after a loop.
static bool find_right_side(const Survey *survey, const Node *demand, Span *side) {
    const Outline *outline = survey->explanation->outline;
    const Binding *binding = demand->name.binding;
    switch (binding->kind) {
    case BINDING_OUTPUT: return false;
    case BINDING_PARAMETER: *side = binding->demand; return true;
    case BINDING_RESULT: *side = outline_function_at(outline, binding->name_span)->body->span; return true;
    case BINDING_ASSERT: *side = binding->statement; return true;
    case BINDING_DECLARATION: *side = demand->span; return outline_is_assignment(outline, demand->span);
    }
    return false;
}

static bool is_made_outside(const Survey *survey, int vertex, Span side) {
    const Binding *binding = binding_at(survey->graph, vertex);
    Span span = binding ? binding->name_span : survey->graph->nodes[vertex]->span;
    if (span_covers(side, span)) return false;
    const FunctionSyntax *function = outline_function_at(survey->explanation->outline, span);
    return !function || span_covers(function->span, side);
}

static void claim_operations(Survey *survey, int demand) {
    Span side;
    if (!find_right_side(survey, survey->graph->nodes[demand], &side)) return;
    int walk = survey_new_walk(survey);
    Vertices pending = {0};
    survey_push_reads(survey, walk, demand, &pending);
    while (pending.count) {
        int vertex = pending.items[--pending.count];
        if (!survey->graph->nodes[vertex]) continue;
        if (is_stop(survey->analysis, vertex) || is_made_outside(survey, vertex, side)) continue;
        Item *operation = survey->seats[vertex].origin;
        if (operation && operation->reason == REASON_HEALED && operation->class == survey->analysis->written[demand]) {
            operation->reason = REASON_DEMANDED;
            operation->askers.items[0] = survey->seats[demand].value;
        }
        survey_push_reads(survey, walk, vertex, &pending);
    }
}

// Takes every strengthened operation to be healed, until a demand claims it.
static Reason first_reason(const Survey *survey, Item *operation) {
    const Node *node = operation->nodes.items[0];
    if (node->compound->is_dialled) return REASON_DIAL;
    const Asks *asks = &survey->analysis->asks[node->id];
    for (FbClass class = FB_CLASS_APPROX; class <= FB_CLASS_EXACT; class ++)
        if (asks->asker[class] != NO_VERTEX) PUSH(operation->askers, survey->seats[asks->asker[class]].value);

    if (operation->askers.count > 1) return REASON_DISAGREEMENT;
    if (operation->order != ORDER_FREE) return REASON_HEALED;
    return operation->askers.count && operation->askers.items[0]->demand ? REASON_DEMANDED : REASON_NO_DEMAND;
}

void find_reasons(Survey *survey) {
    for (int i = 0; i < survey->items.count; i++) {
        Item *item = survey->items.items[i];
        if (item->kind == ITEM_OPERATION) item->reason = first_reason(survey, item);
    }
    Vertices names = survey->graph->names;
    for (int i = 0; i < names.count; i++)
        if (survey->analysis->written[names.items[i]] > FB_CLASS_APPROX) claim_operations(survey, names.items[i]);
}
