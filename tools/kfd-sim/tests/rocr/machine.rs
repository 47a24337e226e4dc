//! Agents, memory and signals. Nothing is freed unless a test is about that.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::LazyLock;

use hsa_sys::*;
use kfd_sim_control::Simulator;

/// The CPU, then the GPUs.
pub static AGENTS: LazyLock<Vec<hsa_agent_t>> = LazyLock::new(|| {
    simulator();
    check!(hsa_init());
    agents()
});

pub fn agents() -> Vec<hsa_agent_t> {
    let mut agents = Vec::<hsa_agent_t>::new();
    check!(hsa_iterate_agents(Some(push), out(&mut agents)));
    agents
}

pub fn simulator() -> Simulator {
    Simulator::attach().unwrap()
}

pub fn cpu() -> hsa_agent_t {
    AGENTS[0]
}

pub fn gpu() -> hsa_agent_t {
    AGENTS[1]
}

pub fn out<T>(place: &mut T) -> *mut c_void {
    ptr::from_mut(place).cast()
}

unsafe extern "C" fn push<T>(item: T, list: *mut c_void) -> hsa_status_t {
    // SAFETY: each iteration here passes a `Vec<T>` as its data.
    unsafe { &mut *list.cast::<Vec<T>>() }.push(item);
    HSA_STATUS_SUCCESS
}

pub fn name(agent: hsa_agent_t) -> String {
    let mut name = [0_u8; 64];
    check!(hsa_agent_get_info(
        agent,
        HSA_AGENT_INFO_NAME,
        out(&mut name)
    ));
    let name = CStr::from_bytes_until_nul(&name).unwrap();
    name.to_str().unwrap().into()
}

/// The CPU's kernel argument pool, or a GPU's coarse-grained one.
pub fn pool(agent: hsa_agent_t) -> hsa_amd_memory_pool_t {
    if agent == cpu() {
        pool_with(agent, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
    } else {
        pool_with(agent, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)
    }
}

pub fn pool_with(
    agent: hsa_agent_t,
    wanted: hsa_amd_memory_pool_global_flag_t,
) -> hsa_amd_memory_pool_t {
    let mut pools = Vec::<hsa_amd_memory_pool_t>::new();
    check!(hsa_amd_agent_iterate_memory_pools(
        agent,
        Some(push),
        out(&mut pools)
    ));
    let has_flag = |pool: &hsa_amd_memory_pool_t| {
        let (attribute, mut flags) = (HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, 0_u32);
        check!(hsa_amd_memory_pool_get_info(
            *pool,
            attribute,
            out(&mut flags)
        ));
        flags & wanted.0 != 0
    };
    pools.into_iter().find(has_flag).unwrap()
}

pub fn allocate(agent: hsa_agent_t, len: usize) -> *mut c_void {
    allocate_in(pool(agent), len)
}

pub fn allocate_in(pool: hsa_amd_memory_pool_t, len: usize) -> *mut c_void {
    let mut memory = ptr::null_mut();
    check!(hsa_amd_memory_pool_allocate(pool, len, 0, &mut memory));
    memory
}

pub fn share_with_gpus(memory: *mut c_void) -> hsa_status_t {
    let gpus = &AGENTS[1..];
    call!(hsa_amd_agents_allow_access(
        gpus.len() as u32,
        gpus.as_ptr(),
        ptr::null(),
        memory
    ))
}

/// Host memory that every GPU can reach, holding `bytes`.
pub fn shared(bytes: &[u8]) -> *mut c_void {
    let memory = allocate(cpu(), bytes.len());
    assert_eq!(share_with_gpus(memory), HSA_STATUS_SUCCESS);
    // SAFETY: the allocation is new, and that long.
    unsafe { ptr::copy(bytes.as_ptr(), memory.cast(), bytes.len()) };
    memory
}

pub fn contents(memory: *mut c_void, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    // SAFETY: tests read a buffer only once the work on it has finished or is held.
    unsafe { simulator().read(memory as u64, &mut bytes) }.unwrap();
    bytes
}

pub fn signal(value: i64) -> hsa_signal_t {
    LazyLock::force(&AGENTS);
    let mut signal = hsa_signal_t::default();
    check!(hsa_signal_create(value, 0, ptr::null(), &mut signal));
    signal
}

pub fn value(signal: hsa_signal_t) -> i64 {
    call!(hsa_signal_load_scacquire(signal))
}

/// Sleeps until the signal is zero. A missing interrupt shows as the whole 20 seconds passing.
pub fn wait(signal: hsa_signal_t) {
    let start = std::time::Instant::now();
    let (equal, blocked) = (HSA_SIGNAL_CONDITION_EQ, HSA_WAIT_STATE_BLOCKED);
    loop {
        let value = call!(hsa_signal_wait_scacquire(
            signal,
            equal,
            0,
            20_000_000_000,
            blocked
        ));
        assert!(start.elapsed().as_secs() < 19, "the signal is at {value}");
        if value == 0 {
            return;
        }
    }
}
