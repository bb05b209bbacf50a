//! Options, linking and program binaries.

use cruller_kernel::{Compiled, Error, Flags, Form, Options, Source, Version, guarded};

fn object(text: &str) -> Compiled {
    Compiled::compile(Source::opencl_c(text), &Options::default()).unwrap()
}

fn link(texts: &[&str], options: &str) -> Result<Compiled, Error> {
    let objects = Vec::from_iter(texts.iter().map(|text| object(text)));
    Compiled::link(&Vec::from_iter(&objects), &Options::parse(options).unwrap())
}

const CALLER: &str = "int f(int); extern constant int n; kernel void k(global int *x) { *x = f(n) + abs(*x); }";
const CALLEE: &str = "constant int n = 3; int f(int x) { return abs(x); }";

#[test]
fn options_are_split_as_other_drivers_split_them() {
    let text = r#"-D A=1 -DB="x y" -D "C=1 + 2" -DD=\"z\" -I "a b" -I"c d" -cl-std=CL3.0 -cl-mad-enable -Werror"#;
    let options = Options::parse(text).unwrap();
    assert_eq!(options.preprocessor.defines, ["A=1", r#"B="x y""#, "C=1 + 2", r#"D="z""#]);
    assert_eq!(options.preprocessor.include_dirs, ["a b", "c d"].map(std::path::PathBuf::from));
    assert_eq!((options.version, options.flags), (Version::V3_0, Flags::WARNINGS_ARE_ERRORS));
    for invalid in ["-D", "-cl-std=CL9.9", "-no-such-option", "word"] {
        assert!(matches!(Options::parse(invalid), Err(Error::Options(_))), "{invalid}");
    }
}

#[test]
fn linking_resolves_functions_and_variables() {
    let program = link(&[CALLER, CALLEE], "").unwrap();
    cruller_ir::verify(program.module()).unwrap();
    assert!(program.module().functions.values().all(|function| function.is_defined));
    assert_eq!(link(&[CALLER], "-create-library").unwrap().form(), Form::Library);
}

#[test]
fn linking_names_what_is_wrong() {
    let cases: [(&[&str], &str); 4] = [
        (&[CALLER], "`f` is used but never defined"),
        (&[CALLEE, CALLEE], "`f` is defined more than once"),
        (&[CALLER, "float f(float x) { return x; }"], "`f` is declared with different types"),
        (&["void g(void); void f(void) { g(); }", "void f(void); void g(void) { f(); }"], "recursion"),
    ];
    for (texts, complaint) in cases {
        assert!(link(texts, "").err().unwrap().to_string().contains(complaint), "{complaint}");
    }
}

#[test]
fn a_binary_loads_as_what_it_was() {
    let library = link(&[CALLER, CALLEE], "-create-library").unwrap();
    for program in [object(CALLER), library, link(&[CALLER, CALLEE], "").unwrap()] {
        let loaded = Compiled::from_binary(&program.binary()).unwrap();
        assert_eq!((loaded.form(), loaded.binary()), (program.form(), program.binary()));
        assert_eq!(loaded.module().kernels().count(), 1);
    }
}

#[test]
fn any_damage_to_a_binary_is_noticed() {
    let binary = object(CALLEE).binary();
    for index in 0..binary.len() {
        let mut changed = binary.clone();
        changed[index] ^= 0x10;
        assert!(matches!(Compiled::from_binary(&changed), Err(Error::Binary(_))));
        assert!(matches!(Compiled::from_binary(&binary[..index]), Err(Error::Binary(_))));
    }
}

#[test]
fn version_1_of_the_format_loads() {
    let mut binary = b"CRULLER\0\x01\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\x0d\0\0\0-cl-std=CL2.0".to_vec();
    binary.extend(b"\x2e\0\0\0#pragma cruller_preprocessed\nkernel void k(){}");
    binary.extend(crc32fast::hash(&binary).to_le_bytes());
    let program = Compiled::from_binary(&binary).unwrap();
    assert!(program.module().find_function("k").is_some() && !program.needs_uniform_groups());
}

#[test]
fn a_binary_keeps_the_accuracy_of_division() {
    let binary = |options| {
        let source = Source::opencl_c("kernel void k(global float *x) { *x = x[1] / x[2]; }");
        Compiled::build(source, &Options::parse(options).unwrap()).unwrap().binary()
    };
    let is_exact =
        |bytes: &[u8]| !cruller_ir::text::print(Compiled::from_binary(bytes).unwrap().module()).contains("inexact");
    let mut old = binary("");
    assert!(!is_exact(&old) && is_exact(&binary("-cl-fp32-correctly-rounded-divide-sqrt")));
    old[8] = 1;
    old.truncate(old.len() - 4);
    old.extend(crc32fast::hash(&old).to_le_bytes());
    assert!(is_exact(&old));
}

#[test]
fn a_panic_becomes_an_error() {
    assert_eq!(guarded::<()>(|| panic!("on purpose")), Err(Error::Internal("on purpose".into())));
}
