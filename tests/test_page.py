"""The paper's page, opened from its file in headless Chromium and worked as a reader would, against native runs.

$FLOATYBOAT_SCREENSHOT names a PNG file to write.
"""
import base64
import json
import os
import shutil
import socket
import struct
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.request
from fractions import Fraction
from pathlib import Path

from test_commands import BINARY, HANG_SECONDS, ROOT, CommandTest
from test_gpu import rough

PAGE = ROOT / "paper/page"
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--window-size=1280,900"]
HOME, RIGHT = "\ue011", "\ue014"
SUMS = ("input x: f64[n]\nexact serial := sum(x)\napprox chunked := sum(x)\nreplay tree := sum(x)\n"
        "truth := fsum(x)\noutput serial, chunked, tree, truth\n")


class Browser:
    """As much of WebDriver as these tests need."""

    def __init__(self, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.driver = subprocess.Popen(["chromedriver", f"--port={port}", "--silent"])
        self.address = f"http://127.0.0.1:{port}"
        self.until(self.is_listening)
        flags = [*FLAGS, f"--user-data-dir={folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
        self.address += "/session/" + self.ask("/session", {"capabilities": {"alwaysMatch": options}})["sessionId"]

    def ask(self, path, body=None, method=None):
        request = urllib.request.Request(self.address + path, None if body is None else json.dumps(body).encode(),
                                         method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=HANG_SECONDS) as reply:
            return json.load(reply)["value"]

    def is_listening(self):
        try:
            return self.ask("/status")["ready"]
        except urllib.error.URLError:
            return False

    def until(self, condition):
        deadline = time.monotonic() + HANG_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError
            time.sleep(0.05)

    def script(self, text, *arguments):
        return self.ask("/execute/sync", {"script": text, "args": arguments})

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def do(self, selector, action, **body):
        element, = self.ask("/element", {"using": "css selector", "value": selector}).values()
        self.ask(f"/element/{element}/{action}", body)

    def open(self, folder):
        self.ask("/url", {"url": (folder / "index.html").as_uri()})
        self.until(lambda: any(self.texts("#truth, #problem")))

    def type(self, text):
        self.do("#numbers", "clear")
        self.do("#numbers", "value", text=text)

    def slide(self, workers, lanes):
        for selector, count in ("#workers", workers), ("#lanes", lanes):
            self.do(selector, "value", text=HOME + RIGHT * (count - 1))

    def close(self):
        self.ask("", method="DELETE")
        self.driver.terminate()
        self.driver.wait()


class Page(CommandTest):
    @classmethod
    def setUpClass(cls):
        profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(profile.cleanup)
        cls.browser = Browser(profile.name)
        cls.addClassCleanup(cls.browser.close)

    def check_against_native(self, numbers, schedules):
        """Gives the chunked sums that were seen."""
        self.write("sums.fb", SUMS)
        self.browser.type(", ".join(map(repr, numbers)))
        seen = set()
        for workers, lanes in schedules:
            self.browser.slide(workers, lanes)
            native = json.loads(self.succeeds(f"run sums.fb 'x={numbers}' --backend ref --workers {workers} "
                                              f"--lanes {lanes} --format json"))
            wanted = ["0x" + struct.pack(">d", native[name]).hex() for name in ("serial", "chunked", "tree")]
            self.assertEqual(self.browser.texts(".bits"), wanted, (workers, lanes))
            self.assertEqual(float(self.browser.texts("#truth")[0]), native["truth"])
            seen.add(wanted[1])
        return seen

    def test_the_four_numbers(self):
        self.browser.open(PAGE)
        for workers, chunked in (1, "1"), (4, "1"), (2, "0"):
            self.browser.slide(workers, 1)
            self.assertEqual(self.browser.texts(".total, #truth"), ["2", "1", chunked, "0"])
        self.assertEqual(self.browser.texts("#tree li"), ["1e16 + 1 = 1e16 loses 1", "-1e16 + 1 = -1e16 loses 1"])
        self.assertEqual([len(self.browser.texts(f"#serial {part}")) for part in ("path", ".loss")], [3, 1])
        self.assertEqual(self.browser.script("return performance.getEntriesByType('resource')"
                                             ".filter((each) => !each.name.startsWith('file:')).length"), 0)

    def test_the_bits_are_the_native_ones_and_each_loss_is_true(self):
        self.browser.open(PAGE)
        numbers = rough(23).tolist()
        self.assertGreater(len(self.check_against_native(numbers, [(1, 1), (1, 4), (2, 8), (8, 2), (5, 1), (3, 3)])), 1)
        for name in "serial", "chunked", "tree":
            lines = [line.split() for line in self.browser.texts(f"#{name} li")]
            lost = Fraction(0)
            for a, _, b, _, total, verb, amount in lines:
                loss = Fraction(float(amount)) * (1 if verb == "loses" else -1)
                self.assertEqual(Fraction(float(a)) + Fraction(float(b)) - Fraction(float(total)), loss)
                lost += loss
            self.assertTrue(lines)
            total, = self.browser.texts(f"#{name} .total")
            self.assertEqual(Fraction(float(total)) + lost, sum(map(Fraction, numbers)))
        if path := os.environ.get("FLOATYBOAT_SCREENSHOT"):
            Path(path).write_bytes(base64.b64decode(self.browser.ask("/screenshot")))

    def test_what_is_typed_stays_text(self):
        self.browser.open(PAGE)
        for typed, problem in [("1 <img/src=x/onerror=document.title=1>", "“<img/src=x/onerror=document.title=1>”"),
                               ("1, 0x10", "Number 2"), ("1e999", "too large"), (" ", "Type some"), ("1 " * 33, "33")]:
            self.browser.type(typed)
            self.assertIn(problem, self.browser.texts("#problem")[0])
            self.assertEqual(self.browser.script("return [document.images.length, results.hidden]"), [0, True])
        self.browser.type("1e308 1e308 -1e308\n")
        self.assertEqual(self.browser.texts("#problem, #truth, #serial .total, #serial .lost"),
                         ["", "1e308", "inf", "overflows"])
        self.browser.do("button:nth-child(2)", "click")
        self.assertEqual(self.browser.texts("#serial .total"), ["0.9999999999999999"])

    def test_the_compiled_script_is_what_the_compiler_makes_today(self):
        """Its machine code may be older, so the fresh one is also run."""
        fresh = shutil.copytree(PAGE, self.folder / "page")
        subprocess.run([PAGE / "build", fresh / "compiled.js"], env=os.environ | {"FLOATYBOAT": str(BINARY)},
                       check=True)
        descriptions = []
        for folder in PAGE, fresh:
            self.browser.open(folder)
            descriptions.append((self.browser.script(
                "return floatyboat.load(Uint8Array.from(atob(BRACKETS_WASM), (letter) => letter.charCodeAt(0)))"
                ".then(({description}) => description.digest)"),
                (folder / "compiled.js").read_text().split("const BRACKETS_WASM")[0]))
        self.assertEqual(*descriptions, "run paper/page/build")
        self.check_against_native(rough(13).tolist(), [(3, 2)])


if __name__ == "__main__":
    unittest.main()
