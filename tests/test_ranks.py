"""Runs under mpirun against the bits of one process, and what a job does when a rank differs, fails or runs short."""
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import unittest

import numpy as np

from run_programs import MPIRUN
from test_commands import BINARY, HANG_SECONDS, CommandTest
from test_gpu import rough
from test_library import bits

# Every rank can read all of an input. What a loop has made is really split.
HELD = "input once: i64 := 1\nfn held(a) := {\n  var b := a\n  for _ in 0..once { b = b * 1 }\n  b\n}\n"
VECTORS = HELD + "input x0: f64[n]\ninput y0: f32[n]\ninput k0: i64[n]\n(x, y, k) := (held(x0), held(y0), held(k0))\n"
MATRICES = HELD + "input a0: f64[n, d]\ninput w: f64[d, m]\ninput v0: f64[n]\n(a, v) := (held(a0), held(v0))\n"
OTHER_CPU = "--cpu x86-64" if platform.machine() == "x86_64" else ""


def program(start, **classes):
    lines = [f"{name} {name}_{i} := {value}\noutput {name}_{i}\n"
             for name, values in classes.items() for i, value in enumerate(values)]
    return start + "".join(lines)


def vectors(n):
    return {"x0": rough(n), "y0": rough(n, kind="f4"),
            "k0": np.minimum(np.random.RandomState(n).geometric(0.3, n), 8) - 1}


def matrices(n, d=19):
    return {"a0": rough(n, d), "w": rough(d, 21), "v0": rough(n)}


class RanksTest(CommandTest):
    def launch(self, *lines, stdin="", launcher=MPIRUN, environment=None):
        """Each line is a number of ranks and their command, in which `floatyboat` is ours."""
        words = shlex.split(" : ".join(f"-n {line}" for line in lines))
        words = [str(BINARY) if word == "floatyboat" else word for word in words]
        return subprocess.run([*launcher, *words], cwd=self.folder, input=stdin, capture_output=True, text=True,
                              env=os.environ | (environment or {}), timeout=HANG_SECONDS)

    def shares(self, *lines, **more):
        done = self.launch(*lines, **more)
        self.assertEqual((done.returncode, done.stderr), (0, ""), lines)
        return done.stdout

    def stops(self, lines, status, *texts, **more):
        done = self.launch(*lines, **more)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertEqual(done.stderr.count("error"), 1, done.stderr)
        for text in texts:
            self.assertIn(text, done.stderr)
        return done.stderr

    def assert_same_outputs(self, place):
        paths = list((self.folder / "one").glob("*.npy"))
        self.assertTrue(paths)
        for path in paths:
            np.testing.assert_array_equal(bits(np.load(self.folder / "many" / path.name)), bits(np.load(path)),
                                          f"{path.stem} {place}")

    def agree(self, text, *cases):
        """A case is the inputs, the ranks and their options. Gives the last one's report."""
        self.write("p.fb", text)
        for inputs, ranks, options in cases:
            np.savez(self.folder / "in.npz", **inputs)
            self.succeeds("run p.fb in.npz --out one")
            self.shares(f"{ranks} floatyboat run p.fb in.npz {options} --out many --report report.json")
            self.assert_same_outputs(f"on {ranks} ranks {options}")
            report = json.loads(self.read("report.json"))
            self.assertEqual((report["ranks"], report.get("messages", 0) > 0), (ranks, ranks > 1))
        return report


def each_size(inputs, long=300007):
    return [(inputs(3), 5, "--grain 1"), (inputs(1111), 2, "--grain 1 --workers 3"), (inputs(long), 3, "--workers 2")]


