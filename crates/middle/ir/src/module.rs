//! Modules: the functions, globals, types and names of one program.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::shader::{Qualifiers, Shader};
use crate::{Function, Location, Node, Op, Type, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

impl FunctionId {
    pub const FIRST: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub types: Types,
    pub names: Names,
    /// The source files that a [`Location`] counts in.
    pub files: Vec<String>,
    /// A module of kernels has none.
    pub shader: Option<Box<Shader>>,
}

impl Module {
    pub fn find_function(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().find_map(|(id, function)| (function.name == name).then_some(id))
    }

    /// The kernels that have a body, in the order of the source.
    pub fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions.iter().filter(|(_, function)| function.is_defined && function.kernel.is_some())
    }

    /// The nodes of a function and of all that it may call, each with its function.
    pub fn reachable_nodes(&self, root: FunctionId) -> impl Iterator<Item = (&Function, &Node)> {
        let (mut seen, mut unvisited) = (EntitySet::new(), vec![root]);
        let functions = std::iter::from_fn(move || {
            let function = &self[unvisited.pop()?];
            unvisited.extend(function.nodes.values().filter_map(|node| match node.op {
                Op::Call(callee) => seen.insert(callee).then_some(callee),
                _ => None,
            }));
            Some(function)
        });
        functions.flat_map(|function| function.nodes.values().map(move |node| (function, node)))
    }

    /// The location of a line, whose file is added to the module's if it is new.
    pub fn locate(&mut self, file: &str, line: u32) -> Location {
        let index = self.files.iter().rposition(|known| known == file).unwrap_or(self.files.len());
        let location = Location::new(index, line);
        if index == self.files.len() && location != Location::NONE {
            self.files.push(file.into());
        }
        location
    }

    /// A place as `file:line`.
    pub fn describe(&self, location: Location) -> Option<String> {
        let file = self.files.get(location.file()).filter(|_| location != Location::NONE)?;
        Some(format!("{file}:{}", location.line()))
    }
}

impl Index<FunctionId> for Module {
    type Output = Function;
    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id]
    }
}

impl IndexMut<FunctionId> for Module {
    fn index_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.functions[id]
    }
}

impl Index<GlobalId> for Module {
    type Output = Global;
    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id]
    }
}

/// An object outside any function. A kernel's `local` variables and string literals are globals too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Global {
    pub name: String,
    /// The type of its address: a pointer in a kernel, a reference in a shader.
    pub ty: Type,
    /// In bytes, for a physical object.
    pub size: u64,
    pub align: u32,
    pub initializer: Option<Constant>,
    /// Another module defines it.
    pub is_imported: bool,
    pub is_exported: bool,
    pub qualifiers: Qualifiers,
}

/// The first contents of a global.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Zero,
    /// A physical object. Bytes past the end of `data` are zero.
    Bytes {
        data: Arc<[u8]>,
        relocations: Vec<Relocation>,
    },
    /// The bits of a logical scalar.
    Scalar(u64),
    /// The parts of a logical vector, matrix, array or struct.
    Composite(Vec<Constant>),
}

/// Adds the address of `target` to the eight bytes at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
}

/// A name from the source, interned in [`Names`]. The default is no name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);

impl Name {
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    texts: Vec<Arc<str>>,
    ids: FxHashMap<Arc<str>, Name>,
}

impl Names {
    /// No name, if the text has not been interned.
    pub fn find(&self, text: &str) -> Name {
        self.ids.get(text).copied().unwrap_or_default()
    }

    pub fn intern(&mut self, text: &str) -> Name {
        if text.is_empty() {
            return Name::NONE;
        }
        self.ids.get(text).copied().unwrap_or_else(|| {
            let text: Arc<str> = text.into();
            self.texts.push(text.clone());
            let name = Name(self.texts.len() as u32);
            self.ids.insert(text, name);
            name
        })
    }
}

impl Index<Name> for Names {
    type Output = str;
    /// Empty for [`Name::NONE`].
    fn index(&self, name: Name) -> &str {
        name.0.checked_sub(1).map_or("", |index| &self.texts[index as usize])
    }
}
