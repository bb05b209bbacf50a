//! Instantiates each rule's pattern with many types and constants, and computes both sides on awkward values.

use std::cell::RefCell;
use std::collections::HashSet;

use cruller_ir::fold::{Lanes, evaluate};
use cruller_ir::{Builder, Exit, Flags, Function, Module, Op, Scalar, Space, Type, Value, text, verify_function};

use super::PATTERNS;
use crate::Simplifier;

thread_local! {
    static APPLIED: RefCell<HashSet<&'static str>> = RefCell::default();
}

pub(super) fn note(pattern: &'static str) {
    APPLIED.with_borrow_mut(|applied| applied.insert(pattern));
}

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.0 ^ self.0 >> 32
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.next() as usize % items.len()]
    }

    fn awkward(&mut self, scalar: Scalar) -> u64 {
        let (any, width) = (self.next(), u64::from(scalar.bits()));
        if scalar.is_float() {
            let number = self.pick(&[0.0, 1.0, 0.5, 3.0, 0.1, 1e-40, 1e-310, 3e38, f64::INFINITY, f64::NAN]);
            return scalar.float_bits(number * self.pick(&[1.0, -1.0]));
        }
        let (power, sign) = (1 << (any % width), scalar.sign_bit());
        let bits = self.pick(&[0, 1, 3, 7, 10, width / 2, width - 1, width, power, power - 1, sign, sign + 1, any]);
        self.pick(&[bits, bits, bits.wrapping_neg()]) & scalar.mask()
    }
}

/// Builds a pattern, as it is written, in a function that takes its variables.
struct Instance<'a> {
    builder: Builder,
    words: std::iter::Peekable<std::slice::Iter<'a, &'a str>>,
    bound: Vec<(&'a str, Value)>,
    random: &'a mut Random,
}

impl Instance<'_> {
    fn any_type(&mut self, lanes: u8) -> Type {
        use Scalar::*;
        Type::Number(self.random.pick(&[Bool, I8, I16, I32, I64, F32, F64]), lanes)
    }

    fn term(&mut self, ty: Type) -> Option<Value> {
        let word = *self.words.next()?;
        let name = word.trim_matches(['[', ']', '{', '}']);
        if self.words.next_if_eq(&&"(").is_some() {
            return self.node(word, ty);
        }
        if let Some(&(_, value)) = self.bound.iter().find(|bound| bound.0 == name && name != "_") {
            return Some(value);
        }
        let scalar = ty.scalar().unwrap_or(Scalar::I64);
        let value = match name.parse::<f64>().ok().or(name.parse::<bool>().ok().map(f64::from)) {
            Some(number) if name.contains('.') => self.builder.float(ty, number),
            Some(number) => self.builder.int(ty, number as i64),
            None if name == "width" => self.builder.constant(ty, scalar.bits().into()),
            None if word.starts_with('[') => self.builder.constant(ty, self.random.awkward(scalar)),
            None => self.variable(ty),
        };
        self.bound.push((name, value));
        Some(value)
    }

    /// A parameter, which is at times masked or replaced so that guards have something to find.
    fn variable(&mut self, ty: Type) -> Value {
        let body = self.builder.body;
        let param = self.builder.add_param(body, ty);
        let Some(scalar) = ty.scalar().filter(|scalar| !scalar.is_float()) else { return param };
        let mask = self.builder.constant(ty, self.random.awkward(scalar));
        let masked = self.builder.binary(Op::And, param, mask);
        self.random.pick(&[param, param, param, masked, masked, mask])
    }

    fn node(&mut self, name: &str, ty: Type) -> Option<Value> {
        use Op::*;
        let others = [Select, Bitcast, Undef, Splat, Any, All, MaskToBits, MaskFromBits];
        let pointers = [PtrAdd, PtrToInt, IntToPtr, SpaceCast];
        let op = *Op::LANEWISE.iter().chain(&others).chain(&pointers).find(|op| format!("{op:?}") == name)?;
        let (other, pointer) = (self.any_type(ty.lanes()), Type::Ptr(Space::Global));
        let operand_types = match op {
            Select => [ty.with_scalar(Scalar::Bool), ty, ty],
            Splat => [ty.with_lanes(1); 3],
            Any | All | MaskToBits => [Type::Number(Scalar::Bool, 2); 3],
            MaskFromBits => [Type::I32; 3],
            PtrAdd | PtrToInt | SpaceCast => [pointer, Type::I64, ty],
            IntToPtr => [Type::I64; 3],
            _ if op.signature().is_some_and(|signature| signature.yields == cruller_ir::Yields::Same) => [ty; 3],
            _ => [other; 3],
        };
        let mut args = Vec::new();
        while self.words.next_if_eq(&&")").is_none() {
            args.push(self.term(operand_types[args.len()])?);
        }
        Some(if op == Undef { self.builder.undef(ty) } else { self.builder.emit(op, ty, &args) })
    }
}

fn instantiate(words: &[&str], random: &mut Random) -> Option<Function> {
    let builder = Builder::new(Function::default());
    let mut instance = Instance { builder, words: words.iter().peekable(), bound: Vec::new(), random };
    instance.builder.flags =
        instance.random.pick(&[Flags::empty(), Flags::FAST, Flags::FINITE, Flags::FAST | Flags::FINITE]);
    let lanes = instance.random.pick(&[1, 2]);
    let is_pointer = ["PtrAdd", "IntToPtr", "SpaceCast"].contains(&words[0]);
    let ty = if is_pointer { Type::Ptr(Space::Global) } else { instance.any_type(lanes) };
    let result = instance.term(ty)?;
    instance.builder.result = ty;
    let function = instance.builder.finish(Exit::returning(&[result]));
    verify_function(&Module::default(), &function).is_ok().then_some(function)
}

