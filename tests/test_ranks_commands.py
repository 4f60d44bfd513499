"""What the commands make of MPI ranks: `verify --ranks`, `explain`, golden records, and a save that is interrupted."""
import array
import json
import os
import resource
import shlex
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
import unittest

from run_programs import MPIRUN
from test_commands import BINARY, HANG_SECONDS, ROOT, CommandTest, npy

# The transports are named because finding them is slow, and so is waiting for ranks that have already ended.
QUICK = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_odls_base_sigkill_timeout": "0"}
# As a rank sees them, but with nothing to join.
LAUNCHED = {"OMPI_COMM_WORLD_SIZE": "3", "FLOATYBOAT_MPI": "/nonexistent/libmpi.so"}
LARGE = 300000  # elements, which is enough to be split at the default grain

ORDERS = """input x: f64[n]
exact serial := sum(x)
replay tree := sum(x)
replay running := cumsum(x)
kept := x[x > 0]
signs := x > 0
output serial, tree, running, kept, signs
"""

needs_mpi = unittest.skipUnless(shutil.which("mpirun"), "needs Open MPI")


def rough(count):
    return [(i * 7919 % 1009 - 500) * 10.0 ** (i % 7) / 3 for i in range(count)]


def npy_as(descr, shape, content, fortran_order=False):
    header = f"{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + content


def npy_f32(values):
    return npy_as("<f4", (len(values),), array.array("f", values).tobytes())


def preloading(name, folder):
    """Builds a file of tests/preload in the folder, and gives the variables that preload it."""
    library = f"{folder}/{name}.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, ROOT / f"tests/preload/{name}.c"],
                   check=True)
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


class RanksTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("orders.fb", ORDERS)
        self.write("x.npy", npy(*rough(101)))

    def launch(self, ranks, line, settings=None):
        """The settings reach the ranks, and not the launcher."""
        variables = [f"{name}={value}" for name, value in (settings or {}).items()]
        return subprocess.run([*MPIRUN, "-n", str(ranks), "env", *variables, BINARY, *shlex.split(line)],
                              cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              env=os.environ | QUICK, timeout=HANG_SECONDS)

    def files(self, name):
        return {path.name: path.read_bytes() for path in (self.folder / name).iterdir()}


