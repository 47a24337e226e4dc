//! `comgr inspect`.

mod json;
mod text;

use std::io::Write;

use amdgpu_code_object::{Footprint, Kernel, Occupancy, TargetId};
use anyhow::Result;

use crate::input::Input;
use crate::kernels::{Descriptors, KernelFilter};

/// List the code objects and kernels in a file (needs no ROCm)
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// Show the details and arguments of the kernels with this mangled or C++ name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    #[command(flatten)]
    launch: Launch,

    /// Print everything, as JSON
    #[arg(long)]
    json: bool,
}

/// The launch for which occupancy is shown.
#[derive(clap::Args)]
struct Launch {
    /// The work-items in a work-group, for occupancy [default: the most that each kernel allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    workgroup_size: Option<u32>,

    /// The dynamic LDS of a work-group, for occupancy
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: u32,
}

impl Launch {
    /// The work-group size, and the kernel's occupancy at that size.
    fn occupancy(
        &self,
        target: &TargetId,
        kernel: &Kernel<'_>,
        descriptors: &Descriptors<'_>,
    ) -> Option<(u32, Occupancy)> {
        let footprint = Footprint::new(target, kernel, *descriptors.get(kernel.symbol())?)?;
        let size = self
            .workgroup_size
            .unwrap_or(footprint.max_workgroup_size());
        Some((size, footprint.occupancy(size, self.dynamic_lds)))
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let mut filter = KernelFilter::new(args.kernel.as_deref());
    if args.json {
        json::print(&args.input, &args.launch, &mut filter, out)?;
    } else if filter.is_set() {
        text::print_arguments(&args.input, &args.launch, &mut filter, out)?;
    } else {
        text::print_overview(&args.input, &args.launch, out)?;
    }
    filter.finish()
}
