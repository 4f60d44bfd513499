// The outputs of a run that was spread over ranks.
#ifndef FB_RUNTIME_RANKS_DELIVER_H
#define FB_RUNTIME_RANKS_DELIVER_H

#include "runtime/run.h"

// Every rank calls this in place of fb_outputs_deliver.
bool fb_ranks_deliver(const FbRun *run, const FbOptions *options, FbError *error);

// Every rank calls this. Afterwards the first holds all of each output.
bool fb_ranks_gather_outputs(const FbRun *run, FbError *error);

// The same for one split array, such as an input.
bool fb_ranks_gather_array(const FbArray *array, FbError *error);

// On the first rank, while it saves: hands over a split output's bytes in order. If `take` fails, errno is left as it
// set it.
typedef bool FbPartTaker(void *context, const char *bytes, size_t size);
bool fb_ranks_stream(const FbArray *array, FbPartTaker *take, void *context);

#endif
