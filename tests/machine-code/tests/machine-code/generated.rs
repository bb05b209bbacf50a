//! Seeded programs with nested control flow, every kind of access and more live values than registers, against the
//! interpreter. `CRULLER_PROGRAMS` sets how many.

use cruller_interpret::{Argument, Machine, Program, Range};
use cruller_ir::Scalar::{Bool, F32, F64, I8, I16, I32, I64};
use cruller_ir::{
    Atomic, Builder, Exit, Flags, Function, FunctionId, Label, Module, Op, Space, Type, Value, Yields, text,
};
use cruller_kernel::cpu::{Code, Denormals, Isa};
use fastrand::Rng;

/// The memory that programs read and write at will. Results go after it.
const SHARED_BYTES: usize = 1024;
const POINTER: Type = Type::Ptr(Space::Global);

struct Generator {
    b: Builder,
    rng: Rng,
    lanes: u8,
    memory: Value,
    callee: Option<FunctionId>,
    visible: Vec<Value>,
    /// The constructs that can be left from here, with the types of their results.
    exits: Vec<(Label, Vec<Type>)>,
    /// The end of the results so far.
    end: usize,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn any_type(&mut self) -> Type {
        Type::Number(self.pick(&[Bool, I32, I32, I64, F32, F32, F64]), self.pick(&[1, self.lanes, self.lanes]))
    }

    fn types(&mut self) -> Vec<Type> {
        (0..self.pick(&[0, 1, 2, 3, 6, 40])).map(|_| self.any_type()).collect()
    }

    fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    /// An old value, a constant, or a new one that only the caller uses.
    fn value(&mut self, ty: Type) -> Value {
        let known: Vec<Value> = self.visible.iter().copied().filter(|&value| self.b.ty(value) == ty).collect();
        match self.rng.u8(..16) {
            0 => self.constant(ty),
            1..6 => self.expression(ty),
            _ if known.is_empty() => self.load(ty),
            _ => self.pick(&known),
        }
    }

    fn constant(&mut self, ty: Type) -> Value {
        let scalar = ty.scalar().unwrap();
        let (values, count) = (crate::ops::awkward(scalar), self.pick(&[1, ty.lanes()]));
        let lanes: Vec<u64> = (0..count).map(|_| self.pick(&values)).collect();
        if count == 1 { self.b.constant(ty, lanes[0]) } else { self.b.constant_vector(scalar, &lanes) }
    }

    fn with(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let ty = self.b.ty(a);
        let constant = self.b.constant(ty, bits);
        self.b.binary(op, a, constant)
    }

