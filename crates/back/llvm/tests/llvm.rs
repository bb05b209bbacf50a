//! What the text must say. `harness/targets/amdgcn-check` has LLVM link and run it.

use cruller_back_llvm::{Compiled, Options, Result, compile};
use cruller_kernel::Source;
use cruller_opt::Place;

fn compiled_with(source: &str, options: Options) -> Result<Compiled> {
    let flags = cruller_kernel::Options::parse("-cl-std=CL3.0").unwrap();
    let program = cruller_kernel::Compiled::build(Source::opencl_c(source), &flags).unwrap();
    let kernels: Vec<_> = program.module().kernels().map(|(id, _)| id).collect();
    compile(program.module(), &kernels, &options)
}

fn text(source: &str) -> String {
    compiled_with(source, Options::default()).unwrap().text
}

/// The instruction that makes the last operand of the first one that says `needle`.
fn source_of_last_operand<'a>(text: &'a str, needle: &str) -> &'a str {
    let operand = text.lines().find(|line| line.contains(needle)).unwrap().rsplit(' ').next().unwrap();
    text.lines().find_map(|line| line.strip_prefix(&format!("  {operand} = "))).unwrap()
}

/// A kernel with a private array of `count` ints, and perhaps local memory of its own.
fn with_array(count: u32, parameter: &str, variable: &str) -> String {
    format!(
        "kernel void k(global int *x {parameter}) {{
            {variable};
            int a[{count}] = {{0}};
            for (int i = 0; i < x[0]; i++) a[x[i]] += i;
            x[0] = a[x[1]];
        }}"
    )
}

fn place(source: &str, group_size: u32) -> Place {
    let compiled = compiled_with(source, Options { group_size, places_arrays: true }).unwrap();
    let place = compiled.reports[0].placements[0].place;
    assert_eq!(compiled.text.contains("alloca"), place == Place::TooLarge);
    place
}

#[test]
fn nothing_makes_poison() {
    let text = text(
        "kernel void k(global int *x, int a, int b, float f) {
            int unset;
            x[0] = a << b; x[1] = a / b; x[2] = f; x[3] = clz(a);
            for (int i = 0; i < a; i++) { x[4 + i] = unset; unset = x[i]; }
        }",
    );
    assert!(source_of_last_operand(&text, "shl i32").ends_with(", 31"), "{text}");
    assert!(source_of_last_operand(&text, "sdiv i32").starts_with("select"), "{text}");
    assert!(source_of_last_operand(&text, "freeze").starts_with("fptosi"), "{text}");
    assert!(text.contains("-2147483648") && text.contains(", i1 false)"), "{text}");
    assert!(["undef", "poison", "nsw", "inbounds"].iter().all(|word| !text.contains(word)), "{text}");
}

#[test]
fn arrays_go_where_there_is_room() {
    assert_eq!(place(&with_array(3, "", ""), 256), Place::Registers);
    assert_eq!(place(&with_array(32, "", ""), 256), Place::Local);
    assert_eq!(place(&with_array(33, "", ""), 256), Place::RegistersForWantOfRoom);
    assert_eq!(place(&with_array(33, "", ""), 1024), Place::TooLarge);
    assert_eq!(place(&with_array(200, "", ""), 256), Place::TooLarge);
}

#[test]
fn arrays_leave_the_kernel_its_own_local_memory() {
    let own = |words| format!("local int own[{words}]; own[x[2]] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[3] = own[x[4]]");
    assert_eq!(place(&with_array(8, ", local int *given", ""), 256), Place::RegistersForWantOfRoom);
    assert_eq!(place(&with_array(8, "", &own(7000)), 256), Place::RegistersForWantOfRoom);
    // Only one group fits either way.
    assert_eq!(place(&with_array(8, "", &own(9000)), 256), Place::Local);
    assert_eq!(place(&with_array(8, "", &own(15000)), 256), Place::RegistersForWantOfRoom);
}

#[test]
fn builtins_need_no_stack() {
    let text = text("kernel void k(global float *x) { x[0] = sin(x[1]) + cos(x[2]); }");
    assert!(!text.contains("alloca") && !text.contains("define internal"), "{text}");
}

#[test]
fn arrays_can_be_left_to_llvm() {
    let options = Options { places_arrays: false, ..Options::default() };
    assert!(compiled_with(&with_array(8, "", ""), options).unwrap().text.contains("alloca [8 x i32]"));
}

#[test]
fn kernels_share_the_program_s_variables() {
    let text = text(
        "constant char table[] = \"a\\\"b\";
         kernel void one(global char *x) { x[0] = table[x[1]]; }
         kernel void two(global char *x) { x[1] = table[x[0]]; }",
    );
    assert_eq!(text.matches("c\"a\\22b").count(), 1, "{text}");
    assert_eq!(text.matches("amdgpu_kernel").count(), 2, "{text}");
}

#[test]
fn what_is_missing_is_named() {
    for (source, cause) in [
        ("kernel void k(read_only image2d_t picture) {}", "kernel `k` takes the image `picture`"),
        ("kernel void k(int x) { printf(\"%d\", x); }", "kernel `k` calls `printf`"),
        ("__attribute__((reqd_work_group_size(64, 32, 1))) kernel void k() {}", "1 to 1024 work-items"),
    ] {
        let error = compiled_with(source, Options::default()).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
