"""Each optimisation is really taken, and keeps the reference's bits and failures on data where the order shows."""
import json
import unittest

import numpy as np

from test_library import OLDEST_CPU, LibraryTest, bits, one_nan, type_name

SCHEDULES = ["--workers 1", "--workers 3 --grain 1" + OLDEST_CPU]
LENGTHS = [0, 1, 7, 33, 64, 257, 2100]
SHAPES = [(0, 5), (5, 0), (1, 1), (3, 17), (18, 33), (67, 70), (300, 9), (3, 2100)]
CACHED_BYTES = 24 << 20


class OptimiserTest(LibraryTest):
    def program(self, text, **arrays):
        """Every array is an input, and every name that starts with `r` and a digit is an output."""
        inputs = "".join(f"input {name}: {type_name(array)}[{', '.join('_' * array.ndim)}]\n"
                         for name, array in arrays.items())
        outputs = sorted({word for word in text.split() if word[0] == "r" and word[1:].isdigit()})
        self.write("p.fb", f"{inputs}{text}\noutput {', '.join(outputs)}\n")
        np.savez(self.folder / "p.npz", **arrays)

    def over_shapes(self, demand, kind, shapes, *expressions):
        """One program, so one compilation, that takes an array `x` through each shape and keeps every result."""
        numbers = range(len(expressions))
        shapes = np.array(shapes).reshape(len(shapes), -1)
        rank = shapes.shape[1]
        lengths = ", ".join(f"shape[{axis}]" for axis in range(rank))
        # The branches are never taken. They make arrays stored, as inputs and outputs are.
        steps = "".join(f"""var t{k} := {expressions[k]}
                            if shape[0] < 0 {{ t{k} = reverse(t{k}) }}
                            r{k} = concat(r{k}, f64(flatten(t{k})))
                         """ for k in numbers)
        self.program("".join(f"{demand} var r{k} := zeros(0)\n" for k in numbers) + f"""for shape in shapes {{
                var x := reshape(data[:prod(shape)], {lengths})
                if shape[0] < 0 {{ x[{", ".join("0" * rank)}] = 0 }}
                n := len(x)
                {steps}
            }}""", data=self.rough(kind, shapes.prod(axis=1).max()), shapes=shapes)

    def ir(self, stage="fused"):
        return self.succeeds(f"emit ir p.fb --stage {stage}")

    def result(self, options):
        done = self.call(f"run p.fb p.npz --format hex {options}")
        return done.returncode, done.stderr, done.stdout

    def agrees(self, *more, failure=""):
        status, said, printed = wanted = self.result("--backend ref")
        self.assertEqual(status, 4 if failure else 0, said)
        self.assertIn(failure, said)
        for options in SCHEDULES + list(more):
            got = self.result(options)
            self.assertEqual(got[:2], wanted[:2], options)
            self.assertTrue(got[2] == printed, f"the bits differ with {options}")

    def became(self):
        """The rows of `explain` for the loops, by line and column."""
        rows = self.succeeds("explain p.fb").split("\nLoops")[1].split("\n\n")[0].splitlines()[2:]
        return {row.split()[0]: row for row in rows if row}


class Gradients(OptimiserTest):
    def test_pairs_are_not_stored(self):
        self.program("""x := [[p[0], p[1], p[2]] for p in points]
            replay r0 := grad(fn(x) := sum([1 / sqrt(sum((a - b) ** 2) + 0.01) for a in x, b in x]), x)""",
                     points=self.rough(np.float64, 75, 3))
        self.assertNotRegex(self.ir(), r"f64\[(%[^,]+), \1")
        self.agrees()

    def test_a_loop_runs_once_each_way(self):
        self.program("""fn loss(w) := { var h := x[0]; for rows in x { h = tanh(h @ w + rows) }; sum(h * h) }
            replay ( r0 , r1 ) := value_and_grad(loss, reshape(w, len(x, 2), len(x, 2)))""",
                     x=self.rough(np.float32, 5, 19, 20) / 64, w=self.rough(np.float32, 20, 20) / 64)
        ir = self.ir()
        self.assertEqual([ir.count(text) for text in [" = for ", " = matmul ", " transposed "]], [2, 3, 1])
        self.agrees()

    def test_windows_and_chosen_columns_need_no_groups(self):
        self.program("""fn loss(m) := sum([sum(m[i:i + 2, j:j + 2]) ** 2
                for i in 0..len(m) - 1, j in 0..len(m, 1) - 1]) +
                sum([m[i, ids[i]] ** 2 for i in 0..len(m)])
            replay r0 := grad(loss, x)""", x=self.rough(np.float64, 40, 21), ids=self.draw.randint(0, 21, 40))
        self.assertNotIn(" = group ", self.ir())
        self.agrees()


