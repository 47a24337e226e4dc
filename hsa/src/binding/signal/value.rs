//! Reading and changing a signal's value.

use std::fmt;
use std::sync::atomic::{self, AtomicI64, Ordering};

use hsa_sys::{amd_signal_t, hsa_signal_t};

use crate::binding::address::Address;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::process;
use crate::binding::table::call_value;

/// A borrowed [`Signal`](crate::Signal), which has all its operations. It is only ever behind a reference.
///
/// Operations take the standard library's orderings. Where HSA has no such form, as for a `Release`
/// load, they use a stronger one.
#[doc(alias = "hsa_signal_t")]
// A reference has the handle as its address, so a slice of references is an array of handles.
#[repr(transparent)]
pub struct SignalRef(());

impl fmt::Debug for SignalRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signal({:#x})", self.as_raw().handle)
    }
}

/// Defines read-modify-write operations, each from its C functions for the four orderings.
macro_rules! updates {
    ($(
        $(#[$doc:meta])*
        $name:ident($($argument:ident),+) -> $result:ty =
            $relaxed:ident | $acquire:ident | $release:ident | $both:ident;
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        ///
        /// [`RuntimeError::Forked`](crate::RuntimeError::Forked) in a forked child.
        pub fn $name(&self, $($argument: i64,)+ order: Ordering) -> Result<$result> {
            let raw = self.usable()?;
            // SAFETY: `self` keeps the signal alive, and it is mapped in this process.
            Ok(unsafe {
                match order {
                    Ordering::Relaxed => call_value!($relaxed(raw, $($argument),+)),
                    Ordering::Acquire => call_value!($acquire(raw, $($argument),+)),
                    Ordering::Release => call_value!($release(raw, $($argument),+)),
                    _ => call_value!($both(raw, $($argument),+)),
                }
            }?)
        }
    )*};
}

/// Defines stores, each from its C functions for the two orderings.
macro_rules! stores {
    ($($(#[$doc:meta])* $name:ident = $relaxed:ident | $release:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        ///
        /// [`RuntimeError::Forked`](crate::RuntimeError::Forked) in a forked child.
        pub fn $name(&self, value: i64, order: Ordering) -> Result<()> {
            let raw = self.usable()?;
            // SAFETY: `self` keeps the signal alive, and it is mapped in this process.
            unsafe {
                match order {
                    Ordering::Relaxed => call_value!($relaxed(raw, value)),
                    _ => call_value!($release(raw, value)),
                }
            }?;
            // ROCr's strongest store is a plain release.
            if order == Ordering::SeqCst {
                atomic::fence(order);
            }
            Ok(())
        }
    )*};
}

impl SignalRef {
    /// Borrows a signal that stays its owner's to destroy.
    ///
    /// # Safety
    ///
    /// `raw` is a signal that lives for `'owner`, and is no queue's doorbell. The borrow can change
    /// its value, so it must not reach code that could thereby end a wait for GPU work too early.
    #[inline]
    pub unsafe fn from_raw<'owner>(raw: hsa_signal_t) -> &'owner Self {
        // SAFETY: a live handle is not null, and the type has no bytes.
        unsafe { &*std::ptr::with_exposed_provenance(raw.handle as usize) }
    }

    /// The C handle.
    #[inline]
    pub fn as_raw(&self) -> hsa_signal_t {
        let handle = std::ptr::from_ref(self).addr() as u64;
        hsa_signal_t { handle }
    }

    /// The signals as ROCr takes a list: a count, and a pointer that is null if there are none.
    pub(in crate::binding) fn list(signals: &[&Self]) -> (u32, *const hsa_signal_t) {
        const { assert!(size_of::<&Self>() == size_of::<hsa_signal_t>()) };
        match u32::try_from(signals.len()) {
            Ok(0) => (0, std::ptr::null()),
            Ok(count) => (count, signals.as_ptr().cast()),
            // ROCr refuses this.
            Err(_) => (u32::MAX, std::ptr::null()),
        }
    }

    #[inline]
    pub(super) fn usable(&self) -> Result<hsa_signal_t> {
        process::check_not_forked().map(|()| self.as_raw())
    }

    /// Whether a GPU's change to the value raises an interrupt. Without one, a wait polls.
    ///
    /// The driver has 4,096 for a process. After that, ROCr silently makes signals without.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Forked`](crate::RuntimeError::Forked) in a forked child.
    pub fn has_interrupt(&self) -> Result<bool> {
        let state = Address::new(self.usable()?.handle).as_ptr::<amd_signal_t>();
        // SAFETY: a handle is the address of an `amd_signal_t`, where this field is constant.
        Ok(unsafe { (*state).event_mailbox_ptr } != 0)
    }

    /// The value itself, of a signal that has no [interrupt](Self::has_interrupt).
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if it has one, whose waiters a plain
    /// store would not wake.
    #[doc(alias = "hsa_amd_signal_value_pointer")]
    pub fn as_atomic(&self) -> Result<&AtomicI64> {
        let mut value = std::ptr::null_mut();
        // SAFETY: `self` keeps the signal alive, and ROCr and GPUs change its value atomically.
        unsafe {
            call!(hsa_amd_signal_value_pointer(self.as_raw(), &mut value))?;
            Ok(AtomicI64::from_ptr(value))
        }
    }

    /// Reads the value.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Forked`](crate::RuntimeError::Forked) in a forked child.
    #[doc(alias = "hsa_signal_load_relaxed")]
    #[doc(alias = "hsa_signal_load_scacquire")]
    #[inline]
    pub fn load(&self, order: Ordering) -> Result<i64> {
        let raw = self.usable()?;
        // SAFETY: `self` keeps the signal alive, and it is mapped in this process.
        Ok(unsafe {
            match order {
                Ordering::Relaxed => call_value!(hsa_signal_load_relaxed(raw)),
                _ => call_value!(hsa_signal_load_scacquire(raw)),
            }
        }?)
    }

    stores! {
        /// Sets the value.
        #[doc(alias = "hsa_signal_store_relaxed")]
        #[doc(alias = "hsa_signal_store_screlease")]
        store = hsa_signal_store_relaxed | hsa_signal_store_screlease;

        /// Sets the value without waking the threads that wait on it.
        #[doc(alias = "hsa_signal_silent_store_relaxed")]
        #[doc(alias = "hsa_signal_silent_store_screlease")]
        silent_store = hsa_signal_silent_store_relaxed | hsa_signal_silent_store_screlease;
    }

    updates! {
        /// Sets the value, and returns the previous one.
        #[doc(alias("hsa_signal_exchange_relaxed", "hsa_signal_exchange_scacquire"))]
        #[doc(alias("hsa_signal_exchange_screlease", "hsa_signal_exchange_scacq_screl"))]
        swap(value) -> i64 = hsa_signal_exchange_relaxed | hsa_signal_exchange_scacquire
            | hsa_signal_exchange_screlease | hsa_signal_exchange_scacq_screl;

        /// Sets the value to `new` if it is `current`, and returns the previous one.
        #[doc(alias("hsa_signal_cas_relaxed", "hsa_signal_cas_scacquire"))]
        #[doc(alias("hsa_signal_cas_screlease", "hsa_signal_cas_scacq_screl"))]
        compare_and_swap(current, new) -> i64 = hsa_signal_cas_relaxed | hsa_signal_cas_scacquire
            | hsa_signal_cas_screlease | hsa_signal_cas_scacq_screl;

        /// Adds to the value.
        #[doc(alias("hsa_signal_add_relaxed", "hsa_signal_add_scacquire"))]
        #[doc(alias("hsa_signal_add_screlease", "hsa_signal_add_scacq_screl"))]
        add(value) -> () = hsa_signal_add_relaxed | hsa_signal_add_scacquire
            | hsa_signal_add_screlease | hsa_signal_add_scacq_screl;

        /// Subtracts from the value.
        #[doc(alias("hsa_signal_subtract_relaxed", "hsa_signal_subtract_scacquire"))]
        #[doc(alias("hsa_signal_subtract_screlease", "hsa_signal_subtract_scacq_screl"))]
        subtract(value) -> () = hsa_signal_subtract_relaxed | hsa_signal_subtract_scacquire
            | hsa_signal_subtract_screlease | hsa_signal_subtract_scacq_screl;

        /// Clears the bits that are not in `mask`.
        #[doc(alias("hsa_signal_and_relaxed", "hsa_signal_and_scacquire"))]
        #[doc(alias("hsa_signal_and_screlease", "hsa_signal_and_scacq_screl"))]
        and(mask) -> () = hsa_signal_and_relaxed | hsa_signal_and_scacquire
            | hsa_signal_and_screlease | hsa_signal_and_scacq_screl;

        /// Sets the bits in `mask`.
        #[doc(alias("hsa_signal_or_relaxed", "hsa_signal_or_scacquire"))]
        #[doc(alias("hsa_signal_or_screlease", "hsa_signal_or_scacq_screl"))]
        or(mask) -> () = hsa_signal_or_relaxed | hsa_signal_or_scacquire
            | hsa_signal_or_screlease | hsa_signal_or_scacq_screl;

        /// Flips the bits in `mask`.
        #[doc(alias("hsa_signal_xor_relaxed", "hsa_signal_xor_scacquire"))]
        #[doc(alias("hsa_signal_xor_screlease", "hsa_signal_xor_scacq_screl"))]
        xor(mask) -> () = hsa_signal_xor_relaxed | hsa_signal_xor_scacquire
            | hsa_signal_xor_screlease | hsa_signal_xor_scacq_screl;
    }
}
