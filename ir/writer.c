// Appends instructions to the innermost open block; see writer.h.
#include "ir/writer.h"

#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>

const ServiceInfo *service_info(Service service) {
#define SERVICE_INFO(service, function, arity, failing) [service] = {#function, arity, failing},
    static const ServiceInfo table[] = {SERVICES(SERVICE_INFO)};
#undef SERVICE_INFO
    return &table[service];
}

Writer *writer_new(Unit *unit, RoutineKind kind, const char *stem, const char *note) {
    Writer *writer = NEW(Writer);
    writer->unit = unit;
    writer->routine = NEW(Routine);
    *writer->routine = (Routine){.kind = kind, .name = stem, .note = note, .result = void_type()};
    write_into(writer, &writer->routine->body);
    static const char *const names[KERNEL_CAPTURES] = {"begin", "end", "worker"};
    for (int i = 0; kind == ROUTINE_KERNEL && i < KERNEL_CAPTURES; i++)
        write_parameter(writer, number_type(FB_I64, 1), names[i]);
    return writer;
}

Routine *writer_finish(Writer *writer) {
    enum { LONGEST_STEM = 40 };
    Routine *routine = writer->routine;
    REQUIRE(writer->blocks.count == 1);
    for (int i = 0; i < routine->body.count; i++) PUSH(writer->prologue, routine->body.items[i]);
    routine->body = writer->prologue;

    char stem[LONGEST_STEM + 1] = "";
    for (int i = 0; i < LONGEST_STEM && routine->name[i]; i++)
        stem[i] = isalnum((unsigned char)routine->name[i]) ? routine->name[i] : '_';
    routine->name =
        routine->kind == ROUTINE_HOST ? format("%s", stem) : format("%s_%d", stem, writer->unit->routines.count);
    PUSH(writer->unit->routines, routine);
    return routine;
}

static Inst *inst_new(Writer *writer, InstKind kind, Type type) {
    Inst *inst = NEW(Inst);
    inst->kind = kind;
    inst->type = type;
    inst->owner = writer->routine;
    inst->id = writer->routine->inst_count++;
    return inst;
}

Inst *write_parameter(Writer *writer, Type type, const char *label) {
    Inst *parameter = inst_new(writer, INST_PARAMETER, type);
    parameter->label = label;
    PUSH(writer->routine->parameters, parameter);
    return parameter;
}

static Inst *reach(Writer *writer, Inst *value) {
    if (!value->owner || value->owner == writer->routine) return value;
    REQUIRE(writer->routine->kind == ROUTINE_KERNEL && value->kind != INST_VARIABLE);
    Inst *capture = map_get(&writer->captures, value);
    if (capture) return capture;
    capture = write_parameter(writer, value->type, value->label);
    map_put(&writer->captures, value, capture);
    PUSH(writer->captured, value);
    return capture;
}

static Inst *append(Writer *writer, InstKind kind, Type type, Inst *const *operands, int count) {
    Inst *inst = inst_new(writer, kind, type);
    inst->operand_count = count;
    inst->operands = NEW_ARRAY(Inst *, count);
    for (int i = 0; i < count; i++) inst->operands[i] = reach(writer, operands[i]);
    PUSH(*LAST(writer->blocks), inst);
    return inst;
}

Inst *constant(Type type, Scalar value) {
    return duplicate(&(Inst){.kind = INST_CONSTANT, .type = type, .constant = value}, sizeof(Inst));
}

Inst *integer(int64_t value) { return constant(number_type(FB_I64, 1), (Scalar){.i = value}); }

Inst *write_table(Writer *writer, FbType element, const Scalar *elements, int length) {
    Inst *table = NEW(Inst);
    *table = (Inst){.kind = INST_TABLE, .type = pointer_type(element)};
    table->table.elements = elements;
    table->table.length = length;
    table->table.position = writer->unit->tables.count;
    PUSH(writer->unit->tables, table);
    return table;
}

Inst *write_variable(Writer *writer, Type type, const char *label) {
    Inst *variable = inst_new(writer, INST_VARIABLE, type);
    variable->label = label;
    PUSH(writer->routine->storage, variable);
    return variable;
}

