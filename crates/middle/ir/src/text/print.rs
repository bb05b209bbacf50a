//! Writes the text form. Values and labels are numbered in the order they appear, so equal programs print alike.

mod shader;

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use self::shader::{write_set, write_shader};
use crate::kernel::Kernel;
use crate::{
    Constant, EntityRef, Exit, Function, FunctionId, Global, GlobalId, Inline, Label, Location, Module, Name, Op,
    PrimaryMap, Region, Scalar, Target, Type, Unroll, Value,
};

pub fn print(module: &Module) -> String {
    let symbols = Symbols::of(module);
    render(|out| {
        for file in &module.files {
            writeln!(out, "file {}", Quoted(file))?;
        }
        for (id, data) in &module.types.structs {
            write!(out, "struct #{} {} {{", id.index(), Quoted(&module.names[data.name]))?;
            separated(out, &data.members, |out, member| {
                write!(out, " {}: {}", Quoted(&module.names[member.name]), print_type(module, member.ty))?;
                write_set(out, &member.qualifiers)
            })?;
            writeln!(out, " }}")?;
        }
        if let Some(shader) = &module.shader {
            write_shader(out, module, shader)?;
        }
        for (id, global) in &module.globals {
            write!(out, "global {}", symbols.globals[id])?;
            write_global(out, module, &symbols, global)?;
        }
        for (id, function) in &module.functions {
            // A pass that drops a function leaves an empty one, so that the others keep their ids.
            if !function.name.is_empty() || function.is_defined {
                out.push_str(if out.is_empty() { "" } else { "\n" });
                Printer::new(module, &symbols, function, None, out).function(&symbols.functions[id])?;
            }
        }
        Ok(())
    })
}

pub fn print_function(module: &Module, function: &Function) -> String {
    annotated(module, function, None)
}

/// A function's text, with a remark beside one node.
pub(crate) fn annotated(module: &Module, function: &Function, remark: Option<(Value, &str)>) -> String {
    render(|out| Printer::new(module, &Symbols::of(module), function, remark, out).function(&symbol(&function.name, 0)))
}

pub fn print_type(module: &Module, ty: Type) -> String {
    match ty {
        Type::Void => "void".into(),
        Type::Opaque(opaque) => opaque.to_string(),
        Type::Number(scalar, 1) => scalar.to_string(),
        Type::Number(scalar, lanes) => format!("{scalar}x{lanes}"),
        Type::Ptr(space) => format!("ptr.{space}"),
        Type::Matrix { scalar, columns, rows } => format!("{scalar}x{rows}x{columns}"),
        Type::Array(id) => {
            let length = match (module.types[id].length, module.types[id].formula) {
                (Some(length), _) => length.to_string(),
                (None, Some(formula)) => format!("length {formula}"),
                (None, None) => "any".into(),
            };
            format!("[{length} x {}]", print_type(module, module.types[id].element))
        }
        Type::Struct(id) => format!("#{}", id.index()),
        Type::Ref(id) => format!("ref.{}<{}>", module.types[id].space, print_type(module, module.types[id].pointee)),
    }
}

fn render(write: impl FnOnce(&mut String) -> fmt::Result) -> String {
    let mut out = String::new();
    write(&mut out).expect("writing to a string cannot fail");
    out
}

fn separated<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T) -> fmt::Result,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        out.push_str(if index > 0 { "," } else { "" });
        write(out, item)
    })
}

struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\"", self.0.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

/// `@name`, and then `#count` if that many earlier things have the same name.
fn symbol(name: &str, count: usize) -> String {
    let is_plain = !name.is_empty() && name.bytes().all(super::lex::is_word_byte);
    let name = if is_plain { name.into() } else { Quoted(name).to_string() };
    if count == 0 { format!("@{name}") } else { format!("@{name}#{count}") }
}

struct Symbols {
    globals: PrimaryMap<GlobalId, String>,
    functions: PrimaryMap<FunctionId, String>,
}

impl Symbols {
    fn of(module: &Module) -> Self {
        fn unique<'a, Id: EntityRef>(names: impl Iterator<Item = &'a String>) -> PrimaryMap<Id, String> {
            let mut counts = FxHashMap::default();
            names.map(|name| symbol(name, *counts.entry(name).and_modify(|count| *count += 1).or_default())).collect()
        }
        let globals = unique(module.globals.values().map(|global| &global.name));
        Self { globals, functions: unique(module.functions.values().map(|function| &function.name)) }
    }
}

fn write_flags<F: bitflags::Flags>(out: &mut String, flags: F) -> fmt::Result {
    let names: Vec<String> = flags.iter_names().map(|(name, _)| name.to_lowercase()).collect();
    if names.is_empty() { Ok(()) } else { write!(out, " [{}]", names.join(" ")) }
}

fn write_global(out: &mut String, module: &Module, symbols: &Symbols, global: &Global) -> fmt::Result {
    write!(out, ": {}", print_type(module, global.ty))?;
    write_set(out, &global.qualifiers)?;
    if global.size != 0 || global.align != 0 {
        write!(out, " size {} align {}", global.size, global.align)?;
    }
    out.push_str(if global.is_imported { " imported" } else { "" });
    out.push_str(if global.is_exported { " exported" } else { "" });
    if let Some(initializer) = &global.initializer {
        out.push_str(" =");
        write_constant(out, symbols, initializer)?;
    }
    writeln!(out)
}