class Verify(RanksTest):
    def setUp(self):
        super().setUp()
        (self.folder / "tmp").mkdir()
        self.settings = QUICK | {"TMPDIR": str(self.folder / "tmp"), "OMPI_MCA_orte_tmpdir_base": str(self.folder)}

    def tearDown(self):
        self.assertEqual(self.files("tmp"), {})

    def launcher(self, script):
        """One that is given `-n COUNT COMMAND...`, with the count in $count and the command in $@."""
        self.write("launcher.sh", f"count=$2; shift 2\n{script}\n")
        return self.settings | {"FLOATYBOAT_MPIRUN": "sh launcher.sh"}

    def pretender(self, script):
        """It runs the command in one process, and then edits the report to say otherwise."""
        return self.launcher(f"""for word; do [ "$last" = --out ] && out=$word; last=$word; done
            "$@" && sed -i "s/\\"ranks\\": 1/\\"ranks\\": $count/" "$out/report.json"\n{script}""")

    @needs_mpi
    def test_each_count_really_runs_and_splits(self):
        (self.folder / "x.npy").rename(self.folder / "a $b; 'c'.npy")
        found = json.loads(self.succeeds("""verify orders.fb "x=a $b; 'c'.npy" --ranks 1,2,5,2 --format json""",
                                         environment=self.settings))
        shared = [run for run in found["runs"] if run["ranks"] > 1]
        self.assertEqual([(run["ranks"], run["workers"], run["grain"]) for run in shared],
                         [(ranks, *rest) for ranks in (2, 5) for rest in [(1, 1), (2, None), (3, 1)]])
        self.assertTrue(all(run["bytes_sent"] > 0 for run in shared if run["grain"]))
        self.assertEqual((found["verdict"], [output["patterns"] for output in found["outputs"]]), ("held", [1] * 5))

    @unittest.skipUnless(shutil.which("mpirun.mpich"), "needs MPICH")
    def test_standard_input_under_mpich(self):
        text = self.succeeds("verify orders.fb x=-:b --ranks 3 --backends cpu --grain 2 --workers 1",
                             stdin="a,b\n" + "".join(f"0,{value}\n" for value in rough(20)),
                             environment=self.settings | {"FLOATYBOAT_MPIRUN": "mpirun.mpich"})
        self.assertRegex(text, r"kernels +ranks +bytes sent\n")
        self.assertRegex(text, r" 1,2 +2,default +- +2 +\d+ +3 +[1-9]\d*\n")
        self.assertIn("5 promises held", text)

    @needs_mpi
    def test_a_program_that_always_fails_gives_only_its_error(self):
        line = "pick.fb x=x.npy i=101 --workers 1"
        self.assertEqual(self.fails(f"verify {line} --ranks 2 --backends cpu", 4, environment=self.settings),
                         self.fails(f"run {line}", 4))

    def test_other_bits_on_ranks_break_the_promise(self):
        self.write("other.npy", npy(*rough(100), 1.0))
        done = self.call("verify orders.fb x=x.npy --ranks 2 --backends cpu",
                         environment=self.pretender('cp other.npy "$out/running.npy"'))
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn("promise broken: `running`", done.stderr)
        self.assertIn("with --backend cpu --workers 1 --grain 1 on 2 ranks\n", done.stdout)

    def test_a_failure_on_ranks_alone_is_a_finding(self):
        message = "orders.fb:1:1: error[memory]: no room\nnote: on rank 1 of 2\n"
        self.write("said", f"orders.fb:1:1: warning[x]: y\n  1 | input error: f64\n{message}--------\nmpirun adds\n")
        for script, text in [("cat said >&2; exit 4", message), ("exit 137", "error: the MPI launcher `sh` failed with "
                                                                             "status 137\n")]:
            done = self.call("verify orders.fb x=x.npy --ranks 2 --backends cpu --format json",
                             environment=self.launcher(script))
            found = json.loads(done.stdout)
            self.assertEqual((done.returncode, found["verdict"], found["runs"][-1]["error"]), (4, "failed", text))
            self.assertIn("it fails with --backend cpu --workers 1 --grain 1 on 2 ranks", done.stderr)

    def test_a_launcher_that_does_not_do_its_job(self):
        line = "verify orders.fb x=x.npy --ranks 2 --backends cpu"
        self.fails(line, 3, "cannot find the MPI launcher `mpirun`", "FLOATYBOAT_MPIRUN", environment={"PATH": "/none"})
        self.fails(line, 3, "2 ranks were asked for, but the run had 1", environment=self.launcher('"$@"'))
        self.fails(line, 3, "status 1", "no slots", environment=self.launcher("echo no slots >&2; exit 1"))
        self.fails(line, 3, "left no report", environment=self.launcher("true"))

    def test_refusals(self):
        for ranks in ["0", "2,", ",2", "2,,3", "-1", "two", "2.0", "1-4", "99999999999999999999"]:
            self.fails(f"verify free.fb --ranks={ranks}", 3, "each of --ranks must be a whole number")
        settings = self.launcher("true")
        self.fails("verify free.fb --ranks 2 --backends ref", 3, "--ranks needs `cpu`", environment=settings)
        self.fails("verify free.fb --ranks 2", 3, "already one of 3", environment=LAUNCHED)
        self.fails("verify free.fb x=/dev/fd/0 --ranks 2", 3, "pipe or device", stdin="1\n2\n", environment=settings)

    def test_one_rank_needs_no_launcher(self):
        self.assertEqual(self.succeeds("verify free.fb --ranks 1 --backends ref", environment={"PATH": "/none"}),
                         self.succeeds("verify free.fb --backends ref"))


