// Inputs and sources. An input with a default is an `if` on whether it was given, so it reads its default like any
// other value.
//
// All are entered in the graph when the first is reached, since labels read the later inputs of their numbering too.
#include "frontend/parse.h"
#include "runtime/digest.h"
#include "typecheck/elaborate/labels.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const Statement *statement;
    int position;
    const char *name;
    FbSource *source;
} Input;

// A required length goes into the array's shape in place of its own, so that inputs declared alike need no more checks.
static Value given_value(Elaborator *e, const void *context) {
    const Input *input = context;
    const TypeSyntax *type = input->statement->input.type;
    Builder *builder = e->at.builder;
    Node *shape[FB_MAX_RANK];
    Nodes checks = {0};
    for (int axis = 0; axis < type->lengths.count; axis++) {
        Node *length = build_input_length(builder, input->position, axis);
        Node *checked = check_length(e, type, axis, length, (Subject){input->name, FB_USAGE});
        if (checked != length) PUSH(checks, checked);
        shape[axis] = unchecked(checked)->is_tainted ? length : unchecked(checked);
        if (shape[axis] != unchecked(checked)) note_equal_length(e, length, checked);
    }
    return data(e, build_input(builder, input->position, shape, checks));
}

static Value default_value(Elaborator *e, const void *context) {
    const Input *input = context;
    Subject subject = {format("the default of %s", input->name), FB_RUN_FAILED};
    return match_type(e, input->statement->input.type, evaluate(e, input->statement->input.default_value), subject);
}

static const char *digest_of(Elaborator *e, const Statement *statement) {
    static const char PREFIX[] = "sha256:";
    const char *written = statement->input.digest;
    if (!written) return NULL;
    const char *digits = strncmp(written, PREFIX, strlen(PREFIX)) == 0 ? written + strlen(PREFIX) : "";
    if (strlen(digits) != FB_DIGEST_DIGITS || strspn(digits, "0123456789abcdefABCDEF") != FB_DIGEST_DIGITS) {
        Diagnostic *error = complain(e, CODE_SYNTAX, statement->span,
                                     "a digest is \"sha256:\" and %d hexadecimal digits", FB_DIGEST_DIGITS);
        diagnostic_help(error, "`floatyboat bless %s` writes it", statement->span.source->path);
        abandon(e);
    }
    char *lower = allocate_bytes(FB_DIGEST_DIGITS + 1);
    for (int i = 0; i < FB_DIGEST_DIGITS; i++) lower[i] = (char)tolower((unsigned char)digits[i]);
    return lower;
}

static FbSource *source_of(const Statement *statement) {
    if (statement->kind != STATEMENT_SOURCE) return NULL;
    Span name = statement->input.name.span;
    FbSource source = {.path = path_from(name.source, statement->input.path), .is_blessed = statement->input.blessed};
    source.place = span_place(name);
    source.excerpt = span_excerpt(name);
    return duplicate(&source, sizeof source);
}

static void enter_inputs(Elaborator *e, const Statements *file) {
    Graph *graph = e->at.builder->graph;
    for (int i = 0; i < file->count; i++) {
        const Statement *statement = file->items[i];
        if (statement->kind != STATEMENT_INPUT && statement->kind != STATEMENT_SOURCE) continue;
        const char *name = statement->input.name.text;
        Input input = {statement, graph->inputs.count, NULL, source_of(statement)};
        input.name = format("%s `%s`", input.source ? "source" : "input", name);
        map_put(&e->inputs, statement, duplicate(&input, sizeof input));
        PUSH(graph->inputs, (FbInput){.name = name,
                                      .type = FB_I64,
                                      .rank = statement->input.type->lengths.count,
                                      .has_default = statement->input.default_value != NULL,
                                      .source = input.source,
                                      .kind = kind_of_type(statement->input.type->element.text)});
        if (LAST(graph->inputs).kind == FB_INPUT_LABELS) enter_labels(e, statement, input.position);
    }
}

static void bind_input_name(Elaborator *e, const Statement *statement, const Name *name, Value value) {
    Binding binding = {.kind = BINDING_DECLARATION, .name = name->text, .statement = statement->span};
    binding.name_span = binding.demand = name->span;
    bind_symbol(e, name->symbol, apply_binding(e, new_binding(e, binding), value));
}

void execute_input(Elaborator *e, const Statement *statement) {
    const Name *name = &statement->input.name;
    const TypeSyntax *type = statement->input.type;
    if (!name->symbol) abandon(e); // the resolver has reported it
    if (!map_get(&e->inputs, statement)) enter_inputs(e, name->symbol->file);
    const Input *input = map_get(&e->inputs, statement);
    if (input->source) input->source->digest = digest_of(e, statement);
    e->at.builder->graph->inputs.items[input->position].type = element_type(e, type);

    bool is_labels = kind_of_type(type->element.text) == FB_INPUT_LABELS;
    if (is_labels) check_labels_declaration(e, statement);
    Value value = statement->input.default_value
                      ? branch(e, build_input_given(e->at.builder, input->position), given_value, default_value, input)
                      : given_value(e, input);
    for (int axis = 0; axis < type->lengths.count; axis++)
        if (type->lengths.items[axis].binds) bind_length(e, &type->lengths.items[axis], value.node->shape[axis]);

    bind_input_name(e, statement, name, is_labels ? numbered_codes(e, input->position, value) : value);
    if (!is_labels) return;
    Value count = count_of_labels(e, statement, input->position);
    if (binds_count(type)) bind_input_name(e, statement, &type->of, count);
}
