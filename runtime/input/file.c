// Opens an input file and chooses its reader. The first bytes decide rather than the name, since standard input has
// none. Whatever has no signature and looks like text is a table.
#include "runtime/input/file.h"

#include "runtime/input/number.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_WINDOW = 256 << 10 };

// A format with no reader is known so that it can be refused by name.
typedef struct {
    const char *signature;
    const FbReader *reader;
    const char *description;
    const char *remedy;
} Format;

#define SAVE_AS_TABLE "save the data as CSV or .npy"
#define UNPACK "unpack it, or pipe it in as `-`"

static const Format formats[] = {
    {"\x93NUMPY", &fb_npy_reader, NULL, NULL},          {"PK\x03\x04", &fb_npz_reader, NULL, NULL},
    {"PK\x05\x06", &fb_npz_reader, NULL, NULL},         {"\xd0\xcf\x11\xe0", NULL, "an Excel workbook", SAVE_AS_TABLE},
    {"PAR1\x15", NULL, "Parquet", SAVE_AS_TABLE},       {"YUV4MPEG2 ", &fb_y4m_reader, NULL, NULL},
    {"\x1f\x8b", NULL, "compressed with gzip", UNPACK}, {"\x28\xb5\x2f\xfd", NULL, "compressed with zstd", UNPACK},
};

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && fb_is_word(dot, strlen(dot), extension);
}

// A table may open with a bracket too, as in "[id],[price]".
static bool is_json(const FbFile *file) {
    const char *path = file->path, *at = file->at + strspn(file->at, " \t\r\n");
    if (has_extension(path, ".json") || has_extension(path, ".jsonl") || has_extension(path, ".ndjson")) return true;
    if (at >= file->end || (*at != '{' && *at != '[')) return false;
    uint64_t bits = 0;
    size_t length = strcspn(++at, ",] \r\n");
    return !fb_is_letter(*at) || fb_is_word(at, length, "null") ||
           fb_number_parse(at, length, FB_BOOL, &bits) != FB_NUMBER_MALFORMED;
}

static bool refuse(const FbFile *file, const char *description, const char *remedy, FbError *error) {
    fb_error_in(error, file->name, 0, "this file is %s, which cannot be read", description);
    return fb_error_note(error, "help: %s", remedy);
}

// Leaves the window holding text in UTF-8, or in an encoding that agrees with it on ASCII.
static bool start_text(FbFile *file, FbError *error) {
    const char *encoding = fb_wide_encoding(file->at, (size_t)(file->end - file->at));
    if (encoding) {
        file->decoder = fb_decoder_new(encoding, file->at, (size_t)(file->end - file->at), file->name, error);
        file->at = file->end;
        file->finished = false;
        if (!file->decoder || !fb_file_fill(file, error)) return false;
    }
    bool is_marked = file->end - file->at >= 3 && memcmp(file->at, "\xef\xbb\xbf", 3) == 0;
    file->at += is_marked ? 3 : 0;
    file->is_unicode = encoding || is_marked;

    const char *zero = memchr(file->at, '\0', (size_t)(file->end - file->at));
    if (!zero) return true;
    int64_t line = 1;
    for (const char *at = file->at; at < zero; at++) line += *at == '\n';
    fb_error_in(error, file->name, line, "this line has a zero byte, so the file is not text, nor in a known format");
    return fb_error_note(error, "help: " SAVE_AS_TABLE);
}

// Leaves `reader` NULL if it fails.
static bool choose_reader(FbFile *file, FbError *error) {
    size_t size = (size_t)(file->end - file->at);
    if (size == 0) return fb_error_in(error, file->name, 0, "the file is empty");
    for (const Format *format = formats; format < formats + sizeof formats / sizeof *formats; format++) {
        size_t length = strlen(format->signature);
        if (size < length || memcmp(file->at, format->signature, length) != 0) continue;
        file->reader = format->reader;
        return format->reader || refuse(file, format->description, format->remedy, error);
    }

    if (has_extension(file->path, ".npy")) {
        return fb_error_in(error, file->name, 0, "this is not a .npy file: it does not start with \\x93NUMPY");
    }
    if (!start_text(file, error)) return false;
    file->reader = is_json(file) ? &fb_json_reader : &fb_csv_reader;
    return true;
}

// A copy passes through the window like any other file, so that a table is judged by the same first rows.
static ssize_t read_some(FbFile *file, char *bytes, size_t room) {
    if (!file->copy.memory) return read(file->descriptor, bytes, room);
    size_t left = file->copy.size - file->copy_used, size = left < room ? left : room;
    memcpy(bytes, (const char *)file->copy.memory + file->copy_used, size);
    file->copy_used += size;
    return (ssize_t)size;
}

