// The values of literals. One that has no value is reported; a string is then NULL.
#ifndef FB_FRONTEND_LITERAL_H
#define FB_FRONTEND_LITERAL_H

#include "support/diagnostics.h"

uint64_t literal_integer(Diagnostics *diagnostics, Span span);
double literal_float(Diagnostics *diagnostics, Span span);
const char *literal_string(Diagnostics *diagnostics, Span span);

// Says what is wrong with a TOKEN_BAD_NUMBER.
void report_bad_number(Diagnostics *diagnostics, Span span);

#endif
