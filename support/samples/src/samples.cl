__attribute__((used, visibility("protected"))) global uint counter = 41;
__attribute__((used, visibility("protected"))) constant uint block_size = 256;

kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void iota(global uint *values) { values[get_global_id(0)] = get_global_id(0); }

kernel void nothing(void) {}
