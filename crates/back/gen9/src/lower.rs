//! Rewrites bottom IR in the machine's terms.
//!
//! ```text
//! %i: i64 = query.global_id 0           %i: i32 = iadd (iadd (imul %group, %size), %offset), %local_id
//! %p = ptr_add %in, (shl %i, 2)    =>   %p = ptr_add %surface0, (zext (shl %i, 2))
//! %x: i64 = load %p                     %low: i32 = load %p
//!                                       %high: i32 = load (%p + 4)
//! ```
//!
//! A 64-bit integer becomes two halves, since an instruction takes sixteen dwords but only eight qwords, and most high
//! halves then fold or die. A pointer becomes its two halves and its offset from its origin, and accesses need only the
//! offset. Switches become ifs, and returns become breaks. Whatever comes from outside becomes a parameter.

mod floats;
mod images;
mod memory;
mod printf;
mod queries;
mod wide;

use cruller_gen9_isa::message::Surface;
use cruller_ir::kernel::Argument;
use cruller_ir::{
    Builder, EntityRef, EntitySet, Exit, Flags, Function, Label, Module, Op, Region, SecondaryMap, Target, Type, Value,
    Values,
};
use cruller_opt::{KERNEL, Roots, Simplifier, Style, remove_dead_code};
use rustc_hash::FxHashMap;

use crate::interface::{Input, Interface};
use crate::{Attempt, Options, Result};

pub(crate) struct Lowered {
    pub function: Function,
    /// One for each parameter.
    pub inputs: Vec<Input>,
    pub interface: Interface,
    /// The integers that are known to fit in 16 unsigned bits.
    pub words: EntitySet<Value>,
}

impl Lowered {
    /// What a value stands for, if it is a parameter.
    pub fn input(&self, value: Value) -> Option<Input> {
        self.function.params().binary_search(&value).ok().map(|index| self.inputs[index])
    }

    /// The memory behind the start of an address.
    pub fn surface(&self, start: Value) -> Surface {
        match self.input(start) {
            Some(Input::Surface(surface)) => surface,
            Some(Input::Array(..)) => Surface::Scratch,
            _ => Surface::Flat,
        }
    }
}

pub(crate) fn lower(module: &Module, options: &Options, attempt: Attempt) -> Result<Lowered> {
    let old = &module[KERNEL];
    let arguments = old.kernel.as_ref().map_or(&[][..], |kernel| &kernel.arguments);
    let mut out =
        Simplifier::with_style(Function::declare(&old.name, &[], Type::Void), Style::Machine, 2 * old.nodes.len());
    let roots = Roots::new(&module.types, old);
    let mut arrays = EntitySet::new();
    arrays.extend(old.nodes.keys().filter(|&it| !attempt.is_frugal && old[it].flags.contains(Flags::IN_REGISTERS)));
    let mut lowering = Lowering {
        module,
        old,
        arguments,
        options,
        hoists: !attempt.is_frugal,
        arrays,
        roots,
        interface: Interface::new(module, old, arguments, options)?,
        end: out.add_label(),
        out,
        pieces: vec![Values::new(); old.nodes.len()],
        labels: SecondaryMap::new(),
        inputs: Vec::new(),
        parameters: FxHashMap::default(),
        flat_pointers: FxHashMap::default(),
        private_align: 4,
    };
    let body = lowering.region(old.body, Target::Yield)?;
    let Lowering { mut out, inputs, mut interface, end, private_align, .. } = lowering;
    interface.private_size = interface.private_size.next_multiple_of(private_align);
    out.add_block(end, body, &[]);
    let mut words = EntitySet::new();
    words.extend(out.nodes.keys().filter(|&value| out.ones(value) <= 0xFFFF));
    let mut function = out.finish(Exit::returning(&[]));
    remove_dead_code(&mut function);
    Ok(Lowered { function, inputs, interface, words })
}

struct Lowering<'a> {
    module: &'a Module,
    old: &'a Function,
    arguments: &'a [Argument],
    options: &'a Options,
    hoists: bool,
    roots: Roots,
    /// The private objects that are kept in registers.
    arrays: EntitySet<Value>,
    interface: Interface,
    out: Simplifier,
    /// The block around the whole kernel.
    end: Label,
    /// What each old value has become.
    pieces: Vec<Values>,
    labels: SecondaryMap<Label, Option<Label>>,
    inputs: Vec<Input>,
    parameters: FxHashMap<Input, Value>,
    /// For an old pointer, the flat address that was last put together from its halves.
    flat_pointers: FxHashMap<Value, Value>,
    private_align: usize,
}

