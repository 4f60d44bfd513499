// `date("2024-02-01")`: a constant count of days, found by the same parser that reads an input's dates.
#include "runtime/input/date.h"
#include "typecheck/elaborate/builtins.h"

#include <string.h>

// One spelling, which every reader of a program takes the same way.
static bool is_iso_date(const char *text) {
    const char *form = "0000-00-00";
    for (; *form; form++, text++)
        if (*form == '0' ? *text < '0' || *text > '9' : *text != *form) return false;
    return *text == '\0';
}

BUILTIN(builtin_date) {
    Value text = arguments[0];
    if (text.kind != VALUE_STRING || !is_iso_date(text.string)) {
        Diagnostic *error =
            text.kind == VALUE_STRING
                ? complain(e, CODE_TYPE, text.span, "`%s` is not written as YYYY-MM-DD",
                           fb_show_string(text.string).text)
                : complain(e, CODE_TYPE, text.span, "`date` needs a string, but this is %s", describe(text));
        diagnostic_help(error, "the first of February 2024 is `date(\"2024-02-01\")`");
        abandon(e);
    }
    int64_t days = 0;
    FbDateFault fault;
    if (!fb_date_parse(text.string, strlen(text.string), &days, &fault))
        FAIL(e, CODE_TYPE, text.span, "%s", fault.message);
    return data(e, build_integer(e->at.builder, days));
}
