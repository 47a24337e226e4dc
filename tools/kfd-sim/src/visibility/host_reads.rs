//! Catches the host using memory that a kernel has written but not released. The page is
//! inaccessible until the release.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::{mem, ptr};

use super::{Mode, User};
use crate::NEVER_POISONED;
use crate::memory::PAGE_BYTES;

struct Pages {
    /// The writer of each unreleased byte.
    unreleased: BTreeMap<u64, Arc<User>>,
    /// The pages that were ever closed: a fault may be handled after its page was opened again.
    known: BTreeSet<u64>,
}

/// Nothing touches the program's memory under this lock, so the signal handler can take it.
static PAGES: Mutex<Pages> = Mutex::new(Pages {
    unreleased: BTreeMap::new(),
    known: BTreeSet::new(),
});
static HANDLER: OnceLock<(Mode, libc::sigaction)> = OnceLock::new();

thread_local! {
    static IS_DEVICE: Cell<bool> = const { Cell::new(false) };
}

/// Says whether this thread now plays a GPU, and returns whether it did.
pub fn set_is_device(is_device: bool) -> bool {
    IS_DEVICE.replace(is_device)
}

fn pages() -> MutexGuard<'static, Pages> {
    PAGES.lock().expect(NEVER_POISONED)
}

fn page_of(address: u64) -> u64 {
    address - address % PAGE_BYTES
}

fn set_open(page: u64, open: bool) {
    let protection = if open {
        libc::PROT_READ | libc::PROT_WRITE
    } else {
        libc::PROT_NONE
    };
    let page = ptr::with_exposed_provenance_mut(page as usize);
    // SAFETY: the page belongs to a live allocation of the runtime's, and `on_fault` opens it for
    // whoever touches it.
    unsafe { libc::mprotect(page, PAGE_BYTES as usize, protection) };
}

pub fn forbid(address: u64, writer: &Arc<User>, mode: Mode) {
    let mut pages = pages();
    HANDLER.get_or_init(|| (mode, install_handler()));
    pages.unreleased.insert(address, writer.clone());
    pages.known.insert(page_of(address));
    set_open(page_of(address), false);
}

/// Allows what the queue's packets wrote, up to but not including number `end`.
pub fn release(queue: u32, end: u64) {
    pages().allow(|_, writer| writer.queue == queue && writer.index < end);
}

pub fn forget(range: &Range<u64>) {
    let mut pages = pages();
    pages.allow(|address, _| range.contains(&address));
    pages.known.retain(|page| !range.contains(page));
}

impl Pages {
    fn allow(&mut self, is_allowed: impl Fn(u64, &User) -> bool) {
        let mut freed = BTreeSet::new();
        self.unreleased.retain(|&address, writer| {
            let allowed = is_allowed(address, writer);
            freed.extend(allowed.then(|| page_of(address)));
            !allowed
        });
        for page in freed {
            if (self.unreleased.range(page..page + PAGE_BYTES).next()).is_none() {
                set_open(page, true);
            }
        }
    }
}

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Returns the action that it replaced.
fn install_handler() -> libc::sigaction {
    // SAFETY: zeroes are a valid `sigaction`, and the handler has the type that the flag calls for.
    unsafe {
        let [mut ours, mut previous]: [libc::sigaction; 2] = mem::zeroed();
        ours.sa_sigaction = on_fault as Handler as usize;
        ours.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGSEGV, &ours, &mut previous);
        previous
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`, which for this signal has an address.
    let address = unsafe { (*info).si_addr() }.addr() as u64;
    let (pages, (mode, previous)) = (pages(), HANDLER.wait());
    if pages.known.contains(&page_of(address)) {
        if let Some(writer) = pages.unreleased.get(&address)
            && !IS_DEVICE.get()
        {
            mode.raise(format_args!(
                "the host uses {address:#x}, but {writer} writes it, and no system-scope release \
                 covers that"
            ));
        }
        return set_open(page_of(address), true);
    }
    drop(pages);
    let is_function = ![libc::SIG_DFL, libc::SIG_IGN].contains(&previous.sa_sigaction);
    // SAFETY: the flag gives the earlier handler's type. Failing that, the earlier action gets the
    // fault when the instruction runs again.
    unsafe {
        if is_function && previous.sa_flags & libc::SA_SIGINFO != 0 {
            mem::transmute::<usize, Handler>(previous.sa_sigaction)(signal, info, context);
        } else {
            libc::sigaction(signal, previous, ptr::null_mut());
        }
    }
}
