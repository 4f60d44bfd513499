// Loads and unloads two libraries with the same names in them: that of job.fb, and one whose `thirds` are halves.
#include "check.h"

#include <dlfcn.h>
#include <malloc.h>

typedef struct {
    void *handle;
    job_result result;
} Loaded;

static Loaded load_and_call(const char *path) {
    Loaded loaded = {.handle = dlopen(path, RTLD_NOW | RTLD_GLOBAL)};
    CHECK(loaded.handle);
    __typeof__(job_run) *run = dlsym(loaded.handle, "job_run");
    CHECK(run(&INPUTS, &PARALLEL, &loaded.result) == FLOATYBOAT_OK);
    return loaded;
}

static void unload(Loaded *loaded, const char *path) {
    __typeof__(job_free) *release = dlsym(loaded->handle, "job_free");
    release(&loaded->result);
    CHECK(dlclose(loaded->handle) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

static long bytes_in_use(void) { return (long)(mallinfo2().uordblks + mallinfo2().hblkhd); }

int main(int argc, char **argv) {
    CHECK(argc == 3);
    make_numbers();
    long before = bytes_in_use();
    for (int i = 0; i < 20; i++) {
        Loaded job = load_and_call(argv[1]), other = load_and_call(argv[2]);
        CHECK(other.result.outputs.thirds.data[1] == x[1] / 2 && count_entries("/proc/self/task") > 1);
        unload(&other, argv[2]); // at once, while its threads still spin
        CHECK(is_right(&job.result));
        unload(&job, argv[1]);

        // A thread stays listed for a moment after it has been joined.
        for (int waited = 0; count_entries("/proc/self/task") > 1; waited++) CHECK(usleep(1000) == 0 && waited < 30000);
    }
    CHECK(bytes_in_use() - before < (long)sizeof x);
    return 0;
}
