// HIP's attribute keywords, so that device code compiles without HIP's headers.
#pragma clang system_header
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

// On AMD GPUs the second bound is the least number of wavefronts for each SIMD. There is no third.
#define __launch_bounds_1(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __launch_bounds_2(threads, waves) \
    __launch_bounds_1(threads) __attribute__((amdgpu_waves_per_eu(waves)))
#define __launch_bounds_3(...) _Pragma("GCC error \"__launch_bounds__ takes one or two arguments\"")
#define __launch_bounds_n(a, b, c, n, ...) __launch_bounds_##n
#define __launch_bounds__(...) __launch_bounds_n(__VA_ARGS__, 3, 2, 1, )(__VA_ARGS__)
