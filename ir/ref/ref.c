// Runs the graph one node at a time, on one thread. Each node has one slot for its latest value; nothing recurses in
// the language, so that serves loops and calls too. Every array is stored, and its slot holds one reference to the
// buffer until the plan says that nothing will read it again. A store therefore copies only if the old value is still
// wanted, and a loop's memory does not grow with its steps.
//
// A function that returns bool gives false once a failure is recorded; the run then frees the buffers. The graph
// promises that its indices are in range and its lengths agree. Here a broken promise is an internal error, where
// compiled code would only read the wrong memory.
#include "ir/ref/ref.h"

#include "ir/ref/fold.h"
#include "ir/ref/plan.h"
#include "runtime/abi.h"
#include "support/memory.h"

#include <string.h>

enum { NO_SITE = -1 };

typedef struct {
    FbBuffer *buffer; // NULL once released
    char *data;
    int64_t count;
} Array;

typedef union {
    Scalar scalar;
    Array array;
} Value;

typedef struct {
    const Graph *graph;
    const Block *top;
    int lanes;
} Reference;

typedef struct {
    FbTask *task;
    Value *slots; // by node id
    Schedule schedule;
} Interpreter;

static bool enter(Interpreter *in, const Block *block);

// Values

static Scalar scalar_of(const Interpreter *in, const Node *node) {
    return is_constant(node) ? node->constant : in->slots[node->id].scalar;
}

static Array array_of(const Interpreter *in, const Node *node) {
    REQUIRE(in->slots[node->id].array.buffer != NULL);
    return in->slots[node->id].array;
}

// Gives `to` the value of `from`, with a reference of its own.
static void assign(Interpreter *in, const Node *to, const Node *from) {
    if (from->rank == 0) {
        in->slots[to->id].scalar = scalar_of(in, from);
    } else {
        in->slots[to->id].array = array_of(in, from);
        fb_buffer_retain(in->task, in->slots[to->id].array.buffer);
    }
}

static void release(Interpreter *in, Nodes arrays) {
    for (int i = 0; i < arrays.count; i++) {
        Array *array = &in->slots[arrays.items[i]->id].array;
        if (array->buffer) fb_buffer_release(in->task, array->buffer);
        array->buffer = NULL;
    }
}

static void leave(Interpreter *in, const Block *block) { release(in, block->finished); }

// The product of some lengths, or -1 if that overflows.
static int64_t product_of(const Interpreter *in, Node *const *lengths, int count) {
    int64_t product = 1;
    bool overflows = false;
    for (int i = 0; i < count; i++) {
        int64_t length = scalar_of(in, lengths[i]).i;
        if (length <= 0) return 0;
        overflows |= __builtin_mul_overflow(product, length, &product);
    }
    return overflows ? -1 : product;
}

// Storage

static bool array_new(Interpreter *in, Array *array, int64_t count, int element_size, int site) {
    FbBuffer *buffer = fb_buffer_new(in->task, count, element_size, site);
    if (!buffer) return false;
    *array = (Array){buffer, fb_buffer_data(in->task, buffer), count};
    return true;
}

static bool array_new_for(Interpreter *in, const Node *node, int site) {
    int64_t count = product_of(in, node->shape, node->rank);
    return array_new(in, &in->slots[node->id].array, count, fb_type_size(node->type), site);
}

static bool array_unshare(Interpreter *in, Array *array, int site) {
    array->buffer = fb_buffer_unshare(in->task, array->buffer, site);
    if (!array->buffer) return false;
    array->data = fb_buffer_data(in->task, array->buffer);
    return true;
}

static Scalar array_get(Array array, FbType type, int64_t position) {
    REQUIRE(position >= 0 && position < array.count);
    const void *data = array.data;
    switch (type) {
    case FB_I8: return (Scalar){.i = ((const int8_t *)data)[position]};
    case FB_I16: return (Scalar){.i = ((const int16_t *)data)[position]};
    case FB_I32: return (Scalar){.i = ((const int32_t *)data)[position]};
    case FB_BOOL:
    case FB_U8: return (Scalar){.u = ((const uint8_t *)data)[position]};
    case FB_U16: return (Scalar){.u = ((const uint16_t *)data)[position]};
    case FB_U32: return (Scalar){.u = ((const uint32_t *)data)[position]};
    case FB_I64:
    case FB_U64: return (Scalar){.u = ((const uint64_t *)data)[position]};
    case FB_F32: return (Scalar){.f = ((const float *)data)[position]};
    case FB_F64: return (Scalar){.f = ((const double *)data)[position]};
    }
    BUG("no type %d", type);
}

