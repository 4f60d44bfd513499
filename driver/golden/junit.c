// One test suite, with a case for each record. A difference is a <failure>, and a record that could not be read or run
// is an <error>. What a passing record has to say goes in <system-out>.
#include "driver/golden/junit.h"

#include "driver/golden/escape.h"
#include "support/text.h"

#include <string.h>

int outcomes_count(const Outcomes *outcomes, Verdict verdict) {
    int count = 0;
    for (int i = 0; i < outcomes->count; i++) count += outcomes->items[i].verdict == verdict;
    return count;
}

static void print_case(Text *text, const Outcome *outcome) {
    const char *path = escape_xml(escape_name(outcome->path));
    const char *body = escape_xml(format("%s%s", outcome->details, outcome->errors));
    text_print(text, "    <testcase classname=\"floatyboat\" name=\"%s\" time=\"%.3f\">\n", path, outcome->seconds);
    if (outcome->verdict == VERDICT_FAILED || outcome->verdict == VERDICT_ERROR) {
        const char *element = outcome->verdict == VERDICT_FAILED ? "failure" : "error";
        const char *first_error = format("%.*s", (int)strcspn(outcome->errors, "\n"), outcome->errors);
        text_print(text, "      <%s message=\"%s\" type=\"status %d\">%s</%s>\n", element,
                   escape_xml(outcome->cause ? outcome->cause : first_error), outcome->status, body, element);
    } else if (body[0]) {
        text_print(text, "      <system-out>%s%s</system-out>\n",
                   outcome->verdict == VERDICT_UPDATED ? "updated\n" : "", body);
    }
    text_print(text, "    </testcase>\n");
}

const char *junit_text(const Outcomes *outcomes) {
    double seconds = 0;
    for (int i = 0; i < outcomes->count; i++) seconds += outcomes->items[i].seconds;
    const char *totals =
        format("tests=\"%d\" failures=\"%d\" errors=\"%d\" time=\"%.3f\"", outcomes->count,
               outcomes_count(outcomes, VERDICT_FAILED), outcomes_count(outcomes, VERDICT_ERROR), seconds);
    Text text = {0};
    text_print(&text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n", totals);
    text_print(&text, "  <testsuite name=\"floatyboat\" %s skipped=\"0\">\n", totals);
    for (int i = 0; i < outcomes->count; i++) print_case(&text, &outcomes->items[i]);
    text_print(&text, "  </testsuite>\n</testsuites>\n");
    return text_string(&text);
}
