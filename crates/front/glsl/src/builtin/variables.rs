//! The built-in variables, structures and limits. A shader declares each when it first names it.

use crate::language::feature::*;
use crate::language::{NEVER, Stages, any_of};

const NONE: Stages = Stages::empty();
const V: Stages = Stages::VERTEX;
const C: Stages = Stages::CONTROL;
const E: Stages = Stages::EVALUATION;
const G: Stages = Stages::GEOMETRY;
const F: Stages = Stages::FRAGMENT;
const COMPUTE_STAGE: Stages = Stages::COMPUTE;
const VEG: Stages = V.union(E).union(G);
const CE: Stages = C.union(E);

/// Variables of one type that exist under the same conditions.
pub struct Variables {
    pub feature: Feature,
    /// The stages that read them.
    pub inputs: Stages,
    /// The stages that write them. Variables that are neither inputs nor outputs are uniforms.
    pub outputs: Stages,
    /// Qualifiers, then the type. Precisions count only in ES.
    pub declaration: &'static str,
    /// The names, without `gl_`.
    pub names: &'static str,
}

const fn row(
    feature: Feature,
    inputs: Stages,
    outputs: Stages,
    declaration: &'static str,
    names: &'static str,
) -> Variables {
    Variables { feature, inputs, outputs, declaration, names }
}

const fn uniform(feature: Feature, declaration: &'static str, names: &'static str) -> Variables {
    row(feature, NONE, NONE, declaration, names)
}

/// The members of `gl_PerVertex`, in order: the outputs of a stage that makes one vertex at a time, and the elements
/// of `gl_in` and `gl_out`.
pub static PER_VERTEX: &[Variables] = &[
    row(ALWAYS, NONE, VEG, "highp vec4", "Position"),
    row(ALWAYS, NONE, VEG, "highp float", "PointSize"),
    row(CLIP_DISTANCE, F, VEG, "highp float[]", "ClipDistance"),
    row(CULL_DISTANCE, F, VEG, "highp float[]", "CullDistance"),
    row(COMPATIBILITY, NONE, VEG, "vec4", "ClipVertex FrontColor BackColor FrontSecondaryColor BackSecondaryColor"),
    row(COMPATIBILITY, F, VEG, "vec4[]", "TexCoord"),
    row(COMPATIBILITY, F, VEG, "float", "FogFragCoord"),
];

/// The members of the compatibility profile's `gl_PerFragment`.
pub const PER_FRAGMENT: &str = "FogFragCoord TexCoord Color SecondaryColor";

const MULTI_TEXTURE_COORDINATES: &str = "MultiTexCoord0 MultiTexCoord1 MultiTexCoord2 MultiTexCoord3 \
    MultiTexCoord4 MultiTexCoord5 MultiTexCoord6 MultiTexCoord7";
const MATRICES: &str = "ModelViewMatrix ProjectionMatrix ModelViewProjectionMatrix \
    ModelViewMatrixInverse ProjectionMatrixInverse ModelViewProjectionMatrixInverse \
    ModelViewMatrixTranspose ProjectionMatrixTranspose ModelViewProjectionMatrixTranspose \
    ModelViewMatrixInverseTranspose ProjectionMatrixInverseTranspose ModelViewProjectionMatrixInverseTranspose";
const TEXTURE_MATRICES: &str =
    "TextureMatrix TextureMatrixInverse TextureMatrixTranspose TextureMatrixInverseTranspose";
const PLANES: &str = "EyePlaneS EyePlaneT EyePlaneR EyePlaneQ ObjectPlaneS ObjectPlaneT ObjectPlaneR ObjectPlaneQ";
const SUBGROUP_MASKS: &str = "SubgroupEqMask SubgroupGeMask SubgroupGtMask SubgroupLeMask SubgroupLtMask";
const FRAGMENT_LAYER: Feature =
    since(430, 320).or(any_of!(ARB_fragment_layer_viewport | EXT_geometry_shader | OES_geometry_shader));

