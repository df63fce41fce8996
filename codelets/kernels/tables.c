#include "codelets/kernels/givens/givens_kernels.h"

/* The build names each instance's table PREFIX_ISA_TYPE. */
#define LIST_TYPES(prefix) prefix##_s, prefix##_d, prefix##_c, prefix##_z
#define LIST_ADDRESSES(prefix) {&prefix##_s, &prefix##_d, &prefix##_c, &prefix##_z}
#ifdef __x86_64__
#define FOR_EACH_ISA(list, prefix)                                                                 \
    list(prefix##_baseline), list(prefix##_avx2), list(prefix##_avx512)
#else
#define FOR_EACH_ISA(list, prefix) list(prefix##_baseline)
#endif

extern const struct tfl_kernels FOR_EACH_ISA(LIST_TYPES, tfl);
extern const struct tfl_givens_kernels FOR_EACH_ISA(LIST_TYPES, tfl_givens);

const struct tfl_kernels *tfl_kernels(enum tfl_isa isa, tfl_type type)
{
    static const struct tfl_kernels *const tables[][4] = {FOR_EACH_ISA(LIST_ADDRESSES, tfl)};
    return tables[isa][type];
}

const struct tfl_givens_kernels *tfl_get_givens_kernels(enum tfl_isa isa, tfl_type type)
{
    static const struct tfl_givens_kernels *const tables[][4] = {
        FOR_EACH_ISA(LIST_ADDRESSES, tfl_givens)};
    return tables[isa][type];
}
