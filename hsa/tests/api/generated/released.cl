// Version 0.1's comgr-build wrote released.rs and released.hsaco from this and released.hip, for
// gfx1030 and gfx1100. They stand for what users have committed, so never write them again.

kernel void axpy(float a, global const float *x, global float *y) { *y += a * *x; }
