//! The module under construction, and its functions' signatures.

use std::rc::Rc;

use cruller_builtins::FindBuiltin;
use cruller_ir::{Function, FunctionId, GlobalId, Module, Space, Type};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::body::Body;
use crate::index::Index;
use crate::target::Target;
use crate::tokens::{Cursor, Kind};
use crate::types::{Ty, skip_to_type};

/// How deeply types, constants and calls may nest, taken together.
pub const MAX_NESTING: u32 = 256;
/// The most parts of large values in all. Those of a small value are free, since its instruction pays for them.
const MAX_PARTS_IN_ALL: usize = 1 << 22;
const FREE_PARTS: usize = 256;

pub struct Reader<'a, 'l> {
    pub index: &'a Index<'a>,
    pub target: Target,
    pub library: FindBuiltin<'l>,
    pub module: Module,
    pub types: FxHashMap<&'a str, Ty>,
    /// Each variable, and the space that the file's pointers to it are in.
    pub globals: FxHashMap<&'a str, (GlobalId, Space)>,
    /// Variables whose first values are still to be read, with their types and the text of those values.
    pub uninitialized: Vec<(GlobalId, Ty, Cursor<'a>)>,
    signatures: FxHashMap<&'a str, Rc<Signature<'a>>>,
    /// `None` while the function is being read.
    functions: FxHashMap<&'a str, Option<FunctionId>>,
    depth: u32,
    parts_in_all: usize,
}

pub struct Signature<'a> {
    pub result: Ty,
    pub params: Vec<Parameter<'a>>,
}

pub struct Parameter<'a> {
    pub ty: Ty,
    pub name: Option<&'a str>,
    pub attributes: Cursor<'a>,
    /// What a `byval` or `byref` pointer points to.
    pub object: Option<Ty>,
}

impl<'a, 'l> Reader<'a, 'l> {
    pub fn new(index: &'a Index<'a>, target: Target, library: FindBuiltin<'l>) -> Self {
        let (module, types, globals, uninitialized, signatures, functions) = Default::default();
        Self {
            index,
            target,
            library,
            module,
            types,
            globals,
            uninitialized,
            signatures,
            functions,
            depth: 0,
            parts_in_all: 0,
        }
    }

    /// Counts a level of recursion, until [`Self::leave`].
    pub fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            refuse!("types, constants or calls nest more than {MAX_NESTING} deep");
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Counts one use or definition of a value with this many leaves.
    pub fn count_parts(&mut self, leaves: usize) -> Result<()> {
        self.parts_in_all += leaves.saturating_sub(FREE_PARTS);
        if self.parts_in_all > MAX_PARTS_IN_ALL {
            refuse!("the large values are over the limit of {MAX_PARTS_IN_ALL} parts in all");
        }
        Ok(())
    }

    pub fn signature(&mut self, name: &'a str) -> Result<Rc<Signature<'a>>> {
        if let Some(signature) = self.signatures.get(name) {
            return Ok(signature.clone());
        }
        let Some(definition) = self.index.functions.get(name) else { refuse!("there is no function `@{name}`") };
        let signature = Rc::new(self.header(definition.header).map_err(|error| error.on(definition.header))?);
        self.signatures.insert(name, signature.clone());
        Ok(signature)
    }

    fn header(&mut self, mut text: Cursor<'a>) -> Result<Signature<'a>> {
        skip_to_type(&mut text);
        let result = self.ty(&mut text)?;
        text.name(Kind::Global)?;
        let params = text.group("(", ")")?.items().filter(|param| param.peek().word() != "...");
        Ok(Signature { result, params: params.map(|param| self.parameter(param)).collect::<Result<_>>()? })
    }

    fn parameter(&mut self, mut text: Cursor<'a>) -> Result<Parameter<'a>> {
        let ty = self.ty(&mut text)?;
        let object = match text.after("byval").or(text.after("byref")) {
            Some(mut rest) if rest.peek().word() == "(" => Some(self.ty(&mut rest.group("(", ")")?)?),
            Some(_) => Some(ty.pointee()?),
            None => None,
        };
        let name = text.tokens().last().filter(|last| last.kind == Kind::Local).map(|last| last.text);
        Ok(Parameter { ty, name, attributes: text, object })
    }

    /// Reads a function the first time. An aggregate is passed as its leaves, and returned through a first pointer.
    pub fn function(&mut self, name: &'a str, statements: &'a [Cursor<'a>]) -> Result<FunctionId> {
        if let Some(known) = self.functions.get(name) {
            return Ok(known.ok_or_else(|| format!("`@{name}` calls itself, and recursion is not supported"))?);
        }
        self.functions.insert(name, None);
        let signature = self.signature(name)?;
        let (mut params, result) = match signature.result {
            Ty::Aggregate(_) => (vec![Type::Ptr(Space::Private)], Type::Void),
            _ => (Vec::new(), signature.result.ir()?),
        };
        for param in &signature.params {
            params.extend(param.ty.leaf_types()?);
        }
        self.enter()?;
        // The plain name is left for a kernel's entry point.
        let declaration = Function::declare(format!("{name}.body"), &params, result);
        let function = Body::new(self, declaration).read(&signature, statements)?;
        self.leave();
        let id = self.module.functions.push(function);
        self.functions.insert(name, Some(id));
        Ok(id)
    }
}
