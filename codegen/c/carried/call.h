// ---- A call: checks the arguments, runs the program in the default floating-point mode, and hands over its outputs.

// The caller gets a buffer of its own, in which every NaN is the positive quiet one.
FB_SERVICE int fb_output(FbTask *task, int64_t output, FbBuffer *buffer, const int64_t *shape, int64_t canonical) {
    const FbOutputInfo *info = &fb_library.outputs[output];
    FbOutputValue *value = &task->outputs[output];
    if (!(value->buffer = fb_buffer_unshare(task, buffer, -1))) return 1;
    int64_t count = 1;
    for (int axis = 0; axis < info->rank; axis++)
        count = (int64_t)((uint64_t)count * (uint64_t)(value->shape[axis] = shape[axis]));
    if (canonical || info->element.letter != 'f') return 0;
    float *floats = value->buffer->data;
    double *doubles = value->buffer->data;
    for (int64_t i = 0; info->element.size == 4 && i < count; i++)
        if (isnan(floats[i])) memcpy(&floats[i], &(uint32_t){0x7fc00000}, 4);
    for (int64_t i = 0; info->element.size == 8 && i < count; i++)
        if (isnan(doubles[i])) memcpy(&doubles[i], &(uint64_t){0x7ff8000000000000}, 8);
    return 0;
}

static bool fb_take_options(FbTask *task, const floatyboat_options *options, FbMessage *message) {
    const char *setting = getenv("FLOATYBOAT_WORKERS");
    char *end = NULL;
    long workers = options ? options->workers : 0;
    if (workers == 0 && setting && *setting) {
        workers = strtol(setting, &end, 10);
    } else if (workers == 0) {
#ifdef _OPENMP
        workers = omp_get_max_threads() < 1024 ? omp_get_max_threads() : 1024;
#else
        workers = 1;
#endif
    }
    task->workers = (int)workers;
    task->grain = options ? options->grain : 0;
    return (workers >= 1 && workers <= 1024 && task->grain >= 0 && !(end && *end)) ||
           fb_say(message, "error: a run needs 1 to 1024 workers and a grain that is not negative\n");
}

// An input that is left to its default has no length, and one zero element.
static bool fb_take_input(FbInputValue *input, const FbInputInfo *info, const FbArgument *argument,
                          FbMessage *message) {
    static const int64_t zero;
    int64_t bytes = info->element.size;
    input->is_given = argument->data || !info->has_default;
    for (int axis = 0; input->is_given && axis < info->rank; axis++) {
        int64_t length = input->shape[axis] = argument->shape[axis];
        if (length < 0 || length > INT64_C(1) << 48 || __builtin_mul_overflow(bytes, length, &bytes))
            return fb_say(message, "error: input `%s` cannot have length %lld on axis %d\n", info->name,
                          (long long)length, axis);
    }
    input->buffer = (FbBuffer){NULL, (void *)(argument->data ? argument->data : &zero), bytes, 0, 1};
    return argument->data || !input->is_given || bytes == 0 ||
           fb_say(message, "error: input `%s` was not given\n", info->name);
}

// Gives the status. A failure that leaves no message is in the task.
static int fb_execute(FbTask *task, const FbLibrary *library, const FbArgument *arguments,
                      const floatyboat_options *options, floatyboat_labels *labels, FbMessage *message) {
    if (!fb_take_options(task, options, message)) return FLOATYBOAT_BAD_INPUT;
    for (int i = 0; i < library->declared_count; i++)
        if (!fb_take_input(&task->inputs[i], &library->inputs[i], &arguments[i], message)) return FLOATYBOAT_BAD_INPUT;
#ifdef FB_HAS_LABELS
    for (int i = 0; i < library->declared_count; i++)
        if (library->inputs[i].numbering == i && !fb_number_labels(task, library, arguments, i, &labels[i], message))
            return message->length ? FLOATYBOAT_BAD_INPUT : FLOATYBOAT_RUN_FAILED;
#endif
    return fb_host(task) == 0 ? FLOATYBOAT_OK : FLOATYBOAT_RUN_FAILED;
}

static int fb_call(const FbLibrary *library, const FbArgument *arguments, const floatyboat_options *options,
                   FbReturned *returned, floatyboat_labels *labels, const char **text, void **storage) {
    FbInputValue inputs[FB_INPUTS + 1] = {0};
    FbOutputValue outputs[FB_OUTPUTS + 1] = {0};
    FbTask task = {.inputs = inputs, .outputs = outputs};
    FbMessage message;
    message.length = 0;

    fenv_t mode;
    fegetenv(&mode);
    fesetenv(FE_DFL_ENV);
    int status = fb_execute(&task, library, arguments, options, labels, &message);
    if (status != FLOATYBOAT_OK && message.length == 0) status = fb_say_failure(&message, library, &task.failure);
    fesetenv(&mode);

    fb_free_blocks(&task.blocks, status != FLOATYBOAT_OK);
    for (int i = 0; status == FLOATYBOAT_OK && i < library->output_count; i++) {
        returned[i].data = outputs[i].buffer->data;
        memcpy(returned[i].shape, outputs[i].shape, sizeof returned[i].shape);
    }
    if (status != FLOATYBOAT_OK) {
        FbBuffer *copy = fb_buffer_new(&task, (int64_t)message.length + 1, 1, -1);
        *text = copy ? memcpy(copy->data, message.text, message.length + 1) : "error: out of memory\n";
    }
    *storage = task.blocks;
    return status;
}

static void fb_call_free(void *storage) { fb_free_blocks(&(FbBuffer *){storage}, true); }