static void array_set(Array array, FbType type, int64_t position, Scalar value) {
    REQUIRE(position >= 0 && position < array.count);
    void *data = array.data;
    switch (type) {
    case FB_BOOL:
    case FB_I8:
    case FB_U8: ((uint8_t *)data)[position] = (uint8_t)value.u; break;
    case FB_I16:
    case FB_U16: ((uint16_t *)data)[position] = (uint16_t)value.u; break;
    case FB_I32:
    case FB_U32: ((uint32_t *)data)[position] = (uint32_t)value.u; break;
    case FB_I64:
    case FB_U64: ((uint64_t *)data)[position] = value.u; break;
    case FB_F32: ((float *)data)[position] = (float)value.f; break;
    case FB_F64: ((double *)data)[position] = value.f; break;
    }
}

// Writes `part`, a scalar or a whole array, as the one at `position` among the `count` that make up `array`.
static void array_set_part(const Interpreter *in, Array array, int64_t position, int64_t count, const Node *part) {
    if (part->rank == 0) {
        array_set(array, part->type, position, scalar_of(in, part));
        return;
    }
    Array from = array_of(in, part);
    REQUIRE(array.count == from.count * count);
    size_t bytes = (size_t)from.count * (size_t)fb_type_size(part->type);
    if (bytes > 0) memcpy(array.data + (size_t)position * bytes, from.data, bytes);
}

// The row-major position of an element of `array`.
static int64_t position_of(const Interpreter *in, const Node *array, Node *const *indices) {
    int64_t position = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t index = scalar_of(in, indices[axis]).i;
        int64_t length = scalar_of(in, array->shape[axis]).i;
        REQUIRE(index >= 0 && index < length);
        position = position * length + index;
    }
    return position;
}

// Nests

typedef struct Nest Nest;
struct Nest {
    const Step *step;
    bool (*take)(Interpreter *in, Nest *nest, Node *const *yielded); // receives each iteration's results
    int64_t position, count;                                         // iterations so far, and in all
    Array collected;
};

static Nest nest_new(const Interpreter *in, const Step *step, bool (*take)(Interpreter *, Nest *, Node *const *)) {
    const Node *node = step->node;
    return (Nest){.step = step, .take = take, .count = product_of(in, node->operands, node->compound->region_count)};
}

