//! Finds the functions, globals and structs that the output must declare, and an order that GLSL accepts.

use cruller_ir::shader::{Opaque, Qualifier, QualifierKind, Qualifiers};
use cruller_ir::{EntitySet, FunctionId, GlobalId, Module, Op, SecondaryMap, Space, StructId, Type, Value};
use rustc_hash::FxHashMap;

use crate::precision::{Precision, flagged};

/// Each list has an item after those that it needs.
#[derive(Default)]
pub struct Usage {
    pub functions: Vec<FunctionId>,
    /// All but the private ones that nothing uses.
    pub globals: Vec<GlobalId>,
    /// Not the blocks, which their globals declare.
    pub structs: Vec<StructId>,
    /// How many of `structs`, from the first, the application or another stage can see.
    pub interface_structs: usize,
    /// The highest precision that any call expects of each function's result.
    pub result_precisions: SecondaryMap<FunctionId, Precision>,
    /// An image parameter must have the memory qualifiers of every image that is passed to it.
    pub image_qualifiers: FxHashMap<(FunctionId, Value), Qualifiers>,
    /// The shader will be linked with others of its stage, which know its functions and globals by name.
    pub is_partial: bool,
}

/// Whether the application or another stage can see a variable in this space.
pub fn is_interface(space: Option<Space>) -> bool {
    !matches!(space, Some(Space::Private | Space::Local))
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let mut finder = Finder {
            module,
            usage: Self::default(),
            functions: EntitySet::new(),
            globals: EntitySet::new(),
            structs: EntitySet::new(),
        };
        let main = module.find_function("main");
        finder.usage.is_partial = main.is_none();
        for global in module.globals.values().filter(|global| is_interface(module.types.space(global.ty))) {
            finder.ty(global.ty, global.qualifiers.has(Qualifier::Block));
        }
        finder.usage.interface_structs = finder.usage.structs.len();
        for declared in module.shader.iter().flat_map(|shader| &shader.subroutine_types) {
            declared.params.iter().chain([&declared.result]).for_each(|&ty| finder.ty(ty, false));
        }
        for (id, function) in &module.functions {
            if main.is_none() || function.is_exported && main != Some(id) {
                finder.function(id);
            }
        }
        main.into_iter().for_each(|main| finder.function(main));
        for (id, global) in &module.globals {
            if finder.usage.is_partial || finder.globals.contains(id) || is_interface(module.types.space(global.ty)) {
                finder.ty(global.ty, global.qualifiers.has(Qualifier::Block));
                finder.usage.globals.push(id);
            }
        }
        finder.usage.pass_qualifiers(module);
        finder.usage
    }

    fn pass_qualifiers(&mut self, module: &Module) {
        for &id in self.functions.iter().rev().filter(|_| self.functions.len() > 1) {
            let caller = &module[id];
            caller.walk(caller.body, &mut |call| {
                let Op::Call(callee) = caller[call].op else { return };
                for (&(mut image), &param) in caller[call].args.iter().zip(module[callee].params()) {
                    let Type::Opaque(Opaque::Image(_)) = module.types.innermost(caller.ty(image)) else { continue };
                    while let Some(&whole) = caller[image].args.first() {
                        image = whole;
                    }
                    let passed = match caller[image].op {
                        Op::Global(global) => module[global].qualifiers.clone(),
                        _ => self.image_qualifiers.get(&(id, image)).cloned().unwrap_or_default(),
                    };
                    let memory = passed.iter().filter(|(word, _)| word.kind() == QualifierKind::Memory);
                    self.image_qualifiers.entry((callee, param)).or_default().extend(memory);
                }
            });
        }
    }
}

struct Finder<'a> {
    module: &'a Module,
    usage: Usage,
    functions: EntitySet<FunctionId>,
    globals: EntitySet<GlobalId>,
    structs: EntitySet<StructId>,
}

impl Finder<'_> {
    fn function(&mut self, id: FunctionId) {
        if !self.functions.insert(id) {
            return;
        }
        let function = &self.module[id];
        self.usage.is_partial |= !function.is_defined;
        self.ty(function.result, false);
        function.params().iter().for_each(|&param| self.ty(function.ty(param), false));
        function.walk_regions(function.body, &mut |region| {
            let region = &function[region];
            let operands = region.nodes.iter().flat_map(|&value| &function[value].args).chain(&region.exit.values);
            for &value in operands.filter(|&&value| function[value].args.is_empty()).chain(&region.nodes) {
                match function[value].op {
                    Op::Call(callee) => {
                        let expected = &mut self.usage.result_precisions[callee];
                        *expected = flagged(function[value].flags).max(*expected);
                        self.function(callee);
                    }
                    Op::Global(global) => _ = self.globals.insert(global),
                    _ if matches!(function.ty(value), Type::Number(..) | Type::Void) => {}
                    _ => self.ty(function.ty(value), false),
                }
            }
        });
        self.usage.functions.push(id);
    }

    fn ty(&mut self, ty: Type, is_block: bool) {
        let types = &self.module.types;
        if let Type::Struct(id) = types.innermost(types.pointee(ty).unwrap_or(ty))
            && self.structs.insert(id)
        {
            types[id].members.iter().for_each(|member| self.ty(member.ty, false));
            if !is_block {
                self.usage.structs.push(id);
            }
        }
    }
}
