//! Every lanewise op, on every type that it takes, against the op table on awkward values.

use cruller_ir::Scalar::{self, Bool, F16, F32, F64, I8, I16, I32, I64};
use cruller_ir::{Builder, Exit, Function, Module, Op, Space, Type, Value, Yields};
use cruller_kernel::cpu::Isa;

/// Each operand and the result have a column of this many bytes, with 8 for each row at most.
const COLUMN: usize = 8 * ROWS;
const ROWS: usize = 1024;

pub fn awkward(scalar: Scalar) -> Vec<u64> {
    if scalar.is_float() {
        let magnitudes =
            [0.0, 1e-310, 1e-40, 6e-8, 0.3, 1.5, 1.0, 1.0 + 0.5f64.powi(11) + 0.5f64.powi(40), 2.5, 200.7, 65519.9];
        let large = [2147483520.0, 3e9, 1.5e19, 1e38, f64::INFINITY];
        let signed = magnitudes.into_iter().chain(large).flat_map(|magnitude| [magnitude, -magnitude]);
        return signed.take(31).chain([f64::NAN]).map(|value| scalar.float_bits(value)).collect();
    }
    let small =
        [0, 1, 2, 3, 7, 8, 16, 24, 31, 32, 33, 63, 0x80, 0xffff, 0x0100_0001, 0x01ff_ffff, 0x7fff_ffff, 0x8000_0000];
    let large = [0xffff_ffff, 1 << 32, 0x1234_5678_9abc_def1, (1 << 60) + (1 << 36) + 1, (1 << 63) + (1 << 39) + 1];
    let negative =
        [-1, -2, -7, -32, -0x8000_0000, -0x1234_5678_9abc, i64::MIN, i64::MIN + 1, i64::MAX].map(|n| n as u64);
    small.into_iter().chain(large).chain(negative).map(|bits| bits & scalar.mask()).collect()
}

/// Memory holds a bool as 32 bits.
fn stored(scalar: Scalar) -> Scalar {
    if scalar == Bool { I32 } else { scalar }
}

/// How the operands reach the op.
#[derive(Clone, Copy, Debug)]
enum Form {
    /// Straight from memory, so that loads may be folded.
    Loaded,
    /// In registers that are needed afterwards.
    Kept,
    /// With this constant as this operand.
    Constant(usize, u64),
}

struct Case {
    op: Op,
    from: Scalar,
    to: Scalar,
    lanes: u8,
    form: Form,
}

impl Case {
    fn count(&self) -> usize {
        self.op.signature().unwrap().operands
    }

    fn function(&self) -> Function {
        let mut b = Builder::new(Function::declare("case", &[Type::Ptr(Space::Global)], Type::Void));
        let (memory, label) = (b.params()[0], b.add_label());
        let body = b.open(&[Type::I64]);
        let row = b[body].params[0];
        let cell = |b: &mut Builder, column: usize, scalar: Scalar| {
            let size = b.int(Type::I64, stored(scalar).bytes().into());
            let offset = b.binary(Op::IMul, row, size);
            let pointer = b.binary(Op::PtrAdd, memory, offset);
            b.offset(pointer, (column * COLUMN) as i64)
        };
        let store = |b: &mut Builder, column, value: Value| {
            let (ty, scalar) = (b.ty(value), b.ty(value).scalar().unwrap());
            let value = if scalar == Bool { b.emit(Op::ZExt, ty.with_scalar(I32), &[value]) } else { value };
            let pointer = cell(b, column, scalar);
            b.store(pointer, value, 1);
        };
        let mut operand = |index| match self.form {
            Form::Constant(which, bits) if which == index => b.constant(Type::Number(self.from, self.lanes), bits),
            _ => {
                let (pointer, ty) = (cell(&mut b, index, self.from), Type::Number(stored(self.from), self.lanes));
                let (value, zero) = (b.load(ty, pointer, 1), b.constant(ty, 0));
                if self.from == Bool { b.compare(Op::INe, value, zero) } else { value }
            }
        };
        let args: Vec<Value> = (0..self.count()).map(&mut operand).collect();
        let result = b.emit(self.op, Type::Number(self.to, self.lanes), &args);
        store(&mut b, 3, result);
        if matches!(self.form, Form::Kept) {
            args.iter().enumerate().for_each(|(column, &arg)| store(&mut b, column, arg));
        }
        let (step, end) = (b.int(Type::I64, self.lanes.into()), b.int(Type::I64, self.rows() as i64));
        let next = b.binary(Op::IAdd, row, step);
        let is_done = b.compare(Op::IEq, next, end);
        b.exit_if(is_done, Exit::breaking(label, &[]));
        let (body, zero) = (b.close(Exit::yielding(&[next])), b.int(Type::I64, 0));
        b.add_loop(label, &[zero], body, &[]);
        b.finish(Exit::returning(&[]))
    }

