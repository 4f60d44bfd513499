"""Runs the manual's examples, follows its links, and checks that it leaves nothing out. $FLOATYBOAT names the command.

A page's fenced blocks are taken from the top, in a fresh folder with copies of examples/ and lib/. The tag says how:

  floatyboat   A program, which `check` must accept. If a comment starts with a number, as in `s := sum(x)  # 1.0: why`,
               it is run too, and that name must be printed with that value.
  sh           Commands, which must succeed.
  console      Each `$ COMMAND` must print the lines below it.
  python, js   A script, which must succeed. The comment after a `print` or `console.log` is what that prints.
  text, json   Directly after an `sh` block, what that prints.

In what is printed, `...` stands for anything. Where it is used, and in JSON, the width of spaces does not count.
Comments of the form <!-- KEY: VALUE -->, on the lines just above a block, say the rest:

  given: CODE        A line that goes before the program, such as the inputs of a fragment.
  before: COMMAND    Is run first, to make a file that the reader need not see.
  file: NAME         The block is saved under that name. A later command must use it.
  status: N          The exit status, if it is not 0. In a transcript, that of the last command.
  output of: COMMAND The block is what this prints.
  from: PATH         The block is an excerpt of that file, which has tests of its own.
  tested by: PATH    That script or test does the same, and it would cost too much to do again.
  not run: REASON    It cannot be run here.

A block that none of these covers fails.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from dataclasses import dataclass
from pathlib import Path

from test_commands import BINARY, HANG_SECONDS, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "paper/README.md"]
KEYS = {"given", "before", "file", "status", "output of", "from", "tested by", "not run"}
BLOCK = re.compile(r"((?:^ *<!-- .* -->\n)*)^( *)(```+|~~~+)(.*)\n((?s:.*?))^\2\3$", re.M)
ELLIPSIS = re.compile(r"(?<!:= )\.\.\.")  # a remedy has `:= ...` of its own
ENVIRONMENT = {
    "FLOATYBOAT": str(BINARY), "FLOATYBOAT_WORKERS": "2", "PYTHONPATH": str(ROOT / "python"),
    "PYTHONDONTWRITEBYTECODE": "1", "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
}


@dataclass
class Block:
    line: int
    tag: str
    text: str
    notes: list
    prints: str | None = None

    def every(self, key):
        return [value for name, value in self.notes if name == key]

    def note(self, key, otherwise=None):
        return next(iter(self.every(key)), otherwise)


def blocks_of(page):
    blocks, end = [], 0
    for match in BLOCK.finditer(page):
        notes = [note.partition(": ")[::2] for note in re.findall(r"<!-- (.*) -->", match[1])]
        block = Block(page.count("\n", 0, match.start(3)) + 1, match[4], textwrap.dedent(match[5]), notes)
        follows_commands = blocks and blocks[-1].tag == "sh" and not page[end:match.start()].strip()
        if follows_commands and block.tag in ("text", "json") and not notes and blocks[-1].prints is None:
            blocks[-1].prints = block.text
        else:
            blocks.append(block)
        end = match.end()
    return blocks


def is_shown_by(printed, shown, tag="text"):
    if tag == "json":
        printed, shown = (re.sub(r'\s*("(?:\\.|[^"\\])*"|\S)\s*', r"\1", text) for text in (printed, shown))
    elif ELLIPSIS.search(shown):
        printed, shown = (re.sub(" +", " ", text) for text in (printed, shown))
    pattern = ".*".join(map(re.escape, ELLIPSIS.split(shown)))
    return bool(re.fullmatch(pattern.replace("\n.*\\\n", "\n(.*\n)?"), printed, re.S))  # a line of ... may be none


class Reader(unittest.TestCase):
    """Does what a page says."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "page"
        for name in ("examples", "lib"):
            shutil.copytree(ROOT / name, self.folder / name)
        tools = self.folder.with_name("bin")
        tools.mkdir()
        (tools / "floatyboat").symlink_to(BINARY)
        (tools / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        # The real one would build first. scripts/check-install tests that.
        (self.folder / "scripts").mkdir()
        (self.folder / "scripts/run").write_text('#!/bin/sh\nexec floatyboat run "$@"\n')
        for script in (tools / "python3", self.folder / "scripts/run"):
            script.chmod(0o755)
        self.environment = os.environ | ENVIRONMENT | {"PATH": f"{tools}:{os.environ['PATH']}"}

    def shell(self, commands, status=0, shown=None, tag="text"):
        done = subprocess.run(["bash", "-ec", commands], cwd=self.folder, env=self.environment, encoding="utf-8",
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              timeout=HANG_SECONDS)
        self.assertEqual(done.returncode, status, f"the status of\n{commands}\nwhich printed\n{done.stdout}")
        if shown is not None and not is_shown_by(done.stdout, shown, tag):
            self.fail(f"{commands}\nprinted\n{done.stdout}and not\n{shown}")
        return done.stdout

    def follow(self, page):
        blocks = blocks_of(page)
        for position, block in enumerate(blocks):
            try:
                self.follow_block(block, blocks[position + 1:])
            except AssertionError as failure:
                raise AssertionError(f"the block on line {block.line}: {failure}") from None

    def follow_block(self, block, later):
        for key, value in block.notes:
            self.assertTrue(key in KEYS and value, f"`{key}` is not a key with a value")
        if block.note("not run"):
            return
        if path := block.note("tested by"):
            return self.assertTrue((ROOT / path).is_file(), f"there is no {path}")
        if path := block.note("from"):
            lines = [[line.strip() for line in text.splitlines()] for text in (block.text, (ROOT / path).read_text())]
            return self.assertIn(*("\n".join(["", *each, ""]) for each in lines))

        for command in block.every("before"):
            self.shell(command)
        status = int(block.note("status", 0))
        code = "".join(f"{line}\n" for line in block.every("given")) + block.text
        name = block.note("file", f"sample.{block.tag}")
        (self.folder / name).write_text(code)
        if block.note("file"):
            uses = [text for other in later if not other.note("not run") and not other.note("tested by")
                    for text in [other.text * (other.tag in ("sh", "console")), *other.every("output of")]]
            self.assertIn(name, "\n".join(uses), "no later command uses the file")

        if command := block.note("output of"):
            self.shell(command, status, block.text, block.tag)
        elif block.tag == "floatyboat":
            self.follow_program(name, code, status)
        elif block.tag == "sh":
            self.shell(code, status, block.prints)
        elif block.tag == "console":
            self.assertTrue(code.startswith("$ "), "a transcript starts with a command")
            steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M)
            for number, (command, shown) in enumerate(steps, 1):
                self.shell(command, status if number == len(steps) else 0, shown)
        elif block.tag in ("python", "js"):
            stated = re.findall(r"^\s*(?:print|console\.log)\(.*  (?:#|//) (.*\n)", code, re.M)
            self.shell(f"{'node' if block.tag == 'js' else 'python3'} {name}", status, "".join(stated))
        else:
            self.assertTrue(block.note("file"), "nothing says how it is checked; see tests/test_docs.py")

    def follow_program(self, name, code, status):
        self.assertNotRegex(self.shell(f"floatyboat check {name}", status), r"warning\[(?!unused)")
        if stated := re.findall(r"(\w+) *:=.*# (-?\d[\d.e+-]*)(?::|$)", code, re.M):
            printed = self.shell(f"floatyboat run {name}").splitlines()
            for value in stated:
                self.assertIn(" = ".join(value), printed)


