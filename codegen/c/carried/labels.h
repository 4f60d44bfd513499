// ---- Labels: the texts that are used are numbered in byte order, across the inputs that share a numbering.

typedef struct {
    const char *bytes;
    size_t length;
    int64_t *code;
} FbText;

static int fb_compare_texts(const void *first, const void *second) {
    const FbText *a = first, *b = second;
    size_t common = a->length < b->length ? a->length : b->length;
    int order = common ? memcmp(a->bytes, b->bytes, common) : 0;
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static FbText fb_text_at(const floatyboat_labels *texts, int64_t i, int64_t *code) {
    size_t length = (size_t)(texts->starts[i + 1] - texts->starts[i]);
    return (FbText){length ? texts->bytes + texts->starts[i] : "", length, code};
}

static void *fb_allocate(FbTask *task, int64_t count, size_t size) {
    FbBuffer *buffer = fb_buffer_new(task, count, (int64_t)size, -1);
    return buffer ? memset(buffer->data, 0, (size_t)buffer->bytes) : NULL;
}

// Lists the texts that an input uses, each with its entry in `codes`.
static bool fb_list_texts(FbMessage *message, const char *name, const FbInputValue *input,
                          const floatyboat_labels *texts, int64_t *codes, FbText *list, int64_t *count) {
    const int64_t *places = input->buffer.data;
    for (int64_t i = 0; i < input->buffer.bytes / 8; i++) {
        int64_t place = places[i];
        if (place < 0 || place >= texts->count || !texts->starts || texts->starts[place] < 0 ||
            texts->starts[place + 1] < texts->starts[place])
            return fb_say(message, "error: element %lld of input `%s` is %lld, which is not one of its texts\n",
                          (long long)i, name, (long long)place);
        if (codes[place]++ == 0) list[(*count)++] = fb_text_at(texts, place, &codes[place]);
    }
    return true;
}

static bool fb_collect_labels(FbTask *task, FbText *list, int64_t count, floatyboat_labels *labels) {
    int64_t size = 0, distinct = 0;
    for (int64_t i = 0; i < count; i++) size += (int64_t)list[i].length;
    int64_t *starts = fb_allocate(task, count + 1, sizeof *starts);
    char *bytes = fb_allocate(task, size, 1);
    if (!starts || !bytes) return false;
    qsort(list, (size_t)count, sizeof *list, fb_compare_texts);
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || fb_compare_texts(&list[i - 1], &list[i]) != 0) {
            memcpy(bytes + starts[distinct], list[i].bytes, list[i].length);
            starts[distinct + 1] = starts[distinct] + (int64_t)list[i].length;
            distinct++;
        }
        *list[i].code = distinct - 1;
    }
    *labels = (floatyboat_labels){distinct, starts, bytes};
    return true;
}

// A string that no label has gets a code that nothing else does.
static int64_t fb_code_of(const floatyboat_labels *labels, const char *string) {
    for (int64_t i = 0; i < labels->count; i++) {
        FbText label = fb_text_at(labels, i, NULL);
        if (fb_compare_texts(&label, &(FbText){string, strlen(string), NULL}) == 0) return i;
    }
    return INT64_MIN + 1;
}

static bool fb_number_labels(FbTask *task, const FbLibrary *library, const FbArgument *arguments, int numbering,
                             floatyboat_labels *labels, FbMessage *message) {
    int64_t room = 0, count = 0, first = 0;
    for (int i = 0; i < library->declared_count; i++)
        if (library->inputs[i].numbering == numbering && arguments[i].texts->count > 0)
            room += arguments[i].texts->count;
    FbText *list = fb_allocate(task, room, sizeof *list);
    int64_t *codes = fb_allocate(task, room, sizeof *codes);
    if (!list || !codes) return false;
    for (int i = 0; i < library->declared_count; i++) {
        if (library->inputs[i].numbering != numbering) continue;
        if (!fb_list_texts(message, library->inputs[i].name, &task->inputs[i], arguments[i].texts, codes + first, list,
                           &count))
            return false;
        first += arguments[i].texts->count > 0 ? arguments[i].texts->count : 0;
    }
    if (!fb_collect_labels(task, list, count, labels)) return false;

    for (int i = 0; i < library->input_count; i++) {
        if (library->inputs[i].numbering != numbering) continue;
        FbInputValue *input = &task->inputs[i];
        bool is_string = i >= library->declared_count;
        int64_t length = is_string ? 1 : input->buffer.bytes / 8,
                *numbered = fb_allocate(task, length, sizeof *numbered);
        if (!numbered) return false;
        for (int64_t k = 0; k < length; k++)
            numbered[k] = is_string ? fb_code_of(labels, library->inputs[i].name)
                                    : codes[((const int64_t *)input->buffer.data)[k]];
        input->buffer = (FbBuffer){NULL, numbered, 8 * length, 0, 1};
        input->shape[library->inputs[i].rank] = labels->count;
        if (!is_string && arguments[i].texts->count > 0) codes += arguments[i].texts->count;
    }
    return true;
}
