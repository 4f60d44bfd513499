// Builds array graphs; see build.h. A node is reused only while its region is open, for then it is known to have been
// computed wherever the builder now stands.
#include "ir/build.h"

#include "ir/bounds.h"
#include "support/memory.h"

#include <string.h>

static Node **copy_nodes(Node *const *nodes, int count) {
    return count ? (Node **)duplicate((const void *)nodes, sizeof(Node *) * (size_t)count) : NULL;
}

// The operands and the shape follow the node, in one block.
static Node *node_new(Builder *builder, const Node *draft, Region *region) {
    Node *node = allocate(sizeof *node + sizeof(Node *) * (size_t)(draft->operand_count + draft->rank));
    *node = *draft;
    node->id = builder->graph->node_count++;
    node->captured_by = -1;
    node->operands = (Node **)(node + 1);
    node->shape = node->operands + node->operand_count;
    for (int i = 0; i < node->operand_count; i++) node->operands[i] = draft->operands[i];
    for (int axis = 0; axis < node->rank; axis++) node->shape[axis] = draft->shape[axis];
    node->region = region;
    node->span = builder->span;
    for (int i = 0; i < node->operand_count; i++) node->is_tainted |= node->operands[i]->is_tainted;
    set_bounds(node);
    return node;
}

static Node *append(Builder *builder, const Node *draft, Region *region) {
    Node *node = node_new(builder, draft, region);
    PUSH(region->nodes, node);
    region->effects |= node->effects;
    return node;
}

// What tells two nodes apart besides their operation, type and operands.
static uint64_t detail_of(const Node *node) {
    switch (node->op) {
    case OP_CONSTANT: return node->constant.u;
    case OP_CALL: return (uintptr_t)node->function;
    case OP_NAME: return (uint64_t)node->name.stands_for->id;
    case OP_INPUT_GIVEN:
    case OP_INPUT_LENGTH: return (uint64_t)node->input.position * FB_MAX_RANK + (uint64_t)node->input.axis;
    default: return 0;
    }
}

// The hash is kept beside the node, so that a search need not visit the nodes that it passes.
typedef struct SharedSlot {
    Node *node; // NULL in an empty slot
    uint32_t hash;
} SharedSlot;

static uint32_t hash_of(const Node *node) {
    uint64_t hash = detail_of(node) + ((uint64_t)node->op << 56) + ((uint64_t)node->type << 48);
    for (int i = -1; i < node->operand_count; i++) {
        hash = (hash + (i < 0 ? 0 : (uint64_t)node->operands[i]->id)) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
    }
    return (uint32_t)((hash * 0x9E3779B97F4A7C15) >> 32);
}

static bool is_same(const Node *a, const Node *b) {
    if (a->op != b->op || a->type != b->type || a->operand_count != b->operand_count) return false;
    bool equal = detail_of(a) == detail_of(b);
    for (int i = 0; equal && i < a->operand_count; i++) equal = a->operands[i] == b->operands[i];
    return equal;
}

// The table is indexed by the hash's high bits, so that growing it reads and writes in sequence.
static SharedSlot *slot_for(const Builder *builder, const Node *node, uint32_t hash) {
    uint64_t capacity = (uint64_t)builder->shared_capacity;
    for (uint64_t at = hash * capacity >> 32;; at++) {
        SharedSlot *slot = &builder->shared[at & (capacity - 1)];
        if (!slot->node || (slot->hash == hash && is_same(slot->node, node))) return slot;
    }
}

static void grow_table(Builder *builder) {
    const SharedSlot *old = builder->shared;
    int old_capacity = builder->shared_capacity;
    builder->shared_capacity = old ? 2 * old_capacity : 32;
    builder->shared = NEW_ARRAY(SharedSlot, builder->shared_capacity);
    for (int i = 0; old && i < old_capacity; i++)
        if (old[i].node) *slot_for(builder, old[i].node, old[i].hash) = old[i];
}

