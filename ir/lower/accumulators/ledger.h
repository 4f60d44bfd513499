// A *ledger* holds a sum of floats with no rounding: a fixed-point number in i64 limbs of 32 bits each, with room above
// for carries, and counts of the infinities met. Ledgers merge by adding their limbs, so any order gives the same sum.
#ifndef FB_IR_LOWER_ACCUMULATORS_LEDGER_H
#define FB_IR_LOWER_ACCUMULATORS_LEDGER_H

#include "ir/lower/lowering.h"

typedef struct {
    Inst *limbs;
    bool is_wide; // enough for the products of two f64
} Ledger;

// The most that ledger_add_tile takes, and the room that it needs after them.
enum { LEDGER_TILE = 1024 + MAX_LANES, LEDGER_PADDING = 32 };

int ledger_length(bool is_wide);
Ledger new_ledger(Lowering *l, bool is_wide); // a local one, cleared
void ledger_clear(Lowering *l, Ledger ledger);
void ledger_merge(Lowering *l, Ledger ledger, Inst *limbs);
void ledger_add(Lowering *l, Ledger ledger, Inst *value); // a scalar float

void ledger_add_term(Lowering *l, Ledger ledger, Inst *value, Inst *factor); // times that, unless it is NULL

// Adds stored f64, each times its factor unless `factors` is NULL. It overwrites both.
void ledger_add_tile(Lowering *l, Ledger ledger, Inst *terms, Inst *factors, Inst *count);

// A tile's terms, split as they are made against the constants that suited the tile before. Usually that takes all
// their bits, and the tile itself is never read.
typedef struct {
    Inst *exponent, *splitters[2];          // variables
    Inst *units[2][2], *moved[2], *left[2]; // variables, for single terms and for vectors
} Splitting;

Splitting splitting_begin(Lowering *l);
void splitting_add(Lowering *l, const Splitting *splitting, Inst *terms); // one, or whole vectors
void splitting_end_tile(Lowering *l, const Splitting *splitting, Ledger ledger, Inst *terms, Inst *count);

// The sum over `divisor`, or itself if that is NULL, rounded once. It overwrites the ledger.
Inst *ledger_round(Lowering *l, Ledger ledger, FbType type, Inst *divisor);

#endif
