//! Reads, writes and queries of textures and images.

use cruller_ir::shader::{ImageShape, Intrinsic, Opaque, Operand, Read, Stage, TextureOp};
use cruller_ir::{Node, Op, Scope, Type, Value};
use cruller_spirv_tables::{IMAGE_OPERANDS, Kind, image_atomic_to_spirv, read_to_spirv};
use spirv::{Capability, ImageOperands, Op as S, StorageClass};

use crate::body::Body;
use crate::sections::{Id, Ids};

impl Body<'_, '_> {
    fn shape(&self, handle: Value) -> Option<ImageShape> {
        if let Type::Opaque(opaque) = self.function.ty(handle) { opaque.shape() } else { None }
    }

    /// A texture or an image, without the sampler that it may have.
    fn image(&mut self, handle: Value) -> Id {
        match (self.function[handle].op, self.function.ty(handle)) {
            (Op::Intrinsic(Intrinsic::Combine), _) => self.id(self.function[handle].args[0]),
            (_, Type::Opaque(Opaque::Combined(shape))) => {
                let (ty, combined) = (self.ty(Type::Opaque(Opaque::Texture(shape))), self.id(handle));
                let image = self.emit_once(S::Image, ty, &[combined]);
                self.inherit_nonuniformity(image, handle)
            }
            _ => self.id(handle),
        }
    }

    pub(super) fn texture(&mut self, texture: TextureOp, node: &Node) -> Id {
        let Some(shape) = self.shape(node.args[0]) else { return self.writer.refuse("such texture read") };
        let operand = |body: &mut Self, operand| texture.position(operand).map(|index| body.id(node.args[index]));
        let (packed, mut coordinate) = (self.function.ty(node.args[1]), self.id(node.args[1]));
        let compares = shape.is_shadow() && texture.read != Read::Fetch;
        let last = match operand(self, Operand::Compare) {
            None if compares => {
                let lane = shape.coordinates().max(2);
                Some(self.emit(S::CompositeExtract, packed.with_lanes(1), &[coordinate, lane.into()]))
            }
            None if texture.read == Read::Gather => {
                operand(self, Operand::Component).or_else(|| Some(self.writer.word(0)))
            }
            reference => reference,
        };
        if texture.read == Read::Project && packed.lanes() > shape.axes() + 1 {
            // SPIR-V has the divisor right after the axes.
            let lanes = (0..shape.axes()).chain([packed.lanes() - 1]).map(u32::from);
            let operands: Ids = [coordinate, coordinate].into_iter().chain(lanes).collect();
            coordinate = self.emit(S::VectorShuffle, packed.with_lanes(shape.axes() + 1), &operands);
        }

        // Only fragments have derivatives; other stages read the first level.
        let is_fragment = self.writer.shader.is_some_and(|shader| shader.stage == Stage::Fragment);
        let first_level = (texture.has_implicit_lod() && !is_fragment).then(|| self.writer.filled(Type::F32, 0));
        let (mut mask, mut optional) = (ImageOperands::NONE, Ids::new());
        for (which, bit) in IMAGE_OPERANDS {
            let Some(id) = operand(self, which).or(first_level.filter(|_| which == Operand::Lod)) else { continue };
            if which == Operand::Offset && self.writer.constants.contains(&id) != (bit == ImageOperands::CONST_OFFSET) {
                continue;
            }
            mask |= bit;
            optional.push(id);
        }
        if mask.intersects(ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS) {
            self.writer.out.require(Capability::ImageGatherExtended);
        }
        let is_explicit = mask.intersects(ImageOperands::LOD | ImageOperands::GRAD);
        let Some(op) = read_to_spirv((texture.read, compares, is_explicit)) else {
            return self.writer.refuse(format_args!("`texture.{texture}`"));
        };
        let source = if texture.read == Read::Fetch { self.image(node.args[0]) } else { self.id(node.args[0]) };
        let mask = (!mask.is_empty()).then_some(mask.bits());
        let operands: Ids = [source, coordinate].into_iter().chain(last).chain(mask).chain(optional).collect();
        if compares && texture.read != Read::Gather && node.ty.is_vector() {
            // `shadow2D` and its like give a luminance.
            let (depth, one) =
                (self.emit(op, Type::F32, &operands), self.writer.filled(Type::F32, 1f32.to_bits().into()));
            return self.emit(S::CompositeConstruct, node.ty, &[depth, depth, depth, one]);
        }
        self.emit(op, node.ty, &operands)
    }

