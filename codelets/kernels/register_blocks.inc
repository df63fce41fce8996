/* The register tiles of each instruction set, as vectors x broadcast scalars. A tile needs a
 * register for each sum, one for each vector and one for the scalar. It leaves at least one free,
 * or the compiler spills a sum, which halves the speed.
 *
 * A triangular solve takes the rows that do not fill a tile in groups of TRSM_EDGE_ROWS. */
// clang-format off
#if VECTOR_BYTES == 64 /* 32 registers */
enum { GEMM_VECTORS = 4, GEMM_NR = 6, TRSM_VECTORS = 3, TRSM_ROWS = 8, TRSM_EDGE_ROWS = 4 };
#else /* 16 registers */
enum { GEMM_VECTORS = 2, GEMM_NR = 6, TRSM_VECTORS = 2, TRSM_ROWS = 6, TRSM_EDGE_ROWS = 2 };
#endif
// clang-format on

enum { GEMM_MR = GEMM_VECTORS * WIDTH, TRSM_NRHS = TRSM_VECTORS * WIDTH };
