/* The host: the BLAS, LAPACK or ScaLAPACK that a call would have reached without tileflow. */
#ifndef TFL_COMPAT_INTERPOSER_HOST_H
#define TFL_COMPAT_INTERPOSER_HOST_H

#include <stdint.h>

typedef void tfl_function(void);

struct tfl_address_range {
    uintptr_t start, size;
};

static inline bool tfl_contains_address(struct tfl_address_range range, uintptr_t address)
{
    return address - range.start < range.size;
}

/* The BLAS that a host runs on. All but Netlib's reference are taken to be optimized. */
enum tfl_host_kind : uint8_t {
    TFL_SERIAL_HOST,   /* it exports no thread count */
    TFL_THREADED_HOST, /* such as OpenBLAS */
    TFL_MKL_HOST,
    TFL_REFERENCE_HOST
};

/* What one symbol resolves to for the calls from one shared object. */
struct tfl_host {
    struct tfl_address_range caller_range;
    /* Set if the host is outside the global scope, and so belongs to this caller alone. */
    const char *caller_path;
    tfl_function *routine; /* nullptr if no other library defines the symbol */
    void *library;         /* the dlopen handle that keeps `routine` loaded, or RTLD_DEFAULT */
    enum tfl_host_kind kind;
    bool is_ilp64;
    bool is_caller_internal; /* the caller is itself a BLAS, LAPACK or ScaLAPACK */
    /* Each of these may be nullptr. */
    int (*get_thread_count)(void);
    int (*is_in_parallel_region)(void);
    tfl_function *xerbla;
};

/* Searches the global scope after this library, then the dependencies of the object that contains
 * `caller`, then every loaded object. */
struct tfl_host tfl_find_host(const char *symbol, uintptr_t caller);

/* False if the object that `host` was found for has been unloaded, and `caller` lies in another
 * one at the same address. host->caller_path must be set. */
bool tfl_is_same_caller(const struct tfl_host *host, uintptr_t caller);

/* Looks `symbol` up in two dlopen handles in turn. Either may be RTLD_DEFAULT. */
tfl_function *tfl_find_function(void *first_scope, void *second_scope, const char *symbol);

#endif
