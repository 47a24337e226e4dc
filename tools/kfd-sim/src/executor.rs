//! What becomes of a kernel launch: nothing, unless an emulator is attached.

use std::ffi::{OsStr, c_int, c_void};
use std::mem::ManuallyDrop;
use std::sync::Once;

use kfd_sim_control::executor;
use kfd_sim_control::{DispatchPacket, QueueError};
use libloading::Library;

use crate::config::Config;
use crate::errno::Errno;
use crate::memory::Memory;

type Execute = unsafe extern "C" fn(aql_packet: *const c_void) -> c_int;

#[derive(Debug)]
pub enum Executor {
    /// This project's emulator, which runs a kernel a quantum at a time.
    Emulator(&'static executor::Executor),
    /// A library that exports `kfd_sim_execute`, which runs a whole kernel in one call.
    Whole(Execute),
    Absent {
        notice: Option<Once>,
    },
}

#[repr(C, align(64))]
struct AlignedPacket(DispatchPacket);

impl Executor {
    pub fn new(config: &Config) -> Result<Self, Errno> {
        let Some(path) = &config.executor else {
            let notice = (!config.quiet).then(Once::new);
            return Ok(Self::Absent { notice });
        };
        let executor = load(path).map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            crate::report(format_args!(
                "KFD_SIM_EXECUTOR must name a library that exports kfd_sim_execute: {cause}"
            ));
            Errno::INVALID
        })?;
        if matches!(executor, Self::Whole(_)) && !config.large_bar {
            crate::report(
                "KFD_SIM_BAR cannot be \"small\": expected large, since KFD_SIM_EXECUTOR reads \
                 device memory directly",
            );
            return Err(Errno::INVALID);
        }
        Ok(executor)
    }

    pub fn emulator(&self) -> Option<&'static executor::Executor> {
        match self {
            Self::Emulator(executor) => Some(executor),
            _ => None,
        }
    }

    pub fn execute(
        &self,
        packet: &DispatchPacket,
        memory: &Memory,
        pointers: &[u64],
    ) -> Result<(), QueueError> {
        match self {
            Self::Emulator(_) => unreachable!("the emulator runs kernels through `Execution`"),
            Self::Whole(execute) => {
                let packet = AlignedPacket(*packet);
                let mirrors = memory.mirror_locked(pointers);
                // SAFETY: the function takes the address of a packet, which outlives the call.
                let status = unsafe { execute((&raw const packet).cast()) };
                memory.write_back(mirrors);
                match status {
                    0 => Ok(()),
                    _ => Err(QueueError::IllegalInstruction),
                }
            }
            Self::Absent { notice } => {
                if let Some(notice) = notice {
                    let text = "this GPU is simulated: kernels complete, but no instructions run";
                    notice.call_once(|| crate::report(text));
                }
                Ok(())
            }
        }
    }
}

fn load(path: &OsStr) -> Result<Executor, libloading::Error> {
    // SAFETY: whoever sets the variable vouches for the library and for its function's signature.
    // The library is never unloaded, so the pointer stays valid.
    unsafe {
        let library = ManuallyDrop::new(Library::new(path)?);
        match library.get::<*const executor::Executor>(executor::SYMBOL) {
            Ok(table) => Ok(Executor::Emulator(&**table)),
            Err(_) => Ok(Executor::Whole(*library.get(b"kfd_sim_execute\0")?)),
        }
    }
}
