"""Each command with a GPU back end: on Mesa's lavapipe, and with every device hidden. None needs a real GPU."""
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import unittest

from test_commands import BINARY, HANG_SECONDS, NO_GPU, ROOT, CommandTest, npy

GPUS = ["cuda", "vulkan"]
LAVAPIPE = "--backend vulkan --device llvmpipe"
FOREIGN = "aarch64-linux-gnu" if platform.machine() == "x86_64" else "x86_64-linux-gnu"
MOCK_CUDA = BINARY.parent / "tests/mock_cuda"
FALLS_BACK = r"\Anote: `auto` falls back to the cpu back end: .*cuda.*; .*vulkan.*\n\Z"

SHARES = "input x: f64[n]\nreplay total := sum(x * x * x)\nreplay shares := x / total\noutput total, shares\n"
JOB = "shares.fb x=x.npy"


class GpuTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("shares.fb", SHARES)
        self.write("x.npy", npy(*((i * 7919 % 1009 - 500) / 7 * 1.5 ** (i % 23) for i in range(3000))))

    def report(self):
        return json.loads(self.read("report.json"))

    def ran_on_lavapipe(self, report):
        self.assertEqual(report["backend"], "vulkan")
        self.assertIn("llvmpipe", report["device"])
        self.assertGreater(report["device_kernels"], 0)

    def lavapipe(self):
        found = json.loads(self.succeeds("devices --format json"))["devices"]
        return next(device for device in found if "llvmpipe" in device["name"])

    def start(self, *words, **environment):
        return subprocess.run(words, cwd=self.folder, env=os.environ | environment, capture_output=True, text=True,
                              timeout=HANG_SECONDS)


class Devices(GpuTest):
    def test_the_processor_and_lavapipe_are_listed(self):
        device, text = self.lavapipe(), self.succeeds("devices")
        self.assertEqual((device["backend"], device["hardware"], device["lacks"]), ("vulkan", False, None))
        self.assertGreater(device["memory"], 1 << 20)
        self.assertRegex(text, r"(?m)^cpu +- +\S+, \d+ cores? +- +[\d.]+ [MG]iB$")
        self.assertRegex(text, rf"(?m)^vulkan +{device['number']} +{re.escape(device['name'])} +"
                               rf"{re.escape(device['driver_version'])} +[\d.]+ [MG]iB +software$")

    def test_finding_none_is_an_answer(self):
        found = json.loads(self.succeeds("devices --format json", environment=NO_GPU))
        self.assertEqual(([device["backend"] for device in found["devices"]], list(found["absent"])), (["cpu"], GPUS))
        text = self.succeeds("devices", environment=NO_GPU)
        for backend, reason in found["absent"].items():
            self.assertIn(backend, reason)
            self.assertIn(reason[1:], text)
        self.fails("devices cuda", 3, "`cuda`")

    def test_a_device_is_picked_by_number_or_name(self):
        for choice in [f"--device {self.lavapipe()['number']}", "--device=LLVMpipe"]:
            self.succeeds(f"run {JOB} --backend vulkan {choice} --report report.json",
                          environment={"FLOATYBOAT_DEVICE": "abacus"})
            self.ran_on_lavapipe(self.report())
        self.fails(f"run {JOB} --backend vulkan --device abacus", 3, "no vulkan device `abacus`", "llvmpipe")
        self.fails(f"run {JOB} --backend vulkan", 3, "`abacus`", "$FLOATYBOAT_DEVICE",
                   environment={"FLOATYBOAT_DEVICE": "abacus"})

    def test_a_device_needs_a_gpu_back_end(self):
        for line in [f"run {JOB}", f"bench {JOB} --backend ref", "build shares.fb -o job", f"verify {JOB}"]:
            self.fails(f"{line} --device 0", 3, "--device needs")


