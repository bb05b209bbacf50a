//! Widens calls. A callee runs one vector at a time, in an instance made for which of its arguments are uniform.
//!
//! The caller passes the address of a record with a place for the result, the mask and each argument.

use cruller_ir::{Exit, Function, FunctionId, Op, Space, Type, Value};
use cruller_opt::remove_dead_code;
use rustc_hash::FxHashMap;

use super::atomic::VECTOR_BYTES;
use super::form::Form;
use super::{Program, Vectors, Widener, machine_type};
use crate::fields::Fields;
use crate::routine::{Fact, Routine};
use crate::{Axes, Block};

pub(super) type Instances = FxHashMap<Signature, FunctionId>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    callee: FunctionId,
    lanes: u32,
    is_masked: bool,
    /// For each parameter, whether it is a vector.
    varies: Vec<bool>,
}

const RESULT: usize = 0;
const MASK: usize = 1;
const ARGUMENTS: usize = 2;

impl Widener<'_, '_> {
    pub(super) fn widen_call(&mut self, value: Value, callee: FunctionId) {
        self.skip_if_idle();
        let (node, block) = (&self.source[value], self.block);
        let mut by_vector = |arg: Value| {
            let form = self.form(arg).filter(|form| form.guard.is_none() && form.has_step(block, 0));
            let Some(form) = form.filter(|form| form.offsets.is_none() || !self.b.ty(form.bases[0]).is_bool()) else {
                return self.vectors(arg);
            };
            let scalar = |item| match form.offset(item) {
                0 => form.base(item),
                offset => self.b.with_constant(Op::IAdd, form.base(item), offset as u64),
            };
            (0..block.items()).step_by(block.lanes as usize).map(scalar).collect()
        };
        let args: Vec<Vectors> = node.args.iter().map(|&arg| by_vector(arg)).collect();
        let varies = args.iter().map(|arg| self.b.ty(arg[0]).is_vector()).collect();
        let signature = Signature { callee, lanes: block.lanes, is_masked: !self.all_are_running(), varies };
        let instance = instance(self.program, &signature);
        let ty = self.vector_type(node.ty);
        let mut results = Vectors::new();
        for (vector, mask) in self.mask().into_iter().enumerate() {
            let call = |this: &mut Self| {
                let size = VECTOR_BYTES * (ARGUMENTS + args.len()) as u32;
                let record = this.b.emit(Op::Alloca(size, 64), Type::Ptr(Space::Private), &[]);
                if signature.is_masked {
                    this.put(record, MASK, mask);
                }
                args.iter().enumerate().for_each(|(index, arg)| this.put(record, ARGUMENTS + index, arg[vector]));
                this.b.emit(Op::Call(instance), Type::Void, &[record]);
                (ty != Type::Void).then(|| this.take(record, RESULT, ty)).into_iter().collect()
            };
            let is_wanted =
                if block.vectors() == 1 { self.b.constant(Type::BOOL, 1) } else { self.reduce(Op::Any, &[mask]) };
            results.extend(
                self.branch(is_wanted, call, |this| (ty != Type::Void).then(|| this.b.undef(ty)).into_iter().collect()),
            );
        }
        if ty != Type::Void {
            self.hold_vectors(value, &results);
        }
    }

    fn put(&mut self, record: Value, place: usize, mut value: Value) {
        let (pointer, ty) = (self.b.offset(record, i64::from(VECTOR_BYTES) * place as i64), self.b.ty(value));
        if ty.is_bool() {
            value = self.b.emit(if ty.is_vector() { Op::MaskToBits } else { Op::ZExt }, Type::I32, &[value]);
        }
        self.b.store(pointer, value, 64);
    }

    fn take(&mut self, record: Value, place: usize, ty: Type) -> Value {
        let pointer = self.b.offset(record, i64::from(VECTOR_BYTES) * place as i64);
        if !ty.is_bool() {
            return self.b.load(ty, pointer, 64);
        }
        let (bits, zero) = (self.b.load(Type::I32, pointer, 64), self.b.constant(Type::I32, 0));
        if ty.is_vector() { self.b.emit(Op::MaskFromBits, ty, &[bits]) } else { self.b.compare(Op::INe, bits, zero) }
    }

    fn widen_instance(&mut self, signature: &Signature) {
        let (record, block) = (self.b.params()[0], Block::single(signature.lanes));
        self.enter_block(block);
        if signature.is_masked {
            self.flow.state[0] = self.take(record, MASK, self.vector_type(Type::BOOL));
        }
        for (index, (&param, &varies)) in self.source.params().iter().zip(&signature.varies).enumerate() {
            let ty = self.source.ty(param);
            let value =
                self.take(record, ARGUMENTS + index, if varies { self.vector_type(ty) } else { machine_type(ty) });
            if varies { self.hold_vectors(param, &[value]) } else { self.hold_scalar(param, value) }
        }
        if block.lanes > 1 {
            let first = self.b.constant(Type::I32, 0);
            self.bind(Fact::Lane, Form::pattern(first, block, |lane| lane as i64));
        }
        let returns = self.widen_region(self.source.body);
        if let (true, &[result]) = (returns, &self.source[self.source.body].exit.values[..]) {
            let result = self.vectors(result)[0];
            self.put(record, RESULT, result);
        }
    }
}

fn instance(program: &mut Program, signature: &Signature) -> FunctionId {
    if let Some(&id) = program.instances.get(signature) {
        return id;
    }
    let routine: &Routine = program.callees[signature.callee].as_ref().expect("callees are lowered with their callers");
    let variance = routine.variance(|index| if signature.varies[index] { Axes::all() } else { Axes::empty() });
    let declaration = Function::declare(routine.function.name.clone(), &[Type::Ptr(Space::Private)], Type::Void);
    let fields = Fields::new(&routine.function, program.shape.width);
    let mut widener = Widener::new(program, routine, &variance, &fields, declaration);
    widener.widen_instance(signature);
    let mut function = widener.b.finish(Exit::returning(&[]));
    remove_dead_code(&mut function);
    let id = program.module.functions.push(function);
    program.instances.insert(signature.clone(), id);
    id
}
