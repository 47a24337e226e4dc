//! Turns a formula for one lane into an action on a row of lanes.

use crate::isa::Action;
use crate::isa::syntax::Scalar;
use crate::isa::types::{F32, F64, FLAG, Kind, Type};
use crate::simd::{self, LANE_BITS, blend, is_clear, signs};
use crate::wave::{Aligned, ROW_LANES, Wave, join, lanes_of_row, row_of};

pub const MOST_SOURCES: usize = 4;

/// The registers of one row that an operation works on. A 64-bit value is in the row that is
/// named and in the same row of the next register.
#[derive(Clone, Debug)]
pub struct Binding {
    /// What must be put into the sources' rows first.
    pub broadcasts: Box<[Broadcast]>,
    /// The row of each, or for a lane mask its SGPR.
    pub sources: [u16; MOST_SOURCES],
    /// Stands for the first source, if the operation takes that as a scalar.
    pub scalar: Option<Scalar>,
    pub result: u16,
    /// The SGPR that takes the lanes' flags.
    pub flags: u8,
    /// The SGPR that says which lanes are active.
    pub active: u8,
}

/// Fills a row with an SGPR or a constant. The other of the two is 0.
#[derive(Clone, Copy, Debug)]
pub struct Broadcast {
    pub row: u16,
    pub register: u8,
    pub constant: u32,
}

pub struct Operation {
    pub bind: Box<dyn Fn(Binding) -> Action>,
    pub parameters: &'static [Type],
    pub result: Option<Type>,
    /// Whether it gives a lane mask: a comparison's result, or a carry.
    pub has_flag: bool,
    /// Whether its first source needs no broadcast.
    pub takes_scalar: bool,
}

/// A register as it is, whatever types the mnemonic names.
#[derive(Clone, Copy)]
pub struct Packed(pub u32);

/// The low and the high word of a 64-bit value. The host's vectors are twice as fast with these.
#[derive(Clone, Copy)]
pub struct Wide(pub u32, pub u32);

pub trait Value: Copy + Send + Sync + 'static {
    const TYPE: Type;
    fn from_words(low: u32, high: u32) -> Self;
    fn words(self) -> (u32, u32);

    #[inline(always)]
    fn bits(self) -> u64 {
        let (low, high) = self.words();
        join(low, high)
    }
}

macro_rules! values {
    ($($name:ty: $of:expr, $from:expr, $words:expr;)*) => {$(
        impl Value for $name {
            const TYPE: Type = $of;

            #[inline(always)]
            fn from_words(low: u32, high: u32) -> Self {
                $from(low, high)
            }

            #[inline(always)]
            fn words(self) -> (u32, u32) {
                $words(self)
            }
        }
    )*};
}

values! {
    bool: FLAG, |low, _| low != 0, |it| (simd::spread(it), 0);
    u32: Type::new(Kind::Unsigned, 32), |low, _| low, |it| (it, 0);
    i32: Type::new(Kind::Signed, 32), |low, _| low as i32, |it| (it as u32, 0);
    u64: Type::new(Kind::Unsigned, 64), join, |it| (it as u32, (it >> 32) as u32);
    i64: Type::new(Kind::Signed, 64), |low, high| join(low, high) as i64, |it| (it as u64).words();
    f32: F32, |low, _| f32::from_bits(low), |it: f32| (it.to_bits(), 0);
    f64: F64, |low, high| f64::from_bits(join(low, high)), |it: f64| it.to_bits().words();
    Packed: Type::new(Kind::Packed, 32), |low, _| Packed(low), |it: Packed| (it.0, 0);
    Wide: Type::new(Kind::Unsigned, 64), Wide, |it: Wide| (it.0, it.1);
}

/// What a formula returns: a value, a flag, or both.
pub trait Outcome {
    const RESULT: Option<Type>;
    const HAS_FLAG: bool;
    /// The low word, the high word, and all ones if the flag is set.
    fn split(self) -> (u32, u32, u32);
}

