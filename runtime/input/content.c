// Gives a reader all of a file at once: the copy that was made for its digest, or else a mapping, or else, for a pipe
// or for UTF-16, the window, which grows only as bytes arrive.
#include "runtime/input/content.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Standard input may be a file that was partly read before.
static bool is_mappable(const FbFile *file, int64_t *size) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    *size = status.st_size;
    return lseek(file->descriptor, 0, SEEK_CUR) == file->end - file->window && *size >= file->end - file->window;
}

static bool take_over(FbContent *content, FbValue owner, int64_t start, int64_t end) {
    *content = (FbContent){(const char *)owner.memory + start, end - start, owner};
    return true;
}

bool fb_content_load(FbFile *file, int64_t most, FbContent *content, FbError *error) {
    int64_t start = file->at - file->window, size = 0;
    if (file->copy.memory && !file->decoder) {
        FbValue copy = file->copy;
        file->copy = (FbValue){0};
        return take_over(content, copy, start, (int64_t)copy.size);
    }

    if (!file->decoder && is_mappable(file, &size)) {
        void *mapping = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
        if (mapping != MAP_FAILED) {
            return take_over(content, (FbValue){.memory = mapping, .size = (size_t)size, .mapped = true}, start, size);
        }
        if (errno == ENOMEM) {
            return fb_error(error, FB_RUN_FAILED, "out of memory: cannot map the %" PRId64 " bytes of %s", size,
                            file->name);
        }
    }

    while (!file->finished && file->end - file->at <= most) {
        if (!fb_file_fill(file, error)) return false;
    }
    FbValue window = {.memory = file->window, .size = file->window_size};
    take_over(content, window, file->at - file->window, file->end - file->window);
    file->at = file->end = file->window = NULL;
    return true;
}

void fb_content_progress(FbFile *file, int64_t total) {
    fb_progress_end(&file->progress);
    file->progress = fb_progress_start(file->name, total);
}

int fb_request_member(const FbFile *file, const FbRequest *request, const char *noun, FbError *error) {
    if (request->member != FB_WHOLE_FILE) return request->member;
    if (file->member_count == 1) return 0;
    const FbInput *input = request->input;
    fb_error_in(error, file->name, 0, "%s `%s` is one array, but the file has %d %s", fb_input_noun(input), input->name,
                file->member_count, noun);
    fb_members_note(file, error);
    int named = fb_member_find(file, input->name);
    fb_error_note(error, "help: choose one, as in %s",
                  fb_member_spelling(file, file->members[named >= 0 ? named : 0], input, "").text);
    return -1;
}

bool fb_member_add(FbFile *file, const char *name, size_t length, FbError *error) {
    size_t count = (size_t)file->member_count;
    if ((count & (count - 1)) == 0) {
        char **members = realloc(file->members, (2 * count + 1) * sizeof *members);
        if (!members) return fb_error_no_memory(error);
        file->members = members;
    }
    file->members[count] = strndup(name, length);
    if (!file->members[count]) return fb_error_no_memory(error);
    file->member_count++;
    return true;
}

FbMemberName fb_member_name(const FbFile *file, const char *member) {
    FbMemberName name;
    snprintf(name.text, sizeof name.text, "%.1024s%s%s", file->name, member ? ":" : "",
             fb_show_string(member ? member : "").text);
    return name;
}
