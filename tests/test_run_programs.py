"""The runner of .fb cases must fail each case whose claim is false, or the cases prove nothing."""
import os
import tempfile
import unittest
from pathlib import Path

import run_programs

BINARY = Path(os.environ.get("FLOATYBOAT", run_programs.ROOT / "build/floatyboat")).resolve()
VALUES = "x := [0.0, 1.5]\nw := workers()\noutput x, w\n"
FAILING = 'input k: i64 := 0\nassert k > 0, "too small"\n'


def fault_of(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.fb")
        path.write_text(text)
        return run_programs.fault_of(BINARY, ["--backend ref", "--backend ref --workers 2"], path, [0])


class Runner(unittest.TestCase):
    def test_true_claims_pass(self):
        for text in [
            VALUES + "# expect: x = [0.0, 1.5]\n# near: x = [0, 1.4] +- 0.2",
            VALUES + "# run: --backend ref --workers 3\n# expect: w = 3",
            FAILING + "# fail: 4 small\n# says: too small\n# run: k=1\n# says: no outputs",
            "a := b  # error: name\nc := d  # error: name\n# says: `d`",
            "w := workers()\noutput w  # error: poison\n# run: --require exact",
        ]:
            self.assertIsNone(fault_of(text))

    def test_false_claims_fail(self):
        for text, reason in [
            (VALUES, "expects nothing"),
            (VALUES + "# expect: x = [-0.0, 1.5]", "x[0] is 0.0, not -0.0"),
            (VALUES + "# expect: x = [0.0]", "length 2"),
            (VALUES + "# expect: y = 1", "no output `y`"),
            (VALUES + "# expect: x = [0.0,", "cannot read"),
            (VALUES + "# expect: w = 1", "--workers 2"),
            (VALUES + "# near: x = [0, 1.4] +- 0.01", "not within"),
            (VALUES + "# fail: 4", "status 0"),
            (VALUES + "# says: warning", "lacks"),
            (FAILING + "# fail: 4 large", "lacks"),
            (FAILING + "# says: too small", "status 4"),
            ("a := b  # error: type", "the errors are"),
            ("a := b\n# error: name", "the errors are"),
            ("a := b  # error: name\nc := d", "the errors are"),
            ("a := b  # error: name\n# says: something else", "lacks"),
        ]:
            self.assertIn(reason, fault_of(text) or "it passed", text)


if __name__ == "__main__":
    unittest.main()
