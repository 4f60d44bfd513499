// Interprets nests. Each collects all that its iterations yield, and only then works on it.
#include "ir/ref/interpreter.h"
#include "ir/ref/true_sum.h"

typedef struct Nest Nest;
struct Nest {
    const Step *step;
    bool (*take)(Interpreter *in, Nest *nest, Node *const *yielded); // receives each iteration's results
    int64_t position, count;                                         // iterations so far, and in all
    Array collected, keys;
    int64_t kept;
};

static Nest nest_new(const Interpreter *in, const Step *step, bool (*take)(Interpreter *, Nest *, Node *const *)) {
    const Node *node = step->node;
    return (Nest){.step = step, .take = take, .count = element_count(in, node->operands, node->compound->region_count)};
}

static bool nest_run(Interpreter *in, Nest *nest, int level) {
    const Node *node = nest->step->node;
    // An empty index space can still have a huge outer extent.
    if (nest->count == 0 && node->effects == 0) return true;

    const Block *block = &nest->step->blocks[level];
    int64_t extent = scalar_of(in, node->operands[level]).i;
    for (int64_t index = 0; index < extent; index++) {
        in->slots[block->region->params.items[0]->id].scalar.i = index;
        if (!block_enter(in, block)) return false;
        if (level + 1 < node->compound->region_count) {
            if (!nest_run(in, nest, level + 1)) return false;
        } else {
            if (!nest->take(in, nest, block->region->results.items)) return false;
            nest->position++;
        }
        block_leave(in, block);
    }
    return true;
}

static bool allocate_generated(Interpreter *in, const Step *step) {
    const Compound *compound = step->node->compound;
    for (int i = 0; i < compound->results.count - compound->ragged_count; i++) {
        if (!array_new_for(in, compound->results.items[i], step->memory_site)) return false;
    }
    return true;
}

static bool take_generated(Interpreter *in, Nest *nest, Node *const *yielded) {
    const Compound *compound = nest->step->node->compound;
    int array_count = compound->results.count - compound->ragged_count;
    for (int i = array_count; i < compound->results.count; i++) {
        Scalar *first = &in->slots[compound->results.items[i]->id].scalar;
        Scalar length = scalar_of(in, yielded[i]);
        if (nest->position == 0) *first = length;
        if (length.i != first->i) {
            fb_fail(in->task, nest->step->failure_site, nest->position, length.i, first->i, 0);
            return false;
        }
    }
    if (compound->ragged_count > 0 && nest->position == 0 && !allocate_generated(in, nest->step)) return false;

    for (int i = 0; i < array_count; i++) {
        array_set_part(in, array_of(in, compound->results.items[i]), nest->position, nest->count, yielded[i]);
    }
    return true;
}

bool run_generate(Interpreter *in, const Step *step) {
    const Compound *compound = step->node->compound;
    Nest nest = nest_new(in, step, take_generated);
    for (int i = compound->results.count - compound->ragged_count; i < compound->results.count; i++) {
        in->slots[compound->results.items[i]->id].scalar.i = 0;
    }
    bool first_row_decides = compound->ragged_count > 0 && nest.count != 0;
    return (first_row_decides || allocate_generated(in, step)) && nest_run(in, &nest, 0);
}

// All the terms, and then all the factors if there are any.
static bool take_terms(Interpreter *in, Nest *nest, Node *const *yielded) {
    for (int i = 0; i < last_region(nest->step->node)->results.count; i++)
        ((Scalar *)nest->collected.data)[i * nest->count + nest->position] = scalar_of(in, yielded[i]);
    return true;
}

bool run_reduce(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    Nodes yielded = last_region(node)->results;
    Nest nest = nest_new(in, step, take_terms);
    if (!array_new(in, &nest.collected, nest.count, yielded.count * (int)sizeof(Scalar), step->memory_site))
        return false;
    if (!nest_run(in, &nest, 0)) return false;

    Scalar *terms = (Scalar *)nest.collected.data;
    in->slots[node->id].scalar = yielded.count == 2
                                     ? true_sum(node->type, terms, terms + nest.count, nest.count, 1)
                                     : fold(folding_of(in, node, yielded.items[0]->type), terms, nest.count);
    fb_buffer_release(in->task, nest.collected.buffer);
    return true;
}

static bool take_kept(Interpreter *in, Nest *nest, Node *const *yielded) {
    const Node *filter = nest->step->node;
    if (scalar_of(in, yielded[1]).i)
        array_set(array_of(in, filter), filter->type, nest->kept++, scalar_of(in, yielded[0]));
    return true;
}

