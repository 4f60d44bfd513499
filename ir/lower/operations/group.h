// What the two ways of lowering a group share: group.c adds values into tables, and arrange.c first arranges them by
// key.
#ifndef FB_IR_LOWER_OPERATIONS_GROUP_H
#define FB_IR_LOWER_OPERATIONS_GROUP_H

#include "ir/lower/launch.h"

typedef struct Grouping Grouping;

// Takes one value: a scalar, or a pointer to a row.
typedef void Receiver(Lowering *l, const Grouping *grouping, Inst *key, Inst *value);

struct Grouping {
    const Node *node;
    Inst *first; // of this rank's rows
    Inst *rows, *groups, *width;
    Inst *length, *tasks; // no task has fewer rows than there are groups, so their tables are no larger than the data
    Inst *result;

    Task task;
    Receiver *receive;
    void *state;
};

// Runs the rows of `grouping->task` through `receive`.
void receive_rows(Lowering *l, Grouping *grouping, Receiver *receive, void *state);

// `count` elements of a value that a Receiver was given.
Inst *part_of_value(Lowering *l, Inst *value, Inst *first, int count);

// A step over the groups, each of which takes about `cost`.
Task begin_groups(Lowering *l, const Grouping *grouping, Inst *cost);

void lower_arranged(Lowering *l, Grouping *grouping);

#endif
