//! What ROCr knows of an address.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;

use hsa_sys::{hsa_agent_t, hsa_amd_pointer_info_t};

use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::pool::MemoryFlags;

/// How ROCr came by some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_amd_pointer_type_t")]
pub enum PointerKind {
    /// It was allocated from a pool or a region.
    Allocated,
    /// It is the program's own, and page-locked.
    Locked,
    /// Another way, such as from another process.
    Other,
}

/// The memory that an address lies in, whichever library of the process made it.
///
/// ```
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let memory = gpu.find_pool(hsa::MemoryFlags::COARSE_GRAINED)?.unwrap().allocate(4096)?;
/// let info = hsa::PointerInfo::of(memory.address().offset(100))?.unwrap();
/// assert_eq!((info.device_base, info.owner), (memory.address(), Some(gpu)));
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hsa_amd_pointer_info_t")]
pub struct PointerInfo {
    /// How ROCr came by it.
    pub kind: PointerKind,
    /// Where it starts, for GPUs.
    pub device_base: Address,
    /// Where it starts for the host, or null if the host cannot reach it.
    pub host_base: Address,
    /// Its size, in bytes.
    pub size: usize,
    /// How it behaves.
    pub flags: MemoryFlags,
    /// The agent whose memory it is, if ROCr says.
    pub owner: Option<Agent>,
    /// The GPUs that have it mapped.
    pub accessible: Vec<Agent>,
    /// What its owner has [attached](crate::Allocation::set_user_data), or 0.
    pub user_data: usize,
}

impl PointerInfo {
    /// Looks up an address. Returns `None` if ROCr knows nothing of it.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_pointer_info")]
    pub fn of(address: Address) -> Result<Option<Self>> {
        thread_local! {
            /// The room for ROCr's list of agents. It is here because `allocate` gets no user data.
            static AGENTS: RefCell<Vec<hsa_agent_t>> = const { RefCell::new(Vec::new()) };
        }

        extern "C" fn allocate(bytes: usize) -> *mut c_void {
            let room = AGENTS.try_with(|agents| {
                let mut agents = agents.borrow_mut();
                agents.resize(
                    bytes.div_ceil(size_of::<hsa_agent_t>()),
                    hsa_agent_t::default(),
                );
                agents.as_mut_ptr().cast()
            });
            room.unwrap_or(ptr::null_mut())
        }

        if address == Address::NULL {
            return Ok(None);
        }
        let mut info = hsa_amd_pointer_info_t {
            size: size_of::<hsa_amd_pointer_info_t>() as u32,
            ..Default::default()
        };
        let (mut count, mut list) = (0, ptr::null_mut());
        // SAFETY: the pointer is only looked up, `info` states its size, and `allocate` gives the
        // room that is asked of it.
        unsafe {
            call!(hsa_amd_pointer_info(
                address.as_ptr(),
                &mut info,
                Some(allocate),
                &mut count,
                &mut list
            ))
        }?;
        let listed = AGENTS.try_with(RefCell::take).unwrap_or_default();
        let kind = match info.type_ {
            hsa_sys::HSA_EXT_POINTER_TYPE_UNKNOWN => return Ok(None),
            hsa_sys::HSA_EXT_POINTER_TYPE_HSA => PointerKind::Allocated,
            hsa_sys::HSA_EXT_POINTER_TYPE_LOCKED => PointerKind::Locked,
            _ => PointerKind::Other,
        };
        let agents = Agent::discover()?;
        let find = |raw| agents.iter().copied().find(|agent| agent.as_raw() == raw);
        Ok(Some(Self {
            kind,
            device_base: Address::of(info.agentBaseAddress),
            host_base: Address::of(info.hostBaseAddress),
            size: info.sizeInBytes,
            flags: MemoryFlags::from_bits_retain(info.global_flags),
            user_data: info.userData.expose_provenance(),
            owner: find(info.agentOwner),
            accessible: listed
                .into_iter()
                .take(count as usize)
                .filter_map(find)
                .collect(),
        }))
    }
}
