//! Turns regions into basic blocks, and the values that exits give into phis.

use std::fmt::Write;

use cruller_ir::{Label, Op, Region, SecondaryMap, Target, Value};

use super::Writer;
use crate::Result;
use crate::syntax::{Operand, constant, list};

#[derive(Default)]
struct Block<'a> {
    /// What its phis define.
    receivers: &'a [Value],
    /// Each block that jumps here, with a value for each receiver.
    incoming: Vec<(usize, Vec<Operand>)>,
    text: String,
}

/// A function's basic blocks, which are known by their indices.
pub(super) struct Blocks<'a> {
    all: Vec<Block<'a>>,
    /// Those that have been begun. The last is being written.
    order: Vec<usize>,
    /// The block that follows each construct.
    ends: SecondaryMap<Label, usize>,
    /// These go first in the entry block, where LLVM gives them a fixed place.
    pub allocas: String,
}

impl Blocks<'_> {
    pub fn new() -> Self {
        Self { all: vec![Block::default()], order: vec![0], ends: SecondaryMap::new(), allocas: String::new() }
    }

    fn current(&self) -> usize {
        self.order[self.order.len() - 1]
    }

    /// The instructions of the block that is being written.
    pub fn text(&mut self) -> &mut String {
        let current = self.current();
        &mut self.all[current].text
    }
}

impl<'a> Writer<'a> {
    /// `next` is the block that it yields to.
    pub(super) fn region(&mut self, region: Region, next: Option<usize>) -> Result<()> {
        let region = &self.function[region];
        for &value in &region.nodes {
            let Some(label) = self.function[value].op.label() else {
                self.node(value)?;
                continue;
            };
            let end = self.construct(value, label)?;
            if self.blocks.all[end].incoming.is_empty() {
                return Ok(());
            }
            self.blocks.order.push(end);
        }
        let values = self.operands(&region.exit.values);
        match (region.exit.target, next) {
            (Target::Yield, Some(next)) => self.jump(next, values),
            (Target::Break(label), _) => self.jump(self.blocks.ends[label], values),
            (Target::Return, _) if values.is_empty() => _ = self.effect("ret void"),
            (Target::Return, _) => _ = self.effect(format_args!("ret {}", values[0])),
            _ => _ = self.effect("unreachable"),
        }
        Ok(())
    }

    /// Returns the block that follows it.
    fn construct(&mut self, value: Value, label: Label) -> Result<usize> {
        let function = self.function;
        let (node, control) = (&function[value], &function[label]);
        let (args, end) = (self.operands(&node.args), self.add_block(&control.results));
        self.blocks.ends[label] = end;
        let starts: Vec<usize> =
            control.regions.iter().map(|&region| self.add_block(&function[region].params)).collect();
        match node.op {
            Op::If(_) => _ = self.effect(format_args!("br {}, label %b{}, label %b{}", args[0], starts[0], starts[1])),
            Op::Switch(_) => {
                let (selector, mut cases) = (&args[0], String::new());
                for &(bits, arm) in &control.cases {
                    let bits = constant(function.ty(node.args[0]), bits);
                    let _ = write!(cases, "\n    {} {bits}, label %b{}", selector.ty, starts[arm as usize]);
                }
                self.effect(format_args!("switch {selector}, label %b{} [{cases}\n  ]", starts[starts.len() - 1]));
            }
            _ => self.jump(starts[0], args),
        }
        for (&region, start) in control.regions.iter().zip(starts) {
            self.blocks.order.push(start);
            self.region(region, Some(if let Op::Loop(_) = node.op { start } else { end }))?;
        }
        Ok(end)
    }

    fn add_block(&mut self, receivers: &'a [Value]) -> usize {
        self.name_all(receivers);
        self.blocks.all.push(Block { receivers, ..Block::default() });
        self.blocks.all.len() - 1
    }

    fn jump(&mut self, to: usize, values: Vec<Operand>) {
        let from = self.blocks.current();
        self.blocks.all[to].incoming.push((from, values));
        self.effect(format_args!("br label %b{to}"));
    }

    /// The text of all the blocks.
    pub(super) fn body(&self) -> String {
        let mut text = String::new();
        for &index in &self.blocks.order {
            let block = &self.blocks.all[index];
            let _ = write!(text, "b{index}:\n{}", if index == 0 { &self.blocks.allocas } else { "" });
            for (position, Operand { ty, name }) in self.operands(block.receivers).into_iter().enumerate() {
                let sources =
                    block.incoming.iter().map(|(from, values)| format!("[ {}, %b{from} ]", values[position].name));
                let _ = writeln!(text, "  {name} = phi {ty} {}", list(sources));
            }
            text += &block.text;
        }
        text
    }
}
