//! Flow graphs, once made into regions, compute what walking the graph does.

use cruller_interpret::{Argument, Machine, Program};
use cruller_ir::{
    Builder, Exit, FlowBlock, Function, Label, Module, Op, Region, Type, Value, structurize, text, verify_function,
};
use fastrand::Rng;

const MULTIPLIER: u32 = 0x9e37_79b1;

/// A block that mixes its index, and the state of the block `reads`, into the state, and picks a successor by it. It
/// returns the state if it has no successor or the fuel has run out.
#[derive(Clone, Default)]
struct Block {
    successors: Vec<usize>,
    reads: Option<usize>,
    merge: Option<usize>,
    continuing: Option<usize>,
    /// Whether its jumps are wrapped in a loop of its own.
    is_nested: bool,
}

fn to(successors: impl IntoIterator<Item = usize>) -> Block {
    Block { successors: successors.into_iter().collect(), ..Block::default() }
}

fn walk(graph: &[Block], mut state: u32, mut fuel: u32) -> u32 {
    let (mut at, mut states) = (0, vec![0; graph.len()]);
    loop {
        let block = &graph[at];
        state = (state ^ block.reads.map_or(0, |other| states[other])).wrapping_add(at as u32).wrapping_mul(MULTIPLIER);
        (states[at], fuel) = (state, fuel - 1);
        if fuel == 0 || block.successors.is_empty() {
            return state;
        }
        at = block.successors[(state >> 16) as usize % block.successors.len()];
    }
}

fn build(graph: &[Block]) -> Result<Function, cruller_ir::TooDeep> {
    let mut b = Builder::new(Function::declare("f", &[Type::I32; 2], Type::I32));
    let labels: Vec<Label> = graph.iter().map(|_| b.add_label()).collect();
    let start = Exit::yielding(b.params());
    let mut blocks = vec![FlowBlock::new(b.add_label(), b.region(start))];
    let (mut states, mut reads) = (Vec::new(), Vec::new());
    for (index, block) in graph.iter().enumerate() {
        let region = b.open(&[Type::I32; 2]);
        let (state, fuel) = (b[region].params[0], b[region].params[1]);
        let with = |b: &mut Builder, op: Op, value: Value, constant: usize| {
            let constant = b.int(Type::I32, constant as i64);
            b.emit(op, if op == Op::IEq { Type::BOOL } else { Type::I32 }, &[value, constant])
        };
        let mixed = with(&mut b, Op::Xor, state, 0);
        let added = with(&mut b, Op::IAdd, mixed, index);
        let (state, fuel) = (with(&mut b, Op::IMul, added, MULTIPLIER as usize), with(&mut b, Op::ISub, fuel, 1));
        states.push(state);
        reads.extend(block.reads.map(|other| (mixed, other)));
        let is_spent = with(&mut b, Op::IEq, fuel, 0);
        b.exit_if(is_spent, Exit::returning(&[state]));
        let high = with(&mut b, Op::LShr, state, 16);
        let choice = with(&mut b, Op::URem, high, block.successors.len());
        let jump = |target: usize| Exit::breaking(labels[target], &[state, fuel]);
        if block.is_nested {
            b.open(&[]);
        }
        match block.successors[..] {
            [] => b.exit(Exit::returning(&[state])),
            [only] => b.exit(jump(only)),
            [first, second] => {
                let (is_first, then) = (with(&mut b, Op::IEq, choice, 0), b.region(jump(first)));
                if index % 3 == 0 {
                    b.add_when(is_first, then);
                    b.exit(jump(second));
                } else {
                    let otherwise = b.region(jump(second));
                    b.add_if(is_first, then, otherwise, &[]);
                }
            }
            ref many => {
                let arms: Vec<Region> = many.iter().map(|&target| b.region(jump(target))).collect();
                b.add_switch(choice, (0..many.len() as u32 - 1).map(|arm| (arm.into(), arm)).collect(), &arms, &[]);
            }
        }
        if block.is_nested {
            let (label, body) = (b.add_label(), b.close(Exit::unreachable()));
            b.add_loop(label, &[], body, &[]);
        }
        b.close(Exit::unreachable());
        let (merge, continuing) = (block.merge.map(|it| labels[it]), block.continuing.map(|it| labels[it]));
        blocks.push(FlowBlock { merge, continuing, ..FlowBlock::new(labels[index], region) });
    }
    for (node, other) in reads {
        b[node].args[1] = states[other];
    }
    structurize(&mut b, &blocks)?;
    Ok(b.finish(Exit::unreachable()))
}

