// Matrix products. One with enough rows and columns is made in tiles. A narrow one has a thread for each run of each
// element, and the runs are then summed like columns. Inside a kernel, each element is a plain loop.
#include "ir/lower/device/device.h"

enum { NARROW = 16, FEW_ELEMENTS = 4096, HOST_CHAINS = 32 };

Inst *add_product_of(Lowering *l, const Product *product, Inst *total, Inst *a, Inst *b) {
    return product->is_fused ? write_op(l->writer, OP_FMA, product->node->type, (Inst *[]){a, b, total})
                             : ADD(total, MUL(a, b));
}

static Inst *runs_of(Lowering *l, const Product *product) {
    return product->has_runs ? DIVIDE_UP(product->inner, PRODUCT_RUN) : integer(1);
}

static Inst *run_total(Lowering *l, const Product *product, Inst *element, Inst *run) {
    Inst *row = QUOT(element, product->columns), *column = SUB(element, MUL(row, product->columns));
    Inst *first = MUL(run, PRODUCT_RUN), *total = VARIABLE(zero(product->node->type, 1), "total");
    FOR (k, first, product->has_runs ? LEAST(ADD(first, PRODUCT_RUN), product->inner) : product->inner) {
        Inst *at = product->node->compound->is_transposed ? ADD(MUL(k.index, product->rows), row)
                                                          : ADD(MUL(row, product->inner), k.index);
        SET(total, add_product_of(l, product, GET(total), LOAD(product->a, at),
                                  LOAD(product->b, ADD(MUL(k.index, product->columns), column))));
    }
    return GET(total);
}

static void multiply_here(Lowering *l, const Product *product, Storage result) {
    SHARE(i, MUL(product->rows, product->columns), is_shared(l, result)) {
        Tree tree = tree_begin(l, REDUCE_SUM, product->node->type, 1, 1, false);
        tree_limit(&tree, product->node->operands[0]->high / PRODUCT_RUN + 1);
        FOR (run, 0, runs_of(l, product)) tree_add(l, &tree, run_total(l, product, i.index, run.index));
        STORE(product->c, i.index, finished(l, REDUCE_SUM, tree_end(l, &tree)));
    }
}

static void multiply_narrow(Lowering *l, const Product *product) {
    const Node *node = product->node;
    Inst *size = MUL(product->rows, product->columns), *runs = runs_of(l, product);
    if (!product->has_runs) {
        DEVICE_KERNEL(i, node, .count = size, .may_be_long = true,
                      .is_for_host = AND(LE(size, HOST_CHAINS), LT(LONG_SERIAL, product->inner))) {
            STORE(product->c, i, finished(l, REDUCE_SUM, run_total(l, product, i, integer(0))));
        }
        return;
    }
    Inst *count = checked_product(l, (Inst *[]){runs, size}, 2);
    Storage totals = new_buffer(l, node->type, count, node);
    THREADS(task, node, count) {
        Inst *run = QUOT(task, size);
        STORE(totals.pointer, task, run_total(l, product, SUB(task, MUL(run, size)), run));
    }
    reduce_rows(l, node, REDUCE_SUM, totals.pointer, runs, size, product->c);
    release_temporary(l, totals);
}

void product_on_device(Lowering *l, const Node *node) {
    const Node *a = node->operands[1], *b = node->operands[2];
    Storage result = lowered(l, node)->storage =
        node->rank ? new_storage(l, node) : new_temporary(l, node->type, integer(1), node);
    Product product = {
        .node = node, .a = lowered(l, a)->storage.pointer, .b = lowered(l, b)->storage.pointer, .c = result.pointer};
    product.rows = product_of(l, a->shape + node->compound->is_transposed, a->rank - 1);
    product.inner = inst_of(l, node->operands[0]);
    product.columns = product_of(l, b->shape + 1, b->rank - 1);
    product.has_runs = node->compound->order != ORDER_SERIAL;
    product.is_fused = product.has_runs && fb_is_float(node->type);
    if (!l->is_host) {
        multiply_here(l, &product, result);
    } else if (node->rank < 2) {
        multiply_narrow(l, &product);
    } else {
        Inst *is_small =
            AND(LE(MUL(product.rows, product.columns), FEW_ELEMENTS), EQ(device_number(l, FB_DEVICE_GRAIN), 0));
        Inst *is_narrow = VARIABLE(
            OR(OR(is_small, EQ(product.inner, 0)), LT(LEAST(product.rows, product.columns), NARROW)), "is_narrow");
        WHEN (NOT(GET(is_narrow))) SET(is_narrow, multiply_tiles(l, &product));
        WHEN (GET(is_narrow)) multiply_narrow(l, &product);
    }
    if (node->rank > 0) return;
    lowered(l, node)->lane = uniform(LOAD(result.pointer, 0));
    release_temporary(l, result);
}
