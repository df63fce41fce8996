/* Stands in for libFuzzer with any compiler: runs a target on the seeds in a folder, and on a
 * fixed series of mutations of each. */
#include "tests/fuzz/fuzz.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 1024, MUTANTS_PER_SEED = 1500, MOST_EDITS = 4, LONGEST_RUN = 12 };

struct input {
    uint8_t bytes[CAPACITY];
    size_t size;
};

static size_t below(size_t limit)
{
    static unsigned short state[3] = {1, 2, 3};
    return (size_t)nrand48(state) % limit;
}

/* Replaces a few bytes with a few from elsewhere in the seed, or with a random one. */
static void edit(struct input *input, const struct input *seed)
{
    uint8_t random = (uint8_t)below(UINT8_MAX + 1);
    size_t from = below(seed->size), at = below(input->size + 1);
    bool splices = below(4) > 0;
    size_t added = splices ? below(LONGEST_RUN) % (seed->size - from + 1) : 1;
    size_t removed = (below(2) ? added : below(LONGEST_RUN)) % (input->size - at + 1);
    if (input->size - removed + added > CAPACITY)
        return;
    memmove(input->bytes + at + added, input->bytes + at + removed, input->size - at - removed);
    memcpy(input->bytes + at, splices ? seed->bytes + from : &random, added);
    input->size = input->size - removed + added;
}

static bool run_seed(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    struct input seed;
    seed.size = fread(seed.bytes, 1, CAPACITY, file);
    (void)fclose(file);
    for (int i = 0; i < MUTANTS_PER_SEED && seed.size > 0; i++) {
        struct input mutant = seed;
        for (size_t edits = i ? 1 + below(MOST_EDITS) : 0; edits > 0; edits--)
            edit(&mutant, &seed);
        LLVMFuzzerTestOneInput(mutant.bytes, mutant.size);
    }
    return seed.size > 0;
}

/* The argument is a pattern for the seeds' names. */
int main(int argc, char **argv)
{
    glob_t seeds;
    if (argc != 2 || glob(argv[1], 0, NULL, &seeds) != 0)
        return EXIT_FAILURE;
    bool ran = true;
    for (size_t i = 0; i < seeds.gl_pathc && ran; i++)
        ran = run_seed(seeds.gl_pathv[i]);
    globfree(&seeds);
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
