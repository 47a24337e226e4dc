//! All that is known of a kernel's parameters, from every source.

use super::{Access, AddressSpace, Argument, ArgumentKind, Kernel, Scalar};

/// What is known of an explicit argument's type and use, from [`Kernel::parameters`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    /// With the number of lanes.
    number: Option<(Scalar, u32)>,
    is_const: bool,
    is_written: Option<bool>,
    points_to_pointers: bool,
}

impl Parameter {
    /// The kind of number that it is, is a vector of, or points to. `None` for a structure, for
    /// `void`, and where nothing says. Where only its width is known, an integer counts as signed.
    pub fn scalar(&self) -> Option<Scalar> {
        self.number.map(|(scalar, _)| scalar)
    }

    /// How many such numbers its type has: 1, unless it is or points to a vector.
    pub fn lanes(&self) -> u32 {
        self.number.map_or(1, |(_, lanes)| lanes)
    }

    /// Whether the source is known to declare it as a pointer to `const`.
    pub fn is_const(&self) -> bool {
        self.is_const
    }

    /// For a pointer, `Some(false)` if it is to `const` or the compiler proved it only read.
    /// `Some(true)` if the compiler proved a write, or OpenCL source left out `const`.
    pub fn is_written(&self) -> Option<bool> {
        self.is_written
    }

    /// Whether it is known to point to pointers.
    pub fn points_to_pointers(&self) -> bool {
        self.points_to_pointers
    }

    /// Reads a type such as `float4*`, or `HIP_vector_type<float, 4u> const*`.
    fn declared(text: &str) -> Self {
        let mut parameter = Self::default();
        let mut text = text.strip_suffix('*').unwrap_or(text);
        while let Some((rest, word @ ("const" | "volatile"))) = text.rsplit_once(' ') {
            parameter.is_const |= word == "const";
            text = rest;
        }
        parameter.points_to_pointers = text.ends_with('*');
        parameter.number = number(text);
        parameter
    }

    /// Adds what the metadata and our own record say.
    fn complete(mut self, argument: &Argument<'_>, recorded: Option<&str>) -> Self {
        if argument.kind() == ArgumentKind::ByValue {
            self.number = self.number.or_else(|| super::record::number(recorded?));
            return self;
        }
        self.is_const |=
            argument.is_const() || argument.address_space() == Some(AddressSpace::Constant);
        // Compilers up to ROCm 6.1 put what they proved under the other key.
        self.is_written = match argument.actual_access().or(argument.access()) {
            Some(access) => Some(access != Access::ReadOnly),
            None if argument.type_name().is_some() => Some(!self.is_const),
            None => (self.is_const || recorded == Some(super::record::READ)).then_some(false),
        };
        self
    }
}

/// The scalar and the lanes of a built-in type.
pub(super) fn number(text: &str) -> Option<(Scalar, u32)> {
    if let Some(scalar) = Scalar::from_c(text.strip_prefix("atomic_").unwrap_or(text)) {
        return Some((scalar, 1));
    }
    let (scalar, lanes) = match text.strip_prefix("HIP_vector_type<") {
        Some(rest) => rest.strip_suffix('>')?.split_once(',')?,
        None => (text.split_once(" __vector("))
            .unwrap_or_else(|| text.split_at(text.trim_end_matches(char::is_numeric).len())),
    };
    let lanes = lanes.trim_matches(|c: char| !c.is_numeric()).parse().ok();
    // Other digits, as in `int32`, are part of some name.
    Scalar::from_c(scalar)
        .zip(lanes.filter(|lanes| matches!(lanes, 1..=4 | 8 | 16)))
        .filter(|&(_, lanes)| lanes > 1 || text.ends_with('>'))
}

impl Kernel<'_> {
    /// What is known of each [explicit argument](Self::explicit_arguments).
    ///
    /// OpenCL's types are in the metadata, and with the feature `demangle` those of C++ come from the
    /// kernel's name. For `extern "C"` and for a `typedef` there is only what the `comgr` crate
    /// records: which values are integers or floats, and which pointers are only read.
    pub fn parameters(&self) -> Vec<Parameter> {
        let arguments = self.explicit_arguments();
        let count = arguments.clone().count();
        let mut mangled = self.mangled_parameters().unwrap_or_default().into_iter();
        let words = Vec::from_iter(self.recorded.iter().flat_map(|it| it.split_whitespace()));
        let words = if words.len() == count { &*words } else { &[] };
        let parameter = |(index, argument): (usize, &Argument<'_>)| {
            let declared = (mangled.next()).or(argument.type_name().map(Parameter::declared));
            (declared.unwrap_or_default()).complete(argument, words.get(index).copied())
        };
        arguments.enumerate().map(parameter).collect()
    }

    /// `None` unless they agree with the metadata. The demangler misreads some parameter packs.
    #[cfg(feature = "demangle")]
    fn mangled_parameters(&self) -> Option<Vec<Parameter>> {
        let types = crate::names::parameters(self.name())?;
        if types.len() != self.explicit_arguments().count() {
            return None;
        }
        let parameter = |(text, argument): (&String, &Argument<'_>)| {
            let parameter = Parameter::declared(text);
            let agrees = match parameter.number {
                _ if text.ends_with('*') => argument.kind() == ArgumentKind::GlobalBuffer,
                Some((scalar, lanes)) => {
                    let sizes = [lanes, lanes.next_power_of_two()];
                    argument.kind() == ArgumentKind::ByValue
                        && sizes.contains(&(argument.size() / scalar.size() as u32))
                }
                None => return Some(Parameter::default()),
            };
            agrees.then_some(parameter)
        };
        let pairs = types.iter().zip(self.explicit_arguments());
        pairs.map(parameter).collect()
    }

    #[cfg(not(feature = "demangle"))]
    fn mangled_parameters(&self) -> Option<Vec<Parameter>> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_read_as_opencl_and_demanglers_write_them() {
        for (text, number) in [
            ("float", (Scalar::F32, 1)),
            ("uchar16*", (Scalar::U8, 16)),
            ("atomic_uint*", (Scalar::U32, 1)),
            ("unsigned long long const volatile*", (Scalar::U64, 1)),
            ("_Float16", (Scalar::F16, 1)),
            ("HIP_vector_type<int, (unsigned int)3>*", (Scalar::I32, 3)),
            ("HIP_vector_type<double, 1u> const*", (Scalar::F64, 1)),
            ("float __vector(4)*", (Scalar::F32, 4)),
        ] {
            let parameter = Parameter::declared(text);
            assert_eq!(parameter.number, Some(number), "{text}");
            assert_eq!(parameter.is_const, text.contains("const"), "{text}");
        }
        for text in ["", "void*", "int32", "int1", "ns::float4", "float**", "é2"] {
            assert_eq!(Parameter::declared(text).number, None, "{text}");
        }
        let table = Parameter::declared("float const**");
        assert!(table.points_to_pointers && !table.is_const);
    }
}
