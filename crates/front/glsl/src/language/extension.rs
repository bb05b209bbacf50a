//! The extensions that `#extension` can switch on, and the languages in which each exists.

/// A set of extensions, one bit each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Extensions(u128);

impl Extensions {
    pub const NONE: Self = Self(0);

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = &'static Extension> {
        EXTENSIONS.iter().filter(move |extension| self.intersects(extension.bit))
    }

    /// Adds the extensions that these switch on in turn.
    pub fn with_implied(self) -> Self {
        IMPLIED.iter().fold(self, |set, &(by, implied)| if set.intersects(by) { set.union(implied) } else { set })
    }
}

/// Builds a constant [`Extensions`] from names without their `GL_`.
macro_rules! any_of {
    ($($name:ident)|*) => {
        $crate::language::Extensions::NONE$(.union($crate::language::extension::$name))*
    };
}
pub(crate) use any_of;

/// The first version that has something, in desktop GLSL or in ES, where no version does.
pub const NEVER: u16 = u16::MAX;

pub struct Extension {
    pub name: &'static str,
    pub bit: Extensions,
    /// The first desktop version that can enable it.
    pub desktop: u16,
    /// The first ES version that can enable it.
    pub es: u16,
}

impl Extension {
    pub fn named(name: &str) -> Option<&'static Extension> {
        EXTENSIONS.iter().find(|extension| extension.name == name)
    }
}

macro_rules! extensions {
    ($(($desktop:expr, $es:expr): $($name:ident)*;)*) => {
        #[allow(non_camel_case_types, reason = "spelled as the registry spells them")]
        enum Bit { $($($name,)*)* }
        $($(
            #[allow(non_upper_case_globals, reason = "spelled as the registry spells them")]
            pub const $name: Extensions = Extensions(1 << Bit::$name as u32);
        )*)*
        pub static EXTENSIONS: &[Extension] = &[
            $($(Extension { name: concat!("GL_", stringify!($name)), bit: $name, desktop: $desktop, es: $es },)*)*
        ];
    };
}

