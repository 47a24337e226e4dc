//! The shape of a launch.

use std::num::NonZeroUsize;

use crate::binding::{ImplicitArgs, KernelDispatch};
use crate::launch::error::{Error, Result};

mod sealed {
    pub trait Axes {
        const DIMENSIONS: std::num::NonZeroUsize;
        /// The three axes, with 1 for unused ones.
        fn axes(self) -> [usize; 3];
    }
}

/// A size in one to three dimensions: `usize`, `[usize; 1]`, `[usize; 2]` or `[usize; 3]`.
pub trait Extent: sealed::Axes {}

impl sealed::Axes for usize {
    const DIMENSIONS: NonZeroUsize = NonZeroUsize::MIN;

    #[inline]
    fn axes(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl Extent for usize {}

macro_rules! array_extents {
    ($($len:literal)*) => {$(
        impl sealed::Axes for [usize; $len] {
            const DIMENSIONS: NonZeroUsize = NonZeroUsize::new($len).unwrap();

            #[inline]
            fn axes(self) -> [usize; 3] {
                std::array::from_fn(|axis| self.get(axis).copied().unwrap_or(1))
            }
        }

        impl Extent for [usize; $len] {}
    )*};
}

array_extents!(1 2 3);

/// How many work-items a launch has, and how they are split into work-groups.
///
/// ```
/// use hsa::Grid;
///
/// assert_eq!(Grid::covering(1000, 64)?.items(), [1024, 1, 1]);
/// assert_eq!(Grid::exact(1000, 64)?.items(), [1000, 1, 1]);
/// assert_eq!(Grid::groups([5, 3], [8, 4])?.items(), [40, 12, 1]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "dim3", alias = "NDRange")]
pub struct Grid {
    axes: [Axis; 3],
    dimensions: NonZeroUsize,
}

/// The fields are all 64 bits wide, though their values are not. Moving fields of mixed widths
/// through a `Result` stalls the processor, for about a quarter of a launch's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Axis {
    items: u64,
    group: u64,
    whole_groups: u64,
}

impl Axis {
    const UNUSED: Self = Self {
        items: 1,
        group: 1,
        whole_groups: 1,
    };

    #[inline(always)]
    fn exact(items: u32, group: u32) -> Self {
        let whole = Self::groups(items / group, group);
        Self {
            items: items.into(),
            ..whole
        }
    }

    #[inline(always)]
    fn covering(items: u32, group: u32) -> Self {
        Self::groups(items.div_ceil(group), group)
    }

    #[inline(always)]
    fn groups(count: u32, group: u32) -> Self {
        let (whole_groups, group) = (u64::from(count), u64::from(group));
        Self {
            items: whole_groups * group,
            group,
            whole_groups,
        }
    }
}

impl Grid {
    /// One work-item.
    pub const SINGLE: Self = Self {
        axes: [Axis::UNUSED; 3],
        dimensions: NonZeroUsize::MIN,
    };

    /// Creates a grid of enough whole work-groups of size `group` to cover `items` work-items. The
    /// kernel must skip the extra work-items.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidGrid`] unless each axis has under 2³² work-items, in groups of 1 to
    /// 65,535. The GPU's and the kernel's own limits are checked at the launch.
    #[inline]
    pub fn covering<E: Extent>(items: E, group: E) -> Result<Self> {
        Self::new(items, group, Axis::covering)
    }

    /// Creates a grid of exactly `items` work-items, like OpenCL's global work size.
    ///
    /// If `group` does not divide `items`, the last work-group on that axis is smaller. A launch of
    /// an OpenCL 1.2 or HIP kernel refuses such a partial group.
    ///
    /// # Errors
    ///
    /// As for [`Grid::covering`].
    #[inline]
    pub fn exact<E: Extent>(items: E, group: E) -> Result<Self> {
        Self::new(items, group, Axis::exact)
    }

    /// Creates a grid of `count` work-groups of size `group`, like HIP's `<<<count, group>>>`.
    ///
    /// # Errors
    ///
    /// As for [`Grid::covering`].
    #[inline]
    pub fn groups<E: Extent>(count: E, group: E) -> Result<Self> {
        Self::new(count, group, Axis::groups)
    }

    #[inline(always)]
    fn new<E: Extent>(size: E, group: E, axis: impl Fn(u32, u32) -> Axis) -> Result<Self> {
        let (size, group) = (size.axes(), group.axes());
        let axis = |index: usize| {
            let group = u16::try_from(group[index])
                .ok()
                .filter(|&group| group > 0)?;
            let axis = axis(size[index].try_into().ok()?, group.into());
            (axis.items <= u32::MAX.into()).then_some(axis)
        };
        match (axis(0), axis(1), axis(2)) {
            (Some(x), Some(y), Some(z)) => Ok(Self {
                axes: [x, y, z],
                dimensions: E::DIMENSIONS,
            }),
            _ => Err(Error::InvalidGrid { size, group }),
        }
    }

    /// Returns the number of work-items along each axis.
    #[inline]
    pub fn items(&self) -> [u32; 3] {
        self.each(|axis| axis.items as u32)
    }

    /// Returns the size of a work-group along each axis.
    #[inline]
    pub fn group(&self) -> [u16; 3] {
        self.each(|axis| axis.group as u16)
    }

    /// Returns the number of axes in use: 1, 2 or 3.
    #[inline]
    pub fn dimensions(&self) -> u8 {
        self.dimensions.get() as u8
    }

    /// The number of work-groups, partial ones included.
    pub(crate) fn group_count(&self) -> u64 {
        let along = |axis: usize| self.items()[axis].div_ceil(self.group()[axis].into());
        (0..3)
            .map(along)
            .map(u64::from)
            .fold(1, u64::saturating_mul)
    }

    /// Returns whether there are no work-items. A launch of such a grid does nothing.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.items().contains(&0)
    }

    #[inline]
    pub(crate) fn whole_groups(&self) -> [u32; 3] {
        self.each(|axis| axis.whole_groups as u32)
    }

    /// The work-items past the last whole work-group.
    #[inline]
    pub(crate) fn remainder(&self) -> [u16; 3] {
        self.each(|axis| (axis.items - axis.whole_groups * axis.group) as u16)
    }

    #[inline(always)]
    fn each<T>(&self, field: impl Fn(&Axis) -> T) -> [T; 3] {
        let [x, y, z] = &self.axes;
        [field(x), field(y), field(z)]
    }
}

impl ImplicitArgs {
    /// Creates the block for `grid`, with all other fields zero.
    pub fn new(grid: Grid) -> Self {
        Self::for_dispatch(&KernelDispatch {
            dimensions: grid.dimensions(),
            grid_size: grid.items(),
            workgroup_size: grid.group(),
            ..KernelDispatch::default()
        })
    }
}