bool run_filter(Interpreter *in, const Step *step) {
    Nest nest = nest_new(in, step, take_kept);
    if (!array_new_for(in, step->node, step->memory_site) || !nest_run(in, &nest, 0)) return false;
    REQUIRE(nest.kept == array_of(in, step->node).count);
    return true;
}

static bool take_keyed(Interpreter *in, Nest *nest, Node *const *yielded) {
    array_set_part(in, nest->collected, nest->position, nest->count, yielded[0]);
    array_set(nest->keys, FB_I64, nest->position, scalar_of(in, yielded[1]));
    return true;
}

// Chains the rows of each group, in order: `firsts` has each group's first row, and `nexts` each row's next, or -1.
static void link_rows(Array keys, Array firsts, Array nexts) {
    for (int64_t key = 0; key < firsts.count; key++) array_set(firsts, FB_I64, key, (Scalar){.i = -1});
    for (int64_t row = keys.count - 1; row >= 0; row--) {
        int64_t key = array_get(keys, FB_I64, row).i;
        array_set(nexts, FB_I64, row, array_get(firsts, FB_I64, key));
        array_set(firsts, FB_I64, key, (Scalar){.i = row});
    }
}

bool run_group(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    Nest nest = nest_new(in, step, take_keyed);
    int64_t groups = scalar_of(in, node->shape[0]).i, width = element_count(in, node->shape + 1, node->rank - 1),
            size = -1;
    if (width >= 0 && __builtin_mul_overflow(nest.count, width, &size)) size = -1;
    Array firsts, nexts, rows, members, *lists[] = {&nest.keys, &nexts, &rows, &members};
    int site = step->memory_site;
    if (!array_new(in, &nest.collected, size, fb_type_size(node->type), site)) return false;
    for (int i = 0; i < COUNT_OF(lists); i++)
        if (!array_new(in, lists[i], nest.count, sizeof(Scalar), site)) return false;
    if (!nest_run(in, &nest, 0) || !array_new_for(in, node, site) ||
        !array_new(in, &firsts, groups, sizeof(int64_t), site))
        return false;

    link_rows(nest.keys, firsts, nexts);
    Array result = array_of(in, node);
    for (int64_t at = 0; at < result.count; at++) {
        int64_t count = 0;
        for (Scalar row = array_get(firsts, FB_I64, at / width); row.i >= 0; row = array_get(nexts, FB_I64, row.i)) {
            array_set(rows, FB_I64, count, row);
            ((Scalar *)members.data)[count++] = array_get(nest.collected, node->type, row.i * width + at % width);
        }
        array_set(result, node->type, at,
                  fold_group(folding_of(in, node, node->type), (Scalar *)members.data, (const int64_t *)rows.data,
                             count, nest.count));
    }
    for (int i = 0; i < COUNT_OF(lists); i++) fb_buffer_release(in->task, lists[i]->buffer);
    fb_buffer_release(in->task, firsts.buffer);
    fb_buffer_release(in->task, nest.collected.buffer);
    return true;
}

typedef struct {
    int64_t position;
    Scalar value;
} Write;

static const Node *scatter_target(const Node *scatter) { return scatter->operands[scatter->operand_count - 1]; }

static bool take_write(Interpreter *in, Nest *nest, Node *const *yielded) {
    int64_t position = element_position(in, scatter_target(nest->step->node), yielded + 1);
    ((Write *)nest->collected.data)[nest->position] = (Write){position, scalar_of(in, yielded[0])};
    return true;
}

// All the writes are worked out before any is made, so the nest may read the old array without forcing a copy.
bool run_scatter(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    Nest nest = nest_new(in, step, take_write);
    if (!array_new(in, &nest.collected, nest.count, sizeof(Write), step->memory_site)) return false;
    if (!nest_run(in, &nest, 0)) return false;

    Array array = array_of(in, scatter_target(node));
    fb_buffer_retain(in->task, array.buffer);
    release_arrays(in, step->spent);
    release_arrays(in, step->finished);
    if (!array_unshare(in, &array, step->memory_site)) return false;

    const Write *writes = (const Write *)nest.collected.data;
    for (int64_t i = 0; i < nest.count; i++) array_set(array, node->type, writes[i].position, writes[i].value);
    fb_buffer_release(in->task, nest.collected.buffer);
    in->slots[node->id].array = array;
    return true;
}
