//! Turns a function's IR into machine instructions on virtual registers.
//!
//! Nodes are visited from last to first, so each is reached after all of its users, and is left out if they have all
//! folded it into themselves. A node's own instructions are written forward, as plain functions from registers to
//! registers. When they are committed, those that nothing needs are dropped and loads become memory operands.

mod address;
mod atomic;
mod compare;
mod control;
mod convert;
mod float;
mod fuse;
mod lanes;
mod mask;
mod memory;
mod scalar;
mod scatter;
mod shuffle;
mod vector;
mod write;

use cranelift_entity::EntityRef;
use cruller_ir::{Flags, Function, Location, Op, Properties, Region, Scalar, SecondaryMap, Type, Value, Yields};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Isa;
use crate::machine::{Action, Constant, DEF, Inst, Kind, Program, Reg, RegData, TIED, frame};
use crate::opcode::Traits;

/// A scalar or a vector, in registers. A pointer is an `I64`.
#[derive(Clone, Copy)]
struct Operand {
    scalar: Scalar,
    is_vector: bool,
    /// The second is for the upper lanes of a vector of 64-bit elements.
    regs: [Reg; 2],
    /// A mask as it applies to each register of a 64-bit vector, if that form is at hand.
    halves: [Reg; 2],
}

impl Operand {
    fn scalar(scalar: Scalar, reg: Reg) -> Self {
        Self { scalar, is_vector: false, regs: [reg, Reg::NONE], halves: [Reg::NONE; 2] }
    }

    fn vector(scalar: Scalar, reg: Reg) -> Self {
        Self { is_vector: true, ..Self::scalar(scalar, reg) }
    }

    fn pair(scalar: Scalar, regs: [Reg; 2]) -> Self {
        Self { regs, ..Self::vector(scalar, Reg::NONE) }
    }

    fn reg(self) -> Reg {
        self.regs[0]
    }

    /// The same registers, read as another type.
    fn as_type(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    fn is_wide(self) -> bool {
        self.scalar.bits() == 64
    }

    fn parts(self) -> usize {
        1 + usize::from(self.is_vector && self.is_wide())
    }

    /// An operand of the same type, made register by register.
    fn map(self, mut part: impl FnMut(usize) -> Reg) -> Self {
        let regs = [part(0), if self.parts() == 2 { part(1) } else { Reg::NONE }];
        Self { regs, halves: [Reg::NONE; 2], ..self }
    }
}

/// What is known of each value before selection starts.
#[derive(Clone, Copy, Default)]
struct Facts {
    uses: u32,
    /// Equal for two nodes of one region with no write or construct between them. Zero for a value that no region lists.
    epoch: u32,
    /// Numbers the innermost loop.
    nest: u32,
    /// The first of its consecutive registers, once something has asked for them.
    first: Reg,
}

#[derive(Clone, Copy)]
struct Usage {
    /// The value that the register was handed out for.
    origin: Option<Value>,
    /// The register that turned out to hold it.
    alias: Reg,
    is_used: bool,
}

struct Selector<'a> {
    isa: Isa,
    function: &'a Function,
    /// Its instructions are in reverse until the end.
    program: Program,
    /// The instructions of the current node, in order.
    pending: Vec<Inst>,
    facts: Vec<Facts>,
    usage: Vec<Usage>,
    constants: FxHashMap<(Kind, Constant), Reg>,
    vectors: FxHashMap<[u32; 16], u32>,
    allocas: FxHashMap<Value, i32>,
    /// Where a break from each construct goes.
    exits: SecondaryMap<cruller_ir::Label, Option<control::Exit>>,
    /// The facts of the node at hand, into which others may fold.
    here: Facts,
    flags: Flags,
    location: Location,
    is_cold: bool,
    /// How many of the source's loops have been selected.
    loops: u32,
    streams: bool,
}

