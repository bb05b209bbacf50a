//! Qualifiers without a variable: the stage's modes, and the defaults for later declarations.

use cruller_ir::shader::{Mode, Qualifier, Qualifiers, Stage};
use cruller_ir::{Space, Type};
use cruller_syntax::Span;

use super::qualifier::{Role, Site, override_with};
use super::{Checked, Checker, Specifiers};
use crate::builtin::variables::limit;
use crate::language::feature::*;
use crate::language::keyword::Storage;
use crate::language::{NEVER, Stages, any_of};

/// Modes of which a shader can have only one.
const EXCLUSIVE: [std::ops::RangeInclusive<Mode>; 4] = [
    Mode::Points..=Mode::Isolines,
    Mode::EqualSpacing..=Mode::FractionalOddSpacing,
    Mode::Cw..=Mode::Ccw,
    Mode::OutputPoints..=Mode::TriangleStrip,
];
const GEOMETRY_INVOCATIONS: u32 = 32;
const WORK_GROUP_INVOCATIONS: u64 = 1024;

/// The stages that have a mode, and what they need for it.
fn needs(mode: Mode) -> (Stages, Feature) {
    use Mode::*;
    match mode {
        Triangles => (Stages::GEOMETRY | Stages::EVALUATION, ALWAYS),
        Points | Lines | LinesAdjacency | TrianglesAdjacency | OutputPoints | LineStrip | TriangleStrip
        | MaxVertices => (Stages::GEOMETRY, ALWAYS),
        Invocations => (Stages::GEOMETRY, since(400, 310).or(any_of!(ARB_gpu_shader5))),
        Quads | Isolines | EqualSpacing | FractionalEvenSpacing | FractionalOddSpacing | Cw | Ccw | PointMode => {
            (Stages::EVALUATION, ALWAYS)
        }
        Vertices => (Stages::CONTROL, ALWAYS),
        EarlyFragmentTests => (Stages::FRAGMENT, IMAGES),
        PostDepthCoverage => (Stages::FRAGMENT, only_with(any_of!(ARB_post_depth_coverage))),
        LocalSizeX | LocalSizeY | LocalSizeZ => (Stages::COMPUTE, ALWAYS),
        LocalSizeXId | LocalSizeYId | LocalSizeZId => (Stages::COMPUTE, VULKAN),
        _ => (Stages::FRAGMENT, since(NEVER, 320).or(any_of!(KHR_blend_equation_advanced))),
    }
}

