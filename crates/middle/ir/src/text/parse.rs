//! Reads the text form: the module's declarations here, and function bodies in [`body`].

mod body;
mod shader;

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::lex::{Token, tokens};
use crate::kernel::{Argument, ArgumentKind, Kernel};
use crate::shader::Opaque;
use crate::{
    ArrayType, Constant, EntityRef, Function, FunctionId, Global, GlobalId, Inline, Member, Module, Name, Relocation,
    Scalar, Space, StructId, StructType, Type,
};

/// Deeper nesting than this is refused, so that the parser's stack stays small.
const MAX_DEPTH: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: u32,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

type Parsed<T> = Result<T, ParseError>;

/// A name, and how many earlier things of its kind have it too.
type Symbol = (String, u32);

/// Reads a module. It is not verified.
pub fn parse(text: &str) -> Parsed<Module> {
    let mut parser = Parser { tokens: tokens(text), ..Parser::default() };
    parser.declare_symbols()?;
    loop {
        match parser.next() {
            Token::Newline => {}
            Token::End => return Ok(parser.module),
            Token::Word("file") => {
                let file = parser.text()?;
                parser.module.files.push(file);
            }
            Token::Word("struct") => parser.structure()?,
            Token::Word("shader") => parser.module.shader = Some(Box::new(parser.shader()?)),
            Token::Word("global") => parser.global()?,
            Token::Word(kind @ ("function" | "kernel")) => parser.function(kind == "kernel")?,
            _ => return parser.fail("expected `file`, `struct`, `shader`, `global`, `function` or `kernel`"),
        }
    }
}

