// A long copy is cut into pieces for a small pool of threads, which is started when it is first needed.
#include "runtime/drivers/staging.h"

#include "runtime/machine.h"
#include "runtime/task.h"

#include <string.h>

enum { MOST_THREADS = 8, LEAST_SHARED = 2 << 20, PIECE = 256 << 10 };

static int32_t copy_piece(FbTask *task, const void *captures, int64_t begin, int64_t end, int64_t worker) {
    (void)task, (void)worker;
    const FbDelivery *delivery = captures;
    memcpy(delivery->to + begin, delivery->from + begin, (size_t)(end - begin));
    return 0;
}

void fb_deliver(FbPool **copiers, FbDelivery delivery) {
    bool is_long = delivery.bytes >= LEAST_SHARED;
    if (is_long && !*copiers) {
        int cores = fb_machine_cores();
        *copiers = fb_pool_new(cores < MOST_THREADS ? cores : MOST_THREADS);
    }
    if (is_long && *copiers)
        fb_pool_launch(*copiers, &(FbTask){0}, copy_piece, &delivery, delivery.bytes, PIECE);
    else if (delivery.bytes > 0)
        memcpy(delivery.to, delivery.from, (size_t)delivery.bytes);
}