// `region` is NULL for a constant.
static Node *share(Builder *builder, const Node *draft, Region *region) {
    if (builder->shared_count >= builder->shared_capacity / 4 * 3) grow_table(builder);
    uint32_t hash = hash_of(draft);
    SharedSlot *slot = slot_for(builder, draft, hash);
    const Region *home = slot->node ? slot->node->region : NULL;
    if (slot->node && (!home || (home->is_open && home->depth <= builder->region->depth))) return slot->node;
    builder->shared_count += !slot->node;
    *slot = (SharedSlot){region ? append(builder, draft, region) : node_new(builder, draft, NULL), hash};
    return slot->node;
}

Builder *builder_new(const char *path) {
    Builder *builder = NEW(Builder);
    builder->graph = NEW(Graph);
    builder->graph->path = path;
    builder->graph->top = region_enter(builder, REGION_TOP, NULL);
    return builder;
}

Node *build_constant(Builder *builder, FbType type, Scalar value) {
    return share(builder, &(Node){.op = OP_CONSTANT, .type = type, .constant = value}, NULL);
}

Node *build_integer(Builder *builder, int64_t value) { return build_constant(builder, FB_I64, (Scalar){.i = value}); }
Node *build_bool(Builder *builder, bool value) { return build_constant(builder, FB_BOOL, (Scalar){.i = value}); }

// Arithmetic leaves loops. Only what lengths are made of leaves a branch, so that a rare branch stays rare.
static Region *home_of(const Builder *builder, const Node *draft) {
    bool is_length = draft->type == FB_I64 && (draft->op == OP_ADD || draft->op == OP_SUB || draft->op == OP_DISTANCE);
    int depth = 0;
    for (int i = 0; i < draft->operand_count; i++) {
        const Region *region = draft->operands[i]->region;
        if (region && region->depth > depth) depth = region->depth;
    }
    Region *region = builder->region;
    while (region->depth > depth && region->kind != REGION_TOP && (is_length || is_loop_region(region)))
        region = region->parent;
    return region;
}

// Identities of integers that drop only a constant, and so hide no read.
static Node *without_neutral(Op op, FbType type, Node *const *operands) {
    if (op == OP_CONVERT && operands[0]->type == type) return operands[0];
    if (!fb_is_integer(type)) return NULL;
    switch (op) {
    case OP_ADD:
    case OP_MUL:
        if (is_integer(operands[0], op == OP_MUL)) return operands[1];
        return is_integer(operands[1], op == OP_MUL) ? operands[0] : NULL;
    case OP_SUB: return is_integer(operands[1], 0) ? operands[0] : NULL;
    case OP_FLOOR_DIV:
    case OP_QUOT: return is_integer(operands[1], 1) ? operands[0] : NULL;
    case OP_DISTANCE: return is_integer(operands[0], 0) && operands[1]->low >= 0 ? operands[1] : NULL;
    default: return NULL;
    }
}

Node *build_scalar(Builder *builder, Op op, FbType type, Node *const *operands) {
    int arity = op_info(op)->arity, known = 0;
    REQUIRE(arity >= 1 && arity <= 3);
    Scalar values[3] = {{0}};
    for (; known < arity && is_constant(operands[known]); known++) values[known] = operands[known]->constant;
    if (known == arity) return build_constant(builder, type, scalar_apply(op, type, operands[0]->type, values));

    Node *same = without_neutral(op, type, operands);
    if (same) return same;
    Node draft = {.op = op, .type = type, .operand_count = arity, .operands = (Node **)operands};
    return share(builder, &draft, home_of(builder, &draft));
}

Node *build_unary(Builder *builder, Op op, Node *operand) {
    return build_scalar(builder, op, operand->type, (Node *[3]){operand, operand, operand});
}

Node *build_binary(Builder *builder, Op op, Node *left, Node *right) {
    return build_scalar(builder, op, op_is_comparison(op) ? FB_BOOL : left->type, (Node *[3]){left, right, right});
}

Node *build_select(Builder *builder, Node *condition, Node *then, Node *otherwise) {
    return build_scalar(builder, OP_SELECT, then->type, (Node *[3]){condition, then, otherwise});
}

