// Works the thread pool hard, for ThreadSanitizer to watch: `pool_stress [LAUNCHES]`.
//
// Several runs go at once, each with launches of random shapes, some failing, with pauses that let workers fall asleep.
// Kernels and host pass data through plain memory, so any missing synchronisation in the pool is a reported race.
#include "runtime/abi.h"
#include "runtime/run.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORKERS = 8, MOST_INDICES = 300, LAUNCHES_PER_EXECUTION = 50 };

typedef struct {
    int workers;
    long launches;
    uint64_t random;
    bool passed;

    int64_t stamp, first_failing;
    int64_t cells[MOST_INDICES];
    int64_t tallies[MOST_WORKERS]; // each is written by its worker alone
} Stress;

static int64_t random_below(Stress *stress, int64_t limit) {
    stress->random = stress->random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(stress->random >> 33) % limit;
}

static int32_t kernel(FbTask *task, const void *captures, int64_t begin, int64_t end, int64_t worker) {
    Stress *stress = (Stress *)captures;
    if ((stress->stamp + begin) % 257 == 0) usleep(150); // long enough for the host to fall asleep
    for (int64_t i = begin; i < end; i++) {
        if (i >= stress->first_failing) {
            fb_fail(task, 0, i, 0, 0, 0);
            return 1;
        }
        stress->cells[i] = stress->stamp + i;
        stress->tallies[worker]++;
    }
    return 0;
}

static bool launch_and_check(FbTask *task, Stress *stress) {
    int64_t count = random_below(stress, random_below(stress, 2) ? MOST_INDICES : 6);
    stress->stamp++;
    memset(stress->tallies, 0, sizeof stress->tallies);
    if (fb_launch(task, kernel, stress, count, fb_task_length(task, count, 1, random_below(stress, 3))) != 0)
        return false;

    int64_t total = 0;
    for (int worker = 0; worker < stress->workers; worker++) total += stress->tallies[worker];
    for (int64_t i = 0; i < count; i++) {
        if (stress->cells[i] != stress->stamp + i) return false;
    }
    return total == count;
}

// Ends with a launch in which every index from some point on fails.
static int32_t entry(FbTask *task, const void *context) {
    Stress *stress = (Stress *)context;
    stress->first_failing = MOST_INDICES;
    for (int i = 1; i < LAUNCHES_PER_EXECUTION; i++) {
        if (!launch_and_check(task, stress)) return 0;
        if (random_below(stress, 100) == 0) usleep(300);
    }
    stress->first_failing = random_below(stress, MOST_INDICES);
    return fb_launch(task, kernel, stress, MOST_INDICES, 1 + random_below(stress, 20));
}

static void *stress_main(void *argument) {
    Stress *stress = argument;
    static const FbSite site = {FB_RUN_FAILED, "stress", "index", "{0}", NULL, "", {FB_I64}};
    FbProgram program = {.path = "stress", .sites = &site, .site_count = 1, .entry = entry, .context = stress};
    FbRun *run = NULL;
    stress->passed = true;
    for (long done = 0; done < stress->launches && stress->passed; done += LAUNCHES_PER_EXECUTION) {
        FbError error = {0};
        if (!run || random_below(stress, 20) == 0) {
            fb_run_free(run);
            run = fb_run_new(&program, &(FbOptions){.workers = stress->workers, .grain = 1}, &error);
        }
        if (run) fb_run_execute(run, NULL, &error);

        char wanted[64];
        snprintf(wanted, sizeof wanted, "stress: error[index]: %" PRId64 "\n", stress->first_failing);
        stress->passed = strcmp(error.message, wanted) == 0;
        if (!stress->passed)
            fprintf(stderr, "launch %" PRId64 " on %d workers went wrong\n%s", stress->stamp, stress->workers,
                    error.message);
    }
    fb_run_free(run);
    return NULL;
}

int main(int argc, char **argv) {
    long launches = argc > 1 ? strtol(argv[1], NULL, 10) : 20000;
    static const int workers[] = {2, 2, 3, MOST_WORKERS};
    enum { RUNS = sizeof workers / sizeof *workers };
    static Stress runs[RUNS];
    for (int i = 0; i < RUNS; i++)
        runs[i] = (Stress){.workers = workers[i], .launches = launches, .random = (uint64_t)i};

    // The first goes alone, so that its workers have cores to spin on.
    stress_main(&runs[0]);
    pthread_t threads[RUNS];
    for (int i = 1; i < RUNS; i++) {
        if (pthread_create(&threads[i], NULL, stress_main, &runs[i]) != 0) abort();
    }
    bool passed = runs[0].passed;
    for (int i = 1; i < RUNS; i++) {
        pthread_join(threads[i], NULL);
        passed &= runs[i].passed;
    }
    puts(passed ? "pool_stress: passed" : "pool_stress: FAILED");
    return passed ? 0 : 1;
}
