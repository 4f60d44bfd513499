"""`emit c` and `--backend c`: the file's bits under real compilers, its guards, and its interface."""
import json
import platform
import re
import shutil
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import test_commands

CLANG = shutil.which("clang-19") or shutil.which("clang")
STRICT = "-std=c11 -pedantic -Wall -Wextra -Wshadow -Werror -Wno-psabi"
IS_X86 = platform.machine() == "x86_64"
NATIVE = "-march=native" if IS_X86 else "-mcpu=native"

BITS = """# Results that a C compiler would change if it fused, regrouped or skipped a rounding.
input n: i64
x := [f64(i * 7919 % 2003 - 1001) / 7 * f64(1 << (i * 31 % 29)) for i in 0..n]
y := f32(x / 3)
m := reshape(x[0:1500], 5, 300)

exact serial := sum(x * x + x)
replay tree := dot(x, reverse(x))
replay narrow := variance(y)
exact unfused := fsum(x * 1.1 - x)
exact rounded := fsum(f64(f32(x)) - x)
replay curved := sum(exp(y / 1e9) * sin(y))
replay prefix := cumsum(y)[n - 2]
replay product := (m @ transpose(m))[1, 3]
exact wrapped := sum([(i + 0x7fff_ffff_ffff_ff00) * 3 >> 60 for i in 0..n]) + sum(i16(x))
output serial, tree, narrow, unfused, rounded, curved, prefix, product, wrapped
"""

BITS_CALLER = r"""
// Prints the outputs of bits.fb on three workers, in a floating-point mode that must neither matter nor be lost.
#include "bits.h"

#include <fenv.h>
#include <stdio.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

static unsigned long long wide(double x) { return (union { double x; unsigned long long bits; }){x}.bits; }
static unsigned narrow(float x) { return (union { float x; unsigned bits; }){x}.bits; }

int main(void) {
    fesetround(FE_UPWARD);
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | 0x8040); // flush to zero
#endif
    bits_result result;
    if (bits_run(&(bits_inputs){.n = 5003}, &(floatyboat_options){.workers = 3, .grain = 1}, &result) != 0) return 1;
    if (fegetround() != FE_UPWARD) return 2;
#if defined(__x86_64__)
    if ((_mm_getcsr() & 0x8040) != 0x8040) return 3;
#endif
    printf("%#llx %#llx %#x %#llx %#llx %#x %#x %#llx %lld\n", wide(result.outputs.serial),
           wide(result.outputs.tree), narrow(result.outputs.narrow), wide(result.outputs.unfused),
           wide(result.outputs.rounded), narrow(result.outputs.curved), narrow(result.outputs.prefix),
           wide(result.outputs.product), (long long)result.outputs.wrapped);
    bits_free(&result);
    return 0;
}
"""

SHOP = r"""
input kind: labels[n] of kinds
input int: f32[n]
input errno: f64 := 2.0
input fb_task: i64
@bless source extra: labels[m] of kinds from "extra.csv:kind"
assert errno > 0, "*/ \"??/ %s {0} \\"
replay message := sum_by(kind, int, kinds) * f32(errno)
exact (NULL, sqrt, same) := (count(kind == "pear"), int[fb_task], int)
exact odd := -(int / 0 * 0)
output message, NULL, sqrt, same, odd
"""

