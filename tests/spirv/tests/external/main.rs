//! Our modules are judged by Khronos's validator and run on Mesa's lavapipe, and other compilers' are read.

mod lavapipe;

use std::io::Write;
use std::process::{Command, Stdio};

use cruller_shader::Target;
use cruller_spirv_tests::{Sample, input, kernels_from_spirv, kernels_to_spirv, run_kernel, samples};

/// Runs a program from the path as a filter.
fn pipe(command: &str, input: &[u8], about: &Sample) -> Vec<u8> {
    let mut words = command.split(' ');
    let mut child = (Command::new(words.next().unwrap()).args(words))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run `{command}`: {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "`{command}` refuses {}\n{}",
        about.name(),
        String::from_utf8_lossy(&output.stdout)
    );
    output.stdout
}

fn glslang(sample: &Sample, source: &[u8]) -> Vec<u8> {
    let file = format!("{}/{}-{:?}.spv", env!("CARGO_TARGET_TMPDIR"), sample.name(), std::thread::current().id());
    let client = if sample.is_vulkan() { "-V --target-env vulkan1.2" } else { "-G" };
    let stage = sample.path.extension().unwrap().display();
    pipe(&format!("glslangValidator {client} --aml --amb --stdin -S {stage} -o {file}"), source, sample);
    std::fs::read(file).unwrap()
}

/// A shader as a module, by each way through Cruller.
fn routes(sample: &Sample) -> [(&'static str, Vec<u8>); 6] {
    let (ours, theirs) = (sample.to_spirv(true), glslang(sample, sample.text.as_bytes()));
    let by_glsl = |module| glslang(sample, &sample.compile(".spv", module, Target::Glsl, true));
    [
        ("unoptimised", sample.to_spirv(false)),
        ("ours, read again", sample.compile(".spv", &ours, Target::Spirv, true)),
        ("ours, as GLSL", by_glsl(&ours)),
        ("glslang's, optimised", sample.compile(".spv", &theirs, Target::Spirv, true)),
        ("glslang's, as GLSL", by_glsl(&theirs)),
        ("optimised", ours),
    ]
}

#[test]
fn every_module_is_valid() {
    for sample in samples("stages").into_iter().chain(samples("compute")) {
        let environment = if sample.is_vulkan() { "vulkan1.2" } else { "opengl4.5" };
        // glslang makes the last step of the others, so for them it is enough that it accepts our GLSL.
        for (route, module) in routes(&sample).into_iter().filter(|route| !route.0.ends_with("as GLSL")) {
            println!("{}, {route}", sample.name());
            pipe(&format!("spirv-val --target-env {environment} -"), &module, &sample);
        }
    }
    for sample in samples("kernels") {
        pipe("spirv-val --target-env opencl2.0 -", &kernels_to_spirv(&sample.build()), &sample);
    }
}

#[test]
fn compute_shaders_give_right_results_on_lavapipe() {
    let device = lavapipe::Lavapipe::open();
    for sample in samples("compute") {
        let expected = device.run(&glslang(&sample, sample.text.as_bytes()), &input());
        sample.check_start(&expected);
        for (route, module) in routes(&sample) {
            assert_eq!(device.run(&module, &input()), expected, "{}, {route}", sample.name());
        }
    }
}

#[test]
fn kernels_from_clang_give_the_results_of_their_source() {
    for sample in samples("kernels") {
        let expected = run_kernel(&sample.build(), "reference");
        for level in ["-O0", "-O2"] {
            let clang = format!(
                "clang-15 -c -x cl -cl-std=CL2.0 -target spir64 -emit-llvm -Xclang -no-opaque-pointers {level} -o - -"
            );
            let module = pipe("llvm-spirv-15 -o - -", &pipe(&clang, sample.text.as_bytes(), &sample), &sample);
            let program = kernels_from_spirv(&module).unwrap();
            for device in ["reference", "cpu"] {
                assert_eq!(run_kernel(&program, device), expected, "{} at {level} on {device}", sample.name());
            }
        }
    }
}
