"""The command line from end to end, as a user meets it. $FLOATYBOAT names the command; by default build/floatyboat.

Each test works in a fresh folder. Whatever fails must end with the right status, name the place and the cause on
standard error, and print nothing on standard output.
"""
import json
import os
import platform
import resource
import shlex
import signal
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("FLOATYBOAT", ROOT / "build/floatyboat")).resolve()
COMMANDS = ["run", "check", "bench", "emit", "devices"]
BACKENDS = ["ref", "cpu"]
HANG_SECONDS = 120
NO_GPU = {"VK_ICD_FILENAMES": "/nonexistent", "VK_DRIVER_FILES": "/nonexistent", "CUDA_VISIBLE_DEVICES": ""}

PROGRAMS = {
    "total.fb": "input x: f64[n]\nexact total := sum(x)\ntwice := x * 2\noutput total, twice\n",
    "free.fb": "input x: f64[n] := [1e16, 1, -1e16, 1]\ns := sum(x)\noutput s\n",
    "workers.fb": "w := workers()\noutput w\n",
    "pick.fb": "input x: f64[n]\ninput i: i64\nfirst := x[0]\npicked := x[i]\noutput first, picked\n",
    "rejected.fb": "approx s := sum([1.5, 2.5])\nexact t := s\noutput t\n",
    "malformed.fb": "x := (1 +)\n",
}


def npy(*values):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({len(values)},), }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack(f"<H{len(header)}s{len(values)}d", len(header), header.encode(), *values)


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for name, text in PROGRAMS.items():
            self.write(name, text)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.folder / name).read_text()

    def call(self, line, stdin="", environment=None, stdout=subprocess.PIPE, **more):
        inherited = {name: value for name, value in os.environ.items() if name != "FLOATYBOAT_WORKERS"}
        return subprocess.run([BINARY, *shlex.split(line)], cwd=self.folder, input=stdin, stdout=stdout,
                              stderr=subprocess.PIPE, env=inherited | (environment or {}), encoding="utf-8",
                              errors="replace", timeout=HANG_SECONDS, **more)

    def succeeds(self, line, **more):
        """Gives standard output."""
        done = self.call(line, **more)
        self.assertEqual((done.returncode, done.stderr), (0, ""), line)
        return done.stdout

    def fails(self, line, status, *texts, **more):
        """Gives standard error."""
        done = self.call(line, **more)
        self.assertEqual((done.returncode, done.stdout or ""), (status, ""), f"{line}\n{done.stderr}")
        for text in texts:
            self.assertIn(text, done.stderr, line)
        return done.stderr


class Usage(CommandTest):
    def test_help_lists_the_commands(self):
        for flag in ["--help", "-h", "help"]:
            for command in COMMANDS:
                self.assertIn(f"\n  {command} ", self.succeeds(flag))

    def test_no_arguments_is_a_usage_error(self):
        self.fails("", 3, "Usage:")

    def test_version(self):
        self.assertRegex(self.succeeds("--version"), r"\Afloatyboat \d+\.\d+\.\d+\n\Z")

    def test_each_command_has_help_whose_examples_work(self):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        for command in COMMANDS:
            text = self.succeeds(f"{command} --help")
            self.assertIn(f"Usage: floatyboat {command} ", text)
            self.assertEqual(self.succeeds(f"help {command}"), text)
            for example in text.split("Examples:\n")[1].splitlines():
                if "x86" not in example or platform.machine() == "x86_64":
                    self.succeeds(example.strip().removeprefix("floatyboat"))

    def test_help_wins_over_other_arguments(self):
        self.assertIn("--workers", self.succeeds("run absent.fb --nonsense --help"))

    def test_suggestions(self):
        self.fails("chekc total.fb", 3, "`chekc`", "did you mean `check`")
        self.fails("total.fb", 3, "did you mean `floatyboat run total.fb`")
        self.fails("run free.fb --worker 2", 3, "`--worker`", "did you mean `--workers`")
        self.fails("run free.fb --require=replya", 3, "did you mean `replay`")
        self.fails("emit lvm free.fb", 3, "ir, llvm, asm, ptx or glsl", "did you mean `llvm`")

    def test_missing_arguments(self):
        for line in ["run", "check", "bench --workers 1", "emit", "emit ir"]:
            self.fails(line, 3, "missing")

    def test_unfit_options(self):
        for options in ["--workers 0", "--workers -1", "--workers two", "--workers 99999999999999999999", "--workers",
                        "--grain 0", "--format xml", "--require approx", "--backend abacus", "--out=",
                        "--lanes 0 --backend ref", "--lanes 2"]:
            self.fails(f"run free.fb {options}", 3, options.split()[0].rstrip("="))

    def test_options_belong_to_their_commands(self):
        self.fails("check free.fb --out results", 3, "`check` has no option `--out`")
        self.fails("bench free.fb --format hex", 3, "text or json")
        self.fails("emit llvm free.fb --stage graph", 3, "--stage")
        self.fails("emit ir free.fb x=[1]", 3, "x=[1]")

    def test_unknown_processor(self):
        self.fails("run free.fb --cpu abacus", 3, "abacus")
        self.fails("emit asm free.fb --cpu abacus", 3, "abacus")

    def test_options_may_stand_anywhere_until_two_dashes(self):
        self.write("-odd.fb", PROGRAMS["workers.fb"])
        self.assertEqual(self.succeeds("run --workers=2 --workers 3 -- -odd.fb"), "w = 3\n")


