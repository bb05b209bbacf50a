//! Files as people save them, and outputs that are awkward to write.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::shaders::GOOD;
use crate::{COMMAND, Folder, KERNELS};

/// The bytes of a text, given what starts a comment.
type Save = fn(&str, &str) -> Vec<u8>;

#[test]
fn marks_line_ends_and_accents_do_not_change_the_code() {
    let kernel =
        "#include \"by.h\"\n#define AT(x) \\\n x[get_global_id(0)]\nkernel void k(global int *x) { AT(x) *= BY; }\n";
    let shader = GOOD.replace("uniform", "#include \"by.h\"\nuniform").replace("1.0 + 1.0", "BY");
    let sources = [("a.cl", kernel, "//"), ("a.frag", &shader, "//"), ("a.ll", include_str!("llvm/typed.ll"), ";")];
    let saves: [(&[u8], Save); 5] = [
        (b"plain", |text, _| text.into()),
        ("résumé 日本".as_bytes(), |text, comment| format!("\u{feff}{text}{comment} café\n").into()),
        (b"old mac", |text, comment| format!("{comment}\n{text}").replace('\n', "\r").into()),
        (b"windows", |text, _| text.replace('\n', "\r\n").into()),
        (b"r\xe9sum\xe9", |text, comment| [text.as_bytes(), comment.as_bytes(), b" caf\xe9"].concat()),
    ];
    let folder = Folder::new();
    for (name, source, comment) in sources {
        let outputs = saves.map(|(place, save)| {
            let place = folder.path("").join(OsStr::from_bytes(place));
            fs::create_dir_all(&place).unwrap();
            fs::write(place.join("by.h"), save("#define BY 3\n", "//")).unwrap();
            fs::write(place.join(name), save(source, comment)).unwrap();
            folder.run(Command::new(COMMAND).args(["compile", "--target=spirv", "-oout"]).arg(place.join(name)), 0);
            folder.read("out")
        });
        assert!(outputs.iter().all(|output| *output == outputs[0]), "{name}");
    }
}

#[test]
fn an_extension_may_be_in_capitals() {
    Folder::with(&[("A.FRAG", GOOD), ("K.CL", KERNELS)]).cruller("check A.FRAG K.CL", 0);
}

#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    let folder = Folder::with(&[("a.frag", GOOD), ("real", "old")]);
    fs::set_permissions(folder.path("real"), Permissions::from_mode(0o600)).unwrap();
    symlink("real", folder.path("link")).unwrap();
    folder.cruller("compile a.frag --target glsl -o link", 0);
    assert!(folder.path("link").is_symlink() && folder.read("real").starts_with(b"#version"));
    assert_eq!(folder.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_other() {
    let folder = Folder::new();
    folder.write("out.npy", "old");
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" run k.cl --kernel scale out.npy=100000 1";
    assert!(folder.run(Command::new("sh").args(["-c", script, COMMAND]), 1).1.starts_with("error: out.npy: "));
    assert_eq!((folder.read("out.npy"), folder.path("").read_dir().unwrap().count()), (b"old".to_vec(), 2));
}

#[test]
fn a_reader_that_has_gone_is_no_failure() {
    let (folder, (reader, writer)) = (Folder::new(), std::io::pipe().unwrap());
    drop(reader);
    let mut command = Command::new(COMMAND);
    command.args(["compile", "k.cl", "--target", "ir"]).stdout(Stdio::from(writer));
    assert_eq!(folder.run(&mut command, 0).1, "");
}
