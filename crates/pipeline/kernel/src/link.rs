//! Joins modules into one, in which each use of a function or variable leads to its definition.

use std::collections::hash_map::Entry;

use cruller_ir::{Constant, EntityRef, Function, Global, Location, Module, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// A `whole` program must define everything that it uses.
pub fn link(modules: &[&Module], whole: bool) -> Result<Module> {
    let functions = Resolution::new(modules.iter().map(|module| &module.functions))?;
    let globals = Resolution::new(modules.iter().map(|module| &module.globals))?;
    let mut linked = Module::default();
    for &(origin, global) in globals.chosen.values() {
        let mut global = global.clone();
        if let Some(Constant::Bytes { relocations, .. }) = &mut global.initializer {
            relocations.iter_mut().for_each(|it| it.target = globals.renumbered[origin][it.target]);
        }
        linked.globals.push(global);
    }
    let mut first_files = Vec::new();
    for module in modules {
        first_files.push(linked.files.len());
        linked.files.extend_from_slice(&module.files);
    }
    for &(origin, function) in functions.chosen.values() {
        let mut function = function.clone();
        function.renumber_symbols(|id| functions.renumbered[origin][id], |id| globals.renumbered[origin][id]);
        for node in function.nodes.values_mut() {
            node.name = linked.names.intern(&modules[origin].names[node.name]);
            if node.location != Location::NONE {
                node.location = Location::new(first_files[origin] + node.location.file(), node.location.line());
            }
        }
        linked.functions.push(function);
    }
    if whole {
        check_whole(&linked)?;
    }
    Ok(linked)
}

fn error(name: &str, complaint: &str) -> Error {
    Error::Program(format!("error: `{name}` {complaint}\n"))
}

/// A function or a global.
trait Symbol {
    /// The name by which other modules know it, if they do.
    fn linked_name(&self) -> Option<&str>;
    fn is_defined(&self) -> bool;
    fn has_type_of(&self, other: &Self) -> bool;
}

impl Symbol for Function {
    fn linked_name(&self) -> Option<&str> {
        (self.is_exported || !self.is_defined).then_some(&self.name)
    }

    fn is_defined(&self) -> bool {
        self.is_defined
    }

    fn has_type_of(&self, other: &Self) -> bool {
        let theirs = other.params().iter().map(|&param| other.ty(param));
        self.result == other.result && self.params().iter().map(|&param| self.ty(param)).eq(theirs)
    }
}

impl Symbol for Global {
    fn linked_name(&self) -> Option<&str> {
        (self.is_exported || self.is_imported).then_some(&self.name)
    }

    fn is_defined(&self) -> bool {
        !self.is_imported
    }

    fn has_type_of(&self, other: &Self) -> bool {
        self.ty == other.ty
    }
}

/// Which symbols the linked module has.
struct Resolution<'a, Id: EntityRef, S> {
    /// Each with the index of the module that it comes from.
    chosen: PrimaryMap<Id, (usize, &'a S)>,
    /// For each module, the new ids of its symbols.
    renumbered: Vec<PrimaryMap<Id, Id>>,
}

impl<'a, Id: EntityRef + 'a, S: Symbol> Resolution<'a, Id, S> {
    fn new(tables: impl Iterator<Item = &'a PrimaryMap<Id, S>>) -> Result<Self> {
        let (mut chosen, mut renumbered) = (PrimaryMap::<Id, (usize, &S)>::new(), Vec::new());
        let mut by_name = FxHashMap::default();
        for (origin, table) in tables.enumerate() {
            let mut resolve = |symbol: &'a S| match symbol.linked_name().map(|name| by_name.entry(name)) {
                None => Ok(chosen.push((origin, symbol))),
                Some(Entry::Vacant(entry)) => Ok(*entry.insert(chosen.push((origin, symbol)))),
                Some(Entry::Occupied(entry)) => {
                    let earlier = &mut chosen[*entry.get()];
                    if symbol.is_defined() && earlier.1.is_defined() {
                        return Err(error(entry.key(), "is defined more than once"));
                    } else if !symbol.has_type_of(earlier.1) {
                        return Err(error(entry.key(), "is declared with different types"));
                    } else if symbol.is_defined() {
                        *earlier = (origin, symbol);
                    }
                    Ok(*entry.get())
                }
            };
            renumbered.push(table.values().map(&mut resolve).collect::<Result<_>>()?);
        }
        Ok(Self { chosen, renumbered })
    }
}

/// Refuses what is missing, and recursion, which no single module could see.
fn check_whole(module: &Module) -> Result<()> {
    let functions = module.functions.values().filter(|it| !it.is_defined).map(|it| &it.name);
    let globals = module.globals.values().filter(|it| it.is_imported).map(|it| &it.name);
    if let Some(name) = functions.chain(globals).next() {
        return Err(error(name, "is used but never defined"));
    }

    let recursive = module.find_recursion().map(|(id, _)| &module[id].name);
    recursive.map_or(Ok(()), |name| Err(error(name, "is reached by recursion, which OpenCL does not allow")))
}
