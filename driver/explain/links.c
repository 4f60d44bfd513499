// Finds the items that each item reads directly, and marks the paths to rejected demands.
//
// The dependency graph is walked back as far as the nearest items, which finds everything that can weaken a class. But
// a constant, or a second name for an exact value, has no vertex of its own. Those are found in the text instead: an
// item reads the ones that its definition mentions, there or in the functions that it calls.
#include "driver/explain/survey.h"
#include "support/diagnostics.h"
#include "support/memory.h"
#include "typecheck/classes/spelling.h"

#include <stdlib.h>

static bool has_vertex(const Survey *survey, const Item *item) {
    if (item->kind >= ITEM_OPERATION) return true;
    for (int i = 0; i < item->nodes.count; i++)
        if (survey->seats[item->nodes.items[i]->id].value == item) return true;
    return false;
}

typedef struct {
    Survey *survey;
    bool *has_vertex; // by position among the survey's items
    Item *reader;
    int walk;
    Items mentioned;
    VECTOR(Definition *) definitions;
    Vertices pending;
} Linker;

static bool is_seated(const Linker *linker, const Item *item) {
    return linker->has_vertex[item->id - linker->survey->items.items[0]->id];
}

static void add_link(Linker *linker, Item *from) {
    if (from == linker->reader || from->linked == linker->walk) return;
    from->linked = linker->walk;
    PUSH(linker->reader->reads, (Link){.from = from});
}

// A name means its latest expansion before the reader, with all its parts.
static void mention_items(Linker *linker, const Definition *definition) {
    int low = 0, high = definition->items.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (definition->items.items[middle]->first_time <= linker->reader->last_time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || definition->items.items[low - 1]->id < linker->survey->items.items[0]->id) return;

    int first = low - (definition->items.items[low - 1]->part ? definition->items.items[low - 1]->part : 1);
    for (int i = first; i < low; i++) {
        // A pattern takes the tuple apart, and each of its names has one part.
        if (plain(definition->items.items[i]->nodes.items[0]) != plain(linker->reader->nodes.items[0])) continue;
        first = i;
        low = i + 1;
    }
    for (int i = first; i < low; i++) {
        definition->items.items[i]->mentioned = linker->walk;
        PUSH(linker->mentioned, definition->items.items[i]);
    }
}

static void find_mentions(Linker *linker) {
    const Item *reader = linker->reader;
    Outline *outline = linker->survey->explanation->outline;
    linker->mentioned.count = 0;
    Definition *start = (reader->kind >= ITEM_OPERATION ? outline_call : outline_name)(outline, reader->span);
    start->visit = linker->walk;
    PUSH(linker->definitions, start);
    while (linker->definitions.count) {
        const Definition *definition = linker->definitions.items[--linker->definitions.count];
        for (int i = 0; i < definition->mentions.count; i++) {
            Definition *read = definition->mentions.items[i];
            if (read->visit == linker->walk) continue;
            read->visit = linker->walk;
            if (read->items.count)
                mention_items(linker, read);
            else
                PUSH(linker->definitions, read);
        }
    }
}

// Equal arithmetic is one node, so two declarations may share a vertex though neither reads the other.
static bool may_coincide(const Item *reader, const Node *node) {
    bool is_shared = op_is_scalar(node->op) || node->op == OP_CALL || node->op == OP_INDEX;
    return is_shared && (reader->kind == ITEM_DECLARATION || reader->kind == ITEM_VAR);
}

static void start_from(Linker *linker, const Node *node) {
    const Item *reader = linker->reader;
    const Seat *seat = &linker->survey->seats[node->id];
    bool is_first = seat->origin == reader || seat->value == reader;
    if (is_first && seat->origin && seat->origin != reader)
        add_link(linker, seat->origin);
    else if (is_first || (may_coincide(reader, node) && seat->value && seat->value->mentioned != linker->walk &&
                          seat->renamed != linker->walk))
        survey_push_reads(linker->survey, linker->walk, node->id, &linker->pending);
    else if (!is_constant(node))
        PUSH(linker->pending, node->id);
}

static void follow_graph(Linker *linker) {
    Survey *survey = linker->survey;
    const Item *reader = linker->reader;
    for (int i = 0; i < reader->nodes.count; i++) start_from(linker, reader->nodes.items[i]);
    while (linker->pending.count) {
        int vertex = linker->pending.items[--linker->pending.count];
        const Seat *seat = &survey->seats[vertex];
        Item *found = seat->value ? seat->value : seat->origin;
        if (seat->is_plain) continue;
        if (!found || (found == reader && reader->kind < ITEM_OPERATION && !seat->origin))
            survey_push_reads(survey, linker->walk, vertex, &linker->pending);
        else if (seat->renamed != linker->walk || found->mentioned == linker->walk)
            add_link(linker, found);
    }
}

