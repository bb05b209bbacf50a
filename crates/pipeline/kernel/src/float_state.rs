//! Keeps the application's rounding mode, flushing of denormals and floating-point traps away from our arithmetic.
#![allow(unsafe_code, reason = "the control register is reached only through assembly")]

/// Runs `work` in the default floating-point state, and then restores the caller's, flags included.
pub fn in_default_float_state<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(control::State);

    impl Drop for Restore {
        fn drop(&mut self) {
            control::replace(self.0);
        }
    }

    let _restore = Restore(control::replace(control::DEFAULT));
    work()
}

#[cfg(target_arch = "x86_64")]
mod control {
    pub type State = u32;
    pub const DEFAULT: State = 0x1f80;

    pub fn replace(new: State) -> State {
        let mut old = 0;
        // SAFETY: the new state is the one that Rust assumes, or else the one in which the application called us.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new) };
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    pub type State = u64;
    pub const DEFAULT: State = 0;

    pub fn replace(new: State) -> State {
        let old;
        // SAFETY: the new state is the one that Rust assumes, or else the one in which the application called us.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new) };
        old
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use cruller_ir::Constant;

    use super::control;
    use crate::{Compiled, Options, Source};

    #[test]
    fn constants_are_folded_the_same_whatever_the_callers_state() {
        const FLUSH_AND_ROUND_DOWN: u32 = 0xbfc0;
        let source =
            Source::opencl_c("constant float x[] = {FLT_MIN / 2, 1.0f / 3}; kernel void k(int i) { x[i] + 1; }");
        let before = control::replace(FLUSH_AND_ROUND_DOWN);
        let program = Compiled::compile(source, &Options::default());
        assert_eq!(control::replace(before), FLUSH_AND_ROUND_DOWN);
        let expected = [f32::MIN_POSITIVE / 2.0, 1.0 / 3.0].map(f32::to_le_bytes).as_flattened().into();
        let initializer = program.unwrap().module().globals.values().next().unwrap().initializer.clone();
        assert_eq!(initializer, Some(Constant::Bytes { data: expected, relocations: Vec::new() }));
    }
}