class Choosing(GpuTest):
    def test_a_named_back_end_never_falls_back(self):
        self.succeeds(f"record {JOB}")
        recorded, cache = self.read("shares.golden"), self.folder / "cache"
        hidden = NO_GPU | {"FLOATYBOAT_CACHE": str(cache)}
        for backend in GPUS:
            for line in [f"run {JOB} --backend ", f"bench {JOB} --backend ", f"record {JOB} --backend ",
                         f"verify {JOB} --backends cpu,"]:
                self.fails(line + backend, 3, f"no {backend} device", environment=hidden)
            done = self.call(f"test shares.golden --backend {backend}", environment=hidden)
            self.assertEqual(done.returncode, 3)
            self.assertIn(f"no {backend} device", done.stderr)
        self.assertEqual(self.read("shares.golden"), recorded)
        self.assertEqual([path for path in cache.rglob("*") if path.is_file()], [], "it compiled first")

    def test_auto_says_when_it_takes_the_cpu(self):
        done = self.call(f"run {JOB} --backend auto --report report.json", environment=NO_GPU)
        self.assertEqual((done.returncode, done.stdout), (0, self.succeeds(f"run {JOB}")))
        self.assertRegex(done.stderr, FALLS_BACK)
        self.assertEqual((self.report()["backend"], self.report()["device_kernels"]), ("cpu", 0))

    def test_auto_takes_software_only_by_its_name(self):
        done = self.call(f"run {JOB} --backend auto --device {self.lavapipe()['number']} --report report.json",
                         environment={"CUDA_VISIBLE_DEVICES": ""})
        self.assertRegex(done.stderr, FALLS_BACK)
        self.assertIn("is not a GPU", done.stderr)
        self.assertEqual(self.report()["backend"], "cpu")
        self.succeeds(f"run {JOB} --backend auto --device llvmpipe --report report.json")
        self.ran_on_lavapipe(self.report())


@unittest.skipUnless((MOCK_CUDA / "libcuda.so.1").exists(), "the target mock_cuda is not built")
class WithMockCuda(GpuTest):
    """The mock has three devices, of which the first is too old. It runs no kernel, so the outputs mean nothing."""

    MOCK = {"LD_LIBRARY_PATH": str(MOCK_CUDA)}

    def test_an_unfit_device_is_listed_with_the_reason(self):
        self.assertRegex(self.succeeds("devices", environment=self.MOCK),
                         r"\ncuda +0 +Mock P100 .*555.42.06.* unfit: it lacks \w.*\ncuda +1 +Mock H100 .*iB\n")

    def test_auto_prefers_cuda(self):
        for option, name in ("", "Mock H100"), ("--device 4090", "Mock 4090"):
            self.succeeds(f"run {JOB} --backend auto {option} --report report.json", environment=self.MOCK)
            self.assertEqual((self.report()["backend"], self.report()["device"]), ("cuda", name))

    def test_only_auto_falls_back_from_a_device_that_refuses_the_program(self):
        refusing = self.MOCK | {"MOCK_CUDA": "ptx"}
        self.fails(f"run {JOB} --backend cuda", 3, "Mock H100", environment=refusing)
        done = self.call(f"run {JOB} --backend auto --report report.json", environment=refusing)
        self.assertEqual((done.returncode, done.stdout), (0, self.succeeds(f"run {JOB}")))
        self.assertRegex(done.stderr, r"\Anote: `auto` falls back to the cpu back end: .*Mock H100.*\n\Z")
        self.assertEqual(self.report()["backend"], "cpu")

    def test_verify_catches_a_device_with_other_bits(self):
        done = self.call(f"verify {JOB} --backends ref,cuda", environment=self.MOCK)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"(?s)PROMISE BROKEN.* with --backend cuda")


