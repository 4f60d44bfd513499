"""Every scalar operation and conversion on a GPU against `ref`, bit for bit, with and without Vulkan's stand-ins.

$FLOATYBOAT_ARITHMETIC_CASES sets how many operands each meets. The device is chosen as in test_gpu.py.
"""
import json
import os
import re
import unittest

import numpy as np

from test_commands import CommandTest
from test_gpu import GPU
from test_library import bits, type_name

CASES = int(os.environ.get("FLOATYBOAT_ARITHMETIC_CASES", 4096))
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in [1, 2, 4, 8]]
FLOATS = [np.dtype("f4"), np.dtype("f8")]
NAMES = [type_name(np.zeros(1, kind)) for kind in INTEGERS + FLOATS]

OF_ANY = ["a + b", "a - b", "a * b", "-a", "abs(a)", "minimum(a, b)", "maximum(a, b)", "a - a"]
OF_INTEGERS = ["a // select(b == 0, 1, b)", "a % select(b == 0, 1, b)", "a // 7", "a % 7", "a & b", "a | b", "a ^ b",
               "~a", "a << (b & 7)", "a >> (b & 7)"]
OF_FLOATS = ["a / b", "sqrt(a)", "fma(a, b, c)", "a * b + c", "a + b - a", "floor(a)", "ceil(a)", "trunc(a)",
             "round(a)", "from_bits(bits(a) + 1)", "T(f32(a))", "a / 3", "1 / a", "a + 0.0", "a * 0.0", "0.0 - a",
             "a * inf", "a * 1e-40", "fma(a, b, 0.0)", "fma(a, 0.1, b)", "fma(a, b, 0.1)",
             "maximum(a, 0.0)", "minimum(a, nan)", "T(b < c) * a"]
TESTS = ["a == b", "a != b", "a < b", "a <= b", "not (a < b)", "a != a", "a > 0", "(a < b) == (b < c)"]


def patterns(draw, width):
    """Unsigned integers, with long runs of equal bits at either end."""
    shifts = draw.randint(0, width, (2, CASES)).astype("u8") * draw.randint(0, 2, (2, CASES)).astype("u8")
    whole = draw.randint(0, 2**width, CASES, "u8") >> shifts[0] << shifts[0] >> shifts[1]
    return (whole + draw.randint(-1, 2, CASES).astype("u8")) & np.uint64(2**width - 1)


