// New files for one folder, which take their places only once all are written. A process that is stopped before then
// leaves nothing behind.
#ifndef FB_RUNTIME_STAGING_H
#define FB_RUNTIME_STAGING_H

#include <stdbool.h>

typedef struct FbStaging FbStaging;

// Each of these sets errno if it fails. All calls must come from one thread.

FbStaging *fb_staging_new(int folder, int most_files); // NULL if there is no memory

// Gives the descriptor of a file that is to be called `name`, or -1. It may be used until fb_staging_close().
int fb_staging_open(FbStaging *staging, const char *name);
bool fb_staging_close(FbStaging *staging);

// If it fails, `*culprit` is the file's position among those opened.
bool fb_staging_commit(FbStaging *staging, int *culprit);

void fb_staging_free(FbStaging *staging); // drops what is not committed

#endif
