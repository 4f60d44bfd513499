"""The GPU back ends, on Mesa's lavapipe and with every device hidden."""
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import floatyboat
import numpy as np
from test_programs import PackageTest, compiled

LAVAPIPE = {"backend": "vulkan", "device": "llvmpipe"}
NO_GPU = {"VK_ICD_FILENAMES": "/nonexistent", "VK_DRIVER_FILES": "/nonexistent", "CUDA_VISIBLE_DEVICES": ""}
CUBES = "input x: f64[n]\ninput i: i64 := 0\nreplay s := sum(x * x * x)\nreplay y := x / s + x[i]\noutput s, y\n"


class Gpus(PackageTest):
    def agrees(self, program, x):
        got = program(x=x)
        for name, expected in compiled(CUBES)(x=x).items():
            self.same(got[name], expected, np.float64)

    def in_a_new_process(self, script, **environment):
        done = subprocess.run([sys.executable, "-c", f"import floatyboat, os\ntext = {CUBES!r}\n{script}"],
                              env=os.environ | environment, capture_output=True, text=True, timeout=120)
        return done.stdout + done.stderr

    def test_each_call_sees_its_own_inputs_and_keeps_its_own_outputs(self):
        program, x = compiled(CUBES, **LAVAPIPE), np.random.default_rng(1).normal(size=3000)
        self.assertEqual(program.backend, "vulkan")
        first, expected = program(x=x), compiled(CUBES)(x=x)
        x[::3] *= 1.7
        self.agrees(program, x)
        with self.assertRaises(floatyboat.RunError):
            program(x=x, i=3000)
        self.agrees(program, x[:2000])
        self.same(first["y"], expected["y"], np.float64)

    def test_threads_and_pickles(self):
        program = pickle.loads(pickle.dumps(compiled(CUBES, **LAVAPIPE)))
        self.assertEqual(program.backend, "vulkan")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda seed: self.agrees(program, np.random.default_rng(seed).normal(size=999)), range(6)))

    def test_a_device_that_is_not_there_fails_the_call(self):
        for device in "abacus", 9:
            self.refuses(f"no vulkan device `{device}`", compiled(CUBES, backend="vulkan", device=device), x=[1.0])

    def test_a_named_back_end_never_falls_back(self):
        said = self.in_a_new_process("floatyboat.compile(text, backend='cuda')(x=[1.0])", **NO_GPU)
        self.assertIn("UsageError: error: there is no cuda device", said)

    def test_auto_warns_when_it_takes_the_cpu(self):
        with mock.patch.dict(os.environ, NO_GPU), self.assertWarnsRegex(floatyboat.FallbackWarning, "vulkan") as seen:
            program = floatyboat.compile(CUBES, backend="auto")
        self.assertEqual((program.backend, seen.filename), ("cpu", __file__))
        self.agrees(program, [1.0, 2.0])
        self.assertEqual(floatyboat.compile(CUBES, backend="auto", device="llvmpipe").backend, "vulkan")

    def test_a_child_cannot_use_a_driver_that_its_parent_started(self):
        said = self.in_a_new_process(f"""
program = floatyboat.compile(text, **{LAVAPIPE})
def in_a_child():
    if os.fork() == 0:
        try:
            print(program(x=[1.0, 2.0])["s"], flush=True)
        except floatyboat.RunError as error:
            print(error.message, flush=True)
        os._exit(0)
    os.wait()
in_a_child()
program(x=[1.0])
in_a_child()
print(program(x=[2.0])["s"])""", PYTHONWARNINGS="ignore")
        self.assertRegex(said, r"\A9.0\n.*fork.*\n8.0\n\Z")

    def test_unfit_devices_are_refused(self):
        self.refuses("device needs", floatyboat.compile, CUBES, device=0)
        for device in -1, True, 1.5, "", "a\0":
            self.refuses("device must be", floatyboat.compile, CUBES, backend="vulkan", device=device)
