// Copies a binary file's numbers into the order, byte order and type that an input declares. Each passes through an
// exact form, a double or a sign and a magnitude, and is refused if the declared type cannot hold that very value.
//
// They move in blocks, which are gathered, converted and scattered by three loops, so that the types are looked at once
// for a block. A conversion that cannot lose, as of pixels to floats, checks nothing.
#include "runtime/format.h"
#include "runtime/input/stored.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    BLOCK = 512,
    BAND = 32, // rows copied together from a column-major file, so that both sides use whole cache lines
};

void fb_stored_pack(FbStored *stored, int rank, int64_t size, bool column_major) {
    for (int i = 0; i < rank; i++) {
        int axis = column_major ? i : rank - 1 - i;
        stored->strides[axis] = size;
        size *= stored->array.lengths[axis];
    }
}

const char *fb_stored_element(const FbStored *stored, int64_t index) {
    const char *element = stored->array.data;
    for (int axis = stored->array.rank - 1; axis > 0; axis--) {
        element += index % stored->array.lengths[axis] * stored->strides[axis];
        index /= stored->array.lengths[axis];
    }
    return element + index * stored->strides[0];
}

FbPosition fb_stored_position(const FbStored *stored, int64_t index) {
    int64_t indices[FB_MAX_RANK] = {0};
    for (int axis = stored->array.rank - 1; axis >= 0; axis--) {
        indices[axis] = stored->origin[axis] + index % stored->array.lengths[axis];
        index /= stored->array.lengths[axis];
    }
    FbPosition position = {""};
    for (int axis = 0, used = 0; axis < stored->array.rank; axis++) {
        used += snprintf(position.text + used, sizeof position.text - (size_t)used, "%s%" PRId64 "%s",
                         axis == 0 ? " at [" : ", ", indices[axis], axis == stored->array.rank - 1 ? "]" : "");
    }
    return position;
}

// The distance from each element to the next in row-major order, or 0 if that varies.
static int64_t even_step(const FbStored *stored) {
    int64_t step = stored->width, inner = 1;
    for (int axis = stored->array.rank - 1; axis >= 0; axis--) {
        if (stored->array.lengths[axis] <= 1) continue;
        if (inner == 1) step = stored->strides[axis];
        if (stored->strides[axis] != step * inner) return 0;
        inner *= stored->array.lengths[axis];
    }
    return step;
}

// Whether the bytes are those of an array of this type, but for their alignment.
static bool is_native(const FbStored *stored, FbType type) {
    const FbArray *array = &stored->array;
    if (array->type != type || stored->kind != FB_STORED_NUMBERS || (stored->big_endian && stored->width > 1) ||
        even_step(stored) != stored->width) {
        return false;
    }

    // NumPy takes any byte but 0 as true, and compiled code only 1.
    int64_t bools = type == FB_BOOL ? fb_array_count(array) : 0;
    unsigned seen = 0;
    for (int64_t i = 0; i < bools; i++) seen |= ((const unsigned char *)array->data)[i];
    return seen <= 1;
}

bool fb_stored_is_usable(const FbStored *stored, FbType type) {
    return (uintptr_t)stored->array.data % (unsigned)fb_type_size(type) == 0 && is_native(stored, type);
}

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

static FbType loaded_type(const FbStored *stored) {
    return stored->kind == FB_STORED_HALVES ? FB_F32 : stored->array.type;
}

// Each call of these two has a constant type, and so becomes a loop of plain moves.
static inline void gather_as(FbType type, const char *from, int64_t step, uint64_t *block, int count) {
    for (int i = 0; i < count; i++) block[i] = fb_bits_load(from + i * step, type, 0);
}

static inline void scatter_as(FbType type, char *to, int64_t step, const uint64_t *block, int count) {
    for (int i = 0; i < count; i++) fb_bits_store(to + i * step, type, 0, block[i]);
}

static void gather(const FbStored *stored, const char *from, int64_t step, uint64_t *block, int count) {
    int size = fb_type_size(stored->array.type);
    switch (size) {
    case 1: gather_as(FB_U8, from, step, block, count); break;
    case 2: gather_as(FB_U16, from, step, block, count); break;
    case 4: gather_as(FB_U32, from, step, block, count); break;
    default: gather_as(FB_U64, from, step, block, count); break;
    }
    if (stored->big_endian) {
        for (int i = 0; i < count; i++) block[i] = __builtin_bswap64(block[i]) >> (64 - 8 * size);
    }
    if (stored->kind == FB_STORED_HALVES) {
        for (int i = 0; i < count; i++) block[i] = fb_bits_load(&(float){(float)half_value(block[i])}, FB_F32, 0);
    } else if (stored->array.type == FB_BOOL) {
        for (int i = 0; i < count; i++) block[i] = block[i] != 0;
    }
}

static void scatter(FbType type, char *to, int64_t step, const uint64_t *block, int count) {
    switch (fb_type_size(type)) {
    case 1: scatter_as(FB_U8, to, step, block, count); break;
    case 2: scatter_as(FB_U16, to, step, block, count); break;
    case 4: scatter_as(FB_U32, to, step, block, count); break;
    default: scatter_as(FB_U64, to, step, block, count); break;
    }
}

uint64_t fb_stored_load(const FbStored *stored, const char *element) {
    uint64_t bits = 0;
    gather(stored, element, 0, &bits, 1);
    return bits;
}

