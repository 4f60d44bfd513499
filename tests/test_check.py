"""`floatyboat check` for machines: its formats, --fix, and the warnings of unused names."""
import json
import os
import re
import shlex
import unittest
from urllib.parse import unquote

import test_commands

ESCAPE = """\
input x: f64[n] := [1e16, 1, -1e16, 1]
centre := sum(x) / n
replay spread := sum((x - centre) ** 2) / n
output centre, spread
"""
FIXED = ESCAPE.replace("centre :=", "replay centre :=")
LIBRARY = "total := sum([1e16, 1, -1e16, 1])\n"
IMPORTER = 'import "lib.fb"\nreplay half := total / 2\noutput half, total\n'
AWKWARD = "a,b: 100%0A\n::stop-commands::x ##[error]{0}[k](1)\r\x1bé\".fb"


class CheckTest(test_commands.CommandTest):
    def document(self, style, line, status):
        done = self.call(f"check --format {style} {line}")
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def report(self, line, status):
        report = json.loads(self.document("json", line, status))
        self.assertEqual(report["status"], status)
        return report

    def sarif(self, line, status):
        log = json.loads(self.document("sarif", line, status))
        self.assertEqual(log["version"], "2.1.0")
        [run] = log["runs"]
        return run

    def commands(self, line, status):
        return [workflow_command(row) for row in self.document("github", line, status).splitlines()]


def workflow_command(row):
    """Its name, properties and data, read as GitHub's runner does."""
    head, data = row.removeprefix("::").split("::", 1)
    name, _, properties = head.partition(" ")
    pairs = [pair.split("=", 1) for pair in properties.split(",") if pair]
    return name, {key: unquote(value) for key, value in pairs}, unquote(data)


class Json(CheckTest):
    def test_nothing_to_report(self):
        self.assertEqual(self.report("total.fb free.fb", 0), {
            "status": 0, "files": ["total.fb", "free.fb"], "diagnostics": [], "failures": [], "truncated": False})

    def test_every_field(self):
        self.write("a.fb", "total := 1\ny := totl\n")
        self.assertEqual(self.report("a.fb", 2)["diagnostics"], [{
            "file": "a.fb", "line": 2, "column": 6, "end": {"line": 2, "column": 10}, "severity": "error",
            "code": "name", "message": "`totl` is not declared", "labels": [], "help": "did you mean `total`?",
            "path": [], "edits": []}])

    def test_an_escape_has_its_path_and_its_repair(self):
        self.write("a.fb", ESCAPE)
        [error] = self.report("a.fb", 1)["diagnostics"]
        self.assertEqual((error["code"], error["line"]), ("escape", 3))
        self.assertEqual({label["line"] for label in error["labels"]}, {2, 3, 4})
        self.assertEqual([(step["line"], step["column"]) for step in error["path"]][:2], [(2, 11), (2, 1)])
        self.assertEqual(error["path"][-1]["line"], 3)
        self.assertEqual(error["edits"], [
            {"file": "a.fb", "line": 2, "column": 1, "end": {"line": 2, "column": 1}, "replacement": "replay "}])

    def test_no_place_is_in_the_prelude(self):
        self.write("a.fb", ESCAPE.replace("sum(x) / n", "std(x)"))
        self.write("b.fb", "y := mean(true)\n")
        self.assertEqual(set(re.findall(r'"file": "(.*?)"', self.document("json", "a.fb b.fb", 2))), {"a.fb", "b.fb"})

    def test_what_cannot_be_read_is_in_the_report(self):
        self.write("empty/notes.txt", "")
        report = self.report("empty absent.fb rejected.fb", 3)
        self.assertEqual([failure["file"] for failure in report["failures"]], ["empty", "absent.fb"])
        self.assertEqual([error["code"] for error in report["diagnostics"]], ["poison"])

    def test_names_stay_text(self):
        self.write(AWKWARD, "x :=")
        self.assertEqual(self.report(shlex.quote(AWKWARD), 2)["diagnostics"][0]["file"], AWKWARD)

    def test_dropped_errors_are_owned_up_to(self):
        self.write("a.fb", "".join(f"a{i} := b{i}\n" for i in range(30)))
        report = self.report("a.fb", 2)
        self.assertEqual((len(report["diagnostics"]), report["truncated"]), (20, True))

    def test_an_error_in_a_library_appears_once(self):
        self.write("p/lib.fb", "approx s := sum([1.5, 2.5])\nexact t := s\n")
        self.write("p/a.fb", 'import "lib.fb"\noutput t\n')
        self.write("p/sub/b.fb", 'import "../lib.fb"\noutput t\n')
        self.assertEqual([error["file"] for error in self.report("p", 1)["diagnostics"]], ["p/lib.fb"])
        self.assertEqual(self.fails("check p", 1).count("error[poison]"), 1)