fn simplify(old: &Function) -> Function {
    fn copy(out: &mut Simplifier, old: &Function, value: Value) -> Value {
        match old.params().iter().position(|&param| param == value) {
            Some(index) => out.params()[index],
            None if old[value].args.is_empty() => out.import(old, value),
            None => {
                let args: Vec<_> = old[value].args.iter().map(|&arg| copy(out, old, arg)).collect();
                out.flags = old[value].flags;
                out.emit(old[value].op, old.ty(value), &args)
            }
        }
    }
    let mut out = Simplifier::new(old.declaration());
    let result = copy(&mut out, old, old[old.body].exit.values[0]);
    out.finish(Exit::returning(&[result]))
}

fn scalar(ty: Type) -> Scalar {
    ty.scalar().unwrap_or(Scalar::I64)
}

/// `None` where the result is left open: by `undef`, a division by zero, or a broken promise of finite values.
fn compute(function: &Function, value: Value, inputs: &[Lanes]) -> Option<Lanes> {
    let node = &function[value];
    let args: Vec<Lanes> = node.args.iter().map(|&arg| compute(function, arg, inputs)).collect::<Option<_>>()?;
    let operands: Vec<_> =
        node.args.iter().zip(&args).map(|(&arg, bits)| (scalar(function.ty(arg)), &bits[..])).collect();
    let is_infinite = |&(scalar, lanes): &(Scalar, &[u64])| {
        scalar.is_float() && lanes.iter().any(|&lane| !scalar.float(lane).is_finite())
    };
    match node.op {
        _ if node.flags.contains(Flags::FINITE) && operands.iter().any(is_infinite) => None,
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem if args[1].contains(&0) => None,
        // Where a product may be fused with a sum, it is.
        Op::FAdd | Op::FSub
            if node.flags.contains(Flags::FAST)
                && let Some(side) = node.args.iter().position(|&arg| function[arg].op == Op::FMul) =>
        {
            let factors = function[node.args[side]].args.iter().map(|&arg| compute(function, arg, inputs));
            let (mut terms, lane) =
                (factors.chain([Some(args[1 - side].clone())]).collect::<Option<Vec<_>>>()?, scalar(node.ty));
            if node.op == Op::FSub {
                terms[2 - 2 * side].iter_mut().for_each(|bits| *bits ^= lane.sign_bit());
            }
            evaluate(Op::Fma, node.ty, &terms.iter().map(|term| (lane, &term[..])).collect::<Vec<_>>())
        }
        Op::Param(_) => Some(inputs[function.params().iter().position(|&param| param == value)?].clone()),
        Op::Const(_) | Op::ConstVector(_) => {
            (0..node.ty.lanes()).map(|i| function.constant_lane(value, i.into())).collect()
        }
        Op::PtrAdd => evaluate(Op::IAdd, Type::I64, &operands),
        Op::PtrToInt | Op::IntToPtr | Op::SpaceCast => Some(args[0].clone()),
        op => evaluate(op, node.ty, &operands),
    }
}

fn agree(scalar: Scalar, flags: Flags, a: u64, b: u64) -> bool {
    let (x, y) = (scalar.float(a), scalar.float(b));
    let is_close = flags.contains(Flags::FAST) && (x == y || (x - y).abs() <= x.abs() * 1e-6 + 1e-44);
    a == b || scalar.is_float() && (x.is_nan() && y.is_nan() || is_close)
}

#[test]
fn both_sides_of_every_rule_agree() {
    let (mut random, module) = (Random(1), Module::default());
    for &pattern in PATTERNS {
        let text = pattern.split(" if ").next().unwrap().replace(['\n', ' '], "").replace("width(t)", "width");
        let text = text.split(")if").next().unwrap().replace('(', " ( ").replace(')', " ) ").replace(',', " ") + " )";
        let words: Vec<&str> = text.split_whitespace().collect();
        let mut applications = 0;
        for attempt in 0..200_000 {
            let Some(old) = instantiate(&words, &mut random) else { continue };
            APPLIED.with_borrow_mut(HashSet::clear);
            let new = simplify(&old);
            verify_function(&module, &new).unwrap();
            let result = |function: &Function| function[function.body].exit.values[0];
            for _ in 0..16 {
                let input = |&param: &Value| {
                    (0..old.ty(param).lanes()).map(|_| random.awkward(scalar(old.ty(param)))).collect()
                };
                let inputs: Vec<Lanes> = old.params().iter().map(input).collect();
                let Some(expected) = compute(&old, result(&old), &inputs) else { continue };
                let actual = compute(&new, result(&new), &inputs).expect("a defined result stays defined");
                assert!(
                    expected.iter().zip(&actual).all(|(&a, &b)| agree(
                        scalar(old.result),
                        old[result(&old)].flags,
                        a,
                        b
                    )),
                    "{pattern} gives {actual:x?} for {expected:x?} on {inputs:x?}\n{}{}",
                    text::print_function(&module, &old),
                    text::print_function(&module, &new),
                );
            }
            applications += usize::from(APPLIED.with_borrow(|applied| applied.contains(pattern)));
            if applications == 60 || applications > 3 && attempt > 2000 {
                break;
            }
        }
        assert!(applications > 0, "{pattern} never applies");
    }
}
