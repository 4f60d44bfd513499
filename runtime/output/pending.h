// New files for one folder, which take their places only once all are written. A process that is stopped before then
// leaves nothing behind.
#ifndef FB_RUNTIME_OUTPUT_PENDING_H
#define FB_RUNTIME_OUTPUT_PENDING_H

#include <stdbool.h>

typedef struct FbPending FbPending;

// Each of these sets errno if it fails. All calls must come from one thread.

FbPending *fb_pending_new(int folder, int most_files); // NULL if there is no memory

// Gives the descriptor of a file that is to be called `name`, or -1. It may be used until fb_pending_close().
int fb_pending_open(FbPending *pending, const char *name);
bool fb_pending_close(FbPending *pending);

// If it fails, `*culprit` is the file's position among those opened.
bool fb_pending_commit(FbPending *pending, int *culprit);

void fb_pending_free(FbPending *pending); // drops what is not committed

#endif
