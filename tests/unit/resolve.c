// Which declaration each name is bound to, and what is said when there is none.
#include "typecheck/resolve.h"
#include "support/memory.h"
#include "tests/unit/frontend_harness.h"

TestSuite(resolve, .init = enter_scratch_folder, .fini = leave_scratch_folder, .timeout = 60);

static const char *const BUILTINS[] = {"sum", "len", "_raw"};
static const char PRELUDE[] = "_half := 0.5\n"
                              "fn mean(x: Float[n]) -> Float := _raw(sum(x)) / Float(n) + _half\n"
                              "pi := 3.14\n";
enum { PRELUDE_SLOTS = 3 };

typedef struct {
    Diagnostics diagnostics;
    Statement **statements;
    int slot_count;
} Resolved;

static Resolved resolve_text(const char *text) {
    Resolved resolved = {0};
    Source *prelude = source_new("prelude", PRELUDE, sizeof PRELUDE - 1);
    prelude->is_prelude = true;
    Module *library = parse(&resolved.diagnostics, prelude), *module = parse(&resolved.diagnostics, test_source(text));
    REQUIRE(library && module);
    resolved.slot_count = resolve(&resolved.diagnostics, (BuiltinNames){BUILTINS, COUNT_OF(BUILTINS)}, library, module);
    resolved.statements = module->statements.items;
    return resolved;
}

static const char *errors(const char *text) {
    Resolved resolved = resolve_text(text);
    return brief_errors(&resolved.diagnostics);
}

static Statement **statements_of(const char *text) {
    Resolved resolved = resolve_text(text);
    EXPECT_TEXT(brief_errors(&resolved.diagnostics), "");
    return resolved.statements;
}

static const char *place_of(const Expr *name) { return span_place(name->name.symbol->span); }

static const char *names_of(Symbols symbols) {
    Text text = {0};
    for (int i = 0; i < symbols.count; i++) text_print(&text, "%s", symbols.items[i]->name);
    return text_string(&text);
}

// A letter for the element and for each length: `b` where it binds.
static const char *binders(const TypeSyntax *type) {
    Text text = {0};
    text_print(&text, "%s ", type->binds ? "b" : "-");
    for (int i = 0; i < type->lengths.count; i++) text_print(&text, "%s", type->lengths.items[i].binds ? "b" : "-");
    return text_string(&text);
}

Test(resolve, a_value_is_resolved_before_its_name_is_bound) {
    Statement **s = statements_of("x := 1\nmean := mean(x)\ny := { x := x; x }\nz := (x, mean)");
    EXPECT_TEXT(place_of(s[1]->declare.value->call.callee), "prelude:2:4");
    const Expr *block = s[2]->declare.value;
    EXPECT_TEXT(place_of(block->block.statements.items[0]->declare.value), "t.fb:1:1");
    EXPECT_TEXT(place_of(block->block.value), "t.fb:3:8");
    EXPECT_TEXT(place_of(s[3]->declare.value->items.items[0]), "t.fb:1:1");
    EXPECT_TEXT(place_of(s[3]->declare.value->items.items[1]), "t.fb:2:1");
}

Test(resolve, builtins_and_types_carry_their_numbers) {
    Statement **s = statements_of("a := len\nb := u8\nf32 := 1\nc: f32 := f32");
    const Symbol *len = s[0]->declare.value->name.symbol, *u8 = s[1]->declare.value->name.symbol;
    cr_expect(len->kind == SYMBOL_BUILTIN && len->slot == 1);
    cr_expect(u8->kind == SYMBOL_TYPE && u8->slot == FB_U8);
    cr_expect_eq(s[3]->declare.type->element.symbol->kind, SYMBOL_TYPE);
    cr_expect_eq(s[3]->declare.value->name.symbol->kind, SYMBOL_VALUE);
}

Test(resolve, slots_and_levels) {
    Resolved resolved = resolve_text("replay var (a, _) := 1\n"
                                     "fn f(v: T[n]) := { for i in v {}; fn(w) := [w for i in v] }\n"
                                     "for j in a { b := j }");
    cr_expect_eq(resolved.slot_count, PRELUDE_SLOTS + 4);
    const Pattern *pattern = resolved.statements[0]->declare.pattern;
    const Symbol *a = pattern->parts.items[0]->name.symbol;
    cr_expect(a->kind == SYMBOL_VAR && a->level == 0 && a->slot == PRELUDE_SLOTS);
    cr_expect_null(pattern->parts.items[1]->name.symbol);

    const FunctionSyntax *f = resolved.statements[1]->function, *lambda = f->body->block.value->lambda;
    cr_expect(f->name.symbol->kind == SYMBOL_FUNCTION && f->name.symbol->level == 0);
    cr_expect(f->level == 1 && f->slot_count == 4);
    cr_expect(lambda->level == 2 && lambda->slot_count == 2);
    cr_expect_eq(lambda->parameters.items[0].name.symbol->level, 2);
    cr_expect(a->is_read && !f->name.symbol->is_read);
}

