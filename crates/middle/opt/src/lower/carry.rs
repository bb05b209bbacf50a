//! Changes the form in which values are carried through the results of constructs and the parameters of loops.
//!
//! ```text
//! %r: f32x2 = if %c {               %a: f32, %b: f32 = if %c {
//!   yield %v                 =>       yield extract.0 %v, extract.1 %v
//! } ...                             } ...
//!                                   %r: f32x2 = construct %a, %b
//! ```
//!
//! The next rebuild cancels each packing against its unpacking.

use cruller_ir::{Function, Label, Node, Op, Region, Target, Type, Value, Values};

use crate::edit::Editor;

/// A way to carry values as other values.
pub(super) trait Carrier {
    /// The type and number of the parts that stand for a parameter or result, unless it stays as it is.
    fn parts(&self, function: &Function, receiver: Value) -> Option<(Type, u8)>;

    fn unpack(&self, editor: &mut Editor, whole: Value, part: Type, index: u8) -> Value;

    /// The op and operands that make the whole again.
    fn pack(&self, editor: &mut Editor, whole: Type, parts: Values) -> (Op, Values);
}

pub(super) fn carry(function: &mut Function, carrier: &dyn Carrier) {
    let body = function.body;
    Carrying { editor: Editor::new(function), carrier }.region(body, None);
}

/// The parts of each value, in the form that its receiver wants.
pub(super) fn unpack_all(editor: &mut Editor, carrier: &dyn Carrier, values: &[Value], receivers: &[Value]) -> Values {
    let mut unpacked = Values::new();
    for (&value, &receiver) in values.iter().zip(receivers) {
        match carrier.parts(editor, receiver) {
            Some((part, count)) => unpacked.extend((0..count).map(|index| carrier.unpack(editor, value, part, index))),
            None => unpacked.push(value),
        }
    }
    unpacked
}

/// Gives the new parameters or results. Each old one that changes becomes the node that packs its parts.
pub(super) fn pack_all(editor: &mut Editor, carrier: &dyn Carrier, receivers: &[Value]) -> Values {
    let mut new = Values::new();
    for &receiver in receivers {
        let Some((ty, count)) = carrier.parts(editor, receiver) else {
            new.push(receiver);
            continue;
        };
        let Node { op, ty: whole, .. } = editor[receiver];
        let parts: Values = (0..count).map(|_| editor.nodes.push(Node::new(op, ty, &[]))).collect();
        new.extend_from_slice(&parts);
        (editor[receiver].op, editor[receiver].args) = carrier.pack(editor, whole, parts);
        editor.keep(receiver);
    }
    new
}

struct Carrying<'a> {
    editor: Editor<'a>,
    carrier: &'a dyn Carrier,
}

impl Carrying<'_> {
    /// A yield gives the results of `owner`; without one, it gives the region's own parameters.
    fn region(&mut self, region: Region, owner: Option<Label>) {
        let (nodes, outer) = self.editor.enter(region);
        let params = self.editor[region].params.clone();
        if region != self.editor.body {
            self.editor[region].params = pack_all(&mut self.editor, self.carrier, &params);
        }
        for value in nodes {
            self.editor.visit(value);
            match self.editor[value].op.label() {
                Some(label) => self.construct(value, label),
                None => self.editor.keep(value),
            }
        }
        let receivers = match (self.editor[region].exit.target, owner) {
            (Target::Break(label), _) | (Target::Yield, Some(label)) => Some(self.editor[label].results.clone()),
            (Target::Yield, None) => Some(params),
            _ => None,
        };
        if let Some(receivers) = receivers {
            let values = std::mem::take(&mut self.editor[region].exit.values);
            self.editor[region].exit.values = unpack_all(&mut self.editor, self.carrier, &values, &receivers);
        }
        self.editor.leave(region, outer);
    }

    fn construct(&mut self, value: Value, label: Label) {
        let (regions, is_loop) = (self.editor[label].regions.clone(), matches!(self.editor[value].op, Op::Loop(_)));
        if is_loop {
            let (initial, params) = (self.editor[value].args.clone(), self.editor[regions[0]].params.clone());
            self.editor[value].args = unpack_all(&mut self.editor, self.carrier, &initial, &params);
        }
        regions.into_iter().for_each(|region| self.region(region, (!is_loop).then_some(label)));
        self.editor.keep(value);
        let results = self.editor[label].results.clone();
        self.editor[label].results = pack_all(&mut self.editor, self.carrier, &results);
    }
}
