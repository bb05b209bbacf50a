//! Declaration specifiers: the words before a declarator that give its base type and storage.

use cruller_syntax::{Kind, Name, Span};

use super::attributes::Attributes;
use super::scope::{Binding, Keyword, Specifier, Storage};
use super::{Parser, Result};
use crate::types::{Access, Arithmetic, Qualified, Qualifiers, Scalar, Type};

#[derive(Clone, Copy)]
pub struct Specifiers {
    pub ty: Qualified,
    /// The typedef name or `enum` tag by which the type was given.
    pub alias: Option<Name>,
    /// `__auto_type`: the initialiser gives the type.
    pub inferred: bool,
    pub storage: Option<Storage>,
    pub inline: bool,
    pub kernel: bool,
    pub attributes: Attributes,
}

/// The words of a type such as `unsigned long int`, in any order.
#[derive(Default)]
struct Words {
    base: Option<Type>,
    short: bool,
    long: bool,
    signed: Option<bool>,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.base.is_none() && !self.short && !self.long && self.signed.is_none()
    }

    fn combine(&self) -> Option<Type> {
        let scalar = match (self.base.unwrap_or(Type::INT), self.short, self.long) {
            (base, false, false) if self.signed.is_none() => return Some(base),
            (Type::CHAR, false, false) => Scalar::Char,
            (Type::INT, false, false) => Scalar::Int,
            (Type::INT, true, false) => Scalar::Short,
            (Type::INT, false, true) => Scalar::Long,
            _ => return None,
        };
        Some(Type::Number(scalar.integer(self.signed != Some(false)), 1))
    }
}

