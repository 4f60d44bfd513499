// What host code that was lowered for ranks calls, beside runtime/abi.h. Failures are reported as there.
//
// A buffer is whole on every rank, or is a *piece*: it has the address space of the whole array, so indices and kernels
// are those of one process, but each rank holds only its own share of the rows and what it has fetched. A store into
// another's row is harmless. A call marked "together" is made by all ranks, and may wait for them.
#ifndef FB_RUNTIME_RANKS_ABI_H
#define FB_RUNTIME_RANKS_ABI_H

#include "runtime/abi.h"

typedef enum {
    FB_RANKS_OWN,
    FB_RANKS_COUNT,
    FB_RANKS_WORKERS, // the first rank's, so that all take the same branches
} FbRanksNumber;

int64_t fb_ranks_number(FbTask *task, int64_t which);

// Whether so many rows, of about `cost` simple operations each, are worth dividing. All ranks get the same answer.
int64_t fb_ranks_should_split(FbTask *task, int64_t rows, int64_t cost);
int64_t fb_ranks_share_start(FbTask *task, int64_t rows, int64_t rank);

int32_t fb_ranks_agree(FbTask *task);                           // together: returns only if none has failed
int32_t fb_ranks_tell(FbTask *task, void *data, int64_t bytes); // together: gives all the first rank's

// A running total: each rank takes over the one before's, and hands its own on. The last one's then goes to all.
int32_t fb_ranks_take_over(FbTask *task, void *data, int64_t bytes);
int32_t fb_ranks_hand_on(FbTask *task, void *data, int64_t bytes); // together

// Pieces. Unless `is_split`, the first is fb_buffer_new.
FbBuffer *fb_piece_new(FbTask *task, int64_t count, int64_t element_size, int64_t site, int64_t rows, int64_t is_split);
int64_t fb_piece_is_split(FbTask *task, FbBuffer *buffer);

// As fb_buffer_unshare, but a copy of a large array is a piece. With `is_split`, so is the result in any case.
FbBuffer *fb_piece_unshare(FbTask *task, FbBuffer *buffer, int64_t site, int64_t rows, int64_t is_split);

// Every rank lists the rows that each will read, or that all will, and then they fetch them together. A range may run
// past the array. A piece of which all read everything is whole from then on.
enum { FB_ALL_RANKS = -1 };
int32_t fb_piece_want(FbTask *task, FbBuffer *buffer, int64_t rank, int64_t begin, int64_t end);
int32_t fb_piece_fetch(FbTask *task, FbBuffer *buffer, int64_t site);

// Together, for an array whose rows the ranks make in turn: the first sets `*count`, of this rank's, to where they
// start. Once they are written, the second moves each row to the rank whose share it is in.
int32_t fb_piece_place(FbTask *task, int64_t *count);
int32_t fb_piece_balance(FbTask *task, FbBuffer *buffer);

// Cuts a range into the fewest aligned blocks whose lengths are powers of two, of at most `longest`. Gives i64: their
// number, where each starts, and `end`.
FbBuffer *fb_ranks_cut(FbTask *task, int64_t begin, int64_t end, int64_t longest);

// The run's *forest* holds, for each of some keys, a run of positions in a reduction: as the fewest subtrees of the
// tree order that cover it or, where the order does not matter, as one total. Each value has `width` elements.
typedef enum { FB_JOIN_SUM, FB_JOIN_PRODUCT, FB_JOIN_MIN, FB_JOIN_MAX } FbJoin;
enum { FB_MOST_SUBTREES = 64 }; // of a run that starts at 0

void fb_forest_begin(FbTask *task, int64_t type, int64_t join, int64_t width, int64_t is_tree);
int32_t fb_forest_key(FbTask *task, int64_t position); // the next, whose run starts there
int32_t fb_forest_add(FbTask *task, const void *values, int64_t count, int64_t size); // subtrees of `size` positions

// Each key's total, of all the ranks' runs together if `is_split`. That of a key with none is left as it was.
int32_t fb_forest_total(FbTask *task, void *totals, int64_t is_split);

// For one key: makes the run that of the earlier ranks, together if `is_split`. The second copies a run's values, from
// left to right, and gives their number.
int32_t fb_forest_before(FbTask *task, int64_t is_split);
int64_t fb_forest_copy(FbTask *task, void *values);

#endif
