//! The words that some version of GLSL has a use for.

use std::sync::LazyLock;

use cruller_ir::shader::{Intrinsic, Opaque};
use rustc_hash::FxHashSet;

const KEYWORDS: &str = "active asm attribute bool break buffer case cast centroid class coherent common const \
    continue default demote discard do double else enum extern external false filter fixed flat float float16_t \
    float32_t float64_t for goto half highp if in inline inout input int int8_t int16_t int32_t int64_t interface \
    invariant layout long lowp mediump namespace noinline noperspective out output packed partition patch precise \
    precision public readonly resource restrict return row_major sample sampler3DRect shared short sizeof smooth \
    static struct subroutine superp switch template this true typedef uint uint8_t uint16_t uint32_t uint64_t uniform \
    union unsigned using varying void volatile while writeonly";

/// Those that are ops in the IR, less the texture reads.
const FUNCTIONS: &str = "abs all any atomicAdd atomicAnd atomicCompSwap atomicExchange atomicMax atomicMin atomicOr \
    atomicXor barrier bitCount ceil equal floatBitsToInt floatBitsToUint floor fma greaterThan greaterThanEqual \
    intBitsToFloat inversesqrt lessThan lessThanEqual max min not notEqual packDouble2x32 roundEven sqrt \
    subgroupBarrier trunc uintBitsToFloat unpackDouble2x32";

const TEXTURE_WORDS: [&str; 15] = [
    "1D", "2D", "3D", "Cube", "Rect", "Array", "Fetch", "Gather", "Proj", "Lod", "Grad", "Offsets", "Offset", "ARB",
    "EXT",
];

pub fn is_keyword(name: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| KEYWORDS.split(' ').collect());
    let shape = name.trim_end_matches(['2', '3', '4', 'x']);
    let is_shaped = shape.len() < name.len() && shape.len() <= 6 && (shape.ends_with("vec") || shape.ends_with("mat"));
    WORDS.contains(name) || is_shaped || name.len() > 6 && Opaque::from_name(name).is_some()
}

/// Whether only Vulkan's GLSL has this keyword.
pub fn is_vulkan_keyword(name: &str) -> bool {
    matches!(Opaque::from_name(name), Some(Opaque::Texture(_) | Opaque::Sampler { .. } | Opaque::SubpassInput { .. }))
}

/// Whether the output might call a built-in function of this name.
pub fn is_function(name: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| FUNCTIONS.split(' ').collect());
    let is_texture_read = |stem| name.strip_prefix(stem).is_some_and(is_texture_suffix);
    WORDS.contains(name)
        || Intrinsic::from_name(name).is_some()
        || name == "texture"
        || ["texture", "shadow", "texel"].into_iter().any(is_texture_read)
}

fn is_texture_suffix(text: &str) -> bool {
    let rest = TEXTURE_WORDS.iter().find_map(|word| text.strip_prefix(word));
    rest.is_some_and(|rest| rest.is_empty() || is_texture_suffix(rest))
}