static bool nest_run(Interpreter *in, Nest *nest, int level) {
    const Node *node = nest->step->node;
    // An empty index space can still have a huge outer extent.
    if (nest->count == 0 && node->effects == 0) return true;

    const Block *block = &nest->step->blocks[level];
    int64_t extent = scalar_of(in, node->operands[level]).i;
    for (int64_t index = 0; index < extent; index++) {
        in->slots[block->region->params.items[0]->id].scalar.i = index;
        if (!enter(in, block)) return false;
        if (level + 1 < node->compound->region_count) {
            if (!nest_run(in, nest, level + 1)) return false;
        } else {
            if (!nest->take(in, nest, block->region->results.items)) return false;
            nest->position++;
        }
        leave(in, block);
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

static bool run_generate(Interpreter *in, const Step *step) {
    const Compound *compound = step->node->compound;
    Nest nest = nest_new(in, step, take_generated);
    for (int i = compound->results.count - compound->ragged_count; i < compound->results.count; i++) {
        in->slots[compound->results.items[i]->id].scalar.i = 0;
    }
    bool first_row_decides = compound->ragged_count > 0 && nest.count != 0;
    return (first_row_decides || allocate_generated(in, step)) && nest_run(in, &nest, 0);
}

static bool take_element(Interpreter *in, Nest *nest, Node *const *yielded) {
    ((Scalar *)nest->collected.data)[nest->position] = scalar_of(in, yielded[0]);
    return true;
}

static bool run_reduce(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    Nest nest = nest_new(in, step, take_element);
    if (!array_new(in, &nest.collected, nest.count, sizeof(Scalar), step->memory_site)) return false;
    if (!nest_run(in, &nest, 0)) return false;

    FbType type = last_region(node)->results.items[0]->type;
    Scalar *elements = (Scalar *)nest.collected.data;
    in->slots[node->id].scalar =
        fold(node->compound->reduction, node->compound->order, in->schedule, type, elements, nest.count);
    fb_buffer_release(in->task, nest.collected.buffer);
    return true;
}

typedef struct {
    int64_t position;
    Scalar value;
} Write;

static const Node *scatter_target(const Node *scatter) { return scatter->operands[scatter->operand_count - 1]; }

static bool take_write(Interpreter *in, Nest *nest, Node *const *yielded) {
    int64_t position = position_of(in, scatter_target(nest->step->node), yielded + 1);
    ((Write *)nest->collected.data)[nest->position] = (Write){position, scalar_of(in, yielded[0])};
    return true;
}

// All the writes are worked out before any is made, so the nest may read the old array without forcing a copy.
static bool run_scatter(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    Nest nest = nest_new(in, step, take_write);
    if (!array_new(in, &nest.collected, nest.count, sizeof(Write), step->memory_site)) return false;
    if (!nest_run(in, &nest, 0)) return false;

    Array array = array_of(in, scatter_target(node));
    fb_buffer_retain(in->task, array.buffer);
    release(in, step->spent);
    release(in, step->finished);
    if (!array_unshare(in, &array, step->memory_site)) return false;

    const Write *writes = (const Write *)nest.collected.data;
    for (int64_t i = 0; i < nest.count; i++) array_set(array, node->type, writes[i].position, writes[i].value);
    fb_buffer_release(in->task, nest.collected.buffer);
    in->slots[node->id].array = array;
    return true;
}

// Control

static void assign_all(Interpreter *in, Nodes to, Node *const *from) {
    for (int i = 0; i < to.count; i++) assign(in, to.items[i], from[i]);
}

static bool run_if(Interpreter *in, const Step *step) {
    const Block *branch = &step->blocks[scalar_of(in, step->node->operands[0]).i ? 0 : 1];
    if (!enter(in, branch)) return false;
    assign_all(in, step->node->compound->results, branch->region->results.items);
    leave(in, branch);
    return true;
}

// Between steps the carried values wait in the loop's results, so that one step may swap them.
static bool run_loop(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    const Block *body = step->blocks;
    Node *const *params = body->region->params.items;
    Nodes carried = node->compound->results;
    bool is_counted = node->op == OP_FOR;
    int first = is_counted ? 1 : 0;
    int64_t count = is_counted ? scalar_of(in, node->operands[0]).i : INT64_MAX;

    for (int i = 0; i < carried.count; i++) assign(in, carried.items[i], node->operands[first + i]);
    release(in, step->spent);
    bool again = true;
    for (int64_t index = 0; again && index < count; index++) {
        if (is_counted) in->slots[params[0]->id].scalar.i = index;
        for (int i = 0; i < carried.count; i++) in->slots[params[first + i]->id] = in->slots[carried.items[i]->id];
        if (!enter(in, body)) return false;
        assign_all(in, carried, body->region->results.items);
        again = is_counted || scalar_of(in, LAST(body->region->results)).i;
        leave(in, body);
    }
    return true;
}

static bool run_call(Interpreter *in, const Step *step) {
    const Block *body = step->blocks;
    assign_all(in, body->region->params, step->node->operands);
    if (!enter(in, body)) return false;
    assign(in, step->node, body->region->results.items[0]);
    leave(in, body);
    return true;
}

// Single nodes

static void run_scalar(Interpreter *in, const Node *node) {
    Scalar operands[3];
    for (int i = 0; i < node->operand_count; i++) operands[i] = scalar_of(in, node->operands[i]);
    in->slots[node->id].scalar = scalar_apply(node->op, node->type, node->operands[0]->type, operands);
}

static bool run_check(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    if (scalar_of(in, node->operands[0]).i) {
        assign(in, node, node->operands[1]);
        return true;
    }
    int64_t shown[FB_SITE_VALUES] = {0};
    for (int i = 2; i < node->operand_count; i++) {
        FbType type = node->operands[i]->type;
        Scalar value = scalar_of(in, node->operands[i]);
        shown[i - 2] = fb_is_float(type) ? (int64_t)scalar_bits(value, type) : value.i;
    }
    fb_fail(in->task, step->failure_site, shown[0], shown[1], shown[2], shown[3]);
    return false;
}

static bool run_input(Interpreter *in, const Node *node) {
    FbBuffer *buffer = fb_input_buffer(in->task, node->input.position);
    if (!buffer) return false;
    uint64_t count = 1; // the other lengths of an empty array may have any product
    for (int axis = 0; axis < node->rank; axis++) {
        count *= (uint64_t)fb_input_length(in->task, node->input.position, axis);
    }
    Array array = {buffer, fb_buffer_data(in->task, buffer), (int64_t)count};
    if (node->rank > 0) {
        in->slots[node->id].array = array;
    } else {
        in->slots[node->id].scalar = array_get(array, node->type, 0);
        fb_buffer_release(in->task, buffer);
    }
    return true;
}

static bool run_literal(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    if (!array_new_for(in, node, step->memory_site)) return false;
    Array array = array_of(in, node);
    for (int i = 0; i < node->operand_count; i++) array_set_part(in, array, i, node->operand_count, node->operands[i]);
    return true;
}

static bool run_store(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    assign(in, node, node->operands[0]);
    release(in, step->spent);
    Array *array = &in->slots[node->id].array;
    if (!array_unshare(in, array, step->memory_site)) return false;
    int64_t position = position_of(in, node->operands[0], node->operands + 2);
    array_set(*array, node->type, position, scalar_of(in, node->operands[1]));
    return true;
}

static int64_t group_size(const Interpreter *in, const Node *node) {
    int64_t count = scalar_of(in, node->operands[0]).i;
    if (node->compound->order == ORDER_TREE) return 2;
    bool is_chunked = node->compound->order == ORDER_FREE && scalar_of(in, node->operands[1]).i;
    return is_chunked ? (count - 1) / in->schedule.workers + 1 : count;
}

static bool run_step(Interpreter *in, const Step *step) {
    const Node *node = step->node;
    Scalar *result = &in->slots[node->id].scalar;
    switch (node->op) {
#define SCALAR_CASE(op, name, arity, cost) case op:
        SCALAR_OPS(SCALAR_CASE)
#undef SCALAR_CASE
        run_scalar(in, node);
        return true;
    case OP_INDEX: {
        const Node *array = node->operands[0];
        *result = array_get(array_of(in, array), node->type, position_of(in, array, node->operands + 1));
        return true;
    }
    case OP_INPUT_LENGTH: result->i = fb_input_length(in->task, node->input.position, node->input.axis); return true;
    case OP_INPUT_GIVEN: result->i = fb_input_given(in->task, node->input.position); return true;
    case OP_WORKERS: result->i = in->schedule.workers; return true;
    case OP_CLOCK: result->f = fb_clock(in->task); return true;
    case OP_ENTROPY: result->i = fb_entropy(in->task); return true;
    case OP_GROUP_SIZE: result->i = group_size(in, node); return true;
    case OP_NAME: assign(in, node, node->operands[0]); return true;
    case OP_INPUT: return run_input(in, node);
    case OP_CHECK: return run_check(in, step);
    case OP_CALL: return run_call(in, step);
    case OP_LITERAL: return run_literal(in, step);
    case OP_STORE: return run_store(in, step);
    case OP_GENERATE: return run_generate(in, step);
    case OP_REDUCE: return run_reduce(in, step);
    case OP_SCATTER: return run_scatter(in, step);
    case OP_IF: return run_if(in, step);
    case OP_FOR:
    case OP_WHILE: return run_loop(in, step);
    case OP_CONSTANT:
    case OP_PARAM:
    case OP_RESULT: break;
    }
    BUG("%s is in a region's list", op_info(node->op)->name);
}

// Runs the block's nodes. Its results can then be read, until leave().
static bool enter(Interpreter *in, const Block *block) {
    release(in, block->unused);
    for (int i = 0; i < block->region->nodes.count; i++) {
        const Step *step = &block->steps[i];
        if (!run_step(in, step)) return false;
        release(in, step->spent);
        release(in, step->finished);
    }
    return true;
}

// The program

static bool deliver(Interpreter *in, int output, const Node *node) {
    int64_t lengths[FB_MAX_RANK] = {0};
    Array array;
    if (node->rank == 0) {
        if (!array_new(in, &array, 1, fb_type_size(node->type), NO_SITE)) return false;
        array_set(array, node->type, 0, scalar_of(in, node));
    } else {
        array = array_of(in, node);
        REQUIRE(array.count == product_of(in, node->shape, node->rank));
        for (int axis = 0; axis < node->rank; axis++) lengths[axis] = scalar_of(in, node->shape[axis]).i;
        fb_buffer_retain(in->task, array.buffer);
    }
    return fb_output(in->task, output, array.buffer, lengths, false) == 0;
}

static int32_t interpret(FbTask *task, const void *context) {
    const Reference *reference = context;
    Interpreter in = {
        .task = task,
        .slots = allocate_bytes(sizeof(Value) * (size_t)reference->graph->node_count),
        .schedule = {.workers = fb_workers(task), .lanes = reference->lanes},
    };
    if (!enter(&in, reference->top)) return 1;
    Nodes outputs = reference->graph->top->results;
    for (int i = 0; i < outputs.count; i++) {
        if (!deliver(&in, i, outputs.items[i])) return 1;
    }
    leave(&in, reference->top);
    return 0;
}

FbProgram ref_program(const Graph *graph, int lanes) {
    REQUIRE(lanes >= 1);
    Sites sites = {0};
    Reference *reference = NEW(Reference);
    *reference = (Reference){graph, plan_graph(graph, &sites), lanes};

    FbProgram program = describe_program(graph, &sites);
    program.entry = interpret;
    program.context = reference;
    return program;
}