class Methods(RanksTest):
    def test_reductions_scans_and_filters(self):
        both = ["sum(x)", "sum(y * y)", "prod(1 + y * 1e-6)", "sum(exp(x * 1e-4))", "cumsum(x)", "cumsum(y)",
                "sum(x[y > 0])", "sum(x[y > 3000])", "variance(x)", "reduce(fn(p, q) := p * 0.5 + q, x)",
                "scan(fn(p, q) := p * 0.5 + q, x)"]
        self.agree(program(VECTORS, replay=both + ["x @ x"],
                           exact=both + ["min(x)", "max(y)", "argmax(k)", "argmin(x)", "sum(k)", "all(x < 1e9)",
                                         "fsum(x)", "fdot(x, x)", "fmean(y)", "cumsum(k)", "cummax(x)", "x[y > 0]",
                                         "k[(0..n) > n // 2]", "x[x > 1e99]", "(x - x) / (x - x)"]),
                   *each_size(vectors), (vectors(77), 1, "--grain 1"))

    def test_groups(self):
        spread = "(k * 977 + (0..n)) % 5000"
        both = ["sum_by(k, x, 9)", f"sum_by({spread}, y, 5000)", "sum_by(k, [[e, e * e, 0.1] for e in x], 8)"]
        self.agree(program(VECTORS, replay=both, exact=both + ["count_by(k, 8)", "min_by(k, x, 9)", "fsum_by(k, x, 9)",
                                                               f"fsum_by({spread}, x, 50000)"]), *each_size(vectors))

    def test_columns_and_products(self):
        both = ["sum(a)", "sum(a, axis: 0)", "sum(a, axis: 1)", "variance(a, axis: 0)", "a @ w", "a @ w[:, 0]",
                "transpose(a) @ a", "v @ a", "transpose(a) @ v", "cumsum(a, axis: 0)"]
        self.agree(program(MATRICES, replay=both + ["grad(fn(u) := sum(tanh(a @ u * 1e-6) ** 2), w)",
                                                    "grad(fn(u) := sum((u[1:] - u[:-1]) ** 2), v)"],
                           exact=both + ["max(a, axis: 0)", "transpose(i64(a)) @ i64(a)", "flatten(a)", "transpose(a)",
                                         "a - a[0]", "reshape(v[:n // 3 * 3], -1, 3)"]), *each_size(matrices, 30011))

    def test_reads_of_other_rows(self):
        reads = ["x[1:] - x[:-1]", "reverse(x)", "x[n - 1]", "concat(x, x[:2])", "sort(x)", "x[argsort(y)]",
                 "[x[(i + 1) % n] - x[(i - 2) % n] for i in 0..n]", "[x[i // 2] for i in 0..2 * n]",
                 "[x[2 * i] for i in 0..n // 2]", "[x[clamp(i + 5, 0, n - 1)] + x[abs(i - 1)] for i in 0..n]",
                 "[sum(x[maximum(i - 7, 0):i + 1]) for i in 0..n]", "[x[(i * 0x7fffffffffffff01) % n] for i in 0..n]",
                 "[x[if i == 0 { n - 1 } else { i - 1 }] for i in 0..n]", "x[k % n]",
                 "{\n  var s := 0.0\n  for i in 0..n { s = s * 0.5 + x[i] }\n  s\n}",
                 "{\n  var u := x\n  for t in 0..3 {\n    u[1:] += u[:-1] * 0.3\n    u[t] = u[n - 1]\n  }\n  u\n}",
                 "{\n  var u := x\n  u[k % n] = x\n  u[n // 2:] = 1\n  u * 2\n}",
                 "[sum(0..k[i]) + len(unique(k[:k[i] % n])) for i in 0..minimum(n, 500)]"]
        self.agree(program(VECTORS, exact=reads), *each_size(vectors))

    def test_a_stencil_sends_only_its_halos(self):
        text = ("input x: f64[n, m]\nvar u := x\nfor _ in 0..10 {\n  u[0] = u[1]\n"
                "  u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])\n}\noutput u\n")
        report = self.agree(text, ({"x": rough(3000, 200)}, 3, ""))
        self.assertLessEqual(report["bytes_sent"], 10 * 10 * 200 * 8)

    def test_a_gradient_sends_only_subtrees(self):
        text = ("input a: f64[n, d]\ninput w: f64[d, m]\nfn loss(p) := {\n  (u, b) := p\n"
                "  sum(tanh(a @ u + b) ** 2)\n}\n"
                "replay slope := flatten(grad(loss, (w * 1e-4, w[0])))\noutput slope\n")
        a = rough(50001, 19)
        self.assertLess(self.agree(text, ({"a": a, "w": rough(19, 21)}, 3, ""))["bytes_sent"], a.nbytes / 20)

    def test_a_few_long_reductions_gather_nothing(self):
        text = program(MATRICES, exact=["fsum(a, axis: 0)", "argmax(a, axis: 0)"],
                       replay=["[mean(v[v > p]) for p in w[0]]", "grad(fn(u) := sum(sqrt(abs(a * u))), w[:, 0])"])
        report = self.agree(text, (matrices(5, 3), 2, "--grain 1"), (matrices(50001, 3), 3, "--grain 999"))
        self.assertLess(report["bytes_sent"], 50001 * 8 / 5)

    def test_the_rows_that_a_mask_keeps_are_not_gathered(self):
        text = program(MATRICES, exact=["a[v > 0]", "a[v > 1e99]", "a[(0..n) > n - 3, 1]"],
                       replay=["sum(a[v < 0], axis: 0)"])
        report = self.agree(text, (matrices(5), 3, "--grain 1"), (matrices(30011), 3, "--grain 999"))
        self.assertLess(report["bytes_sent"], 30011 * 19 * 8 / 10)

    def test_ranks_with_other_processors_and_workers(self):
        """A free sum decides a branch, and ranks that disagreed about it would wait for each other."""
        self.write("p.fb", program(MATRICES, replay=["sum(a)", "sum(a, axis: 0)", "transpose(a) @ a", "cumsum(v)",
                                                     "sum_by((0..n) % 7, v, 7)", "sum(v[v > 0])", "exp(v * 1e-4)"],
                                   exact=["sum(a, axis: 0)", "fsum(a)"]) +
                   "var turns := 0\nmoment := entropy() + i64(clock() * 1e6) + workers()\n"
                   "for _ in 0..(i64(bits(sum(w * 1.1) + sum_by((0..d) % 2, w[:, 1], 2)[0]) % 16) + moment % 16) {\n"
                   "  turns += count(v > turns)\n}\nassert turns >= 0\n")
        np.savez(self.folder / "in.npz", **matrices(30011))
        self.succeeds("run p.fb in.npz --out one")
        self.shares(*(f"1 floatyboat run p.fb in.npz --out many {options}"
                      for options in ["--workers 2", f"--workers 1 {OTHER_CPU}", "--workers 5 --grain 3"]))
        self.assert_same_outputs("on mixed ranks")


