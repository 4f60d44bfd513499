// Loads MPI. Its libraries come in two families, each with a stable binary interface: Open MPI's, whose handles are
// addresses of its symbols, and MPICH's, whose handles are fixed numbers. Intel MPI, MVAPICH and Cray's are of the
// second. Either kind of handle fits a register, so one set of declarations serves both, and building needs no header.
#include "runtime/ranks/mpi.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef uintptr_t Handle;

#define FUNCTIONS(X)                                                                                                   \
    X(Init_thread, (int *argc, char ***argv, int wanted, int *given))                                                  \
    X(Finalize, (void))                                                                                                \
    X(Comm_rank, (Handle group, int *rank))                                                                            \
    X(Comm_size, (Handle group, int *count))                                                                           \
    X(Comm_split_type, (Handle group, int kind, int key, Handle info, Handle *part))                                   \
    X(Comm_free, (Handle * group))                                                                                     \
    X(Allreduce, (const void *from, void *to, int count, Handle type, Handle operation, Handle group))                 \
    X(Isend, (const void *data, int count, Handle type, int peer, int tag, Handle group, Handle *request))             \
    X(Irecv, (void *data, int count, Handle type, int peer, int tag, Handle group, Handle *request))                   \
    X(Test, (Handle * request, int *is_done, Handle status))                                                           \
    X(Wait, (Handle * request, Handle status))                                                                         \
    X(Cancel, (Handle * request))                                                                                      \
    X(Request_free, (Handle * request))

typedef struct {
    Handle world, byte, integer, sum, no_info, no_status;
    int shared;
} Constants;

enum { THREAD_FUNNELED = 1 };

static const Constants MPICH = {0x44000000, 0x4c00010d, 0x4c000405, 0x58000003, 0x1c000000, 1, 1};

static struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define MEMBER(name, parameters) int(*name) parameters;
    FUNCTIONS(MEMBER)
#undef MEMBER
    Constants is;
} mpi;

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    long number = text ? strtol(text, NULL, 10) : 0;
    return number > 0 && number < INT_MAX ? (int)number : 0;
}

// A batch script has Slurm's other variables too, but only srun sets a step's.
int fb_mpi_launched(void) {
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    const char *choice = getenv("FLOATYBOAT_MPI");
    if (choice && strcmp(choice, "off") == 0) return 0;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (number_in(sizes[i])) return number_in(sizes[i]);
    return 0;
}

bool fb_mpi_fakes_terminal(void) { return number_in("OMPI_COMM_WORLD_SIZE") > 0; }

// Open MPI's own plug-ins look for its symbols among the global ones.
static void *open_library(FbError *error) {
    static const char *const names[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12"};
    enum { NAMES = sizeof names / sizeof *names, FLAGS = RTLD_NOW | RTLD_GLOBAL };
    const char *choice = getenv("FLOATYBOAT_MPI");
    bool is_named = choice && *choice, is_open_mpi = number_in("OMPI_COMM_WORLD_SIZE");
    int first = !is_open_mpi && number_in("PMI_SIZE");
    void *library = is_named ? dlopen(choice, FLAGS) : NULL;
    for (int i = 0; !is_named && !library && i < (is_open_mpi ? 1 : NAMES); i++)
        library = dlopen(names[(first + i) % NAMES], FLAGS);
    if (library) return library;
    fb_error(error, FB_USAGE, "this is one of %d ranks, but MPI cannot be loaded: %s", fb_mpi_launched(), dlerror());
    fb_error_note(error, "help: install Open MPI or MPICH, or set FLOATYBOAT_MPI to the path of its library; "
                         "FLOATYBOAT_MPI=off lets each process run by itself");
    return NULL;
}

static bool find_function(void *library, const char *name, void *function, FbError *error) {
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address || fb_error(error, FB_USAGE, "the library that was loaded as MPI has no %s", name);
}

static bool load(FbError *error) {
    void *library = open_library(error);
    if (!library) return false;
#define FIND(name, parameters)                                                                                         \
    if (!find_function(library, "MPI_" #name, (void *)&mpi.name, error)) return false;
    FUNCTIONS(FIND)
#undef FIND
    mpi.is = (Constants){.world = (Handle)dlsym(library, "ompi_mpi_comm_world"),
                         .byte = (Handle)dlsym(library, "ompi_mpi_byte"),
                         .integer = (Handle)dlsym(library, "ompi_mpi_int"),
                         .sum = (Handle)dlsym(library, "ompi_mpi_op_sum"),
                         .no_info = (Handle)dlsym(library, "ompi_mpi_info_null")};
    if (mpi.is.world) return true;
    mpi.is = MPICH;
    return dlsym(library, "MPIR_Dup_fn") ||
           fb_error(error, FB_USAGE, "the MPI library has neither Open MPI's binary interface nor MPICH's");
}

bool fb_mpi_start(int *rank, int *count, FbError *error) {
    // UCX, which both families may use, logs among our results, and warns of each message that a failure left unread.
    setenv("UCX_LOG_FILE", "stderr", false);
    setenv("UCX_LOG_LEVEL", "error", false);
    if (!load(error)) return false;
    if (mpi.Init_thread(NULL, NULL, THREAD_FUNNELED, &(int){0}) != 0)
        return fb_error(error, FB_USAGE, "MPI could not start");
    mpi.Comm_rank(mpi.is.world, rank);
    mpi.Comm_size(mpi.is.world, count);
    if (*count > 1) return true;
    mpi.Finalize();
    fb_error(error, FB_USAGE, "the launcher started %d ranks, but MPI finds this one alone", fb_mpi_launched());
    return fb_error_note(error, "help: give srun --mpi=pmix, or set FLOATYBOAT_MPI to the launcher's own library; "
                                "FLOATYBOAT_MPI=off lets each process run by itself");
}

void fb_mpi_end(void) { mpi.Finalize(); }

FbRequestHandle fb_mpi_send(const void *data, int bytes, int peer, int tag) {
    Handle request = 0;
    mpi.Isend(data, bytes, mpi.is.byte, peer, tag, mpi.is.world, &request);
    return request;
}

FbRequestHandle fb_mpi_receive(void *data, int bytes, int peer, int tag) {
    Handle request = 0;
    mpi.Irecv(data, bytes, mpi.is.byte, peer, tag, mpi.is.world, &request);
    return request;
}

bool fb_mpi_is_done(FbRequestHandle *request) {
    int is_done = 0;
    mpi.Test(request, &is_done, mpi.is.no_status);
    return is_done;
}

void fb_mpi_cancel(FbRequestHandle *receive) {
    mpi.Cancel(receive);
    mpi.Wait(receive, mpi.is.no_status);
}

void fb_mpi_forget(FbRequestHandle *send) { mpi.Request_free(send); }

void fb_mpi_sum_nearby(const int *counts, int *totals, int length) {
    Handle nearby = 0;
    mpi.Comm_split_type(mpi.is.world, mpi.is.shared, 0, mpi.is.no_info, &nearby);
    mpi.Allreduce(counts, totals, length, mpi.is.integer, mpi.is.sum, nearby);
    mpi.Comm_free(&nearby);
}
