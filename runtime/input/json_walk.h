// Walks the tokens of a JSON text that is whole in memory, or of several texts on lines of their own.
#ifndef FB_RUNTIME_INPUT_JSON_WALK_H
#define FB_RUNTIME_INPUT_JSON_WALK_H

#include "runtime/error.h"
#include "runtime/input/progress.h"

enum { FB_JSON_DEEPEST = 256 };

typedef enum {
    FB_JSON_ARRAY,
    FB_JSON_OBJECT,
    FB_JSON_END, // of either
    FB_JSON_KEY,
    FB_JSON_STRING,
    FB_JSON_NUMBER, // or one of Python's NaN, Infinity and -Infinity
    FB_JSON_BOOL,
    FB_JSON_NULL,
} FbJsonKind;

typedef struct {
    FbJsonKind kind;
    const char *text; // as written, but a string's is unquoted and unescaped; it lasts until the next token
    size_t length;
    int depth;     // how many arrays and objects are around it
    int64_t place; // the offset of the end of the token before, for fb_json_error
} FbJsonToken;

typedef struct {
    const char *name;
    const char *bytes;
    int64_t size;
    FbProgress *progress; // which a walk advances by half the size, since reading takes two
    FbError *error;
} FbJsonText;

// `visit` stops the walk by returning false, which the walk then returns too.
bool fb_json_walk(const FbJsonText *text, bool (*visit)(void *context, const FbJsonToken *token), void *context);

// "NAME:LINE:COLUMN: error: MESSAGE", for the token that follows the offset. Returns false.
FB_PRINTF(3) bool fb_json_error(const FbJsonText *text, int64_t place, const char *format, ...);

#endif