class Sarif(CheckTest):
    def test_nothing_to_report(self):
        run = self.sarif("total.fb", 0)
        self.assertEqual((run["tool"]["driver"]["name"], run["results"]), ("floatyboat", []))
        self.assertTrue(run["invocations"][0]["executionSuccessful"])

    def test_results_name_their_rules(self):
        self.write("unused.fb", "a := 1\nb := 2\noutput b\n")
        run = self.sarif("rejected.fb unused.fb malformed.fb", 2)
        self.assertEqual([(result["ruleId"], result["level"]) for result in run["results"]],
                         [("poison", "error"), ("unused", "warning"), ("syntax", "error")])
        for result in run["results"]:
            self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], result["ruleId"])

    def test_the_flow_runs_from_the_sum_to_the_demand_and_the_fix_applies(self):
        self.write("a.fb", ESCAPE)
        [result] = self.sarif("a.fb", 1)["results"]
        steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
        regions = [step["location"]["physicalLocation"]["region"] for step in steps]
        self.assertEqual((regions[0]["startLine"], regions[0]["startColumn"], regions[-1]["startLine"]), (2, 11, 3))
        self.assertIn(4, [place["physicalLocation"]["region"]["startLine"] for place in result["relatedLocations"]])

        [replacement] = result["fixes"][0]["artifactChanges"][0]["replacements"]
        region, lines = replacement["deletedRegion"], ESCAPE.splitlines(keepends=True)
        line = lines[region["startLine"] - 1]
        lines[region["startLine"] - 1] = (line[:region["startColumn"] - 1] + replacement["insertedContent"]["text"]
                                          + line[region["endColumn"] - 1:])
        self.assertEqual("".join(lines), FIXED)

    def test_columns_count_code_points_after_the_mark(self):
        line = 'assert true, "é😀"; y := nope'
        self.write("a.fb", f"\ufeff{line}\r\n")
        run = self.sarif("a.fb", 2)
        region = run["results"][0]["locations"][0]["physicalLocation"]["region"]
        self.assertEqual(run["columnKind"], "unicodeCodePoints")
        self.assertEqual(line[region["startColumn"] - 1:region["endColumn"] - 1], "nope")

    def test_uris_are_relative_and_encoded(self):
        self.write("sub/a:b é#%.fb", "x :=")
        for path in ["./sub/../sub", self.folder / "sub"]:
            [result] = self.sarif(path, 2)["results"]
            self.assertEqual(result["locations"][0]["physicalLocation"]["artifactLocation"],
                             {"uri": "sub/a%3Ab%20%C3%A9%23%25.fb", "uriBaseId": "SRCROOT"})

    def test_messages_hold_no_placeholder_or_link(self):
        self.write("a.fb", 'import "{0}[k](1)"\nimport "v[n]"\n')
        first, second = [result["message"]["text"] for result in self.sarif("a.fb", 2)["results"]]
        self.assertIn(r"`{{0}}\[k\](1)`", first)
        self.assertIn("`v[n]`", second)

    def test_an_unreadable_file_fails_the_invocation(self):
        run = self.sarif("absent.fb", 3)
        [invocation] = run["invocations"]
        self.assertEqual((run["results"], invocation["executionSuccessful"]), ([], False))
        self.assertIn("cannot read absent.fb", invocation["toolExecutionNotifications"][0]["message"]["text"])


