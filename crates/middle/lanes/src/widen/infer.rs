//! Works out the form of a node from the forms of its operands.
//!
//! Sums and constant multiples are exact. Clamps, remainders, masks and the like keep a run of indices regular only
//! most of the time, so they give a guess, with a scalar test of its two ends.

use cruller_ir::{Op, Scalar, Type, Value, Values};
use cruller_opt::Simplifier;
use smallvec::SmallVec;

use super::form::{Classes, Form, offsets};
use super::{Widener, machine_op, machine_type};

/// Offsets further apart than this are no run of indices.
const SPAN_LIMIT: i64 = 1 << 20;
const DEPTH_LIMIT: u8 = 24;

/// The first and last value of one class of a form.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub first: Value,
    pub last: Value,
    span: u64,
}

/// What a guess does with the offsets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Offsets {
    Kept,
    Lost,
}

impl Widener<'_, '_> {
    pub(super) fn infer_form(&mut self, value: Value) -> Option<Form> {
        let node = &self.source[value];
        let (op, ty) = (machine_op(node.op), machine_type(node.ty));
        let forms: SmallVec<[Option<Form>; 3]> = node.args.iter().map(|&arg| self.form(arg)).collect();
        let mut form = match forms.iter().map(Option::as_ref).collect::<Option<SmallVec<[&Form; 3]>>>() {
            Some(forms) if !ty.is_int() && forms.iter().any(|form| form.guard.is_some()) => None,
            Some(forms) => self.infer(value, op, ty, &forms),
            None => None,
        };
        if let (None, Op::Select, [_, Some(a), Some(b)]) = (&form, op, &forms[..]) {
            form = self.guess_select(node.args[0], a, b).filter(|_| ty.is_int());
        }
        let mut form = form.or_else(|| matches!(op, Op::LShr | Op::AShr).then(|| self.guess_quotient(value))?)?;
        for operand in forms.iter().flatten() {
            form.guard = self.both(form.guard, operand.guard);
            form.depth = form.depth.max(operand.depth + 1);
        }
        form.depth = if form.guard.is_some() { form.depth } else { 0 };
        (form.depth <= DEPTH_LIMIT).then_some(form)
    }

    /// The conjunction of guards, of which an absent one holds.
    pub(super) fn both(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        let guard = match (a, b) {
            (Some(a), Some(b)) => Some(self.b.binary(Op::And, a, b)),
            _ => a.or(b),
        };
        guard.filter(|&guard| self.b.as_constant(guard) != Some(1))
    }

    fn infer(&mut self, value: Value, op: Op, ty: Type, forms: &[&Form]) -> Option<Form> {
        if forms.iter().all(|form| form.offsets.is_none()) {
            let is_worthwhile = ty.is_int() || forms.iter().all(|form| form.has_step(self.block, 0));
            return is_worthwhile.then(|| self.by_class(op, ty, forms))?;
        }
        if ty.is_float() {
            return None;
        }
        if forms.iter().all(|form| form.classes.is_none() && self.b.as_constant(form.bases[0]).is_some()) {
            return self.fold_items(op, ty, forms);
        }
        let exact = self.linear(op, ty, forms).or_else(|| self.bitwise(op, ty, forms));
        let exact = exact.or_else(|| self.is_few_valued(op, ty, forms).then(|| self.by_class(op, ty, forms))?);
        exact.or_else(|| self.guess(value, op, ty, forms))
    }

    /// Whether each vector has one value, or a product has few enough to be the bases of its rows.
    fn is_few_valued(&self, op: Op, ty: Type, forms: &[&Form]) -> bool {
        op == Op::IMul || forms.iter().all(|form| form.has_step(self.block, 0)) && !ty.is_float()
    }

    /// Applies the op once for each different set of operands.
    fn by_class(&mut self, op: Op, ty: Type, forms: &[&Form]) -> Option<Form> {
        let classes = Classes::common(forms, self.block, true)?;
        let apply = |&item: &usize| {
            let operand = |form: &&Form| match form.offset(item) {
                0 => form.base(item),
                offset if self.b.ty(form.bases[0]) == Type::BOOL => {
                    self.b.with_constant(Op::Xor, form.base(item), offset as u64)
                }
                offset => self.b.with_constant(Op::IAdd, form.base(item), offset as u64),
            };
            let args: Values = forms.iter().map(operand).collect();
            self.b.emit(op, ty, &args)
        };
        let bases = classes.members.iter().map(apply).collect();
        Some(Form { bases, classes: classes.of_item, offsets: None, guard: None, depth: 0 })
    }