class Explain(RanksTest):
    START = "input n: i64\ninput m: i64\ny := cumsum([f64(i) for i in 0..n])\n"
    SQUARE = "b := [[exp(f64(i - 2 * j) / m) for j in 0..m] for i in 0..m]\noutput b\n"
    # The work, what is gathered, and what is exchanged.
    CASES = {
        "z := sort(y)": ("on every rank", "y", None),
        "z := y[[i64(abs(sin(f64(i))) * (n - 1)) for i in 0..n]]": ("split", "y", None),
        "z := [y[i] + y[i + 2] for i in 0..n - 2]": ("split", None, "y"),
        "var z := 0.0\nfor i in 0..n { z = z * 0.5 + y[i] }": ("on every rank", "y", None),
        SQUARE + "z := [[b[j, i] + b[i, j] for j in 0..m] for i in 0..m]": ("split", "b", None),
        SQUARE + "z := b @ b": ("split", "b", None),
    }

    def section(self, line):
        return self.succeeds(f"explain {line}").partition("\nOn MPI ranks")[2]

    def test_what_each_kind_of_loop_needs(self):
        for text, (work, gathered, exchanged) in self.CASES.items():
            self.write("p.fb", f"{self.START}{text}\noutput z\n")
            needs = f"gathers {gathered}" if gathered else f"exchanges rows of {exchanged}"
            self.assertRegex(self.section("p.fb"), rf"\A.*\n.*\n.*  {work} +{needs}\n\Z")
            (found,) = json.loads(self.succeeds("explain p.fb --format json"))["ranks"]
            self.assertEqual((found["split"], found["on_every_rank"], [each["name"] for each in found["gathers"]],
                              [each["name"] for each in found["exchanges"]]),
                             (work == "split", work != "split", [gathered] * bool(gathered), ["y"] * bool(exchanged)))

    @needs_mpi
    def test_it_agrees_with_the_bytes_that_are_sent(self):
        sizes = {"y": 8 * 10000, "b": 8 * 100 * 100, None: 0}
        for text, (_, gathered, _) in self.CASES.items():
            self.write("p.fb", f"{self.START}{text}\noutput z\n")
            done = self.launch(2, "run p.fb n=10000 m=100 --grain 1 --out out --report report.json")
            self.assertEqual(done.returncode, 0, done.stderr)
            # The rest is the scan's subtrees, and the halo.
            self.assertIn(json.loads(self.read("report.json"))["bytes_sent"] - sizes[gathered], range(1000), text)

    def test_inputs_and_arrays_with_no_name(self):
        self.write("p.fb", "input x: f64[n]\na := sort(x)\nb := sort(cumsum(x))\noutput a, b\n")
        self.assertRegex(self.section("p.fb"), r"gathers input x\n.*gathers the array at 3:11\n")
        self.assertNotIn("3:11", self.section("p.fb a"))
        self.assertIn("gathers input x", self.section("p.fb a"))
        self.assertEqual(self.section("p.fb --backend cuda"), "")

    def test_it_is_silent_if_all_is_split_or_small(self):
        self.write("small.fb", "input x: f64[5]\ny := sort(x)\noutput y\n")
        for name in ["orders.fb", "small.fb"]:
            self.assertEqual(self.section(name), "")
            self.assertEqual(json.loads(self.succeeds(f"explain {name} --format json"))["ranks"], [])


