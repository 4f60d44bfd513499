"""paper/controls is too slow to run with the suites, so these keep its patches and its judgement from rotting."""
import importlib.util
import shutil
import tempfile
import unittest
from importlib.machinery import SourceFileLoader
from pathlib import Path

import run_programs

ROOT = run_programs.ROOT
LOADER = SourceFileLoader("controls", str(ROOT / "paper/controls"))
controls = importlib.util.module_from_spec(importlib.util.spec_from_loader(LOADER.name, LOADER))
LOADER.exec_module(controls)

PATCH = "It breaks.\nCaught by: case.fb\n\n--- a/file.c\n+++ b/file.c\n@@ -1 +1 @@\n-right\n+wrong\n"
REJECTION = "echo 'case.fb:1:1: error[%s]: no' >&2; exit %d"


class Patches(unittest.TestCase):
    def setUp(self):
        self.controls = [controls.read_control(path) for path in controls.patch_files().values()]
        self.assertTrue(self.controls)

    def test_each_applies_to_the_source(self):
        for control in self.controls:
            with self.subTest(control.name):
                texts = controls.patched_texts(control, ROOT)
                self.assertTrue(any(text != path.read_text(encoding="utf-8") for path, text in texts.items()))

    def test_each_names_a_case_that_the_suites_run(self):
        cases = set((ROOT / "tests/programs").rglob("[!_]*.fb"))
        for control in self.controls:
            self.assertTrue(ROOT / control.test in cases, f"{control.name} names {control.test}, which is no case")


class Script(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def test_a_patch_is_undone_even_if_the_build_fails(self):
        file = self.folder / "file.c"
        file.write_text("upright\nright\n")
        with self.assertRaises(controls.Fault), controls.applied(controls.parse_control("one", PATCH), self.folder):
            self.assertEqual(file.read_text(), "upright\nwrong\n")
            raise controls.Fault
        self.assertEqual(file.read_text(), "upright\nright\n")

    def test_a_hunk_must_fit_in_just_one_place(self):
        for text in ["upright\n", "right\nleft\nright\n"]:
            (self.folder / "file.c").write_text(text)
            with self.assertRaisesRegex(controls.Fault, "does not apply"):
                controls.patched_texts(controls.parse_control("one", PATCH), self.folder)

    def test_malformed_patches_are_refused(self):
        for text in [PATCH.replace("Caught by", "See"), PATCH + "stray\n", PATCH.replace("/file.c", "/../file.c")]:
            with self.assertRaises(controls.Fault):
                controls.parse_control("one", text)

    def judge(self, claim, compiler):
        """What the script makes of the real runner's report on a compiler that is a line of shell."""
        binary, case = self.folder / "floatyboat", self.folder / "case.fb"
        binary.write_text(f"#!/bin/sh\n{compiler}\n")
        binary.chmod(0o755)
        case.write_text(claim)
        return controls.kind_of_catch(run_programs.fault_of(binary, ["--backend cpu"], case, [0]))

    def test_wrong_bits_and_verdicts_are_catches(self):
        for claim, compiler, kind in [
            ("# expect: x = [0.0]", """echo '{"x": [-0.0]}'""", "a wrong bit"),
            ("# expect: x = 1.0", REJECTION % ("poison", 1), "a wrong verdict"),
            ("# error: escape", "exit 0", "a wrong verdict"),
            ("# error: escape", REJECTION % ("poison", 1), "a wrong verdict"),
        ]:
            self.assertEqual(self.judge(claim, compiler), kind)

    def test_nothing_else_is(self):
        for claim, compiler in [("# expect: x = 1.0", """echo '{"x": 1.0}'"""), ("# expect: x = 1.0", "echo garbage")]:
            self.assertRaises(controls.Fault, self.judge, claim, compiler)
        for claim in ["# expect: x = 1.0", "# error: escape"]:
            for compiler in ["kill -KILL $$", "exit 1", REJECTION % ("type", 2), REJECTION % ("poison", 70)]:
                with self.subTest(claim=claim, compiler=compiler):
                    self.assertRaises(controls.Fault, self.judge, claim, compiler)


if __name__ == "__main__":
    unittest.main()
