static void store_one(global uint *place) {
    *place = 1;
}

kernel void store_far_away(global uint *data) {
    store_one(get_global_id(0) == 197 ? (global uint *)0x1234000 : data);
}

kernel void read_before_null(global uint *data) {
    *data = ((volatile global uint *)(ulong)*data)[-1];
}

kernel void overrun_lds(global uint *data) {
    volatile local uint shared[100];
    shared[get_local_id(0)] = *data;
}

kernel void overrun_scratch(global uint *data) {
    volatile uint own[8];
    *data = own[get_local_id(0)];
}

kernel void halt(global uint *data) {
    __asm volatile("s_sethalt 1");
}

kernel void use_an_unreserved_register(global uint *data) {
    __asm volatile("v_mov_b32 v100, 0");
}

kernel void trap(global uint *data) {
    if (get_global_id(0) == 131)
        __builtin_trap();
    data[get_global_id(0)] += 1;
}

kernel void spin(volatile global uint *data) {
    while (!*data);
}

kernel void sleep(volatile global uint *data) {
    while (!*data)
        __builtin_amdgcn_s_sleep(1);
}

kernel void read_what_was_never_written(global uint *data) {
    volatile local uint shared[2];
    volatile uint own[2];
    uint vector, scalar;
    __asm volatile("v_mov_b32 %0, v30\n s_mov_b32 %1, s40" : "=v"(vector), "=s"(scalar) :: "v30", "s40");
    vstore4((uint4)(vector, scalar, shared[*data], own[*data]), 0, data);
}
