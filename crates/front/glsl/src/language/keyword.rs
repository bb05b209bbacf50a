//! Keywords, type names and reserved words, which differ from version to version.

use cruller_ir::shader::{Dimension, ImageShape, Opaque, Qualifier, Texel, scalar_words};
use cruller_ir::{Scalar, Type};

use super::feature::*;
use super::{Language, NEVER, any_of};
use crate::types::scalar_of;

/// What an identifier token means to the grammar.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Identifier,
    Reserved,
    /// A name with letters that GLSL lacks, or too long for GLSL ES.
    Misspelled,
    Type(Type),
    Storage(Storage),
    Qualifier(Qualifier),
    Bool(bool),
    Break,
    Case,
    Const,
    Continue,
    Default,
    Demote,
    Discard,
    Do,
    Else,
    For,
    If,
    Layout,
    NonUniform,
    Precision,
    Return,
    Struct,
    Subroutine,
    Switch,
    While,
}

cruller_ir::keywords! {
    pub enum Storage {
        In = "in",
        Out = "out",
        InOut = "inout",
        Attribute = "attribute",
        Varying = "varying",
        Uniform = "uniform",
        Buffer = "buffer",
        Shared = "shared",
    }
}

impl Language {
    pub fn classify(&self, text: &str) -> Word {
        match self.entry(text) {
            Some((word, needs, _)) if self.has(needs) => word,
            Some((_, _, reserved)) if self.has(reserved) => Word::Reserved,
            // The lexer takes C's wider alphabet.
            _ if !text.is_ascii() || text.contains('$') => Word::Misspelled,
            _ if text.len() > 1024 && self.since(NEVER, 300) => Word::Misspelled,
            _ => Word::Identifier,
        }
    }

    /// What this language lacks for `text` to be a keyword, if it is one in another.
    pub fn missing_for(&self, text: &str) -> Option<Feature> {
        self.entry(text).filter(|&(word, needs, _)| word != Word::Reserved && !self.has(needs)).map(|entry| entry.1)
    }

