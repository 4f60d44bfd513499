// ---- The way in for `floatyboat run --backend c`, whose own runtime reads the inputs and reports failures.

int floatyboat_backend_run(FbBackendCall *call);

int floatyboat_backend_run(FbBackendCall *call) {
    FbInputValue inputs[FB_INPUTS + 1] = {0};
    FbOutputValue outputs[FB_OUTPUTS + 1] = {0};
    for (int i = 0; i < fb_library.input_count; i++) {
        inputs[i] = (FbInputValue){.buffer = {NULL, call->inputs[i].data, call->inputs[i].bytes, 0, 1},
                                   .is_given = call->inputs[i].is_given};
        memcpy(inputs[i].shape, call->inputs[i].shape, sizeof inputs[i].shape);
    }
    FbTask task = {.workers = call->workers, .grain = call->grain, .inputs = inputs, .outputs = outputs};
    int failed = fb_host(&task);
    for (int i = 0; !failed && i < fb_library.output_count; i++) {
        call->outputs[i] = (FbBackendArray){.data = outputs[i].buffer->data, .bytes = outputs[i].buffer->bytes};
        memcpy(call->outputs[i].shape, outputs[i].shape, sizeof outputs[i].shape);
    }
    call->launches = task.launches;
    call->is_memory = task.failure.is_memory;
    call->site = task.failure.site;
    memcpy(call->values, task.failure.values, sizeof call->values);
    call->storage = task.blocks;
    call->free = fb_call_free;
#ifndef _OPENMP
    call->workers = 1;
#endif
    return failed;
}
