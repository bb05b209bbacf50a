//! A function under construction: its named values, and the operands of its instructions.

use std::borrow::Cow;

use cruller_ir::{Builder, Flags, Function, Op, Scalar, Type, Value, Values};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::arithmetic::{BINARY, CASTS};
use crate::reader::Reader;
use crate::tokens::{Cursor, Kind, unescape};
use crate::types::Ty;

/// What may stand between an opcode and its operands.
const MODIFIERS: [&str; 19] = [
    "nsw", "nuw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", "fast", "nnan", "ninf", "nsz", "arcp",
    "contract", "afn", "reassoc", "volatile", "atomic", "weak",
];

const NAMED_CONSTANTS: [&str; 7] = ["true", "false", "null", "zeroinitializer", "undef", "poison", "splat"];

/// A number or a pointer.
#[derive(Clone)]
pub struct Operand {
    pub ty: Ty,
    pub value: Value,
}

pub struct Body<'r, 'a, 'l> {
    pub reader: &'r mut Reader<'a, 'l>,
    pub b: Builder,
    /// The leaves of each value.
    locals: FxHashMap<Cow<'a, str>, Values>,
}

fn starts_expression(word: &str) -> bool {
    word == "getelementptr" || CASTS.contains(&word) || BINARY.iter().any(|row| row.0 == word)
}

/// Steps over an argument's attributes.
pub fn skip_to_value(text: &mut Cursor) {
    loop {
        let word = text.peek().word();
        let is_attribute = word == "(" || word.starts_with(|it: char| it.is_ascii_lowercase());
        if !is_attribute || word == "c" || NAMED_CONSTANTS.contains(&word) || starts_expression(word) {
            return;
        }
        text.eat("align");
        text.skip();
    }
}

/// The items of a constant array or struct.
pub fn constant_parts<'a>(ty: &Ty, text: &mut Cursor<'a>) -> Result<Vec<Cursor<'a>>> {
    let inside = match text.peek().word() {
        "<" => text.group("<", ">")?.group("{", "}")?,
        "{" => text.group("{", "}")?,
        _ => text.group("[", "]")?,
    };
    let parts: Vec<Cursor> = inside.items().collect();
    if parts.len() as u64 != ty.part_count() {
        refuse!("the constant must have {} parts", ty.part_count());
    }
    Ok(parts)
}

/// The bits of a number. In hexadecimal, a `float` is written as the `double` of the same value.
fn literal(scalar: Scalar, word: &str) -> Option<u64> {
    if !scalar.is_float() {
        return word.parse::<i128>().ok().map(|value| value as u64);
    }
    match (word.strip_prefix("0xH"), word.strip_prefix("0x")) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok().filter(|_| scalar == Scalar::F16),
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok().map(|bits| match f64::from_bits(bits) {
            // Converting would make a signalling NaN quiet.
            nan if nan.is_nan() && scalar == Scalar::F32 => (bits >> 63 << 31) | (bits >> 29 & 0x7fff_ffff),
            value => scalar.float_bits(value),
        }),
        _ => word.parse().ok().map(|value| scalar.float_bits(value)),
    }
}

impl<'r, 'a, 'l> Body<'r, 'a, 'l> {
    pub fn new(reader: &'r mut Reader<'a, 'l>, function: Function) -> Self {
        Self { reader, b: Builder::new(function), locals: FxHashMap::default() }
    }

    pub fn define(&mut self, name: Cow<'a, str>, leaves: Values) -> Result<()> {
        if self.locals.contains_key(&name) {
            refuse!("`%{name}` is defined twice");
        }
        self.reader.count_parts(leaves.len())?;
        self.locals.insert(name, leaves);
        Ok(())
    }

    /// Steps over the words after an opcode, and gives the flags that they stand for.
    pub fn modifiers(text: &mut Cursor) -> Flags {
        let (mut flags, mut has_no_nan) = (Flags::empty(), false);
        while MODIFIERS.contains(&text.peek().word()) {
            match text.take().text {
                "fast" => flags |= Flags::FAST | Flags::FINITE,
                "nnan" => has_no_nan = true,
                "ninf" if has_no_nan => flags |= Flags::FINITE,
                "volatile" => flags |= Flags::VOLATILE,
                _ => {}
            }
        }
        flags
    }

    /// A type and a value of it.
    pub fn typed(&mut self, text: &mut Cursor<'a>) -> Result<(Ty, Values)> {
        let ty = self.reader.ty(text)?;
        skip_to_value(text);
        self.leaves(&ty, text).map(|leaves| (ty, leaves))
    }

    /// A type and a value of it, which is a number or a pointer.
    pub fn operand(&mut self, text: &mut Cursor<'a>) -> Result<Operand> {
        let ty = self.reader.ty(text)?;
        skip_to_value(text);
        Ok(Operand { value: self.value(&ty, text)?, ty })
    }

    /// An operand after a comma.
    pub fn next_operand(&mut self, text: &mut Cursor<'a>) -> Result<Operand> {
        text.expect(",")?;
        self.operand(text)
    }

