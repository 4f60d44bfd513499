// Instructions are numbered in the order of the text, and decided backwards, so that each knows where its users will be
// evaluated. A value with one use moves there if nothing in between could change it, and a variable is read where its
// value is used unless it is set first.
#include "codegen/c/placement.h"

#include "support/memory.h"

enum { MAX_DEPTH = 3 };

typedef struct Block {
    const struct Block *parent;
    int end;
    bool is_loop;
} Block;

typedef struct {
    const Block *block;
    int position;
    int writes;      // the number of instructions before it that may write memory
    int uses, depth; // the latter is that of its user within an expression
    int last;        // the latest position at which it is evaluated
    int last_writes;
    bool is_used_elsewhere, is_copied;
    Insts mentions; // of a variable
} Facts;

typedef struct {
    Placement *placements;
    Facts *facts;
    Insts all;
    int writes, vector_bytes;
} Placer;

bool is_view(const Inst *inst) {
    if (inst->kind != INST_SHUFFLE || inst->picks[0] % inst->type.lanes != 0) return false;
    for (int i = 0; i < inst->type.lanes; i++)
        if (inst->picks[i] != inst->picks[0] + i || inst->picks[i] >= inst->operands[0]->type.lanes) return false;
    return true;
}

static bool may_write(const Inst *inst) {
    return inst->kind == INST_STORE || inst->kind == INST_COPY || inst->kind == INST_CALL ||
           inst->kind == INST_RUNTIME || inst->kind == INST_LAUNCH || inst->kind == INST_BARRIER ||
           inst->kind == INST_ATOMIC;
}

static void number(Placer *placer, Insts insts, const Block *parent, bool is_loop) {
    Block *block = duplicate(&(Block){parent, 0, is_loop}, sizeof(Block));
    for (int i = 0; i < insts.count; i++) {
        Inst *inst = insts.items[i];
        placer->facts[inst->id] = (Facts){.block = block, .position = placer->all.count, .writes = placer->writes};
        PUSH(placer->all, inst);
        placer->writes += may_write(inst);
        if (inst->kind != INST_IF && inst->kind != INST_LOOP) continue;
        number(placer, inst->body, block, inst->kind == INST_LOOP);
        number(placer, inst->otherwise, block, false);
    }
    block->end = placer->all.count;
}

static bool has_effect(const Placer *placer, const Inst *inst) {
    if (inst->kind == INST_SET) return placer->placements[inst->operands[0]->id].is_needed;
    return inst->type.form == FORM_VOID || may_write(inst);
}

// A variable that is read late makes the sets after that needed, so this takes a few rounds.
static void find_needed(const Placer *placer) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int i = placer->all.count - 1; i >= 0; i--) {
            const Inst *inst = placer->all.items[i];
            if (!(placer->placements[inst->id].is_needed |= has_effect(placer, inst))) continue;
            for (int k = 0; k < inst->operand_count; k++) {
                const Inst *operand = inst->operands[k];
                if (!operand->owner || placer->placements[operand->id].is_needed) continue;
                placer->placements[operand->id].is_needed = true;
                has_changed |= operand->kind == INST_VARIABLE;
            }
        }
    }
}

static bool has_parts(const Placer *placer, const Inst *inst) {
    int size = inst->type.element == FB_BOOL ? 8 : fb_type_size(inst->type.element);
    return inst->type.form == FORM_NUMBER && inst->type.lanes * size > placer->vector_bytes;
}

// Whether the text of `user` may mention the operand more than once, or only some of its lanes at a time.
static bool needs_name(const Placer *placer, const Inst *user, const Inst *operand) {
    if (user->kind == INST_SPLAT || user->kind == INST_SHUFFLE) return true;
    if (operand->type.lanes == 1)
        return has_parts(placer, user->kind == INST_STORE ? user->operands[2] : user) && user->kind != INST_PACK;
    return user->kind == INST_OP && user->op == OP_CONVERT && operand->kind != INST_LOAD;
}

