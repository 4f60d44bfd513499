// The wording that the formats share. All of it is safe to show on a terminal.
#ifndef FB_DRIVER_EXPLAIN_WORDS_H
#define FB_DRIVER_EXPLAIN_WORDS_H

#include "driver/explain/model.h"

// With controls, invisible characters and bytes that are not UTF-8 spelt as escapes.
const char *visible_text(const char *text);

// The start of a span's first line, with `...` if there is more.
const char *short_text(Span span);

// LINE:COLUMN, after the path if that is not the program's own.
const char *short_place(const Explanation *explanation, Span span);

const char *kind_name(ItemKind kind);
const char *item_title(const Item *item);       // `input x`, `total`, `sum(x)`, `sum in mean(x)`
const char *item_type(const Item *item);        // `f64[n, 3]`
const char *item_demand(const Item *item);      // "" if it has none
const char *grounding_phrase(const Item *item); // NULL if it is grounded
const char *reason_phrase(const Explanation *explanation, const Item *operation);

#endif
