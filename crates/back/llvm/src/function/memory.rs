//! Pointers, accesses and atomics.
//!
//! Local and private pointers have 32 bits, so in memory and as integers they take their generic form.

use std::fmt::Write;

use cruller_ir::{Atomic, Flags, Node, Op, Space, Type};

use super::Writer;
use crate::syntax::{GENERIC, Operand, address_space, is_short_pointer, type_name};

/// The type that stands for another in memory.
fn stored_type(ty: Type) -> String {
    if is_short_pointer(ty) { GENERIC.into() } else { type_name(ty) }
}

impl Writer<'_> {
    /// `None` if the node is not about memory.
    pub(super) fn memory(&mut self, node: &Node, args: &[Operand]) -> Option<Operand> {
        let (ty, function) = (type_name(node.ty), self.function);
        let volatile = if node.flags.contains(Flags::VOLATILE) { " volatile" } else { "" };
        Some(match (node.op, args) {
            (Op::Alloca(bytes, align), _) => {
                let (name, words, space) = (self.new_name(), bytes.div_ceil(4), address_space(Space::Private));
                let align = align.max(4);
                let _ = writeln!(
                    self.blocks.allocas,
                    "  {name} = alloca [{words} x i32], align {align}, addrspace({space})"
                );
                Operand { ty, name }
            }
            (Op::PtrAdd, [pointer, bytes]) => self.offset(pointer, bytes),
            (Op::SpaceCast, [pointer]) => self.cast("addrspacecast", pointer, &ty),
            (Op::PtrToInt, [pointer]) => {
                let pointer = self.cast("addrspacecast", pointer, &stored_type(function.ty(node.args[0])));
                self.cast("ptrtoint", &pointer, &ty)
            }
            (Op::IntToPtr, [address]) => {
                let pointer = self.cast("inttoptr", address, &stored_type(node.ty));
                self.cast("addrspacecast", &pointer, &ty)
            }
            (Op::InSpace(space), _) => self.in_space(space, args),
            (Op::Load(align), [pointer]) => {
                let stored = stored_type(node.ty);
                let mut loaded =
                    self.assign(&stored, format_args!("load{volatile} {stored}, {pointer}, align {align}"));
                // LLVM can see that such memory was never written.
                if !matches!(function.ty(node.args[0]), Type::Ptr(Space::Global | Space::Constant)) {
                    loaded = self.freeze(&loaded);
                }
                self.cast("addrspacecast", &loaded, &ty)
            }
            (Op::Store(align), [pointer, value]) => {
                let value = self.cast("addrspacecast", value, &stored_type(function.ty(node.args[1])));
                self.effect(format_args!("store{volatile} {value}, {pointer}, align {align}"))
            }
            (Op::Atomic(atomic), _) => self.atomic(atomic, node, args),
            _ => return None,
        })
    }

    pub(super) fn offset(&mut self, pointer: &Operand, bytes: &Operand) -> Operand {
        self.assign(&pointer.ty, format_args!("getelementptr i8, {pointer}, {bytes}"))
    }

    fn in_space(&mut self, space: Space, pointer: &[Operand]) -> Operand {
        match space {
            Space::Local => self.intrinsic("", "i1", "amdgcn.is.shared", pointer),
            Space::Private => self.intrinsic("", "i1", "amdgcn.is.private", pointer),
            _ => {
                let [local, private] = [Space::Local, Space::Private].map(|space| self.in_space(space, pointer));
                let either = self.binary("or", &local, &private);
                self.binary("xor", &either, &Operand::new("i1", true))
            }
        }
    }

    fn atomic(&mut self, atomic: Atomic, node: &Node, args: &[Operand]) -> Operand {
        let accessed = node.args.get(1).map_or(node.ty, |&operand| self.function.ty(operand));
        let (pointer, ty, align) = (&args[0], type_name(accessed), accessed.bytes());
        let order = "syncscope(\"agent\") monotonic";
        let operation = match atomic {
            Atomic::Load => {
                return self.assign(&ty, format_args!("load atomic {ty}, {pointer} {order}, align {align}"));
            }
            Atomic::Store => {
                return self.effect(format_args!("store atomic {}, {pointer} {order}, align {align}", args[1]));
            }
            Atomic::CompareExchange => {
                let exchange = format!("cmpxchg {pointer}, {}, {} {order} monotonic, align {align}", args[1], args[2]);
                let outcome = self.assign(&format!("{{ {ty}, i1 }}"), exchange);
                return self.assign(&ty, format_args!("extractvalue {outcome}, 0"));
            }
            Atomic::Exchange => "xchg",
            Atomic::SMin => "min",
            Atomic::SMax => "max",
            alike => alike.name(),
        };
        self.assign(&ty, format_args!("atomicrmw {operation} {pointer}, {} {order}, align {align}", args[1]))
    }
}
