// Calls moments.fb, whose header the build writes.
#include "moments.h"

#include <stdio.h>

enum { COUNT = 1000000 };

static void show(const double *x, int64_t count, int workers) {
    moments_inputs inputs = {.x = {x, {count}}};
    moments_result result;
    if (moments_run(&inputs, &(floatyboat_options){.workers = workers}, &result) == FLOATYBOAT_OK)
        printf("on %d: mean %a, variance %a\n", workers, result.outputs.mean, result.outputs.variance);
    else
        printf("status %d\n", result.status);
    moments_free(&result);
}

int main(void) {
    static double x[COUNT];
    for (int i = 0; i < COUNT; i++) x[i] = 1.0 / (i + 1);
    show(x, COUNT, 1);
    show(x, COUNT, 8);
    show(x, 1, 1); // too few, so the assert fails
    return 0;
}
