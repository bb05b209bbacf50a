//! Which versions and extensions bring each part of the language.

use cruller_ir::Scalar;

use super::extension::{Extensions, NEVER, any_of};

/// The condition under which a keyword, a built-in or a rule of the grammar exists.
#[derive(Clone, Copy)]
pub struct Feature {
    pub desktop: u16,
    pub es: u16,
    pub extensions: Extensions,
    /// The first core desktop version without it; the compatibility profile keeps everything.
    pub desktop_removed: u16,
    pub es_removed: u16,
    pub api: Api,
}

/// The client APIs that have a feature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Any,
    OpenGl,
    Vulkan,
}

pub const fn since(desktop: u16, es: u16) -> Feature {
    Feature { desktop, es, extensions: Extensions::NONE, desktop_removed: NEVER, es_removed: NEVER, api: Api::Any }
}

pub const fn desktop(version: u16) -> Feature {
    since(version, NEVER)
}

pub const fn only_with(extensions: Extensions) -> Feature {
    since(NEVER, NEVER).or(extensions)
}

impl Feature {
    pub const fn or(self, extensions: Extensions) -> Self {
        Self { extensions: self.extensions.union(extensions), ..self }
    }

    pub const fn until(self, desktop_removed: u16, es_removed: u16) -> Self {
        Self { desktop_removed, es_removed, ..self }
    }

    pub const fn only_in(self, api: Api) -> Self {
        Self { api, ..self }
    }
}

