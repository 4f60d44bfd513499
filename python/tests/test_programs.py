"""Compiling, options, errors and back ends. $FLOATYBOAT names the command."""
import contextlib
import functools
import hashlib
import importlib
import json
import os
import pickle
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path
from unittest import mock

import floatyboat
import numpy as np

ROOT = Path(__file__).resolve().parent.parent.parent
FOUR = (ROOT / "examples/four_numbers.fb").read_text()
PICK = 'input x: f64[n]\ninput i: i64\nassert n < 5, "too long"\npicked := x[i]\noutput picked\n'

compiled = functools.cache(floatyboat.compile)


def echo(declared):
    """A function that passes a value through an input of that type."""
    return lambda value: compiled(f"input x: {declared}\noutput x")(x=value)["x"]


def optional(name):
    """The module, or else the test is skipped. $FLOATYBOAT_TEST_NEEDS lists those that must not be missing."""
    try:
        return importlib.import_module(name)
    except ImportError:
        if name.split(".")[0] in os.environ.get("FLOATYBOAT_TEST_NEEDS", "").split():
            raise
        raise unittest.SkipTest(f"{name} is not installed") from None


class PackageTest(unittest.TestCase):
    """Each test works in a fresh folder, and any warning is an error."""

    def setUp(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        stack.callback(os.chdir, os.getcwd())
        os.chdir(self.folder)
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("error")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def same(self, got, expected, dtype):
        expected = np.asarray(expected, dtype)
        self.assertEqual((got.dtype, got.shape, got.tobytes()), (expected.dtype, expected.shape, expected.tobytes()))

    def refuses(self, says, call, /, *arguments, **keywords):
        with self.assertRaises(floatyboat.UsageError) as caught:
            call(*arguments, **keywords)
        self.assertIn(says, str(caught.exception))
        self.assertEqual(caught.exception.status, 3)
        return caught.exception

    def command(self, *words):
        """What `floatyboat run` prints as JSON, or None if it refuses an input."""
        done = subprocess.run([os.environ["FLOATYBOAT"], "run", "--format=json", *words], capture_output=True)
        self.assertIn(done.returncode, (0, 3), done.stderr)
        return json.loads(done.stdout) if done.returncode == 0 else None

    def python(self, code, **keywords):
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120, **keywords)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done


