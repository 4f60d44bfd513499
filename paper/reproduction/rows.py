"""One function for each published result, which runs its programs and sets our answers beside the published ones.

A free sum runs on `ref`, which models the schedule that the published figures come from. A fixed one also runs as
compiled code on real threads.
"""
from __future__ import annotations

import random
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Callable, Iterable

from . import figures, published
from .brackets import Bracket, rebuild, spell
from .compiler import PROGRAMS, Compiler, Failure, compiled, modelled
from .findings import Finding, Findings, movement

Runs = dict[int, dict[str, Any]]  # the outputs for each count of workers or lanes


def listed(counts: Iterable[int], noun: str) -> str:
    *others, last = counts
    return f"{', '.join(map(str, others))} and {last} {noun}s" if others else f"{last} {noun}" + "s" * (last != 1)


def column(runs: Runs, output: str) -> list[Any]:
    return [outputs[output] for outputs in runs.values()]


def on_both_back_ends(compiler: Compiler, output: str, program: str, *arguments: str) -> list[float]:
    return [compiler.run(program, *arguments, *options)[output]
            for workers in (1, 2, 4) for options in (modelled(workers), compiled(workers))]


def compare_fixed(found: Findings, output: str, expected: float | None, on_ref: Runs, on_cpu: Runs) -> None:
    found.compare(f"`{output}` on `ref`, each schedule", expected, *column(on_ref, output))
    # Where nothing was published, the interpreter is the reference.
    found.compare(f"`{output}` on `cpu`, {listed(on_cpu, 'worker')}", expected, *column(on_cpu, output),
                  *column(on_ref, output) if expected is None else [])


def four_numbers(compiler: Compiler, found: Findings) -> None:
    counts = list(published.FOUR_FREE_BY_WORKERS)
    on_ref = {workers: compiler.run("four_numbers.fb", *modelled(workers)) for workers in counts}
    on_cpu = {workers: compiler.run("four_numbers.fb", *compiled(workers)) for workers in counts}
    first = on_ref[counts[0]]
    sizes = {workers: compiler.run("brackets.fb", f"n={len(first['x'])}", *modelled(workers)) for workers in counts}

    def measured(output: str, workers: int) -> Bracket:
        bracket = rebuild(sizes[workers][output], first["x"])
        if bracket.value != on_ref[workers][output]:
            raise Failure(f"`{output}` is {on_ref[workers][output]}, but {spell(bracket)} is {bracket.value}")
        return bracket

    panels = []
    for workers, expected in published.FOUR_FREE_BY_WORKERS.items():
        schedule, bracket = listed([workers], "worker"), measured("free", workers)
        found.compare(f"`free` on {schedule}: `{spell(bracket)}`", expected, on_ref[workers]["free"])
        panels.append(("approx", schedule, bracket))
    for name, output, expected in (("replay", "tree", published.FOUR_TREE), ("exact", "serial", published.FOUR_SERIAL)):
        compare_fixed(found, output, expected, on_ref, on_cpu)
        brackets = [measured(output, workers) for workers in counts]
        found.compare(f"The brackets of `{output}`, each schedule", None, *map(spell, brackets))
        panels.append((name, "any worker count", brackets[0]))
    compare_fixed(found, "true_sum", published.FOUR_TRUE_SUM, on_ref, on_cpu)
    found.figures["brackets.svg"] = figures.brackets(panels, first["true_sum"])


def vectoriser(compiler: Compiler, found: Findings) -> None:
    on_ref = {lanes: compiler.run("vectoriser.fb", *modelled(1, lanes)) for lanes in (1, 2, 4)}
    on_cpu = {workers: compiler.run("vectoriser.fb", *compiled(workers)) for workers in (1, 2, 4)}
    for lanes, outputs in on_ref.items():
        found.report(f"`free` in {listed([lanes], 'lane')}", outputs["free"])
    found.compare("`free` across lane counts", published.VECTORISED_SUM, movement(column(on_ref, "free")))
    for output in ("tree", "serial"):
        compare_fixed(found, output, None, on_ref, on_cpu)


def upstream(compiler: Compiler, found: Findings) -> None:
    on_ref = {workers: compiler.run("upstream.fb", *modelled(workers)) for workers in (1, 2, 4)}
    for workers, outputs in on_ref.items():
        found.report(f"`total` on {listed([workers], 'worker')}", outputs["total"])
    found.compare("`total` across worker counts", published.UPSTREAM_TOTAL, movement(column(on_ref, "total")))
    checked = compiler.check("upstream.fb", "--require", "replay")
    found.compare("With `--require replay`", published.UPSTREAM_DEMAND, checked.verdict)
    found.report("The value blamed", checked.blamed)


def inputs(compiler: Compiler, found: Findings) -> None:
    totals = []
    for file in ("four.csv", "changed.csv"):
        runs = on_both_back_ends(compiler, "total", "inputs.fb", f"x={file}")
        found.compare(f"The tree over `{file}`, on `ref` and `cpu`", None, *runs)
        totals.append(runs[0])
    found.compare("The tree across the two files", published.TREE_OVER_CHANGED_FILE, movement(totals))
    checked = compiler.check("unblessed.fb")
    found.compare("A demand on an unblessed source", published.DEMAND_WITHOUT_AGREED_INPUT, checked.verdict)
    found.report("Its error", checked.errors)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(shutil.copy(PROGRAMS / "healed.fb", folder))
        for file, state in (("four.csv", "intact"), ("changed.csv", "changed")):
            shutil.copy(PROGRAMS / file, Path(folder, "four.csv"))
            found.report(f"The error of a run whose blessed file is {state}", compiler.run_error(program))


