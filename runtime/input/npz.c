// Reads NumPy's .npz format, a zip archive of .npy files, which are its members. minizip reads the directory and
// inflates, from the whole archive in memory. A stored member is used where it lies, if it is aligned.
//
// The directory and each member's header both claim a size, and neither is trusted. They must agree, and be within
// what the archive's bytes could give, and even then memory grows only as bytes are inflated. Every member that is
// read must have its checksum.
#include "runtime/input/content.h"
#include "runtime/input/npy.h"
#include "runtime/machine.h"

#include <inttypes.h>
#include <minizip/unzip.h>
#include <stdlib.h>

enum {
    STEP = 1 << 20,
    BEST_RATIO = 1032, // deflate spends at least two bits on each 258 bytes
    STORED = 0,
    ENCRYPTED = 1, // among an entry's flags
};

typedef struct {
    FbContent archive;
    uint64_t position; // minizip's, in the archive
    unzFile zip;
    unz64_file_pos *entries; // for each member
} Npz;

// The member being read.
typedef struct {
    Npz *npz;
    FbMemberName name;
    unz_file_info64 entry;
    FbNpy npy;
    FbContent content; // as much as has been unpacked; with no owner if it is stored
    FbProgress *progress;
    FbError *error;
} Member;

static void *open_archive(void *npz, const void *path, int mode) {
    (void)path, (void)mode;
    return npz;
}

static uLong read_archive(void *state, void *stream, void *bytes, uLong size) {
    (void)stream;
    Npz *npz = state;
    uint64_t left = (uint64_t)npz->archive.size - npz->position;
    if (size > left) size = left;
    memcpy(bytes, npz->archive.bytes + npz->position, size);
    npz->position += size;
    return size;
}

static ZPOS64_T tell_archive(void *npz, void *stream) {
    (void)stream;
    return ((Npz *)npz)->position;
}

static long seek_archive(void *state, void *stream, ZPOS64_T offset, int origin) {
    (void)stream;
    Npz *npz = state;
    uint64_t size = (uint64_t)npz->archive.size;
    offset += origin == ZLIB_FILEFUNC_SEEK_CUR ? npz->position : origin == ZLIB_FILEFUNC_SEEK_END ? size : 0;
    if (offset > size) return -1;
    npz->position = offset;
    return 0;
}

// Reading past the end is a fault, or minizip would take zeros for the missing bytes.
static int test_archive(void *npz, void *stream) {
    (void)npz, (void)stream;
    return 1;
}

static int close_archive(void *npz, void *stream) {
    (void)npz, (void)stream;
    return 0;
}

static bool damaged(const char *name, const char *how, FbError *error) {
    return fb_error_in(error, name, 0, "the zip archive is damaged: %s", how);
}

// macOS adds a hidden twin of each file that it zips.
static bool is_array(const char *name, size_t length) {
    return length >= 4 && memcmp(name + length - 4, ".npy", 4) == 0 && strncmp(name, "__MACOSX/", 9) != 0;
}

static bool list_members(FbFile *file, Npz *npz, FbError *error) {
    enum { SHORTEST_ENTRY = 46, MOST_ENTRIES = 1 << 20 };
    unz_global_info64 directory = {0};
    unzGetGlobalInfo64(npz->zip, &directory);
    if (directory.number_entry > (uint64_t)npz->archive.size / SHORTEST_ENTRY) {
        return damaged(file->name, "its directory claims more entries than the file could hold", error);
    }
    if (directory.number_entry > MOST_ENTRIES) {
        return fb_error_in(error, file->name, 0, "the archive has over %d entries", MOST_ENTRIES);
    }
    npz->entries = calloc(directory.number_entry + 1, sizeof *npz->entries);
    if (!npz->entries) return fb_error_no_memory(error);

    for (uint64_t i = 0; i < directory.number_entry; i++) {
        char name[4096];
        unz_file_info64 entry;
        if ((i == 0 ? unzGoToFirstFile : unzGoToNextFile)(npz->zip) != UNZ_OK ||
            unzGetCurrentFileInfo64(npz->zip, &entry, name, sizeof name, NULL, 0, NULL, 0) != UNZ_OK ||
            unzGetFilePos64(npz->zip, &npz->entries[file->member_count]) != UNZ_OK) {
            return damaged(file->name, "its directory cannot be read", error);
        }
        if (entry.size_filename >= sizeof name || !is_array(name, entry.size_filename)) continue;
        if (!fb_member_add(file, name, entry.size_filename - 4, error)) return false;
    }
    if (file->member_count > 0) return true;
    fb_error_in(error, file->name, 0, "this file is a zip archive with no .npy arrays in it");
    return fb_error_note(error, "help: save a workbook as CSV, and unpack any other archive");
}

