#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(fuzz_queue(), tfl_market_read, data, size);
    return 0;
}
