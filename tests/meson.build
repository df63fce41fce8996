# A test whose dependency is missing is left undefined, unless -Dtests=required. So every lookup
# under tests/ passes `required: tests_required`, or `check:` for a command.
tests_required = get_option('tests') == 'required'
cmocka = dependency('cmocka', required: tests_required, include_type: 'system')
# The system's Python comes first, since Debian's NumPy and SciPy are installed for that one.
test_python = find_program('/usr/bin/python3', 'python3')

# Soaks, and tests that need root, run only with `meson test --setup all --suite on-demand`.
# No test may depend on the user's own tuned profile or calibration.
no_profile = {'TILEFLOW_PROFILE': 'none',
              'TILEFLOW_CALIBRATION': meson.current_source_dir() / 'machines/host.json'}
add_test_setup('default', exclude_suites: 'on-demand', env: no_profile, is_default: true)
add_test_setup('all', env: no_profile)

mpi_flavor = mpi_package == 'mpich' ? 'mpich' : 'openmpi' # as Debian's file names have it
mpirun = find_program(mpi_flavor == 'mpich' ? ['mpirun.mpich', 'mpirun'] : 'mpirun')
# Open MPI's settings for more ranks than cores, as any user, with a quick start.
mpi_env = {'OMPI_ALLOW_RUN_AS_ROOT': '1', 'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
           'OMPI_MCA_rmaps_base_oversubscribe': '1', 'OMPI_MCA_pml': 'ob1',
           'OMPI_MCA_btl': 'self,vader', 'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe'}

test('example solve', executable('example_solve', '../examples/solve.c',
                                 dependencies: [tileflow_dep, libm], build_by_default: false),
     suite: 'examples')

# Tests build these two as a user would. They are listed here for clang-tidy.
static_library('user_programs', '../examples/communicator.c', 'docs/program.c',
               dependencies: [tileflow_dep, mpi], build_by_default: false)

if cmocka.found()
    subdir('unit')
    subdir('gemv')
    subdir('ranks')
    subdir('modes')
    subdir('engine')
    subdir('host')
endif
subdir('netlib')
subdir('scalapack')
subdir('checked')
subdir('command')
subdir('report')
subdir('sched')
subdir('record')
subdir('io')
subdir('fuzz')
subdir('predict')
subdir('machines')
subdir('sweep')
subdir('studies')
subdir('batch')
subdir('checkpoint')
subdir('drop_in')
subdir('install')
subdir('docs')
subdir('ci')
