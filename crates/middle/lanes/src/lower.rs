//! Rewrites a kernel and its callees as [routines](Routine), in terms of the facts that the item loops can supply.
//!
//! ```text
//! function @k(%p: ptr.global) {          function @k(%p: ptr.global, %x: i32) {
//!   %i = query.global_id 0                 block ^0 {
//!   if %i == 0 { return }         =>         if %x == 0 { break ^0 }
//!   store %p + 4 * %i + 8, 1.0               scatter.4 %p + 8, %x, 1.0
//! }                                        }
//! ```

mod address;
mod ids;
mod induction;
mod private;

use std::ops::Range;

use cruller_ir::kernel::ArgumentKind;
use cruller_ir::{
    EntityRef, Exit, Flags, Function, FunctionId, Global, GlobalId, Label, Module, Op, Properties, Region,
    SecondaryMap, Space, Target, Type, Value, Values,
};
use cruller_opt::{Simplifier, Style, remove_dead_code};
use rustc_hash::FxHashMap;

use crate::routine::{Callees, Fact, Facts, Routine, Scratch};
use crate::{Axes, Input, Shape, Variance};

/// `addresses` says where each global outside local memory is.
pub(crate) fn lower(
    module: &Module,
    kernel: FunctionId,
    shape: &Shape,
    addresses: &dyn Fn(&Global) -> u64,
) -> (Routine, Callees, Scratch) {
    let mut scratch = Scratch::default();
    let mut places = SecondaryMap::new();
    for (id, global) in &module.globals {
        let is_local = global.ty == Type::Ptr(Space::Local);
        places[id] =
            if is_local { scratch.reserve_shared(global.size, global.align.max(64)) } else { addresses(global) };
    }
    let mut program = Program { module, shape, places, scratch, callees: Callees::new() };
    let routine = program.lower(kernel, true);
    (routine, program.callees, program.scratch)
}

struct Program<'a> {
    module: &'a Module,
    shape: &'a Shape,
    /// The address of each global, or its offset in the shared memory.
    places: SecondaryMap<GlobalId, u64>,
    scratch: Scratch,
    callees: Callees,
}

impl Program<'_> {
    fn lower(&mut self, id: FunctionId, is_kernel: bool) -> Routine {
        let source = &self.module[id];
        let params: Vec<Type> = source.params().iter().filter(|_| !is_kernel).map(|&param| source.ty(param)).collect();
        let declaration = Function::declare(source.name.clone(), &params, source.result);
        let mut b = Simplifier::with_style(declaration, Style::Machine, source.nodes.len() * 3 / 2);
        let mut values = vec![None; source.nodes.len()];
        source.params().iter().zip(b.params()).for_each(|(old, &new)| values[old.index()] = Some(new));
        let mut lowering = Lowering {
            variance: Variance::new(source, |_| if is_kernel { Axes::empty() } else { Axes::all() }),
            granules: private::granules(source),
            program: self,
            source,
            is_kernel,
            body: b.add_label(),
            b,
            facts: Facts::default(),
            private_rows: FxHashMap::default(),
            global_sizes: FxHashMap::default(),
            values,
            labels: vec![Label::new(0); source.controls.len()],
        };
        let results = lowering.lower_body();
        let mut function = lowering.b.finish(Exit::returning(&results));
        remove_dead_code(&mut function);
        Routine {
            function,
            facts: lowering.facts,
            private_rows: lowering.private_rows,
            global_sizes: lowering.global_sizes,
            labels: lowering.labels,
        }
    }
}

struct Lowering<'a, 'p> {
    program: &'p mut Program<'a>,
    source: &'a Function,
    is_kernel: bool,
    variance: Variance,
    granules: private::Granules,
    b: Simplifier,
    facts: Facts,
    private_rows: FxHashMap<Value, Range<i64>>,
    global_sizes: FxHashMap<Value, u64>,
    /// The block that a return leaves.
    body: Label,
    values: Vec<Option<Value>>,
    labels: Vec<Label>,
}

impl Lowering<'_, '_> {
    fn lower_body(&mut self) -> Values {
        self.b.open(&[]);
        if self.is_kernel {
            self.skip_padding();
        }
        let mut exit = self.lower_region(self.source.body);
        if exit.target == Target::Break(self.body) {
            exit.target = Target::Yield;
        }
        let region = self.b.close(exit);
        let results = [self.source.result];
        self.b.add_block(self.body, region, &results[..usize::from(results[0] != Type::Void)])
    }

    fn fact(&mut self, fact: Fact, ty: Type) -> Value {
        self.facts.get(&mut self.b, fact, ty)
    }

    fn input(&mut self, input: Input, ty: Type) -> Value {
        self.fact(Fact::Input(input), ty)
    }

    fn shared(&mut self) -> Value {
        self.fact(Fact::Shared, Type::Ptr(Space::Local))
    }

    fn value(&mut self, old: Value) -> Value {
        if let Some(new) = self.values[old.index()] {
            return new;
        }
        let ty = self.source.ty(old);
        match self.source[old].op {
            Op::Global(id) if ty == Type::Ptr(Space::Local) => {
                let shared = self.shared();
                self.b.offset(shared, self.program.places[id] as i64)
            }
            Op::Global(id) => {
                let address = self.b.constant(ty, self.program.places[id]);
                self.global_sizes.insert(address, self.program.module[id].size);
                address
            }
            Op::Param(_) => self.argument(old, 0, ty),
            _ => self.b.import(self.source, old),
        }
    }

