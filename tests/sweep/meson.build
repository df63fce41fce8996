if has_scipy
    test('sweep', test_python, args: files('test_sweep.py'), env: ranks_env,
         depends: tileflow_command, suite: 'sweep', timeout: 300)
endif
