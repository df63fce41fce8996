/* The routines of libtileflow_scalapack. compat/routine_table.h explains the rows. A new routine
 * needs a row, and a function tfl_run_pNAME. P?GELS's workspace query has no work, so that
 * ScaLAPACK answers it with a size that suits both libraries. */

/* clang-format off */
ROUTINE(gemm, SDCZ, TFL_PRODUCT, (m, n, k),
        transa, transb, m, n, k, alpha, a, ia, ja, desca, b, ib, jb, descb, beta, c, ic, jc, descc)
ROUTINE(gemv, SDCZ, TFL_MATRIX_VECTOR, (m, n, 1),
        trans, m, n, alpha, a, ia, ja, desca, x, ix, jx, descx, incx, beta, y, iy, jy, descy, incy)
ROUTINE(trsm, SDCZ, TFL_TRIANGULAR_SOLVE, (m, n, tfl_is_letter(side, 'L') ? m : n),
        side, uplo, transa, diag, m, n, alpha, a, ia, ja, desca, b, ib, jb, descb)
ROUTINE(getrf, SDCZ, TFL_LU_FACTORIZATION, (m, n, tfl_min(m, n)),
        m, n, a, ia, ja, desca, ipiv, info)
ROUTINE(getrs, SDCZ, TFL_FACTORED_SOLVE, (n, n, nrhs),
        trans, n, nrhs, a, ia, ja, desca, ipiv, b, ib, jb, descb, info)
ROUTINE(gesv, SDCZ, TFL_LU_FACTORIZATION, (n, n, n),
        n, nrhs, a, ia, ja, desca, ipiv, b, ib, jb, descb, info)
ROUTINE(getri, SDCZ, TFL_INVERSION, (n, n, n),
        n, a, ia, ja, desca, ipiv, work, lwork, iwork, liwork, info)
ROUTINE(potrf, SDCZ, TFL_CHOLESKY_FACTORIZATION, (n, n, n),
        uplo, n, a, ia, ja, desca, info)
ROUTINE(potrs, SDCZ, TFL_FACTORED_SOLVE, (n, n, nrhs),
        uplo, n, nrhs, a, ia, ja, desca, b, ib, jb, descb, info)
ROUTINE(posv, SDCZ, TFL_CHOLESKY_FACTORIZATION, (n, n, n),
        uplo, n, nrhs, a, ia, ja, desca, b, ib, jb, descb, info)
ROUTINE(gels, SDCZ, TFL_LEAST_SQUARES, (m, n, lwork == -1 ? 0 : tfl_min(m, n)),
        trans, m, n, nrhs, a, ia, ja, desca, b, ib, jb, descb, work, lwork, info)
/* clang-format on */

#undef ROUTINE
