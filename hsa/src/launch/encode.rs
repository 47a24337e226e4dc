//! Turning a checked launch into kernargs and a packet.

use hsa_sys::hsa_kernel_dispatch_packet_t;

use super::arg::sealed::Described;
use super::arg::{Arg, Arguments};
use super::check::{Checked, place_local};
use super::plan::{ParameterKind, Plan};
use crate::{Packet, Result};

/// The dispatch packet, without its kernarg address, fences and barrier bit.
#[inline(always)]
pub(super) fn packet(plan: &Plan, checked: &Checked) -> Packet {
    let grid = &checked.grid;
    let ([x, y, z], [width, height, depth]) = (grid.items(), grid.group());
    Packet::from(hsa_kernel_dispatch_packet_t {
        header: Packet::DISPATCH_HEADER,
        setup: grid.dimensions().into(),
        workgroup_size_x: width,
        workgroup_size_y: height,
        workgroup_size_z: depth,
        grid_size_x: x,
        grid_size_y: y,
        grid_size_z: z,
        private_segment_size: checked.private_memory as u32,
        group_segment_size: checked.group_memory as u32,
        kernel_object: plan.object,
        ..Default::default()
    })
}

/// Writes the explicit arguments. `__local` pointers are placed from `group_memory` on.
#[inline(always)]
pub(super) fn write_explicit(
    plan: &Plan,
    mut group_memory: usize,
    args: &mut impl Arguments,
    segment: &mut [u8],
) -> Result<()> {
    let mut index = 0;
    args.visit(
        #[inline(always)]
        |Described(arg)| {
            let next = plan.parameters.get(index);
            let mut put = |bytes: &[u8]| {
                segment[plan.parameters[index].offset..][..bytes.len()].copy_from_slice(bytes);
                index += 1;
            };
            let address = match arg {
                Arg::Value(bytes, _) => {
                    put(bytes);
                    None
                }
                Arg::Local(bytes) => {
                    if let Some(ParameterKind::Local { align }) = next.map(|next| next.kind) {
                        put(&(place_local(&mut group_memory, bytes, align) as u32).to_le_bytes());
                    }
                    None
                }
                Arg::Packed(block) => {
                    segment[..plan.explicit_size].copy_from_slice(&block[..plan.explicit_size]);
                    return Ok(());
                }
                Arg::Kept(_) => None,
                Arg::Address(address) => Some(address),
                Arg::Read(_, reach) | Arg::Write(_, reach) => reach.address,
            };
            if let Some(address) = address {
                put(&address.get().to_le_bytes());
            }
            Ok(())
        },
    )
    .map(drop)
}
