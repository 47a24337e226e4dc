extern "C" __global__ void plain(float, const float *) {}

__global__ void fill(int *) {}
__global__ void fill(float *) {}

namespace blas {
template <class T, int N> __global__ void scale(T *) {}
static __global__ void hidden(long) {}
}
