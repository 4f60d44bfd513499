// One input that is being read from a table's cells: a column, or all columns for a matrix.
#ifndef FB_RUNTIME_INPUT_COLUMN_H
#define FB_RUNTIME_INPUT_COLUMN_H

#include "runtime/input/date.h"
#include "runtime/input/encoding.h"
#include "runtime/input/table.h"

// A cell that has left the window, for a later message.
typedef struct {
    int64_t line; // 0 for none
    int column;
    FbShown text;
} FbWitness;

// What a table's columns share.
typedef struct {
    const FbFile *file;
    FbDialect dialect;
    FbRows rows;
    int undecided;           // how many columns are waiting to learn their decimal mark
    bool commas_wait;        // some number that waited has a comma
    FbWitness utf8, western; // the first label in each encoding
    char *scratch;           // from malloc
    size_t scratch_size;
} FbTable;

typedef struct {
    const FbInput *input;
    FbValue *value;
    int first, last; // the table's columns
    bool is_headed;

    char mark; // the decimal one, or FB_NO_MARK until a cell has shown it
    FbWitness mark_witness;
    FbValue waiting; // a code for each element from `waiting_from` on, while a number such as 1.234 waits for the mark
    int64_t waiting_from;
    FbMarks waiting_marks;
    FbWitness first_waiting;
    FbWitness unfit[2]; // the first waiting number that the type cannot hold under a decimal point, and under a comma
    FbDates dates;
} FbColumn;

// fb_column_free follows, even after a failure.
bool fb_column_start(FbColumn *column, const FbTable *table, const FbRequest *request, FbError *error);
void fb_column_free(FbColumn *column);

// Appends its cells of the table's last row.
bool fb_column_read(FbColumn *column, FbTable *table, FbError *error);

// Learns from the last row's other cells what the waiting ones may need.
void fb_table_watch_marks(FbTable *table);

// Gives their values to the cells that waited for the rest of the table.
bool fb_column_settle(FbColumn *column, FbTable *table, FbError *error);

// A cell's text in UTF-8, which lasts until the next call. `kind` is what it was in.
bool fb_table_decode(FbTable *table, const FbCell *cell, FbCell *decoded, FbTextKind *kind, FbError *error);

#endif
