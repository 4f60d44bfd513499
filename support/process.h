// Running another program, with no shell.
#ifndef FB_SUPPORT_PROCESS_H
#define FB_SUPPORT_PROCESS_H

#include "runtime/error.h"
#include "support/text.h"
#include "support/vector.h"

// The program, which is looked for on the PATH, and then its arguments.
typedef VECTOR(const char *) CommandLine;

// Adds the words of a setting such as $CC. Blanks separate them, and quotes and backslashes work as in the shell.
// Nothing is expanded.
void command_line_add_words(CommandLine *line, const char *words);

// The words of the environment variable, or those of `otherwise` if it has none.
CommandLine command_line_from(const char *variable, const char *otherwise);

// The path of the program that this name would run, or NULL.
const char *process_find(const char *name);

typedef struct {
    int start_error; // the errno if it could not be run: ENOENT if there is no such program
    int status, signal;
    Text output, errors; // what it wrote to standard output and to standard error
} Process;

// Waits for the program, which reads `input`, or nothing if that is NULL. True if it ended with status 0.
bool process_run(const CommandLine *line, const char *input, Process *process);

// Says why process_run() gave false, with the start of what the program wrote to standard error. `who` is how to name
// it, such as "the C compiler `cc`". The status is FB_USAGE if it could not be run, and else FB_RUN_FAILED.
bool process_error(const Process *process, const char *who, FbError *error);

#endif
