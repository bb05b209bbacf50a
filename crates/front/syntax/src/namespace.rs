//! What each name means at a point in nested scopes.

use crate::{Name, NameMap};

/// Bindings, with a log of what each declaration hid so that leaving a scope is a matter of undoing it.
#[derive(Default)]
pub struct Namespace<T> {
    /// Each with the depth of the scope that declared it: 0 if predeclared, 1 at file scope.
    bindings: NameMap<(T, u32)>,
    hidden: Vec<(Name, (T, u32))>,
    /// The length of `hidden` as each open block scope began.
    marks: Vec<usize>,
}

impl<T: Copy + Default> Namespace<T> {
    /// The default, if nothing declares `name`.
    #[inline]
    pub fn get(&self, name: Name) -> T {
        self.bindings.get(name).0
    }

    /// What the innermost scope itself declares `name` to be.
    pub fn get_here(&self, name: Name) -> Option<T> {
        let (binding, depth) = self.bindings.get(name);
        (depth == self.depth()).then_some(binding)
    }

    /// Gives a meaning that outlives every scope, and that the file may hide.
    pub fn predeclare(&mut self, name: Name, binding: T) {
        self.bindings.set(name, (binding, 0));
    }

    /// Gives a meaning until the innermost scope ends.
    pub fn declare(&mut self, name: Name, binding: T) {
        let old = self.bindings.set(name, (binding, self.depth()));
        if !self.is_global() {
            self.hidden.push((name, old));
        }
    }

    pub fn enter(&mut self) {
        self.marks.push(self.hidden.len());
    }

    pub fn leave(&mut self) {
        for (name, old) in self.hidden.drain(self.marks.pop().unwrap_or(0)..).rev() {
            self.bindings.set(name, old);
        }
    }

    /// Whether no block scope is open.
    pub fn is_global(&self) -> bool {
        self.marks.is_empty()
    }

    fn depth(&self) -> u32 {
        self.marks.len() as u32 + 1
    }
}
