#include "runtime/base/stack.h"

#include "runtime/base/error.h"

#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

struct alternate_stack {
    char memory[2 * TFL_STACK_BYTES]; /* its first page is a guard */
    ucontext_t caller, callee;
    tfl_status (*function)(void *);
    void *argument;
    tfl_status status;
};

static thread_local struct {
    /* A frame in this range of the thread's own stack has TFL_STACK_BYTES below it. */
    uintptr_t min_frame, max_frame;
    struct alternate_stack *alternate;
} stack;

static pthread_key_t alternate_key;

static void free_alternate_stack(void *alternate)
{
    stack.alternate = nullptr;
    munmap(alternate, sizeof *stack.alternate);
}

[[gnu::constructor]] static void create_alternate_key(void)
{
    pthread_key_create(&alternate_key, free_alternate_stack);
}

/* For the main thread, pthread_getattr_np would parse /proc/self/maps. */
static void find_stack_range(uintptr_t frame)
{
    constexpr size_t max_main_stack_bytes = 1 << 30;
    struct rlimit limit = {};
    getrlimit(RLIMIT_STACK, &limit);
    uintptr_t top = getauxval(AT_EXECFN); /* the last string on the main thread's stack */
    size_t bytes = limit.rlim_cur < max_main_stack_bytes ? limit.rlim_cur : max_main_stack_bytes;
    pthread_attr_t attributes;
    if (top - frame >= bytes && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *bottom = nullptr;
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
        top = (uintptr_t)bottom + bytes;
    }
    stack.min_frame = top - bytes + TFL_STACK_BYTES;
    stack.max_frame = top;
}

/* A coroutine's stack is in neither range, and so counts as too small. */
bool tfl_has_enough_stack(void)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (!stack.max_frame)
        find_stack_range(frame);
    return (frame >= stack.min_frame && frame <= stack.max_frame) ||
           frame - (uintptr_t)stack.alternate < sizeof stack.alternate->memory;
}

bool tfl_reserve_stack(void)
{
    if (stack.alternate || tfl_has_enough_stack())
        return true;
    void *memory = mmap(nullptr, sizeof *stack.alternate, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    mprotect(memory, (size_t)getpagesize(), PROT_NONE);
    pthread_setspecific(alternate_key, memory);
    stack.alternate = memory;
    return true;
}

static void run_function(void)
{
    struct alternate_stack *alternate = stack.alternate;
    alternate->status = alternate->function(alternate->argument);
}

static tfl_status call_on_alternate_stack(tfl_status (*function)(void *), void *argument)
{
    struct alternate_stack *alternate = stack.alternate;
    alternate->function = function;
    alternate->argument = argument;
    getcontext(&alternate->callee);
    alternate->callee.uc_stack =
        (stack_t){.ss_sp = alternate->memory, .ss_size = sizeof alternate->memory};
    alternate->callee.uc_link = &alternate->caller;
    makecontext(&alternate->callee, run_function, 0);
    swapcontext(&alternate->caller, &alternate->callee);
    return alternate->status;
}

tfl_status tfl_call_with_enough_stack(tfl_status (*function)(void *), void *argument)
{
    if (tfl_has_enough_stack())
        return function(argument);
    if (!tfl_reserve_stack())
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for an alternate stack");
    return call_on_alternate_stack(function, argument);
}

tfl_status tfl_call_uninterrupted(tfl_status (*function)(void *), void *argument)
{
    int cancel_state;
    sigset_t all_signals, caller_signals;
    sigfillset(&all_signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_sigmask(SIG_SETMASK, &all_signals, &caller_signals);
    tfl_status status = tfl_call_with_enough_stack(function, argument);
    pthread_sigmask(SIG_SETMASK, &caller_signals, nullptr);
    pthread_setcancelstate(cancel_state, nullptr);
    return status;
}
