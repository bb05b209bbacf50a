//! Values that a few scalars and a constant pattern describe.

use std::rc::Rc;

use cruller_ir::{EntityRef, Op, Scalar, Value, Values};
use smallvec::SmallVec;

use super::{Held, Vectors, Widener};
use crate::Block;

/// The value of item `i` is `bases[classes[i]] + offsets[i]`.
///
/// An x id has one base and offsets 0, 1, 2, and so on; `row * width + x` has a base for each row.
#[derive(Clone)]
pub(super) struct Form {
    pub bases: Values,
    /// Absent if there is one base.
    pub classes: Option<Rc<[u8]>>,
    /// Absent if all are zero.
    pub offsets: Option<Rc<[i64]>>,
    /// If present, the form is a guess, which is right when this scalar condition holds.
    pub guard: Option<Value>,
    /// How many guesses deep it is.
    pub depth: u8,
}

/// A form, as some node's value.
pub(super) struct Entry {
    form: Form,
    node: Value,
    vectors: Option<Vectors>,
}

impl Form {
    /// The most classes of one vector: beyond that, vector instructions are cheaper than scalar ones.
    const CLASSES_IN_VECTOR: u32 = 4;

    pub fn uniform(base: Value) -> Self {
        Self { bases: Values::from_slice(&[base]), classes: None, offsets: None, guard: None, depth: 0 }
    }

    /// One base, and an offset for each item.
    pub fn pattern(base: Value, block: Block, offset: impl FnMut(usize) -> i64) -> Self {
        Self { offsets: offsets(block, offset), ..Self::uniform(base) }
    }

    /// One scalar for each vector.
    pub fn by_vector(scalars: &[Value], block: Block) -> Self {
        let mut bases = Values::new();
        let mut class_of = |scalar: &Value| {
            bases.iter().position(|base| base == scalar).unwrap_or_else(|| {
                bases.push(*scalar);
                bases.len() - 1
            })
        };
        let classes: SmallVec<[u8; 16]> = scalars.iter().map(|scalar| class_of(scalar) as u8).collect();
        let classes =
            (bases.len() > 1).then(|| (0..block.items()).map(|item| classes[item / block.lanes as usize]).collect());
        Self { bases, classes, ..Self::uniform(scalars[0]) }
    }

    #[inline]
    pub fn class(&self, item: usize) -> usize {
        self.classes.as_ref().map_or(0, |classes| classes[item].into())
    }

    #[inline]
    pub fn base(&self, item: usize) -> Value {
        self.bases[self.class(item)]
    }

    #[inline]
    pub fn offset(&self, item: usize) -> i64 {
        self.offsets.as_ref().map_or(0, |offsets| offsets[item])
    }

    /// The least and the greatest offset.
    pub fn span(&self) -> (i64, i64) {
        let widen = |(low, high): (i64, i64), &offset: &i64| (low.min(offset), high.max(offset));
        self.offsets.as_ref().map_or((0, 0), |offsets| offsets.iter().fold((i64::MAX, i64::MIN), widen))
    }

    /// Whether each vector has one class, with offsets that go up by `step` from lane to lane.
    pub fn has_step(&self, block: Block, step: i64) -> bool {
        let lanes = block.lanes as usize;
        let steps = |vector: &[i64]| vector.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step);
        self.classes.as_ref().is_none_or(|classes| classes.chunks(lanes).all(|v| v.iter().all(|&class| class == v[0])))
            && self.offsets.as_ref().map_or(step == 0, |offsets| offsets.chunks(lanes).all(steps))
    }
}

pub(super) fn offsets(block: Block, offset: impl FnMut(usize) -> i64) -> Option<Rc<[i64]>> {
    let offsets: Rc<[i64]> = (0..block.items()).map(offset).collect();
    offsets.iter().any(|&offset| offset != 0).then_some(offsets)
}

/// A partition of a block's items.
pub(super) struct Classes {
    pub of_item: Option<Rc<[u8]>>,
    /// One item of each class.
    pub members: SmallVec<[usize; 16]>,
}