SHOP_CALLER = r"""
#include "shop.h"
#include "tiny.h"
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void show(const shop_inputs *inputs) {
    shop_result result;
    if (shop_run(inputs, &(floatyboat_options){.workers = 2, .grain = 1}, &result) != 0) {
        printf("%d %.*s\n", result.status, (int)strcspn(result.message, "\n"), result.message);
    } else {
        floatyboat_labels kinds = result.labels.kinds;
        for (int64_t i = 0; i < result.outputs.message.shape[0]; i++) {
            int length = (int)(kinds.starts[i + 1] - kinds.starts[i]);
            printf("%.*s=%g ", length, kinds.bytes + kinds.starts[i], result.outputs.message.data[i]);
        }
        uint32_t bits;
        memcpy(&bits, result.outputs.odd.data, 4);
        printf("%d %g %d %x\n", (int)result.outputs.NULL_, result.outputs.sqrt_,
               result.outputs.same.data != inputs->int_.data, bits);
    }
    shop_free(&result);
    fflush(stdout);
}

int main(void) {
    int64_t codes[] = {0, 2, 3}, starts[] = {0, 4, 10, 15, 19};
    float prices[] = {1, 2, 4};
    shop_inputs inputs = {{codes, {3}, {4, starts, "pearunusedapplepear"}}, {prices, {3}}, NULL, 1};
    show(&inputs);
    if (fork() == 0) {
        show(&inputs);
        _exit(0);
    }
    wait(NULL);
    inputs.errno_ = &(double){-0.1};
    show(&inputs);
    inputs.errno_ = NULL;
    inputs.fb_task_ = 3;
    show(&inputs);
    inputs.int_.shape[0] = 2;
    show(&inputs);
    inputs.int_.shape[0] = -1;
    show(&inputs);
    inputs.int_.shape[0] = 3;
    codes[1] = 4;
    show(&inputs);
    show(NULL);

    tiny_result tiny;
    tiny_run(NULL, NULL, &tiny);
    printf("%g\n", tiny.outputs.third);
    tiny_free(&tiny);
    return 0;
}
"""


class EmitTest(test_commands.CommandTest):
    def shell(self, line):
        return subprocess.run(line.split(), cwd=self.folder, capture_output=True, text=True,
                              timeout=5 * test_commands.HANG_SECONDS)

    def built(self, compiler, flags, files, name):
        made = self.shell(f"{compiler} {flags} {files} -o {name} -lm")
        self.assertEqual((made.returncode, made.stderr), (0, ""), f"{compiler} {flags}")
        ran = self.shell(f"./{name}")
        self.assertEqual((ran.returncode, ran.stderr), (0, ""), f"{compiler} {flags}")
        return ran.stdout

    def emit(self, line):
        outcome = self.call(f"emit c {line}")
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        return outcome


class Bits(EmitTest):
    def setUp(self):
        super().setUp()
        self.write("bits.fb", BITS)
        self.write("caller.c", BITS_CALLER)
        self.emit("bits.fb -o bits.c")
        text = self.call("run bits.fb n=5003 --backend ref --format hex").stdout
        self.expected = self.numbers(line.split(" = ")[1] for line in text.splitlines())
        self.assertEqual(len(self.expected), 9)

    @staticmethod
    def numbers(words):
        return [int(word, 0) for word in words]

    def results(self, compiler, flags, source="bits.c"):
        name = re.sub(r"\W", "", compiler + flags + source)
        return self.numbers(self.built(compiler, flags, f"{source} caller.c", name).split())

    def test_every_compiler_and_level_gives_the_bits(self):
        builds = [("gcc", f"{STRICT} -O0"), ("gcc", f"{STRICT} -O1 -fopenmp"), ("gcc", f"{STRICT} -O2"),
                  ("gcc", f"-O3 {NATIVE} -ffp-contract=fast -fopenmp")]
        if CLANG:
            builds += [(CLANG, f"{STRICT} -O0"), (CLANG, f"{STRICT} -O2"),
                       (CLANG, f"-O3 {NATIVE} -ffp-contract=fast")]
        with ThreadPoolExecutor(2) as pool:
            for build, results in zip(builds, pool.map(lambda build: self.results(*build), builds)):
                self.assertEqual(results, self.expected, build)

    def test_without_its_guards_the_file_would_lose_them(self):
        if "__FP_FAST_FMA " not in self.shell(f"gcc {NATIVE} -dM -E -x c /dev/null").stdout:
            self.skipTest("this processor cannot fuse")
        self.write("bare.c", re.sub(r"#pragma GCC optimize.*|__asm__.*", "", self.read("bits.c")))
        self.assertNotEqual(self.results("gcc", f"-O2 {NATIVE} -ffp-contract=fast", "bare.c"), self.expected)

    def test_flags_that_would_change_them_are_refused(self):
        cases = [(compiler, flags, "-ffast-math") for compiler in filter(None, ["gcc", CLANG])
                 for flags in ["-ffast-math", "-ffinite-math-only"]]
        cases += [("gcc", "-Ofast", "-ffast-math"), ("gcc", "-funsafe-math-optimizations", "-ffast-math"),
                  ("gcc", "-fsingle-precision-constant", "-fsingle-precision-constant")]
        if IS_X86:
            cases += [("gcc", "-mfpmath=387", "x87"), ("gcc", "-mfpmath=both", "x87")]
        for compiler, flags, cause in cases:
            outcome = self.shell(f"{compiler} {flags} -fsyntax-only bits.c")
            self.assertNotEqual(outcome.returncode, 0, flags)
            self.assertRegex(outcome.stderr, f"error: .*{cause}")

    def test_the_text_has_the_names_and_the_orders(self):
        text = self.read("bits.c")
        for part in ["// serial sum for serial, line 7", "// tree sum for tree, line 8", "static int fb_tree_",
                     "bits.fb:13:18: cumsum, tree", "bits.fb:14:19: @, tree", "f32x", "#pragma omp"]:
            self.assertIn(part, text)
        self.assertIn(self.read("bits.h"), text)
        self.assertEqual(self.emit("bits.fb").stdout, text)
        for_arm = self.emit("bits.fb --name mine --target aarch64-linux-gnu").stdout
        self.assertIn("int mine_run(const mine_inputs *", for_arm)
        self.assertIn("vectors of 16 bytes", for_arm)


