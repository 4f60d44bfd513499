// Any bytes are either refused with a place, or are a record that reads the same after it is written again.
#include "driver/golden/record.h"

#include "support/memory.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Record record;
    FbError error;
    if (!record_parse(&record, "r", (const char *)data, size, &error)) {
        REQUIRE(error.status == FB_USAGE && strncmp(error.message, "r:", 2) == 0);
        return 0;
    }
    const char *text = record_text(&record);
    REQUIRE(record_parse(&record, "r", text, strlen(text), &error) && strcmp(record_text(&record), text) == 0);
    return 0;
}
