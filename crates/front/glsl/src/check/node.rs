//! Makes the nodes of expressions, and works out the value, precision and depth of each from its operands.

use cruller_ir::shader::{Intrinsic, Qualifier};
use cruller_ir::{Op, Properties, Space, Type, fold};
use cruller_syntax::Span;
use smallvec::SmallVec;

use super::{Checked, Checker};
use crate::limits;
use crate::tree::{Certainty, Constant, Expr, ExprId, Exprs, Kind, Precision};
use crate::types::scalar_of;

impl Checker<'_> {
    pub(super) fn ty(&self, expr: ExprId) -> Type {
        self.program[expr].ty
    }

    pub(super) fn span(&self, expr: ExprId) -> Span {
        self.program[expr].span
    }

    /// A node without operands.
    pub(super) fn leaf(&mut self, kind: Kind, ty: Type, constant: Option<Constant>, span: Span) -> ExprId {
        let (args, precision) = (Exprs::new(), Precision::None);
        self.program.exprs.push(Expr { kind, ty, args, span, precision, constant, depth: 0, is_harmless: true })
    }

    pub fn literal(&mut self, ty: Type, scalars: &[u64], span: Span) -> ExprId {
        let constant = Constant { start: self.program.scalars.len() as u32, certainty: Certainty::Fixed };
        self.program.scalars.extend_from_slice(scalars);
        self.leaf(Kind::Literal, ty, Some(constant), span)
    }

    /// A scalar or vector with a small whole number in every lane.
    pub(super) fn number(&mut self, ty: Type, value: u32, span: Span) -> ExprId {
        let bits =
            ty.scalar().filter(|scalar| scalar.is_float()).map_or(value.into(), |it| it.float_bits(value.into()));
        self.literal(ty, &[bits; 4][..ty.lanes().into()], span)
    }

    pub(super) fn op(&mut self, op: Op, ty: Type, args: &[ExprId], span: Span) -> Checked<ExprId> {
        self.add(Kind::Op(op), ty, args, span)
    }

    /// An op that takes its operands in the reverse of the order in which they are written and evaluated.
    pub(super) fn reversed_op(&mut self, op: Op, ty: Type, written: &[ExprId], span: Span) -> Checked<ExprId> {
        let result = self.op(op, ty, &written.iter().rev().copied().collect::<Exprs>(), span)?;
        if written.iter().all(|&arg| self.program[arg].is_harmless) { Ok(result) } else { self.after(written, result) }
    }

    /// Evaluates `steps` and then gives `result`.
    pub(super) fn after(&mut self, steps: &[ExprId], result: ExprId) -> Checked<ExprId> {
        let args: Exprs = steps.iter().copied().chain([result]).collect();
        self.add(Kind::Sequence, self.ty(result), &args, self.span(result))
    }

    /// The value of an expression, which is read once and cannot be assigned to.
    pub(super) fn snapshot(&mut self, expr: ExprId) -> Checked<ExprId> {
        if self.program[expr].kind.is_place() { self.after(&[], expr) } else { Ok(expr) }
    }

    pub(super) fn add(&mut self, kind: Kind, ty: Type, args: &[ExprId], span: Span) -> Checked<ExprId> {
        let places = usize::from(matches!(kind, Kind::Part | Kind::Swizzle(_) | Kind::Address | Kind::Assign));
        args[places..].iter().try_for_each(|&arg| self.check_readable(arg))?;

        let (mut depth, mut is_harmless, mut certainty) = (0, true, Some(Certainty::Fixed));
        for &arg in args {
            let arg = &self.program[arg];
            depth = depth.max(arg.depth + 1);
            is_harmless &= arg.is_harmless;
            certainty = certainty.zip(arg.constant).map(|(all, constant)| all.max(constant.certainty));
        }
        if depth > limits::EXPRESSION_DEPTH {
            let message = format!("this expression is deeper than the limit of {}", limits::EXPRESSION_DEPTH);
            return Err(self.give_up(span, message));
        }
        let constant = certainty.and_then(|certainty| Some(Constant { start: self.fold(kind, ty, args)?, certainty }));
        if self.program.scalars.len() > limits::CONSTANT_COMPONENTS {
            let message = format!("the constants are over the limit of {} scalars", limits::CONSTANT_COMPONENTS);
            return Err(self.give_up(span, message));
        }
        is_harmless &= match kind {
            Kind::Part => self.program[args[1]].constant.is_some(),
            Kind::Op(op) => op.is_pure() && !matches!(op, Op::Texture(_)),
            Kind::Call(_) | Kind::Assign | Kind::Conditional => false,
            _ => true,
        };
        let precision = if self.language.is_es() { self.precision_of(kind, args) } else { Precision::None };
        let is_harmless = is_harmless || constant.is_some();
        let expr = self.program.exprs.push(Expr {
            kind,
            ty,
            args: args.into(),
            span,
            precision,
            constant,
            depth,
            is_harmless,
        });
        if !self.marks.exprs.is_empty() {
            self.spread_marks(expr);
        }
        Ok(expr)
    }

    /// Refuses an expression that is only good for being written to, indexed or measured.
    pub(super) fn check_readable(&mut self, expr: ExprId) -> Checked<()> {
        let Expr { ty, span, .. } = self.program[expr];
        ensure!(self, !self.program.types.is_unsized(ty), span, "this array has no length yet, so it must be indexed");
        if self.has_write_only && self.space_of(expr) == Some(Space::Global) {
            ensure!(self, !self.program.is_qualified(expr, Qualifier::WriteOnly), span, "this is `writeonly`");
        }
        Ok(())
    }

    /// Where the value of a node with constant operands starts among the scalars.
    fn fold(&mut self, kind: Kind, ty: Type, args: &[ExprId]) -> Option<u32> {
        let program = &mut self.program;
        let start_of = |arg: ExprId| program[arg].constant.map(|constant| constant.start);
        let lanes: SmallVec<[u64; 16]> = match kind {
            Kind::Part => {
                let (whole, index) = (program[args[0]].ty, u32::try_from(program.integer(args[1])?).ok()?);
                (index < program.types.ir.part_count(whole)?).then_some(())?;
                return Some(start_of(args[0])? + program.types.components_before(whole, index) as u32);
            }
            Kind::Sequence => return start_of(*args.last()?),
            Kind::Conditional => return start_of(args[if program.scalars_of(args[0])? == [0] { 2 } else { 1 }]),
            Kind::Swizzle(lanes) => {
                let vector = program.scalars_of(args[0])?;
                lanes[..ty.lanes().into()].iter().map(|&lane| vector[usize::from(lane)]).collect()
            }
            Kind::Op(Op::Construct) => {
                let first = program.scalars.len();
                for &arg in args {
                    let start = program[arg].constant?.start as usize;
                    program.scalars.extend_from_within(start..start + program.types.components(program[arg].ty));
                    (program.scalars.len() <= limits::CONSTANT_COMPONENTS).then_some(())?;
                }
                return Some(first as u32);
            }
            // The derivative of a constant is a constant expression.
            Kind::Op(op @ Op::Intrinsic(_)) if op.is(Properties::DERIVATIVES) => {
                smallvec::smallvec![0; ty.lanes().into()]
            }
            Kind::Op(Op::Intrinsic(intrinsic)) => {
                let typed = |&arg: &ExprId| Some((program[arg].ty, program.scalars_of(arg)?));
                intrinsic.evaluate(ty, &args.iter().map(typed).collect::<Option<SmallVec<[_; 4]>>>()?)?
            }
            Kind::Op(op) => {
                let typed = |&arg: &ExprId| Some((scalar_of(program[arg].ty)?, program.scalars_of(arg)?));
                fold::evaluate(op, ty, &args.iter().map(typed).collect::<Option<SmallVec<[_; 4]>>>()?)?[..].into()
            }
            _ => return None,
        };
        program.scalars.extend_from_slice(&lanes);
        Some((program.scalars.len() - lanes.len()) as u32)
    }

    /// GLSL ES 3.20, section 4.7.3: an operation is as precise as its most precise operand.
    fn precision_of(&mut self, kind: Kind, args: &[ExprId]) -> Precision {
        use Intrinsic::*;
        let given = |&arg: &ExprId| if self.ty(arg).is_bool() { Precision::None } else { self.program[arg].precision };
        let precision = match kind {
            Kind::Call(function) => return Precision::of(&self.program.functions[function].signature.qualifiers),
            Kind::Op(Op::Texture(_) | Op::Intrinsic(ImageLoad | SubpassLoad)) => return given(&args[0]),
            Kind::Part | Kind::Swizzle(_) | Kind::Address => return given(&args[0]),
            Kind::Sequence => return args.last().map_or(Precision::None, given),
            Kind::Assign => given(&args[0]),
            Kind::Op(Op::Bitcast) if self.ty(args[0]).is_float() => Precision::High,
            Kind::Op(Op::Atomic(_)) => Precision::High,
            Kind::Op(Op::Intrinsic(intrinsic)) if is_always_highp(intrinsic) => Precision::High,
            _ => args.iter().map(given).max().unwrap_or_default(),
        };
        args.iter().for_each(|&arg| self.hand_down(arg, precision));
        precision
    }

    /// Gives a precision to an operation whose operands have none.
    pub(super) fn hand_down(&mut self, expr: ExprId, precision: Precision) {
        let node = &mut self.program.exprs[expr];
        let is_open = node.precision == Precision::None && node.constant.is_none() && !node.ty.is_bool();
        if is_open && precision != Precision::None {
            node.precision = precision;
            node.args.clone().into_iter().for_each(|arg| self.hand_down(arg, precision));
        }
    }
}

fn is_always_highp(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Ldexp | Frexp | BitfieldReverse | ArrayLength | TextureSize | ImageSize)
        || (PackUnorm2x16..=UnpackHalf2x16).contains(&intrinsic)
        || (UaddCarry..=ImulExtended).contains(&intrinsic)
        || (ImageAtomicAdd..=AtomicCounterCompSwap).contains(&intrinsic)
}
