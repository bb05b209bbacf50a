//! GLSL's built-in functions.

use cruller_ir::shader::Intrinsic::{self, *};
use cruller_ir::{Flags, Node, Type};
use cruller_spirv_tables::{Kind, Opcode, intrinsic_to_spirv, pair_to_spirv};
use spirv::{Capability, Op as S};

use crate::body::Body;
use crate::sections::Id;

impl Body<'_, '_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, node: &Node) -> Id {
        let ty = |index: usize| node.args.get(index).map_or(Type::Void, |&arg| self.function.ty(arg));
        let (first, second) = (ty(0), ty(1));
        let opcode = match intrinsic {
            Discard => {
                self.terminate(S::Kill, &[]);
                return 0;
            }
            ArrayLength => return self.length(node.args[0], node.ty),
            NonUniform => return self.id(node.args[0]),
            CallSubroutine => return self.writer.refuse("subroutines"),
            Dot if !first.is_vector() => Some(S::FMul.into()),
            MatrixProduct if first.is_vector() => Some(S::VectorTimesMatrix.into()),
            MatrixProduct if second.is_vector() => Some(S::MatrixTimesVector.into()),
            MatrixProduct => Some(S::MatrixTimesMatrix.into()),
            _ => Kind::look_up(self.writer.module.types.scalar_of(first), |kind| intrinsic_to_spirv((intrinsic, kind))),
        };
        let Some(opcode) = opcode else {
            return (pair_to_spirv(intrinsic).map(|opcode| self.with_out_parameters(opcode, node)))
                .or_else(|| self.synchronization(intrinsic, node))
                .or_else(|| self.image_function(intrinsic, node))
                .unwrap_or_else(|| self.writer.refuse(format_args!("`{intrinsic}`")));
        };
        match intrinsic {
            DFdxFine | DFdyFine | FwidthFine | DFdxCoarse | DFdyCoarse | FwidthCoarse => {
                self.writer.out.require(Capability::DerivativeControl);
            }
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.writer.out.require(Capability::InterpolationFunction);
            }
            Demote | IsHelper => self.writer.out.require(Capability::DemoteToHelperInvocation),
            EmitStreamVertex | EndStreamPrimitive => self.writer.out.require(Capability::GeometryStreams),
            AnyInvocation | AllInvocations | AllInvocationsEqual => {
                self.writer.out.require(Capability::SubgroupVoteKHR)
            }
            _ => {}
        }
        let operands = self.args(node);
        match (opcode, node.ty) {
            (Opcode::Core(op), Type::Void) => self.effect(op, &operands),
            _ => self.emit(opcode, node.ty, &operands),
        }
    }

    /// The first member is the result, and the second goes to the reference. A wide product has two references
    /// instead, with the high half first.
    fn with_out_parameters(&mut self, opcode: Opcode, node: &Node) -> Id {
        let (function, types) = (self.function, &self.writer.module.types);
        let (inputs, outputs) =
            node.args.split_at(node.args.partition_point(|&arg| function.ty(arg).scalar().is_some()));
        let members = [function.ty(inputs[0]), types.pointee(function.ty(outputs[0])).unwrap_or_default()];
        let inputs = self.all(inputs);
        let pair = self.pair(opcode, members, &inputs);
        let [first, second] = [0, 1].map(|index| self.emit(S::CompositeExtract, members[index], &[pair, index as u32]));
        for (&output, value) in outputs.iter().zip([second, first]) {
            self.store(output, value, Flags::empty());
        }
        first
    }
}
