"""`--target wasm32-wasi`, under Node: the native bits, and how the loader treats its inputs.

$FLOATYBOAT_WASM_SEEDS, as in 1:100, runs other random programs.
"""
import json
import os
import shlex
import subprocess
import unittest

import numpy as np

from test_commands import BINARY, HANG_SECONDS, CommandTest
from test_gpu import rough
from test_gpu_arithmetic import OF_ANY, OF_FLOATS, floats
from test_ranks import program

LOAD = 'const fs = require("fs"); require("./p.js").load(fs.readFileSync("p.wasm")).then((program) => { %s })'
# Arrays travel as their bytes.
RUN_FILES = """
const kinds = {bool: Uint8Array, i8: Int8Array, i16: Int16Array, i32: Int32Array, i64: BigInt64Array, u8: Uint8Array,
               u16: Uint16Array, u32: Uint32Array, u64: BigUint64Array, f32: Float32Array, f64: Float64Array};
const shapes = JSON.parse(fs.readFileSync("shapes.json")), inputs = {}, results = {};
for (const {name, type} of program.description.inputs.filter(({name}) => name in shapes))
    inputs[name] = {data: new kinds[type](new Uint8Array(fs.readFileSync(name + ".bin")).buffer), shape: shapes[name]};
const outputs = program.run(inputs, {workers: 3, grain: 1});
for (const {name, type, rank} of program.description.outputs)
    fs.writeFileSync(name + ".out", rank ? outputs[name].data : kinds[type].of(outputs[name]));
"""


def echo(name, type, rank, **_):
    shape = f"[{', '.join(f'{name}_{axis}' for axis in range(rank))}]" if rank else ""
    return f"input {name}: {type}{shape}\noutput {name}\n"


