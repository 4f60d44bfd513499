// Reporting, recovery and limits. Each statement runs under attempt(), to which abandon() jumps back, undoing the open
// regions and assignments. Passing a limit jumps out of the whole elaboration instead.
#include "typecheck/elaborate/elaborator.h"

// Calls can multiply the work without making nodes, so the work has a limit of its own.
enum { MAX_STEPS = 4 * MAX_GRAPH_NODES, MAX_EVALUATION_DEPTH = 50000, DEPTH_OF_A_STEP = 256 };
enum { STEPS_OF_A_REPORT = 16 };

Span user_span(const Elaborator *e, Span span) { return span.source->is_prelude && here(e).source ? here(e) : span; }

const char *user_name(const Elaborator *e, const char *name) { return e->at.library_call ? e->at.library_call : name; }

Diagnostic *complain(Elaborator *e, Code code, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = format_list(format, arguments);
    va_end(arguments);

    e->steps += STEPS_OF_A_REPORT;
    Diagnostic *diagnostic = report(e->diagnostics, code, user_span(e, span), "%s", message);
    if (e->at.call.source && !span_equal(e->at.call, diagnostic->span))
        diagnostic_label(diagnostic, e->at.call, "in this call");
    return diagnostic;
}

// Even past MAX_ERRORS the work goes on, as a later call may find an error in earlier text.
void abandon(Elaborator *e) { longjmp(*e->at.recover, 1); }

void exceed(Elaborator *e, const char *message) {
    if (!has_too_many_errors(e->diagnostics)) complain(e, CODE_LIMIT, here(e), "%s", message);
    longjmp(e->halt, 1);
}

void limit_rank(Elaborator *e, int rank) {
    if (rank > FB_MAX_RANK) FAIL(e, CODE_LIMIT, here(e), "an array may have at most %d axes", FB_MAX_RANK);
}

bool attempt(Elaborator *e, void (*work)(Elaborator *e, const void *context), const void *context) {
    const Place place = e->at;
    Region *const region = place.builder->region;
    const Span span = here(e);
    const int mark = e->undo.count;
    jmp_buf recover;
    if (setjmp(recover) == 0) {
        e->at.recover = &recover;
        work(e, context);
        e->at.recover = place.recover;
        return true;
    }
    e->at = place;
    while (place.builder->region && place.builder->region != region) region_leave(place.builder);
    region_resume(place.builder, region);
    place.builder->span = span;
    undo_assignments(e, mark);
    return false;
}

void take_steps(Elaborator *e, int count) {
    const Builder *builder = e->at.builder;
    if (builder->graph->node_count + e->trial_nodes > MAX_GRAPH_NODES)
        exceed(e, format("with its calls expanded, the program has more than %d operations", MAX_GRAPH_NODES));
    // The builder looks through the open regions for a node's place, so deep work costs more.
    e->steps += (int64_t)count * (1 + builder->region->depth / DEPTH_OF_A_STEP);
    if (e->steps > MAX_STEPS)
        exceed(e, format("with its calls expanded, the program takes more than %d steps to check", MAX_STEPS));
    if (builder->region->depth > MAX_REGION_DEPTH)
        exceed(e, format("with calls expanded, loops and branches nest more than %d deep", MAX_REGION_DEPTH));
    if (e->at.depth > MAX_EVALUATION_DEPTH)
        exceed(e, format("with calls expanded, expressions nest more than %d deep", MAX_EVALUATION_DEPTH));
}

const char *describe(Value value) {
    switch (value.kind) {
    case VALUE_DATA: {
        FbType type = value.node->type;
        const char *noun = format("%s %s", fb_is_unsigned(type) || type == FB_BOOL ? "a" : "an", fb_type_name(type));
        if (value.is_flexible) noun = type == FB_I64 ? "an integer" : "a float";
        return value.node->rank ? format("%s array of rank %d", noun, value.node->rank) : noun;
    }
    case VALUE_TUPLE: return format("a tuple of %d", value.parts.count);
    case VALUE_STRING: return "a string";
    case VALUE_TYPE: return "a type";
    case VALUE_FUNCTION:
    case VALUE_BUILTIN: return "a function";
    case VALUE_POISONED:
    case VALUE_NOTHING: break;
    }
    return "no value";
}

Failure *failure_here(const Elaborator *e, const char *code, const char *message) {
    return duplicate(&(Failure){.span = here(e), .status = FB_RUN_FAILED, .code = code, .message = message},
                     sizeof(Failure));
}
