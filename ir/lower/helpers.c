// Routines that kernels share, and among them the prelude's functions that were too large to expand.
#include "ir/lower/plan.h"

#include <string.h>

Helper begin_helper(Lowering *l, const char *name, const char *note) {
    Helper helper = {.name = intern(name, strlen(name)), .caller = *l};
    helper.routine = map_get(&l->helpers, helper.name);
    if (helper.routine) return helper;
    l->writer = writer_new(l->unit, ROUTINE_HELPER, name, note);
    l->is_host = false;
    l->lanes = NULL;
    l->team = (Team){0};
    return helper;
}

Routine *end_helper(Lowering *l, const Helper *helper) {
    Routine *routine = writer_finish(l->writer);
    map_put(&l->helpers, helper->name, routine);
    l->writer = helper->caller.writer;
    l->is_host = helper->caller.is_host;
    l->lanes = helper->caller.lanes;
    l->team = helper->caller.team;
    l->region = helper->caller.region;
    return routine;
}

// Such a function is safe on any arguments, so lanes that are masked off may run it too.
static Routine *function_routine(Lowering *l, const Function *function, int lanes) {
    const Region *body = function->body;
    const char *stem = function->name + (function->name[0] == '_');
    Helper helper =
        begin_helper(l, format("%s_%sx%d", stem, fb_type_name(body->params.items[0]->type), lanes), "from the library");
    if (helper.routine) return helper.routine;
    if (lanes > 1) l->lanes = lanes_of_function(l, body, lanes);
    for (int i = 0; i < body->params.count; i++) {
        const Node *param = body->params.items[i];
        lowered(l, param)->lane = uniform(write_parameter(l->writer, number_type(param->type, lanes), param->label));
    }
    lower_region(l, body, (Nodes){0});
    write_return(l->writer, write_widened(l->writer, inst_of(l, body->results.items[0]), lanes));
    return end_helper(l, &helper);
}

void lower_call(Lowering *l, const Node *node) {
    int lanes = varies(l, node) ? lane_count(l) : 1;
    Inst **arguments = NEW_ARRAY(Inst *, node->operand_count);
    for (int i = 0; i < node->operand_count; i++)
        arguments[i] = write_widened(l->writer, inst_of(l, node->operands[i]), lanes);
    lowered(l, node)->lane = uniform(write_call(l->writer, function_routine(l, node->function, lanes), arguments));
}
