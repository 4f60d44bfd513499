// Describes a loop of the graph in the user's terms.
#include "ir/notes.h"

#include "support/map.h"
#include "support/memory.h"
#include "support/text.h"

#include <string.h>

const char *operation_name(const Node *node) {
    switch (node->op) {
    case OP_CHUNK: return node->compound->is_scan ? "scan" : "reduce";
    case OP_MATMUL: return "@";
    case OP_REDUCE_EACH:
    case OP_REDUCE_KEPT:
    case OP_REDUCE: return reduction_name(node->compound->reduction);
    case OP_SCAN: return format("cum%s", reduction_name(node->compound->reduction));
    case OP_GROUP: return format("%s_by", reduction_name(node->compound->reduction));
    default: return op_info(node->op)->name;
    }
}

static const char *action_of(const Node *loop) {
    if (loop->op == OP_GENERATE) return "map";
    if (loop->op == OP_SCATTER) return "assignment";
    Order order = loop->compound->order;
    return order == ORDER_ANY ? operation_name(loop) : format("%s %s", order_name(order), operation_name(loop));
}

LoopNote *loop_note_new(const Node *loop, LoopFate fate) {
    Nodes results = loop->compound->results;
    LoopNote *note = NEW(LoopNote);
    *note = (LoopNote){.span = loop->span, .what = action_of(loop), .fate = fate, .lanes = 1, .outer_lanes = 1};
    note->label = results.count ? results.items[0]->label : loop->label;
    for (int i = 1; loop->op == OP_REDUCE_EACH && i < results.count; i++) PUSH(note->siblings, results.items[i]->span);
    return note;
}

const char *loop_note_text(const LoopNote *note) {
    return format("%s%s%s, line %d", note->what, note->label ? " for " : "", note->label ? note->label : "",
                  span_position(note->span).line);
}

// The passes keep spans and nothing else of a node's identity.
static const char *key_of(const LoopNote *note) {
    const char *key =
        format("%p %u %u %s", (const void *)note->span.source, note->span.begin, note->span.end, note->what);
    return intern(key, strlen(key));
}

LoopNotes join_notes(LoopNotes fusion, LoopNotes lowering) {
    LoopNotes all = {0};
    Map stored = {0};
    for (int i = 0; i < fusion.count; i++) {
        if (fusion.items[i]->fate == LOOP_FUSED)
            PUSH(all, fusion.items[i]);
        else
            map_put(&stored, key_of(fusion.items[i]), fusion.items[i]);
    }
    for (int i = 0; i < lowering.count; i++) {
        const LoopNote *decision = map_get(&stored, key_of(lowering.items[i]));
        if (decision) lowering.items[i]->why_stored = decision->why_stored;
        PUSH(all, lowering.items[i]);
        for (int k = 0; k < lowering.items[i]->siblings.count; k++) {
            PUSH(all, duplicate(lowering.items[i], sizeof(LoopNote)));
            LAST(all)->span = lowering.items[i]->siblings.items[k];
            LAST(all)->label = NULL;
        }
    }
    return all;
}
