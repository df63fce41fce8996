/* The cases of test_ranks. Each is collective, and gives all ranks one verdict. */
#ifndef TESTS_RANKS_CASES_H
#define TESTS_RANKS_CASES_H

#include "stage.h"

typedef bool rank_case(void);

/* operations.c */
rank_case small_operations_hold, large_operations_hold, subcommunicators_work;
rank_case schedules_keep_the_bits, delays_keep_the_bits;
/* special_cases.c */
rank_case hard_cases_hold, queues_interleave, broadcasts_send_what_they_should,
    huge_message_arrives;
/* cholesky.c */
rank_case cholesky_holds;
/* large_solve.c */
rank_case check_large_solves;
/* qr.c */
rank_case qr_holds;
/* reductions.c */
rank_case check_reduction_counts;
/* failures.c */
rank_case differences_are_refused, lack_of_memory_reaches_all;

/* Holds this rank's messages back for random times. A seed of 0 ends that. */
void delay_messages(uint64_t seed);

#endif