#[rustfmt::skip]
pub static VARIABLES: &[Variables] = &[
    row(ALWAYS, F, NONE, "highp vec4", "FragCoord"),
    row(DEPRECATED, NONE, F, "mediump vec4", "FragColor"),
    row(DEPRECATED, NONE, F, "mediump vec4[MaxDrawBuffers]", "FragData"),
    row(ALWAYS, F, NONE, "bool", "FrontFacing"),
    row(ALWAYS, F, NONE, "mediump vec2", "PointCoord"),
    row(since(110, 300), NONE, F, "highp float", "FragDepth"),
    row(only_with(any_of!(EXT_frag_depth)), NONE, F, "highp float", "FragDepthEXT"),
    row(only_with(any_of!(ARB_shader_stencil_export)), NONE, F, "int", "FragStencilRefARB"),
    row(since(450, 310).or(any_of!(ARB_ES3_1_compatibility)), F, NONE, "bool", "HelperInvocation"),
    row(SAMPLE_VARIABLES, F, NONE, "lowp int", "SampleID"),
    row(SAMPLE_VARIABLES, F, NONE, "mediump vec2", "SamplePosition"),
    row(SAMPLE_VARIABLES, NONE, F, "highp int[1]", "SampleMask"),
    row(since(400, 320).or(any_of!(ARB_gpu_shader5 | OES_sample_variables)), F, NONE, "highp int[1]", "SampleMaskIn"),
    uniform(SAMPLE_VARIABLES.only_in(Api::OpenGl), "lowp int", "NumSamples"),

    row(GLSL_130.only_in(Api::OpenGl), V, NONE, "highp int", "VertexID"),
    row(GLSL_140.or(any_of!(ARB_draw_instanced)).only_in(Api::OpenGl), V, NONE, "highp int", "InstanceID"),
    row(only_with(any_of!(ARB_draw_instanced)), V, NONE, "int", "InstanceIDARB"),
    row(VULKAN, V, NONE, "highp int", "VertexIndex InstanceIndex"),
    row(desktop(460), V, NONE, "int", "BaseVertex BaseInstance DrawID"),
    row(only_with(any_of!(ARB_shader_draw_parameters)), V, NONE, "int", "BaseVertexARB BaseInstanceARB DrawIDARB"),
    row(only_with(any_of!(EXT_device_group)), Stages::all(), NONE, "highp int", "DeviceIndex"),
    row(only_with(any_of!(EXT_multiview)), VEG.union(C).union(F), NONE, "highp int", "ViewIndex"),

    row(ALWAYS, CE, NONE, "highp int", "PatchVerticesIn PrimitiveID"),
    row(ALWAYS, C, NONE, "highp int", "InvocationID"),
    row(ALWAYS, E, NONE, "highp vec3", "TessCoord"),
    row(ALWAYS, E, C, "patch highp float[4]", "TessLevelOuter"),
    row(ALWAYS, E, C, "patch highp float[2]", "TessLevelInner"),
    row(since(NEVER, 320), NONE, C, "patch highp vec4[2]", "BoundingBox"),
    row(only_with(any_of!(EXT_primitive_bounding_box)), NONE, C, "patch highp vec4[2]", "BoundingBoxEXT"),
    row(only_with(any_of!(OES_primitive_bounding_box)), NONE, C, "patch highp vec4[2]", "BoundingBoxOES"),

    row(ALWAYS, G, NONE, "highp int", "PrimitiveIDIn"),
    row(since(400, 310).or(any_of!(ARB_gpu_shader5)), G, NONE, "highp int", "InvocationID"),
    row(GEOMETRY, F, G, "highp int", "PrimitiveID"),
    row(ALWAYS, NONE, G, "highp int", "Layer"),
    row(VIEWPORTS, NONE, G, "int", "ViewportIndex"),
    row(FRAGMENT_LAYER, F, NONE, "highp int", "Layer"),
    row(desktop(430).or(any_of!(ARB_fragment_layer_viewport)), F, NONE, "int", "ViewportIndex"),
    row(only_with(any_of!(ARB_shader_viewport_layer_array)), NONE, V.union(E), "int", "Layer ViewportIndex"),

    row(ALWAYS, COMPUTE_STAGE, NONE, "highp uvec3", "NumWorkGroups WorkGroupID LocalInvocationID GlobalInvocationID"),
    row(ALWAYS, COMPUTE_STAGE, NONE, "highp uint", "LocalInvocationIndex"),
    row(SUBGROUPS, COMPUTE_STAGE, NONE, "highp uint", "NumSubgroups SubgroupID"),
    row(SUBGROUPS, Stages::all(), NONE, "mediump uint", "SubgroupSize SubgroupInvocationID"),
    row(only_with(any_of!(KHR_shader_subgroup_ballot)), Stages::all(), NONE, "highp uvec4", SUBGROUP_MASKS),

    uniform(OPENGL, "gl_DepthRangeParameters", "DepthRange"),
    row(COMPATIBILITY, V.union(F), NONE, "vec4", "Color SecondaryColor"),
    row(COMPATIBILITY, V, NONE, "vec4", "Vertex"),
    row(COMPATIBILITY, V, NONE, "vec4", MULTI_TEXTURE_COORDINATES),
    row(COMPATIBILITY, V, NONE, "vec3", "Normal"),
    row(COMPATIBILITY, V, NONE, "float", "FogCoord"),
    uniform(COMPATIBILITY, "mat4", MATRICES),
    uniform(COMPATIBILITY, "mat4[MaxTextureCoords]", TEXTURE_MATRICES),
    uniform(COMPATIBILITY, "mat3", "NormalMatrix"),
    uniform(COMPATIBILITY, "float", "NormalScale"),
    uniform(COMPATIBILITY, "vec4[MaxClipPlanes]", "ClipPlane"),
    uniform(COMPATIBILITY, "vec4[MaxTextureUnits]", "TextureEnvColor"),
    uniform(COMPATIBILITY, "vec4[MaxTextureCoords]", PLANES),
    uniform(COMPATIBILITY, "gl_PointParameters", "Point"),
    uniform(COMPATIBILITY, "gl_MaterialParameters", "FrontMaterial BackMaterial"),
    uniform(COMPATIBILITY, "gl_LightSourceParameters[MaxLights]", "LightSource"),
    uniform(COMPATIBILITY, "gl_LightModelParameters", "LightModel"),
    uniform(COMPATIBILITY, "gl_LightModelProducts", "FrontLightModelProduct BackLightModelProduct"),
    uniform(COMPATIBILITY, "gl_LightProducts[MaxLights]", "FrontLightProduct BackLightProduct"),
    uniform(COMPATIBILITY, "gl_FogParameters", "Fog"),
];

