// How a team's members work together: dividing a loop, sharing arrays, and agreeing on a failure.
//
// A member that fails may not leave, since the others would wait for it. It notes the failure and skips its turns.
// After the loop the one at the lowest position keeps its note, and the whole team goes to the kernel's end.
#include "ir/lower/device/device.h"

void team_begin(Lowering *l, Inst *size) {
    Team *team = &l->team;
    *team = (Team){.size = size, .member = write_member(l->writer), .is_together = true, .position = integer(0)};
    team->failures = NEW(int);
    team->has_failed = VARIABLE(truth(false), "has_failed");
    team->failed_at = VARIABLE(0, "failed_at");
    for (int i = 0; i < COUNT_OF(team->failure); i++) team->failure[i] = VARIABLE(0, "failure");
    team->mailbox = write_shared(l->writer, FB_I64, 1, "mailbox");
    team->escape = write_loop(l->writer);
}

void team_end(Lowering *l) {
    Team team = l->team;
    l->team = (Team){0};
    write_break(l->writer, team.escape);
    write_end(l->writer);
    if (*team.failures == 0) return;
    RARELY (GET(team.has_failed)) {
        for (int i = 0; i < COUNT_OF(team.failure); i++) team.failure[i] = GET(team.failure[i]);
        write_runtime(l->writer, SERVICE_FAIL, void_type(), team.failure);
    }
}

void fail_in_team(Lowering *l, Inst *const *arguments) {
    ++*l->team.failures;
    SET(l->team.has_failed, truth(true));
    SET(l->team.failed_at, l->team.position);
    for (int i = 0; i < COUNT_OF(l->team.failure); i++) SET(l->team.failure[i], arguments[i]);
    write_break(l->writer, l->team.escape);
}

Turn begin_turn(Lowering *l, Inst *position, Inst *is_wanted) {
    Turn turn = {l->team, write_loop(l->writer)};
    Inst *has_failed = GET(l->team.has_failed);
    BREAK_IF(is_wanted ? OR(NOT(is_wanted), has_failed) : has_failed, turn.loop);
    l->team.is_together = false;
    l->team.escape = turn.loop;
    l->team.position = position;
    return turn;
}

void end_turn(Lowering *l, Turn turn) {
    write_break(l->writer, turn.loop);
    write_end(l->writer);
    l->team = turn.before;
}

void settle_failures(Lowering *l, int failures_before) {
    if (*l->team.failures == failures_before) return;
    Inst *own = SELECT(GET(l->team.has_failed), GET(l->team.failed_at), INT64_MAX);
    Folded lowest = {own, NULL};
    meet(l, &(Meeting){.reduction = REDUCE_MIN, .parts = 1, .totals = &lowest});
    RARELY (NE(lowest.total, INT64_MAX)) {
        SET(l->team.has_failed, EQ(own, lowest.total));
        write_break(l->writer, l->team.escape);
    }
}

// The first barrier keeps the stores from overtaking earlier reads.
Share begin_share(Lowering *l, Inst *count, bool is_divided) {
    if (is_divided) write_barrier(l->writer);
    Share share = {.counter = write_counting(l->writer, is_divided ? l->team.member : integer(0), count)};
    share.index = share.counter.index;
    if (!is_divided) return share;
    share.failures_before = *l->team.failures;
    share.turn = begin_turn(l, share.index, NULL);
    return share;
}

void end_share(Lowering *l, const Share *share) {
    if (!share->turn.loop) {
        write_counted(l->writer, share->counter);
        return;
    }
    end_turn(l, share->turn);
    INCREASE(share->counter.variable, l->team.size);
    write_end(l->writer);
    write_barrier(l->writer);
    settle_failures(l, share->failures_before);
}

bool is_shared(const Lowering *l, Storage array) {
    return l->team.is_together && pointer_root(array.pointer)->kind != INST_LOCAL;
}

void store_together(Lowering *l, Inst *pointer, Inst *offset, Inst *value) {
    write_barrier(l->writer);
    WHEN (EQ(l->team.member, 0)) STORE(pointer, offset, value);
    write_barrier(l->writer);
}

void copy_together(Lowering *l, Inst *to, Inst *from, Inst *count) {
    SHARE(i, count, true) STORE(to, i.index, LOAD(from, i.index));
}
