#include <hip/hip_runtime.h>

__global__ void sum(const float *x, float *total, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(total, x[i]);
}
