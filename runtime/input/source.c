// Reads the files that a program's sources name, each once however many sources it has and however they spell it.
//
// A digest must be of the bytes that the run uses. A file can change between two reads, and under a mapping, so one
// that any source pins is copied whole into private memory, and that copy is both hashed and parsed. Other files are
// streamed or mapped, as an input's are.
#include "runtime/input/source.h"

#include "runtime/input/file.h"
#include "runtime/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 1024, FIRST_ROOM = 64 << 10 };

typedef struct Entry Entry;

// One for each source.
struct Entry {
    const FbInput *input;
    char *path;
    const char *member;      // after the colon, or NULL
    char name[LONGEST_NAME]; // the path, fit to show
    struct stat status;
    Entry *owner; // the first source of the same file, which holds what follows

    FbValue copy; // the file's bytes, if they were needed
    FbDigest digest;
};

typedef struct {
    const FbProgram *program;
    Entry *entries, *end;
    FbError *error;
} Sources;

// A path is a string in the program, and may hold anything.
static void show_path(const char *path, char name[LONGEST_NAME]) {
    size_t used = 0;
    *name = '\0';
    for (const char *end = path + strlen(path); path < end && used < LONGEST_NAME;) {
        const char *start = path;
        fb_utf8_next(&path, end);
        used += (size_t)snprintf(name + used, LONGEST_NAME - used, "%s", fb_show(start, (size_t)(path - start)).text);
    }
}

// Moves an error to the source's place in the program. "FILE:LINE: error: WHAT" becomes "PLACE: error[CODE]: FILE:LINE:
// WHAT" and the excerpt, with any notes after that.
static bool at_source(const Entry *entry, const char *code, FbError *error) {
    FbError plain = *error;
    const char *named = plain.message;
    if (strncmp(named, entry->owner->name, strlen(entry->owner->name)) == 0) named += strlen(entry->owner->name);
    const char *mark = strstr(named, "error: ");
    if (!mark) return false;
    const char *what = mark + strlen("error: "), *notes = what + strcspn(what, "\n");

    const FbSource *source = entry->input->source;
    error->message[0] = '\0';
    fb_error_note(error, "%.1024s: error[%s]: %.*s%.*s", source->place, code, (int)(mark - plain.message),
                  plain.message, (int)(notes - what), what);
    if (source->excerpt) fb_error_note(error, "%.*s", (int)strlen(source->excerpt) - 1, source->excerpt);
    if (notes[0] && notes[1]) fb_error_note(error, "%.*s", (int)strlen(notes + 1) - 1, notes + 1);
    return false;
}

static bool unfit(const Entry *entry, FbError *error) {
    return at_source(entry, error->status == FB_USAGE ? "source" : "memory", error);
}

static bool cannot(const Entry *entry, const char *verb, FbError *error) {
    return fb_error_in(error, entry->name, 0, "cannot %s the file: %s", verb, strerror(errno));
}

static bool locate(const Sources *sources, Entry *entry) {
    const char *text = entry->input->source->path;
    entry->owner = entry;
    size_t size = strlen(text) + sizeof "./";
    entry->path = malloc(size);
    if (!entry->path) {
        fb_error_no_memory(sources->error);
        return false;
    }
    if (text[0] == '\0') return fb_error(sources->error, FB_USAGE, "the path is empty");

    // Only an argument can mean standard input.
    bool is_dash = text[0] == '-' && (text[1] == '\0' || text[1] == ':');
    size_t whole = (size_t)snprintf(entry->path, size, "%s%s", is_dash ? "./" : "", text);
    size_t length = fb_path_cut_member(entry->path);
    if (length < whole) entry->member = entry->path + length + 1;
    show_path(entry->path, entry->name);
    if (stat(entry->path, &entry->status) != 0) {
        cannot(entry, "open", sources->error);
        return text[0] != '/' && fb_error_note(sources->error, "note: a source's path starts at its program's folder");
    }

    for (Entry *earlier = sources->entries; earlier < entry; earlier++) {
        if (earlier->status.st_dev == entry->status.st_dev && earlier->status.st_ino == entry->status.st_ino) {
            entry->owner = earlier->owner;
        }
    }
    return true;
}

// The size that the system gave is only a first guess, with a byte to spare so that the end shows without growing.
static bool read_to_end(Entry *entry, int descriptor, FbError *error) {
    FbValue *copy = &entry->copy;
    for (size_t room = 0;;) {
        if (copy->size == room) {
            room = room > 0 ? 2 * room : entry->status.st_size > 0 ? (size_t)entry->status.st_size + 1 : FIRST_ROOM;
            void *memory = realloc(copy->memory, room);
            if (!memory) return fb_error(error, FB_RUN_FAILED, "out of memory: no room for a copy of %s", entry->name);
            copy->memory = memory;
        }
        ssize_t got = read(descriptor, (char *)copy->memory + copy->size, room - copy->size);
        if (got == 0) return true;
        if (got > 0) copy->size += (size_t)got;
        if (got < 0 && errno != EINTR) return cannot(entry, "read", error);
    }
}

