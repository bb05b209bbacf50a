//! A kernel's entry point, which takes its arguments as the runtime gives them and calls the file's function.

use cruller_ir::kernel::{Argument, ArgumentKind, Kernel, Qualifiers};
use cruller_ir::{Exit, Flags, Function, Space, Type, Values};

use crate::Result;
use crate::body::Body;
use crate::calls::builtin_type;
use crate::reader::{Parameter, Reader};
use crate::types::Ty;

/// The lists of clang's metadata that have an entry for each argument.
const LISTS: [&str; 4] = ["kernel_arg_name", "kernel_arg_base_type", "kernel_arg_type_qual", "kernel_arg_access_qual"];

impl<'a> Reader<'a, '_> {
    pub fn kernel(&mut self, name: &'a str) -> Result<()> {
        let (definition, signature) = (self.index.functions[name], self.signature(name)?);
        let lists = LISTS.map(|key| self.index.attached(definition.header, key));
        let mut kernel = Kernel::default();
        let size = self.index.attached(definition.header, "reqd_work_group_size");
        if let [Ok(x @ 1..), Ok(y @ 1..), Ok(z @ 1..)] = Vec::from_iter(size.iter().map(|it| it.parse()))[..] {
            (kernel.required_group_size, kernel.attributes) =
                (Some([x, y, z]), format!("reqd_work_group_size({x},{y},{z})"));
        }
        let (mut body, mut args) = (Body::new(self, Function::declare(name, &[], Type::Void)), Vec::new());
        for (index, param) in signature.params.iter().enumerate() {
            let notes = lists.each_ref().map(|list| list.get(index).copied().filter(|note| !note.is_empty()));
            let ((argument, ty), region) = (describe(param, index, notes)?, body.b.body);
            let value = body.b.add_param(region, ty);
            body.b[value].flags.set(Flags::RESTRICT, argument.qualifiers.contains(Qualifiers::RESTRICT));
            args.push(match param.ty {
                Ty::Aggregate(_) => body.fetch(value, &param.ty, param.ty.align())?,
                _ if param.object.is_some() => Values::from_elem(value, 1),
                _ => {
                    let value = body.coerce(value, param.ty.ir()?)?;
                    Values::from_elem(if param.ty.is_odd() { body.fit(value, &param.ty, false)? } else { value }, 1)
                }
            });
            kernel.arguments.push(argument);
        }
        body.call_function(name, definition.body.unwrap_or_default(), args)?;
        let mut function = body.b.finish(Exit::returning(&[]));
        (function.kernel, function.is_exported) = (Some(Box::new(kernel)), true);
        self.module.functions.push(function);
        Ok(())
    }
}

/// What the API reports of a parameter, and the type in which the runtime passes it.
fn describe(
    param: &Parameter,
    index: usize,
    [name, spelling, words, access]: [Option<&str>; 4],
) -> Result<(Argument, Type)> {
    let handle = spelling.and_then(|spelling| spelling.strip_suffix("_t"));
    let image = ArgumentKind::ALL.iter().find(|kind| kind.is_image() && handle == Some(kind.name()));
    let (mut qualifiers, mut sized, mut align) = (Qualifiers::empty(), &param.ty, None);
    let (kind, ty) = match (&param.ty, &param.object, image) {
        (_, Some(object), _) | (object @ Ty::Aggregate(_), ..) => {
            object.check_layout()?;
            sized = object;
            (ArgumentKind::Struct, Type::Ptr(Space::Constant))
        }
        (.., Some(&image)) => {
            qualifiers.set(Qualifiers::READ, access != Some("write_only"));
            qualifiers.set(Qualifiers::WRITE, matches!(access, Some("write_only" | "read_write")));
            (image, Type::Ptr(Space::Constant))
        }
        _ if handle == Some("sampler") => (ArgumentKind::Sampler, Type::I32),
        (&Ty::Pointer { space, .. }, ..) if space != Space::Private => {
            let says = |word| words.is_some_and(|words| words.contains(word));
            qualifiers.set(Qualifiers::CONST, says("const") || space == Space::Constant);
            qualifiers.set(Qualifiers::RESTRICT, param.attributes.has("noalias"));
            qualifiers.set(Qualifiers::VOLATILE, says("volatile"));
            align = param.attributes.alignment()?.or(param.ty.pointee().ok().map(|pointee| pointee.align()));
            (ArgumentKind::Pointer, Type::Ptr(if space == Space::Generic { Space::Global } else { space }))
        }
        (&Ty::Number(ty, _), ..) => (ArgumentKind::Value, if ty == Type::BOOL { Type::I8 } else { ty }),
        _ => refuse!("a kernel cannot take the type of argument {index}"),
    };
    let own_name = param.name.filter(|name| name.parse::<u32>().is_err());
    let name = name.or(own_name).map_or_else(|| format!("arg{index}"), str::to_owned);
    let type_name = spelling.map_or_else(|| spell(sized), without_attribute);
    let (size, align) = (sized.size() as u32, align.unwrap_or(sized.align()));
    Ok((Argument { name, type_name, kind, size, align, qualifiers }, ty))
}

/// Turns `float __attribute__((ext_vector_type(3)))` into `float3`.
fn without_attribute(spelling: &str) -> String {
    spelling.replace(" __attribute__((ext_vector_type(", "").replace(")))", "")
}

/// A type as OpenCL C would have it, for a file that does not say.
fn spell(ty: &Ty) -> String {
    match ty {
        &Ty::Number(ty, _) => builtin_type(ty, true).to_string(),
        Ty::Pointer { pointee, .. } => format!("{}*", pointee.as_deref().map_or_else(|| "void".into(), spell)),
        _ => "struct".into(),
    }
}
