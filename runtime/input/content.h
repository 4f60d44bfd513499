// What the readers of arrays share: a whole file in memory, and its members.
#ifndef FB_RUNTIME_INPUT_CONTENT_H
#define FB_RUNTIME_INPUT_CONTENT_H

#include "runtime/input/file.h"

typedef struct {
    const char *bytes;
    int64_t size;
    FbValue owner; // of the memory that they lie in
} FbContent;

// The bytes from `file->at` on, which must all be unused. A pipe is read until it has given more than `most`. The
// window is of no use afterwards.
bool fb_content_load(FbFile *file, int64_t most, FbContent *content, FbError *error);

// Starts the file's progress again, for work that does not pass through the window.
void fb_content_progress(FbFile *file, int64_t total);

// The member that a request names, or for a whole file its only one. Otherwise it explains, and returns -1. `noun` is
// what the format calls its members, such as "arrays".
int fb_request_member(const FbFile *file, const FbRequest *request, const char *noun, FbError *error);

// FILE:MEMBER, or FILE if `member` is NULL, for the start of a message.
typedef struct {
    char text[1024 + sizeof(FbShown) + 1];
} FbMemberName;

FbMemberName fb_member_name(const FbFile *file, const char *member);

// Adds the first `length` bytes of `name` to the file's members.
bool fb_member_add(FbFile *file, const char *name, size_t length, FbError *error);

#endif
