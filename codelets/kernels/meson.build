# BLIS is linked statically, in its serial flavour: its shared library has no look-up of kernels
# by instruction set, and would bring its own dgemm_ into the host program.
blis_dirs = get_option('blis_dirs')
blis_package = dependency('blis', method: 'pkg-config', required: false)
if blis_package.found() and not blis_package.get_variable('libdir').startswith('/usr/lib')
    blis_dirs += blis_package.get_variable('libdir')
endif
blis_args = []
foreach folder : blis_dirs
    blis_args += ['-isystem' + folder / '../include/blis']
endforeach
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
blis = cc.find_library('blis', static: true, dirs: blis_dirs + ['/usr/lib' / multiarch / 'blis-serial'])
blis_probe = blis_args + ['-D_GNU_SOURCE']
blis_is_1 = cc.has_header_symbol('blis.h', 'bli_cntx_get_ukr_dt', args: blis_probe)
blis_is_2 = (cc.has_header_symbol('blis.h', 'bli_gks_lookup_id', args: blis_probe)
             and not cc.has_header_symbol('blis.h', 'bli_gks_lookup_nat_cntx', args: blis_probe))
library_deps += [blis, declare_dependency(
    compile_args: blis_args + ['-DTFL_BLIS_MAJOR=@0@'.format(blis_is_2 ? 2 : blis_is_1.to_int())])]
library_sources += files('cache_blocks.c', 'packed.c', 'tables.c')

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
    instruction_sets += {
        'avx2': ['-mavx2', '-mfma', '-mprfchw'],
        'avx512': ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mfma',
                   '-mprfchw', '-mprefer-vector-width=512'],
    }
endif
# Complex division and square roots are guarded in the kernels, so the compiler need not.
kernel_args = cc.get_supported_arguments('-ffp-contract=fast', '-fcx-limited-range',
                                         '-fno-math-errno', '-fopenmp-simd', '-Wno-psabi')

kernel_objects = []
foreach isa, isa_args : instruction_sets
    foreach type : ['z', 'c', 'd', 's']
        foreach prefix, source : {'': 'instance.c', 'givens_': 'givens/instance.c'}
            name = '@0@@1@_@2@'.format(prefix, isa, type)
            instance = static_library(
                name, source,
                c_args: kernel_args + isa_args + [
                    '-DTABLE=tfl_' + name,
                    '-DDOUBLE_PRECISION=@0@'.format((type in ['d', 'z']).to_int()),
                    '-DCOMPLEX_NUMBERS=@0@'.format((type in ['c', 'z']).to_int())],
                include_directories: includes, gnu_symbol_visibility: 'hidden', pic: true)
            kernel_objects += instance.extract_all_objects(recursive: false)
        endforeach
    endforeach
endforeach
