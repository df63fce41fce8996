library_sources += files(
    'arena.c',
    'atomic_file.c',
    'attributes.c',
    'clock.c',
    'dynamic_array.c',
    'error.c',
    'failure.c',
    'isa.c',
    'json.c',
    'memory.c',
    'module.c',
    'parse.c',
)
