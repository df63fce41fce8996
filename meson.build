project('tileflow', 'c', version: '0.1.0', license: 'BSD-3-Clause', meson_version: '>= 1.0',
        default_options: ['c_std=c2x', 'buildtype=release', 'optimization=2', 'warning_level=3'])

cc = meson.get_compiler('c')
if cc.get_id() != 'gcc' or cc.version().version_compare('< 16')
    error('tileflow is written in C23 and needs GCC 16 or later, but CC is @0@ @1@. '.format(
              cc.get_id(), cc.version()) + 'docs/install.md says how to get it.')
endif
# Meson 1.0 knows C23 only as c2x. ISO mode, because GNU mode contracts FMAs outside the kernels.
add_project_arguments('-D_GNU_SOURCE', '-DTFL_INTERNAL_BUILD',
                      '-DTFL_VERSION="@0@"'.format(meson.project_version()), language: 'c')
add_project_arguments(cc.get_supported_arguments(
    '-Wshadow', '-Wconversion', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
    '-Wformat=2', '-Wundef', '-Wwrite-strings'), language: 'c')
# A parent's build type overrules ours, and unoptimized kernels are of no use to it.
if meson.is_subproject() and get_option('optimization') in ['0', 'g']
    add_project_arguments('-O2', language: 'c')
endif

starpu = dependency('starpu-1.4', 'starpu-1.3', include_type: 'system')
hwloc = dependency('hwloc', version: '>= 2.1', include_type: 'system')
# Meson's own lookup knows Open MPI and Intel's only.
mpi_package = get_option('mpi')
mpi = (mpi_package == 'auto'
       ? dependency('mpi', language: 'c', include_type: 'system', required: false)
       : dependency('', required: false))
if not mpi.found()
    mpi_package = mpi_package == 'auto' ? 'mpich' : mpi_package
    mpi = dependency(mpi_package, include_type: 'system')
endif
zlib = dependency('zlib')
libcsv = cc.find_library('csv', has_headers: 'csv.h')
jansson = dependency('jansson', version: '>= 2.13', include_type: 'system')
popt = dependency('popt')
threads = dependency('threads')
libm = cc.find_library('m')
includes = include_directories('.', 'include')

# Each layer adds to these.
library_sources = []
library_deps = [starpu, hwloc, mpi, zlib, libcsv, jansson, popt, threads, libm, dependency('dl')]

subdir('packaging')
subdir('runtime')
subdir('perf_models')
subdir('codelets')
subdir('dist')
subdir('algorithms')

# The command and the unit tests link this archive, and so reach below the public API.
core = static_library('tileflow_core', library_sources, mpi_sources, command_mpi_sources,
                      objects: kernel_objects,
                      include_directories: includes, dependencies: library_deps,
                      gnu_symbol_visibility: 'hidden', pic: true)
core_dep = declare_dependency(link_with: core, include_directories: includes,
                              dependencies: library_deps)

# --exclude-libs keeps BLIS's dgemm_ and xerbla_ out of the host program. The worker threads
# outlive a dlclose, so their code must stay mapped.
library_options = {'include_directories': includes, 'gnu_symbol_visibility': 'hidden',
                   'link_args': ['-Wl,--exclude-libs,ALL', '-Wl,--as-needed', '-Wl,-z,nodelete'],
                   'version': meson.project_version(), 'install': true,
                   'install_rpath': ':'.join(library_rpath)}
libtileflow = shared_library('tileflow', 'dist/comm/mpi_loader.c', dependencies: library_deps,
                             objects: [core.extract_objects(library_sources), kernel_objects],
                             kwargs: library_options)
# libtileflow loads this for its first queue across ranks, so that a serial program loads no MPI.
mpi_module = shared_library('tileflow_mpi_module', 'dist/comm/mpi_module.c',
                            objects: core.extract_objects(mpi_sources), link_with: libtileflow,
                            dependencies: library_deps, kwargs: library_options)
# The module is listed so that it is built. A program needs none of its symbols.
tileflow_dep = declare_dependency(link_with: [libtileflow, mpi_module],
                                  include_directories: include_directories('include'))
meson.override_dependency('tileflow', tileflow_dep)
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)

subdir('compat')
subdir('tools')
subdir('experiments')
subdir('machines')
if get_option('tests') != 'false' and not meson.is_subproject()
    subdir('tests')
endif