fn check(graph: &[Block], fuel: u32) -> Function {
    let (module, function) = (Module::default(), build(graph).unwrap());
    verify_function(&module, &function).unwrap();
    let program = Program::new(&module, &function).unwrap();
    for state in 0..8 {
        let result = Machine::new(&program).call(&[Argument::Bits(state.into()), Argument::Bits(fuel.into())]);
        assert_eq!(result, Ok(vec![walk(graph, state, fuel).into()]), "{}", text::print_function(&module, &function));
    }
    function
}

fn reaches_without(graph: &[Block], target: usize, avoided: usize) -> bool {
    let (mut is_seen, mut pending) = (vec![false; graph.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if block != avoided && !std::mem::replace(&mut is_seen[block], true) {
            pending.extend(&graph[block].successors);
        }
    }
    is_seen[target]
}

fn depth(function: &Function, region: Region) -> usize {
    let inner = function[region].nodes.iter().flat_map(|&value| function.regions_of(value));
    inner.map(|&inner| 1 + depth(function, inner)).max().unwrap_or(0)
}

fn count(function: &Function, region: Region, wanted: impl Fn(Op) -> bool) -> usize {
    let mut count = 0;
    function.walk(region, &mut |value| count += usize::from(wanted(function[value].op)));
    count
}

#[test]
fn random_graphs_keep_their_meaning_whatever_merges_they_declare() {
    for seed in 0..1000 {
        let mut random = Rng::with_seed(seed);
        let size = random.usize(1..if seed % 100 == 0 { 300 } else { 24 });
        let mut graph = vec![Block::default(); size];
        for (index, block) in graph.iter_mut().enumerate() {
            for _ in 0..random.choice([0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 5]).unwrap() {
                let near = (index + random.usize(1..4)).min(size - 1);
                block.successors.push(if random.u8(..4) == 0 { random.usize(..size) } else { near });
            }
            let mut sometimes = || (random.u8(..4) == 0).then(|| random.usize(..size));
            (block.merge, block.continuing) = (sometimes(), sometimes());
            block.is_nested = random.u8(..12) == 0;
        }
        for index in 0..size {
            let mut candidates = (0..12).map(|_| random.usize(..size));
            graph[index].reads = candidates.find(|&other| other != index && !reaches_without(&graph, index, other));
        }
        check(&graph, 60);
    }
}

#[test]
fn branches_and_loops_need_no_blocks() {
    let diamond_in_loop = [to([1]), to([2, 6]), to([3, 4]), to([5]), to([5]), to([1]), to([])];
    let function = check(&diamond_in_loop, 40);
    assert_eq!(count(&function, function.body, |op| matches!(op, Op::Block(_))), 0);
}

#[test]
fn exit_code_follows_its_loop_unless_a_merge_is_declared() {
    for (merge, blocks_in_loop) in [(None, 2), (Some(3), 3)] {
        let function = check(&[Block { merge, ..to([1, 3]) }, to([0, 2]), to([3]), to([])], 40);
        let mut body = None;
        function.walk(function.body, &mut |value| {
            if let Op::Loop(label) = function[value].op {
                body = Some(function[label].regions[0]);
            }
        });
        assert_eq!(count(&function, body.unwrap(), |op| op == Op::IMul), blocks_in_loop);
    }
}

#[test]
fn long_chains_stay_shallow() {
    const N: usize = 1500;
    let else_if = (0..N).flat_map(|i| [to([2 * i + 1, 2 * i + 2]), to([2 * N])]);
    let triangles = (0..N).flat_map(|i| [to([2 * i + 1, 2 * i + 2]), to([2 * i + 2])]);
    let loops = (0..N).map(|i| to([i, i + 1]));
    let falling_cases = [to(1..=N)].into_iter().chain((1..N).map(|i| to([i + 1])));
    let chains: [Vec<Block>; 4] = [else_if.collect(), triangles.collect(), loops.collect(), falling_cases.collect()];
    for (index, mut graph) in chains.into_iter().enumerate() {
        graph.push(to([]));
        let function = check(&graph, 50_000);
        assert!(depth(&function, function.body) < 100, "chain {index}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    const N: usize = 1000;
    let loops: Vec<Block> = (0..N).map(|i| to([i + 1])).chain((0..N).map(|i| to([N - 1 - i, N + i + 1]))).collect();
    assert!(build(&[loops, vec![to([])]].concat()).is_err());
}

#[test]
fn a_state_machine_may_be_entered_at_any_state() {
    const N: usize = 100;
    let states = (1..N).map(|i| to([i * 7 % N + 1, i + 1]));
    check(&[to(1..=N)].into_iter().chain(states).chain([to([])]).collect::<Vec<_>>(), 1000);
}
