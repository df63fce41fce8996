library_sources += files(
    'address_space.c',
    'cgroup.c',
    'core_sharing.c',
    'launcher.c',
    'memory_limit.c',
    'pages.c',
    'pmix_binding.c',
    'thread_limit.c',
    'topology.c',
)

pmix = dependency('pmix', version: '>= 5', required: false, include_type: 'system')
library_deps += [pmix.partial_dependency(compile_args: true), declare_dependency(
    compile_args: '-DTFL_HAVE_PMIX=@0@'.format(pmix.found().to_int()))]