impl Parser<'_> {
    /// Whether the token `ahead` of the cursor starts a declaration or a type name.
    #[inline]
    pub(crate) fn starts_type(&mut self, ahead: usize) -> bool {
        matches!(self.binding_ahead(ahead), Binding::Typedef(_) | Binding::Keyword(Keyword::Specifier(_)))
    }

    /// Whether the cursor is on two names in a row, of which the first is undeclared and so meant for a type.
    pub(super) fn at_unknown_type(&mut self) -> bool {
        self.at(Kind::Identifier)
            && self.peek_ahead(1).kind == Kind::Identifier
            && matches!(self.binding_ahead(0), Binding::Unbound | Binding::Poisoned)
    }

    /// specifiers = (storage-class | qualifier | type-specifier | "inline" | "kernel" | attributes)+
    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let start = self.peek().span();
        let mut found = Specifiers {
            ty: Type::INT.into(),
            alias: None,
            inferred: false,
            storage: None,
            inline: false,
            kernel: false,
            attributes: Attributes::default(),
        };
        let (mut words, mut qualifiers) = (Words::default(), Qualifiers::default());
        let (mut access, mut atomic) = (None, false);
        loop {
            let token = self.peek();
            let base = match self.binding_ahead(0) {
                Binding::Typedef(ty) if words.is_empty() => {
                    found.alias = Some(self.next().name);
                    ty
                }
                Binding::Keyword(Keyword::Specifier(specifier)) => {
                    if self.qualifier(&mut qualifiers, &mut found.attributes)? {
                        continue;
                    }
                    self.next();
                    match specifier {
                        Specifier::Type(ty) => ty.into(),
                        Specifier::Struct | Specifier::Union => {
                            self.record(token, specifier == Specifier::Union)?.into()
                        }
                        Specifier::Enum => self.enumeration(&mut found.alias)?.into(),
                        Specifier::Typeof => self.parenthesized(Self::type_or_expression)?,
                        Specifier::Atomic if self.at(Kind::LeftParen) => {
                            atomic = true;
                            self.parenthesized(Self::type_name)?
                        }
                        Specifier::AutoType => {
                            found.inferred = true;
                            Type::INT.into()
                        }
                        _ => {
                            match specifier {
                                Specifier::Storage(_) if found.storage.is_some() => {
                                    return self.fail(token.span(), "a declaration has only one storage class");
                                }
                                Specifier::Storage(storage) => found.storage = Some(storage),
                                Specifier::Access(given) if access.is_some_and(|earlier| earlier != given) => {
                                    return self.fail(token.span(), "an image has only one access qualifier");
                                }
                                Specifier::Access(given) => access = Some(given),
                                Specifier::Inline => found.inline = true,
                                Specifier::Kernel => found.kernel = true,
                                Specifier::Atomic => atomic = true,
                                Specifier::Short => words.short = true,
                                Specifier::Long => words.long = true,
                                Specifier::Signed(signed) => words.signed = Some(signed),
                                _ => {}
                            }
                            continue;
                        }
                    }
                }
                _ if words.is_empty() && self.at_unknown_type() => {
                    self.error(token.span(), format!("unknown type name `{}`", self.spelling(token)));
                    self.next();
                    self.names.declare(token.name, Binding::Typedef(Type::INT.into()));
                    Type::INT.into()
                }
                _ => break,
            };
            if words.base.replace(base.ty).is_some() {
                return self.fail(token.span(), "a declaration has only one type; is a `;` missing?");
            }
            self.add_qualifiers(&mut qualifiers, base.qualifiers, token.span())?;
        }

        // `const x = 1;` is C89, which clang takes with a warning.
        if words.is_empty() && (self.peek().span() == start || found.kernel) {
            return self.expected("a type");
        } else if words.is_empty() {
            self.warn(self.peek().span(), "the type is missing, so it is `int`");
        }
        let span = self.since(start);
        let Some(ty) = words.combine() else { return self.fail(span, "these words do not make a type") };
        found.ty = Qualified { ty: self.specialize(ty, access, atomic, span)?, qualifiers };
        Ok(found)
    }

    /// Applies an access qualifier or `_Atomic`.
    fn specialize(&mut self, ty: Type, access: Option<Access>, atomic: bool, span: Span) -> Result<Type> {
        match (ty, access, atomic) {
            (_, None, false) => Ok(ty),
            (Type::Image(kind, _), Some(access), false) => Ok(Type::Image(kind, access)),
            (Type::Number(scalar, 1) | Type::Atomic(scalar), None, true) => Ok(Type::Atomic(scalar)),
            (_, _, true) => self.fail(span, format!("`{}` cannot be atomic", self.spell(ty))),
            _ => self.fail(span, "only an image can have an access qualifier"),
        }
    }

    /// Takes one qualifier or attribute list, if the cursor is on one.
    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers, attributes: &mut Attributes) -> Result<bool> {
        let Binding::Keyword(Keyword::Specifier(specifier)) = self.binding_ahead(0) else { return Ok(false) };
        match specifier {
            Specifier::Modifier(modifier) => {
                self.next();
                qualifiers.modifiers |= modifier;
            }
            Specifier::Space(space) => {
                let span = self.next().span();
                self.add_qualifiers(qualifiers, Qualifiers { space: Some(space), ..Qualifiers::default() }, span)?;
            }
            Specifier::Attribute | Specifier::Alignas => self.attributes(attributes)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_qualifiers(&mut self, qualifiers: &mut Qualifiers, more: Qualifiers, span: Span) -> Result<()> {
        if let (Some(first), Some(second)) = (qualifiers.space, more.space)
            && first != second
        {
            return self.fail(span, format!("this type cannot be both `{first}` and `{second}`"));
        }
        qualifiers.modifiers |= more.modifiers;
        qualifiers.space = qualifiers.space.or(more.space);
        qualifiers.align = qualifiers.align.or(more.align);
        Ok(())
    }

    /// The operand of `typeof`. The address space belongs to the object and not to its type, so it is dropped.
    fn type_or_expression(&mut self) -> Result<Qualified> {
        if self.starts_type(0) {
            return self.type_name();
        }
        let expression = self.expression()?;
        let Qualified { ty, qualifiers } = self.program[expression].ty;
        Ok(Qualified { ty, qualifiers: Qualifiers { space: None, ..qualifiers } })
    }
}
