//! The library's interface, as a build script uses it.

use cruller_shader::{Options, Stage, Target, check, compile, compile_file};
use serde_json::{Value, json};

const SOURCE: &str = "#version 450
layout(std140, binding = 1) uniform Scene { float time; mat3 turn; vec2 taps[2]; } scene;
layout(binding = 4) uniform sampler2D image;
layout(location = 3) in vec2 uv;
out vec4 color;
void main() { color = texture(image, uv) + texture(image, uv) * (2.0 * 0.5); }
";

#[test]
fn a_vast_array_is_not_copied_by_its_elements() {
    let old = "uniform float u[99999999]; float f(float a[99999999]) { a[0] = 1.; return a[int(a[1])]; }
        void main() { gl_FragColor.x = f(u); }";
    let new = "#version 450\nbuffer B { float a[9999][9999], b[9999][9999]; }; void main() { b = a; }";
    for (source, target) in [(old, Target::Glsl), (new, Target::Spirv)] {
        let error = compile("vast.frag", source, &Options { target, ..Options::default() }).unwrap_err().to_string();
        assert!(error.contains("over the limit of 1048576"), "{error}");
    }
}

#[test]
fn a_call_tree_that_doubles_at_each_level_is_quick_or_refused() {
    let shader = |leaf: &str| {
        let level = |n: usize| format!("void f{n}(writeonly image1D p) {{ f{0}(p); f{0}(p); }}\n", n - 1);
        let head = "#version 450\nlayout(local_size_x = 2) in; writeonly uniform image1D picture;";
        let levels: String = (1..60).map(level).collect();
        format!("{head} void f0(writeonly image1D p) {{ {leaf}; }}\n{levels}void main() {{ f59(picture); }}")
    };
    let code = compile("tree.comp", shader("imageStore(p, 0, vec4(1))"), &Options::default()).unwrap().code;
    assert!(String::from_utf8(code).unwrap().contains("(writeonly image1D p)"));
    let error = compile("tree.comp", shader("barrier()"), &Options::default()).unwrap_err().to_string();
    assert!(error.contains("must be inlined") && error.contains("tree.comp:2"), "{error}");
}

#[test]
fn reflection_gives_places_and_offsets() {
    let output = compile("a.frag", SOURCE, &Options { reflect: true, ..Options::default() }).unwrap();
    let found: Value = serde_json::from_str(&output.reflection.unwrap()).unwrap();
    assert_eq!(found["inputs"], json!([{ "name": "uv", "type": "vec2", "location": 3 }]));
    assert_eq!(found["uniforms"], json!([{ "name": "image", "type": "sampler2D", "binding": 4 }]));
    let block = &found["uniform_blocks"][0];
    assert_eq!((&block["type"], &block["size"]), (&json!("Scene"), &json!(96)));
    assert_eq!((&block["members"][1]["offset"], &block["members"][1]["matrix_stride"]), (&json!(16), &json!(16)));
    assert_eq!((&block["members"][2]["offset"], &block["members"][2]["array_stride"]), (&json!(64), &json!(16)));
}

#[test]
fn reflection_of_spirv_has_the_locations_that_were_assigned() {
    let output = compile("a.frag", SOURCE, &Options { target: Target::Spirv, reflect: true, ..Options::default() });
    let found: Value = serde_json::from_str(&output.unwrap().reflection.unwrap()).unwrap();
    assert_eq!(found["outputs"][0]["location"], 0);
}

#[test]
fn statistics_count_what_optimising_saves() {
    let stats = compile("a.frag", SOURCE, &Options { stats: true, ..Options::default() }).unwrap().stats.unwrap();
    assert_eq!((stats.before.texture_reads, stats.after.texture_reads), (2, 1));
    assert_eq!(stats.after.operations, 2);
}

#[test]
fn an_error_names_the_file_line_and_cause() {
    let log = check("a.frag", SOURCE.replace("uv) +", "vu) +"), &Options::default()).unwrap_err().to_string();
    assert!(log.contains("a.frag:6") && log.contains("`vu`"), "{log}");
    assert!(compile_file("missing.frag", &Options::default()).unwrap_err().to_string().contains("missing.frag"));
}

#[test]
fn the_stage_comes_from_the_options_or_the_name() {
    assert!(check("a.glsl", SOURCE, &Options::default()).unwrap_err().to_string().contains("stage"));
    assert!(check("a.glsl", SOURCE, &Options { stage: Some(Stage::Fragment), ..Options::default() }).is_ok());
}

#[test]
fn a_file_as_people_save_it_gives_the_same_output() {
    let code = |source: &[u8]| compile("a.frag", source, &Options::default()).unwrap().code;
    let saved = [b"\xef\xbb\xbf", SOURCE.replace('\n', "\r\n").as_bytes(), b"// caf\xe9\r\n"].concat();
    assert_eq!(code(&saved), code(SOURCE.as_bytes()));
}

#[test]
fn an_initialiser_with_no_main_to_run_it_is_refused() {
    let source = "#version 130\nuniform float seed;\nfloat start = seed * 2.0;\nfloat first() { return start; }\n";
    assert!(check("part.vert", source, &Options::default()).is_ok());
    let error = compile("part.vert", source, &Options::default()).map(|output| output.code).unwrap_err();
    assert!(error.to_string().contains("must be in the file that has `main`"), "{error}");
    assert!(compile("part.vert", source.replace("seed * 2.0", "2.0"), &Options::default()).is_ok());
}
