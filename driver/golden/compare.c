// The digests say what changed, and the outputs say whether it mattered. A failure is put down to whatever changed; if
// nothing did, and bits that were promised have moved, the promise is broken.
#include "driver/golden/compare.h"

#include "driver/ulps.h"
#include "runtime/bits.h"
#include "runtime/format.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const Record *old, *new;
    bool program_changed;
    Text changed_inputs; // their names
    Text input_details, details;
    bool differs;
    bool broken;  // an output is not what the record promises
    bool too_far; // an approx one is beyond the tolerance
} Judge;

// A long double holds every 64-bit integer, and the difference of any two doubles does not overflow it.
static long double number(FbType type, uint64_t bits) {
    float single = 0;
    double real = 0;
    if (type == FB_F32) return memcpy(&single, &bits, sizeof single), single;
    if (type == FB_F64) return memcpy(&real, &bits, sizeof real), real;
    bool negative = fb_is_signed(type) && (bits & fb_bits_sign(type));
    return negative ? -(long double)((0 - bits) & fb_bits_mask(type)) : (long double)bits;
}

long double compare_relative(FbType type, uint64_t a, uint64_t b) {
    long double x = number(type, a), y = number(type, b);
    if (x == y || (isnan(x) && isnan(y))) return 0;
    return isfinite(x) && isfinite(y) ? fabsl(x - y) / fmaxl(fabsl(x), fabsl(y)) : INFINITY;
}

static const char *distance_text(FbType type, uint64_t a, uint64_t b) {
    Ulps ulps = ulps_between(type, a, b);
    return type == FB_BOOL ? "" : format(" (%s%s)", ulps_text(type, ulps), ulps.is_infinite ? "" : " apart");
}

static const char *index_text(const FbArray *array, int64_t flat) {
    const char *text = "";
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        text = format("%s%" PRId64 "%s", axis == 0 ? "[" : ", ", flat % array->lengths[axis], text[0] ? text : "]");
        flat /= array->lengths[axis];
    }
    return text;
}

static const char *values_text(const FbArray *old, const FbArray *new, int64_t index) {
    char was[FB_SCALAR_TEXT_SIZE], now[FB_SCALAR_TEXT_SIZE];
    uint64_t a = record_element(old, index), b = record_element(new, index);
    fb_format_scalar(was, old->type, a);
    fb_format_scalar(now, old->type, b);
    return format("recorded %s, now %s%s", was, now, distance_text(old->type, a, b));
}

static bool same_shape(const FbArray *a, const FbArray *b) {
    return a->type == b->type && a->rank == b->rank &&
           memcmp(a->lengths, b->lengths, (size_t)a->rank * sizeof *a->lengths) == 0;
}

static bool anything_changed(const Judge *judge) { return judge->program_changed || judge->changed_inputs.length > 0; }

static void input_changed(Judge *judge, const char *name, const char *how) {
    text_print(&judge->changed_inputs, "%s%s", judge->changed_inputs.length > 0 ? ", " : "", name);
    text_print(&judge->input_details, "  input %s: %s\n", name, how);
}

static const RecordInput *find_input(const Record *record, const char *name) {
    for (int i = 0; i < record->inputs.count; i++) {
        if (record->inputs.items[i].name == name) return &record->inputs.items[i];
    }
    return NULL;
}

static const RecordOutput *find_output(const Record *record, const char *name) {
    for (int i = 0; i < record->outputs.count; i++) {
        if (record->outputs.items[i].name == name) return &record->outputs.items[i];
    }
    return NULL;
}

static const char *input_text(const RecordInput *input) {
    return input->is_default ? "its default" : record_shape_text(&input->shape);
}

// Which inputs there are, and their types, are the program's to declare. If it changed, they are no news of the data.
static void declaration_differs(Judge *judge, const char *name, const char *how) {
    if (judge->program_changed) {
        text_print(&judge->input_details, "  input %s: %s, so it cannot be compared\n", name, how);
    } else {
        input_changed(judge, name, how);
    }
}

