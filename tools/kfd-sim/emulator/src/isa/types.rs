//! The types that mnemonics end in.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bits,
    Unsigned,
    Signed,
    Float,
    /// The upper half of a single-precision float.
    Bfloat,
    /// A whole register, whose fields the operation takes apart itself.
    Packed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

/// One bit of a lane mask.
pub const FLAG: Type = Type::new(Kind::Bits, 1);
pub const B32: Type = Type::new(Kind::Bits, 32);
pub const B64: Type = Type::new(Kind::Bits, 64);
pub const F16: Type = Type::new(Kind::Float, 16);
pub const BF16: Type = Type::new(Kind::Bfloat, 16);
pub const F32: Type = Type::new(Kind::Float, 32);
pub const F64: Type = Type::new(Kind::Float, 64);

impl Type {
    pub const fn new(kind: Kind, bits: u32) -> Self {
        Self { kind, bits }
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (kind, bits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let kind = match kind {
            "b" => Kind::Bits,
            "u" => Kind::Unsigned,
            "i" => Kind::Signed,
            "f" => Kind::Float,
            "bf" if bits == "16" => Kind::Bfloat,
            "iu" => Kind::Packed,
            _ => return None,
        };
        Some(Self::new(kind, bits.parse().ok().filter(|bits| *bits > 0)?))
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::Bfloat)
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    /// Widens a value that lies in the low bits.
    pub fn extend(self, value: u64) -> u64 {
        self.extension().apply(value)
    }

    #[inline]
    pub fn extension(self) -> Extension {
        let bits = self.bits.min(64);
        Extension {
            mask: u64::MAX >> (64 - bits),
            sign: u64::from(self.is_signed()) << (bits - 1),
        }
    }
}

/// [`Type::extend`], worked out ahead.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    mask: u64,
    sign: u64,
}

impl Extension {
    #[inline(always)]
    pub fn apply(self, value: u64) -> u64 {
        (value & self.mask ^ self.sign).wrapping_sub(self.sign)
    }
}

/// Splits `mad_u64_u32` into `mad`, the result's type and the sources'. One type stands for both.
pub fn split(name: &str) -> Option<(&str, Type, Type)> {
    fn last(name: &str) -> Option<(&str, Type)> {
        let (rest, suffix) = name.rsplit_once('_')?;
        Some((rest, Type::parse(suffix)?))
    }
    let (rest, source) = last(name)?;
    let (stem, result) = last(rest).unwrap_or((rest, source));
    Some((stem, result, source))
}

/// The `width` bits from `offset` up, or as many as there are.
pub fn field(value: u64, offset: u32, width: u32, signed: bool) -> u64 {
    let unused = 64u32.saturating_sub(width);
    if width == 0 {
        0
    } else if signed {
        (value.cast_signed() >> offset << unused >> unused).cast_unsigned()
    } else {
        value >> offset << unused >> unused
    }
}

/// The number of leading bits that are 0, or for a signed type equal to the sign; -1 if all are.
pub fn leading_bits(value: u64, of: Type) -> u32 {
    let value = value << (64 - of.bits);
    let is_negative = of.is_signed() && value.cast_signed() < 0;
    let count = if is_negative { !value } else { value }.leading_zeros();
    if count < of.bits { count } else { u32::MAX }
}

/// The position of the lowest bit that is set, or -1.
pub fn lowest_bit(value: u64) -> u32 {
    if value == 0 {
        u32::MAX
    } else {
        value.trailing_zeros()
    }
}

/// The outcomes for which a comparison holds.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Condition {
    pub fn parse(name: &str) -> Option<Self> {
        let outcomes = match name {
            "f" => "",
            "lt" => "<",
            "eq" => "=",
            "le" => "<=",
            "gt" => ">",
            "lg" | "ne" => "<>",
            "ge" => ">=",
            "o" => "<=>",
            "u" => "?",
            "nge" => "<?",
            "nlg" => "=?",
            "ngt" => "<=?",
            "nle" => ">?",
            "neq" => "<>?",
            "nlt" => ">=?",
            "t" | "tru" => "<=>?",
            _ => return None,
        };
        Some(Self {
            less: outcomes.contains('<'),
            equal: outcomes.contains('='),
            greater: outcomes.contains('>'),
            unordered: outcomes.contains('?'),
        })
    }

    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let (less, equal, greater) = (a < b, a == b, a > b);
        let ordered = (less & self.less) | (equal & self.equal) | (greater & self.greater);
        ordered | (!(less | equal | greater) & self.unordered)
    }
}
