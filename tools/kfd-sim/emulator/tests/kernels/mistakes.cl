// Each PAIR makes two kernels, which differ only where WRONG says. They run as three groups of 128.
// `in` has COUNT rising numbers, `zeros` as many zeros, and nothing has written `out`.
#define COUNT 381
#define ARGUMENTS global int *out, global const int *in, global int *zeros
#define KERNEL(name, body, is_wrong) \
    kernel void name(ARGUMENTS) { \
        local int lds[128]; \
        body(out, in, zeros, lds, get_global_id(0), get_local_id(0), is_wrong); \
    }
#define BODY(name) \
    __attribute__((always_inline)) static void name(ARGUMENTS, local int *lds, int id, int own, bool WRONG)
#define PAIR(name) \
    BODY(name); \
    KERNEL(wrong_##name, name, true) \
    KERNEL(right_##name, name, false) \
    BODY(name)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ATOMIC(space, pointer) ((volatile space atomic_int *)(pointer))
#define DEVICE memory_scope_device
#define GROUP memory_scope_work_group

PAIR(last_byte) {
    if (id == 300) ((global char *)zeros)[4 * COUNT - 1 + WRONG] = 1;
}

PAIR(first_byte) {
    if (id == 7) *out = ((global const char *)in)[id - 7 - WRONG];
}

// The last vector has one element in the buffer.
PAIR(wide_load) {
    if (4 * id >= COUNT) return;
    int4 four = ((global const int4 *)in)[id];
    __asm volatile("" : "+v"(four));
    out[id] = WRONG ? four.y : four.x;
}

PAIR(lds_end) {
    ((volatile local char *)lds)[4 * own + 3 + (WRONG && own == 127)] = 1;
}

PAIR(input_written) {
    if (id == 200) *(WRONG ? (global int *)in : out) = 5;
}

PAIR(branch_on_buffer) {
    if (id < COUNT && (WRONG ? out : zeros)[id] == 77) __asm volatile("s_nop 0");
}

PAIR(address_from_lds) {
    if (own >= WRONG) lds[own] = own;
    SYNC;
    if (id < COUNT) out[id] = in[lds[127 - own] & 255];
}

PAIR(scratch_reaches_host) {
    volatile int cells[8];
    for (int at = 0; at < in[8] - WRONG; at++) cells[at] = at;
    if (id < COUNT) out[id] = cells[own % 8];
}

PAIR(register_reaches_host) {
    int value;
    __asm volatile("v_lshrrev_b32 %0, 16, v30\n v_lshl_or_b32 %0, %0, 16, %1" : "=&v"(value) : "v"(id) : "v30");
    if (id < COUNT) out[id] = (WRONG ? value : value & 0xffff) + 1;
}

PAIR(unwritten_sum) {
    atomic_add(WRONG ? out : zeros, own);
}

PAIR(unwritten_bitmap) {
    atomic_or(WRONG ? out : zeros, 1 << own % 32);
}

PAIR(branch_on_byte) {
    if (((global uchar *)(WRONG ? out : zeros))[id] == 1) __asm volatile("s_nop 0");
}

PAIR(other_lanes_garbage) {
    int value = ((volatile local int *)lds)[own];
    if (own % 2) value = own;
    value = __builtin_amdgcn_ds_bpermute(4 * (WRONG ? own & ~1 : own | 1), value);
    if (id < COUNT) out[id] = value;
}

// A vector of three has a fourth element, which is copied along.
PAIR(padding) {
    if (id >= COUNT / 4 || own >= 32) return;
    volatile local int *mine = lds + 4 * own;
    mine[0] = mine[1] = mine[2] = id;
    int4 copy = *(volatile local int4 *)mine;
    ((global int4 *)out)[id] = WRONG ? copy * 3 : copy;
}

PAIR(read_after_write) {
    lds[own] = id;
    if (!WRONG) SYNC;
    if (own == 100) out[id / 128] = ((volatile local int *)lds)[3];
}

PAIR(write_after_read) {
    lds[own] = id;
    SYNC;
    int seen = ((volatile local int *)lds)[127];
    if (!WRONG) SYNC;
    if (own == 127) ((volatile local int *)lds)[127] = -1;
    if (id < COUNT) out[id] = seen;
}

// The first wavefront takes so long that the others have read the cell too before it writes.
PAIR(late_writer) {
    if (own == 0) *lds = 1;
    SYNC;
    int seen = *(volatile local int *)lds;
    for (int round = 0; round < 30000; round++) __asm volatile("s_nop 0");
    if (!WRONG) SYNC;
    if (own == 0) *(volatile local int *)lds = seen + 1;
}

PAIR(in_step) {
    volatile local int *cells = lds;
    cells[own] = id;
    if (id < COUNT) out[id] = cells[own ^ (WRONG ? 64 : 16)];
}

PAIR(shift_in_place) {
    if (id + 1 < COUNT) (WRONG ? zeros : out)[id] = zeros[id + 1] + zeros[id] + 1;
}

// Every group reads a whole page, so the later ones are not remembered.
global int table[2048];

PAIR(table_in_use) {
    int sum = 0;
    for (int at = own; at < 2048; at += 128) sum += table[at];
    if (id < COUNT) out[id] = sum;
    if (id == 383) *(WRONG ? table + 1023 : zeros) = sum + 1;
}

PAIR(groups_agree) {
    if (own == 0) *out = WRONG ? id : 9;
}

PAIR(lanes_agree) {
    if (id < 64) ((global short *)out)[own % 32] = WRONG ? own : own % 32;
}

// Neighbouring bytes belong to different groups.
PAIR(bytes_of_a_word) {
    ((global char *)out)[4 * own + (WRONG ? id / 256 : id / 128)] = id / 128 + 1;
}

PAIR(histogram) {
    lds[own] = 0;
    SYNC;
    atomic_inc(&lds[id * 7 % 100]);
    if (!WRONG) SYNC;
    if (id < COUNT) out[id] = ((volatile local int *)lds)[own];
}

PAIR(lock) {
    if (own != 0) return;
    while (!WRONG && atomic_exchange_explicit(ATOMIC(global, zeros), 1, memory_order_acquire, DEVICE));
    zeros[9] += id + 1;
    atomic_store_explicit(ATOMIC(global, zeros), 0, memory_order_release, DEVICE);
}

PAIR(flag_in_lds) {
    if (own == 0) *lds = 0;
    SYNC;
    if (own == 0) {
        lds[1] = id;
        atomic_store_explicit(ATOMIC(local, lds), 1, memory_order_release, GROUP);
    }
    if (own != 64) return;
    while (!WRONG && !atomic_load_explicit(ATOMIC(local, lds), memory_order_acquire, GROUP));
    out[id / 128] = ((volatile local int *)lds)[1];
}

PAIR(compare_and_swap) {
    if (own % 64) return;
    for (int seen = *zeros, expected = -1; seen != expected;) {
        expected = seen;
        if (WRONG) *zeros = seen + 3;
        else seen = atomic_cmpxchg(zeros, expected, expected + 3);
    }
}

PAIR(maximum_elsewhere) {
    volatile local int *cells = lds;
    if (own == 0) cells[127] = 0;
    SYNC;
    if (own < 100) cells[own] = id;
    if (!WRONG) SYNC;
    if (own == 99) atomic_max(lds + 127, cells[own - 99 + in[0]]);
}

// Each group sets its own byte of one word, and waits for the one before.
PAIR(byte_flags) {
    if (own != 0) return;
    global uchar *flag = (global uchar *)zeros + id / 128;
    out[id / 128] = id;
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    if (id == 0) return;
    while (!WRONG && !__atomic_load_n(flag - 1, __ATOMIC_ACQUIRE));
    out[8 + id / 128] = out[id / 128 - 1];
}

// All store one structure, each with its own padding.
PAIR(padded_values_agree) {
    volatile int2 pair;
    ((volatile int *)&pair)[0] = WRONG ? own : 4;
    *(volatile local int2 *)lds = pair;
}

PAIR(last_group) {
    if (own == 5) out[id / 128] = id;
    SYNC;
    if (own == 0) *lds = WRONG ? id / 128 : atomic_fetch_add_explicit(ATOMIC(global, zeros), 1, memory_order_acq_rel, DEVICE);
    SYNC;
    if (*lds == 2 && own == 99) out[3] = out[0] + out[1] + out[2];
}

#if GENERATION >= 12
#define WAIT_FOR_ALL_BUT(count) "s_wait_loadcnt " #count "\n"
#else
#define WAIT_FOR_ALL_BUT(count) "s_waitcnt vmcnt(" #count ")\n"
#endif
#define TWO_LOADS(wait) \
    __asm volatile("global_load_dword %0, %2, off\n global_load_dword %1, %2, off offset:4\n" \
        WAIT_FOR_ALL_BUT(wait) "v_not_b32 %0, %0\n" WAIT_FOR_ALL_BUT(0) \
        : "=&v"(first), "=&v"(second) : "v"(in))

PAIR(vector_wait) {
    int first, second;
    if (WRONG) TWO_LOADS(2);
    else TWO_LOADS(1);
    *out = first + second;
}

#if GENERATION >= 12
#define SCALAR_WAIT(count) "s_wait_kmcnt " #count "\n"
#else
#define SCALAR_WAIT(count) "s_waitcnt lgkmcnt(" #count ")\n"
#endif
// Scalar loads return in any order.
#define TWO_SCALAR_LOADS(wait) \
    __asm volatile("s_load_dword %0, %2, 0\n s_load_dword %1, %2, 4\n" \
        SCALAR_WAIT(wait) "s_mov_b32 %0, %0\n" SCALAR_WAIT(0) \
        : "=&s"(first), "=&s"(second) : "s"(in))

PAIR(scalar_wait) {
    int first, second;
    if (WRONG) TWO_SCALAR_LOADS(1);
    else TWO_SCALAR_LOADS(0);
    *out = first + second;
}

ulong __ockl_dm_alloc(ulong bytes);
void __ockl_dm_dealloc(ulong block);

PAIR(heap_end) {
    if (own > 1) return;
    volatile global char *block = (global char *)__ockl_dm_alloc(21);
    block[20 + WRONG] = 1;
    __ockl_dm_dealloc((ulong)block);
}

PAIR(heap_freed) {
    if (id) return;
    volatile global int *block = (global int *)__ockl_dm_alloc(16);
    block[2] = 4;
    if (WRONG) __ockl_dm_dealloc((ulong)block);
    *out = block[2];
    __ockl_dm_dealloc((ulong)block);
}

PAIR(heap_freed_twice) {
    if (id) return;
    ulong block = __ockl_dm_alloc(100);
    for (int round = 0; round < in[1 + WRONG]; round++) __ockl_dm_dealloc(block);
}

PAIR(heap_unwritten) {
    if (id) return;
    volatile global int *block = (global int *)__ockl_dm_alloc(16);
    block[2] = 4;
    *out = block[2 + WRONG];
    __ockl_dm_dealloc((ulong)block);
}
