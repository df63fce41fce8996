/* A mock of an optimized, threaded BLAS. It counts the calls that reach it, and computes nothing.
 */

typedef void trsm_function(const char *side, const char *uplo, const char *transa, const char *diag,
                           const int *m, const int *n, const double *alpha, const double *a,
                           const int *lda, double *b, const int *ldb);

trsm_function dtrsm_, call_dtrsm_internally;
void dgels_(void);
int openblas_get_num_threads(void);
int omp_in_parallel(void);

int mock_thread_count = 4, mock_is_in_parallel_region, mock_call_count, mock_internal_call_count;

int openblas_get_num_threads(void)
{
    return mock_thread_count;
}

int omp_in_parallel(void)
{
    return mock_is_in_parallel_region;
}

void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *)
{
    mock_call_count++;
}

void dgels_(void)
{
    mock_call_count++;
}

/* As DSYGST calls DTRSM. The count keeps it from being a tail call. */
void call_dtrsm_internally(const char *side, const char *uplo, const char *transa, const char *diag,
                           const int *m, const int *n, const double *alpha, const double *a,
                           const int *lda, double *b, const int *ldb)
{
    dtrsm_(side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb);
    mock_internal_call_count++;
}
