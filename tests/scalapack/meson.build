scalapack_testers = '/usr/lib' / multiarch / 'scalapack' / mpi_flavor + '-tests'
scalapack_env = mpi_env + {'MPIRUN': mpirun.full_path(), 'MPIEXEC_TIMEOUT': '60'}
scalapack_runner = files('run_tester.py')
# The testers' matrices are tiny, so two precisions get tiles that cut them up.
scalapack_options = {'s': '', 'd': '--tile 6 --panel 4', 'c': '--tile 16 --panel 12', 'z': ''}

foreach kind, pattern : {'lu': 'x@0@lu', 'llt': 'x@0@llt', 'inv': 'x@0@inv', 'ls': 'x@0@ls',
                         'pb2': '@0@pb2tst', 'pb3': '@0@pb3tst'}
    foreach letter, options : scalapack_options
        tester = find_program(pattern.format(letter), required: tests_required,
                              dirs: [scalapack_testers, scalapack_testers / 'PBLAS'])
        if tester.found()
            test(pattern.format(letter), test_python,
                 args: [scalapack_runner, kind, letter, tester.full_path(), libtileflow_scalapack,
                        '--options=' + options],
                 env: scalapack_env, suite: 'scalapack', timeout: 90)
        endif
    endforeach
endforeach

scalapack = cc.find_library('scalapack-' + mpi_flavor, required: tests_required)
if scalapack.found()
    linked_first = executable('test_scalapack_linked', 'test_linked.c',
                              include_directories: includes, link_with: libtileflow_scalapack,
                              dependencies: [scalapack, mpi, libm], build_by_default: false)
    test('linked first', mpirun, args: ['-np', '4', linked_first],
         env: scalapack_env + {'TILEFLOW_OPTIONS': '--take all'}, suite: 'scalapack', timeout: 90)
    reductions = executable('test_scalapack_reductions', 'test_reductions.c', '../support/collective_count.c', export_dynamic: true,
                            include_directories: includes, link_with: libtileflow_scalapack,
                            dependencies: [scalapack, mpi], build_by_default: false)
    test('reductions of a call', mpirun, args: ['-np', '2', reductions],
         env: scalapack_env + {'TILEFLOW_OPTIONS': '--take all'}, suite: 'scalapack', timeout: 90)
    test('ranks around a threshold', mpirun,
         args: ['-np', '2', reductions, 'threshold'],
         env: scalapack_env, suite: 'scalapack', timeout: 90)
    test('bench across ranks', test_python,
         args: [files('test_bench.py'), tileflow_command, '/usr/lib' / multiarch / 'libblas.so.3'],
         depends: libtileflow_scalapack, env: mpi_env, suite: 'scalapack', timeout: 120)
endif
