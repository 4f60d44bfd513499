// A *traversal* writes the loops of a nest, and hands each element to a *sink*, which is what an operation supplies.
#ifndef FB_IR_LOWER_TRAVERSE_H
#define FB_IR_LOWER_TRAVERSE_H

#include "ir/lower/plan.h"

typedef struct Traversal Traversal;

// Receives the nest's results, which have been lowered, at a row-major position.
typedef void Sink(Lowering *l, const Traversal *traversal, Lane position);

struct Traversal {
    const Node *nest;
    Sink *sink;
    void *state;
    int depth; // of loops; the last covers all the levels from there on
    int split; // how many loops a kernel's range runs over
    Inst *extents[FB_MAX_RANK];
    Lanes *lanes[FB_MAX_RANK];
    bool may_repeat; // a position may come twice, so the last vector of a row can overlap the one before
    Inst *streams;   // whether the sink's array is too large to stay in the caches; or NULL

    // Inside an outer loop's lanes, or where it is unrolled, the last loop takes this many positions a step while it
    // can, with `in_batch` set.
    int batch;
    bool in_batch;
};

// Only the last loop of a sequence, whose positions must come in order, is vectorised, and all its loops are split.
Traversal plan_traversal(Lowering *l, const Node *nest, bool is_sequence, Sink *sink, void *state);
Inst *range_length(Lowering *l, const Traversal *traversal);
void traverse(Lowering *l, const Traversal *traversal, Inst *begin, Inst *end);     // both NULL for everything
void traverse_from(Lowering *l, const Traversal *traversal, int loop, Inst *outer); // inside the levels before it

// Visits one vector of the positions of a traversal that has one loop and cannot fail.
void traverse_lanes(Lowering *l, const Traversal *traversal, Inst *first, int count);

// Traverses a nest of one level for its last result alone.
void traverse_for_last(Lowering *l, const Traversal *traversal, Inst *begin, Inst *end);

// For a sink that takes one element after another: calls `take` with each lane of the two values, in a loop.
typedef void LaneTaker(Lowering *l, Inst *first, Inst *second, const void *state);
void take_lanes(Lowering *l, Inst *first, Inst *second, LaneTaker *taker, const void *state);

// The plan for such a sink, which leaves out the lanes where there is too little work for them to pay.
Traversal plan_sequence(Lowering *l, const Node *nest, Sink *sink, void *state);

#endif