    fn fold_items(&mut self, op: Op, ty: Type, forms: &[&Form]) -> Option<Form> {
        let (from, to) = (self.b.ty(forms[forms.len() - 1].bases[0]).scalar()?, ty.scalar()?);
        let mut results: SmallVec<[i64; 64]> = SmallVec::new();
        for item in 0..self.block.items() {
            let operand = |form: &&Form| {
                let mask = self.b.ty(form.bases[0]).scalar().map_or(0, Scalar::mask);
                self.b.as_constant(form.bases[0]).unwrap_or(0).wrapping_add(form.offset(item) as u64) & mask
            };
            let args: SmallVec<[u64; 3]> = forms.iter().map(operand).collect();
            let bits = if op == Op::Select { args[2 - args[0] as usize] } else { op.evaluate(from, to, &args)? };
            results.push(if to == Scalar::Bool { bits as i64 } else { to.signed(bits) });
        }
        let first = self.b.int(ty, results[0]);
        Some(Form::pattern(first, self.block, |item| wrap(to, results[item].wrapping_sub(results[0]))))
    }

    /// Applies the op to the bases and `offset` to the offsets.
    pub(super) fn combine(&mut self, op: Op, ty: Type, forms: &[&Form], offset: impl Fn(usize) -> i64) -> Option<Form> {
        let (classes, scalar) = (Classes::common(forms, self.block, false)?, ty.scalar()?);
        let apply = |&item: &usize| {
            let args: Values = forms.iter().map(|form| form.base(item)).collect();
            self.b.emit(op, ty, &args)
        };
        let bases = classes.members.iter().map(apply).collect();
        let offsets = offsets(self.block, |item| wrap(scalar, offset(item)));
        Some(Form { bases, classes: classes.of_item, offsets, guard: None, depth: 0 })
    }

    fn as_constant(&self, form: &Form) -> Option<u64> {
        (form.offsets.is_none() && form.classes.is_none()).then(|| self.b.as_constant(form.bases[0]))?
    }

    pub(super) fn linear(&mut self, op: Op, ty: Type, forms: &[&Form]) -> Option<Form> {
        let (a, b) = (forms[0], forms[forms.len() - 1]);
        let (times_a, times_b) = match op {
            _ if ty.bytes() < 4 => return None,
            Op::IAdd => (1, 1),
            Op::ISub => (1, -1),
            Op::INeg | Op::Not => (-1, 0),
            Op::Trunc => (1, 0),
            Op::Shl => (1 << (self.as_constant(b)? % u64::from(ty.bytes() * 8)), 0),
            Op::IMul => match self.as_constant(a) {
                Some(factor) => (0, factor as i64),
                None => (self.as_constant(b)? as i64, 0),
            },
            _ => return None,
        };
        self.combine(op, ty, forms, |item| {
            a.offset(item).wrapping_mul(times_a).wrapping_add(b.offset(item).wrapping_mul(times_b))
        })
    }

    /// Where the offsets lie in bits that the bases leave clear, ops on bits treat the two apart.
    fn bitwise(&mut self, op: Op, ty: Type, forms: &[&Form]) -> Option<Form> {
        let (a, b) = (forms[0], forms[forms.len() - 1]);
        let from = self.b.ty(a.bases[0]).scalar().filter(|from| from.bits() >= 32)?;
        let used = forms.iter().flat_map(|form| form.offsets.iter().flat_map(|offsets| offsets.iter()));
        let low = u64::MAX.checked_shr(used.fold(0, |bits, &offset| bits | offset as u64).leading_zeros())?;
        let is_clear = |form: &Form| form.bases.iter().all(|&base| self.b.ones(base) & low == 0);
        if low >= from.sign_bit() || !is_clear(a) {
            return None;
        }
        let apply = |x: i64, y: u64| op.evaluate(from, from, &[x as u64, y]).unwrap_or(0) as i64;
        match (op, self.as_constant(b)) {
            (Op::ZExt | Op::SExt, _) => self.combine(op, ty, forms, |item| a.offset(item)),
            (Op::LShr | Op::AShr, Some(count)) => self.combine(op, ty, forms, |item| apply(a.offset(item), count)),
            (Op::And | Op::Or | Op::Xor, Some(bits)) => {
                let high = Form::uniform(self.b.constant(ty, bits & !low));
                self.combine(op, ty, &[a, &high], |item| apply(a.offset(item), bits & low))
            }
            (Op::And | Op::Or | Op::Xor, None) if is_clear(b) => {
                self.combine(op, ty, forms, |item| apply(a.offset(item), b.offset(item) as u64))
            }
            _ => None,
        }
    }

