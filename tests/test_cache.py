"""The cache of compiled code, through the command."""
import fcntl
import hashlib
import json
import os
import platform
import unittest
from concurrent.futures import ThreadPoolExecutor

from test_commands import CommandTest

BLOCK = 4096


class CacheTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"

    def call(self, line, environment=None, **more):
        settings = {"FLOATYBOAT_CACHE": str(self.cache), "FLOATYBOAT_CACHE_SIZE": ""}
        return super().call(line, environment=settings | (environment or {}), **more)

    def entries(self):
        return set(self.cache.glob("?" * 64 + ".fbcache"))

    def scale(self, factor, size=""):
        """Runs a program of its own for each factor, and gives the entries that are new."""
        before = self.entries()
        self.write(f"{factor}.fb", f"input x: i64\ny := x * {factor}\noutput y\n")
        got = self.succeeds(f"run {factor}.fb x=2", environment={"FLOATYBOAT_CACHE_SIZE": size})
        self.assertEqual(got, f"y = {2 * factor}\n")
        return list(self.entries() - before)

    def plant(self, entry, other):
        """Makes a sound entry with the other's code, so that the output shows whether it was loaded."""
        code = other.read_bytes()[64:]
        entry.write_bytes(hashlib.sha256(entry.stem.encode() + code).hexdigest().encode() + code)

    def test_a_second_run_loads_the_entry(self):
        [three], [five] = self.scale(3), self.scale(5)
        self.assertEqual((self.cache.stat().st_mode & 0o777, three.stat().st_mode & 0o777), (0o700, 0o600))
        self.plant(three, five)
        self.assertEqual(self.succeeds("run 3.fb x=2 --workers 3"), "y = 10\n")
        self.assertEqual(self.succeeds("run 3.fb x=2", environment={"FLOATYBOAT_CACHE_SIZE": "0"}), "y = 6\n")

    def test_verify_still_compares(self):
        [three], [five] = self.scale(3), self.scale(5)
        self.succeeds("verify 3.fb x=2")
        self.plant(three, five)
        self.assertEqual(self.call("verify 3.fb x=2").returncode, 1)

    def test_an_edited_import_is_compiled_again(self):
        self.write("main.fb", 'import "part.fb"\ninput x: f64\ny := f(x)\noutput y\n')
        for body, wanted in [("x * 0.0", "0.0"), ("x * -0.0", "-0.0"), ("x * 1.0000000000000002", "1.0000000000000002"),
                             ("x * 1.0", "1.0"), ("x * 0.0", "0.0")]:
            self.write("part.fb", f"fn f(x) := {body}\n")
            os.utime(self.folder / "part.fb", (0, 0))
            self.assertEqual(self.succeeds("run main.fb x=1"), f"y = {wanted}\n")
        self.assertEqual(len(self.entries()), 4)

    def test_an_option_that_changes_the_code_changes_the_key(self):
        for _ in range(2):
            self.assertEqual(self.succeeds("run free.fb --require exact"), "s = 1.0\n")
            self.assertEqual(self.succeeds("run free.fb --require replay"), "s = 0.0\n")
        self.assertEqual(len(self.entries()), 2)

    @unittest.skipUnless(platform.machine() == "x86_64", "names x86 processors")
    def test_processors_of_one_vector_width_do_not_share_code(self):
        for cpu in ["x86-64", "k8", "x86-64-v2", "x86-64"]:
            self.succeeds(f"run free.fb --cpu {cpu}")
        self.assertEqual(len(self.entries()), 3)

    def test_names_and_places_are_never_stale(self):
        for name, blanks in [("one", 0), ("two", 3)]:
            self.write(f"{name}.fb", "\n" * blanks + f"input x: f64[n]\n{name} := x[1]\noutput {name}\n")
            self.assertEqual(self.succeeds(f"run {name}.fb x=[1,2]"), f"{name} = 2.0\n")
            self.fails(f"run {name}.fb x=[1]", 4, f"{name}.fb:{blanks + 2}:")

    def test_a_damaged_entry_is_rebuilt(self):
        [three], [five] = self.scale(3), self.scale(5)
        good = three.read_bytes()
        for damaged in [b"", good[:40], good[:-1], good + b"\0", good[:200] + bytes([good[200] ^ 1]) + good[201:],
                        bytes(len(good)), five.read_bytes()]:
            three.write_bytes(damaged)
            self.scale(3)
            self.assertEqual(three.read_bytes(), good)
        three.unlink()
        os.mkfifo(three)
        self.scale(3)
        self.assertEqual(three.read_bytes(), good)

    def test_code_that_others_could_have_written_is_not_loaded(self):
        [three], [five] = self.scale(3), self.scale(5)
        changes = [lambda path, mode=mode: path.chmod(mode) for mode in [0o720, 0o702]]
        if os.geteuid() == 0:
            changes.append(lambda path: os.chown(path, 12345, -1))
        for change in changes:
            for path in [self.cache, three]:
                self.plant(three, five)
                change(path)
                self.scale(3)
                if path == self.cache:
                    self.assertEqual(self.scale(7), [])
                    self.fails("cache", 3, str(self.cache), "user")
                os.chown(path, os.geteuid(), -1)
                path.chmod(0o700)

    def test_an_unusable_folder_only_slows_a_run(self):
        self.cache = self.folder / "free.fb" / "cache"
        self.assertEqual(self.scale(3), [])
        self.fails("cache", 3, "Not a directory")

    def test_the_least_recently_used_go_first(self):
        paths = [self.scale(factor)[0] for factor in range(3, 7)]
        self.assertLessEqual(max(path.stat().st_size for path in paths), BLOCK)
        for age, path in enumerate(paths):
            os.utime(path, (age, age))
        self.scale(3)
        self.scale(7, "16K")
        self.assertEqual([path.exists() for path in paths], [True, False, True, True])
        self.assertEqual(len(self.entries()), 4)

    def test_the_bound_holds_without_the_ledger(self):
        for factor, ledger in enumerate([b"", b"-5", b"0" * 17 + b"x", b"9" * 18], 3):
            self.scale(factor, "8K")
            (self.cache / "ledger.fbcache").write_bytes(ledger)
            self.assertIn(len(self.entries()), [1, 2])

    def test_an_entry_larger_than_the_bound_is_not_kept(self):
        self.scale(3, "100")
        self.assertEqual(self.entries(), set())

    def test_many_at_once(self):
        for factor in range(3, 11):
            self.write(f"{factor}.fb", f"input x: i64\ny := x * {factor}\noutput y\n")
        factors = [3 + i // 2 % 8 for i in range(32)]
        small = {"FLOATYBOAT_CACHE_SIZE": "16K"}
        with ThreadPoolExecutor(8) as pool:
            got = list(pool.map(lambda factor: self.succeeds(f"run {factor}.fb x=1", environment=small), factors))
        self.assertEqual(got, [f"y = {factor}\n" for factor in factors])
        self.assertIn(len(self.entries()), range(1, 5))
        self.assertEqual(set(self.cache.iterdir()), {*self.entries(), self.cache / "ledger.fbcache"})

    def test_a_killed_or_suspended_writer_holds_nobody_up(self):
        self.scale(3)
        self.write("cache/incoming.fbcache", "half an entr")
        with open(self.cache / "ledger.fbcache") as ledger:
            fcntl.flock(ledger, fcntl.LOCK_EX)
            self.assertEqual(self.scale(5), [])
        self.assertEqual(len(self.scale(5)), 1)
        self.assertFalse((self.cache / "incoming.fbcache").exists())

    def test_the_command_shows_and_clears_only_its_own_files(self):
        self.scale(3), self.scale(5)
        others = ["notes.fbcache", "a" * 64, "b" * 64 + ".fbcache.old"]
        for name in others:
            self.write(f"cache/{name}", "mine")
        self.assertEqual(self.succeeds("cache"),
                         f"folder:  {self.cache}\nentries: 2\nsize:    8 KiB\nlimit:   512 MiB\n")
        self.assertIn("entries: 0\n", self.succeeds("cache --clear"))
        self.assertEqual({path.name for path in self.cache.iterdir()}, {*others, "ledger.fbcache"})
        self.fails("cache clear", 3, "--clear")

    def test_the_folder_follows_the_environment(self):
        home = {"FLOATYBOAT_CACHE": "", "HOME": str(self.folder)}
        for shared, wanted in [(str(self.folder / "x/y"), "x/y/floatyboat"), ("relative", ".cache/floatyboat")]:
            self.cache = self.folder / wanted
            self.succeeds("run free.fb", environment=home | {"XDG_CACHE_HOME": shared})
            self.assertEqual(len(self.entries()), 1)
        nowhere = home | {"HOME": "", "XDG_CACHE_HOME": ""}
        self.assertIn("s", json.loads(self.succeeds("run free.fb --format json", environment=nowhere)))
        self.fails("cache", 3, "HOME", environment=nowhere)

    def test_a_bad_size_is_refused(self):
        for size in ["-1", "1.5G", "2GB", "G", "off", "9" * 30, "9999999G"]:
            self.fails("run free.fb", 3, "FLOATYBOAT_CACHE_SIZE", size, environment={"FLOATYBOAT_CACHE_SIZE": size})
        self.assertIn("limit:   2 GiB", self.succeeds("cache", environment={"FLOATYBOAT_CACHE_SIZE": "2G"}))
