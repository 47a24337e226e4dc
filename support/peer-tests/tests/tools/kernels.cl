// The name is a mangled one, so that no C++ compiler is needed to see it demangled.
kernel void _Z4bumpPj(global uint *counts) { counts[get_global_id(0)] += 1; }

kernel void poke(global uint *values, ulong index, float value) { values[index] = value; }

kernel void trap(int code) { __builtin_trap(); }
