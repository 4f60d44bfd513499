"""Tables from end to end: saved in seeded combinations of ways, piped, under another locale, and on a terminal."""
import csv
import datetime
import io
import json
import os
import pty
import random
import select
import subprocess
import time
import unittest

from test_commands import BINARY, HANG_SECONDS, CommandTest

PROGRAM = """input sold: date[n]
input shop: labels[n] of shops
input net_price: f64[n]
input units: i64[n]
output sold, shop, net_price, units
"""
SHOPS = ["Zürich", "Oslo, Norway", 'the "Deli"', "two\nlines", "a;b|c", "007", "NA", "5 €"]
MARKS = [("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("\u00a0", ","), ("'", ".")]
DATES = ["%Y-%m-%d", "%Y-%m-%dT08:30:00Z", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y 9:30 AM", "%d %b %Y",
         "%b %d, %Y", "%d-%b-%y", "%Y%m%d"]
TITLES = [[], [], [["Sales"]], [["Sales, north; 2024"], []], [["Shop", "all"], ["Exported", "2024-02-01"], []],
          [["# made by hand"]]]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
TABLES = int(os.environ.get("FLOATYBOAT_TABLES", 60))


def draw_rows(draw):
    """The last row shows the order of day and month."""
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(draw.randrange(2000)) for _ in range(draw.randrange(6))]
    return [(day, draw.choice(SHOPS), draw.randrange(-10**7, 10**9) // 10**draw.randrange(7) / 100,
             draw.randrange(10**draw.randrange(1, 9))) for day in [*days, datetime.date(2024, 3, 25)]]


def save(rows, draw):
    separator, (thousands, decimal), dates = draw.choice(",;\t|"), draw.choice(MARKS), draw.choice(DATES)
    marks, order, pad = str.maketrans({",": thousands, ".": decimal}), draw.sample(range(4), 4), draw.choice(["", " "])
    table = [["Sold", "Shop", "Net price (€)", "Units"]]
    table += [[day.strftime(dates), shop, f"{price:,.2f}".translate(marks), f"{units:,}".translate(marks)]
              for day, shop, price, units in rows]
    extra = [""] * draw.randrange(2)
    table = [[pad + row[i] + pad for i in order] + extra for row in table]
    if draw.random() < 0.3:
        table.insert(draw.randrange(1, len(table) + 1), draw.choice([[], [""] * len(table[0])]))
    width = draw.choice([0, len(table[0])])
    table = [row + [""] * (width - len(row)) for row in draw.choice(TITLES)] + table

    text = io.StringIO()
    if draw.random() < 0.1:
        text.write(f"sep={separator}\n")
    quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(table)
    return text.getvalue().replace("\n", draw.choice(["\n", "\r\n", "\r"])).encode(draw.choice(ENCODINGS))


class Tables(CommandTest):
    def test_any_way_of_saving_gives_the_same_values(self):
        self.write("p.fb", PROGRAM)
        for seed in range(TABLES):
            draw = random.Random(seed)
            rows = draw_rows(draw)
            content = save(rows, draw)
            self.write("t.csv", content)
            days, shops, prices, units = zip(*rows)
            numbering = sorted(set(shops), key=str.encode)
            wanted = {"sold": [(day - datetime.date(1970, 1, 1)).days for day in days],
                      "shop": [numbering.index(shop) for shop in shops], "net_price": [*prices], "units": [*units]}
            with self.subTest(seed=seed, content=content):
                self.assertEqual(json.loads(self.succeeds("run p.fb t.csv --backend ref --format json")), wanted)

    def test_the_last_line_of_a_pipe_settles_the_first(self):
        self.write("p.fb", "input day: date[n]\ninput x: f64[n]\nfirst := day[0]\ns := sum(x)\noutput first, s\n")
        start = "day\tx\n" + "2/1/1970\t1.500\n" * 50_000
        for last, wanted in [("13/1/1970\t0,5", "first = 1\ns = 75000000.5\n"),
                             ("1/13/1970\t0.5", "first = 31\ns = 75000.5\n")]:
            self.assertEqual(self.succeeds("run p.fb -", stdin=start + last), wanted)
        self.fails("run p.fb -", 3, "<stdin>:2: error: column `day`: `2/1/1970` could have", "help: ", stdin=start)

    def test_an_ascii_locale_and_a_time_zone_change_nothing(self):
        self.write("p.fb", 'input d: date[n]\ninput k: labels[n] of m\nhit := k == "é"\noutput d, hit\n')
        self.write("t.csv", "d;k\n2 Jan 1970 00:00;é\n".encode("latin-1"))
        for environment in [{"LC_ALL": "C", "TZ": "XXX-14"}, {"LC_ALL": "C.UTF-8", "TZ": "XXX+12"}]:
            self.assertEqual(self.succeeds("run p.fb t.csv", environment=environment), "d = [1]\nhit = [true]\n")


class Progress(CommandTest):
    def start(self, stderr):
        self.write("p.fb", "input x: f64[n]\ntop := max(x)\noutput top\n")
        process = subprocess.Popen([BINARY, "run", "p.fb", "x=-"], cwd=self.folder, stdin=subprocess.PIPE, bufsize=0,
                                   stdout=subprocess.PIPE, stderr=stderr, env=os.environ | {"TERM": "xterm"})
        self.addCleanup(process.kill)
        return process

    def test_a_slow_read_shows_on_a_terminal_only_and_is_erased(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        # The piped run is fed from before the other starts until that shows progress, so it is as slow.
        piped = self.start(subprocess.PIPE)
        piped.stdin.write(b"1\n" * 100_000)
        watched = self.start(terminal)
        os.close(terminal)
        deadline = time.monotonic() + HANG_SECONDS
        while not select.select([screen], [], [], 0.05)[0] and time.monotonic() < deadline:
            for process in (piped, watched):
                process.stdin.write(b"1\n")
        self.assertEqual(piped.communicate(b"2\n"), (b"top = 2.0\n", b""))
        self.assertEqual(watched.communicate(b"oops\n")[0], b"")

        shown = b""
        while b"is not a number" not in shown:
            shown += os.read(screen, 4096)
        self.assertRegex(shown.decode(), r"^(\rreading <stdin>: 0 MB)+\r {21}\r<stdin>:\d+: error: ")


if __name__ == "__main__":
    unittest.main()
