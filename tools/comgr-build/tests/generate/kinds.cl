typedef float real;
struct Pair { int a, b; };
typedef struct { double mass; float3 position; } Body;

kernel void saxpy(float a, global const float *x, global float *y, uint n) {}

kernel void pointers(constant uchar3 *table, global long *restrict unused, local int *scratch,
                     global volatile unsigned *counter) {}

kernel void images(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {}

kernel void untyped(real scale, global const void *bytes, Body body) {}

kernel void given(struct Pair pair, global struct Pair *pairs) {}

// Names that Rust or the generated code has a use for.
kernel void load(int in, int in_, int queue, int None) {}
kernel void match() {}