Inst *write_local(Writer *writer, FbType element, int length, const char *label) {
    Inst *local = write_variable(writer, pointer_type(element), label);
    local->kind = INST_LOCAL;
    local->length = length > 0 ? length : 1;
    return local;
}

Inst *write_assigned(Writer *writer, Inst *initial, const char *label) {
    Inst *variable = write_variable(writer, initial->type, label);
    write_set(writer, variable, initial);
    return variable;
}

Inst *write_get(Writer *writer, Inst *variable) {
    Inst *value = append(writer, INST_GET, variable->type, &variable, 1);
    value->label = variable->label;
    return value;
}

void write_set(Writer *writer, Inst *variable, Inst *value) {
    append(writer, INST_SET, void_type(), (Inst *[]){variable, write_widened(writer, value, variable->type.lanes)}, 2);
}

static Inst *without_neutral(Op op, FbType type, Inst *const *x) {
    if (op == OP_SELECT) return is_known(x[0]) ? x[x[0]->constant.i ? 1 : 2] : NULL;
    if (op == OP_CONVERT || op == OP_BITCAST) return x[0]->type.element == type ? x[0] : NULL;
    if (fb_is_float(type)) return NULL;
    for (int side = 0; side < 2 && (op == OP_ADD || op == OP_MUL); side++) {
        if (is_known_as(x[side], op == OP_MUL)) return x[!side];
        if (op == OP_MUL && is_known_as(x[side], 0)) return x[side];
    }
    return (op == OP_SUB && is_known_as(x[1], 0)) || (op == OP_QUOT && is_known_as(x[1], 1)) ? x[0] : NULL;
}

Inst *write_primitive(Writer *writer, Op op, FbType type, Inst *const *operands) {
    int arity = op_info(op)->arity, lanes = 1, known = 0;
    Scalar values[3] = {{0}};
    for (int i = 0; i < arity; i++) {
        if (operands[i]->type.lanes > lanes) lanes = operands[i]->type.lanes;
        if (is_known(operands[i])) values[known++] = operands[i]->constant;
    }
    if (known == arity)
        return constant(number_type(type, lanes), scalar_apply(op, type, operands[0]->type.element, values));
    Inst *same = without_neutral(op, type, operands);
    if (same) return write_widened(writer, same, lanes);

    Inst *widened[3];
    for (int i = 0; i < arity; i++) widened[i] = write_widened(writer, operands[i], lanes);
    Inst *inst = append(writer, INST_OP, number_type(type, lanes), widened, arity);
    inst->op = op;
    return inst;
}

Inst *write_widened(Writer *writer, Inst *value, int lanes) {
    if (value->type.lanes == lanes) return value;
    REQUIRE(value->type.lanes == 1);
    Type type = number_type(value->type.element, lanes);
    return is_known(value) ? constant(type, value->constant) : append(writer, INST_SPLAT, type, &value, 1);
}

Inst *write_pack(Writer *writer, Inst *const *scalars, int count) {
    return append(writer, INST_PACK, number_type(scalars[0]->type.element, count), scalars, count);
}

Inst *write_iota(Writer *writer, int lanes) { return append(writer, INST_IOTA, number_type(FB_I64, lanes), NULL, 0); }

Inst *write_shuffle(Writer *writer, Inst *a, Inst *b, const int *picks, int count) {
    Inst *shuffle = append(writer, INST_SHUFFLE, number_type(a->type.element, count), (Inst *[]){a, b}, 2);
    shuffle->picks = duplicate(picks, sizeof(int) * (size_t)count);
    return shuffle;
}

Inst *write_lanes(Writer *writer, Inst *vector, int first, int count) {
    if (vector->type.lanes == 1 || count == vector->type.lanes) return write_widened(writer, vector, count);
    int *picks = allocate_bytes(sizeof(int) * (size_t)count);
    for (int i = 0; i < count; i++) picks[i] = first + i;
    return write_shuffle(writer, vector, vector, picks, count);
}