    /// A word, where it exists, and where it is at least reserved.
    fn entry(&self, text: &str) -> Option<(Word, Feature, Feature)> {
        const OLD_PRECISION: Feature = since(120, 100);
        const ES_300: Feature = since(NEVER, 300);
        let always = |word| (word, ALWAYS, ALWAYS);
        let qualifier = || Qualifier::from_name(text).map_or(Word::Reserved, Word::Qualifier);
        let storage = || Storage::from_name(text).map_or(Word::Reserved, Word::Storage);
        let memory = IMAGES.or(BUFFER_BLOCKS.extensions);
        Some(match text {
            "void" => always(Word::Type(Type::Void)),
            "true" | "false" => always(Word::Bool(text == "true")),
            "break" => always(Word::Break),
            "const" => always(Word::Const),
            "continue" => always(Word::Continue),
            "discard" => always(Word::Discard),
            "do" => always(Word::Do),
            "else" => always(Word::Else),
            "for" => always(Word::For),
            "if" => always(Word::If),
            "return" => always(Word::Return),
            "struct" => always(Word::Struct),
            "while" => always(Word::While),
            "switch" => (Word::Switch, GLSL_130, ALWAYS),
            "default" => (Word::Default, GLSL_130, ALWAYS),
            "case" => (Word::Case, GLSL_130, NOWHERE),
            "layout" => (Word::Layout, LAYOUTS, NOWHERE),
            "precision" => (Word::Precision, PRECISION, OLD_PRECISION),
            "demote" => (Word::Demote, DEMOTION, NOWHERE),
            "nonuniformEXT" => (Word::NonUniform, NONUNIFORM, NOWHERE),
            "subroutine" => (Word::Subroutine, SUBROUTINES, since(400, 300)),

            "in" | "out" | "inout" | "uniform" => always(storage()),
            "attribute" | "varying" => (storage(), ALWAYS.until(NEVER, 300), ALWAYS),
            "buffer" => (storage(), BUFFER_BLOCKS, NOWHERE),
            "shared" => (storage(), COMPUTE, NOWHERE),

            "lowp" | "mediump" | "highp" => (qualifier(), PRECISION, OLD_PRECISION),
            "invariant" => (qualifier(), since(120, 100), NOWHERE),
            "centroid" => (qualifier(), GLSL_120, NOWHERE),
            "flat" => (qualifier(), GLSL_130, PRECISION),
            "smooth" => (qualifier(), GLSL_130, NOWHERE),
            "noperspective" => (qualifier(), desktop(130), ES_300),
            "precise" => (qualifier(), GPU_SHADER5, since(400, 310)),
            "sample" => (qualifier(), SAMPLE_INTERPOLATION, ES_300),
            "patch" => (qualifier(), TESSELLATION, ES_300),
            "volatile" => (qualifier(), memory, ALWAYS),
            "coherent" | "restrict" | "readonly" | "writeonly" => (qualifier(), memory, ES_300),

            "asm" | "cast" | "class" | "enum" | "extern" | "external" | "fixed" | "fvec2" | "fvec3" | "fvec4"
            | "goto" | "half" | "hvec2" | "hvec3" | "hvec4" | "inline" | "input" | "interface" | "long"
            | "namespace" | "noinline" | "output" | "public" | "sampler3DRect" | "short" | "sizeof" | "static"
            | "template" | "this" | "typedef" | "union" | "unsigned" | "using" => always(Word::Reserved),
            "packed" => (Word::Reserved, NOWHERE, if self.since(140, 300) { NOWHERE } else { ALWAYS }),
            "row_major" => (Word::Reserved, NOWHERE, if self.version == 130 { ALWAYS } else { NOWHERE }),
            "superp" => (Word::Reserved, NOWHERE, PRECISION),
            "resource" => (Word::Reserved, NOWHERE, since(420, 300)),
            "active" | "common" | "filter" | "partition" => (Word::Reserved, NOWHERE, GLSL_130),
            "image1DShadow" | "image2DShadow" | "image1DArrayShadow" | "image2DArrayShadow" => {
                (Word::Reserved, NOWHERE, desktop(130).until(430, NEVER))
            }
            _ => return numeric_entry(text).or_else(|| self.opaque_entry(Opaque::from_name(text)?)),
        })
    }

    fn opaque_entry(&self, opaque: Opaque) -> Option<(Word, Feature, Feature)> {
        let (family, reserved) = match opaque {
            Opaque::Combined(shape) => (ALWAYS, reserved_sampler(shape)),
            Opaque::Image(_) => (IMAGES, GLSL_130),
            Opaque::AtomicCounter => (ATOMIC_COUNTERS, since(420, 300)),
            _ => (VULKAN, NOWHERE),
        };
        // An image of an old shape comes with the extension for images, whatever the version.
        let shape = opaque.shape().filter(|_| self.is_es() || !matches!(opaque, Opaque::Image(_)));
        let multisampled_image = matches!(opaque, Opaque::Image(shape) if shape.is_multisampled());
        let needs = [family, if multisampled_image { DESKTOP } else { ALWAYS }].into_iter();
        let missing = needs.chain(shape.into_iter().flat_map(shape_needs)).find(|&need| !self.has(need));
        Some((Word::Type(Type::Opaque(opaque)), missing.unwrap_or(ALWAYS), reserved))
    }
}

