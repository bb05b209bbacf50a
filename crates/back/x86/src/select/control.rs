//! Turns regions into labels and jumps. Like all of selection, each function here writes its code back to front.

use cruller_ir::{Op, Region, Scalar, Target, Value};
use smallvec::SmallVec;

use super::{Facts, Operand, Selector, lane_of};
use crate::machine::{Action, Address, Condition, Edge, EdgeData, Inst, Kind, Label, LabelData, Mode, Reg, frame};

/// A label, and the IR values that its parameters stand for.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    label: Label,
    /// The construct whose needed results they are; or none, where every value is passed.
    results: Option<cruller_ir::Label>,
}

type Regs = SmallVec<[Reg; 8]>;

impl Selector<'_> {
    fn list(&mut self, regs: &[Reg]) -> std::ops::Range<usize> {
        self.program.lists.extend_from_slice(regs);
        self.program.lists.len() - regs.len()..self.program.lists.len()
    }

    pub(super) fn new_label(&mut self, params: &[Reg]) -> Label {
        let params = self.list(params);
        self.program.labels.push(LabelData { params, is_loop: false, is_innermost: false, is_cold: self.is_cold })
    }

    fn edge(&mut self, target: Label, args: &[Reg]) -> Edge {
        args.iter().for_each(|&arg| self.mark_used(arg));
        let args = self.list(args);
        self.program.edges.push(EdgeData { target, args })
    }

    pub(super) fn place(&mut self, label: Label) {
        self.put(Inst::new(Action::Label(label)));
    }

    pub(super) fn jump(&mut self, target: Label, args: &[Reg]) {
        let edge = self.edge(target, args);
        self.put(Inst::new(Action::Jump(edge)));
    }

    pub(super) fn branch(&mut self, condition: Condition, target: Label, args: &[Reg]) {
        let edge = self.edge(target, args);
        self.put(Inst::new(Action::Branch(condition, edge)));
    }

    /// Writes, forward, a choice between two sequences that give the same type or nothing. The second is out of line.
    pub(super) fn either(
        &mut self,
        condition: Condition,
        usual: impl FnOnce(&mut Self) -> Option<Operand>,
        rare: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let regs =
            |operand: Option<Operand>| operand.iter().flat_map(|it| it.regs).filter(|reg| reg.is_some()).collect();
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let aside = self.new_label(&[]);
        self.is_cold = was_cold;
        self.branch(!condition, aside, &[]);
        let first = usual(self);
        let result = first.map(|first| first.map(|_| self.new_reg(self.kind(first.reg()))));
        let [params, args]: [Regs; 2] = [result, first].map(regs);
        let end = self.new_label(&params);
        self.jump(end, &args);
        self.place(aside);
        self.is_cold = true;
        let args: Regs = regs(rare(self));
        self.is_cold = was_cold;
        self.jump(end, &args);
        self.place(end);
        result
    }

    /// [`Self::either`] for sequences that give nothing.
    pub(super) fn either_way(
        &mut self,
        condition: Condition,
        usual: impl FnOnce(&mut Self),
        rare: impl FnOnce(&mut Self),
    ) {
        fn valueless<S, T>(arm: impl FnOnce(&mut S)) -> impl FnOnce(&mut S) -> Option<T> {
            |this| {
                arm(this);
                None
            }
        }
        self.either(condition, valueless(usual), valueless(rare));
    }

    /// Writes, forward, a loop on one general register. `trip` gives its next value and the condition for leaving.
    pub(super) fn repeat(&mut self, initial: Reg, trip: impl FnOnce(&mut Self, Reg) -> (Reg, Condition)) -> Reg {
        let [param, result] = [(); 2].map(|()| self.new_reg(Kind::General));
        let (head, end) = (self.new_label(&[param]), self.new_label(&[result]));
        self.program.labels[head].is_loop = true;
        self.jump(head, &[initial]);
        self.place(head);
        let (next, is_done) = trip(self, param);
        self.branch(is_done, end, &[next]);
        self.jump(head, &[next]);
        self.place(end);
        result
    }

    pub(super) fn body(&mut self) {
        let function = self.function;
        self.region(function.body, None);
        let start = self.new_label(&[]);
        self.place(start);
        for (&param, index) in function.params().iter().zip(0..) {
            let address = Address { mode: Mode::Caller, ..Address::frame(frame::ARGUMENTS + 8 * index) };
            let argument = self.load(passed_as(lane_of(function.ty(param))), false, address);
            self.define(param, argument);
        }
        self.commit();
    }

    pub(super) fn call(&mut self, callee: cruller_ir::FunctionId, args: &[Value]) {
        assert!(args.len() <= (frame::MOVES - frame::ARGUMENTS) as usize / 8, "a call has too many arguments");
        for (&arg, index) in args.iter().zip(0..) {
            let operand = self.operand(arg);
            self.store(Address::frame(frame::ARGUMENTS + 8 * index), operand.as_type(passed_as(operand.scalar)));
        }
        self.put(Inst::new(Action::Call(callee)));
    }

    fn region(&mut self, region: Region, on_yield: Option<Exit>) {
        let (function, data) = (self.function, &self.function[region]);
        // What follows the last construct is rare if it makes a call. If that construct can skip it, it goes out of line.
        let tail =
            data.nodes.iter().rposition(|&value| function[value].op.label().is_some()).map_or(0, |last| last + 1);
        let (head, tail) = data.nodes.split_at(tail);
        let is_skipped = |&last: &Value| {
            let arms = function.regions_of(last);
            matches!(function[last].op, Op::If(_)) && arms.iter().any(|&arm| function[arm].exit.target != Target::Yield)
        };
        let is_aside = head.last().is_some_and(is_skipped) && self.makes_call(tail);
        let was_cold = self.is_cold;
        self.is_cold |= is_aside;
        self.here = data.nodes.last().map_or_else(Facts::default, |&last| *self.facts(last));
        match self.exit_of(region, on_yield) {
            Some((label, args)) => self.jump(label, &args),
            None if data.exit.target == Target::Return => {
                if self.streams {
                    self.put(Inst::new(Action::SFENCE));
                }
                self.put(Inst::new(Action::Return));
            }
            None => self.put(Inst::new(Action::Trap)),
        }
        self.commit();
        self.nodes(tail);
        if is_aside {
            let label = self.new_label(&[]);
            self.jump(label, &[]);
            self.place(label);
            self.commit();
        }
        self.is_cold = was_cold;
        self.nodes(head);
    }

    fn nodes(&mut self, nodes: &[Value]) {
        nodes.iter().rev().for_each(|&value| self.node(value));
    }

    fn makes_call(&self, nodes: &[Value]) -> bool {
        nodes.iter().any(|&value| matches!(self.function[value].op, Op::Call(_)))
    }

    /// The label that a region goes to, if it goes to one, and what it passes.
    fn exit_of(&mut self, region: Region, on_yield: Option<Exit>) -> Option<(Label, Regs)> {
        let (function, exit) = (self.function, &self.function[region].exit);
        let Exit { label, results } = match exit.target {
            Target::Yield => on_yield?,
            Target::Break(construct) => self.exits[construct]?,
            Target::Return | Target::Unreachable => return None,
        };
        let mut args = Regs::new();
        for (index, &value) in exit.values.iter().enumerate() {
            if results.is_none_or(|construct| self.is_needed(function[construct].results[index])) {
                let operand = self.operand(value);
                args.extend_from_slice(&operand.regs[..operand.parts()]);
            }
        }
        Some((label, args))
    }

    fn label_for(&mut self, values: impl Iterator<Item = Value>) -> Label {
        let mut params = Regs::new();
        for value in values {
            let operand = self.own_registers(value);
            params.extend_from_slice(&operand.regs[..operand.parts()]);
        }
        self.new_label(&params)
    }

    /// Places the label that follows a construct.
    fn end_of(&mut self, construct: cruller_ir::Label) -> Option<Exit> {
        let results = self.function[construct].results.iter().copied();
        let needed: SmallVec<[Value; 8]> = results.filter(|&result| self.is_needed(result)).collect();
        let label = self.label_for(needed.into_iter());
        self.place(label);
        self.commit();
        self.exits[construct] = Some(Exit { label, results: Some(construct) });
        self.exits[construct]
    }

    pub(super) fn construct(&mut self, value: Value) {
        let (function, node) = (self.function, &self.function[value]);
        match (node.op, function.regions_of(value)) {
            (Op::Block(label), &[body]) => {
                let end = self.end_of(label);
                self.region(body, end);
            }
            (Op::Loop(label), &[body]) => {
                self.end_of(label);
                let head = self.label_for(function[body].params.iter().copied());
                self.program.labels[head].is_loop = function[body].exit.target == Target::Yield;
                let loops = self.loops;
                self.region(body, Some(Exit { label: head, results: None }));
                self.program.labels[head].is_innermost = self.loops == loops;
                self.loops += 1;
                self.visit(value);
                let initial: SmallVec<[Operand; 8]> = node.args.iter().map(|&arg| self.operand(arg)).collect();
                let args: Regs = initial.iter().flat_map(|operand| operand.regs).filter(|reg| reg.is_some()).collect();
                self.jump(head, &args);
                self.place(head);
            }
            (Op::If(label), &[then, otherwise]) => self.conditional(value, label, [then, otherwise]),
            (Op::Switch(label), arms) => {
                let end = self.end_of(label);
                let mut labels: Vec<Label> = arms.iter().rev().map(|&arm| self.arm(arm, end, false)).collect();
                labels.reverse();
                self.visit(value);
                let selector = self.operand(node.args[0]);
                let selector = self.widen(Op::ZExt, selector);
                let mut cases: Vec<_> =
                    function[label].cases.iter().map(|&(bits, arm)| (bits, labels[arm as usize])).collect();
                cases.sort_by_key(|&(bits, _)| bits);
                self.search(selector, &cases, labels[arms.len() - 1]);
            }
            _ => unreachable!("the verifier checks each construct's regions"),
        }
        self.commit();
    }

    /// Selects a region under a label of its own.
    fn arm(&mut self, region: Region, end: Option<Exit>, is_cold: bool) -> Label {
        let was_cold = self.is_cold;
        self.is_cold |= is_cold;
        self.region(region, end);
        let label = self.new_label(&[]);
        self.place(label);
        self.commit();
        self.is_cold = was_cold;
        label
    }

    /// Whether an arm is best out of line: it has no constructs, and makes a call or soon leaves a loop.
    fn is_rare(&self, arm: Region) -> bool {
        let (function, data) = (self.function, &self.function[arm]);
        let leaves = self.here.nest != 0 && data.exit.target != Target::Yield;
        let is_straight = data.nodes.iter().all(|&value| function[value].op.label().is_none());
        is_straight && (leaves && data.nodes.len() <= 16 || self.makes_call(&data.nodes))
    }

    fn conditional(&mut self, value: Value, construct: cruller_ir::Label, arms: [Region; 2]) {
        let function = self.function;
        let is_bare = |arm: Region| {
            function[arm].nodes.is_empty() && matches!(function[arm].exit.target, Target::Yield | Target::Break(_))
        };
        let yields = |arm: Region| function[arm].exit.target == Target::Yield;
        // Where one arm does with plain accesses what the other gathers or scatters, the first is expected.
        let has =
            |arm: Region, wanted: fn(Op) -> bool| function[arm].nodes.iter().any(|&node| wanted(function[node].op));
        let scatters = |arm| has(arm, |op| matches!(op, Op::Gather(_) | Op::Scatter(_)));
        let is_plain = |arm| {
            !scatters(arm) && has(arm, |op| matches!(op, Op::Load(_) | Op::Store(_) | Op::MaskedLoad | Op::MaskedStore))
        };
        let is_fallback = |side: usize| {
            scatters(arms[side]) && is_plain(arms[1 - side]) && !has(arms[side], |op| op.label().is_some())
        };
        let rare = [0, 1].map(|side| self.is_rare(arms[side]) || is_fallback(side));
        // One arm is branched to, and the other follows the branch.
        let rank = |side: usize| (!yields(arms[side]) && is_bare(arms[side]), rare[side], is_bare(arms[side]));
        let side = usize::from(rank(1) >= rank(0));
        let (taken, following) = (arms[side], arms[1 - side]);

        let end = if is_bare(taken) && !yields(taken) && yields(following) { None } else { self.end_of(construct) };
        let target = (!is_bare(taken)).then(|| self.arm(taken, end, rare[side] && !rare[1 - side]));
        if end.is_some() {
            self.region(following, end);
        } else {
            for (&result, &yielded) in function[construct].results.iter().zip(&function[following].exit.values) {
                let operand = self.operand(yielded);
                self.define(result, operand);
            }
            self.nodes(&function[following].nodes);
        }
        self.visit(value);
        let labelled = target.map(|label| (label, Regs::new()));
        let (label, args) = labelled.or_else(|| self.exit_of(taken, end)).expect("a bare arm goes to a label");
        self.branch_if(function[value].args[0], side == 0, label, &args);
    }

    /// Branches if a scalar bool has the wanted value. Where either of two parts settles that, each gets a branch.
    fn branch_if(&mut self, condition: Value, wanted: bool, target: Label, args: &[Reg]) {
        match (self.foldable(condition), wanted) {
            (Some((Op::Not, &[inner])), _) => self.branch_if(inner, !wanted, target, args),
            (Some((Op::Or, parts)), true) | (Some((Op::And, parts)), false) if args.len() <= 4 => {
                parts.iter().for_each(|&part| self.branch_if(part, wanted, target, args));
            }
            _ => {
                let holds = self.condition(condition);
                self.branch(if wanted { holds } else { !holds }, target, args);
            }
        }
    }

    /// Writes, forward, a binary search of sorted cases.
    fn search(&mut self, selector: Operand, cases: &[(u64, Label)], default: Label) {
        let compare = |this: &mut Self, op, bits| {
            let case = this.like(selector, bits);
            this.set_flags(op, selector, case)
        };
        if cases.len() <= 4 {
            for &(bits, label) in cases {
                let is_equal = compare(self, Op::IEq, bits);
                self.branch(is_equal, label, &[]);
            }
            return self.jump(default, &[]);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let (is_lower, label) = (compare(self, Op::ULt, upper[0].0), self.new_label(&[]));
        self.branch(!is_lower, label, &[]);
        self.search(selector, lower, default);
        self.place(label);
        self.search(selector, upper, default);
    }
}

/// The type that an argument travels as.
fn passed_as(scalar: Scalar) -> Scalar {
    if scalar.bits() < 32 { Scalar::I32 } else { scalar }
}
