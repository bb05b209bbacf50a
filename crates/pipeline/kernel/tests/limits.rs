//! Calls that inlining would multiply.

use cruller_kernel::{Compiled, Options, Source, cpu, guarded};

/// A kernel above this many functions, each of which has the one before for `F` in its body.
fn build(leaf: &str, attribute: &str, body: &str, levels: usize) -> Result<Compiled, String> {
    let level = |n: usize| {
        format!("{attribute} void g{n}(global int *p) {{ {} }}\n", body.replace('F', &format!("g{}", n - 1)))
    };
    let functions: String = (1..=levels).map(level).collect();
    let source = format!("{leaf}\n{functions}kernel void k(global int *p) {{ g{levels}(p); }}");
    Compiled::build(Source::opencl_c(&source), &Options::default()).map_err(|error| error.to_string())
}

/// The nodes and the functions that optimising leaves.
fn optimized(program: &Compiled) -> (usize, usize) {
    let kernel = program.module().find_function("k").unwrap();
    let module = guarded(|| Ok(cpu::to_scalars(program.module(), kernel))).unwrap();
    (module.functions.values().map(|function| function.nodes.len()).sum(), module.functions.len())
}

const BARRIER: &str = "void g0(global int *p) { barrier(CLK_GLOBAL_MEM_FENCE); }";
const PLAIN: &str = "void g0(global int *p) { p[*p] = 1; }";

#[test]
fn a_doubling_tree_that_must_be_inlined_is_refused() {
    for (leaf, attribute) in [(BARRIER, ""), (PLAIN, "__attribute__((always_inline))")] {
        assert_eq!(optimized(&build(leaf, attribute, "F(p); F(p);", 6).unwrap()).1, 1);
        let error = build(leaf, attribute, "F(p); F(p);", 100).err().unwrap();
        assert!(error.starts_with("error: program.cl:2") && error.contains("limit of 16777216 operations"), "{error}");
    }
}

#[test]
fn a_chain_that_must_be_inlined_is_refused_when_it_nests_too_deep() {
    let error = build(BARRIER, "", "if (*p) F(p);", 3000).err().unwrap();
    assert!(error.contains("limit of 4096 levels"), "{error}");
}

#[test]
fn other_trees_and_chains_keep_some_calls() {
    assert!(optimized(&build(PLAIN, "", "F(p); F(p);", 40).unwrap()).0 < 100_000);
    assert!(optimized(&build(PLAIN, "", "F(p);", 5000).unwrap()).1 > 1);
}

#[test]
fn a_thousand_image_reads_are_within_the_limit() {
    let reads = "*p++ = read_imagef(image, sampler, *p);".repeat(1000);
    let source = format!("kernel void k(global float4 *p, image3d_t image, sampler_t sampler) {{ {reads} }}");
    Compiled::build(Source::opencl_c(&source), &Options::default()).map(drop).unwrap();
}
