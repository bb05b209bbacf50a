//! Runs each reader, and checks what it accepts. Each function returns whether the input was accepted.
//!
//! Words on the first line of a source choose its options, so that a mutation can change them too. No header is ever
//! read from disk.

use std::borrow::Cow;

use cruller_ir::shader::Stage;
use cruller_ir::{Module, text, verify};
use cruller_kernel::cpu::{self, Isa, Specialization};
use cruller_kernel::{Compiled, Error, Form, Source};
use cruller_shader::Target;
use cruller_syntax::{Context, Dialect, Rules, preprocess};

/// One valid program in this many goes on to machine code, which is far slower than any reader.
const COMPILED_SHARE: u32 = 4;

const HEADERS: [(&str, &str); 3] = [
    ("once.h", "#pragma once\n#define ONCE(x) x\n"),
    ("open.h", "#if OPEN\nONCE("),
    ("loop.h", "#if __COUNTER__ < 3\n#include \"loop.h\"\n#endif\n"),
];

fn asks_for(input: &[u8], word: &str) -> bool {
    input
        .split(|&byte| byte == b'\n')
        .take(1)
        .flat_map(|line| line.split(|&byte| byte == b' '))
        .any(|it| it == word.as_bytes())
}

/// A number that is as good as random, and the same each time for one input.
fn dice(input: &[u8], sides: u32) -> u32 {
    crc32fast::hash(input) % sides
}

fn preprocessor_options() -> cruller_syntax::Options {
    let headers = HEADERS.map(|(name, text)| (name.into(), text.into())).into();
    cruller_syntax::Options { headers, ignores_disk: true, ..Default::default() }
}

struct Plain(Rules);

impl Dialect for Plain {
    fn rules(&self) -> Rules {
        self.0
    }

    fn predefined(&self, name: &str) -> Option<Cow<'static, str>> {
        (name == "TWICE").then_some("(x) x x".into())
    }

    fn expands_pragma(&self, word: &str) -> bool {
        word == "unroll"
    }
}

/// The text that C's preprocessor prints must give the same tokens, since program binaries hold it.
pub fn preprocessor(input: &[u8]) -> bool {
    let glsl = asks_for(input, "glsl");
    let run = |source: &[u8]| {
        let (mut context, rules) = (Context::default(), Rules { glsl, undefined_is_error: glsl, ..Rules::default() });
        let output = preprocess(&mut context, "input.h", source, &preprocessor_options(), &mut Plain(rules));
        let spellings = Vec::from_iter(output.tokens.iter().map(|&token| context.names.spelling(token).to_owned()));
        assert_eq!(context.diagnostics.has_errors(), context.log().lines().any(|line| line.starts_with("error")));
        (!context.diagnostics.has_errors()).then(|| (spellings, output.print(&context)))
    };
    let Some((tokens, printed)) = run(input) else { return false };
    assert!(glsl || run(printed.as_bytes()).is_some_and(|again| again.0 == tokens), "the printed text differs");
    true
}

pub fn build(source: Source) -> cruller_kernel::Result<Compiled> {
    let words = ["-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-fast-relaxed-math", "-cl-single-precision-constant"];
    let words = Vec::from_iter(words.into_iter().filter(|word| asks_for(source.bytes, word)));
    let options = cruller_kernel::Options::parse(&words.join(" "))?;
    let options = cruller_kernel::Options { preprocessor: preprocessor_options(), ..options };
    if asks_for(source.bytes, "object") {
        Compiled::compile(source, &options)
    } else {
        Compiled::build(source, &options)
    }
}