Node *build_convert(Builder *builder, FbType type, Node *operand) {
    return build_scalar(builder, OP_CONVERT, type, (Node *[3]){operand, operand, operand});
}

Node *build_call(Builder *builder, const Function *function, Node *const *arguments) {
    Node draft = {.op = OP_CALL,
                  .type = function->body->results.items[0]->type,
                  .operand_count = function->body->params.count,
                  .operands = (Node **)arguments,
                  .function = function};
    return share(builder, &draft, home_of(builder, &draft));
}

static Node *literal_element(const Node *array, Node *const *indices) {
    if (array->op != OP_LITERAL || array->is_tainted) return NULL;
    int64_t position = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t length = array->shape[axis]->constant.i;
        if (!is_constant(indices[axis]) || indices[axis]->constant.u >= (uint64_t)length) return NULL;
        position = position * length + indices[axis]->constant.i;
    }
    return array->operands[position];
}

Node *build_index(Builder *builder, Node *array, Node *const *indices) {
    Node *element = literal_element(array, indices);
    if (element) return element;
    Node *operands[1 + FB_MAX_RANK] = {array};
    for (int axis = 0; axis < array->rank; axis++) operands[1 + axis] = indices[axis];
    Node draft = {.op = OP_INDEX, .type = array->type, .operand_count = 1 + array->rank, .operands = operands};
    return share(builder, &draft, builder->region);
}

static Node array_like(Op op, const Node *array) {
    return (Node){.op = op, .type = array->type, .rank = array->rank, .shape = array->shape};
}

Node *build_store(Builder *builder, Node *array, Node *value, Node *const *indices) {
    Node *operands[2 + FB_MAX_RANK] = {array, value};
    for (int axis = 0; axis < array->rank; axis++) operands[2 + axis] = indices[axis];
    Node draft = array_like(OP_STORE, array);
    draft.operand_count = 2 + array->rank;
    draft.operands = operands;
    return append(builder, &draft, builder->region);
}

Node *build_literal(Builder *builder, FbType type, int rank, Node *const *shape, Nodes elements) {
    Node draft = {.op = OP_LITERAL, .type = type, .rank = rank, .shape = (Node **)shape};
    draft.operand_count = elements.count;
    draft.operands = elements.items;
    return append(builder, &draft, builder->region);
}

Node *build_check(Builder *builder, const Failure *failure, Node *ok, Node *value, int shown_count,
                  Node *const *shown) {
    if (is_integer(ok, 1)) return value;
    Node *operands[2 + FB_SITE_VALUES] = {ok, value};
    for (int i = 0; i < shown_count; i++) operands[2 + i] = shown[i];
    Node draft = {.op = OP_CHECK, .type = value->type, .operand_count = 2 + shown_count, .operands = operands};
    draft.failure = failure;
    draft.effects = EFFECT_FAILS | (failure->is_assert ? EFFECT_ASSERTS : 0);
    return failure->is_assert ? append(builder, &draft, builder->region) : share(builder, &draft, builder->region);
}

Node *build_name(Builder *builder, const Binding *binding, Node *value, Node *const *shape) {
    Node draft = array_like(OP_NAME, value);
    draft.shape = (Node **)shape;
    draft.operand_count = 1;
    draft.operands = &value;
    draft.name.binding = binding;
    draft.name.plain = plain(value);
    return append(builder, &draft, value->rank ? builder->region : home_of(builder, &draft));
}

Node *build_stand_in(Builder *builder, Node *value, Node *original) {
    while (value->op == OP_NAME && value->name.stands_for) value = value->operands[0];
    Node draft = {.op = OP_NAME, .type = value->type, .operand_count = 1, .operands = &value};
    draft.is_tainted = original->is_tainted;
    draft.name.plain = plain(value);
    draft.name.stands_for = original;
    return share(builder, &draft, home_of(builder, &draft));
}

Node *build_alias(Builder *builder, Region *region, Node *value, Node *x, Node *slope) {
    Node draft = array_like(OP_NAME, value);
    draft.operand_count = x ? 3 : 1;
    draft.operands = (Node *[]){value, x, slope};
    draft.name.plain = plain(value);
    return append(builder, &draft, region);
}