/// A structure's name without `gl_`, and its members as runs of one type.
type Structure = (&'static str, Feature, &'static [(&'static str, &'static str)]);

pub static STRUCTURES: &[Structure] = &[
    ("DepthRangeParameters", OPENGL, &[("highp float", "near far diff")]),
    (
        "PointParameters",
        COMPATIBILITY,
        &[
            ("float", "size sizeMin sizeMax fadeThresholdSize"),
            ("float", "distanceConstantAttenuation distanceLinearAttenuation distanceQuadraticAttenuation"),
        ],
    ),
    ("MaterialParameters", COMPATIBILITY, &[("vec4", "emission ambient diffuse specular"), ("float", "shininess")]),
    (
        "LightSourceParameters",
        COMPATIBILITY,
        &[
            ("vec4", "ambient diffuse specular position halfVector"),
            ("vec3", "spotDirection"),
            ("float", "spotExponent spotCutoff spotCosCutoff"),
            ("float", "constantAttenuation linearAttenuation quadraticAttenuation"),
        ],
    ),
    ("LightModelParameters", COMPATIBILITY, &[("vec4", "ambient")]),
    ("LightModelProducts", COMPATIBILITY, &[("vec4", "sceneColor")]),
    ("LightProducts", COMPATIBILITY, &[("vec4", "ambient diffuse specular")]),
    ("FogParameters", COMPATIBILITY, &[("vec4", "color"), ("float", "density start end scale")]),
];

const VECTOR_LIMITS: Feature = since(410, 100);

