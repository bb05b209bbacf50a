//! What the writer promises about a shader, and what survives reading it again.

use cruller_shader::{Options, Target, compile};
use cruller_spirv_tests::samples;
use spirv::{ExecutionMode, Op};

use crate::{assemble, instructions};

fn to(target: Target, name: &str, source: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
    compile(name, source, &Options { target, ..Options::default() })
        .map(|output| output.code)
        .map_err(|error| error.to_string())
}

fn through_spirv(name: &str, source: &str) -> String {
    String::from_utf8(to(Target::Glsl, "x.spv", to(Target::Spirv, name, source).unwrap()).unwrap()).unwrap()
}

#[test]
fn samples_come_back_as_glsl_that_compiles_to_the_same_bytes_each_time() {
    for sample in samples("stages").into_iter().chain(samples("compute")) {
        let module = sample.to_spirv(true);
        assert_eq!(module, sample.to_spirv(true), "{}", sample.name());
        for module in [module, sample.to_spirv(false)] {
            let glsl = sample.compile(".spv", &module, Target::Glsl, true);
            sample.compile("", &glsl, Target::Spirv, true);
        }
    }
}

#[test]
fn missing_slots_are_the_lowest_that_are_free() {
    let glsl = through_spirv(
        "x.vert",
        "#version 450
        in mat2 wide; layout(location = 1) in vec4 placed; in float narrow;
        layout(binding = 0) uniform sampler2D first; uniform sampler2D second; uniform Block { vec4 member; };
        void main() {}",
    );
    for (name, slot) in
        [("wide", "location = 2"), ("narrow", "location = 4"), ("second", "binding = 1"), ("Block", "binding = 0")]
    {
        assert!(glsl.lines().any(|line| line.contains(name) && line.contains(slot)), "{name} in\n{glsl}");
    }
}

#[test]
fn layouts_are_found_again() {
    let glsl = through_spirv(
        "x.comp",
        "#version 450
        layout(local_size_x = 1) in; struct Inner { mat2x3 m; };
        layout(std140) buffer Wide { float a[2]; layout(row_major) Inner inner; layout(offset = 256) int far; };
        void main() {}",
    );
    assert!(["std140", "row_major", "offset = 256"].iter().all(|word| glsl.contains(word)), "{glsl}");
}

#[test]
fn a_counted_loop_takes_three_blocks_and_a_scaling_one_instruction() {
    let source = "#version 330\nuniform int n; uniform float by; in vec4 a; out vec4 b;
        void main() { vec4 x = a; for (int i = 0; i < n; i++) x = sin(x) * by; b = x; }";
    let module = instructions(&to(Target::Spirv, "x.frag", source).unwrap());
    let count = |op| module.iter().filter(|it| it.0 == op).count();
    assert_eq!([Op::Label, Op::SelectionMerge, Op::VectorTimesScalar, Op::CompositeConstruct].map(count), [4, 0, 1, 0]);
}

#[test]
fn what_spirv_lacks_is_named_with_its_line() {
    let error = to(Target::Spirv, "old.vert", "void main() {\n gl_Position = gl_Vertex;\n}").unwrap_err();
    assert!(error.contains("old.vert:2: SPIR-V has no `gl_Vertex`"), "{error}");
}

#[test]
fn either_byte_order_is_read() {
    let module = samples("stages")[0].to_spirv(true);
    let swapped: Vec<u8> = module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(to(Target::Glsl, "x.spv", swapped).unwrap(), to(Target::Glsl, "x.spv", module).unwrap());
}

#[test]
fn an_output_starts_with_its_initial_value() {
    let module = to(Target::Spirv, "x.frag", "#version 450\nout float a, b;\nvoid main() { b = 2.5; }").unwrap();
    let mut all = instructions(&module);
    let constant = all.iter().find(|it| it.0 == Op::Constant).unwrap().1[1];
    all.iter_mut().find(|it| it.0 == Op::Variable).unwrap().1.push(constant);
    let glsl = String::from_utf8(to(Target::Glsl, "x.spv", assemble(&module, &all)).unwrap()).unwrap();
    assert!(glsl.contains("a = 2.5"), "{glsl}");
}

#[test]
fn an_evaluation_shader_that_leaves_its_spacing_to_the_control_stage_gains_none() {
    let module = to(Target::Spirv, "x.tese", "#version 450\nlayout(quads) in;\nvoid main() {}").unwrap();
    let is_spacing = |it: &(Op, Vec<u32>)| it.0 == Op::ExecutionMode && it.1[1] == ExecutionMode::SpacingEqual as u32;
    let (spacings, rest): (Vec<_>, Vec<_>) = instructions(&module).into_iter().partition(is_spacing);
    assert_eq!(spacings.len(), 1);
    let module = assemble(&module, &rest);
    assert!(!instructions(&to(Target::Spirv, "x.spv", &module).unwrap()).iter().any(is_spacing));
    assert!(to(Target::Glsl, "x.spv", &module).unwrap_err().contains("control stage"));
}

#[test]
fn a_non_uniform_index_and_a_demotion_survive() {
    let sample = samples("stages").into_iter().find(|sample| sample.name() == "vulkan-bindless.frag").unwrap();
    let glsl = String::from_utf8(sample.compile(".spv", &sample.to_spirv(true), Target::Glsl, true)).unwrap();
    assert!(glsl.contains("nonuniformEXT(map)") && glsl.contains("demote;"), "{glsl}");
}

#[test]
fn an_error_names_the_instruction() {
    let module = samples("stages")[0].to_spirv(true);
    let mut all = instructions(&module);
    all.iter_mut().find(|it| it.0 == spirv::Op::Load).unwrap().1[2] = 99_999;
    let error = compile("x.spv", assemble(&module, &all), &Options::default()).unwrap_err().to_string();
    assert!(error.contains("x.spv: OpLoad at byte 0x") && error.contains("%99999 is not a value"), "{error}");
}
