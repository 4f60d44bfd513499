// What the parts of lowering for ranks share. All ranks run the same host code. Each large operation is dealt out along
// one axis; before it, the rows that each rank will read are brought there, and after it the results are combined.
// runtime/ranks/abi.h says how arrays are held.
#ifndef FB_IR_LOWER_RANKS_RANKS_H
#define FB_IR_LOWER_RANKS_RANKS_H

#include "ir/lower/launch.h"
#include "ir/lower/ranks/hooks.h"
#include "ir/lower/shorthand.h"
#include "runtime/ranks/abi.h"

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
void bring_whole(Lowering *l, const Node *loop, const Node *array);
void bring_element(Lowering *l, const Node *read);

// deal.c

void deal_range(Lowering *l, const Deal *deal, Inst *rank, Inst **begin, Inst **end); // if it is split

// reduce.c, scan.c
void reduce_on_ranks(Lowering *l, const Node *node);
void scan_on_ranks(Lowering *l, const Node *node);

#endif
