// The adjoints of nests and of bulk operations. For a nest, each operation says what the adjoint of its every element
// is, as a *seed*; the rest is the same for all.
#include "ir/notes.h"
#include "typecheck/gradient/gradient.h"

static bool has_array_work(const Gradient *d, const Region *level) {
    for (int i = 0; i < level->nodes.count; i++) {
        Node *node = level->nodes.items[i];
        if (op_has_regions(node->op) ? !read_of_row(d, node)
                                     : op_is_bulk(node->op) || (node->rank > 0 && source_of(d, node) == node))
            return true;
    }
    return false;
}

// A seed is a scalar, or has the nest's axes and then the element's.
static Node *seed_at(Gradient *d, Node *seed, const Node *nest) {
    if (seed->rank == 0) return seed;
    int levels = nest->compound->region_count;
    Nest rest = {0};
    Node *indices[FB_MAX_RANK];
    enter_axes(d->e, &rest, seed->shape + levels, seed->rank - levels);
    for (int axis = 0; axis < seed->rank; axis++)
        indices[axis] =
            axis < levels ? recall(d, nest->compound->regions[axis]->params.items[0]) : rest.indices[axis - levels];
    return nest_generate(d->builder, &rest, build_index(d->builder, seed, indices));
}

static Exit *work_back_inside(Gradient *d, const Node *node, int first, Nodes seeds, Nest *nest);

// Finishes the nest as the greatest of each length.
static Nodes measure(Gradient *d, const Nest *nest, Nodes lengths) {
    Nodes rooms = {0};
    Node *generate = nest_finish(d->builder, nest, OP_GENERATE, lengths, (Nodes){0}, NULL), *shape[FB_MAX_RANK];
    for (int level = 0; level < nest->depth; level++) shape[level] = unchecked(nest->levels[level]->bound);
    for (int i = 0; i < lengths.count; i++) PUSH(rooms, build_result(d->builder, generate, FB_I64, nest->depth, shape));
    for (int i = 0; i < lengths.count; i++) rooms.items[i] = greatest(d, rooms.items[i]);
    return rooms;
}

// If what must be stored varies in length, the nest is built twice: to find the greatest, and then to pad to that.
static void work_back_levels(Gradient *d, const Node *node, int first, Nodes seeds) {
    Adjoints *outer = d->adjoints;
    Nest nest = {0};
    Exit *exit = work_back_inside(d, node, first, seeds, &nest);
    if (varying_lengths(exit).count > 0) {
        Nodes rooms = measure(d, &nest, varying_lengths(exit));
        nest = (Nest){0};
        exit = work_back_inside(d, node, first, seeds, &nest);
        give_rooms(exit, rooms);
    }
    Nodes stored = stored_by(exit), yielded = {0}, arrays = {0};
    Node ***shapes = NEW_ARRAY(Node **, stored.count);
    for (int i = 0; i < stored.count; i++) {
        shapes[i] = stored_shape(exit, stored.items[i]);
        bool is_steady = has_steady_shape(stored.items[i], nest.levels[0]);
        PUSH(yielded, is_steady ? stored.items[i] : resized(d, stored.items[i], shapes[i] + nest.depth));
    }
    for (int i = 0; stored.count == 0 && i < nest.depth; i++) region_leave(d->builder);
    Node *generate = stored.count ? nest_finish(d->builder, &nest, OP_GENERATE, yielded, (Nodes){0}, NULL) : NULL;
    for (int i = 0; i < stored.count; i++)
        PUSH(arrays,
             build_result(d->builder, generate, stored.items[i]->type, nest.depth + stored.items[i]->rank, shapes[i]));
    d->adjoints = outer;
    finish_exit(exit, arrays, NULL, false);
}

// Levels go together as far as the first that makes arrays, so a value that is read across all has one sum.
static Exit *work_back_inside(Gradient *d, const Node *node, int first, Nodes seeds, Nest *nest) {
    const Compound *compound = node->compound;
    d->adjoints = NEW(Adjoints);
    const Region *level = NULL;
    while (!level || (level != last_region(node) && !has_array_work(d, level))) {
        level = compound->regions[first + nest->depth];
        map_put(&d->values, level->params.items[0], enter_level(d->e, nest, recall(d, level->bound)));
        repeat_nodes(d, level->nodes);
    }
    if (level != last_region(node)) work_back_levels(d, node, first + nest->depth, seeds);
    for (int i = seeds.count - 1; level == last_region(node) && i >= 0; i--)
        if (seeds.items[i])
            add_whole(d, level->results.items[i], fitted(d, seed_at(d, seeds.items[i], node), level->results.items[i]));
    for (int r = first + nest->depth - 1; r >= first; r--) work_back(d, compound->regions[r]->nodes);
    return begin_exit(d, nest->levels[0], (Nodes){.items = nest->indices, .count = nest->depth});
}

