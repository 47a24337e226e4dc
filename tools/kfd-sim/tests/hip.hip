#define KERNEL extern "C" __global__ void

KERNEL put(char *bytes, long at) { bytes[at] = 1; }
KERNEL next(const unsigned *in, unsigned *out) { *out = *in + 1; }

KERNEL produce(unsigned *data, unsigned *flag) {
    *data = 7;
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}

KERNEL consume(unsigned *data, unsigned *flag) {
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) __builtin_amdgcn_s_sleep(1);
    data[1] = *data + 1;
}
