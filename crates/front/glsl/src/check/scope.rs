//! Nested scopes: what each name means, and the default precisions.

use cruller_ir::Type;
use cruller_ir::shader::{Qualifier, is_built_in};
use cruller_syntax::{Diagnostic, Name, Namespace, Span};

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

#[derive(Default)]
pub struct Scopes {
    /// Each with the place of its declaration.
    symbols: Namespace<Option<(Symbol, Span)>>,
    /// At most one entry for each type in each scope.
    precisions: Vec<(Type, Qualifier)>,
    /// How many precisions there were when each open scope began.
    marks: Vec<usize>,
}

impl Scopes {
    pub fn enter(&mut self) {
        self.symbols.enter();
        self.marks.push(self.precisions.len());
    }

    pub fn leave(&mut self) {
        self.symbols.leave();
        self.precisions.truncate(self.marks.pop().unwrap_or_default());
    }

    pub fn is_global(&self) -> bool {
        self.symbols.is_global()
    }

    pub fn get(&self, name: Name) -> Option<Symbol> {
        self.symbols.get(name).map(|(symbol, _)| symbol)
    }

    /// What the innermost scope itself has declared by this name, and where.
    pub fn declared_here(&self, name: Name) -> Option<(Symbol, Span)> {
        self.symbols.get_here(name)?
    }

    fn bind(&mut self, name: Name, symbol: Symbol, span: Span) {
        self.symbols.declare(name, Some((symbol, span)));
    }

    pub fn precision(&self, ty: Type) -> Option<Qualifier> {
        self.precisions.iter().rev().find(|entry| entry.0 == ty).map(|entry| entry.1)
    }

    pub fn set_precision(&mut self, ty: Type, precision: Qualifier) {
        let first = self.marks.last().copied().unwrap_or_default();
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
