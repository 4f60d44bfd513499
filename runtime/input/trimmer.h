// Keeps a large, read-only mapping of a file from becoming resident as a whole while a program passes over it.
#ifndef FB_RUNTIME_INPUT_TRIMMER_H
#define FB_RUNTIME_INPUT_TRIMMER_H

#include <stddef.h>

typedef struct FbTrimmer FbTrimmer;

// NULL if the mapping is small, or there is no thread to be had; the pages then stay until the system wants them.
FbTrimmer *fb_trimmer_start(void *mapping, size_t size);
void fb_trimmer_stop(FbTrimmer *trimmer); // takes NULL

#endif
