// The variables of a relay swap its two halves at each pass. Its source is only ever read, and only by the first pass.
#include "ir/lower/device/device.h"

Relay relay_new(Lowering *l, FbType type, Inst *source, Inst *count, const Node *blamed) {
    Relay relay = {.halves = {new_buffer(l, type, count, blamed), new_buffer(l, type, count, blamed)}};
    relay.from = VARIABLE(source ? source : relay.halves[1].pointer, "from");
    relay.to = VARIABLE(relay.halves[0].pointer, "to");
    relay.spare = VARIABLE(relay.halves[1].pointer, "spare");
    return relay;
}

void relay_pass(Lowering *l, const Relay *relay) {
    Inst *written = GET(relay->to);
    SET(relay->from, written);
    SET(relay->to, GET(relay->spare));
    SET(relay->spare, written);
}

void relay_release(Lowering *l, const Relay *relay) {
    for (int i = 0; i < 2; i++) release_temporary(l, relay->halves[i]);
}
