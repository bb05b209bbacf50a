//! The qualifiers in front of a declaration: how they are spelled, ordered and combined.

use cruller_ir::Type;
use cruller_ir::shader::{Keyword, KeywordSet, Opaque};
use cruller_ir::shader::{Mode, Qualifier, QualifierKind};
use cruller_syntax::{Kind, Span};

use super::Parser;
use crate::check::{Checked, Specifiers, rivals};
use crate::language::feature::{ENHANCED_LAYOUTS, FREE_QUALIFIER_ORDER, VULKAN};
use crate::language::keyword::Word;

/// The order that qualifiers keep before GLSL 4.20. A `layout` may stand anywhere before the auxiliary ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Precise,
    Invariant,
    Interpolation,
    Auxiliary,
    Const,
    Storage,
    Precision,
}

impl Rank {
    fn of(word: Word) -> Option<Self> {
        use Qualifier::{Centroid, Flat, Invariant, NoPerspective, Patch, Precise, Sample, Smooth};
        Some(match word {
            Word::Qualifier(Precise) => Self::Precise,
            Word::Qualifier(Invariant) => Self::Invariant,
            Word::Qualifier(Smooth | Flat | NoPerspective) => Self::Interpolation,
            Word::Qualifier(Centroid | Sample | Patch) => Self::Auxiliary,
            Word::Const => Self::Const,
            Word::Storage(_) => Self::Storage,
            Word::Qualifier(word) if word.kind() == QualifierKind::Precision => Self::Precision,
            _ => return None,
        })
    }
}

impl Parser<'_> {
    /// `qualifiers = (word | "layout" "(" ... ")" | "subroutine" ("(" name ("," name)* ")")?)*`
    pub(super) fn specifiers(&mut self) -> Checked<Specifiers> {
        let mut specifiers = Specifiers { span: self.span(), ..Specifiers::default() };
        let (mut ranks, mut has_layout) = (0u8, false);
        while let Some(
            word @ (Word::Const
            | Word::Storage(_)
            | Word::Qualifier(_)
            | Word::Layout
            | Word::Subroutine
            | Word::NonUniform),
        ) = self.word()
        {
            let token = self.advance();
            let (checker, span) = (&mut self.checker, token.span());
            let rank = Rank::of(word);
            let (repeats, is_late) = match rank {
                Some(rank) => (ranks >> rank as u8 & 1 != 0, ranks >> rank as u8 > 1),
                None if word == Word::Layout => (false, has_layout || ranks >> Rank::Auxiliary as u8 != 0),
                None => (word == Word::Subroutine && specifiers.subroutine.is_some(), false),
            };
            ensure!(
                checker,
                !repeats,
                span,
                "`{}` repeats or contradicts an earlier qualifier",
                checker.text(token.name)
            );
            if is_late {
                checker.require(FREE_QUALIFIER_ORDER, span, "a qualifier in this position")?;
            }
            ranks |= rank.map_or(0, |rank| 1 << rank as u8);
            has_layout |= word == Word::Layout;
            match word {
                Word::Const => specifiers.is_const = true,
                Word::NonUniform => specifiers.is_nonuniform = true,
                Word::Storage(storage) => specifiers.storage = Some(storage),
                Word::Qualifier(qualifier) => specifiers.qualifiers.insert(qualifier),
                Word::Layout => self.layout(&mut specifiers)?,
                _ => specifiers.subroutine = Some(self.subroutine_types()?),
            }
            specifiers.span = self.span_from(specifiers.span);
        }
        Ok(specifiers)
    }

    fn subroutine_types(&mut self) -> Checked<Vec<u8>> {
        let mut types = Vec::new();
        if self.eat(Kind::LeftParen) {
            self.separated(|parser| {
                let Some(Type::Opaque(Opaque::Subroutine(index))) = parser.named_type() else {
                    return Err(parser.unexpected("a subroutine type"));
                };
                parser.advance();
                types.push(index);
                Ok(())
            })?;
            self.expect(Kind::RightParen)?;
        }
        Ok(types)
    }

    /// `"(" name ("=" conditional)? ("," ...)* ")"`
    fn layout(&mut self, specifiers: &mut Specifiers) -> Checked<()> {
        self.expect(Kind::LeftParen)?;
        self.separated(|parser| parser.layout_item(specifiers))?;
        self.expect(Kind::RightParen)
    }

    fn layout_item(&mut self, specifiers: &mut Specifiers) -> Checked<()> {
        use QualifierKind::{Format, Layout, NumberedLayout};
        if self.kind() != Kind::Identifier {
            return Err(self.unexpected("a layout qualifier"));
        }
        let token = self.advance();
        let value = self.eat(Kind::Equal).then(|| self.layout_value()).transpose()?;
        let span = self.span_from(token.span());
        let text = self.checker.text(token.name);
        let text = if self.checker.language.is_es() { text.into() } else { text.to_ascii_lowercase() };
        let is_layout = |word: &Qualifier| matches!(word.kind(), Layout | NumberedLayout | Format);
        if let Some(word) = Qualifier::from_name(&text).filter(is_layout) {
            let is_repeated = specifiers.qualifiers.has(word) && word.kind() == NumberedLayout;
            let has_format = word.kind() == Format && specifiers.qualifiers.of_kind(Format).is_some();
            ensure!(self.checker, !has_format, span, "an image has only one format");
            if is_repeated && !self.checker.language.has(FREE_QUALIFIER_ORDER) {
                self.checker.require(ENHANCED_LAYOUTS, span, "repeating a layout qualifier")?;
            }
            rivals(word).iter().for_each(|&rival| specifiers.qualifiers.remove(rival));
            return self.add_layout(&mut specifiers.qualifiers, (word, value), word.kind() == NumberedLayout, span);
        }
        let mode = Mode::from_name(&text)
            .filter(|mode| !matches!(mode, Mode::OutputPoints | Mode::InvariantAll | Mode::SplitTessellation));
        let Some(mode) = mode else { bail!(self.checker, span, "there is no layout qualifier `{text}`") };
        let is_repeated =
            specifiers.modes.has(mode) && mode < Mode::Quads && !self.checker.language.has(FREE_QUALIFIER_ORDER);
        if is_repeated {
            self.checker.require(ENHANCED_LAYOUTS, span, "repeating a layout qualifier")?;
        }
        self.add_layout(&mut specifiers.modes, (mode, value), mode.is_numbered(), span)
    }

    fn add_layout<K: Keyword + std::fmt::Display>(
        &mut self,
        set: &mut KeywordSet<K>,
        (word, value): (K, Option<u32>),
        is_numbered: bool,
        span: Span,
    ) -> Checked<()> {
        let takes = if is_numbered { "needs a value" } else { "takes no value" };
        ensure!(self.checker, is_numbered == value.is_some(), span, "`{word}` {takes}");
        set.extend([(word, value)]);
        Ok(())
    }

    fn layout_value(&mut self) -> Checked<u32> {
        let (start, first) = (self.span(), self.position);
        let value = self.conditional()?;
        let is_literal = self.position == first + 1 && self.tokens[first].kind == Kind::Number;
        let span = self.span_from(start);
        if !is_literal && !self.checker.language.has(VULKAN) {
            self.checker.require(ENHANCED_LAYOUTS, span, "an expression in a layout qualifier")?;
        }
        let value = self.checker.constant_integer(value, "a layout qualifier's value")?;
        ensure!(self.checker, (0..=i32::MAX.into()).contains(&value), span, "a layout qualifier cannot be {value}");
        Ok(value as u32)
    }
}
