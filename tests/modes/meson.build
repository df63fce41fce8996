test('placement', executable('test_placement', 'test_placement.c', build_by_default: false,
                             dependencies: [test_support_dep, core_dep, cmocka]),
     env: {'HWLOC_SYNTHETIC': 'package:2 numa:1 l3:1 l2:2 core:1 pu:1'}, suite: 'modes')

test('page policies', executable('test_pages', 'test_pages.c', build_by_default: false,
                                 dependencies: [test_support_dep, core_dep, cmocka]),
     env: {'HWLOC_SYNTHETIC': 'package:4 numa:1 l3:1 l2:1 core:1 pu:1'}, suite: 'modes')

test_mode_bits = executable('test_mode_bits', 'test_mode_bits.c', '../ranks/stage.c',
                            dependencies: [test_support_dep, core_dep], build_by_default: false)
# The argument is the stride through the combinations of mode, policy and workers.
foreach ranks, stride : {'1': '1', '2': '11', '4': '23'}
    test('same bits on ' + ranks, mpirun, args: ['-np', ranks, test_mode_bits, stride], env: mpi_env,
         suite: 'modes', is_parallel: false, timeout: 600)
endforeach
test('same bits in all modes on 4', mpirun, args: ['-np', '4', test_mode_bits, '1'], env: mpi_env,
     suite: 'on-demand', is_parallel: false, timeout: 1800)
