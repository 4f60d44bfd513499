// Builds diagnostics in the fixed room of an FbError. One that does not fit is cut short, and still ends in a newline.
#include "runtime/error.h"

#include "runtime/utf8.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void finish_line(FbError *error, const char *format, va_list arguments) {
    size_t used = strlen(error->message);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    used = strlen(error->message);
    if (used + 2 > sizeof error->message) {
        memcpy(error->message + sizeof error->message - sizeof "...\n", "...\n", sizeof "...\n");
    } else {
        memcpy(error->message + used, "\n", sizeof "\n");
    }
}

bool fb_error(FbError *error, FbStatus status, const char *format, ...) {
    error->status = status;
    snprintf(error->message, sizeof error->message, "error: ");
    va_list arguments;
    va_start(arguments, format);
    finish_line(error, format, arguments);
    va_end(arguments);
    return false;
}

bool fb_error_in(FbError *error, const char *path, int64_t line, const char *format, ...) {
    error->status = FB_USAGE;
    if (line > 0) {
        snprintf(error->message, sizeof error->message, "%.1024s:%" PRId64 ": error: ", path, line);
    } else {
        snprintf(error->message, sizeof error->message, "%.1024s: error: ", path);
    }
    va_list arguments;
    va_start(arguments, format);
    finish_line(error, format, arguments);
    va_end(arguments);
    return false;
}

bool fb_error_no_memory(FbError *error) { return fb_error(error, FB_RUN_FAILED, "out of memory"); }

bool fb_error_note(FbError *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    finish_line(error, format, arguments);
    va_end(arguments);
    return false;
}

// Beyond C0 and C1, the marks that reorder text could make a message say something else than it holds.
static bool is_control(uint32_t point) {
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069) || point == 0xfeff;
}

FbShown fb_show(const char *text, size_t length) {
    enum { LONGEST = 60 };
    FbShown shown = {{0}};
    char *out = shown.text;
    const char *end = text + length;
    while (text < end && out - shown.text < LONGEST) {
        const char *start = text;
        uint32_t point = fb_utf8_next(&text, end);
        bool stray = point >= 0x80 && text - start == 1;
        if (point == '\n' || point == '\r' || point == '\t') {
            *out++ = '\\';
            *out++ = (char)(point == '\n' ? 'n' : point == '\r' ? 'r' : 't');
        } else if (stray || is_control(point)) {
            out += snprintf(out, sizeof "\\u0000", point > 0xff ? "\\u%04x" : "\\x%02x", (unsigned)(point & 0xffff));
        } else {
            while (start < text) *out++ = *start++;
        }
    }
    if (text < end) memcpy(out, "...", sizeof "...");
    return shown;
}

FbShown fb_show_string(const char *text) { return fb_show(text, strlen(text)); }
