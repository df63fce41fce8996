# What an installed copy needs beside its code: run paths, pkg-config files and the manual.

# Dependencies from modules or Spack are then found even when their module is not loaded.
outside_libdirs = []
bundled = get_option('bundle_starpu')
mpi_name = mpi_package == 'auto' ? 'ompi-c' : mpi_package
foreach package : ['hwloc', 'zlib', 'jansson', 'yajl', mpi_name] + (bundled ? [] : [starpu.name()])
    found = dependency(package, method: 'pkg-config', required: false)
    folder = found.found() ? found.get_variable('libdir', default_value: '/lib') : '/lib'
    if not (folder.startswith('/usr/lib') or folder.startswith('/lib') or folder in outside_libdirs)
        outside_libdirs += folder
    endif
endforeach
library_rpath = (bundled ? ['$ORIGIN/tileflow'] : []) + ['$ORIGIN'] + outside_libdirs
command_rpath = (bundled ? ['$ORIGIN/..' / get_option('libdir') / 'tileflow'] : []) + outside_libdirs

pkgconfig = import('pkgconfig')
link_flags = ['-L${libdir}'] + (get_option('prefix') == '/usr' ? [] : ['-Wl,-rpath,${libdir}'])
foreach name, description : {'tileflow': 'Dense linear algebra as task graphs',
                             'tileflow_lapack': 'BLAS and LAPACK routines on tileflow',
                             'tileflow_scalapack': 'ScaLAPACK routines on tileflow'}
    pkgconfig.generate(name: name, description: description, libraries: link_flags + ['-l' + name])
endforeach

# A policy must see the headers of the very StarPU that runs it, since they hold its limits.
# StarPU 1.4's own flags have quotes that do not survive $(pkg-config ...).
starpu_libdir = starpu.get_variable('libdir')
starpu_headers = starpu.get_variable('includedir') / starpu.name().replace('-', '/')
policy_flags = {'extra_cflags': '-I' + starpu_headers,
                'libraries': ['-L' + starpu_libdir, '-l' + starpu.name()]}
if bundled
    # The soname, and then the file that it stands for.
    starpu_names = run_command('sh', '-c', 'cd "$1" && ls "lib$2".so.*', 'sh', starpu_libdir,
                               starpu.name(), check: true).stdout().split()
    install_data(starpu_libdir / starpu_names[-1], rename: starpu_names[0],
                 install_dir: get_option('libdir') / 'tileflow')
    install_subdir(starpu_headers,
                   install_dir: get_option('includedir') / 'tileflow/starpu', strip_directory: true)
    policy_flags = {'subdirs': ['.', 'tileflow/starpu'],
                    'libraries': ['-L${libdir}/tileflow', '-l:' + starpu_names[0]]}
endif
pkgconfig.generate(name: 'tileflow_sched', description: 'Scheduling policies for tileflow',
                   kwargs: policy_flags)

docdir = get_option('datadir') / 'doc/tileflow'
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: docdir)
install_subdir('../docs', install_dir: docdir)
install_subdir('../examples', install_dir: docdir)
