// The reader of Y4M clips.
#include "tests/fuzz/harness/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_reader("a.y4m", "YUV4MPEG2 ", data, size); }
