//! Statements.

use cruller_ir::shader::Intrinsic;
use cruller_ir::{Exit, Flags, Label, Op, Region, Target, Type, Value};

use super::Lowering;
use crate::tree::{Block, Case, ExprId, Loop, Statement};

/// An `else if` chain with more arms than this is laid out flat, in a block that each arm leaves.
const NESTED_ARMS: usize = 32;

fn go_on() -> Exit {
    Exit::yielding(&[])
}

fn leave(label: Option<Label>) -> Exit {
    Exit::breaking(label.expect("the parser has found the enclosing statement"), &[])
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        for statement in block {
            if self.builder.has_exited() {
                return;
            }
            self.statement(statement);
        }
    }

    fn region(&mut self, block: &Block, exit: Exit) -> Region {
        self.builder.open(&[]);
        self.block(block);
        self.builder.close(exit)
    }

    /// An expression that is no operand of another.
    fn full_expression(&mut self, expr: ExprId) -> Value {
        self.locate(self.program[expr].span);
        self.value(expr)
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Expression(expr) if !self.program.has_effects(expr) => {}
            Statement::Expression(expr) => drop(self.full_expression(expr)),
            Statement::Declare(id, value) => {
                let value = value.map(|value| self.full_expression(value));
                self.introduce(id, value);
            }
            Statement::If(ref arms, ref otherwise) if arms.len() <= NESTED_ARMS => self.nested_arms(arms, otherwise),
            Statement::If(ref arms, ref otherwise) => self.flat_arms(arms, otherwise),
            Statement::Loop(ref parts) => self.repeat(parts),
            Statement::Switch(selector, ref cases) => self.switch(selector, cases),
            Statement::Break => self.builder.exit(leave(self.breaks)),
            Statement::Continue => self.builder.exit(leave(self.continues)),
            Statement::Return(value) => {
                let value = value.map(|value| self.full_expression(value));
                self.builder.exit(Exit::returning(value.as_slice()));
            }
            Statement::Demote => self.effect(Intrinsic::Demote),
            Statement::Discard => {
                self.effect(Intrinsic::Discard);
                self.builder.exit(Exit::unreachable());
            }
        }
    }

    fn effect(&mut self, intrinsic: Intrinsic) {
        self.builder.flags = Flags::empty();
        self.builder.emit(Op::Intrinsic(intrinsic), Type::Void, &[]);
    }

    fn nested_arms(&mut self, arms: &[(ExprId, Block)], otherwise: &Block) {
        let Some(((condition, arm), rest)) = arms.split_first() else { return self.block(otherwise) };
        let condition = self.full_expression(*condition);
        let then = self.region(arm, go_on());
        self.builder.open(&[]);
        self.nested_arms(rest, otherwise);
        let otherwise = self.builder.close(go_on());
        self.builder.add_if(condition, then, otherwise, &[]);
        if [then, otherwise].iter().all(|&region| self.builder[region].exit.target != Target::Yield) {
            self.builder.exit(Exit::unreachable());
        }
    }

    fn flat_arms(&mut self, arms: &[(ExprId, Block)], otherwise: &Block) {
        self.labelled(|lowering, label| {
            for (condition, arm) in arms {
                let condition = lowering.full_expression(*condition);
                let then = lowering.region(arm, leave(Some(label)));
                lowering.builder.add_when(condition, then);
            }
            lowering.block(otherwise);
        });
    }

    /// Appends a block that `fill` may break out of.
    fn labelled(&mut self, fill: impl FnOnce(&mut Self, Label)) {
        let label = self.builder.add_label();
        self.builder.open(&[]);
        fill(self, label);
        let body = self.builder.close(go_on());
        self.builder.add_block(label, body, &[]);
    }

    fn repeat(&mut self, parts: &Loop) {
        let label = self.builder.add_label();
        self.builder[label].unroll = parts.unroll;
        let outside = (self.breaks.replace(label), self.continues);
        self.builder.open(&[]);
        self.leave_unless(parts.test.filter(|_| !parts.tests_last));
        if parts.has_continue {
            self.labelled(|lowering, label| {
                lowering.continues = Some(label);
                lowering.block(&parts.body);
            });
        } else {
            self.block(&parts.body);
        }
        if let Some(step) = parts.step {
            self.full_expression(step);
        }
        self.leave_unless(parts.test.filter(|_| parts.tests_last));
        let body = self.builder.close(go_on());
        self.builder.add_loop(label, &[], body, &[]);
        (self.breaks, self.continues) = outside;
    }

    fn leave_unless(&mut self, test: Option<ExprId>) {
        let Some(test) = test else { return };
        let condition = self.full_expression(test);
        let [stay, stop] = [go_on(), leave(self.breaks)].map(|exit| self.builder.region(exit));
        self.builder.add_if(condition, stay, stop, &[]);
    }

    fn switch(&mut self, selector: ExprId, cases: &[Case]) {
        let selector = self.full_expression(selector);
        let outside = self.breaks;
        self.labelled(|lowering, label| {
            lowering.breaks = Some(label);
            let lower = |case: &Case| {
                let region = lowering.region(&case.body, go_on());
                cruller_ir::Case { values: case.values.clone(), is_default: case.is_default, region }
            };
            let cases: Vec<_> = cases.iter().map(lower).collect();
            lowering.builder.flags = Flags::empty();
            lowering.builder.add_switch_with_fallthrough(selector, &cases);
        });
        self.breaks = outside;
    }
}
