//! Writes one function: its signature here, and its body through the modules below.

mod arithmetic;
mod control;
mod memory;
mod work_items;

use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use cruller_ir::kernel::ArgumentKind;
use cruller_ir::{Flags, Function, FunctionId, Module, Op, SecondaryMap, Space, Type, Value};
use cruller_opt::KERNEL;

use crate::Result;
use crate::syntax::{Operand, address_of, constant, function_symbol, list, quoted, type_name};
use control::Blocks;

/// `declarations` gets the intrinsics that it calls.
pub(crate) fn definition(
    module: &Module,
    id: FunctionId,
    group_size: u32,
    declarations: &mut BTreeSet<String>,
) -> Result<String> {
    let function = &module[id];
    if !function.is_defined {
        return Err(format!("calls `{}`, which has no definition", function.name));
    }
    let mut writer =
        Writer { module, function, declarations, names: SecondaryMap::new(), count: 0, blocks: Blocks::new() };
    writer.name_all(function.params());
    let (name, group) = (function_symbol(module, id), format!("\"amdgpu-flat-work-group-size\"=\"1,{group_size}\""));
    let signature = if id == KERNEL {
        writer.kernel_signature(&name, &group)
    } else {
        let params = list(writer.operands(function.params()));
        format!("internal {} {name}({params}) convergent norecurse nounwind {group}", type_name(function.result))
    };
    writer.region(function.body, None)?;
    Ok(format!("\ndefine {signature} {{\n{}}}\n", writer.body()))
}

struct Writer<'a> {
    module: &'a Module,
    function: &'a Function,
    declarations: &'a mut BTreeSet<String>,
    names: SecondaryMap<Value, String>,
    /// The names given out so far.
    count: u32,
    blocks: Blocks<'a>,
}

impl Writer<'_> {
    fn kernel_signature(&self, name: &str, group: &str) -> String {
        let kernel = self.function.kernel.as_ref().expect("the entry point is a kernel");
        let params = self.function.params().iter().zip(&kernel.arguments).map(|(&param, argument)| {
            let (Operand { ty, name }, node, align) =
                (self.operand(param), &self.function[param], argument.align.max(1));
            match node.ty {
                _ if argument.kind == ArgumentKind::Struct => {
                    format!("{ty} byref([{} x i8]) align {align} {name}", argument.size)
                }
                // The runtime aligns the memory that it gives out as this says.
                Type::Ptr(Space::Local) => format!("{ty} align {align} {name}"),
                Type::Ptr(_) if node.flags.contains(Flags::RESTRICT) => format!("{ty} noalias {name}"),
                _ => format!("{ty} {name}"),
            }
        });
        let text = |text: &str| format!("!{}", quoted(text));
        let mut signature = format!(
            "protected amdgpu_kernel void {name}({}) convergent nounwind {group} \
             !kernel_arg_name !{{{}}} !kernel_arg_type !{{{}}}",
            list(params),
            list(kernel.arguments.iter().map(|argument| text(&argument.name))),
            list(kernel.arguments.iter().map(|argument| text(&argument.type_name))),
        );
        if let Some([x, y, z]) = kernel.required_group_size {
            let _ = write!(signature, " !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}");
        }
        signature
    }

    /// Writes a node that owns no region.
    fn node(&mut self, value: Value) -> Result<()> {
        let node = &self.function[value];
        let (ty, args) = (type_name(node.ty), self.operands(&node.args));
        let result = match (node.op, &args[..]) {
            (Op::Select, [condition, a, b]) => self.select(condition, a, b),
            (Op::Extract(lane), [vector]) => self.assign(&ty, format_args!("extractelement {vector}, i32 {lane}")),
            (Op::Call(callee), _) => self.call("", &ty, &function_symbol(self.module, callee), &args),
            (Op::Printf, _) => return Err("calls `printf`, which on AMD's GPUs needs the ROCm library".into()),
            _ => (self.arithmetic(node, &args))
                .or_else(|| self.memory(node, &args))
                .or_else(|| self.work_items(node, &args))
                .ok_or_else(|| format!("uses `{}`, which cannot be written as LLVM IR", node.op))?,
        };
        self.names[value] = result.name;
        Ok(())
    }

    fn operand(&self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        let name = match self.function[value].op {
            Op::Const(bits) => constant(ty, bits),
            // LLVM's `undef` may differ at each use, and a branch on it is undefined.
            Op::Undef => constant(ty, 0),
            Op::Global(id) => return address_of(self.module, id),
            _ => self.names[value].clone(),
        };
        Operand { ty: type_name(ty), name }
    }

    fn operands(&self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn new_name(&mut self) -> String {
        self.count += 1;
        format!("%v{}", self.count)
    }

    fn name_all(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.names[value] = self.new_name());
    }

    /// Writes an instruction that has no result.
    fn effect(&mut self, instruction: impl Display) -> Operand {
        let _ = writeln!(self.blocks.text(), "  {instruction}");
        Operand::default()
    }

    /// Writes an instruction whose result has this type.
    fn assign(&mut self, ty: &str, instruction: impl Display) -> Operand {
        let name = self.new_name();
        self.effect(format_args!("{name} = {instruction}"));
        Operand { ty: ty.into(), name }
    }

    fn binary(&mut self, instruction: &str, a: &Operand, b: &Operand) -> Operand {
        self.assign(&a.ty, format_args!("{instruction} {a}, {}", b.name))
    }

    fn compare(&mut self, instruction: &str, a: &Operand, b: &Operand) -> Operand {
        Operand { ty: "i1".into(), ..self.binary(instruction, a, b) }
    }

    fn select(&mut self, condition: &Operand, a: &Operand, b: &Operand) -> Operand {
        self.assign(&a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    /// Writes nothing if the value has the type already.
    fn cast(&mut self, instruction: &str, value: &Operand, ty: &str) -> Operand {
        if value.ty == ty { value.clone() } else { self.assign(ty, format_args!("{instruction} {value} to {ty}")) }
    }

    /// Makes some one value of what may be poison or undefined.
    fn freeze(&mut self, value: &Operand) -> Operand {
        self.assign(&value.ty, format_args!("freeze {value}"))
    }

    fn call(&mut self, flags: &str, ty: &str, callee: &str, args: &[Operand]) -> Operand {
        let call = format!("call{flags} {ty} {callee}({})", list(args));
        if ty == "void" { self.effect(call) } else { self.assign(ty, call) }
    }

    fn intrinsic(&mut self, flags: &str, ty: &str, name: &str, args: &[Operand]) -> Operand {
        let callee = format!("@llvm.{name}");
        self.declarations.insert(format!("declare {ty} {callee}({})\n", list(args.iter().map(|arg| &arg.ty))));
        self.call(flags, ty, &callee, args)
    }
}
