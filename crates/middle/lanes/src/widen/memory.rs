//! Widens loads and stores: as whole vectors where the addresses allow, and as gathers and scatters where not.

use cruller_ir::{Exit, Flags, Op, Scalar, Space, Type, Value};
use smallvec::SmallVec;

use super::form::Form;
use super::{Held, Vectors, Widener, machine_type};
use crate::routine::Access;
use crate::{BUFFER_PADDING, Remark, SCRATCH_PADDING};

/// Offsets of an index up to this size leave its base as far from wrapping as the index itself.
const OFFSET_LIMIT: u64 = 1 << 20;

/// What the fields of a set load: the vectors of the first, then those of the second, and so on.
pub(super) type Loaded = Vec<Value>;

/// How addresses run across each vector.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stride {
    Zero,
    Element,
    Other,
}

impl Widener<'_, '_> {
    pub(super) fn widen_access(&mut self, value: Value) {
        if let Some(index) = self.loaded_ahead.iter().position(|&loaded| loaded == value) {
            self.loaded_ahead.swap_remove(index);
            return;
        }
        let access = Access::of(self.source, value).expect("the node is an access");
        let addresses = self.addresses(&access);
        let stride = addresses.as_ref().map_or(Stride::Other, |form| self.stride(form, access.ty));
        if let Some(form) = addresses.as_ref().filter(|form| form.guard.is_none() && stride != Stride::Other) {
            return self.access_directly(value, &access, form, stride);
        }
        let members = self.fields.of(value);
        let is_lone = members.len() == 1 && addresses.is_none();
        let in_table =
            is_lone.then(|| self.access_by_selects(value, &access).or_else(|| self.look_up(&access))).flatten();
        if let Some(loaded) = in_table {
            return if access.stored.is_none() {
                self.hold_vectors(value, &loaded)
            };
        }
        if access.stored.is_some() && members.last() != Some(&value) {
            return;
        }
        let fields: SmallVec<[Access; 4]> =
            members.iter().filter_map(|&member| Access::of(self.source, member)).collect();
        let loaded = self.access_fields(&fields, addresses, stride);
        for (&member, vectors) in members.iter().zip(loaded.chunks(self.block.vectors())) {
            self.hold_vectors(member, vectors);
            self.loaded_ahead.extend((member != value).then_some(member));
        }
    }

    /// The form of an access's addresses, less its displacement.
    fn addresses(&mut self, access: &Access) -> Option<Form> {
        let (root, index) = (self.form(access.root)?, self.form(access.index)?);
        let guard = self.both(root.guard, index.guard);
        let (least, greatest) = index.span();
        if least.unsigned_abs().max(greatest.unsigned_abs()) >= OFFSET_LIMIT {
            return None;
        }
        let bytes = index.bases.iter().map(|&base| self.scaled(base, access.scale)).collect();
        let bytes = Form { bases: bytes, ..index };
        let offset = |item| root.offset(item).wrapping_add(bytes.offset(item) * i64::from(access.scale));
        Some(Form { guard, ..self.combine(Op::IAdd, Type::I64, &[&root, &bytes], offset)? })
    }

    /// The `i64` bytes that an index stands for.
    pub(super) fn scaled(&mut self, index: Value, scale: u8) -> Value {
        let ty = self.b.ty(index).with_scalar(Scalar::I64);
        let index = if self.b.ty(index) == ty { index } else { self.b.emit(Op::SExt, ty, &[index]) };
        self.b.with_constant(Op::IMul, index, scale.into())
    }

    fn stride(&self, addresses: &Form, ty: Type) -> Stride {
        match () {
            _ if addresses.has_step(self.block, 0) => Stride::Zero,
            _ if addresses.has_step(self.block, ty.bytes().into()) => Stride::Element,
            _ => Stride::Other,
        }
    }

    fn access_directly(&mut self, value: Value, access: &Access, addresses: &Form, stride: Stride) {
        if stride == Stride::Zero && addresses.classes.is_none() && addresses.offsets.is_none() {
            self.skip_if_idle();
        }
        let loaded = self.access_vectors(access, addresses, stride);
        match (access.stored, stride) {
            (None, Stride::Zero) => self.hold_form(value, Form::by_vector(&loaded, self.block)),
            (None, _) => self.hold_vectors(value, &loaded),
            (Some(_), _) => {}
        }
    }

