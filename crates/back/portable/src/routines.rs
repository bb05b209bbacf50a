//! The functions that Cranelift calls where an old x86 processor lacks an instruction.

use cranelift_codegen::ir::LibCall;

pub fn address(call: LibCall) -> usize {
    macro_rules! method {
        ($float:ty, $name:ident $(, $operand:ident)*) => {{
            extern "C" fn routine(a: $float $(, $operand: $float)*) -> $float {
                a.$name($($operand),*)
            }
            routine as *const ()
        }};
    }
    let routine = match call {
        LibCall::CeilF32 => method!(f32, ceil),
        LibCall::CeilF64 => method!(f64, ceil),
        LibCall::FloorF32 => method!(f32, floor),
        LibCall::FloorF64 => method!(f64, floor),
        LibCall::TruncF32 => method!(f32, trunc),
        LibCall::TruncF64 => method!(f64, trunc),
        LibCall::NearestF32 => method!(f32, round_ties_even),
        LibCall::NearestF64 => method!(f64, round_ties_even),
        LibCall::FmaF64 => method!(f64, mul_add, b, c),
        #[cfg(target_arch = "x86_64")]
        LibCall::X86Pshufb => x86::shuffle_bytes as *const (),
        _ => panic!("Cranelift asks for the routine {call}"),
    };
    routine.expose_provenance()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::__m128i;

    /// `pshufb`.
    #[expect(improper_ctypes_definitions, reason = "System V passes these in registers, as Cranelift does")]
    pub extern "C" fn shuffle_bytes(bytes: __m128i, indices: __m128i) -> __m128i {
        let [bytes, indices]: [[u8; 16]; 2] = bytemuck::cast([bytes, indices]);
        bytemuck::cast(indices.map(|index| if index < 0x80 { bytes[usize::from(index % 16)] } else { 0 }))
    }
}
