// Writes out as plain nests the matrix products that gain more from fusion and the vectoriser than from tiling: those
// with a vector on the right, unless the tree order's runs are in the way, and those with a few short columns.
#include "ir/passes/rewrite.h"

enum { SHORT_LENGTH = 16 };

typedef struct {
    Node *a, *b;
    Node *row, *column; // NULL for a vector
} Element;

static void read_factors(Builder *builder, const Element *element, Node *step, Node **factors) {
    factors[0] = build_index(builder, element->a, element->row ? (Node *[]){element->row, step} : &step);
    factors[1] = build_index(builder, element->b, (Node *[]){step, element->column});
}

static Node *sum_of_products(Builder *builder, const Element *element, Node *length, const Compound *traits) {
    Nest nest = {0};
    Node *factors[2];
    read_factors(builder, element, nest_enter(builder, &nest, length), factors);
    Node *product = build_binary(builder, OP_MUL, factors[0], factors[1]);
    return nest_finish(builder, &nest, OP_REDUCE, NODES(product), (Nodes){0}, traits);
}

// The tree order of a single run.
static Node *chain_of_products(Builder *builder, const Element *element, Node *length) {
    FbType type = element->a->type;
    Node *zero = build_constant(builder, type, (Scalar){.f = 0});
    Region *body = region_enter(builder, REGION_FOR, length);
    Node *operands[] = {NULL, NULL, region_param(builder, body, type, 0, NULL)};
    read_factors(builder, element, body->params.items[0], operands);
    PUSH(body->results, build_scalar(builder, OP_FMA, type, operands));
    region_leave(builder);
    Node *loop = build_compound(builder, OP_FOR, NODES(length, zero), &body, 1, NULL);
    return build_binary(builder, OP_ADD, build_result(builder, loop, type, 0, NULL), zero);
}

// The matrix of which this is the transpose, or NULL.
static Node *transposed_from(Node *matrix) {
    const Node *generate = producer_of(matrix);
    if (generate->op != OP_GENERATE || generate->effects || matrix->rank != 2 || generate->compound->region_count != 2)
        return NULL;
    const Node *read = last_region(generate)->results.items[matrix->position];
    if (read->op != OP_INDEX || read->operand_count != 3 ||
        !is_outside(read->operands[0], generate->compound->regions[0]))
        return NULL;
    for (int axis = 0; axis < 2; axis++) {
        const Region *level = generate->compound->regions[1 - axis];
        if (read->operands[1 + axis] != level->params.items[0] ||
            !known_equal(read->operands[0]->shape[axis], level->bound))
            return NULL;
    }
    return read->operands[0];
}

// The rows of the first factor are copied for each run anyway, and a transpose's are as easy to copy.
static Node *without_transposing(Builder *builder, const Node *product, const Element *element, Node *length) {
    Node *source = transposed_from(element->a);
    Compound traits = *product->compound;
    if (source && element->b->rank == 1) return build_bulk(builder, OP_MATMUL, length, element->b, source, traits);
    traits.is_transposed = true;
    return source ? build_bulk(builder, OP_MATMUL, length, source, element->b, traits) : NULL;
}

Node *expand_product(Rewriter *rewriter, const Node *product) {
    if (product->compound->is_transposed) return NULL;
    Builder *builder = rewriter->builder;
    Node *length = copy_of(rewriter, product->operands[0]);
    Element element = {.a = copy_of(rewriter, product->operands[1]), .b = copy_of(rewriter, product->operands[2])};
    bool is_tree = product->compound->order == ORDER_TREE, has_columns = element.b->rank == 2;
    bool is_short = length->high <= SHORT_LENGTH && (!has_columns || element.b->shape[1]->high <= SHORT_LENGTH);
    if (!is_short && (is_tree || has_columns)) return without_transposing(builder, product, &element, length);

    Nest nest = {0};
    if (element.a->rank == 2) element.row = nest_enter(builder, &nest, element.a->shape[0]);
    if (has_columns) element.column = nest_enter(builder, &nest, element.b->shape[1]);
    return nest_generate(builder, &nest,
                         is_tree ? chain_of_products(builder, &element, length)
                                 : sum_of_products(builder, &element, length, product->compound));
}
