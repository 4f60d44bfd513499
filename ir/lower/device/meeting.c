// How a team's members join their values, in the tree order of their numbers: by exchanges within a warp, and then
// through the mailbox in shared memory, where any value travels as an i64.
#include "ir/lower/device/device.h"

enum { RADIX = 8 }; // groups that are joined between two barriers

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
