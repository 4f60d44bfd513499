"""Binding by name, labels and dates, from plain Python and from pandas, Arrow and Polars. The command is the judge."""
import csv
import datetime
import pickle
import random
import runpy
import sys
from decimal import Decimal
from unittest import mock

import floatyboat
import numpy as np
from floatyboat.tables import Table

from test_programs import ROOT, PackageTest, compiled, echo, optional

SALES = "input unit_price: f64[n]\ninput units: i64[n]\ninput rate: f64 := 1\n" \
        "exact total := rate * sum(unit_price * units)\noutput total\n"
COLUMNS = {"Unit Price ($)": [1.5, 2.0], "UNITS": [2, 3], "note": ["a", "b"]}
TALLY = "input x: labels[n] of k\ndays := count_by(x, k)\noutput x, days\n"
DAY, NUMBER = datetime.date(2024, 2, 1), 19754


def texts(value):
    result = compiled(TALLY)(x=value)
    assert list(result.labels["k"]) == sorted({result.labels["k"][code] for code in result["x"]}, key=str.encode)
    return [result.labels["k"][code] for code in result["x"]]


class Binding(PackageTest):
    def test_dicts_records_and_archives_are_tables(self):
        records = np.array([(1.5, 2), (2, 3)], [("unit price", ">f4"), ("Units", "u1")])
        np.savez("t.npz", **COLUMNS)
        with np.load("t.npz") as archive:
            for table in (COLUMNS, records, records.view(np.recarray), archive):
                self.assertEqual(compiled(SALES)(table), {"total": 9})
        masked = np.ma.array(records, mask=[(0, 0), (0, 1)])
        self.refuses("input `units`, column `Units` at [1]: the value is missing", compiled(SALES), masked)

    def test_names_match_as_they_do_for_the_command(self):
        draw, outcomes = random.Random(1), set()
        edges = [chr(edge + step) for step in (-1, 0, 1) for edge in (0xb5, 0xc0, 0xd7, 0xf7, 0x2000, 0x2c00, 0x3000,
                 0x3005, 0xfe00, 0xff10, 0x1f000, 0x20000, 0x30, 0x3a, 0x41, 0x5b, 0x61, 0x7b)]
        pairs = [("a_b", f"A{edge}b") for edge in edges]
        pairs += [("a_b", "".join(draw.choices(["a", "A", "B", "_", " (", "A b"], k=3))) for _ in range(20)]
        pairs += [(chr(capital + 32), chr(capital)) for first, last in [(0xc0, 0xde), (0x391, 0x3ab), (0x410, 0x42f)]
                  for capital in (first - 1, first, last, last + 1)]
        for name, column in pairs:
            with open("t.csv", "w", encoding="utf-8") as file:
                csv.writer(file, quoting=csv.QUOTE_ALL).writerows([[column, "other"], [1, 2]])
            self.write("p.fb", "input x: f64[n]\noutput x\n")
            found = self.command("p.fb", "--backend=ref", f"x=t.csv:{name}") is not None
            self.assertEqual(Table([column, "other"], print).has(name), found, (name, column))
            outcomes.add(found)
        self.assertEqual(outcomes, {False, True})

    def test_the_exact_spelling_wins_and_a_tie_is_refused(self):
        self.assertEqual(compiled(SALES)(COLUMNS | {"units": [0, 1]}), {"total": 2})
        self.refuses("columns 2 (`UNITS`) and 4 (`Units`) both match", compiled(SALES), COLUMNS | {"Units": [0, 1]})

    def test_keywords_override_columns(self):
        table = COLUMNS | {"Units": "unread", "Rate": [2]}
        self.assertEqual(compiled(SALES)(table, units=[1, 1]), {"total": 7})
        self.assertEqual(compiled(SALES)(table, units=[1, 1], rate=10), {"total": 35})

    def test_tables_combine_and_take_prefixes(self):
        self.assertEqual(compiled(SALES)({"units": [1]}, {"unit_price": [4]}), {"total": 4})
        self.refuses("two tables have a column for input `unit_price`", compiled(SALES), COLUMNS, COLUMNS)
        program = compiled("input old_x: f64[n]\ninput x: f64[n]\nd := x - old_x\noutput d")
        self.same(program({"x": [5], "old_x": [0]}, old={"X": [2]})["d"], [3], "f8")

    def test_a_bare_array_is_the_one_input_left(self):
        self.assertEqual(compiled(SALES)(np.array([2.0]), units=[3]), {"total": 6})
        self.refuses("cannot tell which input", compiled(SALES), np.array([2.0]))

    def test_a_whole_table_is_a_matrix_or_its_only_column(self):
        self.same(echo("i64[a, b]")({"p": np.array([2**53 + 1]), "q": np.array([2.0])}), [[2**53 + 1, 2]], "i8")
        self.same(echo("f64[n]")({"p": [1, 2]}), [1, 2], "f8")
        self.same(echo("labels[a, b]")({"p": ["z", "y"], "q": ["y", "x"]}), [[2, 1], [1, 0]], "i8")
        self.refuses("a table of 3 columns", echo("f64[n]"), COLUMNS)
        self.refuses("not all of one length", echo("f64[a, b]"), {"p": [1], "q": [1, 2]})

    def test_mistakes_are_named(self):
        program = compiled(SALES)
        self.refuses("did you mean `units`?", program, unit_price=[1], unist=[1])
        self.refuses("input `units` (a vector of i64) was not given", program, unit_price=[1])
        error = self.refuses("no column `units` for input `units`", program, {"unit_price": [1], "Unit\x1b": [1]})
        self.assertIn("its columns are `unit_price`, `Unit\\x1b`\nhelp: did you mean `Unit\\x1b`?", str(error))
        self.refuses("no column of the table has the name", program, {"y": [1]}, unit_price=[1], units=[1])

    def test_an_input_may_have_any_name(self):
        program = compiled("input self: i64\ninput lambda: i64\ninput int: i64\ninput tables: i64\n"
                           "labels := self + lambda + int + tables\noutput labels")
        self.assertEqual(program(**{"self": 1, "lambda": 2, "int": 4, "tables": 8}), {"labels": 15})


