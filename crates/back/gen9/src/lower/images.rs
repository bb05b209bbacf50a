//! Images and samplers, as indices into their tables.

use cruller_gen9_isa::layout::{Binding, FieldKind, Sampler};
use cruller_ir::kernel::{ArgumentKind, ImageField, sampler};
use cruller_ir::{Op, Space, Type, Value, Values};

use super::Lowering;
use crate::Result;
use crate::interface::Input;

impl Lowering<'_> {
    pub(super) fn image_op(&mut self, value: Value) -> Result<Value> {
        let node = &self.old[value];
        let argument = self.roots.root(node.args[0]).and_then(|root| self.argument_index(root));
        let bound =
            argument.and_then(|argument| Some((argument, self.interface.binding(Binding::Argument(argument))?)));
        let (argument, index) = bound.ok_or("chooses between images at run time")?;
        let kind = self.arguments[usize::from(argument)].kind;
        let mut args = Values::from_slice(&[self.input(Input::Image(index, kind), Type::Ptr(Space::Constant))]);
        match node.op {
            Op::Image(field) => return self.image_field(argument, kind, field),
            Op::TexelSample(_) => {
                let (index, snaps) = self.sampler(node.args[1])?;
                args.push(self.dword(index.into()));
                for (axis, &coordinate) in node.args[2..].iter().enumerate() {
                    let coordinate = self.one(coordinate);
                    args.push(if axis < kind.image_dimensions() {
                        self.snapped(coordinate, snaps)
                    } else {
                        coordinate
                    });
                }
            }
            _ => args.extend(self.all(&node.args[1..])),
        }
        Ok(self.verbatim(node.op, node.ty, &args))
    }

    fn image_field(&mut self, argument: u16, kind: ArgumentKind, field: ImageField) -> Result<Value> {
        let field = match field {
            ImageField::Width => FieldKind::ImageWidth,
            ImageField::Height => FieldKind::ImageHeight,
            ImageField::Depth if kind.is_layered_image() => FieldKind::ImageLayers,
            ImageField::Depth => FieldKind::ImageDepth,
            ImageField::Order => FieldKind::ImageOrder,
            ImageField::DataType => FieldKind::ImageDataType,
            _ => return Err("reaches an image's texels through a pointer".into()),
        };
        Ok(self.field(field, Some(argument), 0))
    }

    /// Its index, and whether it needs coordinates snapped.
    fn sampler(&mut self, value: Value) -> Result<(u8, Value)> {
        let (sampler, snaps) = match (self.old.as_constant(value), self.argument_index(value)) {
            (Some(bits), _) => {
                let snaps = bits as u32 & (sampler::ADDRESS_BITS | sampler::FILTER_LINEAR) == sampler::ADDRESS_CLAMP;
                (Sampler::Constant(bits as u32), self.out.constant(Type::BOOL, snaps.into()))
            }
            (_, Some(index)) => {
                let (field, zero) = (self.field(FieldKind::SamplerNeedsSnap, Some(index), 0), self.dword(0));
                (Sampler::Argument(index), self.out.compare(Op::INe, field, zero))
            }
            _ => return Err("chooses between samplers at run time".into()),
        };
        Ok((self.interface.sampler(sampler)?, snaps))
    }

    /// The sampler would round a coordinate just below zero into the image.
    fn snapped(&mut self, coordinate: Value, snaps: Value) -> Value {
        let [zero, outside] = [0.0, -1.0].map(|value| self.out.float(Type::F32, value));
        let is_negative = self.out.compare(Op::FLt, coordinate, zero);
        let moves = self.out.binary(Op::And, is_negative, snaps);
        self.out.select(moves, outside, coordinate)
    }
}
