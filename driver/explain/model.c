// Makes the items of a program. The class check is run again for its tables, and the names are replayed in the order in
// which they were bound. links.c then finds what each item reads, and reasons.c why each operation has its order.
#include "driver/explain/survey.h"
#include "ir/bounds.h"
#include "support/memory.h"
#include "typecheck/resolve.h"

static Item *item_new(Survey *survey, ItemKind kind, const char *name, Span span) {
    Explanation *explanation = survey->explanation;
    Item *item = NEW(Item);
    *item = (Item){.kind = kind, .id = explanation->items.count, .span = span, .name = name, .class = FB_CLASS_EXACT};
    item->function = outline_function_name(explanation->outline, span);
    item->first_time = item->last_time = explanation->time;
    PUSH(explanation->items, item);
    PUSH(survey->items, item);
    return item;
}

// A var's class is that of its weakest value.
static void take_value(Survey *survey, Item *item, Node *node) {
    PUSH(item->nodes, node);
    item->last_time = survey->explanation->time;
    if (is_constant(node)) return;
    const Analysis *analysis = survey->analysis;
    if (analysis->inferred[node->id] < item->class) item->class = analysis->inferred[node->id];
    if (analysis->grounding[node->id] > item->grounding) item->grounding = analysis->grounding[node->id];
    item->is_unmet |= item->demand && demand_fails(analysis, node->id);

    Seat *seat = &survey->seats[node->id];
    if (!seat->value && !seat->is_plain) seat->value = item;
}

static void add_lengths(Survey *survey, Item *input, const TypeSyntax *type, const Node *array) {
    for (int axis = 0; axis < type->lengths.count; axis++) {
        Node *length = array->shape[axis];
        if (!type->lengths.items[axis].binds) continue;
        Name name = type->lengths.items[axis].expr->name;
        if (!name.symbol) continue;
        survey->seats[length->id].is_plain = !length->is_tainted;
        map_put(&survey->length_names, plain(length), (void *)name.text);

        Item *item = item_new(survey, ITEM_LENGTH, name.text, name.span);
        take_value(survey, item, length);
        PUSH(item->reads, (Link){.from = input});
        PUSH(outline_name(survey->explanation->outline, name.span)->items, item);
    }
}

static ItemKind kind_of(const Binding *binding, const Statement *input) {
    switch (binding->kind) {
    case BINDING_PARAMETER: return ITEM_PARAMETER;
    case BINDING_RESULT: return ITEM_RESULT;
    case BINDING_OUTPUT: return ITEM_OUTPUT;
    case BINDING_ASSERT: return ITEM_ASSERT;
    case BINDING_DECLARATION: break;
    }
    if (input) return input->kind == STATEMENT_SOURCE ? ITEM_SOURCE : ITEM_INPUT;
    return binding->is_var ? ITEM_VAR : ITEM_DECLARATION;
}

// `bound` holds the items of each Binding, one for each part.
static void add_value(Survey *survey, Map *bound, NamedValue named) {
    const Binding *binding = named.binding;
    Items *parts = map_get(bound, binding);
    if (!parts) map_put(bound, binding, parts = NEW(Items));
    Definition *definition = outline_name(survey->explanation->outline, binding->name_span);
    if (named.part == parts->count) {
        Item *item = item_new(survey, kind_of(binding, definition->input), binding->name, binding->name_span);
        item->demand = binding->class;
        item->is_required = binding->is_required;
        PUSH(*parts, item);
        if (named.part) {
            parts->items[0]->part = 1;
            item->part = named.part + 1;
        }
        // A function's name stands for its body, and not for the result of its last call.
        if (binding->kind != BINDING_RESULT) PUSH(definition->items, item);
    }
    Item *item = parts->items[named.part];
    take_value(survey, item, named.node);

    // A class stands on an array's lengths too, as name nodes of their own.
    for (int axis = 0; axis < named.node->rank; axis++) {
        const Node *length = named.node->shape[axis];
        if (length->op == OP_NAME && length->name.binding == binding) survey->seats[length->id].value = item;
    }
    if (!definition->input) return;
    item->written = definition->input->input.type;
    item->is_unblessed = item->kind == ITEM_SOURCE && !definition->input->input.blessed;
    add_lengths(survey, item, item->written, named.node);
}

