//! The encoding, against bytes from Intel's assembler; the rules; and message descriptors.

use cruller_gen9_isa::DataType::*;
use cruller_gen9_isa::message::{Access, AtomicOp, Message, Shape, Surface};
use cruller_gen9_isa::{
    DataType, Detail, Instruction, Model, Opcode, Operand, Region, Register, check, check_order, decode, encode, zebin,
};

/// What `iga64 -p=9` makes of these lines, in this order.
const ASSEMBLED: &[(u128, &str)] = &[
    (0x0000020720004D01, "(W) mov (8|M0) r2.0<1>:ud r0.0<8;8,1>:ud {Compacted}"),
    (0x00B140201200006420C00A2800802040, "add (16|M16) r6.0<1>:d r3.1<0;1,0>:d -r1.0<16;16,1>:uw"),
    (0x3F0000003E8D228021403AEB80910002, "(~f1.1) sel (16|M0) (sat)r10.0<1>:f (abs)r20.0<8;8,1>:f 0.5:f"),
    (0xFE0608FF2001D609, "shl (16|M0) r8.0<1>:d r6.0<8;8,1>:d -2:d {Compacted}"),
    (0x3FF800000000000020A856CC00000001, "(W) mov (1|M0) r5.1<1>:df 0x3FF8000000000000:df"),
    (0x0000013032690080200032C106601010, "cmp (8|M8) (le)f0.1 null<1>:df r4.0<4;4,1>:df r9.2<0;1,0>:df"),
    (0x2038280C3000CE5B, "mad (16|M0) r12.0<1>:f r5.3<0;0>:f r14.0<2;1>:f -r16.0<1>:f {Compacted}"),
    (0x01A22018110051DC0A18D8040020015B, "(W) mad (1|M0) r10.1<1>:df r5.1<0;0>:df r12.0<0;0>:df r6.2<0>:df"),
    (0x00400FC832400F08064032CA0E400938, "math.invm (4|M4) (eo)f1.0 r50.mme0:df r120.nomme:df r126.nomme:df"),
    (0x014000640201C0102B02D9000040095D, "madm (4|M4) r43.mme1:df r28.nomme:df -r50.nomme:df r5.mme0:df"),
    (0x0000000081E081FC21000A2800800001, "mov (16|M0) r8.0<1>:d r[a0.0,-4]<1,0>:d"),
    (0x24924925068D014021C0020810600049, "mach (8|M0) r14.0<1>:ud r10.0<8;8,1>:ud 0x24924925:ud {AccWrEn}"),
    (0x00000010FFFFFF5820000E001081002E, "(f0.0) goto.b (16|M0) L184 L0"),
    (0xFFFFFF380E00140034000005000A0020, "(W&f0.1.any16h) jmpi L0"),
    (0x04025C03000001040000C0100C800033, "sends (16|M0) null r8 r12 0x10C 0x04025C03 // write 2 x 4 bytes, surface 3"),
    (0x8200001006000FE02000020407600031, "(W) send (8|M0) null r127 0x27 0x02000010 {EOT} // end of thread"),
];

fn assembled() -> Vec<u8> {
    let bytes = |&(bits, line): &(u128, &str)| {
        bits.to_le_bytes().into_iter().take(if line.contains("Compacted") { 8 } else { 16 })
    };
    ASSEMBLED.iter().flat_map(bytes).collect()
}

#[test]
fn decodes_and_encodes_as_the_assembler_does() {
    let (instructions, mut code) = (decode(&assembled()).unwrap(), Vec::new());
    let lines: Vec<String> =
        instructions.iter().map(|it| it.to_string().split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines, ASSEMBLED.iter().map(|entry| entry.1).collect::<Vec<_>>());
    instructions.iter().for_each(|located| encode(&located.instruction, &mut code));
    assert_eq!(code, assembled());
}

#[test]
fn any_changed_bit_is_decoded_and_checked_without_a_panic() {
    let (mut accepted, mut refused) = (0, 0);
    for bit in 0..8 * assembled().len() {
        let mut code = assembled();
        code[bit / 8] ^= 1 << (bit % 8);
        let is_legal = |it: &cruller_gen9_isa::Located| {
            !it.to_string().is_empty() && check(&it.instruction, Model::Broxton).is_ok()
        };
        *if decode(&code).is_ok_and(|all| all.iter().all(is_legal)) { &mut accepted } else { &mut refused } += 1;
    }
    assert!(accepted > 0 && refused > 0);
    assert!(decode(&assembled()[..20]).unwrap_err().contains("at byte 8: the instruction is cut short"));
    assert!(zebin::read(&assembled()).unwrap_err().contains("not a valid zebin"));
}

