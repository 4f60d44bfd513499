// ---- What a WebAssembly module exports to its loader, and the two functions of the C library that its bits rest on.

#define FB_EXPORT(name) __attribute__((export_name(name)))

// The loader knows this layout.
typedef struct {
    floatyboat_options options;
    const FbArgument *arguments;
    FbReturned *returned;
    floatyboat_labels *labels;
    const char *message;
    void *storage;
} FbWasmCall;

FB_EXPORT("describe") const char *fb_wasm_describe(void) { return FB_DESCRIPTION; }
FB_EXPORT("allocate") void *fb_wasm_allocate(size_t bytes) { return calloc(bytes + 1, 1); }
FB_EXPORT("release") void fb_wasm_release(void *block) { free(block); }
FB_EXPORT("finish") void fb_wasm_finish(FbWasmCall *call) { fb_call_free(call->storage); }

FB_EXPORT("run") int fb_wasm_run(FbWasmCall *call) {
    return fb_call(&fb_library, call->arguments, &call->options, call->returned, call->labels, &call->message,
                   &call->storage);
}

// WebAssembly has no fused multiply-add, and the linker sends the kernels' calls here. musl's loses the sign of a
// product that underflows beside a zero.
double __real_fma(double a, double b, double c);
double __wrap_fma(double a, double b, double c) { return c == 0 && a != 0 && b != 0 ? a * b : __real_fma(a, b, c); }

// musl's rounds a subnormal result twice. The product is exact in a double, and a sum that is rounded to odd can safely
// be rounded again.
float __wrap_fmaf(float a, float b, float c) {
    double product = (double)a * b, sum = product + c, part = sum - product;
    double lost = (product - (sum - part)) + (c - part);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    if (isfinite(sum) && lost != 0 && bits % 2 == 0) bits += (lost > 0) == (sum > 0) ? 1 : UINT64_MAX;
    memcpy(&sum, &bits, sizeof bits);
    return (float)sum;
}