fn write_constant(out: &mut String, symbols: &Symbols, constant: &Constant) -> fmt::Result {
    match constant {
        Constant::Zero => write!(out, " zero"),
        Constant::Scalar(bits) => write!(out, " {bits:#x}"),
        Constant::Composite(parts) => {
            out.push_str(" {");
            separated(out, parts, |out, part| write_constant(out, symbols, part))?;
            write!(out, " }}")
        }
        Constant::Bytes { data, relocations } => {
            out.push_str(" bytes \"");
            data.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
            out.push('"');
            relocations.iter().try_for_each(|it| write!(out, " at {} {}", it.offset, symbols.globals[it.target]))
        }
    }
}

fn write_kernel(out: &mut String, kernel: &Kernel) -> fmt::Result {
    if !kernel.arguments.is_empty() {
        out.push_str("\n  arguments(");
        separated(out, &kernel.arguments, |out, argument| {
            let (name, type_name) = (Quoted(&argument.name), Quoted(&argument.type_name));
            write!(out, "({name} {type_name} {} {} {}", argument.kind, argument.size, argument.align)?;
            write_flags(out, argument.qualifiers)?;
            write!(out, ")")
        })?;
        out.push(')');
    }
    if let Some([x, y, z]) = kernel.required_group_size {
        write!(out, " group_size {x} {y} {z}")?;
    }
    if kernel.flushes_denormals {
        write!(out, " flush_denormals")?;
    }
    if kernel.attributes.is_empty() { Ok(()) } else { write!(out, " attributes {}", Quoted(&kernel.attributes)) }
}

fn lane_text(scalar: Option<Scalar>, bits: u64) -> String {
    match scalar {
        Some(Scalar::Bool) => (bits != 0).to_string(),
        Some(scalar) if scalar.is_float() && scalar.float(bits).is_nan() => format!("{bits:#x}"),
        Some(Scalar::F32) => format!("{:?}", f32::from_bits(bits as u32)),
        Some(scalar) if scalar.is_float() => format!("{:?}", scalar.float(bits)),
        Some(scalar) if !scalar.is_unsigned() => scalar.signed(bits).to_string(),
        _ => bits.to_string(),
    }
}

struct Printer<'a> {
    module: &'a Module,
    symbols: &'a Symbols,
    function: &'a Function,
    remark: Option<(Value, &'a str)>,
    out: &'a mut String,
    values: FxHashMap<Value, usize>,
    labels: FxHashMap<Label, usize>,
}

