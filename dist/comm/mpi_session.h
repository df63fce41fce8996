/* MPI's start and end, for a program that leaves them to tileflow. MPI_Finalize waits for all
 * ranks. So a rank that exits while the others go on must skip it, which makes the launcher end the
 * job. */
#ifndef TFL_DIST_COMM_MPI_SESSION_H
#define TFL_DIST_COMM_MPI_SESSION_H

#include "tileflow.h"

#include <mpi.h>

/* Does nothing if MPI is running. */
tfl_status tfl_start_mpi(void);
bool tfl_has_started_mpi(void);

/* Detects that one rank of a communicator exits with status 0 while others wait for it. */
struct tfl_exit_watch {
    struct tfl_exit_watch *next;
    MPI_Comm comm;
    int tag;                 /* that no other message on `comm` has */
    int64_t reduction_count; /* that this rank has started */
};

/* Only if tileflow has started MPI. */
void tfl_add_exit_watch(struct tfl_exit_watch *watch);
void tfl_remove_exit_watch(struct tfl_exit_watch *watch);
/* For a rank that has been waiting since `start_time` in its latest reduction. */
void tfl_poll_exit_watch(const struct tfl_exit_watch *watch, double start_time);

#endif
