// Any bytes are either refused with a place, or give whole columns of each kind, with labels in UTF-8. A table in ASCII
// gives the same, message and all, when it is saved as UTF-16.
#include "runtime/input/date.h"
#include "runtime/input/file.h"
#include "tests/fuzz/harness/harness.h"

#include <stdlib.h>

static const FbInput inputs[] = {
    {.name = "x", .type = FB_F64, .rank = 1},
    {.name = "x", .type = FB_I16, .rank = 1},
    {.name = "x", .type = FB_F32, .rank = 2},
    {.name = "x", .type = FB_I64, .rank = 1, .kind = FB_INPUT_LABELS},
    {.name = "x", .type = FB_I64, .rank = 1, .kind = FB_INPUT_DATES},
};

// `width` is 2 to write the bytes as UTF-16.
static bool read_table(const uint8_t *data, size_t size, size_t width, const FbInput *input, FbValue *value,
                       FbError *error) {
    size_t mark = 2 * (width - 1);
    uint8_t *bytes = calloc(mark + width * size + 1, 1);
    REQUIRE(bytes);
    memcpy(bytes, (uint8_t[]){0xff, 0xfe}, mark);
    for (size_t i = 0; i < size; i++) bytes[mark + width * i] = data[i];

    FbFile *file = fb_file_open_as("t.csv", "t.csv", &(FbValue){.memory = bytes, .size = mark + width * size}, error);
    if (!file) return false;
    bool ok = false;
    if (file->reader == &fb_csv_reader) {
        int member = input->rank == 2 || file->member_count == 1 ? FB_WHOLE_FILE : file->member_count - 1;
        ok = file->reader->read(file, &(FbRequest){member, input, value}, 1, error);
    } else {
        fb_error_in(error, "t.csv", 0, "another reader's");
    }
    fb_file_close(file);
    return ok;
}

static void check_value(const FbValue *value, const FbInput *input) {
    REQUIRE(fb_array_count(&value->array) == value->count);
    const FbLabels *labels = &value->labels.list;
    for (int64_t i = 0; i < labels->count; i++) {
        REQUIRE(fb_text_kind(fb_label_text(labels, i), fb_label_length(labels, i)) <= FB_TEXT_UTF8);
    }
    const int64_t *elements = value->memory;
    for (int64_t i = 0; i < value->count && input->kind != FB_INPUT_NUMBERS; i++) {
        bool is_label = input->kind == FB_INPUT_LABELS;
        REQUIRE(elements[i] >= (is_label ? 0 : FB_FIRST_DAY) &&
                elements[i] < (is_label ? labels->count : FB_LAST_DAY + 1));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // The length chooses the input, so that a seed is a plain table.
    const FbInput *input = &inputs[size % (sizeof inputs / sizeof *inputs)];
    FbValue value = {0}, wide = {0};
    FbError error, wide_error;
    bool ok = read_table(data, size, 1, input, &value, &error);
    if (ok) check_value(&value, input);
    if (!ok) REQUIRE(error.status == FB_USAGE && strncmp(error.message, "t.csv:", 6) == 0);

    bool is_ascii = size > 0 && !memchr(data, 0, size) && fb_text_kind((const char *)data, size) == FB_TEXT_ASCII;
    if (is_ascii && (ok || strncmp(error.message, "t.csv: ", 7) != 0)) {
        REQUIRE(read_table(data, size, 2, input, &wide, &wide_error) == ok);
        REQUIRE(ok ? wide.count == value.count && memcmp(wide.memory, value.memory, fb_array_bytes(&value.array)) == 0
                   : strcmp(error.message, wide_error.message) == 0);
    }
    fb_value_free(&value);
    fb_value_free(&wide);
    return 0;
}