// The costly element of a map is read from the array that the generate made, as if from a tape.
static Node *costly_element(const Node *generate, int position) {
    Node *element = plain(last_region(generate)->results.items[position]);
    bool is_costly = element->op == OP_CALL || element->op == OP_DIV || element->op == OP_SQRT;
    const Node *read =
        is_costly ? plain(element->operands[element->op == OP_DIV && is_constant(element->operands[0])]) : NULL;
    is_costly = read && read->op == OP_INDEX && read->operand_count > generate->compound->region_count;
    return is_costly && element->region == last_region(generate) ? element : NULL;
}

void work_back_generate(Gradient *d, Node *node) {
    const Compound *compound = node->compound;
    Nodes seeds = {0}, indices = {0};
    if (!take_seeds(d, node, &seeds)) return;
    if (compound->is_reshape) {
        Node *array = last_region(node)->results.items[0]->operands[0];
        add_whole(d, array, rearrange(d->e, seeds.items[0], shape_of(d, array), array->rank).node);
        return;
    }
    for (int r = 0; r < compound->region_count; r++) PUSH(indices, compound->regions[r]->params.items[0]);
    Node *costly = costly_element(node, 0);
    Tape tape = {.array = costly ? recall(d, compound->results.items[0]) : NULL, .indices = indices};
    if (costly) map_put(&d->tapes, costly, &tape);
    work_back_levels(d, node, 0, seeds);
    if (costly) map_put(&d->tapes, costly, NULL);
}

// The array of what the nest yields in one position.
static Node *yields_of(Gradient *d, const Node *node, int position) {
    Nest nest = repeat_nest(d, node);
    return collect(d->e, &nest, data(d->e, recall(d, last_region(node)->results.items[position]))).node;
}

// `name` is a function of the prelude from the elements, as a vector, and the adjoint to theirs.
static Node *seed_from_elements(Gradient *d, const Node *node, const char *name, Node *adjoint) {
    Node *elements = yields_of(d, node, 0);
    Node *seed = ask_prelude(d, name, NODES(merge_axes(d->e, elements, elements->rank), adjoint)).node;
    return elements->rank == 1 ? seed : rearrange(d->e, seed, elements->shape, elements->rank).node;
}

static Node *scaled(Gradient *d, Node *array, Node *adjoint) {
    Nest nest = {0};
    enter_axes(d->e, &nest, array->shape, array->rank);
    return nest_generate(d->builder, &nest, times_slope(d, adjoint, read_aligned(d->e, array, &nest)));
}

static Nodes seeds_of_reduce(Gradient *d, const Node *node, Node *adjoint) {
    Nodes seeds = {0};
    Reduction reduction = node->compound->reduction;
    if (last_region(node)->results.count == 2) {
        for (int side = 0; side < 2; side++) PUSH(seeds, scaled(d, yields_of(d, node, !side), adjoint));
    } else if (reduction == REDUCE_FMEAN) {
        Node *count = build_integer(d->builder, 1);
        for (int level = 0; level < node->operand_count; level++)
            count = build_binary(d->builder, OP_MUL, count, recall(d, node->operands[level]));
        PUSH(seeds, build_binary(d->builder, OP_DIV, adjoint, build_convert(d->builder, adjoint->type, count)));
    } else if (combining_op(reduction) == OP_ADD) {
        PUSH(seeds, adjoint);
    } else {
        PUSH(seeds, seed_from_elements(d, node, format("_adjoint_%s", reduction_name(reduction)), adjoint));
    }
    return seeds;
}

static Node *seed_of_group(Gradient *d, Node *node, Node *adjoint) {
    Reduction reduction = node->compound->reduction;
    Node *keys = yields_of(d, node, 1);
    if (combining_op(reduction) == OP_ADD) return ask_prelude(d, "_adjoint_sum_by", NODES(keys, adjoint)).node;
    return ask_prelude(d, format("_adjoint_%s_by", reduction_name(reduction)),
                       NODES(keys, yields_of(d, node, 0), adjoint))
        .node;
}

static Nodes places_of(Gradient *d, const Node *scatter, Node *value) {
    Nodes yielded = {0}, own = last_region(scatter)->results;
    for (int i = 0; i < own.count; i++) PUSH(yielded, i ? recall(d, own.items[i]) : value);
    return yielded;
}

