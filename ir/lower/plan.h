// What is decided about a nest before any of it is written: its size and cost, and which of its levels run in lanes.
#ifndef FB_IR_LOWER_PLAN_H
#define FB_IR_LOWER_PLAN_H

#include "ir/lower/lowering.h"

// plan.c

int size_of(Lowering *l, const Region *region); // with the levels inside it, and as unrolled
int level_number(const Region *level);
bool is_unrolled(Lowering *l, const Region *loop);
int batch_of(Lowering *l, const Region *level); // how many of its steps are worth writing out together
bool is_plain_loop(const Node *node);           // all of whose code comes from its regions
bool fits_kernel(const Node *nest);
bool is_few_long_reductions(const Node *nest);
bool is_tiny(Lowering *l, const Node *nest);
int collapsible_from(const Node *nest); // the first of the trailing levels that can be one loop
Inst *cost_of(Lowering *l, const Region *level);

// middle.c

// What holds in the middle of a level's range, away from its first and last few indices.
struct Middle {
    Map values;            // for a node, the earlier one or the constant that it equals there
    VECTOR(Affine) limits; // they all hold where none of these is negative
    Nodes wide;            // and none of these is huge
};

const Middle *middle_of(Lowering *l, const Region *level); // NULL if nothing is gained there
Node *value_in(const Middle *middle, const Node *node);    // NULL unless it is another node's; `middle` may be NULL
bool affine_in(const Middle *middle, Affine *sum, Node *node, int64_t factor);
void narrow_to_middle(Lowering *l, const Middle *middle, const Region *level, Inst **begin, Inst **end);

// lanes.c

// What varies if `level` is vectorised, or NULL if it cannot be, or a loop inside it would do better.
Lanes *plan_lanes(Lowering *l, const Region *level, bool is_collapsed);
Lanes *lanes_of_function(Lowering *l, const Region *body, int count); // in which every parameter varies

#endif