    /// An aligned address in the first half of the shared memory.
    fn address(&mut self) -> Value {
        let mut pointer = self.memory;
        if let Some(&index) =
            self.visible.iter().rfind(|&&value| self.b.ty(value) == Type::I64).filter(|_| self.rng.bool())
        {
            let index = self.with(Op::And, index, 15);
            let index = self.with(Op::IAdd, index, 3);
            let offset = self.with(Op::Shl, index, 3);
            pointer = self.b.binary(Op::PtrAdd, pointer, offset);
        }
        self.b.offset(pointer, 8 * self.rng.i64(8..40))
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Type]) -> Value {
        let args = self.values(operands);
        self.b.emit(op, ty, &args)
    }

    fn load(&mut self, ty: Type) -> Value {
        if ty.is_bool() {
            let (a, b) = (self.load(ty.with_scalar(I32)), self.load(ty.with_scalar(I32)));
            return self.b.compare(Op::SLt, a, b);
        }
        let pointer = self.address();
        self.b.load(ty, pointer, 1)
    }

    fn mask(&mut self) -> Value {
        let ty = Type::Number(Bool, self.lanes);
        if self.rng.u8(..3) == 0 { self.b.constant(ty, 1) } else { self.value(ty) }
    }

    fn indices(&mut self) -> Value {
        let ty = Type::Number(self.pick(&[I32, I64]), self.lanes);
        let indices = self.value(ty);
        let indices = self.with(Op::And, indices, 31);
        self.with(Op::ISub, indices, 8)
    }

    fn expression(&mut self, ty: Type) -> Value {
        let (scalar, whole) = (ty.scalar().unwrap(), ty.with_lanes(self.lanes));
        let (mask, one) = (Type::Number(Bool, self.lanes), ty.with_lanes(1));
        match (self.rng.u8(..24), ty.is_vector()) {
            (0..3, _) => {
                let condition = Type::Number(Bool, self.pick(&[1, ty.lanes(), ty.lanes()]));
                self.emit(Op::Select, ty, &[condition, ty, ty])
            }
            (3, _) => self.load(ty),
            (11, _) if scalar == Bool => {
                let (op, wide) = (self.pick(&[Op::INe, Op::SLt, Op::ULe]), ty.with_scalar(I64));
                let [a, b] = [(); 2].map(|()| self.emit(op, ty, &[wide, wide]));
                let op = self.pick(&[Op::And, Op::Or]);
                self.b.binary(op, a, b)
            }
            (10, _) if ty.is_float() => {
                let (a, b) = (self.value(ty), self.value(ty));
                let (is_less, [first, second]) = (self.b.compare(Op::FLt, a, b), self.pick(&[[a, b], [b, a]]));
                self.b.select(is_less, first, second)
            }
            (4, true) => self.emit(Op::Splat, ty, &[one]),
            (4, false) => {
                let op = Op::Extract(self.rng.u32(..u32::from(self.lanes)));
                self.emit(op, ty, &[whole])
            }
            (5, true) => match self.rng.u32(..u32::from(self.lanes) + 4).checked_sub(4) {
                Some(lane) => self.emit(Op::Insert(lane), ty, &[ty, one]),
                None => self.emit(Op::InsertDynamic, ty, &[ty, one, Type::I32]),
            },
            (5, false) => self.emit(Op::ExtractDynamic, ty, &[whole, Type::I32]),
            (6 | 7, true) => self.shuffle(ty),
            (8, true) if scalar == Bool => self.emit(Op::MaskFromBits, ty, &[Type::I32]),
            (6..9, false) if scalar == Bool => {
                let op = self.pick(&[Op::Any, Op::All]);
                self.emit(op, ty, &[mask])
            }
            (6, false) if scalar == I32 => self.emit(Op::MaskToBits, ty, &[mask]),
            (8 | 9, true) if scalar != Bool => {
                let loaded = ty.with_scalar(if ty.is_int() { self.pick(&[scalar, I8, I16]) } else { scalar });
                let (pointer, mask) = (self.address(), self.mask());
                let value = if self.rng.bool() {
                    self.b.emit(Op::MaskedLoad, loaded, &[pointer, mask])
                } else {
                    let (indices, op) = (self.indices(), Op::Gather(self.pick(&[1, 1, 2, 4, 8])));
                    self.b.emit(op, loaded, &[pointer, indices, mask])
                };
                let extension = self.pick(&[Op::ZExt, Op::SExt]);
                if loaded == ty { value } else { self.b.emit(extension, ty, &[value]) }
            }
            _ => self.lanewise(ty),
        }
    }

    fn shuffle(&mut self, ty: Type) -> Value {
        let (lanes, n) = (u64::from(self.lanes), self.rng.u64(..8));
        let indices: Vec<u64> = match self.rng.u8(..10) {
            0 => (0..lanes).map(|i| i ^ n).collect(),
            1 => (0..lanes).map(|i| i + n).collect(),
            2 => (0..lanes).map(|i| 2 * i + n).collect(),
            3 => (0..lanes).map(|i| i % 2 * lanes + i / 2 + n / 4 * lanes / 2).collect(),
            4 => (0..lanes).map(|i| i % 2 * lanes + i / 4 * 4 + i % 4 / 2 + n / 4 * 2).collect(),
            5 => (0..lanes).map(|i| (i % 4 + n % 4) / 4 * lanes + i / 4 * 4 + (i + n) % 4).collect(),
            6 => (0..lanes).map(|i| i / 4 * n * 4 + i % 4).collect(),
            7 => (0..lanes).map(|_| self.rng.u64(..)).collect(),
            8 => (0..lanes).map(|_| self.rng.u64(..) & !(1 << (n % 3)) | n >> 2).collect(),
            _ => Vec::new(),
        };
        let indices =
            if indices.is_empty() { self.value(ty.with_scalar(I32)) } else { self.b.constant_vector(I32, &indices) };
        let (op, count) = self.pick(&[(Op::Swizzle, 1), (Op::Shuffle, 2)]);
        let mut args = self.values(&vec![ty; count]);
        args.push(indices);
        self.b.emit(op, ty, &args)
    }

    /// An op that has one right answer.
    fn lanewise(&mut self, ty: Type) -> Value {
        let to = ty.scalar().unwrap();
        loop {
            let common =
                self.pick(&[Op::And, Op::Or, Op::Xor, Op::Not, Op::IAdd, Op::Fma, Op::FNeg, Op::ZExt, Op::SExt]);
            let (any, from) = (self.pick(Op::LANEWISE), self.any_type().scalar().unwrap());
            let op = self.pick(&[any, any, common]);
            let signature = op.signature().unwrap();
            let is_loose = matches!(op, Op::FToS | Op::FToU | Op::FastRcp | Op::FastRsqrt | Op::FMin | Op::FMax);
            let is_idle = signature.yields == Yields::Float && from == to;
            if signature.class.admits(from) && signature.yields.admits(from, to) && !is_loose && !is_idle {
                let mut args = self.values(&vec![ty.with_scalar(from); signature.operands]);
                if matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem) {
                    let divisor = self.with(Op::And, args[1], !1);
                    args[1] = self.with(Op::Or, divisor, 2);
                }
                return self.b.emit(op, ty, &args);
            }
        }
    }

    /// A value as memory can hold it, with one spelling for NaN.
    fn storable(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        if ty.is_bool() {
            return self.b.emit(Op::SExt, ty.with_scalar(I32), &[value]);
        }
        if ty.is_int() {
            return value;
        }
        let (is_number, other) = (self.b.compare(Op::FEq, value, value), self.b.float(ty, 7.0));
        self.b.select(is_number, value, other)
    }

    fn store(&mut self) {
        let ty = self.any_type();
        let value = self.value(ty);
        let mut value = self.storable(value);
        if ty.is_int() && self.rng.bool() {
            let narrow = ty.with_scalar(self.pick(&[I8, I16]));
            value = self.b.emit(Op::Trunc, narrow, &[value]);
        }
        let pointer = self.address();
        match (self.rng.u8(..4), ty.is_vector()) {
            (0, true) => {
                let mask = self.mask();
                self.b.emit(Op::MaskedStore, Type::Void, &[pointer, value, mask]);
            }
            (1, true) => {
                let (indices, mask) = (self.indices(), self.mask());
                self.b.emit(Op::Scatter(8), Type::Void, &[pointer, indices, value, mask]);
            }
            (0 | 1, false) if self.b.ty(value) == ty && ty.is_int() => {
                use Atomic::*;
                let (atomic, other) = (self.pick(&[Exchange, CompareExchange, Add, Xor, SMin, UMax]), self.value(ty));
                let args = [pointer, value, other];
                let old = self.b.emit(Op::Atomic(atomic), ty, &args[..2 + usize::from(atomic == CompareExchange)]);
                self.visible.push(old);
            }
            (kind, _) => {
                let store = self.b.store(pointer, value, 1);
                self.b[store].flags.set(Flags::STREAMING, kind == 2);
            }
        }
    }

    /// Stores some of the values from `start` on, and forgets them all.
    fn report(&mut self, start: usize) {
        for value in self.visible.split_off(start) {
            if self.rng.bool() {
                let (value, pointer) = (self.storable(value), self.b.offset(self.memory, self.end as i64));
                self.b.store(pointer, value, 1);
                self.end += self.b.ty(value).bytes() as usize;
            }
        }
    }

    fn statements(&mut self) {
        let depth = self.b.depth();
        let kinds = self.pick(&[0, 0, 0, 6]);
        for _ in 0..if depth == 1 { self.pick(&[10, 60]) } else { self.pick(&[0, 0, 2, 5, 16]) } {
            match self.rng.u8(kinds..24) {
                0..2 => self.store(),
                2..6 if depth < 5 && self.b.nodes.len() < 4000 => self.construct(),
                6 if let Some(callee) = self.callee => {
                    let mut args = vec![self.memory];
                    args.extend(self.values(&CALLEE[1..]));
                    self.b.emit(Op::Call(callee), Type::Void, &args);
                }
                _ => {
                    let ty = self.any_type();
                    let value = self.expression(ty);
                    self.visible.push(value);
                }
            }
        }
    }

    fn arm(&mut self, results: &[Type], may_leave: bool) -> cruller_ir::Region {
        let start = self.visible.len();
        self.b.open(&[]);
        self.statements();
        let exit = if may_leave && !self.exits.is_empty() && self.rng.u8(..3) == 0 {
            let (label, types) = self.exits[self.rng.usize(..self.exits.len())].clone();
            Exit::breaking(label, &self.values(&types))
        } else {
            Exit::yielding(&self.values(results))
        };
        self.report(start);
        self.b.close(exit)
    }

    fn construct(&mut self) {
        let types = self.types();
        let results = match self.rng.u8(..7) {
            0 => {
                let label = self.b.add_label();
                self.exits.push((label, types.clone()));
                let body = self.arm(&types, true);
                self.exits.pop();
                self.b.add_block(label, body, &types)
            }
            1 => {
                let selector = self.value(Type::I32);
                let selector = self.with(Op::And, selector, 7);
                let arms = [(); 3].map(|()| self.arm(&types, true));
                let cases = (0..self.rng.u64(..8)).map(|case| (case, self.rng.u32(..3))).collect();
                self.b.add_switch(selector, cases, &arms, &types)
            }
            2 | 3 => self.counted_loop(&types),
            _ => {
                let condition = self.value(Type::BOOL);
                let [then, otherwise] = [(); 2].map(|()| self.arm(&types, true));
                self.b.add_if(condition, then, otherwise, &types)
            }
        };
        self.visible.extend(results);
    }

    fn counted_loop(&mut self, results: &[Type]) -> cruller_ir::Values {
        let (mut types, label, start) = (self.types(), self.b.add_label(), self.visible.len());
        let mut initial = self.values(&types);
        types.push(Type::I32);
        initial.push(self.b.int(Type::I32, 0));
        let body = self.b.open(&types);
        self.visible.extend(self.b[body].params.clone());
        let count = self.visible[self.visible.len() - 1];
        self.exits.push((label, results.to_vec()));
        if self.rng.bool() {
            self.statements();
        }
        let limit = self.b.int(Type::I32, 3);
        let (is_done, values) = (self.b.compare(Op::IEq, count, limit), self.values(results));
        self.b.exit_if(is_done, Exit::breaking(label, &values));
        self.statements();
        let mut next = self.values(&types[..types.len() - 1]);
        next.push(self.with(Op::IAdd, count, 1));
        self.report(start);
        self.exits.pop();
        self.b.close(Exit::yielding(&next));
        self.b.add_loop(label, &initial, body, results)
    }
}

