//! Checking and compiling shaders.

use crate::Folder;

pub const GOOD: &str =
    "#version 330\nuniform vec4 tint; out vec4 color;\nvoid main() { color = tint * (1.0 + 1.0); }\n";
const BAD: &str = "#version 330\nout vec4 color;\nvoid main() { color = tint; }\n";

#[test]
fn a_bad_shader_leaves_no_output_and_stops_no_other() {
    let folder = Folder::with(&[("a.frag", GOOD), ("b.frag", BAD), ("c.frag", GOOD)]);
    let (_, messages) = folder.cruller("compile --target glsl --out-dir out -j 2 a.frag b.frag c.frag", 1);
    assert!(messages.contains("b.frag:3") && messages.contains("`tint`"), "{}", messages);
    let mut names: Vec<_> = folder.path("out").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["a.frag", "c.frag"]);
}

#[test]
fn the_status_tells_valid_from_invalid_from_misused() {
    let folder = Folder::with(&[("a.frag", GOOD), ("b.frag", BAD), ("a.txt", GOOD)]);
    let runs = [
        ("check a.frag", 0),
        ("check --stage frag a.txt", 0),
        ("check a.frag b.frag", 1),
        ("check a.txt", 2),
        ("check missing.frag", 2),
        ("compile --target glsl a.frag b.frag", 2),
        ("compile --target glsl --out-dir . a.frag", 2),
    ];
    for (arguments, status) in runs {
        folder.cruller(arguments, status);
    }
    assert_eq!(folder.read("a.frag"), GOOD.as_bytes());
}

#[test]
fn output_is_the_same_alone_and_in_a_batch() {
    let folder = Folder::with(&[("a.frag", GOOD), ("b.frag", &GOOD.replace("tint", "hue"))]);
    for (target, name) in [("glsl", "out/a.frag"), ("spirv", "out/a.frag.spv")] {
        folder.cruller(&format!("compile --target {target} --out-dir out -j 2 b.frag a.frag"), 0);
        folder.cruller(&format!("compile --target {target} a.frag -o alone"), 0);
        assert_eq!(folder.read(name), folder.read("alone"));
    }
}

#[test]
fn a_depfile_lists_what_was_included() {
    let source = GOOD.replace("uniform vec4 tint;", "#include \"my tint.glsl\"\n");
    let folder = Folder::with(&[("a.frag", &source), ("lib/my tint.glsl", "uniform TYPE tint;\n")]);
    let (_, messages) = folder.cruller("compile --target spirv -I lib -D TYPE=vec4 a.frag -o a.spv --depfile a.d", 0);
    assert_eq!(messages, "");
    assert_eq!(folder.read("a.d"), b"a.spv: a.frag lib/my\\ tint.glsl\n");
}

#[test]
fn reflection_and_statistics_go_beside_the_code() {
    let folder = Folder::with(&[("a.frag", GOOD)]);
    let (_, messages) = folder.cruller("compile --target glsl --reflect --stats a.frag -o b.frag", 0);
    assert!(messages.starts_with("a.frag: operations "), "{}", messages);
    assert!(folder.cruller("compile --target glsl b.frag", 0).0.contains("color = tint * 2.0;"));
    let json = folder.cruller("compile --target glsl --reflect a.frag", 0).0;
    assert!(json.contains("\"tint\"") && folder.read("b.frag.json") == json.as_bytes());
}