class Labels(PackageTest):
    def test_texts_are_kept_and_numbered_in_byte_order(self):
        words = ["snow", "Z", "é", "", "😀", "\uff5e", "10", "9", "snow", "a\0b"]
        for value in (words, np.array(words), np.array(words, object), [word.encode() for word in words],
                      np.array(words[::-1], ">U4")[::-1]):
            self.assertEqual(texts(value), words)
        self.assertEqual(texts([]), [])

    def test_numpys_strings_of_any_length(self):
        if not hasattr(getattr(np, "dtypes", None), "StringDType"):
            self.skipTest("they need NumPy 2")
        self.assertEqual(texts(np.array(["b", None, "a"], np.dtypes.StringDType(na_object=None))), ["b", "", "a"])

    def test_integers_are_their_text_and_a_missing_label_is_empty(self):
        self.assertEqual(texts(np.array([10, 9, -1])), ["10", "9", "-1"])
        self.assertEqual(texts(["a", None, float("nan"), 7]), ["a", "", "", "7"])
        self.assertEqual(texts(np.ma.array(["a", "hidden"], mask=[0, 1])), ["a", ""])

    def test_other_values_are_refused(self):
        for value, says in [(["a", "a", 1.5], "at [2]: 1.5 is neither"), ([1, True], "at [1]: True is neither"),
                            (np.array([1.0]), "strings or integers"), (["a", "\ud800"], "at [1]: '\\ud800' is not"),
                            ([b"\xff"], "not valid Unicode"), ([{}], "{} is neither")]:
            self.refuses(says, texts, value)

    def test_a_result_has_its_labels(self):
        program = compiled('input a: labels[n] of k\ninput b: labels of k\ninput c: labels[n] of j\n'
                           't := [count(a == g and c == h) for g in 0..k, h in 0..j]\nrows := [a[i] == g for i in '
                           '0..n, g in 0..k]\nsnow := count(a == "snow")\noutput t, rows, snow')
        result = pickle.loads(pickle.dumps(program(a=["snow", "snow"], b="fog", c=["y", "x"])))
        self.assertEqual((list(result), result["snow"]), (["t", "rows", "snow"], 2))
        self.assertEqual(result.labels, {"k": ("fog", "snow"), "j": ("x", "y")})
        self.assertEqual(result.labelled("t"), {"fog": {"x": 0, "y": 0}, "snow": {"x": 1, "y": 1}})
        self.assertEqual(result.labelled("rows"), [{"fog": False, "snow": True}] * 2)
        self.refuses("has no axis", result.labelled, "snow")


