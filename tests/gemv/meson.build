test_gemv = executable('test_gemv', 'test_gemv.c', 'problem.c',
                       dependencies: [test_support_dep, tileflow_dep, mpi], build_by_default: false)
test('gemv', test_gemv, suite: 'gemv', timeout: 300)
foreach ranks : ['1', '2', '3', '4', '6']
    test('gemv on @0@ ranks'.format(ranks), mpirun, args: ['-np', ranks, test_gemv, 'mpi'],
         env: mpi_env, suite: 'gemv', is_parallel: false, timeout: 300)
endforeach