fn shape_needs(shape: ImageShape) -> [Feature; 3] {
    let dimension = match shape.dimension {
        Dimension::One => DESKTOP,
        Dimension::Two if shape.is_shadow() => since(110, 300).or(any_of!(EXT_shadow_samplers)),
        Dimension::Cube if shape.is_shadow() => GLSL_130,
        Dimension::Two | Dimension::Cube => ALWAYS,
        Dimension::Three => since(110, 300).or(any_of!(OES_texture_3D)),
        Dimension::Rect if shape.texel != Texel::Float => desktop(140),
        Dimension::Rect => RECTANGLES,
        Dimension::Buffer => BUFFER_TEXTURES,
        Dimension::External => only_with(any_of!(OES_EGL_image_external | OES_EGL_image_external_essl3)),
    };
    let layers = match (shape.is_multisampled(), shape.is_arrayed()) {
        (true, true) => MULTISAMPLE_ARRAYS,
        (true, false) => MULTISAMPLE,
        (false, true) if shape.dimension == Dimension::Cube => CUBE_ARRAYS,
        (false, true) => TEXTURE_ARRAYS,
        (false, false) => ALWAYS,
    };
    [dimension, layers, if shape.texel == Texel::Float { ALWAYS } else { GLSL_130 }]
}

fn reserved_sampler(shape: ImageShape) -> Feature {
    match shape.dimension {
        Dimension::External => NOWHERE,
        _ if shape.texel != Texel::Float || shape.is_arrayed() || shape.is_multisampled() => since(NEVER, 300),
        Dimension::Buffer | Dimension::Cube => GLSL_130,
        _ => ALWAYS,
    }
}

fn numeric_entry(text: &str) -> Option<(Word, Feature, Feature)> {
    let (ty, is_sized) = numeric_type(text)?;
    let (needs, reserved) = match (scalar_of(ty)?, ty) {
        (Scalar::F32, _) if is_sized => (FLOAT32, NOWHERE),
        (Scalar::I32 | Scalar::U32, _) if is_sized => (INT32, NOWHERE),
        (Scalar::F64, _) if is_sized => (FLOAT64, NOWHERE),
        (Scalar::F64, Type::Number(..)) => (of_scalar(Scalar::F64), ALWAYS),
        (Scalar::F32, Type::Matrix { .. }) if text.contains('x') => (GLSL_120, NOWHERE),
        (scalar, _) => (of_scalar(scalar), NOWHERE),
    };
    Some((Word::Type(ty), needs, reserved))
}

/// The scalar, vector or matrix that some version spells this way, and whether the name tells the width.
pub fn numeric_type(text: &str) -> Option<(Type, bool)> {
    use Scalar::*;
    let (shape, prefix) = match text.as_bytes() {
        b"float" => return Some((Type::F32, false)),
        b"int" => return Some((Type::I32, false)),
        b"uint" => return Some((Type::U32, false)),
        b"bool" => return Some((Type::BOOL, false)),
        b"double" => return Some((Type::F64, false)),
        [prefix @ .., b'v', b'e', b'c', lanes @ b'2'..=b'4'] => ((None, lanes - b'0'), prefix),
        [prefix @ .., b'm', b'a', b't', size @ b'2'..=b'4'] => ((Some(size - b'0'), size - b'0'), prefix),
        [prefix @ .., b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            ((Some(columns - b'0'), rows - b'0'), prefix)
        }
        [.., b'_', b't'] => {
            let sized = [(I32, "int32_t"), (U32, "uint32_t"), (F32, "float32_t"), (F64, "float64_t")];
            let named = Scalar::ALL.iter().map(|&scalar| (scalar, scalar_words(scalar).0));
            return named.chain(sized).find(|entry| entry.1 == text).map(|entry| (entry.0.into(), true));
        }
        _ => return None,
    };
    let scalar = match prefix {
        b"" => F32,
        b"i" => I32,
        b"u" => U32,
        b"b" => Bool,
        b"d" => F64,
        // The IR names its scalars as these prefixes do.
        _ => Scalar::from_name(&text[..prefix.len()]).filter(|&scalar| scalar != Bool)?,
    };
    let ty = match shape {
        (None, lanes) => Type::Number(scalar, lanes),
        (Some(columns), rows) => scalar.is_float().then_some(Type::Matrix { scalar, columns, rows })?,
    };
    Some((ty, prefix.len() > 1))
}
