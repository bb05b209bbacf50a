//! Loads, stores, atomics and address spaces.
//!
//! A private or local pointer is an offset into its space. The others are generic addresses, which for global memory
//! are the same thing.

use cruller_ir::kernel::{ArgumentKind, ImageField};
use cruller_ir::{Atomic, Flags, Scope, Space, Type, Value};

use super::Emitter;
use super::operand::{Class, Operand};
use crate::bundle::Role;

/// A constant pointer may be to a kernel's parameter, so it names no space.
fn state_space(pointer: Type) -> &'static str {
    match pointer {
        Type::Ptr(Space::Private) => ".local",
        Type::Ptr(Space::Local) => ".shared",
        Type::Ptr(Space::Global) => ".global",
        _ => "",
    }
}

impl Emitter<'_> {
    /// The state space, base and offset of an address.
    fn address(&mut self, pointer: Value) -> (&'static str, String, i64) {
        let (base, offset) = self.accesses.split(pointer);
        match self.accesses.argument(base) {
            Some((index, argument)) if argument.kind != ArgumentKind::Pointer => {
                (".param", format!("$argument{index}"), offset.into())
            }
            _ => (state_space(self.function.ty(pointer)), self.register(base).to_string(), offset.into()),
        }
    }

    pub(super) fn load_or_store(&mut self, value: Value) {
        let function = self.function;
        let members = match &self.bundles[value] {
            Role::Alone => [value][..].into(),
            Role::Leads(members) => members.clone(),
            Role::Follows => return,
        };
        let data = |member: Value| function[member].args.get(1).copied().unwrap_or(member);
        let (is_load, bytes) = (data(value) == value, function.ty(data(value)).bytes());
        let (space, base, offset) = self.address(function[members[0]].args[0]);
        let is_volatile = function[value].flags.contains(Flags::VOLATILE) && !matches!(space, ".local" | ".param");
        let (order, space) = match space {
            _ if is_volatile => (".volatile", space),
            ".global" | "" if is_load && self.accesses.is_read_only(value) => ("", ".global.nc"),
            _ => ("", space),
        };
        let transfer = |emitter: &mut Self, shape: &str, operand: &str, at: u32| {
            let place = offset + i64::from(at);
            if is_load {
                emit!(emitter, "ld{order}{space}.{shape} {operand}, [{base}+{place}]");
            } else {
                emit!(emitter, "st{order}{space}.{shape} [{base}+{place}], {operand}");
            }
        };
        let (whole, unit) = (self.register(data(value)), self.accesses.alignment(value).min(bytes));
        if members.len() > 1 {
            let lanes = Vec::from_iter(members.iter().map(|&member| self.register(data(member)).to_string()));
            return transfer(
                self,
                &format!("v{}.b{}", lanes.len(), bytes * 8),
                &format!("{{{}}}", lanes.join(", ")),
                0,
            );
        }
        let (shape, class) = (format!("u{}", unit * 8), whole.class());
        transfer(self, &shape, &whole.to_string(), 0);
        // The hardware faults on an unaligned access, so the rest goes piece by piece.
        for at in (unit..bytes).step_by(unit as usize) {
            let piece = self.temporary(class);
            if !is_load {
                emit!(self, "shr.{class} {piece}, {whole}, {}", at * 8);
            }
            transfer(self, &shape, &piece.to_string(), at);
            if is_load {
                emit!(self, "shl.{class} {piece}, {piece}, {}; or.{class} {whole}, {whole}, {piece}", at * 8);
            }
        }
    }

    pub(super) fn atomic(&mut self, value: Value, atomic: Atomic) {
        let node = &self.function[value];
        let (space, base, offset) = self.address(node.args[0]);
        let (place, old) = (format!("[{base}+{offset}]"), self.operand(value));
        let operands = Vec::from_iter(node.args[1..].iter().map(|&arg| self.register(arg)));
        let class = operands.first().unwrap_or(&old).class();
        let bits = if class == Class::Double { 64 } else { 32 };
        let opcode = match atomic {
            Atomic::Load => return emit!(self, "ld.volatile{space}.{class} {old}, {place}"),
            Atomic::Store => return emit!(self, "st.volatile{space}.{class} {place}, {}", operands[0]),
            Atomic::CompareExchange => {
                return emit!(self, "atom{space}.cas.{class} {old}, {place}, {}, {}", operands[0], operands[1]);
            }
            Atomic::FMin | Atomic::FMax => {
                let (combine, again) = (if atomic == Atomic::FMin { "min" } else { "max" }, value.as_u32());
                let (seen, new) = (self.temporary(class), self.temporary(class));
                emit!(self, "ld.volatile{space}.{class} {old}, {place}");
                self.label(format_args!("again{again}"));
                self.copy(seen, old);
                emit!(self, "{combine}.f{bits} {new}, {seen}, {}", operands[0]);
                emit!(self, "atom{space}.cas.{class} {old}, {place}, {seen}, {new}");
                let lost = self.compute(Class::Predicate, &format!("setp.ne.{class}"), format_args!("{old}, {seen}"));
                return emit!(self, "@{lost} bra $again{again}");
            }
            Atomic::Exchange => "exch.b",
            Atomic::Add => "add.u",
            Atomic::And => "and.b",
            Atomic::Or => "or.b",
            Atomic::Xor => "xor.b",
            Atomic::SMin => "min.s",
            Atomic::SMax => "max.s",
            Atomic::UMin => "min.u",
            Atomic::UMax => "max.u",
            Atomic::FAdd => "add.f",
        };
        emit!(self, "atom{space}.{opcode}{bits} {old}, {place}, {}", operands[0]);
    }

    pub(super) fn fence(&mut self, scope: Scope) {
        emit!(self, "membar.{}", if scope == Scope::Device { "gl" } else { "cta" });
    }

    pub(super) fn alloca(&mut self, value: Value, size: u32, align: u32) {
        let (to, name) = (self.operand(value), value.as_u32());
        emit!(self, ".local .align {} .b8 $private{name}[{}]", align.max(1), size.max(1));
        emit!(self, "mov.u64 {to}, $private{name}");
    }

    pub(super) fn space_cast(&mut self, value: Value) {
        let node = &self.function[value];
        let (to, from) = (self.operand(value), self.register(node.args[0]));
        match (state_space(self.function.ty(node.args[0])), state_space(node.ty)) {
            (space @ (".local" | ".shared"), _) => emit!(self, "cvta{space}.u64 {to}, {from}"),
            (_, space @ (".local" | ".shared")) => emit!(self, "cvta.to{space}.u64 {to}, {from}"),
            _ => return self.copy(to, from),
        }
        let is_null = self.compute(Class::Predicate, "setp.eq.b64", format_args!("{from}, 0"));
        emit!(self, "selp.b64 {to}, 0, {to}, {is_null}");
    }

    pub(super) fn in_space(&mut self, value: Value, space: Space) {
        let (to, pointer) = (self.operand(value), self.register(self.function[value].args[0]));
        emit!(self, "isspacep{} {to}, {pointer}", state_space(Type::Ptr(space)));
    }

    pub(super) fn image_field(&mut self, value: Value, field: ImageField) {
        let (space, base, offset) = self.address(self.function[value].args[0]);
        let to: Operand = self.operand(value);
        emit!(self, "ld{space}.{} {to}, [{base}+{}]", to.class(), offset + field.layout().0 as i64);
    }
}