def incident(compiler: Compiler, found: Findings) -> None:
    recording, expected_sums = published.INCIDENT_RECORDING, published.INCIDENT_FREE_BY_WORKERS
    program = ("incident.fb", f"recording={recording}")
    on_ref = {workers: compiler.run(*program, *modelled(workers, published.INCIDENT_LANES))
              for workers in sorted({*range(1, 13), *expected_sums})}
    on_cpu = {workers: compiler.run(*program, *compiled(workers)) for workers in expected_sums}
    for workers, total in expected_sums.items():
        found.compare(f"`free` on {listed([workers], 'worker')}", total, on_ref[workers]["free"])
    for workers, result in published.INCIDENT_RESULT_BY_WORKERS.items():
        found.compare(f"`by_free` on {listed([workers], 'worker')}", result, on_ref[workers]["by_free"])
    compare_fixed(found, "serial", recording, on_ref, on_cpu)
    compare_fixed(found, "blocks", published.INCIDENT_BLOCKS_OF_64, on_ref, on_cpu)
    compare_fixed(found, "tree", None, on_ref, on_cpu)
    for output in ("by_serial", "by_tree"):
        found.compare(f"`{output}` on `ref` and `cpu`", None, *column(on_ref, output), *column(on_cpu, output))
    found.figures["incident.svg"] = figures.incident(
        recording, {workers: (outputs["free"], outputs["by_free"]) for workers, outputs in on_ref.items()},
        {"exact": on_ref[1]["serial"], "replay": on_ref[1]["tree"]})


def worked_example(compiler: Compiler, found: Findings) -> None:
    healed, escaped = compiler.check("healed.fb"), compiler.check("escaped.fb")
    found.compare("With `total` as the result", published.WORKED_VERDICT, healed.verdict)
    found.compare("The value healed", published.WORKED_HEALED, healed.healed)
    if healed.errors == "none":
        found.compare("`total` on `ref` and `cpu`", None, *on_both_back_ends(compiler, "total", "healed.fb"))
    found.compare("With `total + s` as the result", published.WORKED_LEAKING_VERDICT, escaped.verdict)
    found.compare("The value blamed", published.WORKED_LEAKING_BLAMED, escaped.blamed)
    found.report("The error", escaped.errors)


def processor() -> str:
    named = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return named[1] if named else "unknown"


def price(compiler: Compiler, found: Findings) -> None:
    found.is_timed = True
    chance, theirs = random.Random(0), published.PRICE_MICROSECONDS
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as data:
        data.writelines(f"{chance.uniform(-1, 1)}\n" for _ in range(published.PRICE_LENGTH))
        data.flush()
        classes = compiler.json("bench", "price.fb", f"x={data.name}", "--workers", "1", "--classes")["classes"]
    ours = {name: 1e6 * classes[name]["seconds"]["min"] for name in theirs}

    def ratios(times: dict[str, float]) -> str:
        return " : ".join(f"{time / times['approx']:.2f}" for time in times.values())

    for name in theirs:
        found.report(f"`{name}`, in microseconds", f"{ours[name]:.2f}", f"{theirs[name]:.2f}")
    found.report("Ratio", ratios(ours), ratios(theirs))
    found.report("Processor", f"{processor()} ({compiler.json('explain', 'price.fb')['processor']})", "not known")
    found.figures["price.svg"] = figures.price(published.PRICE_LENGTH, theirs, ours)


def local_promises(compiler: Compiler, found: Findings) -> None:
    checked = compiler.check("local_promises.fb")
    # Here the result is a contrast, so ours must not be what was published.
    found.lines.append(Finding("The error for the pair", published.LOCAL_PROMISES_ERROR, checked.errors,
                               differs=checked.errors != "poison"))
    found.report("The value blamed", checked.blamed)


def oracle(compiler: Compiler, found: Findings) -> None:
    counts: Counter[str] = Counter()
    # The oracle passes over a program with too many paths to list, so further seeds make up for those.
    while (missing := published.ORACLE_PROGRAMS - counts["compared"]) > 0:
        if counts["programs"] >= 2 * published.ORACLE_PROGRAMS:
            raise Failure(f"the oracle compared only {counts['compared']} of {counts['programs']} programs")
        counts.update(compiler.oracle(first=counts["programs"], count=missing))
    found.report("Programs compared", counts["compared"], str(published.ORACLE_PROGRAMS))
    found.compare("Disagreements", published.ORACLE_DISAGREEMENTS, counts["disagreed"])
    found.report("Programs passed over, for too many paths", counts["programs"] - counts["compared"])
    found.report("Programs that agree only on the cautious reading",
                 counts["compared"] - counts["agreed at once"] - counts["disagreed"])
    found.report("Programs with a promised value that moved", counts["unsound"])


ROWS: dict[str, Callable[[Compiler, Findings], None]] = {
    row.__name__.replace("_", "-"): row
    for row in (four_numbers, vectoriser, upstream, inputs, incident, worked_example, price, local_promises, oracle)
}