fn piece_types(ty: Type) -> impl Iterator<Item = Type> {
    match ty {
        Type::Ptr(_) => std::iter::repeat_n(Type::I32, 3),
        Type::I64 => std::iter::repeat_n(Type::I32, 2),
        _ => std::iter::repeat_n(ty, 1),
    }
}

impl Lowering<'_> {
    /// The parameter that stands for an input.
    fn input(&mut self, input: Input, ty: Type) -> Value {
        *self.parameters.entry(input).or_insert_with(|| {
            self.inputs.push(input);
            let body = self.out.body;
            self.out.add_param(body, ty)
        })
    }

    /// Emits a node that the selector recognises by its form, so that it must not be simplified.
    fn verbatim(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        Builder::emit(&mut self.out, op, ty, args)
    }

    fn dword(&mut self, bits: u32) -> Value {
        self.out.constant(Type::I32, bits.into())
    }

    fn get(&mut self, value: Value) -> Values {
        let node = &self.old[value];
        match node.op {
            Op::Const(_) | Op::Undef => {
                let bits = self.old.as_constant(value).unwrap_or(0);
                piece_types(node.ty).zip([bits, bits >> 32, 0]).map(|(ty, bits)| self.out.constant(ty, bits)).collect()
            }
            Op::Global(global) => self.global(global).into_iter().collect(),
            Op::Param(region) if region == self.old.body => self.argument(value, 0),
            _ => self.pieces[value.index()].clone(),
        }
    }

    /// A value that has only one piece.
    fn one(&mut self, value: Value) -> Value {
        self.get(value)[0]
    }

    fn all(&mut self, values: &[Value]) -> Values {
        values.iter().flat_map(|&value| self.get(value)).collect()
    }

    fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().flat_map(|&value| piece_types(self.old.ty(value))).collect()
    }

    fn bind(&mut self, values: &[Value], mut pieces: &[Value]) {
        for &value in values {
            let own;
            (own, pieces) = pieces.split_at(piece_types(self.old.ty(value)).count());
            self.pieces[value.index()] = own.into();
        }
    }

    /// Lowers a region that has no parameters. A yield from it goes to `yield_to`.
    fn region(&mut self, region: Region, yield_to: Target) -> Result<Region> {
        self.out.open(&[]);
        self.contents(region, yield_to)
    }

    /// Fills and closes the region that is open.
    fn contents(&mut self, region: Region, yield_to: Target) -> Result<Region> {
        let old = self.old;
        for &value in &old[region].nodes {
            let node = &old[value];
            (self.out.flags, self.out.location) = (node.flags & Flags::VOLATILE, node.location);
            match node.op.label() {
                Some(label) => {
                    let results = self.construct(value, label)?;
                    self.bind(&old[label].results, &results);
                }
                None => self.pieces[value.index()] = self.node(value)?,
            }
        }
        let target = match old[region].exit.target {
            Target::Yield => yield_to,
            Target::Break(label) => Target::Break(self.labels[label].expect("a break is inside its target")),
            Target::Return => Target::Break(self.end),
            Target::Unreachable => Target::Unreachable,
        };
        let values = self.all(&old[region].exit.values);
        Ok(self.out.close(Exit { target, values }))
    }

    fn construct(&mut self, value: Value, label: Label) -> Result<Values> {
        let (node, control) = (&self.old[value], &self.old[label]);
        let (mut args, new) = (self.all(&node.args), self.out.add_label());
        self.labels[label] = Some(new);
        let (op, regions) = match node.op {
            Op::Loop(_) => {
                let params = &self.old[control.regions[0]].params;
                let types = self.types_of(params);
                let body = if self.hoists { self.out.open_loop(&types) } else { self.out.open(&types) };
                self.bind(params, &self.out[body].params.clone());
                (Op::Loop(new), vec![self.contents(control.regions[0], Target::Yield)?])
            }
            Op::Switch(_) => (Op::Block(new), vec![self.cases(label, &std::mem::take(&mut args), new)?]),
            op => {
                let regions = control.regions.iter().map(|&region| self.region(region, Target::Yield));
                (op.with_label(new), regions.collect::<Result<_>>()?)
            }
        };
        let types = self.types_of(&control.results);
        Ok(self.out.add_control(op, &args, &regions, &types))
    }

    /// The body of a block in which each arm of a switch is an `if` that leaves it.
    fn cases(&mut self, switch: Label, selector: &[Value], block: Label) -> Result<Region> {
        let control = &self.old[switch];
        let (&default, arms) = control.regions.split_last().expect("a switch has a default");
        let mut cases = control.cases.clone();
        cases.sort_by_key(|&(_, arm)| arm);
        self.out.open(&[]);
        for cases in cases.chunk_by(|a, b| a.1 == b.1) {
            let Some(&arm) = arms.get(cases[0].1 as usize) else { continue };
            let mut is_chosen = self.out.constant(Type::BOOL, 0);
            for &(bits, _) in cases {
                let mut matches = self.out.constant(Type::BOOL, 1);
                for (&piece, bits) in selector.iter().zip([bits, bits >> 32]) {
                    let ty = self.out.ty(piece);
                    let wanted = self.out.constant(ty, bits);
                    let is_equal = self.out.compare(Op::IEq, piece, wanted);
                    matches = self.out.binary(Op::And, matches, is_equal);
                }
                is_chosen = self.out.binary(Op::Or, is_chosen, matches);
            }
            let arm = self.region(arm, Target::Break(block))?;
            self.out.add_when(is_chosen, arm);
        }
        self.contents(default, Target::Yield)
    }

    /// `then` and `otherwise` give values of the same types.
    fn choose(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Result<Values>,
        otherwise: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<Values> {
        if let Some(holds) = self.out.known(condition) {
            return if holds { then(self) } else { otherwise(self) };
        }
        self.out.open(&[]);
        let values = then(self)?;
        let (types, then): (Vec<Type>, _) =
            (values.iter().map(|&it| self.out.ty(it)).collect(), self.out.close(Exit::yielding(&values)));
        self.out.open(&[]);
        let values = otherwise(self)?;
        let otherwise = self.out.close(Exit::yielding(&values));
        Ok(self.out.add_if(condition, then, otherwise, &types))
    }

    fn node(&mut self, value: Value) -> Result<Values> {
        let node = &self.old[value];
        let (op, ty, args) = (node.op, node.ty, &node.args[..]);
        let from = args.first().map_or(Type::Void, |&arg| self.old.ty(arg));
        let single = |value| Values::from_slice(&[value]);
        Ok(match op {
            Op::Query(query) => self.query(query, args.first().copied()).into_iter().collect(),
            Op::Extract(lane) => self.lane(args[0], lane),
            // Only `printf` takes a vector, and it looks inside.
            Op::Construct | Op::Splat => Values::new(),
            Op::Select => {
                let (condition, a, b) = (self.one(args[0]), self.get(args[1]), self.get(args[2]));
                a.into_iter().zip(b).map(|(a, b)| self.out.select(condition, a, b)).collect()
            }
            Op::Alloca(..) | Op::PtrAdd | Op::PtrToInt | Op::IntToPtr | Op::SpaceCast | Op::InSpace(_) => {
                self.pointer_op(value)
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(_) => self.access(value)?,
            Op::Image(_) | Op::TexelLoad(_) | Op::TexelSample(_) | Op::TexelStore => single(self.image_op(value)?),
            Op::Printf => single(self.printf(args)?),
            Op::SubgroupShuffle => {
                let (pieces, lane) = (self.get(args[0]), self.one(args[1]));
                let pieces = if ty == Type::F64 { self.unpack(pieces[0]).into_iter().collect() } else { pieces };
                let moved: Values = pieces.into_iter().map(|piece| self.out.binary(op, piece, lane)).collect();
                if ty == Type::F64 { single(self.pack([moved[0], moved[1]], ty)) } else { moved }
            }
            Op::SubgroupBallot => {
                let vote = self.one(args[0]);
                let votes = self.out.emit(op, ty, &[vote]);
                Values::from_slice(&[self.unpack(votes)[0], self.dword(0)])
            }
            Op::Call(callee) => return Err(format!("calls `{}`, which has no body", self.module[callee].name)),
            _ if ty == Type::I64 || from == Type::I64 => self.wide_op(op, ty, args)?,
            _ => {
                let args = self.all(args);
                single(self.float_op(op, ty, &args).unwrap_or_else(|| self.out.emit(op, ty, &args)))
            }
        })
    }

    /// One lane of a scalar, a constant, a kernel's argument, or a vector that is put together for `printf`.
    fn lane(&mut self, vector: Value, mut lane: u32) -> Values {
        let node = &self.old[vector];
        match node.op {
            Op::Param(region) if region == self.old.body => self.argument(vector, lane),
            _ if !node.ty.is_vector() => self.get(vector),
            Op::Splat => self.get(node.args[0]),
            Op::Construct => {
                let mut parts = node.args.iter().copied();
                let part = parts
                    .find(|&part| lane.checked_sub(self.old.ty(part).lanes().into()).map(|rest| lane = rest).is_none());
                self.lane(part.expect("the lane exists"), lane)
            }
            _ => {
                let bits = self.old.constant_lane(vector, lane as usize).unwrap_or(0);
                piece_types(node.ty.with_lanes(1))
                    .zip([bits, bits >> 32])
                    .map(|(ty, bits)| self.out.constant(ty, bits))
                    .collect()
            }
        }
    }
}