class Jobs(RanksTest):
    def test_the_first_rank_prints_once_and_all_read_standard_input(self):
        table = "x\n" + "".join(f"{value!r}\n" for value in rough(500).tolist())
        self.assertEqual(self.shares("3 floatyboat run total.fb x=- --grain 1", stdin=table),
                         self.succeeds("run total.fb x=-", stdin=table))

    def test_an_executable(self):
        self.succeeds("build total.fb -o job")
        np.save(self.folder / "x.npy", rough(1001))
        self.assertEqual(self.shares("3 ./job x=x.npy --grain 1 --report report.json"),
                         self.succeeds("run total.fb x=x.npy"))
        self.assertGreater(json.loads(self.read("report.json"))["messages"], 0)
        self.stops(["2 ./job x=none.npy"], 3, "none.npy")

    @unittest.skipUnless(shutil.which("mpirun.mpich"), "MPICH is not installed")
    def test_mpich(self):
        np.save(self.folder / "x.npy", rough(1001))
        printed = self.shares("3 floatyboat run total.fb x=x.npy --grain 1", launcher=["mpirun.mpich"])
        self.assertEqual(printed, self.succeeds("run total.fb x=x.npy"))
        self.stops(["2 floatyboat run pick.fb x=x.npy i=5000"], 4, "5000", launcher=["mpirun.mpich"])
        self.assertNotIn("UCX", self.stops(["3 floatyboat run pick.fb none.npy"], 3, launcher=["mpirun.mpich"]))

    def test_ranks_share_the_cores(self):
        cores = int(self.succeeds("run workers.fb").split()[-1])
        self.assertEqual(self.shares("2 floatyboat run workers.fb"), f"w = {max(cores // 2, 1)}\n")

    def test_without_mpi(self):
        launched = {"OMPI_COMM_WORLD_SIZE": "2"}
        self.fails("run free.fb", 3, "MPI cannot be loaded", environment=launched | {"FLOATYBOAT_MPI": "libnone.so"})
        self.fails("run free.fb", 3, "has no MPI_", environment=launched | {"FLOATYBOAT_MPI": "libm.so.6"})
        self.succeeds("run free.fb", environment=launched | {"FLOATYBOAT_MPI": "off"})
        self.succeeds("run free.fb", environment={"FLOATYBOAT_MPI": "libnone.so"})

    def test_ranks_that_differ_are_refused(self):
        self.write("other.fb", self.read("pick.fb").replace("x[0]", "x[1]"))
        for arguments, text in [("other.fb x=[1,2] i=0", "rank 2 has another program"),
                                ("pick.fb x=[1,2,3] i=0", "`x` is of shape [3] on rank 2, but of shape [2]"),
                                ("pick.fb x=[1,2] i=1", "`i` has other values on rank 2"),
                                ("pick.fb x=[1,2] i=0 --backend ref", "rank 2 was started as `run --backend ref`"),
                                ("pick.fb x=none.npy i=0", "on rank 2 of 3")]:
            self.stops(["2 floatyboat run pick.fb x=[1,2] i=0", f"1 floatyboat run {arguments}"], 3, text)

    def test_a_bad_program_gets_one_message(self):
        self.stops(["3 floatyboat run malformed.fb"], 2, "error[syntax]")
        self.stops(["2 floatyboat run total.fb --wrong"], 3, "--wrong")

    def test_the_failure_is_the_one_that_a_single_process_meets(self):
        self.write("p.fb", "input k: i64[n]\ninput table: f64[m] := [1, 2]\ninput way: i64\n"
                           "exact y := if way == 0 { table[k] } else if way == 1 { [sum(table[k])] } else {\n"
                           "  [f64(count([{ assert e < 2, \"too far\"; e > 0 } for e in k]))]\n}\n"
                           "while len(y) > 0 { }\noutput y\n")
        keys = np.zeros(1500000, "i8")
        keys[[999999, 1000001]] = 7, 9
        np.save(self.folder / "k.npy", keys)
        for way in range(3):
            alone = self.fails(f"run p.fb k=k.npy way={way}", 4)
            self.stops([f"3 floatyboat run p.fb k=k.npy way={way} --out many"], 4, alone, "on rank 1 of 3")
        self.assertFalse((self.folder / "many").exists())

    def test_a_share_that_does_not_fit_or_convert_or_get_written(self):
        self.write("p.fb", "input n: i64\nexact y := cumsum(0..n)\noutput y\n")
        self.stops(["2 floatyboat run p.fb n=4000000000000"], 4, "p.fb:2:", "out of memory")
        self.write("taken", "")
        self.stops(["3 floatyboat run p.fb n=3000000 --out taken/out"], 3, "cannot make the folder")
        values = np.zeros(300000, "i8")
        values[250000] = 2 ** 60 + 1
        np.save(self.folder / "x.npy", values)
        self.stops(["3 floatyboat run total.fb x=x.npy"], 3, "at [250000]")


