// Finding a program on the PATH.
#include "support/memory.h"
#include "support/process.h"
#include "support/workspace.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int search(void *unused) {
    (void)unused;
    FbError error;
    Workspace *first = workspace_new(&error), *second = workspace_new(&error);
    cr_assert(first && second);
    const char *text = workspace_write(first, "tool", "", 0, &error);
    const char *program = workspace_write(second, "tool", "", 0, &error);
    cr_assert(text && program && chmod(program, 0700) == 0);

    setenv("PATH", format("%s:%s", workspace_path(first, "."), workspace_path(second, ".")), true);
    cr_expect_str_eq(process_find("tool"), workspace_path(second, "./tool"));
    cr_expect(!process_find("other") && !process_find(".") && !process_find(text));
    cr_expect_str_eq(process_find(program), program);

    setenv("PATH", "/nonexistent:", true);
    cr_assert(chdir(workspace_path(second, ".")) == 0);
    cr_expect_str_eq(process_find("tool"), "tool");
    workspace_remove(first);
    workspace_remove(second);
    return 0;
}

Test(process, the_search_passes_over_what_cannot_be_run) { run_with_collector(search, NULL); }