Test(resolve, parameter_types_bind) {
    Statement **s = statements_of("n := 1\nfn f(k, a: T[n, n, k, _, n + 1], b: T[n, m]) -> T[m, _] := { k := 1; k }");
    const FunctionSyntax *f = s[1]->function;
    EXPECT_TEXT(binders(f->parameters.items[1].type), "b b--b-");
    EXPECT_TEXT(binders(f->parameters.items[2].type), "- -b");
    EXPECT_TEXT(binders(f->result_type), "- -b");
    EXPECT_TEXT(place_of(f->parameters.items[2].type->lengths.items[0].expr), "t.fb:2:14");
    cr_expect_eq(f->result_type->element.symbol->kind, SYMBOL_TYPE_VARIABLE);
    cr_expect_null(f->result_type->lengths.items[1].expr->name.symbol);
}

Test(resolve, a_lambda_keeps_outer_type_variables_but_not_lengths) {
    Statement **s = statements_of("fn f(a: T[n]) := { T := 1; fn(b: T[n]) := b }");
    const TypeSyntax *type = s[0]->function->body->block.value->lambda->parameters.items[0].type;
    EXPECT_TEXT(binders(type), "- b");
    cr_expect_eq(type->element.symbol->kind, SYMBOL_TYPE_VARIABLE);
}

Test(resolve, input_types_bind_what_the_program_has_not_declared) {
    write_scratch_file("a.fb", "width := 2");
    Statement **s =
        statements_of("import \"a.fb\"\nk := 3\ninput a: f64[n, k, len, n, width]\nsource b: u8[n, m] from \"b\"");
    EXPECT_TEXT(binders(s[2]->input.type), "- b-b--");
    EXPECT_TEXT(binders(s[3]->input.type), "- -b");
}

Test(resolve, loops_list_the_outer_vars_that_they_assign) {
    Statement **s = statements_of("var (a, b, c, d, e) := 0\n"
                                  "for i in { e = 1; e } {\n"
                                  "  var t := 0\n"
                                  "  a[i] = 1\n"
                                  "  while { c += 1; c } { b[0] = 1; b[1] = 1; (a, t, _) = d }\n"
                                  "  c[0] = 1\n"
                                  "}");
    const Statement *outer = s[1], *inner = outer->loop.body->block.statements.items[2];
    EXPECT_TEXT(names_of(outer->loop.rebound), "ac");
    EXPECT_TEXT(names_of(outer->loop.updated), "b");
    EXPECT_TEXT(names_of(inner->loop.rebound), "cat");
    EXPECT_TEXT(names_of(inner->loop.updated), "b");
}

Test(resolve, unknown_names) {
    EXPECT_TEXT(errors("total := 1\ny := totl + totl"), "2:6 name: `totl` is not declared | did you mean `total`?");
    EXPECT_TEXT(errors("y := maen(1) + q"), "1:6 name: `maen` is not declared | did you mean `mean`?\n"
                                            "1:16 name: `q` is not declared");
    EXPECT_TEXT(errors("y := float(1)"), "1:6 name: `float` is not declared | did you mean `f64`?");
    EXPECT_TEXT(errors("for i in 0..2 { inner := i }\ny := inner"), "2:6 name: `inner` is not declared");
    EXPECT_TEXT(errors("y := _half"), "1:6 name: `_half` is not declared");
    EXPECT_TEXT(errors("y := _raw"), "1:6 name: `_raw` is not declared");
    EXPECT_TEXT(errors("y := sum(1, nowhere: 2)"), "");
    EXPECT_TEXT(
        errors("y = 1\noutput y"),
        "1:1 name: `y` is not declared | declare it with `y := ...`, or with `var y := ...` to assign it later");
}

Test(resolve, declared_before_use) {
    EXPECT_TEXT(errors("fn f(v) := f(v)"),
                "1:12 name: `f` cannot use itself: functions do not recurse | use `for` or `while`, with a `var`");
    EXPECT_TEXT(errors("f := fn(v) := { f(v) }"),
                "1:17 name: `f` cannot use itself: functions do not recurse | use `for` or `while`, with a `var`");
    EXPECT_TEXT(errors("x := x + 1"), "1:6 name: `x` is used in its own declaration");
    EXPECT_TEXT(errors("input x: f64[n] := n"), "1:20 name: `n` is used in its own declaration");
    EXPECT_TEXT(
        errors("fn f(v) := { g(v) }\nfn g(v) := v"),
        "1:14 name: `g` is used before it is declared [2:4 declared here] | move the declaration above its first use");
    EXPECT_TEXT(errors("fn f(a, b := a, c := d, d := 1) := a"), "1:22 name: `d` is not declared");
    EXPECT_TEXT(errors("y := [j for i in j, j in i]"), "1:18 name: `j` is not declared");
}

