//! Constant expressions beyond the scalars that `check` folds as it goes: vectors, addresses and whole initialisers.

use cruller_ir::{Op, Scalar};
use smallvec::{SmallVec, smallvec};

use crate::limits;
use crate::tree::{Contents, Data, ExprId, ExprKind, Initializer, Program, VariableId};
use crate::types::{Arithmetic, Modifiers, Type};

/// The bits of each component. For an address, the offset from a variable.
struct Value {
    lanes: SmallVec<[u64; 4]>,
    base: Option<VariableId>,
}

impl FromIterator<u64> for Value {
    fn from_iter<T: IntoIterator<Item = u64>>(lanes: T) -> Self {
        Self { lanes: lanes.into_iter().collect(), base: None }
    }
}

impl Value {
    fn moved(self, bytes: u64) -> Self {
        Self { lanes: smallvec![self.lanes[0].wrapping_add(bytes)], ..self }
    }

    fn from_bytes(bytes: impl Iterator<Item = u8>, scalar: Scalar) -> Self {
        let lane = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.collect::<Vec<_>>().chunks(scalar.bytes() as usize).map(lane).collect()
    }

    fn bytes(&self, scalar: Scalar) -> impl Iterator<Item = u8> {
        self.lanes.iter().flat_map(move |lane| lane.to_le_bytes().into_iter().take(scalar.bytes() as usize))
    }
}

impl Program {
    /// The value of an integer constant expression.
    pub fn integer(&self, expression: ExprId) -> Option<i128> {
        match (self[expression].ty.ty, self.evaluate(expression, 0)?) {
            (Type::Number(scalar, 1), Value { lanes, base: None }) if !scalar.is_float() => {
                Some(scalar.value(lanes[0]))
            }
            _ => None,
        }
    }

    pub fn is_constant(&self, expression: ExprId) -> bool {
        self.evaluate(expression, 0).is_some_and(|value| value.base.is_none())
    }

    /// The bytes that an initialiser makes, or its first part that is not constant.
    pub fn data(&self, initializer: &Initializer) -> Result<Data, ExprId> {
        let mut data = Data::default();
        for &(offset, part) in initializer {
            let Some(layout) = self.types.layout(self[part].ty) else { return Err(part) };
            let range = offset..offset + layout.size;
            if offset < data.bytes.len() as u64 {
                data.addresses.retain(|(at, _)| !range.contains(at));
            }
            data.bytes.resize(data.bytes.len().max(range.end as usize), 0);
            let target = &mut data.bytes[offset as usize..range.end as usize];
            if let ExprKind::Variable(variable) = self[part].kind
                && self[part].ty.ty.is_aggregate()
                && let Contents::Initialized(whole) = &self.variables[variable].contents
            {
                target.fill(0);
                target[..whole.bytes.len()].copy_from_slice(&whole.bytes);
                data.addresses.extend(whole.addresses.iter().map(|&(at, variable)| (offset + at, variable)));
            } else {
                let value = self.evaluate(part, 0).ok_or(part)?;
                target.iter_mut().zip(value.bytes(self.scalar(part))).for_each(|(target, byte)| *target = byte);
                data.addresses.extend(value.base.map(|variable| (offset, variable)));
            }
        }
        Ok(data)
    }

    fn scalar(&self, expression: ExprId) -> Scalar {
        self[expression].ty.ty.to_ir().scalar().unwrap_or(Scalar::I64)
    }

    fn evaluate(&self, expression: ExprId, depth: u32) -> Option<Value> {
        let depth = (depth < limits::NESTING).then_some(depth + 1)?;
        let ty = self[expression].ty.ty;
        let width = usize::from(ty.to_ir().lanes());
        match self[expression].kind {
            _ if ty == Type::Void || ty.is_aggregate() => None,
            ExprKind::Constant(bits) => Some(std::iter::repeat_n(bits, width).collect()),
            ExprKind::Variable(variable) => self.evaluate(self.variables[variable].value?, depth),
            ExprKind::Field(..) | ExprKind::Element(..) | ExprKind::Deref(_) => self.read(expression, depth),
            ExprKind::Retype(inner) => self.evaluate(inner, depth),
            ExprKind::AddressOf(object) => self.address(object, depth),
            ExprKind::Swizzle(vector, components) => {
                let lanes = self.evaluate(vector, depth)?.lanes;
                Some(components[..width].iter().map(|&index| lanes.get(usize::from(index)).map_or(0, |&l| l)).collect())
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.evaluate(if self.evaluate(condition, depth)?.lanes[0] != 0 { then } else { otherwise }, depth)
            }
            kind @ (ExprKind::Op(op, operands) | ExprKind::Rotated(op, operands)) => {
                let operands = &self[operands];
                let mut values =
                    operands.iter().map(|&operand| self.evaluate(operand, depth)).collect::<Option<Vec<_>>>()?;
                let from = self.scalar(*operands.first()?);
                values.rotate_left(matches!(kind, ExprKind::Rotated(..)).into());
                apply(op, values, from, self.scalar(expression), width)
            }
            _ => None,
        }
    }

    /// The value of a part of a static variable that never changes.
    fn read(&self, part: ExprId, depth: u32) -> Option<Value> {
        let (Value { lanes, base }, ty) = (self.address(part, depth)?, self[part].ty);
        let variable = &self.variables[base?];
        let (Contents::Initialized(data) | Contents::String(data)) = &variable.contents else { return None };
        let (start, size) = (lanes[0], ty.ty.to_ir().bytes() as usize);
        let is_inside = start.checked_add(size as u64)? <= self.layout_of(variable).size;
        if !(is_inside && variable.ty.is_immutable() && data.addresses.is_empty()) || ty.is(Modifiers::VOLATILE) {
            return None;
        }
        let stored = data.bytes.get(start as usize..).unwrap_or_default().iter().copied();
        Some(Value::from_bytes(stored.chain(std::iter::repeat(0)).take(size), self.scalar(part)))
    }

    fn address(&self, object: ExprId, depth: u32) -> Option<Value> {
        let depth = (depth < limits::NESTING).then_some(depth + 1)?;
        match self[object].kind {
            ExprKind::Variable(variable) if !self.variables[variable].is_automatic() => {
                Some(Value { lanes: smallvec![0], base: Some(variable) })
            }
            ExprKind::Deref(pointer) => self.evaluate(pointer, depth),
            ExprKind::Field(record, offset) => Some(self.address(record, depth)?.moved(offset)),
            ExprKind::Element(array, offset) => Some(self.address(array, depth)?.moved(self.integer(offset)? as u64)),
            _ => None,
        }
    }
}

fn apply(op: Op, mut values: Vec<Value>, from: Scalar, to: Scalar, width: usize) -> Option<Value> {
    if values[1..].iter().any(|value| value.base.is_some()) {
        return None;
    }
    match op {
        Op::SpaceCast | Op::PtrToInt | Op::IntToPtr => values.pop(),
        Op::PtrAdd => values.pop().and_then(|bytes| Some(values.pop()?.moved(bytes.lanes[0]))),
        _ if values[0].base.is_some() => None,
        Op::Splat => Some(std::iter::repeat_n(values[0].lanes[0], width).collect()),
        Op::Construct => Some(values.into_iter().flat_map(|value| value.lanes).collect()),
        Op::Bitcast => Some(Value::from_bytes(values[0].bytes(from), to)),
        _ => (0..width)
            .map(|lane| {
                let operands = values.iter().map(|value| value.lanes.get(lane).copied());
                op.evaluate(from, to, &operands.collect::<Option<Vec<_>>>()?)
            })
            .collect(),
    }
}
