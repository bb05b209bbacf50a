//! Checking and compiling shaders.

use crate::Folder;

const GOOD: &str = "#version 330\nuniform vec4 tint; out vec4 color;\nvoid main() { color = tint * (1.0 + 1.0); }\n";
const BAD: &str = "#version 330\nout vec4 color;\nvoid main() { color = tint; }\n";

#[test]
fn a_bad_shader_leaves_no_output_and_stops_no_other() {
    let folder = Folder::with(&[("a.frag", GOOD), ("b.frag", BAD), ("c.frag", GOOD)]);
    let run = folder.run("compile --target glsl --out-dir out -j 2 a.frag b.frag c.frag");
    assert_eq!(run.status, 1);
    assert!(run.messages.contains("b.frag:3") && run.messages.contains("`tint`"), "{}", run.messages);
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
        assert_eq!(folder.run(arguments).status, status, "{arguments}");
    }
    assert_eq!(folder.read("a.frag"), GOOD.as_bytes());
}

#[test]
fn output_is_the_same_alone_and_in_a_batch() {
    let folder = Folder::with(&[("a.frag", GOOD), ("b.frag", &GOOD.replace("tint", "hue"))]);
    for (target, name) in [("glsl", "out/a.frag"), ("spirv", "out/a.frag.spv")] {
        assert_eq!(folder.run(&format!("compile --target {target} --out-dir out -j 2 b.frag a.frag")).status, 0);
        assert_eq!(folder.run(&format!("compile --target {target} a.frag -o alone")).status, 0);
        assert_eq!(folder.read(name), folder.read("alone"));
    }
}

#[test]
fn a_depfile_lists_what_was_included() {
    let source = GOOD.replace("uniform vec4 tint;", "#include \"my tint.glsl\"\n");
    let folder = Folder::with(&[("a.frag", &source), ("lib/my tint.glsl", "uniform TYPE tint;\n")]);
    let run = folder.run("compile --target spirv -I lib -D TYPE=vec4 a.frag -o a.spv --depfile a.d");
    assert_eq!((run.status, &run.messages[..]), (0, ""));
    assert_eq!(folder.read("a.d"), b"a.spv: a.frag lib/my\\ tint.glsl\n");
}

#[test]
fn reflection_and_statistics_go_beside_the_code() {
    let folder = Folder::with(&[("a.frag", GOOD)]);
    let run = folder.run("compile --target glsl --reflect --stats a.frag -o b.frag");
    assert!(run.messages.starts_with("a.frag: operations "), "{}", run.messages);
    assert!(folder.run("compile --target glsl b.frag").output.contains("color = tint * 2.0;"));
    let json = folder.run("compile --target glsl --reflect a.frag").output;
    assert!(json.contains("\"tint\"") && folder.read("b.frag.json") == json.as_bytes());
}
