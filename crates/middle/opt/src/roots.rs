//! Finds the object and the space that each pointer or reference points into.

use cruller_ir::{EntityRef, EntitySet, Function, Op, Region, Space, Type, Types, Value};

/// Where a pointer points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The `Alloca`, `Variable`, `Global` or parameter of the function that it comes from, if that is always the same.
    pub root: Option<Value>,
    /// Generic only if it is not known.
    pub space: Space,
}

pub struct Roots {
    /// `None` for what is no pointer, or is only ever null or undefined.
    origins: Vec<Option<Origin>>,
    escaped: EntitySet<Value>,
    /// A parameter of a loop has changed since its uses were seen.
    is_stale: bool,
}

impl Roots {
    pub fn new(types: &Types, function: &Function) -> Self {
        let origin = |(value, node): (Value, &cruller_ir::Node)| {
            let space = types.space(node.ty)?;
            match node.op {
                Op::Alloca(..) | Op::Variable | Op::Global(_) => Some(Origin { root: Some(value), space }),
                Op::Param(region) if region == function.body => Some(Origin { root: Some(value), space }),
                Op::Param(_) | Op::Result(_) | Op::Const(_) | Op::Undef => None,
                Op::PtrAdd | Op::Access | Op::SpaceCast | Op::Select => None,
                _ => Some(Origin { root: None, space }),
            }
        };
        let origins = function.nodes.iter().map(origin).collect();
        let mut roots = Self { origins, escaped: EntitySet::new(), is_stale: true };
        while std::mem::take(&mut roots.is_stale) {
            roots.region(function, function.body, None);
        }
        roots
    }

    /// `None` for a pointer that is only ever null or undefined, or that was made after the analysis.
    pub fn origin(&self, pointer: Value) -> Option<Origin> {
        self.origins.get(pointer.index()).copied().flatten()
    }

    pub fn root(&self, pointer: Value) -> Option<Value> {
        self.origin(pointer)?.root
    }

    /// Whether a pointer with no known root, or a callee, may reach this root's object.
    pub fn has_escaped(&self, root: Value) -> bool {
        self.escaped.contains(root)
    }

    fn region(&mut self, function: &Function, region: Region, owner: Option<Value>) {
        for &value in &function[region].nodes {
            let node = &function[value];
            match node.op {
                Op::PtrAdd | Op::Access | Op::SpaceCast => _ = self.flow(function, node.args[0], value),
                Op::Select => node.args[1..].iter().for_each(|&arm| _ = self.flow(function, arm, value)),
                Op::Load(_) | Op::MemCopy(..) | Op::MemZero(..) | Op::Atomic(_) | Op::InSpace(_) | Op::Image(_) => {}
                Op::Store(_) => self.escape(node.args[1]),
                Op::Loop(label) => {
                    for (&initial, &param) in node.args.iter().zip(&function[function[label].regions[0]].params) {
                        self.flow(function, initial, param);
                    }
                }
                _ => node.args.iter().for_each(|&arg| self.escape(arg)),
            }
            function.regions_of(value).iter().for_each(|&inner| self.region(function, inner, Some(value)));
        }
        let (given, receivers) = (&function[region].exit.values, function.receivers(region, owner));
        for (&value, &receiver) in given.iter().zip(receivers) {
            self.is_stale |= self.flow(function, value, receiver) && matches!(function[receiver].op, Op::Param(_));
        }
        given[receivers.len()..].iter().for_each(|&returned| self.escape(returned));
    }

    #[inline]
    fn escape(&mut self, value: Value) {
        if let Some(root) = self.root(value) {
            self.escaped.insert(root);
        }
    }

    /// Notes that `to` may be `from`, or near it. Returns whether that is news.
    fn flow(&mut self, function: &Function, from: Value, to: Value) -> bool {
        let (Some(mut merged), before) = (self.origin(from), self.origin(to)) else { return false };
        if let Some(before) = before {
            if before.root != merged.root {
                [from, to].into_iter().for_each(|value| self.escape(value));
                merged.root = None;
            }
            if before.space != merged.space {
                merged.space = Space::Generic;
            }
        }
        match function.ty(to) {
            Type::Ptr(space) if space != Space::Generic => merged.space = space,
            _ => {}
        }
        self.origins[to.index()] = Some(merged);
        before != Some(merged)
    }
}
