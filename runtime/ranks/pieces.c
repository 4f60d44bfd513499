// The memory of pieces. Each maps its whole array's addresses without reserving them, and only the pages that this rank
// touches take up memory. A spare is reused only for an array of the same shape, whose share lies on the same pages.
#include "runtime/ranks/spread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_SPARES = 32 };

static int64_t share_bytes(int64_t rows, int64_t row_bytes) {
    FbRows share = fb_share_of(rows, fb_ranks_own());
    return (share.end - share.begin) * row_bytes;
}

static void destroy(FbPiece **place) {
    FbPiece *piece = *place;
    *place = piece->next;
    if (piece->mapping) munmap(piece->mapping, piece->mapped);
    free(piece);
}

static void free_spares(FbSpread *spread) {
    for (FbPiece **place = &spread->pieces; *place;) {
        if ((*place)->buffer.references == 0)
            destroy(place);
        else
            place = &(*place)->next;
    }
}

void fb_pieces_reclaim(FbSpread *spread, bool keeps_spares) {
    for (FbPiece **place = &spread->pieces; *place;) {
        (*place)->buffer.references = 0;
        if (keeps_spares && (*place)->mapping)
            place = &(*place)->next;
        else
            destroy(place);
    }
}

// Spares may take as much again as is in use.
static bool make_room(FbTask *task, int64_t more, int64_t site) {
    FbSpread *spread = task->run->spread;
    int64_t used = more, spare = 0, spares = 0;
    for (const FbPiece *piece = spread->pieces; piece; piece = piece->next) {
        *(piece->buffer.references ? &used : &spare) += piece->held;
        spares += piece->buffer.references == 0;
    }
    FbHeap *heap = &task->run->heap;
    int64_t memory = used > FB_ALWAYS_FITS ? fb_heap_machine_memory(heap) : heap->machine_memory;
    int64_t limit = memory > FB_ALWAYS_FITS ? memory : FB_ALWAYS_FITS;
    if (spare > used + FB_ALWAYS_FITS || spares > MOST_SPARES || used + spare > limit) free_spares(spread);
    if (used > limit) task->failure = (FbFailure){.kind = FB_FAILURE_MEMORY, .site = site, .values = {more}};
    return used <= limit;
}

bool fb_piece_hold(FbTask *task, FbPiece *piece, int64_t bytes, int64_t site) {
    if (bytes <= piece->held) return true;
    if (!make_room(task, bytes - piece->held, site)) return false;
    piece->held = bytes;
    return true;
}

// Only for the whole pages among them.
static void advise(const FbPiece *piece, FbRows rows, int advice) {
    char *begin = fb_piece_row(piece, rows.begin), *end = fb_piece_row(piece, rows.end);
    begin += -(uintptr_t)begin % FB_LARGEST_PAGE;
    if (end - begin >= FB_HUGE_PAGE) madvise(begin, (size_t)(end - begin) / FB_LARGEST_PAGE * FB_LARGEST_PAGE, advice);
}

void fb_piece_drop_rows(FbPiece *piece, FbRows rows) { advise(piece, rows, MADV_DONTNEED); }

static FbPiece *add_piece(FbSpread *spread, void *data, int64_t rows, int64_t row_bytes) {
    FbPiece *piece = malloc(sizeof *piece);
    if (!piece) return NULL;
    *piece = (FbPiece){.buffer = {.data = data, .bytes = rows * row_bytes, .size_class = FB_PIECE_CLASS},
                       .rows = rows,
                       .row_bytes = row_bytes,
                       .held = share_bytes(rows, row_bytes),
                       .next = spread->pieces};
    piece->buffer.references = 1;
    return spread->pieces = piece;
}

FbBuffer *fb_piece_of_input(FbSpread *spread, const FbArray *input) {
    int64_t rows = input->lengths[0];
    return (FbBuffer *)add_piece(spread, (void *)input->data, rows, (int64_t)fb_array_bytes(input) / rows);
}

static FbPiece *piece_new(FbTask *task, int64_t rows, int64_t row_bytes, int64_t site) {
    FbSpread *spread = task->run->spread;
    int count = 0;
    for (FbPiece *piece = spread->pieces; piece; piece = piece->next, count++) {
        if (piece->buffer.references > 0 || piece->rows != rows || piece->row_bytes != row_bytes) continue;
        piece->buffer.references = 1;
        piece->is_whole = false;
        return piece;
    }
    if (!make_room(task, share_bytes(rows, row_bytes), site)) return NULL;
    size_t offset = (size_t)fb_stagger(count), size = offset + (size_t)(rows * row_bytes);
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    FbPiece *piece = mapping == MAP_FAILED ? NULL : add_piece(spread, mapping + offset, rows, row_bytes);
    if (!piece) {
        if (mapping != MAP_FAILED) munmap(mapping, size);
        task->failure = (FbFailure){.kind = FB_FAILURE_MEMORY, .site = site, .values = {rows * row_bytes}};
        return NULL;
    }
    piece->mapping = mapping;
    piece->mapped = size;
    advise(piece, fb_share_of(rows, fb_ranks_own()), MADV_HUGEPAGE);
    return piece;
}

FbBuffer *fb_piece_new(FbTask *task, int64_t count, int64_t element_size, int64_t site, int64_t rows,
                       int64_t is_split) {
    if (!is_split || count <= 0 || count > INT64_MAX / 2 / element_size)
        return fb_buffer_new(task, count, element_size, site);
    return (FbBuffer *)piece_new(task, rows, count / rows * element_size, site);
}

int64_t fb_piece_is_split(FbTask *task, FbBuffer *buffer) {
    (void)task;
    return fb_split_piece(buffer) != NULL;
}

FbBuffer *fb_piece_unshare(FbTask *task, FbBuffer *buffer, int64_t site, int64_t rows, int64_t is_split) {
    bool is_piece = buffer->size_class == FB_PIECE_CLASS;
    if (buffer->references == 1 && is_piece && is_split) ((FbPiece *)buffer)->is_whole = false;
    if (buffer->references == 1 && (is_piece || !is_split)) return buffer;
    if (buffer->bytes == 0 ||
        !(is_split || fb_split_piece(buffer) || fb_ranks_should_split(task, rows, buffer->bytes / rows / 8 + 1)))
        return fb_buffer_unshare(task, buffer, site);

    FbPiece *copy = piece_new(task, rows, buffer->bytes / rows, site);
    if (!copy) return NULL;
    int64_t first = fb_share_of(rows, fb_ranks_own()).begin;
    memcpy(fb_piece_row(copy, first), (char *)buffer->data + first * copy->row_bytes,
           (size_t)share_bytes(rows, copy->row_bytes));
    fb_buffer_release(task, buffer);
    return &copy->buffer;
}
