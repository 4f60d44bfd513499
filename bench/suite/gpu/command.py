"""Our side, through the `floatyboat` command."""
import json
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..harness import FLOATYBOAT


@dataclass(frozen=True)
class Command:
    limit: float  # seconds, for one call
    deadline: float  # on the monotonic clock, for all

    def call(self, *words: str) -> str:
        seconds = min(self.limit, max(self.deadline - time.monotonic(), 1))
        try:
            done = subprocess.run([FLOATYBOAT, *words], capture_output=True, text=True, errors="replace",
                                  timeout=seconds)
        except subprocess.TimeoutExpired:
            raise RuntimeError(f"`{words[0]}` took over {seconds:.0f} s") from None
        if done.returncode != 0:
            raise RuntimeError(f"`{words[0]}` ended with status {done.returncode}: {done.stderr}")
        return done.stdout

    def devices(self) -> Any:
        return json.loads(self.call("devices", "--format=json"))["devices"]

    def bench(self, backend: str, arguments: list[str]) -> float:
        printed = self.call("bench", f"--backend={backend}", "--format=json", *arguments)
        return float(json.loads(printed)["seconds"]["median"])

    def run(self, backend: str, arguments: list[str], out: Path) -> Any:
        """Gives the report."""
        shutil.rmtree(out, ignore_errors=True)
        report = out.with_suffix(".json")
        self.call("run", f"--backend={backend}", f"--out={out}", f"--report={report}", *arguments)
        return json.loads(report.read_text())
