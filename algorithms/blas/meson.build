subdir('gemv')
library_sources += files(
    'block_sizes.c',
    'distributed_elimination.c',
    'elimination.c',
    'gemm.c',
    'stationary_gemm.c',
    'stationary_trsm.c',
    'substitution.c',
    'thin_substitution.c',
    'trsm.c',
    'update.c',
)
