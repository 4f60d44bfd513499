// Each call ends with the ranks settled, so none is left waiting for another; see lead.h.
#include "runtime/ranks/lead.h"

#include "runtime/ranks/link.h"

static bool broadcast(void *data, int64_t bytes, int root, FbError *error) {
    fb_meeting_begin();
    bool ok = fb_meeting_end(fb_link_broadcast(data, bytes, root));
    return fb_link_conclude(ok || fb_error_no_memory(error), 0, error);
}

bool fb_ranks_announce(void *data, int64_t bytes, FbError *error) {
    return fb_ranks_count() == 1 || broadcast(data, bytes, 0, error);
}

bool fb_ranks_concur(bool is_ok, FbError *error) {
    return fb_ranks_count() == 1 ? is_ok : fb_link_conclude(is_ok, 0, error);
}

bool fb_ranks_relay(FbError *error) {
    int rank = fb_link_last_verdict().failed_rank;
    if (fb_ranks_count() == 1 || rank == 0 || !broadcast(error->message, sizeof error->message, rank, error))
        return false;
    return fb_error_note(error, "note: on rank %d of %d", rank, fb_ranks_count());
}
