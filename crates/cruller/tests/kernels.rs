//! The command, on kernels.
#![cfg(all(feature = "command", feature = "kernels"))]

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const KERNELS: &str = "
kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }
kernel void pick(global int *out, global const int *from, global const int *at) {
    out[get_global_id(0)] = from[at[get_global_id(0)]];
}
kernel void ramp(global float3 *out, float3 base) {
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = base + (float3)(get_global_id(0), get_global_id(1), 0);
}
kernel void bytes(global uchar4 *pixels) {}
kernel void triples(global float3 *rows) {}
";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.0.path().join("k.cl"), KERNELS).unwrap();
        folder
    }

    /// Runs the command, checks its exit status, and gives its standard output and error.
    fn cruller(&self, words: &str, status: i32) -> (String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cruller"));
        let output = command.args(words.split(' ')).current_dir(self.0.path()).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{words}: {err}");
        (out, err)
    }
}

#[test]
fn numbers_go_in_and_out() {
    let (out, err) = Folder::new().cruller("run k.cl --kernel scale print=1,2.5,-3 -2", 0);
    assert_eq!(out, "-2.0 -5.0 6.0\n");
    assert!(err.starts_with("scale: built in "), "{err}");
}

#[test]
fn files_keep_their_shape_and_contents() {
    let folder = Folder::new();
    folder.cruller("run k.cl --kernel ramp a=b.npy=2x2 0,0,0.5", 0);
    let (rows, _) = folder.cruller("run k.cl --kernel triples print=a=b.npy", 0);
    assert_eq!(rows, "0.0,0.0,0.5 1.0,0.0,0.5\n0.0,1.0,0.5 1.0,1.0,0.5\n");
    folder.cruller("run k.cl --kernel triples a.png=a=b.npy", 0);
    let (pixels, _) = folder.cruller("run k.cl --kernel bytes print=a.png", 0);
    assert_eq!(pixels, "0,0,128,255 255,0,128,255\n0,255,128,255 255,255,128,255\n");
    // A kernel of one dimension covers an array of three.
    let (scaled, _) = folder.cruller("run k.cl --kernel scale print=a=b.npy 2", 0);
    assert_eq!(scaled.lines().last(), Some("2.0 2.0 1.0"));
}

#[test]
fn a_wrong_argument_is_named_and_nothing_is_written() {
    let folder = Folder::new();
    folder.cruller("run k.cl --kernel scale floats.npy=4 1", 0);
    fs::write(folder.0.path().join("cut.npy"), &fs::read(folder.0.path().join("floats.npy")).unwrap()[..130]).unwrap();
    for (words, status, complaint) in [
        ("out.npy=4 1", 2, "name one kernel with --kernel"),
        ("--kernel scale out.npy=4", 2, "scale(float* x, float by) takes 2 arguments, not 1"),
        ("--kernel scale out.npy=4 two", 2, "`two` for `by`: `two` is no `float`"),
        ("--kernel scale out.png=4 1", 2, "needs a width and a height"),
        ("--kernel scale out.npy=cut.npy 1", 1, "for `x`"),
        ("--kernel pick out.npy=4 floats.npy 4", 1, "holds 4 of `float`, and the kernel takes `int`"),
        ("--kernel pick out.npy=1 4 9, --device reference", 1, "k.cl:4: work-item (0, 0, 0)"),
    ] {
        let (_, err) = folder.cruller(&format!("run k.cl {words}"), status);
        assert!(err.contains(complaint), "{words}: {err}");
        assert!(!folder.0.path().join("out.npy").exists());
    }
}

#[test]
fn compile_shows_ir_assembly_and_slow_lines() {
    let folder = Folder::new();
    let (ir, _) = folder.cruller("compile k.cl --target ir --kernel scale", 0);
    assert_eq!(cruller_ir::text::parse(&ir).unwrap().kernels().count(), 1);
    let (assembly, notes) = folder.cruller("compile k.cl --target x86-64 --explain", 0);
    assert!(assembly.contains("vmulps") && assembly.contains("; k.cl:2  kernel void scale"), "{assembly}");
    assert!(notes.lines().any(|line| line.starts_with("  k.cl:4: ") && line.contains("gather")), "{notes}");
    folder.cruller("compile k.cl --target glsl", 2);
}

