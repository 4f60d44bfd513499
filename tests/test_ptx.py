"""Every program has PTX, whose floats are all rounded as written. It needs no device."""
import re
import shlex
import subprocess
import unittest

from test_commands import BINARY, ROOT, CommandTest

# NVIDIA's assembler may fuse an operation that names no rounding.
LOOSE = r"\.(ftz|approx|full)\.|(?m:^\s*(add|sub|mul)\.f(32|64))"


class Ptx(CommandTest):
    def have_ptx(self, paths):
        kernels = 0
        for path in paths:
            with self.subTest(path.name):
                done = self.call(f"emit ptx {shlex.quote(str(path))}")
                if done.returncode == 1:  # some cases are accepted only with a demand on every output
                    required = re.search(r"--require (?:replay|exact)", path.read_text(errors="replace"))
                    done = self.call(f"emit ptx {shlex.quote(str(path))} {required[0]}")
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertIsNone(re.search(LOOSE, done.stdout))
                kernels += done.stdout.count(".entry ")
        self.assertGreater(kernels, len(paths))

    def test_the_tests_the_examples_and_the_benchmarks(self):
        self.have_ptx([path for folder in ["tests/programs", "examples", "bench/kernels"]
                       for path in sorted((ROOT / folder).rglob("[!_]*.fb")) if b"# error:" not in path.read_bytes()])

    def test_sixteen_bit_signs_are_changed_in_32_bits(self):
        self.write("p.fb", "input x: i16[n]\ny := i64(-x) + i64(abs(x))\noutput y\n")
        ptx = self.succeeds("emit ptx p.fb")
        self.assertNotRegex(ptx, r"(neg|abs)\.s16")
        self.assertIn("neg.s32 wide", ptx)

    def test_random_programs(self):
        for seed in range(1, 9):
            self.write(f"random/{seed}.fb", subprocess.check_output(
                [BINARY.parent / "tests/random_programs", "--show", str(seed)], env={"TMPDIR": self.folder}))
        self.have_ptx(sorted(self.folder.glob("random/*.fb")))


if __name__ == "__main__":
    unittest.main()
