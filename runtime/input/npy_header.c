// Parses the header of a .npy file, versions 1 to 3: a signature, a length, and a Python dict that gives the element
// type, the order and the shape. The type is a string such as '<f8', or for a structured array a list of fields, each
// a tuple of a name, a type and perhaps a shape. Only the Python that NumPy writes there is understood.
#include "runtime/input/npy.h"
#include "runtime/input/number.h"
#include "runtime/utf8.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIGNATURE_SIZE = 6, LONGEST_HEADER = 1 << 20, DEEPEST_FIELD = 16 };

#define TOO_LARGE "the header claims more than 2^63 bytes of elements"
#define TOO_MANY_AXES "the array has more than 8 axes"

typedef struct {
    const char *at, *end;
    FbNpy *npy;
    bool has_type, has_order, has_shape, column_major;
    const char *problem, *remedy; // if more can be said than "malformed"
    bool out_of_memory;
} Header;

typedef struct {
    const char *at, *end;
} Text;

static bool fail(Header *header, const char *problem) {
    header->problem = problem;
    return false;
}

static bool take(Header *header, const char *text) {
    while (header->at < header->end && (*header->at == ' ' || *header->at == '\n' || *header->at == '\t')) header->at++;
    size_t length = strlen(text);
    if ((size_t)(header->end - header->at) < length || memcmp(header->at, text, length) != 0) return false;
    header->at += length;
    return true;
}

// Leaves any escapes in.
static bool take_string(Header *header, Text *text) {
    if (!take(header, "'") && !take(header, "\"")) return false;
    const char *close = header->at;
    while (close < header->end && *close != header->at[-1]) close += *close == '\\' && close + 1 < header->end ? 2 : 1;
    if (close == header->end) return false;
    *text = (Text){header->at, close};
    header->at = close + 1;
    return true;
}

static bool is(Text text, const char *word) {
    return (size_t)(text.end - text.at) == strlen(word) && memcmp(text.at, word, strlen(word)) == 0;
}

// Stops growing once it is past FB_MAX_INPUT_LENGTH.
static int64_t take_digits(const char **at, const char *end) {
    int64_t number = 0;
    for (; *at < end && fb_is_digit(**at); ++*at) {
        if (number <= FB_MAX_INPUT_LENGTH) number = number * 10 + (**at - '0');
    }
    return number;
}

static bool take_shape(Header *header, FbArray *array) {
    if (!take(header, "(")) return false;
    for (array->rank = 0; !take(header, ")");) {
        if (header->at == header->end || !fb_is_digit(*header->at)) return false;
        int64_t length = take_digits(&header->at, header->end);
        if (length > FB_MAX_INPUT_LENGTH) return fail(header, "the header claims an axis longer than 2^48");
        if (array->rank == FB_MAX_RANK) return fail(header, TOO_MANY_AXES);
        array->lengths[array->rank++] = length;
        take(header, "L"); // Python 2's long integers
        if (!take(header, ",")) return take(header, ")");
    }
    return true;
}

// Even in an empty array the other lengths must have a product, as in NumPy.
static bool find_size(Header *header, const FbArray *array, int64_t width, int64_t *size) {
    int64_t extent = width > 0 ? width : 1;
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->lengths[axis] > 0 && __builtin_mul_overflow(extent, array->lengths[axis], &extent)) {
            return fail(header, TOO_LARGE);
        }
    }
    *size = fb_array_count(array) * width;
    return true;
}

static const FbTimeUnit *time_unit(Text text) {
    static const FbTimeUnit units[] = {
        {"[Y]", .months = 12},
        {"[M]", .months = 1},
        {"[W]", .days = 7},
        {"[D]", .per_day = 1},
        {"[h]", .per_day = 24},
        {"[m]", .per_day = 1440},
        {"[s]", .per_day = 86400},
        {"[ms]", .per_day = 86400000},
        {"[us]", .per_day = 86400000000},
        {"[ns]", .per_day = 86400000000000},
    };
    for (const FbTimeUnit *unit = units; unit < units + sizeof units / sizeof *units; unit++) {
        if (is(text, unit->name)) return unit;
    }
    return NULL;
}

static void set_number_type(FbStored *stored, Text code) {
    static const char codes[FB_TYPE_COUNT][3] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"};
    for (int type = 0; type < FB_TYPE_COUNT; type++) {
        if (!is(code, codes[type]) && !(type == FB_U16 && is(code, "f2"))) continue;
        stored->array.type = (FbType)type;
        stored->kind = is(code, "f2") ? FB_STORED_HALVES : FB_STORED_NUMBERS;
    }
}

