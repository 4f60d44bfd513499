// Turns paths into ones relative to a record, and back.
//
// With links there are two ways from a record to a file: as the user spelt it, and as the folders really lie. The one
// that climbs least is kept, since it is likeliest to hold after a move. So `data/x.csv` stays as it is if `data` links
// to another disk, and an absolute path that reaches the record's own folder through a link becomes a plain name.
#include "driver/golden/paths.h"

#include "driver/write.h"
#include "support/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_of_record(const char *program) {
    return format("%.*s.golden", (int)strlen(program) - (string_ends_with(program, ".fb") ? 3 : 0), program);
}

static const char *real_path(const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? format("%s", resolved) : NULL;
}

const char *path_followed(const char *path) {
    struct stat status;
    const char *real = lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? real_path(path) : NULL;
    return real ? real : path;
}

const char *path_beside(const char *record, const char *relative) {
    return relative[0] == '/' ? relative : format("%.*s%s", (int)(path_name(record) - record), record, relative);
}

// The names on the way down from the root, with `..` taken to undo the name before it.
static Paths steps_to(const char *here, const char *folder) {
    Paths steps = {0};
    for (const char *at = folder[0] == '/' ? folder : format("%s/%s", here, folder); *at;) {
        int length = (int)strcspn(at, "/");
        const char *name = format("%.*s", length, at);
        if (strcmp(name, "..") == 0) {
            steps.count -= steps.count > 0;
        } else if (length > 0 && strcmp(name, ".") != 0) {
            PUSH(steps, name);
        }
        at += length + (at[length] == '/');
    }
    return steps;
}

// Empty, or ending in a slash.
static const char *route(Paths from, Paths to, int *climbs) {
    int shared = 0;
    while (shared < from.count && shared < to.count && strcmp(from.items[shared], to.items[shared]) == 0) shared++;
    *climbs = from.count - shared;
    Text text = {0};
    for (int i = 0; i < *climbs; i++) text_print(&text, "../");
    for (int i = shared; i < to.count; i++) text_print(&text, "%s/", to.items[i]);
    return text_string(&text);
}

const char *path_from_record(const char *record, const char *path) {
    const char *from = path_beside(record, "."), *to = path_beside(path, ".");
    const char *here = real_path("."), *real_from = real_path(from), *real_to = real_path(to);
    if (!here || !real_from || !real_to) return NULL;

    int real_climbs = 0, spelt_climbs = 0;
    const char *real = route(steps_to(here, real_from), steps_to(here, real_to), &real_climbs);
    const char *spelt = route(steps_to(here, from), steps_to(here, to), &spelt_climbs);
    const char *reached = real_path(format("%s/%s", from, spelt));
    bool use_spelt = spelt_climbs <= real_climbs && reached && strcmp(reached, real_to) == 0;
    return format("%s%s", use_spelt ? spelt : real, path_name(path));
}

bool path_is_among(const char *path, const Paths *paths) {
    for (int i = 0; i < paths->count; i++) {
        if (is_same_file(path, paths->items[i])) return true;
    }
    return false;
}
