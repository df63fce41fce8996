if has_scipy
    test('manual', test_python, args: [files('test_manual.py'), meson.project_build_root()],
         env: ranks_env, depends: tileflow_command, suite: 'docs', timeout: 300)
endif
