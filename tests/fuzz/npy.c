// The reader of .npy files, and the conversions that all binary formats share.
#include "tests/fuzz/harness/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_reader("a.npy", "\x93NUMPY", data, size); }
