//! What a shader says about a variable or a member besides its type.

use super::{Keyword, KeywordSet};
use crate::keywords;

/// The qualifiers of one global or member.
///
/// They are those in force, so a front end copies defaults (`precision mediump float;`, `layout(std140) uniform;`) onto
/// each declaration. A block's members inherit from the block and hold only what was written on them.
pub type Qualifiers = KeywordSet<Qualifier>;

keywords! {
    /// One qualifier. Those of one [`QualifierKind`] stand together, in the order in which old GLSL wants them.
    pub enum Qualifier {
        /// The global is an interface block or an array of them. Its struct has the block's name, and the global has
        /// the instance's, which may be empty.
        Block = "block",
        /// The source declared this built-in variable or block again, so GLSL output must too.
        Redeclared = "redeclared",
        /// The source wrote `[]` for the outermost size, which the stage or the indices then settled.
        ImplicitSize = "implicit_size",

        Std140 = "std140",
        Std430 = "std430",
        Shared = "shared",
        Packed = "packed",
        Scalar = "scalar",
        RowMajor = "row_major",
        ColumnMajor = "column_major",
        PushConstant = "push_constant",
        OriginUpperLeft = "origin_upper_left",
        PixelCenterInteger = "pixel_center_integer",
        DepthAny = "depth_any",
        DepthGreater = "depth_greater",
        DepthLess = "depth_less",
        DepthUnchanged = "depth_unchanged",

        Location = "location",
        Component = "component",
        Index = "index",
        Set = "set",
        Binding = "binding",
        Offset = "offset",
        Align = "align",
        Stream = "stream",
        XfbBuffer = "xfb_buffer",
        XfbOffset = "xfb_offset",
        XfbStride = "xfb_stride",
        InputAttachmentIndex = "input_attachment_index",
        /// Makes a uniform with an initial value a specialisation constant.
        ConstantId = "constant_id",

        Rgba32f = "rgba32f",
        Rgba16f = "rgba16f",
        R32f = "r32f",
        Rgba8 = "rgba8",
        Rgba8Snorm = "rgba8_snorm",
        Rg32f = "rg32f",
        Rg16f = "rg16f",
        R11fG11fB10f = "r11f_g11f_b10f",
        R16f = "r16f",
        Rgba16 = "rgba16",
        Rgb10A2 = "rgb10_a2",
        Rg16 = "rg16",
        Rg8 = "rg8",
        R16 = "r16",
        R8 = "r8",
        Rgba16Snorm = "rgba16_snorm",
        Rg16Snorm = "rg16_snorm",
        Rg8Snorm = "rg8_snorm",
        R16Snorm = "r16_snorm",
        R8Snorm = "r8_snorm",
        Rgba32i = "rgba32i",
        Rgba16i = "rgba16i",
        Rgba8i = "rgba8i",
        R32i = "r32i",
        Rg32i = "rg32i",
        Rg16i = "rg16i",
        Rg8i = "rg8i",
        R16i = "r16i",
        R8i = "r8i",
        Rgba32ui = "rgba32ui",
        Rgba16ui = "rgba16ui",
        Rgba8ui = "rgba8ui",
        R32ui = "r32ui",
        Rgb10A2ui = "rgb10_a2ui",
        Rg32ui = "rg32ui",
        Rg16ui = "rg16ui",
        Rg8ui = "rg8ui",
        R16ui = "r16ui",
        R8ui = "r8ui",

        Precise = "precise",
        Invariant = "invariant",
        Smooth = "smooth",
        Flat = "flat",
        NoPerspective = "noperspective",
        Centroid = "centroid",
        Sample = "sample",
        Patch = "patch",

        Coherent = "coherent",
        Volatile = "volatile",
        Restrict = "restrict",
        ReadOnly = "readonly",
        WriteOnly = "writeonly",

        LowP = "lowp",
        MediumP = "mediump",
        HighP = "highp",
    }
}

impl Keyword for Qualifier {
    const ALL: &[Self] = Self::ALL;

    fn index(self) -> usize {
        self as usize
    }
}

/// How a qualifier is written in GLSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QualifierKind {
    /// Not a word of GLSL, but a fact about the declaration.
    Form,
    /// `layout(word)`
    Layout,
    /// `layout(word = number)`
    NumberedLayout,
    /// `layout(word)`, on an image.
    Format,
    /// Stands before `in` or `out`.
    Auxiliary,
    Memory,
    Precision,
}

impl Qualifier {
    pub fn kind(self) -> QualifierKind {
        const LAST_OF_KIND: [(Qualifier, QualifierKind); 6] = [
            (Qualifier::ImplicitSize, QualifierKind::Form),
            (Qualifier::DepthUnchanged, QualifierKind::Layout),
            (Qualifier::ConstantId, QualifierKind::NumberedLayout),
            (Qualifier::R8ui, QualifierKind::Format),
            (Qualifier::Patch, QualifierKind::Auxiliary),
            (Qualifier::WriteOnly, QualifierKind::Memory),
        ];
        LAST_OF_KIND.iter().find(|(last, _)| self <= *last).map_or(QualifierKind::Precision, |entry| entry.1)
    }

    /// The number that SPIR-V gives this image format.
    pub fn format_code(self) -> Option<u32> {
        (self.kind() == QualifierKind::Format).then(|| self as u32 - Self::Rgba32f as u32 + 1)
    }

    pub fn from_format_code(code: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|word| word.format_code() == Some(code))
    }
}

impl Qualifiers {
    /// The first qualifier of this kind, such as the image format or the precision.
    pub fn of_kind(&self, kind: QualifierKind) -> Option<Qualifier> {
        self.iter().map(|(word, _)| word).find(|word| word.kind() == kind)
    }
}