// A byte order, a letter, a size, and for a time its unit. A type that no input can take still has a width, so that
// the fields beside it can be read.
static bool set_type(Header *header, FbStored *stored, Text text) {
    snprintf(stored->spelling, sizeof stored->spelling, "%.*s", (int)(text.end - text.at), text.at);
    if (text.at < text.end && *text.at && strchr("<>|=", *text.at)) stored->big_endian = *text.at++ == '>';
    if (text.at == text.end) return false;
    char letter = *text.at;
    if (letter == 'O') {
        header->remedy = "save text with .astype(str), and numbers with .astype(float)";
        return fail(header, "the array holds pickled Python objects");
    }

    Text unit = {text.at + 1, text.end};
    int64_t size = take_digits(&unit.at, unit.end);
    if (unit.at == text.at + 1 || (unit.at < unit.end && *unit.at != '[')) return false;
    if (size > FB_MAX_INPUT_LENGTH) return fail(header, TOO_LARGE);
    stored->width = letter == 'U' ? 4 * size : size;
    stored->kind = FB_STORED_OTHER;
    if ((letter == 'U' || letter == 'S') && size > 0) {
        stored->kind = letter == 'U' ? FB_STORED_UTF32 : FB_STORED_BYTES;
    } else if (letter == 'M' && size == 8 && (stored->unit = time_unit(unit))) {
        stored->kind = FB_STORED_TIMES;
        stored->array.type = FB_I64;
    } else {
        set_number_type(stored, text);
    }
    return true;
}

// What follows a backslash in the repr of a string.
static uint32_t take_escape(Text *text) {
    char letter = *text->at++;
    int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (digits == 0 || text->end - text->at < digits) {
        return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : (unsigned char)letter;
    }
    char hex[9] = "";
    memcpy(hex, text->at, (size_t)digits);
    text->at += digits;
    unsigned long point = strtoul(hex, NULL, 16);
    return point > 0x10ffff ? 0xfffd : (uint32_t)point;
}

// The header is Latin-1 before version 3, and UTF-8 from then on.
static char *decode_name(Text text) {
    char *name = malloc(2 * (size_t)(text.end - text.at) + 1);
    if (!name) return NULL;
    size_t used = 0;
    while (text.at < text.end) {
        uint32_t point = fb_utf8_next(&text.at, text.end);
        used += fb_utf8_put(name + used, point == '\\' && text.at < text.end ? take_escape(&text) : point);
    }
    name[used] = '\0';
    return name;
}

static bool add_field(Header *header, Text name, FbNpyField field) {
    FbNpy *npy = header->npy;
    if ((npy->field_count & (npy->field_count - 1)) == 0) {
        FbNpyField *fields = realloc(npy->fields, (2 * (size_t)npy->field_count + 1) * sizeof *fields);
        header->out_of_memory = !fields;
        if (!fields) return false;
        npy->fields = fields;
    }
    field.name = decode_name(name);
    npy->fields[npy->field_count++] = field;
    header->out_of_memory = !field.name;
    return field.name;
}

static bool take_type(Header *header, FbStored *stored, int depth);

// A field with a title has a tuple of that and its name. One with no name is padding.
static bool take_field(Header *header, int64_t *offset, int depth) {
    Text name = {0};
    FbNpyField field = {.offset = *offset};
    if (!take(header, "(")) return false;
    bool titled = take(header, "(");
    if (titled && !(take_string(header, &name) && take(header, ","))) return false;
    if (!take_string(header, &name) || (titled && !take(header, ")"))) return false;
    if (!take(header, ",") || !take_type(header, &field.stored, depth + 1)) return false;
    if (take(header, ",") && !take_shape(header, &field.stored.array)) return false;

    int64_t size = 0;
    if (!take(header, ")") || !find_size(header, &field.stored.array, field.stored.width, &size)) return false;
    if (__builtin_add_overflow(*offset, size, offset)) return fail(header, TOO_LARGE);
    return depth > 0 || name.at == name.end || add_field(header, name, field);
}

static bool take_type(Header *header, FbStored *stored, int depth) {
    Text text = {0};
    if (!take(header, "[")) return take_string(header, &text) && set_type(header, stored, text);
    if (depth == DEEPEST_FIELD) return fail(header, "the array's fields nest more than 16 deep");
    stored->kind = FB_STORED_OTHER;
    snprintf(stored->spelling, sizeof stored->spelling, "records");
    while (!take(header, "]")) {
        if (!take_field(header, &stored->width, depth)) return false;
        if (!take(header, ",")) return take(header, "]");
    }
    return true;
}

static bool is_first(bool *seen) {
    bool first = !*seen;
    *seen = true;
    return first;
}

