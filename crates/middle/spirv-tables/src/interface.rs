//! What a module says about its entry points and variables.

use cruller_ir::Space;
use cruller_ir::kernel::Query;
use cruller_ir::shader::{BuiltIn, Dimension, Mode, Qualifier, Stage};
use spirv::{BuiltIn as B, Decoration, Dim, ExecutionMode, ExecutionModel, StorageClass};

table! {
    /// The execution model of a stage.
    stage_to_spirv, stage_from_spirv: Stage => ExecutionModel {
        (Stage::Vertex) => (ExecutionModel::Vertex),
        (Stage::TessControl) => (ExecutionModel::TessellationControl),
        (Stage::TessEvaluation) => (ExecutionModel::TessellationEvaluation),
        (Stage::Geometry) => (ExecutionModel::Geometry),
        (Stage::Fragment) => (ExecutionModel::Fragment),
        (Stage::Compute) => (ExecutionModel::GLCompute),
    }
}

table! {
    /// The execution mode for a word of `layout(...) in;` or `out;`, with the same number if it has one.
    mode_to_spirv, mode_from_spirv: Mode => ExecutionMode {
        (Mode::Points) => (ExecutionMode::InputPoints),
        (Mode::Lines) => (ExecutionMode::InputLines),
        (Mode::LinesAdjacency) => (ExecutionMode::InputLinesAdjacency),
        (Mode::Triangles) => (ExecutionMode::Triangles),
        (Mode::TrianglesAdjacency) => (ExecutionMode::InputTrianglesAdjacency),
        (Mode::Quads) => (ExecutionMode::Quads),
        (Mode::Isolines) => (ExecutionMode::Isolines),
        (Mode::EqualSpacing) => (ExecutionMode::SpacingEqual),
        (Mode::FractionalEvenSpacing) => (ExecutionMode::SpacingFractionalEven),
        (Mode::FractionalOddSpacing) => (ExecutionMode::SpacingFractionalOdd),
        (Mode::Cw) => (ExecutionMode::VertexOrderCw),
        (Mode::Ccw) => (ExecutionMode::VertexOrderCcw),
        (Mode::PointMode) => (ExecutionMode::PointMode),
        (Mode::EarlyFragmentTests) => (ExecutionMode::EarlyFragmentTests),
        (Mode::PostDepthCoverage) => (ExecutionMode::PostDepthCoverage),
        (Mode::Invocations) => (ExecutionMode::Invocations),
        (Mode::OutputPoints) => (ExecutionMode::OutputPoints),
        (Mode::LineStrip) => (ExecutionMode::OutputLineStrip),
        (Mode::TriangleStrip) => (ExecutionMode::OutputTriangleStrip),
        (Mode::Vertices) => (ExecutionMode::OutputVertices),
        (Mode::MaxVertices) => (ExecutionMode::OutputVertices),
    }
}

table! {
    /// The execution mode for a qualifier of `gl_FragCoord` or `gl_FragDepth`.
    fragment_mode_to_spirv, fragment_mode_from_spirv: Qualifier => ExecutionMode {
        (Qualifier::OriginUpperLeft) => (ExecutionMode::OriginUpperLeft),
        (Qualifier::PixelCenterInteger) => (ExecutionMode::PixelCenterInteger),
        (Qualifier::DepthGreater) => (ExecutionMode::DepthGreater),
        (Qualifier::DepthLess) => (ExecutionMode::DepthLess),
        (Qualifier::DepthUnchanged) => (ExecutionMode::DepthUnchanged),
    }
}

table! {
    /// The decoration for a qualifier, with the same number if it has one.
    qualifier_to_spirv, qualifier_from_spirv: Qualifier => Decoration {
        (Qualifier::Location) => (Decoration::Location),
        (Qualifier::Component) => (Decoration::Component),
        (Qualifier::Index) => (Decoration::Index),
        (Qualifier::Set) => (Decoration::DescriptorSet),
        (Qualifier::Binding) => (Decoration::Binding),
        (Qualifier::InputAttachmentIndex) => (Decoration::InputAttachmentIndex),
        (Qualifier::ConstantId) => (Decoration::SpecId),
        (Qualifier::Stream) => (Decoration::Stream),
        (Qualifier::XfbBuffer) => (Decoration::XfbBuffer),
        (Qualifier::XfbStride) => (Decoration::XfbStride),
        (Qualifier::XfbOffset) => (Decoration::Offset),
        (Qualifier::Invariant) => (Decoration::Invariant),
        (Qualifier::Flat) => (Decoration::Flat),
        (Qualifier::NoPerspective) => (Decoration::NoPerspective),
        (Qualifier::Centroid) => (Decoration::Centroid),
        (Qualifier::Sample) => (Decoration::Sample),
        (Qualifier::Patch) => (Decoration::Patch),
        (Qualifier::Coherent) => (Decoration::Coherent),
        (Qualifier::Volatile) => (Decoration::Volatile),
        (Qualifier::Restrict) => (Decoration::Restrict),
        (Qualifier::ReadOnly) => (Decoration::NonWritable),
        (Qualifier::WriteOnly) => (Decoration::NonReadable),
        (Qualifier::MediumP) => (Decoration::RelaxedPrecision),
        (Qualifier::LowP) => (Decoration::RelaxedPrecision),
    }
}