class Examples(Reader):
    """Has a test for each page with a block."""


for _page in PAGES:
    if blocks_of(_page.read_text()):
        _name = re.sub(r"\W", "_", str(_page.relative_to(ROOT).with_suffix(""))).lower()
        setattr(Examples, f"test_{_name}", lambda self, page=_page: self.follow(page.read_text()))


class TheRule(Reader):
    def test_a_wrong_or_unmarked_block_fails(self):
        for page, complaint in [
            ("```\nx := 1\n```", "nothing says"),
            ("- Item\n\n  ~~~yaml\n  a: 1\n  ~~~", "nothing says"),
            ("<!-- not run -->\n```sh\ntrue\n```", "not a key"),
            ("<!-- tested by: nothing.py -->\n```sh\ntrue\n```", "there is no"),
            ("<!-- file: a.c -->\n```c\nint a;\n```", "no later command"),
            ("<!-- from: examples/c/main.c -->\n```c\nint absent;\n```", "not found"),
            ("```floatyboat\nx := y\n```", "the status"),
            ("```floatyboat\nx := 1.25  # 1.2: nearly\noutput x\n```", "not found"),
            ("```sh\nfalse\ntrue\n```", "the status"),
            ("```sh\necho 10\n```\n```text\n1\n```", "and not"),
            ("```console\n$ echo 1\n$ true\n```", "and not"),
            ("<!-- output of: echo '[\"a b\"]' -->\n```json\n[\"ab\"]\n```", "and not"),
            ("```python\nprint(1)  # 2\n```", "and not"),
        ]:
            with self.subTest(page), self.assertRaisesRegex(AssertionError, complaint):
                self.follow(page)


