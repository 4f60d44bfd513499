"""`record` and `test` from end to end. $FLOATYBOAT names the command."""
import hashlib
import os
import re
import resource
import shlex
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("FLOATYBOAT", ROOT / "build/floatyboat")).resolve()
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "FLOATYBOAT_WORKERS"}
HANG_SECONDS = 120
CAUSES = ["program changed", "input changed", "promise broken"]

TOTAL = "input x: f64[n]\nreplay total := sum(x)\ntwice := x * 2\noutput total, twice\n"
LARGE = "input x: f64[n]\nwide := [x[0] * f64(i + j) for i in 0..20, j in 0..30]\noutput wide\n"
FREE = "input x: f64[n]\ns := sum(x)\noutput s\n"
TABLE = "x,note\n0.1,a\n0.2,b\n0.3,c\n"


def npy(descr, count, elements):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': ({count},), }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + elements


class GoldenTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write("p.fb", TOTAL)
        self.write("d.csv", TABLE)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.folder / name).read_text()

    def edit(self, name, old, new):
        self.assertIn(old, self.read(name))
        self.write(name, self.read(name).replace(old, new))

    def files(self):
        return {str(path.relative_to(self.folder)): path.read_bytes()
                for path in self.folder.rglob("*") if path.is_file()}

    def arrays(self):
        return sorted(path.name for path in self.folder.glob("*.npy"))

    def call(self, line, status, *texts, within=".", **more):
        """Gives both streams. The reference back end is the default here, since it starts at once."""
        command, *rest = shlex.split(line) if isinstance(line, str) else line
        done = subprocess.run([BINARY, command, "--backend", "ref", *rest], cwd=self.folder / within, env=ENVIRONMENT,
                              capture_output=True, encoding="utf-8", errors="replace", timeout=HANG_SECONDS,
                              **{"stdin": subprocess.DEVNULL} | more)
        said = done.stdout + done.stderr
        self.assertEqual(done.returncode, status, f"{line}\n{said}")
        for text in texts:
            self.assertIn(text, said)
        return said

    def record(self, program=None, arguments="d.csv"):
        if program:
            self.write("p.fb", program)
        return self.call(f"record p.fb {arguments}", 0)

    def is_clean(self, line="test p.golden", **more):
        self.assertRegex(self.call(line, 0, **more), r"\A(ok .*\n)+\d+ records?: \d+ passed, 0 failed\n\Z")

    def blames(self, causes, *texts, status=1, line="test p.golden"):
        said = self.call(line, status, *texts)
        self.assertEqual([cause for cause in CAUSES if cause in said], causes, said)

    def changes_nothing(self, line, status, *texts, **more):
        before = self.files()
        self.call(line, status, *texts, **more)
        self.assertEqual(self.files(), before)


