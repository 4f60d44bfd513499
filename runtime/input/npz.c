// Reads NumPy's .npz format, a zip archive of .npy files, which are its members. libarchive goes through the whole
// archive in memory, once for the names and once for the members that are wanted, whose checksums it verifies. It hands
// over a stored member as pointers into that memory, so one that is aligned is used where it lies.
//
// The directory and each member's header both claim a size, and neither is trusted. They must agree, and be within
// what the archive's bytes could give, and even then memory grows only as bytes are inflated.
//
// Debian 12's minizip misreads zip64 on 64-bit systems, and its libzip has no static archive.
#include "runtime/input/archive_guard.h"
#include "runtime/input/content.h"
#include "runtime/input/fork_guard.h"
#include "runtime/input/npy.h"
#include "runtime/machine.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

enum {
    BLOCK = 16 << 20,
    BEST_RATIO = 1032, // deflate spends at least two bits on each 258 bytes
    MOST_MEMBERS = 1 << 20,
};

// One pass over the archive.
typedef struct {
    FbFile *file;
    FbContent *archive;
    const FbRequest *requests, *end; // none in the first
    struct archive *zip;
    struct archive_entry *entry;
    FbError *error;
} Pass;

// The member being read.
typedef struct {
    const Pass *pass;
    int index;
    FbMemberName name;
    int64_t claimed; // by the directory
    FbNpy npy;
    FbContent content; // as much as has been unpacked; with no owner while it lies in the archive
    FbError *error;
} Member;

static bool damaged(const char *name, const char *how, FbError *error) {
    return fb_error_in(error, name, 0, "the zip archive is damaged: %s", how);
}

static bool library_error(const Pass *pass, const char *name) {
    if (archive_errno(pass->zip) == ENOMEM) return fb_error_no_memory(pass->error);
    const char *how = archive_error_string(pass->zip);
    return damaged(name, how ? fb_show(how, strcspn(how, "\n")).text : "it ends early", pass->error);
}

static bool check_entry(const Member *member) {
    const Pass *pass = member->pass;
    const char *name = member->name.text, *method = archive_format_name(pass->zip);
    bool stored = strstr(method, "(uncompressed)"), encrypted = archive_entry_is_encrypted(pass->entry);
    if (encrypted || (!stored && !strstr(method, "(deflation)"))) {
        fb_error_in(pass->error, name, 0, "this member is %s",
                    encrypted ? "encrypted" : "compressed by another method than deflate");
        return fb_error_note(pass->error, "help: save it with numpy.savez or numpy.savez_compressed");
    }
    return (member->claimed >= 0 && member->claimed / (stored ? 1 : BEST_RATIO) <= pass->archive->size) ||
           damaged(name, "its directory claims more for this member than the file could hold", pass->error);
}

static bool continues_in_place(const Member *member, const char *block) {
    const FbContent *content = &member->content, *archive = member->pass->archive;
    bool is_inside = (uintptr_t)block - (uintptr_t)archive->bytes < (uint64_t)archive->size;
    return is_inside && !content->owner.memory && (content->size == 0 || block == content->bytes + content->size);
}

static bool append(Member *member, const char *block, int64_t size) {
    FbContent *content = &member->content;
    int64_t end = content->size + size;
    if (continues_in_place(member, block)) {
        *content = (FbContent){.bytes = block - content->size, .size = end};
        return true;
    }
    if (!content->owner.memory || (int64_t)content->owner.size < end) {
        size_t room = (size_t)(end < member->claimed / 2 ? 2 * end : member->claimed);
        char *memory = realloc(content->owner.memory, room);
        if (!memory) {
            return fb_error(member->error, FB_RUN_FAILED, "out of memory: no room to unpack %s", member->name.text);
        }
        if (!content->owner.memory && content->size > 0) memcpy(memory, content->bytes, (size_t)content->size);
        *content = (FbContent){memory, content->size, {.memory = memory, .size = room}};
    }
    memcpy((char *)content->owner.memory + content->size, block, (size_t)size);
    content->size = end;
    return true;
}

// Until `wanted` bytes are in hand, or the member ends.
static bool unpack_to(Member *member, int64_t wanted) {
    const Pass *pass = member->pass;
    while (member->content.size < wanted) {
        const void *block = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        int status = archive_read_data_block(pass->zip, &block, &size, &offset);
        if (status != ARCHIVE_OK && status != ARCHIVE_EOF) return library_error(pass, member->name.text);

        int64_t left = member->claimed - member->content.size;
        if (status == ARCHIVE_EOF && left == 0) return true;
        if (status == ARCHIVE_EOF || (int64_t)size > left) {
            return damaged(member->name.text, "this member does not have the size that it claims", pass->error);
        }
        if (size > 0 && !append(member, block, (int64_t)size)) return false;
        fb_progress_add(&pass->file->progress, (int64_t)size);
    }
    return true;
}

static bool read_header(Member *member) {
    const char *name = member->name.text;
    const FbContent *content = &member->content;
    FbNpy *npy = &member->npy;
    if (!unpack_to(member, FB_NPY_PREAMBLE) ||
        !fb_npy_measure(name, content->bytes, content->size, npy, member->error) || !unpack_to(member, npy->offset) ||
        !fb_npy_parse(name, content->bytes, content->size, npy, member->error) ||
        !fb_npy_check_size(name, npy, member->claimed, member->error)) {
        return false;
    }
    if (npy->field_count == 0) return true;
    fb_error_in(member->error, name, 0, "this member is a structured array");
    return fb_error_note(member->error, "help: save it as a .npy file, or save each field as a member");
}

