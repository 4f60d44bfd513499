// The C library locks its locales and its converters, and a child inherits those locks as they were, with no thread
// left to release them. So a fork waits until no thread is between these two calls, which must not nest. Nothing
// between them may wait for input.
#ifndef FB_RUNTIME_INPUT_FORK_GUARD_H
#define FB_RUNTIME_INPUT_FORK_GUARD_H

void fb_forks_delay(void);
void fb_forks_allow(void);

#endif
