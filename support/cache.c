// An entry is a file named for its key, holding a checksum of the key and the bytes, and then the bytes. It appears by
// a rename and is never changed, so readers take no lock, and one that a power cut tore fails its checksum.
//
// Writers take turns, by a lock on the ledger. That is a file with an upper bound on the entries' size, raised before
// each write. Only when it passes the limit is the folder scanned, and the entries used longest ago deleted until a
// quarter is free. As there is one writer, there is one temporary name, and the next writer removes what a killed one
// left there.
//
// Entries are code. So the folder is checked once it is open, and every file is reached through that descriptor.
#include "support/cache.h"

#include "support/memory.h"
#include "support/vector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_LIMIT = 512 << 20, DISK_BLOCK = 4096, LEDGER_DIGITS = 18, LOCK_MILLISECONDS = 1000 };

static const char SUFFIX[] = ".fbcache", LEDGER[] = "ledger.fbcache", TEMPORARY[] = "incoming.fbcache";

static FbDigest checksum_of(const CacheKey *key, const void *bytes, size_t length) {
    FbDigest digest;
    const FbBytes pieces[] = {{key->digest.hex, FB_DIGEST_DIGITS}, {bytes, length}};
    if (!fb_digest(pieces, COUNT_OF(pieces), &digest)) BUG("libcrypto cannot compute SHA-256");
    return digest;
}

void cache_key_add(CacheKey *key, const void *bytes, size_t length) { key->digest = checksum_of(key, bytes, length); }

void cache_key_add_string(CacheKey *key, const char *text) { cache_key_add(key, text, strlen(text)); }

// The executable comes first. Its notes hold the linker's build ID, which tells apart two builds of one version.
static int add_notes(struct dl_phdr_info *object, size_t size, void *key) {
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
        const void *start = (const void *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE) cache_key_add(key, start, segment->p_memsz);
    }
    return 1;
}

CacheKey cache_key(const char *kind) {
    CacheKey key = {0};
    cache_key_add_string(&key, FLOATYBOAT_VERSION);
    dl_iterate_phdr(add_notes, &key);
    cache_key_add_string(&key, kind);
    return key;
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool cache_limit(int64_t *limit, FbError *error) {
    static const char UNITS[] = "KMG";
    const char *text = setting("FLOATYBOAT_CACHE_SIZE");
    *limit = text ? 0 : DEFAULT_LIMIT;
    if (!text) return true;
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(UNITS, text[digits]) : NULL;
    int shift = unit ? 10 * (int)(unit - UNITS + 1) : 0;
    int64_t count = strtoll(text, NULL, 10);
    if (digits == 0 || text[digits + (unit != NULL)] || count > INT64_C(1) << (50 - shift))
        return fb_error(error, FB_USAGE, "FLOATYBOAT_CACHE_SIZE must be a size such as 0, 200M or 2G, not `%s`",
                        fb_show_string(text).text);
    *limit = count << shift;
    return true;
}

static int64_t limit_or_none(void) {
    int64_t limit = 0;
    FbError error;
    return cache_limit(&limit, &error) ? limit : 0;
}

static const char *folder_path(void) {
    const char *own = setting("FLOATYBOAT_CACHE"), *shared = setting("XDG_CACHE_HOME"), *home = setting("HOME");
    if (own) return own;
    if (shared && shared[0] == '/') return format("%s/floatyboat", shared);
    return home ? format("%s/.cache/floatyboat", home) : NULL;
}

// Under sudo, $HOME may still be the caller's, who could not use or delete a folder that root made there.
static void make_folders(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *parent = !slash ? "." : slash == path ? "/" : format("%.*s", (int)(slash - path), path);
    struct stat status;
    if (stat(parent, &status) != 0 && errno == ENOENT && slash) make_folders(parent);
    bool is_anothers = geteuid() == 0 && stat(parent, &status) == 0 && status.st_uid != 0;
    if (!is_anothers || setting("FLOATYBOAT_CACHE")) mkdir(path, S_IRWXU);
}

static const char *why_not_private(const struct stat *status) {
    if (status->st_uid != geteuid()) return "it belongs to another user";
    return status->st_mode & (S_IWGRP | S_IWOTH) ? "other users can write to it" : NULL;
}

// Gives a descriptor, or -1 and the reason.
static int open_folder(bool create, const char **obstacle) {
    const char *path = folder_path();
    if (!path) {
        *obstacle = "none of FLOATYBOAT_CACHE, XDG_CACHE_HOME and HOME is set";
        return -1;
    }
    if (create) make_folders(path);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    *obstacle = folder < 0 || fstat(folder, &status) != 0 ? strerror(errno) : why_not_private(&status);
    if (!*obstacle) return folder;
    if (folder >= 0) close(folder);
    return -1;
}

// The folder may not always have been private, so its files are checked too. O_NONBLOCK is for a pipe among them.
static int open_file(int folder, const char *name, int flags, int64_t *size) {
    int file = openat(folder, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) return -1;
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && !why_not_private(&status)) {
        *size = status.st_size;
        return file;
    }
    close(file);
    return -1;
}

static const char *name_of(const CacheKey *key) { return format("%s%s", key->digest.hex, SUFFIX); }

static bool read_entry(int file, int64_t size, const CacheKey *key, Text *bytes) {
    char checksum[FB_DIGEST_DIGITS];
    if (size < FB_DIGEST_DIGITS || read(file, checksum, sizeof checksum) != FB_DIGEST_DIGITS) return false;
    size_t length = (size_t)size - FB_DIGEST_DIGITS;
    char *body = allocate_bytes(length + 1);
    if (read(file, body, length) != (ssize_t)length) return false;
    if (memcmp(checksum, checksum_of(key, body, length).hex, sizeof checksum) != 0) return false;
    *bytes = (Text){body, length, length + 1};
    return true;
}

