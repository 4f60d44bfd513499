// Reads a program's files. Each file is parsed whole, and then its imports are loaded, depth first. A file is known by
// its device and inode, so every path to it gives the same module, and one that is met while its own imports are
// loading closes a cycle.
#include "frontend/parse.h"

#include "frontend/file.h"
#include "support/map.h"
#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Diagnostics *diagnostics;
    Map modules;              // by file_identity()
    VECTOR(Module *) loading; // each imports the next
    size_t bytes;             // of all files so far
    Tally tally;
    SourceReader *read; // or NULL
    void *context;
} Loader;

Source *source_read_from(FILE *file, const char *path) {
    Text text = {0};
    char chunk[1 << 16];
    while (text.length <= MAX_SOURCE_BYTES && !feof(file) && !ferror(file))
        text_append(&text, chunk, fread(chunk, 1, sizeof chunk, file));
    return ferror(file) ? NULL : source_new(path, text_string(&text), (uint32_t)text.length);
}

Source *source_read(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    Source *source = source_read_from(file, path);
    int error = errno;
    fclose(file);
    errno = error;
    return source;
}

static const char *file_identity(const struct stat *status) {
    const char *identity = format("%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    return intern(identity, strlen(identity));
}

const char *path_from(const Source *importer, const char *path) {
    const char *slash = strrchr(importer->path, '/');
    while (strncmp(path, "./", 2) == 0 && path[2] != '/') path += 2;
    if (path[0] == '/' || !slash) return path;
    return format("%.*s/%s", (int)(slash - importer->path), importer->path, path);
}

static bool admit_bytes(Loader *loader, const Source *source, Span blame) {
    loader->bytes += source->length;
    if (loader->bytes <= MAX_SOURCE_BYTES) return true;
    diagnostic_help(report(loader->diagnostics, CODE_LIMIT, blame, "the program%s is longer than %d MiB",
                           loader->loading.count ? ", with its imports," : "", MAX_SOURCE_BYTES >> 20),
                    "keep data in a file, and read it with `input`");
    return false;
}

static void report_unreadable(Loader *loader, const Statement *import, const char *path, const char *cause) {
    Diagnostic *error = report(loader->diagnostics, CODE_NAME, import->span, "cannot import `%s`: %s", path, cause);
    struct stat status;
    if (stat(format("%s.fb", path), &status) == 0)
        diagnostic_help(error, "did you mean \"%s.fb\"?", import->import.path);
    else if (import->import.path[0] != '/')
        diagnostic_help(error, "the path is relative to the importing file");
}

static bool check_no_cycle(Loader *loader, const Statement *import, const Module *module) {
    int first = 0;
    while (first < loader->loading.count && loader->loading.items[first] != module) first++;
    if (first == loader->loading.count) return true;

    Text cycle = {0};
    for (int i = first; i < loader->loading.count; i++)
        text_print(&cycle, "%s -> ", loader->loading.items[i]->source->path);
    diagnostic_help(report(loader->diagnostics, CODE_NAME, import->span, "these imports form a cycle: %s%s",
                           text_string(&cycle), module->source->path),
                    "move what the files share into one that imports none of them");
    return false;
}

static Module *load_module(Loader *loader, const Source *source, const char *identity);

// NULL if an error was reported.
static Module *load_import(Loader *loader, const Statement *import) {
    const char *path = path_from(import->span.source, import->import.path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists || !S_ISREG(status.st_mode)) {
        report_unreadable(loader, import, path, exists ? "it is not a file" : strerror(errno));
        return NULL;
    }

    const char *identity = file_identity(&status);
    Module *known = map_get(&loader->modules, identity);
    if (known) return check_no_cycle(loader, import, known) ? known : NULL;

    if (loader->loading.count > MAX_NESTING) {
        report(loader->diagnostics, CODE_LIMIT, import->span, "imports are nested more than %d deep", MAX_NESTING);
        return NULL;
    }
    const Source *source = loader->read ? loader->read(loader->context, path) : source_read(path);
    if (!source) {
        report_unreadable(loader, import, path, strerror(errno));
        return NULL;
    }
    return admit_bytes(loader, source, import->span) ? load_module(loader, source, identity) : NULL;
}

static Module *load_module(Loader *loader, const Source *source, const char *identity) {
    Module *module = parse_file(loader->diagnostics, source, &loader->tally);
    if (identity) map_put(&loader->modules, identity, module);
    PUSH(loader->loading, module);
    for (int i = 0; i < module->statements.count; i++) {
        if (loader->bytes > MAX_SOURCE_BYTES || loader->tally.is_past_limit || has_too_many_errors(loader->diagnostics))
            break;
        Statement *statement = module->statements.items[i];
        if (statement->kind == STATEMENT_IMPORT && statement->import.path)
            statement->import.module = load_import(loader, statement);
    }
    loader->loading.count--;
    return module;
}

Module *parse(Diagnostics *diagnostics, const Source *source) { return parse_with(diagnostics, source, NULL, NULL); }

Module *parse_with(Diagnostics *diagnostics, const Source *source, SourceReader *read, void *context) {
    Loader loader = {.diagnostics = diagnostics, .read = read, .context = context};
    int errors_before = diagnostics->error_count;
    if (!admit_bytes(&loader, source, (Span){source, 0, 0})) return NULL;

    struct stat status;
    bool is_file = !source->is_prelude && stat(source->path, &status) == 0;
    Module *module = load_module(&loader, source, is_file ? file_identity(&status) : NULL);
    return diagnostics->error_count == errors_before && !has_too_many_errors(diagnostics) ? module : NULL;
}
