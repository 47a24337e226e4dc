//! Agents, ISAs, pools and regions.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hsa::{DeviceKind, Error, MemoryFlags, PoolAccess, Segment, sys};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        names_have_no_nul_or_garbage,
        limits_have_their_real_widths,
        pools_and_regions_agree,
        closures_capture_stop_fail_and_panic,
        a_cpu_is_not_a_gpu,
        no_attribute_outgrows_our_buffers,
    ];
}

fn names_have_no_nul_or_garbage() -> Outcome {
    for gpu in runtime().gpus() {
        let target = gpu.target()?;
        assert_eq!(gpu.name()?, target.processor());
        assert_eq!(gpu.isas()?.next().unwrap().name()?, target.isa_name());
        assert_eq!(gpu.vendor_name()?, "AMD");
        let uuid = gpu.uuid()?;
        assert!(uuid.starts_with("GPU-") && uuid.len() <= 20, "{uuid:?}");
        assert!(!gpu.product_name()?.contains(char::is_control));
    }
    assert_eq!(runtime().version()?.0, 1);
    let build = runtime().build_version()?;
    assert!(
        build.chars().all(|c| c.is_ascii_graphic() || c == ' '),
        "{build:?}"
    );
    Ok(())
}

fn limits_have_their_real_widths() -> Outcome {
    let (gpu, isa) = (gpu(), gpu().isas()?.next().unwrap());
    assert_eq!(gpu.max_workgroup_dimensions()?, [1024; 3]);
    assert_eq!(isa.max_workgroup_dimensions()?, [1024; 3]);
    assert_eq!(gpu.max_group_memory()?, 64 << 10);
    assert_eq!(
        (gpu.max_workgroup_size()?, isa.max_workgroup_size()?),
        (1024, 1024)
    );
    // ROCr 7.15 reports `i32::MAX`.
    assert!(gpu.max_grid_size()? >= u32::MAX / 2);
    assert_eq!(isa.max_grid_size()?, u64::MAX);
    assert!(gpu.max_grid_dimensions()?.iter().all(|&axis| axis >= 65535));
    assert!(matches!(gpu.wavefront_size()?, 32 | 64));
    assert_eq!((gpu.min_queue_size()?, gpu.max_queue_size()?), (64, 131072));
    assert!(gpu.cache_sizes()?[0] > 0 && gpu.compute_units()? > 0);
    Ok(())
}

fn pools_and_regions_agree() -> Outcome {
    let is_group = |segment: Result<Segment, hsa::RuntimeError>| segment.unwrap() == Segment::Group;
    let pool = gpu()
        .memory_pools()?
        .find(|pool| is_group(pool.segment()))
        .unwrap();
    let region = gpu()
        .regions()?
        .find(|region| is_group(region.segment()))
        .unwrap();
    assert!(pool.size()? >= 64 << 10 && pool.size()? == region.size()?);
    assert!(!pool.can_allocate()? && !region.can_allocate()?);
    assert_fails!(
        pool.zeroed::<u8>(1),
        Error::Buffer(hsa::BufferProblem::UnsuitablePool)
    );

    let cpu = runtime().cpus().next().unwrap();
    let for_arguments =
        |pool: &hsa::MemoryPool| pool.flags().unwrap().contains(MemoryFlags::KERNARG);
    let pool = cpu.memory_pools()?.find(for_arguments).unwrap();
    assert_eq!(
        (pool.agent(), pool.granule()?, pool.alignment()?),
        (cpu, 4096, 4096)
    );
    assert_eq!(pool.access(cpu)?, PoolAccess::ByDefault);
    assert_eq!(pool.access(gpu())?, PoolAccess::OnRequest);
    Ok(())
}

fn closures_capture_stop_fail_and_panic() -> Outcome {
    let mut agents = Vec::new();
    runtime().for_each_agent(|agent| agents.push(agent))?;
    assert_eq!(agents, runtime().agents().collect::<Vec<_>>());
    let found = runtime().try_for_each_agent(|agent| match agent.kind() {
        DeviceKind::Gpu => agent.name().map(ControlFlow::Break),
        _ => Ok(ControlFlow::Continue(())),
    })?;
    assert_eq!(found, Some(gpu().name()?));

    let mut visits = 0;
    let failed = gpu().try_for_each_memory_pool(|_| -> Outcome<ControlFlow<()>> {
        visits += 1;
        anyhow::bail!("our own")
    });
    assert_eq!(
        (failed.unwrap_err().to_string().as_str(), visits),
        ("our own", 1)
    );
    let unbroken =
        gpu().try_for_each_region(|_| hsa::Result::<_>::Ok(ControlFlow::<()>::Continue(())));
    assert_eq!(unbroken?, None);

    let visit = || gpu().for_each_isa(|_| std::panic::resume_unwind(Box::new(42)));
    let payload = catch_unwind(AssertUnwindSafe(visit)).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&42));
    Ok(())
}

fn a_cpu_is_not_a_gpu() -> Outcome {
    let cpu = runtime().cpus().next().unwrap();
    assert_fails!(
        cpu.queue().build(),
        Error::Runtime(hsa::RuntimeError::NotAGpu)
    );
    assert_fails!(cpu.target(), Error::Runtime(hsa::RuntimeError::NotAGpu));
    assert_fails!(
        load(cpu, code()),
        Error::Runtime(hsa::RuntimeError::NotAGpu)
    );
    assert_fails!(
        gpu().zeroed::<u8>(1)?.allow_access(cpu),
        Error::Runtime(hsa::RuntimeError::NotAGpu)
    );
    assert_eq!(cpu.isas()?.count(), 0);
    assert_eq!(cpu.upload(&[1, 2])?.to_vec()?, [1, 2]);
    Ok(())
}

/// `get_info` takes no length. The crate gives it 256 bytes, twice the largest write.
fn no_attribute_outgrows_our_buffers() -> Outcome {
    let get_info = runtime().entry_points().hsa_agent_get_info.unwrap();
    let mut longest = 0;
    for key in (0..=24).chain(0xa000..=0xa014) {
        let mut out = [u64::from_ne_bytes([0xa5; 8]); 512];
        // SAFETY: the agent is live, and the buffer is far larger than any attribute.
        unsafe {
            get_info(
                gpu().as_raw(),
                sys::hsa_agent_info_t(key),
                out.as_mut_ptr().cast(),
            )
        };
        let last = bytemuck::bytes_of(&out)
            .iter()
            .rposition(|&byte| byte != 0xa5);
        longest = longest.max(last.map_or(0, |last| last + 1));
    }
    assert_eq!(longest, 128);
    Ok(())
}
