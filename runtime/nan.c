// Makes every NaN of an output the one NaN. Processors disagree on a NaN's sign and payload, and kernels leave them as
// they come. Nearly all outputs need no change, so a first pass only reads, and a shared buffer is seldom copied.
#include "runtime/bits.h"
#include "runtime/ranks/spread.h"

#include <stdatomic.h>

enum { BLOCK = 256, PARALLEL_COUNT = 1 << 17 };

typedef struct {
    char *data;
    FbType type;
    atomic_bool *found;
} Pass;

static bool is_stray(const Pass *pass, int64_t index) {
    uint64_t bits = fb_bits_load(pass->data, pass->type, index);
    return fb_bits_is_nan(pass->type, bits) && bits != fb_bits_nan(pass->type);
}

// Adding the largest fraction to a NaN's magnitude, and to no other, carries into the sign. With a fixed count and
// only integer operations, any C compiler vectorises these loops.
static bool block_has_nan(const Pass *pass, int64_t begin) {
    if (pass->type == FB_F32) {
        const char *block = pass->data + begin * 4;
        uint32_t carries = 0;
        for (int i = 0; i < BLOCK; i++) carries |= ((uint32_t)fb_bits_load(block, FB_F32, i) & INT32_MAX) + 0x7fffff;
        return carries >> 31;
    }
    const char *block = pass->data + begin * 8;
    uint64_t carries = 0;
    for (int i = 0; i < BLOCK; i++) carries |= (fb_bits_load(block, FB_F64, i) & INT64_MAX) + 0xfffffffffffff;
    return carries >> 63;
}

// Sets `found` if the pass has one, and else repairs.
static int32_t visit(FbTask *task, const void *captures, int64_t begin, int64_t end, int64_t worker) {
    (void)task, (void)worker;
    const Pass *pass = captures;
    for (int64_t block = begin; block < end; block += BLOCK) {
        if (end - block >= BLOCK && !block_has_nan(pass, block)) continue;
        for (int64_t i = block; i < end && i < block + BLOCK; i++) {
            if (!is_stray(pass, i)) continue;
            if (pass->found) {
                atomic_store(pass->found, true);
                return 0;
            }
            fb_bits_store(pass->data, pass->type, i, fb_bits_nan(pass->type));
        }
    }
    return 0;
}

FbBuffer *fb_nans_make_canonical(FbTask *task, FbBuffer *buffer, FbType type, int64_t count) {
    const FbPiece *piece = task->run->spread ? fb_split_piece(buffer) : NULL;
    FbRows share = piece ? fb_share_of(piece->rows, fb_ranks_own()) : (FbRows){0};
    int64_t skipped = piece ? share.begin * piece->row_bytes : 0;
    if (piece) count = (share.end - share.begin) * (count / piece->rows);

    int64_t length = count < PARALLEL_COUNT ? count : fb_task_length(task, count, 1, FB_CUT_ANYWHERE);
    atomic_bool found = false;
    fb_launch_uncounted(task, visit, &(Pass){(char *)buffer->data + skipped, type, &found}, count, length);
    if (!found) return buffer;

    buffer = piece ? fb_piece_unshare(task, buffer, -1, piece->rows, true) : fb_buffer_unshare(task, buffer, -1);
    if (buffer) fb_launch_uncounted(task, visit, &(Pass){(char *)buffer->data + skipped, type, NULL}, count, length);
    return buffer;
}
