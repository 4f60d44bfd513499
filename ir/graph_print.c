// The array graph as text, one node a line, for `emit ir`.
#include "ir/graph.h"

#include "support/text.h"

static const char *reference(const Node *node) {
    if (is_constant(node)) return scalar_text(node->constant, node->type);
    return format("%%%s%s%d", node->label ? node->label : "", node->label ? "." : "", node->id);
}

static void print_references(Text *text, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) text_print(text, "%s%s", i ? ", " : "", reference(nodes[i]));
}

static void print_definitions(Text *text, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) {
        const Node *node = nodes[i];
        text_print(text, "%s%s: %s", i ? ", " : "", reference(node), fb_type_name(node->type));
        if (node->rank == 0) continue;
        text_print(text, "[");
        print_references(text, node->shape, node->rank);
        text_print(text, "]");
    }
}

static const char *detail(const Graph *graph, const Node *node) {
    switch (node->op) {
    case OP_INPUT:
    case OP_INPUT_GIVEN: return format(" %s", graph->inputs.items[node->input.position].name);
    case OP_INPUT_LENGTH: return format(" %s.%d", graph->inputs.items[node->input.position].name, node->input.axis);
    case OP_CHECK: return format(" %s", node->failure->code);
    case OP_CALL: return format(" %s", node->function->name);
    case OP_NAME: {
        const Binding *binding = node->name.binding;
        if (!binding) return "";
        return binding->class ? format(" %s %s", fb_class_name(binding->class), binding->name)
                              : format(" %s", binding->name);
    }
    case OP_CHUNK:
    case OP_MATMUL:
        return format(" %s%s", order_name(node->compound->order), node->compound->is_transposed ? " transposed" : "");
    case OP_GENERATE: return node->compound->is_sweep ? " sweep" : "";
    case OP_SCAN:
    case OP_GROUP:
    case OP_REDUCE_EACH:
    case OP_REDUCE_KEPT:
    case OP_REDUCE:
        return format(" %s %s", reduction_name(node->compound->reduction), order_name(node->compound->order));
    default: return "";
    }
}

static void print_region(Text *text, const Graph *graph, const Region *region, int indent);

static void print_node(Text *text, const Graph *graph, Node *node, int indent) {
    Nodes defined = op_has_results(node->op) ? node->compound->results : (Nodes){.items = &node, .count = 1};
    text_print(text, "%*s", indent, "");
    print_definitions(text, defined.items, defined.count);
    text_print(text, "%s%s%s%s", defined.count ? " = " : "", op_info(node->op)->name, detail(graph, node),
               node->operand_count ? " " : "");
    print_references(text, node->operands, node->operand_count);
    text_print(text, "\n");
    if (!op_has_regions(node->op)) return;

    static const char *const kinds[] = {"top", "each", "then", "else", "step", "step"};
    for (int r = 0; r < node->compound->region_count; r++) {
        const Region *region = node->compound->regions[r];
        int inner = indent + 2 + (op_is_nest(node->op) ? 2 * r : 0);
        text_print(text, "%*s%s%s", inner, "", kinds[region->kind], region->params.count ? " " : "");
        print_definitions(text, region->params.items, region->params.count);
        text_print(text, "\n");
        print_region(text, graph, region, inner + 2);
    }
}

static void print_region(Text *text, const Graph *graph, const Region *region, int indent) {
    for (int i = 0; i < region->nodes.count; i++) print_node(text, graph, region->nodes.items[i], indent);
    if (region->kind == REGION_TOP || region->results.count == 0) return;
    text_print(text, "%*syield ", indent, "");
    print_references(text, region->results.items, region->results.count);
    text_print(text, "\n");
}

const char *graph_text(const Graph *graph) {
    Text text = {0};
    print_region(&text, graph, graph->top, 0);
    for (int i = 0; i < graph->outputs.count; i++)
        text_print(&text, "output %s = %s\n", graph->outputs.items[i].name, reference(graph->top->results.items[i]));
    return text_string(&text);
}
