//! OpenCL C's predefined macros. The preprocessor asks for each only if the program names it.

use std::borrow::Cow;

use cruller_syntax::{Context, Dialect, Directive};

use crate::{Options, Version};

pub struct OpenClC<'a>(pub &'a Options);

impl Dialect for OpenClC<'_> {
    fn predefined(&self, name: &str) -> Option<Cow<'static, str>> {
        let options = self.0;
        let one_if = |condition: bool| condition.then_some(" 1".into());
        match name {
            "__OPENCL_C_VERSION__" => Some(format!(" {}", options.version as u32).into()),
            "__FAST_RELAXED_MATH__" => one_if(options.fast_relaxed_math),
            "__FINITE_MATH_ONLY__" => one_if(options.fast_relaxed_math || options.finite_math),
            _ if name.starts_with("cl_") => one_if(options.extensions.contains(&name)),
            _ if name.starts_with("__opencl_c_") => {
                one_if(options.version >= Version::V2_0 && options.features.contains(&name))
            }
            _ if name.starts_with("M_") => mathematical(name).map(Into::into),
            _ => match fixed_integer(name) {
                Some(value) => Some(format!(" {value}").into()),
                None => fixed_text(name).map(Into::into).or_else(|| compilers_own(name).map(Into::into)),
            },
        }
    }

    fn directive(&mut self, directive: &Directive, context: &mut Context) -> bool {
        let is_pragma = &context.names[directive.name] == "pragma";
        if let [_, _, extension, _, _] = directive.tokens[..]
            && is_pragma
            && let ["OPENCL", "EXTENSION", name, ":", "enable"] =
                std::array::from_fn(|index| context.names.spelling(directive.tokens[index]))
            && !(self.0.extensions.contains(&name) || matches!(name, "all" | "cl_clang_storage_class_specifiers"))
        {
            context.diagnostics.warning(extension.span(), format!("the extension `{name}` is not supported"));
        }
        is_pragma
    }

    fn expands_pragma(&self, word: &str) -> bool {
        matches!(word, "unroll" | "pack" | "clang")
    }
}

/// C's integer types as clang's macros name them, with OpenCL C's name for each and the start of its limits' names.
const INTEGERS: [(&[&str], &str, &str); 4] = [
    (&["INT8", "SCHAR"], "char", "CHAR"),
    (&["INT16", "SHRT"], "short", "SHRT"),
    (&["INT32", "INT"], "int", "INT"),
    (&["INT64", "LONG", "LONG_LONG", "INTMAX", "INTPTR", "PTRDIFF"], "long", "LONG"),
];

/// `__UINT32_TYPE__`, `__INT_MAX__`, `__FLT_EPSILON__` and their kin, of which portable headers make `stdint.h`.
fn compilers_own(name: &str) -> Option<String> {
    let plain = name.strip_prefix("__")?.strip_suffix("__")?;
    if plain.starts_with("FLT_") || plain.starts_with("DBL_") {
        return (fixed_text(plain).is_some() || fixed_integer(plain).is_some()).then(|| format!(" {plain}"));
    }
    let (ty, property) = plain.rsplit_once('_')?;
    let unsigned = if ty == "SIZE" { Some("LONG") } else { ty.strip_prefix('U') };
    let (_, keyword, limits) = INTEGERS.iter().find(|(names, ..)| names.contains(&unsigned.unwrap_or(ty)))?;
    match (property, unsigned) {
        ("TYPE", None) => Some(format!(" {keyword}")),
        ("TYPE", Some(_)) => Some(format!(" unsigned {keyword}")),
        ("MAX", None) => Some(format!(" {limits}_MAX")),
        ("MAX", Some(_)) => Some(format!(" U{limits}_MAX")),
        _ => None,
    }
}