/// Declares `NAME = versions | extension | extension;`.
macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = ($base:expr) $(| $extension:ident)*;)*) => {
        $($(#[$doc])* pub const $name: Feature = $base.or(any_of!($($extension)|*));)*
    };
}

features! {
    ALWAYS = (since(110, 100));
    NOWHERE = (since(NEVER, NEVER));
    DESKTOP = (desktop(110));
    OPENGL = (ALWAYS.only_in(Api::OpenGl));
    VULKAN = (ALWAYS.only_in(Api::Vulkan));
    /// The fixed-function state and attributes.
    COMPATIBILITY = (DESKTOP.until(140, NEVER).only_in(Api::OpenGl));
    /// What GLSL 1.30 deprecated but drivers kept: `attribute`, `varying`, `gl_FragColor`, `texture2D`.
    DEPRECATED = (OPENGL.until(420, 300));
    GLSL_120 = (since(120, 300));
    GLSL_130 = (since(130, 300));
    GLSL_140 = (since(140, 300));
    GLSL_150 = (since(150, 300));

    ARRAYS_OF_ARRAYS = (since(430, 310)) | ARB_arrays_of_arrays;
    ATOMIC_COUNTERS = (since(420, 310).only_in(Api::OpenGl)) | ARB_shader_atomic_counters;
    BINDINGS = (since(420, 310)) | ARB_shading_language_420pack | ARB_shader_atomic_counters
        | ARB_shader_image_load_store | ARB_shader_storage_buffer_object;
    BIT_ENCODING = (since(330, 300)) | ARB_shader_bit_encoding | ARB_gpu_shader5;
    BUFFER_BLOCKS = (since(430, 310)) | ARB_shader_storage_buffer_object;
    BUFFER_TEXTURES = (since(140, 320)) | EXT_texture_buffer | OES_texture_buffer;
    CLIP_DISTANCE = (desktop(130)) | EXT_clip_cull_distance;
    COMPUTE = (since(430, 310)) | ARB_compute_shader;
    CONSERVATIVE_DEPTH = (desktop(420)) | ARB_conservative_depth;
    CUBE_ARRAYS = (since(400, 320)) | ARB_texture_cube_map_array | EXT_texture_cube_map_array
        | OES_texture_cube_map_array;
    CULL_DISTANCE = (desktop(450)) | ARB_cull_distance | EXT_clip_cull_distance;
    DEMOTION = (NOWHERE) | EXT_demote_to_helper_invocation;
    DOUBLES = (desktop(400)) | ARB_gpu_shader_fp64 | ARB_vertex_attrib_64bit;
    ENHANCED_LAYOUTS = (desktop(440)) | ARB_enhanced_layouts;
    /// Locations on vertex inputs and fragment outputs.
    ATTRIBUTE_LOCATIONS = (since(330, 300)) | ARB_explicit_attrib_location;
    /// Locations on what passes between stages.
    VARYING_LOCATIONS = (since(410, 310)) | ARB_separate_shader_objects | EXT_separate_shader_objects;
    UNIFORM_LOCATIONS = (since(430, 310)) | ARB_explicit_uniform_location;
    FRAGMENT_COORDINATE_CONVENTIONS = (desktop(150)) | ARB_fragment_coord_conventions;
    GEOMETRY = (since(150, 320)) | EXT_geometry_shader | OES_geometry_shader;
    /// `precise`, `fma`, and dynamically uniform indices into arrays of samplers and blocks.
    GPU_SHADER5 = (since(400, 320)) | ARB_gpu_shader5 | EXT_gpu_shader5 | OES_gpu_shader5;
    /// The part of `gpu_shader5` that ES 3.10 took: bit fields, carries, `frexp`.
    INTEGER_FUNCTIONS = (since(400, 310)) | ARB_gpu_shader5;
    IMAGES = (since(420, 310)) | ARB_shader_image_load_store;
    IMAGE_ATOMICS = (since(420, 320)) | ARB_shader_image_load_store | OES_shader_image_atomic;
    IMPLICIT_CONVERSIONS = (desktop(120)) | EXT_shader_implicit_conversions;
    /// `int` converts to `uint`, and the best of several inexact overloads wins.
    RANKED_CONVERSIONS = (desktop(400)) | ARB_gpu_shader5 | EXT_shader_implicit_conversions;
    IN_OUT = (GLSL_130) | ARB_explicit_attrib_location | ARB_fragment_coord_conventions | ARB_conservative_depth
        | ARB_separate_shader_objects;
    IO_BLOCKS = (since(150, 320)) | EXT_shader_io_blocks | OES_shader_io_blocks;
    LAYOUTS = (GLSL_140) | ARB_explicit_attrib_location | ARB_explicit_uniform_location
        | ARB_fragment_coord_conventions | ARB_conservative_depth | ARB_separate_shader_objects
        | EXT_separate_shader_objects | ARB_uniform_buffer_object | ARB_shading_language_420pack
        | ARB_compute_shader | ARB_shader_atomic_counters | ARB_shader_image_load_store
        | ARB_shader_storage_buffer_object | KHR_blend_equation_advanced;
    LINE_CONTINUATION = (since(420, 300)) | ARB_shading_language_420pack;
    MULTISAMPLE = (since(150, 310)) | ARB_texture_multisample;
    MULTISAMPLE_ARRAYS = (since(150, 320)) | ARB_texture_multisample | OES_texture_storage_multisample_2d_array;
    NONUNIFORM = (NOWHERE) | EXT_nonuniform_qualifier;
    /// Initialiser lists, swizzles of scalars, `.length()` of vectors, and `const` without a constant.
    PACK_420 = (desktop(420)) | ARB_shading_language_420pack;
    /// Qualifiers in any order, and several `layout`s.
    FREE_QUALIFIER_ORDER = (since(420, 310)) | ARB_shading_language_420pack;
    PRECISION = (since(130, 100));
    /// Drivers have `GL_ARB_texture_rectangle` on until a shader turns it off.
    RECTANGLES = (desktop(140)) | ARB_texture_rectangle;
    SAMPLE_INTERPOLATION = (since(400, 320)) | ARB_gpu_shader5 | OES_shader_multisample_interpolation;
    SAMPLE_VARIABLES = (since(400, 320)) | ARB_sample_shading | OES_sample_variables;
    STREAMS = (desktop(400)) | ARB_gpu_shader5;
    SUBGROUPS = (NOWHERE) | KHR_shader_subgroup_basic;
    SUBROUTINES = (desktop(400).only_in(Api::OpenGl)) | ARB_shader_subroutine;
    TESSELLATION = (since(400, 320)) | ARB_tessellation_shader | EXT_tessellation_shader | OES_tessellation_shader;
    TEXTURE_ARRAYS = (GLSL_130) | EXT_texture_array;
    UNIFORM_BLOCKS = (GLSL_140) | ARB_uniform_buffer_object;
    VIEWPORTS = (desktop(410)) | ARB_viewport_array;

    FLOAT16 = (NOWHERE) | EXT_shader_explicit_arithmetic_types_float16;
    FLOAT32 = (NOWHERE) | EXT_shader_explicit_arithmetic_types_float32;
    FLOAT64 = (NOWHERE) | EXT_shader_explicit_arithmetic_types_float64;
    SIZED_TYPES = (FLOAT16.or(INT8.extensions).or(INT16.extensions).or(INT64.extensions))
        | EXT_shader_explicit_arithmetic_types_float32 | EXT_shader_explicit_arithmetic_types_float64
        | EXT_shader_explicit_arithmetic_types_int32;
    INT8 = (NOWHERE) | EXT_shader_explicit_arithmetic_types_int8;
    INT16 = (NOWHERE) | EXT_shader_explicit_arithmetic_types_int16;
    INT32 = (NOWHERE) | EXT_shader_explicit_arithmetic_types_int32;
    INT64 = (NOWHERE) | ARB_gpu_shader_int64 | EXT_shader_explicit_arithmetic_types_int64;
}

/// What brings a scalar and the built-in functions of it.
pub const fn of_scalar(scalar: Scalar) -> Feature {
    match scalar {
        Scalar::Bool | Scalar::I32 | Scalar::F32 => ALWAYS,
        Scalar::U32 => GLSL_130,
        Scalar::F64 => DOUBLES.or(FLOAT64.extensions),
        Scalar::F16 => FLOAT16,
        Scalar::I8 | Scalar::U8 => INT8,
        Scalar::I16 | Scalar::U16 => INT16,
        Scalar::I64 | Scalar::U64 => INT64,
    }
}
