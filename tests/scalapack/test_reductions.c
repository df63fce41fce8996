/* Counts the reductions of each routine through MPI's profiling interface, on two ranks. With the
 * argument "threshold", under the default dispatch, the ranks disagree on whether to take a call.
 */
#include "tests/support/collective_count.h"

#include "compat/scalapack/symbols.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int row_count, int col_count);
void Cblacs_gridexit(int context);

static void require(bool condition, const char *call, int value)
{
    if (condition)
        return;
    (void)fprintf(stderr, "%s: unexpected count or INFO of %d\n", call, value);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

#define EXPECT_REDUCTIONS(expected, call)                                                          \
    (collective_count = 0, call, require(collective_count == (expected), #call, collective_count))

constexpr int MAX_ORDER = 1000;
static const int one = 1;
static double a[MAX_ORDER * MAX_ORDER], b[MAX_ORDER * MAX_ORDER], c[MAX_ORDER * MAX_ORDER];
static int descriptor[] = {1, 0, MAX_ORDER, MAX_ORDER, 1, 1, 0, 0, MAX_ORDER};
static int ipiv[MAX_ORDER + 1], iwork[2 * MAX_ORDER], info;

#define WHOLE(array) array, &one, &one, descriptor

static void check_counts(void)
{
    const int n = 12, size = 2 * MAX_ORDER;
    const double alpha = 1;
    EXPECT_REDUCTIONS(1,
                      pdgemm_("N", "N", &n, &n, &n, &alpha, WHOLE(a), WHOLE(b), &alpha, WHOLE(c)));
    EXPECT_REDUCTIONS(
        1, pdgemv_("N", &n, &n, &alpha, WHOLE(a), WHOLE(b), &one, &alpha, WHOLE(c), &one));
    EXPECT_REDUCTIONS(1, pdtrsm_("L", "L", "N", "N", &n, &n, &alpha, WHOLE(a), WHOLE(b)));
    EXPECT_REDUCTIONS(1, pdgetrf_(&n, &n, WHOLE(a), ipiv, &info));
    EXPECT_REDUCTIONS(2, pdgetrs_("N", &n, &n, WHOLE(a), ipiv, WHOLE(b), &info));
    EXPECT_REDUCTIONS(2, pdgesv_(&n, &n, WHOLE(a), ipiv, WHOLE(b), &info));
    EXPECT_REDUCTIONS(2, pdgetri_(&n, WHOLE(a), ipiv, c, &size, iwork, &size, &info));
    EXPECT_REDUCTIONS(2, pdpotrf_("L", &n, WHOLE(a), &info));
    EXPECT_REDUCTIONS(1, pdpotrs_("L", &n, &n, WHOLE(a), WHOLE(b), &info));
    EXPECT_REDUCTIONS(2, pdposv_("L", &n, &n, WHOLE(a), WHOLE(b), &info));
    EXPECT_REDUCTIONS(2, pdgels_("N", &n, &n, &n, WHOLE(a), WHOLE(b), c, &size, &info));
}

/* Both ranks must forward it, and the host then reports that M differs. */
static void check_disagreement(int rank)
{
    const int n = rank == 0 ? MAX_ORDER : 2, size = MAX_ORDER;
    pdgetrf_(&n, &n, WHOLE(a), ipiv, &info);
    require(info == -1, "pdgetrf with two orders", info);
    EXPECT_REDUCTIONS(1, pdgetrf_(&size, &size, WHOLE(a), ipiv, &info));
}

int main(int argc, char **)
{
    int rank = 0;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Cblacs_get(-1, 0, &descriptor[1]);
    Cblacs_gridinit(&descriptor[1], "Row", 2, 1);
    for (int i = rank; i < MAX_ORDER; i += 2)
        a[i / 2 + i * MAX_ORDER] = 2;
    /* The grid's first call creates its queue. */
    const int n = argc > 1 ? MAX_ORDER : 12;
    pdgetrf_(&n, &n, WHOLE(a), ipiv, &info);
    if (argc > 1)
        check_disagreement(rank);
    else
        check_counts();
    Cblacs_gridexit(descriptor[1]);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
