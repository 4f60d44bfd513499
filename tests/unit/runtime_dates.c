// Dates in their usual spellings, alone and in columns. The C library's calendar is the reference.
#include "runtime/input/date.h"
#include "tests/unit/runtime_fixture.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

// The days of texts separated by `|`, or "PLACE MESSAGE".
static const char *column(const char *texts) {
    static char result[512];
    FbDates dates = {0};
    FbDateFault fault;
    int64_t days[8], count = 0;
    bool ok = true;
    for (const char *at = texts, *end = at; ok && *end; at = end + 1, count++) {
        end = at + strcspn(at, "|");
        ok = fb_dates_add(&dates, at, (size_t)(end - at), count + 1, &days[count], &fault);
    }
    if (!ok || !fb_dates_settle(&dates, days, count, &fault)) {
        snprintf(result, sizeof result, "%" PRId64 " %s", fault.place, fault.message);
        return result;
    }
    for (int i = 0, used = 0; i < count; i++) {
        used += snprintf(result + used, sizeof result - (size_t)used, "%s%" PRId64, i > 0 ? " " : "", days[i]);
    }
    return result;
}

Test(runtime_dates, agree_with_the_c_library) {
    static const char *const formats[] = {"%04Y-%m-%d", "%A, %B %e, %04Y", "%d %b %04Y %H:%M", "%d.%m.%04Y"};
    for (int64_t day = -719162; day <= 2932896; day += day > -1500 && day < 1500 ? 1 : 97) {
        struct tm parts;
        gmtime_r(&(time_t){day * 86400}, &parts);
        for (int i = 0; i < COUNT_OF(formats); i++) {
            char text[64];
            int64_t got = 0;
            bool ok = fb_date_parse(text, strftime(text, sizeof text, formats[i], &parts), &got, &(FbDateFault){0});
            if (!ok || got != day) cr_assert_fail("%s gave %" PRId64 " instead of %" PRId64, text, got, day);
        }
    }
}

Test(runtime_dates, the_usual_spellings) {
    static const char spellings[] =
        "2024-02-01|2024-2-1|2024/02/01|2024.02.01|2024. 2. 1.|20240201|2024-02|2024/2|02/2024|02.2024|Feb 2024|"
        "2024-Feb-01|1.2.2024|01.02.24|1. 2. 2024|1 Feb 2024|1 FEBRUARY 2024|1st of February, 2024|01-Feb-24|01FEB2024|"
        "1. Feb. 2024|Feb 1, 2024|Feb. 1st, 2024|Thursday, February 1, 2024|2024\u5e742\u67081\u65e5|1\u00a0Feb 2024|"
        "2024-02-01 23:59|2024-02-01T00:00:00Z|2024-02-01T23:30:00.123456789-05:00|2024-02-01 00:30:00+0100|"
        "20240201T093000Z|2024-02-01 9:30 PM|Feb 1, 2024, 9:30\u202fam|1.2.2024 09:30:15|2024-02-01 09:30:00 +0000 UTC|"
        "Thu, 01 Feb 2024 09:30:00 GMT|Thu Feb  1 09:30:00 UTC 2024|Thu Feb  1 09:30:00 2024";
    for (const char *at = spellings, *end = at; *end; at = end + 1) {
        end = at + strcspn(at, "|");
        int64_t days = 0;
        bool ok = fb_date_parse(at, (size_t)(end - at), &days, &(FbDateFault){0});
        cr_expect(ok && days == 19754, "%.*s gave %" PRId64, (int)(end - at), at, days);
    }
    EXPECT_TEXT(column("1 Sept 1970|1-Jan-69|1-Jan-29"), "243 -365 21550");
}

Test(runtime_dates, what_is_no_date) {
    static const char *const texts[] = {
        "2024",        "45323",     "202402",           "2024.1",         "Feb-24",
        "1/2",         "1 Fe 2024", "1 Febr\xfc 2024",  "2024-02-01x",    "2024-02-01-",
        "-2024-02-01", "1/2/3",     "2024-02-01 25:00", "2024-02-01T",    "2024-02-01 7",
        "09:30",       "1 Feb Mar", "12345678901-2-1",  "2024-02-01 9:61"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        cr_expect(strstr(column(texts[i]), "` is not a date"), "%s gave %s", texts[i], column(texts[i]));
    }
    EXPECT_TEXT(column("2000-02-29|1900-02-29"), "2 `1900-02-29` is not a day in the calendar");
    EXPECT_TEXT(column("2024-13-01"), "1 `2024-13-01` is not a day in the calendar");
    EXPECT_TEXT(column("0000-01-01"), "1 `0000-01-01` is not a day in the calendar");
    EXPECT_TEXT(column("31/4/2024"), "1 `31/4/2024` is not a day in the calendar");
    EXPECT_TEXT(column("1-Mar-58"), "1 `1-Mar-58` could be in the 1900s or the 2000s");
}

Test(runtime_dates, the_column_settles_the_order) {
    EXPECT_TEXT(column("2/1/1970|1970-01-03|13/1/1970|1/2/1970"), "1 2 12 31");
    EXPECT_TEXT(column("2/1/1970|1970-01-03|1/13/1970|1/2/1970"), "31 2 12 1");
    EXPECT_TEXT(column("12-11-1969|12-31-1969"), "-21 -1");
    EXPECT_TEXT(column("2.1.1970|1.13.1970"), "31 12");
    EXPECT_TEXT(column("1/1/1970|2/2/1970"), "0 32");
    EXPECT_TEXT(column("01/02/24|13/02/24"), "19754 19766");
    EXPECT_TEXT(column("1/1/2024|2/1/2024|3/1/2024"),
                "2 `2/1/2024` could have the day or the month first, and no other date shows which");
    EXPECT_TEXT(column("13/1/2024|1/13/2024"),
                "2 `1/13/2024` has the month first, but the earlier `13/1/2024` has the day first");
    EXPECT_TEXT(column("24-02-01|24-02-02"), "1 `24-02-01` could have the year first or last");
}
