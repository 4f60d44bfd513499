"""`floatyboat explain` from end to end. Pictures are read back through Graphviz itself."""
import json
import os
import platform
import re
import subprocess
import unittest
from xml.etree import ElementTree

from test_commands import HANG_SECONDS, ROOT, CommandTest

X = "input x: f64[n]\n"
MANUAL = (ROOT / "docs/explain.md").read_text()
STATS = re.search(r"```floatyboat\n(.*?)```", MANUAL, re.DOTALL)[1]
REJECTED = STATS.replace("output spread", "output centre, spread")
SVG = "{http://www.w3.org/2000/svg}"


def graphviz(form, source):
    done = subprocess.run(["dot", f"-T{form}"], input=source, capture_output=True, encoding="utf-8",
                          timeout=HANG_SECONDS, check=True)
    assert not done.stderr, done.stderr
    return done.stdout


def drawn(svg):
    """The lines of each node's label, and the edges with their widths. Neither depends on fonts or layout."""
    groups = list(ElementTree.fromstring(svg).iter(f"{SVG}g"))
    nodes = {group.findtext(f"{SVG}title"): [text.text for text in group.iter(f"{SVG}text")]
             for group in groups if group.get("class") == "node"}
    edges = {tuple(group.findtext(f"{SVG}title").split("->")): group.find(f"{SVG}path").get("stroke-width", "1")
             for group in groups if group.get("class") == "edge"}
    return nodes, edges


class ExplainTest(CommandTest):
    def output(self, program, more="", status=0):
        self.write("stats.fb", program)
        done = self.call(f"explain stats.fb {more}")
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual("error[" in done.stderr, status != 0, done.stderr)
        return done.stdout

    def explain(self, program, more="", status=0):
        return json.loads(self.output(program, f"{more} --format json", status))

    def values(self, program, *fields, more="", status=0):
        """Of each row but the outputs: its name and those fields."""
        return [(value["name"], *(value[field] for field in fields))
                for value in self.explain(program, more, status)["values"] if value["kind"] != "output"]

    def reasons(self, program, more="", status=0):
        return [(operation["order"], operation["reason"], *(asker["name"] for asker in operation["by"]))
                for operation in self.explain(X + program, more, status)["operations"]]

    def arrows(self, program, more="", status=0):
        """Between titles, with their widths."""
        nodes, edges = drawn(self.output(program, f"{more} --format svg", status))
        return {(nodes[tail][0], nodes[head][0]): width for (tail, head), width in edges.items()}


class Values(ExplainTest):
    def test_types_have_the_programs_names_for_lengths(self):
        types = dict(self.values("""input a: f32[n, 3]
            input k: i64
            columns := sum(a, axis: 0)
            tail := a[1:]
            longer := zeros(2 * n + k + 1)
            either := if k > 0 { longer } else { ones(4) }
            var steady := longer
            var shrinking := longer
            for i in 0..k { steady = steady * 2; shrinking = shrinking[1:] }
            output columns, tail, either, steady, shrinking""", "type"))
        self.assertEqual(types, {
            "a": "f32[n, 3]", "n": "i64", "k": "i64", "columns": "f32[3]", "tail": "f32[n - 1, 3]",
            "longer": "f64[2 * n + k + 1]", "either": "f64[?]", "steady": "f64[2 * n + k + 1]", "shrinking": "f64[?]"})

    def test_the_class_is_inferred_and_the_demand_is_written(self):
        program = X + "approx top := max(x)\nreplay s := sum(x)\nvar v := 0.0\nv += sum(x)\noutput top, s, v"
        self.assertEqual(self.values(program, "class", "demand", "met")[2:], [
            ("top", "exact", "approx", True), ("s", "replay", "replay", True), ("v", "approx", None, None)])

    def test_each_part_of_a_tuple_has_its_own_class(self):
        program = X + "var pair := (0.0, 0)\nfor v in x { pair += (sum(x), 1) }\n(a, b) := pair\noutput a, b"
        self.assertEqual(self.values(program, "part", "type", "class")[2:4],
                         [("pair", 1, "f64", "approx"), ("pair", 2, "i64", "exact")])

    def test_expansions_are_merged_only_where_they_agree(self):
        program = X + """fn f(v) := { inner := sum(v); inner * 2 }
            replay a := f(x)
            replay b := f(x + 1)
            exact c := f(x)
            output a, b, c"""
        self.assertEqual(self.values(program, "function", "class", "count")[2:4],
                         [("inner", "f", "replay", 2), ("inner", "f", "exact", 1)])
        self.assertRegex(self.output(program), r"inner +f64 +replay +for `a` and 1 more\n.*inner +f64 +exact +for `c`")

    def test_grounding_is_shown_where_it_is_lacking(self):
        program = """source loose: f64[m] from "a.csv"
            @bless source firm: f64[n] from "a.csv"
            a := max(loose)
            b := max(firm)
            c := a + clock()
            output b, c"""
        self.assertEqual(dict(self.values(program, "ungrounded")), {
            "loose": "source", "m": "source", "firm": None, "n": None, "a": "source", "b": None, "c": "moment"})
        self.assertRegex(self.output(program), r" a .*ungrounded: reads an unblessed source")

    def test_an_import_is_placed_in_its_own_file(self):
        self.write("library.fb", "fn total(v) := {\n  s := sum(v)\n  s\n}\n")
        text = self.output('import "library.fb"\n' + X + "replay t := total(x)\noutput t")
        self.assertRegex(text, r"library.fb:2:8 +total +sum\(v\) +tree +demanded by `replay t` \(3:8\)")