static bool npz_open(FbFile *file, FbError *error) {
    Npz *npz = file->state = calloc(1, sizeof *npz);
    if (!npz) return fb_error_no_memory(error);
    if (!fb_content_load(file, INT64_MAX, &npz->archive, error)) return false;
    zlib_filefunc64_def access = {.zopen64_file = open_archive,
                                  .zread_file = read_archive,
                                  .ztell64_file = tell_archive,
                                  .zseek64_file = seek_archive,
                                  .zclose_file = close_archive,
                                  .zerror_file = test_archive,
                                  .opaque = npz};
    npz->zip = unzOpen2_64(file->name, &access);
    if (!npz->zip) return damaged(file->name, "it does not end with a directory, and may be truncated", error);
    return list_members(file, npz, error);
}

static bool open_member(Member *member, unz64_file_pos *position) {
    const Npz *npz = member->npz;
    const unz_file_info64 *entry = &member->entry;
    const char *name = member->name.text;
    FbError *error = member->error;
    if (unzGoToFilePos64(npz->zip, position) != UNZ_OK ||
        unzGetCurrentFileInfo64(npz->zip, &member->entry, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK) {
        return damaged(name, "its directory cannot be read", error);
    }
    bool stored = entry->compression_method == STORED;
    if ((entry->flag & ENCRYPTED) || (!stored && entry->compression_method != Z_DEFLATED)) {
        fb_error_in(error, name, 0, "this member is %s",
                    entry->flag & ENCRYPTED ? "encrypted" : "compressed by another method than deflate");
        return fb_error_note(error, "help: save it with numpy.savez or numpy.savez_compressed");
    }
    if (unzOpenCurrentFile(npz->zip) != UNZ_OK) return damaged(name, "this member does not match the directory", error);

    uint64_t start = unzGetCurrentFileZStreamPos64(npz->zip), size = (uint64_t)npz->archive.size;
    if (start > size || entry->compressed_size > size - start ||
        entry->uncompressed_size > entry->compressed_size * (stored ? 1 : BEST_RATIO)) {
        return damaged(name, "its directory claims more for this member than the file could hold", error);
    }
    if (stored)
        member->content = (FbContent){.bytes = npz->archive.bytes + start, .size = (int64_t)entry->uncompressed_size};
    return true;
}

// Until `wanted` bytes are in hand, or all that the directory claims.
static bool inflate_to(Member *member, int64_t wanted) {
    FbContent *content = &member->content;
    if (wanted > (int64_t)member->entry.uncompressed_size) wanted = (int64_t)member->entry.uncompressed_size;
    while (content->size < wanted) {
        int64_t end = wanted - content->size < STEP ? wanted : content->size + STEP;
        if ((int64_t)content->owner.size < end) {
            size_t room = (size_t)(end < wanted / 2 ? 2 * end : wanted);
            void *memory = realloc(content->owner.memory, room);
            if (!memory) {
                return fb_error(member->error, FB_RUN_FAILED, "out of memory: no room to unpack %s", member->name.text);
            }
            content->bytes = content->owner.memory = memory;
            content->owner.size = room;
        }
        int got = unzReadCurrentFile(member->npz->zip, (char *)content->owner.memory + content->size,
                                     (unsigned)(end - content->size));
        if (got <= 0) return damaged(member->name.text, "this member cannot be unpacked", member->error);
        content->size += got;
        fb_progress_add(member->progress, got);
    }
    return true;
}

static bool read_header(Member *member) {
    const char *name = member->name.text;
    const FbContent *content = &member->content;
    FbNpy *npy = &member->npy;
    if (!inflate_to(member, FB_NPY_PREAMBLE) ||
        !fb_npy_measure(name, content->bytes, content->size, npy, member->error) || !inflate_to(member, npy->offset) ||
        !fb_npy_parse(name, content->bytes, content->size, npy, member->error) ||
        !fb_npy_check_size(name, npy, (int64_t)member->entry.uncompressed_size, member->error)) {
        return false;
    }
    if (npy->field_count == 0) return true;
    fb_error_in(member->error, name, 0, "this member is a structured array");
    return fb_error_note(member->error, "help: save it as a .npy file, or save each field as a member");
}

// minizip has summed what it inflated.
static bool is_intact(const Member *member) {
    if (member->entry.compression_method != STORED) return unzCloseCurrentFile(member->npz->zip) == UNZ_OK;
    const FbContent *content = &member->content;
    uLong sum = 0;
    for (int64_t done = 0; done < content->size; done += STEP) {
        int64_t size = content->size - done < STEP ? content->size - done : STEP;
        sum = crc32(sum, (const Bytef *)content->bytes + done, (uInt)size);
        fb_progress_add(member->progress, size);
    }
    return sum == member->entry.crc;
}

static bool read_elements(Member *member) {
    const FbContent *content = &member->content;
    int64_t size = (int64_t)member->entry.uncompressed_size;
    if (size - content->size > STEP && size > fb_machine_memory()) {
        return fb_error(member->error, FB_RUN_FAILED, "out of memory: %s unpacks to %" PRId64 " bytes",
                        member->name.text, size);
    }
    if (!inflate_to(member, size)) return false;
    member->npy.stored.array.data = content->bytes + member->npy.offset;

    return is_intact(member) || damaged(member->name.text, "this member does not have its checksum", member->error);
}

// Serves each of the requests that is for the member of the first.
static bool read_member(FbFile *file, Member *member, const FbRequest *first, const FbRequest *end) {
    const char *name = member->name.text;
    const FbStored *stored = &member->npy.stored;
    FbValue *owner = member->entry.compression_method == STORED ? &member->npz->archive.owner : &member->content.owner;
    fb_content_progress(file, (int64_t)member->entry.uncompressed_size);
    for (int pass = 0; pass < 2; pass++) {
        file->culprit = first->input;
        if (!(pass == 0 ? read_header : read_elements)(member)) return false;
        for (const FbRequest *request = first; request < end; request++) {
            if (request->member != first->member) continue;
            file->culprit = request->input;
            if (pass == 0 ? !fb_stored_check(stored, name, request->input, member->error)
                          : !fb_stored_read(stored, name, owner, request->input, request->value, member->error)) {
                return false;
            }
        }
    }
    return true;
}

static bool npz_read(FbFile *file, const FbRequest *requests, int count, FbError *error) {
    Npz *npz = file->state;
    for (const FbRequest *request = requests; request < requests + count; request++) {
        if (request->value->array.data) continue; // served with an earlier one
        file->culprit = request->input;
        int index = fb_request_member(file, request, "arrays", error);
        if (index < 0) return false;
        Member member = {.npz = npz,
                         .name = fb_member_name(file, file->members[index]),
                         .progress = &file->progress,
                         .error = error};
        bool ok = open_member(&member, &npz->entries[index]) && read_member(file, &member, request, requests + count);
        unzCloseCurrentFile(npz->zip);
        fb_progress_end(&file->progress);
        fb_npy_free(&member.npy);
        fb_value_free(&member.content.owner);
        if (!ok) return false;
    }
    file->culprit = NULL;
    return true;
}

static void npz_close(void *state) {
    Npz *npz = state;
    if (npz->zip) unzClose(npz->zip);
    fb_value_free(&npz->archive.owner);
    free(npz->entries);
    free(npz);
}

const FbReader fb_npz_reader = {.open = npz_open, .read = npz_read, .close = npz_close};
