library_sources += files(
    'broadcast.c',
    'collective.c',
    'gather.c',
    'permute.c',
    'redistribute.c',
    'send.c',
    'simulated_grid.c',
)

# The files that call MPI. What they use of libtileflow is declared with TFL_MODULE_API.
mpi_sources = files('mpi_grid.c', 'mpi_session.c', 'mpi_transport.c')
command_mpi_sources = files('bsp_probe.c')