class Github(CheckTest):
    def test_nothing_to_report(self):
        self.assertEqual(self.succeeds("check --format github total.fb"), "")

    def test_errors_and_warnings(self):
        self.write("a.fb", "spare := 1\napprox s := sum([1.5, 2.5])\nexact t := s\noutput t\n")
        warning, error = self.commands("./a.fb", 1)
        self.assertEqual(warning, ("warning", {
            "file": "a.fb", "line": "1", "endLine": "1", "col": "1", "endColumn": "6", "title": "warning[unused]"},
            "`spare` is never used\nhelp: remove it, or call it `_spare`"))
        self.assertEqual((error[0], error[1]["line"], error[1]["title"]), ("error", "3", "error[poison]"))

    def test_no_name_or_message_starts_a_command(self):
        self.write(AWKWARD, 'import "%0A\\n::error::forged"\n')
        [(name, properties, data)] = self.commands(shlex.quote(AWKWARD), 2)
        self.assertEqual((name, properties["file"]), ("error", AWKWARD.replace("\x1b", "\\x1b")))
        self.assertIn("`%0A\n::error::forged`", data)

    def test_nor_on_standard_error(self):
        self.write(AWKWARD, ESCAPE)
        done = self.call(f"check --fix --format github {shlex.quote(AWKWARD)} {shlex.quote('no' + AWKWARD)}")
        self.assertEqual(done.returncode, 3)
        self.assertEqual([row.split(" ")[0] for row in (done.stdout + done.stderr).splitlines()],
                         ["::error", "::notice"])


class Fix(CheckTest):
    def fix(self, line, status=0):
        """Gives standard error, having seen that a second go changes nothing."""
        done = self.call(f"check --fix {line}")
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        before = self.snapshot()
        self.assertNotIn(": fixed:", self.call(f"check --fix {line}").stderr)
        self.assertEqual(self.snapshot(), before)
        return done.stderr

    def snapshot(self):
        return {path: (path.stat().st_ino, path.read_bytes()) for path in self.folder.rglob("*") if path.is_file()}

    def test_it_writes_the_class_and_says_so(self):
        self.write("a.fb", ESCAPE)
        names = set(self.snapshot())
        self.assertEqual(self.fix("a.fb"), "a.fb:2:1: fixed: wrote `replay`\n")
        self.assertEqual((self.read("a.fb"), set(self.snapshot())), (FIXED, names))
        self.assertIn("centre = 0.0", self.succeeds("run a.fb --workers 3 --grain 1"))

    def test_all_else_about_the_file_is_kept(self):
        def dressed(text):
            return ("\ufeff# é\n" + text.replace("\n", "  # why\n\n\t")).replace("\n", "\r\n").encode()
        self.write("real/a.fb", dressed(ESCAPE))
        real, link = self.folder / "real/a.fb", self.folder / "link.fb"
        real.chmod(0o750)
        link.symlink_to("real/a.fb")
        self.fix("link.fb real")
        self.assertEqual((real.read_bytes(), real.stat().st_mode & 0o777), (dressed(FIXED), 0o750))
        self.assertTrue(link.is_symlink())

    def test_it_goes_on_past_the_errors_that_one_check_shows(self):
        text = "input x: f64[n]\n" + "".join(
            f"s{i} := sum(x); replay t{i} := s{i} * 2; output s{i}, t{i}\n" for i in range(25))
        self.write("a.fb", text)
        self.assertEqual(self.fix("a.fb").count("fixed"), 25)
        self.assertEqual(self.read("a.fb"), text.replace("\ns", "\nreplay s"))

    def test_one_class_serves_two_demands_at_the_stronger(self):
        text = "input x: f64[n]\ns := sum(x)\nreplay a := s\nexact b := s\noutput s, a, b\n"
        self.write("a.fb", text)
        self.fix("a.fb")
        self.assertEqual(self.read("a.fb"), text.replace("\ns :=", "\nexact s :="))

    def test_what_remains_is_reported(self):
        rest = "approx loose := sum(x)\nexact firm := loose\n"
        self.write("a.fb", ESCAPE + rest)
        said = self.fix("a.fb", 1)
        self.assertEqual(re.findall(r"error\[(\w+)\]", said), ["poison"])
        self.assertEqual(self.read("a.fb"), FIXED + rest)

    def test_a_malformed_file_is_left_alone(self):
        self.write("a.fb", ESCAPE + "y := nope\n")
        before = self.snapshot()
        self.fix("a.fb", 2)
        self.assertEqual(self.snapshot(), before)

    def test_a_library_is_fixed_only_if_it_is_named(self):
        self.write("p/lib.fb", LIBRARY)
        self.write("p/a.fb", IMPORTER)
        self.assertIn("not fixed: the repair is in p/lib.fb", self.fix("p/a.fb", 1))
        self.assertEqual(self.read("p/lib.fb"), LIBRARY)
        self.fix("p")
        self.assertEqual((self.read("p/lib.fb"), self.read("p/a.fb")), ("replay " + LIBRARY, IMPORTER))

    def test_a_repair_that_breaks_another_program_is_not_made(self):
        self.write("p/lib.fb", LIBRARY)
        self.write("p/a.fb", IMPORTER)
        self.write("p/b.fb", 'import "lib.fb"\nexact output total\n')
        self.assertIn("a new error in p/b.fb", self.fix("p", 1))
        self.assertEqual(self.read("p/lib.fb"), LIBRARY)

    def test_a_pipe_is_checked_and_not_fixed(self):
        self.fails("check --fix /dev/stdin", 1, "error[escape]", stdin=ESCAPE)

    @unittest.skipIf(os.geteuid() == 0, "root may write anything")
    def test_what_may_not_be_written_is_not(self):
        self.write("p/a.fb", ESCAPE)
        for path, status in [(self.folder / "p/a.fb", 1), (self.folder / "p", 3)]:
            path.chmod(0o555)
            self.assertIn("cannot write p/a.fb", self.fix("p", status))
            path.chmod(0o755)
            self.assertEqual(self.read("p/a.fb"), ESCAPE)