class Compiling(PackageTest):
    def test_a_result_is_a_dict_of_scalars_in_the_order_written(self):
        result = compiled(FOUR)()
        self.assertIsInstance(result, dict)
        self.assertEqual(list(result), ["serial", "tree", "free"])
        self.assertEqual((result["serial"], result["tree"], type(result["tree"])), (1.0, 0.0, np.float64))
        self.assertEqual(compiled("assert 1 < 2")(), {})

    def test_text_reads_from_the_working_directory_as_it_was_and_leaves_nothing(self):
        self.write("here/lib.fb", "fn twice(x) := 2 * x\n")
        self.write("here/v.csv", "v\n1\n2\n")
        scratch = self.folder / "scratch"
        scratch.mkdir()
        os.chdir("here")
        with mock.patch.object(tempfile, "tempdir", str(scratch)), mock.patch.dict(os.environ, TMPDIR=str(scratch)):
            program = floatyboat.compile('import "lib.fb"\nsource v: f64[n] from "v.csv"\ny := twice(v)\noutput y')
        self.assertEqual((sorted(os.listdir()), os.listdir(scratch)), (["lib.fb", "v.csv"], []))
        os.chdir(scratch)
        self.same(program()["y"], [2, 4], "f8")
        self.write("here/v.csv", "v\n5\n")
        self.same(program()["y"], [10], "f8")

    def test_a_file_reads_from_its_own_folder_and_is_compiled_as_it_now_is(self):
        self.write("-a b/p.fb", 'import "lib.fb"\ny := k\noutput y\n')
        programs = []
        for k in (1, 2):
            self.write("-a b/lib.fb", f"k := {k}\n")
            programs.append(floatyboat.load(Path("-a b/p.fb")))
        self.assertEqual([program() for program in programs], [{"y": 1}, {"y": 2}])

    def test_a_library_is_linked_once_and_then_comes_from_the_cache(self):
        logged = self.write("logged-cc", '#!/bin/sh\necho linked >>"$0.log"\nexec cc "$@"\n')
        logged.chmod(0o755)
        links = []
        with mock.patch.dict(os.environ, CC=str(logged), FLOATYBOAT_CACHE=str(self.folder / "cache")):
            for k in (1, 1, 2):
                self.assertEqual(floatyboat.compile(f"k := {k}\noutput k")(), {"k": k})
                links.append(Path("logged-cc.log").read_text().count("linked"))
        self.assertEqual(links, [1, 1, 2])

    def test_a_program_describes_itself(self):
        program = compiled("input w: labels[n] of k\ninput day: date\ninput r: f32 := 2\n"
                           "replay c := count_by(w, k)\noutput c")
        self.assertEqual([(each.name, each.type, each.rank, each.has_default, each.numbering)
                          for each in program.inputs.values()],
                         [("w", "labels", 1, False, "k"), ("day", "date", 0, False, None), ("r", "f32", 0, True, None)])
        output = program.outputs["c"]
        self.assertEqual((output.type, output.rank, output.class_, output.numberings), ("i64", 1, "exact", ("k",)))
        self.assertEqual(repr(program), "<floatyboat.Program <string>: (w, day, r) -> (c)>")

    def test_the_compiler_is_found_by_its_variable_and_then_on_the_path(self):
        folder = os.path.dirname(os.environ["FLOATYBOAT"])
        with mock.patch.dict(os.environ, FLOATYBOAT="", PATH=folder + os.pathsep + os.environ["PATH"]):
            self.assertEqual(floatyboat.compile(FOUR)()["serial"], 1)
            os.environ["FLOATYBOAT"] = "/no/such"
            self.refuses("$FLOATYBOAT is /no/such", floatyboat.compile, FOUR)
        with mock.patch.dict(os.environ, FLOATYBOAT="", PATH=str(self.folder)):
            self.refuses("cannot find the `floatyboat` command", floatyboat.compile, FOUR)

    def test_only_numpy_is_imported_and_the_compiler_stays_out_of_the_process(self):
        done = self.python(f"import floatyboat, sys\nfloatyboat.compile({FOUR!r})({{'x': [1]}})\n"
                           "print(*sys.modules, open('/proc/self/maps').read())")
        self.assertIn("libprogram.so", done.stdout)
        for name in ("pandas", "pyarrow", "polars", "LLVM", "libgc."):
            self.assertNotIn(name, done.stdout.replace(sys.prefix, ""))

    def test_the_version_is_the_commands(self):
        printed = subprocess.check_output([os.environ["FLOATYBOAT"], "--version"], text=True)
        self.assertIn(floatyboat.__version__, printed.split())


