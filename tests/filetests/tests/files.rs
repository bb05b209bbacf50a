//! Runs the files under `files/`. Each is a kernel or a shader, with lines like these in its comments:
//!
//! | | |
//! |---|---|
//! | `compile: WORDS` | `--portable` lowers nothing; `--overlapping` lets buffers overlap; `--group=N` fixes the group's size; `--vectors` goes on to the CPU's vector code; `--gpu` moves private arrays, with 4 KB of local memory for 64 items; the rest go to the front end |
//! | `check: TEXT` | the output has this, after what the `check` before it found |
//! | `check-not: TEXT` | the output has this nowhere |
//! | `check-not-yet: TEXT` | the output does not have this before what the last `check` found |
//! | `check-count: N TEXT` | the output has this exactly so often |
//! | `run: kernel([0, 0], 2) over 2 gives [5, 6]` | on the reference device and the CPU, the first buffer ends so |
//!
//! The output is bottom IR, or GLSL for a shader. Numbers are `int`s, or `float`s if they have a point, and `[7; 3]`
//! repeats one. `over` gives the number of work-items, which form one group; without it there is one.

use std::fs;
use std::path::Path;

use cruller_ir::kernel::Query;
use cruller_ir::{Flags, Type, on_large_stack, text};
use cruller_kernel::cpu::{Isa, Specialization, to_vectors};
use cruller_kernel::{Compiled, Options, Source};
use cruller_opt::{KERNEL, Launch, PrivateBudget, TargetDescription, extract, optimize_kernel, place_private_arrays};
use cruller_runtime::{Argument, Buffer, Context, Device, NdRange, Program, Queue, QueueOptions};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

macro_rules! folders {
    ($($folder:ident)*) => {$(
        #[test]
        fn $folder() {
            check_folder(stringify!($folder));
        }
    )*};
}

folders!(control inline lanes loops lower memory place promote shaders simplify);