class Format(GoldenTest):
    def test_the_text_and_its_digests_are_as_documented(self):
        self.write("lib.fb", "fn f(a,) := {\n  a\n}\n")
        self.record('import "lib.fb"\n\ninput x: f64[n]; input k: u8 := 1\ny := f(x) # same\noutput y,\n',
                    "x=d.csv:x --require exact --tolerance 0.5")
        files = ["import 1 ; input x : f64 [ n ] ; input k : u8 := 1 ; y := f ( x ) ; output y", "fn f ( a ) := { a }"]
        program = hashlib.sha256("".join("\n".join(file.split()) + "\n\n" for file in files).encode())
        value = hashlib.sha256(b"f64[3]\n" + struct.pack("<3d", 0.1, 0.2, 0.3))
        self.assertEqual(self.read("p.golden"),
                         f'floatyboat golden version 1\nprogram "p.fb" sha256:{program.hexdigest()}\n'
                         'argument "x=" path "d.csv" ":x"\nrequire exact\ntolerance 0.5\n\n'
                         f"input x f64[3] sha256:{value.hexdigest()}\ninput k default\n\n"
                         "output y exact f64[3] =\n  0.1\n  0.2\n  0.3\nend\n")

    def test_version_1_stays_readable(self):
        """The files in golden/version_1 stand for users' records, and must never be recorded again."""
        shutil.copytree(ROOT / "tests/golden/version_1", self.folder / "old")
        self.is_clean("test old/records")
        self.is_clean("test old/records --backend cpu --workers 3 --grain 1")
        self.blames([], "1 passed", status=0, line="test old/world.fb")
        self.edit("old/data/table.csv", "0.25", "0.5")
        self.blames(["input changed"], "grid[1, 0]: recorded 0.25, now 0.5", line="test old/records")
        self.blames(["input changed"], "input changed (price)", status=4, line="test old/world.fb")

    def test_the_examples_match_their_records_on_any_schedule(self):
        records = {path.stem for path in (ROOT / "examples").rglob("*.golden")}
        self.assertEqual(records, {path.stem for path in (ROOT / "examples").rglob("[!_]*.fb")
                                   if path.parent.name in ["examples", "video"]})
        for schedule in ["--workers 2 --lanes 4", "--backend cpu --workers 3 --grain 1"]:
            said = self.call(["test", ROOT / "examples", *schedule.split()], 0, f"{len(records)} passed")
            self.assertNotIn("changed", said)

    def test_awkward_values_come_back_exactly(self):
        self.record("input d: f64[a]\ninput s: f32[b]\ninput u: u64\ninput i: i64\ninput t: bool[c]\n"
                    "none := zeros(3, 0)\noutput d, s, u, i, t, none\n",
                    "d=[nan,inf,-inf,-0.0,5e-324,1.7976931348623157e308] s=[1e-45,0.1,16777216] "
                    "u=18446744073709551615 i=-9223372036854775808 t=[true,false]")
        self.is_clean()
        self.edit("p.golden", "  -0.0", "  0.0")
        self.blames(["promise broken"], "d[3]: recorded 0.0, now -0.0 (1 ULP apart); 1 of 6 differ")

    def test_awkward_arguments_survive(self):
        names = ['a "b" \\c.csv', "line\nbreak\r\t.csv", "year=2024/a:b.csv", "é\x1b.csv", os.fsdecode(b"\xff.csv")]
        for name in names:
            self.write(name, TABLE.replace("x,", "Price: €=,"))
            self.call(["record", "p.fb", f"x={name}:Price: €="], 0)
            self.assertEqual(len(self.read("p.golden").splitlines()), 12)
            self.is_clean()
        self.record(arguments="'x=[1, 2,\n3]'")
        self.is_clean()

    def test_a_path_is_not_mistaken_for_something_else_from_the_records_folder(self):
        for name, argument in [("12", "x=./12"), ("-", "x=./-"), ("x=y", "./x=y")]:
            self.write(name, "x\n1\n2\n")
            self.record(arguments=argument)
            self.is_clean()

    def test_a_record_works_when_moved_from_anywhere_and_with_crlf(self):
        self.write("a/src/lib.fb", "fn same(v) := v\n")
        self.write("a/src/p.fb", 'import "lib.fb"\n' + LARGE)
        self.write("a/data/d.csv", TABLE)
        self.call(["record", "p.fb", f"x={self.folder}/a/data/d.csv:x", "-o", "../new/deep/p.golden"], 0,
                  within="a/src")
        (self.folder / "a").rename(self.folder / "b c")
        for name, content in self.files().items():
            if not name.endswith(".npy"):
                self.write(name, b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
        self.is_clean("test 'b c'")
        self.is_clean("test ../new", within="b c/data")
        self.is_clean("test p.golden", within="b c/new/deep")
        self.changes_nothing("test 'b c' --update", 0)
        self.write("b c/new/deep/p.golden", self.read("b c/new/deep/p.golden").replace("\n", "\r"))
        self.is_clean("test 'b c'")

    def test_links_give_the_path_that_survives_a_move(self):
        self.write("disk/d.csv", TABLE)
        self.write("work/p.fb", TOTAL)
        (self.folder / "work/data").symlink_to(self.folder / "disk")
        (self.folder / "alias").symlink_to("work")
        self.call(["record", self.folder / "alias/p.fb", "data/d.csv", "-o", "p.golden"], 0, within="work")
        self.assertRegex(self.read("work/p.golden"), 'program "p.fb" .*\nargument path "data/d.csv"')
        (self.folder / "link.golden").symlink_to("work/p.golden")
        self.is_clean("test link.golden")


class Causes(GoldenTest):
    def test_each_cause_is_named(self):
        self.record()
        self.edit("d.csv", "0.2", "0.20000000000000004")
        self.blames(["input changed"], "input changed (x)",
                    "twice[1]: recorded 0.4, now 0.4000000000000001 (1 ULP apart); 1 of 3 differ")
        self.edit("p.fb", "* 2", "* 3")
        self.blames(["program changed", "input changed"])
        self.write("d.csv", TABLE)
        self.blames(["program changed"], "twice[0]", "3 of 3 differ")
        self.write("p.fb", TOTAL)
        self.is_clean()
        self.edit("p.golden", "0.6000000000000001", "0.5999999999999999")
        self.blames(["promise broken"], "total: recorded 0.5999999999999999, now 0.6000000000000001 (2 ULPs apart)")

    def test_only_the_inputs_that_changed_are_named(self):
        self.write("d.csv", "a,b\n1,2\n")
        self.record("input a: i8[n]\ninput b: i8[n]\ninput c: i8[n] := a\ns := a + b + c\noutput s\n")
        self.write("d.csv", "a,b,c\n1,-5,0\n")
        self.blames(["input changed"], "input changed (b, c)", "recorded its default", "now -4 (8 apart)")

    def test_saving_the_same_values_another_way_is_no_change(self):
        self.record()
        self.write("d.csv", "Note;X;more\r\nz;0.10;1\r\nz;2e-1;1\r\nz;.3;1\r\n")
        self.is_clean()
        self.write("x.npy", npy("<f8", 1, struct.pack("<Q", 0x7ff8000000000000)))
        self.record(arguments="x.npy")
        self.write("x.npy", npy("<f8", 1, struct.pack("<Q", 0xfff8000000000123)))
        self.is_clean()

    def test_imports_count_but_their_comments_and_places_do_not(self):
        self.write("lib.fb", 'import "deep.fb"\nfn f(v) := v * k\n')
        self.write("deep.fb", "k := 2\n")
        self.record('import "lib.fb"\ninput x: f64[n]\ny := f(x)\noutput y\n')
        self.write("sub/moved.fb", "# Two.\r\n\r\nk :=\r\n    2")
        self.edit("lib.fb", "deep.fb", "sub/moved.fb")
        self.is_clean()
        self.edit("sub/moved.fb", "2", "3")
        self.blames(["program changed"])

    def test_a_change_with_equal_outputs_passes_with_a_note(self):
        self.record()
        self.edit("p.fb", "x * 2", "x + x")
        self.call("test p.fb", 0, "note: program changed, but the outputs are as recorded")
        self.call("test p.fb --update", 0, "1 updated")
        self.is_clean()

    def test_changed_shapes_types_classes_and_names(self):
        self.record()
        for old, new, text in [("x * 2", "x[1:] * 2", "twice: recorded f64[3], now f64[2]"),
                               ("x * 2", "f32(x * 2)", "twice: recorded f64[3], now f32[3]"),
                               ("replay total", "total", "total: recorded as replay, now approx"),
                               ("total, twice", "total", "twice: no longer an output"),
                               ("total, twice", "total, twice, n", "n: a new output"),
                               ("x: f64", "x: f32", "input x: recorded f64[3], now f32[3], so it cannot be compared")]:
            self.write("p.fb", TOTAL.replace(old, new))
            self.blames(["program changed"], text)
        self.write("p.fb", TOTAL.replace("replay", "exact"))
        self.call("test p.fb", 0, "note: total: recorded as replay, now exact")

    def test_an_approx_output_made_replay_is_held_to_the_record(self):
        self.record(FREE, "x=[1e16,1,-1e16,1]")
        self.edit("p.fb", "s :=", "replay s :=")
        self.blames(["program changed"], "replay s: recorded 1.0, now 0.0")

    def test_a_program_that_no_longer_compiles_or_runs(self):
        program = TOTAL + 'assert x[0] > 0, "not positive"\n'
        self.record(program, "d.csv --require replay")
        before = self.read("p.golden")
        line = "test p.golden --update"
        for old, new, status, text in [("x * 2", "x *)", 2, "error[syntax]"), ("x * 2", "y", 2, "error[name]"),
                                       ("x * 2", "workers()", 1, "error[poison]"), ("> 0", "> 1", 4, "not positive"),
                                       ("input x", "input z: f64\ninput x", 3, "`z`")]:
            self.write("p.fb", program.replace(old, new))
            self.blames(["program changed"], text, status=status, line=line)
        self.write("p.fb", program)
        self.edit("d.csv", "0.1", "-0.1")
        self.blames(["input changed"], "not positive", status=4, line=line)
        (self.folder / "d.csv").unlink()
        self.blames(["input changed"], "d.csv", status=3, line=line)
        (self.folder / "p.fb").unlink()
        self.blames([], "cannot read p.fb", status=3, line=line)
        self.assertEqual(self.read("p.golden"), before)

    def test_a_processor_that_does_not_exist_is_nobodys_change(self):
        self.record()
        self.blames([], "nonesuch", status=3, line="test p.fb --backend cpu --cpu nonesuch")


class Grounding(GoldenTest):
    SOURCE = 'source w: f64[n] from "d.csv:x"\ntop := max(w)\noutput top\n'

    def test_a_source_is_an_input(self):
        self.record(self.SOURCE, "")
        self.edit("d.csv", ",a", ",z")
        self.is_clean()
        self.edit("d.csv", "0.3", "0.4")
        self.blames(["input changed"], "input changed (w)")

    def test_a_blessed_source_that_changed_is_blamed_before_and_after_it_is_blessed_again(self):
        old = hashlib.sha256(TABLE.encode()).hexdigest()
        self.record(f'@bless("sha256:{old}")\n' + self.SOURCE, "")
        self.edit("d.csv", "0.3", "0.4")
        self.blames(["input changed"], "input changed (w)", status=4)
        self.edit("p.fb", old, hashlib.sha256(self.read("d.csv").encode()).hexdigest())
        self.blames(["input changed"], "recorded 0.3, now 0.4")

    def test_an_output_that_reads_the_moment_promises_nothing(self):
        program = "noise := entropy()\nk := 1\noutput noise, k\n"
        self.assertIn("`noise` reads clock() or entropy()", self.record(program, "--tolerance 0"))
        self.changes_nothing("test p.fb --update", 0, "noise reads clock() or entropy()", "1 passed")
        self.edit("p.fb", "k := 1", "k := i64(clock())")
        self.blames(["program changed"], "k: recorded as exact, now unrepeatable")


class Tolerance(GoldenTest):
    ROUGH = "x=[1e16,1,1,1,1,1,1,1]"  # 1e16 on one worker, and 4 more on two

    def test_without_one_a_move_is_shown_and_passes(self):
        self.assertIn("`s` is approx", self.record(FREE, self.ROUGH))
        self.is_clean()
        self.blames([], "approx moved: s: recorded 1e+16, now 1.0000000000000004e+16 (2 ULPs apart)", status=0,
                    line="test p.fb --workers 2")

    def test_a_move_fails_only_beyond_it_and_breaks_no_promise(self):
        for tolerance, status, word in [("4.1e-16", 0, "within"), ("3.9e-16", 1, "beyond"), ("0", 1, "beyond")]:
            self.record(FREE, f"{self.ROUGH} --tolerance {tolerance}")
            self.is_clean()
            self.blames([], "approx moved", f"4e-16 is {word}", status=status, line="test p.fb --workers 2")

    def test_every_element_is_held_to_it(self):
        self.record("input x: f64[n]\ny := x * f64(workers())\noutput y\n", "d.csv --tolerance 0.01")
        self.write("d.csv", "x\n0.1001\n0.2\n0.6\n")
        self.blames(["input changed"], "approx moved: y[0]", "0.5 at [2], recorded 0.3, now 0.6")

    def test_it_does_not_loosen_a_promise(self):
        self.record(arguments="d.csv --tolerance 1")
        self.edit("p.golden", "0.6000000000000001", "0.6")
        self.blames(["promise broken"])

    def test_a_length_may_follow_the_schedule(self):
        program = "y := 0..workers()\noutput y\n"
        for tolerance, status in [("", 0), ("--tolerance 9", 1)]:
            self.record(program, tolerance)
            self.blames([], "approx moved: y: recorded i64[1], now i64[2]", status=status, line="test p.fb --workers 2")


class Writing(GoldenTest):
    def test_update_keeps_the_arguments_and_replaces_only_its_own_arrays(self):
        self.record(LARGE, "x=d.csv:x --tolerance 0.25 --require exact")
        [old] = self.arrays()
        self.assertEqual(struct.unpack("<d", self.files()[old][-8:]), (0.1 * 48,))
        self.write("p.golden.wide.000000000000.npy", "mine")
        self.edit("d.csv", "0.1", "0.5")
        self.changes_nothing("test p.fb", 1, "wide[0, 1]: recorded 0.1, now 0.5", "599 of 600 differ")
        self.call("test p.fb --update", 0, "updated p.golden: input changed")
        self.assertIn('argument "x=" path "d.csv" ":x"\nrequire exact\ntolerance 0.25\n', self.read("p.golden"))
        self.assertEqual((len(self.arrays()), old in self.arrays()), (2, False))
        self.is_clean()
        self.record(TOTAL)
        self.assertEqual(self.arrays(), ["p.golden.wide.000000000000.npy"])

    def test_a_file_in_an_arrays_place_is_not_overwritten(self):
        self.record(LARGE)
        [name] = self.arrays()
        (self.folder / "p.golden").unlink()
        self.write(name, "mine")
        self.record()
        self.is_clean()
        self.assertEqual(self.read(name), "mine")

    def test_an_array_that_is_still_needed_is_kept(self):
        for copy, updated in [("q.golden", "p.golden"), ("q.golden", "q.golden"), ("q.txt", "q.txt")]:
            self.record(LARGE)
            shutil.copy(self.folder / "p.golden", self.folder / copy)
            self.edit("p.fb", "i + j", "i - j")
            self.call(f"test {updated} --update", 0)
            self.write("p.fb", LARGE)
            self.is_clean(f"test {copy if updated == 'p.golden' else 'p.golden'}")
            (self.folder / copy).unlink()
        [name] = re.findall(r'"(.*npy)"', self.read("p.golden"))
        self.record("input m: f64[a, b]\noutput a\n", name)
        self.is_clean()

    def test_a_renamed_record_takes_its_arrays_along(self):
        self.record(LARGE)
        (self.folder / "p.golden").rename(self.folder / "q.golden")
        self.edit("d.csv", "0.1", "0.5")
        self.call("test q.golden --update", 0)
        self.assertEqual([name[:14] for name in self.arrays()], ["q.golden.wide."])

    def test_a_failed_write_leaves_the_old_record_whole(self):
        """The first limit stops the second array, and the next stops the text, after both arrays."""
        self.record("input x: f64[n]\nsmall := f32(full(x[0], 300))\nlarge := full(x[0], 300)\n"
                    "text := full(x[0] / 3, 256)\noutput small, large, text\n")
        self.edit("d.csv", "0.1", "0.7")
        for size in [2000, 3000]:
            for line in ["test p.fb --update", "record p.fb d.csv"]:
                self.changes_nothing(line, 4, "cannot write",
                                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))

    def test_only_a_record_is_replaced(self):
        self.write("empty", "")
        for target in ["p.fb", "d.csv", "empty"]:
            self.changes_nothing(f"record p.fb d.csv -o {target}", 3, f"{target}:1: error: this is not a golden record")
        self.changes_nothing("record p.fb d.csv -o .", 3, "it is a folder")
        self.changes_nothing("record p.fb d.csv -o new.fb", 3, "-o must name")

    def test_what_cannot_be_run_again_is_not_recorded(self):
        os.mkfifo(self.folder / "pipe.fb")
        self.changes_nothing("record pipe.fb", 3, "cannot be recorded")
        for argument in ["-", "x=-", "x=-:x", "/dev/stdin"]:
            with open(self.folder / "d.csv") as table:
                self.changes_nothing(f"record p.fb {argument}", 3, "standard input cannot be recorded", stdin=table)
        self.changes_nothing("record p.fb", 3, "`x`")
        for program, status, text in [("k := 1\n", 3, "no outputs"), ("k := (\n", 2, "error[syntax]")]:
            self.write("p.fb", program)
            self.changes_nothing("record p.fb", status, text)


