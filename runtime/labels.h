// The texts that the codes of a `labels` input stand for.
#ifndef FB_RUNTIME_LABELS_H
#define FB_RUNTIME_LABELS_H

#include "runtime/error.h"

// Label `i` is the bytes from starts[i] up to starts[i + 1], as in Arrow's large strings.
typedef struct {
    int64_t count;
    const int64_t *starts; // may be NULL if there are none
    const char *bytes;
} FbLabels;

static inline const char *fb_label_text(const FbLabels *labels, int64_t i) { return labels->bytes + labels->starts[i]; }

static inline size_t fb_label_length(const FbLabels *labels, int64_t i) {
    return (size_t)(labels->starts[i + 1] - labels->starts[i]);
}

// Distinct texts, in the order in which they first came. All zeros is an empty set.
typedef struct {
    FbLabels list;
    struct FbLabelIndex *index;
} FbLabelSet;

// The text's place in the list, to which it is added if it is new. -1 if there is no memory.
int64_t fb_label_set_add(FbLabelSet *set, const char *text, size_t length);
void fb_label_set_free(FbLabelSet *set);

// Codes that stand for `texts`, which may be in any order, repeat, and include some that no code uses.
typedef struct {
    const FbLabels *texts;
    int64_t *codes;
    int64_t count;
} FbLabelColumn;

// Gives the distinct texts that the columns use, in byte order, as one block from malloc, and rewrites every code as a
// place among them. After a failure the codes are as they were.
FbLabels *fb_labels_number(const FbLabelColumn *columns, int count, FbError *error);

// The code of a text among labels in byte order. One that is not there gets FB_NO_SUCH_LABEL.
int64_t fb_labels_find(const FbLabels *labels, const char *text, size_t length);

// Not -1, which a program is likely to use for "no label yet".
#define FB_NO_SUCH_LABEL (INT64_MIN + 1)

#endif
