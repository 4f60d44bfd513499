// Each line is a date of one column. What the column gives is a real day, and is what the line gives alone, unless the
// column chose between two readings.
#include "runtime/input/date.h"
#include "tests/fuzz/harness/harness.h"

#include <string.h>

enum { MOST = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FbDates dates = {0};
    FbDateFault fault;
    int64_t days[MOST], alone[MOST];
    bool is_certain[MOST];
    int count = 0;
    for (const char *at = (const char *)data, *end = at + size; at < end && count < MOST; count++) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((line_end ? line_end : end) - at);
        is_certain[count] = fb_date_parse(at, length, &alone[count], &fault) && !memchr(at, '.', length);
        if (!fb_dates_add(&dates, at, length, count, &days[count], &fault)) {
            REQUIRE(fault.place == count && fault.message[0] == '`' && fault.remedy);
            return 0;
        }
        REQUIRE(fb_looks_like_date(at, length));
        at += length + (line_end != NULL);
    }
    if (!fb_dates_settle(&dates, days, count, &fault)) {
        REQUIRE(fault.place < count && fault.message[0] == '`' && fault.remedy);
        return 0;
    }
    for (int i = 0; i < count; i++) {
        REQUIRE(days[i] >= FB_FIRST_DAY && days[i] <= FB_LAST_DAY && (!is_certain[i] || days[i] == alone[i]));
    }
    return 0;
}