pub fn select(function: &Function, isa: Isa) -> Program {
    let count = function.nodes.len();
    let mut selector = Selector {
        isa,
        function,
        program: Program { insts: Vec::with_capacity(count), frame_bytes: frame::FIXED_BYTES, ..Program::default() },
        pending: Vec::new(),
        facts: vec![Facts::default(); count],
        usage: Vec::with_capacity(2 * count),
        constants: FxHashMap::default(),
        vectors: FxHashMap::default(),
        allocas: FxHashMap::default(),
        exits: SecondaryMap::new(),
        here: Facts::default(),
        flags: Flags::empty(),
        location: Location::NONE,
        is_cold: false,
        loops: 0,
        streams: false,
    };
    selector.program.regs.reserve(2 * count);
    for _ in 0..Reg::RESERVED {
        selector.new_reg(Kind::General);
    }
    selector.survey(function.body, 0, &mut 0);
    selector.body();
    selector.finish()
}

/// The type of each lane.
fn lane_of(ty: Type) -> Scalar {
    ty.scalar().unwrap_or(Scalar::I64)
}

impl<'a> Selector<'a> {
    fn survey(&mut self, region: Region, nest: u32, epoch: &mut u32) {
        let function = self.function;
        *epoch += 1;
        for &value in &function[region].nodes {
            let node = &function[value];
            self.facts[value.index()] = Facts { epoch: *epoch, nest, ..Facts::default() };
            node.args.iter().for_each(|arg| self.facts[arg.index()].uses += 1);
            self.streams |= node.flags.contains(Flags::STREAMING);
            for &inner in function.regions_of(value) {
                self.survey(inner, if matches!(node.op, Op::Loop(_)) { *epoch } else { nest }, epoch);
            }
            *epoch += u32::from(node.op.is(Properties::WRITES | Properties::CONTROL));
        }
        function[region].exit.values.iter().for_each(|value| self.facts[value.index()].uses += 1);
    }

    fn finish(self) -> Program {
        let Self { mut program, usage, .. } = self;
        program.insts.reverse();
        for reg in program.insts.iter_mut().flat_map(|inst| &mut inst.regs).chain(&mut program.lists) {
            while usage[reg.index()].alias.is_some() {
                *reg = usage[reg.index()].alias;
            }
        }
        program
    }

    fn facts(&self, value: Value) -> &Facts {
        &self.facts[value.index()]
    }

    fn new_reg(&mut self, kind: Kind) -> Reg {
        self.usage.push(Usage { origin: None, alias: Reg::NONE, is_used: false });
        self.program.regs.push(RegData { kind, constant: None })
    }

    fn kind_of(&self, scalar: Scalar, is_vector: bool) -> Kind {
        match scalar {
            Scalar::Bool if is_vector && self.is_avx512() => Kind::Mask,
            _ if is_vector => Kind::Vector,
            Scalar::F32 | Scalar::F64 => Kind::Float,
            _ => Kind::General,
        }
    }

    fn is_avx512(&self) -> bool {
        self.isa == Isa::Avx512
    }

    /// The registers that a value's own node fills.
    fn own_registers(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        debug_assert!(!ty.is_vector() || ty.lanes() == self.isa.lanes(), "a vector has the wrong length");
        let shape = Operand { is_vector: ty.is_vector(), ..Operand::scalar(lane_of(ty), Reg::NONE) };
        let has_halves = ty.is_vector() && ty.is_bool() && self.facts(value).epoch != 0;
        if !self.facts(value).first.is_some() {
            self.facts[value.index()].first = self.program.regs.next_key();
            for _ in 0..shape.parts() + 2 * usize::from(has_halves) {
                let reg = self.new_reg(self.kind_of(shape.scalar, shape.is_vector));
                self.usage[reg.index()].origin = Some(value);
            }
        }
        let nth = |offset| Reg::new(self.facts(value).first.index() + offset);
        Operand { halves: if has_halves { [nth(1), nth(2)] } else { shape.halves }, ..shape.map(nth) }
    }

