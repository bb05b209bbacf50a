//! Instruction selection, on virtual registers.
//!
//! A value that is the same in all channels is computed once, in one channel that ignores the execution mask, and is
//! read as a scalar region. A value's place is an operand, so narrowing, extending, negating and picking a part of a
//! message cost nothing. A user may look through its operand to save an instruction; `coalesce` removes what that leaves
//! unread.

mod arithmetic;
mod conditions;
mod control;
mod doubles;
mod indirect;
mod memory;
mod messages;
mod operands;

use cruller_gen9_isa::layout::{KEEP_DENORMALS, Kernel, header};
use cruller_gen9_isa::{DataType, Instruction, Opcode, Operand, REGISTER_SIZE, Register};
use cruller_ir::{EntityRef, Function, Op, Region, Type, Value};
use cruller_lanes::{Axes, Variance};

use crate::interface::Input;
use crate::lower::Lowered;
use crate::machine::{self, Code, HEADER, Item, Link, Virtual};

struct Selector<'a> {
    lowered: &'a Lowered,
    function: &'a Function,
    variance: Variance,
    code: Code,
    kernel: Kernel,
    places: Vec<Operand>,
    use_counts: Vec<u32>,
    /// For each virtual register.
    is_written: Vec<bool>,
    flags: conditions::Flags,
    constants: operands::Constants,
    open: Vec<control::Open>,
    messages: messages::State,
    /// Four times each channel's number.
    channel_offsets: Operand,
}

/// Gives the code, and the layout that it assumes.
pub(crate) fn select(lowered: &Lowered, width: u8) -> (Code, Kernel) {
    let function = &lowered.function;
    let mut use_counts = vec![0; function.nodes.len()];
    function.walk_regions(function.body, &mut |region| {
        let operands = function[region].nodes.iter().flat_map(|&value| &function[value].args);
        operands.chain(&function[region].exit.values).for_each(|value| use_counts[value.index()] += 1);
    });
    let inputs = function.params().iter().zip(&lowered.inputs).filter(|(param, _)| use_counts[param.index()] > 0);
    let inputs: Vec<(Value, Input)> = inputs.map(|(&param, &input)| (param, input)).collect();
    let fields =
        inputs.iter().filter_map(|(_, input)| if let Input::Field(key, _) = *input { Some(key) } else { None });
    let varies = |index| {
        if matches!(lowered.inputs[index], Input::LocalId(_) | Input::PrivateStart) {
            Axes::all()
        } else {
            Axes::empty()
        }
    };
    let header = Virtual { size: REGISTER_SIZE, fixed: Some(0), ..Virtual::default() };
    let mut selector = Selector {
        lowered,
        function,
        variance: Variance::new(function, varies),
        code: Code { width, items: Vec::with_capacity(function.nodes.len()), registers: vec![header], label_count: 0 },
        kernel: lowered.interface.lay_out(width, fields),
        places: vec![Operand::NULL; function.nodes.len()],
        use_counts,
        is_written: Vec::new(),
        flags: Default::default(),
        constants: Default::default(),
        open: Vec::new(),
        messages: messages::State::new(lowered),
        channel_offsets: Operand::NULL,
    };
    selector.keep_denormals();
    selector.number_channels();
    for (param, input) in inputs {
        selector.places[param.index()] = selector.receive(input, function.ty(param));
    }
    selector.region(function.body, &[]);
    (selector.code, selector.kernel)
}

