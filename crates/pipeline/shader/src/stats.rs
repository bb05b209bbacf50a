//! Counts the work in a shader.

use std::fmt;

use cruller_ir::shader::Intrinsic;
use cruller_ir::{FunctionId, Module, Op, SecondaryMap};

/// What optimisation did to a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stats {
    /// As the source had it.
    pub before: Counts,
    /// As the output has it.
    pub after: Counts,
}

/// What `main` holds, with a function's body counted at each call and a loop's body counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Arithmetic, built-in functions and branches, each one whatever its vector width. Moving data is free.
    pub operations: u64,
    /// Those operations that read a texture or an image.
    pub texture_reads: u64,
}

impl Counts {
    pub(crate) fn of(module: &Module) -> Self {
        let main = module.find_function("main");
        main.map(|main| Self::of_function(module, main, &mut SecondaryMap::new())).unwrap_or_default()
    }

    fn of_function(module: &Module, id: FunctionId, known: &mut SecondaryMap<FunctionId, Option<Self>>) -> Self {
        if let Some(counts) = known[id] {
            return counts;
        }
        let (function, mut total) = (&module[id], Self::default());
        function.walk(function.body, &mut |value| {
            let counts = match function[value].op {
                Op::Call(callee) => Self::of_function(module, callee, known),
                Op::Texture(_) | Op::Intrinsic(Intrinsic::ImageLoad | Intrinsic::SubpassLoad) => {
                    Self { operations: 1, texture_reads: 1 }
                }
                op => Self { operations: computes(op).into(), texture_reads: 0 },
            };
            total.operations = total.operations.saturating_add(counts.operations);
            total.texture_reads = total.texture_reads.saturating_add(counts.texture_reads);
        });
        known[id] = Some(total);
        total
    }
}

fn computes(op: Op) -> bool {
    use Op::*;
    op.signature().is_some()
        || matches!(op, Intrinsic(_) | Atomic(_) | Barrier(_) | Select | Any | All | If(_) | Switch(_))
}

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { before, after } = self;
        write!(out, "operations {} -> {}, ", before.operations, after.operations)?;
        write!(out, "texture reads {} -> {}", before.texture_reads, after.texture_reads)
    }
}
