// Moves rows of pieces between ranks. Each rank knows what all want, so it sends without being asked, and rows arrive
// at their own addresses.
#include "runtime/ranks/spread.h"

#include <stdlib.h>

typedef struct {
    int64_t rank;
    FbRows rows;
} Want;

static FbRows overlap(FbRows a, FbRows b) {
    return (FbRows){a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
}

static int owner_of(int64_t row, int64_t rows) {
    int64_t each = rows / fb_ranks_count(), longer = rows % fb_ranks_count();
    return (int)(row < longer * (each + 1) ? row / (each + 1) : (row - longer) / each);
}

// Of another rank's wants, only the part that this one owns matters here.
int32_t fb_piece_want(FbTask *task, FbBuffer *buffer, int64_t rank, int64_t begin, int64_t end) {
    const FbPiece *piece = (FbPiece *)buffer;
    bool is_ours = rank == FB_ALL_RANKS || rank == fb_ranks_own();
    Want want = {rank, overlap((FbRows){begin, end},
                               is_ours ? (FbRows){0, piece->rows} : fb_share_of(piece->rows, fb_ranks_own()))};
    if (want.rows.begin >= want.rows.end) return 0;
    Want *place = (Want *)fb_packet_extend(&task->run->spread->wants, sizeof want);
    if (place) *place = want;
    return fb_spread_status(task, place != NULL);
}

static int compare_wants(const void *left, const void *right) {
    const Want *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->rows.begin > b->rows.begin) - (a->rows.begin < b->rows.begin);
}

// Sender and receiver then cut the rows into the same messages. Gives the new count.
static int join_wants(Want *wants, int count) {
    if (count > 1) qsort(wants, (size_t)count, sizeof *wants, compare_wants);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        Want *last = kept ? &wants[kept - 1] : NULL;
        if (!last || last->rank != wants[i].rank || last->rows.end < wants[i].rows.begin)
            wants[kept++] = wants[i];
        else if (last->rows.end < wants[i].rows.end)
            last->rows.end = wants[i].rows.end;
    }
    return kept;
}

static bool add_message(FbPacket *messages, const FbPiece *piece, FbRows rows, int peer, bool is_outgoing) {
    if (rows.begin >= rows.end || peer == fb_ranks_own()) return true;
    FbMessage *message = (FbMessage *)fb_packet_extend(messages, sizeof *message);
    if (message)
        *message =
            (FbMessage){fb_piece_row(piece, rows.begin), (rows.end - rows.begin) * piece->row_bytes, peer, is_outgoing};
    return message != NULL;
}

static bool add_arrivals(FbPacket *messages, const FbPiece *piece, FbRows rows) {
    for (int owner = owner_of(rows.begin, piece->rows); owner <= owner_of(rows.end - 1, piece->rows); owner++)
        if (!add_message(messages, piece, overlap(rows, fb_share_of(piece->rows, owner)), owner, false)) return false;
    return true;
}

static bool exchange(const FbPacket *messages) {
    return fb_link_exchange((const FbMessage *)messages->bytes, (int)(messages->size / sizeof(FbMessage)));
}

// What all want of one owner goes down a tree. Otherwise each rank starts with its neighbour, so that none is swamped.
static bool move_rows(FbPacket *messages, const FbPiece *piece, const Want *wants, int count) {
    int own = fb_ranks_own(), ranks = fb_ranks_count();
    bool ok = true;
    messages->size = 0;
    for (const Want *want = wants; ok && want < wants + count; want++) {
        FbRows rows = want->rows, ours = overlap(rows, fb_share_of(piece->rows, own));
        int owner = owner_of(rows.begin, piece->rows);
        if (want->rank == FB_ALL_RANKS && owner == owner_of(rows.end - 1, piece->rows)) {
            ok = fb_link_broadcast(fb_piece_row(piece, rows.begin), (rows.end - rows.begin) * piece->row_bytes, owner);
        } else if (want->rank == FB_ALL_RANKS) {
            ok = add_arrivals(messages, piece, rows);
            for (int i = 1; ok && i < ranks; i++) ok = add_message(messages, piece, ours, (own + i) % ranks, true);
        } else {
            ok = want->rank == own ? add_arrivals(messages, piece, rows)
                                   : add_message(messages, piece, rows, (int)want->rank, true);
        }
    }
    return ok && exchange(messages);
}

int32_t fb_piece_fetch(FbTask *task, FbBuffer *buffer, int64_t site) {
    FbSpread *spread = task->run->spread;
    FbPiece *piece = (FbPiece *)buffer;
    Want *wants = (Want *)spread->wants.bytes;
    int count = join_wants(wants, (int)(spread->wants.size / sizeof *wants));
    spread->wants.size = 0;

    FbRows share = fb_share_of(piece->rows, fb_ranks_own());
    int64_t held = share.end - share.begin;
    for (int i = 0; i < count; i++) {
        if (wants[i].rank != FB_ALL_RANKS && wants[i].rank != fb_ranks_own()) continue;
        FbRows rows = wants[i].rows, ours = overlap(rows, share);
        held += rows.end - rows.begin - (ours.end > ours.begin ? ours.end - ours.begin : 0);
    }
    if (!fb_piece_hold(task, piece, held * piece->row_bytes, site)) return 1;
    piece->is_whole = count > 0 && wants->rank == FB_ALL_RANKS && wants->rows.end - wants->rows.begin == piece->rows;
    fb_meeting_begin();
    return fb_spread_status(task, fb_meeting_end(move_rows(&spread->merged, piece, wants, count)));
}

// The counts go up the tree, and all the places come down.
int32_t fb_piece_place(FbTask *task, int64_t *count) {
    int own = fb_ranks_own(), ranks = fb_ranks_count(), span = fb_link_span(own), known = 1;
    int64_t *places = task->run->spread->places, *counts = places + 1 + own, size = sizeof *places;
    bool ok = true;
    *counts = *count;
    fb_meeting_begin();
    for (int step = 1; ok && step < span && own + step < ranks; step *= 2) {
        known = ranks - own < 2 * step ? ranks - own : 2 * step;
        ok = fb_link_receive(counts + step, (known - step) * size, own + step);
    }
    for (int rank = 0; own == 0 && rank < ranks; rank++) places[rank + 1] += places[rank];
    ok = ok && (own == 0 || fb_link_send(counts, known * size, own - span)) &&
         fb_link_broadcast(places + 1, ranks * size, 0);
    *count = places[own];
    return fb_spread_status(task, fb_meeting_end(ok));
}

int32_t fb_piece_balance(FbTask *task, FbBuffer *buffer) {
    FbPiece *piece = fb_split_piece(buffer);
    if (!piece) return 0;
    const int64_t *places = task->run->spread->places;
    FbPacket *messages = &task->run->spread->merged;
    FbRows made = {places[fb_ranks_own()], places[fb_ranks_own() + 1]},
           share = fb_share_of(piece->rows, fb_ranks_own());
    bool ok = true;
    messages->size = 0;
    fb_meeting_begin();
    for (int rank = 0; ok && rank < fb_ranks_count(); rank++)
        ok = add_message(messages, piece, overlap(share, (FbRows){places[rank], places[rank + 1]}), rank, false) &&
             add_message(messages, piece, overlap(made, fb_share_of(piece->rows, rank)), rank, true);
    if (!fb_meeting_end(ok && exchange(messages))) return fb_spread_status(task, false);
    fb_piece_drop_rows(piece, overlap(made, (FbRows){0, share.begin}));
    fb_piece_drop_rows(piece, overlap(made, (FbRows){share.end, piece->rows}));
    return 0;
}
