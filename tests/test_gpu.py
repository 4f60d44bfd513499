"""Each method of the device's lowering, on data long enough to need all its passes, against the CPU's bits.

$FLOATYBOAT_TEST_GPU names the back end, by default `vulkan`, and $FLOATYBOAT_DEVICE the device.
"""
import json
import os
import shlex
import unittest

import numpy as np

from test_commands import ROOT, CommandTest
from test_library import bits

GPU = "--backend " + os.environ.get("FLOATYBOAT_TEST_GPU", "vulkan")
# The grain chooses whether a loop of loops runs by threads, by teams or in turn.
EACH_WAY = ["", "--grain 1", "--grain 100000"]


def rough(*shape, kind="f8"):
    """Numbers whose sum depends on its order."""
    draw = np.random.RandomState(len(shape) + shape[0])
    return (draw.normal(size=shape) * 2.0 ** draw.randint(-12, 12, shape)).astype(kind)


class DeviceTest(CommandTest):
    def prepare(self, program, inputs):
        self.write("p.fb", program)
        np.savez(self.folder / "inputs.npz", **inputs)

    def agree(self, program, schedules=("",), **inputs):
        """Gives the last run's report."""
        self.prepare(program, inputs)
        self.succeeds("run p.fb inputs.npz --out cpu")
        paths = list((self.folder / "cpu").glob("*.npy"))
        self.assertTrue(paths)
        for schedule in schedules:
            self.succeeds(f"run p.fb inputs.npz {GPU} {schedule} --out gpu --report report.json")
            for path in paths:
                np.testing.assert_array_equal(bits(np.load(self.folder / "gpu" / path.name)), bits(np.load(path)),
                                              f"{path.stem} {schedule}")
            report = json.loads(self.read("report.json"))
        return report

    def stays_on_device(self, program, schedules=("",), **inputs):
        report = self.agree(program, schedules, **inputs)
        self.assertEqual((report["host_kernels"], report["device_kernels"] > 0), (0, True))


class Methods(DeviceTest):
    def test_sums_and_scans_of_many_tiles(self):
        for length in 4095, 4097, 700001:
            self.stays_on_device("input x: f64[n]\ninput y: f32[n]\nreplay s := sum(x)\nreplay t := sum(y * y)\n"
                                 "replay c := cumsum(x)\nexact f := fsum(x)\nexact m := argmax(y)\n"
                                 "output s, t, c, f, m\n", x=rough(length), y=rough(length, kind="f4"))

    def test_rows_and_columns_each_way(self):
        for shape in (3, 5001), (301, 700), (5001, 5):
            self.stays_on_device("input x: f64[n, d]\nreplay shares := [x[i] / sum(x[i]) for i in 0..n]\n"
                                 "replay columns := [sum(x[:, j]) for j in 0..d]\noutput shares, columns\n",
                                 EACH_WAY if shape[0] < 1000 else EACH_WAY[:2], x=rough(*shape))

    def test_uneven_groups_filters_and_sorts(self):
        keys = np.minimum(np.random.RandomState(1).geometric(0.02, 60001), 299)
        self.stays_on_device("input x: f64[n]\ninput k: i64[n]\nreplay totals := sum_by(k, x, 300)\n"
                             "exact kept := x[x > 0]\nreplay rest := sum(x[x < 0])\nexact order := argsort(x)\n"
                             "output totals, kept, rest, order\n", x=rough(60001), k=keys)

    def test_products_of_several_runs(self):
        for rows, inner, columns in (150, 400, 131), (70, 1000, 1), (1, 300, 90):
            self.stays_on_device("input a: f32[n, k]\ninput b: f32[k, m]\nreplay c := a @ b\noutput c\n",
                                 a=rough(rows, inner, kind="f4"), b=rough(inner, columns, kind="f4"))

    def test_loops_longer_than_a_driver_allows(self):
        self.agree("input x: f64[n]\nexact y := [{\n  var s := v\n  var k := 0\n  while k < 70000 + i64(v > 0) {\n"
                   "    s = s * 0.999 + 0.1\n    k = k + 1\n  }\n  s + f64(k)\n} for v in x]\noutput y\n", x=rough(300))


class Places(DeviceTest):
    def test_a_long_serial_sum_is_counted_and_explained(self):
        program = "input x: f64[n]\nexact s := sum(x * x)\noutput s\n"
        self.stays_on_device(program, x=rough(100))
        self.assertGreater(self.agree(program, x=rough(100000))["host_kernels"], 0)
        self.assertRegex(self.succeeds(f"explain p.fb {GPU}"), r"serial sum: .*on the host")

    def test_an_array_stays_on_the_device_across_steps(self):
        x = rough(50000)
        report = self.agree("input x: f64[n]\nvar u := x\nfor step in 0..30 {\n"
                            "  u[1:-1] = (u[:-2] + u[2:]) / 2 - sum(u) / 1e9\n}\nreplay last := u\noutput last\n", x=x)
        self.assertGreaterEqual(report["device_kernels"], 60)
        for direction in "bytes_uploaded", "bytes_downloaded":
            self.assertLess(report[direction], 1.1 * x.nbytes)


class Failures(DeviceTest):
    def test_the_lowest_failure_is_reported(self):
        places = np.arange(300 * 700).reshape(300, 700) % 50
        places[[120, 120, 121, 299], [650, 333, 0, 5]] = [51, 52, 53, 54]
        for body in ["sum([x[k[i, j]] for j in 0..d])", "[x[k[i, j]] for j in 0..d]",
                     '{ assert max(k[i]) < 50, "too far"\n  i }']:
            self.prepare(f"input x: f64[m]\ninput k: i64[n, d]\nreplay y := [{body} for i in 0..n]\noutput y\n",
                         {"x": rough(50), "k": places})
            wanted = self.fails("run p.fb inputs.npz --backend ref", 4, "too far" if "assert" in body else "52")
            for schedule in EACH_WAY:
                self.assertEqual(self.fails(f"run p.fb inputs.npz {GPU} {schedule}", 4), wanted)

    @unittest.skipUnless("vulkan" in GPU, "CUDA's only limit is its memory")
    def test_an_array_past_the_limit_is_refused_with_it(self):
        self.write("p.fb", "input n: i64\nx := sqrt(0..n)\noutput x\n")
        self.fails(f"run p.fb n=600000000 {GPU} --out results", 4, "4800000000 bytes", "whose limit is")
        self.assertEqual(list(self.folder.glob("results/*")), [])


class Examples(CommandTest):
    def test_each_has_its_recorded_bits_and_runs_on_the_device(self):
        records = sorted((ROOT / "examples").rglob("*.golden"))
        self.assertTrue(records)
        for record in records:
            with self.subTest(record.name):
                self.assertIn("1 passed", self.succeeds(f"test {shlex.quote(str(record))} {GPU}"))
                lines = [shlex.split(line) for line in record.read_text().splitlines() if line.startswith("argument ")]
                arguments = ["".join(f"{record.parent}/" if word == "path" else word for word in line[1:])
                             for line in lines]
                self.succeeds(shlex.join(["run", str(record.with_suffix(".fb")), *arguments, *GPU.split(),
                                          "--report", "report.json"]))
                self.assertGreater(json.loads(self.read("report.json"))["device_kernels"], 0)


if __name__ == "__main__":
    unittest.main()
