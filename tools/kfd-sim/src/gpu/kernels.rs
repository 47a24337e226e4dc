//! Kernels' names and pointer arguments, from the metadata that is loaded along with their code.
//!
//! This shares no code with the project's own reader, so that it can catch that reader's mistakes.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use kfd_emulator::{Allocator, Argument, Touch};
use serde::Deserialize;

use super::Gpu;
use super::image::Image;

/// What is known of a kernel. Without metadata, that is nothing.
#[derive(Debug, Default)]
pub struct Kernel {
    pub name: String,
    pub kernarg_bytes: u32,
    /// If it declares the services that `malloc` needs. Those of a code object share it.
    allocator: Option<Rc<OnceCell<Allocator>>>,
    /// Each with its position among the arguments.
    pointers: Vec<(usize, ArgumentMetadata)>,
}

impl Kernel {
    fn new(metadata: KernelMetadata, allocator: &Rc<OnceCell<Allocator>>) -> Self {
        let symbol = &metadata.symbol;
        let is_service = |it: &ArgumentMetadata| {
            matches!(&*it.kind, "hidden_heap_v1" | "hidden_hostcall_buffer")
        };
        let may_allocate = metadata.arguments.iter().any(is_service);
        let arguments = metadata.arguments.into_iter().enumerate();
        let pointers = arguments.filter(|(_, argument)| argument.kind == "global_buffer");
        Self {
            name: symbol.strip_suffix(".kd").unwrap_or(symbol).to_owned(),
            kernarg_bytes: metadata.kernarg_bytes,
            allocator: may_allocate.then(|| allocator.clone()),
            pointers: pointers.collect(),
        }
    }

    pub fn allocator(&self, entry: u64) -> Allocator {
        let find = |cell: &OnceCell<_>| *cell.get_or_init(|| Allocator::find(entry));
        self.allocator.as_deref().map(find).unwrap_or_default()
    }

    /// The explicit arguments that point to global memory, but for null ones.
    fn pointers(
        &self,
        arguments: &[u8],
    ) -> impl Iterator<Item = (u64, &(usize, ArgumentMetadata))> {
        self.pointers.iter().filter_map(|pointer| {
            let address = u64::from_le_bytes(*arguments.get(pointer.1.offset..)?.first_chunk()?);
            (address != 0).then_some((address, pointer))
        })
    }

    pub fn addresses(&self, arguments: &[u8]) -> Vec<u64> {
        self.pointers(arguments).map(|it| it.0).collect()
    }

    /// They are counted from 0, as in `hsa`'s errors and `clSetKernelArg`.
    pub fn labelled(&self, arguments: &[u8]) -> Vec<Argument> {
        let label = |(address, (index, pointer)): (u64, &(usize, ArgumentMetadata))| Argument {
            label: match &pointer.name {
                Some(name) => format!("argument {index} (`{name}`)"),
                None => format!("argument {index}"),
            },
            address,
            loan: None,
        };
        self.pointers(arguments).map(label).collect()
    }

    /// The first byte behind each pointer, which is all that a kernel that is not run can be taken
    /// to use.
    pub fn guess_touches(&self, arguments: &[u8]) -> Vec<Touch> {
        let touch = |(address, (_, pointer)): (u64, &(usize, ArgumentMetadata))| Touch {
            bytes: address..address.saturating_add(1),
            reads: pointer.actual_access.as_deref() != Some("write_only"),
            writes: pointer.is_written(),
        };
        self.pointers(arguments).map(touch).collect()
    }
}

/// Kernels by the address of their descriptor.
#[derive(Debug, Default)]
pub struct Kernels(HashMap<u64, Kernel>);

impl Kernels {
    pub(super) fn find(&mut self, gpu: Gpu<'_>, descriptor: u64) -> &Kernel {
        if !self.0.contains_key(&descriptor)
            && let Some(image) = Image::around(gpu, descriptor)
        {
            self.learn(&image);
        }
        self.0.entry(descriptor).or_default()
    }

    /// Forgets every kernel, since new code may now lie at the same addresses.
    pub(super) fn invalidate(&mut self) {
        self.0.clear();
    }

    fn learn(&mut self, image: &Image<'_>) {
        let addresses = image.descriptors().unwrap_or_default();
        let notes = image.metadata_notes().unwrap_or_default();
        let parsed = notes.iter().map(|note| rmp_serde::from_slice(note));
        let allocator = Rc::default();
        for kernel in parsed.flatten().flat_map(|note: Metadata| note.kernels) {
            if let Some(&address) = addresses.get(&kernel.symbol) {
                self.0.insert(address, Kernel::new(kernel, &allocator));
            }
        }
    }
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".symbol")]
    symbol: String,
    #[serde(rename = ".kernarg_segment_size")]
    kernarg_bytes: u32,
    #[serde(rename = ".args", default)]
    arguments: Vec<ArgumentMetadata>,
}

#[derive(Debug, Deserialize)]
struct ArgumentMetadata {
    #[serde(rename = ".name")]
    name: Option<String>,
    #[serde(rename = ".offset")]
    offset: usize,
    #[serde(rename = ".value_kind")]
    kind: String,
    #[serde(rename = ".actual_access")]
    actual_access: Option<String>,
    #[serde(rename = ".address_space")]
    address_space: Option<String>,
    #[serde(rename = ".type_name")]
    type_name: Option<String>,
    #[serde(rename = ".is_const", default)]
    is_const: bool,
}

impl ArgumentMetadata {
    /// Only OpenCL records types and `const`. Where nothing is known, it counts as only read.
    fn is_written(&self) -> bool {
        let is_constant = self.is_const || self.address_space.as_deref() == Some("constant");
        match &self.actual_access {
            Some(access) => access != "read_only",
            None => self.type_name.is_some() && !is_constant,
        }
    }
}
