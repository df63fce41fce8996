/* Floating-point exceptions at the library's boundary. Vector lanes without data, sentinels and
 * scaling raise exceptions that say nothing about the result. So a call masks the caller's traps,
 * and leaves its flags as they were. The rounding and flush-to-zero modes stay in effect. */
#ifndef TFL_RUNTIME_BASE_FP_EXCEPTIONS_H
#define TFL_RUNTIME_BASE_FP_EXCEPTIONS_H

#include <fenv.h>
#include <stdint.h>

#ifdef __x86_64__

/* feholdexcept and fesetenv would take as long as an 8 x 8 product. These write a register only if
 * it has to change. */
struct tfl_fp_state {
    uint32_t mxcsr;
    uint16_t x87_control, x87_status;
};

constexpr uint32_t TFL_MXCSR_TRAP_MASKS = 0x1f80;
constexpr uint16_t TFL_X87_EXCEPTIONS = 0x3f; /* flags in the status, masks in the control word */

static inline struct tfl_fp_state tfl_hold_fp_exceptions(void)
{
    struct tfl_fp_state state;
    __asm__ volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
                     : "=m"(state.mxcsr), "=m"(state.x87_control),
                       "=m"(state.x87_status)::"memory");
    uint32_t mxcsr = state.mxcsr | TFL_MXCSR_TRAP_MASKS;
    uint16_t x87_control = state.x87_control | TFL_X87_EXCEPTIONS;
    if (mxcsr != state.mxcsr || x87_control != state.x87_control)
        __asm__ volatile("ldmxcsr %0; fldcw %1" ::"m"(mxcsr), "m"(x87_control) : "memory");
    return state;
}

static inline void tfl_restore_fp_exceptions(const struct tfl_fp_state *state)
{
    uint32_t mxcsr, restored_mxcsr = state->mxcsr;
    uint16_t x87_status;
    __asm__ volatile("stmxcsr %0; fnstsw %1" : "=m"(mxcsr), "=m"(x87_status)::"memory");
    if ((x87_status ^ state->x87_status) & TFL_X87_EXCEPTIONS) {
        /* The caller's x87 flags move to the MXCSR, where fetestexcept finds them too. */
        __asm__ volatile("fnclex");
        restored_mxcsr |= state->x87_status & TFL_X87_EXCEPTIONS;
    }
    if (mxcsr != restored_mxcsr)
        __asm__ volatile("ldmxcsr %0" ::"m"(restored_mxcsr));
    if (~state->x87_control & TFL_X87_EXCEPTIONS)
        __asm__ volatile("fldcw %0" ::"m"(state->x87_control));
}

static inline uint32_t tfl_hold_sse_exceptions(void)
{
    uint32_t mxcsr;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr)::"memory");
    uint32_t masked = mxcsr | TFL_MXCSR_TRAP_MASKS;
    if (masked != mxcsr)
        __asm__ volatile("ldmxcsr %0" ::"m"(masked) : "memory");
    return mxcsr;
}

/* Reading the register first would take longer. */
static inline void tfl_restore_sse_exceptions(const uint32_t *mxcsr)
{
    __asm__ volatile("ldmxcsr %0" ::"m"(*mxcsr) : "memory");
}

/* A cheaper TFL_HOLD_FP_EXCEPTIONS for code that only calls kernels: they use no long double. */
#define TFL_HOLD_KERNEL_FP_EXCEPTIONS()                                                            \
    [[gnu::cleanup(tfl_restore_sse_exceptions)]] const uint32_t tfl_caller_mxcsr =                 \
        tfl_hold_sse_exceptions()

#else

#define TFL_HOLD_KERNEL_FP_EXCEPTIONS() TFL_HOLD_FP_EXCEPTIONS()

struct tfl_fp_state {
    fenv_t environment;
};

static inline struct tfl_fp_state tfl_hold_fp_exceptions(void)
{
    struct tfl_fp_state state;
    feholdexcept(&state.environment);
    return state;
}

static inline void tfl_restore_fp_exceptions(const struct tfl_fp_state *state)
{
    fesetenv(&state->environment);
}

#endif

/* The first statement of every public function that computes. It holds until the return. */
#define TFL_HOLD_FP_EXCEPTIONS()                                                                   \
    [[gnu::cleanup(tfl_restore_fp_exceptions)]] const struct tfl_fp_state tfl_caller_fp_state =    \
        tfl_hold_fp_exceptions()

#endif
