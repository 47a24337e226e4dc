//! Compiles the hottest loops twice: for any x86-64 CPU, and for those with AVX2 and FMA.

use std::sync::LazyLock;

/// `work` and what it calls must be `#[inline(always)]` to gain from this.
#[inline(always)]
pub fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx2,bmi1,bmi2,fma")]
    fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    #[inline(never)]
    fn without<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    static IS_SUPPORTED: LazyLock<bool> = LazyLock::new(|| {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("fma")
    });
    if *IS_SUPPORTED {
        // SAFETY: this CPU has the features.
        unsafe { with_avx2(work) }
    } else {
        without(work)
    }
}