Test(resolve, declared_once) {
    EXPECT_TEXT(errors("x := 1\nx := 2"), "2:1 name: `x` is declared twice [1:1 first declared here] | choose another "
                                          "name, or declare it with `var` and assign it with `=`");
    EXPECT_TEXT(errors("fn f(a: f64[n], n) := a"),
                "1:17 name: `n` is declared twice [1:13 first declared here] | choose another name");
    EXPECT_TEXT(errors("_ := 1; (_, _) := 2; fn f(_, _) := 1; for i in 1 { i := i }"), "");
}

Test(resolve, discards) {
    EXPECT_TEXT(errors("_ := 1\ny := _"), "2:6 name: `_` discards a value, and cannot be read");
    EXPECT_TEXT(errors("_ += 1"), "1:1 name: `_` discards a value, and cannot be read");
    EXPECT_TEXT(errors("input _: f64"), "1:7 name: an input cannot be called `_`");
}

Test(resolve, unknown_types) {
    EXPECT_TEXT(errors("fn f(a: f46) := a"), "1:9 name: `f46` is not a type | did you mean `f64`?");
    EXPECT_TEXT(errors("fn f(a: float32) := a"), "1:9 name: `float32` is not a type | did you mean `f32`?");
    EXPECT_TEXT(errors("fn f(a: int) := a"), "1:9 name: `int` is not a type | did you mean `i64`?");
    EXPECT_TEXT(errors("fn f(a: Float) := a"), "1:9 name: `Float` is not a type | did you mean `f64`?");
    EXPECT_TEXT(errors("fn f(a: T1, b: Key, c: u) := a"), "");
    EXPECT_TEXT(errors("input x: T"),
                "1:10 name: `T` is not a type | the types are bool, i8, i16, i32, i64, u8, u16, u32, u64, f32 and f64");
    EXPECT_TEXT(errors("input x: labels[n] of k\ny := k + n"), "");
    EXPECT_TEXT(errors("fn f(d: date) := d"),
                "1:9 type: the type `date` is only for inputs and sources | its values are `i64`, so write that here");
    EXPECT_TEXT(errors("input x: f64[n] of k"), "1:20 type: only the type `labels` takes `of`");
    EXPECT_TEXT(errors("x: f64[n] := 1"), "1:8 name: `n` is not declared");
}

Test(resolve, assignments) {
    EXPECT_TEXT(errors("x := 1\nx[0] = 2"), "2:1 type: `x` is not a `var`, so it cannot be assigned [1:1 declared "
                                            "here] | write `var` before its declaration, on line 1");
    EXPECT_TEXT(errors("fn f(v) := { v += 1 }"), "1:14 type: `v` is not a `var`, so it cannot be assigned [1:6 "
                                                 "declared here] | work on a copy: `var copy := v`");
    EXPECT_TEXT(errors("mean = 1"), "1:1 type: `mean` is not a `var`, so it cannot be assigned | to declare a `mean` "
                                    "of your own, write `mean := ...`");
    EXPECT_TEXT(errors("var t := 0\nfn f() := { t = 1 }"),
                "2:13 type: `t` is declared outside this function, so it cannot be assigned here [1:5 declared here] | "
                "return the new value, and assign it where the function is called");
    EXPECT_TEXT(errors("var t := 0\ny := [{ t = i } for i in t]"),
                "2:9 type: `t` is declared outside this comprehension, so it cannot be assigned here [1:5 declared "
                "here] | use a `for` loop, or reduce the comprehension's result");
    EXPECT_TEXT(errors("y := [{ var t := 0; if i { t = 1 }; t } for i in 0..2]"), "");
}

Test(resolve, outputs) {
    EXPECT_TEXT(errors("x := 1\noutput x\noutput x"), "3:8 name: `x` is output twice [2:8 first output here]");
    EXPECT_TEXT(
        errors("output mean"),
        "1:8 type: `mean` is a function, so it cannot be an output | `output` names declared scalars and arrays");
    EXPECT_TEXT(errors("input x: u8[n]; var y := 1; output x, y, n, pi"), "");
}

