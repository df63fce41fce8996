if cmocka.found()
    test('launchers and limits', executable('test_limits', 'test_limits.c', build_by_default: false,
                                            dependencies: [core_dep, cmocka]),
         args: meson.current_source_dir() / 'cgroups', suite: ['unit', 'batch'])
endif
if has_scipy
    test('batch scripts', test_python, args: files('test_batch.py'), env: ranks_env,
         depends: tileflow_command, suite: 'batch', timeout: 300)
    if get_option('b_sanitize') == 'none' # a sanitizer's own memory would count
        test('memory needs', test_python, args: files('test_memory.py'), env: ranks_env,
             depends: tileflow_command, suite: 'batch', timeout: 300)
    endif
    test('real Slurm', test_python, args: files('test_slurm.py'), env: ranks_env,
         depends: tileflow_command, suite: 'on-demand', timeout: 600)
endif