    /// Writes a function of GLSL, if it is one of these.
    pub(super) fn image_function(&mut self, intrinsic: Intrinsic, node: &Node) -> Option<Id> {
        let (&handle, rest) = node.args.split_first()?;
        if intrinsic == Intrinsic::SubpassLoad {
            let origin = self.writer.filled(Type::I32.with_lanes(2), 0);
            let operands = self.texel_operands(handle, &[origin], rest.first().copied());
            return Some(self.emit(S::ImageRead, node.ty, &operands));
        }
        let shape = self.shape(handle)?;
        let query = match intrinsic {
            Intrinsic::TextureSize if shape.has_levels() => S::ImageQuerySizeLod,
            Intrinsic::TextureSize | Intrinsic::ImageSize => S::ImageQuerySize,
            Intrinsic::TextureQueryLevels => S::ImageQueryLevels,
            Intrinsic::TextureSamples | Intrinsic::ImageSamples => S::ImageQuerySamples,
            Intrinsic::TextureQueryLod => S::ImageQueryLod,
            _ => return self.texel_access(intrinsic, shape, node),
        };
        self.writer.out.require(Capability::ImageQuery);
        let mut operands = self.all(rest);
        operands.insert(0, if query == S::ImageQueryLod { self.id(handle) } else { self.image(handle) });
        Some(self.emit(query, node.ty, &operands))
    }

    fn texel_operands(&mut self, image: Value, middle: &[Id], sample: Option<Value>) -> Ids {
        let sample = sample.map(|sample| [ImageOperands::SAMPLE.bits(), self.id(sample)]);
        [self.id(image)].into_iter().chain(middle.iter().copied()).chain(sample.into_iter().flatten()).collect()
    }

    fn texel_access(&mut self, intrinsic: Intrinsic, shape: ImageShape, node: &Node) -> Option<Id> {
        let (image, coordinate) = (node.args[0], self.id(*node.args.get(1)?));
        let sample = node.args.get(2).copied().filter(|_| shape.is_multisampled());
        let values = &node.args[2 + usize::from(sample.is_some())..];
        if let Some(op) = Kind::look_up(node.ty.scalar(), |kind| image_atomic_to_spirv((intrinsic, kind))) {
            let sample = sample.map(|sample| self.id(sample)).unwrap_or_else(|| self.writer.word(0));
            let (operands, texel) = ([self.pointer(image).0, coordinate, sample], self.ty(node.ty));
            let ty = self.writer.pointer(StorageClass::Image, texel);
            let pointer = self.emit_as(S::ImageTexelPointer.into(), ty, &operands);
            self.inherit_nonuniformity(pointer, image);
            return Some(self.relaxed(op, node.ty, (pointer, Scope::Device), values));
        }
        if !self.has_format(image) {
            self.writer.out.require(match intrinsic {
                Intrinsic::ImageLoad => Capability::StorageImageReadWithoutFormat,
                _ => Capability::StorageImageWriteWithoutFormat,
            });
        }
        let middle: Ids = [coordinate].into_iter().chain(self.all(values)).collect();
        let operands = self.texel_operands(image, &middle, sample);
        Some(match intrinsic {
            Intrinsic::ImageLoad => self.emit(S::ImageRead, node.ty, &operands),
            _ => self.effect(S::ImageWrite, &operands),
        })
    }
}
