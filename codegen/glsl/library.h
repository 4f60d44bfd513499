// GLSL's types and literals, and the definitions in carried/ that a shader's own text calls for.
#ifndef FB_CODEGEN_GLSL_LIBRARY_H
#define FB_CODEGEN_GLSL_LIBRARY_H

#include "ir/ops.h"

const char *held_type(FbType type);                  // of a value: narrow integers are held in 32 bits
const char *glsl_stored_type(FbType type);           // of an element of a buffer
const char *glsl_literal(Scalar value, FbType type); // which needs no brackets as an operand
const char *glsl_identifier(const char *name);       // that nothing of GLSL's or of ours can be

// A whole shader: `text`, after everything that it needs.
const char *with_glsl_library(const char *text);

#endif
