#include "compat/interposer/host.h"

#include "runtime/base/cleanup.h"

#include <dlfcn.h>
#include <link.h>

/* ---- Loaded objects ---- */

/* Selects the object that contains `address`, or if that is 0, the one after `skip_count` others.
 */
struct object_query {
    uintptr_t address;
    int skip_count;
    struct tfl_address_range range;
    char *path;
};

static int match_object(struct dl_phdr_info *object, size_t, void *argument)
{
    struct object_query *query = argument;
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD)
            continue;
        start = start < segment->p_vaddr ? start : segment->p_vaddr;
        end = segment->p_vaddr + segment->p_memsz;
    }
    struct tfl_address_range range = {object->dlpi_addr + start, end - start};
    if (query->address ? !tfl_contains_address(range, query->address) : query->skip_count-- > 0)
        return 0;
    query->range = range;
    query->path = strdup(object->dlpi_name);
    return 1;
}

/* Returns a new handle on the selected object, or nullptr. dlopen could deadlock inside the
 * iteration, so it comes after it. */
static void *open_object(struct object_query *query)
{
    dl_iterate_phdr(match_object, query);
    TFL_AUTO_FREE char *path = tfl_take_pointer(&query->path);
    return path ? dlopen(*path ? path : nullptr, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

static void close_object(void **handle)
{
    if (*handle)
        dlclose(*handle);
}

/* Takes no lock, since every call from a plug-in pays for it. Returns nullptr for code outside
 * every object, and for all code with a C library that cannot do that. */
static const char *get_object_path([[maybe_unused]] uintptr_t address)
{
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object object;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is a return address. */
    if (_dl_find_object((void *)address, &object) == 0)
        return object.dlfo_link_map->l_name;
#endif
    return nullptr;
}

bool tfl_is_same_caller(const struct tfl_host *host, uintptr_t caller)
{
    const char *path = get_object_path(caller);
    return path && strcmp(path, host->caller_path) == 0;
}

/* ---- Symbols ---- */

tfl_function *tfl_find_function(void *first_scope, void *second_scope, const char *symbol)
{
    void *address = dlsym(first_scope, symbol);
    address = address ? address : dlsym(second_scope, symbol);
    /* The program's next dlerror must not report this lookup. */
    (void)dlerror();
    return __extension__(tfl_function *) address;
}

/* Returns nullptr in place of this library's own definition. */
static tfl_function *find_other_definition(void *scope, const char *symbol)
{
    struct object_query self = {.address = (uintptr_t)find_other_definition};
    dl_iterate_phdr(match_object, &self);
    free(self.path);
    tfl_function *routine = scope ? tfl_find_function(scope, scope, symbol) : nullptr;
    return tfl_contains_address(self.range, (uintptr_t)routine) ? nullptr : routine;
}

/* The last search serves callers that link no host: JIT code, libffi, and tail calls. */
static tfl_function *find_routine(void *caller_object, const char *symbol)
{
    tfl_function *routine = find_other_definition(RTLD_NEXT, symbol);
    routine = routine ? routine : find_other_definition(caller_object, symbol);
    for (int index = 1; !routine; index++) {
        struct object_query query = {.skip_count = index};
        [[gnu::cleanup(close_object)]] void *object = open_object(&query);
        if (query.range.size == 0)
            break;
        routine = find_other_definition(object, symbol);
    }
    return routine;
}

/* ---- Properties of the host ---- */

/* N is 1 as a 32-bit integer, and negative as a 64-bit one, for which IDAMAX returns 0. */
static bool has_64_bit_integers(void *library)
{
    typedef int idamax_function(const int64_t *n, const double *x, const int64_t *incx);
    auto idamax = (idamax_function *)tfl_find_function(library, RTLD_DEFAULT, "idamax_");
    return idamax && idamax(&(int64_t){1 - (INT64_C(1) << 32)}, &(double){1}, &(int64_t){1}) == 0;
}

static tfl_function *find_thread_count_getter(void *library)
{
    static const char *const symbols[] = {"openblas_get_num_threads", "MKL_Get_Max_Threads",
                                          "flexiblas_get_num_threads",
                                          "bli_thread_get_num_threads"};
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        tfl_function *getter = tfl_find_function(library, RTLD_DEFAULT, symbols[i]);
        if (getter)
            return getter;
    }
    /* Not in the global scope, where it may be the program's OpenMP runtime. */
    return tfl_find_function(library, library, "omp_get_max_threads");
}

static enum tfl_host_kind classify_host(const struct tfl_host *host)
{
    if (tfl_find_function(host->library, host->library, "MKL_Get_Max_Threads"))
        return TFL_MKL_HOST;
    if (host->get_thread_count)
        return TFL_THREADED_HOST;
    /* This variable belongs to Netlib's CBLAS, which some threaded libraries also contain. */
    return tfl_find_function(host->library, host->library, "RowMajorStrg") ? TFL_REFERENCE_HOST
                                                                           : TFL_SERIAL_HOST;
}

struct tfl_host tfl_find_host(const char *symbol, uintptr_t caller)
{
    /* Code outside every object is told apart by its page. */
    constexpr uintptr_t page_size = 4096;
    struct object_query query = {.address = caller, .range = {caller & -page_size, page_size}};
    [[gnu::cleanup(close_object)]] void *caller_object = open_object(&query);
    struct tfl_host host = {.caller_range = query.range,
                            .routine = find_routine(caller_object, symbol)};
    if (host.routine)
        host.library = open_object(&(struct object_query){.address = (uintptr_t)host.routine});
    host.xerbla = tfl_find_function(RTLD_DEFAULT, host.library, "xerbla_");
    if (!host.routine)
        return host;

    const char *caller_path = get_object_path(caller);
    if (caller_path && !tfl_contains_address(query.range, (uintptr_t)host.routine) &&
        !find_other_definition(RTLD_NEXT, symbol))
        host.caller_path = strdup(caller_path);
    host.is_ilp64 = has_64_bit_integers(host.library);
    host.get_thread_count = (int (*)(void))find_thread_count_getter(host.library);
    host.is_in_parallel_region =
        (int (*)(void))tfl_find_function(RTLD_DEFAULT, host.library, "omp_in_parallel");
    host.kind = classify_host(&host);
    tfl_function *ilaenv = tfl_find_function(caller_object, caller_object, "ilaenv_");
    host.is_caller_internal = tfl_contains_address(query.range, (uintptr_t)host.routine) ||
                              tfl_contains_address(query.range, (uintptr_t)ilaenv);
    return host;
}