#[derive(Default)]
struct Parser<'a> {
    tokens: Vec<(Token<'a>, u32)>,
    position: usize,
    depth: usize,
    module: Module,
    globals: FxHashMap<Symbol, GlobalId>,
    functions: FxHashMap<Symbol, FunctionId>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &Token<'a> {
        self.tokens.get(self.position).map_or(&Token::End, |(token, _)| token)
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek().clone();
        self.position += 1;
        token
    }

    /// Complains about the token that was read last.
    fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let line = self.tokens[self.position.clamp(1, self.tokens.len()) - 1].1;
        Err(ParseError { line, message: message.into() })
    }

    fn eat(&mut self, token: Token) -> bool {
        let found = *self.peek() == token;
        if found {
            self.position += 1;
        }
        found
    }

    fn eat_mark(&mut self, mark: char) -> bool {
        self.eat(Token::Mark(mark))
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.eat(Token::Word(word))
    }

    /// Takes the next token if it is a word that `read` understands.
    fn eat_with<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let &Token::Word(word) = self.peek() else { return None };
        read(word).inspect(|_| self.position += 1)
    }

    fn expect(&mut self, mark: char) -> Parsed<()> {
        if self.next() == Token::Mark(mark) { Ok(()) } else { self.fail(format!("expected `{mark}`")) }
    }

    fn word_with<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.eat_with(read).map_or_else(|| (self.next(), self.fail(format!("expected {what}"))).1, Ok)
    }

    fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.word_with("a number", |word| word.parse().ok())
    }

    fn text(&mut self) -> Parsed<String> {
        match self.next() {
            Token::Text(text) => Ok(text),
            _ => self.fail("expected quoted text"),
        }
    }

    fn name(&mut self) -> Parsed<Name> {
        let text = self.text()?;
        Ok(self.module.names.intern(&text))
    }

    /// Items separated by commas, up to and including the closing mark.
    fn list<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat_mark(close) {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { self.fail("nested too deeply") } else { read(self) };
        self.depth -= 1;
        result
    }

    /// `[name name ..]`, or nothing.
    fn flags<F: bitflags::Flags>(&mut self) -> Parsed<F> {
        let mut flags = F::empty();
        if self.eat_mark('[') {
            while !self.eat_mark(']') {
                flags.insert(self.word_with("a flag", |word| F::from_name(&word.to_uppercase()))?);
            }
        }
        Ok(flags)
    }

    /// `@name` or `@"name"`, then perhaps `#count`.
    fn symbol(&mut self) -> Parsed<Symbol> {
        self.expect('@')?;
        let name = self.eat_with(|word| Some(word.to_string())).map_or_else(|| self.text(), Ok)?;
        Ok((name, if self.eat_mark('#') { self.number()? } else { 0 }))
    }

    fn global_id(&mut self) -> Parsed<GlobalId> {
        let symbol = self.symbol()?;
        self.globals.get(&symbol).map_or_else(|| self.fail(format!("no global is named `{}`", symbol.0)), |&id| Ok(id))
    }

    fn function_id(&mut self) -> Parsed<FunctionId> {
        let symbol = self.symbol()?;
        self.functions
            .get(&symbol)
            .map_or_else(|| self.fail(format!("no function is named `{}`", symbol.0)), |&id| Ok(id))
    }

    /// Gives every global and function its id, so that one may be used before its definition.
    fn declare_symbols(&mut self) -> Parsed<()> {
        while let token @ (Token::Word(_) | Token::Text(_) | Token::Mark(_) | Token::Arrow | Token::Newline) =
            self.next()
        {
            if *self.peek() != Token::Mark('@') {
                continue;
            }
            let Token::Word(kind @ ("global" | "function" | "kernel")) = token else { continue };
            let symbol = self.symbol()?;
            let (name, module) = (symbol.0.clone(), &mut self.module);
            let is_new = match kind {
                "global" => {
                    self.globals.insert(symbol, module.globals.push(Global { name, ..Global::default() })).is_none()
                }
                _ => self
                    .functions
                    .insert(symbol, module.functions.push(Function::declare(name, &[], Type::Void)))
                    .is_none(),
            };
            if !is_new {
                return self.fail("this name is defined twice");
            }
        }
        self.position = 0;
        Ok(())
    }

    fn ty(&mut self) -> Parsed<Type> {
        if self.eat_mark('#') {
            let id = StructId::new(self.number::<u16>()?.into());
            return if self.module.types.structs.is_valid(id) {
                Ok(Type::Struct(id))
            } else {
                self.fail("no such struct")
            };
        }
        if self.eat_mark('[') {
            let formula = if self.eat_word("length") { Some(self.number()?) } else { None };
            let length = if formula.is_some() || self.eat_word("any") { None } else { Some(self.number()?) };
            self.word_with("`x`", |word| (word == "x").then_some(()))?;
            let element = self.nested(Self::ty)?;
            self.expect(']')?;
            return Ok(self.module.types.intern_array(ArrayType { element, length, formula }));
        }
        if let Some(space) = self.eat_with(|word| Space::from_name(word.strip_prefix("ref.")?)) {
            self.expect('<')?;
            let pointee = self.nested(Self::ty)?;
            self.expect('>')?;
            return Ok(self.module.types.reference(pointee, space));
        }
        self.word_with("a type", simple_type)
    }

    fn structure(&mut self) -> Parsed<()> {
        self.expect('#')?;
        if self.number::<usize>()? != self.module.types.structs.len() {
            return self.fail("structs are numbered in order, from 0");
        }
        let name = self.name()?;
        self.expect('{')?;
        let members = self.list('}', |parser| {
            let name = parser.name()?;
            parser.expect(':')?;
            Ok(Member { name, ty: parser.ty()?, qualifiers: parser.qualifiers()? })
        })?;
        self.module.types.structs.push(StructType { name, members });
        Ok(())
    }

    fn global(&mut self) -> Parsed<()> {
        let id = self.global_id()?;
        self.expect(':')?;
        self.module.globals[id] = Global {
            name: self.module[id].name.clone(),
            ty: self.ty()?,
            qualifiers: self.qualifiers()?,
            size: if self.eat_word("size") { self.number()? } else { 0 },
            align: if self.eat_word("align") { self.number()? } else { 0 },
            is_imported: self.eat_word("imported"),
            is_exported: self.eat_word("exported"),
            initializer: if self.eat_mark('=') { Some(self.constant()?) } else { None },
        };
        Ok(())
    }

    fn constant(&mut self) -> Parsed<Constant> {
        if self.eat_word("zero") {
            return Ok(Constant::Zero);
        }
        if self.eat_mark('{') {
            return self.nested(|parser| parser.list('}', Self::constant)).map(Constant::Composite);
        }
        if !self.eat_word("bytes") {
            return self.word_with("a constant", |word| lane_bits(None, word)).map(Constant::Scalar);
        }
        let digits = self.text()?;
        let byte = |index| u8::from_str_radix(digits.get(index..index + 2)?, 16).ok();
        let Some(data) = (0..digits.len()).step_by(2).map(byte).collect() else {
            return self.fail("expected pairs of hexadecimal digits");
        };
        let mut relocations = Vec::new();
        while self.eat_word("at") {
            relocations.push(Relocation { offset: self.number()?, target: self.global_id()? });
        }
        Ok(Constant::Bytes { data, relocations })
    }

    fn function(&mut self, is_kernel: bool) -> Parsed<()> {
        let id = self.function_id()?;
        let mut function = Function::declare(self.module[id].name.clone(), &[], Type::Void);
        self.expect('(')?;
        let params = self.list(')', Self::definition)?;
        if self.eat(Token::Arrow) {
            function.result = self.ty()?;
        }
        function.is_exported = self.eat_word("exported");
        function.inline = self.eat_with(Inline::from_name).unwrap_or_default();
        function.kernel = if is_kernel { Some(Box::new(self.kernel()?)) } else { None };
        self.module[id] = self.body(function, params)?;
        Ok(())
    }

    fn kernel(&mut self) -> Parsed<Kernel> {
        let mut kernel = Kernel::default();
        self.eat(Token::Newline);
        if self.eat_word("arguments") {
            self.expect('(')?;
            kernel.arguments = self.list(')', |parser| {
                parser.expect('(')?;
                let argument = Argument {
                    name: parser.text()?,
                    type_name: parser.text()?,
                    kind: parser.word_with("a kind of argument", ArgumentKind::from_name)?,
                    size: parser.number()?,
                    align: parser.number()?,
                    qualifiers: parser.flags()?,
                };
                parser.expect(')').map(|()| argument)
            })?;
        }
        if self.eat_word("group_size") {
            kernel.required_group_size = Some([self.number()?, self.number()?, self.number()?]);
        }
        kernel.flushes_denormals = self.eat_word("flush_denormals");
        if self.eat_word("attributes") {
            kernel.attributes = self.text()?;
        }
        Ok(kernel)
    }
}

