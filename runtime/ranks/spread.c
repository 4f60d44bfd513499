// A spread run's state, the check with which it starts, and the calls of abi.h that concern no array.
#include "runtime/ranks/spread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { COMPARED_BYTES = 1 << 16 };

FbSpread *fb_spread_new(void) {
    FbSpread *spread = calloc(1, sizeof *spread);
    if (spread) spread->places = calloc((size_t)fb_ranks_count() + 1, sizeof *spread->places);
    if (spread && spread->places) return spread;
    free(spread);
    return NULL;
}

void fb_spread_free(FbSpread *spread) {
    if (!spread) return;
    fb_pieces_reclaim(spread, false);
    fb_packet_free(&spread->wants);
    fb_packet_free(&spread->forest.runs);
    fb_packet_free(&spread->arrived);
    fb_packet_free(&spread->merged);
    free(spread->places);
    free(spread);
}

// FNV-1a, which need only notice a mistake.
static uint64_t hash(const void *data, size_t size) {
    uint64_t state = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) state = (state ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return state;
}

typedef struct {
    int64_t is_given, is_split, labels, lengths[FB_MAX_RANK];
    uint64_t contents; // of a small one, which may well decide a branch
} Outline;

static Outline outline_of(const FbArray *array) {
    if (!array->data) return (Outline){0};
    Outline outline = {true, array->is_split, array->labels ? array->labels->count : 0, {0}, 0};
    for (int axis = 0; axis < array->rank; axis++) outline.lengths[axis] = array->lengths[axis];
    if (fb_array_bytes(array) <= COMPARED_BYTES) outline.contents = hash(array->data, fb_array_bytes(array));
    return outline;
}

typedef struct {
    char text[FB_MAX_RANK * 24 + 16];
} ShapeText;

static ShapeText shape_text(const Outline *outline, int rank) {
    ShapeText shape = {"not given"};
    if (outline->is_given && rank == 0) return (ShapeText){"given"};
    for (int axis = 0, used = 0; outline->is_given && axis < rank; axis++)
        used += snprintf(shape.text + used, sizeof shape.text - (size_t)used, "%s%" PRId64 "%s",
                         axis ? ", " : "of shape [", outline->lengths[axis], axis == rank - 1 ? "]" : "");
    return shape;
}

static bool compare_input(const FbInput *input, const Outline *own, const Outline *first, FbError *error) {
    if (memcmp(own, first, sizeof *own) == 0) return true;
    ShapeText here = shape_text(own, input->rank), there = shape_text(first, input->rank);
    if (strcmp(here.text, there.text) != 0)
        fb_error(error, FB_USAGE, "input `%s` is %s on rank %d, but %s on rank 0", input->name, here.text,
                 fb_ranks_own(), there.text);
    else
        fb_error(error, FB_USAGE, "input `%s` %s on rank %d than on rank 0", input->name,
                 own->is_split != first->is_split ? "is stored in another way" : "has other values", fb_ranks_own());
    return fb_error_note(error, "help: give every rank the same arguments, and the same files at the same paths");
}

static bool compare_with_first(FbRun *run, FbError *error) {
    const FbProgram *program = run->program;
    uint64_t identity = hash(program->identity, strlen(program->identity));
    uint64_t first[] = {identity, (uint64_t)fb_declared_count(program), (uint64_t)run->grain, (uint64_t)run->workers};
    if (!fb_link_broadcast(first, sizeof first, 0)) return false;
    run->spread->grain = (int64_t)first[2];
    run->spread->workers = (int64_t)first[3];

    FbPacket *outlines = &run->spread->arrived;
    outlines->size = 0;
    Outline *firsts = (Outline *)fb_packet_extend(outlines, first[1] * sizeof *firsts);
    if (!firsts) return false;
    for (uint64_t i = 0; fb_ranks_own() == 0 && i < first[1]; i++) firsts[i] = outline_of(&run->inputs[i]);
    if (!fb_link_broadcast(firsts, (int64_t)outlines->size, 0)) return false;
    if (identity != first[0] || first[1] != (uint64_t)fb_declared_count(program)) {
        fb_error(error, FB_USAGE, "rank %d has another program than rank 0", fb_ranks_own());
        return fb_error_note(
            error, "help: give every rank the same %s and imports, --require and release of Floatyboat", program->path);
    }
    for (uint64_t i = 0; i < first[1]; i++) {
        Outline own = outline_of(&run->inputs[i]);
        if (!compare_input(&program->inputs[i], &own, &firsts[i], error)) return false;
    }
    return true;
}

bool fb_spread_begin(FbRun *run, FbError *error) {
    fb_error_no_memory(error);
    fb_meeting_begin();
    return fb_link_conclude(fb_meeting_end(compare_with_first(run, error)), 0, error);
}

int32_t fb_spread_status(FbTask *task, bool is_ok) {
    if (!is_ok) task->failure = (FbFailure){.kind = FB_FAILURE_OF_MESSAGES};
    return !is_ok;
}

int64_t fb_ranks_number(FbTask *task, int64_t which) {
    return which == FB_RANKS_OWN     ? fb_ranks_own()
           : which == FB_RANKS_COUNT ? fb_ranks_count()
                                     : task->run->spread->workers;
}

int64_t fb_ranks_should_split(FbTask *task, int64_t rows, int64_t cost) {
    int64_t grain = task->run->spread->grain;
    return grain ? rows >= grain : rows > 1 && (double)rows * (double)cost >= FB_SPLIT_WORK;
}

int64_t fb_ranks_share_start(FbTask *task, int64_t rows, int64_t rank) {
    (void)task;
    return fb_share_start(rows, rank, fb_ranks_count());
}

int32_t fb_ranks_agree(FbTask *task) {
    int own = fb_ranks_own(), span = fb_link_span(own);
    char token = 0;
    bool ok = true;
    fb_meeting_begin();
    for (int step = 1; ok && step < span && own + step < fb_ranks_count(); step *= 2)
        ok = fb_link_receive(&token, 1, own + step);
    ok = ok && (own == 0 || fb_link_send(&token, 1, own - span)) && fb_link_broadcast(&token, 1, 0);
    return fb_spread_status(task, fb_meeting_end(ok));
}

int32_t fb_ranks_tell(FbTask *task, void *data, int64_t bytes) {
    fb_meeting_begin();
    return fb_spread_status(task, fb_meeting_end(fb_link_broadcast(data, bytes, 0)));
}

// This is no meeting: the rank's own terms come before and after it, and fail in the order of the ranks.
int32_t fb_ranks_take_over(FbTask *task, void *data, int64_t bytes) {
    return fb_spread_status(task, fb_ranks_own() == 0 || fb_link_receive(data, bytes, fb_ranks_own() - 1));
}

int32_t fb_ranks_hand_on(FbTask *task, void *data, int64_t bytes) {
    int own = fb_ranks_own(), last = fb_ranks_count() - 1;
    fb_meeting_begin();
    bool ok = (own == last || fb_link_send(data, bytes, own + 1)) && fb_link_broadcast(data, bytes, last);
    return fb_spread_status(task, fb_meeting_end(ok));
}
