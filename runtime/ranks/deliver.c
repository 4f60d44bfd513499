// Brings a spread run's outputs to the first rank, which alone prints and writes. To be printed, a split output is
// gathered there. To be saved, it passes through a part at a time.
#include "runtime/ranks/deliver.h"

#include "runtime/machine.h"
#include "runtime/ranks/spread.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { PART = 4 << 20 };

// In bytes.
static FbRows share_of(const FbArray *array, int rank) {
    FbRows rows = fb_share_of(array->lengths[0], rank);
    int64_t row_bytes = (int64_t)fb_array_bytes(array) / array->lengths[0];
    return (FbRows){rows.begin * row_bytes, rows.end * row_bytes};
}

static int64_t part_at(int64_t begin, int64_t end) { return end - begin < PART ? end - begin : PART; }

static bool send_share(const FbArray *array) {
    FbRows share = share_of(array, fb_ranks_own());
    for (int64_t at = share.begin; at < share.end; at += PART)
        if (!fb_link_send((const char *)array->data + at, part_at(at, share.end), 0)) return false;
    return true;
}

// With no `take`, the parts go to their own places.
static bool receive_shares(const FbArray *array, char *part, FbPartTaker *take, void *context) {
    for (int rank = 1; rank < fb_ranks_count(); rank++) {
        FbRows share = share_of(array, rank);
        for (int64_t at = share.begin; at < share.end; at += PART) {
            int64_t size = part_at(at, share.end);
            if (!fb_link_receive(take ? part : (char *)array->data + at, size, rank)) return false;
            if (take && !take(context, part, (size_t)size)) return false;
        }
    }
    return true;
}

bool fb_ranks_stream(const FbArray *array, FbPartTaker *take, void *context) {
    char *part = malloc(PART);
    bool ok = part && take(context, array->data, (size_t)share_of(array, 0).end) &&
              receive_shares(array, part, take, context);
    int cause = errno;
    free(part);
    errno = cause;
    return ok;
}

static bool gather(const FbProgram *program, const FbArray *outputs, bool is_for_printing, FbError *error) {
    int64_t bytes = 0;
    for (int i = 0; i < program->output_count; i++) {
        if (!outputs[i].is_split) continue;
        bytes += (int64_t)fb_array_bytes(&outputs[i]);
        if (bytes > fb_machine_memory()) {
            fb_error(error, FB_RUN_FAILED, "out of memory: %s `%s` needs %" PRId64 " bytes on rank 0",
                     is_for_printing ? "printing" : "gathering", program->outputs[i].name, bytes);
            return is_for_printing && fb_error_note(error, "help: --out DIR writes it without gathering it");
        }
        if (!receive_shares(&outputs[i], NULL, NULL, NULL)) return false;
    }
    return true;
}

// The first rank saves if the options have `out`, and otherwise gathers. They are NULL for `record` and `test`.
static bool collect(const FbRun *run, const FbOptions *options, FbError *error) {
    const FbProgram *program = run->program;
    bool ok = true;
    fb_error_no_memory(error);
    fb_meeting_begin();
    if (fb_ranks_own() == 0 && options && options->out)
        ok = fb_outputs_save(program, run->outputs, options->out, error);
    else if (fb_ranks_own() == 0)
        ok = gather(program, run->outputs, options != NULL, error);
    for (int i = 0; ok && fb_ranks_own() > 0 && i < program->output_count; i++)
        ok = !run->outputs[i].is_split || send_share(&run->outputs[i]);
    return fb_link_conclude(fb_meeting_end(ok), 0, error);
}

bool fb_ranks_gather_outputs(const FbRun *run, FbError *error) { return collect(run, NULL, error); }

bool fb_ranks_gather_array(const FbArray *array, FbError *error) {
    fb_error_no_memory(error);
    fb_meeting_begin();
    bool ok = fb_ranks_own() == 0 ? receive_shares(array, NULL, NULL, NULL) : send_share(array);
    return fb_link_conclude(fb_meeting_end(ok), 0, error);
}

bool fb_ranks_deliver(const FbRun *run, const FbOptions *options, FbError *error) {
    return collect(run, options, error) &&
           (options->out || fb_ranks_own() > 0 ||
            fb_outputs_deliver(run->program, run->inputs, run->outputs, options, stdout, error));
}
