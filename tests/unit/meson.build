# Reference matrices, trials and child processes: none of it needs cmocka.
test_support = static_library(
    'test_support', '../support/child.c', '../support/dense.c', '../support/guarded.c', '../support/scratch.c',
    '../support/sweep.c', '../support/trial.c', 'properties_blas.c', 'properties_lu.c',
    'properties_cholesky.c', 'properties_qr.c', 'properties_line_fit.c',
    include_directories: [includes, include_directories('..')], build_by_default: false)
test_support_dep = declare_dependency(link_with: test_support, dependencies: [libm, threads],
                                      include_directories: [includes, include_directories('.', '..')])

foreach name : ['operations', 'same_bits', 'hard_cases', 'aliasing', 'options', 'api', 'good_guest', 'lapack', 'rotations']
    program = executable('test_' + name, 'test_@0@.c'.format(name),
                         dependencies: [test_support_dep, tileflow_dep, cmocka],
                         link_with: name in ['lapack', 'options'] ? [libtileflow_lapack] : [],
                         build_by_default: false)
    test(name, program, suite: 'unit', timeout: 600, priority: name == 'operations' ? 1 : 0)
endforeach

test('BLIS contract', executable('test_blis_contract', 'test_blis_contract.c',
                                 dependencies: [core_dep, cmocka], build_by_default: false),
     suite: 'unit')
