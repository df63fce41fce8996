/* Counts a test program's reductions, through MPI's profiling interface. */
#ifndef TESTS_SUPPORT_COLLECTIVE_COUNT_H
#define TESTS_SUPPORT_COLLECTIVE_COUNT_H

extern int collective_count;

#endif
