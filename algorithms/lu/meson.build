library_sources += files(
    'block_sizes.c',
    'column_pivoting.c',
    'exchange_pivoting.c',
    'graph.c',
    'inverse.c',
    'local_panel.c',
    'lu.c',
    'panel.c',
    'solve.c',
    'tournament.c',
)
