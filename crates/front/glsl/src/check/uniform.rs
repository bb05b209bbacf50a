//! Uniforms outside blocks, and the bindings of handles and blocks.

use cruller_ir::Type;
use cruller_ir::shader::{Opaque, Qualifier, QualifierKind, Qualifiers, Stage};
use cruller_syntax::Span;

use super::{Checked, Checker};
use crate::builtin::variables::limit;
use crate::language::any_of;
use crate::tree::Variable;
use crate::types::Holds;

pub const COUNTER_BYTES: u32 = 4;

impl Checker<'_> {
    pub(super) fn check_uniform(&mut self, variable: &mut Variable) -> Checked<()> {
        let (span, qualifiers) = (variable.span, &variable.qualifiers);
        if let Some(id) = qualifiers.value(Qualifier::ConstantId) {
            ensure!(self, self.interface.constant_ids.insert(id), span, "another constant has the id {id}");
            return Ok(());
        }
        let Type::Opaque(handle) = self.program.types.innermost(variable.ty) else {
            let is_allowed = !self.language.is_vulkan || self.program.types.holds(variable.ty, Holds::OPAQUE);
            ensure!(self, is_allowed, span, "in Vulkan a uniform that is not a handle must be in a block");
            return Ok(());
        };
        match handle {
            Opaque::AtomicCounter => return self.place_counter(variable),
            Opaque::Image(_) => self.check_image_format(qualifiers, span)?,
            Opaque::SubpassInput { .. } => {
                ensure!(
                    self,
                    self.language.stage == Stage::Fragment,
                    span,
                    "only a fragment shader has subpass inputs"
                );
                let is_indexed = qualifiers.has(Qualifier::InputAttachmentIndex);
                ensure!(self, is_indexed, span, "a subpass input needs an `input_attachment_index`");
            }
            _ => {}
        }
        let units =
            if matches!(handle, Opaque::Image(_)) { IMAGE_UNITS } else { limit("MaxCombinedTextureImageUnits") };
        self.check_binding(variable, units)
    }

    /// Each element of an array takes a binding of its own, except in Vulkan.
    pub(super) fn check_binding(&mut self, variable: &Variable, available: u32) -> Checked<()> {
        let Some(first) = variable.qualifiers.value(Qualifier::Binding).filter(|_| !self.language.is_vulkan) else {
            return Ok(());
        };
        let fits = first.saturating_add(self.program.types.elements(variable.ty)) <= available;
        ensure!(self, fits, variable.span, "this needs bindings beyond the {available} that there are");
        Ok(())
    }

    fn check_image_format(&mut self, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        let is_one_way = qualifiers.first_of(&[Qualifier::ReadOnly, Qualifier::WriteOnly]).is_some();
        match qualifiers.of_kind(QualifierKind::Format) {
            Some(Qualifier::R32f | Qualifier::R32i | Qualifier::R32ui) => {}
            Some(format) => ensure!(
                self,
                is_one_way || !self.language.is_es(),
                span,
                "an `{format}` image must be `readonly` or `writeonly`"
            ),
            None if self.language.enables(any_of!(EXT_shader_image_load_formatted)) => {}
            None if self.language.is_es() && !self.language.is_vulkan => {
                bail!(self, span, "an image needs a format, as in `layout(rgba8)`")
            }
            None => ensure!(
                self,
                qualifiers.has(Qualifier::WriteOnly),
                span,
                "an image needs a format unless it is `writeonly`"
            ),
        }
        Ok(())
    }

    /// Moves the next offset in a binding of counters, as `layout(binding = 1, offset = 8) uniform atomic_uint;` does.
    pub(super) fn set_counter_offset(&mut self, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        let Some(binding) = qualifiers.value(Qualifier::Binding) else {
            bail!(self, span, "an atomic counter needs a `binding`")
        };
        let bindings = limit("MaxAtomicCounterBindings");
        ensure!(self, binding < bindings, span, "the binding of an atomic counter must be below {bindings}");
        if let Some(offset) = qualifiers.value(Qualifier::Offset) {
            ensure!(self, offset % COUNTER_BYTES == 0, span, "the offset of an atomic counter must be a multiple of 4");
            self.interface.counter_offsets.insert(binding, offset);
        }
        Ok(())
    }

    fn place_counter(&mut self, variable: &mut Variable) -> Checked<()> {
        ensure!(
            self,
            !self.program.types.is_unsized(variable.ty),
            variable.span,
            "an array of counters needs a length"
        );
        self.set_counter_offset(&variable.qualifiers, variable.span)?;
        let binding = variable.qualifiers.value(Qualifier::Binding).unwrap_or(0);
        let next = self.interface.counter_offsets.entry(binding).or_default();
        variable.qualifiers.set(Qualifier::Offset, *next);
        *next = next.saturating_add(self.program.types.elements(variable.ty).saturating_mul(COUNTER_BYTES));
        Ok(())
    }
}

/// More than `gl_MaxImageUnits` promises, as drivers have.
const IMAGE_UNITS: u32 = 192;
