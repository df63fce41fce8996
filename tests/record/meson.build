foreach name : cmocka.found() ? ['record', 'cache_model', 'meters'] : []
    test(name, executable('test_' + name, 'test_@0@.c'.format(name),
                          dependencies: [core_dep, cmocka], build_by_default: false),
         suite: 'record')
endforeach
test('skewed clocks', mpirun, env: mpi_env, suite: 'record',
     args: ['-np', '3', executable('skewed_clocks', 'skewed_clocks.c', dependencies: core_dep,
                                   build_by_default: false)])

trace_env = ranks_env
trace_env.set('LIBTILEFLOW_LAPACK', libtileflow_lapack.full_path())
foreach name : has_scipy ? ['traces', 'accounting'] : []
    test(name, test_python, args: files('test_@0@.py'.format(name)), env: trace_env,
         depends: [tileflow_command, libtileflow_lapack], suite: 'record', timeout: 300)
endforeach
