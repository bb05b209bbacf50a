//! Rewrites the nodes that this version of GLSL cannot spell, or could spell better.
//!
//! ```text
//! %x = extract.0 %v                       %xy = swizzle %v, <0 1>
//! %y = extract.1 %v                =>     %c = construct %xy, %z
//! %c = construct %x, %y, %z
//! ```
//!
//! A node keeps its value and gets new operands, so nothing else has to change. What falls out of use is never written.

use cruller_ir::fold::fold;
use cruller_ir::{Class, Exit, Function, Name, Node, Op, Region, Replacements, Scalar, Type, Types, Value, Values};
use smallvec::SmallVec;

use crate::dialect::Dialect;

/// A vector and one of its lanes, or a whole scalar or vector.
type Piece = (Value, Option<u32>);

pub fn legalize(function: &mut Function, types: &Types, dialect: Dialect) {
    let (mut regions, mut folded) = (Vec::new(), Replacements::default());
    function.walk_regions(function.body, &mut |region| regions.push(region));
    for region in regions {
        let old = std::mem::take(&mut function[region].nodes);
        function[region].nodes.reserve(old.len());
        for value in old {
            // Compilers refuse a constant index that is out of range, so the writer must be able to see one.
            let Node { op, ty, ref args, .. } = function[value];
            let args: Values = args.iter().map(|&arg| folded.get(arg)).collect();
            if let Some(constant) = fold(function, op, ty, &args) {
                folded.set(value, constant);
                continue;
            }
            function[value].args = args;
            Rewriter { function, types, dialect, region, value }.rewrite();
            if !matches!(function[value].op, Op::Result(_)) {
                function[region].nodes.push(value);
            }
        }
    }
    folded.apply(function);
}

struct Rewriter<'a> {
    function: &'a mut Function,
    types: &'a Types,
    dialect: Dialect,
    region: Region,
    value: Value,
}

