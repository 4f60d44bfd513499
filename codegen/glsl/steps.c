// lavapipe runs a subgroup's threads together, under a mask, and counts their passes through all loops. It makes one
// pass through a loop even where the mask is empty. So each thread that starts a pass pays for that one, and for one
// through every loop inside. A subgroup then makes no more passes than its threads have paid for between them.
#include "codegen/glsl/emitter.h"

typedef struct {
    int loops;
    int leaving; // the most that a spent thread costs on its way out: one more pass through each loop that it is in
} Steps;

static Steps steps_in(Insts block) {
    Steps total = {0};
    for (int i = 0; i < block.count; i++) {
        const Inst *inst = block.items[i];
        Steps own = {0}, other = {0};
        if (inst->kind == INST_CALL) own = steps_in(inst->routine->body);
        if (inst->kind == INST_IF || inst->kind == INST_LOOP) own = steps_in(inst->body);
        if (inst->kind == INST_IF) other = steps_in(inst->otherwise);
        if (inst->kind == INST_LOOP || inst->kind == INST_COPY) own.leaving += ++own.loops;
        total.loops += own.loops + other.loops;
        if (own.leaving > total.leaving) total.leaving = own.leaving;
        if (other.leaving > total.leaving) total.leaving = other.leaving;
    }
    return total;
}

int steps_of_pass(const Inst *loop) { return 1 + steps_in(loop->body).loops; }

int steps_at_start(const Routine *kernel) {
    Steps steps = steps_in(kernel->body);
    return steps.loops + steps.leaving;
}
