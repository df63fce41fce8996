/* A trial: one seeded run of a property on a queue of its own. It does not use cmocka, so it also
 * runs in threads and in child processes. A failure is printed with all that repeats it. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "guarded.h"

enum { TRIAL_OPTIONS_SIZE = 160, TRIAL_MAX_HANDLES = 12 };

struct trial;
struct operand;

/* Where a trial's matrices live, if not in one process. An operand's array is then a copy. */
struct trial_stage {
    tfl_status (*create_queue)(tfl_queue **queue);
    tfl_status (*create_matrix)(struct trial *trial, struct operand *operand);
    void (*update_array)(struct trial *trial, const struct operand *operand);
    void (*free_matrix)(struct trial *trial, const struct operand *operand);
};

struct trial_setup {
    const struct trial_stage *stage; /* may be NULL */
    tfl_type type;
    uint64_t seed;
    int form; /* numbers the combinations of a property's choices: see trial_form */
    int64_t least_size, most_size;
    int sizing_workers; /* if not 0, the graphs are those of that many workers */
    char options[TRIAL_OPTIONS_SIZE];
};

struct trial_result {
    bool passed;
    uint64_t digest; /* of the bits of every output that was read */
    tfl_stats stats;
};

/* An array, and the handle that wraps it. */
struct operand {
    struct guarded array;
    tfl_matrix *matrix;
};

struct trial {
    const struct trial_setup *setup;
    struct trial_result result;
    tfl_type type;
    tfl_queue *queue;
    struct random random;
    int form; /* what trial_form has not used yet */
    int operand_count, pivots_count;
    struct operand operands[TRIAL_MAX_HANDLES];
    tfl_pivots *pivots[TRIAL_MAX_HANDLES];
};

typedef void trial_property(struct trial *trial);

/* Also checks the guards of all operands at the end, and releases the thread's scratch memory. */
struct trial_result trial_run(trial_property *property, const struct trial_setup *setup);

/* One of `count` choices. Consecutive forms go through all combinations of a property's choices. */
int trial_form(struct trial *trial, int count);
int64_t trial_size(struct trial *trial);
/* 0, 1, -1 or a general value of the trial's type. */
double complex trial_scalar(struct trial *trial);
struct dense trial_random(struct trial *trial, int64_t rows, int64_t cols);

/* Handles that last as long as the trial. An operand gets a random leading dimension. */
struct operand *trial_operand(struct trial *trial, struct dense values);
struct operand *trial_operand_of_type(struct trial *trial, tfl_type type, struct dense values);
tfl_pivots *trial_pivots(struct trial *trial, int64_t count);

/* Waits, expects success, and gives the operand's values. */
struct dense trial_output(struct trial *trial, const struct operand *operand);

/* Each records a failure, and returns whether the expectation held. */
__attribute__((format(printf, 3, 4))) bool expect(struct trial *trial, bool holds,
                                                  const char *format, ...);
bool expect_status(struct trial *trial, tfl_status actual, tfl_status expected, const char *what);
bool expect_ok(struct trial *trial, tfl_status status, const char *what);
bool expect_unchanged(struct trial *trial, const struct operand *operand, const char *what);
bool expect_within(struct trial *trial, struct dense actual, struct dense expected,
                   double tolerance, const char *what);
bool expect_equal(struct trial *trial, struct dense actual, struct dense expected,
                  const char *what);
/* A B = C, up to rounding in the trial's type. */
bool expect_product(struct trial *trial, struct dense a, struct dense b, struct dense c,
                    const char *what);

static inline tfl_scalar as_scalar(double complex value)
{
    return (tfl_scalar){creal(value), cimag(value)};
}

#endif
