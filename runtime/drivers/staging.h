// A GPU reaches only special memory on the host, so a transfer passes through a *stage* of it, one piece at a time.
#ifndef FB_RUNTIME_DRIVERS_STAGING_H
#define FB_RUNTIME_DRIVERS_STAGING_H

#include "runtime/pool.h"

enum { FB_STAGE_BYTES = 8 << 20 };

static inline int64_t fb_stageful(int64_t bytes) { return bytes < FB_STAGE_BYTES ? bytes : FB_STAGE_BYTES; }
static inline int64_t fb_room_on_stage(int64_t bytes) { return (bytes + 63) / 64 * 64; }

// A copy to or from a stage, which may be of nothing.
typedef struct {
    char *to;
    const char *from;
    int64_t bytes;
} FbDelivery;

// One core is several times slower than the bus, so a long copy is shared out. `*copiers` starts as NULL, and is the
// caller's to free.
void fb_deliver(FbPool **copiers, FbDelivery delivery);

#endif
