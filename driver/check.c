// `floatyboat check`: checks each file by itself, goes on after one that fails, and ends with the highest status.
#include "driver/command.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef VECTOR(const char *) Paths;

static FbStatus worse(FbStatus a, FbStatus b) { return a > b ? a : b; }

static bool is_program_name(const char *name) {
    const char *extension = strrchr(name, '.');
    return extension && strcmp(extension, ".fb") == 0;
}

// Hidden entries are left out, and so are links to folders, which could lead in a circle.
static FbStatus find_programs(const char *folder, Paths *found) {
    DIR *listing = opendir(folder);
    if (!listing) return command_error(FB_USAGE, "cannot read the folder %s: %s", folder, strerror(errno));

    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    FbStatus status = FB_OK;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.') continue;
        const char *path = format("%s%s%s", folder, separator, entry->d_name);
        struct stat facts;
        if (lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
            status = worse(status, find_programs(path, found));
        } else if (is_program_name(entry->d_name)) {
            PUSH(*found, path);
        }
    }
    closedir(listing);
    return status;
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static FbStatus check_file(const char *path, FbClass required) {
    Graph *graph = NULL;
    return command_check_file(path, required, &graph);
}

static FbStatus check_folder(const char *folder, FbClass required) {
    Paths paths = {0};
    FbStatus status = find_programs(folder, &paths);
    // Passing on nothing would hide a mistyped path from CI.
    if (paths.count == 0) return status != FB_OK ? status : command_error(FB_USAGE, "%s has no .fb files", folder);

    qsort((void *)paths.items, (size_t)paths.count, sizeof *paths.items, compare_paths);
    for (int i = 0; i < paths.count; i++) status = worse(status, check_file(paths.items[i], required));
    return status;
}

static FbStatus check_main(const Options *options) {
    FbStatus status = FB_OK;
    for (int i = 0; i < options->words.count; i++) {
        const char *path = options->words.items[i];
        struct stat facts;
        bool is_folder = stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
        status = worse(status, is_folder ? check_folder(path, options->required) : check_file(path, options->required));
    }
    return status;
}

const Command command_check = {
    .name = "check",
    .arguments = "PATH...",
    .summary = "Check programs without running them",
    .details = "A folder stands for the .fb files in it and in its subfolders. Nothing is printed if all is\n"
               "well. The exit status is 1 if a demand is rejected, and 2 if a program is malformed.\n",
    .examples = "  floatyboat check examples\n"
                "  floatyboat check --require replay examples/weather.fb\n",
    .options = OPTION_REQUIRE,
    .least_words = 1,
    .main = check_main,
};
