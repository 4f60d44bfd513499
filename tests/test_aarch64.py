"""`--target aarch64-linux-gnu`, under qemu-user: exact and replay results have the bits that they have on x86."""
import hashlib
import io
import json
import os
import platform
import re
import shlex
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np

import run_programs
from test_build import execute, make_caller, output_of, write_npz
from test_commands import BINARY, ROOT, CommandTest

FLOATYBOAT = shlex.quote(str(BINARY))
TARGET = "--target aarch64-linux-gnu"
QEMU = "qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu cortex-a53"  # it has NEON, and nothing newer
SCHEDULE_OPTION = re.compile(r"--(backend|lanes|workers|grain|cpu)[ =]\S+")
DEMAND_OPTION = re.compile(r"--require[ =]\S+")


def setUpModule():
    if platform.machine() != "x86_64":
        raise unittest.SkipTest("compares with x86")
    # The runtime for AArch64 takes seconds to compile, so it is kept even where the user has no cache.
    cache = tempfile.TemporaryDirectory()
    settings = mock.patch.dict(os.environ, FLOATYBOAT_CACHE=os.environ.get("FLOATYBOAT_CACHE") or cache.name,
                               FLOATYBOAT_CACHE_SIZE="")
    settings.start()
    unittest.addModuleCleanup(cache.cleanup)
    unittest.addModuleCleanup(settings.stop)


def promised_outputs(program, folder):
    """The names of the outputs whose bits may not move: those that are exact or replay, and read no clock."""
    values = json.loads(execute(f"{FLOATYBOAT} explain {program} --format json", folder)[1])["values"]
    return {value["name"] for value in values if value["kind"] == "output"
            and value["class"] in ["exact", "replay"] and value["ungrounded"] != "moment"}


def outcome(line, folder, names):
    status, output, errors = execute(f"{line} --format hex", folder, stdin=subprocess.DEVNULL)
    bits = dict(re.findall(r"^(\w+) = (.*(?:\n(?!\w+ = ).+)*)", output, re.MULTILINE))
    # An executable names a source's file by its whole path.
    first_error = errors.replace(f"{folder}/", "").partition("\n")[0]
    return (status, first_error) if status else (0, {name: bits[name] for name in names})


def compare(path):
    """Gives how many outputs were compared, and the differences."""
    case = run_programs.read_case(path)
    runs = {}
    for run in [] if case.errors else case.runs:
        demand = " ".join(DEMAND_OPTION.findall(run.arguments))
        inputs = DEMAND_OPTION.sub("", SCHEDULE_OPTION.sub("", run.arguments)).strip()
        if run.status not in [1, 2]:
            runs.setdefault(f"{shlex.quote(path.name)} {demand}", {})[inputs] = run.status
    count, faults = 0, []
    for program, statuses in runs.items():
        names = promised_outputs(program, path.parent)
        if not names and not any(statuses.values()):
            continue
        with tempfile.TemporaryDirectory() as folder:
            job = shlex.quote(f"{folder}/job")
            status, _, errors = execute(f"{FLOATYBOAT} build {program} {TARGET} -o {job}", path.parent)
            if status:
                return 0, [f"{path}: {errors}"]
            for inputs in statuses:
                x86 = outcome(f"{FLOATYBOAT} run {program} {inputs} --workers 1", path.parent, names)
                arm = outcome(f"{QEMU} {job} {inputs} --workers 3 --grain 1", path.parent, names)
                count += len(names) if x86[0] == 0 else 0
                if arm != x86:
                    faults.append(f"{path} {inputs}\n  x86: {x86!r:.500}\n  arm: {arm!r:.500}")
    return count, faults


