// What the general lowering needs when the program is shared between processes. An operation asks deal_of() whether it
// is being dealt out; if so it works on own_portion() of its range, and combines its totals with the other ranks'.
// What ranks send depends on the graph alone, so they may have different processors. ranks.h has what this folder's
// files share.
#ifndef FB_IR_LOWER_RANKS_HOOKS_H
#define FB_IR_LOWER_RANKS_HOOKS_H

#include "ir/lower/lowering.h"

// How ranks divide the operation being lowered: by the indices of one axis, from `begin` to `end` on this rank. Unless
// it turns out to be split, every rank takes them all.
struct Deal {
    Inst *is_split;
    Inst *count;         // of indices
    Inst *rows, *offset; // index i goes with row i + offset of so many, to the rank whose share that is in
    int unit;            // the ends are rounded up to multiples of this
    bool is_of_terms;    // of a sweep or a product: the axis is the one that it reduces
    Inst *is_walked;     // of a generate, or NULL: all ranks walk it in step instead, and deal out its reductions
    Inst *begin, *end;
};

static inline bool is_with_ranks(const Lowering *l) { return l->target.has_ranks && l->is_host && !l->is_alone; }
static inline const Deal *deal_of(const Lowering *l) { return is_with_ranks(l) ? l->deal : NULL; }

// deal.c, bring.c

bool lower_on_ranks(Lowering *l, const Node *node);    // false if the usual lowering will do
void gather_results(Lowering *l, const Region *level); // of a nest that all ranks walk together

typedef struct {
    Inst *first, *count;
} Portion;

// This rank's part of `count` positions, of which each index of the deal has as many. With no deal it is all.
Portion own_portion(Lowering *l, Inst *count);

Storage new_piece(Lowering *l, const Node *array); // split if the deal is; with none, as new_storage
Storage unshare_piece(Lowering *l, Storage storage, const Node *array);

// combine.c

// A rank's positions in a reduction, as subtrees that tasks can share.
typedef struct {
    Storage table;
    Inst *first, *count;
    Inst *task_length; // in subtrees
} Cuts;

Cuts cut_portion(Lowering *l, Portion portion, Inst *longest);
Inst *cut_at(Lowering *l, const Cuts *cuts, Inst *number); // where it starts, or with `count` where the last ends
Inst *size_of_cut(Lowering *l, const Cuts *cuts, Inst *number);

// Between these, the forest's services are given each key's subtrees. `totals` keeps its value for a key with none.
void begin_forest(Lowering *l, FbType type, Reduction reduction, Inst *width, bool is_tree);
void end_forest(Lowering *l, Inst *totals);

// Each begins a forest of one key, and gives it `partials`: one for each cut, or `count` whose order does not matter.
void plant_cuts(Lowering *l, const Cuts *cuts, Reduction reduction, bool is_tree, Inst *partials, Inst *width);
void plant_unordered(Lowering *l, Reduction reduction, Inst *partials, Inst *count, Inst *width);

// Each sets `totals` to the reduction over all the ranks of `width` elements, and leaves it as it was if there are no
// terms. The first is given so many for each cut. The second takes `totals` itself, where no order matters.
void combine_cuts(Lowering *l, const Cuts *cuts, Reduction reduction, bool is_tree, Inst *partials, Inst *width,
                  Inst *totals);
void combine_ranks(Lowering *l, Reduction reduction, Inst *totals, Inst *width);

void count_before(Lowering *l, Inst *counts, Inst *width); // each i64 becomes the total of the earlier ranks'

// The serial order: `width` running totals come from the rank before, and go on. All then get the last rank's.
void take_over(Lowering *l, Inst *totals, Inst *width);
void hand_on(Lowering *l, Inst *totals, Inst *width);

#endif