table! {
    /// A shader's built-in variable.
    built_in_to_spirv, built_in_from_spirv: BuiltIn => B {
        (BuiltIn::Position) => (B::Position),
        (BuiltIn::PointSize) => (B::PointSize),
        (BuiltIn::ClipDistance) => (B::ClipDistance),
        (BuiltIn::CullDistance) => (B::CullDistance),
        (BuiltIn::VertexId) => (B::VertexId),
        (BuiltIn::InstanceId) => (B::InstanceId),
        (BuiltIn::VertexIndex) => (B::VertexIndex),
        (BuiltIn::InstanceIndex) => (B::InstanceIndex),
        (BuiltIn::BaseVertex) => (B::BaseVertex),
        (BuiltIn::BaseInstance) => (B::BaseInstance),
        (BuiltIn::DrawId) => (B::DrawIndex),
        (BuiltIn::ViewIndex) => (B::ViewIndex),
        (BuiltIn::DeviceIndex) => (B::DeviceIndex),
        (BuiltIn::PrimitiveId) => (B::PrimitiveId),
        (BuiltIn::PrimitiveIdIn) => (B::PrimitiveId),
        (BuiltIn::InvocationId) => (B::InvocationId),
        (BuiltIn::Layer) => (B::Layer),
        (BuiltIn::ViewportIndex) => (B::ViewportIndex),
        (BuiltIn::TessLevelOuter) => (B::TessLevelOuter),
        (BuiltIn::TessLevelInner) => (B::TessLevelInner),
        (BuiltIn::TessCoord) => (B::TessCoord),
        (BuiltIn::PatchVertices) => (B::PatchVertices),
        (BuiltIn::FragCoord) => (B::FragCoord),
        (BuiltIn::PointCoord) => (B::PointCoord),
        (BuiltIn::FrontFacing) => (B::FrontFacing),
        (BuiltIn::SampleId) => (B::SampleId),
        (BuiltIn::SamplePosition) => (B::SamplePosition),
        (BuiltIn::SampleMask) => (B::SampleMask),
        (BuiltIn::SampleMaskIn) => (B::SampleMask),
        (BuiltIn::FragDepth) => (B::FragDepth),
        (BuiltIn::HelperInvocation) => (B::HelperInvocation),
        (BuiltIn::NumWorkGroups) => (B::NumWorkgroups),
        (BuiltIn::WorkGroupSize) => (B::WorkgroupSize),
        (BuiltIn::WorkGroupId) => (B::WorkgroupId),
        (BuiltIn::LocalInvocationId) => (B::LocalInvocationId),
        (BuiltIn::GlobalInvocationId) => (B::GlobalInvocationId),
        (BuiltIn::LocalInvocationIndex) => (B::LocalInvocationIndex),
        (BuiltIn::NumSubgroups) => (B::NumSubgroups),
        (BuiltIn::SubgroupId) => (B::SubgroupId),
        (BuiltIn::SubgroupSize) => (B::SubgroupSize),
        (BuiltIn::SubgroupInvocationId) => (B::SubgroupLocalInvocationId),
        (BuiltIn::SubgroupEqMask) => (B::SubgroupEqMask),
        (BuiltIn::SubgroupGeMask) => (B::SubgroupGeMask),
        (BuiltIn::SubgroupGtMask) => (B::SubgroupGtMask),
        (BuiltIn::SubgroupLeMask) => (B::SubgroupLeMask),
        (BuiltIn::SubgroupLtMask) => (B::SubgroupLtMask),
    }
}

table! {
    /// The shape of an image.
    dimension_to_spirv, dimension_from_spirv: Dimension => Dim {
        (Dimension::One) => (Dim::Dim1D),
        (Dimension::Two) => (Dim::Dim2D),
        (Dimension::Three) => (Dim::Dim3D),
        (Dimension::Cube) => (Dim::DimCube),
        (Dimension::Rect) => (Dim::DimRect),
        (Dimension::Buffer) => (Dim::DimBuffer),
    }
}

table! {
    /// The built-in variable that answers a kernel's query.
    query_to_spirv, query_from_spirv: Query => B {
        (Query::GlobalId) => (B::GlobalInvocationId),
        (Query::LocalId) => (B::LocalInvocationId),
        (Query::GroupId) => (B::WorkgroupId),
        (Query::GlobalSize) => (B::GlobalSize),
        (Query::LocalSize) => (B::WorkgroupSize),
        (Query::EnqueuedLocalSize) => (B::EnqueuedWorkgroupSize),
        (Query::GroupCount) => (B::NumWorkgroups),
        (Query::GlobalOffset) => (B::GlobalOffset),
        (Query::Dimensions) => (B::WorkDim),
        (Query::MaxSubgroupSize) => (B::SubgroupMaxSize),
    }
}

table! {
    /// The storage class of a kernel's pointer.
    space_to_spirv, space_from_spirv: Space => StorageClass {
        (Space::Private) => (StorageClass::Function),
        (Space::Local) => (StorageClass::Workgroup),
        (Space::Global) => (StorageClass::CrossWorkgroup),
        (Space::Constant) => (StorageClass::UniformConstant),
        (Space::Generic) => (StorageClass::Generic),
    }
}
