"""--depfile, which tells a build system about imports."""
from test_commands import CommandTest


class DepfileTest(CommandTest):
    def test_it_names_every_import_once(self):
        self.write("main.fb", 'import "a b/$#.fb"\nimport "deep.fb"\ny := f(g(1))\noutput y\n')
        self.write("a b/$#.fb", 'import "../deep.fb"\nfn f(x) := g(x)\n')
        self.write("deep.fb", "fn g(x) := x\n")
        self.succeeds("emit ir main.fb -o 'out put' --depfile rule")
        self.assertEqual(self.read("rule"),
                         "out\\ put: main.fb a\\ b/$$\\#.fb a\\ b/../deep.fb\na\\ b/$$\\#.fb:\na\\ b/../deep.fb:\n")
        self.fails("emit ir main.fb -o out --depfile deep.fb", 3, "would overwrite")
        self.fails("emit ir main.fb -o out --depfile out", 3, "same file")
        self.fails("emit ir main.fb -o 'a\\b' --depfile rule", 3, "backslash")
        self.fails("emit ir main.fb --depfile rule", 3, "needs -o")

    def test_with_stdin_it_names_the_imports_of_that_text(self):
        self.write("main.fb", "y := 1\noutput y\n")
        self.write("deep.fb", "fn g(x) := x\n")
        self.succeeds("emit ir main.fb --stdin -o out --depfile rule", stdin='import "deep.fb"\ny := g(1)\noutput y\n')
        self.assertEqual(self.read("rule"), "out: main.fb deep.fb\ndeep.fb:\n")

    def test_no_command_writes_over_an_import(self):
        self.write("main.fb", 'import "deep.fb"\ny := g(1)\noutput y\n')
        self.write("deep.fb", "fn g(x) := x\n")
        for command in ["emit ir", "emit c", "explain", "build"]:
            self.fails(f"{command} main.fb -o deep.fb", 3, "would overwrite the program")
        self.assertEqual(self.read("deep.fb"), "fn g(x) := x\n")
