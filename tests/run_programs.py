#!/usr/bin/env python3
"""Runs .fb test cases, which say what must happen in their comments.

  # run: ARGUMENTS              starts a run; a case with one run and no arguments needs none
  # expect: NAME = JSON         that output has exactly this value
  # near: NAME = JSON +- LIMIT  that output is within LIMIT of this value
  # fail: STATUS WORD...        the run ends with this status, no output, and each word on standard error
  # says: TEXT                  this text is on standard error; a run that succeeds must otherwise be silent there
  # error: CODE...              `check` reports these errors on this line, and none that no line asks for

Each run is repeated under every schedule, unless it names a back end. A case with `error` is checked and never run.
Files whose names start with `_` are there to be imported. With --ranks, runs start under mpirun.
"""
import argparse
import json
import os
import platform
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OLDEST_CPU = " --cpu x86-64" if platform.machine() == "x86_64" else ""
SCHEDULES = [
    "--backend ref",
    "--backend ref --workers 3 --lanes 4",
    "--backend cpu --workers 1",
    "--backend cpu --workers 3 --grain 1",
    "--backend cpu --workers 2 --grain 1" + OLDEST_CPU,
]
PROMISE_CODES = {"escape", "poison", "ungrounded"}
HANG_SECONDS = 120
# Quiet, so that standard error is the program's alone. The transports are named because finding them is slow.
MPIRUN = "mpirun --quiet --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader".split()

DIRECTIVE = re.compile(r"#\s*(run|expect|near|fail|says|error):(.*)")
ERROR_LINE = re.compile(r"^(.+?):(\d+):\d+: error\[([\w-]+)\]", re.MULTILINE)

Outcome = subprocess.CompletedProcess[str]


class Fault(Exception):
    """Why a case fails."""


@dataclass
class Value:
    name: str
    wanted: object
    tolerance: float | None


@dataclass
class Run:
    arguments: str = ""
    status: int = 0
    values: list[Value] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


@dataclass
class Case:
    path: Path
    runs: list[Run] = field(default_factory=list)
    errors: list[tuple[int, str]] = field(default_factory=list)


def add_claim(run: Run, kind: str, text: str) -> None:
    if not text:
        raise ValueError("it is empty")
    if kind == "says":
        run.texts.append(text)
    elif kind == "fail":
        status, *words = text.split()
        run.status = int(status)
        run.texts += words
    else:
        name, value = text.split("=", 1)
        tolerance = None
        if kind == "near":
            value, limit = value.split("+-")
            tolerance = float(limit)
        run.values.append(Value(name.strip(), json.loads(value), tolerance))


def read_case(path: Path) -> Case:
    case = Case(path)
    for number, line in enumerate(path.read_bytes().decode(errors="replace").split("\n"), 1):
        found = DIRECTIVE.search(line)
        if not found:
            continue
        kind, text = found[1], found[2].strip()
        if kind == "error":
            case.errors += [(number, code) for code in text.split()]
        elif kind == "run":
            case.runs.append(Run(text))
        else:
            case.runs = case.runs or [Run()]
            try:
                add_claim(case.runs[-1], kind, text)
            except ValueError as cause:
                raise Fault(f"cannot read the `{kind}` on line {number}: {cause}") from None

    if case.errors and (len(case.runs) > 1 or any(run.values or run.status for run in case.runs)):
        raise Fault("a case with `error` is never run, so it takes only `says`, and one `run` for the options")
    if not case.errors and not (case.runs and all(run.values or run.texts or run.status for run in case.runs)):
        raise Fault("it, or one of its runs, expects nothing")
    if any(run.status and run.values for run in case.runs):
        raise Fault("a run that fails has no outputs to expect")
    return case


