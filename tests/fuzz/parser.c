// Any bytes give a tree, or errors that can be printed. parse_file() does not follow imports, so no file is read.
#include "frontend/file.h"
#include "tests/fuzz/harness/harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Diagnostics diagnostics = {0};
    REQUIRE(parse_file(&diagnostics, source_of(data, size), &(Tally){0}));
    const char *text = diagnostics_text(&diagnostics, false);
    REQUIRE(!has_errors(&diagnostics) || strncmp(text, "fuzz.fb:", strlen("fuzz.fb:")) == 0);
    REQUIRE(!strchr(text, '\x1b')); // the program's bytes cannot drive a terminal
    return 0;
}
