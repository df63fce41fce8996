host_deps = [test_support_dep, cmocka, declare_dependency(sources: files('support.c'))]
host_programs = {
    'start': {'dependencies': [host_deps, tileflow_dep, starpu, hwloc], 'export_dynamic': true},
    'calling_thread': {'dependencies': [host_deps, tileflow_dep]},
    'interruption': {'dependencies': [host_deps, core_dep]},
    'worker_count': {'dependencies': [host_deps, core_dep], 'link_args': '-Wl,--wrap=fopen64'}}
# The C library orders cleanup handlers by stack address, so ASan must leave them on the stack. A
# main thread that exits leaves the test runner's memory behind.
interruption_env = {'ASAN_OPTIONS': 'detect_stack_use_after_return=0:detect_leaks=0'}
foreach name, options : host_programs
    test('host ' + name.replace('_', ' '),
         executable('test_' + name, 'test_@0@.c'.format(name), build_by_default: false,
                    kwargs: options),
         args: name == 'calling_thread' ? [libtileflow_lapack] : [],
         env: name == 'interruption' ? interruption_env : {},
         suite: ['host', 'unit'], timeout: 300, workdir: meson.current_build_dir())
endforeach

mpi_host = executable('mpi_host', 'mpi_host.c', dependencies: [host_deps, core_dep],
                      link_args: '-Wl,--wrap=malloc', build_by_default: false)
test('host MPI', test_python, args: [files('test_mpi_host.py'), mpirun.full_path(), mpi_host],
     env: mpi_env, suite: ['host', 'ranks'], timeout: 600)
