//! The two instruction sets, and which of them this processor has.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    /// The F, BW, DQ, VL and CD subsets.
    Avx512,
    /// With FMA, BMI2 and F16C.
    Avx2,
}

impl Isa {
    pub const ALL: [Self; 2] = [Self::Avx512, Self::Avx2];

    #[cfg(target_arch = "x86_64")]
    pub fn is_supported(self) -> bool {
        if self.is_emulated() {
            return true;
        }
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        has!("avx2" "fma" "bmi1" "bmi2" "f16c" "lzcnt" "popcnt")
            && (self == Self::Avx2 || has!("avx512f" "avx512bw" "avx512dq" "avx512vl" "avx512cd"))
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn is_supported(self) -> bool {
        false
    }

    pub(crate) fn is_emulated(self) -> bool {
        #[cfg(feature = "emulator")]
        return self == Self::Avx512 && crate::emulator::is_active();
        #[cfg(not(feature = "emulator"))]
        false
    }

    /// The length of every vector in the IR: how many 32-bit lanes a register holds.
    pub const fn lanes(self) -> u8 {
        match self {
            Self::Avx512 => 16,
            Self::Avx2 => 8,
        }
    }

    /// As `CRULLER_CPU` spells it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
        }
    }
}