class Errors(PackageTest):
    def caught(self, kind, call, *arguments, **keywords):
        with self.assertRaises(kind) as caught:
            call(*arguments, **keywords)
        return caught.exception

    def test_a_malformed_program_gives_every_diagnostic(self):
        error = self.caught(floatyboat.CompileError, floatyboat.compile,
                            "total := 1\ny := totl # a.fb:9:9: error[type]: no\nz := q\noutput y, z")
        self.assertEqual((error.status, error.code, error.place), (2, "name", ("<string>", 2, 6)))
        self.assertEqual([str(each.place) for each in error.diagnostics], ["<string>:2:6", "<string>:3:6"])
        self.assertEqual(str(error).splitlines()[0], f"<string>:2:6: error[name]: {error.message}")
        self.assertIn("did you mean `total`?", error.diagnostics[0].text)
        copy = pickle.loads(pickle.dumps(error))
        self.assertEqual((type(copy), str(copy), vars(copy)), (type(error), str(error), vars(error)))

    def test_a_rejected_demand_has_status_1(self):
        path = self.write("a: b.fb", "input x: f64[n]\napprox s := sum(x)\noutput s\n")
        error = self.caught(floatyboat.CompileError, floatyboat.load, path, require="replay")
        self.assertEqual((error.status, error.code, error.place.file, error.place.line), (1, "poison", str(path), 3))

    def test_a_failed_run_names_its_place_and_the_program_goes_on(self):
        for backend in ("cpu", "ref"):
            program = compiled(PICK, backend=backend)
            error = self.caught(floatyboat.RunError, program, x=[1, 2], i=2)
            self.assertEqual((error.status, error.code, error.place[:2]), (4, "index", ("<string>", 4)))
            error = self.caught(floatyboat.RunError, program, x=range(5), i=0)
            self.assertEqual(error.code, "assert")
            self.assertIn("too long", error.message)
            self.assertEqual(program(x=[1, 2], i=1), {"picked": 2})

    def test_unequal_lengths_are_a_usage_error(self):
        program = compiled("input x: f64[n]\ninput y: f64[n]\nz := x + y\noutput z")
        error = self.caught(ValueError, program, x=[1], y=[1, 2])
        self.assertEqual((error.status, error.code, error.place.line), (3, "length", 2))

    def test_a_changed_source_fails(self):
        self.write("v.csv", "v\n1\n")
        digest = hashlib.sha256(b"v\n1\n").hexdigest()
        program = floatyboat.compile(f'@bless("sha256:{digest}")\nsource v: f64[n] from "v.csv"\noutput v')
        self.same(program()["v"], [1], "f8")
        self.write("v.csv", "v\n2\n")
        self.assertEqual(self.caught(floatyboat.RunError, program).code, "digest")

    def test_a_missing_file_has_no_place(self):
        error = self.refuses("cannot read", floatyboat.load, "none.fb")
        self.assertEqual((error.code, error.place), (None, None))
        self.refuses("load takes a path", floatyboat.compile, Path("p.fb"))

    def test_warnings_point_at_the_caller_each_time(self):
        for _ in range(2):
            with self.assertWarns(floatyboat.CompileWarning) as caught:
                floatyboat.compile("input a: labels[n]\ninput b: labels[n]\nsame := a == b\noutput same")
            diagnostic = caught.warning.diagnostic
            self.assertEqual((caught.filename, diagnostic.code, diagnostic.place.line), (__file__, "numbering", 3))

    def test_options_that_cannot_work_are_refused(self):
        for options, says in [({"worker": 2}, "did you mean `workers`?"), ({"format": "json"}, "does not apply"),
                              ({"target": "aarch64-linux-gnu"}, "runs in this process"), ({"workers": 0}, "from 1"),
                              ({"workers": 2**32 + 1}, "to 1024"), ({"grain": 1.5}, "whole number"),
                              ({"workers": True}, "whole number"), ({"backend": "metal"}, "'metal'"),
                              ({"require": "approx"}, "'approx'"), ({"lanes": 2}, 'backend="ref"'),
                              ({"cpu": "z80"}, "z80"), ({"cpu": 3}, "name of a processor")]:
            with self.subTest(options):
                self.refuses(says, floatyboat.compile, FOUR, **options)


class BackEnds(PackageTest):
    PROGRAM = """input x: f64[n]; input w: labels[n] of k; input pick: labels of k; input day: date[n]
                 input scale: f32 := 2; input m: i16[a, b]
                 replay total := sum(exp(x)) * f64(scale); replay by := sum_by(w, x, k)
                 picked := count(w == pick); late := day > date("1970-01-10"); t := transpose(m); half := scale / 4
                 output total, by, picked, late, t, half"""

    def agrees_with_cpu(self, **options):
        draw = np.random.default_rng(1)
        inputs = dict(x=draw.normal(size=3000), w=[["b", "a\0", "é", ""][i] for i in draw.integers(0, 4, 3000)],
                      pick="b", day=np.arange(3000).astype("M8[D]"), m=[[1, 2, 3], [4, 5, 6]])
        expected, got = compiled(self.PROGRAM, workers=1)(**inputs), compiled(self.PROGRAM, **options)(**inputs)
        self.assertEqual((list(got), got.labels), (list(expected), {"k": ("", "a\0", "b", "é")}))
        for name, value in expected.items():
            self.assertIs(type(got[name]), type(value))
            self.same(got[name], value, value.dtype)

    def test_schedules_keep_the_bits(self):
        self.agrees_with_cpu(workers=3, grain=1)

    def test_ref_keeps_the_bits(self):
        self.agrees_with_cpu(backend="ref")

    def test_c_keeps_the_bits(self):
        self.agrees_with_cpu(backend="c", workers=2, grain=1)

    def test_c_goes_through_the_named_compiler(self):
        with mock.patch.dict(os.environ, CC="no-such-cc"):
            self.refuses("no-such-cc", floatyboat.compile, FOUR, backend="c")

    def test_workers_reach_the_run(self):
        self.assertEqual(compiled("w := workers()\noutput w", workers=np.int64(3))(), {"w": 3})

    def test_ref_models_a_schedule(self):
        schedules = [{}, {"workers": 2}, {"lanes": 2}]
        self.assertEqual([compiled(FOUR, backend="ref", **each)()["free"] for each in schedules], [1, 0, 2])
