// The trees that well-formed programs give: precedence, each construct, the newline rules, spans and literals.
#include "tests/unit/frontend_harness.h"

static Module *module_of(const char *text) {
    Diagnostics diagnostics = {0};
    Module *module = parse(&diagnostics, test_source(text));
    cr_assert(module, "%s", brief_errors(&diagnostics));
    return module;
}

static const Expr *value_of(const char *text) {
    return module_of(format("_ := %s", text))->statements.items[0]->declare.value;
}

static const char *expression(const char *text) {
    const char *shape = module_shape(module_of(format("_ := %s", text))) + strlen("(let _ ");
    return format("%.*s", (int)strlen(shape) - 1, shape);
}

Test(grammar, precedence) {
    EXPECT_TEXT(expression("a or b and not c == d .. e | f ^ g & h << i + j * -k ** l"),
                "(or a (and b (not (== c (.. d (| e (^ f (& g (<< h (+ i (* j (- (** k l)))))))))))))");
    EXPECT_TEXT(expression("~a ** b * c - d >> e & f ^ g | h .. i >= j and k or l"),
                "(or (and (>= (.. (| (^ (& (>> (- (* (~ (** a b)) c) d) e) f) g) h) i) j) k) l)");
    EXPECT_TEXT(expression("not a and b"), "(and (not a) b)");
    EXPECT_TEXT(expression("(a + b) * c"), "(* (+ a b) c)");
    EXPECT_TEXT(expression("(a < b) != (c <= d)"), "(!= (< a b) (<= c d))");
    EXPECT_TEXT(expression("-f(x)[0]"), "(- (index (call f x) 0))");
}

Test(grammar, grouping) {
    EXPECT_TEXT(expression("a - b + c"), "(+ (- a b) c)");
    EXPECT_TEXT(expression("a * b / c // d % e @ f"), "(@ (% (// (/ (* a b) c) d) e) f)");
    EXPECT_TEXT(expression("a ** b ** c"), "(** a (** b c))");
    EXPECT_TEXT(expression("x ** -1 * 2"), "(* (** x (- 1)) 2)");
    EXPECT_TEXT(expression("a @blessed"), "(@ a blessed)");
}

Test(grammar, ranges_are_not_floats) {
    EXPECT_TEXT(expression("0..n"), "(.. 0 n)");
    EXPECT_TEXT(expression("1..2"), "(.. 1 2)");
    EXPECT_TEXT(expression("1.5..2e1"), "(.. 1.5f 20f)");
    EXPECT_TEXT(expression("0xe..0x1e+2"), "(.. 14 (+ 30 2))");
}

Test(grammar, lists) {
    EXPECT_TEXT(expression("[]"), "(array)");
    EXPECT_TEXT(expression("[1, [2],]"), "(array 1 (array 2))");
    EXPECT_TEXT(expression("(a, (b, c),)"), "(tuple a (tuple b c))");
    EXPECT_TEXT(expression("[i * j for i in a, j in 0..i,]"), "(each i:a j:(.. 0 i) (* i j))");
    EXPECT_TEXT(expression("f()(x, axis: -1,)"), "(call (call f) x axis:(- 1))");
}

Test(grammar, subscripts) {
    EXPECT_TEXT(expression("a[i, j,][k]"), "(index (index a i j) k)");
    EXPECT_TEXT(expression("a[:, 1:, :2, 1:2]"), "(index a _:_:_ 1:_:_ _:2:_ 1:2:_)");
    EXPECT_TEXT(expression("a[::2, i:j:k]"), "(index a _:_:2 i:j:k)");
}

Test(grammar, lambdas_reach_right) {
    EXPECT_TEXT(expression("fn(x) := x + 1 or y"), "(fn (x) (or (+ x 1) y))");
    EXPECT_TEXT(expression("f(fn(a, b := 2) := fn() := a, x)"), "(call f (fn (a, b=2) (fn () a)) x)");
    EXPECT_TEXT(expression("1 + fn(x) := x * 2"), "(+ 1 (fn (x) (* x 2)))");
}

