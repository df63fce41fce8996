/* What BLIS's micro-kernels expect of packed operands. */
#include "codelets/kernels/kernels.h"
#include "runtime/base/arena.h"
#include "runtime/base/memory.h"

#include <blis.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void test_memory_after_workspace_is_readable(void **)
{
    constexpr size_t overread_bytes = 128;
    for (size_t margin = 0; margin <= 512; margin += 64) {
        struct tfl_arena arena = {};
        /* The second allocation ends near the end of the first one's block, or starts a block. */
        size_t sizes[] = {TFL_HUGE_PAGE_BYTES - 256 - margin, 256, TFL_HUGE_PAGE_BYTES - margin};
        for (int i = 0; i < 3; i++) {
            char *end = (char *)tfl_arena_allocate(&arena, sizes[i]) + sizes[i];
            char *block = (char *)arena.blocks;
            assert_true(end > block && end + overread_bytes <= block + malloc_usable_size(block));
        }
        tfl_arena_release(&arena);
    }
}

static void fail_if_called(void)
{
    fail_msg("a micro-kernel with PACKNR != NR got micropanels of width NR");
}

static void install_padded_kernel(void)
{
    bli_init();
    cntx_t *context = tfl_get_blis_context(TFL_ISA_BASELINE);
    ((blksz_t *)bli_cntx_get_blksz(BLIS_NR, context))->e[BLIS_DOUBLE] *= 2;
    void_fp kernel = __extension__(void_fp) fail_if_called;
#if TFL_BLIS_MAJOR >= 1
    bli_cntx_set_ukr_dt(kernel, BLIS_DOUBLE, BLIS_GEMM_UKR, context);
#else
    bli_cntx_get_l3_nat_ukrs(BLIS_GEMM_UKR, context)->ptr[BLIS_DOUBLE] = kernel;
#endif
}

static void test_kernel_with_padded_micropanels_is_replaced(void **)
{
    enum { N = 48 };
    static double a[N * N], c[N * N], packed[2][2 * N * N];
    install_padded_kernel();
    for (int i = 0; i < N * N; i++)
        a[i] = i % 7 - 3;
    struct tfl_view a_view = {.base = (char *)a, .rows = N, .cols = N, .ld = N, .type = TFL_D};
    struct tfl_view c_view = a_view;
    c_view.base = (char *)c;
    for (int for_rows = 0; for_rows < 2; for_rows++)
        tfl_kernels(TFL_ISA_BASELINE, TFL_D)
            ->pack(packed[for_rows], tfl_packing(TFL_ISA_BASELINE, TFL_D, for_rows), tfl_real(1),
                   &a_view);

    tfl_multiply_packed(TFL_ISA_BASELINE, N, packed[1], packed[0], tfl_real(0), &c_view, 1,
                        tfl_get_thread_workspace());

    for (int i = 0; i < N * N; i++) {
        double expected = 0;
        for (int k = 0; k < N; k++)
            expected += a[i % N + k * N] * a[i / N + k * N];
        assert_true(c[i] == expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_memory_after_workspace_is_readable),
        cmocka_unit_test(test_kernel_with_padded_micropanels_is_replaced)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
