#include "compat/scalapack/blacs.h"

struct tfl_blacs_grid tfl_get_blacs_grid(const struct tfl_blacs *blacs, int context)
{
    struct tfl_blacs_grid grid = {.blacs = blacs, .context = context};
    blacs->get_grid_info(context, &grid.rows, &grid.cols, &grid.row, &grid.col);
    return grid;
}

/* The C interface would add the communicator to a table that is never freed. */
int tfl_get_blacs_communicator(const struct tfl_blacs_grid *grid)
{
    const int grid_communicator = 10;
    int handle = 0;
    grid->blacs->get_value(&grid->context, &grid_communicator, &handle);
    return handle;
}

static void allreduce_min(const struct tfl_blacs_grid *grid, const char *scope, int *values,
                          int count)
{
    constexpr int NO_OWNERS = -1;
    constexpr int ALL_PROCESSES = -1;
    if (count > 0)
        grid->blacs->reduce_min(grid->context, scope, " ", count, 1, values, count, nullptr,
                                nullptr, NO_OWNERS, ALL_PROCESSES, ALL_PROCESSES);
}

void tfl_blacs_allreduce_min(const struct tfl_blacs_grid *grid, int *values, int count)
{
    allreduce_min(grid, "All", values, count);
}

void tfl_blacs_allreduce_column_min(const struct tfl_blacs_grid *grid, int *value)
{
    allreduce_min(grid, "Column", value, 1);
}