impl Checker<'_> {
    /// Checks that the language has the shader's stage.
    pub fn check_stage(&mut self, span: Span) -> Checked<()> {
        let feature = match self.language.stage {
            Stage::Vertex | Stage::Fragment => return Ok(()),
            Stage::TessControl | Stage::TessEvaluation => TESSELLATION,
            Stage::Geometry => GEOMETRY,
            Stage::Compute => COMPUTE,
        };
        self.require(feature, span, &format!("a {} shader", self.language.stage_name()))
    }

    /// `layout(...) in;` and its like.
    pub fn declare_defaults(&mut self, specifiers: &Specifiers) -> Checked<()> {
        let span = specifiers.span;
        let space = match specifiers.storage {
            Some(Storage::In) if self.scopes.is_global() => Space::Input,
            Some(Storage::Out | Storage::Uniform | Storage::Buffer) => self.space(specifiers)?,
            _ => bail!(self, span, "these qualifiers need a type and a name"),
        };
        let qualifiers = self.qualifiers(specifiers, Site::new(Role::Defaults, space, Type::Void), span)?;
        let sizes_before = self.local_size();
        for (mode, value) in specifiers.modes.iter() {
            let mode = if (mode, space) == (Mode::Points, Space::Output) { Mode::OutputPoints } else { mode };
            self.declare_mode(mode, value, space, span)?;
        }
        if specifiers.modes.first_of(&Mode::LOCAL_SIZE).is_some() {
            self.check_local_size(specifiers, sizes_before)?;
        }
        match space {
            Space::Constant => override_with(&mut self.interface.uniform_defaults, &qualifiers),
            Space::Global => override_with(&mut self.interface.buffer_defaults, &qualifiers),
            Space::Output => self.declare_output_defaults(qualifiers, span)?,
            _ => {}
        }
        Ok(())
    }

    fn declare_mode(&mut self, mode: Mode, value: Option<u32>, space: Space, span: Span) -> Checked<()> {
        let (stages, feature) = needs(mode);
        let is_suited =
            self.language.is_in(stages) && space == if mode.is_for_input() { Space::Input } else { Space::Output };
        ensure!(self, is_suited, span, "`{mode}` does not apply here in a {} shader", self.language.stage_name());
        ensure!(self, self.language.has(feature), span, "`{mode}` {}", self.language.explain(feature));
        let modes = &self.program.shader.modes;
        let contradicts = |&(other, earlier): &(Mode, Option<u32>)| match other == mode {
            true => earlier != value,
            false => EXCLUSIVE.iter().any(|set| set.contains(&mode) && set.contains(&other)),
        };
        let contradicted = modes.iter().find(contradicts);
        if let Some((other, _)) = contradicted {
            bail!(self, span, "this contradicts an earlier `{other}`");
        }
        let range = match mode {
            Mode::MaxVertices => 0..=limit("MaxGeometryOutputVertices"),
            Mode::Vertices => 1..=limit("MaxPatchVertices"),
            Mode::Invocations => 1..=GEOMETRY_INVOCATIONS,
            Mode::LocalSizeX | Mode::LocalSizeY | Mode::LocalSizeZ => 1..=limit("MaxComputeWorkGroupSize"),
            _ => 0..=u32::MAX,
        };
        let fits = value.is_none_or(|value| range.contains(&value));
        ensure!(self, fits, span, "`{mode}` must be from {} to {}", range.start(), range.end());
        let was_counted = self.vertex_count(space).is_some();
        self.program.shader.modes.extend([(mode, value)]);
        match self.vertex_count(space).filter(|_| !was_counted && self.is_arrayed(space, &Qualifiers::default())) {
            Some(count) => self.size_earlier_arrays(space, count, span),
            None => Ok(()),
        }
    }

    /// Gives the number of vertices to the per-vertex arrays that were declared before it was known.
    fn size_earlier_arrays(&mut self, space: Space, count: u32, span: Span) -> Checked<()> {
        let declared = self.interface.declared_vertices[usize::from(space == Space::Output)].unwrap_or(count);
        ensure!(self, declared == count, span, "this means {count} vertices, but an earlier array has {declared}");
        for id in self.program.variables.keys() {
            let variable = &self.program[id];
            if variable.space == space && self.is_per_vertex(variable) && self.program.types.is_unsized(variable.ty) {
                self.check_late_length(id, count, span)?;
                let variable = &mut self.program.variables[id];
                self.program.types.settle_length(&mut variable.ty, &mut variable.qualifiers, count);
            }
        }
        Ok(())
    }

    /// The size of a work-group, if any axis has been given one.
    pub(super) fn local_size(&self) -> Option<[u32; 3]> {
        let modes = &self.program.shader.modes;
        modes.first_of(&Mode::LOCAL_SIZE).map(|_| Mode::LOCAL_SIZE.map(|axis| modes.value(axis).unwrap_or(1)))
    }

    fn check_local_size(&mut self, specifiers: &Specifiers, before: Option<[u32; 3]>) -> Checked<()> {
        let size = Mode::LOCAL_SIZE.map(|axis| specifiers.modes.value(axis).unwrap_or(1));
        let agrees = self.language.is_vulkan || before.is_none_or(|before| before == size);
        ensure!(self, agrees, specifiers.span, "this contradicts the earlier size of the work-group");
        let fits = size.iter().map(|&axis| u64::from(axis)).product::<u64>() <= WORK_GROUP_INVOCATIONS;
        ensure!(
            self,
            fits || self.language.is_vulkan,
            specifiers.span,
            "a work-group has at most {WORK_GROUP_INVOCATIONS} invocations"
        );
        Ok(())
    }

    fn declare_output_defaults(&mut self, mut qualifiers: Qualifiers, span: Span) -> Checked<()> {
        self.inherit_output_defaults(&mut qualifiers, false);
        self.check_output_layout(Type::Void, &qualifiers, span)?;
        override_with(&mut self.interface.output_defaults, &qualifiers);
        qualifiers.remove(Qualifier::Stream);
        if !qualifiers.is_empty() {
            qualifiers.set(Qualifier::XfbBuffer, qualifiers.value(Qualifier::XfbBuffer).unwrap_or(0));
            self.program.shader.feedback_buffers.push(qualifiers);
        }
        Ok(())
    }
}
