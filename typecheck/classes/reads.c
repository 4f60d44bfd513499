// Builds the dependency graph from the array graph. A value reads what can change it, which is less than what must be
// computed before it: a check gives its value whatever it tested, and the results of one `if` or loop do not read each
// other. So a compound with results is no vertex, and each result has its own edges into the compound's regions.
//
// The array graph also holds values that the program never wrote, such as the comparison behind a bounds check. They
// lead nowhere, and a path that ended at one could ask for less than the program's own paths do. That is why endings
// are picked out here, and are not simply the vertices without a reader.
#include "typecheck/classes/reads.h"

#include "support/map.h"
#include "support/memory.h"
#include "typecheck/classes/search.h"

#include <stdlib.h>

// A gradient's read of a value that its function made or read.
typedef struct {
    int reader, value;
    const Stretch *function;
} Recall;

typedef struct {
    Dependencies *graph;
    Vertices readers, values; // an edge for each position
    Vertices asserted;
    VECTOR(Recall) recalls;
} Builder;

static int *new_integers(int count) { return allocate_bytes(sizeof(int) * (size_t)count); }

static void add_vertex(Builder *builder, Node *node) { builder->graph->nodes[node->id] = node; }

static void add_read(Builder *builder, const Node *reader, const Node *value) {
    if (is_constant(value)) return;
    PUSH(builder->readers, reader->id);
    PUSH(builder->values, value->id);
}

static void add_operand_reads(Builder *builder, const Node *reader, const Node *node) {
    for (int i = 0; i < node->operand_count; i++) add_read(builder, reader, node->operands[i]);
}

static void add_index(Builder *builder, const Region *region) {
    add_vertex(builder, region->params.items[0]);
    add_read(builder, region->params.items[0], region->bound);
}

static void add_nest(Builder *builder, Node *node) {
    const Compound *compound = node->compound;
    for (int i = 0; i < compound->region_count; i++) add_index(builder, compound->regions[i]);

    Nodes yielded = last_region(node)->results;
    if (node->op == OP_GENERATE) {
        for (int i = 0; i < compound->results.count; i++) {
            add_operand_reads(builder, compound->results.items[i], node);
            add_read(builder, compound->results.items[i], yielded.items[i]);
        }
        return;
    }
    add_vertex(builder, node);
    add_operand_reads(builder, node, node);
    for (int i = 0; i < yielded.count; i++) add_read(builder, node, yielded.items[i]);
}

static void add_branch(Builder *builder, const Node *node) {
    const Compound *compound = node->compound;
    for (int i = 0; i < compound->results.count; i++) {
        const Node *result = compound->results.items[i];
        add_read(builder, result, node->operands[0]);
        add_read(builder, result, compound->regions[0]->results.items[i]);
        add_read(builder, result, compound->regions[1]->results.items[i]);
    }
}

static void add_loop(Builder *builder, const Node *node) {
    const Region *body = node->compound->regions[0];
    int first = node->op == OP_FOR ? 1 : 0; // of the initial values among the operands, and the carried parameters
    const Node *control = node->op == OP_FOR ? node->operands[0] : LAST(body->results);
    if (node->op == OP_FOR) add_index(builder, body);

    for (int i = 0; i < node->compound->results.count; i++) {
        Node *inside = body->params.items[first + i];
        add_vertex(builder, inside);
        const Node *readers[] = {inside, node->compound->results.items[i]};
        for (int j = 0; j < COUNT_OF(readers); j++) {
            add_read(builder, readers[j], node->operands[first + i]);
            add_read(builder, readers[j], body->results.items[i]);
            add_read(builder, readers[j], control);
        }
    }
}

static void add_compound(Builder *builder, Node *node) {
    for (int i = 0; i < node->compound->results.count; i++) add_vertex(builder, node->compound->results.items[i]);
    if (op_is_nest(node->op))
        add_nest(builder, node);
    else if (node->op == OP_IF)
        add_branch(builder, node);
    else
        add_loop(builder, node);
}

// An array already reads whatever decides its lengths. It reads the copies of them that carry its class as well, so
// that a length which the program never asks for is not taken for an unused name.
static void add_name(Builder *builder, const Node *node) {
    if (node->name.recalled_from)
        PUSH(builder->recalls, ((Recall){node->id, node->operands[0]->id, node->name.recalled_from}));
    else
        add_operand_reads(builder, node, node);
    if (node->name.stands_for) add_read(builder, node, node->name.stands_for);
    if (!node->name.binding) return;
    const Binding *binding = node->name.binding;
    builder->graph->namings[node->id] = (Naming){binding, binding->name, binding->kind};
    PUSH(builder->graph->names, node->id);
    for (int axis = 0; axis < node->rank; axis++) {
        const Node *length = node->shape[axis];
        if (length->op == OP_NAME && length->name.binding == binding) add_read(builder, node, length);
    }
}

static void add_check(Builder *builder, const Node *node) {
    add_read(builder, node, node->operands[1]);
    if (node->failure->is_assert && !is_constant(node->operands[0])) PUSH(builder->asserted, node->operands[0]->id);
}

FbGrounding own_grounding(const Dependencies *graph, int vertex) {
    const Node *node = graph->nodes[vertex];
    if (node->op == OP_CLOCK || node->op == OP_ENTROPY) return FB_READS_THE_MOMENT;
    if (node->op != OP_INPUT && node->op != OP_INPUT_LENGTH) return FB_GROUNDED;
    const FbSource *source = graph->inputs[node->input.position].source;
    return source && !source->is_blessed ? FB_READS_UNBLESSED : FB_GROUNDED;
}

