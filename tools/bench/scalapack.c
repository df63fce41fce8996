#include "tools/bench/scalapack.h"

#include "runtime/base/error.h"
#include "tools/bench/lapack.h"

#include <dlfcn.h>

static const char system_library[] = "libscalapack-openmpi.so";

static const struct symbol routines[] = {{"gemm", offsetof(struct scalapack, gemm)},
                                         {"gemv", offsetof(struct scalapack, gemv)},
                                         {"trsm", offsetof(struct scalapack, trsm)},
                                         {"getrf", offsetof(struct scalapack, getrf)},
                                         {"getri", offsetof(struct scalapack, getri)},
                                         {"gesv", offsetof(struct scalapack, gesv)},
                                         {"potrf", offsetof(struct scalapack, potrf)},
                                         {"gels", offsetof(struct scalapack, gels)},
                                         {"getrs", offsetof(struct scalapack, getrs)},
                                         {"posv", offsetof(struct scalapack, posv)},
                                         {0}};

static struct blacs {
    void (*get)(const int *context, const int *what, int *value);
    void (*gridinit)(int *context, const char *order, const int *rows, const int *cols);
} blacs;

static const struct symbol blacs_routines[] = {
    {"get", offsetof(struct blacs, get)}, {"gridinit", offsetof(struct blacs, gridinit)}, {0}};

/* The BLAS goes first, so that ScaLAPACK binds to it and not to the system's BLAS and LAPACK. */
static tfl_status load_blas(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return TFL_FAIL(TFL_BAD_FILE, "%s", dlerror());
    void *gemm = dlsym(library, "dgemm_");
    if (!gemm || gemm != dlsym(RTLD_DEFAULT, "dgemm_"))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "ScaLAPACK would not get its dgemm_ from %s", path);
    return TFL_OK;
}

static tfl_status load_routines(const char *path, int scope, tfl_type type,
                                struct scalapack *scalapack)
{
    scalapack->zero = fortran_zero;
    scalapack->one = get_fortran_one(type);
    return load_symbols(path, scope, (const char *[]){"ps", "pd", "pc", "pz"}[type], routines,
                        scalapack);
}

tfl_status load_scalapack(const char *blas_path, const char *tileflow_path, tfl_type type,
                          struct scalapack *peer, struct scalapack *tileflow)
{
    *peer = (struct scalapack){.is_tileflow = false};
    *tileflow = (struct scalapack){.is_tileflow = true};
    TFL_TRY(load_blas(blas_path));
    TFL_TRY(load_routines(system_library, RTLD_GLOBAL, type, peer));
    TFL_TRY(load_symbols(system_library, RTLD_GLOBAL, "blacs_", blacs_routines, &blacs));
    return load_routines(tileflow_path, RTLD_LOCAL, type, tileflow);
}

void create_blacs_grid(struct scalapack *peer, struct scalapack *tileflow, int rows, int cols)
{
    const int no_context = -1, all_ranks = 0;
    blacs.get(&no_context, &all_ranks, &peer->context);
    blacs.gridinit(&peer->context, "Row", &rows, &cols);
    tileflow->context = peer->context;
    tileflow->grid_rows = peer->grid_rows = rows;
    tileflow->grid_cols = peer->grid_cols = cols;
}
