// Loads and saves a record together with its arrays.
//
// An array's file is named after its digest, and is never written over. A new record's arrays therefore lie beside the
// old one's until the text is renamed into place, which changes over to all of them at once. Only then are the old
// ones removed.
#include "driver/golden/store.h"

#include "driver/golden/escape.h"
#include "driver/write.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ELEMENTS_IN_TEXT = 256, LARGEST_RECORD = 256 << 20 };

// Why `path` cannot be read as a file, or NULL. Opening a pipe could wait for ever.
static const char *why_not_a_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return strerror(errno);
    return S_ISREG(status.st_mode) ? NULL : S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file";
}

// Returns the cause of a failure, or NULL.
static const char *read_text(const char *path, Text *text) {
    const char *cause = why_not_a_file(path);
    if (cause) return cause;
    FILE *file = fopen(path, "rbe");
    if (!file) return strerror(errno);
    char chunk[1 << 16];
    while (text->length <= LARGEST_RECORD && !feof(file) && !ferror(file)) {
        text_append(text, chunk, fread(chunk, 1, sizeof chunk, file));
    }
    cause = ferror(file) ? strerror(errno) : text->length > LARGEST_RECORD ? "it is too large to be one" : NULL;
    fclose(file);
    return cause;
}

// The array in the file, if it is the output's. The file is read just as an input would be.
static FbInputs *map_array(const char *path, const RecordOutput *output, const char **cause) {
    if ((*cause = why_not_a_file(path))) return NULL;
    FbInput input = {.name = "array", .type = output->array.type, .rank = output->array.rank, .is_whole = true};
    FbProgram program = {.path = path, .inputs = &input, .input_count = 1};
    const char *argument = format("array=%s%s", path[0] == '/' ? "" : "./", path);
    FbError error;
    FbInputs *mapping = fb_inputs_bind(&program, 1, &argument, &error);
    FbDigest digest;
    if (!mapping || !record_digest_array(fb_inputs_arrays(mapping), &digest, &error)) {
        const char *message = strstr(error.message, "error: ");
        message = message ? message + strlen("error: ") : error.message;
        *cause = format("%.*s", (int)strcspn(message, "\n"), message);
    } else if (strcmp(record_shape_text(fb_inputs_arrays(mapping)), record_shape_text(&output->array)) != 0) {
        *cause = format("it holds %s, not %s", record_shape_text(fb_inputs_arrays(mapping)),
                        record_shape_text(&output->array));
    } else if (strcmp(digest.hex, output->digest.hex) != 0) {
        *cause = "it has been altered, and does not have the recorded digest";
    } else {
        return mapping;
    }
    fb_inputs_free(mapping);
    return NULL;
}

bool store_load(Stored *stored, const char *path, FbError *error) {
    *stored = (Stored){0};
    const char *shown = escape_name(path);
    Text text = {0};
    const char *cause = read_text(path, &text);
    if (cause) return fb_error_in(error, shown, 0, "cannot read the record: %s", cause);
    if (!record_parse(&stored->record, shown, text_string(&text), text.length, error)) return false;

    for (int i = 0; i < stored->record.outputs.count; i++) {
        RecordOutput *output = &stored->record.outputs.items[i];
        if (!output->file) continue;
        FbInputs *mapping = map_array(path_beside(path, output->file), output, &cause);
        if (!mapping) {
            fb_error_in(error, shown, output->line, "the record is damaged: cannot use %s, the array of `%s`: %s",
                        escape_name(output->file), output->name, cause);
            return fb_error_note(error, "help: restore that file, or delete the record and record it again");
        }
        output->array.data = fb_inputs_arrays(mapping)->data;
        PUSH(stored->mappings, mapping);
    }
    return true;
}

void store_release(Stored *stored) {
    for (int i = 0; i < stored->mappings.count; i++) fb_inputs_free(stored->mappings.items[i]);
    *stored = (Stored){0};
}

