// Reads NumPy's .npy format: a header, which npy_header.c parses, and then the elements. The fields of a structured
// array are the file's members.
//
// The file is mapped, and becomes the input as it lies unless the elements need converting. Nothing is allocated on the
// header's word: it must first account for exactly the bytes that are there.
#include "runtime/input/npy.h"

#include "runtime/input/content.h"

#include <stdlib.h>

static bool npy_open(FbFile *file, FbError *error) {
    FbNpy *npy = file->state = calloc(1, sizeof *npy);
    if (!npy) return fb_error_no_memory(error);
    if (!fb_npy_measure(file->name, file->at, file->end - file->at, npy, error)) return false;
    while (!file->finished && file->end - file->at < npy->offset) {
        if (!fb_file_fill(file, error)) return false;
    }
    if (!fb_npy_parse(file->name, file->at, file->end - file->at, npy, error)) return false;
    for (int i = 0; i < npy->field_count; i++) {
        if (!fb_member_add(file, npy->fields[i].name, strlen(npy->fields[i].name), error)) return false;
    }
    return true;
}

// With no content yet, it only checks that the request can be met.
static bool serve(FbFile *file, const FbRequest *request, FbContent *content, FbError *error) {
    const FbNpy *npy = file->state;
    FbNpyField field = {.stored = npy->stored};
    if (npy->field_count > 0) {
        int member = fb_request_member(file, request, "fields", error);
        if (member < 0) return false;
        field = npy->fields[member];
    }
    FbMemberName name = fb_member_name(file, field.name);
    if (!content) return fb_stored_check(&field.stored, name.text, request->input, error);
    field.stored.array.data = content->bytes + npy->offset + (npy->bytes > 0 ? field.offset : 0);
    field.stored.progress = &file->progress;
    fb_content_progress(file, fb_array_count(&field.stored.array) * field.stored.width);
    return fb_stored_read(&field.stored, name.text, &content->owner, request->input, request->value, error);
}

static bool serve_all(FbFile *file, const FbRequest *requests, int count, FbContent *content, FbError *error) {
    for (const FbRequest *request = requests; request < requests + count; request++) {
        if (serve(file, request, content, error)) continue;
        file->culprit = request->input;
        return false;
    }
    return true;
}

static bool npy_read(FbFile *file, const FbRequest *requests, int count, FbError *error) {
    const FbNpy *npy = file->state;
    int64_t claimed = npy->bytes > INT64_MAX - npy->offset ? INT64_MAX : npy->offset + npy->bytes;
    FbContent content = {0};
    bool ok = serve_all(file, requests, count, NULL, error) && fb_content_load(file, claimed, &content, error) &&
              fb_npy_check_size(file->name, npy, content.size, error) &&
              serve_all(file, requests, count, &content, error);
    fb_value_free(&content.owner);
    fb_progress_end(&file->progress);
    return ok;
}

static void npy_close(void *state) {
    fb_npy_free(state);
    free(state);
}

const FbReader fb_npy_reader = {.open = npy_open, .read = npy_read, .close = npy_close};
