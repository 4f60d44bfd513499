// What the callers of built libraries share. tests/test_build.py compiles them against the headers that it builds.
#ifndef FB_TESTS_EMBEDDING_CHECK_H
#define FB_TESTS_EMBEDDING_CHECK_H

#include "job.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(claim)                                                                                                   \
    ((claim) ? (void)0 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #claim), _exit(1)))

enum { LENGTH = 1 << 16 };

// The numbers are of both signs and many sizes, with subnormals among them. The answers are plain C's.
static double x[LENGTH], thirds[LENGTH], ledger;
static const job_inputs INPUTS = {.x = {x, {LENGTH}}};
static const floatyboat_options PARALLEL = {.workers = 4, .grain = 1};

static inline void make_numbers(void) {
    for (int i = 0; i < LENGTH; i++) {
        x[i] = (i * 7919 % 2003 - 1001) * (i % 5 ? (1 << i % 23) / 7.0 : 1e-312);
        thirds[i] = x[i] / 3;
        ledger += x[i];
    }
}

// It compares bytes, and so works in any floating-point mode.
static inline bool is_right(const job_result *result) {
    return result->status == FLOATYBOAT_OK && result->outputs.thirds.shape[0] == LENGTH &&
           memcmp(result->outputs.thirds.data, thirds, sizeof thirds) == 0 &&
           memcmp(result->outputs.x.data, x, sizeof x) == 0 &&
           memcmp(&result->outputs.ledger, &ledger, sizeof ledger) == 0;
}

static inline int count_entries(const char *folder) {
    DIR *listing = opendir(folder);
    CHECK(listing);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

#endif
