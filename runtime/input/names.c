// Matches the name of an input to a column, and helps when none matches.
//
// Both names are walked in a plain form: lower case, with each run of other characters than letters and digits as one
// `_`, and none at the ends. Letters beyond ASCII count as letters, so that `Δx` is never taken for `x`.
#include "runtime/input/file.h"
#include "runtime/input/number.h"
#include "runtime/utf8.h"

#include <stdio.h>

enum { LONGEST_COMPARED = 64, MOST_LISTED = 24 };

typedef struct {
    const char *at, *end;
    bool started;
} Walk;

static Walk walk(const char *name) { return (Walk){name, name + strlen(name), false}; }

// Beyond ASCII, all but the blocks of punctuation and symbols.
static bool is_word_character(uint32_t point) {
    if (point < 0x80) return fb_is_letter((char)point) || fb_is_digit((char)point);
    if (point < 0xc0) return point == 0xb5; // the micro sign
    bool symbol = (point >= 0x2000 && point < 0x2c00) || (point >= 0x3000 && point < 0x3005) ||
                  (point >= 0xfe00 && point < 0xff10) || (point >= 0x1f000 && point < 0x20000);
    return !symbol && point != 0xd7 && point != 0xf7;
}

// Latin-1, Greek and Cyrillic capitals lie 32 below their small letters, as ASCII's do.
static uint32_t lower_case(uint32_t point) {
    bool capital = (point >= 'A' && point <= 'Z') || (point >= 0xc0 && point <= 0xde) ||
                   (point >= 0x391 && point <= 0x3ab) || (point >= 0x410 && point <= 0x42f);
    return capital ? point + 32 : point;
}

// 0 at the end.
static uint32_t next_plain(Walk *name) {
    for (bool gap = false; name->at < name->end; gap = name->started) {
        const char *before = name->at;
        uint32_t point = fb_utf8_next(&name->at, name->end);
        if (!is_word_character(point)) continue;
        name->started = true;
        if (!gap) return lower_case(point);
        name->at = before;
        return '_';
    }
    return 0;
}

static bool matches(const char *a, const char *b) {
    Walk left = walk(a), right = walk(b);
    for (;;) {
        uint32_t point = next_plain(&left);
        if (point != next_plain(&right)) return false;
        if (point == 0) return left.started;
    }
}

static bool is_identical(const char *a, const char *b) { return strcmp(a, b) == 0; }

static int find(const FbFile *file, const char *name, bool (*same)(const char *a, const char *b)) {
    int found = FB_NO_MEMBER;
    for (int i = 0; i < file->member_count; i++) {
        if (same(name, file->members[i])) found = found == FB_NO_MEMBER ? i : FB_SEVERAL_MEMBERS;
    }
    return found;
}

int fb_member_find(const FbFile *file, const char *name) {
    int found = find(file, name, is_identical);
    return found == FB_NO_MEMBER ? find(file, name, matches) : found;
}

static int plain_form(const char *name, uint32_t points[LONGEST_COMPARED]) {
    Walk cursor = walk(name);
    int length = 0;
    while (length < LONGEST_COMPARED && (points[length] = next_plain(&cursor)) != 0) length++;
    return length;
}

static int least(int a, int b) { return a < b ? a : b; }

// Levenshtein's distance, with a swap of neighbours as one edit.
int fb_name_distance(const char *wanted, const char *candidate) {
    uint32_t a[LONGEST_COMPARED], b[LONGEST_COMPARED];
    int rows = plain_form(wanted, a), columns = plain_form(candidate, b);
    unsigned char cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    // A column often has its unit after the name, as in `Body Mass (g)`.
    bool has_unit = rows > 0 && rows < columns && cost[rows][rows] == 0 && b[rows] == '_';
    return has_unit || cost[rows][columns] <= rows / 3 ? cost[rows][columns] : -1;
}

bool fb_members_note(const FbFile *file, FbError *error) {
    char list[MOST_LISTED * (sizeof(FbShown) + 4) + 32] = "";
    size_t used = 0;
    for (int i = 0; i < least(file->member_count, MOST_LISTED); i++) {
        used += (size_t)snprintf(list + used, sizeof list - used, "%s`%s`", i > 0 ? ", " : "",
                                 fb_show_string(file->members[i]).text);
    }
    if (file->member_count > MOST_LISTED) {
        snprintf(list + used, sizeof list - used, " and %d more", file->member_count - MOST_LISTED);
    }
    fb_error_note(error, "note: its columns are %s", list);
    return file->member_help ? fb_error_note(error, "help: %s", file->member_help) : false;
}

FbSpelling fb_member_spelling(const FbFile *file, const char *member, const FbInput *input, const char *quote) {
    FbSpelling spelling;
    const char *colon = member ? ":" : "";
    FbShown column = fb_show_string(member ? member : "");
    if (input->source) {
        snprintf(spelling.text, sizeof spelling.text, "`from \"%.1024s%s%s\"`", file->written, colon, column.text);
    } else {
        snprintf(spelling.text, sizeof spelling.text, "%s%.128s=%.1024s%s%s%s", quote, input->name, file->written,
                 colon, column.text, quote);
    }
    return spelling;
}

static bool several_error(const FbFile *file, const char *member, const FbInput *input, FbError *error) {
    int first = 0;
    while (first < file->member_count - 2 && !matches(member, file->members[first])) first++;
    int second = first + 1;
    while (second < file->member_count - 1 && !matches(member, file->members[second])) second++;
    fb_error_in(error, file->name, 0, "columns %d (`%s`) and %d (`%s`) both match `%s`", first + 1,
                fb_show_string(file->members[first]).text, second + 1, fb_show_string(file->members[second]).text,
                fb_show_string(member).text);
    if (is_identical(file->members[first], file->members[second])) return fb_error_note(error, "help: rename one");
    return fb_error_note(error, "help: spell one exactly, as in %s",
                         fb_member_spelling(file, file->members[first], input, "'").text);
}

bool fb_member_error(const FbFile *file, const char *member, const FbInput *input, FbError *error) {
    if (file->member_count == 0) {
        return fb_error_in(error, file->name, 0, "this file is one array, and has no column `%s` for %s `%s`",
                           fb_show_string(member).text, fb_input_noun(input), input->name);
    }
    if (fb_member_find(file, member) == FB_SEVERAL_MEMBERS) return several_error(file, member, input, error);

    fb_error_in(error, file->name, 0, "no column `%s` for %s `%s`", fb_show_string(member).text, fb_input_noun(input),
                input->name);
    fb_members_note(file, error);
    const char *nearest = NULL;
    for (int i = 0, best = 0; i < file->member_count; i++) {
        int distance = fb_name_distance(member, file->members[i]);
        if (distance < 0 || (nearest && distance >= best)) continue;
        nearest = file->members[i];
        best = distance;
    }
    if (!nearest) return false;
    return fb_error_note(error, "help: did you mean %s?", fb_member_spelling(file, nearest, input, "'").text);
}
