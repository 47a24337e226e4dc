// Each takes matrices of n by n, and runs in groups of 16 by 16.
#define KERNEL(name) kernel void name(global const float *a, global const float *b, global float *c, uint n)

KERNEL(multiply) {
    uint column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (uint k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

KERNEL(tiled) {
    local float left[16][16], right[16][16];
    uint column = get_global_id(0), row = get_global_id(1), x = column % 16, y = row % 16;
    float sum = 0;
    for (uint start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

KERNEL(add) {
    uint at = get_global_id(1) * n + get_global_id(0);
    c[at] = a[at] + b[at];
}