bool store_make_folder(const char *path, FbError *error) {
    for (const char *slash = strchr(path + (path[0] == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = format("%.*s", (int)(slash - path), path);
        if (access(folder, F_OK) == 0 || mkdir(folder, 0777) == 0 || errno == EEXIST) continue;
        const char *cause = strerror(errno);
        return fb_error(error, FB_USAGE, "cannot make the folder %s: %s", escape_name(folder), cause);
    }
    return true;
}

// In an array's name, this follows the record's.
static const char *array_mark(const RecordOutput *output) {
    return format(".%.40s.%.12s", output->name, output->digest.hex);
}

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

// Asks for the file to reach the disk. Not every file system can, so failing to is no error.
static void flush(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

// Sets the output's file to one that already holds its array, or else to a new one, which is added to `created`.
static bool save_array(RecordOutput *output, const char *path, Paths *created, FbError *error) {
    if (!record_digest_array(&output->array, &output->digest, error)) return false;
    for (int attempt = 1;; attempt++) {
        const char *stem =
            format("%s%s%s", path_name(path), array_mark(output), attempt > 1 ? format("-%d", attempt) : "");
        output->file = format("%s.npy", stem);
        const char *place = path_beside(path, output->file), *cause = NULL;
        if (exists(place)) {
            FbInputs *mapping = map_array(place, output, &cause);
            fb_inputs_free(mapping);
            if (cause) continue;
            return true;
        }
        FbProgram program = {.outputs = &(FbOutput){.name = stem}, .output_count = 1};
        if (!fb_outputs_save(&program, &output->array, path_beside(path, "."), error)) return false;
        PUSH(*created, place);
        flush(place);
        return true;
    }
}

// As an array, as a copy of a record does, or as an input.
static bool is_named_by_a_neighbour(const char *path, const char *file) {
    DIR *folder = opendir(path_beside(path, "."));
    if (!folder) return true;
    const char *wanted = escape_quoted(file);
    bool found = false;
    for (const struct dirent *entry = readdir(folder); entry && !found; entry = readdir(folder)) {
        Text text = {0};
        if (!string_ends_with(entry->d_name, ".golden") || read_text(path_beside(path, entry->d_name), &text)) continue;
        found = strstr(text_string(&text), wanted) != NULL;
    }
    closedir(folder);
    return found;
}

// A file is this record's if it is named as save_array() names one, after this record or after one that is gone, which
// is how it looks once the record has been renamed.
static bool is_stale(const RecordOutput *output, const char *path, const Record *record, const Paths *used) {
    const char *mark = output->file ? strstr(output->file, array_mark(output)) : NULL;
    if (!mark) return false;
    const char *owner = format("%.*s", (int)(mark - output->file), output->file);
    if (strcmp(owner, path_name(path)) != 0 && exists(path_beside(path, owner))) return false;
    for (int i = 0; i < record->outputs.count; i++) {
        const char *kept = record->outputs.items[i].file;
        if (kept && strcmp(kept, output->file) == 0) return false;
    }
    return !path_is_among(path_beside(path, output->file), used) && !is_named_by_a_neighbour(path, output->file);
}

bool store_save(Record *record, const char *path, const Record *old, const Paths *used, FbError *error) {
    Paths created = {0};
    bool ok = true;
    for (int i = 0; ok && i < record->outputs.count; i++) {
        RecordOutput *output = &record->outputs.items[i];
        if (fb_array_count(&output->array) > MOST_ELEMENTS_IN_TEXT) ok = save_array(output, path, &created, error);
    }
    // Reading the text back ensures that no record is written which would then be refused.
    const char *text = ok ? record_text(record) : "";
    if (!ok || !record_parse(&(Record){0}, path, text, strlen(text), error) || !write_file(path, text, error)) {
        for (int i = 0; i < created.count; i++) unlink(created.items[i]);
        return false;
    }

    flush(path);
    for (int i = 0; i < old->outputs.count; i++) {
        const RecordOutput *output = &old->outputs.items[i];
        if (is_stale(output, path, record, used)) unlink(path_beside(path, output->file));
    }
    return true;
}
