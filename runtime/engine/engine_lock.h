/* The engine's mutex. Its holder cannot be cancelled, and releases it if a signal handler jumps out
 * of the call. */
#ifndef TFL_RUNTIME_ENGINE_ENGINE_LOCK_H
#define TFL_RUNTIME_ENGINE_ENGINE_LOCK_H

#include "runtime/base/module.h"

#include <pthread.h>

/* It must be on the holder's stack: longjmp compares its address with the target frame. */
struct tfl_engine_lock {
    struct _pthread_cleanup_buffer cleanup;
    void (*on_jump)(void);
    int cancel_state;
};

/* Returns false if this thread holds the mutex already, that is, in a signal handler. A jump out of
 * the frame of `lock` calls `on_jump`, and then unlocks. */
[[nodiscard]] bool tfl_lock_engine(struct tfl_engine_lock *lock, void (*on_jump)(void));
void tfl_unlock_engine(struct tfl_engine_lock *lock);
TFL_MODULE_API bool tfl_holds_engine_lock(void);

/* For fork handlers, which share no frame. In a signal handler's fork, neither does anything. */
bool tfl_lock_engine_for_fork(void);
void tfl_unlock_engine_after_fork(void);

/* Takes the mutex, if it is free, for this thread's next tfl_lock_engine. */
TFL_MODULE_API bool tfl_try_reserve_engine(void);
/* Releases a reservation that has not been used. */
TFL_MODULE_API void tfl_cancel_engine_reservation(void);

#endif
