//! What the metadata says of each kernel's signature.

use std::collections::{BTreeMap, BTreeSet};

use amdgpu_code_object::{
    self as object, Access, AddressSpace, Argument, ArgumentKind, Kernel, KernelKind, Metadata,
    Scalar, names,
};

use crate::Error;
use crate::identifier::identifier;

/// What the generated code names besides the parameters.
const TAKEN: [&str; 2] = ["queue", "BUNDLE"];

/// The Rust function for one kernel.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// What `hsa` finds the kernel by.
    pub(crate) symbol: String,
    /// The kernel as its source declares it, as far as that is known.
    pub(crate) declaration: String,
    pub(crate) parameters: Vec<Parameter>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) kind: Kind,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Value {
        size: u32,
        of: Type,
    },
    Buffer {
        written: bool,
        of: Type,
    },
    /// One of HIP's, to this Rust type. It takes more than a [`Kind::Buffer`] does, as HIP programs
    /// often leave out `const` and pass null.
    Pointer(&'static str),
    /// Any other of HIP's. Or a structure of one pointer, which Clang passes as that pointer.
    AnyPointer,
    Local,
    Image {
        written: bool,
    },
    Sampler,
    /// A pipe or a device queue.
    Handle,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Type {
    BuiltIn(&'static str),
    /// An integer of C++'s, for which the other sign passes too, as it does there.
    Integer(&'static str),
    /// From `Builder::rust_type`.
    Given(String),
    Unknown,
}

/// A function for each kernel that a program can launch.
pub(crate) fn read_all(
    metadata: &Metadata<'_>,
    rust_types: &BTreeMap<String, String>,
) -> Result<BTreeSet<Function>, Error> {
    let is_launched = |kernel: &&Kernel<'_>| {
        kernel.kind() == KernelKind::Normal && kernel.device_enqueue_symbol().is_none()
    };
    let kernels = Vec::from_iter(metadata.kernels().iter().filter(is_launched));
    if kernels.is_empty() {
        return Err(Error::NoKernels);
    }
    let arguments = kernels.iter().flat_map(|kernel| kernel.arguments());
    let used = BTreeSet::from_iter(
        arguments
            .filter_map(Argument::type_name)
            .map(bare_type_name),
    );
    if let Some(unused) = rust_types.keys().find(|name| !used.contains(name.as_str())) {
        return Err(Error::UnusedType(unused.clone()));
    }

    let mut overloads = BTreeMap::<_, Vec<_>>::new();
    for kernel in kernels {
        let name = identifier(&names::short(symbol(kernel)));
        overloads.entry(name).or_default().push(kernel);
    }
    let mut functions = BTreeMap::new();
    for (name, kernels) in &overloads {
        for kernel in kernels {
            let name = match kernels.len() {
                1 => name.clone(),
                _ => identifier(names::signature(symbol(kernel)).trim_start_matches("void ")),
            };
            let function = Function::new(name.clone(), kernel, rust_types);
            if let Some(other) = functions.insert(name.clone(), function) {
                let kernels = [other.symbol, kernel.name().into()];
                return Err(Error::NameClash { name, kernels });
            }
        }
    }
    Ok(functions.into_values().collect())
}

/// The kernel's name, less the suffix that Clang gives a static one, which can differ by target.
fn symbol<'a>(kernel: &'a Kernel<'_>) -> &'a str {
    let name = kernel.name();
    name.split_once(".intern.").map_or(name, |(name, _)| name)
}

/// `struct Particle*` gives `Particle`.
pub(crate) fn bare_type_name(name: &str) -> &str {
    let name = name.trim();
    let name = name.strip_suffix('*').unwrap_or(name).trim_end();
    let tags = ["struct ", "union ", "enum "];
    (tags.iter().find_map(|tag| name.strip_prefix(tag))).unwrap_or(name)
}

impl Function {
    fn new(name: String, kernel: &Kernel<'_>, rust_types: &BTreeMap<String, String>) -> Self {
        let mut taken = BTreeSet::from(TAKEN.map(String::from));
        let parameter =
            |(index, (argument, known)): (usize, (&Argument<'_>, object::Parameter))| {
                let mut name = (argument.name()).map_or_else(|| format!("arg{index}"), identifier);
                while !taken.insert(name.clone()) {
                    name.push('_');
                }
                let kind = (hip_kind(kernel, argument, known))
                    .unwrap_or_else(|| kind(argument, rust_types));
                Parameter { name, kind }
            };
        let arguments = kernel
            .explicit_arguments()
            .zip(kernel.parameters())
            .enumerate();
        Self {
            name,
            symbol: symbol(kernel).into(),
            // It goes into a line comment, and assembly can put any text in the metadata.
            declaration: declaration(kernel).replace(char::is_control, " "),
            parameters: arguments.map(parameter).collect(),
        }
    }
}

/// What a C++ name or our build's record tells of a number, or of a pointer to numbers.
///
/// Programs stand their own types in for vectors, bytes and halves, and the record cannot tell an
/// integer from an `enum`. Those are left to the check at the launch.
fn hip_kind(
    kernel: &Kernel<'_>,
    argument: &Argument<'_>,
    known: object::Parameter,
) -> Option<Kind> {
    let scalar = known.scalar()?;
    let is_open = known.lanes() > 1 || scalar.size() == 1 || scalar == Scalar::F16;
    if is_open || argument.type_name().is_some() {
        return None;
    }
    let (size, name) = (argument.size(), scalar.name());
    let of = match argument.kind() {
        ArgumentKind::GlobalBuffer => return Some(Kind::Pointer(name)),
        _ if scalar.is_float() => Type::BuiltIn(name),
        _ if kernel.name().starts_with("_Z") => Type::Integer(name),
        _ => return None,
    };
    Some(Kind::Value { size, of })
}

fn kind(argument: &Argument<'_>, rust_types: &BTreeMap<String, String>) -> Kind {
    let given = (argument.type_name()).and_then(|name| rust_types.get(bare_type_name(name)));
    let of = match (given, argument.rust_type()) {
        (Some(given), _) => Type::Given(given.clone()),
        (None, Some(built_in)) => Type::BuiltIn(built_in.name()),
        (None, None) => Type::Unknown,
    };
    match argument.kind() {
        ArgumentKind::GlobalBuffer if !is_declared_as_pointer(argument) => Kind::AnyPointer,
        // What the source declares, not what one compiler proved: that must not change a signature.
        ArgumentKind::GlobalBuffer => Kind::Buffer {
            written: !argument.is_const()
                && argument.address_space() != Some(AddressSpace::Constant),
            of,
        },
        ArgumentKind::DynamicSharedPointer => Kind::Local,
        ArgumentKind::Image => Kind::Image {
            written: (argument.access()).is_some_and(|access| access != Access::ReadOnly),
        },
        ArgumentKind::Sampler => Kind::Sampler,
        ArgumentKind::Pipe | ArgumentKind::Queue => Kind::Handle,
        _ => Kind::Value {
            size: argument.size(),
            of,
        },
    }
}

fn is_declared_as_pointer(argument: &Argument<'_>) -> bool {
    argument.type_name().is_some_and(|name| name.ends_with('*'))
}

fn declaration(kernel: &Kernel<'_>) -> String {
    let declare = |argument: &Argument<'_>| {
        let space = (argument.address_space()).filter(|_| is_declared_as_pointer(argument));
        let is_const = argument.is_const() && space != Some(AddressSpace::Constant);
        let words = [
            space.map(AddressSpace::as_str),
            is_const.then_some("const"),
            Some(argument.type_name()?),
            argument.name(),
        ];
        Some(Vec::from_iter(words.into_iter().flatten()).join(" "))
    };
    let name = symbol(kernel);
    let arguments: Option<Vec<_>> = kernel.explicit_arguments().map(declare).collect();
    match arguments {
        Some(arguments) => format!("{}({})", names::short(name), arguments.join(", ")),
        None => names::signature(name).into(),
    }
}
