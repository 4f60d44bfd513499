// What became of each loop, for `explain`.
#ifndef FB_IR_NOTES_H
#define FB_IR_NOTES_H

#include "ir/graph.h"

typedef enum {
    LOOP_FUSED,    // an array that is never stored: each element is computed where it is read
    LOOP_KERNEL,   // a kernel of its own
    LOOP_INNER,    // a loop inside a kernel
    LOOP_UNROLLED, // written out step by step
    LOOP_HOST,     // a loop in host code, one step after another
} LoopFate;

// Where a kernel for a GPU may run, as bits of a set.
enum { ON_DEVICE = 1, ON_HOST_IF_LONG = 2 };

typedef struct {
    const Node *array;
    bool is_gathered; // or else only some rows are exchanged
} RankRead;

typedef struct {
    Span span;
    const char *label; // the user's name for its value, or NULL
    const char *what;  // "map", "tree sum", "max", "assignment", "for", "while"
    LoopFate fate;
    const char *why_stored; // of a map that is not fused, or NULL
    int lanes;              // of its own iterations that run at once; 1 if it is not vectorised
    int outer_lanes;        // of a loop around it, in each of which it runs; 1 if there is none
    bool is_threaded;
    unsigned runs_on;
    bool is_split;               // between ranks, if it is large enough
    bool is_replicated;          // it may be long, and every rank does all of it
    VECTOR(RankRead) rank_reads; // of arrays whose rows other ranks may hold
    VECTOR(Span) siblings;       // of the other reductions that share this loop
} LoopNote;

typedef VECTOR(LoopNote *) LoopNotes;

// As the user would call it: "sum", "cumsum", "sum_by", "@".
const char *operation_name(const Node *node);

LoopNote *loop_note_new(const Node *loop, LoopFate fate);

// Such as "tree sum for total, line 3".
const char *loop_note_text(const LoopNote *note);

// The fused arrays of `fusion`, and then the loops of `lowering`, each map with the reason why it is stored.
LoopNotes join_notes(LoopNotes fusion, LoopNotes lowering);

#endif
