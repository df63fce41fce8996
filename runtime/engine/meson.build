library_sources += files(
    'access.c',
    'aliases.c',
    'engine.c',
    'execution.c',
    'messages.c',
    'sequence.c',
    'starpu_setup.c',
    'thread_pool.c',
    'watchdog.c',
    'window.c',
)
