#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

/* A first byte from 1 to 7 chooses options. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const options[] = {
        "--header 0",      "--header 1 --row-labels yes", "--row-labels no",  "--decimal comma",
        "--decimal point", "--delimiter space",           "--delimiter comma"};
    size_t chooses = size > 0 && data[0] >= 1 && data[0] <= sizeof options / sizeof *options;
    tfl_queue *queue = fuzz_queue();
    if (chooses && tfl_queue_configure(queue, options[data[0] - 1]) != TFL_OK)
        abort();
    fuzz_reader(queue, tfl_delimited_read, data + chooses, size - chooses);
    return 0;
}
