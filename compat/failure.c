#include "compat/failure.h"

#include "runtime/base/error.h"
#include "runtime/base/view.h"
#include "runtime/graph/queue.h"
#include "runtime/machine/address_space.h"
#include "runtime/machine/topology.h"
#include "tileflow_mpi.h"

#include <stdio.h>
#include <stdlib.h>

/* Bounds the width of the panels that all open steps pack or receive together. */
constexpr int64_t MAX_PANEL_WIDTH = 2048;
/* The arenas of the open steps, and the calling thread's workspace. */
constexpr int64_t FIXED_BYTES = 24 << 20;
/* Matrices with fewer elements in all start no worker. */
constexpr int64_t MIN_PARALLEL_ELEMENTS = INT64_C(96) * 96;
/* The address space of a new thread's stack, malloc arena and workspace. */
constexpr int64_t THREAD_BYTES = 80 << 20;

static int64_t count_local_elements(const tfl_matrix *matrix)
{
    return tfl_matrix_local_rows(matrix) * tfl_matrix_local_cols(matrix);
}

tfl_status tfl_probe_workspace(const tfl_queue *queue, int matrix_count,
                               tfl_matrix *const matrices[], const tfl_matrix *copied)
{
    int64_t operand_elements = 0, elements = copied ? count_local_elements(copied) : 0;
    for (int i = 0; i < matrix_count; i++) {
        int64_t rows = tfl_matrix_rows(matrices[i]), cols = tfl_matrix_cols(matrices[i]);
        int64_t edge = tfl_matrix_local_rows(matrices[i]) + tfl_matrix_local_cols(matrices[i]);
        operand_elements += count_local_elements(matrices[i]);
        elements += edge * tfl_min(tfl_min(rows, cols), MAX_PANEL_WIDTH);
    }
    int64_t bytes = elements * tfl_type_size(tfl_matrix_type(matrices[0])) + FIXED_BYTES;
    struct tfl_reservation reservation;
    TFL_TRY(tfl_reserve_address_space((size_t)bytes, &reservation));
    tfl_release_address_space(&reservation);
    bool is_limited = reservation.start != nullptr;
    if (!is_limited || operand_elements < MIN_PARALLEL_ELEMENTS)
        return TFL_OK;
    /* An earlier call may have run without the workers, or they may have exited since. */
    bytes += THREAD_BYTES * tfl_get_worker_count(queue->options.workers);
    TFL_TRY(tfl_reserve_address_space((size_t)bytes, &reservation));
    tfl_release_address_space(&reservation);
    return TFL_OK;
}

void tfl_abort_routine(const char *symbol, tfl_status status)
{
    (void)fprintf(stderr, "tileflow: cannot run %s: %s: %s\n", symbol, tfl_status_text(status),
                  tfl_last_error());
    abort();
}
