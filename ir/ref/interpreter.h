// What the parts of the reference interpreter share. A function that returns bool gives false once a failure is
// recorded; the run then frees the buffers.
#ifndef FB_IR_REF_INTERPRETER_H
#define FB_IR_REF_INTERPRETER_H

#include "ir/ref/fold.h"
#include "ir/ref/plan.h"
#include "runtime/abi.h"
#include "support/memory.h"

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
    FbTask *task;
    Value *slots; // by node id
    Schedule schedule;
} Interpreter;

// values.c

Scalar scalar_of(const Interpreter *in, const Node *node);
Array array_of(const Interpreter *in, const Node *node);
void assign(Interpreter *in, const Node *to, const Node *from); // `to` gets a reference of its own
void release_arrays(Interpreter *in, Nodes arrays);
int64_t element_count(const Interpreter *in, Node *const *lengths, int count); // -1 if it overflows

bool array_new(Interpreter *in, Array *array, int64_t count, int element_size, int site);
bool array_new_for(Interpreter *in, const Node *node, int site);
bool array_unshare(Interpreter *in, Array *array, int site);
Scalar array_get(Array array, FbType type, int64_t position);
void array_set(Array array, FbType type, int64_t position, Scalar value);

// Writes `part`, a scalar or a whole array, as the one at `position` among the `count` that make up `array`.
void array_set_part(const Interpreter *in, Array array, int64_t position, int64_t count, const Node *part);

// The row-major position of an element of `array`.
int64_t element_position(const Interpreter *in, const Node *array, Node *const *indices);

static inline Folding folding_of(const Interpreter *in, const Node *node, FbType type) {
    return (Folding){node->compound->reduction, node->compound->order, in->schedule, type};
}

// nests.c, bulk.c

bool run_generate(Interpreter *in, const Step *step);
bool run_reduce(Interpreter *in, const Step *step);
bool run_filter(Interpreter *in, const Step *step);
bool run_group(Interpreter *in, const Step *step);
bool run_scatter(Interpreter *in, const Step *step);
bool run_scan(Interpreter *in, const Step *step);
bool run_sort(Interpreter *in, const Step *step);
bool run_matmul(Interpreter *in, const Step *step);

// ref.c

// Runs the block's nodes. Its results can then be read, until block_leave().
bool block_enter(Interpreter *in, const Block *block);
static inline void block_leave(Interpreter *in, const Block *block) { release_arrays(in, block->finished); }

#endif