// The count of bytes, which is 0 at the file's end, or -1 after an error.
static ssize_t read_raw(FbFile *file, char *bytes, size_t room, FbError *error) {
    ssize_t got = read_some(file, bytes, room);
    while (got < 0 && errno == EINTR) got = read_some(file, bytes, room);
    if (got < 0) fb_error_in(error, file->name, 0, "cannot read the file: %s", strerror(errno));
    if (got > 0) fb_progress_add(&file->progress, got);
    if (got == 0) fb_progress_end(&file->progress);
    return got;
}

static ssize_t read_decoded(FbFile *file, char *bytes, size_t room, FbError *error) {
    for (;;) {
        size_t taken = fb_decoder_take(file->decoder, bytes, room), raw_room = 0;
        if (taken > 0) return (ssize_t)taken;
        char *raw = fb_decoder_room(file->decoder, &raw_room);
        ssize_t got = read_raw(file, raw, raw_room, error);
        if (got < 0 || !fb_decoder_give(file->decoder, (size_t)got, error)) return -1;
        if (got == 0) return 0;
    }
}

bool fb_file_fill(FbFile *file, FbError *error) {
    size_t used = file->window ? (size_t)(file->end - file->at) : 0;
    if (!file->window || used == file->window_size) {
        size_t size = used == 0 ? FIRST_WINDOW : 2 * used;
        char *window = realloc(file->window, size + FB_WINDOW_PADDING + 1);
        if (!window) return fb_error_no_memory(error);
        file->window = window;
        file->window_size = size;
    } else {
        memmove(file->window, file->at, used);
    }

    ssize_t got = 0;
    while (used < file->window_size && !file->finished && got >= 0) {
        got = (file->decoder ? read_decoded : read_raw)(file, file->window + used, file->window_size - used, error);
        if (got > 0) used += (size_t)got;
        file->finished = got == 0;
    }
    file->at = file->window;
    file->end = file->window + used;
    memset(file->window + used, '\n', FB_WINDOW_PADDING);
    file->window[used + FB_WINDOW_PADDING] = '\0';
    return got >= 0;
}

// None for what is being typed.
static void start_progress(FbFile *file) {
    struct stat status;
    if (file->copy.memory) {
        file->progress = fb_progress_start(file->name, (int64_t)file->copy.size);
    } else if (fstat(file->descriptor, &status) == 0 && !isatty(file->descriptor)) {
        file->progress = fb_progress_start(file->name, S_ISREG(status.st_mode) ? status.st_size : 0);
    }
}

static bool start_reading(FbFile *file, const char *path, FbError *error) {
    file->path = strdup(path);
    if (!file->path) return fb_error_no_memory(error);
    bool standard = strcmp(path, "-") == 0;
    if (!file->name) file->name = standard ? "<stdin>" : file->path;
    file->written = file->path;
    if (!file->copy.memory) {
        file->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
        if (file->descriptor < 0) return fb_error_in(error, file->name, 0, "cannot open the file: %s", strerror(errno));
    }
    start_progress(file);
    if (!fb_file_fill(file, error)) return false;
    choose_reader(file, error);
    return file->reader && file->reader->open(file, error);
}

FbFile *fb_file_open(const char *path, FbError *error) { return fb_file_open_as(path, NULL, &(FbValue){0}, error); }

FbFile *fb_file_open_as(const char *path, const char *name, FbValue *copy, FbError *error) {
    FbFile *file = calloc(1, sizeof *file);
    if (!file) {
        fb_error_no_memory(error);
        return NULL;
    }
    *file = (FbFile){.name = name, .descriptor = -1, .copy = *copy};
    *copy = (FbValue){0};
    if (start_reading(file, path, error)) return file;
    fb_file_close(file);
    return NULL;
}

void fb_file_close(FbFile *file) {
    if (!file) return;
    fb_progress_end(&file->progress);
    fb_decoder_free(file->decoder);
    if (file->state) (file->reader->close ? file->reader->close : free)(file->state);
    for (int i = 0; i < file->member_count; i++) free(file->members[i]);
    if (file->descriptor >= 0) close(file->descriptor);
    fb_value_free(&file->copy);
    free(file->members);
    free(file->window);
    free(file->path);
    free(file);
}

bool fb_path_exists(const char *path) { return strcmp(path, "-") == 0 || access(path, F_OK) == 0; }

// Both a path and a column may hold colons, so the path is the longest start of the text that exists. If none does,
// the message should name the likeliest.
size_t fb_path_cut_member(char *text) {
    size_t whole = strlen(text);
    for (size_t length = whole; length > 0; length--) {
        if (length < whole && text[length] != ':') continue;
        text[length] = '\0';
        if (fb_path_exists(text)) return length;
        if (length < whole) text[length] = ':';
    }
    size_t length = strcspn(text, ":");
    if (length == 0 || !memchr(text, '.', length)) return whole;
    text[length] = '\0';
    return length;
}
