// Reading files, and loading what they import.
#include "tests/unit/frontend_harness.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(imports, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static const Module *import_at(const Module *module, int index) {
    return module->statements.items[index]->import.module;
}

static const char *errors_of_file(const char *path) {
    Diagnostics diagnostics = {0};
    cr_assert_null(parse(&diagnostics, source_read(path)));
    return brief_errors(&diagnostics);
}

Test(imports, an_unreadable_file_sets_errno) {
    cr_expect_null(source_read("absent.fb"));
    cr_expect_eq(errno, ENOENT);
    cr_expect_null(source_read("."));
    cr_expect_eq(errno, EISDIR);
}

Test(imports, every_path_to_a_file_gives_one_module) {
    cr_assert_eq(mkdir("lib", 0700), 0);
    cr_assert_eq(symlink("lib/b.fb", "link.fb"), 0);
    write_scratch_file("lib/a.fb", "import \"./b.fb\"");
    write_scratch_file("lib/b.fb", "k := 1");
    Diagnostics diagnostics = {0};
    const Module *module =
        parse(&diagnostics, test_source("import \"lib/a.fb\"; import \"lib/../lib/b.fb\"; import \"link.fb\""));
    EXPECT_TEXT(brief_errors(&diagnostics), "");

    const Module *b = import_at(import_at(module, 0), 0);
    EXPECT_TEXT(b->source->path, "lib/b.fb");
    EXPECT_TEXT(module_shape(b), "(let k 1)");
    cr_expect_eq(import_at(module, 1), b);
    cr_expect_eq(import_at(module, 2), b);
}

Test(imports, missing_files) {
    write_scratch_file("shapes.fb", "");
    EXPECT_TEXT(
        parsed("import \"absent.fb\""),
        "1:1 name: cannot import `absent.fb`: No such file or directory | the path is relative to the importing file");
    EXPECT_TEXT(parsed("import \"shapes\""),
                "1:1 name: cannot import `shapes`: No such file or directory | did you mean \"shapes.fb\"?");
    EXPECT_TEXT(parsed("import \"/\""), "1:1 name: cannot import `/`: it is not a file");
}

Test(imports, cycles) {
    write_scratch_file("a.fb", "import \"b.fb\"");
    write_scratch_file("b.fb", "\nimport \"a.fb\"");
    EXPECT_TEXT(errors_of_file("a.fb"), "b.fb:2:1 name: these imports form a cycle: a.fb -> b.fb -> a.fb | move what "
                                        "the files share into one that imports none of them");
}

Test(imports, errors_come_from_every_file_once) {
    write_scratch_file("a.fb", "k := *");
    EXPECT_TEXT(parsed("import \"a.fb\"\nimport \"a.fb\"\ny := /"),
                "3:6 syntax: expected an expression, found `/`\n"
                "a.fb:1:6 syntax: expected an expression, found `*`");
}

Test(imports, the_size_limit_covers_all_files) {
    const char *half = repeated(" ", MAX_SOURCE_BYTES / 2, "", "");
    write_scratch_file("a.fb", half);
    write_scratch_file("b.fb", half);
    EXPECT_TEXT(parsed("import \"a.fb\"\nimport \"a.fb\"\nimport \"b.fb\""),
                "3:1 limit: the program, with its imports, is longer than 16 MiB | keep data in a file, and read it "
                "with `input`");
}

Test(imports, depth_is_limited) {
    for (int i = 0; i <= MAX_NESTING; i++) write_scratch_file(format("%d.fb", i), format("import \"%d.fb\"", i + 1));
    write_scratch_file(format("%d.fb", MAX_NESTING + 1), "");
    EXPECT_TEXT(errors_of_file("0.fb"), "256.fb:1:1 limit: imports are nested more than 256 deep");
}