    fn guess(&mut self, value: Value, op: Op, ty: Type, forms: &[&Form]) -> Option<Form> {
        let swaps = op.is(cruller_ir::Properties::COMMUTATIVE) && forms[0].offsets.is_none();
        let (run, other) = if swaps { (forms[1], forms[0]) } else { (forms[0], forms[forms.len() - 1]) };
        if !ty.is_int() || self.b.ty(run.bases[0]).bytes() < 4 || forms.len() > 1 && other.offsets.is_some() {
            return None;
        }
        let other_source = &self.source[*self.source[value].args.get(usize::from(!swaps)).unwrap_or(&value)];
        let clears_low_bits = match self.as_constant(other) {
            Some(bits) => bits & 1 == 0,
            None => matches!(other_source.op, Op::Not | Op::INeg),
        };
        let is_signed = matches!(op, Op::SExt | Op::SMin | Op::SMax | Op::SDiv | Op::AShr);
        match op {
            Op::ZExt | Op::SExt => self.guess_runs(run, other, Offsets::Kept, |b, run, _| {
                (b.emit(op, ty, &[run.first]), run.is_ordered(b, is_signed))
            }),
            Op::IAbs => self.guess_runs(run, other, Offsets::Kept, |b, run, _| {
                let zero = b.constant(ty, 0);
                let (is_positive, is_ordered) = (b.compare(Op::SLe, zero, run.first), run.is_ordered(b, true));
                (run.first, b.binary(Op::And, is_positive, is_ordered))
            }),
            // A clamp that does nothing.
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => self.guess_runs(run, other, Offsets::Kept, |b, run, limit| {
                let (low, high) =
                    if matches!(op, Op::SMin | Op::UMin) { (run.last, limit) } else { (limit, run.first) };
                let is_inside = b.compare(if is_signed { Op::SLe } else { Op::ULe }, low, high);
                let is_ordered = run.is_ordered(b, is_signed);
                (run.first, b.binary(Op::And, is_inside, is_ordered))
            }),
            // A run within one row of an array.
            Op::SDiv | Op::UDiv | Op::LShr | Op::AShr => {
                self.guess_runs(run, other, Offsets::Lost, |b, run, divisor| {
                    let (first, last) = (b.binary(op, run.first, divisor), b.binary(op, run.last, divisor));
                    let (is_flat, is_ordered) = (b.compare(Op::IEq, first, last), run.is_ordered(b, is_signed));
                    (first, b.binary(Op::And, is_flat, is_ordered))
                })
            }
            // A mask or flip that touches none of the bits in which the items differ, or a mask that keeps them all.
            Op::And | Op::Or | Op::Xor => {
                let keeps_all = op == Op::And && !clears_low_bits;
                let offsets = if op == Op::And && clears_low_bits { Offsets::Lost } else { Offsets::Kept };
                self.guess_runs(run, other, offsets, |b, run, bits| {
                    let touched = if keeps_all { b.unary(Op::Not, bits) } else { bits };
                    (b.binary(op, run.first, bits), run.is_steady_in(b, touched))
                })
            }
            // A stride of one, as BLAS routines are mostly given.
            Op::IMul => self.guess_runs(run, other, Offsets::Kept, |b, run, stride| {
                let one = b.constant(ty, 1);
                (run.first, b.compare(Op::IEq, stride, one))
            }),
            _ => None,
        }
    }

    /// `rule` gives the result for the first value of a run, and the condition for the guess.
    pub(super) fn guess_runs(
        &mut self,
        form: &Form,
        other: &Form,
        kept: Offsets,
        rule: impl Fn(&mut Simplifier, Run, Value) -> (Value, Value),
    ) -> Option<Form> {
        let ((least, greatest), classes) = (form.span(), Classes::common(&[form, other], self.block, false)?);
        let span = greatest.checked_sub(least).filter(|&span| span < SPAN_LIMIT)? as u64;
        let (mut bases, mut guard) = (Values::new(), None);
        for &item in &classes.members {
            let first = self.b.with_constant(Op::IAdd, form.base(item), least as u64);
            let last = self.b.with_constant(Op::IAdd, first, span);
            let (base, holds) = rule(&mut self.b, Run { first, last, span }, other.base(item));
            bases.push(base);
            guard = self.both(guard, Some(holds));
        }
        let offsets = offsets(self.block, |item| if kept == Offsets::Kept { form.offset(item) - least } else { 0 });
        let is_hopeless = guard.is_some_and(|guard| self.b.as_constant(guard) == Some(0));
        (!is_hopeless).then_some(Form { bases, classes: classes.of_item, offsets, guard, depth: 0 })
    }

