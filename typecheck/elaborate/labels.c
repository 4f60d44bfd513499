// Labels are plain i64 values in the graph, so nothing later has to know of them.
//
// `k` is the length of one more axis than its input has. A string that is compared with labels becomes an undeclared
// scalar input, its code, which each run looks up. Which labels those are is found by following the other operand back
// through whatever only moves elements about, so no operation needs a rule of its own. A var that an open loop carries
// has not had all its values yet, so a comparison with one is finished once the loop has closed.
//
// The numbering depends on every input that shares it. So the codes, `k` and the strings all read each unblessed source
// among those, through stand-ins that only the class checker sees.
#include "typecheck/elaborate/labels.h"

#include "runtime/input/date.h"

#include <string.h>

typedef struct {
    const Statement *statement;
    int position;
} Member;

typedef struct {
    const char *name;
    VECTOR(Member) members;
    Node *unblessed; // reads the members that are unblessed sources; NULL if none is, or before the first is executed
    int unblessed_count;
    Map codes; // interned string -> its input node
} Numbering;

typedef struct {
    Value labels;
    Span string_span;
    int position; // of the string among the inputs
} Waiting;

typedef struct Labelling {
    Map numberings; // interned name -> Numbering
    Map counts;     // length node -> Numbering
    VECTOR(Waiting) waiting;
} Labelling;

static FbInput *input_at(const Elaborator *e, int position) { return &e->result.program->inputs.items[position]; }

static Numbering *numbering_at(const Elaborator *e, int position) {
    return map_get(&e->labelling->numberings, input_at(e, position)->numbering);
}

// ---- Declarations

void enter_labels(Elaborator *e, const Statement *statement, int position) {
    if (!e->labelling) e->labelling = NEW(Labelling);
    const Name *count = &statement->input.type->of;
    const char *name = count->symbol ? count->text : statement->input.name.text;
    input_at(e, position)->numbering = name;
    Numbering *numbering = numbering_at(e, position);
    if (!numbering) map_put(&e->labelling->numberings, name, numbering = NEW(Numbering));
    numbering->name = name;
    PUSH(numbering->members, (Member){statement, position});
}

static Node *known_count(Elaborator *e, const Name *name) {
    Value known = read_symbol(e, name->symbol);
    known.span = name->span;
    return expect_integer(e, known, "the name after `of`");
}

void check_labels_declaration(Elaborator *e, const Statement *statement) {
    const TypeSyntax *type = statement->input.type;
    if (type->lengths.count == FB_MAX_RANK)
        FAIL(e, CODE_LIMIT, type->span, "labels may have at most %d axes", FB_MAX_RANK - 1);
    if (statement->input.default_value) {
        FAIL(e, CODE_TYPE, statement->input.default_value->span,
             "labels cannot have a default, since only the texts that are read get codes");
    }
    // Outputs with an element for each row would be shown with the labels in another order than the rows have.
    for (int axis = 0; type->of.symbol && axis < type->lengths.count; axis++) {
        const Expr *length = type->lengths.items[axis].expr;
        if (!type->lengths.items[axis].binds || length->name.symbol != type->of.symbol) continue;
        Diagnostic *error =
            complain(e, CODE_TYPE, type->of.span,
                     "`%s` counts the elements, so it cannot also count the distinct labels", type->of.text);
        diagnostic_help(error, "give `of` a name of its own");
        abandon(e);
    }
    if (type->of.symbol && !binds_count(type)) known_count(e, &type->of);
}

static bool is_unblessed(const FbInput *input) { return input->source && !input->source->is_blessed; }

static void read_unblessed_members(Elaborator *e, Numbering *numbering) {
    Builder *builder = e->at.builder;
    Span outer = here(e);
    for (int i = 0; i < numbering->members.count; i++) {
        Member member = numbering->members.items[i];
        const FbInput *input = input_at(e, member.position);
        if (!is_unblessed(input) || input->rank > FB_MAX_RANK) continue;
        builder->span = member.statement->span;
        Node *shape[FB_MAX_RANK];
        for (int axis = 0; axis < input->rank; axis++) shape[axis] = build_input_length(builder, member.position, axis);
        Node *source = build_input(builder, member.position, shape, (Nodes){0});
        Node *reader = build_stand_in(builder, build_input_length(builder, member.position, input->rank), source);
        numbering->unblessed =
            numbering->unblessed ? build_binary(builder, OP_MIN, numbering->unblessed, reader) : reader;
        numbering->unblessed_count++;
    }
    builder->span = outer;
}