    /// A value of any type.
    pub fn leaves(&mut self, ty: &Ty, text: &mut Cursor<'a>) -> Result<Values> {
        if !matches!(ty, Ty::Aggregate(_)) {
            return Ok([self.value(ty, text)?].into_iter().collect());
        }
        let (types, mut leaves) = (ty.leaf_types()?, Values::new());
        self.reader.count_parts(types.len())?;
        match text.peek().word() {
            _ if text.peek().kind == Kind::Local => leaves = self.local(text.take().text)?.into(),
            "zeroinitializer" | "undef" | "poison" => {
                text.take();
                leaves.extend(types.iter().map(|&ty| self.b.constant(ty, 0)));
            }
            "c" => {
                text.take();
                leaves.extend(unescape(text.take().text).iter().map(|&byte| self.b.constant(Type::I8, byte.into())));
            }
            _ => {
                self.reader.enter()?;
                for mut part in constant_parts(ty, text)? {
                    leaves.extend(self.typed(&mut part)?.1);
                }
                self.reader.leave();
            }
        }
        self.check_types(&leaves, &types).map(|()| leaves)
    }

    pub fn check_types(&self, values: &[Value], types: &[Type]) -> Result<()> {
        if !values.iter().map(|&value| self.b.ty(value)).eq(types.iter().copied()) {
            refuse!("a value does not have the type that is needed here");
        }
        Ok(())
    }

    fn local(&self, name: &str) -> Result<&[Value]> {
        Ok(self.locals.get(name).ok_or_else(|| format!("`%{name}` is not defined before this use"))?)
    }

    /// A number or pointer of this type.
    pub fn value(&mut self, ty: &Ty, text: &mut Cursor<'a>) -> Result<Value> {
        let (ir, mut start) = (ty.ir()?, *text);
        let token = text.take();
        self.reader.enter()?;
        let value = match token.word() {
            _ if ir == Type::Void => refuse!("a value cannot be `void`"),
            _ if token.kind == Kind::Local => match *self.local(token.text)? {
                [value] => value,
                _ => refuse!("`%{}` is not a number or a pointer", token.text),
            },
            _ if token.kind == Kind::Global => self.address(token.text)?,
            "undef" | "poison" if !ty.is_odd() => self.b.undef(ir),
            "false" | "null" | "zeroinitializer" | "undef" | "poison" => self.b.constant(ir, 0),
            "true" => self.b.constant(Type::BOOL, 1),
            "splat" => {
                let lane = self.operand(&mut text.group("(", ")")?)?.value;
                self.constant_vector(ir, &vec![lane; ir.lanes().into()])?
            }
            "<" => {
                let lanes = start.group("<", ">")?.items().map(|mut lane| Ok(self.operand(&mut lane)?.value));
                let lanes = lanes.collect::<Result<Values>>()?;
                *text = start;
                self.constant_vector(ir, &lanes)?
            }
            word if starts_expression(word) => {
                Self::modifiers(text);
                let mut inside = text.group("(", ")")?;
                self.computation(word, &mut inside)?
            }
            word if let Some(bits) = ir.scalar().and_then(|scalar| literal(scalar, word)) => {
                self.b.constant(ir, bits & u64::MAX >> (64 - ty.bits()))
            }
            _ => return Err(start.unexpected("a value")),
        };
        self.reader.leave();
        self.check_types(&[value], &[ir]).map(|()| value)
    }

    fn constant_vector(&mut self, ty: Type, lanes: &[Value]) -> Result<Value> {
        self.check_types(lanes, &vec![ty.with_lanes(1); ty.lanes().into()])?;
        let bits = |&lane: &Value| if self.b[lane].op == Op::Undef { Some(0) } else { self.b.as_constant(lane) };
        Ok(match (ty.scalar(), lanes.iter().map(bits).collect::<Option<Vec<u64>>>()) {
            (Some(scalar), Some(bits)) => self.b.constant_vector(scalar, &bits),
            _ => self.vector(lanes),
        })
    }

    /// Reads an instruction that neither jumps nor is a phi.
    pub fn instruction(&mut self, opcode: &str, text: &mut Cursor<'a>) -> Result<Values> {
        let is_atomic = text.has("atomic");
        self.b.flags = Self::modifiers(text);
        match opcode {
            "tail" | "musttail" | "notail" => text.expect("call").and_then(|()| self.instruction("call", text)),
            "call" => self.call(*text),
            "load" => self.load(text, is_atomic),
            "store" => self.store(text, is_atomic).map(|()| Values::new()),
            "fence" => self.fence(*text).map(|()| Values::new()),
            "cmpxchg" => self.compare_exchange(text),
            "select" => self.select(text),
            "freeze" => Ok(self.typed(text)?.1),
            "extractvalue" | "insertvalue" => self.member(text, opcode == "insertvalue"),
            _ => Ok([self.computation(opcode, text)?].into_iter().collect()),
        }
    }

    /// Reads an instruction or constant expression that gives one number or pointer.
    fn computation(&mut self, opcode: &str, text: &mut Cursor<'a>) -> Result<Value> {
        match opcode {
            _ if let Some(&(_, op)) = BINARY.iter().find(|row| row.0 == opcode) => {
                let (ty, args) = self.pair(text)?;
                self.lanewise(op, &ty, &args)
            }
            _ if CASTS.contains(&opcode) => self.cast(opcode, text),
            "fneg" => self.operand(text).and_then(|it| self.lanewise(Op::FNeg, &it.ty, &[it.value])),
            "frem" => self.remainder(text),
            "icmp" => self.compare_integers(text),
            "fcmp" => self.compare_floats(text),
            "alloca" => self.alloca(text),
            "getelementptr" => self.element_pointer(text),
            "atomicrmw" => self.atomic_update(text),
            "extractelement" | "insertelement" => self.element(text, opcode == "insertelement"),
            "shufflevector" => self.shuffle(text),
            _ => refuse!("the instruction `{opcode}` is not supported"),
        }
    }
}
