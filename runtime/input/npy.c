// Reads NumPy's .npy format, versions 1 to 3: a signature, a Python dict that gives the element type, order and shape,
// and then the elements.
//
// The file is mapped, and becomes the input as it lies unless the elements need converting. Nothing is allocated on the
// header's word: it must first account for exactly the bytes that are there.
#include "runtime/input/file.h"
#include "runtime/input/number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIGNATURE_SIZE = 6, LONGEST_HEADER = 1 << 16 };

typedef struct {
    FbStored stored; // with no data yet
    int64_t offset, bytes;
} Npy;

typedef struct {
    const char *at, *end;
    const char *descr;
    size_t descr_length;
    bool has_order, has_shape;
    const char *problem; // if more can be said than "malformed"
} Header;

static bool take(Header *header, const char *text) {
    while (header->at < header->end && (*header->at == ' ' || *header->at == '\n' || *header->at == '\t')) header->at++;
    size_t length = strlen(text);
    if ((size_t)(header->end - header->at) < length || memcmp(header->at, text, length) != 0) return false;
    header->at += length;
    return true;
}

static bool take_string(Header *header, const char **text, size_t *length) {
    if (!take(header, "'") && !take(header, "\"")) return false;
    const char *close = memchr(header->at, header->at[-1], (size_t)(header->end - header->at));
    if (!close) return false;
    *text = header->at;
    *length = (size_t)(close - header->at);
    header->at = close + 1;
    return true;
}

static bool take_shape(Header *header, FbArray *array) {
    if (!take(header, "(")) return false;
    for (array->rank = 0; !take(header, ")");) {
        if (header->at == header->end || !fb_is_digit(*header->at)) return false;
        int64_t length = 0;
        for (; header->at < header->end && fb_is_digit(*header->at); header->at++) {
            if (length <= FB_MAX_INPUT_LENGTH) length = length * 10 + (*header->at - '0');
        }
        if (length > FB_MAX_INPUT_LENGTH) header->problem = "the header claims an axis longer than 2^48";
        if (array->rank == FB_MAX_RANK) header->problem = "the array has more than 8 axes";
        if (header->problem) return false;
        array->lengths[array->rank++] = length;
        take(header, "L"); // Python 2's long integers
        if (!take(header, ",")) return take(header, ")");
    }
    return true;
}

static bool take_entry(Header *header, FbStored *stored) {
    const char *key = NULL;
    size_t length = 0;
    if (!take_string(header, &key, &length) || !take(header, ":")) return false;
    if (fb_is_word(key, length, "descr")) {
        if (take(header, "[")) header->problem = "the array has named fields; save each field as a file of its own";
        return !header->problem && take_string(header, &header->descr, &header->descr_length);
    }
    if (fb_is_word(key, length, "fortran_order")) {
        header->has_order = true;
        stored->column_major = take(header, "True");
        return stored->column_major || take(header, "False");
    }
    header->has_shape = true;
    return fb_is_word(key, length, "shape") && take_shape(header, &stored->array);
}

static bool take_dict(Header *header, FbStored *stored) {
    if (!take(header, "{")) return false;
    while (!take(header, "}")) {
        if (!take_entry(header, stored)) return false;
        if (take(header, ",")) continue;
        if (!take(header, "}")) return false;
        break;
    }
    take(header, "");
    return header->at == header->end && header->descr && header->has_order && header->has_shape;
}

static bool set_type(FbStored *stored, const char *descr, size_t length) {
    static const char codes[FB_TYPE_COUNT][3] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"};
    if (length == 3 && (*descr == '<' || *descr == '>' || *descr == '|' || *descr == '=')) {
        stored->big_endian = *descr++ == '>';
        length--;
    }
    if (length != 2) return false;
    stored->half = memcmp(descr, "f2", 2) == 0;
    for (int type = 0; type < FB_TYPE_COUNT; type++) {
        stored->array.type = (FbType)type;
        if (memcmp(stored->half ? "u2" : descr, codes[type], 2) == 0) return true;
    }
    return false;
}

static bool cut_short(const FbFile *file, FbError *error) {
    return fb_error_in(error, file->name, 0, "the file is truncated: it ends inside its header");
}