impl Selector<'_> {
    /// How many channels compute a value.
    fn channels(&self, value: Value) -> u8 {
        if self.variance.is_uniform(value) { 1 } else { self.code.width }
    }

    fn push_op(&mut self, opcode: Opcode, channels: u8, destination: Operand, sources: &[Operand]) -> &mut machine::Op {
        let destination = if destination.region.is_scalar() { destination.strided(1) } else { destination };
        let mut op = machine::Op::from(Instruction {
            ignores_mask: channels == 1,
            ..Instruction::new(opcode, channels, destination, sources)
        });
        if let Some(number) = op.written() {
            self.is_written.resize(self.code.registers.len(), false);
            op.defines =
                !std::mem::replace(&mut self.is_written[number], true) || self.code.registers[number].is_merged;
        }
        match self.code.items.push_mut(Item::Op(op)) {
            Item::Op(op) => op,
            _ => unreachable!("an op was just added"),
        }
    }

    /// An instruction of one channel ignores the execution mask.
    fn push(&mut self, opcode: Opcode, channels: u8, destination: Operand, sources: &[Operand]) -> &mut Instruction {
        &mut self.push_op(opcode, channels, destination, sources).instruction
    }

    /// Computes into a new register.
    fn compute(&mut self, opcode: Opcode, channels: u8, ty: DataType, sources: &[Operand]) -> Operand {
        let result = self.fresh(channels, ty);
        self.push(opcode, channels, result, sources);
        result
    }

    fn keep_denormals(&mut self) {
        let mut has_floats = false;
        self.function.walk(self.function.body, &mut |value| {
            has_floats |= self.function[value].args.iter().any(|&arg| self.function.ty(arg).is_float())
        });
        if has_floats {
            let control = Operand::new(Register::Control, DataType::U32).strided(0);
            self.push(Opcode::Or, 1, control, &[control, operands::immediate(KEEP_DENORMALS)]).switches_thread = true;
        }
    }

    fn fixed(&mut self, place: usize, size: usize, ty: DataType) -> Operand {
        Operand::new(self.code.add_register(Virtual { size, fixed: Some(place), ..Virtual::default() }), ty)
    }

    fn receive(&mut self, input: Input, ty: Type) -> Operand {
        let header = |dword: usize| Operand::new(HEADER, DataType::I32).strided(0).advanced(4 * dword);
        match input {
            Input::Header(dword) => header(dword.into()),
            Input::LocalId(axis) => {
                let size = self.kernel.local_id_size();
                self.fixed(REGISTER_SIZE + usize::from(axis) * size, size, DataType::U16)
            }
            Input::Field(key, byte) => {
                let field = self
                    .kernel
                    .fields
                    .iter()
                    .find(|field| (field.kind, field.argument) == key)
                    .expect("it was laid out");
                // Parts of one dword are freed together.
                let (start, size) = match ty.bytes() {
                    4 | 8 if ty.scalar().is_some() => (byte, ty.bytes()),
                    _ => (0, field.size),
                };
                let place = self.kernel.fields_start() + (field.offset + start) as usize;
                let shared = self.code.registers.iter().position(|it| it.fixed == Some(place));
                let operand = match shared {
                    Some(number) => Operand::new(Register::General(number as u32), operands::data_type(ty)),
                    None => self.fixed(place, size as usize, operands::data_type(ty)),
                };
                operand.strided(0).advanced((byte - start) as usize)
            }
            Input::Symbol(symbol) => {
                let address = self.fresh(1, DataType::U64);
                self.push_op(Opcode::Mov, 1, address, &[Operand::immediate(0, DataType::U64)]).link =
                    Link::Symbol(symbol);
                address
            }
            Input::PrivateStart => {
                let (width, size) = (self.code.width, self.lowered.interface.private_size as u32);
                let space = self.compute(
                    Opcode::And,
                    1,
                    DataType::I32,
                    &[header(header::SCRATCH), operands::immediate(header::SCRATCH_BITS)],
                );
                self.push_op(Opcode::Add, 1, space, &[space, operands::immediate(0)]).link = Link::AfterSpills;
                let dwords = self.constant_register((size / 4).into(), DataType::I32);
                let own = self.compute(Opcode::Mul, width, DataType::I32, &[dwords, self.channel_offsets]);
                self.compute(Opcode::Add, width, DataType::I32, &[own, space])
            }
            Input::Array(_, dwords) => self.declare_array(dwords),
            Input::Surface(_) | Input::Image(..) => Operand::NULL,
        }
    }

    fn number_channels(&mut self) {
        let numbers = self.run(1).typed(DataType::U16);
        for (first, nibbles) in [(0, 0x7654_3210), (8, 0xFEDC_BA98)].into_iter().take(usize::from(self.code.width / 8))
        {
            self.push(Opcode::Mov, 8, numbers.advanced(2 * first), &[Operand::immediate(nibbles, DataType::U4x8)])
                .ignores_mask = true;
        }
        self.channel_offsets = self.run(1).typed(DataType::U16);
        self.push(Opcode::Shl, self.code.width, self.channel_offsets, &[numbers, Operand::immediate(2, DataType::U16)]);
    }

    /// A yield gives its values to `receivers`.
    fn region(&mut self, region: Region, receivers: &[Value]) {
        let function = self.function;
        let scope = self.constants.enter();
        let mut bundles = crate::bundle::bundles(self.lowered, region).into_iter().peekable();
        for (position, &value) in function[region].nodes.iter().enumerate() {
            match bundles.next_if(|bundle| bundle.position == position) {
                Some(bundle) => self.access(&bundle),
                None => self.node(value),
            }
        }
        self.exit(&function[region].exit, receivers);
        self.constants.leave(scope);
        self.messages.forget_texel();
    }

    fn node(&mut self, value: Value) {
        let node = &self.function[value];
        self.places[value.index()] = match node.op {
            Op::Block(label) | Op::Loop(label) | Op::If(label) => return self.construct(value, label),
            // Any other access is sent with its bundle, and these are the parts of addresses.
            Op::Load(_) | Op::Store(_) => self.access_registers(value).unwrap_or(self.places[value.index()]),
            Op::PtrAdd => return,
            Op::ZExt if node.ty == Type::I64 => return,
            Op::Atomic(atomic) => self.atomic(value, atomic),
            Op::Fence(_) => return self.fence(),
            Op::Barrier(scope) => return self.barrier(scope),
            Op::TexelLoad(component) | Op::TexelSample(component) => self.read_texel(value, component),
            Op::TexelStore => return self.write_texel(&node.args),
            Op::SubgroupShuffle => self.shuffle(value),
            Op::SubgroupBallot => self.ballot(node.args[0]),
            _ => self.arithmetic(value),
        };
    }
}