@needs_mpi
class Golden(RanksTest):
    def test_ranks_write_the_record_of_one_process(self):
        # It has to be converted, so each rank holds only its share.
        self.write("narrow.npy", npy_f32(rough(LARGE)))
        said = self.succeeds("record orders.fb x=narrow.npy -o one/r.golden")
        done = self.launch(3, "record orders.fb x=narrow.npy -o three/r.golden")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, said.replace("one/", "three/"), ""))
        self.assertTrue(self.files("three") == self.files("one"))

    def test_a_large_array_may_be_saved_again_in_another_layout(self):
        rows = LARGE // 2
        self.write("p.fb", f"y := [[f64(2 * i + j) for j in 0..2] for i in 0..{rows}]\noutput y\n")
        self.succeeds("record p.fb -o g/p.golden")
        (path,) = (self.folder / "g").glob("*.npy")
        by_columns = [*range(0, LARGE, 2), *range(1, LARGE, 2)]
        for content in [npy_as(">f8", (rows, 2), struct.pack(f">{LARGE}d", *range(LARGE))),
                        npy_as("<f8", (rows, 2), struct.pack(f"<{LARGE}d", *by_columns), fortran_order=True)]:
            path.write_bytes(content)
            done = self.launch(2, "test g")
            self.assertEqual((done.returncode, done.stdout, done.stderr), (0, self.succeeds("test g"), ""))

    def test_only_run_suggests_out_for_what_rank_0_cannot_hold(self):
        self.write("p.fb", f"y := [f64(i) for i in 0..{LARGE}]\noutput y\n")
        self.succeeds("record p.fb")
        small = preloading("small_memory", self.folder)
        for command, purpose in [("run", "printing"), ("record", "gathering"), ("test", "gathering")]:
            done = self.launch(2, f"{command} p.fb", small)
            self.assertEqual(done.returncode, 4, done.stderr)
            self.assertIn(f"out of memory: {purpose} `y` needs {8 * LARGE} bytes on rank 0", done.stderr)
            self.assertEqual("--out" in done.stderr, command == "run", done.stderr)

    def test_a_folder_of_mixed_outcomes_reads_as_for_one_process(self):
        self.write("g/late.fb", "input x: f64[n]\ninput p: i64[n]\ny := x[p]\noutput y\n")
        self.write("g/p.csv", "p\n0\n1\n2\n")
        for name in "abcde":
            self.write(f"g/{name}.fb", ORDERS)
            self.succeeds(f"record g/{name}.fb x=x.npy")
        self.succeeds("record g/late.fb x=[1,2,3] g/p.csv -o g/c2.golden")
        self.write("g/b.fb", ORDERS.replace("> 0", "> 1e4"))
        self.write("g/c.fb", "x := (")
        self.write("g/p.csv", "p\n0\n1\n3\n")
        self.write("g/d.golden", "nonsense")

        alone, shared = self.call("test g --grain 1"), self.launch(3, "test g --grain 1 --junit results.xml")
        self.assertIn("6 records: 2 passed, 1 failed, 3 with errors", alone.stdout)
        self.assertEqual((shared.returncode, shared.stdout), (4, alone.stdout))
        self.assertIn("note: on rank 2 of 3\n", shared.stderr)
        self.assertEqual(shared.stderr.replace("note: on rank 2 of 3\n", ""), alone.stderr)
        self.assertIn("error[index]", self.read("results.xml"))

        self.assertEqual(self.launch(2, "test g/b.fb g/e.fb --grain 1 --update").returncode, 0)
        self.assertIn("2 passed", self.succeeds("test g/b.fb g/e.fb"))

    def test_a_rank_that_refuses_its_options_ends_all(self):
        self.succeeds("record orders.fb x=x.npy")
        done = self.launch(1, f"test orders.fb : -n 1 {shlex.quote(str(BINARY))} test orders.fb --workers 0")
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("error:")), (3, "", 1))

    def test_rank_0_runs_another_back_end_alone(self):
        self.succeeds("record orders.fb x=x.npy")
        done = self.launch(2, "test orders.fb --backend ref")
        self.assertEqual((done.returncode, done.stdout), (0, self.succeeds("test orders.fb")))
        self.assertEqual(done.stderr.count("only the cpu back end is shared"), 1)


class Unshared(RanksTest):
    def test_other_commands_do_not_load_mpi(self):
        self.fails("run free.fb", 3, "MPI cannot be loaded", environment=LAUNCHED)
        for line in ["check free.fb", "explain free.fb", "verify free.fb --backends ref", "emit ir free.fb", "cache"]:
            self.succeeds(line, environment=LAUNCHED)

    def test_python_and_its_libraries_do_not_either(self):
        script = ("import floatyboat\nfor backend in 'cpu', 'ref':\n"
                  "    print(floatyboat.load('total.fb', backend=backend)(x=[1.0, 2.0])['total'])")
        if subprocess.run([sys.executable, "-c", "import numpy"], capture_output=True).returncode != 0:
            self.skipTest("needs NumPy")
        done = subprocess.run([sys.executable, "-B", "-c", script], cwd=self.folder, capture_output=True, text=True,
                              env=os.environ | LAUNCHED | {"FLOATYBOAT": BINARY, "PYTHONPATH": ROOT / "python"},
                              timeout=HANG_SECONDS)
        self.assertEqual((done.stdout, done.stderr), ("3.0\n3.0\n", ""))


