// Reads YUV4MPEG2 video: a line of tagged fields, and then for each frame a line that starts with FRAME and the
// samples of each plane in turn. The planes are the file's members.
//
// The clip passes through the window some rows at a time, and those of a wanted plane go to a spool as the input's
// type. So nothing is allocated on the header's word, and a pipe does as well as a file.
#include "runtime/input/content.h"
#include "runtime/input/number.h"
#include "runtime/input/spool.h"
#include "runtime/input/stored.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_LINE = 4096, LONGEST_SIDE = 1 << 20, MOST_PLANES = 4 };

static const char *const plane_names[MOST_PLANES] = {"y", "cb", "cr", "alpha"};

typedef struct {
    const char *name;
    int planes;
    int across, down; // luma samples for each chroma sample
} Sampling;

typedef struct {
    int64_t width, height;
    Sampling sampling;
    FbType type;
} Clip;

typedef struct {
    const FbRequest *request;
    int plane;
    FbSpool spool;
} Sink;

typedef struct {
    FbFile *file;
    Sink *sinks, *end;
    int64_t frame;
    FbError *error;
} Reading;

// Fills the window until it holds `size` bytes, or the file ends.
static bool look_ahead(FbFile *file, int64_t size, FbError *error) {
    while (file->end - file->at < size && !file->finished) {
        if (!fb_file_fill(file, error)) return false;
    }
    return true;
}

static const char *line_end(const FbFile *file) {
    size_t size = (size_t)(file->end - file->at);
    return memchr(file->at, '\n', size < LONGEST_LINE ? size : LONGEST_LINE);
}

static bool skip_word(const char **at, const char *end, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(end - *at) < length || !fb_is_word(*at, length, word)) return false;
    *at += length;
    return true;
}

// -1 if it is not digits alone, or is out of range.
static int64_t number_in(const char *at, const char *end, int64_t least, int64_t most) {
    int64_t number = 0;
    for (; at < end && fb_is_digit(*at) && number <= most; at++) number = number * 10 + (*at - '0');
    return at == end && number >= least && number <= most ? number : -1;
}

// Such as 420jpeg, 422p10 or mono16. The three kinds of 420 differ only in where the chroma is taken to lie.
static bool set_sampling(Clip *clip, const char *at, const char *end) {
    static const Sampling samplings[] = {
        {"420jpeg", 3, 2, 2}, {"420mpeg2", 3, 2, 2}, {"420paldv", 3, 2, 2}, {"420", 3, 2, 2},  {"411", 3, 4, 1},
        {"422", 3, 2, 1},     {"444alpha", 4, 1, 1}, {"444", 3, 1, 1},      {"mono", 1, 1, 1},
    };
    for (size_t i = 0; i < sizeof samplings / sizeof *samplings; i++) {
        if (!skip_word(&at, end, samplings[i].name)) continue;
        bool has_depth = at < end && (samplings[i].planes == 1 || skip_word(&at, end, "p"));
        int64_t depth = has_depth ? number_in(at, end, 8, 16) : at == end ? 8 : -1;
        clip->sampling = samplings[i];
        clip->type = depth > 8 ? FB_U16 : FB_U8;
        return depth > 0;
    }
    return false;
}

// The frame rate, the interlacing, the aspect and the rest do not change where a sample lies.
static bool read_fields(const FbFile *file, Clip *clip, const char *end, FbError *error) {
    static const char usual[] = "420jpeg";
    const char *sampling = usual, *sampling_end = usual + strlen(usual);
    bool tagged = false;
    for (const char *at = file->at + strlen("YUV4MPEG2 "), *stop = NULL; at < end; at = stop + 1) {
        stop = memchr(at, ' ', (size_t)(end - at));
        if (!stop) stop = end;
        if (*at == 'W' || *at == 'H') {
            int64_t side = *(*at == 'W' ? &clip->width : &clip->height) = number_in(at + 1, stop, 1, LONGEST_SIDE);
            if (side > 0) continue;
            return fb_error_in(error, file->name, 0, "the header's `%s` is not a size from 1 to %d",
                               fb_show(at, (size_t)(stop - at)).text, LONGEST_SIDE);
        }
        // Old writers named the sampling in an extension alone.
        if (*at == 'C' || (!tagged && skip_word(&at, stop, "xyscss"))) {
            tagged = *at == 'C';
            sampling = at < stop ? at + 1 : stop;
            sampling_end = stop;
        }
    }
    if (clip->width == 0 || clip->height == 0) {
        return fb_error_in(error, file->name, 0, "the header gives no %s", clip->width ? "height (H)" : "width (W)");
    }
    if (set_sampling(clip, sampling, sampling_end)) return true;
    fb_error_in(error, file->name, 0, "the header names an unknown colour space, `%s`",
                fb_show(sampling, (size_t)(sampling_end - sampling)).text);
    return fb_error_note(error, "note: those known are 420, 422, 444, 411 and mono, of 8 to 16 bits");
}

static bool y4m_open(FbFile *file, FbError *error) {
    Clip *clip = file->state = calloc(1, sizeof *clip);
    if (!clip) return fb_error_no_memory(error);
    const char *end = line_end(file);
    if (!end) return fb_error_in(error, file->name, 0, "the header does not end within %d bytes", LONGEST_LINE);
    if (end[-1] == '\r') {
        return fb_error_in(error, file->name, 0, "the header ends in CRLF, so the clip was spoilt by copying as text");
    }
    if (!read_fields(file, clip, end, error)) return false;
    file->at = end + 1;
    if (clip->sampling.planes == 1) file->member_help = "the clip is monochrome";
    for (int plane = 0; plane < clip->sampling.planes && plane < MOST_PLANES; plane++) {
        if (!fb_member_add(file, plane_names[plane], strlen(plane_names[plane]), error)) return false;
    }
    return true;
}

