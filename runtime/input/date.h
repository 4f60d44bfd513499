// Reads dates from text, as days since 1970-01-01 in the Gregorian calendar. The locale changes nothing, and a time of
// day or a time zone is checked and then dropped, so the date is the one written.
#ifndef FB_RUNTIME_INPUT_DATE_H
#define FB_RUNTIME_INPUT_DATE_H

#include "runtime/error.h"

enum { FB_FIRST_DAY = -719162, FB_LAST_DAY = 2932896 }; // 0001-01-01 and 9999-12-31

// Why a text gave no date. The caller adds where it stands.
typedef struct {
    int64_t place;      // as given to fb_dates_add
    char message[256];  // starts with the text in backquotes: "`2024-02-30` is not a day in the calendar"
    const char *remedy; // for a "help:" line
} FbDateFault;

// One text by itself, which is a column of one: `13/2/2024` is read, and `1/2/2024` is a fault.
bool fb_date_parse(const char *text, size_t length, int64_t *days, FbDateFault *fault);

// Whether the text is spelt as a date, whichever day that is and whether or not there is such a day.
bool fb_looks_like_date(const char *text, size_t length);

typedef struct {
    bool seen;
    int64_t place;
    FbShown text;
} FbDateWitness;

// What a column has shown so far of the order of day, month and year. All zeros is an empty column.
typedef struct {
    FbDateWitness day_first, month_first; // the first text that can be read only so
    FbDateWitness swappable;              // the first that gives two dates
    FbDateWitness short_year;             // the first, such as 24/02/01, that could start with its year
    bool has_open_elements, year_is_last;
    int least_first, most_first, least_last, most_last; // among the outer numbers of texts like `short_year`
} FbDates;

// A column is read in two steps, since its last text may decide what its first means. fb_dates_add gives an element to
// store, which is a date only once fb_dates_settle has been given all of them. `place` is a line or an index.
bool fb_dates_add(FbDates *dates, const char *text, size_t length, int64_t place, int64_t *element, FbDateFault *fault);
bool fb_dates_settle(const FbDates *dates, int64_t *elements, int64_t count, FbDateFault *fault);

#endif
