//! Flattens regions into steps and jumps, so that a work-item can be stopped anywhere and taken up later.
//!
//! Kernels do not recurse, so every value of every function has registers of its own: one for each lane, or two for
//! a pointer (its address and its object). Steps keep the order of the source, which the scheduler relies on.

use cruller_ir::{
    Function, FunctionId, GlobalId, Label, Location, Module, Op, Properties, Region, Scalar, SecondaryMap, Target,
    Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Fault;

/// A register that always holds zero.
const ZERO: Slot = Slot { first: 0, ty: Type::I64 };

/// The registers of one value.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    pub first: u32,
    pub ty: Type,
}

impl Slot {
    /// The type of each register.
    pub fn scalar(self) -> Scalar {
        self.ty.scalar().unwrap_or(Scalar::I64)
    }

    pub fn registers(self) -> std::ops::Range<usize> {
        let count = match self.ty {
            Type::Number(_, lanes) => lanes.into(),
            Type::Ptr(_) => 2,
            _ => 0,
        };
        self.first as usize..self.first as usize + count
    }
}

pub(crate) enum Step {
    /// An op with a scalar meaning in the op table. The commonest step, so it has a form of its own.
    Lanewise {
        op: Op,
        from: Scalar,
        to: Scalar,
        lanes: u8,
        arity: u8,
        operands: [u32; 3],
        result: u32,
    },
    Node(Operation),
    Copy {
        to: Slot,
        from: Slot,
    },
    Jump(usize),
    JumpUnless {
        condition: u32,
        target: usize,
    },
    /// The cases are sorted.
    Switch {
        selector: u32,
        cases: Box<[(u64, usize)]>,
        default: usize,
    },
    /// Starts the next trip.
    Repeat(Loop),
    Call(usize),
    Return,
    Unreachable,
}

pub(crate) struct Operation {
    pub op: Op,
    pub args: SmallVec<[Slot; 3]>,
    pub result: Slot,
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub start: usize,
    /// The register that counts its trips.
    pub trips: u32,
    /// An index into [`Program::loops`].
    pub outer: Option<u32>,
}

/// Where a step came from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    pub location: Location,
    /// An index into [`Program::loops`].
    pub innermost_loop: Option<u32>,
}

/// How to call a function.
#[derive(Clone, Default)]
pub(crate) struct Entry {
    pub start: usize,
    pub params: Vec<Slot>,
    pub result: Slot,
}

/// A function and all that it calls, ready to run. Threads may share it.
pub struct Program<'a> {
    pub(crate) module: &'a Module,
    pub(crate) entry: Entry,
    pub(crate) steps: Vec<Step>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) loops: Vec<Loop>,
    /// What a work-item's registers hold at first: the constants.
    pub(crate) registers: Vec<u64>,
    /// The registers that need the address of a global.
    pub(crate) globals: Vec<(Slot, GlobalId)>,
}

impl<'a> Program<'a> {
    /// Prepares `function`, whose calls and globals are those of `module`. It need not be in the module itself.
    pub fn new(module: &'a Module, function: &Function) -> Result<Self, Fault> {
        let mut program = Self {
            module,
            entry: Entry::default(),
            steps: Vec::new(),
            origins: Vec::new(),
            loops: Vec::new(),
            registers: vec![0],
            globals: Vec::new(),
        };
        program.entry = program.add_function(function, &mut FxHashMap::default())?;
        Ok(program)
    }

    /// Adds a function after its callees. In `entries`, those still waiting for their callees have `None`.
    fn add_function(
        &mut self,
        function: &Function,
        entries: &mut FxHashMap<FunctionId, Option<Entry>>,
    ) -> Result<Entry, String> {
        if !function.is_defined {
            return Err(format!("`{}` has no body", function.name));
        }
        let mut callees = Vec::new();
        function.walk(function.body, &mut |value| {
            if let Op::Call(callee) = function[value].op {
                callees.push(callee);
            }
        });
        for callee in callees {
            match entries.get(&callee) {
                Some(Some(_)) => {}
                Some(None) => return Err(format!("`{}` is recursive", self.module[callee].name)),
                None => {
                    entries.insert(callee, None);
                    let entry = self.add_function(&self.module[callee], entries)?;
                    entries.insert(callee, Some(entry));
                }
            }
        }
        let (start, result) = (self.steps.len(), self.allocate(function.result));
        let (slots, exits, origin) = (SecondaryMap::new(), SecondaryMap::new(), Origin::default());
        let mut flattener = Flattener { program: self, function, entries, result, slots, exits, origin };
        let params = function.params().iter().map(|&param| flattener.slot(param)).collect();
        flattener.region(function.body, None);
        Ok(Entry { start, params, result })
    }

    fn allocate(&mut self, ty: Type) -> Slot {
        let slot = Slot { first: self.registers.len() as u32, ty };
        self.registers.resize(slot.registers().end, 0);
        slot
    }
}

struct Flattener<'a, 'm> {
    program: &'a mut Program<'m>,
    function: &'a Function,
    entries: &'a FxHashMap<FunctionId, Option<Entry>>,
    result: Slot,
    slots: SecondaryMap<Value, Option<Slot>>,
    /// The jumps that wait to learn where a construct ends.
    exits: SecondaryMap<Label, Vec<usize>>,
    origin: Origin,
}