class Damage(GoldenTest):
    def is_refused(self, *texts):
        for line in ["test p.golden", "test p.golden --update", "record p.fb d.csv"]:
            self.changes_nothing(line, 3, *texts)

    def test_damaged_text_is_refused_with_its_line_and_left_alone(self):
        self.record()
        sound = self.read("p.golden")
        for old, new, line, text in [("version 1", "version 2", 1, "format version 2"),
                                     ("  0.6\nend\n", "", 10, "truncated"),
                                     ("  0.4\n", "<<<<<<< HEAD\n  0.4\n=======\n  0.5\n>>>>>>> b\n", 10, "conflict"),
                                     ("  0.4", "  0.4x", 10, "`0.4x`"),
                                     ("exact f64[3]", "exact f64[99999999999,99999999999]", 8, "as large")]:
            self.write("p.golden", sound)
            self.edit("p.golden", old, new)
            self.is_refused(f"p.golden:{line}: error:", text)

    def test_a_missing_or_altered_array_is_damage(self):
        self.record(LARGE)
        [name] = self.arrays()
        sound = self.files()[name]
        for content, text in [(sound[:-1] + b"\0", "altered"), (sound[:-8], "truncated"), (b"1\n2\n", "not a .npy"),
                              (sound.replace(b"(20, 30)", b"(30, 20)"), "f64[30,20]")]:
            self.write(name, content)
            self.is_refused("p.golden:7: error:", name, text)
        (self.folder / name).unlink()
        self.is_refused("p.golden:7: error:", name, "No such file")
        self.write(f"sub/{name}", sound)
        self.edit("p.golden", name, f"sub/{name}")
        self.is_refused("p.golden:7: error:", "own folder")


