/* Cholesky, on random grids and layouts. */
#include "cases.h"
#include "properties.h"

static trial_property *const properties[] = {cholesky_multiplies_back, indefinite_column_is_named,
                                             cholesky_multiplies_back, spd_drivers_answer_or_refuse,
                                             cholesky_multiplies_back};

bool cholesky_holds(void)
{
    enum { TRIALS = 30 };
    static const int tiles[] = {0, 0, 0, 2, 5, 16, 40};
    bool passed = true;
    for (int number = 0; number < TRIALS; number++) {
        struct random random = {(uint64_t)number * 64 + (uint64_t)stage_ranks()};
        int tile = tiles[random_index(&random, COUNT_OF(tiles))];
        struct trial_setup setup = {.stage = &random_layouts,
                                    .type = (tfl_type)(number % 4),
                                    .seed = random_bits(&random),
                                    .form = number / 4,
                                    .most_size = tile ? 3 * tile + 6 : 130};
        add_options(&setup, "--lookahead %d --panel %d", number % 3,
                    (int)random_between(&random, 1 + tile / 4, 40));
        if (tile)
            add_options(&setup, " --tile %d", tile);
        passed &= passes(properties[number % COUNT_OF(properties)], &setup);
    }
    return passed;
}
