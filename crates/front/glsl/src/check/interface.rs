//! Inputs and outputs (GLSL 4.60, sections 4.3.4 and 4.3.6): their types, per-vertex arrays, and layouts.

use cruller_ir::shader::{Mode, Qualifier, Qualifiers, Stage, is_built_in};
use cruller_ir::{Space, Type};
use cruller_syntax::{Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, Checker};
use crate::builtin::variables::{STREAMS, limit};
use crate::language::feature::*;
use crate::language::keyword::Storage;
use crate::language::{NEVER, any_of};
use crate::tree::Variable;
use crate::types::Holds;

/// What the declarations so far mean for later ones.
#[derive(Default)]
pub struct Interface {
    pub uniform_defaults: Qualifiers,
    pub buffer_defaults: Qualifiers,
    pub output_defaults: Qualifiers,
    pub blocks: FxHashSet<(Space, Name)>,
    pub has_push_constants: bool,
    pub constant_ids: FxHashSet<u32>,
    /// The next free offset in each binding of atomic counters.
    pub counter_offsets: FxHashMap<u32, u32>,
    /// The length that the per-vertex inputs, and outputs, have been declared with.
    pub declared_vertices: [Option<u32>; 2],
    /// The `xfb_stride` of each buffer that has been given one.
    pub strides: FxHashMap<u32, u32>,
}

const PRIMITIVE_VERTICES: [(Mode, u32); 5] = [
    (Mode::Points, 1),
    (Mode::Lines, 2),
    (Mode::LinesAdjacency, 4),
    (Mode::Triangles, 3),
    (Mode::TrianglesAdjacency, 6),
];

