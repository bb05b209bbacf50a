//! What built-in functions ask of their arguments beyond their types.

use std::ops::RangeInclusive;

use cruller_ir::shader::{Intrinsic, Operand, Qualifier, QualifierKind, Read, Stage, TextureOp};
use cruller_ir::{Op, Properties, Scope, Space, Type, Yields};
use cruller_syntax::Span;

use super::{Checked, Checker};
use crate::builtin::variables::{STREAMS, limit};
use crate::builtin::{Meaning, Overload, Passing};
use crate::language::any_of;
use crate::language::feature::{DESKTOP, desktop};
use crate::tree::{Certainty, ExprId, Exprs, Kind};

impl Checker<'_> {
    pub(super) fn call_built_in(&mut self, overload: &Overload, written: &[ExprId], span: Span) -> Checked<ExprId> {
        let mut args = Exprs::from_slice(written);
        for (param, arg) in overload.params.iter().zip(&mut args) {
            match param.passing {
                Passing::Constant => *arg = self.constant_argument(*arg)?,
                Passing::Memory => self.check_atomic_place(*arg)?,
                Passing::Interpolant => self.check_interpolant(*arg)?,
                _ => {}
            }
        }
        let ty = overload.result;
        let call = self.pass(overload, &args, |checker, passed| match overload.meaning {
            Meaning::Op(op) => {
                checker.check_op(op, &args, span)?;
                checker.apply(op, ty, passed, span)
            }
            Meaning::Reversed(op) => checker.reversed_op(op, ty, passed, span),
            Meaning::ColumnProducts => checker.componentwise(Op::FMul, ty, passed, span),
            Meaning::Zero | Meaning::Function(_) => {
                let zero = checker.number(ty, 0, span);
                checker.after(passed, zero)
            }
        })?;
        // GLSL 1.10 allows no calls in constant expressions.
        if self.language.version == 110 || matches!(overload.meaning, Meaning::Zero) {
            self.program.exprs[call].constant = None;
        }
        Ok(call)
    }

    fn apply(&mut self, op: Op, ty: Type, args: &[ExprId], span: Span) -> Checked<ExprId> {
        // An interpolant that is a swizzle is interpolated whole.
        if let Some(address) =
            args.first().map(|&first| &self.program[first]).filter(|first| first.kind == Kind::Address)
            && let Some(lanes) = self.program.swizzle(address.args[0]).map(<[u8]>::to_vec)
        {
            let vector = self.program[address.args[0]].args[0];
            let whole = self.op(op, self.ty(vector), args, span)?;
            return self.lanes(whole, &lanes, span);
        }
        match (op, op.signature(), ty.scalar()) {
            // `bitCount` gives an `int` for a `uint` too.
            (Op::PopCount, _, Some(scalar)) => {
                let count = self.op(op, self.ty(args[0]), args, span)?;
                self.convert(count, scalar)
            }
            (_, Some(signature), _) if signature.yields == Yields::Same => self.componentwise(op, ty, args, span),
            (Op::Intrinsic(intrinsic), ..) if intrinsic.is_componentwise() => self.componentwise(op, ty, args, span),
            _ => self.op(op, ty, args, span),
        }
    }

    fn constant_argument(&mut self, arg: ExprId) -> Checked<ExprId> {
        let (ty, span) = (self.ty(arg), self.span(arg));
        let Some(mut constant) = self.program[arg].constant else {
            bail!(self, span, "this argument must be a constant expression")
        };
        if constant.certainty == Certainty::Application {
            return Ok(arg);
        }
        constant.certainty = Certainty::Fixed;
        Ok(self.leaf(Kind::Literal, ty, Some(constant), span))
    }

    fn check_atomic_place(&mut self, place: ExprId) -> Checked<()> {
        let is_memory = matches!(self.space_of(place), Some(Space::Global | Space::Local));
        ensure!(self, is_memory, self.span(place), "an atomic function works only on `buffer` and `shared` variables");
        self.check_writable(place)
    }

    fn check_interpolant(&mut self, place: ExprId) -> Checked<()> {
        let span = self.span(place);
        ensure!(self, self.space_of(place) == Some(Space::Input), span, "only an input can be interpolated");
        let program = &self.program;
        let is_swizzle = match program[place].args[..] {
            [whole, index] => program[whole].ty.is_vector() && program[index].constant.is_some(),
            _ => program.swizzle(place).is_some(),
        };
        let members = program.path(place).filter(|&part| program.member(part).is_some()).count();
        let is_member = members > usize::from(program.is_qualified(place, Qualifier::Block));
        if is_swizzle {
            self.require(desktop(440), span, "interpolating a swizzle")?;
        }
        if is_member {
            self.require(DESKTOP, span, "interpolating a member of a structure")?;
        }
        Ok(())
    }

    fn check_op(&mut self, op: Op, args: &[ExprId], span: Span) -> Checked<()> {
        use Intrinsic::*;
        match op {
            Op::Texture(texture) => self.check_texture_operands(texture, args),
            Op::Barrier(Scope::Workgroup) if self.language.stage == Stage::TessControl => {
                let is_allowed = self.is_in_main_before_any_return() && !self.is_in_control_flow;
                ensure!(
                    self,
                    is_allowed,
                    span,
                    "here `barrier` must be in `main`, outside any control flow and before any `return`"
                );
                Ok(())
            }
            Op::Intrinsic(EmitStreamVertex | EndStreamPrimitive) => {
                self.check_range(args[0], 0..=i64::from(STREAMS) - 1, "a stream")
            }
            Op::Intrinsic(it) if it == ImageLoad || (ImageStore..=ImageAtomicCompSwap).contains(&it) => {
                self.check_image(it, args[0])
            }
            Op::Intrinsic(it) if (SubgroupClusteredAdd..=SubgroupClusteredXor).contains(&it) => {
                let is_power = self.program.integer(args[1]).is_some_and(|size| size.cast_unsigned().is_power_of_two());
                ensure!(self, is_power, self.span(args[1]), "a cluster's size must be a power of two");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn check_texture_operands(&mut self, texture: TextureOp, args: &[ExprId]) -> Checked<()> {
        if let Some(index) = texture.position(Operand::Component) {
            self.check_range(args[index], 0..=3, "the component to gather")?;
        }
        if let Some(index) = texture.position(Operand::Offset).filter(|_| texture.read != Read::Gather) {
            let [least, most] =
                ["MinProgramTexelOffset", "MaxProgramTexelOffset"].map(|name| limit(name).cast_signed().into());
            self.check_range(args[index], least..=most, "a texel offset")?;
        }
        Ok(())
    }

    /// Checks each lane of a constant `int` or `ivec`.
    fn check_range(&mut self, arg: ExprId, range: RangeInclusive<i64>, what: &str) -> Checked<()> {
        let fits = self.program.fixed(arg).unwrap_or(&[]).iter().all(|&bits| range.contains(&(bits as i32).into()));
        ensure!(self, fits, self.span(arg), "{what} must be from {} to {}", range.start(), range.end());
        Ok(())
    }

    fn check_image(&mut self, intrinsic: Intrinsic, image: ExprId) -> Checked<()> {
        let (reads, writes) = (intrinsic != Intrinsic::ImageStore, intrinsic.properties().contains(Properties::WRITES));
        let span = self.span(image);
        for (is_needed, obstacle) in [(reads, Qualifier::WriteOnly), (writes, Qualifier::ReadOnly)] {
            let is_barred = is_needed && self.program.is_qualified(image, obstacle);
            ensure!(self, !is_barred, span, "`{intrinsic}` cannot take a `{obstacle}` image");
        }
        let Some(uniform) = self.program.root(image).map(|id| &self.program[id]).filter(|it| it.is_global) else {
            return Ok(());
        };
        match uniform.qualifiers.of_kind(QualifierKind::Format) {
            Some(Qualifier::R32f | Qualifier::R32i | Qualifier::R32ui) => {}
            Some(_) => {
                ensure!(self, !(reads && writes), span, "`{intrinsic}` needs the format `r32i`, `r32ui` or `r32f`")
            }
            None => {
                let is_free = self.language.enables(any_of!(EXT_shader_image_load_formatted))
                    || self.program.types.innermost(uniform.ty) != self.ty(image);
                ensure!(self, !reads || is_free, span, "`{intrinsic}` needs an image that has a format");
            }
        }
        Ok(())
    }
}
