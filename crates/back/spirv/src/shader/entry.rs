//! Declares a shader's entry point and its execution modes.

use cruller_ir::shader::{BuiltIn, Mode, Qualifier, Shader, Stage};
use cruller_spirv_tables::{fragment_mode_to_spirv, mode_to_spirv, stage_to_spirv};
use spirv::{Capability, ExecutionMode, Op, SourceLanguage};

use crate::sections::{Id, string};
use crate::writer::Writer;

impl Writer<'_> {
    /// Comes after the functions, which tell what is used.
    pub(super) fn entry_point(&mut self, shader: &Shader, main: Id) {
        let language = if shader.is_es() { SourceLanguage::ESSL } else { SourceLanguage::GLSL };
        self.out.source.put(Op::Source, &[language as u32, shader.version.into()], &[]);
        let mut operands = string("main");
        operands.extend_from_slice(&self.interface);
        let model = stage_to_spirv(shader.stage).map_or(0, |model| model as u32);
        self.out.entries.put(Op::EntryPoint, &[model, main], &operands);

        let mode = |writer: &mut Self, mode: ExecutionMode, operands: &[u32]| {
            writer.out.modes.put(Op::ExecutionMode, &[main, mode as u32], operands);
        };
        for (word, number) in shader.modes.iter() {
            match mode_to_spirv(word) {
                Some(known) => mode(self, known, number.as_slice()),
                None if (Mode::BlendMultiply..=Mode::BlendAllEquations).contains(&word) => {
                    self.refuse("advanced blending");
                }
                None => {}
            }
        }
        if shader.modes.has(Mode::PostDepthCoverage) {
            self.out.require(Capability::SampleMaskPostDepthCoverage);
            if !shader.modes.has(Mode::EarlyFragmentTests) {
                mode(self, ExecutionMode::EarlyFragmentTests, &[]);
            }
        }
        if self.out.has(Capability::TransformFeedback) {
            mode(self, ExecutionMode::Xfb, &[]);
        }
        // GLSL has defaults where SPIR-V has none.
        let lacks = |words: &[Mode]| shader.modes.first_of(words).is_none();
        match shader.stage {
            Stage::Vertex => {}
            Stage::TessControl => self.out.require(Capability::Tessellation),
            Stage::TessEvaluation if shader.modes.has(Mode::SplitTessellation) => {
                self.out.require(Capability::Tessellation)
            }
            Stage::TessEvaluation => {
                self.out.require(Capability::Tessellation);
                if lacks(&Mode::SPACINGS) {
                    mode(self, ExecutionMode::SpacingEqual, &[]);
                }
                if lacks(&[Mode::Cw, Mode::Ccw]) {
                    mode(self, ExecutionMode::VertexOrderCcw, &[]);
                }
            }
            Stage::Geometry => {
                self.out.require(Capability::Geometry);
                if lacks(&[Mode::Invocations]) {
                    mode(self, ExecutionMode::Invocations, &[1]);
                }
                let inputs =
                    [Mode::Points, Mode::Lines, Mode::LinesAdjacency, Mode::Triangles, Mode::TrianglesAdjacency];
                let outputs = [Mode::OutputPoints, Mode::LineStrip, Mode::TriangleStrip];
                if lacks(&inputs) || lacks(&outputs) || lacks(&[Mode::MaxVertices]) {
                    self.refuse("geometry shaders that leave their primitives or `max_vertices` to another file");
                }
            }
            Stage::Fragment => self.fragment_modes(shader).into_iter().for_each(|it| mode(self, it, &[])),
            Stage::Compute => {
                let size = Mode::LOCAL_SIZE.map(|axis| shader.modes.value(axis).unwrap_or(1));
                mode(self, ExecutionMode::LocalSize, &size);
            }
        }
    }

    fn fragment_modes(&self, shader: &Shader) -> Vec<ExecutionMode> {
        let mut modes = Vec::new();
        for (id, global) in &self.module.globals {
            let words = global.qualifiers.iter().map(|(word, _)| word);
            let words = words.filter(|&word| !shader.is_vulkan || word != Qualifier::PixelCenterInteger);
            modes.extend(words.filter_map(fragment_mode_to_spirv));
            if BuiltIn::of(&global.name) == Some(BuiltIn::FragDepth) && self.globals[id].id != 0 {
                modes.push(ExecutionMode::DepthReplacing);
            }
        }
        if !modes.contains(&ExecutionMode::OriginUpperLeft) {
            modes.push(if shader.is_vulkan { ExecutionMode::OriginUpperLeft } else { ExecutionMode::OriginLowerLeft });
        }
        modes
    }
}
