//! Giving a launch the services that its kernel declares.

use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard};

use super::grid::{Records, Turn};
use super::hostcall::HostcallBuffer;
use super::kind::Service;
use super::printf::{PrintfBuffers, Printing};
use super::protocols::Protocols;
use super::state::Services;
use crate::binding::Address;
use crate::common::lock;
use crate::launch::context::Context;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::error::{Error, Result};
use crate::launch::ring::reservation::Reservation;
use crate::launch::track::order::Hazard;
use crate::launch::work::barrier::Barrier;

/// What a kernel asks for.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) kernel: &'a str,
    pub(crate) needs: &'a [Service],
    pub(crate) protocols: &'a Arc<Protocols>,
    /// The addresses that the caller supplies, indexed by `Service`.
    pub(crate) given: [Option<Address>; 4],
    pub(crate) groups: u64,
    pub(crate) has_hardware_barrier: bool,
}

/// The services of a launch that is being submitted.
pub(crate) struct Provision<'a> {
    /// Indexed by `Service`.
    pub(crate) addresses: [Option<Address>; 4],
    printing: Option<(Printing, &'a Services, MutexGuard<'a, PrintfBuffers>)>,
    /// If there is one, it pushes the launch.
    pub(crate) turn: Option<Turn>,
    calls_host: bool,
}

impl<'a> Provision<'a> {
    /// Finds an address for each service that the kernel declares and was not given.
    #[cold]
    pub(crate) fn new(
        request: Request<'_>,
        services: impl Fn() -> Result<&'a Services>,
    ) -> Result<Self> {
        let mut provision = Self {
            addresses: request.given,
            printing: None,
            turn: None,
            calls_host: false,
        };
        // `printf` holds up other submitters, so it comes late.
        for service in [
            Service::Hostcall,
            Service::Heap,
            Service::Printf,
            Service::GridSync,
        ] {
            // A cooperative launch takes its turn, whoever supplies its record.
            let is_ours = request.given[service as usize].is_none() || service == Service::GridSync;
            if request.needs.contains(&service) && is_ours {
                let services = services()?;
                let heap = || Context::get()?.heaps.of(services.ring.kind.gpu);
                provision.addresses[service as usize] = Some(match service {
                    Service::Printf => provision.printf(request, services)?,
                    Service::Hostcall => provision.hostcall(request, services)?,
                    Service::GridSync => provision.grid_sync(request, services)?,
                    Service::Heap => services.heap.get_or_try_init(heap)?.address(),
                });
            }
        }
        Ok(provision)
    }

    fn printf(&mut self, request: Request<'_>, services: &'a Services) -> Result<Address> {
        let mut buffers = lock(&services.printf);
        let buffer = buffers.next(services.ring.kind.gpu)?;
        if let Some(gate) = buffer.gate() {
            Barrier::new(services.ring).wait_for_host(gate)?;
        }
        let address = buffer.address();
        self.printing = Some((
            Printing::new(buffer, request.kernel, request.protocols),
            services,
            buffers,
        ));
        Ok(address)
    }

    fn hostcall(&mut self, request: Request<'_>, services: &Services) -> Result<Address> {
        if request.protocols.has_phase_hostcalls {
            return Err(Error::launch(request.kernel, LaunchProblem::PhaseHostcalls));
        }
        let buffer = services.hostcall.get_or_try_init(|| {
            let (context, gpu) = (Context::get()?, services.ring.kind.gpu);
            if !context.pools.host(gpu)?.has_atomics_from(gpu)? {
                return Err(Error::launch(request.kernel, LaunchProblem::NoAtomics));
            }
            HostcallBuffer::new(gpu, &services.doorbell)
                .inspect(|_| context.hub.note_outside_write())
        })?;
        self.calls_host = true;
        Ok(buffer.address())
    }

    fn grid_sync(&mut self, request: Request<'_>, services: &Services) -> Result<Address> {
        let ring = services.ring;
        if ring.is_masked.load(Ordering::Relaxed) {
            return Err(Error::launch(request.kernel, LaunchProblem::MaskedQueue));
        }
        let records = services
            .grid_records
            .get_or_try_init(|| Records::new(ring.kind.gpu))?;
        let record = records.address(request.groups)?;
        let barrier = request.has_hardware_barrier.then_some(record);
        self.turn = Some(Turn::new(ring, request.kernel, barrier)?);
        Ok(request.given[Service::GridSync as usize].unwrap_or(record))
    }

    /// Whether nothing more can be provided on this queue until the launch has been submitted.
    pub(crate) fn is_exclusive(&self) -> bool {
        self.printing.is_some() || self.turn.is_some()
    }

    /// Notes that the launch is the next packet. No wait can overtake this, as the ring is locked.
    pub(crate) fn note(&self, slot: &mut Reservation) -> Hazard {
        if self.calls_host {
            slot.note_gate([]);
        }
        if let Some((printing, services, _)) = &self.printing {
            printing.note_submitted();
            services.ring.epilogue.owe(slot.ticket());
            lock(&services.unprinted).push_back((slot.ticket(), printing.clone()));
            // So that the text need not wait for later launches.
            slot.flush_next();
        }
        // The host has emptied the printf buffer. Hostcalls have their own fences.
        Hazard {
            acquire: self.printing.is_some(),
            ..Hazard::default()
        }
    }

    /// Tells the server thread about the launch, which has been submitted.
    pub(crate) fn finish(self) {
        if let Some((_, services, _)) = &self.printing {
            services.wake();
        }
    }
}