class Passes(OptimiserTest):
    def test_siblings_share_a_loop(self):
        for demand, kind in [("replay", np.float32), ("exact", np.float64)]:
            self.over_shapes(demand, kind, LENGTHS, "[sum(x), sum(x * x), sum(abs(x))]")
            self.assertIn("reduce_each sum", self.ir())
            self.agrees()

    def test_a_small_table_of_sums_is_one_loop(self):
        self.program("x := reshape(m, -1, 4)\nreplay r0 := [sum(x[:, i] * x[:, j + 1]) for i in 0..3, j in 0..3]",
                     m=self.rough(np.float32, 300, 4))
        self.assertRegex(self.ir(), r"(%\S+ f32, ){8}%\S+ f32 = reduce_each")
        self.agrees()

    def test_each_of_a_few_long_sums_is_threaded(self):
        self.program("replay r0 := [sum(abs(x - k)) for k in 0..12]", x=self.rough(np.float64, 2100))
        self.assertRegex(self.became()["2:15"], "threaded")
        self.agrees()

    def test_explain_shows_the_loop_for_each_sibling(self):
        self.program("replay r0 := sum(x)\nreplay r1 := sum(x * x)", x=np.zeros(1))
        self.assertIn("reduce_each", self.ir())
        for place in ["2:14", "3:14"]:
            self.assertRegex(self.became()[place], "tree sum: vectorised.*threaded")

    def test_forces_store_no_pairs(self):
        self.program("""x := [[p[0], p[1], p[2]] for p in points]
            fn pull(d) := d / (dot(d, d) + 0.01)
            replay r0 := [sum([pull(q - p) for q in x], axis: 0) for p in x]""", points=self.rough(np.float64, 75, 3))
        self.assertRegex(self.ir(), r"(%\S+ f64, ){2}%\S+ f64 = reduce_each sum tree")
        self.assertEqual(self.ir().count(" = div "), 3)
        self.agrees()

    def test_filters_are_not_stored(self):
        self.over_shapes("replay", np.float64, LENGTHS + [5000], """[sum(x[x > 0]), fsum(x[x < 1] * 3),
                         prod(x[x > 30], order: "oracle"), f64(sum(1000 // i64(x[x > 2])))]""")
        self.assertIn("reduce_kept sum tree", self.ir())
        self.assertNotIn("= filter", self.ir())
        self.agrees()

    def test_a_kept_sum_of_several_rounds(self):
        self.program("replay r0 := sum(x[x > -1])", x=self.rough(np.float64, 230001))
        self.assertIn("reduce_kept", self.ir())
        self.agrees("--workers 2")

    def test_a_filter_is_not_read_past_a_write(self):
        """That would copy the whole array at each step."""
        for write in ["a[i + 3] = 1", "if i % 2 == 0 { a[i + 3] = 1 }", "for k in 0..i % 3 { a[i + k] = 1 }"]:
            self.program(f"""var a := x
                exact var r0 := 0.0
                for i in 0..len(x) - 20 {{
                    window := a[i:i + 20]
                    kept := window[window > 0]
                    {write}
                    r0 += sum(kept)
                }}""", x=np.zeros(1))
            self.assertIn("= filter", self.ir(), write)

    def test_a_box_becomes_a_new_array(self):
        self.over_shapes("exact", np.float64, [(2, 3), (3, 3), (3, 70), (70, 3), (9, 131)],
                         "{ var a := x; for _ in 0..2 { a[1:-1, 2:] = a[2:, 1:-1] - a[:-2, :-2] / 3 }; a }")
        self.assertNotIn("= scatter", self.ir())
        self.agrees()

    def test_a_box_does_not_repeat_the_work_of_a_row(self):
        self.program("""replay var r0 := x
            for _ in 0..2 {
                t := exp(r0 / 64)
                r0[1:-1, 1:-1] = [row / sum(row) for row in t[1:-1, 1:-1]] + t[2:, 1:-1]
            }""", x=self.rough(np.float64, 5, 70))
        self.assertNotRegex(self.ir(), r"then\n.* = reduce ")
        self.agrees()

    def test_columns_are_swept(self):
        for demand, kind, expression in [("replay", np.float64, "variance(x, axis: 0)"),
                                         ("exact", np.float32, "sum(x, axis: 0)"),
                                         ("exact", np.float32, "any(x > 30, axis: 0)")]:
            self.over_shapes(demand, kind, SHAPES, expression)
            self.assertIn("generate sweep", self.ir())
            self.agrees()

    def test_a_reused_row_is_packed_unless_a_branch_may_skip_it(self):
        nearest = "argmin([sum((p - c) ** 2) for c in centres])"
        arrays = {"x": self.rough(np.float64, 53, 37), "centres": self.rough(np.float64, 5, 37)}
        for element, generates in [(f"if p[0] > 0 {{ {nearest} }} else {{ 0 }}", 1), (nearest, 2)]:
            self.program(f"replay r0 := [{element} for p in x]", **arrays)
            self.assertEqual(self.ir().count("= generate"), generates, element)
        self.assertEqual(self.became()["3:14"].count("map:"), 1)
        self.agrees()

    def test_a_costly_array_that_is_only_reduced_is_not_stored(self):
        self.program("e := exp(x)\nreplay r0 := sum(e) / max(e)", x=self.rough(np.float64, 300))
        self.assertNotIn("= generate", self.ir())
        self.agrees()

    def test_a_free_sum_that_a_row_shares_has_one_value(self):
        self.program("""pairs := [{ s := sum(row); [s + f64(k) * 0 for k in 0..2] } for row in x]
            r0 := count([pair[0] != pair[1] for pair in pairs])""", x=self.rough(np.float64, 40, 300))
        self.assertEqual(self.ir().count("reduce sum free"), 1)
        self.assertEqual(self.succeeds("run p.fb p.npz"), "r0 = 0\n")


