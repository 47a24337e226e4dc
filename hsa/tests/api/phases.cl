// The newer hostcall protocol, which none of the tested releases has. It takes the place of the
// stacks under AMD's printf. Only one work-item of each wavefront may call it.

typedef struct { ulong active; uint service; } Header;

typedef struct {
    global atomic_uint *device, *host, *occupied;
    global Header *headers;
    global ulong *payloads;
    ulong doorbell;
    uint packets;
} Buffer;

#define SYSTEM memory_scope_all_svm_devices

static global volatile ulong MARKER;

long2 __ockl_hostcall_preview(uint service, ulong a, ulong b, ulong c, ulong d, ulong e, ulong f,
                              ulong g, ulong h) {
    global Buffer *buffer = ((global Buffer *constant *)__builtin_amdgcn_implicitarg_ptr())[10];
    uint packet = 0;
    while (atomic_exchange(buffer->occupied + packet / 32, 1))
        packet = (packet + 32) % buffer->packets;
    global ulong *words = buffer->payloads + 512 * packet;
    vstore8((ulong8)(a, b, c, d, e, f, g, h), 0, words);
    buffer->headers[packet] = (Header){1, service};
    uint phase = !atomic_load_explicit(buffer->device + packet, memory_order_relaxed, SYSTEM);
    // The real code may skip the doorbell, and this always does.
    atomic_store_explicit(buffer->device + packet, phase, memory_order_release, SYSTEM);
    MARKER++;
    while (atomic_load_explicit(buffer->host + packet, memory_order_acquire, SYSTEM) != phase)
        __builtin_amdgcn_s_sleep(1);
    long2 reply = {words[0], words[1]};
    atomic_exchange(buffer->occupied + packet / 32, 0);
    return reply;
}

kernel void groups() {
    const ulong begin = 1, end = 2, two_words = 2 << 5, one_word = 1 << 5;
    const ulong format = '%' | 'd' << 8 | '\n' << 16;
    ulong next = __ockl_hostcall_preview(2, begin | two_words, 0, format, 0, 0, 0, 0, 0).x;
    __ockl_hostcall_preview(2, next | end | one_word, get_group_id(0), 0, 0, 0, 0, 0, 0);
}