fn kernels(input: &[u8], outcome: cruller_kernel::Result<Compiled>) -> bool {
    let program = match outcome {
        Ok(program) => program,
        Err(error) => {
            assert!(!matches!(error, Error::Internal(_)) && error.to_string().contains("error"), "{error}");
            return false;
        }
    };
    let module = program.module();
    verify(module).unwrap();
    if dice(input, COMPILED_SHARE) == 0 && program.form() == Form::Executable {
        assert!(Compiled::from_binary(&program.binary()).is_ok(), "the program's binary does not load");
        let kernels = Vec::from_iter(module.kernels().map(|(id, _)| id));
        if let Some(&kernel) = kernels.get(input.len() % kernels.len().max(1)) {
            cpu::compile(module, kernel, &Specialization::typical(module, kernel, Isa::Avx2, None), &|_| 1 << 40);
        }
    }
    true
}

pub fn opencl_c(input: &[u8]) -> bool {
    kernels(input, build(Source::opencl_c(input)))
}

pub fn llvm(input: &[u8]) -> bool {
    kernels(input, build(Source::llvm(input)))
}

/// The last four bytes are replaced by the checksum of the rest, or else nearly every input would stop there.
pub fn binary(input: &[u8]) -> bool {
    let contents = &input[..input.len().saturating_sub(size_of::<u32>())];
    kernels(input, Compiled::from_binary(&[contents, &crc32fast::hash(contents).to_le_bytes()].concat()))
}

/// The stage and the dialect that the first line names.
pub fn shader_options(input: &[u8]) -> cruller_shader::Options {
    let stage = Stage::ALL.iter().copied().find(|stage| asks_for(input, stage.name())).or(Some(Stage::Fragment));
    cruller_shader::Options { stage, vulkan: asks_for(input, "vulkan"), ..Default::default() }
}

/// The shader for this target, unless it holds something that the target lacks.
fn compile_shader(name: &str, input: &[u8], options: &cruller_shader::Options) -> Option<Vec<u8>> {
    match cruller_shader::compile(name, input, options) {
        Ok(output) => Some(output.code),
        Err(error) => {
            assert!(!error.to_string().contains("internal error"), "{error}");
            None
        }
    }
}

/// The target and style that an input is compiled with.
fn varied(input: &[u8], options: cruller_shader::Options) -> cruller_shader::Options {
    let choices = [(Target::Glsl, false, false), (Target::Glsl, true, true), (Target::Spirv, false, false)];
    let (target, unoptimized, minify) = choices[dice(input, choices.len() as u32) as usize];
    cruller_shader::Options { target, unoptimized, minify, reflect: true, ..options }
}

/// What is written from valid GLSL must be valid too.
pub fn glsl(input: &[u8]) -> bool {
    let options = shader_options(input);
    let preprocessor = cruller_syntax::Options { ignores_disk: true, ..Default::default() };
    let front = cruller_front_glsl::Options { vulkan: options.vulkan, preprocessor };
    let output = cruller_front_glsl::compile("input", input, options.stage.unwrap(), &front);
    let Some(module) = output.module else {
        assert!(output.log.contains("error"));
        return false;
    };
    verify(&module).unwrap();
    let options = varied(input, options);
    if let Some(code) = compile_shader("input", input, &options) {
        let name = if options.target == Target::Spirv { "output.spv" } else { "output" };
        if let Err(error) = cruller_shader::check(name, code, &options) {
            panic!("{error}");
        }
    }
    true
}

pub fn spirv(input: &[u8]) -> bool {
    if cruller_kernel::spirv::holds_kernels(input) {
        let _ = cruller_kernel::spirv::specialize(input, 0, &[1, 0, 0, 0]);
        return kernels(input, build(Source::spirv(input)));
    }
    let Ok(module) = cruller_front_spirv::read_shader(input, None, false) else { return false };
    verify(&module).unwrap();
    compile_shader("input.spv", input, &varied(input, Default::default()));
    true
}

/// The parser leaves checking to the verifier. What passes both must print as text that does too.
pub fn ir(input: &[u8]) -> bool {
    let read = |text: &str| text::parse(text).ok().filter(|module: &Module| verify(module).is_ok());
    let Some(module) = read(&String::from_utf8_lossy(input)) else { return false };
    assert!(read(&text::print(&module)).is_some(), "the printed text is not valid");
    true
}
