// The time for each element of each elementary function on one worker, with the data in cache, beside libmvec's.
#include "bench/math_peer.h"
#include "bench/timing.h"
#include "support/memory.h"
#include "support/text.h"

#include <math.h>

enum { LENGTH = 8192, REPEATS = 20 };

typedef union {
    _Alignas(64) float narrow[LENGTH];
    double wide[LENGTH];
} Column;

static double element(const void *column, FbType type, int i) {
    return type == FB_F32 ? ((const float *)column)[i] : ((const double *)column)[i];
}

// Multiples of an irrational `step` cover the range evenly, with neighbours far apart.
static void fill(Column *column, FbType type, const PeerFunction *function, double step) {
    for (int i = 0; i < LENGTH; i++) {
        double value = function->low + (function->high - function->low) * fmod((i + 1) * step, 1);
        if (type == FB_F32)
            column->narrow[i] = (float)value;
        else
            column->wide[i] = value;
    }
}

static void measure(const PeerFunction *function, FbType type, const char *cpu) {
    static Column x, y, theirs;
    fill(&x, type, function, M_SQRT2);
    fill(&y, type, function, M_E);
    FbArray inputs[] = {{type, 1, {LENGTH}, .data = &x}, {type, 1, {LENGTH}, .data = &y}};
    FbRun *run = compile_program(format("input x: %s[n]\ninput y: %s[n]\nz := %s(x%s)\noutput z\n", fb_type_name(type),
                                        fb_type_name(type), function->name, function->arity == 2 ? ", y" : ""),
                                 cpu);
    const void *ours = NULL;
    double own_times[ROUNDS], peer_times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = thread_seconds();
        for (int k = 0; k < REPEATS; k++) ours = execute_program(run, inputs);
        double middle = thread_seconds();
        for (int k = 0; k < REPEATS; k++) function->loops[type == FB_F64](&x, &y, &theirs, LENGTH);
        own_times[round] = middle - start;
        peer_times[round] = thread_seconds() - middle;
    }
    for (int i = 0; i < LENGTH; i++)
        if (!(fabs(element(ours, type, i) / element(&theirs, type, i) - 1) < 1e-5))
            give_up(format("the two `%s` disagree", function->name));
    printf(" %.2f | %.2f |", 1e9 * median(own_times, NULL) / (LENGTH * REPEATS), median(own_times, peer_times));
    fb_run_free(run);
}

static int run_all(void *cpu) {
    puts("| Function | Arguments | f32, ns | f32 / libmvec | f64, ns | f64 / libmvec |\n|---|---|---|---|---|---|");
    for (int i = 0; i < PEER_FUNCTION_COUNT; i++) {
        const PeerFunction *function = &PEER_FUNCTIONS[i];
        printf("| `%s` | %g to %g |", function->name, function->low, function->high);
        measure(function, FB_F32, cpu);
        measure(function, FB_F64, cpu);
        puts("");
    }
    return 0;
}

int main(int argc, char **argv) { return run_with_collector(run_all, argc > 1 ? argv[1] : NULL); }
