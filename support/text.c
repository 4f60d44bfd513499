// Building, interning and comparing strings. The intern table is, besides the heap, the compiler's only global.
#include "support/text.h"

#include "support/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// Makes room for `length` more bytes and a terminator, and returns where they go.
static char *text_reserve(Text *text, size_t length) {
    size_t needed = text->length + length + 1;
    if (needed > text->capacity) {
        text->capacity = needed > 2 * text->capacity ? needed : 2 * text->capacity;
        char *larger = allocate_bytes(text->capacity);
        text->bytes = text->length ? memcpy(larger, text->bytes, text->length) : larger;
    }
    return text->bytes + text->length;
}

void text_append(Text *text, const char *bytes, size_t length) {
    char *end = text_reserve(text, length);
    if (length) memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

__attribute__((format(printf, 2, 0))) static void text_print_list(Text *text, const char *pattern, va_list arguments) {
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(small, sizeof small, pattern, arguments);
    REQUIRE(length >= 0);
    if ((size_t)length < sizeof small) {
        text_append(text, small, (size_t)length);
    } else {
        char *large = allocate_bytes((size_t)length + 1);
        vsnprintf(large, (size_t)length + 1, pattern, again);
        text_append(text, large, (size_t)length);
    }
    va_end(again);
}

void text_print(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_print_list(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) { return text->bytes ? text->bytes : ""; }

const char *format_list(const char *pattern, va_list arguments) {
    Text text = {0};
    text_print_list(&text, pattern, arguments);
    return text_string(&text);
}

const char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const char *result = format_list(pattern, arguments);
    va_end(arguments);
    return result;
}

typedef struct {
    const char *bytes; // NULL in an empty slot
    uint32_t length, hash;
} Interned;

// Open addressing, at most half full.
static struct {
    Interned *slots;
    size_t count, capacity;
} interned;

// FNV-1a, folded so that its well-mixed high bits choose the slot.
static uint32_t hash_bytes(const char *bytes, size_t length) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    return (uint32_t)(hash ^ (hash >> 32));
}

static Interned *find_interned(Interned wanted) {
    for (size_t i = wanted.hash;; i++) {
        Interned *slot = &interned.slots[i & (interned.capacity - 1)];
        if (!slot->bytes) return slot;
        if (slot->hash != wanted.hash || slot->length != wanted.length) continue;
        if (memcmp(slot->bytes, wanted.bytes, wanted.length) == 0) return slot;
    }
}

static void grow_interned(void) {
    const Interned *old = interned.slots;
    size_t old_capacity = interned.capacity;
    interned.capacity = old_capacity ? 2 * old_capacity : 1024;
    interned.slots = NEW_ARRAY(Interned, interned.capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].bytes) *find_interned(old[i]) = old[i];
}

const char *intern(const char *bytes, size_t length) {
    REQUIRE(length <= UINT32_MAX);
    if (interned.count >= interned.capacity / 2) grow_interned();
    Interned wanted = {length ? bytes : "", (uint32_t)length, hash_bytes(bytes, length)};
    Interned *slot = find_interned(wanted);
    if (!slot->bytes) {
        wanted.bytes = memcpy(allocate_bytes(length + 1), wanted.bytes, length);
        *slot = wanted;
        interned.count++;
    }
    return slot->bytes;
}

static int fold_case(char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; }
static bool same_letter(char a, char b) { return fold_case(a) == fold_case(b); }

// Whether so many insertions, deletions, replacements and swaps of neighbours turn `a` into `b`, ignoring case. With
// at most two edits, trying each one at the first difference takes linear time.
static bool within_edits(const char *a, const char *b, int edits) {
    while (*a && same_letter(*a, *b)) a++, b++;
    if (!*a && !*b) return true;
    if (edits == 0) return false;
    if (*a && within_edits(a + 1, b, edits - 1)) return true;
    if (*b && within_edits(a, b + 1, edits - 1)) return true;
    if (!*a || !*b) return false;
    if (same_letter(a[0], b[1]) && same_letter(a[1], b[0]) && within_edits(a + 2, b + 2, edits - 1)) return true;
    return within_edits(a + 1, b + 1, edits - 1);
}

// One edit is allowed for every three letters, up to two; otherwise every short name would be close to every other.
const char *closest_word(const char *word, const char *const *candidates, int count) {
    size_t word_length = strlen(word);
    const char *best = NULL;
    size_t best_edits = 3;
    for (int i = 0; i < count; i++) {
        if (strcmp(word, candidates[i]) == 0) continue;
        size_t length = strlen(candidates[i]);
        size_t longer = length > word_length ? length : word_length, gap = 2 * longer - length - word_length;
        for (size_t edits = gap; edits < best_edits && edits <= longer / 3; edits++) {
            if (!within_edits(word, candidates[i], (int)edits)) continue;
            best = candidates[i];
            best_edits = edits;
        }
    }
    return best;
}

bool string_starts_with(const char *string, const char *start) { return strncmp(string, start, strlen(start)) == 0; }

bool string_ends_with(const char *string, const char *end) {
    size_t length = strlen(string), wanted = strlen(end);
    return length >= wanted && strcmp(string + length - wanted, end) == 0;
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
