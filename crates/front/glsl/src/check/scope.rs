//! Nested scopes: what each name means, and the default precisions.

use cruller_ir::Type;
use cruller_ir::shader::{Qualifier, is_built_in};
use cruller_syntax::{Diagnostic, Name, NameMap, Span};

use super::{Checked, Checker};
use crate::tree::VariableId;

#[derive(Clone, Copy)]
pub enum Symbol {
    Variable(VariableId),
    /// A member of a block that has no instance name.
    Member(VariableId, u32),
    Type(Type),
    Function,
    Block,
    /// Its declaration was wrong, so its uses draw no further complaint.
    Excused,
}

struct Binding {
    name: Name,
    symbol: Symbol,
    span: Span,
    hides: Option<u32>,
}

#[derive(Default)]
pub struct Scopes {
    bindings: Vec<Binding>,
    /// Indices into `bindings`.
    innermost: NameMap<Option<u32>>,
    /// At most one entry for each type in each scope.
    precisions: Vec<(Type, Qualifier)>,
    /// How many bindings and precisions there were when each open scope began.
    marks: Vec<(usize, usize)>,
}

impl Scopes {
    pub fn enter(&mut self) {
        self.marks.push((self.bindings.len(), self.precisions.len()));
    }

    pub fn leave(&mut self) {
        let (bindings, precisions) = self.marks.pop().unwrap_or_default();
        for binding in self.bindings.drain(bindings..).rev() {
            self.innermost.set(binding.name, binding.hides);
        }
        self.precisions.truncate(precisions);
    }

    pub fn is_global(&self) -> bool {
        self.marks.is_empty()
    }

    fn mark(&self) -> (usize, usize) {
        self.marks.last().copied().unwrap_or_default()
    }

    pub fn get(&self, name: Name) -> Option<Symbol> {
        self.innermost.get(name).map(|index| self.bindings[index as usize].symbol)
    }

    /// What the innermost scope itself has declared by this name, and where.
    pub fn declared_here(&self, name: Name) -> Option<(Symbol, Span)> {
        let index = self.innermost.get(name).filter(|&index| index as usize >= self.mark().0)?;
        Some((self.bindings[index as usize].symbol, self.bindings[index as usize].span))
    }

    fn bind(&mut self, name: Name, symbol: Symbol, span: Span) {
        let hides = self.innermost.set(name, Some(self.bindings.len() as u32));
        self.bindings.push(Binding { name, symbol, span, hides });
    }

    pub fn precision(&self, ty: Type) -> Option<Qualifier> {
        self.precisions.iter().rev().find(|entry| entry.0 == ty).map(|entry| entry.1)
    }

    pub fn set_precision(&mut self, ty: Type, precision: Qualifier) {
        let first = self.mark().1;
        match self.precisions[first..].iter_mut().find(|entry| entry.0 == ty) {
            Some(entry) => entry.1 = precision,
            None => self.precisions.push((ty, precision)),
        }
    }
}

impl Checker<'_> {
    /// Gives a meaning to a name, which must be new to the scope unless both meanings are functions or blocks.
    pub(super) fn bind(&mut self, name: Name, symbol: Symbol, span: Span) -> Checked<()> {
        self.check_name(name, span)?;
        match (self.scopes.declared_here(name), symbol) {
            (Some((Symbol::Function, _)), Symbol::Function) | (Some((Symbol::Block, _)), Symbol::Block) => {}
            (None | Some((Symbol::Excused, _)), _) => self.scopes.bind(name, symbol, span),
            (Some((_, earlier)), _) => {
                let message = format!("`{}` is already declared in this scope", self.text(name));
                return Err(self.report(Diagnostic::error(span, message).with_note(earlier, "it was declared here")));
            }
        }
        Ok(())
    }

    pub(super) fn check_name(&mut self, name: Name, span: Span) -> Checked<()> {
        let text = self.text(name);
        ensure!(self, !is_built_in(text), span, "`{text}` is reserved, as is every name that begins with `gl_`");
        Ok(())
    }

    /// Notes that the declaration of `name` had an error.
    pub fn excuse(&mut self, name: Name) {
        if self.scopes.declared_here(name).is_none() && !is_built_in(self.text(name)) {
            self.scopes.bind(name, Symbol::Excused, Span::default());
        }
    }

    pub fn type_named(&mut self, name: Name) -> Option<Type> {
        match self.scopes.get(name) {
            Some(Symbol::Type(ty)) => Some(ty),
            Some(_) => None,
            None => self.built_in_structure(name),
        }
    }
}