class Dates(PackageTest):
    def test_every_form_of_a_day(self):
        moments = [np.datetime64(DAY, unit) for unit in ("M", "D", "h", "s", "ns")]
        east = datetime.timezone(datetime.timedelta(hours=9))
        for value in [DAY, datetime.datetime(2024, 2, 1, tzinfo=east), "2024-02-01", "2024/2/1", NUMBER, *moments]:
            self.same(echo("date")(value), NUMBER, "i8")
            self.same(echo("date[n]")([value, value]), [NUMBER] * 2, "i8")
            self.same(echo("date[n]")(np.array([value] * 4)[::2]), [NUMBER] * 2, "i8")
        self.same(echo("date[n]")(np.array(["1969-12-31", "0001-01-01"], ">M8[s]")), [-1, -719162], "i8")

    def test_what_is_not_just_a_day_is_refused(self):
        for value, says in [(np.datetime64("1969-12-31T23:59"), "time of day"), (np.datetime64("NaT", "D"), "missing"),
                            (datetime.datetime(2024, 2, 1, 9), "time of day"), (None, "missing"),
                            ("1/2/2024", "not a date"), ("2023-02-29", "calendar"), (20240201, "years 1 to 9999"),
                            (np.datetime64(2**62, "Y"), "years 1 to 9999"), (1.5, "not a date"), (True, "not a date")]:
            self.assertIn("at [1]", str(self.refuses(says, echo("date[n]"), [DAY, value])))
        self.refuses("at [1]: 2024-02-01T09 has a time", echo("date[n]"), np.array([DAY, "2024-02-01T09"], "M8[h]"))
        self.refuses("not dates", echo("date[n]"), np.array([1.0]))


class Frames:
    """What pandas, Arrow and Polars must all do."""

    def test_columns_bind_by_name(self):
        table = self.table({"dtype": [0, 0], "keys": [0, 0], **COLUMNS})
        self.assertEqual(compiled(SALES)(table, rate=2), {"total": 18})
        self.same(echo("f64[a, b]")(self.table({"p": [1, 2], "q": [0.5, 1.5]})), [[1, 0.5], [2, 1.5]], "f8")

    def test_a_file_gives_the_commands_bits(self):
        program, data = ROOT / "examples/weather.fb", ROOT / "examples/weather.csv"
        self.assertEqual(floatyboat.load(program)(self.read_csv(data)), self.command(program, data))

    def test_nulls_are_nan_or_an_error_and_round_nothing(self):
        for values in ([1, None, 0], [1.0, None, 0.0], [True, None, False]):
            self.same(echo("f64[n]")(self.column(values)), [1, np.nan, 0], "f8")
            self.refuses("at [1]: the value is missing", echo("i64[n]"), self.column(values))
        self.refuses("at [1]: 9007199254740993", echo("f64[n]"), self.column([None, 2**53 + 1]))
        self.same(echo("i64[n]")(self.column([None, 2**53 + 1])[1:]), [2**53 + 1], "i8")
        self.same(echo("f64[n]")(self.column([None, None])), [np.nan] * 2, "f8")

    def test_strings_and_categories_are_labels(self):
        column = self.column(["unused", "b", None, "a\0", "b"])
        self.assertEqual(texts(column[1:]), ["b", "", "a\0", "b"])
        column = self.categories(self.column(["unused", "b", None, "a", "b"]))
        self.assertEqual(texts(column[1:]), ["b", "", "a", "b"])
        self.assertEqual((texts(column[2:3]), texts(column[:0])), ([""], []))

    def test_dates_are_the_days_of_their_own_zone(self):
        midnight = datetime.datetime(2024, 2, 1)
        for column in (self.column([DAY]), self.column([midnight]), self.in_tokyo(midnight)):
            self.same(echo("date[n]")(column), [NUMBER], "i8")
        self.refuses("time of day", echo("date[n]"), self.in_tokyo(midnight.replace(hour=9)))
        self.refuses("at [1]: the value is missing", echo("date[n]"), self.column([midnight, None]))

    def test_decimals_and_lists(self):
        self.same(echo("f64[n]")(self.column([Decimal("0.10"), None])), [0.1, np.nan], "f8")
        self.same(echo("f64[a, b]")(self.column([[9, 9], [1, 2], [None, 4]])[1:]), [[1, 2], [np.nan, 4]], "f8")
        self.same(echo("f64[a, b]")(self.column([[1.0], [2.0]])), [[1], [2]], "f8")
        self.refuses("not all of one length", echo("f64[a, b]"), self.column([[1, 2, 3], [4]]))
        self.refuses("its rows", echo("f64[a, b]"), self.column([[1], None]))