class InterruptedSave(RanksTest):
    OLD = {"first.npy": b"old", "y.npy": b"older"}

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.preload = preloading("stalled_write", folder.name)

    def setUp(self):
        super().setUp()
        self.write("long.fb", "first := 1\ny := [f64(i) for i in 0..1000000]\noutput first, y\n")
        for name, content in self.OLD.items():
            self.write(f"out/{name}", content)

    def stall(self, launcher=(), settings=None, ignored=None):
        """Gives the process once it has written one output and a part of the other."""
        def set_signals():
            for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
                signal.signal(number, signal.SIG_IGN if number == ignored else signal.SIG_DFL)

        mark = self.folder / "stalled"
        mark.unlink(missing_ok=True)
        variables = [f"{name}={value}" for name, value in (self.preload | (settings or {})).items()]
        process = subprocess.Popen([*launcher, "env", *variables, BINARY, "run", "long.fb", "--out", "out"],
                                   cwd=self.folder, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                   env=os.environ | {"OMPI_MCA_pml": "ob1"}, preexec_fn=set_signals)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        deadline = time.monotonic() + HANG_SECONDS
        while not mark.exists() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertTrue(mark.exists())
        return process

    def needs_nameless_files(self):
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest("needs O_TMPFILE")

    def test_sigkill_leaves_nothing(self):
        self.needs_nameless_files()
        process = self.stall()
        process.kill()
        self.assertEqual((process.wait(HANG_SECONDS), self.files("out")), (-signal.SIGKILL, self.OLD))

    def test_named_temporaries_are_removed(self):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            process = self.stall(settings={"NO_TMPFILE": "1"})
            self.assertEqual(len(self.files("out")), 4)
            process.send_signal(number)
            self.assertEqual((process.wait(HANG_SECONDS), self.files("out")), (-number, self.OLD))

    def test_an_ignored_signal_stays_ignored(self):
        process = self.stall(settings={"NO_TMPFILE": "1"}, ignored=signal.SIGHUP)
        process.send_signal(signal.SIGHUP)
        process.terminate()
        self.assertEqual((process.wait(HANG_SECONDS), self.files("out")), (-signal.SIGTERM, self.OLD))

    @needs_mpi
    def test_a_killed_rank_ends_the_job_and_leaves_nothing(self):
        self.needs_nameless_files()
        noted = ["sh", "-c", 'echo $$ > pid$OMPI_COMM_WORLD_RANK; exec "$@"', "sh"]
        for rank, settings in [(0, {}), (2, {}), (1, {"NO_TMPFILE": "1"})]:
            process = self.stall([*MPIRUN, "-n", "3", *noted], settings)
            os.kill(int(self.read(f"pid{rank}")), signal.SIGKILL)
            self.assertNotEqual(process.wait(HANG_SECONDS), 0)
            self.assertEqual(self.files("out"), self.OLD, rank)

    def test_more_outputs_than_open_files(self):
        names = [f"v{i}" for i in range(100)]
        self.write("many.fb", "".join(f"{name} := {name[1:]}.0\noutput {name}\n" for name in names))
        for folder, settings in [("nameless", {}), ("named", self.preload | {"NO_TMPFILE": "1"})]:
            self.succeeds(f"run many.fb --backend ref --out {folder}", environment=settings,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24)))
            self.assertEqual({name: content[-8:] for name, content in self.files(folder).items()},
                             {f"v{i}.npy": struct.pack("<d", i) for i in range(100)})


if __name__ == "__main__":
    unittest.main()