/// `void`, `ptr.global`, `sampler2D`, `f32`, `f32x4`, or `f32x4x3` for three columns of four rows.
fn simple_type(word: &str) -> Option<Type> {
    if word == "void" {
        return Some(Type::Void);
    }
    if let Some(space) = word.strip_prefix("ptr.") {
        return Space::from_name(space).map(Type::Ptr);
    }
    let subroutine = || word.strip_prefix("subroutine")?.parse().ok().map(Opaque::Subroutine);
    if let Some(opaque) = Opaque::from_name(word).or_else(subroutine) {
        return Some(Type::Opaque(opaque));
    }
    let mut parts = word.split('x');
    let scalar = Scalar::from_name(parts.next()?)?;
    let counts: Vec<u8> =
        parts.map(|part| part.parse().ok().filter(|count| (2..=32).contains(count))).collect::<Option<_>>()?;
    match counts[..] {
        [] => Some(scalar.into()),
        [lanes] => Some(Type::Number(scalar, lanes)),
        [rows, columns] => Some(Type::Matrix { scalar, columns, rows }),
        _ => None,
    }
}

/// A lane as the printer writes it. Hexadecimal gives the bits, whatever the type.
fn lane_bits(scalar: Option<Scalar>, word: &str) -> Option<u64> {
    if let Some(digits) = word.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok();
    }
    match scalar {
        Some(Scalar::Bool) => word.parse::<bool>().ok().map(u64::from),
        Some(Scalar::F32) => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
        Some(scalar) if scalar.is_float() => word.parse().ok().map(|value| scalar.float_bits(value)),
        _ => word.parse::<i128>().ok().map(|value| value as u64),
    }
}
