// Runs the graph one node at a time, on one thread. Each node has one slot for its latest value; nothing recurses in
// the language, so that serves loops and calls too. Every array is stored, and its slot holds one reference to the
// buffer until the plan says that nothing will read it again. A store therefore copies only if the old value is still
// wanted, and a loop's memory does not grow with its steps.
//
// The graph promises that its indices are in range and its lengths agree. Here a broken promise is an internal error,
// where compiled code would only read the wrong memory.
#include "ir/ref/ref.h"

#include "ir/ref/interpreter.h"

enum { NO_SITE = -1 };

typedef struct {
    const Graph *graph;
    const Block *top;
    int lanes;
} Reference;

// ---- Control

static void assign_all(Interpreter *in, Nodes to, Node *const *from) {
    for (int i = 0; i < to.count; i++) assign(in, to.items[i], from[i]);
}

static bool run_if(Interpreter *in, const Step *step) {
    const Block *branch = &step->blocks[scalar_of(in, step->node->operands[0]).i ? 0 : 1];
    if (!block_enter(in, branch)) return false;
    assign_all(in, step->node->compound->results, branch->region->results.items);
    block_leave(in, branch);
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
    release_arrays(in, step->spent);
    bool again = true;
    for (int64_t index = 0; again && index < count; index++) {
        if (is_counted) in->slots[params[0]->id].scalar.i = index;
        for (int i = 0; i < carried.count; i++) in->slots[params[first + i]->id] = in->slots[carried.items[i]->id];
        if (!block_enter(in, body)) return false;
        assign_all(in, carried, body->region->results.items);
        again = is_counted || scalar_of(in, LAST(body->region->results)).i;
        block_leave(in, body);
    }
    return true;
}

static bool run_call(Interpreter *in, const Step *step) {
    const Block *body = step->blocks;
    assign_all(in, body->region->params, step->node->operands);
    if (!block_enter(in, body)) return false;
    assign(in, step->node, body->region->results.items[0]);
    block_leave(in, body);
    return true;
}

// ---- Single nodes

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
    release_arrays(in, step->spent);
    Array *array = &in->slots[node->id].array;
    if (!array_unshare(in, array, step->memory_site)) return false;
    int64_t position = element_position(in, node->operands[0], node->operands + 2);
    array_set(*array, node->type, position, scalar_of(in, node->operands[1]));
    return true;
}

static int64_t chunk_length(const Interpreter *in, const Node *node) {
    int64_t rows = scalar_of(in, node->operands[0]).i;
    if (node->compound->order == ORDER_TREE) return -1;
    if (rows < 1) return 1;
    return node->compound->order == ORDER_FREE ? (rows - 1) / in->schedule.workers + 1 : rows;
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
        *result = array_get(array_of(in, array), node->type, element_position(in, array, node->operands + 1));
        return true;
    }
    case OP_INPUT_LENGTH: result->i = fb_input_length(in->task, node->input.position, node->input.axis); return true;
    case OP_INPUT_GIVEN: result->i = fb_input_given(in->task, node->input.position); return true;
    case OP_WORKERS: result->i = in->schedule.workers; return true;
    case OP_CLOCK: result->f = fb_clock(in->task); return true;
    case OP_ENTROPY: result->i = fb_entropy(in->task); return true;
    case OP_CHUNK: result->i = chunk_length(in, node); return true;
    case OP_NAME: assign(in, node, node->operands[0]); return true;
    case OP_INPUT: return run_input(in, node);
    case OP_CHECK: return run_check(in, step);
    case OP_CALL: return run_call(in, step);
    case OP_LITERAL: return run_literal(in, step);
    case OP_STORE: return run_store(in, step);
    case OP_GENERATE: return run_generate(in, step);
    case OP_REDUCE: return run_reduce(in, step);
    case OP_SCAN: return run_scan(in, step);
    case OP_SORT:
    case OP_ARGSORT: return run_sort(in, step);
    case OP_MATMUL: return run_matmul(in, step);
    case OP_FILTER: return run_filter(in, step);
    case OP_GROUP: return run_group(in, step);
    case OP_SCATTER: return run_scatter(in, step);
    case OP_IF: return run_if(in, step);
    case OP_FOR:
    case OP_WHILE: return run_loop(in, step);
    case OP_REDUCE_EACH:
    case OP_REDUCE_KEPT:
    case OP_CONSTANT:
    case OP_PARAM:
    case OP_RESULT: break;
    }
    BUG("%s is in a region's list", op_info(node->op)->name);
}

bool block_enter(Interpreter *in, const Block *block) {
    release_arrays(in, block->unused);
    for (int i = 0; i < block->region->nodes.count; i++) {
        const Step *step = &block->steps[i];
        if (!run_step(in, step)) return false;
        release_arrays(in, step->spent);
        release_arrays(in, step->finished);
    }
    return true;
}

// ---- The program

static bool deliver(Interpreter *in, int output, const Node *node) {
    int64_t lengths[FB_MAX_RANK] = {0};
    Array array;
    if (node->rank == 0) {
        if (!array_new(in, &array, 1, fb_type_size(node->type), NO_SITE)) return false;
        array_set(array, node->type, 0, scalar_of(in, node));
    } else {
        array = array_of(in, node);
        REQUIRE(array.count == element_count(in, node->shape, node->rank));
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
    if (!block_enter(&in, reference->top)) return 1;
    Nodes outputs = reference->graph->top->results;
    for (int i = 0; i < outputs.count; i++) {
        if (!deliver(&in, i, outputs.items[i])) return 1;
    }
    block_leave(&in, reference->top);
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
