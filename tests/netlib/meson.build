# Debian keeps the testers beside the reference libraries, outside the PATH.
netlib_runner = files('run_tester.py')

netlib_testers = {'blas': 'xblat3', 'lapack': 'xlintst'}
# xblat3 takes sizes up to 65, and xlintst up to 132.
netlib_runs = {
    'defaults': {'options': '',
                 'blas': ['0', '1', '2', '7', '17', '65'],
                 'lapack': ['0', '1', '2', '3', '10', '33', '70']},
    'graphs': {'options': '--tile 6 --panel 4',
               'blas': ['0', '1', '5', '20'],
               'lapack': ['0', '1', '2', '5', '21']},
    # Tiles that are large enough for the packed kernels.
    'packed graphs': {'options': '--tile 16 --panel 12',
                      'blas': ['3', '33', '50'],
                      'lapack': ['17', '50']},
}

foreach kind, prefix : netlib_testers
    foreach letter : ['s', 'd', 'c', 'z']
        tester = find_program(prefix + letter, dirs: '/usr/lib' / multiarch / kind,
                              required: tests_required)
        if not tester.found()
            continue
        endif
        foreach name, run : netlib_runs
            test('@0@@1@ @2@'.format(prefix, letter, name), test_python,
                 args: [netlib_runner, kind, letter, tester.full_path(), libtileflow_lapack,
                        '--options=' + run['options'], '--sizes', run[kind]],
                 suite: 'netlib', timeout: 300)
        endforeach
    endforeach
endforeach

# Most of this tester's time goes to the reference's other drivers, so its sizes are few.
foreach letter : ['s', 'd', 'c', 'z']
    tester = find_program('xlintst' + letter, dirs: '/usr/lib' / multiarch / 'lapack',
                          required: tests_required)
    foreach name, options : tester.found() ? {'defaults': '', 'graphs': '--tile 6 --panel 4'} : {}
        test('xlintst@0@ least squares @1@'.format(letter, name), test_python,
             args: [netlib_runner, 'least-squares', letter, tester.full_path(), libtileflow_lapack,
                    '--options=' + options, '--sizes', '0', '1', '2', '5', '21'],
             suite: 'netlib', timeout: 300)
    endforeach
endforeach

foreach letter, suffix : {'d': 'ds', 'z': 'zc'}
    tester = find_program('xlintst' + suffix, dirs: '/usr/lib' / multiarch / 'lapack',
                          required: tests_required)
    foreach name, run : tester.found() ? netlib_runs : {}
        test('xlintst@0@ @1@'.format(suffix, name), test_python,
             args: [netlib_runner, 'mixed', letter, tester.full_path(), libtileflow_lapack,
                    '--options=' + run['options'], '--sizes', run['lapack']],
             suite: 'netlib', timeout: 300)
    endforeach
endforeach

foreach letter : ['s', 'd', 'c', 'z']
    tester = find_program('xlintst' + letter, dirs: '/usr/lib' / multiarch / 'lapack',
                          required: tests_required)
    foreach name, run : tester.found() ? netlib_runs : {}
        test('xlintst@0@ cholesky @1@'.format(letter, name), test_python,
             args: [netlib_runner, 'cholesky', letter, tester.full_path(), libtileflow_lapack,
                    '--options=' + run['options'], '--sizes', run['lapack']],
             suite: 'netlib', timeout: 300)
    endforeach
endforeach

foreach letter, options : {'s': '', 'd': '--tile 6 --panel 4', 'c': '--tile 6 --panel 4', 'z': ''}
    name = 'x@0@cblat3'.format(letter)
    tester = find_program(name, dirs: '/usr/lib' / multiarch / 'blas', required: tests_required)
    if tester.found()
        test(name, test_python, suite: 'netlib', timeout: 300,
             args: [netlib_runner, 'cblas', letter, tester.full_path(), libtileflow_lapack,
                    '--options=' + options, '--sizes', '0', '1', '3', '14'])
    endif
endforeach
