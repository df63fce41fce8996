/* The routines of libtileflow_lapack. compat/routine_table.h explains the rows. A new routine needs
 * a row, and a function tfl_run_NAME or tfl_run_cblas_NAME. A workspace query has no work, so that
 * an optimized host answers it with the size that its own routine prefers. */

/* clang-format off */
ROUTINE(gemm, SDCZ, TFL_PRODUCT, (m, n, k),
        transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
CBLAS_ROUTINE(gemm, SDCZ, TFL_PRODUCT, (m, n, k),
        layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
ROUTINE(trsm, SDCZ, TFL_TRIANGULAR_SOLVE, (m, n, tfl_is_letter(side, 'L') ? m : n),
        side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb)
CBLAS_ROUTINE(trsm, SDCZ, TFL_TRIANGULAR_SOLVE, (m, n, side == TFL_CBLAS_LEFT ? m : n),
        layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb)
ROUTINE(getrf, SDCZ, TFL_LU_FACTORIZATION, (m, n, tfl_min(m, n)),
        m, n, a, lda, ipiv, info)
ROUTINE(getrs, SDCZ, TFL_FACTORED_SOLVE, (n, n, nrhs),
        trans, n, nrhs, a, lda, ipiv, b, ldb, info)
ROUTINE(gesv, SDCZ, TFL_LU_FACTORIZATION, (n, n, n),
        n, nrhs, a, lda, ipiv, b, ldb, info)
ROUTINE(sgesv, D, TFL_MIXED_SOLVE, (n, n, n),
        n, nrhs, a, lda, ipiv, b, ldb, x, ldx, work, swork, iter, info)
ROUTINE(cgesv, Z, TFL_MIXED_SOLVE, (n, n, n),
        n, nrhs, a, lda, ipiv, b, ldb, x, ldx, work, swork, rwork, iter, info)
ROUTINE(getri, SDCZ, TFL_INVERSION, (n, n, lwork == -1 ? 0 : n),
        n, a, lda, ipiv, work, lwork, info)
ROUTINE(potrf, SDCZ, TFL_CHOLESKY_FACTORIZATION, (n, n, n),
        uplo, n, a, lda, info)
ROUTINE(potrs, SDCZ, TFL_FACTORED_SOLVE, (n, n, nrhs),
        uplo, n, nrhs, a, lda, b, ldb, info)
ROUTINE(posv, SDCZ, TFL_CHOLESKY_FACTORIZATION, (n, n, n),
        uplo, n, nrhs, a, lda, b, ldb, info)
ROUTINE(gels, SDCZ, TFL_LEAST_SQUARES, (m, n, lwork == -1 ? 0 : tfl_min(m, n)),
        trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info)
/* clang-format on */

#undef ROUTINE
#undef CBLAS_ROUTINE
