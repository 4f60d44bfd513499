// Has Graphviz lay out the dot form.
#include "driver/explain/model.h"
#include "support/process.h"

#include <errno.h>

// Graphviz's time grows much faster than the graph, and nobody can read so large a picture.
enum { MOST_ITEMS = 2000 };

const char *explanation_svg(const Explanation *explanation, FbError *error) {
    if (explanation->items.count > MOST_ITEMS) {
        fb_error(error, FB_USAGE, "the picture would have %d nodes, and at most %d are drawn", explanation->items.count,
                 MOST_ITEMS);
        fb_error_note(error, "help: name one value after the file, or lay out --format dot yourself");
        return NULL;
    }
    CommandLine line = {0};
    command_line_add_words(&line, "dot -Tsvg");
    Process dot;
    if (process_run(&line, explanation_dot(explanation), &dot)) {
        if (dot.output.length) return text_string(&dot.output);
        fb_error(error, FB_RUN_FAILED, "Graphviz's `dot` gave no picture");
    } else if (dot.start_error == ENOENT) {
        fb_error(error, FB_USAGE, "--format svg needs Graphviz's `dot`, which is not on the PATH");
        fb_error_note(error, "help: install Graphviz (on Debian, `apt install graphviz`), or use --format dot");
    } else {
        process_error(&dot, "Graphviz's `dot`", error);
    }
    return NULL;
}
