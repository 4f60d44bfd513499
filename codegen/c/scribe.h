// What C and GLSL write alike: a routine's names, blocks, branches and loops. A dialect supplies the rest.
#ifndef FB_CODEGEN_C_SCRIBE_H
#define FB_CODEGEN_C_SCRIBE_H

#include "codegen/c/placement.h"
#include "support/text.h"

typedef struct Scribe Scribe;

typedef struct {
    const char *(*identifier)(const char *name);
    const char *(*condition)(Scribe *scribe, const Inst *value, bool is_negated);
    const char *(*rarely)(const char *condition);                             // may be NULL
    const char *(*leaving)(Scribe *scribe, const Inst *target);               // a loop that is not the innermost
    void (*open_loop)(Scribe *scribe, const Inst *loop, const char *lasting); // while that holds, or NULL
    void (*after_loop)(Scribe *scribe, const Inst *loop);
    void (*statement)(Scribe *scribe, const Inst *inst); // any but a branch, loop, break or note
} Dialect;

// Of one routine. It is the first member of the dialect's own state. The arrays are by id.
struct Scribe {
    const Dialect *dialect;
    Placement *placements;
    const char **names;
    Map taken;
    Text text;
    int indent;
};

Scribe scribe_for(const Dialect *dialect, const Routine *routine, int vector_bytes);
void scribe_line(Scribe *scribe, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
const char *scribe_name(Scribe *scribe, const Inst *inst); // gives it a new one
void scribe_body(Scribe *scribe, const Routine *routine);

static inline bool is_inline(const Scribe *scribe, const Inst *inst) {
    return inst->owner && scribe->placements[inst->id].is_inline;
}

// An expression that is an operator comes in brackets, and this drops them.
const char *bare(const char *expression);

const char *symbol_for(Op op, bool is_logical);
const char *opposite_of(Op comparison, const char *left, const char *right); // of integers

#endif
