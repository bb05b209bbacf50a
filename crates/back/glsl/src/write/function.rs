//! A function's signature, and the scopes and declarations of its variables.

use std::ops::{Deref, DerefMut};

use cruller_ir::shader::SubroutineType;
use cruller_ir::{Flags, Function, FunctionId, Module, Op, SecondaryMap, Target, Type, Value};

use super::Writer;
use super::control::Enclosing;
use crate::plan::{Plan, Variables, table};
use crate::precision::{Precision, Precisions};
use crate::usage::Usage;

/// Writes one function. It dereferences to the writer of the whole shader.
pub(super) struct Body<'w, 'a> {
    writer: &'w mut Writer<'a>,
    pub module: &'a Module,
    pub function: &'a Function,
    pub plan: &'w Plan<'a>,
    pub variables: &'w Variables,
    /// The names in scope, oldest first, each with the leader of the variable that it stands for.
    declared: Vec<(String, Option<Value>)>,
    /// For the leader of each variable that has a name: its place in `declared`.
    names: SecondaryMap<Value, Option<u32>>,
    ceiling: Precision,
    pub innermost_loop: Option<Enclosing<'a>>,
}

impl<'a> Body<'_, 'a> {
    pub fn write(writer: &mut Writer<'a>, usage: &Usage, id: FunctionId, precisions: &Precisions) {
        let function = &writer.module[id];
        let plan = Plan::new(writer.module, function, writer.dialect, writer.style);
        writer.scope.forget_suffixes();
        let mut body = Body {
            module: writer.module,
            writer,
            function,
            plan: &plan,
            variables: &Variables::assign(&plan, precisions),
            names: table(function),
            declared: Vec::new(),
            ceiling: precisions.ceiling,
            innermost_loop: None,
        };
        body.signature(usage, id, precisions);
        if function.is_defined {
            body.braces(|body| body.region(function.body, None));
        } else {
            body.put(";");
        }
        body.put("\n");
        body.release_to(0);
    }

    fn signature(&mut self, usage: &Usage, id: FunctionId, precisions: &Precisions) {
        let (function, shader) = (self.function, self.shader);
        if let Some(subroutine) = shader.subroutines.iter().find(|subroutine| subroutine.function == function.name) {
            subroutine.index.inspect(|index| put!(self, "layout(index = {index}) "));
            let types = subroutine.types.iter().map(|&index| &shader.subroutine_types[usize::from(index)].name[..]);
            put!(self, "subroutine({}) ", types.collect::<Vec<_>>().join(", "));
        }
        let mut precision = usage.result_precisions[id];
        function.walk_regions(function.body, &mut |region| {
            if let (Target::Return, &[value]) = (function[region].exit.target, &function[region].exit.values[..]) {
                precision = precision.max(precisions.of(value).or(precisions.ceiling));
            }
        });
        self.precision(function.result, precision);
        self.ty(function.result);
        put!(self, " {}(", function.name);
        for (index, &param) in function.params().iter().enumerate() {
            self.separate(index);
            self.direction(function.ty(param), function[param].flags);
            if let Some(qualifiers) = usage.image_qualifiers.get(&(id, param)) {
                self.qualifiers(qualifiers);
            }
            self.declare(param);
        }
        self.put(")");
    }

    // These two are the writer's, again: through `DerefMut`, their arguments could not borrow the body.
    pub fn put(&mut self, text: &str) {
        self.writer.put(text);
    }

    pub fn line(&mut self, text: &str) {
        self.writer.line(text);
    }

    /// Opens a scope, in braces that end the line before them and stay open on their last.
    pub fn braces(&mut self, contents: impl FnOnce(&mut Self)) {
        self.put(" {\n");
        self.depth += 1;
        self.scoped(contents);
        self.depth -= 1;
        self.line("}");
    }

    pub fn scoped(&mut self, contents: impl FnOnce(&mut Self)) {
        let outer = self.declared.len();
        contents(self);
        self.release_to(outer);
    }

    /// Writes something that will be written again, perhaps in the same scope, where it then needs other names.
    pub fn repeatable(&mut self, contents: impl FnOnce(&mut Self)) {
        let outer = self.declared.len();
        contents(self);
        self.forget_since(outer);
    }

    fn forget_since(&mut self, count: usize) {
        self.declared[count..]
            .iter_mut()
            .filter_map(|entry| entry.1.take())
            .for_each(|leader| self.names[leader] = None);
    }

    fn release_to(&mut self, count: usize) {
        self.forget_since(count);
        self.declared.drain(count..).rev().for_each(|(name, _)| self.writer.scope.release(&name));
    }

    pub fn is_declared(&self, value: Value) -> bool {
        self.names[self.variables.leader(value)].is_some()
    }

    /// Writes the name of the variable that holds a value.
    pub fn variable(&mut self, value: Value) {
        let place = self.names[self.variables.leader(value)].expect("a variable is declared before its uses");
        self.writer.out.push_str(&self.declared[place as usize].0);
    }

    /// Names the variable for a value, and writes its declaration up to any initialiser.
    pub fn declare(&mut self, value: Value) {
        let stem = match self.function[value].op {
            Op::Texture(_) => "texel",
            _ if self.function.ty(value) == Type::BOOL => "test",
            _ => "t",
        };
        let (leader, wish) = (self.variables.leader(value), &self.module.names[self.variables.of(value).name]);
        let name = self.writer.scope.take(wish, stem);
        self.declare_as(value, &name);
        self.names[leader] = Some(self.declared.len() as u32);
        self.declared.push((name, Some(leader)));
    }

    /// Declares a variable that is like the one for a value.
    pub fn declare_as(&mut self, value: Value, name: &str) {
        let (variable, ty) = (self.variables.of(value), self.function.ty(value));
        let (ty, precision) = (self.module.types.pointee(ty).unwrap_or(ty), variable.precision.or(self.ceiling));
        self.put(if variable.is_precise && !ty.is_bool() { "precise " } else { "" });
        self.precision(ty, precision);
        self.declarator(ty, name);
    }

    /// Takes a name that lasts as long as the current scope, for a variable that holds no value of the function.
    pub fn extra_name(&mut self, wish: &str) -> String {
        let name = self.writer.scope.take(wish, wish);
        self.declared.push((name.clone(), None));
        name
    }
}

impl Writer<'_> {
    fn direction(&mut self, ty: Type, flags: Flags) {
        // An array of handles goes in by reference too.
        if self.module.types.space(ty).is_some_and(|space| !space.is_read_only()) {
            self.put(if flags.contains(Flags::OUT) { "out " } else { "inout " });
        }
    }

    /// A subroutine type's parameters go the same ways as those of any function that has the type.
    pub(super) fn subroutine_parameters(&mut self, declared: &SubroutineType) {
        let (module, shader) = (self.module, self.shader);
        let has_type = |&index: &u8| shader.subroutine_types[usize::from(index)].name == declared.name;
        let model = shader.subroutines.iter().find(|subroutine| subroutine.types.iter().any(has_type));
        let model = model.and_then(|model| module.find_function(&model.function)).map(|id| &module[id]);
        for (index, &ty) in declared.params.iter().enumerate() {
            self.separate(index);
            self.direction(ty, model.map_or(Flags::empty(), |model| model[model.params()[index]].flags));
            self.ty(module.types.pointee(ty).unwrap_or(ty));
        }
    }
}

impl<'a> Deref for Body<'_, 'a> {
    type Target = Writer<'a>;

    fn deref(&self) -> &Writer<'a> {
        self.writer
    }
}

impl DerefMut for Body<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.writer
    }
}