class Folders(GoldenTest):
    def test_one_bad_record_does_not_stop_the_others(self):
        odd = 'r/c <&"\x01\n\ufffe' + os.fsdecode(b"\xff") + ".golden"
        for path in ["r/b/good.golden", odd, "r/.hidden/x.golden"]:
            self.call(["record", "p.fb", "d.csv", "-o", path], 0)
        self.edit(odd, "  0.4", "  0.5")
        self.write("r/a.golden", "floatyboat golden version 1\n]]>\x1b\n")
        (self.folder / "r/b/circle").symlink_to("..")
        said = self.call("test r r/b/good.golden --junit out/report.xml", 3, "3 records: 1 passed, 1 failed, 1 with")
        self.assertNotRegex(said, "[\x01\x1b]")

        report = self.folder / "out/report.xml"
        subprocess.run(["xmllint", "--noout", report], check=True)
        suite = ElementTree.parse(report).find("testsuite")
        self.assertEqual([suite.get(key) for key in ["tests", "failures", "errors"]], ["3", "1", "1"])
        self.assertEqual([(case.get("name"), [part.tag for part in case]) for case in suite],
                         [("r/a.golden", ["error"]), ("r/b/good.golden", []),
                          (r'r/c <&"\x01\n\xef\xbf\xbe\xff.golden', ["failure"])])
        self.assertIn("`]]>\\x1b`", suite[0][0].text)
        self.assertEqual(suite[2][0].get("message"), "promise broken")
        self.assertIn("twice[1]", suite[2][0].text)

    def test_finding_nothing_is_an_error(self):
        for path, text in [(".", "no .golden records"), ("p.fb", "it has no record"), ("gone", "No such file")]:
            self.call(f"test {path}", 3, text)

    def test_the_report_replaces_nothing_that_a_record_needs(self):
        self.record(LARGE)
        for target in ["p.golden", "p.fb", "d.csv", *self.arrays()]:
            self.changes_nothing(f"test . --junit {target}", 3, "would overwrite")


if __name__ == "__main__":
    unittest.main()