    /// Where to read a value. Its node is selected only if a committed instruction does.
    fn operand(&mut self, value: Value) -> Operand {
        let (function, node) = (self.function, &self.function[value]);
        let (scalar, is_vector) = (lane_of(node.ty), node.ty.is_vector());
        match node.op {
            Op::Const(bits) => self.constant(scalar, is_vector, bits),
            Op::Undef => self.constant(scalar, is_vector, 0),
            Op::ConstVector(list) => self.constant_lanes(scalar, &function[list]),
            Op::Bitcast | Op::Trunc | Op::PtrToInt | Op::IntToPtr | Op::SpaceCast if self.is_free_cast(value) => {
                self.operand(node.args[0]).as_type(scalar)
            }
            Op::ZExt | Op::SExt if node.ty == Type::I64 && self.is_extended(node.op, node.args[0]) => {
                self.operand(node.args[0]).as_type(scalar)
            }
            _ => {
                let mut operand = self.own_registers(value);
                if self.facts(value).nest != self.here.nest {
                    operand.halves = [Reg::NONE; 2];
                }
                operand
            }
        }
    }

    fn is_free_cast(&self, value: Value) -> bool {
        let node = &self.function[value];
        let [to, from] = [node.ty, self.function.ty(node.args[0])]
            .map(|ty| (self.kind_of(lane_of(ty), ty.is_vector()), ty.is_vector() && lane_of(ty).bits() == 64));
        to == from
    }

