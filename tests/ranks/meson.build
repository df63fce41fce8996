test_ranks = executable(
    'test_ranks', 'test_ranks.c', 'cholesky.c', 'delays.c', 'failures.c', 'operations.c', 'special_cases.c',
    'large_solve.c', 'qr.c', 'reductions.c', '../support/collective_count.c', 'stage.c', dependencies: [test_support_dep, core_dep], build_by_default: false,
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=tfl_arena_allocate')

foreach ranks : ['1', '2', '3', '4', '6']
    test('on ' + ranks, mpirun, args: ['-np', ranks, test_ranks], env: mpi_env, suite: 'ranks',
         is_parallel: false, timeout: 600)
endforeach

test('core sharing', executable('test_core_sharing', 'test_core_sharing.c', build_by_default: false,
                                dependencies: [test_support_dep, core_dep, cmocka]),
     suite: 'ranks')

on_demand = {'env': mpi_env, 'suite': 'on-demand', 'is_parallel': false, 'timeout': 600}
test('delayed messages', mpirun, args: ['-np', '6', test_ranks, 'soak'], kwargs: on_demand)
foreach ranks : ['8', '16']
    test('on ' + ranks, mpirun, kwargs: on_demand,
         args: ['-np', ranks, test_ranks, 'small', 'large', 'cholesky', 'same-bits', 'large-solves'])
endforeach
test('huge message', mpirun, args: ['-np', '2', test_ranks, 'huge'], kwargs: on_demand)
test('two namespaces', find_program('two_namespaces'), args: [test_ranks, 'small', 'no-memory'],
     kwargs: on_demand)
