// Makes each allocation of a call fail in turn, and all after it. Every call must succeed or say why not.
#include "check.h"

#include "files.h"
#include "groups.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/wait.h>

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size), *__libc_memalign(size_t alignment, size_t size);

static atomic_long left = INT32_MAX;

static void *refuse(void) {
    errno = ENOMEM;
    return NULL;
}

void *malloc(size_t size) { return left-- > 0 ? __libc_malloc(size) : refuse(); }
void *calloc(size_t count, size_t size) { return left-- > 0 ? __libc_calloc(count, size) : refuse(); }
void *realloc(void *old, size_t size) { return left-- > 0 ? __libc_realloc(old, size) : refuse(); }
void *aligned_alloc(size_t alignment, size_t size) { return left-- > 0 ? __libc_memalign(alignment, size) : refuse(); }

static bool says_why(int status, const char *message) {
    return status == FLOATYBOAT_RUN_FAILED && strstr(message, "out of memory");
}

// Gives how many of the three calls succeeded.
static int call_all(void) {
    job_result job;
    job_run(&INPUTS, &PARALLEL, &job);
    CHECK(is_right(&job) || says_why(job.status, job.message));
    groups_result groups;
    groups_inputs inputs = {.kind = {(int64_t[]){1}, {1}, {2, (int64_t[]){0, 1, 2}, "ab"}},
                            .m = {&(int16_t){9}, {1, 1}}};
    groups_run(&inputs, NULL, &groups);
    CHECK(groups.status ? says_why(groups.status, groups.message) : groups.outputs.in_b == 1);
    files_result files;
    files_run(NULL, NULL, &files);
    CHECK(files.status ? says_why(files.status, files.message) : files.outputs.first == 2.5);
    int succeeded = !job.status + !groups.status + !files.status;
    files_free(&files);
    job_free(&job);
    groups_free(&groups);
    return succeeded;
}

int main(void) {
    enum { ENOUGH = 7 };
    make_numbers();
    // Each trial has a process of its own, since a library keeps what it allocated for the next call.
    for (long allowed = 0;; allowed++) {
        if (fork() == 0) {
            left = allowed;
            call_all();
            bool was_enough = left >= 0;
            left = INT32_MAX;
            CHECK(call_all() == 3);
            exit(was_enough ? ENOUGH : 0);
        }
        int status = -1;
        CHECK(wait(&status) > 0 && WIFEXITED(status));
        if (WEXITSTATUS(status) == ENOUGH) return allowed < 20;
        CHECK(status == 0);
    }
}