    /// Takes the quick way if the addresses turn out to have their form, and the slow way if they do not.
    fn access_fields(&mut self, fields: &[Access], addresses: Option<Form>, stride: Stride) -> Loaded {
        let is_load = fields[0].stored.is_none();
        let windows =
            addresses.as_ref().filter(|_| stride == Stride::Other).and_then(|form| self.windows(fields, form));
        let Some(addresses) = addresses.filter(|_| stride != Stride::Other || windows.is_some()) else {
            return self.access_irregularly(fields, true);
        };
        self.skip_if_idle();
        let all_run = windows.is_some().then(|| self.reduce(Op::All, &self.mask()));
        let guard = self.both(addresses.guard, all_run);
        self.remark(match (addresses.guard.is_some(), is_load) {
            (true, true) => Remark::CheckedLoad,
            (true, false) => Remark::CheckedStore,
            (false, true) => Remark::PermutedLoad,
            (false, false) => Remark::PermutedStore,
        });
        let quickly = |this: &mut Self| match &windows {
            Some(windows) => this.access_windows(fields, &addresses.bases, windows, 0..this.block.vectors()),
            None => fields.iter().fold(Loaded::new(), |mut loaded, field| {
                let vectors = this.access_vectors(field, &addresses, stride);
                loaded.extend(
                    vectors.into_iter().map(|part| if stride == Stride::Zero { this.splat(part) } else { part }),
                );
                loaded
            }),
        };
        let Some(guard) = guard else { return quickly(self) };
        let slowly = |this: &mut Self| this.access_irregularly(fields, false);
        let is_pack =
            fields.len() > 1 && fields.len().is_power_of_two() && fields.iter().all(|field| field.ty == fields[0].ty);
        if !(is_load && is_pack && self.keeps_records && self.all_are_running()) {
            return self.branch(guard, quickly, slowly);
        }
        // Both ways give both layouts, and the one that nothing wants is dead code.
        let with_records = |this: &mut Self, loaded: Loaded| [this.join_records(&loaded), loaded].concat();
        let mut both = self.branch(
            guard,
            |this| {
                let loaded = quickly(this);
                with_records(this, loaded)
            },
            |this| {
                let loaded = slowly(this);
                with_records(this, loaded)
            },
        );
        let loaded = both.split_off(both.len() / 2);
        self.note_records(&loaded, &both);
        loaded
    }

