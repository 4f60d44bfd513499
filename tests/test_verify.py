"""`floatyboat verify` from end to end. A sound compiler breaks no promise, so tests/unit/verify_findings.c has that."""
import json
import os
import platform
import pty
import random
import re
import struct
import subprocess
import unittest

from test_commands import BINARY, HANG_SECONDS, NO_GPU, CommandTest, npy

LEVELS = {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"} if platform.machine() == "x86_64" else set()
ON_REF = "--backends ref"

THREE_ORDERS = """input x: f64[n]
exact serial := sum(x)
replay tree := sum(x)
free := sum(x)
output serial, tree, free
"""


def rough(count):
    generator = random.Random(1)
    return [generator.gauss(0, 1) * 10 ** generator.randrange(8) for _ in range(count)]


def ulps_apart(a, b):
    """For two numbers of one sign."""
    return abs(struct.unpack("<q", struct.pack("<d", a))[0] - struct.unpack("<q", struct.pack("<d", b))[0])


class VerifyTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("orders.fb", THREE_ORDERS)
        self.write("x.npy", npy(*rough(1001)))

    def verify(self, line, **more):
        """Gives the findings, with the outputs by name."""
        found = json.loads(self.succeeds(f"verify {line} --format json", **more))
        return found | {"outputs": {output["name"]: output for output in found["outputs"]}}

    def rerun(self, line, run):
        return json.loads(self.succeeds(f"run {line} {run['flags']} --format json"))


class Outputs(VerifyTest):
    def test_only_the_free_sum_moves_and_the_flags_bring_its_values_back(self):
        for backend in ["cpu", "ref"]:
            found = self.verify(f"orders.fb x=x.npy --backends {backend}")
            self.assertEqual(found["verdict"], "held")
            for name, kind in [("serial", "exact"), ("tree", "replay")]:
                self.assertEqual(found["outputs"][name], {
                    "name": name, "type": "f64", "class": kind, "promised": True, "patterns": 1, "shapes": [[]],
                    "spread": 0, "difference": None})
            difference = found["outputs"]["free"]["difference"]
            values = [self.rerun("orders.fb x=x.npy", found["runs"][i])["free"] for i in difference["runs"]]
            self.assertEqual(values, difference["values"])
            self.assertEqual(ulps_apart(*values), difference["ulps"])

    def test_patterns_and_spread_are_those_of_separate_runs(self):
        found = self.verify(f"orders.fb x=x.npy {ON_REF}")
        values = {self.rerun("orders.fb x=x.npy", run)["free"] for run in found["runs"]}
        self.assertGreater(len(values), 2)
        free = found["outputs"]["free"]
        self.assertEqual((free["patterns"], free["spread"]), (len(values), ulps_apart(min(values), max(values))))

    def test_text(self):
        self.write("rows.fb", "input x: f64[n]\nexact s := sum(x)\nrows := [[0, 0], [sum(x), 0]]\noutput s, rows\n")
        self.assertEqual(self.succeeds(f"verify rows.fb x=[1,1.1e-16,1.1e-16,1.1e-16] {ON_REF}"), """\
back end  device  processor  workers  grains  lanes    runs  kernels
ref       cpu     -          1,2,3,8  -       1,2,4,8  16    0

output  class   patterns  spread  result
s       exact   1         0 ULPs  held
rows    approx  2         1 ULP   moved, as it may

`rows` first differs at [1, 0] (1 ULP apart):
  1.0                 with --backend ref --workers 1 --lanes 1
  1.0000000000000002  with --backend ref --workers 2 --lanes 1

1 promise held in 16 runs on ref.
No second back end was compared with ref.
""")

    def test_require_pins_the_free_sum(self):
        found = self.verify(f"orders.fb x=x.npy {ON_REF} --require replay")
        self.assertEqual([found["outputs"]["free"][key] for key in ["class", "patterns"]], ["replay", 1])
        self.assertTrue(all("--require replay" in run["flags"] for run in found["runs"]))
        self.fails("verify workers.fb --require replay", 1, "error[poison]")

    def test_shapes_integers_and_nan(self):
        self.write("odd.fb", "w := workers()\nsome := 0..w\nroot := sqrt(1.0 - f64(w))\noutput w, some, root\n")
        outputs = self.verify(f"odd.fb {ON_REF}")["outputs"]
        self.assertEqual([output["spread"] for output in outputs.values()], [7, None, "inf"])
        self.assertEqual(outputs["some"]["shapes"], [[1], [2], [3], [8]])
        self.assertEqual(outputs["root"]["difference"]["values"], [0.0, "nan"])
        text = self.succeeds(f"verify odd.fb {ON_REF}")
        for part in ["shapes differ: [1] [2] [3] [8]", "NaN against a number", "No output makes a promise"]:
            self.assertIn(part, text)

    def test_an_output_that_reads_the_moment_promises_nothing(self):
        self.write("luck.fb", "luck := entropy()\nexact one := 1.0\noutput luck, one\n")
        luck = self.verify(f"luck.fb {ON_REF}")["outputs"]["luck"]
        self.assertEqual((luck["class"], luck["promised"]), ("exact", False))
        self.assertGreater(luck["patterns"], 1)
        self.assertRegex(self.succeeds(f"verify luck.fb {ON_REF}"), r"\nluck .* promises nothing")

    def test_a_reduce_that_is_not_associative_gets_a_warning(self):
        self.write("folds.fb", "input x: f64[n]\nreplay total := reduce(fn(a, b) := a + b, x)\n"
                               "replay left := reduce(fn(a, b) := a - b, x)\noutput total, left\n")
        done = self.call(f"verify folds.fb x=x.npy {ON_REF} --format json")
        self.assertEqual((done.returncode, json.loads(done.stdout)["verdict"]), (0, "held"))
        self.assertEqual(re.findall(r"^folds.fb:(\d+):\d+: warning", done.stderr, re.MULTILINE), ["3"])

    def test_standard_input_is_read_once(self):
        column = "".join(f"{value!r}\n" for value in rough(1001))
        self.assertEqual(self.verify(f"orders.fb x=- {ON_REF}", stdin=column)["outputs"],
                         self.verify(f"orders.fb x=x.npy {ON_REF}")["outputs"])


class WhatRan(VerifyTest):
    def test_both_back_ends_and_every_processor(self):
        found = self.verify("orders.fb x=x.npy", environment={"FLOATYBOAT_WORKERS": "5"})
        cpu, ref = ([run for run in found["runs"] if run["backend"] == name] for name in ["cpu", "ref"])
        self.assertTrue(all(run["host_kernels"] > 0 for run in cpu))
        self.assertEqual({(run["host_kernels"], run["processor"]) for run in ref}, {(0, None)})
        self.assertEqual({run["workers"] for run in cpu}, {1, 2, 3, 5, 8})
        self.assertEqual({run["workers"] for run in ref}, {1, 2, 3, 8})
        self.assertEqual({run["grain"] for run in cpu}, {None, 1, 7})
        self.assertEqual(len({run["flags"] for run in found["runs"]}), len(found["runs"]))

        ran = {run["processor"] for run in cpu}
        self.assertEqual({skipped["processor"] for skipped in found["skipped"]}, LEVELS - ran)
        for skipped in found["skipped"]:
            self.fails(f"run free.fb --cpu {skipped['processor']}", 3, skipped["reason"])
            self.fails(f"verify free.fb --cpu {skipped['processor']}", 3, skipped["reason"])

    def test_two_names_for_one_back_end_do_not_pass_as_a_comparison(self):
        text = self.call("verify workers.fb --backends cpu,auto,cpu", environment=NO_GPU).stdout
        self.assertIn("No second back end was compared with cpu.", text)
        self.assertNotIn("No second", self.succeeds("verify workers.fb --backends ref,cpu"))

    def test_options_add_to_the_grid_even_when_it_is_thinned(self):
        self.write("large.npy", npy(*rough(100_001)))
        cpu = "--cpu k8" if LEVELS else ""
        found = self.verify(f"orders.fb x=large.npy --workers 5 --grain 11 --lanes 3 {cpu}")
        flags = [run["flags"].split() for run in found["runs"]]
        self.assertTrue(found["thinned"])
        self.assertIn(f"--backend cpu {cpu} --workers 5 --grain 11".split(), flags)
        self.assertIn("--backend ref --workers 5 --lanes 3".split(), flags)
        self.assertNotIn("--backend ref --workers 1 --lanes 8".split(), flags)
        self.assertEqual({run["lanes"] for run in found["runs"]}, {None, 1, 2, 3, 4, 8})

    def test_progress_appears_on_a_terminal_and_is_wiped(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([BINARY, "verify", "free.fb", *ON_REF.split()], cwd=self.folder, stdout=subprocess.DEVNULL,
                       stderr=theirs, env=os.environ | {"TERM": "xterm"}, timeout=HANG_SECONDS, check=True)
        os.write(theirs, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(ours, 4096)
        self.assertTrue(shown.endswith(b"run 16 of 16, on ref\r\033[K$"), shown)


class Failures(VerifyTest):
    def test_what_cannot_be_tried_is_refused(self):
        self.fails("verify free.fb --backends cpu,metal", 3, "`metal`")
        self.fails("verify free.fb --cpu nonsense", 3, "no processor `nonsense`")
        self.fails("verify free.fb --backends cpu --lanes 2", 3, "--lanes needs `ref`")
        self.fails("verify free.fb --backends ref --grain 2", 3, "--grain needs `cpu`")
        self.fails("verify free.fb --backends ref --cpu native", 3, "--cpu needs `cpu`")
        self.fails("verify orders.fb", 3, "`x`")
        self.fails("verify absent.fb", 3, "cannot read absent.fb")
        self.fails("verify malformed.fb", 2, "error[syntax]")

    def test_a_failure_under_every_schedule_reads_as_it_does_for_run(self):
        self.assertEqual(self.fails("verify pick.fb x=[1,2] i=2", 4), self.fails("run pick.fb x=[1,2] i=2", 4))

    def test_a_failure_under_some_schedules_names_one(self):
        self.write("few.fb", 'assert workers() != 3, "three"\nexact one := 1.0\noutput one\n')
        done = self.call(f"verify few.fb {ON_REF}")
        self.assertEqual(done.returncode, 4)
        self.assertIn("Failed with --backend ref --workers 3 --lanes 1, and in 3 other runs:", done.stdout)
        self.assertIn("1 promise held in 12 runs on ref.\n4 other runs failed.", done.stdout)
        self.assertRegex(done.stderr, r"(?s)\Afew.fb:1:.*three.*fails with --backend ref --workers 3 ")

        found = json.loads(self.call(f"verify few.fb {ON_REF} --format json").stdout)
        self.assertEqual(found["verdict"], "failed")
        self.assertEqual({run["workers"] for run in found["runs"] if run["error"]}, {3})


if __name__ == "__main__":
    unittest.main()