Test(resolve, imports_bring_in_public_functions_and_constants) {
    write_scratch_file("deep.fb", "deepest := 1");
    write_scratch_file("a.fb",
                       "import \"deep.fb\"\n_hidden := deepest\nvar state := 1\nfn area(r) := _hidden\npi := 3\n"
                       "output nothing");
    Statement **s = statements_of("import \"a.fb\"\ny := (area, pi)\narea := 1\nz := area");
    EXPECT_TEXT(place_of(s[1]->declare.value->items.items[0]), "a.fb:4:4");
    EXPECT_TEXT(place_of(s[1]->declare.value->items.items[1]), "a.fb:5:1");
    EXPECT_TEXT(place_of(s[3]->declare.value), "t.fb:3:1");

    const char *help = "`import` leaves out each `var`, and each name that starts with `_`";
    EXPECT_TEXT(errors("import \"a.fb\"\ny := _hidden"),
                format("2:6 name: `_hidden` is private to a.fb [a.fb:2:1 declared here] | %s", help));
    EXPECT_TEXT(errors("import \"a.fb\"\ny := state"),
                format("2:6 name: `state` is private to a.fb [a.fb:3:5 declared here] | %s", help));
    EXPECT_TEXT(errors("import \"a.fb\"\ny := deepest"), "2:6 name: `deepest` is not declared");
    EXPECT_TEXT(
        errors("y := area\nimport \"a.fb\""),
        "1:6 name: `area` is used before it is imported [2:1 imported here] | move the import above its first use");
}

Test(resolve, an_imported_file_does_not_see_its_importer) {
    write_scratch_file("a.fb", "y := x");
    EXPECT_TEXT(errors("x := 1\nimport \"a.fb\""), "a.fb:1:6 name: `x` is not declared");
}

Test(resolve, a_module_is_resolved_once) {
    write_scratch_file("base.fb", "k := 1");
    write_scratch_file("a.fb", "import \"base.fb\"");
    Resolved resolved = resolve_text("import \"a.fb\"\nimport \"base.fb\"\nimport \"./base.fb\"\ny := k");
    EXPECT_TEXT(brief_errors(&resolved.diagnostics), "");
    cr_expect_eq(resolved.slot_count, PRELUDE_SLOTS + 2);
}

Test(resolve, two_imports_clash_only_where_the_name_is_used) {
    write_scratch_file("a.fb", "k := 1");
    write_scratch_file("b.fb", "k := 2");
    EXPECT_TEXT(errors("import \"a.fb\"\nimport \"b.fb\"\nk := 3\ny := k"), "");
    EXPECT_TEXT(errors("import \"a.fb\"\nimport \"b.fb\"\ny := k"),
                "3:6 name: `k` comes from two imports [1:1 from this one] [2:1 and from this one] | rename it in one "
                "of those files");
}

Test(resolve, a_file_with_an_input_cannot_be_imported) {
    write_scratch_file("a.fb", "input x: f64");
    EXPECT_TEXT(errors("import \"a.fb\"\ny := x"),
                "1:1 type: \"a.fb\" has an `input`, so it cannot be imported [a.fb:1:7 declared here] | move the "
                "functions to a file of their own, and pass the data as arguments");
}

Test(resolve, assigning_a_var_does_not_read_it) {
    Statement **s = statements_of("var a := [1]\nvar b := 0\na[b] += 1\na += 1\na = [2]");
    cr_expect(!s[0]->declare.pattern->name.symbol->is_read);
    cr_expect(s[1]->declare.pattern->name.symbol->is_read);
}

Test(resolve, an_import_is_read_through_the_names_that_it_brings) {
    write_scratch_file("a.fb", "one := 1");
    write_scratch_file("b.fb", "two := 2\nfour := two + two");
    Statement **s = statements_of("import \"a.fb\"\nimport \"b.fb\"\nimport \"a.fb\"\ny := one");
    cr_expect(s[0]->import.is_read && !s[1]->import.is_read && !s[2]->import.is_read);
}

// Quadratic work would run into the suite's timeout, and recursion down the chain would overflow the stack.
Test(resolve, large_programs) {
    enum { NAMES = 50000 };
    Text text = {0};
    for (int i = 0; i < NAMES; i++) text_print(&text, "name%d := unknown%d\n", i, i);
    Resolved resolved = resolve_text(text_string(&text));
    cr_expect_eq(resolved.slot_count, PRELUDE_SLOTS + NAMES);
    cr_expect_eq(resolved.diagnostics.list.count, MAX_ERRORS);
    EXPECT_TEXT(errors(format("y := q%s", repeated(" + pi", 300000, "", ""))), "1:6 name: `q` is not declared");
}