class Sizes(RanksTest):
    def peaks(self, ranks, arguments):
        """Each rank's greatest resident memory, in bytes."""
        watch = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, close_fds=False); "
                 "print(f'{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}\\n', end='', flush=True)")
        printed = self.shares(f"{ranks} {sys.executable} -c {shlex.quote(watch)} floatyboat run {arguments}")
        return np.array([1024 * int(line) for line in printed.split()])

    def test_each_of_four_ranks_holds_a_quarter(self):
        """The input is converted, the map and the filter are stored, and both are saved."""
        self.write("p.fb", "input x: f64[n]\ny := x * x - 0.25\nkept := y[y > 0]\nreplay total := sum(kept)\n"
                           "output y, kept, total\n")
        count = 1 << 24
        values = np.random.RandomState(1).rand(count).astype("f4")
        np.save(self.folder / "x.npy", values)
        np.save(self.folder / "few.npy", values[:9])
        data = count * (4 + 8 + 8 + 4)
        self.peaks(4, "p.fb x=few.npy --out many")  # fills the cache
        idle = self.peaks(4, "p.fb x=few.npy --out many")
        held = self.peaks(4, "p.fb x=x.npy --out many") - idle.min()
        self.assertEqual(len(held), 4)
        self.assertTrue(((0.15 * data < held) & (held < 0.3 * data)).all(), held / data)
        self.succeeds("run p.fb x=x.npy --out one")
        self.assert_same_outputs("on four ranks")

    def test_a_message_of_over_2_gb(self):
        """The second rank fetches the first's whole row, and keeps a few elements of it."""
        self.write("p.fb", "input m: i64\ninput once: i64 := 1\nvar a := [u8(0) for i in 0..1, j in 0..1]\n"
                           "for _ in 0..once { a = [u8(j >> 24) + u8(j) for i in 0..once, j in 0..m] }\n"
                           "exact y := [a[0, m - 1], a[0, 1 << 30], a[0, 5]]\nassert y[0] == 140 and y[1] == 64\n"
                           "output y\n")
        printed = self.shares(f"2 floatyboat run p.fb m={(1 << 31) + 13} --grain 1 --report report.json")
        self.assertEqual(printed, "y = [140, 64, 5]\n")
        self.assertGreater(json.loads(self.read("report.json"))["bytes_sent"], 1 << 31)


if __name__ == "__main__":
    unittest.main()
