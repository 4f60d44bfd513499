// The wording of `ungrounded`, `escape` and `poison`. An error is one story in up to four labels, which are shown in
// source order:
//
//     stats.fb:4:1: error[escape]: `spread` must be replay, but it depends on a free sum
//       3 | centre := sum(x) / n
//         |           ^^^^^^ the origin: what is too weak, and why
//       4 | replay spread := sum((x - centre) ** 2) / n
//         | ^^^^^^ the demand, and the names on the way to it
//       5 | output centre, spread
//         |        ^^^^^^ the rival, the barrier or both: why the origin was not healed
//     help: the remedy
//
// For tools, the same error also carries its path as a flow, and the remedy for an escape as edits.
#include "typecheck/classes/message.h"

#include "ir/notes.h"
#include "support/text.h"
#include "typecheck/classes/spelling.h"

#include <string.h>

enum {
    CHAIN_END = 3,    // a long chain of names shows so many at each end
    PLACES_SHOWN = 4, // of a remedy's
    FLOW_END = 50,    // a long flow keeps so many names at each end
};

typedef struct {
    const Analysis *analysis;
    const Fault *fault;
    const Binding *demand;
    const Node *origin;
    Diagnostic *diagnostic;
} Story;

static const Binding *binding_of(const Story *story, int vertex) { return binding_at(story->analysis->graph, vertex); }

static const char *operation_noun(const Node *operation) {
    if (operation->op == OP_CHUNK) return operation->compound->is_scan ? "scan" : "reduction";
    if (operation->op == OP_MATMUL) return "matrix product";
    return operation->compound->reduction == REDUCE_PRODUCT ? "product" : "sum";
}

// The span of an operation inside the prelude is the user's call, which may not look like a sum at all.
static const char *operation_phrase(const Node *operation) {
    const char *callee = callee_name(operation->span);
    if (!callee || operation->op == OP_MATMUL || strcmp(callee, operation_name(operation)) == 0) return NULL;
    return format("the %s in `%s`", operation_noun(operation), callee);
}

static const char *subject(const Binding *binding) {
    switch (binding->kind) {
    case BINDING_DECLARATION: return format("`%s`", binding->name);
    case BINDING_PARAMETER: return format("the argument for `%s`", binding->name);
    case BINDING_RESULT: return format("the result of `%s`", binding->name);
    case BINDING_OUTPUT: return format("the output `%s`", binding->name);
    case BINDING_ASSERT: return "this assert";
    }
    return NULL;
}

static const char *source_name(const Story *story) {
    return story->analysis->graph->inputs[story->origin->input.position].name;
}

static const char *weak_thing(const Story *story) {
    switch (story->fault->weakness) {
    case WEAKNESS_MOMENT: return story->origin->op == OP_CLOCK ? "`clock()`" : "`entropy()`";
    case WEAKNESS_UNBLESSED:
        return format("%sthe unblessed source `%s`", story->origin->op == OP_INPUT_LENGTH ? "the length of " : "",
                      source_name(story));
    case WEAKNESS_WORKERS: return "`workers()`";
    case WEAKNESS_DISAGREEMENT:
    case WEAKNESS_FREE: return format("a free %s", operation_noun(story->origin));
    case WEAKNESS_TREE: return format("a %s in the tree order", operation_noun(story->origin));
    case WEAKNESS_NONE: break;
    }
    return NULL;
}

static const char *origin_label(const Story *story) {
    if (story->fault->weakness == WEAKNESS_MOMENT) return "this changes from one run to the next";
    if (story->fault->weakness == WEAKNESS_UNBLESSED) return "nothing says which bytes this file must hold";
    if (story->fault->weakness == WEAKNESS_WORKERS) return "this changes with `--workers` and with the machine";
    const char *noun = operation_noun(story->origin), *phrase = operation_phrase(story->origin);
    if (story->fault->weakness == WEAKNESS_TREE)
        return format("%s pairs neighbours instead of running from left to right",
                      phrase ? phrase : format("this %s", noun));
    if (phrase) return format("the grouping of %s follows the worker count", phrase);
    return format("this %s's grouping follows the worker count", noun);
}

// A name that the path passes several times in a row, as a var or as a declaration and its output, is given once.
static const char *chain_text(const Story *story) {
    // The first names, and after them the latest ones.
    const char *names[2 * CHAIN_END + 1];
    int count = 0, kept = 0;
    for (int i = 0; i < story->fault->path.count; i++) {
        const Naming *naming = &story->analysis->graph->namings[story->fault->path.items[i]];
        if (!naming->binding || naming->kind == BINDING_ASSERT || (kept && names[kept - 1] == naming->text)) continue;
        if (kept == COUNT_OF(names)) {
            kept--;
            for (int k = CHAIN_END; k < kept; k++) names[k] = names[k + 1];
        }
        names[kept++] = naming->text;
        count++;
    }
    if (count < (story->demand->kind == BINDING_ASSERT ? 1 : 2)) return "";

    Text text = {0};
    for (int i = 0; i < kept; i++) {
        text_print(&text, "%s", i ? " -> " : ", through ");
        if (i == CHAIN_END && count > kept)
            text_print(&text, "(%d more)", count - 2 * CHAIN_END);
        else
            text_print(&text, "%s", names[i]);
    }
    return text_string(&text);
}