Inst *write_joined(Writer *writer, Inst *const *vectors, int count) {
    if (count == 1) return vectors[0];
    Inst *low = write_joined(writer, vectors, count / 2), *high = write_joined(writer, vectors + count / 2, count / 2);
    int lanes = 2 * low->type.lanes, *picks = allocate_bytes(sizeof(int) * (size_t)lanes);
    for (int i = 0; i < lanes; i++) picks[i] = i;
    return write_shuffle(writer, low, high, picks, lanes);
}

Inst *write_any(Writer *writer, Inst *mask) {
    return mask->type.lanes == 1 ? mask : append(writer, INST_ANY, number_type(FB_BOOL, 1), &mask, 1);
}

Inst *write_offset(Writer *writer, Inst *pointer, Inst *elements) {
    return is_known_as(elements, 0) ? pointer
                                    : append(writer, INST_OFFSET, pointer->type, (Inst *[]){pointer, elements}, 2);
}

Inst *write_load(Writer *writer, Inst *pointer, Inst *offset, int lanes, Inst *mask) {
    Type type = number_type(pointer->type.element, lanes);
    if (pointer->kind == INST_TABLE && is_known(offset) && lanes == 1 &&
        offset->constant.u < (uint64_t)pointer->table.length)
        return constant(type, pointer->table.elements[offset->constant.i]);
    return append(writer, INST_LOAD, type, (Inst *[]){pointer, offset, mask}, mask ? 3 : 2);
}

void write_store(Writer *writer, Inst *pointer, Inst *offset, Inst *value, Inst *mask) {
    append(writer, INST_STORE, void_type(), (Inst *[]){pointer, offset, value, mask}, mask ? 4 : 3);
}

void write_streamed(Writer *writer, Inst *condition, Inst *pointer, Inst *offset, Inst *value) {
    for (int side = 0; side < 2; side++) {
        if (side) write_otherwise(writer);
        if (!side) write_if(writer, condition);
        append(writer, INST_STORE, void_type(), (Inst *[]){pointer, offset, value}, 3)->is_streamed = !side;
        write_end(writer);
    }
    writer->routine->has_streamed = true;
}

void write_prefetch(Writer *writer, Inst *pointer, Inst *offset) {
    append(writer, INST_PREFETCH, void_type(), (Inst *[]){pointer, offset}, 2);
}

void write_copy(Writer *writer, Inst *to, Inst *from, Inst *elements) {
    append(writer, INST_COPY, void_type(), (Inst *[]){to, from, elements}, 3);
}

void write_into(Writer *writer, Insts *block) { PUSH(writer->blocks, block); }
void write_end(Writer *writer) { writer->blocks.count--; }

Inst *write_if(Writer *writer, Inst *condition) {
    Inst *branch = append(writer, INST_IF, void_type(), &condition, 1);
    write_into(writer, &branch->body);
    return branch;
}

void write_otherwise(Writer *writer) {
    Inst *branch = LAST(*LAST(writer->blocks));
    REQUIRE(branch->kind == INST_IF);
    write_into(writer, &branch->otherwise);
}

Inst *write_loop(Writer *writer) {
    Inst *loop = append(writer, INST_LOOP, void_type(), NULL, 0);
    write_into(writer, &loop->body);
    return loop;
}

void write_break(Writer *writer, Inst *loop) { append(writer, INST_BREAK, void_type(), NULL, 0)->target = loop; }

void write_break_if(Writer *writer, Inst *condition, Inst *loop) {
    write_if(writer, condition);
    write_break(writer, loop);
    write_end(writer);
}

Counter write_counting_on(Writer *writer, Inst *variable, Inst *end, int step) {
    Inst *limit = write_binary(writer, OP_SUB, end, integer(step - 1));
    Counter counter = {.loop = write_loop(writer), .variable = variable, .end = end, .step = step};
    counter.index = write_get(writer, variable);
    write_break_if(writer, write_binary(writer, OP_LE, limit, counter.index), counter.loop);
    return counter;
}

Counter write_counting(Writer *writer, Inst *begin, Inst *end) {
    Counter counter = write_counting_on(writer, write_assigned(writer, begin, "i"), end, 1);
    counter.is_once = is_known_as(begin, 0) && is_known_as(end, 1);
    return counter;
}

