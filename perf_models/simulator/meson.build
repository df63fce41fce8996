library_sources += files(
    'events.c',
    'executor.c',
    'memory_model.c',
    'messages.c',
    'network.c',
    'policy.c',
    'rank.c',
    'simulation.c',
)
