/* Under mpirun: runs the cases that are named, or else all that are not on demand. */
#include "cases.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    rank_case *run;
    bool on_demand;
} cases[] = {
    {"small", small_operations_hold, false},
    {"large", large_operations_hold, false},
    {"cholesky", cholesky_holds, false},
    {"qr", qr_holds, false},
    {"subcommunicators", subcommunicators_work, false},
    {"same-bits", schedules_keep_the_bits, false},
    {"hard-cases", hard_cases_hold, false},
    {"two-queues", queues_interleave, false},
    {"broadcasts", broadcasts_send_what_they_should, false},
    {"differences", differences_are_refused, false},
    {"reductions", check_reduction_counts, false},
    {"no-memory", lack_of_memory_reaches_all, false},
    {"soak", delays_keep_the_bits, true},
    {"large-solves", check_large_solves, true},
    {"huge", huge_message_arrives, true},
};

static bool is_named(const char *name, char **names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    stage_comm = MPI_COMM_WORLD;
    int ran = 0, failures = 0;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        if (argc > 1 ? !is_named(cases[i].name, argv + 1) : cases[i].on_demand)
            continue;
        double start = MPI_Wtime();
        bool passed = cases[i].run();
        ran++;
        failures += !passed;
        if (stage_rank() == 0)
            (void)fprintf(stderr, "%s: %s (%.1f s)\n", cases[i].name, passed ? "ok" : "FAILED",
                          MPI_Wtime() - start);
    }
    MPI_Finalize();
    return failures > 0 || ran < argc - 1;
}
