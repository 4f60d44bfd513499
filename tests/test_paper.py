"""That paper/reproduce can fail. Each test spoils a copy of paper/; the suite `paper` runs the real one."""
import os
import re
import shutil
import subprocess
import sys
import unittest

from test_commands import BINARY, HANG_SECONDS, ROOT, CommandTest

PUBLISHED = "paper/reproduction/published.py"


class Reproduce(CommandTest):
    def setUp(self):
        super().setUp()
        for folder in ("programs", "reproduction", "figures"):
            shutil.copytree(ROOT / "paper" / folder, self.folder / "paper" / folder,
                            ignore=shutil.ignore_patterns("__pycache__"))
        for file in ("reproduce", "README.md"):
            shutil.copy(ROOT / "paper" / file, self.folder / "paper")
        (self.folder / "tests").symlink_to(ROOT / "tests")

    def change(self, name, pattern, replacement):
        text, count = re.subn(pattern, replacement, self.read(name), count=1)
        self.assertEqual(count, 1, pattern)
        self.write(name, text)

    def reproduce(self, line, status, *complaints, compiler=BINARY):
        done = subprocess.run([sys.executable, "-B", self.folder / "paper/reproduce", *line.split()], text=True,
                              capture_output=True, env=os.environ | {"FLOATYBOAT": str(compiler)}, timeout=HANG_SECONDS)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        for complaint in complaints:
            self.assertIn(complaint, done.stderr)
        return done.stdout

    def test_a_changed_program_fails_its_own_row_and_is_not_written(self):
        self.change("paper/programs/upstream.fb", "approx s", "replay s")
        before = self.read("paper/README.md")
        self.reproduce("--write upstream local-promises", 1, "upstream: `total` across worker counts: ours is holds",
                       "Failed: upstream\n")
        self.assertEqual(self.read("paper/README.md"), before)

    def test_changed_verdicts(self):
        self.change("paper/programs/escaped.fb", r"total \+ s", "total")
        self.change("paper/programs/local_promises.fb", "approx first", "first")
        self.reproduce("worked-example local-promises", 1, "ours is accepted (published: rejected)",
                       "Failed: worked-example, local-promises\n")

    def test_a_program_that_no_longer_compiles(self):
        self.change("paper/programs/vectoriser.fb", r"sum\(x\)", "summ(x)")
        self.reproduce("vectoriser", 1, "error[name]", "Failed: vectoriser\n")

    def test_published_figures_that_are_wrong_by_one_bit(self):
        self.change(PUBLISHED, r"\Z", "import math\nFOUR_TREE = -FOUR_TREE\n"
                    "INCIDENT_FREE_BY_WORKERS[8] = math.nextafter(INCIDENT_FREE_BY_WORKERS[8], 1)\n")
        shown = self.reproduce("four-numbers incident", 1, "ours is 0.0 (published: -0.0)",
                               "incident: `free` on 8 workers", "Failed: four-numbers, incident\n")
        self.assertRegex(shown, r"free on 8 workers .* DIFFERS")

    def test_stale_files_fail_until_they_are_written(self):
        files = ["paper/README.md", "paper/figures/brackets.svg"]
        before = [self.read(file) for file in files]
        self.change(files[0], r"\| 2\.0 \| 2\.0 \|", "| 2.0 | 3.0 |")
        self.change(files[1], "2 workers", "3 workers")
        self.reproduce("four-numbers", 1, *(f"four-numbers: {file} is stale" for file in files))
        self.reproduce("--write four-numbers", 0)
        self.assertEqual([self.read(file) for file in files], before)

    def test_a_block_with_no_end_is_left_alone(self):
        self.change("paper/README.md", r"(?s)(--write local-promises -->.*?)<!-- end -->", r"\1")
        self.reproduce("--write local-promises", 1, "local-promises: README.md needs one block")

    def test_a_checker_that_disagrees_with_the_oracle(self):
        self.change(PUBLISHED, r"ORACLE_PROGRAMS = \d+", "ORACLE_PROGRAMS = 20")
        compiler = self.folder / "build/floatyboat"
        self.write("build/floatyboat", "#!/bin/sh\n")
        compiler.chmod(0o755)
        self.reproduce("oracle", 1, "oracle: the oracle needs", compiler=compiler)
        self.write("build/tests/class_probe",
                   f'#!/bin/sh\n"{BINARY.parent}/tests/class_probe" "$@" | sed s/escape/poison/\n')
        (self.folder / "build/tests/class_probe").chmod(0o755)
        self.reproduce("oracle", 1, "oracle: Disagreements: ours is", "only the oracle has escape", compiler=compiler)

    def test_wrong_usage(self):
        self.reproduce("five-numbers", 2, "there is no row five-numbers", "four-numbers")
        self.reproduce("inputs", 1, "no executable", compiler=self.folder / "absent")


if __name__ == "__main__":
    unittest.main()
