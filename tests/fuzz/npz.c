// The reader of .npz archives.
#include "tests/fuzz/harness/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_reader("a.npz", "PK\x03\x04", data, size); }