static bool from_double(double value, FbType type, uint64_t *bits) {
    if (type == FB_F64) {
        *bits = fb_bits_load(&value, type, 0);
        return true;
    }
    if (type == FB_F32) {
        if (isfinite(value) && fabs(value) > FLT_MAX) return false;
        float narrow = (float)value;
        *bits = fb_bits_load(&narrow, type, 0);
        return narrow == value || isnan(value);
    }
    double magnitude = fabs(value);
    return magnitude < 0x1p64 && (double)(uint64_t)magnitude == magnitude &&
           fb_bits_from_integer(type, value < 0, (uint64_t)magnitude, bits);
}

static bool convert(FbType from, FbType to, uint64_t *bits) {
    if (fb_is_float(from)) {
        float narrow = 0;
        double wide = 0;
        memcpy(&narrow, bits, sizeof narrow);
        memcpy(&wide, bits, sizeof wide);
        return from_double(from == FB_F32 ? narrow : wide, to, bits);
    }
    bool negative = fb_is_signed(from) && (*bits & fb_bits_sign(from));
    uint64_t magnitude = negative ? (0 - *bits) & fb_bits_mask(from) : *bits;
    if (!fb_is_float(to)) return fb_bits_from_integer(to, negative, magnitude, bits);

    if (magnitude != 0 && magnitude >> __builtin_ctzll(magnitude) >> DBL_MANT_DIG != 0) return false;
    return from_double(negative ? -(double)magnitude : (double)magnitude, to, bits);
}

// Returns how many were converted before one that the type cannot hold.
static int convert_block(FbType from, FbType to, uint64_t *block, int count) {
    bool widens_unsigned = fb_is_unsigned(from) && fb_type_size(from) < fb_type_size(to);
    if (from == to || (widens_unsigned && fb_is_integer(to))) return count;
    if (widens_unsigned && to == FB_F32) {
        for (int i = 0; i < count; i++) block[i] = fb_bits_load(&(float){(float)(int64_t)block[i]}, FB_F32, 0);
    } else if (widens_unsigned) {
        for (int i = 0; i < count; i++) block[i] = fb_bits_load(&(double){(double)(int64_t)block[i]}, FB_F64, 0);
    } else {
        for (int i = 0; i < count; i++) {
            if (!convert(from, to, &block[i])) return i;
        }
    }
    return count;
}

// Copies `count` elements that lie `step` bytes apart, to row-major indices that start at `first` and go up by `gap`.
// Like the next, it returns the index of one that does not convert, or -1.
static int64_t copy_run(const FbStored *stored, int64_t first, int64_t gap, int64_t step, int64_t count, FbType type,
                        char *out) {
    const char *from = fb_stored_element(stored, first);
    int64_t size = fb_type_size(type);
    uint64_t block[BLOCK];
    for (int64_t done = 0; done < count; done += BLOCK) {
        int taken = count - done < BLOCK ? (int)(count - done) : BLOCK;
        gather(stored, from + done * step, step, block, taken);
        int converted = convert_block(loaded_type(stored), type, block, taken);
        if (converted < taken) return first + (done + converted) * gap;
        scatter(type, out + (first + done * gap) * size, gap * size, block, taken);
        if (stored->progress) fb_progress_add(stored->progress, taken * stored->width);
    }
    return -1;
}

static int64_t copy_in_bands(const FbStored *stored, int64_t count, FbType type, char *out) {
    int64_t rows = stored->array.lengths[0], row_size = count / rows;
    for (int64_t band = 0; band < rows; band += BAND) {
        int64_t height = rows - band < BAND ? rows - band : BAND;
        for (int64_t column = 0; column < row_size; column++) {
            int64_t unfit = copy_run(stored, band * row_size + column, row_size, stored->strides[0], height, type, out);
            if (unfit >= 0) return unfit;
        }
    }
    return -1;
}

static void copy_bytes(const FbStored *stored, char *out) {
    enum { STEP = 16 << 20 };
    for (size_t done = 0, size = fb_array_bytes(&stored->array); done < size; done += STEP) {
        size_t taken = size - done < STEP ? size - done : STEP;
        memcpy(out + done, (const char *)stored->array.data + done, taken);
        if (stored->progress) fb_progress_add(stored->progress, (int64_t)taken);
    }
}

static bool refuse(const FbStored *stored, int64_t index, const char *name, const FbInput *input, FbError *error) {
    char text[FB_SCALAR_TEXT_SIZE];
    fb_format_scalar(text, loaded_type(stored), fb_stored_load(stored, fb_stored_element(stored, index)));
    const char *wanted = fb_type_name(input->type), *held = fb_type_name(loaded_type(stored));
    fb_error_in(error, name, 0, "%s `%s` is %s, which cannot hold the %s value %s%s", fb_input_noun(input), input->name,
                wanted, stored->kind == FB_STORED_HALVES ? "f16" : held, text, fb_stored_position(stored, index).text);
    return fb_error_note(error, "help: declare the input as %s, or save the array as %s", held, wanted);
}

bool fb_stored_convert(const FbStored *stored, const char *name, const FbInput *input, void *out, FbError *error) {
    int64_t count = fb_array_count(&stored->array), step = even_step(stored);
    if (count == 0) return true;
    if (is_native(stored, input->type)) {
        copy_bytes(stored, out);
        return true;
    }
    int64_t unfit = step > 0 ? copy_run(stored, 0, 1, step, count, input->type, out)
                             : copy_in_bands(stored, count, input->type, out);
    return unfit < 0 || refuse(stored, unfit, name, input, error);
}
