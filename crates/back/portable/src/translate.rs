//! Writes a function in Cranelift's IR, node by node and in order.
//!
//! Only loads move: each waits for its first use or the next write, so that it takes a register for as short a time as
//! can be, and Cranelift can fold it into the instruction that follows.

mod access;
mod control;
mod convert;
mod float;
mod integer;
mod lanes;
mod operand;
mod scattered;

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, Opcode, Signature, StackSlot};
use cranelift_codegen::isa::TargetIsa;
use cruller_ir::{
    Flags, Function, FunctionId, Label, Module, Op, Properties, Region, Scalar, SecondaryMap, Value, Yields,
};
use smallvec::SmallVec;

use operand::{Kind, Known, Operand};

/// Cranelift has some instructions only for x86, and turns some others into branches there.
const IS_X86: bool = cfg!(target_arch = "x86_64");

#[rustfmt::skip]
const INTEGER_TESTS: [(Op, IntCC); 6] = [
    (Op::IEq, IntCC::Equal), (Op::INe, IntCC::NotEqual),
    (Op::SLt, IntCC::SignedLessThan), (Op::SLe, IntCC::SignedLessThanOrEqual),
    (Op::ULt, IntCC::UnsignedLessThan), (Op::ULe, IntCC::UnsignedLessThanOrEqual),
];

#[rustfmt::skip]
const FLOAT_TESTS: [(Op, FloatCC); 4] = [
    (Op::FEq, FloatCC::Equal), (Op::FNe, FloatCC::NotEqual),
    (Op::FLt, FloatCC::LessThan), (Op::FLe, FloatCC::LessThanOrEqual),
];

/// The ops that Cranelift has with the same meaning, for scalars. `integer` spells some of them out for vectors.
#[rustfmt::skip]
const DIRECT: [(Op, Opcode); 34] = [
    (Op::IAdd, Opcode::Iadd), (Op::ISub, Opcode::Isub), (Op::IMul, Opcode::Imul), (Op::INeg, Opcode::Ineg),
    (Op::IAbs, Opcode::Iabs), (Op::SMulHigh, Opcode::Smulhi), (Op::UMulHigh, Opcode::Umulhi),
    (Op::SMin, Opcode::Smin), (Op::SMax, Opcode::Smax), (Op::UMin, Opcode::Umin), (Op::UMax, Opcode::Umax),
    (Op::And, Opcode::Band), (Op::Or, Opcode::Bor), (Op::Xor, Opcode::Bxor), (Op::Not, Opcode::Bnot),
    (Op::Shl, Opcode::Ishl), (Op::LShr, Opcode::Ushr), (Op::AShr, Opcode::Sshr), (Op::RotateLeft, Opcode::Rotl),
    (Op::Clz, Opcode::Clz), (Op::Ctz, Opcode::Ctz), (Op::PopCount, Opcode::Popcnt),
    (Op::FAdd, Opcode::Fadd), (Op::FSub, Opcode::Fsub), (Op::FMul, Opcode::Fmul), (Op::FDiv, Opcode::Fdiv),
    (Op::Fma, Opcode::Fma), (Op::FNeg, Opcode::Fneg), (Op::FAbs, Opcode::Fabs), (Op::Sqrt, Opcode::Sqrt),
    (Op::Floor, Opcode::Floor), (Op::Ceil, Opcode::Ceil), (Op::RoundToZero, Opcode::Trunc),
    (Op::RoundToEven, Opcode::Nearest),
];

fn look_up<T: Copy>(table: &[(Op, T)], op: Op) -> Option<T> {
    table.iter().find(|row| row.0 == op).map(|row| row.1)
}

struct Translator<'a> {
    isa: &'a dyn TargetIsa,
    module: &'a Module,
    function: &'a Function,
    cursor: FuncCursor<'a>,
    operands: SecondaryMap<Value, Option<Operand>>,
    /// Loads, and what only reshapes one, in order. Those that have no operand yet are still to be written.
    waiting: Vec<Value>,
    /// Where a break from each construct goes.
    ends: SecondaryMap<Label, Option<clif::Block>>,
    /// Memory for the lanes that a mask leaves out, and for picking a lane by its number.
    spare: Option<StackSlot>,
    /// Those of the node at hand.
    flags: Flags,
}

