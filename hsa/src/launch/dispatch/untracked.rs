//! Whether a launch can reach host memory past the buffers that order it.
//!
//! Such a launch must acquire at system scope, as the host may have written that memory. It may
//! also spin until the host does.

use amdgpu_code_object::Scalar;

use super::arg::sealed::Described;
use super::arg::{Arg, Arguments, Reach, Role};
use super::plan::Plan;
use crate::launch::error::Result;
use crate::launch::track::exposed::Exposed;

/// A word that is the address of one of the launch's own buffers does not count, so that a
/// structure of pointers to declared buffers costs no more than separate arguments.
pub(crate) fn reaches_host(
    plan: &Plan,
    exposed: &Exposed,
    args: &mut impl Arguments,
) -> Result<bool> {
    const FEW: usize = 32;
    let is_any_exposed = exposed.any();
    let mut reaches = plan.follows_pointers || (is_any_exposed && plan.uses_variables);
    let (mut pointers, mut count) = ([0; FEW], 0);
    args.visit(|Described(arg)| {
        reaches |= match arg {
            Arg::Value(bytes, _) | Arg::Packed(bytes) => exposed.has_address(bytes, |word| {
                pointers[count % FEW] = word;
                count += 1;
                count > FEW
            }),
            Arg::Read(_, reach) | Arg::Write(_, reach) => {
                is_any_exposed && leads_to_exposed(&reach)
            }
            _ => false,
        };
        Ok(())
    })
    .map(drop)?;
    if reaches || count == 0 {
        return Ok(reaches);
    }
    let pointers = &mut pointers[..count];
    args.visit(|Described(arg)| {
        if let Arg::Read(_, reach) | Arg::Write(_, reach) = arg {
            let declared = pointers.iter_mut().filter(|it| **it == reach.address.get());
            declared.for_each(|pointer| *pointer = 0);
        }
        Ok(())
    })
    .map(drop)?;
    Ok(pointers.iter().any(|&pointer| pointer != 0))
}

/// Whether it is exposed itself, or its elements could hold a pointer to memory that is.
fn leads_to_exposed(reach: &Reach<'_>) -> bool {
    use Scalar::{I8, I64, U8, U64};
    let scalar = reach.element.and_then(|of| of().scalar());
    reach.exposure.is_some_and(|exposure| exposure.is_set())
        || (reach.role == Role::Buffer && matches!(scalar, None | Some(I8 | U8 | I64 | U64)))
}
