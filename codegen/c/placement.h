// Which instructions of a routine become statements, and which are written inside the expression that uses them.
#ifndef FB_CODEGEN_C_PLACEMENT_H
#define FB_CODEGEN_C_PLACEMENT_H

#include "ir/kernel.h"

typedef struct {
    bool is_needed;
    bool is_inline;
    bool declares; // of a set: it is where its variable is declared. Of a variable: there is such a set.
} Placement;

// By id. A vector is written in parts of `vector_bytes`, one after another.
Placement *place_instructions(const Routine *routine, int vector_bytes);

// Whether a shuffle only names one lane, or an aligned run of lanes, of its first operand.
bool is_view(const Inst *inst);

#endif
