#include "runtime/engine/engine_lock.h"

/* glibc exports these without declaring them. Unlike those of pthread_cleanup_push, their handlers
 * also run when longjmp or siglongjmp discards the frame. */
void push_cleanup_handler(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                          void *argument) __asm__("_pthread_cleanup_push");
void pop_cleanup_handler(struct _pthread_cleanup_buffer *buffer,
                         int should_run) __asm__("_pthread_cleanup_pop");

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static thread_local volatile enum : char { UNLOCKED, RESERVED, LOCKED, LOCKED_FOR_FORK } state;

static void release_mutex(void)
{
    state = UNLOCKED;
    pthread_mutex_unlock(&mutex);
}

static void handle_jump(void *argument)
{
    const struct tfl_engine_lock *lock = argument;
    if (state == LOCKED) {
        lock->on_jump();
        release_mutex();
    }
    pthread_setcancelstate(lock->cancel_state, nullptr);
}

bool tfl_holds_engine_lock(void)
{
    return state >= LOCKED;
}

bool tfl_lock_engine(struct tfl_engine_lock *lock, void (*on_jump)(void))
{
    if (tfl_holds_engine_lock())
        return false;
    lock->on_jump = on_jump;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &lock->cancel_state);
    push_cleanup_handler(&lock->cleanup, handle_jump, lock);
    if (state != RESERVED)
        pthread_mutex_lock(&mutex);
    state = LOCKED;
    return true;
}

void tfl_unlock_engine(struct tfl_engine_lock *lock)
{
    release_mutex();
    pop_cleanup_handler(&lock->cleanup, false);
    pthread_setcancelstate(lock->cancel_state, nullptr);
}

bool tfl_lock_engine_for_fork(void)
{
    if (state != UNLOCKED)
        return false;
    pthread_mutex_lock(&mutex);
    state = LOCKED_FOR_FORK;
    return true;
}

void tfl_unlock_engine_after_fork(void)
{
    if (state == LOCKED_FOR_FORK)
        release_mutex();
}

bool tfl_try_reserve_engine(void)
{
    if (pthread_mutex_trylock(&mutex) != 0)
        return false;
    state = RESERVED;
    return true;
}

void tfl_cancel_engine_reservation(void)
{
    if (state == RESERVED)
        release_mutex();
}
