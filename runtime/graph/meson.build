library_sources += files(
    'dry_run.c',
    'graph.c',
    'inline_executor.c',
    'queue.c',
    'replicas.c',
    'sequence_recorder.c',
    'starpu_executor.c',
    'tracing.c',
    'wait.c',
    'workspace.c',
)
