// The report as a SARIF 2.1.0 log of one run. A diagnostic is a result, and its code a rule; labels are related
// locations, the blame path is a code flow, and the edits are one fix. A file that could not be read is no result, but
// a notification of an invocation that failed.
#include "driver/check/report.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char SCHEMA[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

typedef struct {
    const char *summary, *remedy;
} Rule;

static Rule rule_of(Code code) {
    switch (code) {
    case CODE_SYNTAX: return (Rule){"The text is not a program.", "Correct the text at the place shown."};
    case CODE_NAME:
        return (Rule){"A name or an import is unknown, ambiguous or declared twice.",
                      "Declare each name once in its block, above its first use."};
    case CODE_TYPE:
        return (Rule){"A value is of the wrong type.", "Convert it, as with f64(x): different types never mix."};
    case CODE_SHAPE:
        return (Rule){"The shapes of arrays do not fit.",
                      "Shapes are aligned at the last axis, and a length of 1 does not stretch."};
    case CODE_LIMIT:
        return (Rule){"The program is past one of the compiler's limits.",
                      "Keep data in files, and use loops in place of repeated text."};
    case CODE_ESCAPE:
        return (Rule){"A demand reads an operation that stayed free, because its readers ask for different classes.",
                      "Write the class where the shared value is declared. `floatyboat check --fix` does it."};
    case CODE_POISON:
        return (Rule){"A demand reads a value of a weaker class.", "Strengthen that class, or weaken the demand."};
    case CODE_UNGROUNDED:
        return (Rule){"A demand reads an unblessed source, the clock or entropy.",
                      "Bless the source, or make the value an input."};
    case CODE_BROADCAST:
        return (Rule){"A reduction is broadcast back along another axis than the one that it came from.",
                      "Apply a function of vectors with `axis:` instead."};
    case CODE_UNUSED: return (Rule){"A name is never used.", "Remove it, or start its name with an underscore."};
    case CODE_REGROUPING:
        return (Rule){"A custom reduction depends on its grouping by more than rounding.",
                      "Give `reduce` an associative function, or use a loop."};
    case CODE_NUMBERING:
        return (Rule){"Labels that are numbered apart are compared.", "Give both inputs the same name after `of`."};
    }
    BUG("unknown diagnostic code %d", (int)code);
}

// A brace would start a placeholder, and is doubled (section 3.11.5). Brackets matter only where they could be read as
// a link, `[text](place)` (3.11.6), and are escaped only then, since many viewers would show the backslashes.
static const char *message_json(const char *message) {
    bool may_link = strstr(message, "](") != NULL;
    Text text = {0};
    for (; *message; message++) {
        if (*message == '{' || *message == '}') text_append(&text, message, 1);
        if (may_link && strchr("[]\\", *message)) text_append(&text, "\\", 1);
        text_append(&text, message, 1);
    }
    return format("{\"text\": %s}", json_string(text_string(&text)));
}

// All but RFC 3986's unreserved characters and the slash. A colon too, or `a:b.fb` would have a scheme.
static const char *percent_encoded(const char *path) {
    Text text = {0};
    for (; *path; path++) {
        unsigned char byte = (unsigned char)*path;
        text_print(&text, (byte < 0x80 && isalnum(byte)) || strchr("-._~/", byte) ? "%c" : "%%%02X", byte);
    }
    return text_string(&text);
}

static const char *artifact_json(const char *path) {
    const char *uri = percent_encoded(settled_path(path));
    if (uri[0] == '/') return format("{\"uri\": \"file://%s\"}", uri);
    return format("{\"uri\": \"%s\", \"uriBaseId\": \"SRCROOT\"}", uri);
}

static const char *region_json(Span span) {
    Position begin = span_position(span), end = span_end_position(span);
    return format("{\"startLine\": %d, \"startColumn\": %d, \"endLine\": %d, \"endColumn\": %d}", begin.line,
                  begin.column, end.line, end.column);
}

static const char *location_fields(Label label) {
    return format("\"physicalLocation\": {\"artifactLocation\": %s, \"region\": %s}%s",
                  artifact_json(label.span.source->path), region_json(label.span),
                  label.text[0] ? format(", \"message\": %s", message_json(label.text)) : "");
}

// The ids keep equal labels apart, as the schema wants.
static void print_related(Text *text, const Diagnostic *diagnostic) {
    Strings related = {0};
    for (int i = 0; i < diagnostic->labels.count; i++)
        PUSH(related, format("{\"id\": %d, %s}", i + 1, location_fields(diagnostic->labels.items[i])));
    if (related.count) text_print(text, ", \"relatedLocations\": %s", json_array(related));
}

static void print_flow(Text *text, const Diagnostic *diagnostic) {
    Strings steps = {0};
    for (int i = 0; i < diagnostic->flow.count; i++)
        PUSH(steps, format("{\"location\": {%s}}", location_fields(diagnostic->flow.items[i])));
    if (steps.count) text_print(text, ", \"codeFlows\": [{\"threadFlows\": [{\"locations\": %s}]}]", json_array(steps));
}

