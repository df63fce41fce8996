bench_sources = files('algorithms.c', 'backend.c', 'backend_set.c', 'bench.c', 'breakdown.c',
                      'checked.c', 'cholesky.c', 'comparison.c', 'lapack.c', 'lu.c', 'output.c',
                      'peak.c', 'problem.c', 'products.c', 'qr.c', 'sample.c', 'scalapack.c',
                      'trsm.c', 'workload.c')
# An installed command finds the compatibility libraries by way of TFL_LIBDIR. Once loaded they
# must use the command's own tileflow, since two copies cannot share StarPU.
bench_deps = [dependency('dl'),
              declare_dependency(compile_args: '-DTFL_LIBDIR="@0@"'.format(get_option('libdir')),
                                 link_args: '-Wl,--export-dynamic-symbol=tfl_*')]

# install-peers compiles this itself. The target only puts it under the warnings and the linter.
static_library('mkl_full', 'mkl_full.c')
