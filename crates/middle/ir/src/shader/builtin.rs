//! Built-in variables.
//!
//! A built-in is a global or a block member whose name starts with `gl_`, which GLSL reserves. `gl_Position` and its
//! neighbours are globals of their own, unless they are members of `gl_in`, `gl_out` or a redeclared `gl_PerVertex`.
//! A limit such as `gl_MaxSamples` is a uniform whose initial value serves where the real one cannot be asked for.

use crate::keywords;

pub fn is_built_in(name: &str) -> bool {
    name.starts_with("gl_")
}

keywords! {
    /// The built-in variables that mean something outside GLSL. The compatibility profile's are known by name alone.
    pub enum BuiltIn {
        Position = "gl_Position",
        PointSize = "gl_PointSize",
        ClipDistance = "gl_ClipDistance",
        CullDistance = "gl_CullDistance",
        VertexId = "gl_VertexID",
        InstanceId = "gl_InstanceID",
        VertexIndex = "gl_VertexIndex",
        InstanceIndex = "gl_InstanceIndex",
        BaseVertex = "gl_BaseVertex",
        BaseInstance = "gl_BaseInstance",
        DrawId = "gl_DrawID",
        ViewIndex = "gl_ViewIndex",
        DeviceIndex = "gl_DeviceIndex",
        PrimitiveId = "gl_PrimitiveID",
        PrimitiveIdIn = "gl_PrimitiveIDIn",
        InvocationId = "gl_InvocationID",
        Layer = "gl_Layer",
        ViewportIndex = "gl_ViewportIndex",
        TessLevelOuter = "gl_TessLevelOuter",
        TessLevelInner = "gl_TessLevelInner",
        TessCoord = "gl_TessCoord",
        PatchVertices = "gl_PatchVerticesIn",
        FragCoord = "gl_FragCoord",
        PointCoord = "gl_PointCoord",
        FrontFacing = "gl_FrontFacing",
        SampleId = "gl_SampleID",
        SamplePosition = "gl_SamplePosition",
        SampleMask = "gl_SampleMask",
        SampleMaskIn = "gl_SampleMaskIn",
        FragDepth = "gl_FragDepth",
        FragColor = "gl_FragColor",
        FragData = "gl_FragData",
        HelperInvocation = "gl_HelperInvocation",
        NumWorkGroups = "gl_NumWorkGroups",
        WorkGroupSize = "gl_WorkGroupSize",
        WorkGroupId = "gl_WorkGroupID",
        LocalInvocationId = "gl_LocalInvocationID",
        GlobalInvocationId = "gl_GlobalInvocationID",
        LocalInvocationIndex = "gl_LocalInvocationIndex",
        NumSubgroups = "gl_NumSubgroups",
        SubgroupId = "gl_SubgroupID",
        SubgroupSize = "gl_SubgroupSize",
        SubgroupInvocationId = "gl_SubgroupInvocationID",
        SubgroupEqMask = "gl_SubgroupEqMask",
        SubgroupGeMask = "gl_SubgroupGeMask",
        SubgroupGtMask = "gl_SubgroupGtMask",
        SubgroupLeMask = "gl_SubgroupLeMask",
        SubgroupLtMask = "gl_SubgroupLtMask",
    }
}

impl BuiltIn {
    /// The built-in of this name, which may end as an extension spells it (`gl_DrawIDARB`).
    pub fn of(name: &str) -> Option<Self> {
        if !is_built_in(name) {
            return None;
        }
        Self::from_name(["ARB", "EXT", "OES"].iter().find_map(|vendor| name.strip_suffix(vendor)).unwrap_or(name))
    }
}
