// How the runtime says that something went wrong. It never prints or exits: a function that can fail returns false or
// NULL and fills an FbError, which owns no memory and so can also say that there is none left.
#ifndef FB_RUNTIME_ERROR_H
#define FB_RUNTIME_ERROR_H

#include "runtime/types.h"

enum { FB_MESSAGE_SIZE = 4096 };

typedef struct {
    FbStatus status;
    char message[FB_MESSAGE_SIZE]; // the whole diagnostic, ending in a newline
} FbError;

#define FB_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

// Each of these returns false, so that a caller can end with `return fb_error(...)`.

// "error: MESSAGE"
FB_PRINTF(3) bool fb_error(FbError *error, FbStatus status, const char *format, ...);

// "PATH:LINE: error: MESSAGE" for an unfit input, without the line if that is 0.
FB_PRINTF(4) bool fb_error_in(FbError *error, const char *path, int64_t line, const char *format, ...);

bool fb_error_no_memory(FbError *error);

// Adds a line, such as "help: ...", to the message.
FB_PRINTF(2) bool fb_error_note(FbError *error, const char *format, ...);

// Text from a file or the command line, fit to show on a terminal: control characters and bytes that are not UTF-8 are
// escaped, and a long text is clipped.
typedef struct {
    char text[80];
} FbShown;

FbShown fb_show(const char *text, size_t length);
FbShown fb_show_string(const char *text);

#endif
