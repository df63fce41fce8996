library_sources += files(
    'herk.c',
    'laset.c',
    'pivot_exchange.c',
    'pivot_search.c',
)
