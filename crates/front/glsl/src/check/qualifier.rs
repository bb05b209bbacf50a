//! Where each qualifier may stand, and the precision that a declaration has without one.

use cruller_ir::shader::{BuiltIn, Dimension, Opaque, Qualifier, QualifierKind, Qualifiers, Stage, Texel};
use cruller_ir::{Scalar, Space, Type};
use cruller_syntax::Span;

use super::{Checked, Checker, Specifiers};
use crate::language::feature::*;
use crate::language::{NEVER, Stages, any_of};
use crate::types::{Holds, scalar_of};

/// What a declaration declares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Variable,
    Constant,
    Block,
    BlockMember,
    StructMember,
    Parameter,
    Result,
    /// `layout(...) uniform;` and its like.
    Defaults,
}

#[derive(Clone, Copy)]
pub struct Site {
    pub role: Role,
    pub space: Space,
    pub ty: Type,
    pub built_in: Option<BuiltIn>,
}

impl Site {
    pub fn new(role: Role, space: Space, ty: Type) -> Self {
        Self { role, space, ty, built_in: None }
    }
}

const PACKINGS: &[Qualifier] =
    &[Qualifier::Std140, Qualifier::Std430, Qualifier::Shared, Qualifier::Packed, Qualifier::Scalar];
const MATRIX_ORDERS: &[Qualifier] = &[Qualifier::RowMajor, Qualifier::ColumnMajor];
pub const DEPTHS: &[Qualifier] =
    &[Qualifier::DepthAny, Qualifier::DepthGreater, Qualifier::DepthLess, Qualifier::DepthUnchanged];
const SCALAR_LAYOUT: Feature = only_with(any_of!(EXT_scalar_block_layout));

/// The layout qualifiers that `word` overrides.
pub fn rivals(word: Qualifier) -> &'static [Qualifier] {
    [PACKINGS, MATRIX_ORDERS].into_iter().find(|set| set.contains(&word)).unwrap_or(&[])
}

/// Adds `later` to `qualifiers`, in place of whatever it overrides.
pub fn override_with(qualifiers: &mut Qualifiers, later: &Qualifiers) {
    later.iter().flat_map(|(word, _)| rivals(word)).for_each(|&rival| qualifiers.remove(rival));
    qualifiers.extend(later.iter());
}

/// The type whose default precision `ty` takes, if it has a precision at all.
fn precision_key(ty: Type) -> Option<Type> {
    match (ty, scalar_of(ty)) {
        (Type::Opaque(Opaque::Subroutine(_)), _) => None,
        (Type::Opaque(_), _) => Some(ty),
        (_, Some(Scalar::F32)) => Some(Type::F32),
        (_, Some(Scalar::I32 | Scalar::U32)) => Some(Type::I32),
        _ => None,
    }
}

fn format_texel(format: Qualifier) -> Texel {
    match format {
        _ if format >= Qualifier::Rgba32ui => Texel::Uint,
        _ if format >= Qualifier::Rgba32i => Texel::Int,
        _ => Texel::Float,
    }
}

fn is_es_format(format: Qualifier) -> bool {
    use Qualifier::*;
    [Rgba32f..=Rgba8Snorm, Rgba32i..=R32i, Rgba32ui..=R32ui].iter().any(|formats| formats.contains(&format))
}