static void compare_input(Judge *judge, const RecordInput *old, const RecordInput *new) {
    if (old->is_default && new->is_default) return;
    bool both_bound = !old->is_default && !new->is_default;
    const char *shapes = format("recorded %s, now %s", input_text(old), input_text(new));
    if (both_bound && (old->shape.type != new->shape.type || old->shape.rank != new->shape.rank)) {
        declaration_differs(judge, new->name, shapes);
    } else if (!both_bound || !same_shape(&old->shape, &new->shape)) {
        input_changed(judge, new->name, shapes);
    } else if (strcmp(old->digest.hex, new->digest.hex) != 0) {
        input_changed(judge, new->name, format("still %s, with other values", input_text(new)));
    }
}

static void compare_inputs(Judge *judge) {
    for (int i = 0; i < judge->new->inputs.count; i++) {
        const RecordInput *new = &judge->new->inputs.items[i], *old = find_input(judge->old, new->name);
        if (old) compare_input(judge, old, new);
        if (!old) declaration_differs(judge, new->name, "not in the record");
    }
    for (int i = 0; i < judge->old->inputs.count; i++) {
        const char *name = judge->old->inputs.items[i].name;
        if (!find_input(judge->new, name)) declaration_differs(judge, name, "no longer declared");
    }
}

static void output_differs(Judge *judge, bool breaks, const char *line) {
    text_print(&judge->details, "  %s\n", line);
    judge->differs = true;
    judge->broken |= breaks;
}

// `where` is empty, or starts with a space.
static void judge_distance(Judge *judge, long double distance, const char *where) {
    if (!judge->old->has_tolerance) return;
    bool too_far = distance > judge->old->tolerance;
    judge->too_far |= too_far;
    char tolerance[FB_SCALAR_TEXT_SIZE];
    fb_format_f64(tolerance, judge->old->tolerance);
    text_print(&judge->details, "    a relative difference of %.3Lg%s is %s the tolerance of %s\n", distance, where,
               too_far ? "beyond" : "within", tolerance);
}

static void compare_elements(Judge *judge, const RecordOutput *old, const RecordOutput *new, FbClass class) {
    const FbArray *a = &old->array, *b = &new->array;
    int64_t count = fb_array_count(a), differing = 0, first = 0, farthest = 0;
    long double largest = -1;
    for (int64_t i = 0; i < count; i++) {
        uint64_t x = record_element(a, i), y = record_element(b, i);
        if (x == y) continue;
        if (differing++ == 0) first = i;
        long double distance = class == FB_CLASS_APPROX ? compare_relative(a->type, x, y) : 0;
        if (distance > largest) largest = distance, farthest = i;
    }
    if (differing == 0) return;

    const char *heading = class == FB_CLASS_APPROX ? "approx moved:" : fb_class_name(class);
    const char *share = a->rank > 0 ? format("; %" PRId64 " of %" PRId64 " differ", differing, count) : "";
    output_differs(judge, class != FB_CLASS_APPROX,
                   format("%s %s%s: %s%s", heading, new->name, index_text(a, first), values_text(a, b, first), share));
    if (class != FB_CLASS_APPROX) return;
    judge_distance(judge, largest,
                   farthest == first ? ""
                                     : format(" at %s, %s,", index_text(a, farthest), values_text(a, b, farthest)));
}

static void compare_shapes(Judge *judge, const RecordOutput *old, const RecordOutput *new, FbClass class) {
    const char *shapes =
        format("%s: recorded %s, now %s", new->name, record_shape_text(&old->array), record_shape_text(&new->array));
    // A length that is computed from an approx value can follow the schedule. A type or a rank cannot.
    bool moved = class == FB_CLASS_APPROX && !anything_changed(judge) && old->array.type == new->array.type &&
                 old->array.rank == new->array.rank;
    output_differs(judge, !moved, format("%s %s", moved ? "approx moved:" : fb_class_name(class), shapes));
    if (moved) judge_distance(judge, INFINITY, "");
}

