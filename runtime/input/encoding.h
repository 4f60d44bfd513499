// Text that is not UTF-8, converted with iconv.
#ifndef FB_RUNTIME_INPUT_ENCODING_H
#define FB_RUNTIME_INPUT_ENCODING_H

#include "runtime/error.h"

// iconv's name for the UTF-16 or UTF-32 that a file starts in, with a byte-order mark or without; or NULL.
const char *fb_wide_encoding(const char *bytes, size_t size);

// Turns a stream of such text into UTF-8.
typedef struct FbDecoder FbDecoder;

// It is first given the `size` bytes that were read already. `name` is the file's, and must outlive it.
FbDecoder *fb_decoder_new(const char *encoding, const char *bytes, size_t size, const char *name, FbError *error);
void fb_decoder_free(FbDecoder *decoder); // takes NULL

// Gives up to `room` bytes, or none if it needs more of the file.
size_t fb_decoder_take(FbDecoder *decoder, char *bytes, size_t room);

// Where to put more of the file, and then how much was put there, which is 0 at its end.
char *fb_decoder_room(FbDecoder *decoder, size_t *room);
bool fb_decoder_give(FbDecoder *decoder, size_t size, FbError *error);

typedef enum {
    FB_TEXT_ASCII,
    FB_TEXT_UTF8,
    FB_TEXT_WESTERN, // Windows-1252, which has all of Latin-1's letters
    FB_TEXT_FOREIGN, // some other encoding
} FbTextKind;

FbTextKind fb_text_kind(const char *text, size_t length);

// Windows-1252 to UTF-8, which takes up to three bytes for each. Returns the length, or -1 if iconv lacks it.
int64_t fb_western_to_utf8(const char *text, size_t length, char *converted, FbError *error);

#endif
