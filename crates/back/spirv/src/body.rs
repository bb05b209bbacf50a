//! Writes one function: its signature, and each node by way of the module that knows its op.

use cruller_ir::{EntitySet, Flags, Function, Inline, Label, Op, Scalar, SecondaryMap, Type, Value};
use cruller_spirv_tables::{GLSL_SET, OPENCL_SET, Opcode};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionControl, Op as S, StorageClass};

use crate::control::{Cursor, Landing};
use crate::sections::{Id, Ids, Subject, Words};
use crate::shader::Storage;
use crate::writer::Writer;

/// For each node.
const TYPICAL_WORDS: usize = 5;

pub struct Body<'a, 'w> {
    pub writer: &'w mut Writer<'a>,
    pub function: &'a Function,
    pub ids: SecondaryMap<Value, Id>,
    /// The values that something needs an id for. Others are only looked through, as the middle of an access chain is.
    pub needed: EntitySet<Value>,
    /// The parameters that are passed by pointer.
    pub pointers: FxHashMap<Value, (Id, Storage)>,
    pub landings: SecondaryMap<Label, Landing>,
    pub cursor: Cursor,
    pub code: Words,
    variables: Words,
    /// Comes after the variables, and so before every use.
    pub prologue: Words,
    /// What [`Self::emit_once`] has written, by block, opcode, type and first two operands.
    helpers: FxHashMap<[u32; 5], Id>,
}

impl<'a, 'w> Body<'a, 'w> {
    pub fn write(writer: &'w mut Writer<'a>, function: &'a Function, storages: &[Storage], id: Id) {
        let mut body = Body {
            writer,
            function,
            ids: SecondaryMap::new(),
            needed: EntitySet::with_capacity(function.nodes.len()),
            pointers: FxHashMap::default(),
            landings: SecondaryMap::new(),
            cursor: Cursor::default(),
            code: Words::default(),
            variables: Words::default(),
            prologue: Words::default(),
            helpers: FxHashMap::default(),
        };
        body.ids.resize(function.nodes.len());
        body.code.words.reserve(TYPICAL_WORDS * function.nodes.len());
        body.signature(storages, id);
        body.find_needed();
        let entry = body.enter();
        body.region(function.body);
        let out = &mut body.writer.out.functions;
        out.put(S::Label, &[entry], &[]);
        out.append(&body.variables);
        out.append(&body.prologue);
        out.append(&body.code);
        out.put(S::FunctionEnd, &[], &[]);
    }

    fn signature(&mut self, storages: &[Storage], id: Id) {
        let (function, mut storages) = (self.function, storages.iter());
        let (mut types, mut ids) = (Ids::from_elem(self.ty(function.result), 1), Ids::new());
        for (index, &param) in function.params().iter().enumerate() {
            if let Some(kernel) = &function.kernel {
                let (ty, id) = self.kernel_argument(param, &kernel.arguments[index]);
                types.push(ty);
                ids.push(id);
                continue;
            }
            let (id, pointee) = (self.writer.out.id(), self.passed_by_pointer(function.ty(param)));
            if let Some(pointee) = pointee
                && let Some(&storage) = storages.next()
            {
                types.push(self.writer.pointer_to(pointee, storage));
                self.pointers.insert(param, (id, storage));
            } else {
                types.push(self.ty(function.ty(param)));
            }
            if !matches!(function.ty(param), Type::Opaque(_)) {
                self.ids[param] = id;
            }
            self.writer.out.name(Subject::Whole(id), &self.writer.module.names[function[param].name]);
            self.relax(param, id);
            ids.push(id);
        }
        let control = match function.inline {
            Inline::Auto => FunctionControl::NONE,
            Inline::Always => FunctionControl::INLINE,
            Inline::Never => FunctionControl::DONT_INLINE,
        };
        let out = &mut self.writer.out;
        let ty = out.share(S::TypeFunction, None, &types);
        out.name(Subject::Whole(id), &function.name);
        out.functions.put(S::Function, &[types[0], id, control.bits(), ty], &[]);
        types[1..].iter().zip(ids).for_each(|(&ty, id)| out.functions.put(S::FunctionParameter, &[ty, id], &[]));
    }

    fn find_needed(&mut self) {
        let function = self.function;
        function.walk_regions(function.body, &mut |region| {
            self.needed.extend(function[region].exit.values.iter().copied());
            for &value in &function[region].nodes {
                for (index, &arg) in function[value].args.iter().enumerate() {
                    if !self.looks_through(value, index) {
                        self.needed.insert(arg);
                    }
                }
            }
        });
    }

    /// Whether a node is written from what one of its operands was made of, rather than from the operand.
    fn looks_through(&self, value: Value, index: usize) -> bool {
        let node = &self.function[value];
        match (node.op, self.function[node.args[index]].op) {
            (Op::Extract(_), Op::Extract(_)) => true,
            (Op::FMul, Op::Splat) => self.scaling(node) == Some(index),
            _ => self.uses_only_place(node, index),
        }
    }

