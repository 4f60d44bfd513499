// Calls moments.fb on the numbers in its arguments. The Makefile builds both:
//
//     make && ./report 9.8 9.9 10.1 9.7 10.2 14.5 9.9
#include "moments.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int count = argc - 1;
    double *readings = calloc((size_t)argc, sizeof *readings);
    if (!readings) return EXIT_FAILURE;
    for (int i = 0; i < count; i++) {
        char *end;
        readings[i] = strtod(argv[i + 1], &end);
        if (end != argv[i + 1] && *end == '\0') continue;
        fprintf(stderr, "error: argument %d is not a number\n", i + 1);
        free(readings);
        return EXIT_FAILURE;
    }

    // `limit` is left null, so it has its default. Null options use every core.
    moments_inputs inputs = {.readings = {readings, {count}}};
    moments_result result;
    int status = moments_run(&inputs, NULL, &result);
    if (status == FLOATYBOAT_OK) {
        printf("mean %.17g\nspread %.17g\n", result.outputs.centre, result.outputs.spread);
        for (int64_t i = 0; i < result.outputs.outliers.shape[0]; i++)
            printf("outlier %g\n", result.outputs.outliers.data[i]);
    } else {
        fputs(result.message, stderr);
    }

    // The result owns its arrays and its message.
    moments_free(&result);
    free(readings);
    return status;
}
