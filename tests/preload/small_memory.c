// Preloaded, this makes the machine seem to have 1 MiB of memory and no swap.
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sysinfo(struct sysinfo *info) {
    if (syscall(SYS_sysinfo, info) != 0) return -1;
    info->totalram = (1 << 20) / info->mem_unit;
    info->totalswap = 0;
    return 0;
}
