"""floatyboat_add_program in a user's project. scripts/check-install tries find_package on an installed tree."""
import os
import subprocess
import time

from test_commands import BINARY, HANG_SECONDS, ROOT, CommandTest

START = f"""cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES C)
add_executable(Floatyboat::floatyboat IMPORTED GLOBAL)
set_target_properties(Floatyboat::floatyboat PROPERTIES IMPORTED_LOCATION [[{BINARY}]])
include([[{ROOT}/packaging/FloatyboatAddProgram.cmake]])
"""
MAIN = """#include "four.h"
#include "scaled.h"
#include <stdio.h>
int main(void) {
    const double x[] = {1e16, 1, -1e16, 1};
    four_result four;
    scaled_result scaled;
    if (four_run(&(four_inputs){.x = {x, {4}}}, &(floatyboat_options){2, 1}, &four)) return 1;
    if (scaled_run(&(scaled_inputs){.a = 2}, NULL, &scaled)) return 1;
    printf("%g %g %g", four.outputs.serial, four.outputs.tree, scaled.outputs.y);
}
"""


class CMakeTest(CommandTest):
    def tool(self, *words, status=0):
        done = subprocess.run(words, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              timeout=HANG_SECONDS)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def configure(self, lines, status=0):
        self.write("a b/CMakeLists.txt", START + lines)
        return " ".join(self.tool("cmake", "-S", "a b", "-B", "a b/build", "-G", "Ninja", status=status).split())

    def build(self, status=0):
        return self.tool("cmake", "--build", "a b/build", status=status)

    def change(self, name, text):
        """The file system's clock is coarse, and could give the change the time of the last build."""
        self.write(name, text)
        os.utime(self.folder / name, ns=(time.time_ns(),) * 2)

    def test_programs_keep_their_bits_in_a_fast_math_target_and_follow_their_files(self):
        self.write("a b/main.c", MAIN)
        self.write("a b/sums.fb", "input x: f64[n]\nexact serial := sum(x)\nreplay tree := sum(x)\noutput serial, tree")
        self.write("a b/sub/CMakeLists.txt", "floatyboat_add_program(app scaled.fb SERIAL DEPENDS v.csv)")
        self.write("a b/sub/scaled.fb", 'import "k.fb"\ninput a: f64\nsource v: f64[n] from "v.csv"\n'
                                        "y := a * k + v[0]\noutput y")
        self.write("a b/sub/k.fb", "k := 10.0")
        self.write("a b/sub/v.csv", "v\n1\n")
        self.configure("""add_compile_options(-O3 -ffast-math -Wall -Wextra -Werror)
                          add_library(kernels STATIC)
                          floatyboat_add_program(kernels sums.fb NAME four REQUIRE replay)
                          add_executable(app main.c)
                          target_link_libraries(app PRIVATE kernels)
                          add_subdirectory(sub)""")
        self.build()
        self.assertEqual(self.tool("a b/build/app"), "1 0 21")
        self.assertIn("no work to do", self.build())
        for name, text, printed in [("k.fb", "k := 20.0", "1 0 41"), ("v.csv", "v\n2\n", "1 0 42")]:
            self.change(f"a b/sub/{name}", text)
            self.assertNotIn("program four", self.build())
            self.assertEqual(self.tool("a b/build/app"), printed)

    def test_mistakes_are_named(self):
        start = "add_library(app STATIC)\nfloatyboat_add_program(app ../free.fb SERIAL REQUIRE exact)\n"
        self.write("free.fb", "input x: f64[n]\napprox s := sum(x)\noutput s\n")
        self.configure(start)
        self.assertIn("free.fb:3:8: error[", self.build(status=1))
        for words, says in [("none a.fb", "no target `none`"), ("app a.fb b.fb", "has no option `b.fb`"),
                            ("app a.fb NAME", "NAME needs a value"), ("app free.fb", "already has a program `free`")]:
            self.assertIn(says, self.configure(f"{start}floatyboat_add_program({words})", status=1))