class Interface(EmitTest):
    def test_two_programs_with_awkward_names_labels_and_failures(self):
        self.write("shop.fb", SHOP)
        self.write("extra.csv", "kind\nfig\npear\n")
        self.write("odd *\\\n.fb", "third := 1 / 3\noutput third\n")
        self.write("caller.c", SHOP_CALLER)
        self.assertIn("holds source `extra`", self.emit("shop.fb -o shop.c").stderr)
        self.emit("'odd *\\\n.fb' -o tiny.c")
        (self.folder / "extra.csv").unlink()
        lines = self.built("gcc", f"{STRICT} -D_POSIX_SOURCE -fopenmp -fsanitize=undefined -fno-sanitize-recover",
                           "shop.c tiny.c caller.c", "shop").splitlines()
        self.assertEqual(lines, [
            "apple=4 fig=0 pear=10 2 2 1 7fc00000",
            "apple=4 fig=0 pear=10 2 2 1 7fc00000",
            '4 shop.fb:7:1: error[assert]: */ "??/ %s {0} \\ (-0.1 > 0.0 is false)',
            "4 shop.fb:9:53: error[index]: index 3 is out of range for length 3",
            "3 shop.fb:3:1: error[length]: input `int` has length 2, but its type requires 3 (`n`)",
            "3 error: input `int` cannot have length -1 on axis 0",
            "3 error: element 1 of input `kind` is 4, which is not one of its texts",
            "3 error: input `kind` was not given, since `inputs` is a null pointer",
            "0.333333"])
        self.assertEqual(self.shell("g++ -Wall -Werror -fsyntax-only -x c++ shop.h").stderr, "")

    def test_a_changed_source_is_not_written_in(self):
        self.write("pinned.fb", f'@bless("sha256:{"0" * 64}") source x: f64[n] from "x.csv"\noutput x\n')
        self.write("x.csv", "x\n1\n")
        self.assertEqual(self.call("emit c pinned.fb -o pinned.c").returncode, 4)
        self.assertFalse((self.folder / "pinned.c").exists())


class Backend(EmitTest):
    def test_it_reports_itself_and_fails_as_the_others_do(self):
        outcome = self.call("run pick.fb x=[1,2] i=1 --backend c --workers 3 --report report.json")
        self.assertEqual(outcome.stdout, "first = 1.0\npicked = 2.0\n")
        report = json.loads(self.read("report.json"))
        self.assertEqual((report["backend"], report["workers"]), ("c", 3))
        failed = self.call("run pick.fb x=[1,2] i=2 --backend c")
        self.assertEqual((failed.returncode, failed.stderr), (4, self.call("run pick.fb x=[1,2] i=2").stderr))

    def test_it_never_falls_back(self):
        for compiler, cause in [("no-such-compiler", "no-such-compiler"), ("cc -ffast-math", "-fno-fast-math")]:
            outcome = self.call("run free.fb --backend c", environment={"CC": compiler})
            self.assertEqual((outcome.returncode, outcome.stdout), (3, ""))
            self.assertIn(cause, outcome.stderr)


if __name__ == "__main__":
    unittest.main()
