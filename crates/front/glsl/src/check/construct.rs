//! Constructors and initialiser lists (GLSL 4.60, sections 5.4 and 4.1.11).

use cruller_ir::shader::{ImageShape, ImageTraits, Intrinsic, Opaque};
use cruller_ir::{Op, Scalar, Type};
use cruller_syntax::Span;

use super::{Checked, Checker};
use crate::language::feature::{GLSL_120, VULKAN, since};
use crate::tree::{ExprId, Exprs};
use crate::types::{Holds, scalar_of};

impl Checker<'_> {
    pub fn construct(&mut self, ty: Type, args: &[ExprId], span: Span) -> Checked<ExprId> {
        ensure!(self, !args.is_empty(), span, "a constructor needs arguments");
        let scalar = match ty {
            Type::Number(scalar, _) | Type::Matrix { scalar, .. } => scalar,
            Type::Array(_) | Type::Struct(_) => return self.aggregate(ty, args, span),
            Type::Opaque(Opaque::Combined(shape)) if self.language.has(VULKAN) => {
                return self.combine(shape, args, span);
            }
            _ => bail!(self, span, "`{}` has no constructor", self.spell(ty)),
        };
        let (wanted, mut given) = (self.program.types.components(ty), 0);
        for &arg in args {
            let (from, at) = (self.ty(arg), self.span(arg));
            ensure!(
                self,
                scalar_of(from).is_some(),
                at,
                "`{}` cannot be made from `{}`",
                self.spell(ty),
                self.spell(from)
            );
            ensure!(self, given < wanted, at, "`{}` has no room for this argument", self.spell(ty));
            given += self.program.types.components(from);
            if let (Type::Matrix { .. }, Type::Matrix { .. }) = (ty, from) {
                ensure!(self, args.len() == 1, at, "a matrix that makes a matrix must be the only argument");
                self.require(since(120, 100), at, "making a matrix from a matrix")?;
                return self.resize_matrix(ty, arg, scalar, span);
            }
        }
        if given == 1 {
            let value = self.convert(args[0], scalar)?;
            let value = self.snapshot(value)?;
            return if let Type::Number(_, lanes) = ty {
                self.splat(value, lanes)
            } else {
                self.diagonal(ty, &[], value)
            };
        }
        ensure!(self, given >= wanted, span, "`{}` needs {wanted} components, but has only {given}", self.spell(ty));
        self.regroup(ty, scalar, args, span)
    }

    /// Deals the components of `args` out to a scalar, a vector or the columns of a matrix.
    fn regroup(&mut self, ty: Type, scalar: Scalar, args: &[ExprId], span: Span) -> Checked<ExprId> {
        let mut sources = Exprs::new();
        for &arg in args {
            if matches!(self.ty(arg), Type::Matrix { .. }) {
                sources.extend(self.parts(arg)?)
            } else {
                sources.push(arg)
            }
        }
        let (count, rows) = if let Type::Matrix { columns, rows, .. } = ty { (columns, rows) } else { (1, ty.lanes()) };
        let (mut source, mut used, mut columns) = (0, 0, Exprs::new());
        for _ in 0..count {
            let (mut pieces, mut filled) = (Exprs::new(), 0);
            while filled < rows {
                let lanes = self.ty(sources[source]).lanes();
                let taken = (lanes - used).min(rows - filled);
                let piece = self.lanes(sources[source], &[0, 1, 2, 3][used.into()..][..taken.into()], span)?;
                pieces.push(self.convert(piece, scalar)?);
                (filled, used) = (filled + taken, (used + taken) % lanes);
                source += usize::from(used == 0);
            }
            columns.push(self.join(Type::Number(scalar, rows), &pieces, span)?);
        }
        self.join(ty, &columns, span)
    }

    fn join(&mut self, ty: Type, pieces: &[ExprId], span: Span) -> Checked<ExprId> {
        if let &[only] = pieces { self.snapshot(only) } else { self.op(Op::Construct, ty, pieces, span) }
    }

    fn resize_matrix(&mut self, ty: Type, matrix: ExprId, scalar: Scalar, span: Span) -> Checked<ExprId> {
        let matrix = self.convert(matrix, scalar)?;
        if self.ty(matrix) == ty {
            return self.snapshot(matrix);
        }
        let (columns, one) = (self.parts(matrix)?, self.number(scalar.into(), 1, span));
        self.diagonal(ty, &columns, one)
    }

    /// A matrix that has `corner` at its upper left, and beyond that `value` on its diagonal.
    fn diagonal(&mut self, ty: Type, corner: &[ExprId], value: ExprId) -> Checked<ExprId> {
        let (column_type, span) = (self.program.types.part(ty, 0), self.span(value));
        let (rows, zero) = (column_type.lanes(), self.number(self.ty(value), 0, span));
        let mut columns = Exprs::new();
        for column in 0..self.program.types.ir.part_count(ty).unwrap_or(0) as u8 {
            let given = corner.get(usize::from(column)).copied();
            let kept = given.map_or(0, |given| self.ty(given).lanes().min(rows));
            let mut pieces = Exprs::new();
            pieces.extend(given.map(|given| self.lanes(given, &[0, 1, 2, 3][..kept.into()], span)).transpose()?);
            pieces.extend((kept..rows).map(|row| if row == column { value } else { zero }));
            columns.push(self.join(column_type, &pieces, span)?);
        }
        self.op(Op::Construct, ty, &columns, span)
    }

    /// Vulkan's `sampler2D(texture, sampler)`.
    fn combine(&mut self, shape: ImageShape, args: &[ExprId], span: Span) -> Checked<ExprId> {
        let texture = Type::Opaque(Opaque::Texture(ImageShape { traits: shape.traits - ImageTraits::SHADOW, ..shape }));
        let suits = matches!(*args, [first, second]
            if self.ty(first) == texture && matches!(self.ty(second), Type::Opaque(Opaque::Sampler { .. })));
        ensure!(self, suits, span, "this constructor takes a `{}` and a `sampler`", self.spell(texture));
        self.op(Op::Intrinsic(Intrinsic::Combine), Type::Opaque(Opaque::Combined(shape)), args, span)
    }

    /// The type that the item at `index` of an initialiser list for `ty` must have.
    pub fn listed_part(&mut self, ty: Type, index: usize, span: Span) -> Checked<Type> {
        let types = &self.program.types;
        let has_room = types.is_unsized(ty) || types.ir.part_count(ty).is_some_and(|count| index < count as usize);
        ensure!(self, has_room, span, "`{}` has no room for this item", self.spell(ty));
        Ok(self.program.types.part(ty, index as u32))
    }

    /// A value of `ty` from one item for each of its parts. The items give any lengths that `ty` leaves open.
    pub fn aggregate(&mut self, mut ty: Type, items: &[ExprId], span: Span) -> Checked<ExprId> {
        if let Some(array) = self.program.types.as_array(ty) {
            self.require(GLSL_120, span, "constructing an array")?;
            ensure!(self, array.formula.is_none(), span, "an array of specialised length has no constructor");
            let element = self.complete(array.element, self.ty(items[0]));
            ty = self.program.types.ir.array(element, array.length.or(Some(items.len() as u32)));
        }
        let holds_opaque = self.program.types.holds(ty, Holds::OPAQUE);
        ensure!(self, !holds_opaque, span, "`{}` holds a handle, so it has no constructor", self.spell(ty));
        let count = self.program.types.ir.part_count(ty).unwrap_or(1) as usize;
        ensure!(self, count == items.len(), span, "`{}` has {count} parts, not {}", self.spell(ty), items.len());

        let coerce = |(&item, index)| self.coerce(item, self.program.types.part(ty, index), "this part");
        let parts = items.iter().zip(0..).map(coerce).collect::<Checked<Exprs>>()?;
        self.op(Op::Construct, ty, &parts, span)
    }
}