impl Checker<'_> {
    /// Whether such a declaration is an array with an element for each vertex.
    pub(super) fn is_arrayed(&self, space: Space, qualifiers: &Qualifiers) -> bool {
        self.language.stage.has_vertex_arrays(space) && !qualifiers.has(Qualifier::Patch)
    }

    pub(super) fn is_per_vertex(&self, variable: &Variable) -> bool {
        self.is_arrayed(variable.space, &variable.qualifiers) && matches!(variable.ty, Type::Array(_))
    }

    /// How many vertices the stage reads or writes, once that is known.
    pub(super) fn vertex_count(&self, space: Space) -> Option<u32> {
        let modes = &self.program.shader.modes;
        match self.language.stage {
            Stage::Geometry => PRIMITIVE_VERTICES.iter().find(|(mode, _)| modes.has(*mode)).map(|entry| entry.1),
            _ if space == Space::Output => modes.value(Mode::Vertices),
            _ => Some(limit("MaxPatchVertices")),
        }
    }

    /// Gives a per-vertex array its length, or checks the one that it has.
    pub(super) fn size_per_vertex(&mut self, variable: &mut Variable) -> Checked<()> {
        if !self.is_arrayed(variable.space, &variable.qualifiers) {
            return Ok(());
        }
        let span = variable.span;
        let Some(array) = self.program.types.as_array(variable.ty) else {
            bail!(self, span, "this must be an array, with an element for each vertex")
        };
        let (count, side) = (self.vertex_count(variable.space), usize::from(variable.space == Space::Output));
        match (array.length, count) {
            (Some(length), _) => {
                let expected = count.unwrap_or(*self.interface.declared_vertices[side].get_or_insert(length));
                ensure!(
                    self,
                    length == expected,
                    span,
                    "there are {expected} vertices, so the length cannot be {length}"
                );
            }
            (None, Some(count)) => self.program.types.settle_length(&mut variable.ty, &mut variable.qualifiers, count),
            (None, None) => {}
        }
        Ok(())
    }

    /// An input or output outside any block.
    pub(super) fn check_varying(&mut self, variable: &mut Variable, storage: Option<Storage>) -> Checked<()> {
        self.size_per_vertex(variable)?;
        let (span, space) = (variable.span, variable.space);
        let ty = if self.is_per_vertex(variable) { self.program.types.part(variable.ty, 0) } else { variable.ty };
        let holds = self.program.types.facts(ty).holds;
        if holds.contains(Holds::INTEGER) {
            self.require(GLSL_130, span, "an integer input or output")?;
        }
        let needs = match (self.is_attribute(space), space) {
            (true, Space::Input) => {
                let doubles = desktop(410).or(any_of!(ARB_vertex_attrib_64bit));
                [(Holds::STRUCT, NOWHERE), (Holds::ARRAY, desktop(150)), (Holds::DOUBLE, doubles)]
            }
            (true, _) => [(Holds::STRUCT, NOWHERE), (Holds::MATRIX, NOWHERE), (Holds::DOUBLE, NOWHERE)],
            _ => [(Holds::STRUCT, if storage == Some(Storage::Varying) { NOWHERE } else { GLSL_150 }); 3],
        };
        if let Some((_, feature)) =
            needs.into_iter().find(|&(part, feature)| holds.contains(part) && !self.language.has(feature))
        {
            let kind = if space == Space::Input { "input" } else { "output" };
            bail!(
                self,
                span,
                "`{}` as a {} {kind} {}",
                self.spell(ty),
                self.language.stage_name(),
                self.language.explain(feature)
            );
        }
        if self.language.is_es() {
            self.check_es_nesting(ty, span)?;
        }
        self.check_passed_type(ty, space, &variable.qualifiers, span)?;
        self.check_components(ty, &variable.qualifiers, variable.qualifiers.has(Qualifier::Location), span)?;
        if space == Space::Output {
            self.inherit_output_defaults(&mut variable.qualifiers, false);
            self.check_output_layout(variable.ty, &variable.qualifiers, span)?;
        }
        Ok(())
    }

    /// In GLSL ES an input or output has at most one level of arrays or structures.
    fn check_es_nesting(&mut self, ty: Type, span: Span) -> Checked<()> {
        let depth = self.program.types.facts(ty).depth;
        ensure!(self, depth <= 1, span, "in GLSL ES an input or output cannot nest arrays and structures");
        Ok(())
    }

    /// The rules that variables and the members of blocks share.
    pub(super) fn check_passed_type(
        &mut self,
        ty: Type,
        space: Space,
        qualifiers: &Qualifiers,
        span: Span,
    ) -> Checked<()> {
        let holds = self.program.types.facts(ty).holds;
        ensure!(self, !holds.contains(Holds::BOOL), span, "an input or output cannot hold `bool`");
        let is_interpolated = match (self.language.stage, space) {
            (Stage::Fragment, Space::Input) => true,
            (Stage::Vertex, Space::Output) => self.language.is_es() && !self.language.since(NEVER, 310),
            _ => false,
        };
        let is_flat = qualifiers.has(Qualifier::Flat);
        let needs_flat = is_interpolated && holds.intersects(Holds::INTEGER | Holds::DOUBLE);
        ensure!(
            self,
            is_flat || !needs_flat,
            span,
            "integers and doubles cannot be interpolated, so this must be `flat`"
        );
        Ok(())
    }

    pub(super) fn check_components(
        &mut self,
        ty: Type,
        qualifiers: &Qualifiers,
        has_location: bool,
        span: Span,
    ) -> Checked<()> {
        if let Some(index) = qualifiers.value(Qualifier::Index) {
            ensure!(self, has_location && index <= 1, span, "`index` needs a `location`, and must be 0 or 1");
        }
        let Some(first) = qualifiers.value(Qualifier::Component) else { return Ok(()) };
        ensure!(self, has_location, span, "`component` needs a `location`");
        let Type::Number(scalar, lanes) = self.program.types.innermost(ty) else {
            bail!(self, span, "`component` applies only to scalars, vectors and arrays of them")
        };
        let width = scalar.bits().div_ceil(32);
        let fits = first % width == 0 && first + width * u32::from(lanes) <= 4;
        ensure!(self, fits, span, "`{}` cannot start at component {first}", self.spell(ty));
        Ok(())
    }

    /// Copies in the current stream, and the current feedback buffer if the output or a member of it is captured.
    pub(super) fn inherit_output_defaults(&self, qualifiers: &mut Qualifiers, captures_members: bool) {
        let is_captured =
            captures_members || qualifiers.first_of(&[Qualifier::XfbOffset, Qualifier::XfbStride]).is_some();
        for word in [Some(Qualifier::Stream), is_captured.then_some(Qualifier::XfbBuffer)].into_iter().flatten() {
            if let (false, Some(value)) = (qualifiers.has(word), self.interface.output_defaults.value(word)) {
                qualifiers.set(word, value);
            }
        }
    }

    /// Streams and transform feedback (GLSL 4.60, section 4.4.2.1).
    pub(super) fn check_output_layout(&mut self, ty: Type, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        ensure!(
            self,
            qualifiers.value(Qualifier::Stream).unwrap_or(0) < STREAMS,
            span,
            "there are only {STREAMS} streams"
        );
        let holds = self.program.types.facts(ty).holds;
        let unit = if holds.contains(Holds::DOUBLE) { 8 } else { 4 };
        let buffer = qualifiers.value(Qualifier::XfbBuffer).unwrap_or(0);
        if buffer > 0 {
            let buffers = limit("MaxTransformFeedbackBuffers");
            ensure!(self, buffer < buffers, span, "there are only {buffers} transform feedback buffers");
        }
        if let Some(offset) = qualifiers.value(Qualifier::XfbOffset) {
            ensure!(self, offset % unit == 0, span, "this `xfb_offset` must be a multiple of {unit}");
            ensure!(self, !holds.contains(Holds::UNSIZED), span, "a captured array needs a length");
        }
        if let Some(stride) = qualifiers.value(Qualifier::XfbStride) {
            let most = 4 * limit("MaxTransformFeedbackInterleavedComponents");
            ensure!(
                self,
                stride % unit == 0 && stride <= most,
                span,
                "this `xfb_stride` must be a multiple of {unit}, up to {most}"
            );
            let earlier = *self.interface.strides.entry(buffer).or_insert(stride);
            ensure!(self, earlier == stride, span, "buffer {buffer} already has the stride {earlier}");
        }
        Ok(())
    }

    /// The rules that concern several declarations at once.
    pub(super) fn check_interface(&mut self) -> Checked<()> {
        if self.language.stage == Stage::Fragment && self.language.is_es() {
            let is_output =
                |variable: &&Variable| variable.space == Space::Output && !is_built_in(self.text(variable.name));
            let outputs = || self.program.variables.values().filter(is_output);
            if let Some(output) =
                outputs().find(|it| !it.qualifiers.has(Qualifier::Location)).filter(|_| outputs().count() > 1)
            {
                bail!(self, output.span, "each of several outputs needs a `location`");
            }
        }
        Ok(())
    }
}