class Aarch64(CommandTest):
    def test_the_programs_and_examples_keep_their_bits(self):
        folders = ["examples", "tests/programs"]
        paths = [path for folder in folders for path in sorted((ROOT / folder).rglob("[!_]*.fb"))
                 if path.parent != ROOT / "tests/programs/classes"]  # those are about the checker
        self.succeeds(f"build free.fb {TARGET} -o job")  # so that the threads find the runtime in the cache
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            counts, faults = zip(*pool.map(compare, paths))
        self.assertFalse(any(faults), "\n".join(sum(faults, [])))
        self.assertGreater(sum(counts), 2 * len(paths))

    def test_the_elementary_functions_have_their_promised_bits(self):
        exported = io.BytesIO(subprocess.check_output([BINARY.parent / "tests/elementary_functions", "--export"]))
        program, arguments, promised = "", "", {}
        for line in exported:
            function, type, digest, size = line.decode().split()
            name = f"{function}_{type}"
            for each in "xy":
                numbers = np.frombuffer(exported.read(int(size)), np.float32 if type == "f32" else np.float64)
                np.save(self.folder / f"{each}_{name}", numbers)
            used = [f"{each}_{name}" for each in ("xy" if function in ["pow", "atan2"] else "x")]
            program += "".join(f"input {each}: {type}[n]\n" for each in used)
            program += f"exact {name} := {function}({', '.join(used)})\noutput {name}\n"
            arguments += "".join(f" {each}={each}.npy" for each in used)
            promised[name] = digest
        self.write("all.fb", program)
        self.succeeds(f"build all.fb {TARGET} -o all")
        output_of(f"{QEMU} ./all {arguments} --out got", self.folder)
        got = {path.stem: hashlib.sha256(np.load(path)).hexdigest()[:16] for path in (self.folder / "got").iterdir()}
        self.assertEqual((got, len(got)), (promised, 36))

    def test_it_uses_neon(self):
        self.assertRegex(self.succeeds(f"emit asm free.fb {TARGET} --require replay"), r"\bfadd\s+v\d+\.2d")

    def test_a_newer_processor_has_the_same_bits_and_an_older_one_gets_a_message(self):
        program, table = (shlex.quote(str(ROOT / f"examples/weather.{kind}")) for kind in ["fb", "csv"])
        self.succeeds(f"build {program} {TARGET} --cpu neoverse-v1 -o job")
        self.assertEqual(output_of(f"{QEMU} -cpu max ./job {table}", self.folder),
                         self.succeeds(f"run {program} {table}"))
        status, output, errors = execute(f"{QEMU} ./job {table}", self.folder)
        self.assertEqual((status, output), (3, ""))
        self.assertIn("`neoverse-v1`, and this one lacks", errors)

    def test_a_format_is_read_or_its_missing_library_is_named(self):
        self.write("t.json", '{"x": [1, 2]}')
        write_npz(self.folder / "t.npz", 1, 2)
        self.succeeds(f"build free.fb {TARGET} -o job")
        for argument, library in [("t.json", "YAJL"), ("x=t.npz:v", "libarchive")]:
            status, output, errors = execute(f"{QEMU} ./job {argument}", self.folder)
            self.assertEqual((status, output), (3, "") if f"built without {library}" in errors else (0, "s = 3.0\n"))

    def test_digests_agree_at_the_borders_of_a_block(self):
        sizes = [2, 55, 56, 63, 64, 65, 119, 120, 1000]
        for size in sizes:
            self.write(f"{size}.csv", "7".ljust(size, "\n"))
        self.write("p.fb", "".join(f'source v{n}: f64 from "{n}.csv"\noutput v{n}\n' for n in sizes))
        self.assertEqual(self.call("bless p.fb").returncode, 0)
        self.succeeds(f"build p.fb {TARGET} -o job")
        self.assertEqual(output_of(f"{QEMU} ./job", self.folder), "".join(f"v{size} = 7.0\n" for size in sizes))
        self.write("64.csv", "8".ljust(64, "\n"))
        digest = hashlib.sha256(self.read("64.csv").encode()).hexdigest()
        self.assertIn(digest, execute(f"{QEMU} ./job", self.folder)[2])

    def test_a_library(self):
        make_caller(self.folder, "aarch64-linux-gnu-gcc", TARGET)
        for way in ["results", "refusals", "modes"]:
            self.assertEqual(execute(f"{QEMU} ./caller {way}", self.folder), (0, "", ""), way)