impl Rewriter<'_> {
    fn rewrite(&mut self) {
        let (function, dialect) = (&*self.function, self.dialect);
        let Node { op, ty, ref args, .. } = function[self.value];
        let Some(from) = args.first().map(|&first| function.ty(first)) else { return };
        match op {
            Op::Construct if ty.is_vector() => {
                let piece = |&part: &Value| match function[part] {
                    Node { op: Op::Extract(lane), ref args, .. } if function.ty(args[0]).is_vector() => {
                        (args[0], Some(lane))
                    }
                    _ => (part, None),
                };
                self.assemble(&args.iter().map(piece).collect::<SmallVec<[Piece; 4]>>());
            }
            Op::Insert(index) if ty.is_vector() => {
                let piece = |lane: u32| if lane == index { (args[1], None) } else { (args[0], Some(lane)) };
                self.assemble(&(0..ty.lanes().into()).map(piece).collect::<SmallVec<[Piece; 4]>>());
            }
            Op::Shuffle => {
                let split = u32::from(from.lanes());
                let piece = |lane: usize| {
                    let picked = function.constant_lane(args[2], lane)? as u32;
                    let (source, lane) = if picked < split { (args[0], picked) } else { (args[1], picked - split) };
                    Some((source, Some(lane).filter(|_| function.ty(source).is_vector())))
                };
                let pieces: Option<SmallVec<[Piece; 4]>> = (0..ty.lanes().into()).map(piece).collect();
                pieces.inspect(|pieces| self.assemble(pieces));
            }
            Op::Xor if ty.is_bool() => self.function[self.value].op = Op::INe,
            Op::And | Op::Or if ty.is_bool() && ty.is_vector() => self.split_lanes(),
            Op::Select if from.is_vector() && !(dialect.has_integer_mix || dialect.is_modern && ty.is_float()) => {
                self.split_lanes();
            }
            Op::Select if dialect.copies_by_part(self.types, ty) => self.branch(),
            Op::SMin | Op::SMax | Op::IAbs if !dialect.is_modern => self.compare_and_pick(),
            Op::SExt if from.is_bool() => {
                let one = self.emit(Op::ZExt, ty, &[args[0]]);
                self.redefine(Op::INeg, &[one]);
            }
            _ if op.signature().is_some() => self.match_signedness(from),
            _ => {}
        }
    }

    /// Adds a node before the one being rewritten, with its flags.
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let node = Node { op, ty, args: args.into(), name: Name::NONE, ..self.function[self.value] };
        let value = self.function.nodes.push(node);
        Rewriter { function: self.function, value, ..*self }.rewrite();
        self.function[self.region].nodes.push(value);
        value
    }

    fn redefine(&mut self, op: Op, args: &[Value]) {
        let node = &mut self.function[self.value];
        (node.op, node.args) = (op, args.into());
    }

    fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let ty = self.function.ty(vector).with_lanes(1);
        match self.function.constant_lane(vector, lane as usize) {
            Some(bits) => self.function.constant(ty, bits),
            None if self.function[vector].op == Op::Undef => self.function.undef(ty),
            None if self.function[vector].op == Op::Splat => self.function[vector].args[0],
            None => self.emit(Op::Extract(lane), ty, &[vector]),
        }
    }

    /// Builds the vector from as few swizzles as will do.
    fn assemble(&mut self, pieces: &[Piece]) {
        let pieces: SmallVec<[Piece; 4]> = pieces.iter().map(|&piece| self.unswizzled(piece)).collect();
        let mut parts = Values::new();
        for run in pieces.chunk_by(|a, b| a.0 == b.0 && a.1.is_some() && b.1.is_some()) {
            let (source, ty) = (run[0].0, self.function.ty(run[0].0));
            let lanes: SmallVec<[u64; 4]> = run.iter().filter_map(|piece| piece.1).map(u64::from).collect();
            if lanes.is_empty() || lanes.iter().copied().eq(0..ty.lanes().into()) {
                parts.push(source);
            } else if lanes.len() == 1 || self.is_constant(source) {
                parts.extend(lanes.iter().map(|&lane| self.lane(source, lane as u32)));
            } else {
                let args = [source, self.function.constant_vector(Scalar::I32, &lanes)];
                if run.len() == pieces.len() {
                    return self.redefine(Op::Swizzle, &args);
                }
                parts.push(self.emit(Op::Swizzle, ty.with_lanes(lanes.len() as u8), &args));
            }
        }
        self.redefine(Op::Construct, &parts);
    }

    fn unswizzled(&self, (source, lane): Piece) -> Piece {
        let node = &self.function[source];
        let is_swizzle = node.op == Op::Swizzle && self.function.ty(node.args[0]).is_vector();
        let inner =
            lane.filter(|_| is_swizzle).and_then(|lane| self.function.constant_lane(node.args[1], lane as usize));
        inner.map_or((source, lane), |inner| (node.args[0], Some(inner as u32)))
    }

    fn is_constant(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Const(_) | Op::ConstVector(_) | Op::Undef)
    }

    fn split_lanes(&mut self) {
        let Node { op, ty, args, .. } = self.function[self.value].clone();
        let apply = |lane: u8| {
            let lanes: Values = args.iter().map(|&arg| self.lane(arg, lane.into())).collect();
            self.emit(op, ty.with_lanes(1), &lanes)
        };
        let lanes: Values = (0..ty.lanes()).map(apply).collect();
        self.redefine(Op::Construct, &lanes);
    }

    /// Makes a select the result of an `if`.
    fn branch(&mut self) {
        let (label, args) = (self.function.add_label(), self.function[self.value].args.clone());
        for &picked in &args[1..] {
            let arm = self.function.add_region(&[]);
            self.function[arm].exit = Exit::yielding(&[picked]);
            self.function[label].regions.push(arm);
        }
        self.function[label].results.push(self.value);
        self.emit(Op::If(label), Type::Void, &args[..1]);
        self.redefine(Op::Result(label), &[]);
    }

    fn compare_and_pick(&mut self) {
        let Node { op, ty, args, .. } = self.function[self.value].clone();
        let (a, b) = (args[0], args.get(1).copied().unwrap_or_else(|| self.emit(Op::INeg, ty, &args)));
        let is_less = self.emit(Op::SLt, ty.with_scalar(Scalar::Bool), &[a, b]);
        self.redefine(Op::Select, &if op == Op::SMin { [is_less, a, b] } else { [is_less, b, a] });
        self.rewrite();
    }

    /// An op says how it reads integers, but GLSL goes by their type.
    fn match_signedness(&mut self, from: Type) {
        use Op::*;
        let Node { op, ty, .. } = self.function[self.value];
        let reads_signed = match op {
            UDiv | URem | UMin | UMax | ULt | ULe | LShr | UToF | ZExt => Some(false),
            _ if op == SExt || op.signature().is_some_and(|rule| rule.class == Class::Signed) => Some(true),
            _ => None,
        };
        let operand = reads_signed.map_or(from, |is_signed| with_sign(from, is_signed));
        let result = match op {
            FToS | PopCount => with_sign(ty, true),
            FToU => with_sign(ty, false),
            _ if ty == from => operand,
            _ => ty,
        };
        if (operand, result) == (from, ty) {
            return;
        }
        let args = self.function[self.value].args.clone();
        let cast = |arg: Value| if operand == from { arg } else { self.emit(Bitcast, operand, &[arg]) };
        let args: Values = args.into_iter().map(cast).collect();
        if result == ty {
            return self.redefine(op, &args);
        }
        let computed = self.emit(op, result, &args);
        self.redefine(Bitcast, &[computed]);
    }
}

/// Other types than integers stay as they are.
fn with_sign(ty: Type, is_signed: bool) -> Type {
    ty.scalar().map_or(ty, |scalar| ty.with_scalar(scalar.with_sign(is_signed)))
}
