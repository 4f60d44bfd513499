// `floatyboat check`: finds the files, fixes them if asked, and then checks each by itself. It goes on after one that
// fails, and ends with the highest status. check/ has the fixer and the formats.
#include "driver/check/fix.h"
#include "driver/check/report.h"
#include "driver/command.h"
#include "frontend/parse.h"
#include "support/text.h"
#include "typecheck/names/unused.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Hidden entries are left out, and so are links to folders, which could lead in a circle.
static void find_programs(CheckReport *report, const char *folder, Strings *found) {
    DIR *listing = opendir(folder);
    if (!listing) {
        report_trouble(report, FB_USAGE, folder, format("cannot read the folder %s: %s", folder, strerror(errno)));
        return;
    }
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.') continue;
        const char *path = format("%s%s%s", folder, separator, entry->d_name);
        struct stat facts;
        if (lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
            find_programs(report, path, found);
        } else if (string_ends_with(entry->d_name, ".fb")) {
            PUSH(*found, path);
        }
    }
    closedir(listing);
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_folder(CheckReport *report, const char *folder, Strings *paths) {
    int first = paths->count, troubles = report->troubles.count;
    find_programs(report, folder, paths);
    if (paths->count > first) {
        qsort((void *)(paths->items + first), (size_t)(paths->count - first), sizeof *paths->items, compare_paths);
    } else if (report->troubles.count == troubles) {
        // Passing on nothing would hide a mistyped path from CI.
        report_trouble(report, FB_USAGE, folder, format("%s has no .fb files", folder));
    }
}

// In a malformed file a name is often unused only because its use is misspelt.
static void check_file(CheckReport *report, const char *path, FbClass required) {
    const Source *source = source_read(path);
    if (!source) {
        report_trouble(report, FB_USAGE, path, format("cannot read %s: %s", path, strerror(errno)));
        return;
    }
    Diagnostics diagnostics = {0};
    Module *module = parse(&diagnostics, source);
    if (module) pipeline_check_module(&diagnostics, module, required);
    if (module && diagnostics_status(&diagnostics) != FB_MALFORMED) warn_of_unused(&diagnostics, module);
    report_program(report, source, &diagnostics);
}

static FbStatus check_main(const Options *options) {
    CheckReport report = {.style = options->style};
    Strings paths = {0};
    for (int i = 0; i < options->words.count; i++) {
        const char *path = options->words.items[i];
        struct stat facts;
        if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
            add_folder(&report, path, &paths);
        else
            PUSH(paths, path);
    }

    if (options->fix) fix_files(&report, paths, options->required);
    for (int i = 0; i < paths.count; i++) check_file(&report, paths.items[i], options->required);

    if (options->style == STYLE_JSON) fputs(report_json(&report), stdout);
    if (options->style == STYLE_SARIF) fputs(report_sarif(&report), stdout);
    if (options->style == STYLE_GITHUB) fputs(report_github(&report), stdout);
    return report.status;
}

const Command command_check = {
    .name = "check",
    .arguments = "PATH...",
    .summary = "Check programs without running them",
    .details = "A folder stands for the .fb files in it and in its subfolders. As text, nothing is printed if all\n"
               "is well. The other formats are one report for all files, on standard output. The exit status is 1\n"
               "if a demand is rejected, and 2 if a program is malformed; warnings do not change it.\n"
               "--fix changes only the files that are named or are in a named folder, and reports what remains.\n",
    .examples = "  floatyboat check examples\n"
                "  floatyboat check --require replay examples/weather.fb\n"
                "  floatyboat check --format sarif examples\n",
    .options = OPTIONS(OPTION_REQUIRE, OPTION_CHECK_FORMAT, OPTION_FIX),
    .least_words = 1,
    .main = check_main,
};
