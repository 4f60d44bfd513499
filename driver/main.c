// The `floatyboat` command: finds the command that the first argument names, parses its options, and runs it.
#include "driver/command.h"
#include "runtime/command.h"
#include "runtime/ranks/ranks.h"
#include "support/cache.h"
#include "support/memory.h"
#include "support/text.h"

#include <string.h>

static const Command *const commands[] = {&command_run,    &command_check, &command_explain, &command_verify,
                                          &command_record, &command_test,  &command_bless,   &command_bench,
                                          &command_emit,   &command_build, &command_devices, &command_cache};

typedef struct {
    int count;
    char **items;
} Arguments;

static void print_overview(FILE *stream) {
    fputs("Floatyboat: an array language whose results can have the same bits on any schedule.\n\n"
          "Usage: floatyboat COMMAND [ARGUMENT...]\n\nCommands:\n",
          stream);
    for (int i = 0; i < COUNT_OF(commands); i++) fprintf(stream, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n"
          "  -h, --help  show this help; after a command, that command's\n"
          "  --version   show the version\n\n"
          "Exit status:\n"
          "  0  success\n"
          "  1  a demand is rejected, or `verify` or `test` finds a difference\n"
          "  2  the program is malformed\n"
          "  3  wrong usage, an unreadable or unfit input, or a named back end that cannot run\n"
          "  4  the run failed\n\n"
          "Example:\n"
          "  floatyboat run examples/four_numbers.fb\n",
          stream);
}

static void print_help(const Command *command) {
    printf("%s.\n\nUsage: floatyboat %s %s%s[OPTION...]\n\n%s\nOptions:\n", command->summary, command->name,
           command->arguments, *command->arguments ? " " : "", command->details);
    fputs(options_text(command->options), stdout);
    printf("\nExamples:\n%s", command->examples);
}

static bool is_help(const char *argument) { return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0; }

static const Command *find_command(const char *name, FbError *error) {
    const char *names[COUNT_OF(commands) + 2] = {"--help", "--version"};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0) return commands[i];
        names[i + 2] = commands[i]->name;
    }
    FbShown shown = fb_show_string(name);
    const char *closest = closest_word(name, names, COUNT_OF(names));
    const char *extension = strrchr(name, '.');
    fb_error(error, FB_USAGE, "there is no command `%s`", shown.text);
    if (extension && strcmp(extension, ".fb") == 0) {
        fb_error_note(error, "help: did you mean `floatyboat run %s`?", shown.text);
    } else if (closest) {
        fb_error_note(error, "help: did you mean `%s`?", closest);
    } else {
        fb_error_note(error, "help: %s`floatyboat --help` lists the commands",
                      name[0] == '-' ? "options go after the command; " : "");
    }
    return NULL;
}

static FbStatus perform(const Command *command, int argc, char **argv) {
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (!is_help(argv[i])) continue;
        print_help(command);
        return FB_OK;
    }
    Options options;
    FbError error;
    if (command->shares_ranks && !fb_ranks_start(&error)) return command_fail(&error);
    if (!options_parse(&options, command->name, command->options, argc, argv, &error)) return command_fail(&error);
    bool is_idle = false;
    if (!fb_command_join(command->name, backend_name(options.backend.kind), &is_idle, &error))
        return command_fail(&error);
    if (is_idle) return FB_OK;
    if (!cache_limit(&(int64_t){0}, &error)) return command_fail(&error);
    if (options.words.count >= command->least_words) return command->main(&options);

    fb_error(&error, FB_USAGE, "an argument is missing: floatyboat %s %s", command->name, command->arguments);
    fb_error_note(&error, "help: `floatyboat %s --help` has examples", command->name);
    return command_fail(&error);
}

static FbStatus dispatch(int argc, char **argv) {
    if (argc == 0) {
        print_overview(stderr);
        return FB_USAGE;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("floatyboat " FLOATYBOAT_VERSION);
        return FB_OK;
    }
    bool wants_help = is_help(argv[0]) || strcmp(argv[0], "help") == 0;
    if (wants_help && (argc == 1 || argv[1][0] == '-')) {
        print_overview(stdout);
        return FB_OK;
    }
    FbError error;
    const Command *command = find_command(argv[wants_help ? 1 : 0], &error);
    if (!command) return command_fail(&error);
    if (!wants_help) return perform(command, argc - 1, argv + 1);
    print_help(command);
    return FB_OK;
}

static int start(void *pointer) {
    const Arguments *arguments = pointer;
    return fb_command_end(dispatch(arguments->count, arguments->items));
}

int main(int argc, char **argv) {
    fb_command_start();
    return run_with_collector(start, &(Arguments){argc > 0 ? argc - 1 : 0, argv + 1});
}