static void compare_output(Judge *judge, const RecordOutput *old, const RecordOutput *new) {
    bool has_values = old->class != FB_CLASS_NONE && new->class != FB_CLASS_NONE;
    if (old->class != new->class) {
        // A test that went on passing would no longer be checking this output.
        bool lost = !has_values || new->class == FB_CLASS_APPROX;
        output_differs(judge, lost,
                       format("%s%s: recorded as %s, now %s", lost ? "" : "note: ", new->name,
                              record_class_name(old->class), record_class_name(new->class)));
    } else if (!has_values) {
        text_print(&judge->details, "  note: %s reads clock() or entropy(), and is not compared\n", new->name);
    }
    if (!has_values) return;
    FbClass class = new->class == FB_CLASS_APPROX ? old->class : new->class;
    if (same_shape(&old->array, &new->array)) {
        compare_elements(judge, old, new, class);
    } else {
        compare_shapes(judge, old, new, class);
    }
}

static void compare_outputs(Judge *judge) {
    for (int i = 0; i < judge->new->outputs.count; i++) {
        const RecordOutput *new = &judge->new->outputs.items[i], *old = find_output(judge->old, new->name);
        if (old) compare_output(judge, old, new);
        if (!old) output_differs(judge, true, format("%s: a new output, which is not in the record", new->name));
    }
    for (int i = 0; i < judge->old->outputs.count; i++) {
        const char *name = judge->old->outputs.items[i].name;
        if (!find_output(judge->new, name)) output_differs(judge, true, format("%s: no longer an output", name));
    }
}

// NULL if nothing did.
static const char *what_changed(const Judge *judge) {
    if (judge->changed_inputs.length == 0) return judge->program_changed ? "program changed" : NULL;
    return format("%sinput changed (%s)", judge->program_changed ? "program changed and " : "",
                  text_string(&judge->changed_inputs));
}

static const char *cause_of_unbound(Judge *judge, const Capture *capture) {
    for (int i = 0; i < capture->unfit_sources.count; i++) {
        const char *name = capture->unfit_sources.items[i];
        if (find_input(judge->old, name)) input_changed(judge, name, "its file is not as it was");
    }
    // The same program took the same arguments before, so a file must be at fault, and the error says which.
    if (!anything_changed(judge) && capture->error.status == FB_USAGE) return "input changed";
    return what_changed(judge);
}

static const char *cause_of_failed_step(Judge *judge, const Capture *capture) {
    switch (capture->step) {
    case STEP_CHECK: text_print(&judge->details, "  the program no longer compiles\n"); return what_changed(judge);
    case STEP_BIND:
        text_print(&judge->details, "  the inputs cannot be bound\n");
        return cause_of_unbound(judge, capture);
    case STEP_RUN:
        compare_inputs(judge);
        text_print(&judge->details, "  the run fails%s\n",
                   anything_changed(judge) ? "" : ", though the program and its inputs are as recorded");
        return what_changed(judge);
    case STEP_READ:
    case STEP_LOAD:
    case STEP_DONE: break;
    }
    return NULL;
}

Comparison compare_run(const Record *recorded, const Capture *capture) {
    Judge judge = {.old = recorded, .new = &capture->record};
    judge.program_changed = strcmp(recorded->program_digest.hex, capture->record.program_digest.hex) != 0;
    Comparison result = {.fails = true, .differs = true};
    const char *note = "";
    if (capture->step != STEP_DONE) {
        result.cause = cause_of_failed_step(&judge, capture);
    } else {
        compare_inputs(&judge);
        compare_outputs(&judge);
        const char *changed = what_changed(&judge);
        result.fails = judge.broken || judge.too_far;
        result.differs = judge.differs || changed;
        if (result.fails) {
            result.cause = changed ? changed : judge.broken ? "promise broken" : "approx moved beyond the tolerance";
        } else if (changed) {
            note = format("  note: %s, but %s\n", changed,
                          judge.differs ? "no output fails" : "the outputs are as recorded");
        }
    }
    result.details = format("%s%s%s", text_string(&judge.details), text_string(&judge.input_details), note);
    return result;
}