void write_counted(Writer *writer, Counter counter) {
    Inst *next = write_binary(writer, OP_ADD, counter.index, integer(counter.step));
    next->never_wraps = true;
    write_set(writer, counter.variable, next);
    if (counter.is_once) write_break(writer, counter.loop);
    write_end(writer);
}

Counter write_stepping(Writer *writer, Inst *begin, Inst *end, int step) {
    Counter counter = write_counting(writer, begin, end);
    counter.step = step;
    return counter;
}

Counter write_vectors(Writer *writer, Inst *count, int lanes) {
    while (is_known(count) && lanes > 1 && lanes > count->constant.i) lanes /= 2;
    Counter counter = write_counting_on(writer, write_assigned(writer, integer(0), "i"), count, lanes);
    counter.is_once = is_known(count) && count->constant.i < 2 * (int64_t)lanes;
    return counter;
}

Counter write_vectors_next(Writer *writer, Counter counter) {
    write_counted(writer, counter);
    bool is_done = counter.step == 1 || (is_known(counter.end) && counter.end->constant.i % counter.step == 0);
    return is_done ? (Counter){0} : write_counting_on(writer, counter.variable, counter.end, 1);
}

Inst *write_call(Writer *writer, Routine *helper, Inst *const *arguments) {
    Inst *call = append(writer, INST_CALL, helper->result, arguments, helper->parameters.count);
    call->routine = helper;
    return call;
}

Inst *write_runtime(Writer *writer, Service service, Type result, Inst *const *arguments) {
    Inst *call = append(writer, INST_RUNTIME, result, arguments, service_info(service)->arity);
    call->service = service;
    return call;
}

Inst *write_launch(Writer *host, Writer *kernel, Inst *count, Inst *task_length, Inst *manner) {
    Insts operands = {0};
    PUSH(operands, count);
    PUSH(operands, task_length);
    if (manner) PUSH(operands, manner);
    for (int i = 0; i < kernel->captured.count; i++) PUSH(operands, kernel->captured.items[i]);
    Inst *launch =
        append(host, INST_LAUNCH, manner ? number_type(FB_BOOL, 1) : void_type(), operands.items, operands.count);
    launch->routine = writer_finish(kernel);
    if (!manner) return launch;
    launch->routine->number = host->unit->device_kernels.count;
    PUSH(host->unit->device_kernels, launch->routine);
    return launch;
}

void write_return(Writer *writer, Inst *value) {
    writer->routine->result = value->type;
    append(writer, INST_RETURN, void_type(), &value, 1);
}

void write_note(Writer *writer, const char *text) { append(writer, INST_NOTE, void_type(), NULL, 0)->label = text; }

Inst *write_shared(Writer *writer, FbType element, int length, const char *label) {
    Inst *shared = write_local(writer, element, length, label);
    shared->kind = INST_SHARED;
    return shared;
}

Inst *write_member(Writer *writer) { return append(writer, INST_MEMBER, number_type(FB_I64, 1), NULL, 0); }
void write_barrier(Writer *writer) { append(writer, INST_BARRIER, void_type(), NULL, 0); }

Inst *write_exchange(Writer *writer, Inst *value, int bits) {
    return is_known(value) ? value : append(writer, INST_EXCHANGE, value->type, (Inst *[]){value, integer(bits)}, 2);
}

void write_atomic(Writer *writer, Op op, Inst *pointer, Inst *offset, Inst *value) {
    append(writer, INST_ATOMIC, void_type(), (Inst *[]){pointer, offset, value}, 3)->op = op;
}

Inst *write_promised(Writer *kernel, Type type, const char *label) {
    PUSH(kernel->captured, NULL);
    return write_parameter(kernel, type, label);
}

void keep_promise(Writer *kernel, const Inst *promised, Inst *value) {
    for (int i = 0; i < kernel->captured.count; i++)
        if (kernel->routine->parameters.items[KERNEL_CAPTURES + i] == promised) kernel->captured.items[i] = value;
}
