__global__ void add(int *sum, int *term, unsigned times) { *sum += *term * times; }
extern "C" __global__ void set(float *out, float value) { *out = value; }
