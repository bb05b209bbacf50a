//! Structs, unions and enumerations.

use cruller_syntax::{Diagnostic, Kind, Name, Span, Token};
use rustc_hash::FxHashSet;

use super::attributes::Attributes;
use super::scope::{Binding, Keyword, Tag};
use super::{Parser, Result};
use crate::limits;
use crate::types::{Arithmetic, Field, Layout, Qualified, Record, RecordId, Scalar, Type};

/// A member that has yet to be given its place.
struct Member {
    name: Option<Name>,
    ty: Qualified,
    layout: Layout,
    attributes: Attributes,
}

impl Parser<'_> {
    /// record = ("struct" | "union") attributes (tag | tag? "{" member* "}" attributes)
    pub(super) fn record(&mut self, keyword: Token, is_union: bool) -> Result<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.eat_name();
        if tag.is_none() && !self.at(Kind::LeftBrace) {
            return self.expected("a tag or `{`");
        }
        let record = self.tagged_record(tag, keyword.span(), is_union)?;
        if self.at(Kind::LeftBrace) {
            self.obey_pragmas();
            let pack = self.pragmas.pack;
            let members = self.nested(Self::members)?;
            self.attributes(&mut attributes)?;
            self.lay_out(record, &members, &attributes, pack, tag.unwrap_or(keyword).span())?;
        }
        Ok(Type::Record(record))
    }

    /// Finds or declares the record that `tag` names.
    fn tagged_record(&mut self, tag: Option<Token>, keyword: Span, is_union: bool) -> Result<RecordId> {
        let declares = self.at(Kind::LeftBrace) || self.at(Kind::Semicolon);
        let earlier =
            tag.and_then(|tag| if declares { self.tags.get_here(tag.name) } else { Some(self.tags.get(tag.name)) });
        let span = tag.map_or(keyword, Token::span);
        match earlier.unwrap_or_default() {
            Tag::Record(record) if self.program.types.records[record].is_union == is_union => Ok(record),
            Tag::Unbound => {
                let name = tag.map(|tag| tag.name);
                let record = Record { is_union, name, has_tag: name.is_some(), span, fields: vec![], layout: None };
                let record = self.program.types.records.push(record);
                if let Some(name) = name {
                    self.tags.declare(name, Tag::Record(record));
                }
                Ok(record)
            }
            _ => self.fail(span, "this tag already names another kind of type"),
        }
    }

    /// member = specifiers (declarator ("," declarator)*)? ";"
    fn members(&mut self) -> Result<Vec<Member>> {
        let (mut members, mut names) = (Vec::new(), FxHashSet::default());
        self.expect(Kind::LeftBrace)?;
        while !self.eat(Kind::RightBrace) {
            if self.eat(Kind::Semicolon) || self.eat_keyword(Keyword::Extension) {
                continue;
            }
            if self.eat_keyword(Keyword::StaticAssert) {
                self.static_assertion()?;
                continue;
            }
            let specifiers = self.specifiers()?;
            if let Type::Record(inner) = specifiers.ty.ty
                && self.at(Kind::Semicolon)
                && let Record { name: None, layout: Some(layout), .. } = self.program.types.records[inner]
            {
                members.push(Member { name: None, ty: specifiers.ty, layout, attributes: specifiers.attributes });
            }
            while !self.at(Kind::Semicolon) {
                let declarator = self.declarator(&specifiers)?;
                if self.at(Kind::Colon) {
                    return self.fail(self.peek().span(), "OpenCL C has no bit-fields");
                }
                let (name, ty) = (self.declared_object(&declarator)?, declarator.ty);
                if !names.insert(name.name) {
                    return self
                        .fail(name.span(), format!("there is already a member called `{}`", self.spelling(name)));
                }
                let layout = self.member_layout(ty, name.span())?;
                members.push(Member { name: Some(name.name), ty, layout, attributes: declarator.attributes });
                if !self.eat(Kind::Comma) {
                    break;
                }
            }
            // clang lets the last `;` go.
            if !self.at(Kind::RightBrace) {
                self.expect(Kind::Semicolon)?;
            }
        }
        Ok(members)
    }

    fn member_layout(&mut self, ty: Qualified, span: Span) -> Result<Layout> {
        let types = &self.program.types;
        match (ty.ty, types.innermost(ty.ty)) {
            _ if ty.qualifiers.space.is_some() => self.fail(span, "a member cannot have an address space"),
            (_, Type::Image(..) | Type::Sampler | Type::Event) => {
                self.fail(span, format!("a member cannot have type `{}`", self.spell(ty.ty)))
            }
            (Type::Array(array), _) if types.arrays[array].length.is_none() => {
                Ok(Layout { size: 0, ..types.arrays[array].element_layout })
            }
            _ => self.layout(ty, span),
        }
    }

    fn lay_out(
        &mut self,
        id: RecordId,
        members: &[Member],
        attributes: &Attributes,
        pack: Option<u32>,
        span: Span,
    ) -> Result<()> {
        let record = &mut self.program.types.records[id];
        if record.layout.is_some() {
            let earlier = record.span;
            let message = format!("`{}` is defined twice", self.spell(Type::Record(id)));
            return self.reject(Diagnostic::error(span, message).with_note(earlier, "the first definition"));
        }
        let mut whole = Layout { size: 0, align: attributes.align.unwrap_or(1) };
        for member in members {
            let natural = if attributes.packed || member.attributes.packed { 1 } else { member.layout.align };
            let align = natural.max(member.attributes.align.unwrap_or(1)).min(pack.unwrap_or(u32::MAX));
            let offset = if record.is_union { 0 } else { whole.size.next_multiple_of(align.into()) };
            record.fields.push(Field { name: member.name, ty: member.ty, offset });
            whole = Layout { size: whole.size.max(offset + member.layout.size), align: whole.align.max(align) };
            if whole.size > limits::TYPE_BYTES {
                return self.too_large(span);
            }
        }
        record.span = span;
        record.layout = Some(Layout { size: whole.size.next_multiple_of(whole.align.into()), ..whole });
        Ok(())
    }

    /// enumeration = "enum" attributes (tag | tag? base? "{" name ("=" expr)? ("," name ("=" expr)?)* ","? "}" attributes)
    pub(super) fn enumeration(&mut self, alias: &mut Option<Name>) -> Result<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.eat_name();
        *alias = tag.map(|tag| self.context.names.intern(&format!("enum {}", self.spelling(tag))));
        let base = self.enumeration_base()?;
        if let Some(tag) = tag.filter(|_| !self.at(Kind::LeftBrace)) {
            return match self.tags.get(tag.name) {
                Tag::Enum(scalar) => Ok(Type::Number(scalar, 1)),
                Tag::Unbound => Ok(Type::UINT),
                Tag::Record(_) => self.fail(tag.span(), "this tag already names another kind of type"),
            };
        }

        self.expect(Kind::LeftBrace)?;
        let (mut value, mut least, mut most) = (0, 0, 0);
        while !self.at(Kind::RightBrace) {
            let name = self.expect_name()?;
            self.attributes(&mut Attributes::default())?;
            if self.eat(Kind::Equal) {
                value = self.integer_constant()?.0;
            }
            let scalar = base.unwrap_or(narrowest(&[Scalar::Int, Scalar::Uint, Scalar::Long], value, value));
            if base.is_some() && !holds(scalar, value) {
                return self.fail(name.span(), format!("{value} does not fit this enumeration's type"));
            }
            self.declare(name, Binding::Enumerator(scalar, value as u64))?;
            (least, most, value) = (least.min(value), most.max(value), value + 1);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        self.attributes(&mut attributes)?;

        use Scalar::*;
        let choices = [Uchar, Char, Ushort, Short, Uint, Int, Ulong, Long];
        let scalar = base.unwrap_or(narrowest(&choices[if attributes.packed { 0 } else { 4 }..], least, most));
        if let Some(tag) = tag {
            self.tags.declare(tag.name, Tag::Enum(scalar));
        }
        Ok(Type::Number(scalar, 1))
    }

    /// base = ":" specifiers
    fn enumeration_base(&mut self) -> Result<Option<Scalar>> {
        // In `_Generic`, an expression follows the colon.
        if !(self.at(Kind::Colon) && self.starts_type(1)) {
            return Ok(None);
        }
        let start = self.next().span();
        match self.nested(Self::specifiers)?.ty.ty {
            Type::Number(scalar, 1) if !scalar.is_float() => Ok(Some(scalar)),
            _ => self.fail(self.since(start), "an enumeration's type must be an integer"),
        }
    }
}

fn holds(scalar: Scalar, value: i128) -> bool {
    scalar.value(value as u64) == value
}

/// The first of `choices` that holds both values, or failing that `ulong`.
pub(super) fn narrowest(choices: &[Scalar], least: i128, most: i128) -> Scalar {
    choices.iter().copied().find(|&scalar| holds(scalar, least) && holds(scalar, most)).unwrap_or(Scalar::Ulong)
}