impl<V: Value> Outcome for V {
    const RESULT: Option<Type> = if Self::HAS_FLAG { None } else { Some(V::TYPE) };
    const HAS_FLAG: bool = V::TYPE.bits == 1;

    #[inline(always)]
    fn split(self) -> (u32, u32, u32) {
        let (low, high) = self.words();
        (low, high, low)
    }
}

impl<V: Value> Outcome for (V, bool) {
    const RESULT: Option<Type> = V::RESULT;
    const HAS_FLAG: bool = true;

    #[inline(always)]
    fn split(self) -> (u32, u32, u32) {
        let (low, high) = self.0.words();
        (low, high, simd::spread(self.1))
    }
}

/// A wave, of which every row that a binding names is known to exist.
pub struct Bound<'a> {
    wave: &'a mut Wave,
    binding: &'a Binding,
    /// The first source, in place of its rows.
    scalar: Option<u64>,
}

impl Binding {
    /// How many rows a wave needs for a formula.
    fn rows<P, F: Formula<P>>(&self) -> usize {
        let operands = (F::PARAMETERS.iter().zip(self.sources))
            .chain(F::Outcome::RESULT.iter().zip([self.result]));
        let ends = operands.filter(|(of, _)| of.bits >= 32);
        let ends = ends.map(|(of, row)| usize::from(row) + row_of(of.bits as usize / 64, 1));
        let filled = self.broadcasts.iter().map(|it| usize::from(it.row) + 1);
        ends.chain(filled).max().unwrap_or(0)
    }
}

impl<'a> Bound<'a> {
    /// # Safety
    ///
    /// `rows` is what [`Binding::rows`] gave for the formula that is then run.
    #[inline(always)]
    unsafe fn new(wave: &'a mut Wave, binding: &'a Binding, rows: usize) -> Self {
        assert!(rows <= wave.rows.len());
        let mut bound = Self {
            wave,
            binding,
            scalar: None,
        };
        for broadcast in &binding.broadcasts {
            let value = bound.wave.sgpr(broadcast.register) | broadcast.constant;
            *bound.row_mut(broadcast.row, 0) = Aligned([value; ROW_LANES]);
        }
        bound
    }

    #[inline(always)]
    fn row_mut(&mut self, first: u16, word: usize) -> &mut Aligned {
        // SAFETY: only the rows that `new` checked are asked for.
        unsafe {
            self.wave
                .rows
                .get_unchecked_mut(usize::from(first) + row_of(word, 0))
        }
    }

    #[inline(always)]
    fn source<V: Value>(&self, index: usize, lane: usize) -> V {
        if let (0, Some(scalar)) = (index, self.scalar) {
            return V::from_words(scalar as u32, (scalar >> 32) as u32);
        }
        let first = self.binding.sources[index];
        // SAFETY: `new` checked the rows of this source, whose type is `V`.
        let word = |word| unsafe { self.wave.rows.get_unchecked(usize::from(first) + row_of(word, 0)) }.0[lane];
        match V::TYPE.bits {
            1 => V::from_words(self.wave.sgpr(first as u8) & LANE_BITS[lane], 0),
            32 => V::from_words(word(0), 0),
            _ => V::from_words(word(0), word(1)),
        }
    }
}

/// A function of one lane's sources, whose Rust types say how they are to be read.
pub trait Formula<Parameters>: Copy + Send + Sync + 'static {
    const PARAMETERS: &'static [Type];
    type Outcome: Outcome;
    fn of_lane(&self, bound: &Bound<'_>, lane: usize) -> (u32, u32, u32);
}

macro_rules! formulas {
    ($(($($parameter:ident $index:tt),*))*) => {$(
        impl<F, R: Outcome, $($parameter: Value),*> Formula<($($parameter,)*)> for F
        where
            F: Fn($($parameter),*) -> R + Copy + Send + Sync + 'static,
        {
            const PARAMETERS: &'static [Type] = &[$($parameter::TYPE),*];
            type Outcome = R;

            #[inline(always)]
            fn of_lane(&self, bound: &Bound<'_>, lane: usize) -> (u32, u32, u32) {
                self($(bound.source($index, lane)),*).split()
            }
        }
    )*};
}

