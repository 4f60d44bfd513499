// What became of each record, as JUnit XML.
#ifndef FB_DRIVER_GOLDEN_JUNIT_H
#define FB_DRIVER_GOLDEN_JUNIT_H

#include "runtime/types.h"
#include "support/vector.h"

typedef enum { VERDICT_PASSED, VERDICT_UPDATED, VERDICT_FAILED, VERDICT_ERROR, VERDICT_COUNT } Verdict;

typedef struct {
    const char *path;
    Verdict verdict;
    FbStatus status;
    const char *cause;   // or NULL
    const char *details; // lines, as are the errors; either may be empty
    const char *errors;
    double seconds;
} Outcome;

typedef VECTOR(Outcome) Outcomes;

int outcomes_count(const Outcomes *outcomes, Verdict verdict);

const char *junit_text(const Outcomes *outcomes);

#endif
