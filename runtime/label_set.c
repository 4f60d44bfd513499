// Gives each distinct text a number, through a chained hash table.
//
// The hash is a polynomial modulo the prime 2^61 - 1, whose coefficients are the text's length and its bytes in sevens,
// at a point drawn at random for each table. A random odd multiplier then picks the bucket. Both steps are universal,
// so chains are expected to be short whatever a file holds. No number that is handed out depends on the draw.
#include "runtime/labels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#define PRIME ((UINT64_C(1) << 61) - 1)

enum { FIRST_BITS = 6, NO_LABEL = -1 };

typedef struct {
    uint64_t hash;
    int64_t next;
} Link;

typedef struct FbLabelIndex {
    uint64_t point, multiplier;
    int bits; // there are 2^bits buckets, and room for half as many labels
    int64_t *buckets;
    Link *links;
    int64_t *starts;
    char *bytes;
    size_t byte_room;
} Index;

// hash * point + term, reduced only as far as the next step needs.
static uint64_t horner_step(uint64_t hash, uint64_t point, uint64_t term) {
    unsigned __int128 product = (unsigned __int128)hash * point;
    uint64_t sum = ((uint64_t)product & PRIME) + (uint64_t)(product >> 61) + term;
    return (sum & PRIME) + (sum >> 61);
}

static uint64_t four_bytes(const unsigned char *at) {
    return at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24;
}

// Up to seven bytes as a number, by loads that overlap rather than by a loop.
static inline uint64_t few_bytes(const unsigned char *at, size_t length) {
    if (length >= 4) return four_bytes(at) | four_bytes(at + length - 4) << 8 * (length - 4);
    return length == 0 ? 0 : at[0] | (uint64_t)at[length / 2] << 8 | (uint64_t)at[length - 1] << 16;
}

static uint64_t hash_of(const Index *index, const char *text, size_t length) {
    const unsigned char *at = (const unsigned char *)text;
    uint64_t hash = length;
    for (; length > 7; at += 7, length -= 7) hash = horner_step(hash, index->point, few_bytes(at, 7));
    return horner_step(hash, index->point, few_bytes(at, length));
}

static int64_t *bucket_of(const Index *index, uint64_t hash) {
    return &index->buckets[hash * index->multiplier >> (64 - index->bits)];
}

static void link_label(const Index *index, int64_t label, uint64_t hash) {
    int64_t *bucket = bucket_of(index, hash);
    index->links[label] = (Link){hash, *bucket};
    *bucket = label;
}

static bool resize(FbLabelSet *set, int bits) {
    Index *index = set->index;
    size_t buckets = (size_t)1 << bits, labels = buckets / 2;
    int64_t *starts = realloc(index->starts, (labels + 1) * sizeof *starts);
    if (!starts) return false;
    set->list.starts = index->starts = starts;
    starts[0] = 0;
    Link *links = realloc(index->links, labels * sizeof *links);
    if (!links) return false;
    index->links = links;
    int64_t *heads = realloc(index->buckets, buckets * sizeof *heads);
    if (!heads) return false;
    index->buckets = heads;
    index->bits = bits;

    for (size_t i = 0; i < buckets; i++) heads[i] = NO_LABEL;
    for (int64_t i = 0; i < set->list.count; i++) link_label(index, i, links[i].hash);
    return true;
}

static bool start(FbLabelSet *set) {
    Index *index = calloc(1, sizeof *index);
    if (!index) return false;
    uint64_t key[2];
    if (getrandom(key, sizeof key, GRND_NONBLOCK) != sizeof key) {
        // A sandbox may forbid the call. The moment and the heap's place are as hard for a file's author to foresee.
        struct timespec now = {0};
        clock_gettime(CLOCK_MONOTONIC, &now);
        key[0] = ((uint64_t)now.tv_nsec << 32 ^ (uintptr_t)index) * UINT64_C(0x9e3779b97f4a7c15);
        key[1] = key[0] * key[0];
    }
    *index = (Index){.point = key[0] % PRIME, .multiplier = key[1] | 1};
    set->index = index;
    if (resize(set, FIRST_BITS)) return true;
    fb_label_set_free(set);
    return false;
}

static int64_t append(FbLabelSet *set, const char *text, size_t length, uint64_t hash) {
    Index *index = set->index;
    int64_t label = set->list.count;
    if (label == INT64_C(1) << (index->bits - 1) && !resize(set, index->bits + 1)) return NO_LABEL;
    size_t used = (size_t)index->starts[label];
    if (used + length >= index->byte_room) {
        size_t room = (used + length) / 2 * 3 + 256;
        char *bytes = realloc(index->bytes, room);
        if (!bytes) return NO_LABEL;
        set->list.bytes = index->bytes = bytes;
        index->byte_room = room;
    }
    if (length > 0) memcpy(index->bytes + used, text, length);
    index->starts[label + 1] = (int64_t)(used + length);
    link_label(index, label, hash);
    return set->list.count++;
}

int64_t fb_label_set_add(FbLabelSet *set, const char *text, size_t length) {
    if (!set->index && !start(set)) return NO_LABEL;
    const Index *index = set->index;
    uint64_t hash = hash_of(index, text, length);
    for (int64_t label = *bucket_of(index, hash); label != NO_LABEL; label = index->links[label].next) {
        if (index->links[label].hash != hash || fb_label_length(&set->list, label) != length) continue;
        // Among texts of one length up to seven, the hash is one to one.
        if (length <= 7 || memcmp(fb_label_text(&set->list, label), text, length) == 0) return label;
    }
    return append(set, text, length, hash);
}

void fb_label_set_free(FbLabelSet *set) {
    if (set->index) {
        free(set->index->buckets);
        free(set->index->links);
        free(set->index->starts);
        free(set->index->bytes);
        free(set->index);
    }
    *set = (FbLabelSet){0};
}
