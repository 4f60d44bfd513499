// Branches (control.c) and loops (loops.c).
#ifndef FB_IR_LOWER_CONTROL_H
#define FB_IR_LOWER_CONTROL_H

#include "ir/lower/lowering.h"

// A variable, or for an array its variables or its place, that takes a value from several paths.
typedef struct {
    Inst *variable, *buffer;
    Storage place;
} Join;

Join join_new(Lowering *l, const Node *like);
void join_set_scalar(Lowering *l, Join join, Inst *value);
void join_set_buffer(Lowering *l, Join join, Storage storage);
void join_define(Lowering *l, Join join, const Node *node, bool is_unique);

void lower_if(Lowering *l, const Node *node);
void lower_loop(Lowering *l, const Node *node);
void note_growth(Node *node, void *l); // for each_node, before anything is lowered

#endif
