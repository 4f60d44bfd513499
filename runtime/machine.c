// Asks Linux about cores and memory. A container's limits are in its control group and in no system call, so those are
// read from the cgroup file system, version 1 or 2. A limit may sit on any ancestor of the group, and the least wins.
#include "runtime/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

// The number at `position` on the file's first line, or 0 if there is none, as for "max".
static int64_t read_number(const char *folder, const char *name, int position) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    char line[64];
    char *cursor = fgets(line, sizeof line, file);
    fclose(file);

    int64_t number = 0;
    for (int i = 0; cursor && i <= position; i++) number = strtoll(cursor, &cursor, 10);
    return number;
}

static int64_t cores_in(const char *folder, bool unified) {
    int64_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0) return INT64_MAX;
    int64_t period = unified ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    return period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

static int64_t memory_in(const char *folder, bool unified) {
    int64_t limit = read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", 0);
    return limit > 0 ? limit : INT64_MAX;
}

static bool lists(const char *commas, const char *word) {
    for (const char *at = commas; *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        if (length == strlen(word) && memcmp(at, word, length) == 0) return true;
        at += length;
    }
    return false;
}

static int64_t cgroup_limit(const char *membership, const char *mount, const char *controller,
                            int64_t (*limit_in)(const char *folder, bool unified)) {
    FILE *file = fopen(membership, "re");
    if (!file) return INT64_MAX;

    int64_t limit = INT64_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) { // "ID:CONTROLLERS:GROUP", with no controllers in version 2
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group) continue;
        group[strcspn(group, "\n")] = '\0';
        bool unified = *controllers == '\0';
        if (!unified && !lists(controllers, controller)) continue;

        for (;;) {
            char folder[PATH_MAX];
            snprintf(folder, sizeof folder, "%s/%s%s", mount, unified ? "." : controller, group);
            limit = least(limit, limit_in(folder, unified));
            char *slash = strrchr(group, '/');
            if (!slash) break;
            *slash = '\0';
        }
    }
    fclose(file);
    return limit;
}

int64_t fb_cgroup_cores(const char *membership, const char *mount) {
    return cgroup_limit(membership, mount, "cpu", cores_in);
}

int64_t fb_cgroup_memory(const char *membership, const char *mount) {
    return cgroup_limit(membership, mount, "memory", memory_in);
}

int fb_machine_cores(void) {
    cpu_set_t set;
    int64_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    cores = least(cores, fb_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
    return cores < 1 ? 1 : (int)cores;
}

int64_t fb_machine_memory(void) {
    struct sysinfo info;
    if (sysinfo(&info) != 0) return INT64_MAX;
    int64_t physical = (int64_t)info.totalram * info.mem_unit;
    int64_t swap = (int64_t)info.totalswap * info.mem_unit;
    return least(physical, fb_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup")) + swap;
}

int64_t fb_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