/// `M_PI` and its kin, with `_F` for float and `_H` for half.
fn mathematical(name: &str) -> Option<String> {
    use std::f64::consts::*;
    let (name, suffix) = [("_F", "f"), ("_H", "h"), ("", "")]
        .into_iter()
        .find_map(|(ending, suffix)| Some((name.strip_suffix(ending)?, suffix)))?;
    let value = match name {
        "M_E" => E,
        "M_LOG2E" => LOG2_E,
        "M_LOG10E" => LOG10_E,
        "M_LN2" => LN_2,
        "M_LN10" => LN_10,
        "M_PI" => PI,
        "M_PI_2" => FRAC_PI_2,
        "M_PI_4" => FRAC_PI_4,
        "M_1_PI" => FRAC_1_PI,
        "M_2_PI" => FRAC_2_PI,
        "M_2_SQRTPI" => FRAC_2_SQRT_PI,
        "M_SQRT2" => SQRT_2,
        "M_SQRT1_2" => FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!(" {value}{suffix}"))
}

macro_rules! table {
    ($(#[$doc:meta])* fn $function:ident -> $ty:ty { $($name:ident $value:literal),* $(,)? }) => {
        $(#[$doc])*
        fn $function(name: &str) -> Option<$ty> {
            match name {
                $(stringify!($name) => Some($value),)*
                _ => None,
            }
        }
    };
}

table! {
    /// The sampler bits are those of SPIR; the image formats are the API's.
    fn fixed_integer -> u32 {
        __OPENCL_VERSION__ 300, CL_VERSION_1_0 100, CL_VERSION_1_1 110, CL_VERSION_1_2 120, CL_VERSION_2_0 200,
        CL_VERSION_3_0 300, __ENDIAN_LITTLE__ 1, __LITTLE_ENDIAN__ 1, __IMAGE_SUPPORT__ 1, __CRULLER__ 1, __STDC__ 1,
        __STDC_VERSION__ 199901, __ORDER_LITTLE_ENDIAN__ 1234, __ORDER_BIG_ENDIAN__ 4321, __BYTE_ORDER__ 1234,
        __SIZEOF_POINTER__ 8, __SIZEOF_SIZE_T__ 8, __SIZEOF_LONG__ 8, __SIZEOF_INT__ 4, __CHAR_BIT__ 8,
        __SIZEOF_SHORT__ 2, __SIZEOF_LONG_LONG__ 8, __SIZEOF_PTRDIFF_T__ 8, __SIZEOF_FLOAT__ 4, __SIZEOF_DOUBLE__ 8,

        CHAR_BIT 8, CHAR_MAX 127, SCHAR_MAX 127, UCHAR_MAX 255, SHRT_MAX 32767, USHRT_MAX 65535, INT_MAX 2147483647,
        HALF_DIG 3, HALF_MANT_DIG 11, HALF_MAX_10_EXP 4, HALF_MAX_EXP 16, HALF_RADIX 2,
        FLT_DIG 6, FLT_MANT_DIG 24, FLT_MAX_10_EXP 38, FLT_MAX_EXP 128, FLT_RADIX 2,
        DBL_DIG 15, DBL_MANT_DIG 53, DBL_MAX_10_EXP 308, DBL_MAX_EXP 1024, DBL_RADIX 2,
        FP_ILOGBNAN 2147483647, FP_FAST_FMA 1, FP_FAST_FMAF 1, ATOMIC_FLAG_INIT 0,

        CLK_LOCAL_MEM_FENCE 1, CLK_GLOBAL_MEM_FENCE 2, CLK_IMAGE_MEM_FENCE 4,
        CLK_NORMALIZED_COORDS_FALSE 0, CLK_NORMALIZED_COORDS_TRUE 1, CLK_FILTER_NEAREST 0x10, CLK_FILTER_LINEAR 0x20,
        CLK_ADDRESS_NONE 0, CLK_ADDRESS_CLAMP_TO_EDGE 2, CLK_ADDRESS_CLAMP 4, CLK_ADDRESS_REPEAT 6,
        CLK_ADDRESS_MIRRORED_REPEAT 8,

        CLK_R 0x10B0, CLK_A 0x10B1, CLK_RG 0x10B2, CLK_RA 0x10B3, CLK_RGB 0x10B4, CLK_RGBA 0x10B5, CLK_BGRA 0x10B6,
        CLK_ARGB 0x10B7, CLK_INTENSITY 0x10B8, CLK_LUMINANCE 0x10B9, CLK_Rx 0x10BA, CLK_RGx 0x10BB, CLK_RGBx 0x10BC,
        CLK_DEPTH 0x10BD, CLK_DEPTH_STENCIL 0x10BE, CLK_sRGB 0x10BF, CLK_sRGBx 0x10C0, CLK_sRGBA 0x10C1,
        CLK_sBGRA 0x10C2, CLK_ABGR 0x10C3,
        CLK_SNORM_INT8 0x10D0, CLK_SNORM_INT16 0x10D1, CLK_UNORM_INT8 0x10D2, CLK_UNORM_INT16 0x10D3,
        CLK_UNORM_SHORT_565 0x10D4, CLK_UNORM_SHORT_555 0x10D5, CLK_UNORM_INT_101010 0x10D6, CLK_SIGNED_INT8 0x10D7,
        CLK_SIGNED_INT16 0x10D8, CLK_SIGNED_INT32 0x10D9, CLK_UNSIGNED_INT8 0x10DA, CLK_UNSIGNED_INT16 0x10DB,
        CLK_UNSIGNED_INT32 0x10DC, CLK_HALF_FLOAT 0x10DD, CLK_FLOAT 0x10DE, CLK_UNORM_INT24 0x10DF,
        CLK_UNORM_INT_101010_2 0x10E0,
    }
}

table! {
    fn fixed_text -> &'static str {
        NULL " ((void *)0)",
        CHAR_MIN " (-127 - 1)", SCHAR_MIN " (-127 - 1)", SHRT_MIN " (-32767 - 1)", INT_MIN " (-2147483647 - 1)",
        UINT_MAX " 0xffffffffU", LONG_MAX " 0x7fffffffffffffffL", LONG_MIN " (-0x7fffffffffffffffL - 1)",
        ULONG_MAX " 0xffffffffffffffffUL", FP_ILOGB0 " (-2147483647 - 1)",

        HALF_MIN_10_EXP " (-4)", HALF_MIN_EXP " (-13)", HALF_MAX " 0x1.ffcp15h", HALF_MIN " 0x1p-14h",
        HALF_EPSILON " 0x1p-10h",
        FLT_MIN_10_EXP " (-37)", FLT_MIN_EXP " (-125)", FLT_MAX " 0x1.fffffep127f", FLT_MIN " 0x1p-126f",
        FLT_EPSILON " 0x1p-23f", MAXFLOAT " 0x1.fffffep127f",
        DBL_MIN_10_EXP " (-307)", DBL_MIN_EXP " (-1021)", DBL_MAX " 0x1.fffffffffffffp1023", DBL_MIN " 0x1p-1022",
        DBL_EPSILON " 0x1p-52",
        HUGE_VALF " __builtin_inff()", INFINITY " __builtin_inff()", HUGE_VAL " __builtin_inf()",
        NAN " __builtin_astype(0x7fffffff, float)",

        // Fixed, so that a build can be repeated.
        __DATE__ " \"Jan  1 1970\"", __TIME__ " \"00:00:00\"",

        ATOMIC_VAR_INIT "(value) (value)",
        kernel_exec "(n, type) __kernel __attribute__((work_group_size_hint(n, 1, 1), vec_type_hint(type)))",
        __kernel_exec "(n, type) kernel_exec(n, type)",
        __has_attribute "(name) 0", __has_builtin "(name) 0", __has_extension "(name) 0", __has_feature "(name) 0",
    }
}