static Value reading_members(Elaborator *e, const Value *scalar, const void *context) {
    const Numbering *numbering = context;
    return numbering->unblessed ? data(e, build_stand_in(e->at.builder, scalar->node, numbering->unblessed)) : *scalar;
}

Value numbered_codes(Elaborator *e, int position, Value given) {
    Numbering *numbering = numbering_at(e, position);
    if (numbering->members.items[0].position == position) read_unblessed_members(e, numbering);
    bool reads_others = numbering->unblessed_count > is_unblessed(input_at(e, position));
    return reads_others ? map_elements(e, &given, 1, reading_members, numbering) : given;
}

// A name that was already known is a requirement, as it is for a length.
static void require_count(Elaborator *e, const Name *name, Numbering *numbering, Node *count) {
    Builder *builder = e->at.builder;
    Node *required = known_count(e, name);
    Failure *failure = failure_here(
        e, "length", format("the labels `of %s` have {0} distinct texts, but `%s` is {1}", name->text, name->text));
    failure->status = FB_USAGE;
    build_check(builder, failure, build_binary(builder, OP_EQ, count, required), required, 2,
                (Node *[]){count, required});
    if (!is_constant(plain(required))) map_put(&e->labelling->counts, plain(required), numbering);
}

Value count_of_labels(Elaborator *e, const Statement *statement, int position) {
    Numbering *numbering = numbering_at(e, position);
    if (numbering->members.items[0].position != position) return nothing(e);
    const TypeSyntax *type = statement->input.type;
    Value count = data(e, build_input_length(e->at.builder, position, type->lengths.count));
    map_put(&e->labelling->counts, count.node, numbering);
    if (type->of.symbol && !binds_count(type)) require_count(e, &type->of, numbering, count.node);
    return reading_members(e, &count, numbering);
}

// Without its names, its checks, and the guard against a negative length that a range adds.
static Node *bare_length(Node *length) {
    for (;;) {
        Node *inner = plain(length);
        if (inner->op == OP_DISTANCE && is_integer(inner->operands[0], 0)) inner = inner->operands[1];
        if (inner == length) return length;
        length = inner;
    }
}

static Numbering *numbering_counted_by(const Elaborator *e, Node *length) {
    return e->labelling ? map_get(&e->labelling->counts, bare_length(length)) : NULL;
}

// Whether the elements stand in the order of a sort along the labels, as in `sort(totals)` and `x[argsort(totals)]`.
// A single value taken from a sort, such as a median, moves nothing.
static bool follows_sort(const Elaborator *e, Node *array, const Numbering *numbering) {
    Nodes pending = {0};
    Map seen = {0};
    PUSH(pending, array);
    while (pending.count) {
        Node *node = plain(pending.items[--pending.count]);
        if (map_get(&seen, node) || (node->rank == 0 && !is_inside_nest(node->region))) continue;
        map_put(&seen, node, node);
        if (node->op == OP_SORT || node->op == OP_ARGSORT) {
            Node *length = bare_length(node->shape[0]);
            if (numbering_counted_by(e, is_count(length) ? length->operands[0] : length) == numbering) return true;
        }
        const Node *producer = producer_of(node);
        if (producer->op == OP_GENERATE) PUSH(pending, last_region(producer)->results.items[node->position]);
        for (int i = 0; !op_has_regions(producer->op) && i < node->operand_count; i++) PUSH(pending, node->operands[i]);
    }
    return false;
}

const char *numbering_of_axis(const Elaborator *e, Node *array, int axis) {
    const Numbering *numbering = numbering_counted_by(e, array->shape[axis]);
    return numbering && !follows_sort(e, array, numbering) ? numbering->name : NULL;
}

void note_equal_length(Elaborator *e, Node *length, Node *equal) {
    Numbering *numbering = numbering_counted_by(e, equal);
    if (numbering) map_put(&e->labelling->counts, length, numbering);
}

// ---- Where a value's elements come from

// Constants are left out of account, so that `select(known, weather, -1)` is still labels.
typedef struct {
    Numbering *numbering, *rival;
    bool is_computed; // some element may be no label's code
    bool is_open;     // some come round a loop that is still being built
    Nodes pending;
} Origin;

static void found(Origin *origin, Numbering *numbering) {
    if (!numbering) origin->is_computed = true;
    if (!origin->numbering) origin->numbering = numbering;
    if (numbering && numbering != origin->numbering) origin->rival = numbering;
}

