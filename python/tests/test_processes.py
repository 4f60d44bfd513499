"""Memory, threads and processes. NumPy reports its allocations to tracemalloc, so a copy would show there."""
import concurrent.futures
import copy
import gc
import multiprocessing
import os
import pickle
import sys
import threading
import tracemalloc

import floatyboat
import numpy as np

from test_programs import PackageTest, compiled, optional

TOTAL = "input x: f64[n]\nreplay s := sum(x)\noutput s"
SCALED = "input x: f64[n]\ny := 2 * x\nz := y\nc := [1.0, 2.0]\noutput x, y, z, c"
LARGE = 1 << 20


def traced_peak(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE")


class Memory(PackageTest):
    def is_copied(self, *tables, **inputs):
        program = compiled(TOTAL)
        return traced_peak(lambda: self.assertEqual(program(*tables, **inputs), {"s": LARGE})) > LARGE // 2

    def test_contiguous_inputs_are_not_copied(self):
        np.save("x.npy", np.ones(LARGE))
        for x in (np.ones(LARGE), np.frombuffer(np.ones(LARGE).tobytes()), np.load("x.npy", mmap_mode="r"),
                  np.ma.array(np.ones(LARGE))):
            self.assertFalse(self.is_copied(x=x))
        self.assertTrue(self.is_copied(x=np.ones(2 * LARGE)[::2]))

    def test_a_frames_columns_are_not_copied(self):
        frame = optional("pandas").DataFrame({"X": np.ones(LARGE), "y": np.ones(LARGE)})
        self.assertFalse(self.is_copied(frame))

    def test_arrows_columns_are_not_copied(self):
        table = optional("pyarrow").table({"x": np.ones(LARGE)})
        array = floatyboat.arguments.convert(compiled(TOTAL).inputs["x"], table["x"])
        self.assertEqual(array.ctypes.data, table["x"].chunk(0).buffers()[1].address)

    def test_outputs_are_not_copied(self):
        program, x = compiled(SCALED), np.ones(LARGE)
        self.assertLess(traced_peak(lambda: program(x=x)), LARGE // 2)

    def test_outputs_are_the_callers_own_and_outlive_everything_else(self):
        for length in (4, LARGE):
            program, x = floatyboat.compile(SCALED), np.ones(length)
            result = program(x=x)
            for number, array in enumerate(result.values()):
                array[:] = 10 + number
            views = [array[1:] for array in result.values()]
            del result, array
            gc.collect()
            for _ in range(3):
                self.same(program(x=x)["c"], [1, 2], "f8")
            del program
            self.assertEqual([(each.min(), each.max()) for each in [x, *views]], [(n, n) for n in (1, 10, 11, 12, 13)])

    def test_outputs_are_freed_without_the_collector(self):
        program, x = compiled(SCALED), np.ones(LARGE)
        gc.disable()
        self.addCleanup(gc.enable)
        before = resident_bytes()
        for _ in range(40):
            program(x=x)
        self.assertLess(resident_bytes() - before, 30 * x.nbytes)


class Threads(PackageTest):
    def test_python_runs_while_a_call_does(self):
        # The run reads a pipe that only another thread fills, so holding the GIL would stop both.
        os.mkfifo("v.csv")
        self.assertEqual(self.python("""if True:
            import floatyboat, pathlib, threading
            program = floatyboat.compile('source v: f64[n] from "v.csv"; s := sum(v); output s')
            def fill():
                with open("v.csv", "w") as pipe:
                    pipe.write("v\\n1\\n2\\n")
            threading.Thread(target=fill).start()
            print(program()["s"])""").stdout, "3.0\n")

    def test_threads_share_a_program(self):
        program, start = compiled(TOTAL, workers=2, grain=1), threading.Barrier(4)
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1e-5)

        def work(value):
            start.wait()
            return {float(program(x=[value] * 5000)["s"]) for _ in range(50)}

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(work, range(4))), [{5000.0 * value} for value in range(4)])


class Processes(PackageTest):
    def test_a_child_calls_after_its_parent_has_started_threads(self):
        for backend in ("cpu", "c"):
            self.assertEqual(self.python(f"""if True:
                import floatyboat, os, numpy, signal
                program = floatyboat.compile({TOTAL!r}, workers=2, grain=1, backend={backend!r})
                x = numpy.ones(1 << 20)
                program(x=x)
                if os.fork() == 0:
                    signal.alarm(60)
                    print(program(x=x)["s"])
                else:
                    print(os.wait()[1], program(x=2 * x)["s"])""").stdout, "1048576.0\n0 2097152.0\n")

    def test_a_pool_takes_a_program_and_returns_its_results_and_errors(self):
        self.write("lib.fb", "fn twice(x) := 2 * x\n")
        program = floatyboat.compile('import "lib.fb"\ninput x: f64[n]\ny := twice(x)\nassert n > 0\noutput y')
        os.chdir("/")
        with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            self.assertEqual([each["y"].tolist() for each in pool.map(program, [[1], [2, 3]])], [[2], [4, 6]])
            error = pool.submit(program, x=[]).exception()
        self.assertEqual((type(error), error.code, error.place.line), (floatyboat.RunError, "assert", 4))

    def test_a_pickle_never_becomes_another_program(self):
        self.write("lib.fb", "k := 1\n")
        program = floatyboat.load(self.write("p.fb", 'import "lib.fb"\ny := k\noutput y\n'))
        (self.folder / "p.pickle").write_bytes(pickle.dumps(program))
        self.write("lib.fb", "k := 2\n")
        self.assertEqual(copy.deepcopy(program)(), {"y": 1})
        done = self.python("import pickle\ntry: pickle.load(open('p.pickle', 'rb'))\nexcept ValueError as e: print(e)")
        self.assertIn("has changed since the program was compiled", done.stdout)