class Running(GpuTest):
    def test_run_gives_the_bits_and_the_failures_of_the_cpu(self):
        self.assertEqual(self.succeeds(f"run {JOB} {LAVAPIPE} --format hex"), self.succeeds(f"run {JOB} --format hex"))
        self.write("shift.fb", "input x: f64[n]\ny := [x[i * i] for i in 0..n]\noutput y\n")
        self.assertEqual(self.fails(f"run shift.fb x=x.npy {LAVAPIPE}", 4), self.fails("run shift.fb x=x.npy", 4))

    def test_bench_names_the_device_and_leaves_the_inputs_there(self):
        self.assertRegex(self.succeeds(f"bench {JOB} {LAVAPIPE}"), r"runs on vulkan, llvmpipe")
        found = json.loads(self.succeeds(f"bench {JOB} {LAVAPIPE} --format json --report report.json"))
        self.assertEqual((found["backend"], found["device"]), ("vulkan", self.lavapipe()["name"]))
        self.assertLessEqual(found["seconds"]["min"], found["seconds"]["median"])
        self.ran_on_lavapipe(self.report())
        self.assertLess(self.report()["bytes_uploaded"], 3000 * 8)
        self.succeeds(f"run {JOB} {LAVAPIPE} --report report.json")
        self.assertGreaterEqual(self.report()["bytes_uploaded"], 3000 * 8)

    def test_verify_varies_the_grain(self):
        found = json.loads(self.succeeds(f"verify {JOB} --backends ref,vulkan --device 'llvmpipe (' --grain 50 "
                                         "--format json"))
        runs = [run for run in found["runs"] if run["backend"] != "ref"]
        self.assertEqual((found["verdict"], [run["grain"] for run in runs]), ("held", [None, 1, 1000, 50]))
        for run in runs:
            self.ran_on_lavapipe(run)
        self.assertIn("llvmpipe (", shlex.split(runs[1]["flags"]))

    def test_verify_shows_whether_the_device_worked(self):
        text = self.succeeds(f"verify {JOB} --backends ref,vulkan --device llvmpipe")
        self.assertRegex(text, r"\nvulkan +llvmpipe.* default,1,1000 +- +3 +[1-9]\d* on the device, \d+ on the host\n")
        self.assertIn("2 promises held in 19 runs on ref and vulkan.", text)
        self.assertNotIn("not tested", text)
        self.assertIn("No kernel ran on the vulkan device",
                      self.succeeds("verify workers.fb --backends vulkan --device llvmpipe"))
        self.fails(f"verify {JOB} --backends vulkan --cpu native", 3, "--cpu needs `cpu`")

    def test_records_pass_from_one_back_end_to_the_other(self):
        self.succeeds(f"record {JOB} {LAVAPIPE} -o gpu.golden")
        self.succeeds(f"record {JOB} -o cpu.golden")
        self.assertIn("1 passed", self.succeeds("test gpu.golden"))
        self.assertIn("2 passed", self.succeeds(f"test . {LAVAPIPE}"))

    def test_the_benchmark_runs(self):
        done = self.start(sys.executable, ROOT / "bench/gpu", "product", "--tiny", "--no-peers", "--backends", "vulkan",
                          FLOATYBOAT=str(BINARY), FLOATYBOAT_DEVICE="llvmpipe")
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)
        self.assertRegex(done.stdout, r"`matrix_product`, 96 by 96 f32 \| - \| [\d.]+ \|.* yes \|\n")


class Showing(GpuTest):
    def emitted(self, line):
        return self.succeeds(f"emit {line} shares.fb", environment=NO_GPU)

    def test_every_kernel_is_emitted(self):
        glsl = self.emitted("glsl")
        shaders = re.findall(r"(?m)^// kernel (\w+)\n#version", glsl)
        self.assertEqual(len(shaders), glsl.count("#version"))
        for backend, names in ("vulkan", shaders), ("cuda", re.findall(r"\.entry (\w+)", self.emitted("ptx"))):
            self.assertGreaterEqual(len(set(names)), 2)
            kernels = self.emitted(f"ir --stage kernels --backend {backend}")
            for name in names:
                self.assertRegex(kernels, rf"\b{name}\b")

    def test_the_host_code_launches_on_the_device(self):
        for form in "llvm", "asm":
            self.assertNotIn("fb_device_launch", self.emitted(form))
            for backend in GPUS:
                self.assertIn("fb_device_launch", self.emitted(f"{form} --backend {backend}"))

    def test_a_form_belongs_to_its_back_end(self):
        self.assertEqual(self.emitted("ptx --backend cuda"), self.emitted("ptx"))
        for form, backend in ("ptx", "vulkan"), ("glsl", "cpu"), ("c", "cuda"):
            self.fails(f"emit {form} shares.fb --backend {backend}", 3, f"`emit {form}` is for", f"`{backend}`")

    def test_explain_needs_no_device(self):
        on_cpu = json.loads(self.succeeds("explain shares.fb --format json"))
        for backend in GPUS:
            found = json.loads(self.succeeds(f"explain shares.fb --format json --backend {backend}",
                                             environment=NO_GPU))
            self.assertEqual(found["processor"], backend)
            self.assertNotEqual(found["loops"], on_cpu["loops"])