static bool copy_and_hash(Entry *entry, FbError *error) {
    if (S_ISCHR(entry->status.st_mode)) {
        return fb_error_in(error, entry->name, 0, "this is a device, which may never end and so has no digest");
    }
    int descriptor = open(entry->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return cannot(entry, "open", error);
    bool ok = read_to_end(entry, descriptor, error);
    close(descriptor);
    if (!ok) return false;
    return fb_digest(&(FbBytes){entry->copy.memory, entry->copy.size}, 1, &entry->digest) || fb_error_no_memory(error);
}

// Whether a shell would take the text as one word, and the command as a path.
static bool is_plain_word(const char *text) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    return text[0] != '-' && text[strspn(text, plain)] == '\0';
}

static bool verify(const Sources *sources, const Entry *entry) {
    const char *blessed = entry->input->source->digest;
    Entry *owner = entry->owner;
    FbError *error = sources->error;
    if (!blessed) return true;
    if (!owner->copy.memory && !copy_and_hash(owner, error)) return unfit(entry, error);
    if (strcmp(blessed, owner->digest.hex) == 0) return true;

    const char *program = sources->program->path;
    fb_error(error, FB_RUN_FAILED, "%s is not the file that was blessed for `%s`", entry->name, entry->input->name);
    fb_error_note(error, "note: the file has sha256:%s", owner->digest.hex);
    fb_error_note(error, "note: `@bless` has sha256:%s", blessed);
    fb_error_note(error, "help: restore the file, or accept it with `floatyboat bless %s`",
                  is_plain_word(program) ? program : "FILE");
    return at_source(entry, "digest", error);
}

// With no column in the path, a table that is too wide for the source may still have a column of its name.
static bool choose_member(const FbFile *file, const Entry *entry, FbRequest *request, FbError *error) {
    const char *member = entry->member, *name = entry->input->name;
    bool is_too_wide = entry->input->rank < 2 && file->member_count > 1;
    if (!member && is_too_wide && fb_member_find(file, name) != FB_NO_MEMBER) member = name;
    request->member = member ? fb_member_find(file, member) : FB_WHOLE_FILE;
    return !member || request->member >= 0 || fb_member_error(file, member, entry->input, error);
}

static size_t folder_length(const char *program, const char *path) {
    const char *slash = strrchr(program, '/');
    size_t length = slash ? (size_t)(slash + 1 - program) : 0;
    return strncmp(program, path, length) == 0 ? length : 0;
}

static bool read_members(const Sources *sources, const Entry *owner, FbFile *file, FbRequest *requests,
                         FbValue *values) {
    file->written = file->name + folder_length(sources->program->path, file->name);
    int count = 0;
    for (const Entry *entry = owner; entry < sources->end; entry++) {
        if (entry->owner != owner) continue;
        requests[count] = (FbRequest){.input = entry->input, .value = &values[entry->input - sources->program->inputs]};
        if (!choose_member(file, entry, &requests[count++], sources->error)) return unfit(entry, sources->error);
    }
    if (file->reader->read(file, requests, count, sources->error)) return true;

    const Entry *culprit = owner;
    for (const Entry *entry = owner; entry < sources->end; entry++) {
        if (entry->input == file->culprit) culprit = entry;
    }
    return unfit(culprit, sources->error);
}

static bool read_file(const Sources *sources, Entry *owner, FbValue *values) {
    FbFile *file = fb_file_open_as(owner->path, owner->name, &owner->copy, sources->error);
    if (!file) return unfit(owner, sources->error);
    FbRequest *requests = calloc((size_t)(sources->end - owner), sizeof *requests);
    bool ok = requests ? read_members(sources, owner, file, requests, values) : fb_error_no_memory(sources->error);
    free(requests);
    fb_file_close(file);
    return ok;
}

// sources_close() follows, even after a failure.
static bool sources_open(Sources *sources, const FbProgram *program, FbError *error) {
    size_t count = 0;
    for (int i = 0; i < program->input_count; i++) count += program->inputs[i].source != NULL;
    Entry *entries = calloc(count + 1, sizeof *entries);
    *sources = (Sources){program, entries, entries, error};
    if (!entries) return fb_error_no_memory(error);
    for (int i = 0; i < program->input_count; i++) {
        if (!program->inputs[i].source) continue;
        Entry *entry = sources->end++;
        entry->input = &program->inputs[i];
        if (!locate(sources, entry)) return unfit(entry, error);
    }
    return true;
}

static void sources_close(const Sources *sources) {
    for (Entry *entry = sources->entries; entry != sources->end; entry++) {
        free(entry->path);
        fb_value_free(&entry->copy);
    }
    free(sources->entries);
}

bool fb_sources_read(const FbProgram *program, FbValue *values, FbError *error) {
    Sources sources;
    bool ok = sources_open(&sources, program, error);
    for (const Entry *entry = sources.entries; ok && entry < sources.end; entry++) ok = verify(&sources, entry);
    for (Entry *entry = sources.entries; ok && entry < sources.end; entry++) {
        if (entry->owner == entry) ok = read_file(&sources, entry, values);
    }
    sources_close(&sources);
    return ok;
}

bool fb_sources_digest(const FbProgram *program, FbDigest *digests, FbError *error) {
    Sources sources;
    bool ok = sources_open(&sources, program, error);
    for (Entry *entry = sources.entries; ok && entry < sources.end; entry++) {
        if (entry->owner == entry) ok = copy_and_hash(entry, error) || unfit(entry, error);
        fb_value_free(&entry->copy);
        digests[entry->input - program->inputs] = entry->owner->digest;
    }
    sources_close(&sources);
    return ok;
}
