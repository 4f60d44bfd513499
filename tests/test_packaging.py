"""The man page and the bash completion say what --help says. scripts/check-install tries the packages themselves."""
import re
import subprocess

from test_commands import BINARY, ROOT, CommandTest


class PackagingTest(CommandTest):
    def commands(self):
        names = re.findall(r"^  ([a-z]+)  ", self.succeeds("--help"), re.MULTILINE)
        self.assertLessEqual({"run", "emit", "cache"}, set(names))
        return names

    def complete(self, *words):
        script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); word=${COMP_WORDS[-1]};'
                  '_floatyboat "$1" "${word#=}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
        done = subprocess.run(["bash", "-c", script, "bash", ROOT / "packaging/completion.bash", BINARY, *words],
                              capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        return done.stdout.split()

    def test_the_man_page_holds_every_line_of_help(self):
        roff = subprocess.run([ROOT / "packaging/manual", BINARY], capture_output=True, check=True).stdout
        shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=roff, capture_output=True)
        self.assertEqual((shown.returncode, shown.stderr), (0, b""))
        page = "".join(shown.stdout.decode().split())
        lines = [line for line in self.succeeds("--help").splitlines() if line.startswith(" ")]
        lines += [line for command in self.commands() for line in self.succeeds(f"{command} --help").splitlines()]
        for line in lines:
            self.assertTrue("".join(line.removeprefix("Usage:").replace("`", "").split()) in page, line)

    def test_commands_options_and_forms_are_completed(self):
        self.assertEqual(self.complete(""), self.commands())
        self.assertEqual(self.complete("help", "ve"), ["verify"])
        self.assertEqual(self.complete("--v"), ["--version"])
        self.assertEqual(self.complete("run", "a.fb", "--w"), ["--workers"])
        self.assertEqual(self.complete("cache", "-"), ["--help", "--clear"])
        self.assertEqual(self.complete("emit", "l"), ["llvm"])
        self.assertEqual(self.complete("run", "--format", "=", "j"), ["json"])
        self.assertEqual(self.complete("run", "--require", "="), ["replay", "exact"])
        for words in [("run", ""), ("run", "x", "=", ""), ("emit", "ir", "-o", ""), ("nothing", "")]:
            self.assertEqual(self.complete(*words), [], words)

    def test_the_values_offered_are_those_that_an_option_takes(self):
        choices = 0
        for command in self.commands():
            for option in re.findall(r"^  (--[a-z]+) [A-Z]+ ", self.succeeds(f"{command} --help"), re.MULTILINE):
                listed = re.search(f"error: {option} must be ([a-z, ]+ or [a-z]+), not",
                                   self.call(f"{command} {option} ?").stderr)
                wanted = re.split(", | or ", listed[1]) if listed else []
                if option == "--target":
                    wanted = ["x86_64-linux-gnu", "aarch64-linux-gnu", "wasm32-wasi"]
                self.assertCountEqual(self.complete(command, option, ""), wanted, (command, option))
                choices += len(wanted)
        self.assertGreater(choices, 20)