    /// Whether a scalar's register holds its extension to 64 bits already. Writing 32 bits clears the rest.
    fn is_extended(&self, extension: Op, value: Value) -> bool {
        let node = &self.function[value];
        let constant = || self.function.as_signed(node.args[1]);
        node.ty == Type::I32
            && match (extension, node.op) {
                (Op::ZExt, op) => {
                    matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr)
                }
                (_, Op::And) => constant().is_some_and(|mask| mask >= 0),
                (_, op) => op == Op::LShr && constant().is_some_and(|count| count % 32 != 0),
            }
    }

    fn reg(&mut self, value: Value) -> Reg {
        self.operand(value).reg()
    }

    fn is_used(&self, reg: Reg) -> bool {
        self.usage[reg.index()].is_used
    }

    fn is_needed(&self, value: Value) -> bool {
        let first = self.facts(value).first.index();
        let mut own = self.usage[first..].iter().take_while(|usage| usage.origin == Some(value));
        own.any(|usage| usage.is_used)
    }

    /// The op and operands of a value that may be folded into the node at hand, which is its only user.
    fn foldable(&self, value: Value) -> Option<(Op, &'a [Value])> {
        let (node, facts) = (&self.function[value], self.facts(value));
        let is_near = facts.epoch != 0 && facts.epoch == self.here.epoch;
        (facts.uses == 1 && is_near && !node.flags.contains(Flags::VOLATILE)).then_some((node.op, &node.args))
    }

    /// Says that a value is in these registers.
    fn define(&mut self, value: Value, mut result: Operand) {
        let own = self.own_registers(value);
        if own.halves.iter().any(|&half| self.is_used(half)) {
            result.halves = self.halves(result);
        }
        for (reg, holder) in own.regs.into_iter().chain(own.halves).zip(result.regs.into_iter().chain(result.halves)) {
            if self.is_used(reg) {
                self.usage[reg.index()].alias = holder;
                self.mark_used(holder);
            }
        }
    }

    fn mark_used(&mut self, reg: Reg) {
        self.usage[reg.index()].is_used = reg.is_virtual();
    }

    /// Puts the pending instructions before all that have been selected so far.
    fn commit(&mut self) {
        while let Some(mut inst) = self.pending.pop() {
            let def = inst.regs[DEF];
            let has_effect = matches!(inst.action, Action::Op(opcode) if opcode.is(Traits::EFFECT));
            if def.is_virtual() && !self.is_used(def) && !has_effect {
                continue;
            }
            self.fold_load(&mut inst);
            inst.regs[TIED..].iter().for_each(|&reg| self.mark_used(reg));
            self.program.insts.push(inst);
        }
    }

    /// Makes a node the one at hand.
    fn visit(&mut self, value: Value) {
        let node = &self.function[value];
        (self.here, self.flags, self.location) = (*self.facts(value), node.flags, node.location);
    }

    fn node(&mut self, value: Value) {
        let node = &self.function[value];
        let has_effect = node.op.is(Properties::WRITES | Properties::CONTROL) || node.flags.contains(Flags::VOLATILE);
        if !has_effect && !self.is_needed(value) {
            return;
        }
        self.visit(value);
        if node.op.is(Properties::CONTROL) {
            return self.construct(value);
        }
        if let Some(result) = self.fused(value).or_else(|| self.plain(value)) {
            self.define(value, result);
            if has_effect {
                result.regs.into_iter().for_each(|reg| self.mark_used(reg));
            }
        }
        self.commit();
    }

    /// Selects a node by itself, and gives its result if it has one.
    fn plain(&mut self, value: Value) -> Option<Operand> {
        let node = &self.function[value];
        if node.op.is(Properties::READS | Properties::WRITES) {
            return self.access(node);
        }
        let to = lane_of(node.ty);
        let args: SmallVec<[Operand; 3]> = node.args.iter().map(|&arg| self.operand(arg)).collect();
        Some(match (node.op, &args[..]) {
            (op, _) if op.signature().is_some() => self.apply(op, to, &args),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::Bitcast, &[a]) => self.bitcast(a, to),
            (Op::Splat, &[a]) => self.splat(a),
            (Op::Construct, _) => self.construct_vector(&args),
            (Op::Extract(lane), &[whole]) => self.extract(whole, lane),
            (Op::ExtractDynamic, &[whole, index]) => self.extract_dynamic(whole, index),
            (Op::Insert(lane), &[whole, part]) => self.insert(whole, part, lane),
            (Op::InsertDynamic, &[whole, part, index]) => self.insert_dynamic(whole, part, index),
            (Op::Swizzle | Op::Shuffle, [sources @ .., indices]) => self.shuffle(sources, *indices),
            (Op::Any | Op::All, _) => {
                let condition = self.test_lanes(node.op, node.args[0]);
                self.materialize(condition)
            }
            (Op::MaskToBits, &[mask]) => self.mask_to_bits(mask),
            (Op::MaskFromBits, &[bits]) => self.mask_from_bits(bits),
            (Op::Alloca(..) | Op::PtrAdd, _) => self.pointer(value),
            (op, _) => panic!("`{op}` should have been lowered before the x86-64 back end"),
        })
    }

    /// Any lanewise op, on scalars or vectors.
    fn apply(&mut self, op: Op, to: Scalar, args: &[Operand]) -> Operand {
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let yields = op.signature().expect("the op is lanewise").yields;
        if !matches!(yields, Yields::Same | Yields::Bool) {
            return self.convert(op, a, to);
        }
        assert!(!(8..32).contains(&a.scalar.bits()), "`{op}` on {} should have been widened", a.scalar.name());
        match (a.scalar, a.is_vector) {
            (Scalar::Bool, true) => self.mask_logic(op, a, b),
            _ if yields == Yields::Bool => self.compare(op, a, b),
            (Scalar::F32 | Scalar::F64, _) => self.float(op, args),
            (_, true) => self.vector(op, a, b),
            (_, false) => self.scalar(op, a, b),
        }
    }

    /// An op whose result has the type of its operand.
    fn unary(&mut self, op: Op, a: Operand) -> Operand {
        self.apply(op, a.scalar, &[a])
    }

    /// A comparison, or an op whose result has the type of its operands.
    fn binary(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.apply(op, a.scalar, &[a, b])
    }

    /// [`Self::binary`] with a constant.
    fn with(&mut self, op: Op, a: Operand, bits: u64) -> Operand {
        let b = self.like(a, bits);
        self.binary(op, a, b)
    }
}
