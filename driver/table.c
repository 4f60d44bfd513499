// Lays out tables, and spells sizes for their cells.
#include "driver/table.h"

#include "support/text.h"

#include <string.h>

const char *table_text(const Table *table) {
    int widths[MAX_COLUMNS] = {0};
    for (int row = 0; row < table->count; row++) {
        const char *const *cells = table->items[row].cells;
        for (int i = 0; i < MAX_COLUMNS && cells[i]; i++)
            if ((int)strlen(cells[i]) > widths[i]) widths[i] = (int)strlen(cells[i]);
    }
    Text text = {0};
    for (int row = 0; row < table->count; row++) {
        const char *const *cells = table->items[row].cells;
        int i = 0;
        for (; i + 1 < MAX_COLUMNS && cells[i + 1]; i++) text_print(&text, "%-*s  ", widths[i], cells[i]);
        text_print(&text, "%s\n", cells[i]);
    }
    return text_string(&text);
}

const char *size_text(int64_t bytes) {
    static const char *const UNITS[] = {"KiB", "MiB", "GiB"};
    double size = (double)bytes / 1024;
    int unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++) size /= 1024;
    return format("%.4g %s", size, UNITS[unit]);
}
