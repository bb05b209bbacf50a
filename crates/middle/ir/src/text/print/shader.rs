//! Writes the lines that only a shader has.

use std::fmt::{self, Write};

use super::{Quoted, lane_text, print_type, separated};
use crate::Module;
use crate::shader::{Formula, Keyword, KeywordSet, Shader};

pub(super) fn write_shader(out: &mut String, module: &Module, shader: &Shader) -> fmt::Result {
    write!(out, "shader {} {} {}", shader.stage, shader.version, shader.profile)?;
    out.push_str(if shader.is_vulkan { " vulkan" } else { "" });
    write_set(out, &shader.modes)?;
    for (name, behavior) in &shader.extensions {
        write!(out, "\n  extension {} {behavior}", Quoted(name))?;
    }
    for buffer in &shader.feedback_buffers {
        out.push_str("\n  feedback");
        write_set(out, buffer)?;
    }
    for ty in &shader.subroutine_types {
        write!(out, "\n  subroutine_type {} (", Quoted(&ty.name))?;
        separated(out, &ty.params, |out, &param| write!(out, " {}", print_type(module, param)))?;
        write!(out, " ) -> {}", print_type(module, ty.result))?;
    }
    for subroutine in &shader.subroutines {
        write!(out, "\n  subroutine {} (", Quoted(&subroutine.function))?;
        separated(out, &subroutine.types, |out, ty| write!(out, " {ty}"))?;
        out.push_str(" )");
        subroutine.index.iter().try_for_each(|index| write!(out, " index {index}"))?;
    }
    for length in &shader.lengths {
        out.push_str("\n  length");
        write_formula(out, length)?;
    }
    writeln!(out)
}

/// ` ( word, word = number )`, or nothing for an empty set.
pub(super) fn write_set<K: Keyword>(out: &mut String, set: &KeywordSet<K>) -> fmt::Result {
    if set.is_empty() {
        return Ok(());
    }
    out.push_str(" (");
    separated(out, set.iter(), |out, (word, value)| {
        write!(out, " {word}")?;
        value.iter().try_for_each(|value| write!(out, " = {value}"))
    })?;
    write!(out, " )")
}

fn write_formula(out: &mut String, formula: &Formula) -> fmt::Result {
    match formula {
        Formula::Literal(scalar, bits) => write!(out, " {scalar} {}", lane_text(Some(*scalar), *bits)),
        Formula::Constant(id) => write!(out, " constant {id}"),
        Formula::Apply(op, scalar, operands) => {
            write!(out, " {scalar} {op} (")?;
            separated(out, operands, write_formula)?;
            write!(out, " )")
        }
    }
}