static bool take_entry(Header *header) {
    FbStored *stored = &header->npy->stored;
    Text key = {0};
    if (!take_string(header, &key) || !take(header, ":")) return false;
    if (is(key, "descr")) return is_first(&header->has_type) && take_type(header, stored, 0);
    if (is(key, "shape")) return is_first(&header->has_shape) && take_shape(header, &stored->array);
    header->column_major = take(header, "True");
    return is(key, "fortran_order") && is_first(&header->has_order) && (header->column_major || take(header, "False"));
}

static bool take_dict(Header *header) {
    if (!take(header, "{")) return false;
    while (!take(header, "}")) {
        if (!take_entry(header)) return false;
        if (take(header, ",")) continue;
        if (!take(header, "}")) return false;
        break;
    }
    take(header, "");
    return header->at == header->end && header->has_type && header->has_order && header->has_shape;
}

// Puts the array's axes before the field's own, which are row-major whatever the array's order.
static bool lay_out_field(Header *header, const FbStored *whole, FbStored *field) {
    size_t outer = (size_t)whole->array.rank, inner = (size_t)field->array.rank;
    if (outer + inner > FB_MAX_RANK) return fail(header, TOO_MANY_AXES);
    memmove(field->array.lengths + outer, field->array.lengths, inner * sizeof(int64_t));
    memcpy(field->array.lengths, whole->array.lengths, outer * sizeof(int64_t));
    field->array.rank += whole->array.rank;

    int64_t size = 0;
    if (!find_size(header, &field->array, field->width, &size)) return false;
    fb_stored_pack(field, field->array.rank, field->width, false);
    memcpy(field->strides, whole->strides, outer * sizeof(int64_t));
    return true;
}

static bool lay_out(Header *header) {
    FbNpy *npy = header->npy;
    FbStored *stored = &npy->stored;
    if (!find_size(header, &stored->array, stored->width, &npy->bytes)) return false;
    fb_stored_pack(stored, stored->array.rank, stored->width, header->column_major);
    for (int i = 0; i < npy->field_count; i++) {
        if (!lay_out_field(header, stored, &npy->fields[i].stored)) return false;
    }
    return true;
}

static bool cut_short(const char *name, FbError *error) {
    return fb_error_in(error, name, 0, "the file is truncated: it ends inside its header");
}

static FbType length_type(const char *bytes) { return bytes[SIGNATURE_SIZE] == 1 ? FB_U16 : FB_U32; }
static int dict_offset(const char *bytes) { return SIGNATURE_SIZE + 2 + fb_type_size(length_type(bytes)); }

bool fb_npy_measure(const char *name, const char *bytes, int64_t size, FbNpy *npy, FbError *error) {
    if (size < FB_NPY_PREAMBLE) return cut_short(name, error);
    if (memcmp(bytes, "\x93NUMPY", SIGNATURE_SIZE) != 0) {
        return fb_error_in(error, name, 0, "this is not a .npy file: it does not start with \\x93NUMPY");
    }
    const unsigned char *version = (const unsigned char *)bytes + SIGNATURE_SIZE;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
        return fb_error_in(error, name, 0, "unknown .npy version %d.%d", version[0], version[1]);
    }
    int64_t length = (int64_t)fb_bits_load(version + 2, length_type(bytes), 0);
    npy->offset = dict_offset(bytes) + length;
    return length <= LONGEST_HEADER ||
           fb_error_in(error, name, 0, "the header claims to be %" PRId64 " bytes long, and 1 MiB is the most", length);
}

bool fb_npy_parse(const char *name, const char *bytes, int64_t size, FbNpy *npy, FbError *error) {
    if (npy->offset > size) return cut_short(name, error);
    Header header = {.at = bytes + dict_offset(bytes), .end = bytes + npy->offset, .npy = npy};
    if (take_dict(&header) && lay_out(&header)) return true;
    if (header.out_of_memory) return fb_error_no_memory(error);
    fb_error_in(error, name, 0, "%s", header.problem ? header.problem : "the .npy header is malformed");
    return header.remedy && fb_error_note(error, "help: %s", header.remedy);
}

void fb_npy_free(FbNpy *npy) {
    for (int i = 0; i < npy->field_count; i++) free(npy->fields[i].name);
    free(npy->fields);
}

bool fb_npy_check_size(const char *name, const FbNpy *npy, int64_t size, FbError *error) {
    int64_t found = size - npy->offset;
    if (found == npy->bytes) return true;
    if (found > npy->bytes) {
        return fb_error_in(error, name, 0, "more follows the %" PRId64 " bytes of elements that the header claims",
                           npy->bytes);
    }
    return fb_error_in(error, name, 0,
                       "the file is truncated: its header claims %" PRId64 " bytes of elements, but %" PRId64 " follow",
                       npy->bytes, found);
}
