// The runtime as the compiler carries it, for `floatyboat build`. cmake/embed_runtime.cmake defines these.
#ifndef FB_RUNTIME_EMBEDDED_H
#define FB_RUNTIME_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *path;
    const char *start, *end; // a zero byte follows
} FbEmbedded;

// Each C file and header, up to one with no path.
extern const FbEmbedded fb_embedded_sources[];

// For this architecture: an archive of the runtime, and an object of it with the libraries that the file readers need.
extern const FbEmbedded fb_embedded_archive, fb_embedded_with_readers;

// The linker's options for whichever of those libraries had no static archive.
extern const char fb_embedded_needs[];

#endif