fn r(number: u32, ty: DataType) -> Operand {
    Operand::new(Register::General(number), ty)
}

#[test]
fn refuses_what_the_assembler_lets_through() {
    let add = |to, a, b| Instruction::new(Opcode::Add, 16, to, &[a, b]);
    let strided_row = Operand { region: Region { vertical: 1, width: 1, horizontal: 1 }, ..r(4, I32) };
    let end = Instruction::new(Opcode::Send, 8, Operand::NULL, &[r(111, U32)]);
    let refusals = [
        (add(r(127, I32), r(4, I32), r(6, I32)), "an operand runs past r127"),
        (add(r(2, I32), strided_row, r(6, I32)), "width 1 with a horizontal stride"),
        (add(r(2, I8), r(4, I8), r(6, I8)), "packed bytes are written only by a raw move"),
        (add(r(2, F32), r(4, I32), r(6, F32)), "integer and float sources are mixed"),
        (add(r(2, I16), r(4, I32), r(6, I32)), "a narrow destination must be strided to the execution type"),
        (add(r(2, I32), r(4, I32).strided(2), r(6, I32)), "an operand spans too many registers"),
        (Instruction { detail: Detail::Send(Message::EndOfThread.encode()), ..end }, "the thread ends from below r112"),
    ];
    for (instruction, rule) in refusals {
        assert_eq!(check(&instruction, Model::Skylake), Err(rule));
    }
    let sum = add(r(2, F32), r(4, F32), r(6, F32));
    assert!(
        check_order(&sum, &sum).is_ok() && check_order(&Instruction { opcode: Opcode::Fdiv, ..sum }, &sum).is_err()
    );
}

#[test]
fn the_low_power_parts_are_stricter() {
    let product = Instruction::new(Opcode::Mul, 8, r(2, I32), &[r(4, I32), r(6, I32)]);
    for instruction in [product, Instruction::new(Opcode::Mov, 8, r(2, F64), &[r(4, F32)])] {
        assert!(check(&instruction, Model::Skylake).is_ok() && check(&instruction, Model::Broxton).is_err());
    }
}

/// The descriptors are those that Intel's compiler uses for the same messages.
#[test]
fn message_descriptors() {
    let access = |writes, surface, shape| Message::Access(Access { writes, surface, lanes: 16, shape });
    let known = [
        (0x0440_5A01, access(false, Surface::Bound(1), Shape::Dwords(0b101))),
        (0x0402_5EFE, access(true, Surface::Local, Shape::Dwords(1))),
        (0x0403_0505, access(true, Surface::Bound(5), Shape::Bytes(2))),
        (0x0824_10FF, access(false, Surface::Flat, Shape::Bytes(1))),
        (0x0806_58FF, access(true, Surface::Flat, Shape::Dwords(0b111))),
        (0x0884_16FF, access(false, Surface::Flat, Shape::Elements { size: 8, count: 2 })),
        (
            0x0420_ABFE,
            Message::Atomic { surface: Surface::Local, lanes: 16, op: AtomicOp::SMin, size: 4, returns: true },
        ),
        (0x0424_B7FF, Message::Atomic { surface: Surface::Flat, lanes: 8, op: AtomicOp::Add, size: 8, returns: true }),
        (0x0218_4001, Message::Block { writes: false, surface: Surface::Bound(1), bytes: 16, scale: 1 }),
        (0x020F_1004, Message::Scratch { writes: true, first: 4, count: 2 }),
        (0x0219_E000, Message::Fence { flushes_images: false }),
        (0x0200_0004, Message::Barrier),
    ];
    for (descriptor, message) in known {
        assert_eq!((message.encode().descriptor, Message::decode(message.encode())), (descriptor, Ok(message)));
    }
    let short = cruller_gen9_isa::message::Send { second_length: 1, ..known[1].1.encode() };
    assert_eq!(Message::decode(short), Err("a message has the wrong length"));
}
