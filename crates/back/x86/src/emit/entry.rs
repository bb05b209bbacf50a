//! The way in from Rust, which `Executable` calls with the System V convention.

use cruller_ir::FunctionId;

use super::Output;
use crate::Denormals;
use crate::encode::{Fields, RSP, Rm};
use crate::machine::{Size, frame};
use crate::opcode::{AND, LDMXCSR, LEA, MOV, MOV_STORE, STMXCSR};

/// `rdi`, `rsi`, `rdx` and `rcx`.
const ARGUMENTS: [u8; 4] = [7, 6, 2, 1];
/// `r8`, the fifth argument.
const NEW_STACK: u8 = 8;
/// `rbx`, `rbp` and `r12` to `r15`; and `rax`, which by then has the caller's stack pointer.
const KEPT: [u8; 7] = [3, 5, 12, 13, 14, 15, 0];
/// Round to nearest, keep denormals, raise no exception.
const DEFAULT_MXCSR: u32 = 0x1f80;
/// Flush to zero, and denormals are zero.
const FLUSH: u32 = 0x8040;
const FRAME_BYTES: i32 = 128;

/// Writes code that moves to the given stack and its own floating-point state, calls `function`, and puts all
/// back. Gives the stack that it takes.
pub fn entry(function: FunctionId, denormals: Denormals, out: &mut Output) -> usize {
    let slot = |index: usize| Rm::stack(frame::ARGUMENTS + 8 * index as i32);
    let (caller_state, own_state) = (slot(ARGUMENTS.len() + KEPT.len()), slot(ARGUMENTS.len() + KEPT.len() + 1));
    let code = &mut out.assembler;
    code.move_general(0, RSP);
    let align = Fields { immediate: -64, ..Fields::new(0, Rm::Register(NEW_STACK)) };
    code.instruction(AND.with_immediate(), Size::Qword, align);
    code.plain(LEA, Size::Qword, RSP, Rm::Memory { base: Some(NEW_STACK), index: None, offset: -FRAME_BYTES });
    for (index, &register) in ARGUMENTS.iter().chain(&KEPT).enumerate() {
        code.plain(MOV_STORE, Size::Qword, register, slot(index));
    }
    code.plain(STMXCSR, Size::Dword, 0, caller_state);
    let state = if denormals == Denormals::Flush { DEFAULT_MXCSR | FLUSH } else { DEFAULT_MXCSR };
    code.move_immediate(0, state.into());
    code.plain(MOV_STORE, Size::Dword, 0, own_state);
    code.plain(LDMXCSR, Size::Dword, 0, own_state);

    out.calls.push((code.call(), function));

    code.plain(LDMXCSR, Size::Dword, 0, caller_state);
    for (index, &register) in KEPT.iter().enumerate() {
        code.plain(MOV, Size::Qword, register, slot(ARGUMENTS.len() + index));
    }
    code.move_general(RSP, 0);
    // `vzeroupper` and `ret`.
    code.put(&[0xc5, 0xf8, 0x77, 0xc3]);
    FRAME_BYTES as usize + 64
}
