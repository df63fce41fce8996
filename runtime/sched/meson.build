library_sources += files(
    'affinity.c',
    'default_policy.c',
    'hints.c',
    'idle_workers.c',
    'plugin_policy.c',
    'ready_queues.c',
    'task_queue.c',
    'worker_set.c',
    'write_log.c',
)
