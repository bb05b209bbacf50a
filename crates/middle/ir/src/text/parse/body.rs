//! Reads the body of a function.

use rustc_hash::FxHashMap;

use super::{Parsed, Parser, lane_bits};
use crate::text::lex::Token;
use crate::{
    Builder, Exit, Flags, Function, Label, Location, Name, Node, Op, Region, Target, Type, Unroll, Value, Values,
};

/// `%word "name": type [flags]`
pub(super) struct Definition<'a> {
    word: &'a str,
    name: Name,
    ty: Type,
    flags: Flags,
}

struct Body<'a> {
    builder: Builder,
    values: FxHashMap<&'a str, Value>,
    labels: FxHashMap<&'a str, Label>,
}

impl<'a> Body<'a> {
    fn bind(&mut self, definition: &Definition<'a>, value: Value) {
        self.builder[value].name = definition.name;
        self.builder[value].flags |= definition.flags;
        self.values.insert(definition.word, value);
    }

    fn add_params(&mut self, definitions: &[Definition<'a>]) {
        for definition in definitions {
            let region = self.builder.current();
            let param = self.builder.add_param(region, definition.ty);
            self.bind(definition, param);
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn definition(&mut self) -> Parsed<Definition<'a>> {
        self.expect('%')?;
        let word = self.word_with("a value's name", Some)?;
        let name = if let Token::Text(_) = self.peek() { self.name()? } else { Name::NONE };
        self.expect(':')?;
        Ok(Definition { word, name, ty: self.ty()?, flags: self.flags()? })
    }

    pub(super) fn body(&mut self, function: Function, params: Vec<Definition<'a>>) -> Parsed<Function> {
        let mut body =
            Body { builder: Builder::new(function), values: FxHashMap::default(), labels: FxHashMap::default() };
        body.add_params(&params);
        let is_defined = self.eat_mark('{');
        let exit = if is_defined { self.lines(&mut body)? } else { Exit::unreachable() };
        let mut function = body.builder.finish(exit);
        function.is_defined = is_defined;
        Ok(function)
    }

    /// `{ lines }`
    fn region(&mut self, body: &mut Body<'a>, params: &[Definition<'a>]) -> Parsed<Region> {
        self.expect('{')?;
        body.builder.open(&[]);
        body.add_params(params);
        let exit = self.nested(|parser| parser.lines(body))?;
        Ok(body.builder.close(exit))
    }

    /// Nodes, an exit and the closing brace.
    fn lines(&mut self, body: &mut Body<'a>) -> Parsed<Exit> {
        let target = loop {
            while self.eat(Token::Newline) {}
            if *self.peek() == Token::Mark('}') || self.eat_word("yield") {
                break Target::Yield;
            } else if self.eat_word("return") {
                break Target::Return;
            } else if self.eat_word("unreachable") {
                break Target::Unreachable;
            } else if self.eat_word("break") {
                self.expect('^')?;
                break Target::Break(self.word_with("a label", |word| body.labels.get(word).copied())?);
            }
            self.node(body)?;
        };
        let values = self.operands(body)?;
        while self.eat(Token::Newline) {}
        self.expect('}')?;
        Ok(Exit { target, values })
    }

    fn node(&mut self, body: &mut Body<'a>) -> Parsed<()> {
        let definitions = if *self.peek() == Token::Mark('%') { self.list('=', Self::definition)? } else { vec![] };
        let word = self.word_with("an op", Some)?;
        if let "block" | "loop" | "if" | "switch" = word {
            return self.construct(body, word, &definitions);
        }
        let op = if word == "call" { Some(Op::Call(self.function_id()?)) } else { Op::from_name(word) };
        let (Some(op), 0..=1) = (op, definitions.len()) else {
            return self.fail(format!("`{word}` is not an op with these results"));
        };
        let ty = definitions.first().map_or(Type::Void, |definition| definition.ty);
        let node = Node::new(op, ty, &self.operands(body)?);
        let value = body.builder.push(Node { flags: self.flags()?, location: self.location()?, ..node });
        definitions.iter().for_each(|definition| body.bind(definition, value));
        Ok(())
    }

    fn construct(&mut self, body: &mut Body<'a>, word: &str, results: &[Definition<'a>]) -> Parsed<()> {
        let label = body.builder.add_label();
        let (mut args, mut params) = (Values::new(), Vec::new());
        if let "block" | "loop" = word {
            self.expect('^')?;
            body.labels.insert(self.word_with("a label", Some)?, label);
        } else {
            args = self.operands(body)?;
        }
        if word == "loop" {
            self.expect('(')?;
            params = self.list(')', |parser| {
                let definition = parser.definition()?;
                parser.expect('=')?;
                args.push(parser.operand(body)?);
                Ok(definition)
            })?;
            body.builder[label].unroll = self.eat_with(Unroll::from_name).unwrap_or_default();
        }
        let location = self.location()?;
        let (op, regions) = match word {
            "block" => (Op::Block(label), vec![self.region(body, &[])?]),
            "loop" => (Op::Loop(label), vec![self.region(body, &params)?]),
            "switch" => (Op::Switch(label), self.switch_arms(body, label)?),
            _ => {
                let then = self.region(body, &[])?;
                let otherwise = if self.eat_word("else") {
                    self.region(body, &[])?
                } else {
                    body.builder.region(Exit::yielding(&[]))
                };
                (Op::If(label), vec![then, otherwise])
            }
        };
        let types: Vec<Type> = results.iter().map(|definition| definition.ty).collect();
        body.builder.location = location;
        let values = body.builder.add_control(op, &args, &regions, &types);
        results.iter().zip(values).for_each(|(definition, value)| body.bind(definition, value));
        Ok(())
    }

