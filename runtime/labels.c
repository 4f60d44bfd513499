// Numbers labels in byte order. Only the distinct texts of each column are sorted, so the rows are passed over just
// twice: to see which texts are in use, and to rewrite the codes.
#include "runtime/labels.h"

#include "runtime/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t head; // the first eight bytes, most significant first, which settle most comparisons
    const char *text;
    size_t length;
    int64_t *code; // where its final code goes
} Entry;

static int compare_texts(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t shared = a_length < b_length ? a_length : b_length;
    int order = shared > 0 ? memcmp(a, b, shared) : 0;
    return order != 0 ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->head != b->head) return a->head < b->head ? -1 : 1;
    return compare_texts(a->text, a->length, b->text, b->length);
}

static Entry entry_of(const FbLabels *texts, int64_t label, int64_t *code) {
    Entry entry = {.text = fb_label_text(texts, label), .length = fb_label_length(texts, label)};
    entry.code = code;
    for (size_t i = 0; i < sizeof entry.head; i++)
        entry.head = entry.head << 8 | (i < entry.length ? (unsigned char)entry.text[i] : 0);
    return entry;
}

// Adds an entry for each text that the column uses. `codes` is zeros, one for each of its texts.
static bool list_used(const FbLabelColumn *column, int64_t *codes, Entry *entries, size_t *count, FbError *error) {
    for (int64_t row = 0; row < column->count; row++) {
        int64_t code = column->codes[row];
        if (code < 0 || code >= column->texts->count) {
            return fb_error(error, FB_USAGE,
                            "element %" PRId64 " has the code %" PRId64 ", but there are %" PRId64 " labels", row, code,
                            column->texts->count);
        }
        codes[code] = 1;
    }
    for (int64_t label = 0; label < column->texts->count; label++) {
        if (codes[label]) entries[(*count)++] = entry_of(column->texts, label, &codes[label]);
    }
    return true;
}

// Gives each sorted entry its code, and copies out the first of each text.
static FbLabels *gather(const Entry *entries, size_t count) {
    size_t distinct = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_entries(&entries[i - 1], &entries[i]) != 0) distinct++, size += entries[i].length;
        *entries[i].code = (int64_t)distinct - 1;
    }
    FbLabels *labels = malloc(sizeof *labels + (distinct + 1) * sizeof(int64_t) + size);
    if (!labels) return NULL;
    int64_t *starts = (int64_t *)(labels + 1), next = 0;
    char *bytes = (char *)(starts + distinct + 1);
    *labels = (FbLabels){(int64_t)distinct, starts, bytes};
    starts[0] = 0;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        if (*entry->code != next) continue;
        if (entry->length > 0) memcpy(bytes + starts[next], entry->text, entry->length);
        starts[next + 1] = starts[next] + (int64_t)entry->length;
        next++;
    }
    return labels;
}

static FbLabels *number(const FbLabelColumn *columns, int count, int64_t *codes, Entry *entries, FbError *error) {
    size_t used = 0;
    int64_t *own = codes;
    for (int i = 0; i < count; own += columns[i++].texts->count) {
        if (!list_used(&columns[i], own, entries, &used, error)) return NULL;
    }
    qsort(entries, used, sizeof *entries, compare_entries);
    FbLabels *labels = gather(entries, used);
    if (!labels) {
        fb_error_no_memory(error);
        return NULL;
    }
    for (int i = 0; i < count; codes += columns[i++].texts->count) {
        int64_t *rows = columns[i].codes;
        for (int64_t row = 0, end = columns[i].count; row < end; row++) rows[row] = codes[rows[row]];
    }
    return labels;
}

FbLabels *fb_labels_number(const FbLabelColumn *columns, int count, FbError *error) {
    size_t total = 1;
    for (int i = 0; i < count; i++) total += (size_t)columns[i].texts->count;
    int64_t *codes = calloc(total, sizeof *codes);
    Entry *entries = calloc(total, sizeof *entries);
    FbLabels *labels = NULL;
    if (codes && entries) {
        labels = number(columns, count, codes, entries, error);
    } else {
        fb_error_no_memory(error);
    }
    free(codes);
    free(entries);
    return labels;
}

int64_t fb_labels_find(const FbLabels *labels, const char *text, size_t length) {
    for (int64_t low = 0, high = labels->count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        int order = compare_texts(fb_label_text(labels, middle), fb_label_length(labels, middle), text, length);
        if (order == 0) return middle;
        if (order < 0) low = middle + 1;
        if (order > 0) high = middle;
    }
    return FB_NO_SUCH_LABEL;
}

bool fb_is_numbered_with(const FbInput *input, const FbInput *first) {
    return input->kind == FB_INPUT_LABELS && strcmp(input->numbering, first->numbering) == 0;
}

int fb_numbering_input(const FbProgram *program, const char *numbering) {
    const FbInput *input = program->inputs;
    while (input->kind != FB_INPUT_LABELS || strcmp(input->numbering, numbering) != 0) input++;
    return (int)(input - program->inputs);
}
