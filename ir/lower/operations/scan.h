// What scan.c shares with ranks/scan.c.
#ifndef FB_IR_LOWER_OPERATIONS_SCAN_H
#define FB_IR_LOWER_OPERATIONS_SCAN_H

#include "ir/lower/lowering.h"

typedef struct {
    Reduction reduction;
    Order order;
    FbType type;
    int lanes;          // of separate scans, side by side
    int width, vectors; // of a block
    bool is_output;     // so its NaNs must be the one quiet NaN
    bool is_told;       // a task is given the subtrees on its left, and their number
} Scan;

Scan plan_scan(Lowering *l, const Node *node);

// Called as routine(from, to, count, totals, task, streams), on a subtree.
Routine *scan_routine(Lowering *l, const Scan *scan);

#endif
