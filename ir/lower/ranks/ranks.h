// What the parts of lowering for ranks share. All ranks run the same host code. Each large operation is dealt out along
// one axis; before it, the rows that each rank will read are brought there, and after it the results are combined.
// runtime/ranks/abi.h says how arrays are held.
#ifndef FB_IR_LOWER_RANKS_RANKS_H
#define FB_IR_LOWER_RANKS_RANKS_H

#include "ir/lower/shorthand.h"
#include "runtime/ranks/abi.h"

#define SERVE(service, ...) write_runtime(l->host, service, void_type(), (Inst *[]){__VA_ARGS__})
#define ASK(service, ...) write_runtime(l->host, service, number_type(FB_I64, 1), (Inst *[]){__VA_ARGS__})

// reach.c

// The rows of an array that a stretch of indices may read: those of some intervals, whose ends are f64 and included.
enum { MAX_INTERVALS = 4 };

typedef struct {
    bool is_known;
    bool follows; // the dealt index
    bool is_wide; // it moves with another long loop
    int count;
    struct {
        Inst *low, *high;
    } intervals[MAX_INTERVALS];
} Reach;

typedef struct {
    const Region *inside; // what is defined before it is a host value
    const Node *index;    // the dealt one, or NULL
    Inst *first, *last;   // of that; both NULL to learn only the flags, which writes no code
    Inst *is_tame;        // no value so far was too large for an f64 to hold exactly
    Map known;
    Nodes filters; // of positions, whose elements at `first` and `last` the intervals are made from
} Reacher;

Reach rows_read(Lowering *l, Reacher *reacher, const Node *read);

// bring.c

typedef struct {
    const Node *array;
    Nodes reads;   // by index, one for each distinct row
    bool is_whole; // it is also needed in some other way
} ArrayUse;

typedef VECTOR(ArrayUse) ArrayUses;

ArrayUses uses_in(const Node *loop); // of the arrays that its regions take from outside
bool follows(Lowering *l, const Node *loop, const ArrayUse *use, const Node *index);
Inst *is_split_array(Lowering *l, const Node *array);

// These fetch for each rank what its part of the deal reads; with no deal, for all ranks all of it. `index` is the
// dealt one. The second is for an operand that is read at the deal's own rows.
void bring_reads(Lowering *l, const Node *loop, const Node *index);
void bring_rows(Lowering *l, const Node *loop, const Node *array);
void bring_whole(Lowering *l, const Node *loop, const Node *array); // `loop` may be NULL
void bring_element(Lowering *l, const Node *read);

// deal.c

void deal_range(Lowering *l, const Deal *deal, Inst *rank, Inst **begin, Inst **end); // if it is split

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

void begin_forest(Lowering *l, FbType type, Reduction reduction, Inst *width, bool is_tree);

// Each sets `totals` to the reduction over all the ranks of `width` elements, and leaves it as it was if there are no
// terms. The first is given so many for each cut. The second takes `totals` itself, where no order matters.
void combine_cuts(Lowering *l, const Cuts *cuts, Reduction reduction, bool is_tree, Inst *partials, Inst *width,
                  Inst *totals);
void combine_ranks(Lowering *l, Reduction reduction, Inst *totals, Inst *width);

void count_before(Lowering *l, Inst *counts, Inst *width); // each i64 becomes the total of the earlier ranks'
void fill(Lowering *l, Inst *elements, Inst *length, Scalar value);

// The serial order: `width` running totals come from the rank before, and go on. All then get the last rank's.
void take_over(Lowering *l, Inst *totals, Inst *width);
void hand_on(Lowering *l, Inst *totals, Inst *width);

// reduce.c, scan.c
void reduce_on_ranks(Lowering *l, const Node *node);
void scan_on_ranks(Lowering *l, const Node *node);

#endif
