//! Small programs, written as instructions, for what the simulator does and what it refuses.

use cruller_gen9_isa::DataType::*;
use cruller_gen9_isa::layout::{Binding, Kernel};
use cruller_gen9_isa::message::{Access, Message, Shape, Surface};
use cruller_gen9_isa::{Condition, DataType, Detail, Instruction, Model, Opcode, Operand, Predicate, Register, encode};
use cruller_gen9_sim::{Argument, Code, Counts, Fault, Launch, Memory, Range};

const LOCAL_ID: Operand = r(1, U16);
const VALUE: Operand = r(10, I32);
/// Each program's instructions are this long, since none of them that a branch passes is compacted.
const SIZE: i32 = 16;

const fn r(number: u32, ty: DataType) -> Operand {
    Operand::new(Register::General(number), ty)
}

fn op(opcode: Opcode, to: Operand, a: Operand, b: i16) -> Instruction {
    Instruction::new(opcode, 8, to, &[a, Operand::immediate(b as u16 as u64, I16)])
}

fn less(a: Operand, b: i16) -> Instruction {
    Instruction { condition: Some(Condition::Less), ..op(Opcode::Cmp, Operand::NULL, a, b) }
}

/// Targets count instructions.
fn branch(opcode: Opcode, is_predicated: bool, thread: i32, channels: i32) -> Instruction {
    let (detail, predicate) =
        (Detail::Branch { thread: thread * SIZE, channels: channels * SIZE }, is_predicated.then(Predicate::default));
    Instruction {
        detail,
        predicate,
        ..Instruction::new(opcode, if opcode == Opcode::Jmpi { 1 } else { 8 }, Operand::NULL, &[])
    }
}

fn send(message: Message, payloads: &[Operand]) -> Instruction {
    let opcode = if payloads.len() == 2 { Opcode::Sends } else { Opcode::Send };
    Instruction { detail: Detail::Send(message.encode()), ..Instruction::new(opcode, 8, Operand::NULL, payloads) }
}

/// `VALUE` starts as the local id, and ends in a buffer of six words.
fn run(body: &[Instruction], items: u32) -> Result<([i32; 6], Counts), Fault> {
    let write = Message::Access(Access { writes: true, surface: Surface::Bound(0), lanes: 8, shape: Shape::Dwords(1) });
    let end = [
        op(Opcode::Shl, r(11, I32), LOCAL_ID, 2),
        send(write, &[r(11, I32), VALUE]),
        send(Message::EndOfThread, &[r(127, U32)]),
    ];
    let mut kernel =
        Kernel { width: 8, local_id_axes: 1, bindings: vec![(0, Binding::Argument(0))], ..Kernel::default() };
    [&[op(Opcode::Add, VALUE, LOCAL_ID, 0)], body, &end].concat().iter().for_each(|it| encode(it, &mut kernel.code));
    let mut bytes = [0; 24];
    let (range, arguments) = (Range::new(&[items], &[items]), [Argument::Buffer(Memory::new(&mut bytes))]);
    let launch = Launch { range, arguments: &arguments, other_memory: &[], printf_buffer: Memory::default() };
    let counts = Code::load(kernel, &[], Model::Broxton)?.run(&launch)?;
    Ok((std::array::from_fn(|index| i32::from_le_bytes(bytes.as_chunks().0[index])), counts))
}

#[test]
fn channels_without_a_work_item_are_off() {
    let (words, counts) = run(&[op(Opcode::Mul, VALUE, VALUE, -3)], 4).unwrap();
    assert_eq!((words, counts), ([0, -3, -6, -9, 0, 0], Counts { instructions: 5, memory_messages: 1 }));
}

#[test]
fn both_arms_of_an_if() {
    let (then, otherwise) = (op(Opcode::Add, VALUE, VALUE, 10), op(Opcode::Add, VALUE, VALUE, 20));
    let (start, middle, end) =
        (branch(Opcode::If, true, 3, 4), branch(Opcode::Else, false, 2, 2), branch(Opcode::Endif, false, 1, 0));
    assert_eq!(run(&[less(VALUE, 2), start, then, middle, otherwise, end], 6).unwrap().0, [10, 11, 22, 23, 24, 25]);
}

#[test]
fn a_forward_goto_takes_the_channels_whose_predicate_fails() {
    let body = [
        less(VALUE, 2),
        branch(Opcode::Goto, true, 2, 2),
        op(Opcode::Add, VALUE, VALUE, 10),
        branch(Opcode::Join, false, 1, 0),
    ];
    assert_eq!(run(&body, 6).unwrap().0, [10, 11, 2, 3, 4, 5]);
}

#[test]
fn a_loop_goes_on_until_its_last_channel_leaves() {
    let step = [op(Opcode::Add, VALUE, VALUE, 3), less(VALUE, 8)];
    let endings = [
        [branch(Opcode::While, true, -2, 0), step[1]],
        [branch(Opcode::Goto, true, 1, -2), branch(Opcode::Join, false, 1, 0)],
    ];
    for ending in endings {
        assert_eq!(run(&[step, ending].concat(), 6).unwrap().0, [9, 10, 8, 9, 10, 8]);
    }
}

#[test]
fn faults_name_their_cause_and_instruction() {
    let parting = [
        less(VALUE, 2),
        branch(Opcode::Goto, true, 2, 2),
        branch(Opcode::Jmpi, false, 2, 0),
        branch(Opcode::Join, false, 1, 0),
    ];
    let faults: [(&[Instruction], u32, &str, &str); 5] = [
        (&[], 7, "4 bytes at 0x18 lie outside surface 0", "sends"),
        (&parting, 6, "a jump passes channels that wait", "jmpi"),
        (&[branch(Opcode::Jmpi, false, 9, 0)], 6, "a branch's target is not an instruction", "jmpi"),
        (&[op(Opcode::Add, r(4, F32), r(6, F32), 1)], 6, "integer and float sources are mixed", "byte 16"),
        (&[send(Message::Barrier, &[r(20, U32)])], 6, "the message does not name the group's barrier", "barrier"),
    ];
    for (body, items, cause, instruction) in faults {
        let fault = run(body, items).unwrap_err();
        assert!(
            fault.cause == cause && fault.instruction.as_ref().is_some_and(|it| it.contains(instruction)),
            "{fault}"
        );
    }
    assert!(
        run(&[Instruction::new(Opcode::Wait, 1, Operand::NULL, &[])], 6)
            .unwrap_err()
            .cause
            .contains("has not signalled")
    );
}
