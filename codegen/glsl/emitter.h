// What the parts of the GLSL emitter share.
//
// GLSL has no pointers. One into a buffer is an address, and one into a table, a local or a shared array is an index.
// So a helper is written once for each choice of what its pointers point into.
#ifndef FB_CODEGEN_GLSL_EMITTER_H
#define FB_CODEGEN_GLSL_EMITTER_H

#include "codegen/c/scribe.h"
#include "codegen/glsl/library.h"
#include "support/memory.h"

// What a pointer points into: `array`, or else a buffer.
typedef struct {
    const Inst *array;
    const char *name; // of the array, or of the way to the buffer: input, output or coherent
} Root;

typedef struct {
    const Routine *kernel;
    Text arrays, functions;
    Map roots;   // of arrays
    Map helpers; // their names, by signature
    Map units;   // of floats, for coarse.c
    int name_count;
} Shader;

typedef struct {
    Scribe scribe;
    Shader *shader;
    Root *parameters; // by id
    int statement_count;
    VECTOR(const Inst *) loops;
} Procedure;

// coarse.c

bool is_coarse(Shader *shader, const Inst *inst); // an f32 that is never subnormal, nor are its float operands

// expressions.c

Root root_of(Procedure *procedure, const Inst *pointer);
const char *glsl_type(Procedure *procedure, const Inst *inst);
const char *glsl_operand(Procedure *procedure, const Inst *inst); // its name, or its expression if it is inline
const char *glsl_expression(Procedure *procedure, const Inst *inst);
const char *glsl_negated(Procedure *procedure, const Inst *condition);

// With no `offset`, it is a copy's counter `i`. The store lacks its guard and its semicolon.
const char *element_of(Procedure *procedure, const Inst *pointer, const Inst *offset, bool is_read);
const char *glsl_load(Procedure *procedure, const Inst *pointer, const Inst *offset);
const char *glsl_store(Procedure *procedure, const Inst *pointer, const Inst *offset, const char *value);

// statements.c

Procedure procedure_for(Shader *shader, const Routine *routine);
void finish_procedure(Procedure *procedure, const Routine *routine); // after its opening line

// steps.c: what a thread is charged, so that its subgroup's passes through loops cannot outnumber its threads' steps.

int steps_of_pass(const Inst *loop);
int steps_at_start(const Routine *kernel);

#endif