static void label_demand(const Story *story) {
    const Binding *demand = story->demand;
    const char *class = fb_class_name(demand->class), *chain = chain_text(story);
    if (demand->is_required) {
        diagnostic_label(story->diagnostic, demand->demand, "demanded by `--require %s`%s", class, chain);
    } else if (demand->kind == BINDING_PARAMETER) {
        diagnostic_label(story->diagnostic, demand->demand, "passed here%s", chain);
        diagnostic_label(story->diagnostic, demand->name_span, "`%s` is declared %s", demand->name, class);
    } else if (demand->is_var) {
        diagnostic_label(story->diagnostic, demand->demand, "demanded here of every value of `%s`%s", demand->name,
                         chain);
    } else {
        diagnostic_label(story->diagnostic, demand->demand, "demanded here%s", chain);
    }
}

static void label_barrier(const Story *story) {
    const Binding *barrier = binding_of(story, story->fault->barrier);
    diagnostic_label(story->diagnostic, barrier->demand, "`%s` is only %s, and no later demand reaches back past it",
                     barrier->name, fb_class_name(barrier->class));
}

static bool is_on_path(const Story *story, const Binding *output) {
    for (int i = 0; i < story->fault->path.count; i++) {
        const Naming *naming = &story->analysis->graph->namings[story->fault->path.items[i]];
        if (naming->binding && naming->kind == BINDING_DECLARATION && naming->text == output->name) return true;
    }
    return false;
}

static void label_rival(const Story *story) {
    const Binding *rival = binding_of(story, story->fault->rival);
    const char *noun = operation_noun(story->origin), *class = fb_class_name(rival->class);
    const char *reading = NULL, *operation = "it";
    if (rival->is_required) {
        reading = format("the %s also gets here, where `--require` asks for %s", noun, class);
    } else if (rival->class != FB_CLASS_NONE) {
        const char *reader =
            rival->kind == BINDING_PARAMETER ? format("the parameter `%s`", rival->name) : subject(rival);
        reading = format("%s also reads the %s and asks for %s", reader, noun, class);
    } else if (!takes_a_class(rival)) {
        reading = format("the %s also reaches the result of `%s` with no class", noun, rival->name);
    } else if (is_on_path(story, rival)) {
        reading = format("`%s` also leaves here with no class", rival->name);
        operation = format("the %s", noun);
    } else {
        reading = format("the %s also reaches `%s` with no class on the way", noun, rival->name);
    }

    Span span = rival->class == FB_CLASS_NONE ? rival->name_span : rival->demand;
    if (story->fault->weakness == WEAKNESS_DISAGREEMENT)
        diagnostic_label(story->diagnostic, span, "%s, so %s was not pinned for you", reading, operation);
    else
        diagnostic_label(story->diagnostic, span, "%s, which outranks a demand that leads to no output", reading);
}

static const char *line_text(const Story *story, Span span) {
    int line = span_position(span).line;
    if (span.source == story->demand->demand.source) return format("line %d", line);
    return format("line %d of %s", line, span.source->path);
}

static const char *class_text(const Story *story, const Binding *binding, const char *class) {
    const char *line = line_text(story, binding->statement), *head = statement_head(binding);
    FbClass present = leading_class(binding->statement);
    if (present != FB_CLASS_NONE) return format("change `%s` to `%s` on %s", fb_class_name(present), class, line);
    if (head) return format("write `%s %s` on %s", class, head, line);
    return format("write `%s` before the %s on %s", class, binding->kind == BINDING_OUTPUT ? "`output`" : "declaration",
                  line);
}

static const char *edit_text(const Story *story, const Remedy *remedy, int vertex) {
    const Node *node = story->analysis->graph->nodes[vertex];
    const char *class = fb_class_name(remedy->class);
    if (remedy->kind == REMEDY_CLASS) return class_text(story, node->name.binding, class);

    const char *callee = node->op == OP_MATMUL ? NULL : callee_name(node->span), *line = line_text(story, node->span);
    const char *call = callee ? format("the call of `%s`", callee) : format("the %s", operation_noun(node));
    // `@` and `a[ids] += v` have nowhere to put the dial.
    const char *function = node->op == OP_MATMUL ? "dot" : node->op == OP_GROUP && !callee ? "sum_by" : NULL;
    if (remedy->kind == REMEDY_DIAL && function)
        return format("write %s on %s with `%s` and `order: \"oracle\"`", call, line, function);
    if (remedy->kind == REMEDY_DIAL) return format("add `order: \"oracle\"` to %s on %s", call, line);
    return format("give %s on %s a declaration of its own, with the class `%s`", call, line, class);
}

