// The little of MPI that we use. Its library is loaded only under a launcher, so nothing else needs it installed.
//
// An error inside MPI, such as a lost rank, ends the whole job: that is the standard's default, and is left as it is.
#ifndef FB_RUNTIME_RANKS_MPI_H
#define FB_RUNTIME_RANKS_MPI_H

#include "runtime/error.h"

typedef uintptr_t FbRequestHandle;

// The number of ranks that a launcher's variables promise, or 0 if there are none or $FLOATYBOAT_MPI is `off`.
int fb_mpi_launched(void);

// Open MPI gives each rank a pseudo-terminal, even where what it prints goes to a file.
bool fb_mpi_fakes_terminal(void);

// All other calls must come from the thread that made this one.
bool fb_mpi_start(int *rank, int *count, FbError *error);
void fb_mpi_end(void);

FbRequestHandle fb_mpi_send(const void *data, int bytes, int peer, int tag);
FbRequestHandle fb_mpi_receive(void *data, int bytes, int peer, int tag); // the message may be shorter
bool fb_mpi_is_done(FbRequestHandle *request);                            // after which it must not be asked again
void fb_mpi_cancel(FbRequestHandle *receive);
void fb_mpi_forget(FbRequestHandle *send);

// Totals each count over the ranks of this machine.
void fb_mpi_sum_nearby(const int *counts, int *totals, int length);

#endif
