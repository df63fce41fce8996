# They use the harness of ../support, and the environment of ../command.
io_tests = ['delimited', 'matrix_market', 'notations', 'npy', 'operands', 'samples']
# Python cannot load a library that needs a sanitizer's run time.
if get_option('b_sanitize') == 'none'
    io_tests += 'locale'
endif

foreach name : has_scipy ? io_tests : []
    test('files ' + name, test_python, args: files('test_@0@.py'.format(name)), env: command_env,
         depends: [tileflow_command, libtileflow], suite: 'io', timeout: 300)
endforeach

if has_scipy
    test('io ranks', test_python, args: files('test_ranks.py'), env: ranks_env,
         depends: tileflow_command, suite: 'io', timeout: 300)
endif

if cmocka.found()
    test('chunks', executable('test_chunks', 'test_chunks.c', build_by_default: false,
                              dependencies: [test_support_dep, core_dep, cmocka]),
         suite: ['io', 'unit'], timeout: 300)
endif

file_system_shim = shared_module('file_system_shim', 'file_system_shim.c', build_by_default: false,
                                 dependencies: [zlib, dependency('dl')])
if has_scipy
    test('safe writing', test_python, args: [files('test_safe_writing.py'), file_system_shim],
         env: ranks_env, depends: tileflow_command, suite: 'io', timeout: 300)
    test('paths across ranks', test_python, args: files('test_paths.py'), env: ranks_env,
         depends: tileflow_command, suite: 'io', timeout: 300)
endif
