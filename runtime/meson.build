library_sources += files('access.c', 'cache_mode.c', 'engine.c', 'error.c', 'graph.c', 'hints.c', 'isa.c', 'launcher.c', 'memory.c', 'messages.c',
                         'option_table.c', 'options.c', 'placement.c', 'policy.c', 'queue.c', 'record.c', 'dependencies.c',
                         'replicas.c', 'scratch.c', 'starpu_setup.c', 'topology.c',
                         'user_policy.c', 'workers.c')
library_sources += files('core_sharing.c', 'memory_limit.c', 'pages.c', 'stall.c')

library_sources += files('pmix_binding.c')
pmix = dependency('pmix', version: '>= 5', required: false, include_type: 'system')
library_deps += [pmix.partial_dependency(compile_args: true), declare_dependency(
    compile_args: '-DTFL_HAVE_PMIX=@0@'.format(pmix.found().to_int()))]
