// Usage: allreduce FILE OFFSET COUNT
//
// The usual sum on MPI, of COUNT doubles at OFFSET in FILE: each rank adds its share, and MPI_Allreduce adds those. It
// is timed as `floatyboat bench` is: after a warm-up, from a barrier to the slowest rank's end, for half a second.
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { TOTALS = 32, LEAST_RUNS = 5, MOST_RUNS = 200000 };

// The totals are independent, so the compiler keeps them in several vectors without leave to reorder.
static double local_sum(const double *x, int64_t count) {
    double totals[TOTALS] = {0}, total = 0;
    int64_t i = 0;
    for (; i + TOTALS <= count; i += TOTALS)
        for (int k = 0; k < TOTALS; k++) totals[k] += x[i + k];
    for (; i < count; i++) total += x[i];
    for (int k = 0; k < TOTALS; k++) total += totals[k];
    return total;
}

static double timed_sum(const double *share, int64_t count, double *total) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime(), own = local_sum(share, count);
    MPI_Allreduce(&own, total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start, longest = 0;
    MPI_Allreduce(&seconds, &longest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return longest;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_seconds(const double *share, int64_t count, double *total) {
    static double samples[MOST_RUNS];
    int runs = 0;
    double spent = 0;
    while (spent < 0.1) spent += timed_sum(share, count, total);
    for (spent = 0; runs < LEAST_RUNS || (runs < MOST_RUNS && spent < 0.5); runs++) {
        samples[runs] = timed_sum(share, count, total);
        spent += samples[runs];
    }
    qsort(samples, (size_t)runs, sizeof *samples, ascending);
    return (samples[(runs - 1) / 2] + samples[runs / 2]) / 2;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: allreduce FILE OFFSET COUNT\n", stderr);
        return 2;
    }
    int64_t offset = strtoll(argv[2], NULL, 10), count = strtoll(argv[3], NULL, 10);
    int file = open(argv[1], O_RDONLY);
    size_t size = (size_t)offset + (size_t)count * sizeof(double);
    const char *bytes = file < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) {
        perror(argv[1]);
        return 1;
    }

    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int64_t begin = count * rank / ranks, end = count * (rank + 1) / ranks;
    double total = 0, seconds = median_seconds((const double *)(bytes + offset) + begin, end - begin, &total);
    if (rank == 0) printf("{\"seconds\": %.9g, \"sum\": %.17g}\n", seconds, total);
    MPI_Finalize();
    return 0;
}
