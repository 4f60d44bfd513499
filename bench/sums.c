// The price of each class for a sum of doubles on one worker, beside a C loop that promises nothing. The contenders
// take turns on the same data, and each ratio is the median over the rounds, so a noisy machine slows all alike.
#include "bench/peer.h"
#include "driver/pipeline.h"
#include "runtime/run.h"
#include "support/memory.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PEER, APPROX, REPLAY, EXACT, CONTENDERS };
enum { ROUNDS = 41, ELEMENTS_A_TURN = 4000000 };

static const char *const NAMES[CONTENDERS] = {"C", "approx", "replay", "exact"};

static _Noreturn void give_up(const char *reason) {
    fprintf(stderr, "bench_sums: %s\n", reason);
    exit(1);
}

static FbRun *compile_sum(const char *class, const char *cpu) {
    const char *text = format("input x: f64[n]\n%s total := sum(x)\noutput total\n", class);
    Graph *graph = pipeline_check(NEW(Diagnostics), source_new("sum.fb", text, (uint32_t)strlen(text)), FB_CLASS_NONE);
    if (!graph) give_up("the program was rejected");

    static Loaded programs[CONTENDERS];
    static int count;
    Loaded *loaded = &programs[count++];
    FbError error;
    if (!pipeline_load(loaded, graph, (Backend){.cpu = cpu}, &error)) give_up(error.message);
    FbRun *run = fb_run_new(&loaded->program, &(FbOptions){.workers = 1}, &error);
    if (!run) give_up(error.message);
    return run;
}

static double sum_with(FbRun *run, const FbArray *x) {
    if (!run) return peer_sum(x->data, x->lengths[0]);
    FbError error;
    if (!fb_run_execute(run, x, &error)) give_up(error.message);
    return *(const double *)fb_run_outputs(run)[0].data;
}

// Time that the thread spends waiting for a core is left out.
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Of times[k] / base[k], or of times[k] if `base` is NULL.
static double median(const double *times, const double *base) {
    double values[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) values[round] = times[round] / (base ? base[round] : 1);
    qsort(values, ROUNDS, sizeof(double), ascending);
    return values[ROUNDS / 2];
}

static void measure(FbRun *const *runs, int64_t length) {
    double *data = aligned_alloc(64, sizeof(double) * (size_t)length);
    if (!data) give_up("out of memory");
    for (int64_t i = 0; i < length; i++) data[i] = 1.0 / (double)(1 + i % 1013);
    FbArray x = {FB_F64, 1, {length}, .data = data};
    double expected = sum_with(NULL, &x);

    int64_t repeats = 1 + ELEMENTS_A_TURN / length;
    double times[CONTENDERS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < CONTENDERS; turn++) {
            int who = (round + turn) % CONTENDERS;
            double start = now(), total = 0;
            for (int64_t k = 0; k < repeats; k++) total = sum_with(runs[who], &x);
            times[who][round] = (now() - start) / (double)repeats;
            if (!(fabs(total - expected) < 1e-6 * expected)) give_up(format("%s computes another sum", NAMES[who]));
        }
    }
    printf("| %lld |", (long long)length);
    for (int who = 0; who < CONTENDERS; who++) printf(" %.1f |", 1e6 * median(times[who], NULL));
    printf(" %.2f | %.2f | %.2f |\n", median(times[APPROX], times[PEER]), median(times[REPLAY], times[APPROX]),
           median(times[EXACT], times[APPROX]));
    free(data);
}

static int run_all(void *cpu) {
    FbRun *runs[CONTENDERS] = {NULL};
    for (int who = APPROX; who < CONTENDERS; who++) runs[who] = compile_sum(NAMES[who], cpu);
    printf("| Doubles | C, µs | approx, µs | replay, µs | exact, µs | approx / C | replay / approx | exact / approx |\n"
           "|---|---|---|---|---|---|---|---|\n");
    static const int64_t LENGTHS[] = {4096, 100000, 32000000};
    for (int i = 0; i < COUNT_OF(LENGTHS); i++) measure(runs, LENGTHS[i]);
    for (int who = APPROX; who < CONTENDERS; who++) fb_run_free(runs[who]);
    return 0;
}

int main(int argc, char **argv) { return run_with_collector(run_all, argc > 1 ? argv[1] : NULL); }
