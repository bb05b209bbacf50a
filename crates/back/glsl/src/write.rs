//! Spells a prepared module. [`Writer`] knows types, constants and declarations; [`Body`] knows one function.

/// Appends formatted text.
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {
        std::fmt::Write::write_fmt(&mut $writer.out, format_args!($($format)*)).expect("a string takes any text")
    };
}

mod calls;
mod control;
mod expression;
mod function;
mod interface;
mod literal;
mod operator;
mod statement;

use cruller_ir::shader::{MOST_SPELLED_PARTS, Shader, Stage, type_name};
use cruller_ir::{Module, Op, Scalar, Type};

use crate::dialect::Dialect;
use crate::names::Scope;
use crate::precision::{Precision, Precisions};
use crate::usage::Usage;
use crate::{Error, Style};
use function::Body;

pub fn write(
    module: &Module,
    usage: &Usage,
    precisions: &[Precisions],
    scope: Scope,
    style: Style,
) -> Result<String, Error> {
    let shader = module.shader.as_deref().ok_or(Error::NotAShader)?;
    let mut writer = Writer {
        module,
        shader,
        dialect: Dialect::of(shader),
        style,
        scope,
        defaults: Defaults::default(),
        out: String::with_capacity(4096),
        depth: 0,
        unspellable: None,
        spelled_parts: 0,
    };
    writer.header(usage);
    writer.declarations(usage);
    for (&id, precisions) in usage.functions.iter().zip(precisions) {
        writer.paragraph();
        Body::write(&mut writer, usage, id, precisions);
        if writer.spelled_parts > MOST_SPELLED_PARTS {
            return Err(Error::TooManyParts(module[id].name.clone()));
        }
    }
    writer.unspellable.map_or(Ok(writer.out), |op| Err(Error::Unspellable(op)))
}

/// The precisions that need no qualifier.
#[derive(Clone, Copy, Default)]
struct Defaults {
    float: Precision,
    int: Precision,
}

struct Writer<'a> {
    module: &'a Module,
    shader: &'a Shader,
    dialect: Dialect,
    style: Style,
    scope: Scope,
    defaults: Defaults,
    out: String,
    /// How far lines are indented.
    depth: usize,
    unspellable: Option<Op>,
    spelled_parts: usize,
}

impl Writer<'_> {
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Starts a line.
    fn line(&mut self, text: &str) {
        // Past some depth indenting shows nothing, and would make the text grow quadratically.
        (0..self.depth.min(24)).for_each(|_| self.put("    "));
        self.put(text);
    }

    /// Leaves one blank line.
    fn paragraph(&mut self) {
        if !self.out.ends_with("\n\n") {
            self.put("\n");
        }
    }

    /// The indices of the parts of a type, which are about to be spelled out. Past the limit there are none.
    fn spell_parts(&mut self, ty: Type) -> std::ops::Range<u32> {
        let count = self.module.types.part_count(ty).unwrap_or(0);
        self.spelled_parts += count as usize;
        0..if self.spelled_parts > MOST_SPELLED_PARTS { 0 } else { count }
    }

    fn is_stage(&self, stage: Stage) -> bool {
        self.shader.stage == stage
    }

    /// Writes a precision qualifier, if the type takes one and the default is another.
    fn precision(&mut self, ty: Type, precision: Precision) {
        let default = match self.module.types.scalar_of(ty) {
            Some(Scalar::F32) => self.defaults.float,
            Some(Scalar::I32 | Scalar::U32) => self.defaults.int,
            _ if matches!(self.module.types.innermost(ty), Type::Opaque(_)) => None,
            _ => return,
        };
        if let Some(precision) = precision.filter(|_| precision != default) {
            put!(self, "{precision} ");
        }
    }

    /// As in `float[3]`.
    fn ty(&mut self, ty: Type) {
        self.put(&type_name(self.module, ty));
        self.lengths(ty);
    }

    /// As in `float name[3]`.
    fn declarator(&mut self, ty: Type, name: &str) {
        [&type_name(self.module, ty), " ", name].into_iter().for_each(|text| self.put(text));
        self.lengths(ty);
    }

    fn lengths(&mut self, mut ty: Type) {
        while let Type::Array(id) = ty {
            let array = self.module.types[id];
            self.put("[");
            match (array.length, array.formula) {
                (Some(length), _) => put!(self, "{length}"),
                (_, Some(formula)) => self.formula(&self.shader.lengths[usize::from(formula)], false),
                _ => {}
            }
            self.put("]");
            ty = array.element;
        }
    }
}
