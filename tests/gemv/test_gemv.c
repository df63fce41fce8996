/* Matrix-vector products against plain loops. Without an argument this is one process with no MPI;
 * with one, it runs on all ranks. */
#include "problem.h"
#include "support/scratch.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

static const tfl_scalar one = {1, 0}, zero = {0, 0};
static bool uses_mpi;

static tfl_queue *new_queue(const char *options)
{
    tfl_queue *queue = NULL;
    REQUIRE(!(uses_mpi ? tfl_queue_create_mpi(MPI_COMM_WORLD, &queue) : tfl_queue_create(&queue)));
    REQUIRE(!tfl_queue_configure(queue, options));
    return queue;
}

/* A column, which may be stored as a row. */
struct vector {
    struct dense values;
    tfl_op to_stored;
    struct operand stored;
};

/* Half of them lie where the plan wants them, if it has said where. */
static struct vector vector_create(tfl_queue *queue, struct random *random, tfl_type type,
                                   struct dense values, const int64_t *offsets)
{
    bool fits = random_index(random, 2) && offsets;
    tfl_op op = fits || random_index(random, 2) ? TFL_NO_TRANS : TFL_TRANS;
    struct dense stored = dense_op(op, values);
    tfl_layout layout = fits ? (tfl_layout){.row_offsets = offsets}
                             : random_layout(random, tfl_queue_ranks(queue), stored.rows);
    return (struct vector){values, op, operand_create(queue, &layout, type, stored)};
}

struct trial {
    tfl_queue *queue;
    struct random random;
    tfl_type type;
    struct problem problem;
    double complex alpha, beta;
};

struct product {
    tfl_op op;
    struct vector in, out;
};

static struct product product_create(struct trial *t, tfl_op op)
{
    const int64_t *offsets[] = {t->problem.row_offsets, t->problem.col_offsets};
    int64_t sizes[] = {t->problem.a.rows, t->problem.a.cols};
    int in = op == TFL_NO_TRANS, out = !in;
    struct dense x = dense_random(&t->random, t->type, sizes[in], 1);
    struct dense y = t->beta == 0 ? dense_filled(sizes[out], 1, NAN)
                                  : dense_random(&t->random, t->type, sizes[out], 1);
    struct product product = {op,
                              .in = vector_create(t->queue, &t->random, t->type, x, offsets[in])};
    product.out = vector_create(t->queue, &t->random, t->type, y, offsets[out]);
    return product;
}

/* Checks and frees the vectors, and returns a hash of this rank's result. */
static uint64_t product_finish(const struct trial *t, const struct product *p)
{
    struct dense a = dense_scaled(t->alpha, dense_op(p->op, t->problem.a));
    struct dense old = t->beta == 0 ? dense_zeros(a.rows, 1) : dense_scaled(t->beta, p->out.values);
    struct dense expected = dense_sum(dense_product(a, p->in.values), old);
    const struct operand *out = &p->out.stored;
    REQUIRE(dense_distance(guarded_values(&out->local),
                           own_share(out->matrix, dense_op(p->out.to_stored, expected))) <=
            dense_tolerance(t->type, a, p->in.values, old));
    REQUIRE(guarded_guards_intact(&out->local));
    REQUIRE(guarded_unchanged(&p->in.stored.local));
    tfl_matrix_free(p->in.stored.matrix);
    tfl_matrix_free(out->matrix);
    struct random hash = {0};
    for (int64_t i = 0; i < out->local.bytes; i++)
        hash.state = random_bits(&hash) + out->local.storage[i];
    return hash.state;
}

static double complex random_factor(struct trial *t, int64_t one_in_zero)
{
    double complex value = dense_random(&t->random, t->type, 1, 1).values[0];
    return random_index(&t->random, one_in_zero) == 0 ? 0 : random_index(&t->random, 3) ? value : 1;
}

static uint64_t run_products(struct trial *t, tfl_op op)
{
    t->alpha = random_factor(t, 15);
    t->beta = random_factor(t, 3);
    tfl_scalar alpha = {creal(t->alpha), cimag(t->alpha)}, beta = {creal(t->beta), cimag(t->beta)};
    struct product alone = product_create(t, op), plain = product_create(t, TFL_NO_TRANS);
    struct product transposed = product_create(t, op == TFL_NO_TRANS ? TFL_CONJ_TRANS : op);
    REQUIRE(!tfl_gemv_planned(t->problem.plan, op, alpha, alone.in.stored.matrix, beta,
                              alone.out.stored.matrix));
    REQUIRE(!tfl_gemv_both(t->problem.plan, transposed.op, alpha, plain.in.stored.matrix,
                           transposed.in.stored.matrix, beta, plain.out.stored.matrix,
                           transposed.out.stored.matrix));
    REQUIRE(!tfl_wait(t->queue));
    uint64_t hash = product_finish(t, &alone);
    hash += 3 * product_finish(t, &plain);
    return hash + 5 * product_finish(t, &transposed);
}

