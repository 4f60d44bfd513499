// How each array operation is lowered for a processor, and for one thread of a GPU. The file of each starts with its
// method.
#ifndef FB_IR_LOWER_OPERATIONS_OPERATIONS_H
#define FB_IR_LOWER_OPERATIONS_OPERATIONS_H

#include "ir/lower/lowering.h"

void lower_generate(Lowering *l, const Node *node);
bool lower_sweep(Lowering *l, const Node *generate); // false if it is not of that kind
void lower_scatter(Lowering *l, const Node *node);
void lower_reduce(Lowering *l, const Node *node);
void lower_true_sum(Lowering *l, const Node *node);
void lower_filter(Lowering *l, const Node *node);
void lower_reduce_kept(Lowering *l, const Node *node);
void lower_group(Lowering *l, const Node *node);
void lower_scan(Lowering *l, const Node *node);
void lower_sort(Lowering *l, const Node *node);
void lower_matmul(Lowering *l, const Node *node);

#endif
