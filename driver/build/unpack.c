// A workspace has no subfolders, so runtime/input/csv.c becomes runtime-input-csv.c, in the #include lines too.
#include "driver/build/unpack.h"

#include "runtime/embedded.h"
#include "support/memory.h"

#include <string.h>

static void flatten(char *at, const char *stops) {
    for (; *at && !strchr(stops, *at); at++)
        if (*at == '/') *at = '-';
}

const char *unpack_c(const Workspace *workspace, const char *name, const char *text, FbError *error) {
    static const char INCLUDE[] = "#include \"runtime/";
    char *flat_name = duplicate(name, strlen(name) + 1), *copy = duplicate(text, strlen(text) + 1);
    flatten(flat_name, "");
    for (char *at = copy; (at = strstr(at, INCLUDE)); at++)
        if (at == copy || at[-1] == '\n') flatten(at, "\n");
    return workspace_write(workspace, flat_name, copy, strlen(copy), error);
}

bool unpack_headers(const Workspace *workspace, FbError *error) {
    for (const FbEmbedded *file = fb_embedded_sources; file->path; file++)
        if (string_ends_with(file->path, ".h") && !unpack_c(workspace, file->path, file->start, error)) return false;
    return true;
}
