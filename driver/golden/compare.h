// Sets a run against its record, and says what differs and why.
#ifndef FB_DRIVER_GOLDEN_COMPARE_H
#define FB_DRIVER_GOLDEN_COMPARE_H

#include "driver/golden/capture.h"

typedef struct {
    bool fails;
    bool differs;        // in any way, so that recording again would change the record
    const char *cause;   // of a failure, or NULL if none can be named
    const char *details; // indented lines
} Comparison;

// The capture may have failed, and then so does the comparison.
Comparison compare_run(const Record *recorded, const Capture *capture);

// What a tolerance bounds: |a - b| / max(|a|, |b|), or infinity if they differ and either is NaN or infinite.
long double compare_relative(FbType type, uint64_t a, uint64_t b);

#endif
