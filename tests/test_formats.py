"""The formats other than tables, from end to end. NumPy, zipfile and json write the files, and so are the judges."""
import functools
import hashlib
import json
import os
import random
import resource
import struct
import subprocess
import sys
import textwrap
import unittest

from test_commands import CommandTest


@functools.cache
def python_with_numpy():
    """Debian's NumPy is for Debian's Python, which need not be the one that runs the tests."""
    for python in [sys.executable, "/usr/bin/python3"]:
        if subprocess.run([python, "-c", "import numpy"], capture_output=True).returncode == 0:
            return python
    raise AssertionError("these tests need NumPy")


class FormatTest(CommandTest):
    def numpy(self, code):
        """Runs it in the test's folder, and gives the JSON that it prints, if any."""
        script = "import json, zipfile\nimport numpy as np\n" + textwrap.dedent(code)
        printed = subprocess.check_output([python_with_numpy(), "-W", "ignore", "-c", script], cwd=self.folder)
        return json.loads(printed or "null")

    def declare(self, inputs):
        """Writes echo.fb, which outputs its inputs."""
        lines = [f"input {name}: {kind}\n" for name, kind in inputs.items()]
        self.write("echo.fb", "".join(lines) + f"output {', '.join(inputs)}\n")

    def echo(self, arguments, **more):
        return json.loads(self.succeeds(f"run echo.fb {arguments} --backend ref --format json", **more))

    def piped(self, name, arguments="-"):
        with subprocess.Popen(["cat", name], cwd=self.folder, stdout=subprocess.PIPE) as cat:
            return self.echo(arguments.replace("-", f"/dev/fd/{cat.stdout.fileno()}"), pass_fds=[cat.stdout.fileno()])

    def as_source(self, name, member, kind):
        digest = hashlib.sha256((self.folder / name).read_bytes()).hexdigest()
        self.write("source.fb", f'@bless("sha256:{digest}")\nsource x: {kind} from "{name}:{member}"\noutput x\n')
        return json.loads(self.succeeds("run source.fb --backend ref --format json"))["x"]


class NumPy(FormatTest):
    def test_every_type_order_and_version(self):
        wanted = self.numpy("""
            wanted = {}
            for code in "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split():
                for form in range(4):
                    values = np.random.default_rng(len(wanted)).integers(-100, 100, (35, 2, 9))
                    values = abs(values) if code[0] == "u" else values % 2 if code == "b1" else values
                    array = values.astype("<>"[form % 2] + code, order="CF"[form // 2])
                    with open(f"{code}_{form}.npy", "wb") as file:
                        np.lib.format.write_array(file, array, (len(wanted) % 3 + 1, 0))
                    wanted[f"{code}_{form}"] = values.tolist()
            print(json.dumps(wanted))
        """)
        arguments = " ".join(f"x{name}={name}.npy" for name in wanted)
        for kind in ["f32", "f64", "i16", "i64"]:
            self.declare({f"x{name}": f"{kind}[a, b, c]" for name in wanted})
            self.assertEqual(self.echo(arguments), {f"x{name}": values for name, values in wanted.items()})

    def test_structured_arrays(self):
        self.numpy("""
            fields = [(("a title", "Unit\\t'Price\\""), ">f4"), ("z", "c16"), ("nested", [("a", "u1"), ("b", "<i4")]),
                      ("größe", "<i2", (2,)), ("kind", "<U3"), ("day", "<M8[ns]"), ("code", "S2")]
            rows = [(1.5, 0, (1, 2), (3, 4), "tea", "2024-02-29", b"z"),
                    (-2, 0, (5, 6), (7, 8), "é", "1969-12-31", b"")]
            np.save("packed.npy", np.array(rows, fields))
            np.save("padded.npy", np.array(rows, np.dtype(fields, align=True)))
            np.save("wide.npy", np.ones(1, [(f"Δ{i}", "u1") for i in range(20000)]))
            np.save("fortran.npy", np.asfortranarray(np.array([[(0, (i, j)) for j in range(3)] for i in range(2)],
                                                              [("a", "u1"), ("x", "<f8", (2,))])))
        """)
        self.declare({"unit_price": "f64[n]", "size": "i16[n, m]", "kind": "labels[n] of k", "day": "date[n]",
                      "code": "labels[n] of codes"})
        wanted = {"unit_price": [1.5, -2], "size": [[3, 4], [7, 8]], "kind": [0, 1], "day": [19782, -1], "code": [1, 0]}
        for name in ["packed.npy", "padded.npy"]:
            self.assertEqual(self.echo(f"{name} size={name}:größe"), wanted)
        self.assertEqual(self.piped("packed.npy", "- size=-:größe"), wanted)
        self.assertEqual(self.as_source("wide.npy", "Δ19999", "u8[n]"), [1])
        self.assertEqual(self.as_source("fortran.npy", "x", "f64[a, b, c]"),
                         [[[i, j] for j in range(3)] for i in range(2)])
        self.fails("run total.fb x=packed.npy:z", 3, "packed.npy:z: error: its elements are `<c16`")
        self.fails("run total.fb x=packed.npy", 3, "the file has 7 fields")

    def test_archives(self):
        self.numpy("""
            arrays = dict(x=np.arange(300000.0), rate=0.5, kind=["b", "a"], m=np.array([[1, 2], [3, 4]], ">i2").T,
                          größe=7, unread=np.array([{}], object))
            np.savez("stored.npz", **arrays)
            np.savez_compressed("deflated.npz", **arrays)
            zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
            np.savez("stored64.npz", **arrays)
            np.savez_compressed("deflated64.npz", **arrays)
            class Unseekable:
                def __init__(self, file):
                    self.write, self.flush, self.read = file.write, file.flush, None
            with open("streamed.npz", "wb") as file:
                np.savez_compressed(Unseekable(file), **arrays)
            np.savez("empty.npz")
        """)
        self.assertIn(b"PK\6\6", (self.folder / "stored64.npz").read_bytes())
        self.write("echo.fb", "input x: f64[n]\ninput rate: f32\ninput kind: labels[l] of k\ninput m: i64[a, b]\n"
                              "total := sum(x)\noutput total, rate, kind, m\n")
        wanted = {"total": 299999 * 150000, "rate": 0.5, "kind": [1, 0], "m": [[1, 3], [2, 4]]}
        for name in ["stored.npz", "deflated.npz", "stored64.npz", "deflated64.npz", "streamed.npz"]:
            self.assertEqual(self.echo(name), wanted, name)
        for name in ["stored.npz", "deflated64.npz"]:
            self.assertEqual(self.piped(name), wanted, name)
            self.assertEqual(self.as_source(name, "m", "i16[a, b]"), wanted["m"], name)
        self.assertEqual(self.echo("stored.npz rate=stored.npz:größe", environment={"LC_ALL": "C"})["rate"], 7)
        self.fails("run total.fb x=stored.npz:unread", 3, "stored.npz:unread: error: the array holds pickled")
        self.fails("run total.fb x=empty.npz", 3, "no .npy arrays")

    def test_a_deflated_member_must_have_its_checksum(self):
        self.numpy('np.savez_compressed("a.npz", x=np.arange(3.0))')
        archive = (self.folder / "a.npz").read_bytes()
        self.write("a.npz", archive.replace(archive[14:18], b"oops"))
        self.fails("run total.fb a.npz", 3, "a.npz:x: error:", "CRC")