class Unused(CheckTest):
    def unused(self, text, status=0):
        self.write("a.fb", text)
        return [found["message"] for found in self.report("a.fb", status)["diagnostics"] if found["code"] == "unused"]

    def test_each_kind_of_name(self):
        self.write("lib.fb", "one := 1\n")
        self.assertEqual(self.unused("""
            import "lib.fb"
            input x: f64[n]
            input w: f64[n]
            source raw: f64[m] from "raw.csv"
            fn spare(p) := 1
            (a, b) := (sum(w), 2)
            var tally := zeros(2)
            for i in 0..n { tally[0] += 1; tally += 1 }
            y := { inner := 1; [a for j in 0..2] }
            output y"""), [
            'nothing from "lib.fb" is used', "the input `x` is never used", "the source `raw` is never used",
            "the function `spare` is never used", "the parameter `p` is never used", "`b` is never used",
            "`tally` is never read", "the loop variable `i` is never used", "`inner` is never used",
            "the loop variable `j` is never used"])

    def test_what_is_spared(self):
        self.write("lib.fb", "fn one(ignored) := 1\n_own := 2\n")
        self.write("guard.fb", "assert 1 < 2\n")
        self.assertEqual(self.unused("""
            import "lib.fb"
            import "guard.fb"
            input x: f64[n, d]
            @bless("sha256:DIGEST") source pinned: f64[m] from "pinned.csv"
            _spare := 1
            replay checked := 2
            fn zero(like: T[k], exact _p, replay q) := T(0)
            y := [zero([1.5], 1, 2) + one(0) for _ in 0..n]
            output y""".replace("DIGEST", "0" * 64)), [])

    def test_a_library_is_warned_of_what_it_keeps_to_itself(self):
        self.assertEqual(self.unused("rate := 2\nvar state := 0\nfn f(v) := { t := 1; v }\n"),
                         ["`state` is never read", "`t` is never used"])

    def test_a_shadowed_import_is_unused(self):
        self.write("lib.fb", "one := 1\n")
        self.assertEqual(self.unused('import "lib.fb"\none := 2\noutput one\n'), ['nothing from "lib.fb" is used'])

    def test_none_in_a_malformed_file(self):
        self.assertEqual(self.unused("spare := 1\ny := 1 + true\noutput y\n", 2), [])

    def test_only_check_warns_and_it_still_succeeds(self):
        self.write("a.fb", "spare := 1\ny := 2\noutput y\n")
        self.assertEqual(self.succeeds("run a.fb --backend ref"), "y = 2\n")
        done = self.call("check a.fb")
        self.assertEqual((done.returncode, done.stdout), (0, ""))
        self.assertTrue(done.stderr.startswith("a.fb:1:1: warning[unused]: `spare` is never used\n"), done.stderr)

    def test_the_examples_have_none(self):
        self.succeeds(f"check {shlex.quote(str(test_commands.ROOT / 'examples'))}")