Node *build_workers_call(Builder *builder) {
    return append(builder, &(Node){.op = OP_WORKERS, .type = FB_I64, .is_tainted = true}, builder->graph->top);
}

Node *build_workers(Builder *builder) {
    return share(builder, &(Node){.op = OP_WORKERS, .type = FB_I64, .is_tainted = true}, builder->graph->top);
}

Node *build_world(Builder *builder, Op op) {
    Node draft = {.op = op, .type = op == OP_CLOCK ? FB_F64 : FB_I64, .effects = EFFECT_ASKS_WORLD, .is_tainted = true};
    return append(builder, &draft, builder->region);
}

static Node *append_ordered(Builder *builder, Node *draft, Compound traits) {
    draft->compound = duplicate(&traits, sizeof traits);
    draft->is_tainted = traits.order != ORDER_ANY;
    return append(builder, draft, builder->region);
}

Node *build_chunk(Builder *builder, Node *rows, Compound traits) {
    return append_ordered(builder, &(Node){.op = OP_CHUNK, .type = FB_I64, .operand_count = 1, .operands = &rows},
                          traits);
}

Node *build_bulk(Builder *builder, Op op, Node *length, Node *a, Node *b, Compound traits) {
    Node *shape[2], *operands[] = {length, a, b};
    Node draft = {.op = op, .type = op == OP_ARGSORT ? FB_I64 : a->type, .shape = shape, .operands = operands};
    draft.operand_count = b ? 3 : 2;
    if (!b) shape[draft.rank++] = unchecked(length);
    if (b && a->rank == 2) shape[draft.rank++] = a->shape[traits.is_transposed];
    if (b && b->rank == 2) shape[draft.rank++] = b->shape[1];
    return append_ordered(builder, &draft, traits);
}

static bool is_unblessed(const FbInput *input) { return input->source && !input->source->is_blessed; }

Node *build_input_given(Builder *builder, int position) {
    return share(builder, &(Node){.op = OP_INPUT_GIVEN, .type = FB_BOOL, .input = {position, 0}}, builder->graph->top);
}

Node *build_input_length(Builder *builder, int position, int axis) {
    Node draft = {.op = OP_INPUT_LENGTH, .type = FB_I64, .input = {position, axis}};
    draft.is_tainted = is_unblessed(&builder->graph->inputs.items[position]);
    return share(builder, &draft, builder->graph->top);
}

Node *build_input(Builder *builder, int position, Node *const *shape, Nodes checks) {
    const FbInput *input = &builder->graph->inputs.items[position];
    Node draft = {.op = OP_INPUT, .type = input->type, .rank = input->rank, .shape = (Node **)shape};
    draft.input.position = position;
    draft.is_tainted = is_unblessed(input);
    draft.operand_count = checks.count;
    draft.operands = checks.items;
    return append(builder, &draft, builder->region);
}

Region *region_enter(Builder *builder, RegionKind kind, Node *bound) {
    Region *region = NEW(Region);
    *region = (Region){.kind = kind, .parent = builder->region, .bound = bound};
    region->depth = builder->region ? builder->region->depth + 1 : 0;
    region_resume(builder, region);
    if (is_counted(region)) {
        REQUIRE(bound);
        Node *index = region_param(builder, region, FB_I64, 0, NULL);
        index->is_tainted = bound->is_tainted;
        index->low = 0;
        index->high = bound->high > 0 ? bound->high - 1 : 0;
    }
    return region;
}

Node *region_param(Builder *builder, Region *region, FbType type, int rank, Node *const *shape) {
    Node draft = {.op = OP_PARAM, .type = type, .rank = rank, .shape = (Node **)shape};
    draft.position = region->params.count;
    draft.is_tainted = region->kind != REGION_TOP; // what a loop will carry round is not known yet
    Node *param = node_new(builder, &draft, region);
    PUSH(region->params, param);
    return param;
}

void region_leave(Builder *builder) {
    builder->region->is_open = false;
    builder->region = builder->region->parent;
}

