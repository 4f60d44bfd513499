// Escapes what JSON must, and whatever else a terminal would not show as it is.
#include "support/json.h"

#include "support/text.h"
#include "support/unicode.h"

const char *json_string(const char *text) {
    Text json = {0};
    text_append(&json, "\"", 1);
    while (*text) {
        Character character = utf8_decode(text);
        uint32_t code = character.is_valid ? character.code : 0xfffd;
        if (code == '"' || code == '\\')
            text_print(&json, "\\%c", (char)code);
        else if (code == '\n')
            text_print(&json, "\\n");
        else if (code <= 0xffff && !(character.is_valid && unicode_is_printable(code)))
            text_print(&json, "\\u%04x", code);
        else
            text_append(&json, text, character.size);
        text += character.size;
    }
    text_append(&json, "\"", 1);
    return text_string(&json);
}
