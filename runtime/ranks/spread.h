// What a run that is spread over ranks adds to FbRun. Private to the runtime.
#ifndef FB_RUNTIME_RANKS_SPREAD_H
#define FB_RUNTIME_RANKS_SPREAD_H

#include "runtime/ranks/abi.h"
#include "runtime/ranks/link.h"
#include "runtime/task.h"

typedef struct FbPiece FbPiece;

struct FbPiece {
    FbBuffer buffer; // whose size class is FB_PIECE_CLASS
    int64_t rows, row_bytes;
    bool is_whole;
    int64_t held;  // about how many of its bytes are in memory
    void *mapping; // NULL for an input's
    size_t mapped;
    FbPiece *next;
};

typedef struct {
    FbType type;
    FbJoin join;
    int64_t value_bytes;
    bool is_tree;
    FbPacket runs; // for each key, an FbRows of positions and then its values
    size_t last;   // where the last key's starts
} FbForest;

struct FbSpread {
    int64_t grain, workers; // the first rank's
    FbPiece *pieces;        // in use, or spare
    FbPacket wants;
    int64_t *places; // from fb_piece_place, for each rank and the end
    FbForest forest;
    FbPacket arrived, merged;
    FbVerdict verdict; // of the last execution
};

typedef struct {
    int64_t begin, end;
} FbRows;

static inline FbRows fb_share_of(int64_t rows, int rank) {
    return (FbRows){fb_share_start(rows, rank, fb_ranks_count()), fb_share_start(rows, rank + 1, fb_ranks_count())};
}

static inline FbPiece *fb_split_piece(FbBuffer *buffer) {
    return buffer->size_class == FB_PIECE_CLASS && !((FbPiece *)buffer)->is_whole ? (FbPiece *)buffer : NULL;
}

static inline char *fb_piece_row(const FbPiece *piece, int64_t row) {
    return (char *)piece->buffer.data + row * piece->row_bytes;
}

// spread.c

FbSpread *fb_spread_new(void);
void fb_spread_free(FbSpread *spread); // takes NULL

// Together, once the inputs are taken: checks that all ranks have the same program and inputs.
bool fb_spread_begin(FbRun *run, FbError *error);

// The status of a call of abi.h whose messages went as `is_ok` says.
int32_t fb_spread_status(FbTask *task, bool is_ok);

// pieces.c

FbBuffer *fb_piece_of_input(FbSpread *spread, const FbArray *input); // NULL if there is no memory
void fb_pieces_reclaim(FbSpread *spread, bool keeps_spares);

// Notes that a piece is to hold so many bytes, unless there is no room for them.
bool fb_piece_hold(FbTask *task, FbPiece *piece, int64_t bytes, int64_t site);
void fb_piece_drop_rows(FbPiece *piece, FbRows rows);

#endif
