// The file is a rule of make's, as `cc -MD -MP` writes it, which Ninja and CMake read too.
#include "driver/depfile.h"

#include "driver/write.h"
#include "support/text.h"

#include <string.h>
#include <sys/stat.h>

static const char *escaped(const char *path) {
    Text text = {0};
    for (; *path; path++) text_print(&text, "%s%c", *path == '$' ? "$" : strchr(" #", *path) ? "\\" : "", *path);
    return text_string(&text);
}

// Make, Ninja and CMake agree on no way to write these.
static bool can_name(const char *path, FbError *error) {
    if (!strpbrk(path, "\\\t\r\n")) return true;
    return fb_error(error, FB_USAGE, "--depfile cannot name `%s`, which holds a backslash, a tab or a line end",
                    fb_show_string(path).text);
}

bool write_depfile(const Options *options, const Checked *checked, FbError *error) {
    if (!options->depfile) return true;
    if (!options->output) return fb_error(error, FB_USAGE, "--depfile needs -o, which is the target of its rule");
    const char *program = checked->files.items[0]->path;
    struct stat status;
    if (stat(program, &status) != 0 || !S_ISREG(status.st_mode))
        return fb_error(error, FB_USAGE, "--depfile needs %s to be a file that can be read again", program);
    if (!can_name(options->output, error)) return false;
    if (strcmp(options->depfile, options->output) == 0 || is_same_file(options->depfile, options->output))
        return fb_error(error, FB_USAGE, "--depfile and -o name the same file");

    Text rule = {0}, empty_rules = {0};
    text_print(&rule, "%s:", escaped(options->output));
    for (int i = 0; i < checked->files.count; i++) {
        const char *path = checked->files.items[i]->path;
        if (!can_name(path, error)) return false;
        if (is_same_file(options->depfile, path))
            return fb_error(error, FB_USAGE, "--depfile %s would overwrite the program", options->depfile);
        text_print(&rule, " %s", escaped(path));
        // Without a rule of its own, an import that was since deleted would stop make.
        if (i > 0) text_print(&empty_rules, "%s:\n", escaped(path));
    }
    return write_file(options->depfile, format("%s\n%s", text_string(&rule), text_string(&empty_rules)), error);
}
