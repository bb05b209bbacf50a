//! The ids of one function, and the choice of what reads each of its instructions.

use std::rc::Rc;

use cruller_ir::{Builder, Exit, Flags, Function, GlobalId, Location, Op, Type, Value, Values};
use cruller_spirv_tables::{GLSL_SET, OPENCL_SET};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FPFastMathMode, Op as S};

use crate::Result;
use crate::reader::{Reader, Symbol, scalar_bits};
use crate::words::{Id, Instruction, Operands};

/// How deeply constants may be defined by others.
const MOST_CONSTANT_DEPTH: u32 = 1024;

/// What an id in a function stands for.
#[derive(Clone)]
pub enum Item {
    Value(Value),
    /// A kernel's aggregate.
    Leaves(Rc<[Value]>),
    /// An image, with its type, and a sampler.
    Sampled(Value, Id, Value),
    /// A parameter that points to a handle, which the IR passes by value.
    Held(Value),
    /// A pointer to a texel: the image, the coordinate and the sample.
    Texel([Value; 3]),
    /// A pointer to a block of built-in variables, each of which is a global of its own.
    BuiltInBlock(Id, spirv::StorageClass),
    /// A pointer to an array with one built-in variable for each vertex: this member of `gl_in` or `gl_out`.
    PerVertex(GlobalId, u32),
}

impl Item {
    /// None, unless it is a value or an aggregate.
    pub fn leaves(&self) -> &[Value] {
        match self {
            Self::Value(value) => std::slice::from_ref(value),
            Self::Leaves(values) => values,
            _ => &[],
        }
    }
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// An instruction that has a result.
#[derive(Clone, Copy)]
pub struct Computation<'a> {
    pub op: S,
    pub id: Id,
    pub result: Id,
    /// The IR's type for `result`.
    pub ty: Type,
    pub operands: Operands<'a>,
}

pub struct Body<'r, 'a, 'f> {
    pub reader: &'r mut Reader<'a, 'f>,
    pub b: Builder,
    /// Each with its type.
    items: FxHashMap<Id, (Item, Id)>,
    constant_depth: u32,
}

impl<'r, 'a, 'f> Body<'r, 'a, 'f> {
    pub fn new(reader: &'r mut Reader<'a, 'f>, declaration: Function) -> Self {
        Self { reader, b: Builder::new(declaration), items: FxHashMap::default(), constant_depth: 0 }
    }

    pub fn define(&mut self, id: Id, item: Item, ty: Id) -> Result<()> {
        if self.items.insert(id, (item, ty)).is_some() {
            refuse!("%{id} is defined twice");
        }
        Ok(())
    }

    /// What an id stands for, and its type.
    pub fn typed(&mut self, id: Id) -> Result<(Item, Id)> {
        if let Some(known) = self.items.get(&id) {
            return Ok(known.clone());
        }
        let Some((symbol, ty)) = self.reader.symbols.get(&id).cloned() else { refuse!("%{id} is not a value here") };
        if self.constant_depth == MOST_CONSTANT_DEPTH {
            refuse!("constants nest over {MOST_CONSTANT_DEPTH} deep");
        }
        // What computes it goes before the first block, where every later use can see it.
        self.b.open(&[]);
        self.constant_depth += 1;
        let outer = (std::mem::take(&mut self.b.flags), std::mem::take(&mut self.b.location));
        let item = self.symbol(id, symbol);
        (self.b.flags, self.b.location, self.constant_depth) = (outer.0, outer.1, self.constant_depth - 1);
        let (region, body) = (self.b.close(Exit::unreachable()), self.b.body);
        let nodes = std::mem::take(&mut self.b[region].nodes);
        self.b[body].nodes.extend(nodes);
        self.items.insert(id, (item.clone()?, ty));
        Ok((item?, ty))
    }

    fn symbol(&mut self, id: Id, symbol: Symbol<'a>) -> Result<Item> {
        Ok(match symbol {
            Symbol::Constant(constant) => self.constant(&constant).map_err(|error| constant.blame(error))?,
            Symbol::Variable(global) if self.reader.module[global].is_imported && !self.reader.is_linkable => {
                refuse!("`{}` is used but never defined", self.reader.module[global].name)
            }
            Symbol::Variable(global) => self.address(global).into(),
            Symbol::Specialization(global) => {
                let address = self.address(global);
                self.dereference(address)?.into()
            }
            Symbol::BuiltIn(ty, _) if self.reader.is_kernel() => self.kernel_built_in(id, ty)?.into(),
            Symbol::BuiltIn(ty, class) => self.shader_built_in(id, ty, class)?,
        })
    }

    pub fn address(&mut self, global: GlobalId) -> Value {
        self.b.floating(Op::Global(global), self.reader.module[global].ty)
    }

    fn constant(&mut self, constant: &Instruction<'a>) -> Result<Item> {
        let it = self.computation(constant)?;
        match (it.op, scalar_bits(constant)) {
            (S::ConstantNull, _) => self.filled(it.result, Op::Const(0)),
            (_, Some(bits)) if matches!(it.ty, Type::Number(_, 1)) => Ok(self.b.constant(it.ty, bits).into()),
            (S::ConstantComposite | S::SpecConstantComposite, _) => {
                self.compute(Computation { op: S::CompositeConstruct, ..it })
            }
            (S::SpecConstantOp, _) => {
                let op = it.operands.word(0, S::from_u32)?;
                self.compute(Computation { op, operands: Operands(&it.operands.0[1..]), ..it })
            }
            _ => self.compute(it),
        }
    }

