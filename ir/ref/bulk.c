// Interprets scans, sorts and matrix products. Each copies its elements out as Scalars, whatever their type, and leaves
// the order to fold.c or to qsort().
#include "ir/ref/interpreter.h"

#include <math.h>
#include <stdlib.h>

bool run_scan(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    Array source = array_of(in, node->operands[1]), work;
    if (!array_new_for(in, node, step->memory_site) ||
        !array_new(in, &work, source.count, sizeof(Scalar), step->memory_site))
        return false;
    Scalar *elements = (Scalar *)work.data;
    for (int64_t i = 0; i < work.count; i++) elements[i] = array_get(source, node->type, i);
    fold_prefixes(folding_of(in, node, node->type), elements, work.count);
    for (int64_t i = 0; i < work.count; i++) array_set(array_of(in, node), node->type, i, elements[i]);
    fb_buffer_release(in->task, work.buffer);
    return true;
}

typedef struct {
    Scalar value;
    int64_t position;
    FbType type;
} Entry;

static bool comes_before(FbType type, Scalar a, Scalar b) {
    if (!fb_is_float(type)) return fb_is_signed(type) ? a.i < b.i : a.u < b.u;
    if (isnan(a.f) || isnan(b.f)) return !isnan(a.f);
    return a.f < b.f || (a.f == b.f && signbit(a.f) && !signbit(b.f));
}

static int compare_entries(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    if (comes_before(a->type, a->value, b->value)) return -1;
    if (comes_before(a->type, b->value, a->value)) return 1;
    return (a->position > b->position) - (a->position < b->position);
}

bool run_sort(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    FbType type = node->operands[1]->type;
    Array source = array_of(in, node->operands[1]), work;
    if (!array_new_for(in, node, step->memory_site) ||
        !array_new(in, &work, source.count, sizeof(Entry), step->memory_site))
        return false;
    Entry *entries = (Entry *)work.data;
    for (int64_t i = 0; i < work.count; i++) entries[i] = (Entry){array_get(source, type, i), i, type};
    if (work.count > 1) qsort(entries, (size_t)work.count, sizeof(Entry), compare_entries);
    for (int64_t i = 0; i < work.count; i++)
        array_set(array_of(in, node), node->type, i,
                  node->op == OP_SORT ? entries[i].value : (Scalar){.i = entries[i].position});
    fb_buffer_release(in->task, work.buffer);
    return true;
}

bool run_matmul(Interpreter *in, const Step *step) {
    const Node *node = step->node, *a = node->operands[1], *b = node->operands[2];
    int64_t inner = scalar_of(in, node->operands[0]).i, columns = element_count(in, b->shape + 1, b->rank - 1);
    Array work;
    if (!array_new(in, &work, inner, 2 * sizeof(Scalar), step->memory_site)) return false;
    if (node->rank > 0 && !array_new_for(in, node, step->memory_site)) return false;

    Scalar *left = (Scalar *)work.data, *right = left + inner;
    for (int64_t at = 0; at < element_count(in, node->shape, node->rank); at++) {
        for (int64_t i = 0; i < inner; i++) {
            left[i] = array_get(array_of(in, a), node->type, at / columns * inner + i);
            right[i] = array_get(array_of(in, b), node->type, i * columns + at % columns);
        }
        Scalar total = fold_products(folding_of(in, node, node->type), left, right, inner);
        if (node->rank > 0)
            array_set(array_of(in, node), node->type, at, total);
        else
            in->slots[node->id].scalar = total;
    }
    fb_buffer_release(in->task, work.buffer);
    return true;
}
