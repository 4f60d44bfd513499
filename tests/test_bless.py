"""Sources and `floatyboat bless`, from end to end. The digests that are expected come from hashlib."""
import hashlib
import os
import threading
import unittest

from test_commands import CommandTest, npy

FOUR = b"v\n1e16\n1\n-1e16\n1\n"
SOURCE = 'source x: f64[n] from "four.csv:v"'
REST = "\nexact e := sum(x)\noutput e\n"


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def blessing(content):
    return f'@bless("{digest(content)}")'


class SourceTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("four.csv", FOUR)

    def bless(self, path="p.fb"):
        """Gives standard error."""
        done = self.call(f"bless {path}")
        self.assertEqual((done.returncode, done.stdout), (0, ""), done.stderr)
        return done.stderr

    def feed_once(self, name, content):
        """A second reader of this pipe would wait for ever."""
        os.mkfifo(self.folder / name)
        threading.Thread(target=self.write, args=(name, content), daemon=True).start()


class Bless(SourceTest):
    def rewrites(self, before, after):
        self.write("p.fb", before)
        self.bless()
        self.assertEqual((self.folder / "p.fb").read_bytes().decode(), after.replace("@@", blessing(FOUR)))

    def test_from_rejected_to_pinned_to_changed_and_back(self):
        self.write("p.fb", SOURCE + REST)
        self.fails("run p.fb", 1, "error[ungrounded]", "floatyboat bless")
        self.assertEqual(self.bless(), f"p.fb: blessed `x` as {digest(FOUR)}\n")
        self.assertEqual(self.succeeds("run p.fb"), "e = 1.0\n")

        changed = FOUR + b"2\n"
        self.write("four.csv", changed)
        self.succeeds("check p.fb")
        self.fails("run p.fb", 4, "p.fb:2:8: error[digest]: four.csv ", f"file has {digest(changed)}",
                   f"`@bless` has {digest(FOUR)}", "`floatyboat bless p.fb`")
        self.assertIn("in place of its old digest", self.bless())
        self.assertEqual(self.succeeds("run p.fb"), "e = 3.0\n")

    def test_a_new_blessing_follows_the_layout(self):
        for before, after in [
            (f"# é @bless\n\t {SOURCE}  # why\n", f"# é @bless\n\t @@\n\t {SOURCE}  # why\n"),
            (f"\ufeff{SOURCE}\r\n# end", f"\ufeff@@\r\n{SOURCE}\r\n# end"),
            (f"k := 1\r\n{SOURCE}", f"k := 1\r\n@@\r\n{SOURCE}"),
            (f"k := 1; {SOURCE}", f"k := 1; @@ {SOURCE}"),
        ]:
            with self.subTest(before):
                self.rewrites(before, after)

    def test_a_bare_blessing_and_a_placeholder_are_filled_in(self):
        for before in ["@bless", '@bless("")', '@bless("sha256:TODO")', '@bless("a \\") b")', blessing(b"old")]:
            with self.subTest(before):
                self.rewrites(f"{before} # agreed\n\n{SOURCE}", f"@@ # agreed\n\n{SOURCE}")

    def test_only_the_string_is_replaced(self):
        layout = '@bless ( # not "this"\n  "{}"\n) ' + SOURCE
        self.rewrites(layout.format("old"), layout.format(digest(FOUR)))

    def test_each_source_gets_its_own_file(self):
        self.write("sub/x.npy", npy(1, 2))
        first, second = 'source a: f64[k] from "x.npy"\n', 'source x: f64[n] from "../four.csv:v"\n'
        self.write("sub/p.fb", first + second)
        self.bless("sub/p.fb")
        self.assertEqual(self.read("sub/p.fb"), f"{blessing(npy(1, 2))}\n{first}{blessing(FOUR)}\n{second}")

    def test_a_current_program_is_not_written(self):
        self.write("p.fb", f'@bless("sha256:{digest(FOUR)[7:].upper()}") {SOURCE}')
        before = (self.folder / "p.fb").stat()
        self.assertIn("`x` is already blessed", self.bless())
        self.assertEqual((self.folder / "p.fb").stat().st_ino, before.st_ino)
        self.assertIn("no `source`", self.bless("free.fb"))

    def test_permissions_and_links_stay(self):
        self.write("real.fb", SOURCE)
        (self.folder / "real.fb").chmod(0o750)
        (self.folder / "p.fb").symlink_to("real.fb")
        self.bless()
        self.assertTrue((self.folder / "p.fb").is_symlink())
        self.assertIn(digest(FOUR), self.read("real.fb"))
        self.assertEqual((self.folder / "real.fb").stat().st_mode & 0o777, 0o750)

    def test_a_failure_changes_nothing(self):
        for rest, status, text in [
            ('source y: f64[k] from "absent.csv"', 3, "p.fb:2:8: error[source]: absent.csv: cannot open"),
            ('source y: f64[k] from ""', 3, "the path is empty"),
            ('source y: f64[k] from "."', 3, "Is a directory"),
            ('source y: f64[k] from "/dev/null"', 3, "this is a device"),
            ("y := (", 2, "error[syntax]"),
        ]:
            with self.subTest(rest):
                self.write("p.fb", f"{SOURCE}\n{rest}")
                self.assertNotIn("blessed", self.fails("bless p.fb", status, text))
                self.assertEqual(self.read("p.fb"), f"{SOURCE}\n{rest}")

    def test_usage(self):
        self.fails("bless absent.fb", 3, "cannot read absent.fb")
        self.fails("bless .", 3, "not a regular file")
        self.fails("bless free.fb four.csv", 3, "one program")