static void add_node(Node *node, void *context) {
    Builder *builder = context;
    if (is_order_sensitive(node) && node->compound->original)
        PUSH(builder->recalls, ((Recall){node->id, node->compound->original->id, node->compound->recalled_from}));
    else if (is_order_sensitive(node) || node->op == OP_WORKERS)
        PUSH(builder->graph->origins, node->id);
    if (op_has_regions(node->op)) {
        add_compound(builder, node);
        return;
    }
    add_vertex(builder, node);
    if (own_grounding(builder->graph, node->id) != FB_GROUNDED) PUSH(builder->graph->loose, node->id);
    if (node->op == OP_NAME)
        add_name(builder, node);
    else if (node->op == OP_CHECK)
        add_check(builder, node);
    else if (node->op != OP_INPUT)
        add_operand_reads(builder, node, node);
}

// A counting sort, which keeps the edges from one vertex in the order that they were added.
static Edges group_edges(int count, Vertices from, Vertices to) {
    Edges edges = {new_integers(count + 1), new_integers(to.count + 1)};
    for (int i = 0; i < from.count; i++) edges.first[from.items[i]]++;
    for (int vertex = 0; vertex < count; vertex++) edges.first[vertex + 1] += edges.first[vertex];
    for (int i = from.count - 1; i >= 0; i--) edges.targets[--edges.first[from.items[i]]] = to.items[i];
    return edges;
}

static int compare_recalls(const void *left, const void *right) {
    const Recall *a = left, *b = right;
    return a->function->end != b->function->end ? a->function->end - b->function->end : a->reader - b->reader;
}

// For each vertex, the first name with a class in the function that reads it, if any; NULL if there are no such names.
static const int *classes_reached(const Dependencies *graph, const Edges *reads, const Stretch *function) {
    Search search = {0};
    for (int name = function->first; name < function->end; name++) {
        if (!binding_at(graph, name) || !binding_at(graph, name)->class) continue;
        if (!search.edges) search = search_new(graph, reads);
        Vertices found = search_from_one(&search, name);
        for (int i = 0; i < found.count; i++) search.came_from[found.items[i]] = name;
    }
    return search.came_from;
}

// A path to a gradient must not bypass a class that the function puts on it, or `grad(f, x)` would be rejected where
// `f(x)` is not. So what lies behind such a class is read through it.
static void add_recalls(Builder *builder) {
    if (builder->recalls.count == 0) return;
    Edges reads = group_edges(builder->graph->count, builder->readers, builder->values);
    qsort(builder->recalls.items, (size_t)builder->recalls.count, sizeof(Recall), compare_recalls);
    const int *through = NULL;
    for (int i = 0; i < builder->recalls.count; i++) {
        const Recall *recall = &builder->recalls.items[i];
        if (i == 0 || recall->function != recall[-1].function)
            through = classes_reached(builder->graph, &reads, recall->function);
        PUSH(builder->readers, recall->reader);
        PUSH(builder->values, through && through[recall->value] != NO_VERTEX ? through[recall->value] : recall->value);
    }
}

// Visits every vertex that a name or an assert reads, however indirectly.
static Search search_used(const Dependencies *graph, Vertices asserted) {
    Vertices starts = {0};
    for (int i = 0; i < graph->names.count; i++) {
        int name = graph->names.items[i];
        for (int edge = graph->reads.first[name]; edge < graph->reads.first[name + 1]; edge++)
            PUSH(starts, graph->reads.targets[edge]);
    }
    Search used = search_new(graph, &graph->reads);
    search_from(&used, starts);
    search_from(&used, asserted);
    return used;
}

// A var is one name, however many values it takes, and so is in use if any of them leads to an ending.
static Map vars_in_use(const Dependencies *graph, const Search *ended) {
    Map vars = {0};
    for (int i = 0; i < graph->names.count; i++) {
        Node *name = graph->nodes[graph->names.items[i]];
        if (name->name.binding->is_var && search_has_visited(ended, name->id)) map_put(&vars, name->name.binding, name);
    }
    return vars;
}

// Every name ends up leading to an ending, or else is a value of a var that does.
static Vertices find_endings(const Dependencies *graph, Vertices asserted) {
    Search used = search_used(graph, asserted);
    Vertices endings = asserted;
    for (int i = 0; i < graph->names.count; i++) {
        int name = graph->names.items[i];
        if (!search_has_visited(&used, name) && !binding_at(graph, name)->is_var) PUSH(endings, name);
    }

    // What is left leads only to vars, perhaps round a loop. Its last name is the unused one.
    Search ended = search_new(graph, &graph->reads);
    search_from(&ended, endings);
    Map vars = vars_in_use(graph, &ended);
    for (int i = graph->names.count - 1; i >= 0; i--) {
        int name = graph->names.items[i];
        if (search_has_visited(&ended, name) || map_get(&vars, binding_at(graph, name))) continue;
        PUSH(endings, name);
        search_from_one(&ended, name);
    }
    return endings;
}

Dependencies *dependencies_of(const Graph *graph) {
    Dependencies *dependencies = NEW(Dependencies);
    dependencies->count = graph->node_count;
    dependencies->inputs = graph->inputs.items;
    dependencies->namings = NEW_ARRAY(Naming, graph->node_count + 1);
    dependencies->nodes = NEW_ARRAY(Node *, graph->node_count + 1);

    Builder builder = {.graph = dependencies};
    for (int i = 0; i < graph->top->params.count; i++) add_vertex(&builder, graph->top->params.items[i]);
    each_node(graph->top, add_node, &builder);
    add_recalls(&builder);

    dependencies->reads = group_edges(graph->node_count, builder.readers, builder.values);
    dependencies->readers = group_edges(graph->node_count, builder.values, builder.readers);
    dependencies->endings = find_endings(dependencies, builder.asserted);
    return dependencies;
}
