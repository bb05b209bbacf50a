//! Turns regions into labels and branches.

use std::fmt::{Arguments, Write};

use cruller_ir::{Label, Op, Region, Target, Unroll, Value};

use super::Emitter;
use super::operand::{Class, Operand, Operands};
use crate::Result;

impl Emitter<'_> {
    pub(super) fn label(&mut self, name: Arguments) {
        let _ = writeln!(self.text, "${name}:");
    }

    pub(super) fn region(&mut self, region: Region, owner: Option<Value>) -> Result<()> {
        let function = self.function;
        function[region].nodes.iter().try_for_each(|&value| self.node(value))?;
        let exit = &function[region].exit;
        self.hand_over(function.receivers(region, owner), &exit.values);
        match (exit.target, owner.map(|owner| function[owner].op)) {
            (Target::Yield, Some(Op::Loop(_))) => emit!(self, "bra ${region}"),
            (Target::Break(label), _) | (Target::Yield, Some(Op::Block(label) | Op::If(label) | Op::Switch(label))) => {
                emit!(self, "bra $end{}", label.as_u32());
            }
            (Target::Return, _) => self.give_result(&exit.values),
            _ => emit!(self, "ret"),
        }
        Ok(())
    }

    /// Copies all at once: a loop's parameter may be given to another.
    ///
    /// An undefined value is copied too, as zero. NVIDIA's assembler takes a register that only one arm loads for
    /// that load on every path, and then uses it in place of a later, unconditional one.
    fn hand_over(&mut self, receivers: &[Value], values: &[Value]) {
        let mut sources = Operands::new();
        for &value in values {
            let is_parameter = matches!(self.function[value].op, Op::Param(_));
            for lane in self.lanes(&[value]) {
                sources.push(if is_parameter { self.copied(lane) } else { lane });
            }
        }
        self.lanes(receivers).into_iter().zip(sources).for_each(|(to, from)| self.copy(to, from));
    }

    pub(super) fn construct(&mut self, value: Value, label: Label) -> Result<()> {
        let function = self.function;
        let (node, control) = (&function[value], &function[label]);
        match node.op {
            Op::Loop(_) => self.hand_over(&function[control.regions[0]].params, &node.args),
            Op::If(_) => {
                let condition = self.operand(node.args[0]);
                emit!(self, "@!{condition} bra ${}", control.regions[1]);
            }
            Op::Switch(_) => {
                let selector = self.operand(node.args[0]);
                let class = selector.class();
                for &(bits, arm) in &control.cases {
                    let (matches, case) = (self.temporary(Class::Predicate), Operand::Bits(class, bits));
                    emit!(self, "setp.eq.{class} {matches}, {selector}, {case}");
                    emit!(self, "@{matches} bra ${}", control.regions[arm as usize]);
                }
                emit!(self, "bra ${}", control.regions[control.regions.len() - 1]);
            }
            _ => {}
        }
        self.depth += 1;
        for &region in &control.regions {
            self.label(format_args!("{region}"));
            if control.unroll == Unroll::Never {
                emit!(self, ".pragma \"nounroll\"");
            }
            self.region(region, Some(value))?;
        }
        self.depth -= 1;
        self.label(format_args!("end{}", label.as_u32()));
        Ok(())
    }
}
