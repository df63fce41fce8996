# The quick seeded pass; ./run has libFuzzer's. As unit tests, these also run under the sanitizers.
fuzz_driver = static_library('fuzz_driver', 'fuzz.c', 'mutate.c', dependencies: core_dep,
                             build_by_default: false)
foreach name : ['delimited', 'matrix_market', 'npy', 'options']
    target = executable('fuzz_' + name, name + '.c', link_whole: fuzz_driver, dependencies: core_dep,
                        link_args: '-Wl,--wrap=tfl_matrix_create', build_by_default: false)
    test('fuzz ' + name, target, args: meson.current_source_dir() / 'seeds' / name / '*',
         suite: ['fuzz', 'unit'], timeout: 120)
endforeach