extensions! {
    (110, NEVER):
        ARB_ES3_1_compatibility ARB_arrays_of_arrays ARB_compatibility ARB_compute_shader ARB_conservative_depth
        ARB_cull_distance ARB_derivative_control ARB_draw_buffers ARB_draw_instanced ARB_enhanced_layouts
        ARB_explicit_attrib_location ARB_explicit_uniform_location ARB_fragment_coord_conventions
        ARB_fragment_layer_viewport ARB_gpu_shader5 ARB_gpu_shader_fp64 ARB_post_depth_coverage ARB_sample_shading
        ARB_separate_shader_objects ARB_shader_atomic_counter_ops ARB_shader_atomic_counters
        ARB_shader_bit_encoding ARB_shader_draw_parameters ARB_shader_group_vote ARB_shader_image_load_store
        ARB_shader_image_size ARB_shader_precision ARB_shader_stencil_export ARB_shader_storage_buffer_object
        ARB_shader_subroutine ARB_shader_texture_image_samples ARB_shader_texture_lod
        ARB_shader_viewport_layer_array ARB_shading_language_420pack ARB_shading_language_include
        ARB_shading_language_packing ARB_tessellation_shader ARB_texture_cube_map_array ARB_texture_gather
        ARB_texture_multisample ARB_texture_query_levels ARB_texture_query_lod ARB_texture_rectangle
        ARB_uniform_buffer_object ARB_vertex_attrib_64bit ARB_viewport_array EXT_texture_array;
    (NEVER, 100):
        EXT_draw_buffers EXT_frag_depth EXT_separate_shader_objects EXT_shader_non_constant_global_initializers
        EXT_shader_texture_lod EXT_shadow_samplers KHR_blend_equation_advanced OES_EGL_image_external
        OES_standard_derivatives OES_texture_3D;
    (NEVER, 300):
        EXT_blend_func_extended EXT_clip_cull_distance OES_EGL_image_external_essl3 OES_sample_variables
        OES_shader_multisample_interpolation;
    (NEVER, 310):
        ANDROID_extension_pack_es31a EXT_geometry_point_size EXT_geometry_shader EXT_gpu_shader5
        EXT_primitive_bounding_box EXT_shader_implicit_conversions EXT_shader_io_blocks
        EXT_tessellation_point_size EXT_tessellation_shader EXT_texture_buffer EXT_texture_cube_map_array
        OES_geometry_point_size OES_geometry_shader OES_gpu_shader5 OES_primitive_bounding_box
        OES_shader_image_atomic OES_shader_io_blocks OES_tessellation_point_size OES_tessellation_shader
        OES_texture_buffer OES_texture_cube_map_array OES_texture_storage_multisample_2d_array;
    (110, 100):
        EXT_control_flow_attributes GOOGLE_cpp_style_line_directive GOOGLE_include_directive;
    (130, 300):
        EXT_shader_integer_mix EXT_texture_shadow_lod;
    (400, NEVER):
        ARB_gpu_shader_int64 EXT_shader_atomic_float EXT_shader_atomic_int64;
    (450, 310):
        EXT_shader_16bit_storage EXT_shader_8bit_storage EXT_shader_explicit_arithmetic_types
        EXT_shader_explicit_arithmetic_types_float16 EXT_shader_explicit_arithmetic_types_float32
        EXT_shader_explicit_arithmetic_types_float64 EXT_shader_explicit_arithmetic_types_int16
        EXT_shader_explicit_arithmetic_types_int32 EXT_shader_explicit_arithmetic_types_int64
        EXT_shader_explicit_arithmetic_types_int8 EXT_shader_subgroup_extended_types_float16
        EXT_shader_subgroup_extended_types_int16 EXT_shader_subgroup_extended_types_int64
        EXT_shader_subgroup_extended_types_int8;
    (140, 310):
        EXT_demote_to_helper_invocation EXT_device_group EXT_multiview EXT_nonuniform_qualifier EXT_samplerless_texture_functions EXT_scalar_block_layout EXT_shader_image_load_formatted
        KHR_shader_subgroup_arithmetic KHR_shader_subgroup_ballot KHR_shader_subgroup_basic
        KHR_shader_subgroup_clustered KHR_shader_subgroup_quad KHR_shader_subgroup_shuffle
        KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_vote;
}

/// Extensions that switch on others; a row may build on those above it.
const IMPLIED: &[(Extensions, Extensions)] = &[
    (
        ANDROID_extension_pack_es31a,
        any_of!(
            KHR_blend_equation_advanced
                | OES_sample_variables
                | OES_shader_image_atomic
                | OES_shader_multisample_interpolation
                | OES_texture_storage_multisample_2d_array
                | EXT_geometry_shader
                | EXT_gpu_shader5
                | EXT_primitive_bounding_box
                | EXT_tessellation_shader
                | EXT_texture_buffer
                | EXT_texture_cube_map_array
        ),
    ),
    (any_of!(EXT_geometry_shader | EXT_tessellation_shader), EXT_shader_io_blocks),
    (any_of!(OES_geometry_shader | OES_tessellation_shader), OES_shader_io_blocks),
    (
        EXT_shader_explicit_arithmetic_types,
        any_of!(
            EXT_shader_explicit_arithmetic_types_float16
                | EXT_shader_explicit_arithmetic_types_float32
                | EXT_shader_explicit_arithmetic_types_float64
                | EXT_shader_explicit_arithmetic_types_int8
                | EXT_shader_explicit_arithmetic_types_int16
                | EXT_shader_explicit_arithmetic_types_int32
                | EXT_shader_explicit_arithmetic_types_int64
        ),
    ),
    (GOOGLE_include_directive, GOOGLE_cpp_style_line_directive),
    (
        any_of!(
            KHR_shader_subgroup_arithmetic
                | KHR_shader_subgroup_ballot
                | KHR_shader_subgroup_clustered
                | KHR_shader_subgroup_quad
                | KHR_shader_subgroup_shuffle
                | KHR_shader_subgroup_shuffle_relative
                | KHR_shader_subgroup_vote
        ),
        KHR_shader_subgroup_basic,
    ),
];
