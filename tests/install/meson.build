if has_scipy
    test('big node', test_python, args: [files('test_big_node.py'), 'WorkerLimit'],
         env: command_env, depends: tileflow_command, suite: 'install', timeout: 300)
    # Debian's StarPU has a lower limit. tools/build-starpu builds one that qualifies.
    if cc.get_define('STARPU_MAXCPUS', prefix: '#include <starpu_config.h>',
                     dependencies: starpu).to_int() >= 64
        test('16 and 64 workers', test_python, args: [files('test_big_node.py'), 'ManyWorkers'],
             env: command_env, depends: tileflow_command, suite: ['install', 'many-workers'],
             timeout: 300)
    endif
endif

# test_installed.py skips the cases that need one of these.
foreach name : ['c++', 'gfortran', 'groff', 'mpifort']
    find_program(name, required: tests_required)
endforeach
find_program('cmake', version: '>= 4.4', required: tests_required)
# Programs that are built without a sanitizer cannot load libraries that are built with one.
if has_scipy and get_option('b_sanitize') == 'none'
    test('installed copy', test_python, env: mpi_env, suite: 'install', timeout: 300,
         args: [files('test_installed.py'), meson.project_build_root(), get_option('prefix')],
         depends: [tileflow_command, manual_pages, libtileflow_lapack, libtileflow_scalapack])
endif

shared_module('ucx_yield', 'ucx_yield.c', dependencies: dependency('dl'), build_by_default: false)
test('MPICH', find_program('mpich', dirs: meson.current_source_dir()), suite: 'on-demand', is_parallel: false, timeout: 3600)