    fn switch_arms(&mut self, body: &mut Body<'a>, label: Label) -> Parsed<Vec<Region>> {
        self.expect('{')?;
        let mut arms = Vec::new();
        loop {
            while self.eat(Token::Newline) {}
            if self.eat_mark('}') {
                return Ok(arms);
            }
            self.word_with("`case` or `default`", |word| matches!(word, "case" | "default").then_some(()))?;
            while let Some(bits) = self.eat_with(|word| word.parse().ok()) {
                body.builder[label].cases.push((bits, arms.len() as u32));
            }
            arms.push(self.region(body, &[])?);
        }
    }

    /// `!file:line`, or nothing.
    fn location(&mut self) -> Parsed<Location> {
        if !self.eat_mark('!') {
            return Ok(Location::NONE);
        }
        let file = self.number()?;
        self.expect(':')?;
        Ok(Location::new(file, self.number()?))
    }

    fn operands(&mut self, body: &mut Body<'a>) -> Parsed<Values> {
        let mut values = Values::new();
        let mut more = matches!(self.peek(), Token::Word(_) | Token::Mark('%' | '@' | '<'));
        while more {
            values.push(self.operand(body)?);
            more = self.eat_mark(',');
        }
        Ok(values)
    }

    /// `%value`, `@global`, `undef:type`, `lane:type` or `<lane lane ..>:type`
    fn operand(&mut self, body: &mut Body<'a>) -> Parsed<Value> {
        if self.eat_mark('%') {
            return self.word_with("a value that has been defined", |word| body.values.get(word).copied());
        }
        if *self.peek() == Token::Mark('@') {
            let id = self.global_id()?;
            return match self.module[id].ty {
                Type::Void => self.fail("a global must be declared before a function uses it"),
                ty => Ok(body.builder.floating(Op::Global(id), ty)),
            };
        }
        let is_list = self.eat_mark('<');
        let mut words = vec![self.word_with("an operand", Some)?];
        while is_list && !self.eat_mark('>') {
            words.push(self.word_with("a lane", Some)?);
        }
        self.expect(':')?;
        let ty = self.ty()?;
        if words == ["undef"] {
            return Ok(body.builder.undef(ty));
        }
        let lanes: Option<Vec<u64>> = words.iter().map(|word| lane_bits(ty.scalar(), word)).collect();
        match (lanes.as_deref(), ty) {
            (Some(&[bits]), _) => Ok(body.builder.constant(ty, bits)),
            (Some(lanes), Type::Number(scalar, count)) if lanes.len() == count.into() => {
                Ok(body.builder.constant_vector(scalar, lanes))
            }
            _ => self.fail("this constant does not suit its type"),
        }
    }
}