class Building(GpuTest):
    def build(self, options):
        self.succeeds(f"build shares.fb {options}", environment=NO_GPU)

    def test_an_executable_takes_a_device(self):
        self.build("--backend vulkan --device abacus -o job")
        done = self.start("./job", "x=x.npy", "--device", "llvmpipe", "--report", "report.json")
        self.assertEqual((done.returncode, done.stderr, done.stdout), (0, "", self.succeeds(f"run {JOB}")))
        self.ran_on_lavapipe(self.report())
        done = self.start("./job", "x=x.npy", FLOATYBOAT_DEVICE="llvmpipe")
        self.assertEqual((done.returncode, done.stdout), (3, ""))
        self.assertIn("no vulkan device `abacus`", done.stderr)
        self.assertRegex(self.start("./job", "--help", **NO_GPU).stdout, r"(?s)the vulkan back end.*--device")

    def test_an_executable_never_falls_back_and_links_only_its_driver(self):
        for backend, other in ("cuda", b"libvulkan.so"), ("vulkan", b"libcuda.so"):
            self.build(f"--backend {backend} -o job")
            done = self.start("./job", "x=x.npy", **NO_GPU)
            self.assertEqual((done.returncode, done.stdout), (3, ""))
            self.assertIn(f"no {backend} device", done.stderr)
            self.assertFalse(other in (self.folder / "job").read_bytes())

    def test_auto_decides_when_building(self):
        self.assertRegex(self.call("build shares.fb --backend auto -o job", environment=NO_GPU).stderr, FALLS_BACK)
        done = self.start("./job", "x=x.npy", "--device", "llvmpipe")
        self.assertEqual(done.returncode, 3)
        self.assertIn("built for the cpu back end", done.stderr)
        self.succeeds("build shares.fb --backend auto --device llvmpipe -o job")
        self.start("./job", "x=x.npy", "--report", "report.json")
        self.ran_on_lavapipe(self.report())

    def test_another_architecture_is_refused(self):
        for backend in GPUS:
            self.fails(f"build shares.fb --backend {backend} --target {FOREIGN} -o job", 3, backend, FOREIGN)
        self.assertFalse((self.folder / "job").exists())

    def test_a_library_takes_its_device_from_the_environment(self):
        self.build("--backend vulkan --shared -o libshares.so")
        self.write("main.c", """#include "shares.h"
            #include <stdio.h>
            int main(void) {
                shares_result result;
                int status = shares_run(&(shares_inputs){.x = {(double[]){1, 2, 3}, {3}}}, NULL, &result);
                if (status) puts(result.message);
                else printf("%g %g", result.outputs.total, result.outputs.shares.data[2] * 12);
                shares_free(&result);
                return status;
            }""")
        linked = self.start("cc", "main.c", "./libshares.so", f"-Wl,-rpath,{self.folder}", "-o", "main")
        self.assertEqual(linked.stderr, "")
        done = self.start("./main", FLOATYBOAT_DEVICE="llvmpipe")
        self.assertEqual((done.returncode, done.stdout), (0, "36 1"))
        done = self.start("./main", FLOATYBOAT_DEVICE="abacus")
        self.assertEqual(done.returncode, 3)
        self.assertIn("no vulkan device `abacus`", done.stdout)
