/* Preloaded into MPICH's ranks. MPICH polls without yielding, so with more ranks than cores each
 * message would wait for a time slice to end. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker);

unsigned ucp_worker_progress(void *worker)
{
    static typeof(ucp_worker_progress) *_Atomic progress;
    if (!progress)
        progress = __extension__(typeof(ucp_worker_progress) *)
            dlsym(dlopen("libucp.so.0", RTLD_LAZY), __func__);
    unsigned event_count = progress(worker);
    if (event_count == 0)
        sched_yield();
    return event_count;
}
