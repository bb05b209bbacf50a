//! How functions look from outside: their symbols, and for a kernel what the API reports.

use cruller_builtins::Access;
use cruller_ir::kernel::{Argument, ArgumentKind, Kernel, Qualifiers};
use cruller_ir::{Builder, Exit, Flags, Function, Op, Space, Type, Values};
use spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute as Attribute, LinkageType};

use crate::Result;
use crate::body::{Body, Item};
use crate::index::Entry;
use crate::reader::Reader;
use crate::types::Shape;
use crate::words::Id;

impl Reader<'_, '_> {
    /// The symbol of a function or variable that other modules can name.
    pub(super) fn linkage(&self, id: Id) -> Result<Option<(String, LinkageType)>> {
        let Some(operands) = self.index.decoration((id, None), Decoration::LinkageAttributes) else { return Ok(None) };
        let (symbol, rest) = operands.string()?;
        Ok(Some((symbol, rest.word(0, LinkageType::from_u32)?)))
    }

    pub fn link_function(&self, id: Id, function: &mut Function) -> Result<()> {
        if let Some((symbol, _)) = self.linkage(id)? {
            (function.name, function.is_exported) = (symbol, true);
        }
        // The symbol belongs to the kernel that calls it.
        if self.index.entry_names.contains(&function.name) {
            (function.name, function.is_exported) = (format!("{}.called", function.name), false);
        }
        Ok(())
    }

    fn has_attribute(&self, param: Id, attribute: Attribute) -> bool {
        self.index
            .decorations((param, None))
            .iter()
            .any(|it| it.0 == Decoration::FuncParamAttr && it.1.0 == [attribute as u32])
    }

    /// Adds a kernel that takes its arguments as the runtime gives them, and calls the entry point's function.
    pub(super) fn kernel(&mut self, entry: &Entry) -> Result<()> {
        if entry.model != ExecutionModel::Kernel {
            refuse!("it is not a kernel");
        }
        let (callee, mut kernel) = (self.function(entry.function)?, Kernel::default());
        let mut b = Builder::new(Function::declare(&entry.name, &[], Type::Void));
        let spellings = self.index.argument_types.get(&entry.name).map_or("", |list| list);
        let (mut args, mut spellings) = (Values::new(), spellings.split_terminator(',').map(str::to_owned));
        for [ty, id] in self.parameters(entry.function)? {
            let argument = self.argument(id, ty, spellings.next())?;
            let (own, body) =
                (if argument.kind == ArgumentKind::Struct { Type::Ptr(Space::Constant) } else { self.ty(ty)? }, b.body);
            let param = b.add_param(body, own);
            b[param].flags.set(Flags::RESTRICT, argument.qualifiers.contains(Qualifiers::RESTRICT));
            if argument.kind != ArgumentKind::Struct {
                args.push(param);
            } else if self.declared(ty)?.is_flattened() {
                for (ty, offset) in self.leaves(ty)? {
                    let address = b.offset(param, offset as i64);
                    args.push(b.load(ty, address, 1));
                }
            } else {
                let copy = b.emit(Op::Alloca(argument.size, argument.align), Type::Ptr(Space::Private), &[]);
                b.emit(Op::MemCopy(argument.size, argument.align), Type::Void, &[copy, param]);
                args.push(copy);
            }
            kernel.arguments.push(argument);
        }
        b.emit(Op::Call(callee), Type::Void, &args);

        let mut attributes = Vec::new();
        for &(mode, operands, are_ids) in self.index.modes(entry.function) {
            let word = match mode {
                ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => "reqd_work_group_size",
                ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId => "work_group_size_hint",
                _ => continue,
            };
            let [x, y, z] =
                operands.first()?.map(|it| if are_ids { self.literal(it).map(|it| it as u32) } else { Ok(it) });
            let size @ [x @ (1..), y @ (1..), z @ (1..)] = [x?, y?, z?] else { refuse!("a group cannot be empty") };
            attributes.push(format!("{word}({x},{y},{z})"));
            if matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) {
                kernel.required_group_size = Some(size);
            }
        }
        kernel.attributes = attributes.join(" ");
        let mut function = b.finish(Exit::returning(&[]));
        (function.kernel, function.is_exported) = (Some(Box::new(kernel)), true);
        self.module.functions.push(function);
        Ok(())
    }

    fn argument(&self, id: Id, ty: Id, spelling: Option<String>) -> Result<Argument> {
        let mut qualifiers = Qualifiers::empty();
        let (declared, builtin) = (self.declared(ty)?, self.builtin_type(ty, true)?);
        let (kind, sized, aligned) = match (&declared.shape, builtin) {
            (&Shape::Pointer(pointee), _) if self.has_attribute(id, Attribute::ByVal) => {
                (ArgumentKind::Struct, pointee, pointee)
            }
            (&Shape::Pointer(pointee), _) if !matches!(declared.ir, Type::Ptr(Space::Private | Space::Generic)) => {
                let is_constant =
                    declared.ir == Type::Ptr(Space::Constant) || self.has_attribute(id, Attribute::NoWrite);
                qualifiers.set(Qualifiers::CONST, is_constant);
                qualifiers.set(Qualifiers::RESTRICT, self.has_attribute(id, Attribute::NoAlias));
                qualifiers.set(Qualifiers::VOLATILE, self.index.has((id, None), Decoration::Volatile));
                (ArgumentKind::Pointer, ty, pointee)
            }
            (Shape::Image(image), cruller_builtins::Type::Image(_, access)) => {
                qualifiers.set(Qualifiers::READ, access != Access::WriteOnly);
                qualifiers.set(Qualifiers::WRITE, access != Access::ReadOnly);
                (image.kind()?.1, ty, ty)
            }
            (Shape::Sampler, _) => (ArgumentKind::Sampler, ty, ty),
            _ if declared.is_flattened() => (ArgumentKind::Struct, ty, ty),
            (_, cruller_builtins::Type::Number(..)) if !declared.ir.is_bool() => (ArgumentKind::Value, ty, ty),
            _ => refuse!("a kernel cannot take the type %{ty}"),
        };
        let type_name = spelling.unwrap_or_else(|| match builtin {
            _ if kind == ArgumentKind::Struct => self.index.name((sized, None)).replace('.', " "),
            cruller_builtins::Type::Pointer(_, pointee) => format!("{}*", cruller_builtins::Type::from(pointee)),
            cruller_builtins::Type::Image(image, _) => image.to_string(),
            other => other.to_string(),
        });
        let (name, size, align) =
            (self.index.name((id, None)).into(), self.size(sized)?, self.declared(aligned)?.align);
        Ok(Argument { name, type_name, kind, size, align, qualifiers })
    }
}

impl Body<'_, '_, '_> {
    /// A function has its own copy of a struct that is passed by value.
    pub fn kernel_parameter(&mut self, id: Id, ty: Id, item: Item) -> Result<Item> {
        match item {
            Item::Value(given) if self.reader.has_attribute(id, Attribute::ByVal) => {
                let pointee = self.reader.pointee(ty)?;
                let copy = self.allocate(pointee, 1)?;
                self.b.emit(
                    Op::MemCopy(self.reader.size(pointee)?, self.reader.declared(pointee)?.align),
                    Type::Void,
                    &[copy, given],
                );
                Ok(copy.into())
            }
            _ => Ok(item),
        }
    }
}
