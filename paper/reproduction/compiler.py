"""Calls the real compiler and the real oracle, and reads their answers."""
from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PAPER = Path(__file__).resolve().parent.parent
PROGRAMS = PAPER / "programs"
ROOT = PAPER.parent

REJECTED, RUN_FAILED = 1, 4  # exit statuses


class Failure(Exception):
    """There is no answer to compare."""


def call(*command: str | Path, statuses: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, cwd=PROGRAMS, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode not in statuses:
        line = shlex.join(map(str, command))
        raise Failure(f"{line} ended with status {done.returncode}\n{done.stdout}{done.stderr}".rstrip())
    return done


def modelled(workers: int, lanes: int = 1) -> list[str]:
    return ["--backend", "ref", "--workers", str(workers), "--lanes", str(lanes)]


def compiled(workers: int) -> list[str]:
    """At the usual grain, inputs as small as these would never leave one thread."""
    return ["--backend", "cpu", "--workers", str(workers), "--grain", "1"]


@dataclass
class Checked:
    """What the class checker made of a program. Several names or codes are joined by commas."""
    verdict: str
    errors: str
    healed: str
    blamed: str


@dataclass
class Compiler:
    command: Path

    def json(self, *arguments: str, statuses: tuple[int, ...] = (0,)) -> dict[str, Any]:
        answer: dict[str, Any] = json.loads(call(self.command, *arguments, "--format", "json",
                                                 statuses=statuses).stdout)
        return answer

    def run(self, program: str, *arguments: str) -> dict[str, Any]:
        """JSON's floats read back to the same bits."""
        return self.json("run", program, *arguments)

    def run_error(self, program: Path) -> str:
        found = re.search(r"error\[(\w+)\]", call(self.command, "run", program, statuses=(0, RUN_FAILED)).stderr)
        return found[1] if found else "none"

    def check(self, program: str, *options: str) -> Checked:
        found = self.json("explain", program, *options, statuses=(0, REJECTED))
        healed_lines = {operation["line"] for operation in found["operations"] if operation["reason"] == "healed"}
        healed = [value["name"] for value in found["values"] if value["line"] in healed_lines]
        # A path starts at what is at fault, so its first name is the one to blame.
        blamed = [next(step["name"] for step in rejection["path"] if step["kind"] != "operation")
                  for rejection in found["rejections"]]
        errors = [rejection["code"] for rejection in found["rejections"]]
        return Checked(found["verdict"], *(", ".join(words) or "none" for words in (errors, healed, blamed)))

    def oracle(self, first: int, count: int) -> Counter[str]:
        """The counts that prove.py prints. Programs on which it disagrees go to standard error."""
        probe = self.command.parent / "tests/class_probe"
        if not probe.is_file():
            raise Failure(f"the oracle needs {probe}, which `scripts/build class_probe` makes")
        done = call(sys.executable, "-B", ROOT / "tests/oracle/prove.py", probe, f"--first={first}",
                    f"--count={count}", statuses=(0, 1))
        totals = re.findall(r"(\d+) ([a-z]+)", done.stdout.rstrip().rpartition("\n")[2])
        shares = re.findall(r"^([a-z][a-z ]*?) +(\d+) +\d+% of", done.stdout, re.M)
        counts = Counter({name: int(number) for number, name in totals})
        counts.update({name: int(number) for name, number in shares})
        if done.returncode and not counts["disagreed"]:
            raise Failure(f"the oracle failed\n{done.stdout}{done.stderr}".rstrip())
        if done.returncode:
            print(done.stdout, file=sys.stderr)
        return counts


def find_or_build(needs_probe: bool) -> Compiler:
    if named := os.environ.get("FLOATYBOAT"):
        if not (found := shutil.which(named)):
            raise Failure(f"$FLOATYBOAT names {named}, which is no executable")
        return Compiler(Path(found).resolve())
    if subprocess.run([ROOT / "scripts/build", "floatyboat", *["class_probe"] * needs_probe]).returncode:
        raise Failure("the compiler could not be built")
    return Compiler(Path(os.environ.get("FLOATYBOAT_BUILD") or ROOT / "build").resolve() / "floatyboat")
