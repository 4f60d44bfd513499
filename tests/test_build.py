"""`floatyboat build`: executables, and libraries as the C programs in tests/embedding call them."""
import ctypes
import json
import platform
import shlex
import shutil
import statistics
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from test_commands import BINARY, HANG_SECONDS, ROOT, CommandTest, npy

EMBEDDING = ROOT / "tests/embedding"
STRICT = "-Wall -Wextra -Werror"
ON_X86 = unittest.skipUnless(platform.machine() == "x86_64", "names x86 processors")


def execute(line, folder, **more):
    """Gives the status, standard output and standard error."""
    done = subprocess.run(shlex.split(line), cwd=folder, capture_output=True, encoding="utf-8", errors="replace",
                          timeout=HANG_SECONDS, **more)
    return done.returncode, done.stdout, done.stderr


def output_of(line, folder, **more):
    status, output, errors = execute(line, folder, **more)
    if status or errors:
        raise AssertionError(f"{line}: status {status}\n{errors}")
    return output


def build(arguments, folder):
    output_of(f"{shlex.quote(str(BINARY))} build {arguments}", folder)


def write_npz(path, *values):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("v.npy", npy(*values))


def make_caller(folder, compiler="cc", options=""):
    """Fills the folder with the libraries of tests/embedding, their files, and `caller`."""
    shutil.copytree(EMBEDDING, folder, dirs_exist_ok=True)
    (folder / "wide.csv").write_text("0.3\n", encoding="utf-16")
    write_npz(folder / "packed.npz", 2.5, 1)
    if "--target" in options:  # its toolchain need not have libarchive, nor its C library the converters
        (folder / "wide.csv").write_text("0.3\n")
        (folder / "packed.npy").write_bytes(npy(2.5, 1))
        (folder / "files.fb").write_text((folder / "files.fb").read_text().replace(".npz:v", ".npy"))
    for name in ["job", "groups", "files"]:
        build(f"{name}.fb --shared -o lib{name}.so {options}", folder)
    output_of(f"{compiler} {STRICT} -D_GNU_SOURCE caller.c -o caller -L. -ljob -lgroups -lfiles -lm -pthread "
              "-Wl,-rpath,$ORIGIN", folder)


