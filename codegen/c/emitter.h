// What the parts of the C emitter share.
//
// Vectors are those of GCC and Clang. GCC keeps one that is wider than a register in memory, so a wide value is an
// array of *parts*, and each operation is written once for each. A vector of bools is a *mask*: integers of all ones or
// all zeros, as wide as whatever was compared.
#ifndef FB_CODEGEN_C_EMITTER_H
#define FB_CODEGEN_C_EMITTER_H

#include "codegen/c/scribe.h"
#include "codegen/c/spelling.h"
#include "support/memory.h"
#include "support/text.h"

// The lanes of a value that an expression is to give, and the type to hold them in.
typedef struct {
    FbType element;
    int first, count;
} Piece;

typedef struct {
    Scribe scribe;
    int vector_bytes;
    Text definitions; // of the types and operations used so far
    Map defined;
    Map globals; // the names of routines and tables

    // Of the routine being written.
    FbType *masks; // by id
    FbType variable_mask;
} Emitter;

// operations.c. Each defines what it names, the first time.

const char *type_name(Emitter *emitter, FbType element, int lanes);
const char *pointee_name(FbType element);
FbType mask_for(FbType element);

// A function such as f64x4_select. `from` is the type that it converts from, if it does.
const char *operation_for(Emitter *emitter, const char *name, FbType element, int lanes, FbType from);

// expressions.c

FbType held_as(Emitter *emitter, const Inst *inst); // its element type, or its mask's
int part_lanes(const Emitter *emitter, FbType element, int lanes);

// An operand: its name, or its expression if it is inline.
const char *operand_text(Emitter *emitter, const Inst *inst);
const char *piece_of(Emitter *emitter, const Inst *inst, Piece piece);

// What the instruction itself computes, in the type that it is held as.
const char *expression_of(Emitter *emitter, const Inst *inst, int first, int count);

const char *negated(Emitter *emitter, const Inst *condition);
const char *parts_of(Emitter *emitter, const Inst *inst, Piece piece);             // with commas between
const char *access_text(Emitter *emitter, const Inst *inst, int first, int count); // a load, or a store

// statements.c

const char *routine_text(Emitter *emitter, const Routine *routine);

#endif