// One frame's. Chroma covers the whole picture, so its sides are rounded up.
static FbStored plane_of(const Clip *clip, int plane) {
    bool chroma = plane == 1 || plane == 2;
    int across = chroma ? clip->sampling.across : 1, down = chroma ? clip->sampling.down : 1;
    int64_t height = (clip->height + down - 1) / down, width = (clip->width + across - 1) / across;
    FbArray array = {.type = clip->type, .rank = 3, .lengths = {1, height, width}};
    FbStored stored = {.array = array, .width = fb_type_size(clip->type)};
    fb_stored_pack(&stored, 3, stored.width, false);
    return stored;
}

static bool cut_short(const Reading *reading) {
    const Clip *clip = reading->file->state;
    return fb_error_in(reading->error, reading->file->name, 0,
                       "the file is truncated: it ends inside a frame of %" PRId64 " by %" PRId64 ", after %" PRId64
                       " whole ones",
                       clip->width, clip->height, reading->frame);
}

static bool read_frame_header(const Reading *reading) {
    FbFile *file = reading->file;
    size_t size = (size_t)(file->end - file->at), length = strlen("FRAME");
    const char *end = line_end(file);
    bool marked = memcmp(file->at, "FRAME", size < length ? size : length) == 0;
    if (marked && !end && size < LONGEST_LINE) return cut_short(reading);
    if (marked && end && (file->at[length] == ' ' || file->at[length] == '\n')) {
        file->at = end + 1;
        return true;
    }
    fb_error_in(reading->error, file->name, 0, "after %" PRId64 " frames comes `%s`, not a FRAME line", reading->frame,
                fb_show(file->at, size < 12 ? size : 12).text);
    return fb_error_note(reading->error, "note: the header's size or colour space may be wrong, or clips were joined");
}

static bool read_plane(const Reading *reading, int plane) {
    FbFile *file = reading->file;
    FbStored rows = plane_of(file->state, plane);
    int64_t height = rows.array.lengths[1], row_size = rows.strides[1];
    rows.origin[0] = reading->frame;
    while (rows.origin[1] < height) {
        if (!look_ahead(file, row_size, reading->error)) return false;
        int64_t ready = (file->end - file->at) / row_size, left = height - rows.origin[1];
        if (ready == 0) return cut_short(reading);
        rows.array.lengths[1] = ready < left ? ready : left;
        rows.array.data = file->at;

        for (Sink *sink = reading->sinks; sink < reading->end; sink++) {
            if (sink->plane != plane) continue;
            const FbInput *input = sink->request->input;
            size_t size = (size_t)(fb_array_count(&rows.array) * fb_type_size(input->type));
            void *out = fb_spool_extend(&sink->spool, size, reading->error);
            if (out && fb_stored_convert(&rows, file->name, input, out, reading->error)) continue;
            file->culprit = input;
            return false;
        }
        file->at += rows.array.lengths[1] * row_size;
        rows.origin[1] += rows.array.lengths[1];
    }
    return true;
}

static bool read_frames(Reading *reading) {
    FbFile *file = reading->file;
    for (;; reading->frame++) {
        if (!look_ahead(file, LONGEST_LINE, reading->error)) return false;
        if (file->at == file->end) return true;
        if (!read_frame_header(reading)) return false;
        for (int plane = 0; plane < file->member_count; plane++) {
            if (!read_plane(reading, plane)) return false;
        }
    }
}

static bool start_sink(FbFile *file, const FbRequest *request, Sink *sink, FbError *error) {
    const FbInput *input = request->input;
    *sink = (Sink){request, fb_request_member(file, request, "planes", error), {.input = input}};
    if (sink->plane >= 0 && input->rank == 3 && input->kind == FB_INPUT_NUMBERS) return true;
    file->culprit = input;
    if (sink->plane < 0) return false;
    fb_error_in(error, file->name, 0, "%s `%s` cannot hold a plane of a clip", fb_input_noun(input), input->name);
    return fb_error_note(error, "help: declare it as %s[frames, height, width]",
                         fb_type_name(((const Clip *)file->state)->type));
}

static bool finish_sink(const Reading *reading, Sink *sink) {
    FbValue *value = sink->request->value;
    if (!fb_spool_finish(&sink->spool, value, reading->error)) return false;
    FbStored plane = plane_of(reading->file->state, sink->plane);
    memcpy(value->array.lengths, plane.array.lengths, sizeof value->array.lengths);
    value->array.lengths[0] = reading->frame;
    return true;
}

static bool y4m_read(FbFile *file, const FbRequest *requests, int count, FbError *error) {
    Sink *sinks = calloc((size_t)count, sizeof *sinks);
    if (!sinks) return fb_error_no_memory(error);
    Reading reading = {.file = file, .sinks = sinks, .end = sinks + count, .error = error};
    bool ok = true;
    for (int i = 0; ok && i < count; i++) ok = start_sink(file, &requests[i], &sinks[i], error);
    ok = ok && read_frames(&reading);
    for (int i = 0; i < count; i++) {
        ok = ok && finish_sink(&reading, &sinks[i]);
        fb_spool_free(&sinks[i].spool);
    }
    free(sinks);
    return ok;
}

const FbReader fb_y4m_reader = {.open = y4m_open, .read = y4m_read};
