// Users' text, made fit for where it goes. Control characters and bytes that are not UTF-8 become `\xHH`.
#ifndef FB_DRIVER_GOLDEN_ESCAPE_H
#define FB_DRIVER_GOLDEN_ESCAPE_H

// For a record: in double quotes, and exactly recoverable.
const char *escape_quoted(const char *text);

// For a terminal. The first gives one line, and the second keeps newlines and tabs.
const char *escape_name(const char *text);
const char *escape_lines(const char *text);

// For an element or a double-quoted attribute. Keeps newlines and tabs.
const char *escape_xml(const char *text);

#endif