class Run(CommandTest):
    def test_formats(self):
        for backend in BACKENDS:
            line = f"run total.fb x=[0.5,1e16] --backend {backend}"
            self.assertEqual(self.succeeds(line), "total = 1e+16\ntwice = [1.0, 2e+16]\n")
            self.assertEqual(json.loads(self.succeeds(f"{line} --format json")), {"total": 1e16, "twice": [1, 2e16]})
            self.assertRegex(self.succeeds(f"{line} --format hex"), r"total = 0x(4341c37937e08000|1\.1c37937e08)")
            self.assertEqual(self.succeeds(f"{line} --format csv").splitlines()[0], "total,twice")

    def test_each_way_to_give_an_input(self):
        self.write("one.csv", "x\n1\n2\n")
        self.write("two.csv", "day,X\n7,1\n8,2\n")
        self.write("x.npy", npy(1, 2))
        for argument in ["x=[1,2]", "x=one.csv", "x=two.csv:X", "two.csv", "x=x.npy", "x=-"]:
            printed = self.succeeds(f"run total.fb {argument}", stdin="1\n2\n")
            self.assertEqual(printed, "total = 3.0\ntwice = [2.0, 4.0]\n", argument)

    def test_statuses_of_a_bad_program(self):
        for command in ["run", "check", "bench", "emit ir"]:
            self.fails(f"{command} rejected.fb", 1, "rejected.fb:2:1: error[poison]")
            self.fails(f"{command} malformed.fb", 2, "malformed.fb:1:10: error[syntax]")

    def test_require_pins_an_output(self):
        line = "run free.fb --backend ref --lanes 2"
        self.assertEqual(self.succeeds(line), "s = 2.0\n")
        self.assertEqual(self.succeeds(f"{line} --require replay"), "s = 0.0\n")
        self.assertEqual(self.succeeds(f"{line} --require exact"), "s = 1.0\n")
        self.fails("run workers.fb --require replay", 1, "error[poison]")

    def test_workers_come_from_the_option_and_then_the_environment(self):
        five = {"FLOATYBOAT_WORKERS": "5"}
        self.assertEqual(self.succeeds("run workers.fb", environment=five), "w = 5\n")
        self.assertEqual(self.succeeds("run workers.fb --workers 3", environment=five), "w = 3\n")
        self.fails("run workers.fb", 3, "FLOATYBOAT_WORKERS", environment={"FLOATYBOAT_WORKERS": "many"})

    def test_the_reference_ignores_the_machine(self):
        five = {"FLOATYBOAT_WORKERS": "5"}
        self.assertEqual(self.succeeds("run workers.fb --backend ref", environment=five), "w = 1\n")
        self.assertEqual(self.succeeds("run workers.fb --backend ref --workers 7"), "w = 7\n")

    def test_a_library_runs_its_asserts(self):
        self.write("library.fb", 'input k: i64\nassert k > 0, "k must be positive"\n')
        for backend in BACKENDS:
            done = self.call(f"run library.fb k=1 --backend {backend}")
            self.assertEqual((done.returncode, done.stdout), (0, ""))
            self.assertIn("library.fb has no outputs", done.stderr)
            self.fails(f"run library.fb k=0 --backend {backend}", 4, "library.fb:2:", "k must be positive")

    def test_out_writes_files_that_read_back(self):
        self.assertEqual(self.succeeds("run total.fb x=[1,2] --out a/b"), "")
        self.assertEqual(sorted(os.listdir(self.folder / "a/b")), ["total.npy", "twice.npy"])
        self.assertEqual((self.folder / "a/b/twice.npy").read_bytes(), npy(2, 4))
        self.assertEqual(self.succeeds("run total.fb x=a/b/twice.npy"), "total = 6.0\ntwice = [4.0, 8.0]\n")

    def test_a_failed_run_leaves_what_was_there(self):
        self.write("results/first.npy", "old")
        self.fails("run pick.fb x=[1,2] i=2 --out results", 4)
        self.assertEqual(os.listdir(self.folder / "results"), ["first.npy"])
        self.assertEqual(self.read("results/first.npy"), "old")

    def test_report_says_what_ran(self):
        for named in BACKENDS:
            self.succeeds(f"run free.fb --backend {named} --workers 3 --report report.json")
            report = json.loads(self.read("report.json"))
            self.assertEqual(set(report), {"backend", "device", "workers", "ranks", "device_kernels", "host_kernels",
                                           "seconds"})
            self.assertEqual((report["backend"], report["workers"], report["ranks"]), (named, 3, 1))

    def test_an_unwritable_report_prints_no_outputs(self):
        self.fails("run free.fb --report absent/report.json", 3, "absent/report.json")

    def test_a_broken_pipe_is_quiet(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        # Python ignores SIGPIPE, and without restore_signals the command inherits that.
        for restore in [True, False]:
            done = self.call("run free.fb", stdout=writer, restore_signals=restore)
            self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, ""))

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "w") as full:
            for line in ["run free.fb", "emit ir free.fb", "--help"]:
                self.fails(line, 4, "cannot write", stdout=full)