void region_resume(Builder *builder, Region *region) {
    region->is_open = true;
    builder->region = region;
}

void node_move(Node *node, Region *to) {
    Nodes *list = &node->region->nodes;
    int at = list->count - 1;
    while (at >= 0 && list->items[at] != node) at--;
    if (at >= 0) {
        memmove((void *)&list->items[at], (void *)&list->items[at + 1], sizeof(Node *) * (size_t)(--list->count - at));
    }
    if (op_has_regions(node->op)) {
        const Compound *compound = node->compound;
        for (int i = 0; i < compound->results.count; i++) compound->results.items[i]->region = to;
        for (int r = 0; r < compound->region_count; r++)
            if (compound->regions[r]->parent == node->region) compound->regions[r]->parent = to;
    }
    node->region = to;
    PUSH(to->nodes, node);
    to->effects |= node->effects;
}

static void capture(Node *input, void *context) {
    Node *owner = context;
    if (!input->region || input->region->depth > owner->region->depth || input->captured_by == owner->id) return;
    input->captured_by = owner->id;
    PUSH(owner->compound->captures, input);
}

static void adopt(Node *owner, Region *region) {
    region->owner = owner;
    owner->effects |= region->effects;
    for (int i = 0; i < region->params.count; i++) each_input(region->params.items[i], capture, owner);
    for (int i = 0; i < region->nodes.count; i++) each_input(region->nodes.items[i], capture, owner);
    for (int i = 0; i < region->results.count; i++) {
        capture(region->results.items[i], owner);
        owner->is_tainted |= region->results.items[i]->is_tainted;
    }
}

Node *build_compound(Builder *builder, Op op, Nodes operands, Region *const *regions, int region_count,
                     const Compound *traits) {
    Compound *compound = traits ? duplicate(traits, sizeof *traits) : NEW(Compound);
    compound->regions = (Region **)duplicate((const void *)regions, sizeof(Region *) * (size_t)region_count);
    compound->region_count = region_count;
    compound->results = compound->captures = (Nodes){0};
    compound->rerun = NULL;

    REQUIRE(region_count > 0 && (operands.items || (op != OP_SCATTER && operands.count == 0)));
    Node draft = op == OP_SCATTER ? array_like(op, LAST(operands)) : (Node){.op = op};
    Node *shape[FB_MAX_RANK];
    if (op == OP_REDUCE_EACH || op == OP_REDUCE_KEPT) draft.type = regions[region_count - 1]->results.items[0]->type;
    if (op == OP_REDUCE || op == OP_FILTER || op == OP_GROUP) {
        draft.type = finds_position(compound->reduction) ? FB_I64 : regions[region_count - 1]->results.items[0]->type;
        draft.shape = shape;
        for (int i = region_count; i < operands.count; i++) shape[draft.rank++] = unchecked(operands.items[i]);
    }
    draft.operand_count = operands.count;
    draft.operands = operands.items;
    draft.compound = compound;
    draft.is_tainted = compound->order != ORDER_ANY;
    draft.effects = (op == OP_WHILE ? EFFECT_MAY_SPIN : 0) | (compound->ragged_count ? EFFECT_FAILS : 0);

    Node *node = append(builder, &draft, builder->region);
    for (int r = 0; r < region_count; r++) adopt(node, regions[r]);
    builder->region->effects |= node->effects;
    return node;
}

Node *build_result(Builder *builder, Node *compound, FbType type, int rank, Node *const *shape) {
    Node draft = {.op = OP_RESULT, .type = type, .rank = rank, .shape = (Node **)shape};
    draft.operand_count = 1;
    draft.operands = &compound;
    draft.position = compound->compound->results.count;
    Node *result = node_new(builder, &draft, compound->region);
    PUSH(compound->compound->results, result);
    return result;
}

Node *copy_or_self(const Map *copies, Node *node) {
    Node *copy = map_get(copies, node);
    return copy ? copy : node;
}

static Nodes copies_of(const Map *copies, Node *const *nodes, int count) {
    Nodes list = {0};
    for (int i = 0; i < count; i++) PUSH(list, copy_or_self(copies, nodes[i]));
    return list;
}

