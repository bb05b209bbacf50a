//! What the writer promises about a shader, and what survives reading it again.

use cruller_shader::{Options, Target, compile};
use cruller_spirv_tests::samples;
use spirv::Op;

use crate::instructions;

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