class Reasons(ExplainTest):
    def test_an_operation_in_the_right_hand_side_is_demanded(self):
        for program in ["replay r := sum(x) + 1",
                        "replay r := { s := sum(x); s * 2 }",
                        "fn f(v) := { s := sum(v); s * 2 }\nreplay r := f(x)",
                        "fn f(v) := v * 2\nreplay r := f(sum(x))",
                        "replay r := reduce(fn(a, b) := a + b, x)",
                        "replay var r := 0.0\nfor i in 0..n { r += sum(x * i) }"]:
            self.assertEqual(self.reasons(program + "\noutput r"), [("tree", "demanded", "r")], program)

    def test_an_operation_outside_it_is_healed(self):
        for program in ["s := sum(x)\nreplay r := s + 1",
                        "fn f(v) := sum(v)\ns := f(x)\nreplay r := s",
                        "s := sum(x)\nfn f(v) := v + s\nreplay r := f(1)",
                        "fn f(v) := { replay r := v * 2; r }\nfn g() := f(sum(x))\nr := g()",
                        "replay var r := 0.0\nif sum(x) > 0 { r = 1 }",
                        "replay var r := 0.0\nfor v in x * sum(x) { r += v }"]:
            self.assertEqual(self.reasons(program + "\noutput r"), [("tree", "healed", "r")], program)

    def test_parameters_and_results_have_right_hand_sides(self):
        self.assertEqual(self.reasons("fn f(exact p) := p\ns := sum(x)\nr := f(s + sum(x))\noutput r"),
                         [("serial", "healed", "p"), ("serial", "demanded", "p")])
        self.assertEqual(self.reasons("fn f(p) -> exact := p + sum(x)\nr := f(sum(x))\noutput r"),
                         [("serial", "demanded", "f"), ("serial", "healed", "f")])

    def test_a_demand_on_an_output_heals(self):
        self.assertEqual(self.reasons("s := sum(x)\nexact output s"), [("serial", "healed", "s")])
        self.assertIn("healed by `--require replay` on `output s` (3:8)",
                      self.output(X + "s := sum(x)\noutput s", "--require replay"))

    def test_what_is_not_strengthened_is_not_healed(self):
        self.assertEqual(self.reasons("s := sum(x)\napprox r := s\noutput r"), [("free", "demanded", "r")])
        self.assertEqual(self.reasons("s := sum(x)\noutput s"), [("free", "no demand", "s")])
        self.assertEqual(self.reasons("assert sum(x) > 0\noutput x"), [("free", "no demand")])
        self.assertEqual(self.reasons('s := sum(x, order: "oracle")\nreplay r := s\noutput r'), [("serial", "dial")])

    def test_paths_that_disagree_are_all_named(self):
        program = "s := sum(x)\nexact a := s\nreplay b := s\noutput a, b, s"
        self.assertEqual(self.reasons(program, status=1), [("free", "paths disagree", "s", "b", "a")])


