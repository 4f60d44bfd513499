// CUB's sum and inclusive scan of doubles, for ctypes. Each function that gives an int gives CUDA's status.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

namespace {

double *x, *result;
void *scratch;
size_t scratch_bytes;
int count;
bool is_scan;

// With no scratch, CUB only says how much it needs.
cudaError_t start() {
    return is_scan ? cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, x, result, count)
                   : cub::DeviceReduce::Sum(scratch, scratch_bytes, x, result, count);
}

size_t result_bytes() { return sizeof(double) * (is_scan ? count : 1); }

} // namespace

extern "C" int cub_prepare(const double *values, int length, int scans) {
    count = length;
    is_scan = scans;
    cudaError_t status = cudaMalloc(&x, sizeof(double) * count);
    if (!status) status = cudaMalloc(&result, result_bytes());
    if (!status) status = cudaMemcpy(x, values, sizeof(double) * count, cudaMemcpyHostToDevice);
    if (!status) status = start();
    return status ? status : cudaMalloc(&scratch, scratch_bytes);
}

extern "C" int cub_run() {
    cudaError_t status = start();
    return status ? status : cudaDeviceSynchronize();
}

extern "C" int cub_finish(double *to) {
    cudaError_t status = cudaMemcpy(to, result, result_bytes(), cudaMemcpyDeviceToHost);
    cudaFree(x);
    cudaFree(result);
    cudaFree(scratch);
    scratch = nullptr;
    return status;
}

extern "C" const char *cub_message(int status) { return cudaGetErrorString(cudaError_t(status)); }
