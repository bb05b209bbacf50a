//! Puts vectors and aggregates together, and takes them apart.

use cruller_ir::{Flags, Node, Op, Type, Value};
use spirv::{Op as S, StorageClass};

use crate::body::Body;
use crate::sections::{Id, Ids};

impl Body<'_, '_> {
    pub fn construct(&mut self, node: &Node) -> Id {
        let mut parts = self.args(node);
        if node.op == Op::Splat {
            parts = Ids::from_elem(parts[0], node.ty.lanes().into());
        }
        // The drivers that read kernels with llvm-spirv take only scalars here.
        if self.writer.shader.is_none() && node.op == Op::Construct {
            parts.clear();
            for &arg in &node.args {
                let (id, ty) = (self.id(arg), self.function.ty(arg));
                match ty.is_vector() {
                    true => parts.extend(
                        self.each_part(ty, |body, lane, index| body.emit(S::CompositeExtract, lane, &[id, index])),
                    ),
                    false => parts.push(id),
                }
            }
        }
        let is_flat = self.writer.module.types.part_count(node.ty) == Some(parts.len() as u32);
        match parts[..] {
            [only] if node.ty.is_vector() => only,
            _ if is_flat && parts.iter().all(|part| self.writer.constants.contains(part)) => {
                self.writer.composite(node.ty, &parts)
            }
            _ => self.emit(S::CompositeConstruct, node.ty, &parts),
        }
    }

    pub fn extract(&mut self, value: Value) -> Id {
        let (function, node) = (self.function, &self.function[value]);
        let (mut path, mut whole) = (Ids::new(), value);
        while let Op::Extract(index) = function[whole].op {
            path.insert(0, index);
            whole = function[whole].args[0];
        }
        if path.is_empty() {
            whole = node.args[0];
        }
        if self.writer.module.types.holds_handles(function.ty(whole)) {
            return self.load(value, Flags::empty());
        }
        if !path.is_empty() {
            path.insert(0, self.id(whole));
            return self.emit(S::CompositeExtract, node.ty, &path);
        }
        let (ty, ids) = (function.ty(whole), self.args(node));
        if ty.is_vector() {
            return self.emit(S::VectorExtractDynamic, node.ty, &ids);
        }
        // Only memory can be indexed at run time.
        let (variable, class) = if self.writer.constants.contains(&ids[0]) {
            (self.writer.table(ty, ids[0]), StorageClass::Private)
        } else {
            (self.spill(ty, ids[0]), StorageClass::Function)
        };
        let part = self.element(variable, class, node.ty, ids[1]);
        self.emit(S::Load, node.ty, &[part])
    }

    pub fn insert(&mut self, node: &Node) -> Id {
        let ids = self.args(node);
        match node.op {
            Op::Insert(index) => self.emit(S::CompositeInsert, node.ty, &[ids[1], ids[0], index]),
            _ if node.ty.is_vector() => self.emit(S::VectorInsertDynamic, node.ty, &ids),
            _ => {
                let variable = self.spill(node.ty, ids[0]);
                let part = self.element(variable, StorageClass::Function, self.function.ty(node.args[1]), ids[2]);
                self.effect(S::Store, &[part, ids[1]]);
                self.emit(S::Load, node.ty, &[variable])
            }
        }
    }

    /// A new variable that holds a value.
    pub fn spill(&mut self, ty: Type, value: Id) -> Id {
        let ty = self.ty(ty);
        let variable = self.variable(ty);
        self.effect(S::Store, &[variable, value]);
        variable
    }

    fn element(&mut self, variable: Id, class: StorageClass, ty: Type, index: Id) -> Id {
        let ty = self.ty(ty);
        let pointer = self.writer.pointer(class, ty);
        self.emit_as(S::AccessChain.into(), pointer, &[variable, index])
    }

    pub fn shuffle(&mut self, node: &Node) -> Id {
        let (function, (sources, indices)) = (self.function, node.args.split_at(node.args.len() - 1));
        let lengths = || sources.iter().map(|&source| u32::from(function.ty(source).lanes()));
        let total = u64::from(lengths().sum::<u32>());
        let lane = |lane: u8| Some((function.constant_lane(indices[0], lane.into())? % total) as u32);
        let Some(lanes) = (0..node.ty.lanes()).map(lane).collect::<Option<Ids>>() else {
            return self.shuffle_dynamically(node.ty, sources, indices[0]);
        };
        let ids = self.all(sources);
        // As in LLVM, a kernel's two vectors have one length.
        let suits = |length: u32| {
            length > 1 && (self.writer.shader.is_some() || u64::from(length) * sources.len() as u64 == total)
        };
        if node.ty.is_vector() && lengths().all(suits) {
            let operands: Ids = [ids[0], ids[ids.len() - 1]].into_iter().chain(lanes).collect();
            return self.emit(S::VectorShuffle, node.ty, &operands);
        }
        let (scalar, first) = (self.ty(node.ty.with_lanes(1)), u32::from(function.ty(sources[0]).lanes()));
        let pick = |lane: u32| {
            let (source, lane) = if lane < first { (0, lane) } else { (1, lane - first) };
            let is_vector = function.ty(sources[source]).is_vector();
            if is_vector { self.emit_once(S::CompositeExtract, scalar, &[ids[source], lane]) } else { ids[source] }
        };
        match &lanes.into_iter().map(pick).collect::<Ids>()[..] {
            &[only] => only,
            parts => self.emit(S::CompositeConstruct, node.ty, parts),
        }
    }

    /// The sources have one length, a power of two, as OpenCL's `shuffle` and `shuffle2` ask.
    fn shuffle_dynamically(&mut self, ty: Type, sources: &[Value], indices: Value) -> Id {
        let length = u32::from(self.function.ty(sources[0]).lanes());
        let (sources, indices, scalar) = (self.all(sources), self.id(indices), ty.with_lanes(1));
        let [mask, second, zero] = [length - 1, length, 0].map(|word| self.writer.word(word));
        let parts = self.each_part(ty, |body, _, lane| {
            let index = body.emit(S::CompositeExtract, Type::U32, &[indices, lane]);
            let within = body.emit(S::BitwiseAnd, Type::U32, &[index, mask]);
            let picked: Ids =
                sources.iter().map(|&it| body.emit(S::VectorExtractDynamic, scalar, &[it, within])).collect();
            let [first, other] = picked[..] else { return picked[0] };
            let side = body.emit(S::BitwiseAnd, Type::U32, &[index, second]);
            let is_first = body.emit(S::IEqual, Type::BOOL, &[side, zero]);
            body.emit(S::Select, scalar, &[is_first, first, other])
        });
        self.emit(S::CompositeConstruct, ty, &parts)
    }
}