class Executable(CommandTest):
    def test_it_does_what_run_does(self):
        self.write("all.fb", "input x: f64[n]\ninput i: i64 := 0\nreplay s := sum(x)\ny := x[i]\noutput s, y, x\n")
        self.write("t.csv", "x,other\n1e16,0\n1,0\n-1e16,0\n3,0\n")
        self.write("t.json", '{"x": [0.1, 0.2]}')
        self.write("t.npy", npy(0.5, 4))
        write_npz(self.folder / "t.npz", 7, 8)
        self.succeeds("build all.fb -o job")
        for line, status in [("t.csv", 0), ("t.csv --workers 3 --grain=1 --format hex", 0), ("t.json --format csv", 0),
                             ("i=1 x=t.npy --format json", 0), ("x=t.npz:v", 0), ("x=-", 0), ("-- x=[1,2]", 0),
                             ("t.csv i=9", 4), ("", 3), ("x=absent.csv", 3), ("t.csv j=1", 3),
                             ("t.csv --workers 0", 3)]:
            run = self.call(f"run all.fb {line}", stdin="1\n2\n")
            self.assertEqual(execute(f"./job {line}", self.folder, input="1\n2\n", env={}),
                             (status, run.stdout, run.stderr), line)

        self.succeeds("run all.fb t.csv --out ours")
        self.assertEqual(output_of("./job t.csv --out its --report report --workers 3", self.folder), "")
        self.assertEqual((self.folder / "its/x.npy").read_bytes(), (self.folder / "ours/x.npy").read_bytes())
        self.assertEqual(json.loads(self.read("report"))["workers"], 3)

    def test_it_needs_only_the_c_library(self):
        self.succeeds("build free.fb -o job --require exact")
        (self.folder / "free.fb").unlink()
        self.assertEqual(output_of("./job", self.folder, env={}), "s = 1.0\n")
        needed = {line.split("[")[1][:-1] for line in output_of("readelf -d job", self.folder).splitlines()
                  if "(NEEDED)" in line and "[ld-" not in line}
        self.assertEqual(needed, {"libc.so.6", "libm.so.6"})
        self.assertNotRegex(output_of("nm job", self.folder), r"LLVM|\bGC_")

    def test_its_help_and_its_usage_errors(self):
        self.succeeds("build pick.fb -o job")
        for text in [output_of("./job --help", self.folder), self.succeeds("run --help")]:
            for word in ["--workers", "CSV", ".npy", ".npz", "JSON", "Y4M"]:
                self.assertIn(word, text)
        self.assertRegex(output_of("./job -h", self.folder), r"\n  x +a vector of f64\n")
        for option, advice in [("--worker", "did you mean `--workers`"), ("--cpu", "`floatyboat build` settled")]:
            status, output, errors = execute(f"./job {option} 2", self.folder)
            self.assertEqual((status, output), (3, ""))
            self.assertIn(advice, errors)

    def test_a_source_is_read_and_checked_from_any_folder(self):
        self.write("in/v.csv", "1\n2\n")
        self.write("in/p.fb", 'source v: f64[n] from "v.csv"\ns := sum(v)\noutput s\n')
        self.call("bless in/p.fb")
        self.succeeds("build in/p.fb -o job")
        job = shlex.quote(str(self.folder / "job"))
        self.assertEqual(output_of(job, "/"), "s = 3.0\n")
        self.write("in/v.csv", "1\n3\n")
        status, _, errors = execute(job, "/")
        self.assertEqual(status, 4)
        self.assertIn("error[digest]", errors)

    @ON_X86
    def test_an_older_processor_gets_a_message(self):
        self.succeeds("build free.fb -o new --cpu x86-64-v3")
        self.succeeds("build free.fb -o any --cpu x86-64 --require exact")
        status, output, errors = execute("qemu-x86_64 -cpu Nehalem ./new", self.folder)
        self.assertEqual((status, output), (3, ""))
        self.assertIn("`x86-64-v3`, and this one lacks avx\n", errors)
        self.assertEqual(output_of("qemu-x86_64 -cpu qemu64 ./any", self.folder), "s = 1.0\n")


