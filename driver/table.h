// Aligned columns, for a person to read.
#ifndef FB_DRIVER_TABLE_H
#define FB_DRIVER_TABLE_H

#include "support/vector.h"

#include <stdint.h>

enum { MAX_COLUMNS = 10 };

typedef struct {
    const char *cells[MAX_COLUMNS]; // ASCII; the first NULL ends the row
} Row;

typedef VECTOR(Row) Table;

const char *table_text(const Table *table);

const char *size_text(int64_t bytes); // such as "1.5 MiB"

#endif
