//! Keeps only the functions and globals that an entry point reaches.

use cruller_ir::{Constant, Function, FunctionId, GlobalId, Module, Op, PrimaryMap, SecondaryMap, Value};

/// Where [`extract`] puts the kernel.
pub const KERNEL: FunctionId = FunctionId::FIRST;

/// A module with one kernel, as [`KERNEL`], and what it reaches. Globals get new ids and keep their names.
pub fn extract(module: &Module, kernel: FunctionId) -> Module {
    let reached = Reached::from_roots(module, [kernel], []);
    let mut extracted = Module {
        functions: reached.functions.values().map(|&id| module[id].clone()).collect(),
        globals: reached.globals.values().map(|&id| module[id].clone()).collect(),
        types: module.types.clone(),
        names: module.names.clone(),
        files: module.files.clone(),
        shader: module.shader.clone(),
    };
    reached.renumber(&mut extracted);
    extracted
}

/// Drops whatever the roots do not reach. They come first afterwards, in the order given.
pub(crate) fn prune(module: &mut Module, functions: Vec<FunctionId>, globals: Vec<GlobalId>) {
    let reached = Reached::from_roots(module, functions, globals);
    module.functions = reached.functions.values().map(|&id| std::mem::take(&mut module[id])).collect();
    module.globals = reached.globals.values().map(|&id| std::mem::take(&mut module.globals[id])).collect();
    reached.renumber(module);
}

/// Visits each operand of a node or an exit.
pub(crate) fn for_each_use(function: &Function, mut visit: impl FnMut(Value)) {
    function.walk_regions(function.body, &mut |region| {
        let operands = function[region].nodes.iter().flat_map(|&value| &function[value].args);
        operands.chain(&function[region].exit.values).for_each(|&value| visit(value));
    });
}

/// From new ids to old ones, and back.
#[derive(Default)]
struct Reached {
    functions: PrimaryMap<FunctionId, FunctionId>,
    globals: PrimaryMap<GlobalId, GlobalId>,
    function_ids: SecondaryMap<FunctionId, Option<FunctionId>>,
    global_ids: SecondaryMap<GlobalId, Option<GlobalId>>,
}

impl Reached {
    fn from_roots(
        module: &Module,
        functions: impl IntoIterator<Item = FunctionId>,
        globals: impl IntoIterator<Item = GlobalId>,
    ) -> Self {
        let mut reached = Self::default();
        functions.into_iter().for_each(|id| reached.add_function(id));
        globals.into_iter().for_each(|id| reached.add_global(id));
        for index in 0.. {
            let Some(&id) = reached.functions.get(FunctionId::from_u32(index)) else { break };
            reached.add_uses(&module[id]);
        }
        for index in 0.. {
            let Some(&id) = reached.globals.get(GlobalId::from_u32(index)) else { break };
            if let Some(Constant::Bytes { relocations, .. }) = &module[id].initializer {
                relocations.iter().for_each(|relocation| reached.add_global(relocation.target));
            }
        }
        reached
    }

    fn add_uses(&mut self, function: &Function) {
        function.walk(function.body, &mut |value| {
            if let Op::Call(callee) = function[value].op {
                self.add_function(callee);
            }
        });
        for_each_use(function, |value| {
            if let Op::Global(global) = function[value].op {
                self.add_global(global);
            }
        });
    }

    fn add_function(&mut self, id: FunctionId) {
        self.function_ids[id].get_or_insert_with(|| self.functions.push(id));
    }

    fn add_global(&mut self, id: GlobalId) {
        self.global_ids[id].get_or_insert_with(|| self.globals.push(id));
    }

    fn renumber(&self, module: &mut Module) {
        for function in module.functions.values_mut() {
            // Only garbage names what was not reached.
            let (no_function, no_global) = (FunctionId::from_u32(u32::MAX - 1), GlobalId::from_u32(u32::MAX - 1));
            function.renumber_symbols(
                |id| self.function_ids[id].unwrap_or(no_function),
                |id| self.global_ids[id].unwrap_or(no_global),
            );
            for node in function.nodes.values_mut() {
                if node.op == Op::Call(no_function) || node.op == Op::Global(no_global) {
                    node.op = Op::Undef;
                }
            }
        }
        for global in module.globals.values_mut() {
            if let Some(Constant::Bytes { relocations, .. }) = &mut global.initializer {
                for relocation in relocations {
                    relocation.target = self.global_ids[relocation.target].expect("what a global points to is reached");
                }
            }
        }
    }
}