const CALLEE: [Type; 5] = [POINTER, Type::I32, Type::F64, Type::BOOL, Type::F32];

/// A function, and the end of its results.
fn generate(rng: Rng, isa: Isa, callee: Option<FunctionId>, end: usize) -> (Function, usize) {
    let (name, params) = if callee.is_some() { ("main", &CALLEE[..1]) } else { ("callee", &CALLEE[..]) };
    let b = Builder::new(Function::declare(name, params, Type::Void));
    let (memory, visible) = (b.params()[0], b.params()[1..].to_vec());
    let mut generator = Generator { b, rng, lanes: isa.lanes(), memory, callee, visible, exits: Vec::new(), end };
    if callee.is_some() {
        generator.statements();
    } else {
        generator.construct();
    }
    generator.report(0);
    (generator.b.finish(Exit::returning(&[])), generator.end)
}

fn check_programs(isa: Isa) {
    for seed in 0..std::env::var("CRULLER_PROGRAMS").map_or(200, |count| count.parse().unwrap()) {
        let (mut rng, mut module) = (Rng::with_seed(seed), Module::default());
        let (callee, end) = generate(rng.fork(), isa, None, SHARED_BYTES);
        let callee = module.functions.push(callee);
        let (main, end) = generate(rng.fork(), isa, Some(callee), end);
        let entry = module.functions.push(main);
        let memory: Vec<u8> = (0..end).map(|index| if index < SHARED_BYTES { rng.u8(..) } else { 0 }).collect();
        let Some(got) = crate::run(&module, entry, isa, &memory) else { continue };

        let program = Program::new(&module, &module[entry]).unwrap();
        let mut machine = Machine::new(&program);
        let buffer = machine.buffer("memory", &memory);
        machine.run(&[Argument::Pointer(buffer)], &Range::new(&[1], &[1])).unwrap();
        if let Some(offset) = machine.contents(buffer).iter().zip(&got).position(|(wanted, got)| wanted != got) {
            let listing = match Code::new(&module, entry, isa, Denormals::Keep) {
                Code::X86(code) => code.listing(&module),
                Code::Portable(_) => String::new(),
            };
            panic!("{}\n{listing}\nprogram {seed} on {isa:?} differs at byte {offset}", text::print(&module));
        }
    }
}

#[test]
fn programs_on_avx2() {
    check_programs(Isa::Avx2);
}

#[test]
fn programs_on_avx512() {
    check_programs(Isa::Avx512);
}

#[test]
#[cfg(any(feature = "portable", not(target_arch = "x86_64")))]
fn programs_on_portable() {
    check_programs(Isa::Portable);
}
