//! Statements whose control flow is already structured.

use cruller_ir::{Case, Exit, Label, Region, Value};
use cruller_syntax::Span;
use rustc_hash::FxHashMap;

use super::body::Body;
use super::objects::Memory;
use crate::tree::{ExprId, ExprKind, Loop, Stmt, StmtId, Switch};
use crate::types::Type;

/// An else-if chain with more arms than this is laid out flat, so that its length does not count as nesting.
const MOST_NESTED_ARMS: usize = 16;

impl Body<'_> {
    pub fn statement(&mut self, statement: StmtId) {
        match self.program[statement] {
            Stmt::Expr(expression) => _ = self.full_expression(expression),
            Stmt::Block(ref statements) => statements.iter().for_each(|&inner| self.statement(inner)),
            Stmt::Declare(variable) => self.declare(variable, false),
            Stmt::If(..) => self.if_chain(statement),
            Stmt::Loop(ref repeated) => self.iteration(repeated),
            Stmt::Switch(ref switch) => self.switch(switch),
            Stmt::Label(_) => {}
            Stmt::Goto(label) => {
                let label = self.label(label);
                self.b.exit(Exit::breaking(label, &[]));
            }
            Stmt::Break(span) => self.leave(self.break_to, span),
            Stmt::Continue(span) => self.leave(self.continue_to, span),
            Stmt::Return(value) => {
                let exit = self.returning(value);
                self.b.exit(exit);
            }
        }
    }

    fn leave(&mut self, target: Option<Label>, span: Span) {
        match target {
            Some(label) => self.b.exit(Exit::breaking(label, &[])),
            None => {
                self.context.diagnostics.error(span, "a jump out of the condition or step of a loop is not supported")
            }
        }
    }

    fn returning(&mut self, value: Option<ExprId>) -> Exit {
        let Some(value) = value else { return Exit::returning(&[]) };
        self.locate(self.program[value].span);
        let ty = self.program[value].ty.ty;
        if let Some(address) = self.result {
            let from = self.memory(value);
            self.copy(Memory { address, align: self.layout(ty).align }, from, ty);
            return Exit::returning(&[]);
        }
        Exit::returning(&[self.value(value)][..usize::from(ty != Type::Void)])
    }

    /// Evaluates an expression that is not part of another.
    pub fn full_expression(&mut self, expression: ExprId) -> Value {
        self.locate(self.program[expression].span);
        self.value(expression)
    }

    fn region(&mut self, exit: Exit, fill: impl FnOnce(&mut Self)) -> Region {
        self.b.open(&[]);
        fill(self);
        self.b.close(exit)
    }

    /// Runs `fill` in a block that it can break out of.
    fn block(&mut self, fill: impl FnOnce(&mut Self, Label)) {
        let label = self.b.add_label();
        let body = self.region(Exit::yielding(&[]), |this| fill(this, label));
        self.b.add_block(label, body, &[]);
    }

    /// Arms whose conditions are constant are settled here, so that what they rule out need not even be defined.
    fn if_chain(&mut self, first: StmtId) {
        let (mut arms, mut rest) = (Vec::new(), Some(first));
        while let Some(&Stmt::If(condition, then, otherwise)) = rest.map(|rest| &self.program[rest]) {
            rest = otherwise;
            match self.program[condition].kind {
                ExprKind::Constant(0) => {}
                ExprKind::Constant(_) => rest = Some(then),
                _ => arms.push((condition, then)),
            }
        }
        if arms.len() <= MOST_NESTED_ARMS {
            return self.nested_arms(&arms, rest);
        }
        self.block(|this, label| {
            for (condition, then) in arms {
                let condition = this.full_expression(condition);
                let then = this.region(Exit::breaking(label, &[]), |this| this.statement(then));
                this.b.add_when(condition, then);
            }
            this.nested_arms(&[], rest);
        });
    }

    fn nested_arms(&mut self, arms: &[(ExprId, StmtId)], last: Option<StmtId>) {
        let [(condition, then), later @ ..] = arms else {
            return last.into_iter().for_each(|last| self.statement(last));
        };
        let (condition, location) = (self.full_expression(*condition), self.b.location);
        let then = self.region(Exit::yielding(&[]), |this| this.statement(*then));
        let otherwise = self.region(Exit::yielding(&[]), |this| this.nested_arms(later, last));
        self.b.location = location;
        self.b.add_if(condition, then, otherwise, &[]);
    }

    fn iteration(&mut self, repeated: &Loop) {
        let outer = (self.break_to, self.continue_to);
        let never_repeats =
            repeated.condition.is_some_and(|test| matches!(self.program[test].kind, ExprKind::Constant(0)));
        if !never_repeats {
            let label = self.b.add_label();
            let body = self.region(Exit::yielding(&[]), |this| this.trip(repeated, label));
            self.b[label].unroll = repeated.unroll;
            self.b.add_loop(label, &[], body, &[]);
        } else if !repeated.tests_first && (repeated.jumps.breaks || repeated.jumps.continues) {
            self.block(|this, label| {
                (this.break_to, this.continue_to) = (Some(label), Some(label));
                this.statement(repeated.body);
            });
        } else if !repeated.tests_first {
            self.statement(repeated.body);
        }
        (self.break_to, self.continue_to) = outer;
    }

    fn trip(&mut self, repeated: &Loop, label: Label) {
        self.loop_head(repeated, label);
        let outer = (self.break_to.replace(label), self.continue_to);
        if repeated.jumps.continues {
            self.block(|this, next| {
                this.continue_to = Some(next);
                this.statement(repeated.body);
            });
        } else {
            self.statement(repeated.body);
        }
        (self.break_to, self.continue_to) = outer;
        self.loop_tail(repeated, label);
    }

    /// What comes before the body in each trip.
    pub fn loop_head(&mut self, repeated: &Loop, end: Label) {
        if let Some(condition) = repeated.condition.filter(|_| repeated.tests_first) {
            self.leave_unless(condition, end);
        }
    }

    /// What `continue` leads to.
    pub fn loop_tail(&mut self, repeated: &Loop, end: Label) {
        if let Some(step) = repeated.step {
            self.full_expression(step);
        }
        if let Some(condition) = repeated.condition.filter(|_| !repeated.tests_first) {
            self.leave_unless(condition, end);
        }
    }

    fn switch(&mut self, switch: &Switch) {
        let selector = self.full_expression(switch.selector);
        let mut values: FxHashMap<_, Vec<u64>> = switch.default.map(|label| (label, Vec::new())).into_iter().collect();
        for &(bits, label) in &switch.cases {
            values.entry(label).or_default().push(bits);
        }
        let program = self.program;
        let case_at = |statement: StmtId| match program[statement] {
            Stmt::Label(label) => values.get(&label).map(|values| (label, values)),
            _ => None,
        };
        let outer = self.break_to;
        self.block(|this, end| {
            this.break_to = Some(end);
            let mut cases = Vec::new();
            // Each run is some labels and the statements after them. What comes before the first label never runs.
            for run in switch.body.chunk_by(|&a, &b| case_at(a).is_some() || case_at(b).is_none()) {
                let labels = || run.iter().map_while(|&statement| case_at(statement));
                if labels().next().is_some() {
                    cases.push(Case {
                        values: labels().flat_map(|(_, values)| values).copied().collect(),
                        is_default: labels().any(|(label, _)| Some(label) == switch.default),
                        region: this
                            .region(Exit::yielding(&[]), |this| run.iter().for_each(|&inner| this.skippable(inner))),
                    });
                }
            }
            this.b.add_switch_with_fallthrough(selector, &cases);
        });
        self.break_to = outer;
    }

    /// A statement that a jump may pass over while what it declares stays in scope.
    pub fn skippable(&mut self, statement: StmtId) {
        match self.program[statement] {
            Stmt::Declare(variable) => self.declare(variable, true),
            _ => self.statement(statement),
        }
    }
}
