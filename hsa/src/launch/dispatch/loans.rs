//! Tells a checker in the process, such as an emulator's, what each launch may use.
//!
//! A checker exports `gpu_checker_1`, which returns its [`Lend`] or null. Without one, a launch
//! pays for one branch.

use std::sync::LazyLock;

use super::arg::sealed::Described;
use super::arg::{Arg, Arguments, Reach, Role};
use crate::binding::Address;

/// Takes the address of a launch's kernargs, and an address, a length and an access.
type Lend = extern "C" fn(u64, u64, u64, Access);

#[repr(u64)]
enum Access {
    Read,
    Write,
    /// Through pointers that the launch does not show.
    Indirect,
    /// Ends the loans of the last launch with these kernargs.
    Reset,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Checker(Lend);

impl Checker {
    pub(crate) fn find() -> Option<Self> {
        static FOUND: LazyLock<Option<Lend>> = LazyLock::new(|| {
            #[cfg(target_os = "linux")]
            // SAFETY: the name is a C string, and whoever exports it gives it this type.
            unsafe {
                let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"gpu_checker_1".as_ptr());
                let ask: Option<extern "C" fn() -> Option<Lend>> = std::mem::transmute(symbol);
                ask?()
            }
            #[cfg(not(target_os = "linux"))]
            None
        });
        FOUND.map(Self)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn lend(self, kernargs: Address, args: &mut impl Arguments) {
        let (Self(lend), kernargs) = (self, kernargs.get());
        lend(kernargs, 0, 0, Access::Reset);
        let add = |reach: Reach<'_>, access| {
            if reach.role == Role::Buffer {
                lend(kernargs, reach.address.get(), reach.bytes as u64, access);
            }
        };
        let _ = args.visit(|Described(arg)| {
            match arg {
                Arg::Read(_, reach) | Arg::Write(_, reach) if !reach.is_argument => {
                    add(reach, Access::Indirect);
                }
                Arg::Read(_, reach) => add(reach, Access::Read),
                Arg::Write(_, reach) => add(reach, Access::Write),
                _ => {}
            }
            Ok(())
        });
    }
}