// The `k` of `labels[n] of k` is shown as a length that reads all the inputs of its numbering.
static void link_count(Survey *survey, Item *input) {
    if (input->kind > ITEM_SOURCE || !input->written->of.symbol) return;
    const Definition *named = outline_name(survey->explanation->outline, input->written->of.symbol->span);
    if (named->items.count == 0) return;
    Item *count = named->items.items[0];
    if (binds_count(input->written)) {
        count->kind = ITEM_LENGTH;
        count->written = input->written;
        map_put(&survey->length_names, plain(count->nodes.items[0]), (void *)count->name);
    }
    if (count->kind == ITEM_LENGTH && count->written) PUSH(count->reads, (Link){.from = input});
}

static void add_origin(Survey *survey, Node *node) {
    bool is_operation = is_order_sensitive(node);
    if (!is_operation && node->op != OP_WORKERS && node->op != OP_CLOCK && node->op != OP_ENTROPY) return;
    Item *item = item_new(survey, is_operation ? ITEM_OPERATION : ITEM_READING, operation_name(node), node->span);
    PUSH(item->nodes, node);
    if (is_operation || node->op == OP_WORKERS) item->class = contribution(survey->analysis, node->id);
    if (is_operation) item->order = chosen_order(survey->analysis, node->id);
    item->grounding = own_grounding(survey->graph, node->id);
    survey->seats[node->id].origin = item;
    PUSH(outline_call(survey->explanation->outline, node->span)->items, item);
}

// Nodes are numbered as they are made, so an operation takes its turn before the first name of a later node.
static void add_items(Survey *survey, const Graph *graph) {
    Map bound = {0};
    int next = 0;
    for (int i = 0; i <= graph->names.count; i++) {
        int end = i < graph->names.count ? graph->names.items[i].node->id + 1 : graph->node_count;
        survey->explanation->time++;
        for (; next < end; next++)
            if (survey->graph->nodes[next]) add_origin(survey, survey->graph->nodes[next]);
        survey->explanation->time++;
        if (i < graph->names.count) add_value(survey, &bound, graph->names.items[i]);
    }
}

static void give_type(const Survey *survey, Item *item) {
    const Node *first = item->nodes.items[0];
    item->type = first->type;
    item->rank = first->rank;
    item->lengths = NEW_ARRAY(const char *, item->rank + 1);
    for (int axis = 0; axis < item->rank; axis++) {
        bool is_steady = true;
        for (int i = 1; i < item->nodes.count; i++)
            is_steady &= known_equal(first->shape[axis], item->nodes.items[i]->shape[axis]);
        item->lengths[axis] = is_steady ? length_text(survey, first->shape[axis]) : "?";
    }
}

void survey_push_reads(Survey *survey, int walk, int vertex, Vertices *pending) {
    const Edges *reads = &survey->graph->reads;
    for (int edge = reads->first[vertex + 1] - 1; edge >= reads->first[vertex]; edge--) {
        int read = reads->targets[edge];
        if (survey->seats[read].visit == walk) continue;
        survey->seats[read].visit = walk;
        PUSH(*pending, read);
    }
}

// A function that is checked on its own is shown only if it is rejected there, since no such expansion ever runs.
static void survey_graph(Explanation *explanation, const Graph *graph, bool is_trial) {
    Analysis *analysis = analysis_new(dependencies_of(graph));
    analysis_run(analysis);
    if (is_trial && analysis->faults.count == 0) return;

    Survey survey = {explanation, analysis, analysis->graph, NEW_ARRAY(Seat, graph->node_count + 1), {0}, {0}};
    add_items(&survey, graph);
    for (int i = 0; i < survey.items.count; i++) {
        Item *item = survey.items.items[i];
        item->is_trial = is_trial;
        if (is_trial && item->kind == ITEM_OUTPUT) item->kind = ITEM_RESULT;
        give_type(&survey, item);
        link_count(&survey, item);
    }
    link_items(&survey);
    trace_rejections(&survey);
    find_reasons(&survey);
}

Explanation *explanation_of(const Module *module, Elaboration graphs, bool is_rejected) {
    Explanation *explanation = NEW(Explanation);
    *explanation = (Explanation){.source = module->source, .is_rejected = is_rejected, .outline = outline_of(module)};
    survey_graph(explanation, graphs.program, false);
    for (int i = 0; is_rejected && i < graphs.trials.count; i++)
        survey_graph(explanation, graphs.trials.items[i], true);
    return explanation;
}
