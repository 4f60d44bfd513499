// One walk over UTF-8 serves every destination. Each names the ASCII characters that it spells in its own way.
#include "driver/golden/escape.h"

#include "runtime/utf8.h"
#include "support/text.h"

#include <stdbool.h>
#include <string.h>

// Beyond C0 and C1: the marks that break or reorder a line, and the two characters that XML 1.0 forbids.
static bool is_control(uint32_t point) {
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069) || point == 0xfeff || point == 0xfffe || point == 0xffff;
}

static const char *escape(const char *at, const char *special, const char *const *spellings) {
    Text text = {0};
    for (const char *end = at + strlen(at); at < end;) {
        const char *start = at, *found = strchr(special, *at);
        uint32_t point = fb_utf8_next(&at, end);
        if (found) {
            text_print(&text, "%s", spellings[found - special]);
        } else if (is_control(point) || (point >= 0x80 && at - start == 1)) {
            while (start < at) text_print(&text, "\\x%02x", (unsigned char)*start++);
        } else {
            text_append(&text, start, (size_t)(at - start));
        }
    }
    return text_string(&text);
}

const char *escape_quoted(const char *text) {
    return format("\"%s\"", escape(text, "\"\\\n\r\t", (const char *[]){"\\\"", "\\\\", "\\n", "\\r", "\\t"}));
}

const char *escape_name(const char *text) { return escape(text, "\n\t", (const char *[]){"\\n", "\\t"}); }

const char *escape_lines(const char *text) { return escape(text, "\n\t", (const char *[]){"\n", "\t"}); }

const char *escape_xml(const char *text) {
    return escape(text, "\n\t&<>\"", (const char *[]){"\n", "\t", "&amp;", "&lt;", "&gt;", "&quot;"});
}