class Loops(ExplainTest):
    def loops(self, program, more=""):
        return {piece["text"]: piece["became"] for piece in self.explain(program, more)["loops"]}

    def test_fused_stored_vectorised_and_threaded(self):
        loops = self.loops(X + "y := x + 1\nreplay a := sum(x * x)\nexact b := sum(x)\noutput y, a, b")
        self.assertEqual([loop["fate"] for loop in loops["x * x"]], ["fused"])
        self.assertEqual([loop["stored"] for loop in loops["x + 1"]], ["it is needed whole"])
        [tree], [serial] = loops["sum(x * x)"], loops["sum(x)"]
        self.assertEqual((tree["what"], tree["lanes"] > 1, tree["threaded"]), ("tree sum", True, True))
        self.assertEqual((serial["what"], serial["lanes"], serial["threaded"]), ("serial sum", 1, False))

    def test_a_piece_of_source_has_one_line_without_its_views(self):
        found = self.explain("input a: f64[n, m]\ns := std(a, axis: 1)\noutput s")["loops"]
        self.assertEqual([piece["text"] for piece in found], ["std(a, axis: 1)"])
        self.assertNotIn("fused", [loop["fate"] for loop in found[0]["became"]])

    def test_a_merged_operation_says_so(self):
        self.assertIn("no loop: merged", self.output(X + "replay a := sum(x)\nreplay b := mean(x)\noutput a, b"))

    @unittest.skipUnless(platform.machine() == "x86_64", "names x86 processors")
    def test_lanes_follow_the_processor(self):
        narrow, wide = (self.loops(X + "y := x + 1\noutput y", f"--cpu {cpu}")["x + 1"][0]["lanes"]
                        for cpu in ["x86-64", "x86-64-v3"])
        self.assertLess(narrow, wide)


class OneName(ExplainTest):
    PROGRAM = X + """input unrelated: f64[n]
        rate := 0.5
        steps := 3
        copy := x
        fn scaled(v) := { inner := v * rate; inner }
        var total := 0.0
        for i in 0..steps { total += sum(scaled(copy)) }
        other := sum(unrelated * 2)
        output total, other"""

    def test_only_what_it_depends_on_is_kept(self):
        found = self.explain(self.PROGRAM, "total")
        self.assertEqual([value["name"] for value in found["values"]],
                         ["x", "rate", "steps", "copy", "inner", "total", "total"])
        self.assertEqual([operation["text"] for operation in found["operations"]], ["sum(scaled(copy))"])
        self.assertEqual({piece["line"] for piece in found["loops"]}, {6, 8})
        self.assertEqual(self.values(self.PROGRAM, more="other"), [("unrelated",), ("other",)])

    def test_a_name_inside_a_function_is_found(self):
        self.assertEqual(self.values(self.PROGRAM, more="inner"), [("x",), ("rate",), ("inner",)])

    def test_an_unknown_name_gets_help(self):
        self.write("p.fb", self.PROGRAM)
        self.fails("explain p.fb totl", 3, "no value called `totl`", "did you mean `total`?")
        self.fails("explain p.fb scaled", 3, "is a function")
        self.assertNotIn("\x1b", self.fails("explain p.fb '\x1b[2J'", 3, "lists them all"))


class Rejected(ExplainTest):
    def paths(self, program):
        return [(rejection["code"], *(step["name"] for step in rejection["path"]))
                for rejection in self.explain(program, status=1)["rejections"]]

    def test_the_path_is_marked_and_the_errors_are_those_of_check(self):
        found = self.explain(REJECTED, status=1)
        self.assertEqual((found["verdict"], found["loops"], found["processor"]), ("rejected", [], None))
        self.assertEqual([(value["name"], value["met"]) for value in found["values"] if value["on_rejected_path"]],
                         [("centre", None), ("spread", False)])
        self.assertEqual(self.call("explain stats.fb").stderr, self.call("check stats.fb").stderr)

    def test_each_kind_of_fault_has_a_path(self):
        self.assertEqual(self.paths(REJECTED), [("escape", "sum", "centre", "sum", "spread")])
        self.assertEqual(self.paths("w := workers()\nexact e := w\noutput e"), [("poison", "workers", "w", "e")])
        self.assertEqual(self.paths('source s: f64[m] from "a.csv"\nexact e := m + 1\nexact t := clock()\noutput e, t'),
                         [("ungrounded", "s", "m", "e"), ("ungrounded", "clock", "t")])

    def test_a_function_that_fails_on_its_own_is_shown(self):
        program = "fn leaky(x: f64[n]) := { s := sum(x); replay r := s * 2; r + s }"
        self.assertEqual(self.paths(program), [("escape", "sum", "s", "r")])
        self.assertIn("leaky, on its own", self.output(program, status=1))

    def test_a_malformed_program_gives_only_its_errors(self):
        self.write("mistyped.fb", "x := 1 + true\noutput x\n")
        for form in ["text", "json", "dot", "svg"]:
            self.fails(f"explain malformed.fb --format {form}", 2, "error[syntax]")
        self.fails("explain mistyped.fb -o out.txt", 2, "error[type]")
        self.assertFalse((self.folder / "out.txt").exists())


