//! Reads the lines that only a shader has.

use super::{Parsed, Parser, Token, lane_bits};
use crate::shader::{
    Behavior, Formula, Keyword, KeywordSet, Mode, Profile, Qualifier, Qualifiers, Shader, Stage, Subroutine,
    SubroutineType,
};
use crate::{Op, Scalar};

impl Parser<'_> {
    /// What follows the word `shader`.
    pub(super) fn shader(&mut self) -> Parsed<Shader> {
        let stage = self.word_with("a stage", Stage::from_name)?;
        let mut shader = Shader::new(stage, self.number()?, self.word_with("a profile", Profile::from_name)?);
        shader.is_vulkan = self.eat_word("vulkan");
        shader.modes = self.set(Mode::from_name)?;
        while self.eat(Token::Newline) {
            if self.eat_word("extension") {
                shader.extensions.push((self.text()?, self.word_with("a behaviour", Behavior::from_name)?));
            } else if self.eat_word("feedback") {
                shader.feedback_buffers.push(self.qualifiers()?);
            } else if self.eat_word("subroutine_type") {
                let (name, params) = (self.text()?, self.parenthesized(Self::ty)?);
                self.eat(Token::Arrow);
                shader.subroutine_types.push(SubroutineType { name, params, result: self.ty()? });
            } else if self.eat_word("subroutine") {
                let (function, types) = (self.text()?, self.parenthesized(Self::number)?);
                let index = if self.eat_word("index") { Some(self.number()?) } else { None };
                shader.subroutines.push(Subroutine { function, types, index });
            } else if self.eat_word("length") {
                shader.lengths.push(self.formula()?);
            }
        }
        Ok(shader)
    }

    pub(super) fn qualifiers(&mut self) -> Parsed<Qualifiers> {
        self.set(Qualifier::from_name)
    }

    fn set<K: Keyword>(&mut self, read: fn(&str) -> Option<K>) -> Parsed<KeywordSet<K>> {
        let mut set = KeywordSet::default();
        if self.eat_mark('(') {
            set.extend(self.list(')', |parser| {
                let word = parser.word_with("a qualifier", read)?;
                Ok((word, if parser.eat_mark('=') { Some(parser.number()?) } else { None }))
            })?);
        }
        Ok(set)
    }

    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect('(')?;
        self.list(')', item)
    }

    fn formula(&mut self) -> Parsed<Formula> {
        if self.eat_word("constant") {
            return self.number().map(Formula::Constant);
        }
        let scalar = self.word_with("a scalar type", Scalar::from_name)?;
        if let Some(op) = self.eat_with(Op::from_name) {
            return Ok(Formula::Apply(op, scalar, self.nested(|parser| parser.parenthesized(Self::formula))?));
        }
        let bits = self.word_with("a number or an op", |word| lane_bits(Some(scalar), word))?;
        Ok(Formula::Literal(scalar, bits & scalar.mask()))
    }
}