class Planes(OptimiserTest):
    """What image processing needs, inside a comprehension over frames."""

    def clip(self, text, *shape):
        self.program(text.replace("EACH", "for p in clip"), clip=self.rough(np.float32, *shape))

    def test_a_separable_filter_keeps_rows(self):
        self.clip("""fn blur(p: f32[h, w]) := {
                down := [sum(p[i:i + 5, j] * [1, 4, 6, 4, 1]) for i in 0..h - 4, j in 0..w]
                [sum(down[i, j:j + 5] * [1, 4, 6, 4, 1]) for i in 0..h - 4, j in 0..w - 4]
            }
            replay ( r0 , r1 ) := [{ (a, b) := (blur(p), blur(p * p)); (sum(a * b), sum(b - a)) } EACH]""", 3, 19, 45)
        self.assertNotRegex(self.ir(), r"f32\[%[^\]]+, %[^\]]+\] = generate")
        self.assertRegex(self.ir(), r"%down\S+ f32\[\S+, %down\S+ f32\[\S+ = generate")
        self.agrees()

    def test_a_row_that_fails_is_met_in_order(self):
        self.clip("""replay r0 := [{
                down := [p[2 * i, j * j % (i + 20)] for i in 0..9, j in 0..len(p, 1)]
                sum([down[i, j] * down[i, j + 1] for i in 0..9, j in 0..len(p, 1) - 1])
            } EACH]""", 2, 18, 24)
        self.agrees(failure="index 24 is out of range")

    def test_arrays_that_shrink_or_grow_stay_in_the_kernel(self):
        for step in ["[a[2 * i] + a[-1] for i in 0..(len(a) + 1) // 2]", "concat(a, a[1:] * 0.3)",
                     "if a[0, 0] > 0 { a[1:] } else { concat(a, p) }"]:
            self.clip(f"""replay r0 := [{{
                var (a, b, total) := (p * 2, p, f32(0))
                for _ in 0..4 {{ (a, b) = ({step}, a); total += sum(a) - sum(b) }}
                total + a[-1, -1] + b[-1, 0]
            }} EACH]""", 5, 21, 13)
            self.assertRegex(self.became()["2:14"], "threaded")
            self.agrees()

    def test_lengths_that_stay_equal_are_not_compared(self):
        text = """var (a, b) := (clip[0], clip[1])
            for _ in 0..3 { a = a[::2] * b[::2]; b = b[::STEP] + 1 }
            replay r0 := a"""
        self.clip(text.replace("STEP", "2"), 2, 21, 3)
        self.assertNotIn("check length", self.ir())
        self.agrees()
        self.clip(text.replace("STEP", "3"), 2, 21, 3)
        self.agrees(failure="length")

    def test_a_cropped_stencil_has_a_middle(self):
        self.clip("""fn mirror(i, n) := if i < 0 { -i } else if i < 0 { 0 } else if i >= n { 2 * n - 1 - i } else { i }
            w := len(clip, 2)
            replay r0 := [[p[0, mirror(j - 2, w)] * p[1, mirror(j + 2, w)] for j in w // 10..w - w // 10] EACH]""",
                  2, 2, 301)
        self.assertNotIn("gather", self.succeeds("emit llvm p.fb"))
        self.agrees()

    def test_blocks_run_side_by_side(self):
        self.clip("""fn error(b) := variance(b) + variance(b[:4]) * sum(cumsum(b, axis: 0)) + max(b) - sum(b[2:, 2:])
            replay r0 := [sum([error(2 * p[:8, 7 * j:7 * j + 8]) for j in 0..len(p, 1) // 7 - 1]) EACH]""", 2, 8, 300)
        self.assertRegex(self.ir(), r"f32\[8, 8\] = generate")
        self.agrees()

    def test_a_constant_limit_keeps_nan_and_the_sign_of_zero(self):
        limits = ", ".join(f"{f}({a}, {b})" for f in ["minimum", "maximum"]
                           for c in ["0.0", "-0.0", "1.5", "inf", "nan"] for a, b in [("x", c), (c, "x")])
        self.program(f"r0 := [{limits}]", x=np.tile([0.0, -0.0, np.nan, 1.5, -2, 7, np.inf, -np.inf], 5))
        self.agrees()


