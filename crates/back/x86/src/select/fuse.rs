//! Trees of nodes that fewer instructions can do together than apart.

use cranelift_entity::EntityRef;
use cruller_ir::{Node, Op, Scalar, Type, Value};
use smallvec::SmallVec;

use super::compare::is_comparison;
use super::float::suited;
use super::write::by_width;
use super::{Operand, Selector, lane_of};
use crate::machine::{Action, DEF, Inst, Kind, MASK, Reg, Size, TIED};
use crate::opcode::*;

/// The truth tables of `vpternlog`'s three inputs.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

impl<'a> Selector<'a> {
    /// The node whose result an operand is, if it has the same type.
    pub(super) fn origin(&self, operand: Operand) -> Option<&'a Node> {
        let node = &self.function[self.usage[operand.reg().index()].origin?];
        (lane_of(node.ty) == operand.scalar).then_some(node)
    }

    /// Selects a node together with some of its operands, if they make a known pattern.
    pub(super) fn fused(&mut self, value: Value) -> Option<Operand> {
        let node = &self.function[value];
        let (ty, is_vector) = (node.ty, node.ty.is_vector());
        match (node.op, &node.args[..]) {
            (Op::PtrAdd | Op::IAdd, &[a, b]) if !is_vector => self.sum(value, a, b),
            (Op::IMul, &[a, b]) if is_vector && lane_of(ty) == Scalar::I64 => self.widening_product(a, b),
            (Op::Trunc, &[wide]) if is_vector => self.high_words(wide, lane_of(ty)),
            (Op::Fma, &[a, b, c]) => {
                let [(a, first), (b, second), (c, third)] = [a, b, c].map(|arg| self.without_negation(arg));
                Some(self.multiply_add(a, b, c, [first != second, third]))
            }
            (Op::And, &[a, b]) if is_vector && ty.is_bool() => Some(self.conjunction(a, b)),
            (Op::And | Op::Or | Op::Xor | Op::Not, _) if is_vector && !ty.is_bool() => self.logic(node),
            (Op::Select, &[condition, a, b]) => self.choice(condition, a, b),
            (Op::ZExt | Op::SExt | Op::FConvert | Op::Splat, &[source]) => {
                let (Op::Load(_), &[pointer]) = self.foldable(source)? else { return None };
                self.converted_load(node.op, ty, lane_of(self.function.ty(source)), pointer)
            }
            _ => None,
        }
    }

    /// `lea` adds up to three terms, and overwrites none.
    fn sum(&mut self, value: Value, a: Value, b: Value) -> Option<Operand> {
        let is_load = |arg| matches!(self.foldable(arg), Some((Op::Load(_), _)));
        let is_long = |arg| self.function.as_signed(arg).is_some_and(|number| number.unsigned_abs() >> 30 != 0);
        if is_load(a) || is_load(b) || is_long(b) || self.function.ty(value).bytes() < 4 {
            let (a, b) = (self.operand(a), self.operand(b));
            return Some(self.binary(Op::IAdd, a, b));
        }
        Some(self.pointer(value))
    }

    /// The multiplier reads only the low word of each lane.
    fn widening_product(&mut self, a: Value, b: Value) -> Option<Operand> {
        let function = self.function;
        let word_of = |value: Value, extension: Op| {
            let node = &function[value];
            let constant = node.args.get(1).and_then(|&second| function.as_constant(second));
            let fits = match (node.op, extension, constant) {
                (Op::Const(bits), Op::SExt, _) => i32::try_from(bits as i64).is_ok(),
                (Op::Const(bits), ..) => u32::try_from(bits).is_ok(),
                (Op::And, Op::ZExt, Some(0xffff_ffff)) => return Some(node.args[0]),
                (Op::And, Op::ZExt, Some(..0xffff_ffff)) | (Op::LShr, Op::ZExt, Some(32..64)) => true,
                (Op::Splat, ..) => function[node.args[0]].op == extension,
                (op, ..) => op == extension,
            };
            fits.then_some(value)
        };
        let words = |(extension, opcode)| Some((opcode, word_of(a, extension)?, word_of(b, extension)?));
        let (opcode, a, b) = [(Op::ZExt, PMULUDQ), (Op::SExt, PMULDQ)].into_iter().find_map(words)?;
        let (a, b) = (self.operand(a), self.operand(b));
        Some(self.each(opcode, a, b))
    }

    /// The high words of 64-bit lanes are picked as easily as the low ones.
    fn high_words(&mut self, shifted: Value, to: Scalar) -> Option<Operand> {
        let node = &self.function[shifted];
        let is_high = matches!(node.op, Op::LShr | Op::AShr) && self.function.as_constant(node.args[1]) == Some(32);
        let wide = (is_high && lane_of(node.ty) == Scalar::I64).then(|| self.operand(node.args[0]))?;
        Some(Operand::vector(to, self.words_at(1, wide.regs)))
    }

    fn without_negation(&mut self, value: Value) -> (Operand, bool) {
        let node = &self.function[value];
        if node.op == Op::FNeg { (self.operand(node.args[0]), true) } else { (self.operand(value), false) }
    }

    fn converted_load(&mut self, op: Op, ty: Type, from: Scalar, pointer: Value) -> Option<Operand> {
        let (to, address) = (lane_of(ty), self.address(pointer));
        let shape = Operand { is_vector: ty.is_vector(), ..Operand::scalar(from, Reg::NONE) };
        let at = |opcode, size| Inst::op(opcode, size).at(address);
        Some(match (op, from.bits(), ty.is_vector()) {
            (Op::Splat, 32.., _) => self.broadcast(to, at(by_width(shape, [BROADCASTSS, BROADCASTSD]), self.full())),
            (Op::FConvert, 16, true) if to == Scalar::F32 => self.broadcast(to, at(CVTPH2PS, self.full())),
            (Op::ZExt | Op::SExt, ..32, _) => {
                let word = self.load_extended(op, shape, address);
                match (to, op, ty.is_vector()) {
                    (Scalar::I64, Op::SExt, _) | (Scalar::I64, _, true) => self.convert(op, word, to),
                    _ => word.as_type(to),
                }
            }
            (Op::SExt, _, false) => Operand::scalar(to, self.make(Kind::General, at(MOVSXD, Size::Qword))),
            _ => return None,
        })
    }

    /// With AVX-512 a comparison takes a mask; with AVX2 an `and` negates one side for free.
    fn conjunction(&mut self, a: Value, b: Value) -> Operand {
        for (mask, test) in [(a, b), (b, a)] {
            if let Some((op, &[left, right])) = self.foldable(test)
                && self.is_avx512()
                && is_comparison(op)
                && lane_of(self.function.ty(left)).bits() == 32
            {
                let (mask, left, right) = (self.reg(mask), self.operand(left), self.operand(right));
                let result = self.compare(op, left, right);
                self.pending.last_mut().expect("a comparison takes an instruction").regs[MASK] = mask;
                return result;
            }
        }
        let (mask, is_inverted) = self.junction(Op::And, [a, b], 2);
        if is_inverted { self.unary(Op::Not, mask) } else { mask }
    }

    fn logic(&mut self, node: &Node) -> Option<Operand> {
        if self.is_avx512() {
            return self.ternary_logic(node);
        }
        let (Op::And, &[a, b]) = (node.op, &node.args[..]) else { return None };
        let (negated, other) = [(a, b), (b, a)].into_iter().find(|&(arg, _)| self.function[arg].op == Op::Not)?;
        let (negated, other) = (self.operand(self.function[negated].args[0]), self.operand(other));
        Some(self.and_not(negated, other))
    }

    /// Grows a tree of logic while it has no more than three inputs.
    fn ternary_logic(&mut self, root: &Node) -> Option<Operand> {
        type Leaves = SmallVec<[Value; 4]>;
        let function = self.function;
        let distinct = |mut leaves: Leaves| {
            leaves.sort_unstable();
            leaves.dedup();
            leaves
        };
        let (mut leaves, mut inner) = (distinct(root.args.clone()), Leaves::new());
        // Opening a leaf may give four inputs for a while, as the two sides of a bitwise select do.
        let mut best = (leaves.clone(), 0);
        while inner.len() < 8 && leaves.len() <= 4 {
            let opened = leaves.iter().filter_map(|&leaf| {
                let is_logic = matches!(self.foldable(leaf), Some((Op::And | Op::Or | Op::Xor, _)));
                let others = leaves.iter().filter(|&&other| other != leaf).chain(&function[leaf].args);
                (is_logic || function[leaf].op == Op::Not).then(|| (leaf, distinct(others.copied().collect())))
            });
            let Some((leaf, grown)) = opened.min_by_key(|(_, grown)| grown.len()) else { break };
            inner.push(leaf);
            leaves = grown;
            if leaves.len() <= 3 {
                best = (leaves.clone(), inner.len());
            }
        }
        let (leaves, opened) = best;
        if opened == 0 && root.op != Op::Not {
            return None;
        }
        let table = self.truth_table(root, &leaves);
        let [a, b, c] = [0, 1, 2].map(|input| self.operand(leaves[input.min(leaves.len() - 1)]));
        let opcode = by_width(a, [PTERNLOGD, PTERNLOGQ]);
        Some(a.map(|part| {
            let inst = self.on(opcode, c.regs[part]).tied(a.regs[part]).a(b.regs[part]);
            self.make(Kind::Vector, inst.immediate(table.into()))
        }))
    }

    fn truth_table(&self, node: &Node, leaves: &[Value]) -> u8 {
        let column = |&arg: &Value| match leaves.iter().position(|&leaf| leaf == arg) {
            Some(input) => u64::from(INPUTS[input]),
            None => self.truth_table(&self.function[arg], leaves).into(),
        };
        let columns: SmallVec<[u64; 2]> = node.args.iter().map(column).collect();
        node.op.evaluate(Scalar::I8, Scalar::I8, &columns).expect("the op is lanewise") as u8
    }

    fn choice(&mut self, condition: Value, a: Value, b: Value) -> Option<Operand> {
        let (function, ty) = (self.function, self.function.ty(a));
        if let (Op::FLt, &[less, greater]) = (function[condition].op, &function[condition].args[..])
            && ([a, b] == [less, greater] || [b, a] == [less, greater])
        {
            // The instructions do just this, down to the NaNs and the signs of zeros.
            let (opcode, a, b) = (if a == less { MINPS } else { MAXPS }, self.operand(a), self.operand(b));
            return Some(self.each(suited(opcode, a), a, b));
        }
        if function.ty(condition).is_vector() {
            let (mask, is_inverted) = self.polarized(condition);
            let (a, b) = if is_inverted { (b, a) } else { (a, b) };
            let merged = self.merged(mask, a, b);
            return merged.or_else(|| {
                let (a, b) = (self.operand(a), self.operand(b));
                Some(self.select(mask, a, b))
            });
        }
        let (a, b) = (self.operand(a), self.operand(b));
        match (self.kind(a.reg()), function[condition].op, &function[condition].args[..]) {
            (Kind::General, ..) => {
                let holds = self.condition(condition);
                Some(self.conditional_move(holds, a, b))
            }
            (Kind::Float, op, &[left, right]) if is_comparison(op) && function.ty(left) == ty => {
                let (left, right) = (self.operand(left), self.operand(right));
                let mask = self.float_mask(op, left, right);
                Some(a.map(|_| self.blend(a.is_wide(), mask, a.reg(), b.reg())))
            }
            _ => None,
        }
    }

    /// Computes `new` only in the lanes of the mask, where the others keep `old`.
    fn merged(&mut self, mask: Operand, new: Value, old: Value) -> Option<Operand> {
        let (op, args) = self.foldable(new)?;
        let (ty, kept) = (self.function.ty(new), self.operand(old));
        if !self.is_avx512() {
            // A mask is minus one, so it counts by itself.
            let is_count = op == Op::IAdd && args[0] == old && self.function.as_constant(args[1]) == Some(1);
            return is_count.then(|| {
                let ones = self.convert(Op::SExt, mask, kept.scalar);
                self.binary(Op::ISub, kept, ones)
            });
        }
        if op.signature().is_none() || lane_of(ty).bits() < 32 {
            return None;
        }
        let masks = self.masks_for(mask, kept);
        self.flags = self.function[new].flags;
        let result = self.fused(new).or_else(|| self.plain(new))?;
        let is_zero = self.bits_of(kept) == Some(0);
        Some(kept.map(|part| {
            let (reg, old) = (result.regs[part], kept.regs[part]);
            let takes_mask = |inst: &&mut Inst| {
                let is_lanewise = matches!(inst.action, Action::Op(opcode)
                    if opcode.is(Traits::PACKED) && opcode.is(Traits::EVEX_W) == kept.is_wide());
                is_lanewise && !inst.regs[MASK].is_some() && (is_zero || [Reg::NONE, old].contains(&inst.regs[TIED]))
            };
            let mut last = self.pending.iter_mut().rev().take(kept.parts());
            match last.find(|inst| inst.regs[DEF] == reg).filter(takes_mask) {
                Some(inst) => {
                    *inst = if is_zero { inst.zeroing(masks[part]) } else { inst.tied(old).masked(masks[part]) }
                }
                None => return self.blend(kept.is_wide(), masks[part], reg, old),
            }
            reg
        }))
    }
}