impl Flattener<'_, '_> {
    fn slot(&mut self, value: Value) -> Slot {
        if let Some(slot) = self.slots[value] {
            return slot;
        }
        let node = &self.function[value];
        let slot = self.program.allocate(node.ty);
        if let Op::Global(global) = node.op {
            self.program.globals.push((slot, global));
        } else if node.op.is(Properties::FLOATING) && node.ty != Type::Void {
            for lane in 0..node.ty.lanes().into() {
                let bits = self.function.constant_lane(value, lane).unwrap_or(0);
                self.program.registers[slot.first as usize + lane] = bits;
            }
        }
        self.slots[value] = Some(slot);
        slot
    }

    fn here(&self) -> usize {
        self.program.steps.len()
    }

    fn push(&mut self, step: Step) -> usize {
        self.program.steps.push(step);
        self.program.origins.push(self.origin);
        self.here() - 1
    }

    fn copy(&mut self, to: &[Value], from: &[Value]) {
        for (&to, &from) in to.iter().zip(from) {
            let step = Step::Copy { to: self.slot(to), from: self.slot(from) };
            self.push(step);
        }
    }

    /// Flattens a region, which yields to the end of `owner`, or without one to the start of the innermost loop.
    fn region(&mut self, region: Region, owner: Option<Label>) {
        let data = &self.function[region];
        for &value in &data.nodes {
            self.node(value);
        }
        let values = &data.exit.values;
        match (data.exit.target, owner) {
            (Target::Break(label), _) | (Target::Yield, Some(label)) => {
                self.copy(&self.function[label].results, values);
                let jump = self.push(Step::Jump(0));
                self.exits[label].push(jump);
            }
            (Target::Yield, None) => self.repeat(&data.params, values),
            (Target::Return, _) => {
                if let Some(&value) = values.first() {
                    let step = Step::Copy { to: self.result, from: self.slot(value) };
                    self.push(step);
                }
                self.push(Step::Return);
            }
            (Target::Unreachable, _) => _ = self.push(Step::Unreachable),
        }
    }

    /// The new values of a loop's parameters may be the old ones in another order, so they go by way of spares.
    fn repeat(&mut self, params: &[Value], values: &[Value]) {
        let mut spares = Vec::with_capacity(values.len());
        for &value in values {
            let mut from = self.slot(value);
            if params.contains(&value) {
                let spare = self.program.allocate(from.ty);
                self.push(Step::Copy { to: spare, from });
                from = spare;
            }
            spares.push(from);
        }
        for (&param, from) in params.iter().zip(spares) {
            let to = self.slot(param);
            self.push(Step::Copy { to, from });
        }
        let innermost = self.origin.innermost_loop.expect("only a loop's body yields without an owner");
        self.push(Step::Repeat(self.program.loops[innermost as usize]));
    }

    fn node(&mut self, value: Value) {
        let node = &self.function[value];
        self.origin.location = node.location;
        if let Some(label) = node.op.label() {
            return self.construct(node.op, label, &node.args);
        }
        let args: SmallVec<[Slot; 3]> = node.args.iter().map(|&arg| self.slot(arg)).collect();
        let result = self.slot(value);
        if let Op::Call(callee) = node.op {
            let entry = self.entries[&callee].as_ref().expect("callees come first");
            for (&to, from) in entry.params.iter().zip(args) {
                self.push(Step::Copy { to, from });
            }
            self.push(Step::Call(entry.start));
            self.push(Step::Copy { to: result, from: entry.result });
        } else if node.op.signature().is_some() {
            self.push(Step::Lanewise {
                op: node.op,
                from: args[0].scalar(),
                to: result.scalar(),
                lanes: result.ty.lanes(),
                arity: args.len() as u8,
                operands: std::array::from_fn(|index| args.get(index).unwrap_or(&args[0]).first),
                result: result.first,
            });
        } else {
            self.push(Step::Node(Operation { op: node.op, args, result }));
        }
    }

    fn construct(&mut self, op: Op, label: Label, args: &[Value]) {
        let control = &self.function[label];
        match op {
            Op::Block(_) => self.region(control.regions[0], Some(label)),
            Op::Loop(_) => {
                let (trips, outer) = (self.program.allocate(Type::I64), self.origin.innermost_loop);
                self.copy(&self.function[control.regions[0]].params, args);
                self.push(Step::Copy { to: trips, from: ZERO });
                self.origin.innermost_loop = Some(self.program.loops.len() as u32);
                self.program.loops.push(Loop { start: self.here(), trips: trips.first, outer });
                self.region(control.regions[0], None);
                self.origin.innermost_loop = outer;
            }
            _ => {
                let (selector, branch) = (self.slot(args[0]).first, self.push(Step::Unreachable));
                let mut starts = Vec::with_capacity(control.regions.len());
                for &arm in &control.regions {
                    starts.push(self.here());
                    self.region(arm, Some(label));
                }
                let last = starts[starts.len() - 1];
                self.program.steps[branch] = if let Op::If(_) = op {
                    Step::JumpUnless { condition: selector, target: last }
                } else {
                    let cases = control.cases.iter().map(|&(bits, arm)| (bits, starts[arm as usize]));
                    let mut cases: Box<[_]> = cases.collect();
                    cases.sort_unstable();
                    Step::Switch { selector, cases, default: last }
                };
            }
        }
        for jump in std::mem::take(&mut self.exits[label]) {
            self.program.steps[jump] = Step::Jump(self.here());
        }
    }
}
