//! What a build may ask for, and what the language offers.

/// A version of OpenCL C, as `-cl-std` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// `CL1.0`
    V1_0 = 100,
    /// `CL1.1`
    V1_1 = 110,
    /// `CL1.2`, which the specification makes the default.
    #[default]
    V1_2 = 120,
    /// `CL2.0`
    V2_0 = 200,
    /// `CL3.0`
    V3_0 = 300,
}

/// The extensions that the compiler implements. Each is a predefined macro.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_image2d_from_buffer",
    "cl_ext_float_atomics",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

/// The optional features of OpenCL C 3.0 that the compiler implements. Each is a predefined macro from 2.0 on.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The options of one compilation.
#[derive(Clone, Debug)]
pub struct Options {
    /// `-D`, `-U`, `-I`, and headers in memory.
    pub preprocessor: cruller_syntax::Options,
    /// `-cl-std`
    pub version: Version,
    /// The extensions to predefine.
    pub extensions: &'static [&'static str],
    /// The features to predefine.
    pub features: &'static [&'static str],
    /// The module will be linked with others, so functions that no kernel calls are kept and a function may lack its
    /// definition. Otherwise only what kernels use is translated, and a missing definition is an error.
    pub linkable: bool,
    /// `-cl-single-precision-constant`
    pub single_precision_constants: bool,
    /// `-cl-finite-math-only`
    pub finite_math: bool,
    /// `-cl-unsafe-math-optimizations`
    pub unsafe_math: bool,
    /// `-cl-fast-relaxed-math`, which implies the two above.
    pub fast_relaxed_math: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`
    pub exact_division: bool,
    /// `-w`
    pub ignore_warnings: bool,
    /// `-Werror`
    pub warnings_are_errors: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            preprocessor: Default::default(),
            version: Version::default(),
            extensions: EXTENSIONS,
            features: FEATURES,
            linkable: false,
            single_precision_constants: false,
            finite_math: false,
            unsafe_math: false,
            fast_relaxed_math: false,
            exact_division: false,
            ignore_warnings: false,
            warnings_are_errors: false,
        }
    }
}

impl Options {
    pub(crate) fn for_builtins(&self) -> cruller_builtins::Options {
        cruller_builtins::Options { relaxed_math: self.fast_relaxed_math || self.unsafe_math }
    }
}

/// A program past one of these is refused. The preprocessor has [limits of its own](cruller_syntax::limits).
pub mod limits {
    /// Parentheses, blocks, declarators or braces within one another.
    pub const NESTING: u32 = 512;
    /// Operators along one path through an expression, as in a long sum.
    pub const EXPRESSION_HEIGHT: u32 = 20_000;
    /// Bytes in a type.
    pub const TYPE_BYTES: u64 = 1 << 47;
    /// Bytes in a variable.
    pub const VARIABLE_BYTES: u64 = 1 << 28;
    /// The alignment that an attribute may ask for.
    pub const ALIGNMENT: u32 = 1 << 16;
    /// Bytes up to the last value of each initialiser, for all together.
    pub const INITIAL_BYTES: u64 = 1 << 28;
    /// Values that all the ranges, `first ... last`, in initialisers and `case` labels add. A long one counts as several.
    pub const RANGE_VALUES: u64 = 1 << 22;
    /// Values in the `case` labels of one `switch`.
    pub const CASES: usize = 1 << 16;
}