impl Classes {
    /// The classes within which each of the forms has one base, and if `by_offset`, one offset. There are none if
    /// they would be too many.
    pub fn common(forms: &[&Form], block: Block, by_offset: bool) -> Option<Self> {
        let mut classes = Self { of_item: None, members: SmallVec::from_slice(&[0]) };
        if forms.iter().all(|form| form.classes.is_none() && !(by_offset && form.offsets.is_some())) {
            return Some(classes);
        }
        let alike = |a: usize, b: usize| {
            forms.iter().all(|form| form.class(a) == form.class(b) && (!by_offset || form.offset(a) == form.offset(b)))
        };
        let (mut of_item, mut class, mut in_vector) = (Vec::with_capacity(block.items()), 0, 0_u64);
        for item in 0..block.items() {
            if !alike(item, classes.members[class]) {
                class = classes.members.iter().position(|&member| alike(item, member)).unwrap_or(classes.members.len());
                if class == classes.members.len() {
                    classes.members.push(item);
                }
            }
            in_vector =
                if item % block.lanes as usize == 0 { 0 } else { in_vector } | 1_u64.checked_shl(class as u32)?;
            if in_vector.count_ones() > Form::CLASSES_IN_VECTOR {
                return None;
            }
            of_item.push(class as u8);
        }
        classes.of_item = (classes.members.len() > 1).then(|| of_item.into());
        Some(classes)
    }
}

impl Widener<'_, '_> {
    pub(super) fn form(&mut self, value: Value) -> Option<Form> {
        match self.held(value) {
            Held::Uniform(scalar) => Some(Form::uniform(scalar)),
            Held::Form(index) => Some(self.forms[index as usize].form.clone()),
            Held::Nowhere | Held::Vectors(_) => None,
        }
    }

    pub(super) fn hold_form(&mut self, node: Value, form: Form) {
        if form.offsets.is_none() && form.guard.is_none() && form.bases.iter().all(|&base| base == form.bases[0]) {
            return self.hold_scalar(node, form.bases[0]);
        }
        self.held[node.index()] = Held::Form(self.forms.len() as u32);
        self.forms.push(Entry { form, node, vectors: None });
    }

    /// The vectors of a form. They are made where they are first needed, which is often only on a slow path.
    pub(super) fn materialize(&mut self, index: u32) -> Vectors {
        let Entry { form, node, vectors } = &self.forms[index as usize];
        if let Some(vectors) =
            vectors.as_ref().filter(|vectors| vectors.iter().all(|&vector| self.b.is_visible(vector)))
        {
            return vectors.clone();
        }
        let (form, node) = (form.clone(), *node);
        let vectors = if form.guard.is_some() { self.compute_vectors(node) } else { self.spell_out(&form) };
        self.forms[index as usize].vectors = Some(vectors.clone());
        vectors
    }

    pub(super) fn spell_out(&mut self, form: &Form) -> Vectors {
        let (lanes, items) = (self.block.lanes as usize, self.block.items());
        let scalar = self.b.ty(form.bases[0]).scalar().unwrap_or(Scalar::I64);
        let spell = |first: usize| {
            let mut vector = self.splat(form.base(first));
            let mut done = 1_u64 << form.class(first);
            for class in (first..first + lanes).map(|item| form.class(item)) {
                if done >> class & 1 == 0 {
                    done |= 1 << class;
                    let members = self.pattern(Scalar::Bool, |lane| (form.class(first + lane) == class).into());
                    let base = self.splat(form.bases[class]);
                    vector = self.b.select(members, base, vector);
                }
            }
            if form.offsets.is_none() {
                return vector;
            }
            let offsets = self.pattern(scalar, |lane| form.offset(first + lane) as u64);
            self.b.binary(if scalar == Scalar::Bool { Op::Xor } else { Op::IAdd }, vector, offsets)
        };
        (0..items).step_by(lanes).map(spell).collect()
    }
}