static const char *change_json(const Diagnostic *diagnostic, const Source *file) {
    Strings replacements = {0};
    for (int i = 0; i < diagnostic->edits.count; i++) {
        Edit edit = diagnostic->edits.items[i];
        if (edit.span.source != file) continue;
        PUSH(replacements, format("{\"deletedRegion\": %s, \"insertedContent\": {\"text\": %s}}",
                                  region_json(edit.span), json_string(edit.replacement)));
    }
    return format("{\"artifactLocation\": %s, \"replacements\": %s}", artifact_json(file->path),
                  json_array(replacements));
}

// A fix may have only one change for each file.
static void print_fix(Text *text, const Diagnostic *diagnostic) {
    Strings changes = {0};
    Map done = {0};
    for (int i = 0; i < diagnostic->edits.count; i++) {
        const Source *file = diagnostic->edits.items[i].span.source;
        if (!map_get(&done, file)) PUSH(changes, change_json(diagnostic, file));
        map_put(&done, file, &done);
    }
    if (!changes.count) return;
    text_print(text, ", \"fixes\": [{\"description\": %s, \"artifactChanges\": %s}]",
               message_json(diagnostic->help ? diagnostic->help : "write the class"), json_array(changes));
}

static const char *result_json(const Diagnostic *diagnostic, int rule) {
    const char *message = diagnostic->message;
    if (diagnostic->help) message = format("%s\nhelp: %s", message, diagnostic->help);
    Text text = {0};
    text_print(&text,
               "{\"ruleId\": \"%s\", \"ruleIndex\": %d, \"level\": \"%s\", \"message\": %s, \"locations\": [{%s}]",
               code_name(diagnostic->code), rule, severity_name(diagnostic->code), message_json(message),
               location_fields((Label){diagnostic->span, ""}));
    print_related(&text, diagnostic);
    print_flow(&text, diagnostic);
    print_fix(&text, diagnostic);
    return format("%s}", text_string(&text));
}

static const char *rule_json(Code code) {
    Rule rule = rule_of(code);
    return format("{\"id\": \"%s\", \"shortDescription\": %s, \"fullDescription\": %s, \"help\": %s, "
                  "\"defaultConfiguration\": {\"level\": \"%s\"}}",
                  code_name(code), message_json(rule.summary), message_json(format("%s %s", rule.summary, rule.remedy)),
                  message_json(rule.remedy), severity_name(code));
}

static const char *invocation_json(const CheckReport *report) {
    Strings notifications = {0};
    for (int i = 0; i < report->troubles.count; i++) {
        Trouble trouble = report->troubles.items[i];
        PUSH(notifications, format("{\"level\": \"error\", \"message\": %s, \"locations\": [{\"physicalLocation\": "
                                   "{\"artifactLocation\": %s}}]}",
                                   message_json(trouble.message), artifact_json(trouble.path)));
    }
    if (report->is_truncated)
        PUSH(notifications, format("{\"level\": \"note\", \"message\": %s}", message_json(TRUNCATION_NOTE)));
    return format("{\"executionSuccessful\": %s, \"exitCode\": %d, \"toolExecutionNotifications\": %s}",
                  report->troubles.count ? "false" : "true", (int)report->status,
                  json_array_in_lines(notifications, 3));
}

// The URI of a base must end in a slash, and may be left out.
static const char *root_json(void) {
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here)) return "{}";
    return format("{\"uri\": \"file://%s%s\"}", percent_encoded(here), strcmp(here, "/") == 0 ? "" : "/");
}

const char *report_sarif(const CheckReport *report) {
    VECTOR(Code) codes = {0};
    Strings rules = {0}, results = {0};
    for (int i = 0; i < report->diagnostics.count; i++) {
        const Diagnostic *diagnostic = report->diagnostics.items[i];
        int rule = 0;
        while (rule < codes.count && codes.items[rule] != diagnostic->code) rule++;
        if (rule == codes.count) {
            PUSH(codes, diagnostic->code);
            PUSH(rules, rule_json(diagnostic->code));
        }
        PUSH(results, result_json(diagnostic, rule));
    }

    Text text = {0};
    text_print(&text, "{\n  \"$schema\": \"%s\",\n  \"version\": \"2.1.0\",\n  \"runs\": [{\n", SCHEMA);
    text_print(&text, "    \"tool\": {\"driver\": {\"name\": \"floatyboat\", \"version\": \"%s\", \"rules\": %s}},\n",
               FLOATYBOAT_VERSION, json_array_in_lines(rules, 3));
    text_print(&text, "    \"invocations\": [%s],\n", invocation_json(report));
    text_print(&text, "    \"originalUriBaseIds\": {\"SRCROOT\": %s},\n", root_json());
    text_print(&text, "    \"columnKind\": \"unicodeCodePoints\",\n");
    text_print(&text, "    \"results\": %s\n  }]\n}\n", json_array_in_lines(results, 3));
    return text_string(&text);
}
