// What the runtime knows of a compiled program: its inputs, its outputs, the places where it can fail, and its entry.
// All of it is constant data, so that it can be written into an object file or C source as well as built in memory.
#ifndef FB_RUNTIME_PROGRAM_H
#define FB_RUNTIME_PROGRAM_H

#include "runtime/types.h"

// One thread's view of a run. Host code and each kernel receive one and pass it to every call in abi.h.
typedef struct FbTask FbTask;

// Where a `source` reads from.
typedef struct {
    const char *path; // FILE or FILE:COLUMN, joined to the program's folder
    bool is_blessed;
    const char *digest;          // the hexadecimal SHA-256 that the file must have, or NULL
    const char *place, *excerpt; // as in FbSite
} FbSource;

// What an input's elements stand for. All but numbers are held as i64.
typedef enum {
    FB_INPUT_NUMBERS,
    FB_INPUT_LABELS, // texts, as codes
    FB_INPUT_DATES,  // as days since 1970
    FB_INPUT_STRING, // not declared: the code of a string that the program compares with labels, which is its `name`
} FbInputKind;

typedef struct {
    const char *name;
    FbType type;
    int rank;
    bool has_default;
    const FbSource *source; // NULL for an `input`; no argument binds the others
    FbInputKind kind;
    const char *numbering; // of labels or a string: the `k` of `labels[n] of k`, or else the input's own name
    bool is_whole;         // never split between ranks, since one of them reads it by itself
} FbInput;

// What a value reads besides the program and its inputs; the worst of these, if several.
typedef enum {
    FB_GROUNDED,
    FB_READS_UNBLESSED,  // a source with no @bless
    FB_READS_THE_MOMENT, // clock() or entropy(), so no two runs need agree
} FbGrounding;

typedef struct {
    const char *name;
    FbType type;
    int rank;
    FbClass class; // as inferred
    FbGrounding grounding;
    const char *numberings[FB_MAX_RANK]; // for each axis whose length is the `k` of some labels, and otherwise NULL
} FbOutput;

enum { FB_SITE_VALUES = 4 };

// A failure prints "PLACE: error[CODE]: MESSAGE", then the excerpt. In `message`, "{0}" to "{3}" stand for the values
// given to fb_fail and "{text}" for `text`, which is the user's own and is never expanded.
typedef struct {
    FbStatus status;
    const char *place; // FILE:LINE:COLUMN
    const char *code;
    const char *message;
    const char *text;
    const char *excerpt; // the source line and its caret, ending in a newline
    FbType types[FB_SITE_VALUES];
} FbSite;

typedef struct {
    const char *path;
    const FbInput *inputs;
    int input_count;
    const FbOutput *outputs;
    int output_count;
    const FbSite *sites;
    int site_count;
    int32_t (*entry)(FbTask *task, const void *context); // 0, or 1 once a failure is recorded
    const void *context;
    const struct FbDeviceCode *device; // the kernels, if they are for a GPU
    const char *identity;              // NULL unless it is lowered for ranks, which must all have the same
} FbProgram;

// The strings come last among the inputs. Nothing binds them: each run looks them up in the labels that it is given.
static inline int fb_declared_count(const FbProgram *program) {
    int count = program->input_count;
    while (count > 0 && program->inputs[count - 1].kind == FB_INPUT_STRING) count--;
    return count;
}

// The position of the first `labels` input with that numbering, which must have one.
int fb_numbering_input(const FbProgram *program, const char *numbering);

// Whether `input` is labels with the numbering of `first`.
bool fb_is_numbered_with(const FbInput *input, const FbInput *first);

#endif
