"""The package as pip builds it from the repository's root."""
import os
import shutil
import subprocess
import sys

import floatyboat

from test_programs import FOUR, ROOT, PackageTest, optional


class Wheel(PackageTest):
    def test_it_installs_with_its_types_and_leaves_cmakes_folder_alone(self):
        for name in ("pip", "wheel"):
            optional(name)
        shutil.copytree(ROOT / "python/floatyboat", "root/python/floatyboat")
        for name in ("pyproject.toml", "docs/python.md"):
            self.write(f"root/{name}", (ROOT / name).read_text())
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir"]
        wheel = f"floatyboat-{floatyboat.__version__}-py3-none-any.whl"
        for words in (["wheel", "--no-build-isolation", "./root"], ["install", "--target", "site", wheel]):
            done = subprocess.run([*pip, *words, "--no-index", "--no-deps"], capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stderr)
        self.assertFalse(os.path.exists("root/build"))
        self.assertTrue(os.path.exists("site/floatyboat/py.typed"))
        done = self.python(f"import floatyboat as f; print(f.__file__, f.compile({FOUR!r})()['serial'])",
                           env=os.environ | {"PYTHONPATH": str(self.folder / "site")})
        self.assertEqual(done.stdout, f"{self.folder}/site/floatyboat/__init__.py 1.0\n")
