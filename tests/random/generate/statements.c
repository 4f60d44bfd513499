// The table of statements, the declarations among them, and the expressions that hold statements. The same ones serve
// at the top level and inside comprehensions, functions and loops; only at the top do declarations carry a class.
#include "tests/random/generate/generator.h"

const char *as_statement(Generator *g, const char *text) {
    return program_add(g->program, (Piece){.text = text, .simpler = {""}, .role = "statement"});
}

const char *class_prefix(const Generator *g) {
    return g->scope.is_top ? format("%s ", fb_class_name(g->scope.class)) : "";
}

Variable *declare_value(Generator *g, Kind kind, bool is_var, Text *text) {
    const char *value = produce(g, kind), *name = new_name(g, "v"), *earlier = "";
    if (g->scope.is_top && chance(g, 12)) {
        // Its sums are healed by the declaration that follows, which is their only reader.
        earlier = format("%s_ := %s\n", name, value);
        value = format("%s_", name);
    }
    const char *type = !is_var && chance(g, 10) ? format(": %s", kind_text(kind)) : "";
    const char *line = format("%s%s%s%s%s := %s\n", earlier, class_prefix(g), is_var ? "var " : "", name, type, value);
    text_print(text, "%s", as_statement(g, line));
    Variable *variable = declare(g, name, kind);
    variable->is_var = is_var;
    return variable;
}

const char *declare_unread(Generator *g, FbClass class, const char *value) {
    Variable *result = declare(g, new_name(g, "a"), scalar_of(FB_F64));
    result->class = FB_CLASS_APPROX; // which no statement is weak enough to read
    const char *piece = program_add(g->program, (Piece){value, {"0"}, result->name});
    return as_statement(g, format("%s %s := %s\n", fb_class_name(class), result->name, piece));
}

static const char *declaration(Generator *g) {
    Text text = {0};
    declare_value(g, pick_kind(g, ANY_TYPE), false, &text);
    return text_string(&text);
}

static const char *updated_var(Generator *g) {
    Text text = {0};
    Variable *variable = declare_value(g, pick_kind(g, ANY_TYPE), true, &text);
    text_print(&text, "%s", update(g, variable));
    variable->uses = 0;
    return text_string(&text);
}

// A serial island in a replay statement. It cannot assign what is outside it, which would then be read by two classes.
static const char *exact_declaration(Generator *g) {
    if (g->scope.class != FB_CLASS_REPLAY) return NULL;
    Scope outer = g->scope;
    g->scope.class = FB_CLASS_EXACT;
    open_frame(g);
    Kind kind = pick_kind(g, FLOATS);
    const char *value = produce(g, kind);
    g->scope = outer;
    Variable *variable = declare(g, new_name(g, "v"), kind);
    variable->class = FB_CLASS_EXACT;
    return format("exact %s := %s\n", variable->name, value);
}

static const char *tuple_from_branches(Generator *g) {
    Kind first = pick_kind(g, ANY_TYPE), second = pick_kind(g, ANY_TYPE);
    const char *condition = produce(g, scalar_of(FB_BOOL)), *pairs[2];
    for (int i = 0; i < 2; i++) {
        const char *left = produce(g, first);
        pairs[i] = format("(%s, %s)", left, produce(g, second));
    }
    const char *one = declare(g, new_name(g, "v"), first)->name, *other = declare(g, new_name(g, "v"), second)->name;
    return format("%s(%s, %s) := if %s { %s } else { %s }\n", class_prefix(g), one, other, condition, pairs[0],
                  pairs[1]);
}

// A length that the data decides, for later statements to use.
static const char *computed_length(Generator *g) {
    const char *name = new_name(g, "n"), *any = produce(g, scalar_of(FB_I64));
    int least = between(g, 0, 1), period = between(g, 2, 20);
    const char *value = format("%s %% %d + %d", any, period, least);
    Length *length = duplicate(length_up_to(g, name, least, period - 1 + least), sizeof(Length));
    if (chance(g, 40)) {
        length->within = pick_length(g, scalar_of(FB_I64));
        for (int c = 0; c < CASES; c++) length->low[c] = 0, length->high[c] = length->within->high[c];
        value = format("%s %% (%s + 1)", any, length->within->text);
    }
    PUSH(g->scope.lengths, length);
    return format("%s%s := %s\n", class_prefix(g), name, value);
}