static void note_uses(const Placer *placer, const Inst *user) {
    const Facts *own = &placer->facts[user->id];
    bool is_inline = placer->placements[user->id].is_inline;
    // The first part of a wide store could change what the next part loads.
    int writes =
        is_inline ? own->last_writes : own->writes + (user->kind == INST_STORE && has_parts(placer, user->operands[2]));
    for (int k = 0; k < user->operand_count; k++) {
        const Inst *operand = user->operands[k];
        if (!operand->owner) continue;
        Facts *facts = &placer->facts[operand->id];
        int last = is_inline ? own->last : own->position;
        for (const Block *block = own->block; facts->block && block != facts->block; block = block->parent)
            if (block->is_loop && block->end > last) last = block->end;
        if (last > facts->last) facts->last = last;
        facts->uses += 1 + needs_name(placer, user, operand);
        facts->depth = is_inline ? own->depth + 1 : 1;
        facts->last_writes = writes;
        facts->is_used_elsewhere |= own->block != facts->block;
        // Setting the first part of a variable could change a lane that the next part is made from.
        facts->is_copied |= is_view(user);
    }
}

static bool stays_unchanged(const Placer *placer, const Inst *get) {
    const Facts *facts = &placer->facts[get->id];
    Insts mentions = placer->facts[get->operands[0]->id].mentions;
    for (int i = mentions.count - 1; i >= 0 && mentions.items[i] != get; i--)
        if (mentions.items[i]->kind == INST_SET && placer->facts[mentions.items[i]->id].position < facts->last)
            return false;
    return true;
}

static bool can_inline(const Placer *placer, const Inst *inst) {
    const Facts *facts = &placer->facts[inst->id];
    bool has_one_place = facts->uses == 1 && !facts->is_used_elsewhere && facts->depth <= MAX_DEPTH && !inst->label;
    switch (inst->kind) {
    case INST_MEMBER:
    case INST_SPLAT:
    case INST_IOTA: return true;
    case INST_SHUFFLE: return is_view(inst);
    case INST_GET: return !facts->is_copied && stays_unchanged(placer, inst);
    case INST_LOAD: return has_one_place && facts->last_writes == facts->writes;
    case INST_OP:
    case INST_PACK:
    case INST_ANY:
    case INST_OFFSET: return has_one_place;
    default: return false;
    }
}

// A variable is declared by its first set, if that comes before all else and in a block that holds the rest.
static void place_declaration(const Placer *placer, const Inst *variable) {
    Insts mentions = placer->facts[variable->id].mentions;
    if (mentions.count == 0 || mentions.items[0]->kind != INST_SET) return;
    if (placer->facts[LAST(mentions)->id].position >= placer->facts[mentions.items[0]->id].block->end) return;
    placer->placements[variable->id].declares = placer->placements[mentions.items[0]->id].declares = true;
}

Placement *place_instructions(const Routine *routine, int vector_bytes) {
    Placer placer = {NEW_ARRAY(Placement, routine->inst_count + 1), NEW_ARRAY(Facts, routine->inst_count + 1),
                     .vector_bytes = vector_bytes};
    number(&placer, routine->body, NULL, false);
    find_needed(&placer);
    for (int i = 0; i < placer.all.count; i++) {
        Inst *inst = placer.all.items[i];
        if ((inst->kind == INST_GET || inst->kind == INST_SET) && placer.placements[inst->id].is_needed)
            PUSH(placer.facts[inst->operands[0]->id].mentions, inst);
    }
    for (int i = placer.all.count - 1; i >= 0; i--) {
        const Inst *inst = placer.all.items[i];
        if (!placer.placements[inst->id].is_needed) continue;
        placer.placements[inst->id].is_inline = can_inline(&placer, inst);
        note_uses(&placer, inst);
    }
    for (int i = 0; i < routine->storage.count; i++) place_declaration(&placer, routine->storage.items[i]);
    return placer.placements;
}
