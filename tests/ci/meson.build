test('layer check', test_python, args: files('test_layers.py'), suite: 'ci')
test('skip check', test_python, args: files('test_results.py'), suite: 'ci')

# Existing test programs, linked with a ThreadSanitizer build of the library, for `.ci/run races`.
# They reuse this build's uninstrumented kernels, which are most of the compile time.
if cmocka.found() and get_option('b_sanitize') == 'none'
    tsan_options = {'c_args': ['-fsanitize=thread', '-O1', '-g1'], 'build_by_default': false}
    tsan_core = static_library('tsan_core', library_sources, mpi_sources,
                               objects: kernel_objects,
                               include_directories: includes, dependencies: library_deps,
                               kwargs: tsan_options)
    tsan_programs = []
    foreach name, sources : {'same_bits': '../unit/test_same_bits.c',
                             'api': '../unit/test_api.c',
                             'good_guest': '../unit/test_good_guest.c',
                             'progress': '../engine/test_progress.c',
                             'mode_bits': ['../modes/test_mode_bits.c', '../ranks/stage.c']}
        tsan_programs += executable('tsan_' + name, sources, link_with: tsan_core,
                                    dependencies: [test_support_dep, library_deps, cmocka],
                                    link_args: '-fsanitize=thread', kwargs: tsan_options)
    endforeach
    alias_target('tsan-programs', tsan_programs)
endif
