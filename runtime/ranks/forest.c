// Reductions across ranks. Any run of positions is at most 2 log n aligned subtrees, which follow from its two ends.
// Two neighbouring runs are merged by joining the subtrees that are siblings, so the merged run has exactly the
// subtrees that one process would have had. Ranks merge up a binomial tree, and the first sends the total back down.
#include "runtime/ranks/join.h"
#include "runtime/ranks/spread.h"

#include <string.h>

static int64_t subtree_at(int64_t position, int64_t end, int64_t longest) {
    int64_t size =
        INT64_C(1) << (63 - __builtin_clzll((uint64_t)(end - position < longest ? end - position : longest)));
    return position != 0 && (position & -position) < size ? position & -position : size;
}

FbBuffer *fb_ranks_cut(FbTask *task, int64_t begin, int64_t end, int64_t longest) {
    int64_t count = 0;
    for (int64_t at = begin; at < end; at += subtree_at(at, end, longest)) count++;
    FbBuffer *buffer = fb_buffer_new(task, count + 2, sizeof count, -1);
    if (!buffer) return NULL;
    int64_t *cuts = buffer->data;
    *cuts++ = count;
    for (int64_t at = begin; at < end; at += subtree_at(at, end, longest)) *cuts++ = at;
    *cuts = end;
    return buffer;
}

// One key's, where it lies in a packet.
typedef struct {
    FbRows positions;
    char *values;
    int64_t count;
} Run;

static int64_t size_at(const FbForest *forest, int64_t position, int64_t end) {
    return forest->is_tree ? subtree_at(position, end, INT64_MAX) : end - position;
}

// Moves `*offset` past it.
static Run run_at(const FbForest *forest, const FbPacket *runs, size_t *offset) {
    Run run = {.values = runs->bytes + *offset + sizeof run.positions};
    memcpy(&run.positions, runs->bytes + *offset, sizeof run.positions);
    for (int64_t at = run.positions.begin; at < run.positions.end; at += size_at(forest, at, run.positions.end))
        run.count++;
    *offset += sizeof run.positions + (size_t)(run.count * forest->value_bytes);
    return run;
}

static bool add_key(FbForest *forest, int64_t position) {
    forest->last = forest->runs.size;
    char *place = fb_packet_extend(&forest->runs, sizeof(FbRows));
    if (place) memcpy(place, &(FbRows){position, position}, sizeof(FbRows));
    return place != NULL;
}

static bool add_values(FbForest *forest, const char *values, int64_t count, int64_t size) {
    FbPacket *runs = &forest->runs;
    int64_t bytes = forest->value_bytes;
    FbRows run;
    memcpy(&run, runs->bytes + forest->last, sizeof run);
    for (int64_t i = 0; i < count; i++) {
        const char *value = values + i * bytes;
        bool is_first = run.begin == run.end;
        run.end += size;
        int joins = !forest->is_tree && !is_first;
        while (forest->is_tree && (run.end & (size << joins)) == 0 && run.end - 2 * (size << joins) >= run.begin)
            joins++;
        if (joins == 0) {
            char *place = fb_packet_extend(runs, (size_t)bytes);
            if (!place) return false;
            memcpy(place, value, (size_t)bytes);
        }
        for (int k = 0; k < joins; k++) {
            if (k > 0) runs->size -= (size_t)bytes;
            char *left = runs->bytes + runs->size - bytes;
            fb_join(forest->type, forest->join, left, left, value, bytes);
            value = left;
        }
    }
    memcpy(runs->bytes + forest->last, &run, sizeof run);
    return true;
}

static bool add_run(FbForest *forest, Run run) {
    for (int64_t at = run.positions.begin, size = 0; at < run.positions.end; at += size) {
        size = size_at(forest, at, run.positions.end);
        if (!add_values(forest, run.values, 1, size)) return false;
        run.values += forest->value_bytes;
    }
    return true;
}

// Into `merged`, key by key.
static bool merge(const FbForest *like, const FbPacket *left, const FbPacket *right, FbPacket *merged) {
    FbForest forest = *like;
    forest.runs = (FbPacket){merged->bytes, 0, merged->capacity};
    bool ok = true;
    for (size_t in_left = 0, in_right = 0; ok && in_left < left->size;) {
        Run first = run_at(like, left, &in_left);
        ok = add_key(&forest, first.positions.begin) && add_run(&forest, first) &&
             add_run(&forest, run_at(like, right, &in_right));
    }
    *merged = forest.runs;
    return ok;
}

