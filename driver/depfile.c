// The file is a rule of make's, as `cc -MD -MP` writes it, which Ninja and CMake read too. The checked graph does not
// say which files it came from, so the program is parsed again with a reader that notes them.
#include "driver/depfile.h"

#include "driver/write.h"
#include "frontend/parse.h"
#include "support/text.h"

#include <string.h>
#include <sys/stat.h>

typedef VECTOR(const char *) Paths;

static Source *read_and_note(void *paths, const char *path) {
    PUSH(*(Paths *)paths, path);
    return source_read(path);
}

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

bool write_depfile(const Options *options, const char *path, FbError *error) {
    if (!options->depfile) return true;
    if (!options->output) return fb_error(error, FB_USAGE, "--depfile needs -o, which is the target of its rule");
    Paths paths = {0};
    struct stat status;
    const Source *source = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? read_and_note(&paths, path) : NULL;
    if (!source || !parse_with(&(Diagnostics){0}, source, read_and_note, &paths))
        return fb_error(error, FB_USAGE, "--depfile needs %s to be a file that can be read again", path);
    if (!can_name(options->output, error)) return false;
    if (strcmp(options->depfile, options->output) == 0 || is_same_file(options->depfile, options->output))
        return fb_error(error, FB_USAGE, "--depfile and -o name the same file");

    Text rule = {0}, empty_rules = {0};
    text_print(&rule, "%s:", escaped(options->output));
    for (int i = 0; i < paths.count; i++) {
        if (!can_name(paths.items[i], error)) return false;
        if (is_same_file(options->depfile, paths.items[i]))
            return fb_error(error, FB_USAGE, "--depfile %s would overwrite the program", options->depfile);
        text_print(&rule, " %s", escaped(paths.items[i]));
        // Without a rule of its own, an import that was since deleted would stop make.
        if (i > 0) text_print(&empty_rules, "%s:\n", escaped(paths.items[i]));
    }
    return write_file(options->depfile, format("%s\n%s", text_string(&rule), text_string(&empty_rules)), error);
}
