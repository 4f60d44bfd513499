// Mesa inlines every function of a shader before it folds a constant, so a stand-in that is switched off would still be
// copied to each operation, and a large kernel would take minutes. Here each arm that specialisation constants
// switch off is made unreachable, and the driver never reads it. Mesa 22 miscompiles the same done to an `else`.
#include "runtime/drivers/vulkan_device.h"

#include <stdlib.h>

enum {
    HEADER_WORDS = 5,
    ID_BOUND = 3, // the header's word for it
    OP_CONSTANT = 43,
    OP_SPEC_CONSTANT_OP = 52,
    OP_DECORATE = 71,
    OP_EQUAL = 170,
    OP_NOT_EQUAL = 171,
    OP_BITWISE_AND = 199,
    OP_BRANCH_CONDITIONAL = 250,
    DECORATION_SPEC_ID = 1,
};

// Of 32 bits, or a bool.
typedef struct {
    bool is_known;
    uint32_t value;
} Constant;

static Constant folded(uint32_t op, Constant a, Constant b) {
    bool is_known = a.is_known && b.is_known;
    if (op == OP_BITWISE_AND) return (Constant){is_known, a.value & b.value};
    return (Constant){is_known && (op == OP_EQUAL || op == OP_NOT_EQUAL), (a.value == b.value) == (op == OP_EQUAL)};
}

bool fb_vulkan_settle_branches(uint32_t *words, size_t count, const uint32_t *constants) {
    Constant *ids = calloc(words[ID_BOUND], sizeof *ids);
    if (!ids) return false;
    for (uint32_t *at = words + HEADER_WORDS; at < words + count; at += *at >> 16) {
        uint32_t op = *at & 0xffff, length = *at >> 16;
        if (op == OP_DECORATE && at[2] == DECORATION_SPEC_ID) ids[at[1]] = (Constant){true, constants[at[3]]};
        if (op == OP_CONSTANT && length == 4) ids[at[2]] = (Constant){true, at[3]};
        if (op == OP_SPEC_CONSTANT_OP && length == 6 && at[3] >= OP_EQUAL)
            ids[at[2]] = folded(at[3], ids[at[4]], ids[at[5]]);
        if (op == OP_BRANCH_CONDITIONAL && ids[at[1]].is_known && !ids[at[1]].value) at[2] = at[3];
    }
    free(ids);
    return true;
}
