// The reader of JSON and JSON Lines.
#include "tests/fuzz/harness/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_reader("a.json", "", data, size); }
