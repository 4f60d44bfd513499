// Copies a binary file's elements into the order, byte order and type that an input declares. Each passes through an
// exact form, a double or a sign and a magnitude, and is refused if the declared type cannot hold that very value.
#include "runtime/format.h"
#include "runtime/input/value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// Rows copied together from a column-major file, so that both sides use whole cache lines.
enum { BAND = 16 };

static bool is_transposed(const FbStored *stored) {
    int long_axes = 0;
    for (int axis = 0; axis < stored->array.rank; axis++) long_axes += stored->array.lengths[axis] > 1;
    return stored->column_major && long_axes > 1;
}

bool fb_stored_is_usable(const FbStored *stored, FbType type) {
    const FbArray *array = &stored->array;
    int size = fb_type_size(type);
    if (array->type != type || stored->half || (stored->big_endian && size > 1) || is_transposed(stored)) return false;
    if ((uintptr_t)array->data % (unsigned)size != 0) return false;

    // NumPy takes any byte but 0 as true, and compiled code only 1.
    int64_t bools = type == FB_BOOL ? fb_array_count(array) : 0;
    unsigned seen = 0;
    for (int64_t i = 0; i < bools; i++) seen |= ((const unsigned char *)array->data)[i];
    return seen <= 1;
}

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

static FbType loaded_type(const FbStored *stored) { return stored->half ? FB_F32 : stored->array.type; }

static uint64_t load(const FbStored *stored, int64_t index) {
    FbType type = stored->array.type;
    uint64_t bits = fb_bits_load(stored->array.data, type, index);
    if (stored->big_endian) bits = __builtin_bswap64(bits) >> (64 - 8 * fb_type_size(type));
    if (stored->half) return fb_bits_load(&(float){(float)half_value(bits)}, FB_F32, 0);
    return type == FB_BOOL ? bits != 0 : bits;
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
    if (from == to) return true;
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

static bool copy_element(const FbStored *stored, int64_t from, FbValue *value, int64_t to) {
    uint64_t bits = load(stored, from);
    if (!convert(loaded_type(stored), value->array.type, &bits)) return false;
    fb_bits_store(value->memory, value->array.type, to, bits);
    return true;
}

// Where a column-major file keeps the element whose row-major index is given.
static int64_t transposed_index(const FbArray *array, int64_t index) {
    int64_t stored = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        stored = stored * array->lengths[axis] + index % array->lengths[axis];
        index /= array->lengths[axis];
    }
    return stored;
}

// Both return the row-major index of an element that does not convert, or -1.
static int64_t copy_in_order(const FbStored *stored, FbValue *value, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (!copy_element(stored, i, value, i)) return i;
    }
    return -1;
}

static int64_t copy_transposed(const FbStored *stored, FbValue *value, int64_t count) {
    int64_t rows = stored->array.lengths[0], row_size = count / rows;
    for (int64_t band = 0; band < rows; band += BAND) {
        for (int64_t column = 0; column < row_size; column++) {
            int64_t top = transposed_index(&stored->array, column);
            for (int64_t row = band; row < rows && row < band + BAND; row++) {
                if (!copy_element(stored, top + row, value, row * row_size + column)) return row * row_size + column;
            }
        }
    }
    return -1;
}

static bool refuse(const FbStored *stored, int64_t index, const char *path, const FbInput *input, FbError *error) {
    char text[FB_SCALAR_TEXT_SIZE];
    int64_t from = is_transposed(stored) ? transposed_index(&stored->array, index) : index;
    fb_format_scalar(text, loaded_type(stored), load(stored, from));

    int64_t position[FB_MAX_RANK] = {0};
    for (int axis = stored->array.rank - 1; axis >= 0; axis--) {
        position[axis] = index % stored->array.lengths[axis];
        index /= stored->array.lengths[axis];
    }
    char place[FB_MAX_RANK * 24 + 8] = "";
    for (int axis = 0, used = 0; axis < stored->array.rank; axis++) {
        used += snprintf(place + used, sizeof place - (size_t)used, "%s%" PRId64 "%s", axis == 0 ? " at [" : ", ",
                         position[axis], axis == stored->array.rank - 1 ? "]" : "");
    }
    const char *wanted = fb_type_name(input->type);
    fb_error_in(error, path, 0, "%s `%s` is %s, which cannot hold the %s value %s%s", fb_input_noun(input), input->name,
                wanted, stored->half ? "f16" : fb_type_name(stored->array.type), text, place);
    return fb_error_note(error, "help: declare the input as %s, or save the array as %s",
                         fb_type_name(loaded_type(stored)), wanted);
}

bool fb_stored_convert(const FbStored *stored, const char *path, const FbInput *input, FbValue *value, FbError *error) {
    int64_t count = fb_array_count(&stored->array);
    if (!fb_value_start(value, input, count, error)) return false;
    memcpy(value->array.lengths, stored->array.lengths, sizeof value->array.lengths);
    if (count == 0) return true;

    int64_t unfit = is_transposed(stored) ? copy_transposed(stored, value, count) : copy_in_order(stored, value, count);
    return unfit < 0 || refuse(stored, unfit, path, input, error);
}
