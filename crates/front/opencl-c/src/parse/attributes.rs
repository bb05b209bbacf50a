//! Attributes and pragmas. Those that mean nothing to us are passed over, as clang passes over those it lacks.

use cruller_ir::{Inline, Unroll};
use cruller_syntax::{Kind, Span, Token, literal};

use super::scope::{Binding, Keyword, Specifier};
use super::{Parser, Result};
use crate::limits;
use crate::tree::FunctionAttributes;
use crate::types::{Arithmetic, Qualified, Type};

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub packed: bool,
    pub align: Option<u32>,
    pub vector: Option<VectorSize>,
    pub unroll: Option<Unroll>,
    pub function: FunctionAttributes,
}

#[derive(Clone, Copy)]
pub enum VectorSize {
    Components(u32),
    Bytes(u32),
}

/// What the pragmas so far have asked for.
#[derive(Default)]
pub struct Pragmas {
    /// How many have been obeyed.
    done: usize,
    pub no_contraction: bool,
    /// The most that a member is aligned to.
    pub pack: Option<u32>,
    saved_packs: Vec<Option<u32>>,
    /// For the next loop.
    pub unroll: Option<Unroll>,
}

impl Parser<'_> {
    /// attributes = ("__attribute__" "((" attribute ("," attribute)* "))" | "_Alignas" "(" (type-name | expr) ")")*
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        loop {
            match self.binding_ahead(0) {
                Binding::Keyword(Keyword::Specifier(Specifier::Attribute)) => {
                    self.next();
                    self.expect(Kind::LeftParen)?;
                    self.parenthesized(|this| {
                        while this.eat(Kind::Comma) || this.attribute(attributes)? {}
                        Ok(())
                    })?;
                    self.expect(Kind::RightParen)?;
                }
                Binding::Keyword(Keyword::Specifier(Specifier::Alignas)) => {
                    self.next();
                    attributes.align = attributes.align.max(Some(self.parenthesized(Self::alignment)?));
                }
                _ => return Ok(()),
            }
        }
    }

    /// Takes one attribute, if the cursor is on one.
    fn attribute(&mut self, attributes: &mut Attributes) -> Result<bool> {
        if !self.at(Kind::Identifier) {
            return Ok(false);
        }
        let (name, has_arguments) = (self.next(), self.at(Kind::LeftParen));
        let function = &mut attributes.function;
        match self.spelling(name).trim_matches('_') {
            "packed" => attributes.packed = true,
            "aligned" => {
                // With no argument, the alignment of the largest type, long16.
                let align = if has_arguments { self.parenthesized(Self::alignment)? } else { 128 };
                attributes.align = attributes.align.max(Some(align));
            }
            "ext_vector_type" => attributes.vector = Some(VectorSize::Components(self.parenthesized(Self::count)?)),
            "vector_size" => attributes.vector = Some(VectorSize::Bytes(self.parenthesized(Self::count)?)),
            "opencl_unroll_hint" if has_arguments => {
                attributes.unroll = Some(unroll_by(self.parenthesized(Self::count)?));
            }
            "opencl_unroll_hint" => attributes.unroll = Some(Unroll::Always),
            "overloadable" => function.overloadable = true,
            "always_inline" => function.inline = Inline::Always,
            "noinline" => function.inline = Inline::Never,
            "reqd_work_group_size" => function.group_size = Some(self.parenthesized(Self::group_size)?),
            "work_group_size_hint" => function.group_size_hint = Some(self.parenthesized(Self::group_size)?),
            "vec_type_hint" => function.type_hint = Some(self.parenthesized(Self::type_name)?.ty),
            _ if has_arguments => self.skip_brackets(),
            _ => {}
        }
        Ok(true)
    }

    fn count(&mut self) -> Result<u32> {
        let (value, span) = self.integer_constant()?;
        u32::try_from(value)
            .ok()
            .filter(|&count| count > 0)
            .map_or_else(|| self.fail(span, "expected a positive `int`"), Ok)
    }

    fn group_size(&mut self) -> Result<[u32; 3]> {
        let mut size = [self.count()?; 3];
        for extent in &mut size[1..] {
            self.expect(Kind::Comma)?;
            *extent = self.count()?;
        }
        Ok(size)
    }

    fn alignment(&mut self) -> Result<u32> {
        let start = self.peek().span();
        if self.starts_type(0) {
            let ty = self.type_name()?;
            return Ok(self.layout(ty, self.since(start))?.align);
        }
        let align = self.count()?;
        if !align.is_power_of_two() || align > limits::ALIGNMENT {
            return self.fail(self.since(start), format!("an alignment is a power of two up to {}", limits::ALIGNMENT));
        }
        Ok(align)
    }

    /// Makes `ty` a vector, if an attribute asks for that.
    pub(super) fn vectorized(&mut self, ty: Qualified, attributes: &Attributes, span: Span) -> Result<Qualified> {
        let Some(size) = attributes.vector else { return Ok(ty) };
        let Type::Number(scalar, 1) = ty.ty else { return self.fail(span, "a vector's components must be numbers") };
        let width = match size {
            VectorSize::Components(count) => count.into(),
            VectorSize::Bytes(bytes) => u64::from(bytes) / scalar.size(),
        };
        if !matches!(width, 1..=4 | 8 | 16) || ty.ty == Type::BOOL {
            return self.fail(span, "a vector has 2, 3, 4, 8 or 16 components, and they are not `bool`");
        }
        Ok(Qualified { ty: Type::Number(scalar, width as u8), ..ty })
    }

    /// Obeys the pragmas that come before the cursor.
    #[inline]
    pub(super) fn obey_pragmas(&mut self) {
        while let Some(pragma) = self.directives.get(self.pragmas.done).filter(|pragma| pragma.position <= self.cursor)
        {
            self.pragmas.done += 1;
            self.pragma(&pragma.tokens);
        }
    }

    fn pragma(&mut self, tokens: &[Token]) {
        let words = tokens.iter().filter(|token| matches!(token.kind, Kind::Identifier | Kind::Number));
        let words: Vec<_> = words.map(|token| &self.context.names[token.name]).collect();
        let number = |word: &str| literal::integer(word).value.and_then(|value| u32::try_from(value).ok());
        let pragmas = &mut self.pragmas;
        match words[..] {
            ["OPENCL" | "STDC", "FP_CONTRACT", state] | ["clang", "fp", "contract", state] => {
                pragmas.no_contraction = state.eq_ignore_ascii_case("off");
            }
            ["nounroll"] | ["clang", "loop", "unroll", "disable"] => pragmas.unroll = Some(Unroll::Never),
            ["unroll", count] | ["clang", "loop", "unroll_count", count] => {
                pragmas.unroll = Some(number(count).map_or(Unroll::Always, unroll_by));
            }
            ["unroll", ..] | ["clang", "loop", "unroll", _] => pragmas.unroll = Some(Unroll::Always),
            ["pack"] => pragmas.pack = None,
            ["pack", ref arguments @ ..] => {
                for &argument in arguments {
                    match argument {
                        "push" => pragmas.saved_packs.push(pragmas.pack),
                        "pop" => pragmas.pack = pragmas.saved_packs.pop().flatten(),
                        _ => {
                            let bytes = number(argument).map(|bytes| Some(bytes).filter(|n| n.is_power_of_two()));
                            pragmas.pack = bytes.unwrap_or(pragmas.pack);
                        }
                    }
                }
            }
            _ => {}
        }
    }
}

/// The optimiser chooses its own factor for partial unrolling.
fn unroll_by(count: u32) -> Unroll {
    if count <= 1 { Unroll::Never } else { Unroll::Auto }
}
