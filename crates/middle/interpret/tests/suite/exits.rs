//! Lowering exits keeps a function's meaning, and leaves only the jumps that shaders have.

use cruller_interpret::{Argument, Machine, Program};
use cruller_ir::shader::{continue_block, lower_exits, switch_of};
use cruller_ir::{Builder, Exit, Function, Label, Module, Op, Region, Target, Type, Value, text, verify_function};
use fastrand::Rng;

/// Nests constructs at random. One state runs through them all, and any region may jump to any label around it.
struct Generator {
    b: Builder,
    random: Rng,
    labels: Vec<Label>,
}

impl Generator {
    fn with(&mut self, op: Op, value: Value, constant: u32) -> Value {
        let constant = self.b.int(Type::I32, constant.into());
        self.b.emit(op, if op == Op::IEq { Type::BOOL } else { Type::I32 }, &[value, constant])
    }

    fn statements(&mut self, mut state: Value, depth: u32) -> Value {
        for _ in 0..self.random.u32(0..3) {
            let salt = self.random.u32(..) | 1;
            let high = self.with(Op::LShr, state, 11);
            let choice = self.with(Op::URem, high, 3);
            state = match self.random.u32(..if depth == 0 { 1 } else { 8 }) {
                0 | 1 => {
                    let added = self.with(Op::IAdd, state, salt);
                    self.with(Op::IMul, added, salt)
                }
                2..=4 => {
                    let condition = self.with(Op::IEq, choice, salt % 3);
                    let [then, otherwise] = [(); 2].map(|()| self.arm(state, depth));
                    self.b.add_if(condition, then, otherwise, &[Type::I32])[0]
                }
                5 => {
                    let arms = [(); 3].map(|()| self.arm(state, depth));
                    self.b.add_switch(choice, vec![(0, 0), (1, 1)], &arms, &[Type::I32])[0]
                }
                6 => {
                    let label = self.b.add_label();
                    self.labels.push(label);
                    let body = self.arm(state, depth + salt % 3 / 2);
                    self.labels.pop();
                    self.b.add_block(label, body, &[Type::I32])[0]
                }
                _ => self.counted_loop(state, depth),
            };
        }
        state
    }

    fn counted_loop(&mut self, initial: Value, depth: u32) -> Value {
        let (label, zero, body) = (self.b.add_label(), self.b.int(Type::I32, 0), self.b.open(&[Type::I32; 2]));
        let (state, trips) = (self.b[body].params[0], self.b[body].params[1]);
        let is_done = self.with(Op::IEq, trips, 3);
        self.b.exit_if(is_done, Exit::breaking(label, &[state]));
        let skipped = self.b.add_label();
        self.labels.extend([label, skipped]);
        let inner = self.arm(state, depth);
        self.labels.pop();
        let state = self.b.add_block(skipped, inner, &[Type::I32])[0];
        let state = if self.random.bool() { state } else { self.statements(state, depth - 1) };
        self.labels.pop();
        let trips = self.with(Op::IAdd, trips, 1);
        self.b.close(Exit::yielding(&[state, trips]));
        self.b.add_loop(label, &[initial, zero], body, &[Type::I32])[0]
    }

    fn arm(&mut self, state: Value, depth: u32) -> Region {
        self.b.open(&[]);
        let state = [self.statements(state, depth - 1)];
        let exit = match (self.random.u32(..16), self.random.choice(&self.labels)) {
            (0, _) => Exit::returning(&state),
            (1..6, Some(&label)) => Exit::breaking(label, &state),
            _ => Exit::yielding(&state),
        };
        self.b.close(exit)
    }
}

/// Whether each break inside is to what `break` or `continue` would leave.
fn is_plain(function: &Function, region: Region, breaks: Option<Label>, continues: Option<Label>) -> bool {
    let is_plain_node = |&value: &Value| {
        let (holder, breaks, continues) = match function[value].op {
            Op::Loop(label) => {
                (value, Some(label), continue_block(function, function[label].regions[0]).map(|found| found.1))
            }
            Op::Block(label) if continues == Some(label) => (value, breaks, continues),
            Op::Block(label) => match switch_of(function, label) {
                Some(switch) => (switch, Some(label), continues),
                None => (value, Some(label), None),
            },
            Op::Switch(_) => (value, None, continues),
            _ => (value, breaks, continues),
        };
        function.regions_of(holder).iter().all(|&inner| is_plain(function, inner, breaks, continues))
    };
    function[region].nodes.iter().all(is_plain_node)
        && !matches!(function[region].exit.target, Target::Break(to) if ![breaks, continues].contains(&Some(to)))
}

fn results(function: &Function) -> Vec<Vec<u64>> {
    let module = Module::default();
    let program = Program::new(&module, function).unwrap();
    (0..24)
        .map(|input| Machine::new(&program).call(&[Argument::Bits(input * 0x9e37_79b1 % (1 << 32))]).unwrap())
        .collect()
}

#[test]
fn random_nests_keep_their_meaning() {
    let module = Module::default();
    for seed in 0..3000 {
        let b = Builder::new(Function::declare("f", &[Type::I32], Type::I32));
        let mut generator = Generator { b, random: Rng::with_seed(seed), labels: Vec::new() };
        let state = generator.statements(generator.b.params()[0], 2 + seed as u32 % 4);
        let before = generator.b.finish(Exit::returning(&[state]));
        let mut after = before.clone();
        lower_exits(&mut after);
        let listings = || [&before, &after].map(|function| text::print_function(&module, function)).concat();
        verify_function(&module, &after).unwrap_or_else(|error| panic!("{}{error}", listings()));
        assert!(is_plain(&after, after.body, None, None), "{}", listings());
        assert_eq!(results(&before), results(&after), "{}", listings());
    }
}

#[test]
fn an_early_exit_becomes_an_else() {
    let source = "function @f(%0: bool, %1: i32) -> i32 {
        %2: i32 = block ^0 {
            if %0 {
                break ^0 1:i32
            }
            %3: i32 = ineg %1
            yield %3
        }
        return %2
    }";
    let mut module = text::parse(source).unwrap();
    module.functions.values_mut().for_each(lower_exits);
    let lowered = text::print(&module);
    assert!(lowered.contains("else") && !lowered.contains("block"), "{lowered}");
}
