// Kinds: an element type and a shape.
#include "tests/random/generate/generator.h"

Kind scalar_of(FbType type) { return (Kind){.type = type}; }

Kind vector_of(FbType type, const Length *length) { return (Kind){type, 1, {length}}; }

Kind retyped(Kind kind, FbType type) {
    kind.type = type;
    return kind;
}

Kind with_axis(Kind kind, int axis, const Length *length) {
    REQUIRE(kind.rank < MAX_AXES);
    for (int i = kind.rank++; i > axis; i--) kind.axes[i] = kind.axes[i - 1];
    kind.axes[axis] = length;
    return kind;
}

Kind without_axis(Kind kind, int axis) {
    kind.rank--;
    for (int i = axis; i < kind.rank; i++) kind.axes[i] = kind.axes[i + 1];
    return kind;
}

Kind last_axes(Kind kind, int count) {
    while (kind.rank > count) kind = without_axis(kind, 0);
    return kind;
}

Kind transposed(Kind kind) {
    Kind result = kind;
    for (int axis = 0; axis < kind.rank; axis++) result.axes[axis] = kind.axes[kind.rank - 1 - axis];
    return result;
}

bool same_shape(Kind a, Kind b) {
    if (a.rank != b.rank) return false;
    for (int axis = 0; axis < a.rank; axis++)
        if (!same_length(a.axes[axis], b.axes[axis])) return false;
    return true;
}

const char *lengths_text(Kind kind) {
    Text text = {0};
    for (int axis = 0; axis < kind.rank; axis++) text_print(&text, "%s%s", axis ? ", " : "", kind.axes[axis]->text);
    return text_string(&text);
}

const char *kind_text(Kind kind) {
    return kind.rank ? format("%s[%s]", fb_type_name(kind.type), lengths_text(kind)) : fb_type_name(kind.type);
}

static int weigh_model(const Generator *g, const Variable *variable, Kind want) {
    (void)want;
    return variable->kind.rank > 0 && is_affordable(g, variable->kind);
}

// Shapes are often copied from a name in scope, so that values can meet.
Kind pick_kind(Generator *g, int types) {
    static const int rank_weights[MAX_AXES + 1] = {30, 36, 24, 8, 2};
    Kind kind = scalar_of(pick_type(g, types));
    const Variable *model = chance(g, 65) ? pick_variable(g, weigh_model, kind) : NULL;
    if (model) {
        if (is_among(model->kind.type, types) && chance(g, 60)) kind.type = model->kind.type;
        kind = retyped(model->kind, kind.type);
        return chance(g, 70) ? kind : without_axis(kind, between(g, 0, kind.rank - 1));
    }
    for (int rank = weighted(g, rank_weights, COUNT_OF(rank_weights)); kind.rank < rank;) {
        const Length *length = pick_length(g, kind);
        kind = with_axis(kind, between(g, 0, kind.rank), length);
    }
    return kind;
}

Kind pick_broadcast(Generator *g, Kind kind) {
    return chance(g, 60) ? kind : last_axes(kind, between(g, 0, kind.rank));
}