static uint64_t run_trial(const char *options, uint64_t seed, int64_t rows, int64_t cols)
{
    note_seed(seed);
    struct trial t = {.queue = new_queue(options), .random = {seed}, .type = (tfl_type)(seed % 4)};
    REQUIRE(!tfl_queue_set(t.queue, "topology", seed / 4 % 2 ? "ring" : "full"));
    t.problem =
        problem_create(t.queue, &t.random, (enum format)(seed % FORMATS), t.type, rows, cols);
    uint64_t hash = run_products(&t, TFL_NO_TRANS);
    hash += run_products(&t, random_index(&t.random, 2) ? TFL_TRANS : TFL_CONJ_TRANS);
    problem_free(&t.problem);
    tfl_queue_free(t.queue);
    scratch_release();
    return hash;
}

/* Every 24 seeds cover each precision, format and topology together. */
static uint64_t run_trials(const char *options, uint64_t first, uint64_t count)
{
    uint64_t hash = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        struct random random = {~seed};
        int64_t rows = random_between(&random, 0, random_index(&random, 6) ? 120 : 4);
        int64_t cols = random_between(&random, 0, random_index(&random, 6) ? 120 : 4);
        hash += run_trial(options, seed, rows, random_index(&random, 3) ? cols : rows);
    }
    return hash;
}

/* Past the kernels' blocks of rows, and large enough for default tiles to be shared. */
static void test_long_matrices(void)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        run_trial("--workers 2", seed, 17000, 9);
        run_trial("--workers 2", seed, 3, 9000);
    }
}

static void require_sent(tfl_queue *queue, const struct problem *problem, tfl_op op,
                         int64_t messages, int64_t elements)
{
    tfl_matrix *x = NULL, *y = NULL;
    REQUIRE(!tfl_matrix_create(queue, TFL_D, problem->a.rows, 1, &x));
    REQUIRE(!tfl_matrix_create(queue, TFL_D, problem->a.rows, 1, &y));
    tfl_queue_reset_stats(queue);
    REQUIRE(!tfl_gemv_planned(problem->plan, op, one, x, zero, y) && !tfl_wait(queue));
    tfl_stats stats;
    tfl_queue_stats(queue, &stats);
    REQUIRE(stats.messages == messages && stats.bytes == 8 * elements);
    tfl_matrix_free(x);
    tfl_matrix_free(y);
}

static void test_only_what_is_needed_is_sent(const char *options)
{
    enum { PART = 10, BELOW = 2, ABOVE = 3 };
    tfl_queue *queue = new_queue(options);
    int64_t ranks = tfl_queue_ranks(queue), rank = tfl_queue_rank(queue), offsets[MOST_RANKS + 1];
    int64_t n = PART * ranks, before = rank > 0, after = rank < ranks - 1;
    for (int64_t i = 0; i <= ranks; i++)
        offsets[i] = PART * i;

    struct problem band = {.a = dense_filled(n, n, 1), .row_offsets = offsets};
    plan_banded(queue, TFL_D, BELOW, ABOVE, &band);
    require_sent(queue, &band, TFL_NO_TRANS, before + after, before * ABOVE + after * BELOW);
    require_sent(queue, &band, TFL_TRANS, before + after, before * BELOW + after * ABOVE);
    problem_free(&band);

    /* Every row uses two columns of rank 0's, which lie far apart. */
    struct problem arrow = {.a = dense_identity(n), .row_offsets = offsets};
    for (int64_t row = 0; row < n; row++)
        *dense_at(arrow.a, row, 0) = *dense_at(arrow.a, row, PART - 1) = 1;
    plan_csr(queue, TFL_D, &arrow);
    require_sent(queue, &arrow, TFL_NO_TRANS, before ? 0 : ranks - 1, before ? 0 : 2 * (ranks - 1));
    require_sent(queue, &arrow, TFL_TRANS, before, 2 * before);
    problem_free(&arrow);
    tfl_queue_free(queue);
}