    /// A branch whose arms leave the mask alone.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        match self.b.known(condition) {
            Some(true) => return then(self),
            Some(false) => return otherwise(self),
            None => {}
        }
        self.b.open(&[]);
        let values = then(self);
        let types: Vec<Type> = values.iter().map(|&value| self.b.ty(value)).collect();
        let then = self.b.close(Exit::yielding(&values));
        self.b.open(&[]);
        let values = otherwise(self);
        let otherwise = self.b.close(Exit::yielding(&values));
        self.b.add_if(condition, then, otherwise, &types).into_vec()
    }

    /// One access for each vector. If the stride is zero, loads give scalars.
    fn access_vectors(&mut self, access: &Access, addresses: &Form, stride: Stride) -> Vectors {
        let firsts = (0..self.block.items()).step_by(self.block.lanes as usize);
        let pointer =
            |item| self.pointer(addresses.base(item), addresses.offset(item).wrapping_add(access.displacement));
        let pointers: Vectors = firsts.map(pointer).collect();
        let (ty, align) = (machine_type(access.ty), access.ty.bytes());
        let is_shared = pointers.iter().all(|&pointer| pointer == pointers[0]) && !self.flow.may_be_idle;
        let is_padded = stride == Stride::Element && self.is_padded(access, addresses);
        let lacks_masked_load = align < 4 && !self.program.shape.has_cheap_masks();
        match (access.stored, stride) {
            (None, Stride::Zero) => self.load_each(&pointers, |this, vector, mask| {
                if is_shared || this.is_full(mask) {
                    return this.b.load(ty, pointers[vector], align);
                }
                this.load_if_wanted(ty, pointers[vector], mask)
            }),
            (None, _) => self.load_each(&pointers, |this, vector, mask| match this.vector_type(ty) {
                ty if is_padded || this.is_full(mask) => this.b.load(ty, pointers[vector], align),
                ty if lacks_masked_load && this.is_own(access.root) => this.load_if_wanted(ty, pointers[vector], mask),
                ty => this.b.emit(Op::MaskedLoad, ty, &[pointers[vector], mask]),
            }),
            (Some(stored), Stride::Zero) => {
                match self.held(stored) {
                    Held::Uniform(scalar) if is_shared => _ = self.b.store(pointers[0], scalar, align),
                    _ => self.store_one_lane_each(&pointers, stored),
                }
                Vectors::new()
            }
            (Some(stored), _) => {
                for ((pointer, vector), mask) in pointers.into_iter().zip(self.vectors(stored)).zip(self.mask()) {
                    self.store_vector(access, pointer, vector, mask, is_padded);
                }
                Vectors::new()
            }
        }
    }

    /// Loads from spare memory instead if no item of the mask is running.
    fn load_if_wanted(&mut self, ty: Type, pointer: Value, mask: Value) -> Value {
        let (is_wanted, spare) = (self.reduce(Op::Any, &[mask]), self.spare_memory());
        let pointer = self.b.select(is_wanted, pointer, spare);
        self.b.load(ty, pointer, ty.with_lanes(1).bytes())
    }

    /// Whether to access whole vectors whatever the mask. Near an address that some item wants, it is safe to read
    /// the driver's own memory, and to write scratch memory, which no other thread touches.
    fn is_padded(&self, access: &Access, addresses: &Form) -> bool {
        let is_within = |bytes: i64| !self.flow.may_be_idle && addresses.span().1 - addresses.span().0 < bytes;
        let is_near = || match access.space {
            Space::Private => {
                // Each vector has the same frame, so all are in bounds if one is, or if the place is constant.
                let index = &self.source[access.index];
                let is_same_row = index.op == Op::IAdd && index.args.iter().any(|&row| !self.may_vary(row));
                index.op == Op::Param(self.source.body) || is_same_row && !self.flow.may_be_idle
            }
            Space::Local => is_within(SCRATCH_PADDING as i64),
            _ => access.stored.is_none() && is_within(BUFFER_PADDING as i64) && self.is_own(access.root),
        };
        !self.program.shape.has_cheap_masks() && addresses.classes.is_none() && is_near()
    }

    /// Calls `load` once for each different key, with its first vector and the mask of all that share it.
    pub(super) fn load_each<K: PartialEq, T: Clone>(
        &mut self,
        keys: &[K],
        load: impl Fn(&mut Self, usize, Value) -> T,
    ) -> SmallVec<[T; 16]> {
        let (masks, mut loaded) = (self.mask(), SmallVec::<[T; 16]>::new());
        for (vector, key) in keys.iter().enumerate() {
            let value = keys[..vector].iter().position(|earlier| earlier == key).map(|earlier| loaded[earlier].clone());
            loaded.push(value.unwrap_or_else(|| {
                let sharers = keys.iter().zip(&masks).filter(|(other, _)| *other == key);
                let mask = sharers.fold(masks[vector], |union, (_, &mask)| self.b.binary(Op::Or, union, mask));
                load(self, vector, mask)
            }));
        }
        loaded
    }

    /// If `is_padded`, the lanes outside the mask may be written back as they were.
    pub(super) fn store_vector(
        &mut self,
        access: &Access,
        pointer: Value,
        mut vector: Value,
        mask: Value,
        is_padded: bool,
    ) {
        if !self.is_full(mask) && !is_padded {
            self.b.emit(Op::MaskedStore, Type::Void, &[pointer, vector, mask]);
            return;
        }
        if !self.is_full(mask) {
            let ty = self.b.ty(vector);
            let old = self.b.load(ty, pointer, access.ty.bytes());
            vector = self.b.select(mask, vector, old);
        }
        let is_streamed = !self.segments.is_empty() && self.program.streamed.contains(&access.root);
        let store = self.b.store(pointer, vector, access.ty.bytes());
        self.b[store].flags.set(Flags::STREAMING, is_streamed && access.ty.bytes() >= 4);
    }

    /// The items of each vector store to one place, where the last of them wins.
    fn store_one_lane_each(&mut self, pointers: &[Value], stored: Value) {
        for ((&pointer, vector), mask) in pointers.iter().zip(self.vectors(stored)).zip(self.mask()) {
            let store = |this: &mut Self| {
                let ty = this.b.ty(vector).with_lanes(1);
                let scalar = this.as_scalar(stored).unwrap_or_else(|| {
                    let lane = this.last_lane(mask);
                    this.b.emit(Op::ExtractDynamic, ty, &[vector, lane])
                });
                this.b.store(pointer, scalar, ty.bytes());
                Vec::new()
            };
            let is_wanted = self.reduce(Op::Any, &[mask]);
            self.branch(is_wanted, store, |_| Vec::new());
        }
    }

    /// The highest lane of a mask that is not empty.
    pub(super) fn last_lane(&mut self, mask: Value) -> Value {
        let bits = self.b.emit(Op::MaskToBits, Type::I32, &[mask]);
        let zeros = self.b.unary(Op::Clz, bits);
        self.b.with_constant(Op::Xor, zeros, 31)
    }
}
