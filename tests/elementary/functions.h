// The elementary functions, with what judges each and where it is hard.
#ifndef FB_TESTS_ELEMENTARY_FUNCTIONS_H
#define FB_TESTS_ELEMENTARY_FUNCTIONS_H

#include "runtime/types.h"

#include <mpfr.h>

// The arguments that are hard for a kind of function.
typedef enum { EXPONENTIAL, LOGARITHMIC, PERIODIC, PLAIN, POWER, ANGLE } Family;

typedef struct {
    const char *name;
    Family family;
    double reach; // most of what happens is in -reach..reach

    // Of one argument: MPFR's function, and the system's, which only screens.
    int (*truth)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    double (*wide)(double);
    long double (*wider)(long double);

    // Of two.
    int (*truth_of_two)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    long double (*wider_of_two)(long double, long double);
} Elementary;

enum { ELEMENTARY_COUNT = 18 };
extern const Elementary ELEMENTARY[ELEMENTARY_COUNT];

// The first digits of the SHA-256 of its results for batch 0.
const char *promised_digest(const Elementary *function, FbType type);

// An f32 is held, exactly, as a double. A function of one argument ignores `y`.
typedef struct {
    double x, y;
} Arguments;

// In units in the last place of the smaller of the result and the truth. So an error under 1 means that the result is
// a neighbour of the truth, and is the truth wherever the type has it. A wrong sign or NaN is an infinite error.
double true_error(const Elementary *function, FbType type, Arguments arguments, double result);

// Much quicker, and close to that or else above it. The first is for an f32 function of one argument.
double screened_f32_error(const Elementary *function, float x, float result);
double screened_error(const Elementary *function, FbType type, Arguments arguments, double result);

#endif