    fn rows(&self) -> usize {
        if self.count() == 1 || matches!(self.form, Form::Constant(..)) { 32 } else { ROWS }
    }

    fn check(&self, isa: Isa) {
        let values = awkward(self.from);
        let operand = |index: usize, row: usize| match self.form {
            Form::Constant(which, bits) if which == index => bits,
            Form::Constant(..) => values[(row + 5 * index) % 32],
            _ => values[[row, row / 32, row / 7][index] % 32],
        };
        let cell = |column: usize, row: usize, scalar: Scalar| {
            let bytes = stored(scalar).bytes() as usize;
            column * COLUMN + row * bytes..column * COLUMN + (row + 1) * bytes
        };
        let mut memory = vec![0; 4 * COLUMN];
        for (index, row) in (0..self.count()).flat_map(|index| (0..self.rows()).map(move |row| (index, row))) {
            let range = cell(index, row, self.from);
            memory[range.clone()].copy_from_slice(&operand(index, row).to_le_bytes()[..range.len()]);
        }
        let mut module = Module::default();
        let entry = module.functions.push(self.function());
        let Some(after) = crate::run(&module, entry, isa, &memory) else { return };
        let Self { op, from, to, lanes, form } = self;
        let name = format!("{op} {from:?} to {to:?} x{lanes} {form:x?} on {isa:?}");
        assert!(after[..3 * COLUMN] == memory[..3 * COLUMN], "{name} changed an operand");
        for row in 0..self.rows() {
            let args: Vec<u64> = (0..self.count()).map(|index| operand(index, row)).collect();
            let got = after[cell(3, row, *to)].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let wanted = op.evaluate(*from, *to, &args).unwrap();
            assert!(self.allows(&args, wanted, got), "{name}: {args:x?} gives {got:x}, not {wanted:x}");
        }
    }

    /// Whether the op table leaves room for a result.
    fn allows(&self, args: &[u64], wanted: u64, got: u64) -> bool {
        let (from, to) = (self.from, self.to);
        let range = 2f64.powi(to.bits() as i32);
        wanted == got
            || to.is_float() && to.float(wanted).is_nan() && to.float(got).is_nan()
            || match self.op {
                Op::UDiv | Op::URem => args[1] == 0,
                Op::SDiv | Op::SRem => args[1] == 0 || args == [from.sign_bit(), from.mask()],
                Op::FToS => !(-range / 2.0..range / 2.0).contains(&from.float(args[0]).trunc()),
                Op::FToU => !(0.0..range).contains(&from.float(args[0]).trunc()),
                Op::FMin | Op::FMax => to.float(wanted) == to.float(got),
                Op::FastRcp | Op::FastRsqrt => {
                    let is_denormal = |bits| to == F32 && (to.float(bits) as f32).is_subnormal();
                    is_denormal(args[0])
                        || is_denormal(wanted)
                        || to.float(wanted).is_normal() && wanted.abs_diff(got) <= 2
                }
                _ => false,
            }
    }
}

fn check_every_op(isa: Isa) {
    const SCALARS: [Scalar; 8] = [Bool, I8, I16, I32, I64, F16, F32, F64];
    for &op in Op::LANEWISE {
        let signature = op.signature().unwrap();
        let converts = !matches!(signature.yields, Yields::Same | Yields::Bool);
        for (from, to) in SCALARS.into_iter().flat_map(|from| SCALARS.map(|to| (from, to))) {
            let is_legal = if converts { from != to } else { !(8..32).contains(&from.bits()) };
            if !(is_legal && signature.class.admits(from) && signature.yields.admits(from, to)) {
                continue;
            }
            let mut forms = vec![Form::Loaded, Form::Kept];
            for index in 0..signature.operands {
                let step = if index == 1 { 1 } else { 10 };
                forms.extend(awkward(from).into_iter().step_by(step).map(|bits| Form::Constant(index, bits)));
            }
            for (lanes, &form) in
                [1, isa.lanes()].into_iter().flat_map(|lanes| forms.iter().map(move |form| (lanes, form)))
            {
                Case { op, from, to, lanes, form }.check(isa);
            }
        }
    }
}

#[test]
fn every_op_on_avx2() {
    check_every_op(Isa::Avx2);
}

#[test]
fn every_op_on_avx512() {
    check_every_op(Isa::Avx512);
}

#[test]
#[cfg(any(feature = "portable", not(target_arch = "x86_64")))]
fn every_op_on_portable() {
    check_every_op(Isa::Portable);
}