// It holds whatever the value, even that of a free sum, which therefore must not reach a var.
static const char *assertion(Generator *g) {
    Scope outer = g->scope;
    open_frame(g);
    Kind kind = pick_kind(g, NUMBERS);
    const char *value = produce(g, kind);
    g->scope = outer;
    const char *test = fb_is_float(kind.type) ? format("not (abs(%s) < 0)", value) : format("%s | 1 != 0", value);
    return format("assert %s%s\n", kind.rank ? format("all(%s)", test) : test, chance(g, 50) ? ", \"it holds\"" : "");
}

static const struct {
    int weight;
    const char *(*make)(Generator *g); // NULL if it does not apply
    bool is_only_at_top;
} STATEMENTS[] = {
    {46, declaration, false},       {16, updated_var, false},
    {14, update_any, false},        {8, declare_changed_copy, false},
    {5, declare_columns, false},    {4, declare_resized, false},
    {3, exact_declaration, false},  {2, tuple_from_branches, false},
    {4, computed_length, false},    {3, assertion, false},
    {7, declare_masked, false},     {2, declare_unique, false},
    {4, declare_few_groups, false}, {9, declare_free_operation, true},
    {5, define_function, true},
};

const char *statement(Generator *g) {
    for (;;) {
        int row = PICK_ROW(g, STATEMENTS);
        const char *text = STATEMENTS[row].is_only_at_top && !g->scope.is_top ? NULL : STATEMENTS[row].make(g);
        if (text) return as_statement(g, text);
    }
}

static int weigh_local(const Generator *g, const Variable *variable, Kind want) {
    return variable == LAST(g->scope.variables) && is_affordable(g, variable->kind) && variable->uses == 0 &&
           (variable->kind.rank <= want.rank || want.rank == 0);
}

// A value that reads the latest name if it can, since a statement that nothing reads is never compiled.
const char *final_value(Generator *g, Kind want) {
    const char *value = produce(g, want);
    Variable *local = pick_variable(g, weigh_local, want);
    if (!local) return value;
    const char *read = local->name;
    FbType type = local->kind.type;
    if (!same_shape(local->kind, last_axes(want, local->kind.rank))) {
        read = format("sum(f64(%s))", read);
        type = FB_F64;
    }
    local->uses++;
    charge(g, local->kind, 2);
    return combine(g, want.type, value, converted(read, type, want.type));
}

const char *block(Generator *g, Kind want) {
    Scope outer = g->scope;
    g->scope.is_top = false;
    Text text = {0};
    for (int count = between(g, 1, 2); count > 0; count--) text_print(&text, "%s", statement(g));
    const char *value = final_value(g, want);
    g->scope = outer;
    return format("{\n%s%s\n}", text_string(&text), value);
}

const char *conditional(Generator *g, Kind want) {
    Scope outer = g->scope;
    const char *condition = NULL;
    const Length *length = pick_length(g, scalar_of(FB_I64));
    if (!is_filled(g, length) && chance(g, 50)) {
        condition = format("%s > 0", length->text);
        PUSH(g->scope.filled, length);
    } else {
        condition = produce(g, scalar_of(FB_BOOL));
    }
    const char *taken = produce(g, want);
    g->scope = outer;
    return format("(if %s { %s } else { %s })", condition, taken, produce(g, want));
}

const char *carried_value(Generator *g, Kind want) {
    Scope outer = g->scope;
    g->scope.is_top = false;
    Text text = {0};
    Variable *variable = declare_value(g, want, true, &text);
    const char *change = chance(g, 60) ? loop_over(g, variable) : update(g, variable);
    g->scope = outer;
    return format("{\n%s%s%s\n}", text_string(&text), change, variable->name);
}