def prose(path):
    return re.sub(r"<!--.*?-->", "", BLOCK.sub("", path.read_text()))


def sections(path):
    """The text under each heading, its subsections included, by the anchor that GitHub gives it."""
    text, found = prose(path), {}
    for heading in re.finditer(r"^(#+) (.*)\n", text, re.M):
        anchor = first = re.sub(r"[^\w\- ]", "", heading[2].lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{first}-{repeats}"
        found[anchor] = re.split(rf"(?m)^#{{1,{len(heading[1])}}} ", text[heading.end():])[0]
    return found


def links(path):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(path)))
    return [target for target in targets if not re.match("https?:", target)]


def resolve(page, link):
    path, _, anchor = link.partition("#")
    return (page.parent / path).resolve() if path else page, anchor


class Links(unittest.TestCase):
    def test_each_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for link in links(page):
                with self.subTest(page=page.name, link=link):
                    path, anchor = resolve(page, link)
                    self.assertTrue(path.exists())
                    if anchor:
                        self.assertIn(anchor, list(sections(path)))

    def test_the_readme_lists_every_page(self):
        table = re.findall(r"^\| \[.*?\]\((.*?)\)", sections(PAGES[0])["manual"], re.M)
        self.assertCountEqual([ROOT / link for link in table], PAGES[1:])

    def test_every_fence_is_closed(self):
        for page in PAGES:
            self.assertNotRegex(prose(page), "```|~~~", page.name)


def help_of(*command):
    return subprocess.run([BINARY, *command, "--help"], capture_output=True, text=True, check=True).stdout


def product_source():
    folders = ["codegen", "driver", "frontend", "ir", "runtime", "support", "typecheck", "python/floatyboat"]
    return "".join(path.read_text() for folder in folders for path in (ROOT / folder).rglob("*")
                   if path.suffix in (".c", ".h", ".py"))


class Reference(unittest.TestCase):
    COMMANDS = ROOT / "docs/commands.md"

    def mentions(self, text, names, sample):
        """`sample` is one of the names, and shows that they were found."""
        self.assertIn(sample, names)
        spans = " ".join(re.findall(r"`([^`\n]+)`", text))
        self.assertEqual([name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", spans)], [])

    def test_every_command_and_option_and_no_other(self):
        listed = dict(re.findall(r"^\| \[`(\w+)[^`]*`\]\((.*?)\)", prose(self.COMMANDS).split("\n## ")[0], re.M))
        self.assertCountEqual(listed, re.findall(r"^  ([a-z]+)  ", help_of(), re.M))
        for command, link in listed.items():
            with self.subTest(command):
                path, anchor = resolve(self.COMMANDS, link)
                text = sections(path)[anchor] if anchor else prose(path)
                options = set(re.findall(r"^  (-o|--[a-z]+)", help_of(command), re.M))
                rows = "".join(re.findall(r"(?m)^\| Option \|.*\n((?:\|.*\n)*)", text))
                tabled = re.findall(r"`(-o|--[a-z]+)", " ".join(re.findall(r"(?m)^\| (.*?) \|", rows)))
                self.assertLessEqual(set(tabled), options)
                self.assertLessEqual(options, set(re.findall(r"(?<![\w-])(-o|--[a-z]+)", text)))

    def test_every_library_function(self):
        table = re.search(r"Builtin BUILTINS\[\] = \{(.*?)\n\};", product_source(), re.S)[1]
        prelude = "".join(path.read_text() for path in ROOT.glob("prelude/*.fb"))
        library = prose(ROOT / "docs/library.md")
        self.mentions(library, re.findall(r'^ *\{"([a-z]\w*)"', table, re.M), "sum")
        self.mentions(library, re.findall(r"^(?:fn )?([a-z]\w*)(?:\(| :=)", prelude, re.M), "median")
        optimisers = "".join(path.read_text() for path in ROOT.glob("lib/*.fb"))
        self.mentions(prose(ROOT / "docs/training.md"), re.findall(r"^fn ([a-z]\w*)", optimisers, re.M), "adam")

    def test_every_environment_variable(self):
        read = re.findall(r'(?:getenv|setting|command_line_from|environ\.get)\("([A-Z_]+)"', product_source())
        self.mentions(sections(self.COMMANDS)["environment"], set(read), "FLOATYBOAT_WORKERS")

    def test_every_field_of_the_report(self):
        writer = next(text for path in ROOT.glob("runtime/**/*.c") if r'\"host_kernels\"' in (text := path.read_text()))
        self.mentions(sections(self.COMMANDS)["the-report"], re.findall(r'\\"(\w+)\\":', writer), "seconds")


if __name__ == "__main__":
    unittest.main()