pub fn translate(module: &Module, id: FunctionId, isa: &dyn TargetIsa) -> clif::Function {
    let mut output = clif::Function::new();
    output.signature = signature(&module[id], isa);
    let mut translator = Translator {
        isa,
        module,
        function: &module[id],
        cursor: FuncCursor::new(&mut output),
        operands: SecondaryMap::with_capacity(module[id].nodes.len()),
        waiting: Vec::new(),
        ends: SecondaryMap::new(),
        spare: None,
        flags: Flags::empty(),
    };
    translator.body();
    output
}

/// Functions take scalars and give nothing.
fn signature(function: &Function, isa: &dyn TargetIsa) -> Signature {
    let param = |&param: &Value| AbiParam::new(Kind::of(function.ty(param)).register());
    Signature { params: function.params().iter().map(param).collect(), ..Signature::new(isa.default_call_conv()) }
}

impl Translator<'_> {
    fn nodes(&mut self, region: Region) {
        let function = self.function;
        for &value in &function[region].nodes {
            let node = &function[value];
            if node.op.is(Properties::WRITES | Properties::CONTROL) || node.flags.contains(Flags::VOLATILE) {
                self.stop_waiting();
                self.node(value);
            } else if self.may_wait(value) {
                self.waiting.push(value);
            } else {
                self.node(value);
            }
        }
        self.stop_waiting();
    }

    fn may_wait(&self, value: Value) -> bool {
        let node = &self.function[value];
        match node.op {
            Op::Load(_) => true,
            Op::Splat | Op::Bitcast | Op::ZExt | Op::SExt => {
                self.operands[node.args[0]].is_none() && !self.function[node.args[0]].op.is(Properties::FLOATING)
            }
            _ => false,
        }
    }

    fn stop_waiting(&mut self) {
        // From the last, so that each load comes right before what reshapes it.
        while let Some(value) = self.waiting.pop() {
            self.operand(value);
        }
    }

    /// Constants are written again for each use, so that none takes a register for long.
    fn operand(&mut self, value: Value) -> Operand {
        let (function, kind) = (self.function, Kind::of(self.function.ty(value)));
        match function[value].op {
            Op::Const(bits) => self.constant(kind, bits),
            Op::Undef => self.constant(kind, 0),
            Op::ConstVector(list) => self.constant_lanes(kind.scalar, std::array::from_fn(|lane| function[list][lane])),
            _ => self.operands[value].or_else(|| self.node(value)).expect("an operand has a value"),
        }
    }

    fn node(&mut self, value: Value) -> Option<Operand> {
        let (node, kind) = (&self.function[value], Kind::of(self.function.ty(value)));
        self.operands[value] = match node.op {
            op if op.is(Properties::CONTROL) => {
                self.construct(node);
                None
            }
            op if op.is(Properties::READS | Properties::WRITES) => self.access(node),
            Op::Alloca(size, align) => Some(self.allocate(size, align)),
            _ => self.extreme_by_select(node).or_else(|| {
                let args: SmallVec<[Operand; 4]> = node.args.iter().map(|&arg| self.operand(arg)).collect();
                self.flags = node.flags;
                Some(self.compute(node.op, kind, &args))
            }),
        };
        self.operands[value]
    }

    fn compute(&mut self, op: Op, kind: Kind, args: &[Operand]) -> Operand {
        match (op, args) {
            _ if op.signature().is_some() => self.apply(op, kind.scalar, args),
            (Op::PtrAdd, &[a, b]) => self.binary(Op::IAdd, a, b),
            (Op::Bitcast | Op::PtrToInt | Op::IntToPtr | Op::SpaceCast, &[a]) => self.bitcast(a, kind.scalar),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::Splat, &[a]) => self.splat(a),
            (Op::Construct, _) => self.vector_of(kind.scalar, |_, lane| args[lane]),
            (Op::Extract(lane), &[whole]) => self.extract(whole, lane as usize),
            (Op::ExtractDynamic, &[whole, index]) => self.extract_dynamic(whole, index),
            (Op::Insert(lane), &[whole, part]) => self.insert(whole, part, lane as usize),
            (Op::InsertDynamic, &[whole, part, index]) => self.insert_dynamic(whole, part, index),
            (Op::Swizzle | Op::Shuffle, [sources @ .., indices]) => self.shuffle(sources, *indices),
            (Op::Any | Op::All, &[mask]) => self.test_lanes(op, mask),
            (Op::MaskToBits, &[mask]) => self.mask_to_bits(mask),
            (Op::MaskFromBits, &[bits]) => self.mask_from_bits(bits),
            _ => panic!("`{op}` should have been lowered before the portable back end"),
        }
    }

    /// Any lanewise op, on scalars or vectors.
    fn apply(&mut self, op: Op, to: Scalar, args: &[Operand]) -> Operand {
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let yields = op.signature().expect("the op is lanewise").yields;
        if !matches!(yields, Yields::Same | Yields::Bool) {
            return self.convert(op, a, to);
        }
        assert!(!a.kind.is_narrow(), "`{op}` on {} should have been widened", a.kind.scalar.name());
        match a.kind.scalar {
            Scalar::Bool if op == Op::Not && !a.kind.is_vector => self.with(Op::Xor, a, 1),
            // With the negation in sight, a select or an `and` absorbs it.
            _ if op == Op::INe && a.kind.is_vector => {
                let equal = self.compare(Op::IEq, a, b);
                self.unary(Op::Not, equal)
            }
            _ if yields == Yields::Bool => self.compare(op, a, b),
            Scalar::Bool => self.logic(op, args),
            Scalar::F32 | Scalar::F64 => self.float(op, args),
            _ => self.integer(op, args),
        }
    }

    /// An op whose result has the type of its operand.
    fn unary(&mut self, op: Op, a: Operand) -> Operand {
        self.apply(op, a.kind.scalar, &[a])
    }

    /// A comparison, or an op whose result has the type of its operands.
    fn binary(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.apply(op, a.kind.scalar, &[a, b])
    }

    /// [`Self::binary`] with a constant.
    fn with(&mut self, op: Op, a: Operand, bits: u64) -> Operand {
        let b = self.constant(a.kind, bits);
        self.binary(op, a, b)
    }

    /// One instruction for each register. A shift's count is a scalar.
    fn direct(&mut self, op: Op, args: &[Operand]) -> Operand {
        let (opcode, ty) = (look_up(&DIRECT, op).expect("Cranelift has the op"), args[0].kind.register());
        self.by_part(args[0].kind, |this, part| {
            let arg = |index: usize| args[index].parts[part];
            let (instruction, graph) = match args.len() {
                1 => this.cursor.ins().Unary(opcode, ty, arg(0)),
                2 => this.cursor.ins().Binary(opcode, ty, arg(0), arg(1)),
                _ => this.cursor.ins().Ternary(opcode, ty, arg(0), arg(1), arg(2)),
            };
            graph.first_result(instruction)
        })
    }

    fn compare(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let tests = self.by_part(a.kind, |this, part| match look_up(&INTEGER_TESTS, op) {
            Some(test) => this.cursor.ins().icmp(test, a.parts[part], b.parts[part]),
            None => {
                let test = look_up(&FLOAT_TESTS, op).expect("the op is a comparison");
                this.cursor.ins().fcmp(test, a.parts[part], b.parts[part])
            }
        });
        if a.kind.parts() == 1 {
            return tests.as_type(Scalar::Bool);
        }
        let mask = self.convert(Op::Trunc, tests.as_type(Scalar::I64), Scalar::I32);
        Operand { known: Known::Widened(tests.parts), ..mask.as_type(Scalar::Bool) }
    }

    /// Works on the wide form of masks too, if all have one. Cranelift drops the form that nothing uses.
    fn logic(&mut self, op: Op, args: &[Operand]) -> Operand {
        let wide = |arg: &Operand| match arg.known {
            Known::Widened(parts) => Some(Operand::new(Kind::vector(Scalar::I64), parts)),
            _ => None,
        };
        let wide: Option<SmallVec<[Operand; 2]>> = args.iter().map(wide).collect();
        let known = wide.map_or(Known::Nothing, |wide| Known::Widened(self.direct(op, &wide).parts));
        Operand { known, ..self.direct(op, args) }
    }
}
