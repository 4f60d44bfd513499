// A process as one of a job's ranks. Every rank runs the same host code, so all make the same calls in the same order.
//
//     if (!fb_ranks_start(&error)) ...      // does nothing unless a launcher started several
//     ...                                   // each run of a program that was lowered for ranks is now shared
//     return fb_ranks_end(status);
//
// A failure on any rank is every rank's. Only the one that a single process would have met first keeps its message.
#ifndef FB_RUNTIME_RANKS_RANKS_H
#define FB_RUNTIME_RANKS_RANKS_H

#include "runtime/error.h"

// From here on, what ranks other than the first write to `stderr` is held, and shown only if it is that message.
bool fb_ranks_start(FbError *error);
FbStatus fb_ranks_end(FbStatus status); // gives the job's

int fb_ranks_count(void); // 1 unless they have started
int fb_ranks_own(void);
int fb_ranks_nearby(void); // how many share this machine
int fb_ranks_cores(void);  // this rank's part of its machine's; 0 unless they have started

// A launcher gives standard input to the first rank alone. This gives all a copy, if an argument reads it.
bool fb_ranks_share_stdin(int count, const char *const *arguments, FbError *error);
bool fb_argument_names_stdin(const char *argument); // as `-`, `x=-` and `x=-:price` do

// An array of fewer elements is not worth splitting, nor is an operation of fewer steps.
enum { FB_SPLIT_WORK = 1 << 18 };

// Where a rank's share of so many rows starts. The share of `rank` + 1 starts where it ends.
static inline int64_t fb_share_start(int64_t rows, int64_t rank, int64_t count) {
    return rows / count * rank + (rank < rows % count ? rank : rows % count);
}

#endif