    pub fn item(&mut self, id: Id) -> Result<Item> {
        Ok(self.typed(id)?.0)
    }

    pub fn type_of(&mut self, id: Id) -> Result<Id> {
        Ok(self.typed(id)?.1)
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        match self.item(id)? {
            Item::Value(value) => Ok(value),
            _ => refuse!("%{id} cannot be an operand here"),
        }
    }

    pub fn values(&mut self, ids: &[Id]) -> Result<Values> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// The first few operands.
    pub fn first<const N: usize>(&mut self, operands: Operands) -> Result<[Value; N]> {
        let values = self.values(&operands.first::<N>()?)?;
        Ok(std::array::from_fn(|index| values[index]))
    }

    pub fn computation(&self, instruction: &Instruction<'a>) -> Result<Computation<'a>> {
        let ([result, id], operands) = instruction.operands.take()?;
        Ok(Computation { op: instruction.op, id, result, ty: self.reader.ty(result)?, operands })
    }

    /// Reads an instruction that neither starts nor ends a block.
    pub fn instruction(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let (op, operands) = (instruction.op, instruction.operands);
        self.b.flags = Flags::empty();
        match op {
            S::Nop | S::LifetimeStart | S::LifetimeStop | S::AssumeTrueKHR | S::Phi => {}
            S::NoLine => self.b.location = Location::NONE,
            S::Line => self.locate(operands.first()?),
            S::Store
            | S::CopyMemory
            | S::CopyMemorySized
            | S::AtomicStore
            | S::AtomicFlagClear
            | S::ImageWrite
            | S::ControlBarrier
            | S::MemoryBarrier
            | S::GroupWaitEvents
            | S::EmitVertex
            | S::EndPrimitive
            | S::EmitStreamVertex
            | S::EndStreamPrimitive
            | S::DemoteToHelperInvocation => {
                let it = Computation { op, id: 0, result: 0, ty: Type::Void, operands };
                if self.reader.is_kernel() { self.kernel_effect(it)? } else { self.shader_effect(it)? }
            }
            _ => {
                if !operands.0.first().is_some_and(|ty| self.reader.types.contains_key(ty)) {
                    refuse!("this instruction is not supported, or its type is not declared");
                }
                let it = self.computation(instruction)?;
                self.b.flags = self.reader.flags(it.id, it.ty);
                let item = self.compute(it)?;
                if let Item::Value(value) = item {
                    self.name(value, it.id);
                }
                self.define(it.id, item, it.result)?;
            }
        }
        Ok(())
    }

    pub fn name(&mut self, value: Value, id: Id) {
        let name = self.reader.index.name((id, None));
        if !name.is_empty() && !self.b[value].op.is(cruller_ir::Properties::FLOATING) {
            self.b[value].name = self.reader.module.names.intern(name);
        }
    }

    fn locate(&mut self, [file, line]: [u32; 2]) {
        if let Some(name) = self.reader.index.strings.get(&file) {
            self.b.location = self.reader.module.locate(name, line);
        }
    }

    fn compute(&mut self, it: Computation<'a>) -> Result<Item> {
        if let Some(item) = self.composite(it)? {
            return Ok(item);
        }
        match it.op {
            S::FunctionCall => self.call(it),
            S::ExtInst => {
                let ([set, code], operands) = it.operands.take()?;
                match (self.reader.index.strings.get(&set).map_or("", |name| name), self.reader.is_kernel()) {
                    (GLSL_SET, false) => self.glsl_function(code, Computation { operands, ..it }),
                    (OPENCL_SET, true) => self.opencl_function(code, Computation { operands, ..it }).map(Item::from),
                    (name, _) if name.starts_with("NonSemantic.") || name.contains("Debug") => {
                        Ok(Item::Leaves([].into()))
                    }
                    (name, _) => refuse!("the instruction set `{name}` is not supported"),
                }
            }
            _ if self.reader.is_kernel() => self.kernel_computation(it),
            _ => self.shader_computation(it),
        }
    }
}

impl Reader<'_, '_> {
    /// What an id's decorations allow and demand.
    pub fn flags(&self, id: Id, ty: Type) -> Flags {
        let mut flags = Flags::empty();
        for &(decoration, operands) in self.index.decorations((id, None)) {
            match decoration {
                Decoration::RelaxedPrecision => flags |= Flags::MEDIUMP,
                Decoration::NoContraction => flags |= Flags::PRECISE,
                Decoration::FPFastMathMode => {
                    let mode = FPFastMathMode::from_bits_retain(operands.number() as u32);
                    let is_fast = mode.contains(FPFastMathMode::FAST);
                    flags.set(Flags::FAST, is_fast);
                    flags.set(
                        Flags::FINITE,
                        is_fast || mode.contains(FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF),
                    );
                }
                _ => {}
            }
        }
        if !flags.contains(Flags::MEDIUMP) && self.needs_precision(ty) {
            flags |= Flags::HIGHP;
        }
        flags
    }
}