    /// Tests a comparison of a run with a bound at the two ends of the run.
    pub(super) fn holds_at_ends(&mut self, condition: Value, holds: bool) -> Option<Value> {
        let (op, &[left, right]) = (self.source[condition].op, &self.source[condition].args[..]) else { return None };
        let is_apart = op == if holds { Op::INe } else { Op::IEq };
        if !(is_apart || matches!(op, Op::SLt | Op::SLe | Op::ULt | Op::ULe)) || self.source.ty(left).bytes() < 4 {
            return None;
        }
        let (left, right) = (self.form(left)?, self.form(right)?);
        let is_left = right.offsets.is_none();
        let (form, bound) = if is_left { (&left, &right) } else { (&right, &left) };
        let test = |b: &mut Simplifier, run: Run, bound: Value| {
            if is_apart {
                let (distance, span) = (b.binary(Op::ISub, bound, run.first), b.ty(bound));
                let span = b.constant(span, run.span);
                return (bound, b.compare(Op::ULt, span, distance));
            }
            let nearest = if is_left == holds { run.last } else { run.first };
            let outcome = if is_left { b.compare(op, nearest, bound) } else { b.compare(op, bound, nearest) };
            let is_as_wanted = if holds { outcome } else { b.unary(Op::Not, outcome) };
            let is_ordered = run.is_ordered(b, matches!(op, Op::SLt | Op::SLe));
            (bound, b.binary(Op::And, is_as_wanted, is_ordered))
        };
        let tested = bound.offsets.is_none().then(|| self.guess_runs(form, bound, Offsets::Lost, test))??;
        let guard = self.both(left.guard, right.guard);
        Some(self.both(guard, tested.guard).unwrap_or_else(|| self.b.constant(Type::BOOL, 1)))
    }

    /// Guesses that all items select the same side: either one if they have the same offsets, or else the one that
    /// has any, as in `i > 0 ? i - 1 : 0`, or that rises, as in `i < n ? i : 2 * n - i`.
    fn guess_select(&mut self, condition: Value, a: &Form, b: &Form) -> Option<Form> {
        if a.offsets.is_none() && b.offsets.is_none() {
            return None;
        }
        let rise = |form: &Form| form.offset(self.block.items() - 1).wrapping_sub(form.offset(0));
        let prefers_first = b.offsets.is_none() || a.offsets.is_some() && rise(a) >= rise(b);
        let (all, none) = (self.holds_for_all(condition, true), self.holds_for_all(condition, false));
        let (form, guard) = if a.offsets == b.offsets {
            let ty = self.b.ty(a.bases[0]);
            let form = self.combine(Op::Select, ty, &[&Form::uniform(all), a, b], |item| a.offset(item))?;
            (form, self.b.binary(Op::Or, all, none))
        } else if prefers_first {
            (a.clone(), all)
        } else {
            (b.clone(), none)
        };
        Some(Form { guard: self.both(None, Some(guard)), ..form })
    }
}

impl Run {
    /// Whether it does not wrap around.
    pub fn is_ordered(self, b: &mut Simplifier, is_signed: bool) -> Value {
        let (ones, scalar) = (b.ones(self.first), b.ty(self.first).scalar().unwrap_or(Scalar::I64));
        let is_aligned = self.span.checked_shr(ones.trailing_zeros()).is_none_or(|above| above == 0);
        if is_aligned || ones.checked_add(self.span).is_some_and(|last| last <= scalar.mask() >> u32::from(is_signed)) {
            return b.constant(Type::BOOL, 1);
        }
        b.compare(if is_signed { Op::SLe } else { Op::ULe }, self.first, self.last)
    }

    /// Whether all its values agree in these bits: whether it lies within a multiple of the lowest of them.
    fn is_steady_in(self, b: &mut Simplifier, bits: Value) -> Value {
        let negated = b.unary(Op::INeg, bits);
        let from_lowest = b.binary(Op::Or, bits, negated);
        let changed = b.binary(Op::Xor, self.first, self.last);
        let disturbed = b.binary(Op::And, changed, from_lowest);
        let ty = b.ty(bits);
        let zero = b.constant(ty, 0);
        let is_steady = b.compare(Op::IEq, disturbed, zero);
        let is_hopeless = b.as_constant(from_lowest).is_some_and(|bits| bits & self.span != 0);
        if is_hopeless { b.constant(Type::BOOL, 0) } else { is_steady }
    }
}

fn wrap(scalar: Scalar, offset: i64) -> i64 {
    if scalar == Scalar::Bool { offset & 1 } else { scalar.signed(offset as u64 & scalar.mask()) }
}