class Building(CommandTest):
    def test_mistakes(self):
        for line, text in [("free.fb", "needs -o"), ("free.fb x=1 -o job", "no inputs"),
                           ("free.fb -o job --name a", "needs --shared"), ("free.fb -o free.fb", "would overwrite"),
                           ("free.fb -o job --backend ref", "cpu, cuda, vulkan or auto"),
                           ("free.fb -o no/job", "cannot write"),
                           ("free.fb -o job --target sparc", "wasm32-wasi, not `sparc`"),
                           ("free.fb -o job --target aarch64-linux-gnu --cpu haswell", "of x86_64-linux-gnu"),
                           ("free.fb -o job --cpu nonesuch", "no processor `nonesuch`"),
                           ("free.fb --shared -o a.h", "header's name"), ("free.fb --shared -o .", "not a plain file"),
                           ("free.fb --shared -o liba.so --depfile a.h", "library's header"),
                           ("free.fb --shared -o liba.so --name 'a;b'", "C identifier")]:
            self.fails(f"build {line}", 3, text)

    def test_a_failure_leaves_what_was_there(self):
        self.write("job", "old")
        self.write("mine.h", "int mine;\n")
        self.write("scratch/kept", "")
        before = set(self.folder.rglob("*"))
        self.fails("build rejected.fb -o job", 1, "error[poison]")
        self.fails("build malformed.fb -o job", 2, "error[syntax]")
        for compiler, text in [("no-such-cc", "there is no `no-such-cc`"), ("cc -lno-such-library", "no-such-library")]:
            self.fails("build free.fb -o job", 3, text,
                       environment={"CC": compiler, "TMPDIR": str(self.folder / "scratch")})
        self.fails("build free.fb --shared -o libmine.so", 3, "would overwrite mine.h")
        self.assertEqual((self.read("job"), self.read("mine.h")), ("old", "int mine;\n"))
        self.assertEqual(set(self.folder.rglob("*")), before)

    def test_the_cache_spares_the_link_and_is_never_stale(self):
        self.write("counting-cc", '#!/bin/sh\necho >>links\nexec cc "$@"\n')
        (self.folder / "counting-cc").chmod(0o700)
        cache = self.folder / "cache"
        settings = {"CC": "./counting-cc", "FLOATYBOAT_CACHE": str(cache), "FLOATYBOAT_CACHE_SIZE": ""}
        self.write("main.fb", 'import "part.fb"\ns := sum([1e16, 1, -1e16, last])\noutput s\n')

        def expect(last, demand, wanted, links):
            self.write("part.fb", f"last := {last}\n")
            self.succeeds(f"build main.fb -o job --require {demand}", environment=settings)
            self.assertEqual((output_of("./job", self.folder), len(self.read("links"))), (f"s = {wanted}\n", links))

        expect(1.0, "exact", 1.0, links=1)
        entries = set(cache.iterdir())
        self.succeeds("run main.fb --require exact", environment=settings)
        self.assertEqual(set(cache.iterdir()), entries, "`run` finds the object that `build` compiled")
        expect(1.0, "exact", 1.0, links=1)
        expect(1.0, "replay", 0.0, links=2)
        expect(5.0, "exact", 5.0, links=3)
        for entry in entries:
            entry.write_bytes(entry.read_bytes()[:-1])
        expect(1.0, "exact", 1.0, links=4)

    def test_hostile_names_stay_text(self):
        names = ["int", "class", "NULL", "errno", "EOF", "data", "int_", "_Bool", "int64_t", "floatyboat_labels",
                 "inputs"]
        program = 'p "*\\ %s%n $(touch x) ??)\n#error \u202e.fb'
        library = "-l'a b,;`c`.so"
        self.write(program, "".join(f"input {name}: f64[n]\n" for name in names) + f"output {', '.join(names)}\n"
                   + 'input kind: labels[n] of union\nassert n > 0 or any(kind == "*/\\""), "\\"); %n ??/"\n')
        self.succeeds(f"build {shlex.quote(program)} --shared -o {shlex.quote(library)}")
        header = (self.folder / library).with_suffix(".h").rename(self.folder / "header.h")
        self.assertRegex(header.read_text(), r"\A// [ -~]*\n#ifndef FLOATYBOAT_HEADER_v_l_a_b___c_\n")
        self.write("use.c", '#include <errno.h>\n#include <stdio.h>\n#include "header.h"\n#include "header.h"\n')
        for compiler in ["cc -std=c99", "c++ -x c++"]:
            output_of(f"{compiler} {STRICT} -pedantic -fsyntax-only use.c", self.folder)

        describe = ctypes.CDLL(str(self.folder / library))["v_l_a_b___c__describe"]
        describe.restype = ctypes.c_char_p
        described = json.loads(describe())
        self.assertEqual((described["program"], [each["name"] for each in described["outputs"]]), (program, names))
        self.assertEqual(len({each["member"] for each in described["inputs"]}), len(names) + 1)

        self.succeeds(f"build {shlex.quote(program)} -o job")
        self.assertIn("%s%n $(touch x) ??)\\n#error", output_of("./job --help", self.folder))
        empty = " ".join(f"{name}=[]" for name in [*names, "kind"])
        failed = self.fails(f"run {shlex.quote(program)} {empty}", 4, '"); %n ??/')
        self.assertEqual(execute(f"./job {empty}", self.folder), (4, "", failed))
        self.assertFalse((self.folder / "x").exists())

    def test_a_program_on_standard_input_describes_itself(self):
        self.succeeds("build given.fb --stdin --shared --name mine -o libother.so.1", stdin=(
            "input day: date := date(\"2031-01-01\")\ninput kind: labels[n] of k\n"
            "replay sizes := sum_by(kind, ones(n), k)\noutput sizes, day\n"))
        self.assertIn("int mine_run(", self.read("other.h"))
        describe = ctypes.CDLL(str(self.folder / "libother.so.1")).mine_describe
        describe.restype = ctypes.c_char_p
        described = json.loads(describe())
        self.assertEqual([described[key] for key in ["format", "prefix", "program", "labels", "sources"]],
                         [1, "mine", "given.fb", [{"numbering": "k", "member": "k"}], []])
        self.assertEqual(described["inputs"][0], {"name": "day", "member": "day", "type": "i64", "rank": 0,
                                                  "kind": "dates", "has_default": True, "numbering": None})
        self.assertEqual(described["outputs"][0], {"name": "sizes", "member": "sizes", "type": "f64", "rank": 1,
                                                   "class": "replay", "numberings": ["k"]})

    def test_the_example_of_calling_from_c(self):
        shutil.copytree(ROOT / "examples/c", self.folder, dirs_exist_ok=True)
        output_of(shlex.join(["make", f"FLOATYBOAT={BINARY}", f"CFLAGS={STRICT} -std=c99 -pedantic"]), self.folder)
        readings = "9.8 9.9 10.1 9.7 10.2 14.5 9.9"
        run = json.loads(self.succeeds(f"run moments.fb readings=[{readings.replace(' ', ',')}] --format json"))
        self.assertAlmostEqual(run["centre"], statistics.mean(map(float, readings.split())))
        self.assertEqual(output_of(f"./report {readings}", self.folder),
                         f"mean {run['centre']:.17g}\nspread {run['spread']:.17g}\noutlier 14.5\n")
        status, output, errors = execute("./report 1", self.folder)
        self.assertEqual((status, output), (4, ""))
        self.assertIn("at least two readings", errors)