class Check(CommandTest):
    def test_success_is_silent_and_runs_nothing(self):
        self.write("fails.fb", "input k: i64 := 0\nassert k > 0\n")
        self.assertEqual(self.succeeds("check total.fb fails.fb"), "")

    def test_every_file_is_checked_and_the_highest_status_wins(self):
        self.fails("check rejected.fb total.fb", 1, "rejected.fb:2:")
        self.fails("check malformed.fb rejected.fb", 2, "malformed.fb:1:", "rejected.fb:2:")
        self.fails("check absent.fb malformed.fb", 3, "absent.fb", "malformed.fb:1:")

    def test_folders_are_searched_in_order(self):
        for name in ["z.fb", "a.fb", "m/inner.fb", ".hidden/skipped.fb", "notes.txt"]:
            self.write(f"project/{name}", PROGRAMS["malformed.fb"])
        (self.folder / "project/circle").symlink_to(".")
        lines = self.fails("check project/", 2).splitlines()
        self.assertEqual([line.split(":")[0] for line in lines if "error[" in line],
                         ["project/a.fb", "project/m/inner.fb", "project/z.fb"])

    def test_a_folder_without_programs_does_not_pass(self):
        self.write("empty/notes.txt", "")
        self.fails("check empty", 3, "empty has no .fb files")

    def test_require(self):
        self.succeeds("check workers.fb")
        self.fails("check workers.fb --require exact", 1, "error[poison]")

    def test_no_colour_off_a_terminal(self):
        self.assertNotIn("\x1b", self.fails("check malformed.fb", 2))