class Picture(ExplainTest):
    def test_only_the_rejected_path_is_bold(self):
        inner = "sum((x - centre) ** 2)"
        self.assertEqual({arrow for arrow, width in self.arrows(REJECTED, status=1).items() if width != "1"},
                         {("sum(x)", "centre"), ("centre", inner), (inner, "spread")})

    def test_values_without_a_node_of_their_own_keep_their_arrows(self):
        program = X + """k := 2
            copy := x
            fn f(exact p) := p
            y := copy * k
            z := f(y)
            a := x[0] + 1
            b := x[0] + 1
            output z, a, b"""
        self.assertEqual(set(self.arrows(program)), {
            ("input x", "length n"), ("input x", "copy"), ("copy", "y"), ("k", "y"), ("y", "parameter p"),
            ("parameter p", "z"), ("y", "z"), ("z", "output z"), ("input x", "a"), ("input x", "b"),
            ("a", "output a"), ("b", "output b")})

    def test_classes_differ_in_colour_and_in_outline(self):
        source = self.output((ROOT / "examples/four_numbers.fb").read_text(), "--format dot")
        nodes = [node for node in json.loads(graphviz("json", source))["objects"] if node["shape"] == "ellipse"]
        self.assertEqual([len({node[look] for node in nodes}) for look in ["fillcolor", "style"]], [3, 3])

    def test_the_users_text_stays_text(self):
        call = r'sum(f("<b>&lt;\\N\"]]>é"))'
        path = 'a"<i>&\\G\x1b$(x).fb'
        self.write(path, f"fn f(note) := [1.0, 2.0]\ns := {call}\noutput s\n")
        svg = self.call(f"explain '{path}' --format svg").stdout
        self.assertIn(call, [lines[0] for lines in drawn(svg)[0].values()])
        self.assertIn(path.replace("\x1b", r"\u{1b}"), ElementTree.fromstring(svg).itertext())
        found = json.loads(self.call(f"explain '{path}' --format json").stdout)
        self.assertEqual((found["program"], found["operations"][0]["text"]), (path, call))

    def test_a_missing_or_failing_graphviz_is_reported(self):
        self.write("out.svg", "old")
        line, environment = "explain total.fb --format svg -o out.svg", {"PATH": str(self.folder)}
        self.fails(line, 3, "install Graphviz", environment=environment)
        self.write("dot", "#!/bin/sh\necho '<svg'\nexit 7\n")
        os.chmod(self.folder / "dot", 0o755)
        self.fails(line, 4, "failed with status 7", environment=environment)
        self.assertEqual(self.read("out.svg"), "old")


class Usage(ExplainTest):
    def test_output_goes_to_a_file_even_if_rejected(self):
        self.assertEqual(self.output(REJECTED, "-o out.txt", 1), "")
        self.assertEqual(self.read("out.txt"), self.output(REJECTED, status=1))

    def test_mistakes(self):
        self.fails("explain total.fb -o total.fb", 3, "would overwrite")
        self.fails("explain total.fb total twice", 3, "one argument too many")
        self.fails("explain total.fb --format csv", 3, "svg")
        self.fails("explain total.fb --cpu abacus", 3, "abacus")
        self.fails("explain absent.fb", 3, "cannot read absent.fb")

    def test_a_long_program(self):
        chain = "".join(f"v{i + 1} := v{i} + 1\n" for i in range(20000))
        text = self.output(X + "approx v0 := sum(x)\n" + chain + "exact output v20000", status=1)
        self.assertEqual(text.count("\n!"), 20004)
        self.assertIn("v3 -> (19993 more) -> v19997", text)
        self.fails("explain stats.fb --format svg", 3, "at most 2000")


class Manual(ExplainTest):
    def test_the_picture_is_current(self):
        """To redraw it, explain REJECTED as stats.fb with --format dot and with --format svg."""
        source = self.output(REJECTED, "--format dot", 1)
        self.assertEqual((ROOT / "docs/explain.dot").read_text(), source)
        self.assertEqual(drawn((ROOT / "docs/explain.svg").read_text()), drawn(graphviz("svg", source)))


if __name__ == "__main__":
    unittest.main()
