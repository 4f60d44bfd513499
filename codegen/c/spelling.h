// Users' names and text as C: always an identifier, a string or a comment, whatever they hold.
#ifndef FB_CODEGEN_C_SPELLING_H
#define FB_CODEGEN_C_SPELLING_H

#include "ir/ops.h"
#include "support/map.h"

// `name`, with `_` after it if C, C++, their usual headers or our own code have a use for it.
const char *c_identifier(const char *name);

// `stem`, numbered if that is in `taken` already, to which it is added.
const char *new_identifier(Map *taken, const char *stem);
const char *c_new_identifier(Map *taken, const char *name); // both of those

const char *c_string(const char *text);       // in quotes, or NULL as `0`; clipped to what every compiler takes
const char *c_whole_string(const char *text); // likewise, but of any length
const char *c_comment(const char *text);      // fit to follow `//`
const char *c_type(FbType type);
const char *c_constant(Scalar value, FbType type); // which needs no brackets as an operand

#endif
