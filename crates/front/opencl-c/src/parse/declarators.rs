//! Declarators: the stars, brackets and parameter lists that derive a declared name's type from its specifiers.

use cruller_syntax::{Kind, Span, Token};
use smallvec::SmallVec;

use super::attributes::Attributes;
use super::scope::{Binding, Keyword, Specifier, Storage};
use super::specifiers::Specifiers;
use super::{Parser, Result};
use crate::tree::{Parameter, Variable};
use crate::types::{Array, Modifiers, Qualified, Qualifiers, Space, Type};
use crate::{Version, limits};

pub struct Declarator {
    pub name: Option<Token>,
    pub span: Span,
    /// For a function, the type of its result.
    pub ty: Qualified,
    pub signature: Option<Signature>,
    /// With those of the specifiers.
    pub attributes: Attributes,
}

pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
}

enum Derivation {
    Pointer(Qualifiers),
    Array(Option<u64>),
    Function(Signature),
}

/// From the name outwards.
type Derivations = SmallVec<[Derivation; 2]>;

impl Parser<'_> {
    /// type-name = specifiers declarator, with no name in it
    pub(crate) fn type_name(&mut self) -> Result<Qualified> {
        let specifiers = self.specifiers()?;
        match self.declarator(&specifiers)? {
            Declarator { name: Some(name), .. } => self.fail(name.span(), "expected a type with no name after it"),
            Declarator { signature: Some(_), span, .. } => self.fail(span, "OpenCL C has no function types"),
            declarator => Ok(declarator.ty),
        }
    }

    /// The name of a declarator that must have one, and must not declare a function.
    pub(super) fn declared_object(&mut self, declarator: &Declarator) -> Result<Token> {
        match declarator.name {
            Some(name) if declarator.signature.is_some() => self.fail(name.span(), "this cannot be a function"),
            Some(name) => Ok(name),
            None => self.expected("a name"),
        }
    }

    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator> {
        let start = self.peek().span();
        let (mut derivations, mut attributes) = (Derivations::new(), specifiers.attributes);
        let name = self.derivations(&mut derivations, &mut attributes)?;
        let span = name.map_or(start, Token::span);
        let mut ty = self.vectorized(specifiers.ty, &attributes, span)?;
        let mut signature = None;
        while let Some(derivation) = derivations.pop() {
            match derivation {
                _ if signature.is_some() => return self.fail(span, "OpenCL C has no function pointers"),
                Derivation::Pointer(qualifiers) => ty = Qualified { ty: self.declared_pointer(ty, span)?, qualifiers },
                Derivation::Array(length) => ty = self.array_of(ty, length, span)?,
                Derivation::Function(parsed) => signature = Some(parsed),
            }
        }
        // A chain of typedefs nests with no brackets.
        if self.program.types.levels(ty.ty).nth(limits::NESTING as usize + 1).is_some() {
            return self.too_deep();
        }
        Ok(Declarator { name, span, ty, signature, attributes })
    }

    /// declarator = ("*" qualifier*)* (name | "(" declarator ")")? ("[" expr? "]" | "(" parameters ")")* attributes
    fn derivations(&mut self, derivations: &mut Derivations, attributes: &mut Attributes) -> Result<Option<Token>> {
        self.attributes(attributes)?;
        if self.eat(Kind::Star) {
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers, attributes)? {}
            let name = self.nested(|this| this.derivations(derivations, attributes))?;
            derivations.push(Derivation::Pointer(qualifiers));
            return Ok(name);
        }
        let groups = self.at(Kind::LeftParen) && self.peek_ahead(1).kind != Kind::RightParen && !self.starts_type(1);
        let name = if groups {
            self.parenthesized(|this| this.derivations(derivations, attributes))?
        } else {
            self.eat_name()
        };
        loop {
            if derivations.len() > limits::NESTING as usize {
                return self.too_deep();
            } else if self.eat(Kind::LeftBracket) {
                derivations.push(Derivation::Array(self.array_length()?));
            } else if self.at(Kind::LeftParen) {
                derivations.push(Derivation::Function(self.scoped(|this| this.parenthesized(Self::parameters))?));
            } else {
                self.attributes(attributes)?;
                return Ok(name);
            }
        }
    }

    fn array_length(&mut self) -> Result<Option<u64>> {
        // A parameter may say `[static const 4]`; neither word changes what a valid program does.
        while self.eat_keyword(Keyword::Specifier(Specifier::Storage(Storage::Static)))
            || self.qualifier(&mut Qualifiers::default(), &mut Attributes::default())?
        {}
        if self.eat(Kind::RightBracket) {
            return Ok(None);
        }
        let length = self.nested(Self::assignment)?;
        let span = self.program[length].span;
        self.expect(Kind::RightBracket)?;
        match self.program.integer(length).map(u64::try_from) {
            Some(Ok(length)) => Ok(Some(length)),
            Some(Err(_)) => self.fail(span, "an array's length cannot be negative"),
            None => self.fail(span, "an array's length must be an integer constant"),
        }
    }

    pub(crate) fn array_of(&mut self, element: Qualified, length: Option<u64>, span: Span) -> Result<Qualified> {
        if matches!(element.ty, Type::Image(..) | Type::Sampler) {
            return self.fail(span, format!("there are no arrays of `{}`", self.spell(element.ty)));
        }
        let element_layout = self.layout(element, span)?;
        if element_layout.size.saturating_mul(length.unwrap_or(0)) > limits::TYPE_BYTES {
            return self.too_large(span);
        }
        let ty = self.program.types.array(Array { element: element.ty, element_layout, length });
        Ok(Qualified { ty, ..element })
    }

    pub(super) fn too_large<T>(&mut self, span: Span) -> Result<T> {
        self.fail(span, format!("this type is over the limit of {} bytes", limits::TYPE_BYTES))
    }

    /// The address space that a pointer points into when its declaration does not say.
    pub(crate) fn default_space(&self) -> Space {
        if self.options.version >= Version::V2_0 && !self.in_library { Space::Generic } else { Space::Private }
    }

    fn declared_pointer(&mut self, pointee: Qualified, span: Span) -> Result<Type> {
        if matches!(pointee.ty, Type::Image(..) | Type::Sampler) {
            return self.fail(span, format!("there are no pointers to `{}`", self.spell(pointee.ty)));
        }
        let space = pointee.qualifiers.space.unwrap_or(self.default_space());
        Ok(self.program.types.pointer_to(pointee.in_space(space)))
    }

    /// parameters = "void" | (specifiers declarator ("," specifiers declarator)* ("," "...")?)?
    fn parameters(&mut self) -> Result<Signature> {
        let mut signature = Signature { parameters: Vec::new(), variadic: false };
        if self.peek_ahead(1).kind == Kind::RightParen {
            self.eat_keyword(Keyword::Specifier(Specifier::Type(Type::Void)));
        }
        if self.at(Kind::RightParen) {
            return Ok(signature);
        }
        loop {
            signature.variadic = self.eat(Kind::Ellipsis);
            if !signature.variadic {
                signature.parameters.push(self.parameter()?);
            }
            if signature.variadic || !self.eat(Kind::Comma) {
                return Ok(signature);
            }
        }
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let specifiers = self.specifiers()?;
        let Declarator { name, span, mut ty, signature, .. } = self.declarator(&specifiers)?;
        let alias = specifiers.alias.map(|alias| (alias, specifiers.ty.ty));
        match ty.ty {
            _ if signature.is_some() => return self.fail(span, "OpenCL C has no function pointers"),
            Type::Void => return self.fail(span, "a parameter cannot have type `void`"),
            Type::Array(array) => {
                ty.qualifiers.modifiers -= Modifiers::RESTRICT;
                let element = Qualified { ty: self.program.types.arrays[array].element, ..ty };
                ty = self.declared_pointer(element, span)?.into();
            }
            // Images are in global memory, and some programs say so.
            Type::Image(..) => {}
            _ if ty.space() != Space::Private => return self.fail(span, "a parameter cannot have an address space"),
            _ => {}
        }
        let variable = Variable::new(name.map(|name| name.name).unwrap_or_default(), span, ty.in_space(Space::Private));
        let variable = self.program.variables.push(variable);
        if let Some(name) = name {
            self.declare(name, Binding::Variable(variable))?;
        }
        Ok(Parameter { variable, alias })
    }
}