fn check_folder(folder: &str) {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("files").join(folder)).unwrap();
    let failures: Vec<String> = (files.map(|file| file.unwrap().path()))
        .filter_map(|path| Some(format!("{}: {}", path.display(), on_large_stack(|| check_file(&path)).err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn check_file(path: &Path) -> Result<()> {
    let source = fs::read_to_string(path)?;
    let directives: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": ")).collect();
    let all = |name| directives.iter().filter(move |directive| directive.0 == name).map(|directive| directive.1);
    let output = if path.extension().is_some_and(|extension| extension == "cl") {
        let (own, passed): (Vec<_>, Vec<_>) =
            all("compile").flat_map(str::split_whitespace).partition(|it| it.starts_with("--"));
        let compiled = Compiled::build(Source::opencl_c(&source), &Options::parse(&passed.join(" "))?)?;
        all("run").try_for_each(|call| run(&compiled, call))?;
        if own.contains(&"--vectors") { vector_ir(&compiled) } else { bottom_ir(&compiled, &own)? }
    } else {
        String::from_utf8(cruller_shader::compile(path, &source, &Default::default())?.code)?
    };

    let (mut rest, mut checks) = (&output[..], all("run").count());
    for &(name, wanted) in &directives {
        let holds = match (name, wanted.split_once(' ')) {
            ("check", _) => rest.split_once(wanted).map(|(_, after)| rest = after).is_some(),
            ("check-not", _) => !output.contains(wanted),
            ("check-not-yet", _) => !output[..output.len() - rest.len()].contains(wanted),
            ("check-count", Some((count, wanted))) => output.matches(wanted).count() == count.parse::<usize>()?,
            _ if name.starts_with("check") => false,
            _ => continue,
        };
        holds.then_some(()).ok_or_else(|| format!("`{name}: {wanted}` fails on\n{output}"))?;
        checks += 1;
    }
    if checks == 0 { Err("it checks nothing".into()) } else { Ok(()) }
}

fn bottom_ir(compiled: &Compiled, options: &[&str]) -> Result<String> {
    let target = if options.contains(&"--portable") { TargetDescription::PORTABLE } else { TargetDescription::SCALAR };
    let group: Option<u64> =
        options.iter().find_map(|option| option.strip_prefix("--group=")).map(str::parse).transpose()?;
    let query = |query, _| match (query, group) {
        (Query::LocalSize, Some(size)) => size..=size,
        (Query::LocalId, Some(size)) => 0..=size - 1,
        _ => 0..=i32::MAX as u64,
    };
    let mut output = String::new();
    for (id, _) in compiled.module().kernels() {
        let mut module = extract(compiled.module(), id);
        let kernel = &mut module[KERNEL];
        for param in kernel.params().to_vec() {
            let is_apart = matches!(kernel.ty(param), Type::Ptr(_)) && !options.contains(&"--overlapping");
            kernel[param].flags.set(Flags::RESTRICT, is_apart);
        }
        let launch = Launch { query: &query, arguments: &[] };
        optimize_kernel(&mut module, &target, &launch);
        if options.contains(&"--gpu") {
            let budget = PrivateBudget {
                few_elements: 4,
                registers: 24,
                indexed_registers: 0,
                local_bytes: 4096,
                group_size: 64,
            };
            let placements = place_private_arrays(&mut module, KERNEL, &target, &launch, budget);
            output.extend(placements.iter().map(|placement| format!("{placement}\n")));
        }
        output.extend(module.functions.values().map(|function| text::print_function(&module, function)));
    }
    Ok(output)
}

/// The blocks, the remarks and the code of a large launch with 16 lanes.
fn vector_ir(compiled: &Compiled) -> String {
    let (module, mut output) = (compiled.module(), String::new());
    for (id, _) in module.kernels() {
        let launch = Specialization::typical(module, id, Isa::Avx512, None);
        let vectorized = to_vectors(module, id, &launch, &|_| 1 << 20);
        let report = &vectorized.interface.report;
        output.extend(report.blocks.iter().map(|(_, block)| format!("{block:?}\n")));
        output.extend(report.remarks.iter().map(|(_, remark)| format!("{remark:?}\n")));
        output += &text::print_function(&vectorized.module, &vectorized.module[vectorized.entry]);
    }
    output
}

/// The bits of a number, or of each in a list.
fn words(text: &str) -> Result<Vec<u32>> {
    let list = text.trim_matches(['[', ']', ',', ' ']);
    let (list, copies) = list.split_once("; ").unwrap_or((list, "1"));
    let word = |number: &str| -> Result<u32> {
        Ok(if number.contains('.') { number.parse::<f32>()?.to_bits() } else { number.parse::<i64>()? as u32 })
    };
    Ok(list.split(", ").map(word).collect::<Result<Vec<_>>>()?.repeat(copies.parse()?))
}

fn run(compiled: &Compiled, line: &str) -> Result<()> {
    let (call, expected) = line.split_once(" gives ").ok_or("a run must say what it gives")?;
    let (call, items) = call.split_once(" over ").unwrap_or((call, "1"));
    let (name, arguments) = call.trim_end_matches(')').split_once('(').ok_or("a run must be a call")?;
    let (expected, items, mut is_in_list) = (words(expected)?, [items.parse()?], false);
    let ends_argument = |character| {
        is_in_list = character == '[' || is_in_list && character != ']';
        character == ',' && !is_in_list
    };
    let arguments: Vec<&str> = arguments.split(ends_argument).collect();
    for id in ["reference", "cpu"] {
        let device = Device::find(id).ok_or("a device is missing")?;
        let queue = Queue::new(&Context::new(&[device]), device, QueueOptions::default())?;
        let argument = |text: &&str| -> Result<Argument> {
            let words = words(text)?;
            Ok(if text.contains('[') {
                Argument::Buffer(Buffer::from_slice(&words)?)
            } else {
                Argument::value(words[0])
            })
        };
        let arguments = arguments.iter().map(argument).collect::<Result<Vec<_>>>()?;
        queue.launch(&Program::load(compiled)?.kernel(name)?, &arguments, NdRange::new(&items).with_local(&items))?;
        let (Argument::Buffer(first), mut actual) = (&arguments[0], expected.clone()) else {
            return Err("no buffer".into());
        };
        queue.read(first, 0, &mut actual)?;
        if actual != expected {
            return Err(format!("`{line}` gives the bits {actual:?} on `{id}`").into());
        }
    }
    Ok(())
}
