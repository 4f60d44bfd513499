// The host routine: the top region, and then its outputs.
#include "ir/lower/lower.h"
#include "ir/lower/control.h"
#include "ir/lower/device/hooks.h"

#include "runtime/digest.h"

#include <string.h>

static void deliver(Lowering *l, int position, const Node *value) {
    Writer *host = l->host;
    Storage storage;
    if (value->rank > 0) {
        storage = take(l, value);
    } else {
        storage = new_buffer(l, value->type, integer(1), NULL);
        write_store(host, storage.pointer, integer(0), inst_of(l, value), NULL);
    }
    Inst *lengths = write_local(host, FB_I64, value->rank, "lengths");
    for (int axis = 0; axis < value->rank; axis++)
        write_store(host, lengths, integer(axis), inst_of(l, value->shape[axis]), NULL);
    write_runtime(host, SERVICE_OUTPUT, void_type(),
                  (Inst *[]){integer(position), storage.buffer, lengths, integer(storage.is_canonical)});
    use_up(l, value);
}

// What ranks send each other follows from these.
static const char *identity_of(const Graph *graph) {
    const char *text = format("%s\n%s", FLOATYBOAT_VERSION, graph_text(graph));
    FbDigest digest;
    REQUIRE(fb_digest(&(FbBytes){text, strlen(text)}, 1, &digest));
    return format("%s", digest.hex);
}

Unit *lower(const Graph *graph, Target target) {
    Lowering *l = NEW(Lowering);
    l->target = target;
    l->unit = NEW(Unit);
    l->nodes = NEW_ARRAY(Lowered, graph->node_count + 1);
    l->host = l->writer = writer_new(l->unit, ROUTINE_HOST, target.has_ranks ? "floatyboat_rank" : "floatyboat_main",
                                     "sizes buffers and launches kernels");
    l->is_host = true;

    Nodes outputs = graph->top->results;
    for (int i = 0; i < outputs.count; i++) lowered(l, outputs.items[i])->is_output = true;
    each_node(graph->top, note_growth, l);
    lower_region(l, graph->top, (Nodes){0});
    for (int i = 0; i < outputs.count; i++) deliver(l, i, outputs.items[i]);
    end_region(l, graph->top, (Nodes){0});

    if (has_device(l)) announce_accesses(l);
    writer_finish(l->host);
    l->unit->program = describe_program(graph, &l->sites);
    if (target.has_ranks) l->unit->program.identity = identity_of(graph);
    return l->unit;
}
