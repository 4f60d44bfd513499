// The peers that are not Python: oneTBB's deterministic sum, and plain loops that find the machine's limits.
#include <cstdint>
#include <cstring>
#include <functional>
#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>
#include <tbb/task_arena.h>

#ifdef __AVX512F__
using Vector = double __attribute__((vector_size(64)));
#elif defined(__AVX__)
using Vector = double __attribute__((vector_size(32)));
#else
using Vector = double __attribute__((vector_size(16)));
#endif

namespace {

constexpr int LANES = sizeof(Vector) / sizeof(double), CHAINS = 12, STREAMS = 4;

Vector load(const double *from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

double total_of(const Vector *vectors, int count) {
    double total = 0;
    for (int i = 0; i < count * LANES; i++) total += vectors[i / LANES][i % LANES];
    return total;
}

// Eight vector accumulators, in a fixed order, so that the whole stays deterministic.
double sum_block(const double *x, int64_t count) {
    Vector totals[8] = {};
    int64_t i = 0;
    for (; i + 8 * LANES <= count; i += 8 * LANES)
        for (int k = 0; k < 8; k++) totals[k] += load(x + i + k * LANES);
    double total = total_of(totals, 8);
    for (; i < count; i++) total += x[i];
    return total;
}

} // namespace

extern "C" {

double tbb_sum(const double *x, int64_t count, int64_t grain, int workers) {
    static tbb::task_arena arena(workers);
    return arena.execute([&] {
        return tbb::parallel_deterministic_reduce(
            tbb::blocked_range<int64_t>(0, count, grain), 0.0,
            [&](const auto &range, double total) { return total + sum_block(x + range.begin(), range.size()); },
            std::plus<>());
    });
}

// Reads all but the last few of `count` doubles, `times` over.
double read_all(const double *x, int64_t count, int times, int workers) {
    double total = 0;
    int64_t length = count / workers / STREAMS / (2 * LANES) * (2 * LANES);
#pragma omp parallel for num_threads(workers) reduction(+ : total)
    for (int worker = 0; worker < workers; worker++) {
        Vector totals[2 * STREAMS] = {};
        for (int time = 0; time < times; time++)
            for (int64_t i = 0; i < length; i += 2 * LANES)
                for (int k = 0; k < 2 * STREAMS; k++)
                    totals[k] += load(x + (worker * STREAMS + k / 2) * length + i + k % 2 * LANES);
        total += total_of(totals, 2 * STREAMS);
    }
    return total;
}

// Does about `flops` operations on doubles, as independent multiply-adds in registers.
double multiply_add(double flops, double factor, int workers) {
    double total = 0;
    auto steps = static_cast<int64_t>(flops / (2.0 * LANES * CHAINS * workers));
#pragma omp parallel for num_threads(workers) reduction(+ : total)
    for (int worker = 0; worker < workers; worker++) {
        Vector chains[CHAINS];
        for (int k = 0; k < CHAINS; k++) chains[k] = Vector{} + (k + 2.0);
        for (int64_t i = 0; i < steps; i++)
            for (Vector &chain : chains) chain = chain * factor + factor;
        total += total_of(chains, CHAINS);
    }
    return total;
}
}