/* op(A) times ones, into NaN. */
static void require_sums(tfl_queue *queue, tfl_op op, tfl_matrix *a, int64_t terms,
                         const double complex sums[2])
{
    struct operand x = operand_create(queue, NULL, TFL_D, dense_filled(terms, 1, 1));
    struct operand y = operand_create(queue, NULL, TFL_D, dense_filled(2, 1, NAN));
    REQUIRE(!tfl_gemv(queue, op, one, a, x.matrix, zero, y.matrix) && !tfl_wait(queue));
    REQUIRE(dense_distance(guarded_values(&y.local),
                           own_share(y.matrix, dense_by_rows(2, 1, sums))) == 0);
    tfl_matrix_free(x.matrix);
    tfl_matrix_free(y.matrix);
}

static void test_ranks_without_rows(const char *options)
{
    tfl_queue *queue = new_queue(options);
    struct dense values = dense_by_rows(3, 2, (double complex[]){1, 2, 3, 4, 5, 6});
    tfl_matrix *a = operand_create(queue, NULL, TFL_D, values).matrix;
    require_sums(queue, TFL_TRANS, a, 3, (double complex[]){9, 12});
    tfl_matrix_free(a);
    tfl_queue_free(queue);
}

static void test_huge_leading_dimension(void)
{
    const int64_t ld = INT64_C(1) << 30;
    size_t bytes = (size_t)(2 * ld + 2) * sizeof(double);
    double *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(data != MAP_FAILED);
    tfl_queue *queue = new_queue("--rows even");
    tfl_matrix *a = NULL;
    REQUIRE(!tfl_matrix_wrap(queue, TFL_D, 2, 3, data, ld, &a));
    array_store(TFL_D, own_share(a, dense_by_rows(2, 3, (double complex[]){1, 2, 3, 4, 5, 6})),
                data, ld);
    require_sums(queue, TFL_NO_TRANS, a, 3, (double complex[]){6, 15});
    tfl_matrix_free(a);
    tfl_queue_free(queue);
    munmap(data, bytes);
}

static bool refused(tfl_status status, const char *cause)
{
    return status == TFL_BAD_ARGUMENT && strstr(tfl_last_error(), cause);
}

static void test_refusals(void)
{
    tfl_queue *queue = new_queue("--rows even");
    tfl_matrix *a = operand_create(queue, NULL, TFL_D, dense_zeros(3, 2)).matrix;
    tfl_matrix *x = operand_create(queue, NULL, TFL_D, dense_zeros(2, 1)).matrix;
    tfl_matrix *y = operand_create(queue, NULL, TFL_S, dense_zeros(3, 1)).matrix;
    tfl_gemv_plan *plan = NULL;
    REQUIRE(refused(tfl_gemv(queue, TFL_TRANS, one, a, x, zero, x), "a vector of 3"));
    REQUIRE(refused(tfl_gemv(queue, TFL_NO_TRANS, one, a, x, zero, y), "differ in type"));
    REQUIRE(refused(tfl_gemv_planned(NULL, TFL_NO_TRANS, one, x, zero, y), "NULL"));
    REQUIRE(refused(tfl_gemv_plan_banded(queue, a, 3, 2, NULL, &plan), "main diagonal"));

    /* Only the last rank has the bad entry. */
    int64_t offsets[MOST_RANKS + 1] = {0};
    offsets[tfl_queue_ranks(queue)] = 1;
    tfl_csr csr = {TFL_D, 1, 4, offsets, (int64_t[]){0, 1}, (int64_t[]){4}, (double[]){1}};
    REQUIRE(refused(tfl_gemv_plan_csr(queue, &csr, NULL, &plan), "column 4") && !plan);
    tfl_matrix_free(a);
    tfl_matrix_free(x);
    tfl_matrix_free(y);
    tfl_queue_free(queue);
}

int main(int argc, char **argv)
{
    (void)argv;
    uses_mpi = argc > 1;
    run_trials("--workers 1", 0, uses_mpi ? 72 : 480);
    uint64_t bits = run_trials("--workers 1 --tile 24", 1000, 24);
    for (int ring = 0; ring < 2; ring++) {
        const char *options =
            ring ? "--workers 1 --rows even --topology ring" : "--workers 1 --rows even";
        test_only_what_is_needed_is_sent(options);
        test_ranks_without_rows(options);
    }
    test_huge_leading_dimension();
    test_refusals();
    REQUIRE(run_trials("--workers 2 --tile 24", 1000, 24) == bits);
    if (!uses_mpi) {
        run_trials("--kernels baseline", 2000, 120);
        test_long_matrices();
    }
    scratch_release();
    return 0;
}