class Lowering(OptimiserTest):
    def test_the_middle_of_a_stencil_needs_no_gathers(self):
        stencil = "[x[clamp(i - 2, 0, n - 1)] - x[(i + 1) % n] / x[minimum(abs(i - 3), n - 1)] for i in 0..n]"
        self.program(f"n := len(x)\nr0 := {stencil}", x=np.zeros(1))
        self.assertRegex(self.ir("kernels"), r"f64x\d+ = div")
        self.assertNotRegex(self.ir("kernels"), r"i64x\d+ = ")
        self.over_shapes("exact", np.float64, LENGTHS, stencil)
        self.agrees()

    def test_offsets_of_any_size(self):
        self.program("""n := len(x)
            exact r0 := [{ [x[clamp(i + k, 0, n - 1)] - x[(i - k) % n] for i in 0..n] } for k in offsets]""",
                     x=self.rough(np.float64, 99), offsets=np.array([0, 1, -1, 98, -99, 2**50, 2**63 - 5, -2**63]))
        self.agrees()

    def test_masked_rests_overlapping_vectors_and_strides(self):
        self.over_shapes("replay", np.float32, SHAPES, "sum(x, axis: 1)", "x[:, 1 % (len(x, 1) + 1):] * 3",
                         "x[:, ::3] + 1", "{ var a := flatten(x); a[:len(a) // 2] += 1; a }")
        self.agrees("--backend c --workers 3 --grain 1")

    def sparse(self, spoilt):
        lengths = np.concatenate([self.draw.randint(0, 9, 300), self.draw.randint(0, 40, 100), [513, 0, 512, 3]])
        starts = np.concatenate([[0], np.cumsum(lengths)])
        columns = self.draw.randint(0, 50, starts[-1] + 20).astype(np.int32)
        columns[starts[-1]:] = -1  # no row has these, but a window reads ahead
        for place, column in spoilt.items():
            columns[place] = column
        self.program("""replay r0 := [sum([values[e] * x[columns[e]] for e in starts[i]..starts[i + 1]])
                                      for i in 0..len(starts) - 1]""",
                     starts=starts, columns=columns, values=self.rough(np.float64, len(columns)),
                     x=self.rough(np.float64, 50))
        self.assertIn("window", self.ir("kernels"))

    def test_sparse_rows(self):
        self.sparse({})
        self.agrees("--backend c --workers 3 --grain 1")

    def test_sparse_rows_report_the_first_failure(self):
        self.sparse({700: 51, 701: 52, 2500: 53})
        self.agrees("--backend c --workers 3 --grain 1", failure="index 51 is out of range")

    def test_the_last_vector_reports_the_first_failure(self):
        self.program("exact r0 := x[ids] * 2", x=self.rough(np.float64, 9), ids=np.array([1] * 65 + [10, 11]))
        self.agrees(failure="index 10 is out of range")

    def test_top_k_sorts_only_candidates(self):
        x = np.floor(self.rough(np.float64, 500))
        x[[17, 480, 300]] = np.nan, np.inf, np.nan
        self.program("exact r0 := concat(top_k(x, 31), concat(top_k(x, 1), top_k(-abs(x[20:300]), 9)))", x=x)
        order = np.concatenate([[17, 300], np.argsort(-x, kind="stable")])
        wanted = [*order[:31], 17, *np.argsort(abs(x[20:300]), kind="stable")[:9]]
        self.assertIn("= filter", self.ir())
        self.assertEqual(json.loads(self.succeeds("run p.fb p.npz --format json"))["r0"], wanted)

    def test_stores_past_the_caches(self):
        """Rows of odd length start at every alignment. The reference would be slow, so NumPy stands in."""
        x = np.append(self.rough(np.float32, 1000), np.float32(-0.0))
        rows = CACHED_BYTES // x.nbytes + 2
        self.program(f"""exact r0 := [v * f32(i) for i in 0..{rows}, v in x]
            exact r1 := cummax(flatten(r0))""", x=x)
        self.assertIn("!nontemporal", self.succeeds("emit llvm p.fb"))
        wanted = x * np.arange(rows, dtype=np.float32)[:, None]
        for options in ["--workers 3", "--workers 7 --grain 1" + OLDEST_CPU]:
            self.succeeds(f"run p.fb p.npz --out results {options}")
            self.assertTrue(np.array_equal(bits(np.load(self.folder / "results/r0.npy")), bits(wanted)), options)
            self.assertTrue(np.array_equal(np.load(self.folder / "results/r1.npy"),
                                           np.maximum.accumulate(wanted.ravel())), options)

    def test_a_scan_gives_the_one_nan(self):
        x = self.rough(np.float64, 300)
        x[[140, 150]] = np.inf, -np.inf
        self.program("replay r0 := cumsum(x)\nexact r1 := cumsum(x)", x=x)
        self.agrees()
        self.succeeds("run p.fb p.npz --out results")
        np.testing.assert_array_equal(bits(np.load(self.folder / "results/r1.npy")), bits(one_nan(np.cumsum(x))))


if __name__ == "__main__":
    unittest.main()
