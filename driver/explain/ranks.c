// What MPI ranks would do with each piece of source, from the notes of a second lowering. A loop that is split and
// reads only its own rows is the usual case, and is left out.
#include "driver/explain/model.h"
#include "driver/explain/outline.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

static RankArray array_of(const Node *node) {
    return (RankArray){.span = node->span, .name = node->label, .is_input = node->op == OP_INPUT};
}

static bool is_same_array(RankArray a, RankArray b) {
    return a.name && b.name ? strcmp(a.name, b.name) == 0 && a.is_input == b.is_input
                            : !a.name && !b.name && span_equal(a.span, b.span);
}

static bool has_array(RankArrays arrays, RankArray array) {
    for (int i = 0; i < arrays.count; i++)
        if (is_same_array(arrays.items[i], array)) return true;
    return false;
}

// Of an array that is gathered, no rows are left to exchange.
static void drop_gathered(Sharing *sharing) {
    int count = 0;
    for (int i = 0; i < sharing->exchanged.count; i++)
        if (!has_array(sharing->gathered, sharing->exchanged.items[i]))
            sharing->exchanged.items[count++] = sharing->exchanged.items[i];
    sharing->exchanged.count = count;
}

static void add_once(RankArrays *arrays, RankArray array) {
    if (!has_array(*arrays, array)) PUSH(*arrays, array);
}

static int compare_sharings(const void *left, const void *right) {
    return compare_loops((*(Sharing *const *)left)->span, (*(Sharing *const *)right)->span);
}

void explanation_add_ranks(Explanation *explanation, LoopNotes notes) {
    Map sharings = {0};
    for (int i = 0; i < notes.count; i++) {
        const LoopNote *note = notes.items[i];
        if ((!note->is_replicated && !note->rank_reads.count) || !explanation_shows(explanation, note->span)) continue;
        Sharing *sharing = map_get(&sharings, span_key(note->span));
        if (!sharing) {
            sharing = NEW(Sharing);
            *sharing =
                (Sharing){.span = note->span, .function = outline_function_name(explanation->outline, note->span)};
            map_put(&sharings, span_key(note->span), sharing);
            PUSH(explanation->sharings, sharing);
        }
        sharing->is_split |= note->is_split;
        sharing->is_replicated |= !note->is_split;
        for (const RankRead *read = note->rank_reads.items; read && read <= &LAST(note->rank_reads); read++)
            add_once(read->is_gathered ? &sharing->gathered : &sharing->exchanged, array_of(read->array));
        drop_gathered(sharing);
    }
    if (explanation->sharings.count)
        qsort((void *)explanation->sharings.items, (size_t)explanation->sharings.count, sizeof(void *),
              compare_sharings);
}
