"""Labels and dates from files to printed outputs and golden records. The csv module judges the CSV that is written."""
import csv
import hashlib
import io
import json
import os
import pty
import random
import struct
import unittest

from test_commands import CommandTest

TALLY = "input kind: labels[n] of k\ndays := [count(kind == g) for g in 0..k]\noutput days\n"
CROSSED = """input kind: labels[n] of k
input city: labels[n] of cities
by_kind := [count(kind == g) for g in 0..k]
table := [count(kind == g and city == c) for g in 0..k, c in 0..cities]
"""


def table(*rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


class LabelTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("p.fb", TALLY)

    def tally(self, *labels):
        self.write("d.csv", table(["kind", "other"], *([label, 1] for label in labels)))


class Binding(LabelTest):
    def test_files_share_a_numbering_in_byte_order(self):
        draw = random.Random(1)
        words = ["".join(draw.choices("aAzé€😀0", k=draw.randint(1, 12))) for _ in range(3000)]
        old, new = draw.choices(words, k=4000), draw.choices(words, k=500)
        self.write("old.csv", table(["Kind"], *zip(old)))
        self.write("new.csv", table(["kind"], *zip(new)))
        self.write("p.fb", 'input old_kind: labels[n] of k\n@bless source kind: labels[m] of k from "new.csv"\n'
                           f'exact hits := count(old_kind == "{old[0]}")\noutput old_kind, kind, k, hits\n')
        codes = {word: code for code, word in enumerate(sorted(set(old + new), key=str.encode))}
        self.assertEqual(json.loads(self.succeeds("run p.fb old=old.csv --format json")),
                         {"old_kind": [codes[word] for word in old], "kind": [codes[word] for word in new],
                          "k": len(codes), "hits": old.count(old[0])})

    def test_a_prefix_takes_any_file_with_names(self):
        self.write("clip.y4m", b"YUV4MPEG2 W2 H2 F25:1 C420jpeg\nFRAME\n\0\1\2\3\4\5")
        self.write("old.json", '[{"Kind": "sun", "day": "1970-01-03"}]')
        self.write("list.json", "[1]")
        self.tally("snow", "fog")
        self.write("p.fb", "input ref_y: u8[f, h, w]\ninput ref_cr: u8[f, _, _]\ninput old_kind: labels[m] of k\n"
                           "input old_day: date[m]\ninput kind: labels[n] of k\n"
                           "output ref_y, ref_cr, old_kind, old_day, kind\n")
        self.assertEqual(self.succeeds("run p.fb ref=clip.y4m old=old.json d.csv"),
                         "ref_y = [[[0, 1], [2, 3]]]\nref_cr = [[[5]]]\nold_kind = [2]\nold_day = [2]\nkind = [1, 0]\n")
        self.fails("run p.fb clip.y4m old=old.json d.csv", 3, "help: ref=clip.y4m binds it from `y`")
        self.fails("run p.fb ref=list.json", 3, "has no input `ref`", "a prefix takes a whole file")

    def test_a_compared_string_is_no_input(self):
        self.write("p.fb", 'input kind: labels[n] of k\nsnowy := count(kind == "snow")\noutput snowy\n')
        self.write("d.csv", "kind,snow\nsnow,7\nfog,8\n")
        self.assertEqual(self.succeeds("run p.fb d.csv"), "snowy = 1\n")
        self.assertEqual(self.succeeds("run p.fb d.csv:kind"), "snowy = 1\n")
        self.fails("run p.fb d.csv snow=1", 3, "has no input `snow`", "the program takes `kind`\n")
        self.fails("run p.fb", 3, "input `kind` (a vector of labels) was not given", "'kind=[a,b,a]'")

    def test_blessing_a_source_grounds_its_numbering(self):
        self.tally("snow", "fog")
        self.write("p.fb", 'input pick: labels of k\nexact code := pick\n'
                           'source kind: labels[n] of k from "d.csv"\noutput code, kind\n')
        self.fails("run p.fb pick=rain", 1, "p.fb:2:1: error[ungrounded]", "the unblessed source `kind`")
        self.assertEqual(self.call("bless p.fb").returncode, 0)
        self.assertEqual(self.succeeds("run p.fb pick=rain"), "code = 1\nkind = [2, 0]\n")


class Printing(LabelTest):
    def on_terminal(self, line):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.assertEqual(self.call(line, stdout=theirs).returncode, 0)
        os.write(theirs, b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += os.read(ours, 4096)
        return shown[:-1].decode().replace("\r\n", "\n")

    def test_only_text_and_csv_have_labels(self):
        self.tally("snow", "light rain", "snow")
        self.assertEqual(self.succeeds("run p.fb d.csv"), 'days = ["light rain": 1, snow: 2]\n')
        self.assertEqual(self.succeeds("run p.fb d.csv --format csv"), 'kind,days\n"light rain",1\nsnow,2\n')
        self.assertEqual(json.loads(self.succeeds("run p.fb d.csv --format json")), {"days": [1, 2]})
        self.assertNotIn("snow", self.succeeds("run p.fb d.csv --format hex"))
        self.assertEqual(self.succeeds("run p.fb kind=[] --format csv"), "kind,days\n")

    def test_either_axis_of_a_matrix(self):
        self.write("p.fb", CROSSED + "turned := transpose(table)\noutput by_kind, table, turned\n")
        line = "run p.fb kind=[b,a,b] 'city=[X,\"Y,Z\",X]'"
        self.assertEqual(self.succeeds(line).splitlines()[1:], ['table = [a: [X: 0, "Y,Z": 1], b: [X: 2, "Y,Z": 0]]',
                                                                'turned = [X: [a: 0, b: 2], "Y,Z": [a: 1, b: 0]]'])
        self.assertEqual(self.succeeds(line + " --format csv"),
                         'kind,by_kind,table_X,"table_Y,Z",city,turned_a,turned_b\na,1,0,1,X,0,2\nb,2,2,0,"Y,Z",1,0\n')

    def test_a_length_that_is_only_equal_has_no_labels(self):
        self.write("p.fb", TALLY + "output kind\n")
        self.assertEqual(self.succeeds("run p.fb kind=[b,a]"), "days = [a: 1, b: 1]\nkind = [1, 0]\n")
        self.assertEqual(self.succeeds("run p.fb kind=[b,a] --format csv"), "kind (label),days,kind\na,1,1\nb,1,0\n")

    def test_sorted_values_are_not_shown_with_labels_that_stayed_behind(self):
        self.write("p.fb", """input kind: labels[n] of k
                              days := count_by(kind, k)
                              (rising, order, ranked) := (sort(days), argsort(days), days[top_k(days, k)])
                              running := cumsum(reverse(sort(days))) * 10
                              (above, pairs) := (days - median(days), sort(transpose([days, 0..k])))
                              output rising, order, ranked, running, above, pairs""")
        self.assertEqual(self.succeeds("run p.fb kind=[a,a,b] --backend ref").splitlines(), [
            "rising = [1, 2]", "order = [1, 0]", "ranked = [2, 1]", "running = [20, 30]", "above = [a: 0.5, b: -0.5]",
            "pairs = [a: [0, 2], b: [1, 1]]"])

    def test_labels_of_an_unblessed_source(self):
        self.tally("b", "a", "b")
        self.write("p.fb", TALLY.replace("input", "source").replace("of k", 'of k from "d.csv"') +
                   "input price: f64[k]\noutput price\n")
        self.assertEqual(self.succeeds("run p.fb price=[3,4]"), "days = [a: 1, b: 2]\nprice = [a: 3.0, b: 4.0]\n")

    def test_a_spreadsheet_gets_text(self):
        formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "\n=1", "  =1", "＝1", '=A1&"x",2']
        others = ["", "a=1", "a,b", 'say "no"', "two\nlines", "a;b", "é", "back\\slash"]
        labels = sorted(formulas + others, key=str.encode)
        with open(self.folder / "out.csv", "w") as out:
            literal = ",".join(json.dumps(label) for label in labels)
            self.succeeds(f"run p.fb 'kind=[{literal}]' --format csv", stdout=out)
        with open(self.folder / "out.csv", newline="", encoding="utf-8") as out:
            self.assertEqual(list(csv.reader(out, strict=True))[1:],
                             [["'" * (label in formulas) + label, "1"] for label in labels])

    def test_a_terminal_gets_no_control_characters(self):
        self.tally("a\x1b[2J\x9b\u202e\n\"\\")
        shown = r'"a\x1b[2J\x9b\u202e\n\"\\"'
        self.assertEqual(self.succeeds("run p.fb d.csv"), f"days = [{shown}: 1]\n")
        self.assertEqual(self.succeeds(f"run p.fb 'kind=[{shown}]'"), f"days = [{shown}: 1]\n")
        self.write("q.fb", TALLY + "row := [days]\noutput row\n")
        cell = r'a\x1b[2J\x9b\u202e\n""' + "\\"
        self.assertEqual(self.on_terminal("run q.fb d.csv --format csv"), f'kind,days,"row_{cell}"\n"{cell}",1,1\n')

    def test_abridged_labels_stay_with_their_values(self):
        self.tally(*(f"w{i:04}" for i in range(1001)), "w0999")
        self.assertEqual(self.on_terminal("run p.fb d.csv"),
                         "days = [w0000: 1, w0001: 1, w0002: 1, ..., w0998: 1, w0999: 2, w1000: 1]  # i64[1001]\n")


class Commands(LabelTest):
    def test_a_record_digests_the_texts(self):
        self.tally("snow", "fog", "snow")
        self.assertEqual(self.call("record p.fb d.csv").returncode, 0)
        digest = hashlib.sha256(b"i64[3]\n" + struct.pack("<6q", 1, 0, 1, 2, 3, 7) + b"fogsnow").hexdigest()
        self.assertIn(f"\ninput kind i64[3] sha256:{digest}\n\noutput", self.read("p.golden"))
        self.assertNotIn("changed", self.succeeds("test p.golden"))
        self.tally("sun", "fog", "sun")
        self.assertIn("input changed (kind), but the outputs are as recorded", self.succeeds("test p.golden"))

    def test_a_renamed_label_is_blamed_on_the_input(self):
        self.write("p.fb", 'input kind: labels[n] of k\nsnowy := count(kind == "snow")\noutput snowy\n')
        self.tally("snow", "fog")
        self.assertEqual(self.call("record p.fb d.csv").returncode, 0)
        self.tally("sun", "fog")
        done = self.call("test p.golden")
        self.assertEqual(done.returncode, 1)
        self.assertIn("input changed (kind)\n", done.stdout)

    def test_recorded_literals_stay_literals(self):
        self.write("p.fb", "input pick: labels\ninput day: date\noutput pick, day\n")
        self.assertEqual(self.call("record p.fb \"pick= it's a\\\\b.c \" day=2024-02-01").returncode, 0)
        self.write(" it's a\\b.c ", "pick\nother\n")
        self.assertNotIn("changed", self.succeeds("test p.golden"))

    def test_verify_bench_and_explain(self):
        self.write("p.fb", 'input day: date[n]\ninput kind: labels[n] of k\n'
                           'total := reduce(fn(a, b) := a - b, f64(day) * f64(kind == "a"))\noutput total\n')
        inputs = "kind=[a,a,a,a] day=[2024-01-01,2024-01-02,2024-01-03,2024-01-04] --backend"
        done = self.call(f"verify p.fb {inputs}s ref")
        self.assertEqual(done.returncode, 0)
        self.assertIn("warning[regrouping]", done.stderr)
        self.assertIn("seconds", json.loads(self.succeeds(f"bench p.fb {inputs} ref --format json")))
        self.assertRegex(self.succeeds("explain p.fb"),
                         r"(?s)input day +date\[n\] .*input kind +labels\[n\] of k .*length k +i64")

    def test_explain_names_the_source_that_is_not_blessed(self):
        self.write("p.fb", '@bless source a: labels[n] of k from "a.csv"\nsource b: labels[m] of k from "b.csv"\n'
                           "table := zeros(k)\noutput a, b, table\n")
        self.assertRegex(self.succeeds("explain p.fb"), r"(?s)source a [^\n]*reads an unblessed source\n"
                                                        r".*source b [^\n]*not blessed\n.* table +f64\[k\]")


if __name__ == "__main__":
    unittest.main()
