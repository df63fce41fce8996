# Each compatibility library exports the routines, decides who runs a call, and depends on the C
# library alone. At the first call that it takes it loads its module, which links libtileflow.
interposer = static_library(
    'interposer', 'dispatch_options.c', 'interposer/binding.c', 'interposer/dispatch_rule.c',
    'interposer/host.c', 'scalapack/blacs.c', '../runtime/base/module.c',
    include_directories: includes, dependencies: [dependency('dl'), threads],
    gnu_symbol_visibility: 'hidden',
    pic: true)
compat_support = static_library(
    'compat_support', 'failure.c', 'fortran.c', 'gels.c', 'thread_queue.c',
    include_directories: includes, dependencies: mpi.partial_dependency(compile_args: true, includes: true),
    gnu_symbol_visibility: 'hidden', pic: true)
module_options = library_options + {'link_with': [compat_support, interposer]}

lapack_module = shared_library(
    'tileflow_lapack_module', 'lapack/blas.c', 'lapack/call.c', 'lapack/cholesky.c',
    'lapack/entry_points.c', 'lapack/least_squares.c', 'lapack/lu.c',
    dependencies: [tileflow_dep, threads, libm], kwargs: module_options)
libtileflow_lapack = shared_library('tileflow_lapack', 'lapack/lapack_symbols.c',
                                    'lapack/openblas_timeout.c',
                                    link_with: interposer, link_depends: lapack_module,
                                    kwargs: library_options)

scalapack_module = shared_library(
    'tileflow_scalapack_module', 'scalapack/cholesky.c', 'scalapack/entry_points.c',
    'scalapack/gels.c', 'scalapack/grid_call.c', 'scalapack/grid_queue.c', 'scalapack/lu.c',
    'scalapack/operand.c', 'scalapack/pblas.c',
    dependencies: [tileflow_dep, threads, libm, mpi, starpu.partial_dependency(compile_args: true, includes: true)], kwargs: module_options)
libtileflow_scalapack = shared_library('tileflow_scalapack', 'scalapack/symbols.c',
                                       link_with: interposer, link_depends: scalapack_module,
                                       kwargs: library_options)