class Bench(CommandTest):
    def test_json(self):
        result = json.loads(self.succeeds("bench total.fb x=[1,2,3] --format json"))
        self.assertEqual((list(result), list(result["seconds"])), (["seconds"], ["min", "median"]))
        self.assertTrue(0 <= result["seconds"]["min"] <= result["seconds"]["median"])

    def test_text_and_report(self):
        printed = self.succeeds("bench free.fb --backend ref --workers 2 --report report.json")
        self.assertRegex(printed, r"\Amin [\d.]+ [num]?s, median [\d.]+ [num]?s \(\d+ runs on ref, 2 workers\)\n\Z")
        self.assertEqual(json.loads(self.read("report.json"))["backend"], "ref")

    def test_classes(self):
        result = json.loads(self.succeeds("bench total.fb x=[1,2,3] --classes --backend ref --format json"))
        self.assertEqual(list(result), ["seconds", "classes"])
        self.assertEqual(list(result["classes"]), ["exact", "replay", "approx"])
        for timed in result["classes"].values():
            self.assertEqual(list(timed["seconds"]), ["min", "median"])
        rows = self.succeeds("bench free.fb --classes --workers 1").splitlines()
        self.assertEqual([row[:10].strip() for row in rows], ["class", "as written", "exact", "replay", "approx"])

    def test_each_class_really_runs_in_its_order(self):
        self.write("serial.fb", "input x: f64[n]\nexact s := sum(x)\nassert s == 1\noutput s\n")
        self.fails("bench serial.fb x=[1e16,1,-1e16,1] --classes", 4, "serial.fb:3:", "with everything replay")

    def test_a_failing_program_is_not_timed(self):
        self.fails("bench pick.fb x=[1] i=1", 4, "pick.fb:4:")


class Emit(CommandTest):
    def test_ir_is_the_fused_graph_and_then_the_kernels(self):
        self.write("squares.fb", "input x: f64[n]\nreplay s := sum(x * x)\noutput s\n")
        graph, fused, kernels = (self.succeeds(f"emit ir squares.fb --stage {stage}")
                                 for stage in ["graph", "fused", "kernels"])
        self.assertIn("generate", graph)
        self.assertNotIn("generate", fused)
        self.assertIn("tree", fused)
        self.assertIn("launch", kernels)
        self.assertEqual(self.succeeds("emit ir squares.fb"), f"{fused}\n{kernels}")

    def test_llvm(self):
        self.assertRegex(self.succeeds("emit llvm total.fb"), r"(?s)define .* fadd ")

    @unittest.skipUnless(platform.machine() == "x86_64", "names x86 processors")
    def test_vector_width_follows_the_processor(self):
        self.assertNotIn("ymm", self.succeeds("emit asm free.fb --cpu x86-64"))
        self.assertIn("ymm", self.succeeds("emit asm free.fb --cpu x86-64-v3"))

    def test_o_replaces_a_file_through_a_link(self):
        self.write("out/real.ir", "old")
        (self.folder / "out/link.ir").symlink_to("real.ir")
        self.assertEqual(self.succeeds("emit ir total.fb -o out/link.ir"), "")
        self.assertEqual(self.read("out/real.ir"), self.succeeds("emit ir total.fb"))
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["link.ir", "real.ir"])

    def test_o_writes_into_a_pipe(self):
        self.assertEqual(self.succeeds("emit ir total.fb -o /dev/stdout"), self.succeeds("emit ir total.fb"))

    def test_a_failure_leaves_what_was_there(self):
        self.write("out/kept.ir", "old")
        self.fails("emit ir malformed.fb -o out/kept.ir", 2)
        self.fails("emit ir total.fb -o out/kept.ir", 4, "cannot write out/kept.ir",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16)))
        self.assertEqual((os.listdir(self.folder / "out"), self.read("out/kept.ir")), (["kept.ir"], "old"))

    def test_unfit_places(self):
        self.fails("emit ir total.fb -o absent/total.ir", 3, "absent/total.ir")
        self.fails("emit ir total.fb -o ./total.fb", 3, "overwrite")
        self.assertEqual(self.read("total.fb"), PROGRAMS["total.fb"])


