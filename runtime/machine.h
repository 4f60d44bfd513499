// What this process may use of the machine.
#ifndef FB_RUNTIME_MACHINE_H
#define FB_RUNTIME_MACHINE_H

#include <stdint.h>

// By affinity and by the control group's quota; at least 1.
int fb_machine_cores(void);

// In bytes: physical memory, or the control group's limit if that is lower, plus swap.
int64_t fb_machine_memory(void);

// The control group's limits, or INT64_MAX for none. `membership` is a file such as /proc/self/cgroup and `mount` a
// folder such as /sys/fs/cgroup. A fraction of a core counts as one.
int64_t fb_cgroup_cores(const char *membership, const char *mount);
int64_t fb_cgroup_memory(const char *membership, const char *mount);

// A steady clock.
int64_t fb_nanoseconds(void);

#endif