class Wasm(CommandTest):
    def build(self, text):
        self.write("p.fb", text)
        self.succeeds("build p.fb --target wasm32-wasi -o p.wasm")

    def node(self, script):
        return subprocess.run(["node", "-e", LOAD % script], cwd=self.folder, capture_output=True, text=True,
                              timeout=HANG_SECONDS)

    def printed(self, *expressions):
        """Each one's value as JSON, or its error's status and message."""
        done = self.node("".join(
            f"try {{ console.log(JSON.stringify({each}, (_, v) => typeof v === 'bigint' ? v + 'n' : "
            "ArrayBuffer.isView(v) ? Array.from(v) : v)) } "
            "catch (error) { console.log(JSON.stringify([error.status, error.message])) }" for each in expressions))
        self.assertEqual(done.stderr, "")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def agree(self, **inputs):
        np.savez(self.folder / "in.npz", **inputs)
        self.write("shapes.json", json.dumps({name: array.shape for name, array in inputs.items()}))
        for name, array in inputs.items():
            self.write(f"{name}.bin", array.tobytes())
        native, done = self.call("run p.fb in.npz --out native"), self.node(RUN_FILES)
        if native.returncode:
            self.assertIn(native.stderr.splitlines()[0], done.stderr)
            return
        self.assertEqual(done.stderr, "")
        paths = list((self.folder / "native").glob("*.npy"))
        self.assertTrue(paths)
        for path in paths:
            wanted = np.load(path).reshape(-1)
            word = f"u{wanted.itemsize}"
            np.testing.assert_array_equal(np.fromfile(self.folder / f"{path.stem}.out", word), wanted.view(word),
                                          path.stem)
            path.unlink()

    def test_each_operation_on_hard_operands(self):
        operations = OF_ANY + OF_FLOATS + ["exp(a)", "sin(a)", "T(i32(a))", "T(u64(a))"]
        for name, kind in ("f32", "f4"), ("f64", "f8"):
            inputs = "".join(f"input {each}: {name}[n]\n" for each in "abc")
            self.build(program(inputs, exact=[each.replace("T(", f"{name}(") for each in operations]))
            with np.errstate(all="ignore"):
                self.agree(**dict(zip("abc", floats(np.random.RandomState(1), kind))))

    def test_the_whole_algorithms(self):
        values = ["sum(x)", "cumsum(x[:, 0])", "sum(x, axis: 0)", "fsum(x)", "sort(x[:, 1])", "transpose(x) @ x",
                  "sum_by((0..n) % 7, x, 7)", "x[:, 2][x[:, 3] > 0]"]
        self.build(program("input x: f64[n, m]\n", replay=values))
        self.agree(x=rough(40001, 9))

    def test_random_programs(self):
        for seed in range(*map(int, os.environ.get("FLOATYBOAT_WASM_SEEDS", "1:3").split(":"))):
            with self.subTest(seed):
                shown = subprocess.check_output([BINARY.parent / "tests/random_programs", "--show", str(seed)],
                                                env={"TMPDIR": self.folder}, text=True)
                self.build(shown)
                inputs = self.printed("program.description.inputs")[0]
                if any(each["kind"] != "numbers" for each in inputs):
                    continue
                # The native command turns a case's arguments into arrays.
                arguments = shown.splitlines()[-3].split(" ", 4)[4]
                names = [word.split("=")[0] for word in shlex.split(arguments)]
                self.write("echo.fb", "".join(echo(**each) for each in inputs if each["name"] in names))
                self.succeeds(f"run echo.fb {arguments} --out echo")
                self.agree(**{name: np.load(self.folder / "echo" / f"{name}.npy") for name in names})

    def test_inputs_outputs_and_failures(self):
        self.build("input kind: labels[n] of k\ninput m: i8[n, 2]\ninput scale: i64 := 2\ninput on: bool := true\n"
                   "totals := sum_by(kind, m[:, 0] * i8(scale), k)\nfirst := m[scale, 1]\n"
                   "is_new := on and entropy() != entropy() and clock() > 1e9\noutput totals, first, is_new\n")
        good = 'kind: ["é", "a", "é"], m: [[1, 2], [3, 4], [5, -6]]'
        results = self.printed(*(f"program.run({{{good}, {more}}})" for more in [
            "", "scale: 1n, on: false", "scale: 3", "scale: 0.5", "m: [[1, 2], [3, 4], [5, 128]]", "m: [[1, 2], [3]]",
            "m: {data: [1, 2], shape: [3, 2]}", "m: [[1, 2]]", "kind: [1, 2, 3]", "other: 1"]), "program.run({})",
            f"program.run({{{good}}}, {{workers: -1}})", f"program.run({{{good}}}).first")
        self.assertEqual(results[0], {"totals": {"data": ["6n", "12n"], "shape": [2], "labels": [["a", "é"]]},
                                      "first": -6, "is_new": True})
        self.assertEqual((results[1]["first"], results[1]["is_new"], results[-1]), (4, False, -6))
        wanted = [(4, "p.fb:6:10: error[index]"), (3, "cannot hold the number 0.5"), (3, "cannot hold the number 128"),
                  (3, "one length on axis 1"), (3, "its shape is not [3,2]"), (3, "p.fb:2:"), (3, "1 is not a string"),
                  (3, "no input `other`"), (3, "`kind` was not given"), (3, "`workers`")]
        for (status, text), result in zip(wanted, results[2:-1], strict=True):
            self.assertEqual(result[0], status, result)
            self.assertIn(text, result[1])

    def test_what_build_refuses(self):
        self.write("mine.js", "// mine\n")
        self.write("reads.fb", 'source x: f64[n] from "x.csv"\noutput x\n')
        for line, text in [("free.fb -o mine.wasm", "did not write"), ("free.fb -o job", "must end in .wasm"),
                           ("free.fb -o p.wasm --shared", "leave out --shared"), ("reads.fb -o p.wasm", "source `x`"),
                           ("free.fb -o p.wasm --backend cuda", "another architecture")]:
            self.fails(f"build {line} --target wasm32-wasi", 3, text)
        self.assertEqual(self.read("mine.js"), "// mine\n")


if __name__ == "__main__":
    unittest.main()