class BadInput(CommandTest):
    def test_missing_files(self):
        self.fails("run absent.fb", 3, "absent.fb", "No such file")
        self.fails("run .", 3, "Is a directory")
        self.fails("run total.fb x=absent.csv", 3, "absent.csv")
        self.write("imports.fb", '\nimport "absent.fb"\n')
        self.fails("run imports.fb", 2, "imports.fb:2:", "absent.fb")

    def test_missing_and_unknown_inputs(self):
        self.fails("run total.fb", 3, "`x`")
        self.fails("run total.fb x=[1] rate=2", 3, "rate")

    def test_ragged_row(self):
        self.write("ragged.csv", "x,y\n1,2\n3,4\n5,6,7\n8,9\n")
        self.fails("run total.fb ragged.csv", 3, "ragged.csv:4:")

    def test_text_in_a_number_column(self):
        self.write("text.csv", "x,y\n1,2\nplenty,4\n")
        self.fails("run total.fb text.csv", 3, "text.csv:3:", "plenty")

    def test_truncated_npy(self):
        whole = npy(1, 2, 3)
        for length in [7, 9, 40, 128, len(whole) - 1]:
            self.write("cut.npy", whole[:length])
            self.fails("run total.fb x=cut.npy", 3, "cut.npy")

    def test_index_out_of_range(self):
        for backend in BACKENDS:
            message = self.fails(f"run pick.fb x=[1,2,3] i=77 --backend {backend}", 4, "picked := x[i]")
            self.assertRegex(message, r"\Apick\.fb:4:\d+: error\[index\]: .*\b77\b.*\b3\b")

    def test_failed_allocation(self):
        self.write("huge.fb", "input n: i64\nsmall := n + 1\nhuge := zeros(n, n)\noutput small, huge\n")
        for backend in BACKENDS:
            # The first size fits in an i64, the second does until it is counted in bytes, and the third never.
            for length in [10 ** 8, 2 ** 31, 2 ** 40]:
                self.fails(f"run huge.fb n={length} --backend {backend}", 4, "huge.fb:3:", "out of memory")

    def test_a_program_that_is_not_text(self):
        self.write("binary.fb", bytes(range(256)) * 4)
        self.assertNotIn("\x1b", self.fails("check binary.fb", 2, "binary.fb:1:1: error[syntax]"))

    def test_errors_stop_at_twenty(self):
        self.write("many.fb", "".join(f"a{i} := unknown{i}\n" for i in range(100)))
        self.assertEqual(self.fails("check many.fb", 2).count("error[name]"), 20)


class Limits(CommandTest):
    def exceeds(self, text):
        self.write("large.fb", text)
        self.assertLess(len(self.fails("check large.fb", 2, "large.fb:", "error[limit]")), 10_000)

    def test_source_size(self):
        line = "#" * 1023 + "\n"
        self.write("large.fb", line * 16 * 1024)
        self.succeeds("check large.fb")
        self.exceeds(line * 16 * 1024 + "\n")

    def test_endless_source(self):
        self.fails("check /dev/zero", 2, "error[limit]")

    def test_nesting(self):
        for before, after in [("(", ")"), ("{", "}"), ("-", ""), ("abs(", ")")]:
            self.write("deep.fb", f"x := {before * 200}1{after * 200}\noutput x\n")
            self.assertEqual(self.succeeds("run deep.fb"), "x = 1\n")
            for depth in [300, 100_000]:
                self.exceeds(f"x := {before * depth}1{after * depth}\n")

    def test_nodes_after_expanding_calls(self):
        doubling = "".join(f"fn f{i + 1}(v) := f{i}(f{i}(v))\n" for i in range(40))
        self.exceeds(f"input x: f64[n]\nfn f0(v) := v * v\n{doubling}y := f40(x)\noutput y\n")

    def test_a_long_chain_is_within_the_limits(self):
        chain = "".join(f"a{i + 1} := a{i} + 1\n" for i in range(20_000))
        self.write("chain.fb", f"input x: f64[n]\na0 := sum(x)\n{chain}replay output a20000\n")
        self.succeeds("check chain.fb")
        self.assertEqual(self.succeeds("run chain.fb x=[1,2] --backend ref"), "a20000 = 20003.0\n")


if __name__ == "__main__":
    unittest.main()