class Library(unittest.TestCase):
    """Each C program is silent unless a check fails, so these also show that a library prints nothing."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        make_caller(cls.folder)

    def passes(self, line):
        self.assertEqual(execute(line, self.folder), (0, "", ""))

    def test_results_are_right_and_owned(self):
        self.passes("./caller results")

    def test_bad_arguments_and_failed_runs_give_a_status_and_a_message(self):
        self.passes("./caller refusals")

    def test_running_out_of_memory(self):
        self.passes("./caller address_limit")
        self.passes(f"cc {STRICT} starved.c -o starved -L. -ljob -lgroups -lfiles -Wl,-rpath,$ORIGIN")
        self.passes("./starved")

    def test_the_callers_floating_point_mode_is_ignored_and_restored(self):
        self.passes("./caller modes")

    def test_many_threads(self):
        self.passes("./caller threads")

    def test_after_a_fork(self):
        self.passes("./caller forks")

    def test_a_fork_while_other_threads_are_in_calls(self):
        self.passes("./caller forks_during_calls")

    def test_two_libraries_with_the_same_names_load_and_unload(self):
        (self.folder / "halves.fb").write_text((self.folder / "job.fb").read_text().replace("x / 3", "x / 2"))
        build("halves.fb --shared --name job -o libhalves.so", self.folder)
        self.passes(f"cc {STRICT} -D_GNU_SOURCE loader.c -o loader -ldl")
        self.passes("./loader ./libjob.so ./libhalves.so")

    def test_it_exports_three_names_and_cannot_exit_or_print(self):
        for name in ["job", "files"]:
            exported = output_of(f"nm -D --defined-only --format=just-symbols lib{name}.so", self.folder)
            self.assertEqual(exported.split(), [f"{name}_describe", f"{name}_free", f"{name}_run"])
        imported = output_of("nm -D --undefined-only libjob.so libgroups.so", self.folder)
        self.assertRegex(imported, r" malloc@")
        self.assertNotRegex(imported, r"exit|abort|assert|raise|kill|signal|sigaction|stdout|stderr|write|put|perror"
                                      r"|[ _]v?[fd]?printf")

    @ON_X86
    def test_an_older_processor_gets_a_message(self):
        (self.folder / "new").mkdir()
        build("job.fb --shared --cpu x86-64-v3 -o new/libjob.so", self.folder)
        self.passes("qemu-x86_64 -cpu Nehalem -E LD_LIBRARY_PATH=new ./caller old_processor")
