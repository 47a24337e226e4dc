kernel void reverse_in_group(global uint *data) {
    local uint shared[256];
    shared[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void count_visits(global uint *visits) {
    visits[get_global_linear_id()] += 1;
}

__attribute__((noinline)) void add_to(volatile uint *place, uint value) {
    *place += value;
}

kernel void through_generic_pointers(global uint *data) {
    local uint shared[96];
    uint i = get_local_id(0), own = i + 2;
    shared[i] = i + 1;
    uint *place = i % 3 == 0 ? (uint *)&data[i] : i % 3 == 1 ? (uint *)&shared[i] : (uint *)&own;
    add_to(place, i);
    data[i] = i % 3 == 0 ? data[i] : i % 3 == 1 ? shared[i] : own;
}

kernel void index_a_vector(global uint *data) {
    uint i = get_local_id(0), index = data[i] % 16;
    uint16 vector = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + i;
    for (uint round = 0; round < get_local_size(0) / 4 - 1; round++)
        vector[round] += 16;
    data[i] = vector[index];
}

kernel void tally(global uint *totals) {
    local uint in_group;
    uint i = get_global_id(0);
    in_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&totals[0], i);
    atomic_max(&totals[1], i);
    uint seen = 0, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(&totals[2], expected, expected + 1);
    } while (seen != expected);
    if (atomic_inc(&in_group) == get_local_size(0) - 1)
        atomic_add(&totals[3], get_local_size(0));
    if (i % 3 == 0)
        atomic_inc(&totals[4]);
}

__attribute__((noinline)) uint pick(uint n) {
    volatile uint squares[10];
    for (uint i = 0; i < 10; i++)
        squares[i] = i * i;
    add_to(&squares[n], 1);
    return squares[n];
}

kernel void call_in_odd_lanes(global uint *data) {
    uint i = data[get_global_id(0)];
    data[i] = i % 2 ? pick(i % 10) + i : i;
}

kernel void use_both_ends(global uint *data, volatile local uint *shared) {
    shared[0] = 5;
    shared[*data - 1] = 7;
    *data = shared[0] + shared[*data - 1];
}
