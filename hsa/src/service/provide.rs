//! Giving a launch the services that its kernel declares.

use std::sync::MutexGuard;

use amdgpu_code_object::CodeObject;

use super::heap::Heap;
use super::hostcall::{HostcallBuffer, Protocol, has_host_atomics};
use super::printf::{PrintfBuffers, Printing};
use super::records::Formats;
use super::{Service, Services};
use crate::launch::Plan;
use crate::process::lock;
use crate::queue::{Barrier, Hazard, Ring, note_outside_write};
use crate::{Address, Error, LaunchProblem, Result};

/// How one code object's kernels use the services.
#[derive(Debug, Default)]
pub(crate) struct Protocols {
    pub(super) formats: Formats,
    hostcall: Protocol,
}

impl Protocols {
    pub(crate) fn of(object: &CodeObject<'_>, printf_formats: &[String]) -> Result<Self> {
        let formats = Formats::new(printf_formats.iter().map(String::as_str));
        let hostcall = Protocol::of(object)?;
        Ok(Self { formats, hostcall })
    }
}

/// The services of a launch that is being submitted.
pub(crate) struct Provision {
    /// Indexed by `Service`.
    pub(crate) addresses: [Option<Address>; 3],
    ring: &'static Ring,
    printing: Option<(Printing, MutexGuard<'static, PrintfBuffers>)>,
    has_phases: bool,
}

/// Finds an address for each service that the kernel declares and `given` lacks.
#[cold]
pub(crate) fn provide(
    ring: &'static Ring,
    plan: &Plan,
    given: [Option<Address>; 3],
) -> Result<Provision> {
    let mut provision = Provision {
        addresses: given,
        ring,
        printing: None,
        has_phases: false,
    };
    for &service in &plan.needs {
        if provision.addresses[service as usize].is_none() {
            provision.addresses[service as usize] = Some(match service {
                Service::Printf => provision.printf(plan)?,
                Service::Hostcall => provision.hostcall(plan)?,
                Service::Heap => *(ring.services.heap)
                    .get_or_try_init(|| Heap::of(ring.gpu).map(Heap::address))?,
            });
        }
    }
    Ok(provision)
}

impl Provision {
    fn printf(&mut self, plan: &Plan) -> Result<Address> {
        let mut buffers = lock(&Services::start(self.ring)?.printf);
        let buffer = buffers.next(self.ring.gpu)?;
        if let Some(gate) = buffer.gate() {
            Barrier::all(self.ring, std::iter::once(gate.into()))?;
        }
        let address = buffer.address();
        self.printing = Some((Printing::new(buffer, plan), buffers));
        Ok(address)
    }

    fn hostcall(&mut self, plan: &Plan) -> Result<Address> {
        let (ring, protocol) = (self.ring, plan.protocols.hostcall);
        let (services, mut is_new) = (Services::start(ring)?, false);
        let buffer = services.hostcall[protocol as usize].get_or_try_init(|| {
            is_new = true;
            match has_host_atomics(ring.gpu)? {
                true => HostcallBuffer::new(ring.gpu, protocol).inspect(|_| note_outside_write()),
                false => Err(Error::launch(
                    plan.metadata.name(),
                    LaunchProblem::NoAtomics,
                )),
            }
        })?;
        if is_new {
            services.wake();
        }
        self.has_phases = protocol == Protocol::Phase;
        Ok(buffer.address())
    }

    /// Whether nothing more can be provided on this queue until the launch has been submitted.
    pub(crate) fn is_exclusive(&self) -> bool {
        self.printing.is_some()
    }

    /// Notes the launch's ticket. The caller holds the ring's lock, so no wait can overtake this.
    pub(crate) fn note(&self, ticket: u64) -> Hazard {
        let services = &self.ring.services;
        if let Some((printing, _)) = &self.printing {
            printing.note_submitted();
            lock(&services.unprinted).push_back((ticket, printing.clone()));
        }
        if self.has_phases {
            *lock(&services.last_phase_launch) = Some(ticket);
        }
        // The host has emptied the printf buffer. Hostcalls have their own fences.
        let acquire = self.printing.is_some();
        Hazard { acquire, after: 0 }
    }

    /// Tells the server thread about the launch, which has been submitted.
    pub(crate) fn finish(self, ticket: u64) {
        if self.printing.is_some() {
            // Flush, so that the text need not wait for later launches. If this fails, the server
            // thread tries again.
            let _ = self.ring.event(ticket);
        }
        if self.printing.is_some() || self.has_phases {
            self.ring.services.wake();
        }
    }
}
