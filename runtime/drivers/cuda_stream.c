// Transfers pass through stages that take turns, so the bus empties one while the host fills the next. CUDA would stage
// them itself, but on one core; and if the caller's memory happened to be pinned, it would return while still reading.
#include "runtime/drivers/cuda_stream.h"

static int retire(FbCudaStream *stream, FbCudaStage *stage) {
    int result = stage->taken == 0                           ? 0
                 : stage == &stream->stages[stream->current] ? stream->cu->StreamSynchronize(stream->handle)
                                                             : stream->cu->EventSynchronize(stage->done);
    if (result == 0) fb_deliver(&stream->copiers, stage->delivery);
    stage->delivery = (FbDelivery){0};
    stage->taken = 0;
    return result;
}

static int take_room(FbCudaStream *stream, int64_t bytes, char **room) {
    const FbCudaLibrary *cu = stream->cu;
    FbCudaStage *stage = &stream->stages[stream->current];
    int result = 0;
    if (stage->taken + bytes > FB_STAGE_BYTES) {
        int next = (stream->current + 1) % FB_CUDA_STAGES;
        if ((result = cu->EventRecord(stage->done, stream->handle))) return result;
        stage = &stream->stages[next];
        if ((result = retire(stream, stage))) return result;
        stream->current = next;
    }
    if (!stage->done && (result = cu->EventCreate(&stage->done, FB_CUDA_EVENT_WITHOUT_TIMING))) return result;
    if (!stage->bytes && (result = cu->MemHostAlloc((void **)&stage->bytes, FB_STAGE_BYTES, 0))) return result;
    *room = stage->bytes + stage->taken;
    stage->taken += fb_room_on_stage(bytes);
    return 0;
}

// Starting again from the first stage spares a program with only short transfers the others.
int fb_cuda_finish(FbCudaStream *stream) {
    int result = stream->stages[stream->current].taken ? 0 : stream->cu->StreamSynchronize(stream->handle);
    for (int i = 1; i <= FB_CUDA_STAGES; i++) {
        int each = retire(stream, &stream->stages[(stream->current + i) % FB_CUDA_STAGES]);
        result = result ? result : each;
    }
    stream->current = 0;
    return result;
}

int fb_cuda_upload(FbCudaStream *stream, uint64_t to, const char *from, int64_t bytes) {
    int result = 0;
    for (int64_t done = 0; done < bytes && !result; done += FB_STAGE_BYTES) {
        int64_t length = fb_stageful(bytes - done);
        char *room = NULL;
        if ((result = take_room(stream, length, &room))) break;
        fb_deliver(&stream->copiers, (FbDelivery){room, from + done, length});
        result = stream->cu->MemcpyHtoDAsync(to + (uint64_t)done, room, (size_t)length, stream->handle);
    }
    return result;
}

// Only the last piece can be short, so no stage has two deliveries.
int fb_cuda_download(FbCudaStream *stream, void *to, uint64_t from, int64_t bytes) {
    int result = 0;
    for (int64_t done = 0; done < bytes && !result; done += FB_STAGE_BYTES) {
        int64_t length = fb_stageful(bytes - done);
        char *room = NULL;
        if ((result = take_room(stream, length, &room))) break;
        result = stream->cu->MemcpyDtoHAsync(room, from + (uint64_t)done, (size_t)length, stream->handle);
        if (!result) stream->stages[stream->current].delivery = (FbDelivery){(char *)to + done, room, length};
    }
    int finished = fb_cuda_finish(stream);
    return result ? result : finished;
}

void fb_cuda_stream_stop(FbCudaStream *stream) {
    if (!stream->handle) return;
    stream->cu->StreamSynchronize(stream->handle);
    for (FbCudaStage *stage = stream->stages; stage < stream->stages + FB_CUDA_STAGES; stage++) {
        if (stage->bytes) stream->cu->MemFreeHost(stage->bytes);
        if (stage->done) stream->cu->EventDestroy(stage->done);
    }
    stream->cu->StreamDestroy(stream->handle);
}