def call(binary: Path, command: str, case: Case, arguments: str, ranks: int = 0) -> Outcome:
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
    try:
        return subprocess.run([*launcher, str(binary), command, case.path.name, *shlex.split(arguments)],
                              cwd=case.path.parent, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                              errors="replace", timeout=HANG_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise Fault(f"still running after {HANG_SECONDS} seconds") from None


def check_ending(outcome: Outcome, status: int, texts: list[str]) -> None:
    if outcome.returncode != status:
        raise Fault(f"status {outcome.returncode}, not {status}\n{outcome.stderr}")
    for text in texts:
        if text not in outcome.stderr:
            raise Fault(f"standard error lacks {text!r}\n{outcome.stderr}")
    if status != 0 and outcome.stdout:
        raise Fault(f"it failed, and yet printed\n{outcome.stdout}")
    if status == 0 and not texts and outcome.stderr:
        raise Fault(f"no `says` expects this on standard error\n{outcome.stderr}")


def first_difference(got: object, wanted: object, tolerance: float | None) -> str | None:
    """The index and the two values where they first differ. Spellings are compared, so -0.0, 0.0 and 0 all differ."""
    if isinstance(got, list) and isinstance(wanted, list):
        if len(got) != len(wanted):
            return f" has length {len(got)}, not {len(wanted)}"
        for index, (got_part, wanted_part) in enumerate(zip(got, wanted)):
            if difference := first_difference(got_part, wanted_part, tolerance):
                return f"[{index}]{difference}"
        return None
    if tolerance is not None and isinstance(got, float) and isinstance(wanted, (int, float)):
        return None if abs(got - wanted) <= tolerance else f" is {got!r}, not within {tolerance} of {wanted!r}"
    return None if repr(got) == repr(wanted) else f" is {got!r:.200}, not {wanted!r:.200}"


def check_run(binary: Path, case: Case, run: Run, schedule: str, ranks: int) -> None:
    # The run's own options come last, and so override the schedule's.
    outcome = call(binary, "run", case, f"{schedule} {run.arguments} --format json", ranks)
    check_ending(outcome, run.status, run.texts)
    if not run.values:
        return
    try:
        outputs = json.loads(outcome.stdout)
    except ValueError:
        raise Fault(f"the output is not JSON\n{outcome.stdout}") from None
    for value in run.values:
        if value.name not in outputs:
            raise Fault(f"there is no output `{value.name}`")
        if difference := first_difference(outputs[value.name], value.wanted, value.tolerance):
            raise Fault(value.name + difference)


def check_errors(binary: Path, case: Case) -> None:
    run = case.runs[0] if case.runs else Run()
    outcome = call(binary, "check", case, run.arguments)
    got = sorted(f"{file}:{line} {code}" for file, line, code in ERROR_LINE.findall(outcome.stderr))
    wanted = sorted(f"{case.path.name}:{line} {code}" for line, code in case.errors)
    if got != wanted:
        raise Fault(f"status {outcome.returncode}, and the errors are {got}, not {wanted}\n{outcome.stderr}")
    check_ending(outcome, 1 if all(code in PROMISE_CODES for _, code in case.errors) else 2, run.texts)


def fault_of(binary: Path, schedules: list[str], path: Path, rank_counts: list[int]) -> str | None:
    attempt = ""
    try:
        case = read_case(path)
        if case.errors:
            check_errors(binary, case)
            return None
        for run, ranks in product(case.runs, rank_counts):
            for schedule in schedules if "--backend" not in run.arguments else [] if ranks else [""]:
                attempt = " [" + f"{schedule} {run.arguments}".strip() + "]" + (f" on {ranks} ranks" if ranks else "")
                check_run(binary, case, run, schedule, ranks)
    except (Fault, OSError) as fault:
        return f"FAIL {os.path.relpath(path)}{attempt}: " + "\n    ".join(str(fault).splitlines()[:40])
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path, help="the floatyboat command")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT / "tests/programs", ROOT / "examples"],
                        help="cases, or folders of them; by default tests/programs and examples")
    parser.add_argument("--with", dest="schedules", metavar="OPTIONS", action="append",
                        help="a schedule to use in place of the usual ones; may be repeated")
    parser.add_argument("--ranks", type=lambda text: [int(count) for count in text.split(",")], default=[0],
                        metavar="LIST", help="numbers of MPI ranks, as in 2,3; each run is repeated on each")
    parser.add_argument("--in-turn", action="store_true", help="gives each case just one of those numbers")
    options = parser.parse_args()

    binary: Path = options.binary.resolve()
    paths = [file for path in options.paths for file in (sorted(path.rglob("[!_]*.fb")) if path.is_dir() else [path])]
    failed = 0
    counts = [[options.ranks[i % len(options.ranks)]] if options.in_turn else options.ranks for i in range(len(paths))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for fault in pool.map(partial(fault_of, binary, options.schedules or SCHEDULES), paths, counts):
            if fault:
                print(fault, flush=True)
                failed += 1
    print(f"{len(paths) - failed} passed, {failed} failed")
    return 0 if paths and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
