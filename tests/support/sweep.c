#include "sweep.h"

#include <stdio.h>
#include <string.h>

enum { MOST_WORKERS = 4, MOST_FAILURES = 5, MOST_FORMS = 1000 };

struct sweep {
    trial_property *property;
    enum sweep_path path;
    int rounds;
    struct random random;
    int failures;
    int64_t tasks;
};

static bool cpu_has_kernels(const char *name)
{
    tfl_queue *queue = NULL;
    bool has = tfl_queue_create(&queue) == TFL_OK &&
               tfl_queue_set(queue, "kernels", name) == TFL_OK &&
               strcmp(tfl_queue_kernels(queue), name) == 0;
    tfl_queue_free(queue);
    return has;
}

static void add_option(struct trial_setup *setup, const char *name, int64_t value)
{
    size_t used = strlen(setup->options);
    (void)snprintf(setup->options + used, sizeof setup->options - used, " --%s %d", name,
                   (int)value);
}

static void choose_graph(struct sweep *sweep, int round, struct trial_setup *setup)
{
    static const int64_t tiles[] = {1, 2, 3, 5, 8, 13, 16, 24, 37};
    struct random *random = &sweep->random;
    int64_t tile = tiles[random_index(random, COUNT_OF(tiles))];
    setup->most_size = 3 * tile + 6;
    add_option(setup, "tile", tile);
    /* A new worker count may restart StarPU, so it changes seldom. */
    add_option(setup, "workers", 1 + round * MOST_WORKERS / sweep->rounds);
    if (random_index(random, 4) != 0)
        add_option(setup, "panel", random_between(random, 1 + tile / 4, 2 * tile));
    if (random_index(random, 2) != 0)
        add_option(setup, "lookahead", random_between(random, 0, 3));
}

static void run_trial(struct sweep *sweep, int round, tfl_type type, const char *kernels)
{
    struct trial_setup setup = {.type = type, .seed = random_bits(&sweep->random), .form = round};
    (void)snprintf(setup.options, sizeof setup.options, "--kernels %s", kernels);
    switch (sweep->path) {
    case SWEEP_INLINE: setup.most_size = random_index(&sweep->random, 2) ? 20 : 70; break;
    case SWEEP_GRAPH: choose_graph(sweep, round, &setup); break;
    case SWEEP_LARGE:
        setup.form = (int)random_index(&sweep->random, MOST_FORMS);
        setup.least_size = 130;
        setup.most_size = 520;
        /* From 3 workers, the tasks on the critical path are cut more finely. */
        add_option(&setup, "workers", 1 + random_index(&sweep->random, MOST_WORKERS));
        break;
    }
    struct trial_result result = trial_run(sweep->property, &setup);
    sweep->failures += !result.passed;
    sweep->tasks += result.stats.tasks;
}

bool sweep(trial_property *property, enum sweep_path path, int rounds)
{
    static const char *const kernel_sets[] = {"avx512", "avx2", "baseline"};
    struct sweep sweep = {.property = property, .path = path, .rounds = rounds, .random = {path}};
    for (int round = 0; round < rounds && sweep.failures < MOST_FAILURES; round++)
        for (int set = 0; set < COUNT_OF(kernel_sets); set++)
            for (tfl_type type = TFL_S; type <= TFL_Z && cpu_has_kernels(kernel_sets[set]); type++)
                run_trial(&sweep, round, type, kernel_sets[set]);

    bool ran = cpu_has_kernels("baseline") && (path != SWEEP_GRAPH || sweep.tasks > 0);
    if (!ran)
        (void)fputs("the sweep did not reach the path that it was to test\n", stderr);
    return ran && sweep.failures == 0;
}
