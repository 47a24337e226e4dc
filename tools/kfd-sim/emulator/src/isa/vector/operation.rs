//! Turns a formula for one lane into a loop over a row of lanes, which the compiler vectorises.

use std::sync::Arc;

use crate::isa::types::{F32, F64, FLAG, Kind, Type};
use crate::simd;
use crate::wave::{ROW_LANES, Row, join};

pub const MOST_SOURCES: usize = 4;

/// The low and the high words of each source.
pub type Inputs<'a> = [[&'a Row; 2]; MOST_SOURCES];

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Output {
    pub words: [Row; 2],
    /// All ones in the lanes whose flag is set.
    pub flags: Row,
}

type Loop = dyn Fn(&Inputs<'_>, &mut Output) + Send + Sync;

#[derive(Clone)]
pub struct Operation {
    pub run: Arc<Loop>,
    pub parameters: &'static [Type],
    pub result: Option<Type>,
    /// Whether it gives a lane mask: a comparison's result, or a carry.
    pub has_flag: bool,
}

/// A register as it is, whatever types the mnemonic names.
#[derive(Clone, Copy)]
pub struct Packed(pub u32);

pub trait Value: Copy + 'static {
    const TYPE: Type;
    fn from_words(low: u32, high: u32) -> Self;
    fn bits(self) -> u64;
}

macro_rules! values {
    ($($name:ty: $of:expr, $from:expr, $bits:expr;)*) => {$(
        impl Value for $name {
            const TYPE: Type = $of;

            #[inline(always)]
            fn from_words(low: u32, high: u32) -> Self {
                $from(join(low, high))
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                $bits(self)
            }
        }
    )*};
}

values! {
    bool: FLAG, |bits| bits as u32 != 0, u64::from;
    u32: Type::new(Kind::Unsigned, 32), |bits| bits as u32, u64::from;
    i32: Type::new(Kind::Signed, 32), |bits| bits as i32, |value| value as u64;
    u64: Type::new(Kind::Unsigned, 64), u64::from, u64::from;
    i64: Type::new(Kind::Signed, 64), u64::cast_signed, i64::cast_unsigned;
    f32: F32, |bits| f32::from_bits(bits as u32), |value: f32| value.to_bits().into();
    f64: F64, f64::from_bits, f64::to_bits;
    Packed: Type::new(Kind::Packed, 32), |bits| Packed(bits as u32), |it: Packed| it.0.into();
}

/// What a formula returns: a value, a flag, or both.
pub trait Outcome {
    const RESULT: Option<Type>;
    const HAS_FLAG: bool;
    fn store(self, output: &mut Output, lane: usize);
}

impl<V: Value> Outcome for V {
    const RESULT: Option<Type> = if Self::HAS_FLAG { None } else { Some(V::TYPE) };
    const HAS_FLAG: bool = V::TYPE.bits == 1;

    #[inline(always)]
    fn store(self, output: &mut Output, lane: usize) {
        let bits = self.bits();
        if Self::HAS_FLAG {
            output.flags[lane] = (bits as u32).wrapping_neg();
        } else {
            output.words[0][lane] = bits as u32;
        }
        if V::TYPE.bits == 64 {
            output.words[1][lane] = (bits >> 32) as u32;
        }
    }
}

impl<V: Value> Outcome for (V, bool) {
    const RESULT: Option<Type> = V::RESULT;
    const HAS_FLAG: bool = true;

    #[inline(always)]
    fn store(self, output: &mut Output, lane: usize) {
        self.0.store(output, lane);
        self.1.store(output, lane);
    }
}

/// A function of one lane's sources, whose Rust types say how they are to be read.
pub trait Formula<Parameters>: Send + Sync + 'static {
    const PARAMETERS: &'static [Type];
    type Outcome: Outcome;
    fn run(&self, inputs: &Inputs<'_>, output: &mut Output);
}

macro_rules! formulas {
    ($(($($parameter:ident $index:tt),*))*) => {$(
        impl<F, R: Outcome, $($parameter: Value),*> Formula<($($parameter,)*)> for F
        where
            F: Fn($($parameter),*) -> R + Send + Sync + 'static,
        {
            const PARAMETERS: &'static [Type] = &[$($parameter::TYPE),*];
            type Outcome = R;

            #[inline(always)]
            fn run(&self, inputs: &Inputs<'_>, output: &mut Output) {
                // Not `for`, whose iterator every formula would compile anew.
                let mut lane = 0;
                while lane < ROW_LANES {
                    self($($parameter::from_words(inputs[$index][0][lane], inputs[$index][1][lane])),*)
                        .store(output, lane);
                    lane += 1;
                }
            }
        }
    )*};
}

formulas!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

pub fn op<P, F: Formula<P>>(formula: F) -> Operation {
    describe::<P, F>(Arc::new(move |inputs, output| formula.run(inputs, output)))
}

/// For common operations, and for `mul_add`, which is otherwise a call for each lane.
pub fn hot<P, F: Formula<P>>(formula: F) -> Operation {
    describe::<P, F>(Arc::new(move |inputs, output| {
        simd::widest(
            #[inline(always)]
            || formula.run(inputs, output),
        );
    }))
}

fn describe<P, F: Formula<P>>(run: Arc<Loop>) -> Operation {
    Operation {
        run,
        parameters: F::PARAMETERS,
        result: F::Outcome::RESULT,
        has_flag: F::Outcome::HAS_FLAG,
    }
}
