// A compact way to write the kernel form, for routines that are whole algorithms. It writes through `l->writer`.
//
// A right operand may be a C integer, which takes the left one's type. FOR, LOOP and WHEN *write* a loop or a branch:
// their C body runs once, and must not be left by `break` or `return`.
#ifndef FB_IR_LOWER_SHORTHAND_H
#define FB_IR_LOWER_SHORTHAND_H

#include "ir/lower/lowering.h"

static inline Inst *same_inst(Inst *inst) { return inst; }
#define INST(x) _Generic((x), Inst *: same_inst, default: integer)(x)
#define BINARY(op, a, b) _Generic((b), Inst *: write_binary, default: write_binary_with)(l->writer, op, INST(a), b)

#define ADD(a, b) BINARY(OP_ADD, a, b)
#define SUB(a, b) BINARY(OP_SUB, a, b)
#define MUL(a, b) BINARY(OP_MUL, a, b)
#define QUOT(a, b) BINARY(OP_QUOT, a, b)
#define REM(a, b) BINARY(OP_REM, a, b)
#define LEAST(a, b) BINARY(OP_MIN, a, b)
#define MOST(a, b) BINARY(OP_MAX, a, b)
#define AND(a, b) BINARY(OP_AND, a, b)
#define OR(a, b) BINARY(OP_OR, a, b)
#define SHL(a, b) BINARY(OP_SHL, a, b)
#define SHR(a, b) BINARY(OP_SHR, a, b)
#define EQ(a, b) BINARY(OP_EQ, a, b)
#define NE(a, b) BINARY(OP_NE, a, b)
#define LT(a, b) BINARY(OP_LT, a, b)
#define LE(a, b) BINARY(OP_LE, a, b)
#define NOT(a) write_unary(l->writer, OP_NOT, a)
#define NEG(a) write_unary(l->writer, OP_NEG, a)
#define ABS(a) write_unary(l->writer, OP_ABS, a)
#define SELECT(condition, a, b) write_select(l->writer, condition, INST(a), INST(b))
#define CONVERT(type, a) write_convert(l->writer, OP_CONVERT, type, a)
#define BITCAST(type, a) write_convert(l->writer, OP_BITCAST, type, a)
#define DIVIDE_UP(a, b) write_quotient_up(l->writer, a, INST(b))

#define VARIABLE(initial, label) write_assigned(l->writer, INST(initial), label)
#define GET(variable) write_get(l->writer, variable)
#define SET(variable, value) write_set(l->writer, variable, INST(value))
#define INCREASE(variable, amount) write_set(l->writer, variable, ADD(GET(variable), amount))

#define AT(pointer, offset) write_offset(l->writer, pointer, INST(offset))
#define LOAD(pointer, offset) write_load(l->writer, pointer, INST(offset), 1, NULL)
#define LOAD_LANES(pointer, offset, lanes) write_load(l->writer, pointer, INST(offset), lanes, NULL)
#define STORE(pointer, offset, value) write_store(l->writer, pointer, INST(offset), INST(value), NULL)
#define COPY(to, from, elements) write_copy(l->writer, to, from, INST(elements))
#define CALL(helper, ...) write_call(l->writer, helper, (Inst *[]){__VA_ARGS__})

// The runtime's services, from host code.
#define SERVE(service, ...) write_runtime(l->host, service, void_type(), (Inst *[]){__VA_ARGS__})
#define ASK(service, ...) write_runtime(l->host, service, number_type(FB_I64, 1), (Inst *[]){__VA_ARGS__})

#define NUMBER_PARAMETER(label) write_parameter(l->writer, number_type(FB_I64, 1), label)
#define FLAG_PARAMETER(label) write_parameter(l->writer, number_type(FB_BOOL, 1), label)
#define POINTER_PARAMETER(element, label) write_parameter(l->writer, pointer_type(element), label)

// `name` is a Counter. FOR_STEP visits every multiple of `step` after `begin` that is below `end`.
#define FOR_STEP(name, begin, end, step)                                                                               \
    for (Counter name = write_stepping(l->writer, INST(begin), INST(end), step); (name).loop;                          \
         write_counted(l->writer, name), (name).loop = NULL)
#define FOR(name, begin, end) FOR_STEP (name, begin, end, 1)

// The body is written twice: for `name.step` elements at a time, and then for the rest, singly.
#define FOR_GROUPS(name, count, size)                                                                                  \
    for (Counter name = write_vectors(l->writer, count, size); (name).loop;                                            \
         (name) = write_vectors_next(l->writer, name))
#define FOR_VECTORS(name, count, type) FOR_GROUPS (name, count, natural_lanes(l, type))

#define LOOP(name) for (Inst * (name) = write_loop(l->writer); name; write_end(l->writer), (name) = NULL)
#define BREAK_IF(condition, loop) write_break_if(l->writer, condition, loop)

#define BLOCK_NAME(line) block_##line
#define WRITTEN_BLOCK(opening, line)                                                                                   \
    for (bool BLOCK_NAME(line) = (opening, true); BLOCK_NAME(line); write_end(l->writer), BLOCK_NAME(line) = false)
#define WHEN(condition) WRITTEN_BLOCK(write_if(l->writer, condition), __LINE__)
#define RARELY(condition) WRITTEN_BLOCK(write_if(l->writer, condition)->is_rare = true, __LINE__)
#define OTHERWISE() WRITTEN_BLOCK(write_otherwise(l->writer), __LINE__)

#endif