class Json(FormatTest):
    def test_outputs_round_trip(self):
        generator = random.Random(1)
        doubles = [struct.unpack("<d", generator.randbytes(8))[0] for _ in range(500)]
        self.declare({"x": "f64[n]", "narrow": "f32[a, b]", "big": "u64", "low": "i64", "flags": "bool[c]",
                      "none": "f64[d]"})
        first = self.succeeds(f"run echo.fb --format json x=[{','.join(map(repr, doubles))},inf,-inf,nan,-0.0] "
                              f"narrow=[[0.1],[1e-45]] big={2**64 - 1} low={-2**63} flags=[true,false] none=[]")
        self.assertEqual(self.succeeds("run echo.fb --format json -", stdin=first), first)

    def test_a_long_text_in_each_encoding(self):
        rows = [{"note": 'é "NaN", \\' * (i % 9), "x": float("nan") if i % 1000 == 0 else i / 7} for i in range(20000)]
        wanted = ["nan" if i % 1000 == 0 else i / 7 for i in range(len(rows))]
        self.declare({"x": "f64[n]"})
        text = json.dumps(rows, indent=4, ensure_ascii=False).replace("\n", "\r\n")
        for encoding in ["utf-8", "utf-8-sig", "utf-16", "cp1252"]:
            self.write("a.json", text.encode(encoding))
            self.assertEqual(self.echo("a.json")["x"], wanted, encoding)
            self.assertEqual(self.piped("a.json")["x"], wanted, encoding)
            self.assertEqual(self.as_source("a.json", "x", "f64[n]"), wanted, encoding)

    def test_a_fault_in_a_source_has_both_places(self):
        self.write("a.jsonl", '{"x": 1}\n{"x": "one"}\n')
        self.write("p.fb", 'source x: f64[n] from "a.jsonl"\noutput x\n')
        self.fails("run p.fb", 3, "p.fb:1:8: error[source]: a.jsonl:2:7: `x`: `one` is not a number")


class Video(FormatTest):
    def setUp(self):
        super().setUp()
        # As f64, the luma is over the 16 MiB that stay in memory.
        generator = random.Random(2)
        self.frames = [(generator.randbytes(641 * 481), generator.randbytes(321 * 241)) for _ in range(8)]
        frames = [b"FRAME\n" + y + bytes(len(cr)) + cr for y, cr in self.frames]
        self.write("a.y4m", b"YUV4MPEG2 W641 H481 F30:1 C420jpeg\n" + b"".join(frames))
        self.write("echo.fb", "input ref_y: f64[n, h, w]\ninput ref_cr: u8[n, ch, cw]\n"
                              "luma := [sum(ref_y[f, h - 1]) + ref_y[f, 0, 0] for f in 0..n]\n"
                              "red := [ref_cr[f, ch - 1, cw - 1] for f in 0..n]\noutput luma, red\n")
        self.wanted = {"luma": [sum(y[-641:]) + y[0] for y, _ in self.frames], "red": [cr[-1] for _, cr in self.frames]}

    def test_a_long_clip_from_a_file_a_pipe_and_a_source(self):
        (self.folder / "scratch").mkdir()
        self.assertEqual(self.echo("ref=a.y4m", environment={"TMPDIR": "scratch"}), self.wanted)
        self.assertEqual(os.listdir(self.folder / "scratch"), [])
        self.assertEqual(self.echo("ref=a.y4m", environment={"TMPDIR": "missing"}), self.wanted)
        self.assertEqual(self.piped("a.y4m", "ref=-"), self.wanted)
        self.write("b.y4m", b"YUV4MPEG2 W1 H1 C444\nFRAME\nabcFRAME\ndef")
        self.assertEqual(self.as_source("b.y4m", "cb", "u8[n, h, w]"), [[[98]], [[101]]])

    def test_no_room_for_the_temporary_copy(self):
        self.fails("run echo.fb ref=a.y4m", 4, "cannot write a temporary copy of input `ref_y`", "TMPDIR",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))


if __name__ == "__main__":
    unittest.main()