def with_all_pairs(specials, operands, draw):
    count = len(specials)
    places = np.arange(count * count)
    for operand, which in zip(operands, [places % count, places // count, draw.randint(0, count, count * count)]):
        operand[:len(which)] = specials[which]
    return operands


def integers(draw, kind):
    info = np.iinfo(kind)
    specials = np.array([0, 1, 2, 7, info.max, info.max - 1, info.min, info.min + 1, -1 if info.min else 3], kind)
    return with_all_pairs(specials, [patterns(draw, info.bits).astype(kind) for _ in range(3)], draw)


def floats(draw, kind):
    """A fifth each of: anything; cancelling; subnormal products; quotients at midpoints; roots at midpoints."""
    info = np.finfo(kind)

    def near(exponents):
        digits = patterns(draw, info.nmant).astype(kind) * info.eps + 1
        return np.ldexp(digits * draw.choice([-1, 1], CASES).astype(kind), exponents + draw.randint(-3, 4, CASES))

    def anything():
        centres = [0, 0, 8, 16, 31, 63, -126, -140, info.nmant, info.minexp, info.minexp - 12, info.minexp // 2,
                   info.maxexp]
        return near(draw.choice(centres, CASES))

    a, b, c = anything(), anything(), anything()
    family = np.arange(CASES) % 5
    root = near(0)
    midpoint = root.astype(np.longdouble) + np.spacing(root) / 2
    b = np.where(family == 2, near(info.minexp - np.frexp(a)[1] - draw.choice([0, 2, info.nmant], CASES)), b)
    c = np.where(family == 1, -a * b, np.where(family == 2, near(info.minexp - 4), c))
    a = np.where(family == 3, (midpoint * b).astype(kind), np.where(family == 4, (midpoint * midpoint).astype(kind), a))
    sizes = [0, info.tiny * info.eps, info.tiny * (1 - info.eps), info.tiny, 0.5, 1, 2.5, info.max, np.inf, np.nan]
    return with_all_pairs(np.array(sizes + [-size for size in sizes], kind), [a, b, c], draw)


class Arithmetic(CommandTest):
    def agree(self, program, inputs, emulations, expressions=()):
        self.write("p.fb", program)
        np.savez(self.folder / "inputs.npz", **inputs)
        self.succeeds("run p.fb inputs.npz --backend ref --out ref")
        for emulate in emulations:
            self.succeeds(f"run p.fb inputs.npz {GPU} --out gpu --report report.json",
                          environment={"FLOATYBOAT_EMULATE": emulate})
            self.assertGreater(json.loads(self.read("report.json"))["device_kernels"], 0)
            for path in (self.folder / "ref").glob("*.npy"):
                wanted, got = np.load(path), np.load(self.folder / "gpu" / path.name)
                faults = {}
                for row, *column in np.argwhere(bits(wanted) != bits(got))[::-1]:
                    what = expressions[path.stem][column[0]] if expressions else path.stem
                    faults[what] = (f"`{what}` is {got[(row, *column)]} and not {wanted[(row, *column)]} for "
                                    f"{[x[row] for x in inputs.values()]}")
                self.assertFalse(bool(faults), "\n".join([f"with FLOATYBOAT_EMULATE={emulate}", *faults.values()]))

    def judge(self, operands, expressions, emulations):
        """One kernel works out all the expressions, and gives their bits."""
        name = type_name(operands[0])
        as_bits = "u64(bits({}))" if name[0] == "f" else "u64({})"
        listed = [as_bits.format(text.replace("T(", f"{name}(")) for text in expressions]
        listed += [f"u64({test})" for test in TESTS]
        listed += [f"u64(bits({to}(a)))" if to[0] == "f" else f"u64({to}(a))" for to in NAMES]
        program = "".join(f"input {letter}s: {name}[n]\n" for letter in ["x", "y", "z"])
        program += f"exact all := [{{ a := xs[i]; b := ys[i]; c := zs[i]\n[{', '.join(listed)}] }} for i in 0..n]\n"
        self.agree(program + "output all\n", dict(zip(["xs", "ys", "zs"], operands)), emulations, {"all": listed})

    def test_integers(self):
        for kind in INTEGERS:
            with self.subTest(kind):
                self.judge(integers(np.random.RandomState(1), kind), OF_ANY + OF_INTEGERS, [""])

    def test_floats(self):
        for kind in FLOATS:
            with self.subTest(kind):
                with np.errstate(all="ignore"):
                    operands = floats(np.random.RandomState(1), kind)
                self.judge(operands, OF_ANY + OF_FLOATS, ["", "all"])

    def test_whole_numbers_scaled_down_to_subnormals(self):
        """Shaders drop the stand-in from an operation that cannot meet a subnormal, and only from those."""
        program = "input k: i16[n]\nexact y := [{{ a := f32(i); {} }} for i in k]\noutput y\n".format
        scaled = [f"(a * {2.0 ** -first!r} + a) * {2.0 ** -second!r} - a * {2.0 ** -second!r}"
                  for first, second in [(3, 123), (3, 124), (10, 130)]]
        self.agree(program(f"[{', '.join(scaled)}, a / 3e37 * 0.001, a * 1e-40 + a * 3e-41]"),
                   {"k": np.arange(-2000, 2000, dtype="i2")}, ["", "all"])
        for text, careful in [(scaled[0], 0), (scaled[1], 2), ("a / 7 * a", 0), ("a / 3e37 * 0.001", 1)]:
            self.write("p.fb", program(text))
            kernel = self.succeeds("emit glsl p.fb").split("void fb_task")[1]
            found = re.findall(r"f32_(add|sub|mul)\(", kernel)
            self.assertEqual(len(found), careful * kernel.count(".element ="), text)

    def test_long_divisions(self):
        draw = np.random.RandomState(1)
        b = np.maximum(patterns(draw, 64), 1)
        whole = patterns(draw, 64) // b * b
        self.agree("input a: u64[n]\ninput b: u64[n]\ninput d: i64 := 5\nexact q := a // b\nexact r := a % b\n"
                   "exact near := flatten([select(i < d * 50, i + j + 1, 0) for i in 0..n, j in 0..d])\n"
                   "output q, r, near\n",
                   {"a": whole + draw.randint(-1, 2, CASES).astype("u8"), "b": b}, [""])

    def test_tables_of_any_length(self):
        lines = ["input k: i64[n]"]
        for length, kind in [(1, "f64"), (3, "i8"), (7, "f32"), (32, "f64"), (33, "u16"), (2000, "f64")]:
            elements = ", ".join(f"{kind}({i * 37 % 101 - 37})" for i in range(length))
            lines += [f"t{length} := [{elements}]",
                      f"exact r{length} := [t{length}[i % {length}] * {kind}(i) for i in k]", f"output r{length}"]
        self.agree("\n".join(lines) + "\n", {"k": np.arange(-5, CASES)}, [""])

    def test_names_that_glsl_reserves(self):
        names = ["main", "sample", "shared", "buffer", "precise", "gl_Position", "gl", "a__b", "a_b", "fb_words",
                 "f64_add", "t"]
        steps = "".join(f"  {name} := {last} * {last} + 0.25\n" for last, name in zip(["uniform[i]"] + names, names))
        self.agree(f"input uniform: f64[n]\nexact layout := [{{\n{steps}  t\n}} for i in 0..n]\noutput layout\n",
                   {"uniform": np.linspace(-0.5, 0.5, CASES)}, [""])

    @unittest.skipUnless("vulkan" in GPU, "only Vulkan has stand-ins")
    def test_only_all_can_be_emulated(self):
        self.write("p.fb", "input n: i64 := 5000\nx := sqrt(0..n)\noutput x\n")
        self.fails("run p.fb --backend vulkan", 3, "FLOATYBOAT_EMULATE is `fma`",
                   environment={"FLOATYBOAT_EMULATE": "fma"})


if __name__ == "__main__":
    unittest.main()
