//! Telling a checker what a launch may use.

use super::arg::sealed::Described;
use super::arg::{Arg, Arguments, Role};
use crate::binding::Address;
use crate::launch::sync::checker::{Checker, Loan};

#[cold]
#[inline(never)]
pub(crate) fn lend(checker: &Checker, kernargs: Address, args: &mut impl Arguments) {
    (checker.begin_launch)(kernargs.get());
    let _ = args.visit(|Described(arg)| {
        let (reach, loan) = match arg {
            Arg::Read(_, reach) | Arg::Write(_, reach) if !reach.is_argument => {
                (reach, Loan::Indirect)
            }
            Arg::Read(_, reach) => (reach, Loan::Read),
            Arg::Write(_, reach) => (reach, Loan::Write),
            _ => return Ok(()),
        };
        if reach.role == Role::Buffer {
            (checker.lend)(
                kernargs.get(),
                reach.address.get(),
                reach.bytes as u64,
                loan,
            );
        }
        Ok(())
    });
}