Test(grammar, blocks_and_ifs) {
    EXPECT_TEXT(expression("{}"), "{_}");
    EXPECT_TEXT(expression("{ a := 1; a; }"), "{(let a 1) a}");
    EXPECT_TEXT(expression("{ a := 1 }"), "{(let a 1) _}");
    EXPECT_TEXT(expression("if c { 1 } else { 2 } + 1"), "(+ (if c {1} {2}) 1)");
    EXPECT_TEXT(expression("{ if c { 1 } else { 2 } - 1 }"), "{(- (if c {1} {2}) 1)}");
    EXPECT_TEXT(expression("if a { 1 } else if b { 2 } else { 3 } * 4"), "(* (if a {1} (if b {2} {3})) 4)");
    EXPECT_TEXT(expression("{ if a { x = 1 }; if b { x = 2 } }"),
                "{(do (if a {(assign = x 1) _} _)) (if b {(assign = x 2) _} _)}");
}

Test(grammar, items) {
    EXPECT_TEXT(parsed(""), "");
    EXPECT_TEXT(parsed("input x: f64[n, 2 * n,] := y"), "(input x:f64[n][(* 2 n)] y)");
    EXPECT_TEXT(parsed("input w: labels[n] of k"), "(input w:labels[n]/k _)");
    EXPECT_TEXT(parsed("source x: f64[n] from \"a.csv\""), "(source x:f64[n] \"a.csv\" _)");
    EXPECT_TEXT(parsed("@bless source x: u8 from \"a\""), "(blessed x:u8 \"a\" _)");
    EXPECT_TEXT(parsed("@bless(\"sha256:00\") source x: u8 from \"a\""), "(blessed x:u8 \"a\" \"sha256:00\")");
    EXPECT_TEXT(parsed("output a; replay output b, c,"), "(output a) (replay output b c)");
}

Test(grammar, functions) {
    EXPECT_TEXT(parsed("fn f() := 1"), "(fn f() 1)");
    EXPECT_TEXT(parsed("fn f(exact a: T[n] := b, c,) -> replay T[n] := a"), "(fn f(exact a:T[n]=b, c):T[n] replay a)");
    EXPECT_TEXT(parsed("fn f(a) -> approx := a"), "(fn f(a) approx a)");
    EXPECT_TEXT(parsed("fn f(a) -> f32 := a"), "(fn f(a):f32 a)");
    EXPECT_TEXT(parsed("fn f(a) -> := a"), "(fn f(a) a)");
}

Test(grammar, statements) {
    EXPECT_TEXT(parsed("(a, (_, c)): f64 := t"), "(let <a <_ c>>:f64 t)");
    EXPECT_TEXT(parsed("exact var (a, b,) := t; approx c: f32 := 1"), "(exact var <a b> t) (approx let c:f32 1)");
    EXPECT_TEXT(parsed("a += 1; a -= 1; (a, b) *= 2"), "(assign + a 1) (assign - a 1) (assign * <a b> 2)");
    EXPECT_TEXT(parsed("a[i, 1:] /= 2; a[0] = 1"), "(update / (index a i 1:_:_) 2) (update = (index a 0) 1)");
    EXPECT_TEXT(parsed("for i in x { while c {} }"), "(for i x {(while c {_}) _})");
    EXPECT_TEXT(parsed("if c {}"), "(do (if c {_} _))");
    EXPECT_TEXT(parsed("assert a; assert b, \"why\""), "(assert a _) (assert b \"why\")");
}

Test(grammar, from_and_of_are_names) {
    EXPECT_TEXT(parsed("source from: of[of] of from from \"a\""), "(source from:of[of]/from \"a\" _)");
    EXPECT_TEXT(parsed("of := f(from: from)"), "(let of (call f from:from))");
}

