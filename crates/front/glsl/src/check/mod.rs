//! The rules of GLSL. The parser hands over each construct as it reads it, and gets back a typed [tree](crate::tree).

mod access;
mod array;
mod assign;
mod block;
mod builtin_call;
mod call;
mod construct;
mod convert;
mod function;
mod interface;
mod modes;
mod node;
mod nonuniform;
mod operator;
mod overlap;
mod predeclared;
mod qualifier;
mod scope;
mod statement;
mod uniform;
mod variable;

use cruller_ir::Type;
use cruller_ir::shader::{Modes, Qualifiers, Shader};
use cruller_syntax::{Context, Diagnostic, Name, Span};

pub use block::BlockDeclaration;
pub use qualifier::rivals;
use scope::{Scopes, Symbol};

use crate::language::Language;
use crate::language::feature::Feature;
use crate::language::keyword::Storage;
use crate::tree::Program;

/// Shows that the user has been told of an error.
pub struct Reported(());

pub type Checked<T> = Result<T, Reported>;

/// What stands before the type in a declaration.
#[derive(Clone, Default)]
pub struct Specifiers {
    pub span: Span,
    pub is_const: bool,
    pub is_nonuniform: bool,
    pub storage: Option<Storage>,
    pub qualifiers: Qualifiers,
    pub modes: Modes,
    /// The types in `subroutine(...)`; empty for the word alone.
    pub subroutine: Option<Vec<u8>>,
}

/// A name that is being declared, with its whole type.
#[derive(Clone, Copy)]
pub struct Declarator {
    pub name: Name,
    pub span: Span,
    pub ty: Type,
}

pub struct Checker<'a> {
    pub context: &'a mut Context,
    pub language: Language,
    pub program: Program,
    pub scopes: Scopes,
    pub is_in_control_flow: bool,
    has_given_up: bool,
    /// Whether any buffer is `writeonly`, so that reads are worth checking.
    has_write_only: bool,
    /// How many scalars the comparisons of arrays and structures have taken so far.
    compared: u32,
    arrays: array::Arrays,
    functions: function::Functions,
    interface: interface::Interface,
    built_ins: predeclared::BuiltIns,
    marks: nonuniform::Marks,
}

impl<'a> Checker<'a> {
    pub fn new(context: &'a mut Context, language: Language, shader: Shader) -> Self {
        Self {
            context,
            language,
            program: Program::new(shader),
            scopes: Scopes::default(),
            is_in_control_flow: false,
            has_given_up: false,
            has_write_only: false,
            compared: 0,
            arrays: Default::default(),
            functions: Default::default(),
            interface: Default::default(),
            built_ins: Default::default(),
            marks: Default::default(),
        }
    }

    /// Checks what only the whole shader can show.
    pub fn finish(mut self) -> Program {
        if !self.context.diagnostics.has_errors() {
            self.settle_arrays();
            // Each has told the user what it found, and the others go on.
            let _ =
                [self.refuse_recursion(), self.check_built_in_uses(), self.check_interface(), self.refuse_overlaps()];
        }
        self.program
    }

    pub fn text(&self, name: Name) -> &str {
        &self.context.names[name]
    }

    fn spell(&self, ty: Type) -> String {
        self.program.types.spell(ty)
    }

    #[cold]
    pub fn error(&mut self, span: Span, message: String) -> Reported {
        self.report(Diagnostic::error(span, message))
    }

    #[cold]
    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        if !self.has_given_up {
            self.context.diagnostics.push(diagnostic);
        }
        self.has_given_up |= self.context.diagnostics.is_full();
        Reported(())
    }

    /// Reports an error after which nothing more is read.
    #[cold]
    pub fn give_up(&mut self, span: Span, message: String) -> Reported {
        let reported = self.error(span, message);
        self.has_given_up = true;
        reported
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// `what` is the subject of the complaint.
    pub fn require(&mut self, feature: Feature, span: Span, what: &str) -> Checked<()> {
        ensure!(self, self.language.has(feature), span, "{what} {}", self.language.explain(feature));
        Ok(())
    }

    /// Complains of a name that is not `what` it should be, unless its declaration has had an error already.
    #[cold]
    pub fn undeclared(&mut self, what: &str, name: Name, span: Span) -> Reported {
        let text = self.text(name);
        let message = match (self.scopes.get(name), self.language.missing_for(text)) {
            (Some(Symbol::Excused), _) => return Reported(()),
            (Some(_), _) => format!("`{text}` is not {what}"),
            (None, Some(feature)) => format!("`{text}` {}", self.language.explain(feature)),
            (None, None) => format!("`{text}` is not declared"),
        };
        self.error(span, message)
    }
}