class Pandas(Frames, PackageTest):
    def setUp(self):
        self.pd = optional("pandas")
        self.table = self.pd.DataFrame
        super().setUp()

    def column(self, values):
        has_lists = any(isinstance(value, list) for value in values)
        return self.pd.Series(values if has_lists else self.pd.array(values))

    def read_csv(self, path):
        return self.pd.read_csv(path, float_precision="round_trip")

    def categories(self, column):
        return column.astype("category")

    def in_tokyo(self, moment):
        return self.pd.Series([moment]).dt.tz_localize("Asia/Tokyo")

    def test_an_index_is_a_column_of_last_resort(self):
        frame = self.table(COLUMNS).set_index("UNITS")
        self.assertEqual(compiled(SALES)(frame), {"total": 9})
        self.assertEqual(compiled(SALES)(frame.assign(Units=[0, 1])), {"total": 2})

    def test_twin_columns_are_refused(self):
        frame = self.table([[1, 2, 3]], columns=["unit_price", "units", "units"])
        self.refuses("columns 2 (`units`) and 3 (`units`)", compiled(SALES), frame)

    def test_categories_of_numbers_are_their_values(self):
        self.same(echo("f64[n]")(self.pd.Categorical([30, None, 10])), [30, np.nan, 10], "f8")

    def test_columns_kept_in_arrow(self):
        pa = optional("pyarrow")
        self.refuses("9007199254740993", echo("f64[n]"), self.pd.Series([None, 2**53 + 1], dtype="int64[pyarrow]"))
        self.same(echo("date[n]")(self.pd.Series([DAY], dtype=self.pd.ArrowDtype(pa.date32()))), [NUMBER], "i8")

    def test_the_example_runs(self):
        with mock.patch.object(sys, "stdout") as stdout:
            runpy.run_path(str(ROOT / "examples/python/rainfall.py"), run_name="__main__")
        printed = "".join(call.args[0] for call in stdout.write.call_args_list)
        self.assertIn(f"```text\n{printed}```", (ROOT / "docs/python.md").read_text())


class Arrow(Frames, PackageTest):
    def setUp(self):
        self.pa = optional("pyarrow")
        self.table, self.column, self.read_csv = self.pa.table, self.pa.array, optional("pyarrow.csv").read_csv
        super().setUp()

    def categories(self, column):
        return column.dictionary_encode()

    def in_tokyo(self, moment):
        return self.pa.array([moment - datetime.timedelta(hours=9)], self.pa.timestamp("s", "Asia/Tokyo"))

    def test_parquet_in_several_row_groups(self):
        parquet = optional("pyarrow.parquet")
        parquet.write_table(self.table({"W": ["b", "c", "a", None, "b"], "Day": [DAY] * 5, "x": [1, 2, None, 4, 5]}),
                            "t.parquet", row_group_size=2)
        table = parquet.read_table("t.parquet", read_dictionary=["W"])
        self.assertEqual(texts(table["W"]), ["b", "c", "a", "", "b"])
        self.same(echo("date[n]")(table["Day"]), [NUMBER] * 5, "i8")
        self.same(compiled("input x: f64[n]\noutput x")(table)["x"], [1, 2, np.nan, 4, 5], "f8")

    def test_batches_views_scalars_and_fixed_lists(self):
        self.assertEqual(compiled(SALES)(self.pa.record_batch(COLUMNS), rate=self.pa.scalar(2)), {"total": 18})
        self.assertEqual(texts(self.pa.array(["b", "a"], self.pa.string_view())), ["b", "a"])
        self.same(echo("date[n]")(self.pa.array([DAY], self.pa.date64())), [NUMBER], "i8")
        rows = self.pa.array([[0, 0], [1, 2]], self.pa.list_(self.pa.float32(), 2))
        self.same(echo("f64[a, b]")(rows[1:]), [[1, 2]], "f8")


class ArrowInChunks(Arrow):
    def setUp(self):
        super().setUp()
        self.column = lambda values: self.pa.chunked_array([self.pa.array(values)[:1], self.pa.array(values)[1:]])


class Polars(Frames, PackageTest):
    def setUp(self):
        self.pl = optional("polars")
        self.table, self.column, self.read_csv = self.pl.DataFrame, self.pl.Series, self.pl.read_csv
        super().setUp()

    def categories(self, column):
        return column.cast(self.pl.Categorical)

    def in_tokyo(self, moment):
        return self.pl.Series([moment]).dt.replace_time_zone("Asia/Tokyo")