// An index below `k` is a code too.
static void found_index(const Elaborator *e, Origin *origin, Node *bound) {
    const Node *length = bare_length(bound);
    bool is_count = length->op == OP_INPUT_LENGTH && length->input.axis == input_at(e, length->input.position)->rank;
    found(origin, is_count ? numbering_at(e, length->input.position) : NULL);
}

static void follow_operands(Origin *origin, const Node *node, int from, int to) {
    for (int i = from; i < to; i++) PUSH(origin->pending, node->operands[i]);
}

static void follow_result(Origin *origin, const Node *compound, int position) {
    Op op = compound->op;
    if (op != OP_GENERATE && op != OP_IF && op != OP_FOR && op != OP_WHILE) {
        origin->is_computed = true;
        return;
    }
    PUSH(origin->pending, last_region(compound)->results.items[position]);
    if (op == OP_IF) PUSH(origin->pending, compound->compound->regions[0]->results.items[position]);
    if (op == OP_FOR || op == OP_WHILE) PUSH(origin->pending, compound->operands[position + (op == OP_FOR)]);
}

static void follow_parameter(const Elaborator *e, Origin *origin, const Node *param) {
    const Region *region = param->region;
    if (region->kind == REGION_LEVEL || (region->kind == REGION_FOR && param->position == 0))
        found_index(e, origin, region->bound);
    else if (region->owner)
        follow_result(origin, region->owner, param->position - (region->kind == REGION_FOR));
    else
        origin->is_open = true;
}

static void follow_reduction(const Elaborator *e, Origin *origin, const Node *node) {
    Reduction reduction = node->compound->reduction;
    if (reduction == REDUCE_MIN || reduction == REDUCE_MAX)
        PUSH(origin->pending, last_region(node)->results.items[0]);
    else if ((reduction == REDUCE_ARGMIN || reduction == REDUCE_ARGMAX) && node->operand_count == 1)
        found_index(e, origin, node->operands[0]);
    else
        origin->is_computed = true;
}

static void follow(const Elaborator *e, Origin *origin, const Node *node) {
    switch (node->op) {
    case OP_CONSTANT: break;
    case OP_INPUT:
        found(origin, input_at(e, node->input.position)->kind == FB_INPUT_LABELS ? numbering_at(e, node->input.position)
                                                                                 : NULL);
        break;
    case OP_NAME:
    case OP_INDEX: follow_operands(origin, node, 0, 1); break;
    case OP_CHECK: follow_operands(origin, node, 1, 2); break;
    case OP_SELECT: follow_operands(origin, node, 1, 3); break;
    case OP_STORE:
    case OP_MIN:
    case OP_MAX: follow_operands(origin, node, 0, 2); break;
    case OP_LITERAL: follow_operands(origin, node, 0, node->operand_count); break;
    case OP_SCATTER:
        PUSH(origin->pending, node->operands[node->operand_count - 1]);
        PUSH(origin->pending, last_region(node)->results.items[0]);
        break;
    case OP_RESULT: follow_result(origin, node->operands[0], node->position); break;
    case OP_PARAM: follow_parameter(e, origin, node); break;
    case OP_GROUP:
    case OP_REDUCE: follow_reduction(e, origin, node); break;
    case OP_FILTER: PUSH(origin->pending, last_region(node)->results.items[0]); break;
    case OP_SCAN:
        origin->is_computed |= node->compound->reduction != REDUCE_MIN && node->compound->reduction != REDUCE_MAX;
        follow_operands(origin, node, 1, 2);
        break;
    case OP_SORT: follow_operands(origin, node, 1, 2); break;
    case OP_ARGSORT: found_index(e, origin, node->operands[0]); break;
    default: origin->is_computed = true;
    }
}

static Origin origin_of(Elaborator *e, Value value) {
    Origin origin = {.is_computed = !e->labelling || value.node->type != FB_I64};
    Map seen = {0};
    PUSH(origin.pending, value.node);
    while (origin.pending.count && !origin.is_computed) {
        Node *node = origin.pending.items[--origin.pending.count];
        if (map_get(&seen, node)) continue;
        map_put(&seen, node, node);
        take_step(e);
        follow(e, &origin, node);
    }
    return origin;
}

static bool is_labels(const Origin *origin) {
    return origin->numbering && !origin->rival && !origin->is_computed && !origin->is_open;
}

// ---- Comparisons