    fn list(&mut self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.value(value)).collect()
    }

    fn bind(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(old, &new)| self.values[old.index()] = Some(new));
    }

    /// The index of a kernel's parameter.
    fn argument_index(&self, value: Value) -> Option<u32> {
        let index = self.source.params().iter().position(|&param| param == value)?;
        self.is_kernel.then_some(index as u32)
    }

    /// The part of a kernel's parameter at a byte offset.
    fn argument(&mut self, param: Value, offset: u32, ty: Type) -> Value {
        let index = self.argument_index(param).expect("other parameters are bound");
        if ty == Type::Ptr(Space::Local) {
            let (shared, offset) = (self.shared(), self.input(Input::LocalOffset { index }, Type::I64));
            return self.b.binary(Op::PtrAdd, shared, offset);
        }
        let value = self.input(Input::Argument { index, offset }, ty);
        self.b[value].flags = self.source[param].flags & Flags::RESTRICT;
        value
    }

    /// Lowers the nodes into the open region, and gives its exit.
    fn lower_region(&mut self, region: Region) -> Exit {
        let source = self.source;
        for &value in &source[region].nodes {
            (self.b.location, self.b.flags) = (source[value].location, source[value].flags);
            match source[value].op.label() {
                Some(label) => self.lower_construct(value, label),
                None => self.values[value.index()] = Some(self.lower_node(value)),
            }
        }
        let exit = &source[region].exit;
        let target = match exit.target {
            Target::Break(label) => Target::Break(self.labels[label.index()]),
            Target::Return => Target::Break(self.body),
            other => other,
        };
        Exit { target, values: self.list(&exit.values) }
    }

    fn lower_construct(&mut self, value: Value, label: Label) {
        let (node, control) = (&self.source[value], &self.source[label]);
        let new_label = self.b.add_label();
        self.labels[label.index()] = new_label;
        let mut args = self.list(&node.args);
        let mut regions = smallvec::SmallVec::<[Region; 4]>::new();
        for &region in &control.regions {
            regions.push(if let Op::Loop(_) = node.op {
                self.lower_loop(region, &mut args)
            } else {
                self.b.open(&[]);
                let exit = self.lower_region(region);
                self.b.close(exit)
            });
        }
        self.b[new_label].cases = control.cases.clone();
        self.b.location = node.location;
        let types: Vec<Type> = control.results.iter().map(|&result| self.source.ty(result)).collect();
        let results = self.b.add_control(node.op.with_label(new_label), &args, &regions, &types);
        self.bind(&control.results, &results);
    }

    fn lower_node(&mut self, value: Value) -> Value {
        let node = &self.source[value];
        match node.op {
            Op::Query(query) => self.query(query, node.args.first().copied()),
            Op::PrintfBuffer => self.input(Input::PrintfBuffer, node.ty),
            Op::Extract(lane) if self.argument_index(node.args[0]).is_some() => {
                self.argument(node.args[0], lane * node.ty.bytes(), node.ty)
            }
            Op::Image(field) => match self.image_argument(node.args[0]) {
                Some(index) => self.input(Input::Image { index, field }, node.ty),
                None => {
                    let image = self.value(node.args[0]);
                    let address = self.b.offset(image, field.layout().0 as i64);
                    self.flat_access(address, node.ty, None)
                }
            },
            Op::Alloca(size, align) => self.alloca(size, align),
            Op::Load(align) => self.access(node.args[0], align, node.ty, None),
            Op::Store(align) => {
                let stored = self.value(node.args[1]);
                self.access(node.args[0], align, self.b.ty(stored), Some(stored))
            }
            Op::InSpace(space) => {
                let pointer = self.value(node.args[0]);
                self.in_space(pointer, space)
            }
            Op::Trunc if self.source.ty(node.args[0]) == Type::I64 && node.ty == Type::I32 => {
                let wide = self.value(node.args[0]);
                if self.b.is_long_arithmetic(wide) {
                    self.b.emit(Op::Trunc, node.ty, &[wide])
                } else {
                    self.narrow(wide)
                }
            }
            Op::Call(callee) => self.call(callee, value),
            op => {
                debug_assert!(!node.ty.is_vector() && !op.is(Properties::ALLOCATES), "`{op}` reached lanes");
                let args = self.list(&node.args);
                self.b.emit(op, node.ty, &args)
            }
        }
    }

    fn image_argument(&self, image: Value) -> Option<u32> {
        let is_image = |&index: &u32| {
            self.source
                .kernel
                .as_ref()
                .is_some_and(|kernel| ArgumentKind::is_image(kernel.arguments[index as usize].kind))
        };
        self.argument_index(image).filter(is_image)
    }

    /// A call passes on the facts that the callee asks for.
    fn call(&mut self, id: FunctionId, call: Value) -> Value {
        let callee = match self.program.callees[id].take() {
            Some(callee) => callee,
            None => Box::new(self.program.lower(id, false)),
        };
        let mut args = self.list(&self.source[call].args);
        args.extend(callee.facts.iter().map(|(fact, param)| self.fact(fact, callee.function.ty(param))));
        self.program.callees[id] = Some(callee);
        self.b.emit(Op::Call(id), self.source.ty(call), &args)
    }
}
