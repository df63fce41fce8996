system_libdir = '/usr/lib' / multiarch
drop_in_hosts = ['blas/libblas.so.3', 'lapack/liblapack.so.3', 'blas64/libblas64.so.3',
                 'lapack64/liblapack64.so.3', 'libscalapack-mpich.so.2.2']
has_drop_in_hosts = true
foreach host : drop_in_hosts
    found = run_command('test', '-e', system_libdir / host, check: tests_required).returncode() == 0
    has_drop_in_hosts = has_drop_in_hosts and found
endforeach

# Programs that are built without a sanitizer cannot load libraries that are built with one.
if has_drop_in_hosts and has_scipy and scalapack.found() and get_option('b_sanitize') == 'none'
    drop_in_libraries = {
        'LIBTILEFLOW': libtileflow, 'LIBTILEFLOW_LAPACK': libtileflow_lapack,
        'LIBTILEFLOW_SCALAPACK': libtileflow_scalapack,
        'THREADED_HOST': shared_module('threaded_host', 'threaded_host.c',
                                       build_by_default: false)}
    foreach name, abi : {'LP64': ['int32_t', ''], 'ILP64': ['int64_t', '64']}
        drop_in_libraries += {'CALLER_' + name: shared_module(
            'caller_' + name.to_lower(), 'caller.c', c_args: '-DINTEGER=' + abi[0],
            link_args: ['-l:liblapack@0@.so.3'.format(abi[1]), '-l:libblas@0@.so.3'.format(abi[1])],
            build_by_default: false)}
    endforeach
    drop_in_env = mpi_env + {
        'REFERENCE_PATH': '@0@/blas:@0@/lapack:@0@/blas64:@0@/lapack64'.format(system_libdir)}
    drop_in_targets = []
    foreach name, library : drop_in_libraries
        drop_in_env += {name: library.full_path()}
        drop_in_targets += library
    endforeach
    foreach name : ['Lapack', 'Scalapack']
        test(name.to_lower() + ' dispatch', test_python, args: [files('test_dispatch.py'), name],
             env: drop_in_env, depends: drop_in_targets, suite: 'drop-in', timeout: 300)
    endforeach
endif

test('drop-in benchmark', test_python,
     args: [files('benchmark.py'), '--build', meson.project_build_root()],
     depends: [libtileflow_lapack, libtileflow_scalapack], suite: 'on-demand', is_parallel: false,
     verbose: true, timeout: 3600)