/// The implementation's limits, without `gl_`. Generated code asks the driver wherever it can; these values, which are
/// those of common desktop drivers, serve where GLSL needs a constant.
#[rustfmt::skip]
pub static LIMITS: &[(Feature, &[i32], &str)] = &[
    (ALWAYS, &[8], "MaxDrawBuffers"),
    (ALWAYS, &[16], "MaxVertexAttribs"),
    (ALWAYS, &[32], "MaxVertexTextureImageUnits MaxTextureImageUnits"),
    (ALWAYS, &[192], "MaxCombinedTextureImageUnits"),
    (DESKTOP, &[4096], "MaxVertexUniformComponents MaxFragmentUniformComponents"),
    (DESKTOP, &[128], "MaxVaryingFloats"),
    (COMPATIBILITY, &[8], "MaxLights MaxClipPlanes MaxTextureUnits MaxTextureCoords"),
    (VECTOR_LIMITS, &[1024], "MaxVertexUniformVectors MaxFragmentUniformVectors"),
    (VECTOR_LIMITS, &[32], "MaxVaryingVectors"),
    (since(NEVER, 300), &[32], "MaxVertexOutputVectors MaxFragmentInputVectors"),
    (only_with(any_of!(EXT_blend_func_extended)), &[1], "MaxDualSourceDrawBuffersEXT"),
    (desktop(130), &[128], "MaxVaryingComponents"),
    (CLIP_DISTANCE, &[8], "MaxClipDistances"),
    (CULL_DISTANCE, &[8], "MaxCullDistances MaxCombinedClipAndCullDistances"),
    (GLSL_130, &[-8], "MinProgramTexelOffset"),
    (GLSL_130, &[7], "MaxProgramTexelOffset"),
    (desktop(150), &[128], "MaxVertexOutputComponents MaxFragmentInputComponents MaxGeometryVaryingComponents"),
    (GEOMETRY, &[128], "MaxGeometryInputComponents MaxGeometryOutputComponents"),
    (GEOMETRY, &[32], "MaxGeometryTextureImageUnits"),
    (GEOMETRY, &[1024], "MaxGeometryOutputVertices MaxGeometryTotalOutputComponents"),
    (GEOMETRY, &[4096], "MaxGeometryUniformComponents"),
    (TESSELLATION, &[128], "MaxTessControlInputComponents MaxTessControlOutputComponents"),
    (TESSELLATION, &[128], "MaxTessEvaluationInputComponents MaxTessEvaluationOutputComponents"),
    (TESSELLATION, &[32], "MaxPatchVertices MaxTessControlTextureImageUnits MaxTessEvaluationTextureImageUnits"),
    (TESSELLATION, &[4096], "MaxTessControlUniformComponents MaxTessEvaluationUniformComponents"),
    (TESSELLATION, &[4096], "MaxTessControlTotalOutputComponents"),
    (TESSELLATION, &[120], "MaxTessPatchComponents"),
    (TESSELLATION, &[64], "MaxTessGenLevel"),
    (VIEWPORTS, &[16], "MaxViewports"),
    (since(450, 320).or(any_of!(OES_sample_variables | ARB_ES3_1_compatibility)), &[4], "MaxSamples"),
    (ENHANCED_LAYOUTS, &[4], "MaxTransformFeedbackBuffers"),
    (ENHANCED_LAYOUTS, &[128], "MaxTransformFeedbackInterleavedComponents"),
    (IMAGES, &[8], "MaxImageUnits MaxImageSamples MaxCombinedImageUniforms MaxVertexImageUniforms"),
    (IMAGES, &[8], "MaxTessControlImageUniforms MaxTessEvaluationImageUniforms MaxGeometryImageUniforms"),
    (IMAGES, &[8], "MaxFragmentImageUniforms"),
    (IMAGES, &[16], "MaxCombinedImageUnitsAndFragmentOutputs MaxCombinedShaderOutputResources"),
    (COUNTER_LIMITS, &[4096], "MaxVertexAtomicCounters MaxTessControlAtomicCounters MaxTessEvaluationAtomicCounters"),
    (COUNTER_LIMITS, &[4096], "MaxGeometryAtomicCounters MaxFragmentAtomicCounters MaxCombinedAtomicCounters"),
    (COUNTER_LIMITS, &[8], "MaxAtomicCounterBindings MaxVertexAtomicCounterBuffers MaxGeometryAtomicCounterBuffers"),
    (COUNTER_LIMITS, &[8], "MaxTessControlAtomicCounterBuffers MaxTessEvaluationAtomicCounterBuffers"),
    (COUNTER_LIMITS, &[8], "MaxFragmentAtomicCounterBuffers MaxCombinedAtomicCounterBuffers"),
    (COUNTER_LIMITS, &[16384], "MaxAtomicCounterBufferSize"),
    (COMPUTE, &[65535, 65535, 65535], "MaxComputeWorkGroupCount"),
    (COMPUTE, &[1024, 1024, 1024], "MaxComputeWorkGroupSize"),
    (COMPUTE, &[4096], "MaxComputeUniformComponents MaxComputeAtomicCounters"),
    (COMPUTE, &[32], "MaxComputeTextureImageUnits"),
    (COMPUTE, &[8], "MaxComputeImageUniforms MaxComputeAtomicCounterBuffers"),
    (VULKAN, &[4], "MaxInputAttachments"),
];

const COUNTER_LIMITS: Feature = ATOMIC_COUNTERS.only_in(Api::Any);

/// Whether `name` is one of the words of `list`.
pub fn lists(list: &str, name: &str) -> bool {
    list.len() >= name.len() && list.split(' ').any(|word| word == name)
}

/// The value of the scalar limit that is called `gl_` and then `name`.
pub fn limit(name: &str) -> u32 {
    let (_, values, _) = LIMITS.iter().find(|row| lists(row.2, name)).expect("the limit is in the table");
    values[0].cast_unsigned()
}

/// The vertex streams of a geometry shader.
pub const STREAMS: u32 = 4;
