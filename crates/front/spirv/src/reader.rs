//! What is known about a module while it is read, and the declarations that stand outside its functions.

use std::cell::Cell;

use cruller_builtins::FindBuiltin;
use cruller_ir::shader::Shader;
use cruller_ir::{FunctionId, GlobalId, Module, verify};
use rustc_hash::FxHashMap;
use spirv::Op as S;

use crate::Result;
use crate::body::Body;
use crate::index::Index;
use crate::types::Declared;
use crate::words::{Id, Instruction};

/// What an id outside any function stands for, if not a type.
#[derive(Clone)]
pub enum Symbol<'a> {
    /// Each function that uses it computes it anew.
    Constant(Instruction<'a>),
    /// The address of a global.
    Variable(GlobalId),
    /// The value of a global.
    Specialization(GlobalId),
    /// A built-in variable or a block of them, with the type that it points to. It is made when it is used.
    BuiltIn(Id, spirv::StorageClass),
}

pub struct Reader<'a, 'f> {
    pub index: &'a Index<'a>,
    pub module: Module,
    pub types: FxHashMap<Id, Declared>,
    /// Each with its type.
    pub symbols: FxHashMap<Id, (Symbol<'a>, Id)>,
    /// Only a reader of kernels has one.
    pub library: Option<FindBuiltin<'f>>,
    /// Whether other modules may define what this one imports.
    pub is_linkable: bool,
    /// What [`Self::leaves`] has counted so far.
    pub leaves_in_all: Cell<u64>,
    /// The instructions of each function, and its place in the module once something has called it.
    functions: FxHashMap<Id, (&'a [Instruction<'a>], Option<FunctionId>)>,
    unread: Vec<(FunctionId, &'a [Instruction<'a>])>,
}

impl<'a, 'f> Reader<'a, 'f> {
    pub fn new(index: &'a Index<'a>, shader: Option<Shader>, library: Option<FindBuiltin<'f>>) -> Result<Self> {
        let functions = index.functions.iter().map(|&body| Ok((body[0].operands.at(1)?, (body, None))));
        Ok(Self {
            index,
            module: Module { shader: shader.map(Box::new), ..Module::default() },
            types: FxHashMap::default(),
            symbols: FxHashMap::default(),
            library,
            is_linkable: false,
            leaves_in_all: Cell::new(0),
            functions: functions.collect::<Result<_>>()?,
            unread: Vec::new(),
        })
    }

    pub fn is_kernel(&self) -> bool {
        self.module.shader.is_none()
    }

    /// Declares the types, the constants, and the variables that `is_wanted`.
    pub fn declare(&mut self, is_wanted: impl Fn(&Instruction) -> bool) -> Result<()> {
        let declarations = self.index.declarations.iter().filter(|it| it.op != S::Variable || is_wanted(it));
        declarations.into_iter().try_for_each(|it| self.declaration(it).map_err(|error| it.blame(error)))
    }

    fn declaration(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let is_within = |first: S, last: S| (first as u32..=last as u32).contains(&(instruction.op as u32));
        if is_within(S::TypeVoid, S::TypeForwardPointer) {
            return self.declare_type(instruction);
        }
        if ![S::Undef, S::Variable].contains(&instruction.op) && !is_within(S::ConstantTrue, S::SpecConstantOp) {
            refuse!("this is not supported outside a function");
        }
        let ([ty, id], operands) = instruction.operands.take()?;
        let symbol = match instruction.op {
            S::Variable if self.is_kernel() => self.kernel_variable(id, ty, operands)?,
            S::Variable => self.shader_variable(id, ty, operands)?,
            S::SpecConstantTrue | S::SpecConstantFalse | S::SpecConstant if !self.is_kernel() => {
                self.specialization(instruction)?
            }
            _ => Symbol::Constant(*instruction),
        };
        if self.symbols.insert(id, (symbol, ty)).is_some() {
            refuse!("%{id} is defined twice");
        }
        Ok(())
    }

    /// The bits of a scalar constant, or the default of a specialisation constant.
    pub fn literal(&self, id: Id) -> Result<u64> {
        match self.symbols.get(&id) {
            Some((Symbol::Constant(constant), _)) if let Some(bits) = scalar_bits(constant) => Ok(bits),
            Some(&(Symbol::Specialization(global), _))
                if let Some(cruller_ir::Constant::Scalar(bits)) = self.module[global].initializer =>
            {
                Ok(bits)
            }
            _ => refuse!("%{id} is not a constant number"),
        }
    }

    /// The function of this id, which [`Self::finish`] will read.
    pub fn function(&mut self, id: Id) -> Result<FunctionId> {
        let Some(&(body, known)) = self.functions.get(&id) else { refuse!("%{id} is not a function") };
        known.map(Ok).unwrap_or_else(|| {
            let declaration = self.signature(body).map_err(|error| body[0].blame(error))?;
            let function = self.module.functions.push(declaration);
            self.functions.insert(id, (body, Some(function)));
            self.unread.push((function, body));
            Ok(function)
        })
    }

    /// The type and the id of each parameter.
    pub fn parameters(&self, function: Id) -> Result<Vec<[Id; 2]>> {
        let Some((body, _)) = self.functions.get(&function) else { refuse!("%{function} is not a function") };
        let head = body.iter().take_while(|it| it.op != S::Label);
        head.filter(|it| it.op == S::FunctionParameter).map(|it| it.operands.first()).collect()
    }

    pub fn read_functions(&mut self) -> Result<()> {
        while let Some((id, body)) = self.unread.pop() {
            if body.iter().any(|it| it.op == S::Label) {
                let declaration = self.module[id].declaration();
                self.module[id] = Body::new(self, declaration).read(body).map_err(|error| body[0].blame(error))?;
            } else if !self.is_linkable {
                return Err(body[0].blame(format!("`{}` is used but never defined", self.module[id].name).into()));
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Module> {
        verify(&self.module).map_err(|error| format!("the module is not valid: {}", error.message))?;
        if let Some((id, _)) = self.module.find_recursion() {
            refuse!("the function `{}` is recursive", self.module[id].name);
        }
        Ok(self.module)
    }
}

/// The bits of a constant instruction, if it spells out a scalar.
pub fn scalar_bits(constant: &Instruction) -> Option<u64> {
    match constant.op {
        S::ConstantTrue | S::SpecConstantTrue => Some(1),
        S::ConstantFalse | S::SpecConstantFalse | S::ConstantNull => Some(0),
        S::Constant | S::SpecConstant => Some(constant.operands.take::<2>().ok()?.1.number()),
        _ => None,
    }
}
