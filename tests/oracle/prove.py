#!/usr/bin/env python3
"""Tests the class checker on seeded random programs, against an oracle and by running them.

generate.py makes the programs. values.py, reads.py and paths.py are the oracle, which shares nothing with the
compiler, and probe.c reports what the compiler did. Two things must hold, and neither relies on the other:

  agreement  The two give the same orders, classes and errors.
  soundness  An output that the compiler calls exact or replay, or accepts a demand on, keeps its bits under every
             modelled schedule.

The run also fails if the sample is too dull to show either.
"""
from __future__ import annotations

import argparse
import hashlib
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Iterator

from generate import SOURCE_FILE, generate
from paths import Answer, TooManyPaths, judge
from syntax import Class, Output, Program, write
from values import Role

BATCH = 100
READS_THE_MOMENT = 2  # in FbGrounding
MOST_ERRORS = 20
ORDERS = {Class.APPROX: "free", Class.REPLAY: "tree", Class.EXACT: "serial"}

# What is counted, out of what, and the least share that makes a lively sample.
SHARES = [
    ("compared", "programs", 0.98),
    ("agreed at once", "compared", 0.998),
    ("accepted", "compared", 0.4),
    ("accepted and healed", "compared", 0.15),
    ("escape", "compared", 0.1),
    ("poison", "compared", 0.05),
    ("ungrounded", "compared", 0.03),
    ("free", "operations", 0.15),
    ("tree", "operations", 0.1),
    ("serial without the dial", "operations", 0.1),
    ("replay outputs", "accepted outputs", 0.1),
    ("exact outputs", "accepted outputs", 0.1),
    ("approx outputs", "accepted outputs", 0.1),
    ("approx outputs that moved", "approx outputs", 0.6),
]


@dataclass
class Report:
    """The probe's lines on one program, split into words and grouped by the first."""
    lines: dict[str, list[list[str]]] = field(default_factory=dict)

    def __getitem__(self, kind: str) -> list[list[str]]:
        return self.lines.get(kind, [])


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def rough_column(seed: int) -> list[float]:
    """Large numbers that cancel among small ones, so that a sum's rounding errors are far above its last bit."""
    chance = random.Random(seed)
    large = [chance.uniform(-1, 1) * 10 ** chance.uniform(1, 4) for _ in range(12)]
    column = large + [-number for number in large] + [chance.uniform(-3, 3) for _ in range(13)]
    chance.shuffle(column)
    return column


SOURCE_BYTES = "".join(f"{number!r}\n" for number in rough_column(0)).encode()


def ask_compiler(probe: Path, programs: list[Program], texts: list[str], seed: int) -> tuple[list[Report], str]:
    """A report for each program that the probe finished, and what it said if it then died."""
    inputs = [f"{name}={rough_column(2 * seed + offset)}" for name, offset in (("x", 1), ("y", 2))]
    request = "".join(f"{int(program.required)} {len(text)}\n{text}" for program, text in zip(programs, texts))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, SOURCE_FILE).write_bytes(SOURCE_BYTES)
        done = subprocess.run([probe, *inputs], input=request, cwd=folder, capture_output=True, text=True, timeout=600)
    reports = [Report()]
    for line in done.stdout.splitlines():
        kind, *words = line.split(" ")
        if kind == "end":
            reports.append(Report())
        else:
            reports[-1].lines.setdefault(kind, []).append(words)
    return reports[:-1], f"the probe ended with status {done.returncode}\n{done.stderr}" if done.returncode else ""


def differences(subject: str, oracle: dict[str, list[str]], compiler: dict[str, list[str]]) -> Iterator[str]:
    for key in sorted(oracle.keys() | compiler.keys()):
        if oracle.get(key) != compiler.get(key):
            yield f"{subject} {key}: the oracle has {oracle.get(key)}, the compiler {compiler.get(key)}"


def compare_orders(answer: Answer, report: Report) -> Iterator[str]:
    """By place in the text, and at one place in the order of evaluation."""
    oracle: dict[str, list[str]] = {}
    compiler: dict[str, list[str]] = {}
    for operation, order in answer.orders.items():
        assert operation.site
        oracle.setdefault(f"{operation.site.line}:{operation.site.column}", []).append(ORDERS[order])
    for line, column, number in report["order"]:
        compiler.setdefault(f"{line}:{column}", []).append(ORDERS[Class(int(number))])
    return differences("order at", oracle, compiler)


def compare_names(answer: Answer, report: Report) -> Iterator[str]:
    """The compiler leaves out names that are plainly exact, so only the weaker values of each name are compared."""
    oracle: dict[str, list[str]] = {}
    compiler: dict[str, list[str]] = {}
    named = [node for node in answer.classes if node.role in (Role.DECLARATION, Role.PARAMETER, Role.RESULT)]
    arrays = {node.name for node in named if node.is_length}
    for node in named:
        if not node.is_length and answer.classes[node] != Class.EXACT:
            oracle.setdefault(node.name, []).append(answer.classes[node].word)
    for name, element, _, number in report["name"]:
        if not (name in arrays and element == "i64") and int(number) != Class.EXACT:
            compiler.setdefault(name, []).append(Class(int(number)).word)
    oracle, compiler = ({name: sorted(set(classes)) for name, classes in side.items() if name != "_"}
                        for side in (oracle, compiler))
    return differences("class of", oracle, compiler)


def compare_outputs(answer: Answer, report: Report) -> Iterator[str]:
    oracle = {node.name: [inferred.word, "ungrounded" if node in answer.worldly else "grounded"]
              for node, inferred in answer.classes.items() if node.role == Role.OUTPUT and not node.is_length}
    compiler = {name: [Class(int(number)).word, "ungrounded" if int(grounding) else "grounded"]
                for name, number, grounding, _ in report["output"]}
    return differences("output", oracle, compiler)