impl<'a> Printer<'a> {
    fn new(
        module: &'a Module,
        symbols: &'a Symbols,
        function: &'a Function,
        remark: Option<(Value, &'a str)>,
        out: &'a mut String,
    ) -> Self {
        Self { module, symbols, function, remark, out, values: FxHashMap::default(), labels: FxHashMap::default() }
    }

    fn function(&mut self, symbol: &str) -> fmt::Result {
        let function = self.function;
        write!(self.out, "{} {symbol}(", if function.kernel.is_some() { "kernel" } else { "function" })?;
        self.definitions(function.params(), &[])?;
        self.out.push(')');
        if function.result != Type::Void {
            write!(self.out, " -> {}", print_type(self.module, function.result))?;
        }
        self.out.push_str(if function.is_exported { " exported" } else { "" });
        if function.inline != Inline::Auto {
            write!(self.out, " {}", function.inline)?;
        }
        if let Some(kernel) = &function.kernel {
            write_kernel(self.out, kernel)?;
        }
        if function.is_defined {
            self.out.push_str(" {\n");
            self.region(function.body, 0)?;
        }
        writeln!(self.out)
    }

    fn number(&mut self, value: Value) -> usize {
        let next = self.values.len();
        *self.values.entry(value).or_insert(next)
    }

    fn label(&mut self, label: Label) -> usize {
        let next = self.labels.len();
        *self.labels.entry(label).or_insert(next)
    }

    fn name_and_type(&mut self, value: Value) -> fmt::Result {
        let (node, number) = (&self.function[value], self.number(value));
        write!(self.out, "%{number}")?;
        if node.name != Name::NONE {
            write!(self.out, " {}", Quoted(&self.module.names[node.name]))?;
        }
        write!(self.out, ": {}", print_type(self.module, node.ty))
    }

    /// Parameters or results, each with its initial value if there is one.
    fn definitions(&mut self, values: &[Value], initial: &[Value]) -> fmt::Result {
        for (index, &value) in values.iter().enumerate() {
            self.out.push_str(if index > 0 { ", " } else { "" });
            self.name_and_type(value)?;
            write_flags(self.out, self.function[value].flags)?;
            if let Some(&initial) = initial.get(index) {
                self.out.push_str(" =");
                self.operands(&[initial])?;
            }
        }
        Ok(())
    }

    fn operands(&mut self, values: &[Value]) -> fmt::Result {
        for (index, &value) in values.iter().enumerate() {
            self.out.push_str(if index > 0 { ", " } else { " " });
            let (op, ty) = self.function.nodes.get(value).map_or((Op::Splat, Type::Void), |node| (node.op, node.ty));
            let text = match op {
                Op::Const(bits) => lane_text(ty.scalar(), bits),
                Op::ConstVector(list) => {
                    let lanes: Vec<String> =
                        self.function[list].iter().map(|&bits| lane_text(ty.scalar(), bits)).collect();
                    format!("<{}>", lanes.join(" "))
                }
                Op::Undef => "undef".into(),
                Op::Global(id) => {
                    self.out.push_str(&self.symbols.globals[id]);
                    continue;
                }
                _ => {
                    let number = self.number(value);
                    write!(self.out, "%{number}")?;
                    continue;
                }
            };
            write!(self.out, "{text}:{}", print_type(self.module, ty))?;
        }
        Ok(())
    }

    fn indent(&mut self, depth: usize) {
        self.out.extend(std::iter::repeat_n("  ", depth));
    }

    /// A region's lines and its closing brace.
    fn region(&mut self, region: Region, depth: usize) -> fmt::Result {
        let data = &self.function[region];
        for &value in &data.nodes {
            self.indent(depth + 1);
            match self.function[value].op.label() {
                Some(label) => self.construct(value, label, depth + 1)?,
                None => self.node(value)?,
            }
        }
        if data.exit != Exit::yielding(&[]) {
            self.indent(depth + 1);
            match data.exit.target {
                Target::Yield => self.out.push_str("yield"),
                Target::Return => self.out.push_str("return"),
                Target::Unreachable => self.out.push_str("unreachable"),
                Target::Break(label) => {
                    let number = self.label(label);
                    write!(self.out, "break ^{number}")?;
                }
            }
            self.operands(&data.exit.values)?;
            self.out.push('\n');
        }
        self.indent(depth);
        write!(self.out, "}}")
    }

    fn node(&mut self, value: Value) -> fmt::Result {
        let node = &self.function[value];
        if node.ty != Type::Void {
            self.name_and_type(value)?;
            self.out.push_str(" = ");
        }
        match node.op {
            Op::Call(id) if self.module.functions.is_valid(id) => {
                write!(self.out, "call {}", self.symbols.functions[id])?
            }
            op => write!(self.out, "{op}")?,
        }
        self.operands(&node.args)?;
        self.end_line(value, "")
    }

    fn end_line(&mut self, value: Value, brace: &str) -> fmt::Result {
        let node = &self.function[value];
        write_flags(self.out, node.flags)?;
        if node.location != Location::NONE {
            write!(self.out, " !{}:{}", node.location.file(), node.location.line())?;
        }
        match self.remark {
            Some((at, remark)) if at == value => writeln!(self.out, "{brace}    ; <-- {remark}"),
            _ => writeln!(self.out, "{brace}"),
        }
    }

    fn construct(&mut self, value: Value, label: Label, depth: usize) -> fmt::Result {
        let function = self.function;
        let (node, control) = (&function[value], &function[label]);
        self.definitions(&control.results, &[])?;
        self.out.push_str(if control.results.is_empty() { "" } else { " = " });
        match node.op {
            Op::Block(_) => {
                let number = self.label(label);
                write!(self.out, "block ^{number}")?;
            }
            Op::Loop(_) => {
                let number = self.label(label);
                write!(self.out, "loop ^{number} (")?;
                self.definitions(control.regions.first().map_or(&[], |&body| &function[body].params), &node.args)?;
                self.out.push(')');
                if control.unroll != Unroll::Auto {
                    write!(self.out, " {}", control.unroll)?;
                }
            }
            op => {
                self.out.push_str(if matches!(op, Op::If(_)) { "if" } else { "switch" });
                self.operands(&node.args)?;
            }
        }
        self.end_line(value, " {")?;
        if let Op::Switch(_) = node.op {
            return self.switch_arms(label, depth);
        }
        for (index, &region) in control.regions.iter().enumerate() {
            if index > 0 {
                if function[region].nodes.is_empty() && function[region].exit == Exit::yielding(&[]) {
                    break;
                }
                self.out.push_str(" else {\n");
            }
            self.region(region, depth)?;
        }
        writeln!(self.out)
    }

    fn switch_arms(&mut self, label: Label, depth: usize) -> fmt::Result {
        let control = &self.function[label];
        let mut cases = vec![String::new(); control.regions.len()];
        for &(bits, arm) in &control.cases {
            cases.get_mut(arm as usize).map_or(Ok(()), |text| write!(text, " {bits}"))?;
        }
        for (index, (&region, values)) in control.regions.iter().zip(cases).enumerate() {
            self.indent(depth + 1);
            writeln!(self.out, "{}{values} {{", if index + 1 == control.regions.len() { "default" } else { "case" })?;
            self.region(region, depth + 1)?;
            self.out.push('\n');
        }
        self.indent(depth);
        writeln!(self.out, "}}")
    }
}
