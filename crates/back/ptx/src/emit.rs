//! Writes bottom IR as PTX.
//!
//! Each value has a register of its own: a predicate, or 32 or 64 untyped bits. One of 8 or 16 bits lies at the bottom
//! of 32, and the rest may be anything. A vector, which only a call or a parameter makes, has one for each lane.

/// Writes one instruction.
macro_rules! emit {
    ($emitter:expr, $($format:tt)*) => { $emitter.instruction(format_args!($($format)*)) };
}

mod arithmetic;
mod calls;
mod control;
mod memory;
mod operand;
mod queries;

use std::fmt::{self, Write};

use cruller_ir::{Function, FunctionId, GlobalId, Module, Op, SecondaryMap, Value};
use cruller_opt::KERNEL;
use operand::{Class, Operand};

use crate::access::Accesses;
use crate::bundle::{Role, find_bundles};
use crate::{Result, Specialization};

/// A kernel and the functions that it calls.
pub(crate) struct Unit<'a> {
    pub module: &'a Module,
    pub specialization: &'a Specialization,
    pub entry: &'a str,
    /// An operand for `mov`.
    pub address: &'a dyn Fn(GlobalId) -> String,
}

impl Unit<'_> {
    /// Gives the text, and whether the kernel may write to the memory of each argument.
    pub fn emit(&self) -> Result<(String, Vec<bool>)> {
        let (mut text, mut writes) = (String::new(), Vec::new());
        for id in self.module.functions.keys().filter(|&id| id != KERNEL) {
            let _ = writeln!(text, "{};", self.function_head(id));
        }
        for id in self.module.functions.keys() {
            let mut emitter = Emitter::new(self, id);
            emitter.body()?;
            if id == KERNEL {
                writes.extend(emitter.function.params().iter().map(|&param| emitter.accesses.may_write(param)));
            }
            let head = if id == KERNEL { emitter.entry_head() } else { self.function_head(id) };
            let [predicates, words, doubles] = emitter.register_counts.map(|count| count + 1);
            let _ = writeln!(
                text,
                "\n{head}\n{{\n\t.reg .pred %p<{predicates}>;\n\t.reg .b32 %r<{words}>;\n\t.reg .b64 %d<{doubles}>;\n{}}}",
                emitter.text
            );
        }
        Ok((text, writes))
    }
}

struct Emitter<'a> {
    unit: &'a Unit<'a>,
    function: &'a Function,
    is_entry: bool,
    accesses: Accesses<'a>,
    bundles: SecondaryMap<Value, Role>,
    registers: SecondaryMap<Value, Option<Operand>>,
    /// By [`Class`].
    register_counts: [u32; 3],
    /// How many constructs are open.
    depth: u32,
    reads_launch_words: bool,
    text: String,
}

impl<'a> Emitter<'a> {
    fn new(unit: &'a Unit, id: FunctionId) -> Self {
        let (function, is_entry) = (&unit.module[id], id == KERNEL);
        let accesses =
            Accesses::new(unit.module, function, if is_entry { &unit.specialization.arguments } else { &[] });
        Self {
            unit,
            function,
            is_entry,
            bundles: find_bundles(function, &accesses),
            accesses,
            registers: SecondaryMap::new(),
            register_counts: [0; 3],
            depth: 0,
            reads_launch_words: false,
            text: String::new(),
        }
    }

    fn instruction(&mut self, instruction: fmt::Arguments) {
        let _ = writeln!(self.text, "\t{instruction};");
    }

    fn body(&mut self) -> Result<()> {
        for (value, node) in &self.function.nodes {
            match node.op {
                Op::Global(id) => {
                    let (to, address) = (self.operand(value), (self.unit.address)(id));
                    emit!(self, "mov.u64 {to}, {address}");
                }
                Op::Const(_) | Op::Undef if Class::of(node.ty) == Class::Predicate => {
                    let (to, bit) = (self.operand(value), self.function.as_constant(value).unwrap_or(0));
                    emit!(self, "mov.pred {to}, {bit}");
                }
                _ => {}
            }
        }
        if self.is_entry {
            self.receive_kernel_arguments();
        } else {
            self.receive_arguments();
        }
        self.region(self.function.body, None)
    }

    fn node(&mut self, value: Value) -> Result<()> {
        let node = &self.function[value];
        match node.op {
            Op::Block(label) | Op::Loop(label) | Op::If(label) | Op::Switch(label) => self.construct(value, label)?,
            Op::Call(callee) => self.call(value, callee),
            Op::Load(_) | Op::Store(_) => self.load_or_store(value),
            Op::Atomic(atomic) => self.atomic(value, atomic),
            Op::Alloca(size, align) => self.alloca(value, size, align),
            Op::SpaceCast => self.space_cast(value),
            Op::InSpace(space) => self.in_space(value, space),
            Op::Image(field) => self.image_field(value, field),
            Op::Fence(scope) => self.fence(scope),
            Op::Barrier(scope) => self.barrier(scope),
            Op::Query(query) => self.query(value, query),
            Op::PrintfBuffer => self.printf_buffer(value),
            Op::SubgroupShuffle => self.shuffle(value),
            Op::SubgroupBallot => self.ballot(value),
            Op::Extract(lane) => {
                let (to, from) = (self.operand(value), self.lane(node.args[0], lane));
                self.copy(to, from);
            }
            Op::Construct => {
                for (to, from) in self.lanes(&[value]).into_iter().zip(self.lanes(&node.args)) {
                    self.copy(to, from);
                }
            }
            op => self.arithmetic(value).ok_or_else(|| format!("uses `{op}` in a way that PTX has no code for"))?,
        }
        Ok(())
    }
}