def compare_errors(answer: Answer, report: Report) -> Iterator[str]:
    unmatched = [(int(line), code) for line, code in report["error"]]
    for verdict in sorted(answer.verdicts.values(), key=lambda verdict: len(verdict.codes)):
        matches = [(line, code) for line, code in unmatched if line == verdict.line and code in verdict.codes]
        if matches:
            unmatched.remove(matches[0])
        elif len(report["error"]) < MOST_ERRORS:
            yield f"only the oracle has {' or '.join(sorted(verdict.codes))} on line {verdict.line}"
    for line, code in unmatched:
        yield f"only the compiler has {code} on line {line}"


def compare(answer: Answer, report: Report) -> list[str]:
    return [*compare_orders(answer, report), *compare_names(answer, report), *compare_outputs(answer, report),
            *compare_errors(answer, report)]


def check_agreement(program: Program, report: Report, counts: Counter[str]) -> list[str]:
    """Where both sides of a branch have one length, the language leaves open how hard the compiler must try to see it.
    So it may take the condition to decide that length, provided that this is rare."""
    try:
        answer = judge(program)
        found = compare(answer, report)
        counts["agreed at once"] += not found
        if found and not compare(judge(program, is_cautious=True), report):
            found = []
    except TooManyPaths:
        return []
    counts.update({code for verdict in answer.verdicts.values() for code in verdict.codes})
    counts.update("serial without the dial" if order == Class.EXACT else ORDERS[order]
                  for operation, order in answer.orders.items() if not getattr(operation.site, "is_dialled"))
    counts.update({"compared": 1, "accepted": not answer.verdicts, "operations": len(answer.orders),
                   "accepted and healed": answer.is_healed and not answer.verdicts, "paths": answer.path_count})
    return found


def check_soundness(program: Program, report: Report, counts: Counter[str]) -> list[str]:
    is_accepted = not report["error"]
    demands = {name.name: max(statement.demand, program.required)
               for statement in program.statements if isinstance(statement, Output) for name in statement.names}
    broken = []
    for name, number, grounding, moved in report["output"]:
        inferred = Class(int(number))
        demanded = demands[name] if is_accepted else Class.NONE
        if int(grounding) == READS_THE_MOMENT and demanded < Class.REPLAY:
            continue
        if int(moved) and max(inferred, demanded) >= Class.REPLAY:
            broken.append(f"`{name}` is {max(inferred, demanded).word}, but it moved")
        if is_accepted:
            counts.update(["accepted outputs", f"{inferred.word} outputs"])
            counts[f"{inferred.word} outputs that moved"] += int(moved)
    return broken


def try_batch(probe: Path, seeds: range) -> Tally:
    programs = [generate(seed, hashlib.sha256(SOURCE_BYTES).hexdigest()) for seed in seeds]
    texts = [write(program) for program in programs]
    reports, last_words = ask_compiler(probe, programs, texts, seeds[0] // BATCH)
    tally = Tally(Counter(programs=len(seeds)))

    def note(position: int, findings: dict[str, list[str]]) -> None:
        tally.counts.update(kind for kind in findings if findings[kind])
        lines = [f"{kind}: {finding}" for kind in findings for finding in findings[kind]]
        if lines:
            required = programs[position].required
            listing = [f"{number:3} | {line}" for number, line in enumerate(texts[position].splitlines(), 1)]
            heading = f"--first {seeds[position]} --count 1" + f", under --require {required.word}" * bool(required)
            tally.faults.append("\n".join([heading, *listing, *lines]))

    for position, (program, report) in enumerate(zip(programs, reports)):
        if report["failure"]:
            note(position, {"failed": [" ".join(words) for words in report["failure"]]})
        else:
            note(position, {"disagreed": check_agreement(program, report, tally.counts),
                            "unsound": check_soundness(program, report, tally.counts)})
    if last_words:
        note(min(len(reports), len(seeds) - 1), {"failed": [last_words]})
    return tally


def batches(first: int, count: int) -> list[range]:
    """Aligned, since a batch shares its data and a seed must get the same data when it is run alone."""
    starts = range(first - first % BATCH, first + count, BATCH)
    return [range(max(start, first), min(start + BATCH, first + count)) for start in starts]


def show_shares(counts: Counter[str], is_judged: bool) -> bool:
    is_lively = True
    for part, whole, least in SHARES:
        share = counts[part] / max(counts[whole], 1)
        is_dull = is_judged and share < least
        is_lively &= not is_dull
        print(f"{part:26} {counts[part]:6}  {share:4.0%} of {whole}" + f", but needs {least:.0%}" * is_dull)
    return is_lively


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("probe", type=Path, help="the class_probe executable")
    parser.add_argument("--count", type=int, default=2100, help="programs to try (default: %(default)s)")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: %(default)s)")
    parser.add_argument("--show", type=int, default=3, help="faults to print, shortest first (default: %(default)s)")
    options = parser.parse_args()
    if options.count < 1 or options.first < 0:
        parser.error("--count must be positive, and --first not negative")

    total = Tally()
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for tally in pool.map(partial(try_batch, options.probe.resolve()), batches(options.first, options.count)):
            total.counts.update(tally.counts)
            total.faults += tally.faults

    for fault in sorted(total.faults, key=len)[:options.show]:
        print(fault, end="\n\n")
    counts = total.counts
    is_lively = show_shares(counts, is_judged=options.count >= 1000)
    print(f"{counts['programs']} programs, {counts['paths']} paths: {counts['disagreed']} disagreed, "
          f"{counts['unsound']} unsound, {counts['failed']} failed")
    return 0 if is_lively and not total.faults else 1


if __name__ == "__main__":
    sys.exit(main())
