test_counts = executable('test_counts', 'test_counts.c', dependencies: core_dep,
                         build_by_default: false)
foreach ranks : ['2', '3', '4', '6']
    test('predicted counts on @0@ ranks'.format(ranks), mpirun, args: ['-np', ranks, test_counts],
         env: mpi_env, suite: 'predict', is_parallel: false, timeout: 300)
endforeach
test('predict', test_python, args: [files('test_predict.py'), tileflow_command, mpirun.full_path()],
     env: mpi_env, suite: 'predict', timeout: 300)
