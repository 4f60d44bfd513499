// Any text without a NUL is cut into tokens that are not empty, stay inside it, never overlap, and come to its end.
#include "frontend/token.h"
#include "tests/fuzz/harness/harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (memchr(data, 0, size)) return -1;
    uint32_t end = 0;
    Token token = token_first(source_of(data, size));
    for (; token.kind != TOKEN_EOF; token = token_after(token)) {
        REQUIRE(token.kind < TOKEN_COUNT && end <= token.span.begin && token.span.begin < token.span.end);
        end = token.span.end;
    }
    REQUIRE(end <= size && token.span.end == size);
    return 0;
}