bool cache_get(const CacheKey *key, Text *bytes) {
    const char *obstacle = NULL;
    int64_t limit = limit_or_none(), size = 0;
    int folder = limit ? open_folder(false, &obstacle) : -1;
    if (folder < 0) return false;
    int file = open_file(folder, name_of(key), O_RDONLY, &size);
    close(folder);
    if (file < 0) return false;
    bool is_found = size <= limit && read_entry(file, size, key, bytes);
    if (is_found) futimens(file, NULL);
    close(file);
    return is_found;
}

typedef struct {
    const char *name;
    int64_t bytes;
    struct timespec used;
} Entry;

typedef struct {
    VECTOR(Entry) list;
    int64_t bytes;
} Entries;

static int64_t on_disk(int64_t size) { return (size + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK; }

static Entries scan(int folder) {
    Entries entries = {0};
    int again = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = again < 0 ? NULL : fdopendir(again);
    if (!listing) {
        if (again >= 0) close(again);
        return entries;
    }
    for (const struct dirent *item; (item = readdir(listing));) {
        const char *name = item->d_name;
        if (strspn(name, "0123456789abcdef") != FB_DIGEST_DIGITS || strcmp(name + FB_DIGEST_DIGITS, SUFFIX) != 0)
            continue;
        struct stat status;
        if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode)) continue;
        PUSH(entries.list, (Entry){format("%s", name), on_disk(status.st_size), status.st_mtim});
        entries.bytes += LAST(entries.list).bytes;
    }
    closedir(listing);
    return entries;
}

static int by_last_use(const void *left, const void *right) {
    struct timespec a = ((const Entry *)left)->used, b = ((const Entry *)right)->used;
    if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

// Gives the bytes that are left.
static int64_t shrink(int folder, int64_t most) {
    Entries entries = scan(folder);
    if (entries.list.count) qsort(entries.list.items, (size_t)entries.list.count, sizeof(Entry), by_last_use);
    for (int i = 0; i < entries.list.count && entries.bytes > most; i++)
        if (unlinkat(folder, entries.list.items[i].name, 0) == 0) entries.bytes -= entries.list.items[i].bytes;
    return entries.bytes;
}

// Gives the ledger, locked until it is closed, or -1. The wait is bounded, since its holder may have been suspended.
static int take_turn(int folder) {
    int64_t size = 0;
    int ledger = open_file(folder, LEDGER, O_RDWR | O_CREAT, &size);
    if (ledger < 0) return -1;
    for (int waited = 0; flock(ledger, LOCK_EX | LOCK_NB) != 0; waited++) {
        if (errno != EWOULDBLOCK || waited == LOCK_MILLISECONDS) {
            close(ledger);
            return -1;
        }
        usleep(1000);
    }
    unlinkat(folder, TEMPORARY, 0);
    return ledger;
}

// Gives -1 if it is new or damaged.
static int64_t read_ledger(int ledger) {
    char text[LEDGER_DIGITS + 1] = {0};
    if (pread(ledger, text, LEDGER_DIGITS, 0) < 0 || strspn(text, "0123456789") != LEDGER_DIGITS) return -1;
    return strtoll(text, NULL, 10);
}

static bool write_ledger(int ledger, int64_t bytes) {
    return pwrite(ledger, format("%0*" PRId64, LEDGER_DIGITS, bytes), LEDGER_DIGITS, 0) == LEDGER_DIGITS;
}

static bool make_room(int folder, int ledger, int64_t needed, int64_t limit) {
    int64_t held = read_ledger(ledger);
    if (held < 0 || held + needed > limit) held = shrink(folder, limit - (needed > limit / 4 ? needed : limit / 4));
    return held + needed <= limit && write_ledger(ledger, held + needed);
}

static void write_entry(int folder, const CacheKey *key, const void *bytes, size_t length) {
    int file = openat(folder, TEMPORARY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) return;
    bool is_written = write(file, checksum_of(key, bytes, length).hex, FB_DIGEST_DIGITS) == FB_DIGEST_DIGITS &&
                      write(file, bytes, length) == (ssize_t)length;
    if (close(file) != 0 || !is_written || renameat(folder, TEMPORARY, folder, name_of(key)) != 0)
        unlinkat(folder, TEMPORARY, 0);
}

void cache_put(const CacheKey *key, const void *bytes, size_t length) {
    const char *obstacle = NULL;
    int64_t limit = limit_or_none(), needed = on_disk(FB_DIGEST_DIGITS + (int64_t)length);
    int folder = needed <= limit ? open_folder(true, &obstacle) : -1;
    if (folder < 0) return;
    int ledger = take_turn(folder);
    if (ledger >= 0) {
        if (make_room(folder, ledger, needed, limit)) write_entry(folder, key, bytes, length);
        close(ledger);
    }
    close(folder);
}

CacheSurvey cache_survey(bool clear) {
    CacheSurvey survey = {.folder = folder_path()};
    int folder = open_folder(limit_or_none() > 0, &survey.obstacle);
    if (folder < 0) return survey;
    if (faccessat(folder, ".", W_OK, AT_EACCESS) != 0) survey.obstacle = strerror(errno);
    int ledger = clear ? take_turn(folder) : -1;
    if (ledger >= 0) {
        write_ledger(ledger, shrink(folder, -1));
        close(ledger);
    }
    Entries entries = scan(folder);
    survey.entries = entries.list.count;
    survey.bytes = entries.bytes;
    close(folder);
    return survey;
}
