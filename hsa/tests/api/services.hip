// What HIP's headers do for printf, assert and malloc, on AMD's device libraries.

using Word = unsigned long;

extern "C" {
__device__ int printf(const char *, ...);
__device__ Word __ockl_fprintf_stderr_begin();
__device__ Word __ockl_fprintf_append_string_n(Word, const char *, Word, unsigned);
__device__ Word __ockl_fprintf_append_args(Word, unsigned, Word, Word, Word, Word, Word, Word, Word, unsigned);
__device__ Word __ockl_call_host_function(Word, Word, Word, Word, Word, Word, Word, Word);
__device__ Word __ockl_dm_alloc(Word);
__device__ void __ockl_dm_dealloc(Word);
__device__ Word __ockl_get_global_id(unsigned);

#define APPEND(text, last) message = __ockl_fprintf_append_string_n(message, text, sizeof text, last)

__global__ void check(unsigned limit) {
    if (__ockl_get_global_id(0) < limit) return;
    Word message = __ockl_fprintf_stderr_begin();
    APPEND("%s:%u: %s: Device-side assertion `%s' failed.\n", 0);
    APPEND("a.hip", 0);
    message = __ockl_fprintf_append_args(message, 1, 7, 0, 0, 0, 0, 0, 0, 0);
    APPEND("check", 0);
    APPEND("id < limit", 1);
    __builtin_trap();
}

__global__ void conversions(int minus, double third, const char *null) {
    printf("%d %u %hhd %#hx %lld %c|", minus, minus, 0x1ff, 0x12345, -(1ll << 40), 'A');
    printf("%08.3f %e %G %a %p|", third, third, third * 1e-9, 1.5f, null);
    printf("%*d %-6s|%.3s|%s|%d%%\n", 4, minus, "ab", "abcdefgh", "", 9);
}

// Work-items send parts of different lengths in turn.
__global__ void ids(int *lengths) {
    int id = __ockl_get_global_id(0);
    const char *padding = id % 3 ? "" : "a string that is long enough to need more than one packet's seven words";
    lengths[id] = printf("%s%d\n", padding, id);
}

__global__ void bad_format(int *result) { *result = printf("so far %d %d", 1); }

__global__ void call_host(Word function) { __ockl_call_host_function(function, 0, 0, 0, 0, 0, 0, 0); }

__global__ void allocate(Word *blocks, Word bytes) {
    Word id = __ockl_get_global_id(0);
    blocks[id] = __ockl_dm_alloc(bytes);
    if (blocks[id]) ((Word *)blocks[id])[0] = ((Word *)blocks[id])[bytes / 8 - 1] = id;
}

// Replaces each block's address with the sum of its first and last words.
__global__ void release(Word *blocks, Word bytes) {
    Word id = __ockl_get_global_id(0), block = blocks[id];
    if (block) blocks[id] = ((Word *)block)[0] + ((Word *)block)[bytes / 8 - 1];
    __ockl_dm_dealloc(block);
}

__global__ void free_at(Word block) { __ockl_dm_dealloc(block); }
}
