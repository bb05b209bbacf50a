//! What is known about a module while it is written.

use std::collections::VecDeque;

use cruller_ir::shader::{MOST_SPELLED_PARTS, Shader};
use cruller_ir::{EntitySet, FunctionId, GlobalId, Location, Module, Scalar, SecondaryMap, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;
use crate::body::Body;
use crate::sections::{Id, Sections};
use crate::shader::{Holder, Storage};
use crate::types::Form;

/// A function, and where each argument that it takes by pointer is stored. SPIR-V makes that part of the function's
/// type, so a function is written once for each such list that it is called with.
pub type Instance = (FunctionId, Vec<Storage>);

pub struct Writer<'a> {
    pub module: &'a Module,
    /// Kernels have none.
    pub shader: Option<&'a Shader>,
    pub out: Sections,
    /// Scalars and vectors, by scalar and lanes.
    pub numbers: Box<[[Id; 17]; 12]>,
    pub types: FxHashMap<(Type, Form), Id>,
    /// The ids whose values are fixed when the module is written.
    pub constants: FxHashSet<Id>,
    pub globals: SecondaryMap<GlobalId, Holder>,
    /// For each constant aggregate that is indexed at run time, the variable that holds it.
    pub tables: FxHashMap<Id, Id>,
    /// Specialisation constants, by their numbers.
    pub specializations: FxHashMap<u32, (Id, Scalar)>,
    /// `gl_WorkGroupSize`, if specialisation constants decide it.
    pub group_size: Option<Id>,
    /// The built-in variables that kernels have asked.
    pub queries: FxHashMap<spirv::BuiltIn, Id>,
    /// The variables that the entry point must list.
    pub interface: Vec<Id>,
    /// Of the node being written.
    pub location: Location,
    instances: FxHashMap<Instance, Id>,
    unwritten: VecDeque<(Instance, Id)>,
    /// Parts that have been copied one by one, and nodes of functions that have been written again.
    repeated: usize,
    written: EntitySet<FunctionId>,
    error: Option<Error>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module, minor_version: u32) -> Self {
        Self {
            module,
            shader: module.shader.as_deref(),
            out: Sections::new(minor_version),
            numbers: Box::default(),
            types: FxHashMap::default(),
            constants: FxHashSet::default(),
            globals: SecondaryMap::new(),
            tables: FxHashMap::default(),
            specializations: FxHashMap::default(),
            group_size: None,
            queries: FxHashMap::default(),
            interface: Vec::new(),
            location: Location::NONE,
            instances: FxHashMap::default(),
            unwritten: VecDeque::new(),
            repeated: 0,
            written: EntitySet::new(),
            error: None,
        }
    }

    pub fn is_vulkan(&self) -> bool {
        self.shader.is_some_and(|shader| shader.is_vulkan)
    }

    /// Notes the first thing that cannot be written, and gives an id to go on with.
    pub fn refuse(&mut self, what: impl std::fmt::Display) -> Id {
        let place = self.module.describe(self.location);
        self.error.get_or_insert_with(|| Error { place, cause: format!("SPIR-V has no {what}") });
        self.out.id()
    }

    /// Counts output that the size of the input does not bound, and refuses too much of it.
    pub fn may_repeat(&mut self, count: usize) -> bool {
        self.repeated += count;
        if self.repeated > MOST_SPELLED_PARTS {
            self.refuse(format_args!(
                "short way to say this, and the copies are over the limit of {MOST_SPELLED_PARTS}"
            ));
        }
        self.repeated <= MOST_SPELLED_PARTS
    }

    /// The id of a function, which [`Self::write_functions`] will write.
    pub fn function(&mut self, instance: Instance) -> Id {
        *self.instances.entry(instance).or_insert_with_key(|instance| {
            let id = self.out.id();
            self.unwritten.push_back((instance.clone(), id));
            id
        })
    }

    pub fn write_functions(&mut self) {
        while let Some(((function, storages), id)) = self.unwritten.pop_front() {
            if self.written.insert(function) || self.may_repeat(self.module[function].nodes.len()) {
                Body::write(self, &self.module[function], &storages, id);
            }
        }
        self.location = Location::NONE;
    }

    pub fn finish(self) -> Result<Vec<u8>, Error> {
        let too_long = || Error { place: None, cause: "SPIR-V has no room for a list of over 65,532 parts".into() };
        self.error.map_or_else(|| self.out.finish().ok_or_else(too_long), Err)
    }
}
