//! Kernels that come as LLVM IR text.

use cruller::kernel::{Compiled, Error, Options, Source};

use crate::Folder;

const OPAQUE: &str = include_str!("llvm/opaque.ll");
const TYPED: &str = include_str!("llvm/typed.ll");

fn run(words: &str) -> String {
    Folder::with(&[("opaque.ll", OPAQUE), ("typed.ll", TYPED)]).cruller(&format!("run {words}"), 0).0
}

fn build(text: &str) -> Result<Compiled, Error> {
    Compiled::build(Source::llvm(text), &Options::default())
}

#[test]
fn opaque_and_typed_pointers_run() {
    assert_eq!(run("opaque.ll --kernel sums --local 4 print=4"), "60 40 30 10\n");
    assert_eq!(run("opaque.ll --kernel bits --global 1 print=0,0,0 12"), "-2 9 -207\n");
    assert_eq!(run("typed.ll print=3,-8"), "1.5 -1.0\n");
}

#[test]
fn a_binary_and_a_file_from_windows_hold_the_same_kernel() {
    let program = build(&format!("\u{feff}{}", TYPED.replace('\n', "\r\n"))).unwrap();
    assert!(Compiled::from_binary(&program.binary()).unwrap().module().find_function("halve").is_some());
}

#[test]
fn what_is_unsupported_is_named_with_its_line() {
    for (old, new, complaint) in [
        ("ptx32--", "x86_64", ":1: the target `x86_64` is not supported"),
        ("alloca float*", "alloca i128", ":6: the type `i128` is not supported"),
        ("alloca float*", "alloca [2 x float*]", ":6: arrays and structs of 32-bit pointers are not supported"),
        ("global_id0", "mood", ":8: `@__gen_ocl_get_mood` has no body"),
        ("fmul", "va_arg", ":16: the instruction `va_arg` is not supported"),
        ("fmul float %5", "fmul float %2", ":16: a value does not have the type"),
    ] {
        let log = build(&TYPED.replace(old, new)).err().unwrap().to_string();
        assert!(log.contains(complaint), "{log}");
    }
}