static const char *way_round(const Story *story) {
    if (story->fault->weakness == WEAKNESS_WORKERS) return "compute this without `workers()`";
    if (story->fault->weakness == WEAKNESS_MOMENT) return format("replace %s with an `input`", weak_thing(story));
    return format("pin the file with `floatyboat bless` or make `%s` an `input`", source_name(story));
}

static void add_help(const Story *story, const Remedy *remedy) {
    Text text = {0};
    if (remedy->kind == REMEDY_NONE) text_print(&text, "%s", way_round(story));
    int shown = remedy->places.count <= PLACES_SHOWN ? remedy->places.count : PLACES_SHOWN - 1;
    for (int i = 0; i < shown; i++) {
        const char *joint = i == 0 ? "" : i == remedy->places.count - 1 ? " and " : ", ";
        text_print(&text, "%s%s", joint, edit_text(story, remedy, remedy->places.items[i]));
    }
    if (shown < remedy->places.count)
        text_print(&text, " and likewise in %d more places", remedy->places.count - shown);
    if (remedy->weaker != FB_CLASS_NONE)
        text_print(&text, ", or weaken the demand to `%s`", fb_class_name(remedy->weaker));
    if (story->diagnostic->edits.count) text_print(&text, " (`floatyboat check --fix` does it)");
    diagnostic_help(story->diagnostic, "%s", text_string(&text));
}

// Each place has less than the remedy's class, so no demand is weakened; and the remedy was tried with the class on all
// that each statement declares or lists. Only classes are written: a new declaration needs a name, and the dial is
// slow.
static void add_edits(const Story *story, const Remedy *remedy) {
    if (remedy->kind != REMEDY_CLASS) return;
    for (int i = 0; i < remedy->places.count; i++)
        PUSH(story->diagnostic->edits,
             class_edit(binding_of(story, remedy->places.items[i])->statement, remedy->class));
}

static Label flow_step(const Binding *binding) {
    Span span = binding->kind == BINDING_PARAMETER ? binding->demand : binding->name_span;
    const char *class =
        binding->class == FB_CLASS_NONE ? "" : format(", which asks for %s", fb_class_name(binding->class));
    return (Label){span, format("it reaches %s%s", subject(binding), class)};
}

// The names between the origin and the demand, without those that only repeat a neighbour.
static Vertices names_between(const Story *story) {
    Vertices path = story->fault->path, names = {0};
    const Binding *last = NULL;
    for (int i = 0; i < path.count; i++) {
        const Binding *binding = binding_of(story, path.items[i]);
        if (!binding || binding == last || binding == story->demand) continue;
        PUSH(names, path.items[i]);
        last = binding;
    }
    return names;
}

static void add_flow(const Story *story) {
    Diagnostic *diagnostic = story->diagnostic;
    PUSH(diagnostic->flow, (Label){story->origin->span, origin_label(story)});
    Vertices names = names_between(story);
    for (int i = 0; i < names.count; i++) {
        int skipped = i == FLOW_END && names.count > 2 * FLOW_END ? names.count - 2 * FLOW_END : 0;
        i += skipped;
        Label step = flow_step(binding_of(story, names.items[i]));
        if (skipped) step.text = format("%s, by way of %d more", step.text, skipped);
        PUSH(diagnostic->flow, step);
    }
    const char *demand = format("%s must be %s", subject(story->demand), fb_class_name(story->demand->class));
    PUSH(diagnostic->flow, (Label){story->demand->demand, demand});
}

static Code code_of(Weakness weakness) {
    if (is_ungrounded(weakness)) return CODE_UNGROUNDED;
    return weakness == WEAKNESS_DISAGREEMENT ? CODE_ESCAPE : CODE_POISON;
}

void report_fault(Diagnostics *diagnostics, const Analysis *analysis, const Fault *fault, const Remedy *remedy) {
    Story story = {.analysis = analysis, .fault = fault, .origin = analysis->graph->nodes[fault->origin]};
    story.demand = binding_of(&story, fault->demand);
    Code code = code_of(fault->weakness);
    story.diagnostic = report(diagnostics, code, story.demand->demand, "%s must be %s, but it depends on %s",
                              subject(story.demand), fb_class_name(story.demand->class), weak_thing(&story));

    diagnostic_label(story.diagnostic, story.origin->span, "%s", origin_label(&story));
    label_demand(&story);
    if (fault->barrier != NO_VERTEX && is_of_order(fault->weakness)) label_barrier(&story);
    if (fault->rival != NO_VERTEX) label_rival(&story);
    add_flow(&story);
    if (code == CODE_ESCAPE) add_edits(&story, remedy);
    add_help(&story, remedy);
}
