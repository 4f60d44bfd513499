// For a command in which the first rank decides what to run, and outlives a run that fails. Every rank makes each of
// these calls, and all get the same answer. With one rank they do nothing.
#ifndef FB_RUNTIME_RANKS_LEAD_H
#define FB_RUNTIME_RANKS_LEAD_H

#include "runtime/error.h"

bool fb_ranks_announce(void *data, int64_t bytes, FbError *error); // gives all the first rank's

// Whether all ranks have succeeded. If not, only the lowest that failed keeps its message.
bool fb_ranks_concur(bool is_ok, FbError *error);

// After any call that failed on all ranks together, gives the first rank the message that was kept. Returns false.
bool fb_ranks_relay(FbError *error);

#endif
