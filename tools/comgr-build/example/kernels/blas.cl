#include "range.h"

kernel void saxpy(float a, global const float *x, global float *y, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}

kernel void clip(global float *x, Range range, uint n) {
    size_t i = get_global_id(0);
    if (i < n) x[i] = clamp(x[i], range.low, range.high);
}
