//! Gives a generic pointer its real space wherever that is always the same.
//!
//! ```text
//! %g: ptr.generic = space_cast %p
//! %q: ptr.generic = ptr_add %g, %n       =>      %q: ptr.global = ptr_add %p, %n
//! %x = load %q                                   %x = load %q
//! ```
//!
//! What is left is told apart at run time.

use cruller_ir::{Function, Module, Op, Region, Space, Type, Value, Values};

use super::carry::{Carrier, carry};
use crate::Roots;
use crate::edit::Editor;

const GENERIC: Type = Type::Ptr(Space::Generic);

/// Returns whether it changed anything.
pub(crate) fn infer_spaces(module: &Module, function: &mut Function) -> bool {
    if !function.nodes.values().any(|node| node.ty == GENERIC) {
        return false;
    }
    let (mut inference, body) =
        (Inference { roots: Roots::new(&module.types, function), changed: false }, function.body);
    inference.region(&mut Editor::new(function), body);
    if inference.changed {
        carry(function, &inference);
    }
    inference.changed
}

struct Inference {
    roots: Roots,
    changed: bool,
}

impl Inference {
    fn space(&self, function: &Function, pointer: Value) -> Option<Space> {
        let space = self.roots.origin(pointer).filter(|_| function.ty(pointer) == GENERIC)?.space;
        (space != Space::Generic).then_some(space)
    }

    /// The generic pointer that an integer is the address of, and its real space.
    fn address_in(&self, function: &Function, bits: Value) -> Option<(Value, Space)> {
        let pointer = *function[bits].args.first().filter(|_| function[bits].op == Op::PtrToInt)?;
        Some((pointer, self.space(function, pointer)?))
    }

    fn narrow(&mut self, editor: &mut Editor, node: Value, index: usize, space: Space) {
        let pointer = editor[node].args[index];
        editor[node].args[index] = editor.emit(Op::SpaceCast, Type::Ptr(space), &[pointer]);
        self.changed = true;
    }

    /// Wraps each node that makes or uses such a pointer in casts, which the next rebuild cancels in pairs.
    fn region(&mut self, editor: &mut Editor, region: Region) {
        let (nodes, outer) = editor.enter(region);
        for value in nodes {
            editor.visit(value);
            let (op, args) = (editor[value].op, editor[value].args.clone());
            match op {
                Op::PtrAdd | Op::Select if let Some(space) = self.space(editor, value) => {
                    let pointers = if op == Op::PtrAdd { 0..1 } else { 1..3 };
                    pointers.for_each(|index| self.narrow(editor, value, index, space));
                    let args = std::mem::take(&mut editor[value].args);
                    let narrow = editor.emit(op, Type::Ptr(space), &args);
                    (editor[value].op, editor[value].args) = (Op::SpaceCast, Values::from_slice(&[narrow]));
                }
                Op::Load(_) | Op::Store(_) | Op::Atomic(_) | Op::MemZero(..) | Op::MemCopy(..) => {
                    for index in 0..if matches!(op, Op::MemCopy(..)) { 2 } else { 1 } {
                        if let Some(space) = self.space(editor, args[index]) {
                            self.narrow(editor, value, index, space);
                        }
                    }
                }
                // Two pointers into one space compare and subtract alike, however generic ones are encoded.
                Op::IEq | Op::INe | Op::ULt | Op::ULe | Op::ISub
                    if let [Some((a, space)), Some((b, other))] =
                        [0, 1].map(|side| self.address_in(editor, args[side]))
                        && space == other =>
                {
                    for (side, pointer) in [a, b].into_iter().enumerate() {
                        let narrow = editor.emit(Op::SpaceCast, Type::Ptr(space), &[pointer]);
                        editor[value].args[side] = editor.emit(Op::PtrToInt, Type::I64, &[narrow]);
                    }
                    self.changed = true;
                }
                Op::InSpace(asked) if let Some(space) = self.space(editor, args[0]) => {
                    let answer = editor.constant(Type::BOOL, (asked == space).into());
                    editor.replace(value, answer);
                    self.changed = true;
                    continue;
                }
                _ => editor.regions_of(value).to_vec().into_iter().for_each(|inner| self.region(editor, inner)),
            }
            editor.keep(value);
        }
        editor.leave(region, outer);
    }
}

impl Carrier for Inference {
    fn parts(&self, function: &Function, receiver: Value) -> Option<(Type, u8)> {
        self.space(function, receiver).map(|space| (Type::Ptr(space), 1))
    }

    fn unpack(&self, editor: &mut Editor, whole: Value, part: Type, _: u8) -> Value {
        editor.emit(Op::SpaceCast, part, &[whole])
    }

    fn pack(&self, _: &mut Editor, _: Type, parts: Values) -> (Op, Values) {
        (Op::SpaceCast, parts)
    }
}
