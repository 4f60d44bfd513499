// A program's C interface, which `emit c` and `build --shared` share: its header, and the two functions that it
// declares. Those only repack their arguments for a runtime, which must have defined these before them:
//
//     typedef struct { const void *data; const int64_t *shape; const floatyboat_labels *texts; } FbArgument;
//     typedef struct { void *data; int64_t shape[8]; } FbReturned;
//     int fb_call(LIBRARY *library, const FbArgument *arguments, const floatyboat_options *options,
//                 FbReturned *returned, floatyboat_labels *labels, const char **message, void **storage);
//     void fb_call_free(void *storage);
//
// and a LIBRARY called `fb_library`. There is an argument for each declared input, sources included, and a place in
// `labels` too, which a `labels` input fills with its numbering's texts. `shape` is NULL for a scalar. `storage`, which
// may be left NULL, owns the message and all that is returned.
#ifndef FB_CODEGEN_INTERFACE_H
#define FB_CODEGEN_INTERFACE_H

#include "runtime/program.h"

// Tells a header of ours from one that a user wrote.
#define INTERFACE_HEADER_START "// The C interface of "

typedef struct {
    const FbProgram *program;
    const char *prefix;
    const char **inputs, **outputs; // the members' names; NULL for what is no member, such as a source
    const char **labels;            // for the first input of each numbering
    const char *more;               // further declarations for the header
} Interface;

// The prefix for a file's name: `stats` for out/libstats.so.1, stats.c and stats.fb.
const char *interface_prefix(const char *path);

Interface interface_of(const FbProgram *program, const char *prefix);
const char *interface_header(const Interface *interface);

// `sources` has an FbArgument's initialiser for each source, by position, or is NULL to pass nothing for them.
const char *interface_functions(const Interface *interface, const char *const *sources);

#endif