static void complain_of_string(Elaborator *e, const Origin *origin, Value other, const char *text, Span span) {
    if (origin->rival && !origin->is_computed) {
        Diagnostic *error =
            complain(e, CODE_TYPE, other.span,
                     "this mixes labels of `%s` and of `%s`, so a string has no one code to compare with",
                     origin->numbering->name, origin->rival->name);
        diagnostic_help(error, "inputs with the same name after `of` share one numbering");
        return;
    }
    Diagnostic *error =
        complain(e, CODE_TYPE, span, "a string compares only with labels, but the other side is %s", describe(other));
    if (other.node->type != FB_I64) return;
    if (fb_looks_like_date(text, strlen(text)))
        diagnostic_help(error, "a date is written `date(\"%s\")`", fb_show_string(text).text);
    else if (e->labelling)
        diagnostic_help(error, "labels stay labels when they are indexed or moved about, but not through arithmetic");
    else
        diagnostic_help(error, "a column of text is declared as in `input kind: labels[n] of kinds`");
}

static Node *string_input(Elaborator *e, const char *text, const Numbering *numbering) {
    Graph *graph = e->result.program;
    PUSH(graph->inputs,
         (FbInput){
             .name = text, .type = FB_I64, .kind = FB_INPUT_STRING, .numbering = numbering ? numbering->name : NULL});
    Node *code = build_input(e->at.builder, graph->inputs.count - 1, NULL, (Nodes){0});
    node_move(code, graph->top);
    return code;
}

static Value code_of(Elaborator *e, Value string, Value other) {
    Builder *builder = e->at.builder;
    // A function that is checked on its own may be given labels for any i64.
    bool is_trial = builder->graph != e->result.program;
    if (is_trial && other.node->type == FB_I64)
        return data(e, region_param(builder, builder->graph->top, FB_I64, 0, NULL));

    const char *text = intern(string.string, strlen(string.string));
    Origin origin = origin_of(e, other);
    if (origin.is_open && !origin.is_computed) {
        Node *code = string_input(e, text, NULL);
        PUSH(e->labelling->waiting, (Waiting){other, user_span(e, string.span), code->input.position});
        return data(e, code);
    }
    if (!is_labels(&origin)) {
        complain_of_string(e, &origin, other, text, string.span);
        abandon(e);
    }
    Node *code = map_get(&origin.numbering->codes, text);
    if (!code) map_put(&origin.numbering->codes, text, code = string_input(e, text, origin.numbering));
    Value value = data(e, code);
    return reading_members(e, &value, origin.numbering);
}

void settle_comparisons(Elaborator *e) {
    if (!e->labelling || e->at.builder->region != e->result.program->top) return;
    while (e->labelling->waiting.count) {
        Waiting waiting = e->labelling->waiting.items[--e->labelling->waiting.count];
        Origin origin = origin_of(e, waiting.labels);
        FbInput *string = input_at(e, waiting.position);
        // A loop that never closed was abandoned, with an error of its own.
        if (is_labels(&origin))
            string->numbering = origin.numbering->name;
        else if (!origin.is_open)
            complain_of_string(e, &origin, waiting.labels, string->name, waiting.string_span);
    }
}

static void warn_of_two_numberings(Elaborator *e, const Value *operands) {
    if (!e->labelling || e->labelling->numberings.count < 2 || e->at.builder->graph != e->result.program) return;
    if (e->at.library_call) return;
    Origin left = origin_of(e, operands[0]);
    if (!is_labels(&left)) return;
    Origin right = origin_of(e, operands[1]);
    if (!is_labels(&right) || left.numbering == right.numbering) return;
    Diagnostic *warning =
        complain(e, CODE_NUMBERING, here(e),
                 "labels of `%s` and of `%s` are numbered apart, so this compares codes and not texts",
                 left.numbering->name, right.numbering->name);
    diagnostic_help(warning, "inputs with the same name after `of` share one numbering");
}

const Value *with_label_codes(Elaborator *e, Operator which, const Value *operands, Value room[2]) {
    if (operands[0].kind == VALUE_DATA && operands[1].kind == VALUE_DATA) warn_of_two_numberings(e, operands);
    int side = operands[1].kind == VALUE_STRING;
    Value string = operands[side], other = operands[!side];
    if (string.kind != VALUE_STRING || other.kind != VALUE_DATA) return operands;

    if (which != OPERATOR_EQUAL && which != OPERATOR_NOT_EQUAL) {
        Diagnostic *error = complain(e, CODE_TYPE, string.span, "`%s` takes no string", operator_text(which));
        if (fb_looks_like_date(string.string, strlen(string.string)))
            diagnostic_help(error, "a date is written `date(\"%s\")`", fb_show_string(string.string).text);
        else
            diagnostic_help(error, "labels compare with a string by `==` and `!=`");
        abandon(e);
    }
    room[!side] = other;
    room[side] = code_of(e, string, other);
    return room;
}
