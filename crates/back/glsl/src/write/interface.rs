//! What comes before the functions: the version, extensions, layout of the stage, structs and globals.

use cruller_ir::shader::{
    Keyword, Mode, Opaque, Profile, Qualifier, QualifierKind, Qualifiers, Stage, is_built_in, type_name,
};
use cruller_ir::{EntitySet, Global, GlobalId, Op, Scalar, Space, StructId, Type};

use super::{Defaults, Writer};
use crate::precision::{Precision, declared, flagged};
use crate::usage::Usage;

/// The output has no `#include` or `#line`, and drivers do not know these.
const SPENT_EXTENSIONS: [&str; 3] =
    ["GL_GOOGLE_include_directive", "GL_GOOGLE_cpp_style_line_directive", "GL_ARB_shading_language_include"];

impl Writer<'_> {
    pub(super) fn header(&mut self, usage: &Usage) {
        let shader = self.shader;
        put!(self, "#version {}", shader.version);
        if shader.profile != Profile::Unstated && !self.dialect.is_es_100 {
            put!(self, " {}", shader.profile);
        }
        self.put("\n");
        for (name, behavior) in shader.extensions.iter().filter(|(name, _)| !SPENT_EXTENSIONS.contains(&&name[..])) {
            put!(self, "#extension {name} : {behavior}\n");
        }
        if shader.modes.has(Mode::InvariantAll) {
            self.put("#pragma STDGL invariant(all)\n");
        }
        self.paragraph();
        self.default_precisions(usage);
        for (is_input, storage) in [(true, "in"), (false, "out")] {
            let is_wanted = |&(mode, _): &(Mode, _)| mode.is_for_input() == is_input && mode != Mode::InvariantAll;
            let modes = shader.modes.iter().filter(is_wanted);
            if self.layout(
                modes.map(|(mode, value)| (if mode == Mode::OutputPoints { Mode::Points } else { mode }, value)),
            ) {
                put!(self, "{storage};\n");
            }
        }
        self.paragraph();
    }

    /// Makes the most common precisions the defaults.
    fn default_precisions(&mut self, usage: &Usage) {
        let high = Some(Qualifier::HighP);
        if !self.shader.is_es() {
            self.defaults =
                if self.shader.is_vulkan { Defaults { float: high, int: high } } else { Defaults::default() };
            return;
        }
        let (module, mut votes) = (self.module, Vec::<(bool, Precision)>::new());
        let mut vote = |ty: Type, precision: Precision| {
            let scalar = self.module.types.scalar_of(module.types.pointee(ty).unwrap_or(ty));
            votes.extend(scalar.filter(|&scalar| scalar != Scalar::Bool).map(|scalar| (scalar.is_float(), precision)));
        };
        for global in usage.globals.iter().map(|&id| &module[id]).filter(|global| !is_built_in(&global.name)) {
            vote(global.ty, declared(&global.qualifiers));
        }
        for function in usage.functions.iter().map(|&id| &module[id]) {
            function.walk(function.body, &mut |value| vote(function.ty(value), flagged(function[value].flags)));
        }
        let winner = |is_float: bool| {
            let count = |word: Qualifier| votes.iter().filter(|&&vote| vote == (is_float, Some(word))).count();
            let counts = [Qualifier::LowP, Qualifier::MediumP, Qualifier::HighP].map(|word| (count(word), word));
            counts.into_iter().max().filter(|best| best.0 > 0).map(|best| best.1)
        };
        let is_fragment = self.is_stage(Stage::Fragment);
        let implied = if is_fragment { Some(Qualifier::MediumP) } else { high };
        self.defaults = Defaults { float: winner(true).or(implied), int: winner(false).or(implied) };
        for (default, ty, is_needed) in [(self.defaults.float, "float", is_fragment), (self.defaults.int, "int", false)]
        {
            if let Some(precision) = default.filter(|_| is_needed || default != implied) {
                put!(self, "precision {precision} {ty};\n");
            }
        }
    }

    /// Writes `layout(...) ` and returns true, if there are any words for it.
    fn layout<K: Keyword>(&mut self, words: impl Iterator<Item = (K, Option<u32>)>) -> bool {
        let start = self.out.len();
        for (index, (word, value)) in words.enumerate() {
            put!(self, "{}{word}", if index == 0 { "layout(" } else { ", " });
            value.inspect(|value| put!(self, " = {value}"));
        }
        let has_any = self.out.len() > start;
        self.put(if has_any { ") " } else { "" });
        has_any
    }

    /// All but the precision, in the order that old versions insist on. Returns whether there was a layout.
    pub(super) fn qualifiers(&mut self, qualifiers: &Qualifiers) -> bool {
        use QualifierKind::*;
        let has_layout =
            self.layout(qualifiers.iter().filter(|(word, _)| matches!(word.kind(), Layout | NumberedLayout | Format)));
        for (word, _) in qualifiers.iter().filter(|(word, _)| matches!(word.kind(), Auxiliary | Memory)) {
            put!(self, "{word} ");
        }
        has_layout
    }

    pub(super) fn declarations(&mut self, usage: &Usage) {
        let module = self.module;
        // The length of any array may depend on a specialisation constant.
        let is_constant = |id: &&GlobalId| module[**id].qualifiers.has(Qualifier::ConstantId);
        let (constants, variables): (Vec<_>, Vec<_>) = usage.globals.iter().partition(is_constant);
        constants.into_iter().for_each(|id| self.global(&module.globals[id], true));
        for &id in &usage.structs {
            if !is_built_in(&module.names[module.types[id].name]) {
                self.paragraph();
                self.put("struct ");
                self.members(id);
                self.put(";\n\n");
            }
        }
        for declared in &self.shader.subroutine_types {
            self.put("subroutine ");
            self.ty(declared.result);
            put!(self, " {}(", declared.name);
            self.subroutine_parameters(declared);
            self.put(");\n");
        }
        let written = self.written_globals(usage);
        for id in variables {
            self.global(&module.globals[id], !written.contains(id) && !usage.is_partial);
        }
        // These come last, since each also sets the buffer of the outputs after it.
        for buffer in &self.shader.feedback_buffers {
            self.layout(buffer.iter());
            self.put("out;\n");
        }
    }

    /// The globals that are used in any way but being read.
    fn written_globals(&self, usage: &Usage) -> EntitySet<GlobalId> {
        let mut written = EntitySet::new();
        for function in usage.functions.iter().map(|&id| &self.module[id]) {
            function.walk(function.body, &mut |value| {
                if matches!(function[value].op, Op::Load(_) | Op::Access) {
                    return;
                }
                for &arg in &function[value].args {
                    if let Op::Global(id) = function[function.variable_of(arg)].op {
                        written.insert(id);
                    }
                }
            });
        }
        written
    }

    fn global(&mut self, global: &Global, is_unchanged: bool) {
        let (types, qualifiers) = (&self.module.types, &global.qualifiers);
        let Type::Ref(reference) = global.ty else { return self.unspellable = Some(Op::Alloca(0, global.align)) };
        let (ty, space) = (types[reference].pointee, types[reference].space);
        let element = types.innermost(ty);
        let block =
            if let Type::Struct(id) = element { Some(id).filter(|_| qualifiers.has(Qualifier::Block)) } else { None };
        let is_built_in = is_built_in(&global.name) || block.is_some() && is_built_in(&type_name(self.module, element));
        if is_built_in && !qualifiers.has(Qualifier::Redeclared) {
            for word in [Qualifier::Invariant, Qualifier::Precise].into_iter().filter(|&word| qualifiers.has(word)) {
                put!(self, "{word} {};\n", global.name);
            }
            return;
        }

        if block.is_some() {
            self.paragraph();
        }
        // A member can only repeat its block's buffer, which may have been a default.
        let members = block.iter().flat_map(|&id| &types[id].members);
        let mut stated = qualifiers.clone();
        stated.extend(
            members.flat_map(|member| member.qualifiers.iter()).filter(|entry| entry.0 == Qualifier::XfbBuffer),
        );
        let has_layout = self.qualifiers(&stated);
        // Extensions bring `in` and `out` to the old versions, for variables with a layout and for fragment outputs.
        let is_varying =
            !(self.dialect.is_modern || has_layout || space == Space::Output && self.is_stage(Stage::Fragment));
        if space == Space::PushConstant && !qualifiers.has(Qualifier::PushConstant) {
            self.put("layout(push_constant) ");
        }
        let is_const = global.initializer.is_some() && is_unchanged && !qualifiers.has(Qualifier::Precise);
        self.put(match space {
            _ if qualifiers.has(Qualifier::ConstantId) => "const ",
            Space::Private | Space::Generic if is_const => "const ",
            Space::Private | Space::Generic => "",
            Space::Local => "shared ",
            Space::Global => "buffer ",
            Space::Constant if matches!(element, Type::Opaque(Opaque::Subroutine(_))) => "subroutine uniform ",
            Space::Constant | Space::PushConstant => "uniform ",
            Space::Input if is_varying && self.is_stage(Stage::Vertex) => "attribute ",
            Space::Input | Space::Output if is_varying => "varying ",
            Space::Input => "in ",
            Space::Output => "out ",
        });
        if let Some(id) = block {
            self.members(id);
        } else {
            self.precision(ty, declared(qualifiers));
            self.put(&type_name(self.module, ty));
        }
        // The only length that a tessellation input can state is the driver's `gl_MaxPatchVertices`.
        let is_per_vertex = space == Space::Input
            && !qualifiers.has(Qualifier::Patch)
            && matches!(self.shader.stage, Stage::TessControl | Stage::TessEvaluation);
        let is_implicit = qualifiers.has(Qualifier::ImplicitSize) && space != Space::Private;
        self.name_and_lengths(&global.name, ty, is_implicit || is_per_vertex);
        if let Some(initializer) = &global.initializer {
            self.put(" = ");
            self.constant(ty, initializer);
        }
        self.put(if block.is_some() { ";\n\n" } else { ";\n" });
    }

    fn name_and_lengths(&mut self, name: &str, mut ty: Type, is_implicit: bool) {
        self.put(if name.is_empty() { "" } else { " " });
        self.put(name);
        if let (Type::Array(id), true) = (ty, is_implicit) {
            self.put("[]");
            ty = self.module.types[id].element;
        }
        self.lengths(ty);
    }

    /// The name of a struct or block, and its braces.
    fn members(&mut self, id: StructId) {
        let module = self.module;
        put!(self, "{} {{\n", &module.names[module.types[id].name]);
        for member in &module.types[id].members {
            self.put("    ");
            self.qualifiers(&member.qualifiers);
            self.precision(member.ty, declared(&member.qualifiers));
            self.put(&type_name(module, member.ty));
            self.name_and_lengths(
                &module.names[member.name],
                member.ty,
                member.qualifiers.has(Qualifier::ImplicitSize),
            );
            self.put(";\n");
        }
        self.put("}");
    }
}