impl Checker<'_> {
    /// Checks that each qualifier suits the site, and gives those in force, with any default precision.
    pub(super) fn qualifiers(&mut self, specifiers: &Specifiers, site: Site, span: Span) -> Checked<Qualifiers> {
        let at = specifiers.span;
        if let Some((mode, _)) = specifiers.modes.iter().next().filter(|_| site.role != Role::Defaults) {
            bail!(self, at, "`{mode}` belongs in `layout(...) in;` or `layout(...) out;`");
        }
        for (word, _) in specifiers.qualifiers.iter() {
            let Some(feature) = self.feature_for(word, site) else {
                bail!(self, at, "`{word}` does not apply to this declaration")
            };
            ensure!(self, self.language.has(feature), at, "here `{word}` {}", self.language.explain(feature));
        }
        let mut qualifiers = specifiers.qualifiers.clone();
        if self.language.is_es()
            && qualifiers.of_kind(QualifierKind::Precision).is_none()
            && let Some(key) = precision_key(self.program.types.innermost(site.ty))
        {
            let Some(precision) = self.default_precision(key) else {
                bail!(self, span, "`{}` has no default precision here, so this needs one", self.spell(key))
            };
            qualifiers.insert(precision);
        }
        Ok(qualifiers)
    }

    /// Refuses `const`, `subroutine` and storage qualifiers.
    pub(super) fn refuse_storage(&mut self, specifiers: &Specifiers, what: &str) -> Checked<()> {
        let storage = specifiers.storage.map(|storage| storage.name());
        match storage
            .or(specifiers.is_const.then_some("const"))
            .or(specifiers.subroutine.as_ref().map(|_| "subroutine"))
        {
            Some(word) => bail!(self, specifiers.span, "{what} cannot be `{word}`"),
            None => Ok(()),
        }
    }

    /// What the language needs for `word` to stand at `site`; `None` if it never can.
    fn feature_for(&self, word: Qualifier, site: Site) -> Option<Feature> {
        use Qualifier::*;
        let Site { role, space, built_in, .. } = site;
        let (language, element) = (&self.language, self.program.types.innermost(site.ty));
        let is_memory = matches!(space, Space::Constant | Space::Global | Space::PushConstant);
        let is_whole_block = matches!(role, Role::Block | Role::Defaults);
        let is_uniform = role == Role::Variable && space == Space::Constant;
        let is_handle =
            is_uniform && matches!(element, Type::Opaque(handle) if !matches!(handle, Opaque::Subroutine(_)));
        let is_resource = is_handle || role == Role::Block && matches!(space, Space::Constant | Space::Global);
        let is_declared_io = matches!(space, Space::Input | Space::Output) && role != Role::Defaults;
        let is_attribute = self.is_attribute(space);
        let is_varying = is_declared_io && !is_attribute;
        let is_captured = space == Space::Output && !language.is_in(Stages::FRAGMENT);
        let image = if let Type::Opaque(Opaque::Image(shape)) = element { Some(shape) } else { None };
        let with_vulkan = |feature| if language.is_vulkan { VULKAN } else { feature };
        let (applies, feature) = match word {
            Std140 => (is_memory && is_whole_block, ALWAYS),
            Shared | Packed => (is_memory && is_whole_block, OPENGL),
            Std430 if space == Space::Constant => (is_whole_block, SCALAR_LAYOUT),
            Std430 => (is_memory && is_whole_block, ALWAYS),
            Scalar => (is_memory && is_whole_block, SCALAR_LAYOUT),
            RowMajor | ColumnMajor => (is_memory && (is_whole_block || role == Role::BlockMember), ALWAYS),
            PushConstant => (role == Role::Block && space == Space::PushConstant, VULKAN),
            OriginUpperLeft | PixelCenterInteger => {
                (built_in == Some(BuiltIn::FragCoord), FRAGMENT_COORDINATE_CONVENTIONS)
            }
            DepthAny | DepthGreater | DepthLess | DepthUnchanged => {
                (built_in == Some(BuiltIn::FragDepth), CONSERVATIVE_DEPTH)
            }

            Location if is_uniform => (true, UNIFORM_LOCATIONS),
            Location if role == Role::BlockMember => {
                (is_varying, with_vulkan(since(440, 310).or(ENHANCED_LAYOUTS.extensions)))
            }
            Location => {
                (is_declared_io, with_vulkan(if is_attribute { ATTRIBUTE_LOCATIONS } else { VARYING_LOCATIONS }))
            }
            Component => (is_declared_io && role != Role::Block, with_vulkan(ENHANCED_LAYOUTS)),
            Index if role == Role::Result => (true, UNIFORM_LOCATIONS),
            Index => (is_declared_io && is_attribute && space == Space::Output, DUAL_SOURCE_BLENDING),
            Set => (is_resource, VULKAN),
            Binding => (is_resource, with_vulkan(BINDINGS)),
            Offset if element == Type::Opaque(Opaque::AtomicCounter) => (is_uniform, ALWAYS),
            Offset => (is_memory && role == Role::BlockMember, with_vulkan(ENHANCED_LAYOUTS)),
            Align => (is_memory && matches!(role, Role::Block | Role::BlockMember), with_vulkan(ENHANCED_LAYOUTS)),
            Stream => (is_captured && language.stage == Stage::Geometry, STREAMS),
            XfbBuffer | XfbStride => (is_captured, ENHANCED_LAYOUTS),
            XfbOffset => (is_captured && role != Role::Defaults, ENHANCED_LAYOUTS),
            InputAttachmentIndex => {
                (is_uniform && matches!(element, Type::Opaque(Opaque::SubpassInput { .. })), VULKAN)
            }
            ConstantId => {
                (role == Role::Constant && self.scopes.is_global() && matches!(site.ty, Type::Number(_, 1)), VULKAN)
            }

            Precise => (!matches!(role, Role::Defaults | Role::StructMember), ALWAYS),
            Invariant | Smooth | Flat | NoPerspective | Centroid | Sample if role == Role::Block => return None,
            Invariant if space == Space::Input => (is_varying, ALWAYS.until(420, 300)),
            Invariant => (is_declared_io, if is_attribute { since(130, 100) } else { ALWAYS }),
            Smooth | Flat | NoPerspective | Centroid | Sample => (is_varying, ALWAYS),
            Patch if space == Space::Input => (is_varying && language.stage == Stage::TessEvaluation, ALWAYS),
            Patch => (is_varying && language.stage == Stage::TessControl, ALWAYS),
            _ => match word.kind() {
                QualifierKind::Format => {
                    let suits = image.is_some_and(|shape| shape.texel == format_texel(word));
                    (suits && role != Role::Parameter, if is_es_format(word) { ALWAYS } else { DESKTOP })
                }
                QualifierKind::Memory => (image.is_some() || space == Space::Global && role != Role::Defaults, ALWAYS),
                _ if self.program.types.holds(element, Holds::COUNTER) => (word == HighP, ALWAYS),
                _ => (precision_key(element).is_some(), ALWAYS),
            },
        };
        applies.then_some(feature)
    }

    /// Whether a variable in this space is a vertex shader's input or a fragment shader's output.
    pub(super) fn is_attribute(&self, space: Space) -> bool {
        matches!((self.language.stage, space), (Stage::Vertex, Space::Input) | (Stage::Fragment, Space::Output))
    }

    /// GLSL ES 3.20, section 4.7.4.
    fn default_precision(&self, key: Type) -> Option<Qualifier> {
        let is_fragment = self.language.stage == Stage::Fragment;
        self.scopes.precision(key).or(match key {
            Type::F32 if is_fragment => None,
            Type::I32 if is_fragment => Some(Qualifier::MediumP),
            Type::Opaque(Opaque::Combined(shape) | Opaque::Texture(shape)) => {
                let is_basic = matches!(shape.dimension, Dimension::Two | Dimension::Cube | Dimension::External);
                (is_basic && shape.texel == Texel::Float && shape.traits.is_empty()).then_some(Qualifier::LowP)
            }
            Type::Opaque(Opaque::Image(_) | Opaque::SubpassInput { .. }) => None,
            _ => Some(Qualifier::HighP),
        })
    }

    /// `precision mediump float;`
    pub fn declare_default_precision(&mut self, precision: Qualifier, ty: Type, span: Span) -> Checked<()> {
        ensure!(self, precision_key(ty) == Some(ty), span, "only `float`, `int` and handles have a default precision");
        let is_counter = ty == Type::Opaque(Opaque::AtomicCounter);
        ensure!(self, !is_counter || precision == Qualifier::HighP, span, "an atomic counter is always `highp`");
        self.scopes.set_precision(ty, precision);
        Ok(())
    }
}

const DUAL_SOURCE_BLENDING: Feature =
    since(330, NEVER).or(any_of!(ARB_explicit_attrib_location | EXT_blend_func_extended));
