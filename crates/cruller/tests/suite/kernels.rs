//! Checking and compiling kernels.

use crate::Folder;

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
fn gen9_code_is_one_kernel_and_a_zebin_is_all() {
    let folder = Folder::new();
    assert!(folder.cruller("compile k.cl --target gen9 -o k.krn", 2).1.contains("chosen with --kernel"));
    let (_, listing) = folder.cruller("compile k.cl --target gen9 --kernel pick --explain -o k.krn", 0);
    assert!(listing.starts_with("// kernel pick: SIMD16") && listing.contains("end of thread"), "{listing}");
    folder.cruller("compile k.cl --target zebin -o k.zebin", 0);
    let [raw, zebin] = ["k.krn", "k.zebin"].map(|name| folder.read(name));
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
    folder.write("bins.cl", source);
    let (ptx, explanation) = folder.cruller("compile bins.cl --target ptx --explain", 0);
    assert!(explanation.contains("(64 bytes) is in local memory"), "{explanation}");
    for wanted in [".entry count(", "ld.global.v4.b32", "st.global.v4.b32", "st.shared"] {
        assert!(ptx.contains(wanted), "{wanted} is not in {ptx}");
    }
    assert!(!ptx.contains(".local"), "{ptx}");
    assert!(folder.cruller("compile bins.cl --target ptx --local 2048", 2).1.contains("1 to 1024 items"));
}