static void link_item(Linker *linker) {
    Item *reader = linker->reader;
    find_mentions(linker);
    for (int i = 0; i < linker->mentioned.count; i++) {
        Item *item = linker->mentioned.items[i];
        if (is_seated(linker, item)) continue;
        add_link(linker, item);
        linker->survey->seats[item->nodes.items[0]->id].renamed = linker->walk;
    }
    follow_graph(linker);
    if (is_seated(linker, reader) && reader->reads.count) return;

    // What is weaker may be mentioned and yet not read, as in `len(x)`.
    for (int i = 0; i < linker->mentioned.count; i++) {
        Item *item = linker->mentioned.items[i];
        if (item->class == FB_CLASS_EXACT && !item->grounding) add_link(linker, item);
    }
}

// Readers are made after what they read, so one pass backwards carries a top-level name into all its calls.
static void find_users(Items items) {
    for (int i = items.count - 1; i >= 0; i--) {
        const Item *reader = items.items[i];
        const Item *user = reader->function || reader->kind >= ITEM_OPERATION ? reader->user : reader;
        for (int k = 0; user && k < reader->reads.count; k++) reader->reads.items[k].from->user = user;
    }
}

void link_items(Survey *survey) {
    Items items = survey->items;
    Linker linker = {.survey = survey, .has_vertex = allocate_bytes(sizeof(bool) * (size_t)(items.count + 1))};
    for (int i = 0; i < items.count; i++) linker.has_vertex[i] = has_vertex(survey, items.items[i]);
    for (int i = 0; i < items.count; i++) {
        if (items.items[i]->kind == ITEM_LENGTH) continue; // it reads its input
        linker.reader = items.items[i];
        linker.walk = survey_new_walk(survey);
        link_item(&linker);
    }
    find_users(items);
}

// ---- Rejected paths

static void mark_link(Item *from, Item *reader) {
    for (int i = 0; i < reader->reads.count; i++) {
        if (reader->reads.items[i].from != from) continue;
        reader->reads.items[i].is_rejected = true;
        return;
    }
    PUSH(reader->reads, (Link){from, true});
}

static void extend_path(Items *path, Item *item) {
    if (!item || (path->count && LAST(*path) == item)) return;
    item->is_rejected = true;
    if (path->count) mark_link(LAST(*path), item);
    PUSH(*path, item);
}

static Item *input_behind(const Survey *survey, const Node *length) {
    int position = length->input.position;
    for (int i = 0; i < survey->items.count; i++)
        if (survey->items.items[i]->kind <= ITEM_SOURCE && position-- == 0) return survey->items.items[i];
    return NULL;
}

static Rejection rejection_at(const Survey *survey, int demand) {
    Fault fault = trace_fault(survey->analysis, demand);
    Code code = is_ungrounded(fault.weakness)             ? CODE_UNGROUNDED
                : fault.weakness == WEAKNESS_DISAGREEMENT ? CODE_ESCAPE
                                                          : CODE_POISON;
    Rejection rejection = {.code = code_name(code)};
    const Node *origin = survey->graph->nodes[fault.origin];
    if (origin->op == OP_INPUT_LENGTH || origin->op == OP_INPUT)
        extend_path(&rejection.path, input_behind(survey, origin));
    for (int i = 0; i < fault.path.count; i++) {
        const Seat *seat = &survey->seats[fault.path.items[i]];
        extend_path(&rejection.path, seat->origin);
        extend_path(&rejection.path, seat->value);
    }
    return rejection;
}

typedef struct {
    const Binding *binding;
    int position; // among the faults
} Demand;

static int compare_faults(const void *left, const void *right) {
    const Demand *a = left, *b = right;
    int order = compare_demands(a->binding, b->binding);
    return order ? order : a->position - b->position;
}

// As with the errors, there is one for each demand in the text, and no more than MAX_ERRORS.
void trace_rejections(Survey *survey) {
    Explanation *explanation = survey->explanation;
    Vertices faults = survey->analysis->faults;
    Demand *demands = NEW_ARRAY(Demand, faults.count + 1);
    for (int i = 0; i < faults.count; i++) demands[i] = (Demand){binding_at(survey->graph, faults.items[i]), i};
    qsort(demands, (size_t)faults.count, sizeof *demands, compare_faults);

    for (int i = 0; i < faults.count && explanation->rejections.count < MAX_ERRORS; i++) {
        if (i > 0 && compare_demands(demands[i - 1].binding, demands[i].binding) == 0) continue;
        PUSH(explanation->rejections, rejection_at(survey, faults.items[demands[i].position]));
    }
}