static bool read_elements(Member *member) {
    if (member->content.owner.memory && member->claimed > BLOCK && member->claimed > fb_machine_memory()) {
        return fb_error(member->error, FB_RUN_FAILED, "out of memory: %s unpacks to %" PRId64 " bytes",
                        member->name.text, member->claimed);
    }
    if (!unpack_to(member, INT64_MAX)) return false;
    member->npy.stored.array.data = member->content.bytes + member->npy.offset;
    member->npy.stored.progress = &member->pass->file->progress;
    return true;
}

// npz_read has seen that a request for the whole file has only one member to choose from.
static bool is_for(const FbRequest *request, int index) {
    return request->member == index || request->member == FB_WHOLE_FILE;
}

// With no elements yet, it only checks that the requests can be met.
static bool serve(Member *member, int index) {
    const Pass *pass = member->pass;
    const FbStored *stored = &member->npy.stored;
    const char *name = member->name.text;
    FbValue *owner = member->content.owner.memory ? &member->content.owner : &pass->archive->owner;
    for (const FbRequest *request = pass->requests; request < pass->end; request++) {
        if (!is_for(request, index)) continue;
        if (stored->array.data) fb_content_progress(pass->file, member->npy.bytes);
        bool ok = stored->array.data ? fb_stored_read(stored, name, owner, request->input, request->value, pass->error)
                                     : fb_stored_check(stored, name, request->input, pass->error);
        if (ok) continue;
        pass->file->culprit = request->input;
        return false;
    }
    return true;
}

static bool unpack_member(void *context) {
    Member *member = context;
    return check_entry(member) && read_header(member) && serve(member, member->index) && read_elements(member) &&
           serve(member, member->index);
}

// `status` is a warning if the entry's own header disagrees with the directory.
static bool read_member(const Pass *pass, int index, int status) {
    FbFile *file = pass->file;
    const FbRequest *first = pass->requests;
    while (first < pass->end && !is_for(first, index)) first++;
    if (first == pass->end) return true;

    file->culprit = first->input;
    Member member = {.pass = pass,
                     .index = index,
                     .name = fb_member_name(file, file->members[index]),
                     .claimed = archive_entry_size(pass->entry),
                     .error = pass->error};
    if (status != ARCHIVE_OK) return library_error(pass, member.name.text);
    fb_content_progress(file, member.claimed);
    bool ok = fb_archive_attempt(unpack_member, &member, pass->error);
    fb_progress_end(&file->progress);
    fb_npy_free(&member.npy);
    fb_value_free(&member.content.owner);
    return ok;
}

// macOS adds a hidden twin of each file that it zips.
static bool is_array(const char *name) {
    const char *dot = name ? strrchr(name, '.') : NULL;
    return dot && strcmp(dot, ".npy") == 0 && strncmp(name, "__MACOSX/", strlen("__MACOSX/")) != 0;
}

static bool visit_members(void *context) {
    Pass *pass = context;
    FbFile *file = pass->file;
    if (archive_read_support_format_zip_seekable(pass->zip) != ARCHIVE_OK) return fb_error_no_memory(pass->error);
    if (archive_read_open_memory2(pass->zip, pass->archive->bytes, (size_t)pass->archive->size, BLOCK) != ARCHIVE_OK) {
        return damaged(file->name, "it does not end with a directory, and may be truncated", pass->error);
    }
    for (int index = 0; !pass->requests || index < file->member_count;) {
        int status = archive_read_next_header(pass->zip, &pass->entry);
        if (status == ARCHIVE_EOF && !pass->requests) break;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return library_error(pass, file->name);
        const char *name = archive_entry_pathname(pass->entry);
        if (!is_array(name)) continue;
        if (index == MOST_MEMBERS)
            return fb_error_in(pass->error, file->name, 0, "it has over %d arrays", MOST_MEMBERS);
        bool ok = pass->requests ? read_member(pass, index, status)
                                 : fb_member_add(file, name, strlen(name) - strlen(".npy"), pass->error);
        if (!ok) return false;
        index++;
    }
    return true;
}

// libarchive gives names in the encoding of the thread's locale, so that is set meanwhile.
static bool make_pass(Pass pass) {
    pass.zip = archive_read_new();
    if (!pass.zip) return fb_error_no_memory(pass.error);
    fb_forks_delay();
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), callers = uselocale(utf8);
    bool ok = fb_archive_attempt(visit_members, &pass, pass.error);
    archive_read_free(pass.zip);
    uselocale(callers);
    if (utf8) freelocale(utf8);
    fb_forks_allow();
    return ok;
}

static bool npz_open(FbFile *file, FbError *error) {
    FbContent *archive = file->state = calloc(1, sizeof *archive);
    if (!archive) return fb_error_no_memory(error);
    bool is_empty = file->at[2] == 5; // it starts with the end of its directory
    if (!fb_content_load(file, INT64_MAX, archive, error)) return false;
    if (!is_empty && !make_pass((Pass){.file = file, .archive = archive, .error = error})) return false;
    if (file->member_count > 0) return true;
    fb_error_in(error, file->name, 0, "this file is a zip archive with no .npy arrays in it");
    return fb_error_note(error, "help: save a workbook as CSV, and unpack any other archive");
}

static bool npz_read(FbFile *file, const FbRequest *requests, int count, FbError *error) {
    for (const FbRequest *request = requests; request < requests + count; request++) {
        file->culprit = request->input;
        if (fb_request_member(file, request, "arrays", error) < 0) return false;
    }
    return make_pass(
        (Pass){.file = file, .archive = file->state, .requests = requests, .end = requests + count, .error = error});
}

static void npz_close(void *archive) {
    fb_value_free(&((FbContent *)archive)->owner);
    free(archive);
}

const FbReader fb_npz_reader = {.open = npz_open, .read = npz_read, .close = npz_close};
