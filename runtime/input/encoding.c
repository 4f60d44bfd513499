// UTF-16 and UTF-32 show in a file's first bytes, and are converted as the file is read. Windows-1252 may show only in
// its last line, so such a file is left as it is, and a reader converts just the texts that it keeps.
#include "runtime/input/encoding.h"

#include "runtime/input/fork_guard.h"
#include "runtime/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LOOKED_AT = 4096, LEAST_ROOM = 64 << 10 };

struct FbDecoder {
    iconv_t converter;
    const char *encoding, *name;
    int64_t lines; // that have ended so far
    char *raw, *decoded;
    size_t room, raw_size; // `decoded` has twice the room, which no text outgrows
    size_t decoded_size, taken;
};

// Whatever its script, a table has ASCII line ends and separators, and no control characters.
static bool is_utf16(const unsigned char *bytes, size_t size, bool big_endian) {
    size_t units = (size < LOOKED_AT ? size : LOOKED_AT) / 2, ascii = 0, line_ends = 0;
    for (size_t i = 0; i < units; i++) {
        unsigned unit = (unsigned)bytes[2 * i + !big_endian] << 8 | bytes[2 * i + big_endian];
        bool ends_line = unit == '\n' || unit == '\r';
        if (unit < ' ' && !ends_line && unit != '\t') return false;
        ascii += unit < 0x80;
        line_ends += ends_line;
    }
    return 2 * ascii > units || (line_ends > 0 && 16 * ascii > units);
}

const char *fb_wide_encoding(const char *bytes, size_t size) {
    if (size >= 4 && memcmp(bytes, "\xff\xfe\0\0", 4) == 0) return "UTF-32LE";
    if (size >= 4 && memcmp(bytes, "\0\0\xfe\xff", 4) == 0) return "UTF-32BE";
    if (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0) return "UTF-16LE";
    if (size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0) return "UTF-16BE";
    if (is_utf16((const unsigned char *)bytes, size, false)) return "UTF-16LE";
    return is_utf16((const unsigned char *)bytes, size, true) ? "UTF-16BE" : NULL;
}

static bool open_converter(iconv_t *converter, const char *encoding) {
    fb_forks_delay();
    *converter = iconv_open("UTF-8", encoding);
    fb_forks_allow();
    return (intptr_t)*converter != -1;
}

static void close_converter(iconv_t converter) {
    fb_forks_delay();
    iconv_close(converter);
    fb_forks_allow();
}

static bool no_converter(const char *encoding, FbError *error) {
    fb_error(error, FB_USAGE, "this system's iconv cannot convert from %s", encoding);
    return fb_error_note(error, "help: save the file as UTF-8");
}

FbDecoder *fb_decoder_new(const char *encoding, const char *bytes, size_t size, const char *name, FbError *error) {
    size_t room = size > LEAST_ROOM ? size : LEAST_ROOM;
    FbDecoder *decoder = malloc(sizeof *decoder + 3 * room);
    if (!decoder) {
        fb_error_no_memory(error);
        return NULL;
    }
    char *raw = (char *)(decoder + 1);
    *decoder = (FbDecoder){.encoding = encoding, .name = name, .raw = raw, .decoded = raw + room, .room = room};
    if (!open_converter(&decoder->converter, encoding)) {
        no_converter(encoding, error);
        free(decoder);
        return NULL;
    }
    memcpy(raw, bytes, size);
    if (fb_decoder_give(decoder, size, error)) return decoder;
    fb_decoder_free(decoder);
    return NULL;
}

void fb_decoder_free(FbDecoder *decoder) {
    if (decoder) close_converter(decoder->converter);
    free(decoder);
}

size_t fb_decoder_take(FbDecoder *decoder, char *bytes, size_t room) {
    size_t left = decoder->decoded_size - decoder->taken, size = left < room ? left : room;
    memcpy(bytes, decoder->decoded + decoder->taken, size);
    decoder->taken += size;
    return size;
}

char *fb_decoder_room(FbDecoder *decoder, size_t *room) {
    *room = decoder->room - decoder->raw_size;
    return decoder->raw + decoder->raw_size;
}

bool fb_decoder_give(FbDecoder *decoder, size_t size, FbError *error) {
    char *in = decoder->raw, *out = decoder->decoded;
    size_t left = decoder->raw_size + size, room = 2 * decoder->room;
    bool is_invalid = iconv(decoder->converter, &in, &left, &out, &room) == (size_t)-1 && errno != EINVAL;
    for (const char *at = decoder->decoded; (at = memchr(at, '\n', (size_t)(out - at))); at++) decoder->lines++;
    if (is_invalid || (size == 0 && left > 0)) {
        fb_error_in(error, decoder->name, decoder->lines + 1, "the file starts as %s text, but %s", decoder->encoding,
                    is_invalid ? "this line is not" : "ends in the middle of a character");
        return fb_error_note(error, "help: save it again, as UTF-8 if you can");
    }
    memmove(decoder->raw, in, left); // part of a character
    decoder->raw_size = left;
    decoder->decoded_size = (size_t)(out - decoder->decoded);
    decoder->taken = 0;
    return true;
}

// A Western word has few accents in a row, and plain letters among them. Cyrillic, Greek and CJK words have neither.
FbTextKind fb_text_kind(const char *text, size_t length) {
    const char *end = text + length;
    bool is_ascii = true, is_utf8 = true;
    for (const char *at = text; at < end && is_utf8;) {
        const char *start = at;
        if (fb_utf8_next(&at, end) < 0x80) continue;
        is_ascii = false;
        is_utf8 = at - start > 1;
    }
    if (is_utf8) return is_ascii ? FB_TEXT_ASCII : FB_TEXT_UTF8;

    int run = 0;
    for (const char *at = text; at < end && run < 4; at++) {
        run = *at & 0x80 ? run + (run == 0 || *at != at[-1]) : 0; // a repeated sign, as in a price range, counts once
    }
    return run < 4 ? FB_TEXT_WESTERN : FB_TEXT_FOREIGN;
}

// The upper half of Windows-1252 in UTF-8, since a call to iconv for each cell would take longer than all else.
static char upper_half[128][4];

// The five bytes that Windows-1252 leaves out are Latin-1's control characters, as in browsers.
static void fill_upper_half(void) {
    iconv_t converter = NULL;
    if (!open_converter(&converter, "CP1252")) return;
    for (int i = 0; i < 128; i++) {
        char byte = (char)(i + 128), *in = &byte, *out = upper_half[i];
        size_t left = 1, room = 3;
        if (iconv(converter, &in, &left, &out, &room) == (size_t)-1) memcpy(out, (char[]){'\xc2', byte}, 2);
    }
    close_converter(converter);
}

int64_t fb_western_to_utf8(const char *text, size_t length, char *converted, FbError *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_upper_half);
    if (!upper_half[0][0]) {
        no_converter("Windows-1252", error);
        return -1;
    }
    char *out = converted;
    for (const char *at = text; at < text + length; at++) {
        if (!(*at & 0x80)) {
            *out++ = *at;
            continue;
        }
        for (const char *byte = upper_half[*at & 0x7f]; *byte; byte++) *out++ = *byte;
    }
    return out - converted;
}