// Of the values that are stored to one place, only the last has an adjoint. So the stores are undone from the last.
static Node *seed_of_repeats(Gradient *d, const Node *node, Node *adjoint) {
    Builder *builder = d->builder;
    Node *places[FB_MAX_RANK] = {NULL}, *zero = zero_of(d, adjoint->type), *each = NULL, *count = NULL;
    for (int axis = 0; axis < adjoint->rank; axis++) {
        each = yields_of(d, node, 1 + axis);
        places[axis] = merge_axes(d->e, each, each->rank);
        count = places[axis]->shape[0];
    }
    REQUIRE(each);
    Node *blank = zeros_of(d, adjoint->type, &count, 1),
         *last = build_binary(builder, OP_SUB, count, build_integer(builder, 1));
    Region *body = region_enter(builder, REGION_FOR, count);
    Node *rest = region_param(builder, body, adjoint->type, adjoint->rank, adjoint->shape);
    Node *shares = region_param(builder, body, adjoint->type, 1, blank->shape),
         *at = build_binary(builder, OP_SUB, last, body->params.items[0]);
    for (int axis = 0; axis < adjoint->rank; axis++) places[axis] = build_index(builder, places[axis], &at);
    shares = build_store(builder, shares, build_index(builder, rest, places), &at);
    PUSH(body->results, build_store(builder, rest, zero, places));
    PUSH(body->results, shares);
    region_leave(builder);
    Node *loop = build_compound(builder, OP_FOR, NODES(count, adjoint, blank), &body, 1, NULL);
    add_whole(d, node->operands[node->operand_count - 1],
              build_result(builder, loop, adjoint->type, adjoint->rank, adjoint->shape));
    shares = build_result(builder, loop, adjoint->type, 1, blank->shape);
    return each->rank == 1 ? shares : rearrange(d->e, shares, each->shape, each->rank).node;
}

// What the values replace has no adjoint.
static Node *seed_of_scatter(Gradient *d, const Node *node, Node *adjoint) {
    if (!node->compound->is_distinct) return seed_of_repeats(d, node, adjoint);
    Builder *builder = d->builder;
    Nest reading = repeat_nest(d, node);
    Node *seed = nest_generate(builder, &reading, build_index(builder, adjoint, places_of(d, node, NULL).items + 1));
    Nest clearing = repeat_nest(d, node);
    add_whole(d, node->operands[node->operand_count - 1],
              nest_finish(builder, &clearing, OP_SCATTER, places_of(d, node, zero_of(d, adjoint->type)), NODES(adjoint),
                          &(Compound){.is_distinct = true}));
    return seed;
}

void work_back_nest(Gradient *d, Node *node, Node *adjoint) {
    Nodes seeds = node->op == OP_REDUCE ? seeds_of_reduce(d, node, adjoint) : (Nodes){0};
    if (node->op == OP_GROUP) PUSH(seeds, seed_of_group(d, node, adjoint));
    if (node->op == OP_SCATTER) PUSH(seeds, seed_of_scatter(d, node, adjoint));
    if (node->op == OP_FILTER)
        PUSH(seeds, ask_prelude(d, "_adjoint_filter", NODES(yields_of(d, node, 1), adjoint)).node);
    work_back_levels(d, node, 0, seeds);
}

// It stays a term, so that across a comprehension it is summed without being stored.
static void add_outer_product(Gradient *d, Node *target, Node *left, Node *right, bool is_left_adjoint) {
    Patch patch = spread_out(left), second = spread_out(right);
    Term *factors[] = {patch.value, second.value};
    for (int i = 0; i < second.variables.count; i++) {
        PUSH(patch.variables, second.variables.items[i]);
        PUSH(patch.indices, second.indices.items[i]);
    }
    patch.value = new_term(OP_MUL, left->type, factors[0], factors[1]);
    Term *is_used = new_term(OP_NE, FB_BOOL, factors[!is_left_adjoint], term_of(zero_of(d, left->type)));
    if (d->is_nested) is_used = new_term(OP_OR, FB_BOOL, is_used, new_term(OP_EQ, FB_BOOL, patch.value, patch.value));
    if (d->has_select) patch.value = new_term(OP_IF, left->type, is_used, patch.value);
    add_patch(d, target, patch);
}

static void work_back_matmul(Gradient *d, const Node *node, Node *adjoint) {
    Node *a = node->operands[1], *b = node->operands[2], *left = recall(d, a), *right = recall(d, b);
    const char *product = d->has_select ? "_chosen_product" : "_product";
    if (is_active(d, b)) {
        if (a->rank == 1)
            add_outer_product(d, b, left, adjoint, false);
        else
            add_whole(d, b, ask_prelude(d, format("%s_right", product), NODES(left, adjoint)).node);
    }
    if (!is_active(d, a)) return;
    if (b->rank == 1)
        add_outer_product(d, a, adjoint, right, true);
    else
        add_whole(d, a, ask_prelude(d, format("%s_left", product), NODES(adjoint, right)).node);
}

void work_back_bulk(Gradient *d, Node *node, Node *adjoint) {
    if (node->op == OP_MATMUL) {
        work_back_matmul(d, node, adjoint);
        return;
    }
    Node *source = node->operands[1];
    add_whole(d, source,
              ask_prelude(d, format("_adjoint_%s", operation_name(node)), NODES(recall(d, source), adjoint)).node);
}
