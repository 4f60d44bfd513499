// A rank's start and end as a process: its cores, its standard input, and whose message is shown.
#include "runtime/machine.h"
#include "runtime/ranks/link.h"
#include "runtime/ranks/mpi.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HELD_BYTES = 1 << 20, STDIN_PART = 1 << 20 };

static int cores, nearby = 1;

int fb_ranks_nearby(void) { return nearby; }
int fb_ranks_cores(void) { return cores; }

// Each core is divided between the ranks that may use it. The last count is of the machine's ranks, which share a
// quota.
static int share_cores(void) {
    static int may_use[CPU_SETSIZE + 1], users[CPU_SETSIZE + 1];
    cpu_set_t set;
    bool is_known = sched_getaffinity(0, sizeof set, &set) == 0;
    for (int core = 0; core <= CPU_SETSIZE; core++)
        may_use[core] = core == CPU_SETSIZE || (is_known && CPU_ISSET(core, &set));
    fb_mpi_sum_nearby(may_use, users, CPU_SETSIZE + 1);
    nearby = users[CPU_SETSIZE];
    double share = is_known ? 0 : (double)fb_machine_cores() / nearby;
    for (int core = 0; core < CPU_SETSIZE; core++) share += may_use[core] ? 1.0 / users[core] : 0;
    int64_t quota = fb_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup") / nearby;
    int64_t whole = (int64_t)(share + 1e-6);
    if (whole > quota) whole = quota;
    return whole < 1 ? 1 : (int)whole;
}

bool fb_ranks_start(FbError *error) {
    static char held[HELD_BYTES];
    int rank = 0, count = 0;
    if (fb_mpi_launched() < 2) return true;
    if (!fb_mpi_start(&rank, &count, error)) return false;
    cores = share_cores();
    fb_link_open(rank, count);
    if (rank > 0) setvbuf(stderr, held, _IOFBF, sizeof held);
    return true;
}

// The message is out before MPI ends, and so before a launcher can see a status and stop the rest.
FbStatus fb_ranks_end(FbStatus status) {
    if (fb_ranks_count() == 1) return status;
    FbVerdict verdict = fb_link_last_verdict();
    if (status == FB_OK || verdict.status == FB_OK || fb_link_has_given_up()) verdict = fb_link_settle(status, 0);
    if (verdict.status == FB_OK || verdict.failed_rank != fb_ranks_own()) {
        __fpurge(stderr);
    } else if (fb_ranks_own() > 0) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        fprintf(stderr, "note: on rank %d of %d, at %s\n", fb_ranks_own(), fb_ranks_count(), fb_show_string(host).text);
    }
    fflush(stderr);
    fb_link_close();
    fb_mpi_end();
    return verdict.status;
}

bool fb_argument_names_stdin(const char *argument) {
    const char *path = strchr(argument, '=') ? strchr(argument, '=') + 1 : argument;
    size_t length = strcspn(path, ":");
    return length > 0 && ((length == 1 && *path == '-') || (length == 10 && strncmp(path, "/dev/stdin", length) == 0));
}

static bool copy_stdin(int copy) {
    static char part[STDIN_PART];
    for (;;) {
        int64_t size = fb_ranks_own() == 0 ? (int64_t)fread(part, 1, sizeof part, stdin) : 0;
        if (ferror(stdin) || !fb_link_broadcast(&size, sizeof size, 0) || !fb_link_broadcast(part, size, 0))
            return false;
        if (size == 0) return lseek(copy, 0, SEEK_SET) == 0 && dup2(copy, STDIN_FILENO) >= 0;
        if (write(copy, part, (size_t)size) != size) return false;
    }
}

bool fb_ranks_share_stdin(int count, const char *const *arguments, FbError *error) {
    if (fb_ranks_count() == 1) return true;
    bool is_read = false;
    for (int i = 0; i < count; i++) is_read |= fb_argument_names_stdin(arguments[i]);
    fb_meeting_begin();
    bool ok = fb_link_broadcast(&is_read, sizeof is_read, 0);
    if (ok && is_read) {
        int copy = memfd_create("stdin", MFD_CLOEXEC);
        ok = copy >= 0 && copy_stdin(copy);
        if (!ok) fb_error(error, FB_USAGE, "cannot copy standard input to each rank: %s", strerror(errno));
        if (copy >= 0) close(copy);
    }
    return fb_link_conclude(fb_meeting_end(ok), 0, error);
}