Test(grammar, newlines_that_continue) {
    EXPECT_TEXT(parsed("a := (1\n+ f(\n2\n)\n) + [\n3\n]"), "(let a (+ (+ 1 (call f 2)) (array 3)))");
    EXPECT_TEXT(parsed("a :=\n\n1 - # why\n2 and\n3"), "(let a (and (- 1 2) 3))");
    EXPECT_TEXT(parsed("a =\n1\na +=\n2\noutput a,\nb"), "(assign = a 1) (assign + a 2) (output a b)");
    EXPECT_TEXT(parsed("@bless\nsource x: u8 from \"a\""), "(blessed x:u8 \"a\" _)");
    EXPECT_TEXT(parsed("@bless(\"d\")\n\nsource x: u8 from \"a\""), "(blessed x:u8 \"a\" \"d\")");
    EXPECT_TEXT(parsed("if a {\n}\n\n# why\nelse {\n}"), "(do (if a {_} {_}))");
}

Test(grammar, newlines_that_end) {
    EXPECT_TEXT(parsed("a := b\n(c, d) := e"), "(let a b) (let <c d> e)");
    EXPECT_TEXT(parsed("a := f({\nb := 1\n-b\n}\n)"), "(let a (call f {(let b 1) (- b)}))");
    EXPECT_TEXT(parsed("\ufeffa := 1\r\n\r\n;;b := 2 # last"), "(let a 1) (let b 2)");
    EXPECT_TEXT(parsed("a := -\n  1"), "1:7 syntax: expected an expression, found the end of the line");
    EXPECT_TEXT(parsed("a := not\n  b"), "1:9 syntax: expected an expression, found the end of the line");
}

Test(grammar, spans) {
    const Expr *product = value_of("(a + b) * f(x)[1:, :]");
    EXPECT_TEXT(span_text(product->span), "(a + b) * f(x)[1:, :]");
    EXPECT_TEXT(span_text(product->binary.left->span), "(a + b)");
    EXPECT_TEXT(span_text(product->binary.right->index.array->span), "f(x)");
    EXPECT_TEXT(span_text(product->binary.right->index.subscripts.items[0].span), "1:");
    EXPECT_TEXT(span_text(value_of("(a)")->name.span), "a");
    EXPECT_TEXT(span_text(value_of("if a {} else if b {} else {}")->branch.otherwise->span), "if b {} else {}");

    Statements statements = module_of(" exact var x: u8[2] := 1 # c\nfn f() -> replay T[n] := 1")->statements;
    EXPECT_TEXT(span_text(statements.items[0]->span), "exact var x: u8[2] := 1");
    EXPECT_TEXT(span_text(statements.items[0]->class_span), "exact");
    EXPECT_TEXT(span_text(statements.items[0]->declare.type->span), "u8[2]");
    EXPECT_TEXT(span_text(statements.items[1]->function->result_span), "replay T[n]");
}

Test(grammar, integers) {
    cr_expect_eq(value_of("1_000")->integer, 1000);
    cr_expect_eq(value_of("0XfF_00")->integer, 0xff00);
    cr_expect_eq(value_of("18446744073709551615")->integer, UINT64_MAX);
}

Test(grammar, floats_round_correctly) {
    cr_expect_eq(value_of("0x1.8p3")->real, 12.0);
    cr_expect_eq(value_of("1_0.2_5E-1")->real, 1.025);
    cr_expect_eq(value_of("9007199254740993.0")->real, 0x1p53); // a tie goes to even
    cr_expect_eq(value_of("9007199254740993.000000000000000000000000000001")->real, 0x1p53 + 2);
    cr_expect_eq(value_of("2.5e-324")->real, 0x1p-1074);
    cr_expect_eq(value_of("1.7976931348623158e308")->real, 0x1.fffffffffffffp1023);
    cr_expect_eq(value_of("0.0_0e-999")->real, 0.0);
}

Test(grammar, strings) { EXPECT_TEXT(value_of("\"\\\"é\\\\ # \\n\\t\\r\"")->string, "\"é\\ # \n\t\r"); }