    /// Writes a node that owns no regions.
    pub fn node(&mut self, value: Value) {
        let node = &self.function[value];
        self.writer.location = node.location;
        let earlier = self.writer.out.last_id();
        let id = match node.op {
            Op::Splat | Op::Extract(_) | Op::Access if !self.needed.contains(value) => return,
            _ if self.writer.module.types.holds_handles(node.ty) => self.handle(value),
            op if op.signature().is_some() => self.lanewise(node),
            Op::Any | Op::All if !self.function.ty(node.args[0]).is_vector() => self.id(node.args[0]),
            Op::Any | Op::All => self.lanewise(node),
            Op::Bitcast => self.cast(node.args[0], node.ty),
            Op::Select => {
                let ids = self.args(node);
                self.select(node.ty, (ids[0], self.function.ty(node.args[0])), ids[1], ids[2])
            }
            Op::Splat | Op::Construct => self.construct(node),
            Op::Extract(_) | Op::ExtractDynamic => self.extract(value),
            Op::Insert(_) | Op::InsertDynamic => self.insert(node),
            Op::Swizzle | Op::Shuffle => self.shuffle(node),
            _ if self.writer.shader.is_none() => self.kernel_node(node),
            Op::Call(callee) => self.call(callee, node),
            _ => self.shader_node(value),
        };
        self.ids[value] = id;
        if id > earlier && !node.flags.is_empty() && !self.writer.constants.contains(&id) {
            self.relax(value, id);
            if node.flags.contains(Flags::PRECISE)
                && node.op.is_pure()
                && self.writer.module.types.scalar_of(node.ty).is_some_and(Scalar::is_float)
            {
                self.writer.out.decorate(Subject::Whole(id), Decoration::NoContraction, &[]);
            }
        }
    }

    /// Passes on that a value needs no more than medium precision.
    pub fn relax(&mut self, value: Value, id: Id) {
        let node = &self.function[value];
        let ty = self.writer.module.types.pointee(node.ty).unwrap_or(node.ty);
        if node.flags.intersects(Flags::LOWP | Flags::MEDIUMP)
            && self.writer.module.types.scalar_of(ty).is_some_and(|it| it.bits() == 32)
        {
            self.writer.out.decorate(Subject::Whole(id), Decoration::RelaxedPrecision, &[]);
        }
    }

    #[inline]
    pub fn id(&mut self, value: Value) -> Id {
        match self.ids[value] {
            0 => self.late_id(value),
            id => id,
        }
    }

    /// The id of a value that no earlier instruction has made.
    fn late_id(&mut self, value: Value) -> Id {
        let node = &self.function[value];
        self.ids[value] = match (node.op, node.ty) {
            (Op::Const(1..) | Op::Global(_), Type::Ptr(_)) => self.fixed_address(node),
            (Op::Const(bits), ty) => self.writer.filled(ty, bits),
            (Op::ConstVector(list), Type::Number(scalar, _)) => {
                let lanes: Ids = self.function[list].iter().map(|&bits| self.writer.scalar(scalar, bits)).collect();
                self.writer.composite(node.ty, &lanes)
            }
            (Op::Undef, ty) => self.writer.undefined(ty),
            (Op::Global(global), _) => self.writer.holder(global).id,
            _ => return self.handle_at_use(value),
        };
        self.ids[value]
    }

    pub fn all(&mut self, values: &[Value]) -> Ids {
        values.iter().map(|&value| self.id(value)).collect()
    }

    pub fn args(&mut self, node: &cruller_ir::Node) -> Ids {
        self.all(&node.args)
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        self.writer.ty(ty)
    }

    /// Writes an instruction that has a result.
    pub fn emit(&mut self, opcode: impl Into<Opcode>, ty: Type, operands: &[u32]) -> Id {
        let ty = self.ty(ty);
        self.emit_as(opcode.into(), ty, operands)
    }

    pub fn emit_as(&mut self, opcode: Opcode, ty: Id, operands: &[u32]) -> Id {
        let out = &mut self.writer.out;
        let id = out.id();
        match opcode {
            Opcode::Core(op) => self.code.put(op, &[ty, id], operands),
            Opcode::Glsl(op) => self.code.put(S::ExtInst, &[ty, id, out.import(GLSL_SET), op as u32], operands),
            Opcode::OpenCl(op) => self.code.put(S::ExtInst, &[ty, id, out.import(OPENCL_SET), op as u32], operands),
        }
        id
    }

    /// Writes an instruction that its first and last operands determine, unless this block has it already.
    pub fn emit_once(&mut self, op: S, ty: Id, operands: &[u32]) -> Id {
        let key = [self.cursor.block, op as u32, ty, operands[0], operands[operands.len() - 1]];
        self.helpers.get(&key).copied().unwrap_or_else(|| {
            let id = self.emit_as(op.into(), ty, operands);
            self.helpers.insert(key, id);
            id
        })
    }

    /// Writes an instruction that has no result.
    pub fn effect(&mut self, op: S, operands: &[u32]) -> Id {
        self.code.put(op, operands, &[]);
        0
    }

    pub fn variable(&mut self, pointee: Id) -> Id {
        let (ty, id) = (self.writer.pointer(StorageClass::Function, pointee), self.writer.out.id());
        self.variables.put(S::Variable, &[ty, id, StorageClass::Function as u32], &[]);
        id
    }
}