static void swap(FbPacket *a, FbPacket *b) {
    FbPacket held = *a;
    *a = *b;
    *b = held;
}

// Leaves the forest with the runs of this rank and all below it. Unless `lefts` is NULL, it gets the runs that stood on
// the left of each child.
static bool merge_upwards(FbSpread *spread, FbPacket *lefts) {
    FbPacket *runs = &spread->forest.runs;
    int own = fb_ranks_own(), span = fb_link_span(own);
    for (int step = 1; step < span && own + step < fb_ranks_count(); step *= 2) {
        if (!fb_packet_receive(&spread->arrived, own + step) ||
            !merge(&spread->forest, runs, &spread->arrived, &spread->merged))
            return false;
        swap(runs, &spread->merged);
        if (lefts) swap(lefts++, &spread->merged);
    }
    return own == 0 || fb_packet_send(runs, own - span);
}

void fb_forest_begin(FbTask *task, int64_t type, int64_t join, int64_t width, int64_t is_tree) {
    FbForest *forest = &task->run->spread->forest;
    *forest = (FbForest){(FbType)type, (FbJoin)join, width * fb_type_size((FbType)type), is_tree, forest->runs, 0};
    forest->runs.size = 0;
}

int32_t fb_forest_key(FbTask *task, int64_t position) {
    return fb_spread_status(task, add_key(&task->run->spread->forest, position));
}

int32_t fb_forest_add(FbTask *task, const void *values, int64_t count, int64_t size) {
    return fb_spread_status(task, add_values(&task->run->spread->forest, values, count, size));
}

// The padding of the tree order joins a run's subtrees from the right. Gives the bytes that the totals take.
static int64_t find_totals(const FbForest *forest, char *totals, bool is_wanted) {
    int64_t bytes = forest->value_bytes, done = 0;
    for (size_t offset = 0; offset < forest->runs.size; done += bytes) {
        Run run = run_at(forest, &forest->runs, &offset);
        if (run.count == 0 || !is_wanted) continue;
        memcpy(totals + done, run.values + (run.count - 1) * bytes, (size_t)bytes);
        for (int64_t i = run.count - 2; i >= 0; i--)
            fb_join(forest->type, forest->join, totals + done, run.values + i * bytes, totals + done, bytes);
    }
    return done;
}

int32_t fb_forest_total(FbTask *task, void *totals, int64_t is_split) {
    FbSpread *spread = task->run->spread;
    if (!is_split || spread->forest.runs.size == 0) {
        find_totals(&spread->forest, totals, true);
        return 0;
    }
    fb_meeting_begin();
    bool ok = merge_upwards(spread, NULL) &&
              fb_link_broadcast(totals, find_totals(&spread->forest, totals, fb_ranks_own() == 0), 0);
    return fb_spread_status(task, fb_meeting_end(ok));
}

int32_t fb_forest_before(FbTask *task, int64_t is_split) {
    FbSpread *spread = task->run->spread;
    FbForest *forest = &spread->forest;
    FbPacket lefts[32] = {{0}};
    int own = is_split ? fb_ranks_own() : 0, span = is_split ? fb_link_span(own) : 0;
    if (is_split) fb_meeting_begin();
    bool ok = !is_split || merge_upwards(spread, lefts);
    forest->runs.size = 0;
    ok = ok && (own == 0 ? add_key(forest, 0) : fb_packet_receive(&forest->runs, own - span));
    forest->last = 0;
    for (int child = 30; child >= 0; child--) {
        if (ok && 1 << child < span && 1 << child < fb_ranks_count() - own)
            ok = merge(forest, &forest->runs, &lefts[child], &spread->merged) &&
                 fb_packet_send(&spread->merged, own + (1 << child));
        fb_packet_free(&lefts[child]);
    }
    return fb_spread_status(task, is_split ? fb_meeting_end(ok) : ok);
}

int64_t fb_forest_copy(FbTask *task, void *values) {
    const FbForest *forest = &task->run->spread->forest;
    Run run = run_at(forest, &forest->runs, &(size_t){0});
    memcpy(values, run.values, (size_t)(run.count * forest->value_bytes));
    return run.count;
}