#[test]
fn check_reports_mistakes_under_the_given_macros() {
    let folder = Folder::new();
    folder.cruller("check k.cl", 0);
    let (_, err) = folder.cruller("check k.cl -Dby=1", 1);
    assert!(err.contains("k.cl:2"), "{err}");
    folder.cruller("check k.cl --options -cl-nonsense", 2);
}

#[test]
fn the_examples_run_as_their_comments_say() {
    let (folder, root) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    fs::create_dir(folder.0.path().join("examples")).unwrap();
    for name in ["examples/mandelbrot.cl", "examples/edges.cl"] {
        let source = fs::read_to_string(root.join(name)).unwrap();
        fs::write(folder.0.path().join(name), &source).unwrap();
        let words = source.lines().find_map(|line| line.strip_prefix("//     cruller ")).unwrap();
        folder.cruller(&words.replace("1200x800", "30x20"), 0);
    }
    let (pixels, _) = folder.cruller("run k.cl --kernel bytes print=edges.png", 0);
    assert!(pixels.split_whitespace().collect::<std::collections::BTreeSet<_>>().len() > 100, "{pixels}");
}

#[test]
fn exec_points_both_loaders_at_the_driver_beside_the_command() {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (command, driver) = (folder.path().join("cruller"), folder.path().join("libcruller_opencl.so"));
    fs::hard_link(env!("CARGO_BIN_EXE_cruller"), &command).unwrap();
    let exec =
        || Command::new(&command).args(["exec", "--", "printenv", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"]).output();
    assert_eq!(exec().unwrap().status.code(), Some(1));
    fs::write(&driver, "").unwrap();
    let expected = format!("{}\n", driver.canonicalize().unwrap().display()).repeat(2);
    assert_eq!(String::from_utf8(exec().unwrap().stdout).unwrap(), expected);
}

#[test]
fn devices_and_completions_are_listed() {
    let folder = Folder::new();
    assert!(folder.cruller("devices", 0).0.starts_with("cpu "));
    assert!(folder.cruller("completions bash", 0).0.contains("--explain"));
}

#[test]
fn gen9_code_is_one_kernel_and_a_zebin_is_all() {
    let folder = Folder::new();
    assert!(folder.cruller("compile k.cl --target gen9 -o k.krn", 2).1.contains("chosen with --kernel"));
    let (_, listing) = folder.cruller("compile k.cl --target gen9 --kernel pick --explain -o k.krn", 0);
    assert!(listing.starts_with("// kernel pick: SIMD16") && listing.contains("end of thread"), "{listing}");
    folder.cruller("compile k.cl --target zebin -o k.zebin", 0);
    let [raw, zebin] = ["k.krn", "k.zebin"].map(|name| fs::read(folder.0.path().join(name)).unwrap());
    assert!(zebin.starts_with(b"\x7FELF") && zebin.windows(raw.len()).any(|window| window == raw));
}

#[test]
fn ptx_has_wide_accesses_and_private_arrays_in_shared_memory() {
    let folder = Folder::new();
    let source = "kernel void count(global uint4 *x) {
        uint bins[16] = {0};
        uint4 v = x[get_global_id(0)];
        for (uint i = 0; i < v.w; i++) bins[(v.x * i) % 16] += v.y;
        x[get_global_id(0)] = bins[v.z % 16];
    }";
    fs::write(folder.0.path().join("bins.cl"), source).unwrap();
    let (ptx, explanation) = folder.cruller("compile bins.cl --target ptx --explain", 0);
    assert!(explanation.contains("(64 bytes) is in local memory"), "{explanation}");
    for wanted in [".entry count(", "ld.global.v4.b32", "st.global.v4.b32", "st.shared"] {
        assert!(ptx.contains(wanted), "{wanted} is not in {ptx}");
    }
    assert!(!ptx.contains(".local"), "{ptx}");
    assert!(folder.cruller("compile bins.cl --target ptx --local 2048", 2).1.contains("1 to 1024 items"));
}
