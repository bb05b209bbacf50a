//! Files as people save them, headers, and input at and past the limits.

use cruller_front_glsl::{Options, PreprocessorOptions, compile, limits};
use cruller_ir::shader::Stage;
use cruller_ir::text::print;

use crate::read;

fn program(top: &str, body: &str) -> String {
    format!("#version 450\nbuffer Data {{ int x; }};\n{top}\nvoid main() {{\n{body}\n}}\n")
}

fn log(top: &str, body: &str) -> String {
    read("input.comp", program(top, body).as_bytes()).log
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let plain = program("#define TWICE(v) \\\n ((v) + (v))", "x = TWICE(x); // one µs");
    let latin1: Vec<u8> = plain.chars().map(|letter| letter as u8).collect();
    let ir = |source: &[u8]| print(&read("input.comp", source).module.unwrap());
    for source in [format!("\u{feff}{plain}").as_bytes(), plain.replace('\n', "\r\n").as_bytes(), &latin1] {
        assert_eq!(ir(source), ir(plain.as_bytes()));
    }
}

#[test]
fn an_error_in_a_header_names_the_header() {
    let headers = vec![("light.h".into(), b"\nfloat glow() { return NAME; }".to_vec())];
    let preprocessor = PreprocessorOptions { headers, defines: vec!["NAME=shine".into()], ..Default::default() };
    let source = program("#include \"light.h\"", "");
    let log = compile("input.comp", source.as_bytes(), Stage::Compute, &Options { vulkan: true, preprocessor }).log;
    assert!(log.contains("`shine` is not declared") && log.contains("light.h:2"), "{log}");
}

#[test]
fn input_past_a_limit_is_refused_and_input_below_it_is_not() {
    type Shape = fn(usize) -> String;
    let shapes: [(usize, Shape); 6] = [
        (limits::NESTING as usize, |n| format!("x = {}x{};", "(".repeat(n), ")".repeat(n))),
        (limits::NESTING as usize, |n| format!("{}x++;", "if (x > 0) ".repeat(n))),
        (limits::EXPRESSION_DEPTH.into(), |n| format!("x = x{};", " + x".repeat(n))),
        (limits::TYPE_DEPTH as usize, |n| format!("int a{};", "[1]".repeat(n))),
        (limits::COMPONENTS as usize, |n| format!("int a[{n}];")),
        (limits::COMPARED_COMPONENTS as usize, |n| {
            format!("int a[{}], b[a.length()]; x = int(a == b || b == a);", n.div_ceil(2))
        }),
    ];
    for (limit, shape) in shapes {
        assert_eq!(log("", &shape(limit - 4)), "");
        assert!(log("", &shape(limit + 1)).contains(&format!("limit of {limit}")), "{}", shape(2));
    }
}

#[test]
fn constants_that_double_at_each_step_are_refused() {
    let step = |n: usize| format!("struct S{n} {{ S{0} a[2]; }}; const S{n} c{n} = {{{{c{0}, c{0}}}}};\n", n - 1);
    let top = format!("struct S0 {{ mat4 m; }}; const S0 c0 = S0(mat4(1));\n{}", (1..40).map(step).collect::<String>());
    assert!(log(&top, "").contains(&format!("limit of {}", limits::CONSTANT_COMPONENTS)));
}

#[test]
fn structures_that_double_at_each_step_are_refused() {
    let steps: String = (1..20).map(|n| format!("struct S{n} {{ S{} a, b; }};\n", n - 1)).collect();
    assert!(log(&format!("struct S0 {{ int a; }}; {steps}"), "").contains(&format!("limit of {}", limits::MEMBERS)));
}

#[test]
fn overloads_have_a_limit() {
    let overloads = |count| (0..count).map(|n| format!("void f(int a[{}]);\n", n + 1)).collect::<String>();
    assert_eq!(log(&overloads(limits::OVERLOADS), ""), "");
    assert!(log(&overloads(limits::OVERLOADS + 1), "").contains("more overloads than the limit"));
}

#[test]
fn a_long_else_if_chain_does_not_nest() {
    let arms: Vec<String> = (0..5000).map(|n| format!("if (x == {n}) x = {};", n * 3)).collect();
    assert_eq!(log("", &arms.join(" else ")), "");
}
