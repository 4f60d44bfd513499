// Reads any bytes as an input file, which must give either a sound array or a message that names the file.
//
// The last byte is not part of the file, and says what is asked of it: its low two bits are the rank, the next three
// choose the type, and the next two choose between the whole file, its first member, its last, and both.
#ifndef FB_TESTS_FUZZ_HARNESS_READER_H
#define FB_TESTS_FUZZ_HARNESS_READER_H

#include "runtime/input/date.h"
#include "runtime/input/file.h"
#include "tests/fuzz/harness/harness.h"

#include <stdlib.h>

static inline FbInput input_chosen_by(uint8_t choice) {
    static const FbType types[] = {FB_F64, FB_F32, FB_U8, FB_I16, FB_U64, FB_BOOL, FB_I64, FB_I64};
    int type = choice >> 2 & 7;
    FbInputKind kind = type == 6 ? FB_INPUT_LABELS : type == 7 ? FB_INPUT_DATES : FB_INPUT_NUMBERS;
    return (FbInput){.name = "x", .type = types[type], .rank = choice & 3, .kind = kind};
}

// Reading every element lets the sanitizer see that all are there.
static inline void require_sound(const FbValue *value, const FbInput *input) {
    const FbArray *array = &value->array;
    REQUIRE(array->data && array->type == input->type && array->rank == input->rank);
    REQUIRE((uintptr_t)array->data % (unsigned)fb_type_size(input->type) == 0);
    for (int64_t i = 0; i < fb_array_count(array); i++) {
        volatile int64_t element = (int64_t)fb_bits_load(array->data, input->type, i);
        REQUIRE(input->type != FB_BOOL || element <= 1);
        REQUIRE(input->kind != FB_INPUT_LABELS || (element >= 0 && element < value->labels.list.count));
        REQUIRE(input->kind != FB_INPUT_DATES || (element >= FB_FIRST_DAY && element <= FB_LAST_DAY));
    }
}

static inline void require_explained(const FbError *error, const char *name) {
    size_t length = strlen(error->message);
    REQUIRE(error->status == FB_USAGE && strncmp(error->message, name, strlen(name)) == 0);
    REQUIRE(error->message[length - 1] == '\n' && !strchr(error->message, '\033'));
}

static inline void read_chosen(FbFile *file, uint8_t choice) {
    FbInput input = input_chosen_by(choice);
    FbValue values[2] = {0};
    int members = file->member_count > 0 ? choice >> 5 & 3 : 0, count = 0;
    FbRequest requests[2];
    if (members != 2) requests[count++] = (FbRequest){members == 0 ? FB_WHOLE_FILE : 0, &input, &values[0]};
    if (members >= 2) requests[count++] = (FbRequest){file->member_count - 1, &input, &values[1]};

    FbError error = {0};
    if (file->reader->read(file, requests, count, &error)) {
        for (int i = 0; i < count; i++) require_sound(requests[i].value, &input);
    } else {
        require_explained(&error, file->name);
    }
    fb_value_free(&values[0]);
    fb_value_free(&values[1]);
}

// Only a file that starts with `signature` is tried, so that each entry keeps to its own reader.
static inline int fuzz_reader(const char *name, const char *signature, const uint8_t *data, size_t size) {
    if (size < 2 || size <= strlen(signature) || memcmp(data, signature, strlen(signature)) != 0) return -1;
    FbValue copy = {.memory = malloc(size - 1), .size = size - 1};
    REQUIRE(copy.memory);
    memcpy(copy.memory, data, copy.size);

    FbError error = {0};
    FbFile *file = fb_file_open_as(name, name, &copy, &error);
    if (file) {
        read_chosen(file, data[size - 1]);
    } else {
        require_explained(&error, name);
    }
    fb_file_close(file);
    return 0;
}

#endif