formulas!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Runs one active lane after another.
pub fn op<P, F: Formula<P>>(formula: F) -> Operation {
    describe::<P, F>(Box::new(move |binding| {
        let rows = binding.rows::<P, F>();
        Box::new(move |wave, _| {
            // SAFETY: the rows are this formula's.
            let (mut bound, mut flags) = (unsafe { Bound::new(wave, &binding, rows) }, 0);
            for lane in lanes_of_row(bound.wave.sgpr(binding.active)) {
                let (low, high, flag) = formula.of_lane(&bound, lane);
                if let Some(of) = F::Outcome::RESULT {
                    bound.row_mut(binding.result, 0).0[lane] = low;
                    if of.bits == 64 {
                        bound.row_mut(binding.result, 1).0[lane] = high;
                    }
                }
                flags |= flag & 1 << lane;
            }
            if F::Outcome::HAS_FLAG {
                wave.set_sgpr(binding.flags, flags);
            }
            Ok(())
        })
    }))
}

/// Runs all lanes at once on the host's vector units. It is for formulas that call nothing, and
/// that are common enough to be worth compiling twice.
pub fn hot<P, F: Formula<P>>(formula: F) -> Operation {
    if !simd::has_avx2() {
        return op(formula);
    }
    // SAFETY: this CPU has the features.
    describe::<P, F>(Box::new(move |binding| unsafe {
        vectorised::<P, F, false>(formula, binding)
    }))
}

/// Like [`hot`], and compiled once more for a first source that is a scalar.
pub fn hottest<P, F: Formula<P>>(formula: F) -> Operation {
    if !simd::has_avx2() {
        return op(formula);
    }
    // SAFETY: this CPU has the features.
    let bind = move |binding: Binding| unsafe {
        match binding.scalar {
            Some(_) => vectorised::<P, F, true>(formula, binding),
            None => vectorised::<P, F, false>(formula, binding),
        }
    };
    Operation {
        takes_scalar: true,
        ..describe::<P, F>(Box::new(bind))
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,fma")]
fn vectorised<P, F: Formula<P>, const HAS_SCALAR: bool>(formula: F, binding: Binding) -> Action {
    let (rows, scalar) = (
        binding.rows::<P, F>(),
        binding.scalar.unwrap_or(Scalar::constant(0)),
    );
    Box::new(move |wave, _| {
        // SAFETY: the rows are this formula's.
        let mut bound = unsafe { Bound::new(wave, &binding, rows) };
        bound.scalar = HAS_SCALAR.then(|| scalar.read(bound.wave));
        let (mut low, mut high, mut flags) = ([0; ROW_LANES], [0; ROW_LANES], [0; ROW_LANES]);
        // Not `for`, whose iterator every formula would compile anew.
        let mut lane = 0;
        while lane < ROW_LANES {
            (low[lane], high[lane], flags[lane]) = formula.of_lane(&bound, lane);
            lane += 1;
        }
        let active = bound.wave.sgpr(binding.active);
        // A carry is seldom set, and a branch that says so is sooner done than collecting them.
        let is_carry = F::Outcome::RESULT.is_some();
        if F::Outcome::HAS_FLAG {
            let flags = if is_carry && is_clear(flags) {
                0
            } else {
                signs(flags) & active
            };
            bound.wave.set_sgpr(binding.flags, flags);
        }
        if let Some(of) = F::Outcome::RESULT {
            blend(bound.row_mut(binding.result, 0), low, active);
            if of.bits == 64 {
                blend(bound.row_mut(binding.result, 1), high, active);
            }
        }
        Ok(())
    })
}

fn describe<P, F: Formula<P>>(bind: Box<dyn Fn(Binding) -> Action>) -> Operation {
    Operation {
        bind,
        parameters: F::PARAMETERS,
        result: F::Outcome::RESULT,
        has_flag: F::Outcome::HAS_FLAG,
        takes_scalar: false,
    }
}
