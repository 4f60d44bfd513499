// libarchive prints and exits where it has no memory for a string, which a library must not do to its caller.
#ifndef FB_RUNTIME_INPUT_ARCHIVE_GUARD_H
#define FB_RUNTIME_INPUT_ARCHIVE_GUARD_H

#include "runtime/error.h"

// Gives what `work` does, or an error if libarchive gave up. `work` is then cut short, so it must keep what it
// allocates in `context`. Calls may nest, and come between fb_forks_delay() and fb_forks_allow().
bool fb_archive_attempt(bool (*work)(void *context), void *context, FbError *error);

#endif
