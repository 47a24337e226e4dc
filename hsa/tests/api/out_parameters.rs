//! How much ROCr writes through the pointers that it is given without a length.
//!
//! Each such function is replaced by one that first calls it on a large, patterned buffer.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Mutex;

use comgr::Source;
use hsa::Runtime;
use hsa::sys::*;

use crate::support::*;
use crate::tests;

tests! {
    Alone(&[]) => [no_call_writes_more_than_we_make_room_for];
}

/// The most bytes that each function has written.
static WRITTEN: Mutex<BTreeMap<&str, usize>> = Mutex::new(BTreeMap::new());

fn measure(function: &'static str, call: impl Fn(*mut c_void)) {
    let extents = [0x55, 0xaa].map(|pattern| {
        let mut words = vec![u64::from_ne_bytes([pattern; 8]); 1024];
        call(words.as_mut_ptr().cast());
        let bytes: &[u8] = bytemuck::cast_slice(&words);
        (bytes.iter().rposition(|&byte| byte != pattern)).map_or(0, |last| last + 1)
    });
    let mut written = WRITTEN.lock().unwrap();
    let most = written.entry(function).or_default();
    *most = extents.into_iter().fold(*most, usize::max);
}

macro_rules! measured_table {
    ($($name:ident($($argument:ident: $type:ty),*) -> $out:ty;)*) => {{
        let mut table = HsaEntryPoints::load()?.clone();
        $(
            unsafe extern "C" fn $name($($argument: $type,)* out: *mut $out) -> hsa_status_t {
                let real = HsaEntryPoints::load().unwrap().$name.unwrap();
                // SAFETY: the arguments are the caller's, but for a buffer that is larger.
                measure(stringify!($name), |large| _ = unsafe { real($($argument,)* large.cast()) });
                // SAFETY: the arguments are the caller's.
                unsafe { real($($argument,)* out) }
            }
            table.$name = Some($name);
        )*
        Box::leak(Box::new(table))
    }};
}

fn no_call_writes_more_than_we_make_room_for() -> Outcome {
    let table = measured_table! {
        hsa_system_get_info(key: hsa_system_info_t) -> c_void;
        hsa_agent_get_info(agent: hsa_agent_t, key: hsa_agent_info_t) -> c_void;
        hsa_isa_get_info_alt(isa: hsa_isa_t, key: hsa_isa_info_t) -> c_void;
        hsa_region_get_info(region: hsa_region_t, key: hsa_region_info_t) -> c_void;
        hsa_amd_memory_pool_get_info(pool: hsa_amd_memory_pool_t, key: hsa_amd_memory_pool_info_t) -> c_void;
        hsa_amd_agent_memory_pool_get_info(
            agent: hsa_agent_t, pool: hsa_amd_memory_pool_t, key: hsa_amd_agent_memory_pool_info_t
        ) -> c_void;
        hsa_executable_symbol_get_info(symbol: hsa_executable_symbol_t, key: hsa_executable_symbol_info_t) -> c_void;
        hsa_amd_profiling_get_dispatch_time(agent: hsa_agent_t, signal: hsa_signal_t) -> hsa_amd_profiling_dispatch_time_t;
        hsa_amd_profiling_get_async_copy_time(signal: hsa_signal_t) -> hsa_amd_profiling_async_copy_time_t;
    };
    // SAFETY: each replacement ends by calling ROCr's own function.
    let runtime = unsafe { Runtime::with_entry_points(table) }?;
    let long_name = "k".repeat(1000);
    ask_everything(runtime, &long_name)?;

    let written = WRITTEN.lock().unwrap();
    assert_eq!(written.len(), 9);
    for (&function, &bytes) in written.iter() {
        let room = match function {
            "hsa_executable_symbol_get_info" => long_name.len() + ".kd\0".len(),
            "hsa_amd_profiling_get_dispatch_time" | "hsa_amd_profiling_get_async_copy_time" => 16,
            // Half of what an attribute is given.
            _ => 128,
        };
        assert!((1..=room).contains(&bytes), "{function} wrote {bytes}");
    }
    Ok(())
}

/// Calls methods for their native calls alone: a CPU, say, lacks some attributes.
macro_rules! ask {
    ($object:ident: $($method:ident)*) => { $(let _ = $object.$method();)* };
}

fn ask_everything(runtime: &Runtime, kernel_name: &str) -> Outcome {
    ask!(runtime: version build_version timestamp);
    for agent in runtime.agents() {
        ask!(agent: name vendor_name product_name uuid node chip_id pci_domain pci_bdf
            compute_units simds_per_compute_unit shader_engines max_waves_per_compute_unit
            max_clock_mhz cache_line_size cache_sizes wavefront_size max_workgroup_size
            max_workgroup_dimensions max_grid_size max_grid_dimensions max_queues min_queue_size
            max_queue_size free_memory);
        for isa in agent.isas()? {
            ask!(isa: name max_workgroup_size max_workgroup_dimensions max_grid_size
                max_grid_dimensions);
        }
        for region in agent.regions()? {
            ask!(region: segment flags can_allocate size max_allocation granule alignment);
        }
        for pool in agent.memory_pools()? {
            ask!(pool: segment flags can_allocate size max_allocation granule alignment);
            pool.access(gpu())?;
        }
    }
    let source = Source::opencl("long.cl", format!("kernel void {kernel_name}() {{}}"));
    let program = load_build(build(gpu(), source))?;
    assert_eq!(program.symbols()?.count(), 1);
    nothing(&gpu().queue().profiling(true).build()?)?.timestamps()?;
    runtime.enable_copy_profiling()?;
    let copy = (gpu().zeroed::<u32>(64)?).copy_from_async(&gpu().host_zeroed(64)?)?;
    Ok(copy.timestamps().map(drop)?)
}