static bool npy_open(FbFile *file, FbError *error) {
    Npy *npy = file->state = calloc(1, sizeof *npy);
    if (!npy) return fb_error_no_memory(error);
    int64_t size = file->end - file->at;
    if (size < SIGNATURE_SIZE + 6) return cut_short(file, error);
    const unsigned char *version = (const unsigned char *)file->at + SIGNATURE_SIZE;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
        return fb_error_in(error, file->name, 0, "unknown .npy version %d.%d", version[0], version[1]);
    }

    FbType length_type = version[0] == 1 ? FB_U16 : FB_U32;
    int64_t start = SIGNATURE_SIZE + 2 + fb_type_size(length_type);
    int64_t length = (int64_t)fb_bits_load(version + 2, length_type, 0);
    if (length > LONGEST_HEADER) {
        return fb_error_in(error, file->name, 0, "the header claims to be %" PRId64 " bytes long", length);
    }
    npy->offset = start + length;
    if (npy->offset > size) return cut_short(file, error);

    Header header = {.at = file->at + start, .end = file->at + npy->offset};
    if (!take_dict(&header, &npy->stored)) {
        return fb_error_in(error, file->name, 0, "%s",
                           header.problem ? header.problem : "the .npy header is malformed");
    }
    if (!set_type(&npy->stored, header.descr, header.descr_length)) {
        return fb_error_in(error, file->name, 0,
                           "its elements are `%s`, not bools, integers or floats of up to 64 bits",
                           fb_show(header.descr, header.descr_length).text);
    }

    // Even in an empty array the other lengths must have a product, as in NumPy.
    const FbArray *array = &npy->stored.array;
    int64_t extent = fb_type_size(array->type);
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->lengths[axis] > 0 && __builtin_mul_overflow(extent, array->lengths[axis], &extent)) {
            return fb_error_in(error, file->name, 0, "the header claims more than 2^63 bytes of elements");
        }
    }
    npy->bytes = (int64_t)fb_array_bytes(array);
    return true;
}

static bool check_size(const FbFile *file, const Npy *npy, int64_t size, FbError *error) {
    int64_t found = size - npy->offset;
    if (found == npy->bytes) return true;
    if (found > npy->bytes) {
        return fb_error_in(error, file->name, 0,
                           "more follows the %" PRId64 " bytes of elements that the header claims", npy->bytes);
    }
    return fb_error_in(error, file->name, 0,
                       "the file is truncated: its header claims %" PRId64 " bytes of elements, but %" PRId64 " follow",
                       npy->bytes, found);
}

// Standard input may be a file that was partly read before.
static bool is_mappable(const FbFile *file, int64_t *size) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    *size = status.st_size;
    return lseek(file->descriptor, 0, SEEK_CUR) == file->end - file->window;
}

// Puts the whole file in `content`, as bytes.
static bool load(FbFile *file, const Npy *npy, FbValue *content, FbError *error) {
    if (file->copy.memory) {
        if (!check_size(file, npy, (int64_t)file->copy.size, error)) return false;
        *content = file->copy;
        file->copy = (FbValue){0};
        return true;
    }

    int64_t size = 0;
    if (is_mappable(file, &size)) {
        if (!check_size(file, npy, size, error)) return false;
        void *mapping = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
        if (mapping != MAP_FAILED) {
            *content = (FbValue){.memory = mapping, .size = (size_t)size, .mapped = true};
            return true;
        }
        if (errno == ENOMEM) {
            return fb_error(error, FB_RUN_FAILED, "out of memory: cannot map the %" PRId64 " bytes of %s", size,
                            file->name);
        }
    }

    // The window grows only as bytes arrive.
    while (!file->finished && file->end - file->at - npy->offset <= npy->bytes) {
        if (!fb_file_fill(file, error)) return false;
    }
    if (!check_size(file, npy, file->end - file->at, error)) return false;
    *content = (FbValue){.memory = file->window, .size = file->window_size};
    file->at = file->end = file->window = NULL;
    return true;
}

static bool npy_read(FbFile *file, const FbRequest *requests, int count, FbError *error) {
    Npy *npy = file->state;
    FbStored *stored = &npy->stored;
    for (int i = 0; i < count; i++) {
        const FbInput *input = requests[i].input;
        if (input->rank == stored->array.rank) continue;
        file->culprit = input;
        return fb_error_in(error, file->name, 0, "%s `%s` is %s, but the file holds %s", fb_input_noun(input),
                           input->name, fb_rank_name(input->rank), fb_rank_name(stored->array.rank));
    }

    FbValue content = {0};
    if (!load(file, npy, &content, error)) return false;
    stored->array.data = (const char *)content.memory + npy->offset;

    // Inputs are freed together, so those that use the bytes as they lie share them, and the first owns them.
    bool ok = true;
    for (const FbRequest *request = requests; ok && request < requests + count; request++) {
        if (fb_stored_is_usable(stored, request->input->type)) {
            *request->value = content;
            request->value->array = stored->array;
            content = (FbValue){0};
        } else {
            ok = fb_stored_convert(stored, file->name, request->input, request->value, error);
            if (!ok) file->culprit = request->input;
        }
    }
    fb_value_free(&content);
    return ok;
}

const FbReader fb_npy_reader = {.open = npy_open, .read = npy_read};