class Reading(SourceTest):
    def test_a_pipe_is_read_once_for_its_digest_and_all_its_sources(self):
        table = b"x,y\n" + b"1,2\n" * 100_000
        for name, first in [("pinned", blessing(table)), ("bare", "@bless")]:
            with self.subTest(name):
                self.feed_once(name, table)
                self.write("p.fb", f'@bless source x: i64[n] from "{name}"\n{first} source y: i64[n] from "./{name}"\n'
                           "exact e := sum(x + y)\noutput e\n")
                self.assertEqual(self.succeeds("run p.fb"), "e = 300000\n")

    def test_a_pinned_array_is_not_mapped(self):
        """The second source holds the run back until the first file has been rewritten in place."""
        content = npy(*[1] * 50_000)
        self.write("x.npy", content)
        os.mkfifo(self.folder / "gate")

        def rewrite():
            with open(self.folder / "gate", "wb") as gate, open(self.folder / "x.npy", "r+b") as file:
                file.write(npy(*[2] * 50_000))
                file.flush()
                gate.write(b"0\n")

        threading.Thread(target=rewrite, daemon=True).start()
        self.write("p.fb", f'{blessing(content)} source x: f64[n] from "x.npy"\nsource g: i64 from "gate"' + REST)
        self.assertEqual(self.succeeds("run p.fb"), "e = 50000.0\n")
        self.assertNotEqual((self.folder / "x.npy").read_bytes(), content)

    def test_a_file_with_the_right_digest_may_still_be_unfit(self):
        for content, text in [(npy(1, 2)[:-1], "truncated"), (b"", "the file is empty"), (b"v\n1\nn.a.\n", "d:3: ")]:
            with self.subTest(text):
                self.write("d", content)
                self.write("p.fb", f'{blessing(content)}\nsource x: f64[n] from "d"' + REST)
                self.fails("run p.fb", 3, "p.fb:2:8: error[source]: d", text)
                self.write("d", content + b"\0")
                self.fails("run p.fb", 4, "error[digest]")

    def test_a_remedy_is_a_path_as_the_program_would_spell_it(self):
        self.write("sub/t.csv", "price,size\n1,2\n")
        for path, remedy in [("t.csv:pirce", '`from "t.csv:price"`'), ("t.csv", '`from "t.csv:COLUMN"`')]:
            self.write("sub/p.fb", f'source x: f64[n] from "{path}"\noutput x\n')
            self.fails("run sub/p.fb", 3, "sub/p.fb:1:8: error[source]: sub/t.csv: ", "source `x`", remedy)

    def test_a_dash_is_a_file(self):
        self.write("p.fb", 'source x: f64[n] from "-"\noutput x\n')
        self.fails("run p.fb", 3, "./-: cannot open", stdin="1\n")

    def test_a_path_stays_on_its_line(self):
        self.write("p.fb", 'source x: f64[n] from "a\\nb.csv"\noutput x\n')
        self.fails("run p.fb", 3, "error[source]: a\\nb.csv: cannot open")

    def test_arguments_pass_sources_by(self):
        self.write("p.fb", 'source v: f64[n] from "four.csv"\ninput y: f64[k]\nfirst := v[0] + y[0]\noutput first\n')
        self.write("t.csv", "v,y\n7,2\n")
        self.write("y.npy", npy(2))
        for argument in ["t.csv", "y.npy"]:
            self.assertEqual(self.succeeds(f"run p.fb {argument}"), "first = 1.0000000000000002e+16\n")
        self.fails("run p.fb y.npy v=t.csv:v", 3, "`v` is a source", "p.fb:1:8")
        self.fails("run p.fb other=1", 3, "the program takes `y`\n")


if __name__ == "__main__":
    unittest.main()
