//! Turning a checked launch into kernargs and a packet.

use super::arg::Arg;
use super::arg::Arguments;
use super::arg::sealed::Described;
use super::check::{Checked, place_local};
use super::plan::{ParameterKind, Plan};
use crate::binding::{Address, KernelDispatch, Packet};
use crate::launch::error::Result;

/// The dispatch packet, without its kernarg address.
#[inline(always)]
pub(crate) fn packet(plan: &Plan, checked: &Checked) -> Packet {
    let grid = &checked.grid;
    Packet::from(KernelDispatch {
        dimensions: grid.dimensions(),
        grid_size: grid.items(),
        workgroup_size: grid.group(),
        private_segment_size: checked.private_memory as u32,
        group_segment_size: checked.group_memory as u32,
        kernel_object: plan.object,
        kernarg_address: Address::NULL,
    })
}

/// Writes the explicit arguments. `__local` pointers are placed from `group_memory` on.
#[inline(always)]
pub(crate) fn write_explicit(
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
            let mut put = std::convert::identity(
                #[inline(always)]
                |bytes: &[u8]| {
                    segment[plan.parameters[index].offset..][..bytes.len()].copy_from_slice(bytes);
                    index += 1;
                },
            );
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
                Arg::Read(_, reach) | Arg::Write(_, reach) => {
                    reach.is_argument.then_some(reach.address)
                }
            };
            if let Some(address) = address {
                put(&address.get().to_le_bytes());
            }
            Ok(())
        },
    )
    .map(drop)
}