static Node **copied_shape(const Map *copies, const Node *node) {
    return copies_of(copies, node->shape, node->rank).items;
}

static void record_copy(Map *copies, const Node *node, Node *copy) {
    copy->low = node->low;
    copy->high = node->high;
    copy->span = node->span;
    map_put(copies, node, copy);
}

// Leaves the copy open.
static Region *copy_region(Builder *builder, const Region *region, Map *copies) {
    Region *copy = region_enter(builder, region->kind, region->bound ? copy_or_self(copies, region->bound) : NULL);
    for (int i = 0; i < region->params.count; i++) {
        const Node *param = region->params.items[i];
        if (i == copy->params.count) region_param(builder, copy, param->type, param->rank, copied_shape(copies, param));
        record_copy(copies, param, copy->params.items[i]);
    }
    for (int i = 0; i < region->nodes.count; i++) build_copy(builder, region->nodes.items[i], copies);
    copy->results = copies_of(copies, region->results.items, region->results.count);
    return copy;
}

static void copy_compound(Builder *builder, const Node *node, Nodes operands, Map *copies) {
    const Compound *compound = node->compound;
    const Region *outside = builder->region;
    Region *regions[FB_MAX_RANK];
    for (int r = 0; r < compound->region_count; r++) {
        regions[r] = copy_region(builder, compound->regions[r], copies);
        if (!op_is_nest(node->op)) region_leave(builder);
    }
    while (builder->region != outside) region_leave(builder);

    Node *copy = build_compound(builder, node->op, operands, regions, compound->region_count, compound);
    record_copy(copies, node, copy);
    for (int i = 0; i < compound->results.count; i++) {
        const Node *result = compound->results.items[i];
        record_copy(copies, result,
                    build_result(builder, copy, result->type, result->rank, copied_shape(copies, result)));
    }
}

void build_copy(Builder *builder, const Node *node, Map *copies) {
    REQUIRE(!node->effects);
    Nodes operands = copies_of(copies, node->operands, node->operand_count);
    if (op_has_regions(node->op)) {
        copy_compound(builder, node, operands, copies);
        return;
    }
    Node draft = *node;
    draft.operands = operands.items;
    draft.shape = copied_shape(copies, node);
    if (node->op == OP_NAME) draft.name.plain = plain(copy_or_self(copies, node->operands[0]));
    record_copy(copies, node, append(builder, &draft, builder->region));
}

Node *nest_enter(Builder *builder, Nest *nest, Node *extent) {
    REQUIRE(nest->depth < FB_MAX_RANK);
    Region *level = region_enter(builder, REGION_LEVEL, extent);
    nest->levels[nest->depth] = level;
    nest->indices[nest->depth++] = level->params.items[0];
    return level->params.items[0];
}

Node *nest_finish(Builder *builder, const Nest *nest, Op op, Nodes results, Nodes more, const Compound *traits) {
    builder->region->results = (Nodes){copy_nodes(results.items, results.count), results.count, results.count};
    Node *operands[FB_MAX_RANK + 1];
    for (int level = 0; level < nest->depth; level++) {
        operands[level] = nest->levels[level]->bound;
        region_leave(builder);
    }
    for (int i = 0; i < more.count; i++) operands[nest->depth + i] = more.items[i];
    Nodes list = {.items = operands, .count = nest->depth + more.count};
    return build_compound(builder, op, list, nest->levels, nest->depth, traits);
}

Node *nest_generate(Builder *builder, const Nest *nest, Node *element) {
    if (nest->depth == 0) return element;
    Node *generate = nest_finish(builder, nest, OP_GENERATE, NODES(element), (Nodes){0}, NULL);
    Node *shape[FB_MAX_RANK];
    for (int level = 0; level < nest->depth; level++) shape[level] = unchecked(nest->levels[level]->bound);
    return build_result(builder, generate, element->type, nest->depth, shape);
}

Node *unchecked(Node *node) {
    while (node->op == OP_CHECK) node = node->operands[1];
    return node;
}
