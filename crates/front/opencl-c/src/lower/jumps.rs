//! Functions with `goto`, or with a `case` inside a nested statement.
//!
//! The statements that contain a label are cut into a flow graph for the IR's structurizer. All others stay whole
//! within its blocks, and jump out of them with a `break`.

use cruller_ir::{Exit, FlowBlock, Label, Op, Unroll, structurize};

use super::body::Body;
use crate::tree::{ExprId, LabelId, Loop, Stmt, StmtId, Switch};

const INTO_EXPRESSION: &str = "this function jumps to a label inside an expression";

/// A function's body, or a statement within an expression, which no jump may enter.
struct Graph {
    /// The last is still open.
    blocks: Vec<FlowBlock>,
    /// The `goto` and `case` labels in it.
    labels: Vec<LabelId>,
}

impl Body<'_> {
    /// Lowers a function's body, whose statements are those from `first` up to itself.
    pub fn tangled(&mut self, first: StmtId, body: StmtId) {
        // A statement is made after those within it.
        for id in (first.as_u32()..=body.as_u32()).map(StmtId::from_u32) {
            let is_cut = |inner: &StmtId| self.labelled.contains(*inner);
            let has_label = match &self.program[id] {
                Stmt::Label(_) => true,
                Stmt::Block(statements) => statements.iter().any(is_cut),
                Stmt::If(_, then, otherwise) => is_cut(then) || otherwise.as_ref().is_some_and(is_cut),
                Stmt::Loop(repeated) => is_cut(&repeated.body),
                Stmt::Switch(switch) => switch.body.iter().any(is_cut),
                _ => false,
            };
            if has_label {
                self.labelled.insert(id);
            }
        }
        self.enclosed(body);
        if !self.labels.is_empty() {
            self.refuse(INTO_EXPRESSION);
        }
    }

    /// Lowers a statement that control enters only at the top.
    pub fn enclosed(&mut self, statement: StmtId) {
        if !self.labelled.contains(statement) {
            return self.statement(statement);
        }
        let entry = self.b.add_label();
        let mut graph = Graph { blocks: vec![FlowBlock::new(entry, self.b.open(&[]))], labels: Vec::new() };
        self.cut(&mut graph, statement);
        self.b.close(Exit::yielding(&[]));
        if graph.labels.iter().filter_map(|label| self.labels.remove(label)).any(|label| label < entry) {
            self.refuse(INTO_EXPRESSION);
        } else if let Err(error) = structurize(&mut self.b, &graph.blocks) {
            self.refuse(&error.to_string());
        }
    }

    fn refuse(&mut self, complaint: &str) {
        self.context.diagnostics.error(self.program.functions[self.function].span, complaint);
    }

    pub fn label(&mut self, label: LabelId) -> Label {
        *self.labels.entry(label).or_insert_with(|| self.b.add_label())
    }

    /// Starts the block that `label` names. The one before falls into it.
    fn start(&mut self, graph: &mut Graph, label: Label, unroll: Unroll) {
        self.b.close(Exit::yielding(&[]));
        graph.blocks.push(FlowBlock { unroll, ..FlowBlock::new(label, self.b.open(&[])) });
    }

    fn cut(&mut self, graph: &mut Graph, statement: StmtId) {
        match self.program[statement] {
            _ if !self.labelled.contains(statement) => self.skippable(statement),
            Stmt::Label(label) => {
                graph.labels.push(label);
                let label = self.label(label);
                self.start(graph, label, Unroll::Auto);
            }
            Stmt::Block(ref statements) => statements.iter().for_each(|&inner| self.cut(graph, inner)),
            Stmt::Loop(ref repeated) => self.cut_loop(graph, repeated),
            Stmt::Switch(ref switch) => self.cut_switch(graph, switch),
            _ => self.cut_if_chain(graph, statement),
        }
    }

    pub fn leave_unless(&mut self, condition: ExprId, target: Label) {
        let holds = self.full_expression(condition);
        let fails = self.b.unary(Op::Not, holds);
        self.b.exit_if(fails, Exit::breaking(target, &[]));
    }

    fn cut_if_chain(&mut self, graph: &mut Graph, first: StmtId) {
        let (end, mut rest) = (self.b.add_label(), Some(first));
        while let Some(&Stmt::If(condition, then, otherwise)) = rest.map(|rest| &self.program[rest]) {
            let next = self.b.add_label();
            self.leave_unless(condition, next);
            self.cut(graph, then);
            self.b.exit(Exit::breaking(end, &[]));
            self.start(graph, next, Unroll::Auto);
            rest = otherwise;
        }
        rest.into_iter().for_each(|last| self.cut(graph, last));
        self.start(graph, end, Unroll::Auto);
    }

    fn cut_loop(&mut self, graph: &mut Graph, repeated: &Loop) {
        let [head, next, end] = [(); 3].map(|()| self.b.add_label());
        self.start(graph, head, repeated.unroll);
        self.loop_head(repeated, end);
        let outer = (self.break_to.replace(end), self.continue_to.replace(next));
        self.cut(graph, repeated.body);
        (self.break_to, self.continue_to) = outer;
        self.start(graph, next, Unroll::Auto);
        self.loop_tail(repeated, end);
        self.b.exit(Exit::breaking(head, &[]));
        self.start(graph, end, Unroll::Auto);
    }

    fn cut_switch(&mut self, graph: &mut Graph, switch: &Switch) {
        let (selector, end) = (self.full_expression(switch.selector), self.b.add_label());
        let mut targets: Vec<Label> = switch.cases.iter().map(|&(_, label)| self.label(label)).collect();
        targets.push(switch.default.map_or(end, |label| self.label(label)));
        let arms: Vec<_> = targets.into_iter().map(|target| self.b.region(Exit::breaking(target, &[]))).collect();
        self.b.add_switch(selector, switch.cases.iter().map(|case| case.0).zip(0..).collect(), &arms, &[]);
        self.b.exit(Exit::unreachable());
        let outer = self.break_to.replace(end);
        switch.body.iter().for_each(|&inner| self.cut(graph, inner));
        self.break_to = outer;
        self.start(graph, end, Unroll::Auto);
    }
}
