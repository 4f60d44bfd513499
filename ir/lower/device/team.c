// How a team's members work together: dividing a loop, joining their values, and agreeing on a failure.
//
// A member that fails may not leave, since the others would wait for it. It notes the failure and skips its turns.
// After the loop the one at the lowest position keeps its note, and the whole team goes to the kernel's end.
#include "ir/lower/device/device.h"

enum { RADIX = 8 }; // groups that are joined between two barriers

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

static Inst *word_of(Lowering *l, Inst *value) {
    FbType type = value->type.element;
    return CONVERT(FB_I64, fb_is_float(type) ? BITCAST(key_type(type), value) : value);
}

static Inst *from_word(Lowering *l, Inst *word, FbType type) {
    return fb_is_float(type) ? BITCAST(type, CONVERT(key_type(type), word)) : CONVERT(type, word);
}

Inst *tell_team(Lowering *l, Inst *value) {
    store_together(l, l->team.mailbox, integer(0), word_of(l, value));
    Inst *told = from_word(l, LOAD(l->team.mailbox, 0), value->type.element);
    write_barrier(l->writer);
    return told;
}

// Both sides of a pair compute its total, and get the same bits, since every reduction here commutes.
static void join_sibling(Lowering *l, const Meeting *meeting, int part, int distance, Folded sibling) {
    Reduction reduction = meeting->reduction;
    meeting->totals[part] = combine(l, reduction, meeting->totals[part], sibling);
    if (meeting->each == 0) return;
    Inst *left = SELECT(NE(AND(l->team.member, distance), 0), sibling.total,
                        identity(reduction, sibling.total->type.element, 1));
    for (int i = part * meeting->each; i < (part + 1) * meeting->each; i++)
        meeting->prefixes[i] = BINARY(combining_op(reduction), left, meeting->prefixes[i]);
}

void meet_in_warp(Lowering *l, const Meeting *meeting) {
    for (int distance = 1; distance < l->target.warp; distance *= 2)
        for (int part = 0; part < meeting->parts; part++) {
            Folded own = meeting->totals[part];
            join_sibling(l, meeting, part, distance,
                         (Folded){write_exchange(l->writer, own.total, distance),
                                  own.position ? write_exchange(l->writer, own.position, distance) : NULL});
        }
}

// Each group of `size` members has left its totals in the mailbox. Those past the team's end count as the identity.
static Folded subtree_of(Lowering *l, const Meeting *meeting, int part, int size, Inst *first, int count) {
    int groups = FB_MAX_TEAM / size;
    Folded own = meeting->totals[part];
    Pairing pairing = {0};
    Inst *is_there = LT(MUL(first, size), l->team.size);
    for (int i = 0; i < count; i++) {
        Inst *at = ADD(first, (int64_t)part * groups + i);
        pairing_add(l, meeting->reduction, &pairing,
                    (Folded){from_word(l, LOAD(l->team.mailbox, at), own.total->type.element),
                             own.position ? LOAD(l->team.mailbox, ADD(at, groups)) : NULL});
    }
    Folded total = pairing_end(l, meeting->reduction, &pairing);
    return (Folded){SELECT(is_there, total.total, identity(meeting->reduction, total.total->type.element, 1)),
                    own.position ? SELECT(is_there, total.position, INT64_MAX) : NULL};
}

void meet_across_warps(Lowering *l, const Meeting *meeting) {
    for (int size = l->target.warp; size < FB_MAX_TEAM; size *= RADIX) {
        int groups = FB_MAX_TEAM / size, words = groups * (meeting->parts + 1);
        if (l->team.mailbox->length < words) l->team.mailbox->length = words;
        Inst *group = QUOT(l->team.member, size);
        WHEN (EQ(AND(l->team.member, size - 1), 0))
            for (int part = 0; part < meeting->parts; part++) {
                Folded own = meeting->totals[part];
                STORE(l->team.mailbox, ADD(group, part * groups), word_of(l, own.total));
                if (own.position) STORE(l->team.mailbox, ADD(group, groups), own.position);
            }
        write_barrier(l->writer);
        for (int count = 1; count < RADIX; count *= 2)
            for (int part = 0; part < meeting->parts; part++)
                join_sibling(l, meeting, part, size * count,
                             subtree_of(l, meeting, part, size, AND(BINARY(OP_XOR, group, count), -count), count));
        write_barrier(l->writer);
    }
}

void meet(Lowering *l, const Meeting *meeting) {
    meet_in_warp(l, meeting);
    meet_across_warps(l, meeting);
}
