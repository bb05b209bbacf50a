//! What the code and its container look like, and what is refused.

use cruller_gen9::{Options, Place, compile, zebin};
use cruller_gen9_isa::layout::{Binding, Kernel};
use cruller_gen9_isa::zebin::{self, Segment};

use crate::harness::{agrees_with, build, compiled};

fn kernel(source: &str) -> Kernel {
    compiled(&build(source), &Options::default()).unwrap().kernel
}

fn listing(source: &str) -> String {
    compiled(&build(source), &Options::default()).unwrap().listing()
}

/// A kernel that keeps this many floats alive round a loop.
fn crowded(count: usize) -> String {
    let each = |pattern: &str| -> String {
        (0..count)
            .map(|index| pattern.replace('#', &index.to_string()).replace('@', &((index + 1) % count).to_string()))
            .collect()
    };
    let (loads, steps, stores) =
        (each("int x# = p[#] + I;"), each("x# += x@ >> 1;"), each("out[64 * (# % 60) + I] ^= x#;"));
    format!(
        "kernel void k(global int *out, global int *p) {{ {loads} for (int i = 0; i < (p[I] & 7); i++) {{ {steps} }} {stores} }}"
    )
}

#[test]
fn narrows_before_it_spills() {
    let shapes = [30, 80, 150].map(|count| kernel(&crowded(count))).map(|kernel| (kernel.width, kernel.scratch > 0));
    assert_eq!(shapes, [(16, false), (8, false), (8, true)]);
    agrees_with(&crowded(150), &[Options::default()]);
}

#[test]
fn neighbours_share_a_message() {
    let listing = listing("kernel void k(global float4 *a, global uchar4 *b) { a[I] = convert_float4(b[I]); }");
    assert_eq!(listing.matches("// read 1 x 4 bytes, surface 1").count(), 1, "{listing}");
    assert_eq!(listing.matches("// write 4 x 4 bytes, surface 0").count(), 1, "{listing}");
    assert!(listing.contains("Compacted"), "{listing}");
}

#[test]
fn a_uniform_loop_needs_no_mask() {
    let listing = listing(
        "kernel void k(global int *a, global int *b, int n) { int s = 0; while (n--) s += b[n] * I; a[I] = s; }",
    );
    assert!(listing.contains("jmpi") && listing.contains("send (1|M0)") && !listing.contains("goto"), "{listing}");
}

#[test]
fn a_small_array_stays_in_registers() {
    let source = "kernel void k(global float *out, global uchar *in) {
        float bins[12] = {1};
        for (int i = 0; i < in[I] % 9; i++) { bins[in[I + i] % 12] += bins[in[i] % 12]; bins[in[i + 1] % 12] -= 2; }
        out[I] = bins[in[I] % 12] + bins[3];
    }";
    assert_eq!(kernel(source).scratch, 0);
    agrees_with(source, &[Options::default()]);
}

#[test]
fn arrays_that_registers_cannot_serve_go_to_local_memory() {
    for (attribute, array, parameter, place) in [
        ("", "uint bins[32]", "", Place::IndexedRegisters),
        ("", "uchar bins[100]", "", Place::Local),
        ("", "uchar bins[100]", ", local int *given", Place::TooLarge),
        ("", "uint bins[60]", "", Place::TooLarge),
        ("__attribute__((reqd_work_group_size(27, 1, 1)))", "uint bins[36]", "", Place::Local),
    ] {
        let source = format!(
            "{attribute} kernel void k(global int *out, global uchar *in {parameter}) {{
                {array} = {{1}};
                for (int i = 0; i < in[I] % 9; i++) bins[in[I + i] % (sizeof bins / sizeof *bins)] += i;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[I] = bins[in[I] % 32] + bins[3];
            }}"
        );
        let compiled = compiled(&build(&source), &Options::default()).unwrap();
        assert_eq!((&*compiled.placements[0].name, compiled.placements[0].place), ("bins", place), "{array}");
        assert_eq!(compiled.kernel.scratch > 0, place == Place::TooLarge, "{array}");
        agrees_with(&source, &[Options::default()]);
    }
}

#[test]
fn every_image_and_buffer_has_its_own_index() {
    let module = build(
        "kernel void k(global int *a, read_only image2d_t b, constant int *c, local int *d, write_only image2d_t e) {
            printf(\"%d\", a[0] + c[0]);
        }",
    );
    let bindings =
        compiled(&module, &Options { binds_printf_buffer: true, ..Options::default() }).unwrap().kernel.bindings;
    let expected = [1, 4, 0, 2].map(Binding::Argument).into_iter().chain([Binding::PrintfBuffer]);
    assert_eq!(bindings, (0..).zip(expected).collect::<Vec<_>>());
}

#[test]
fn a_zebin_reads_back() {
    let module = build(
        "constant int table[] = {1, 2, 3};
        constant int *constant ends[] = {table, table + 2};
        constant sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
        kernel void first(global int *out) { out[I] = 1; }
        kernel void k(global float4 *out, local long *shared, read_only image2d_t image, sampler_t s, float3 v) {
            shared[L] = *ends[I % 2];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[I] = read_imagef(image, repeat, v.xy) + read_imagef(image, s, v.yz) + shared[1];
            printf(\"done\");
        }",
    );
    let kernels = module.kernels().map(|(id, _)| compile(&module, id, &Options::default()).unwrap());
    let (program, expected) = (
        zebin::read(&zebin(&module, kernels.collect()).unwrap()).unwrap(),
        compiled(&module, &Options::default()).unwrap().kernel,
    );
    let read = &program.kernels[1];
    assert!(read.code.starts_with(&expected.code));
    assert_eq!(
        Kernel { code: expected.code.clone(), relocations: expected.relocations.clone(), ..read.clone() },
        expected
    );
    assert_eq!(program.data[Segment::Strings as usize].bytes, b"done\0");
    let targets = program.data[Segment::Constants as usize]
        .relocations
        .iter()
        .map(|it| (program.symbols[it.symbol].size, it.addend));
    assert_eq!(targets.collect::<Vec<_>>(), [(12, 0), (12, 8)]);
}

#[test]
fn says_what_the_hardware_lacks() {
    let refusals = [
        ("local int big[20000]; big[I] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = big[*out];", "bytes of local memory"),
        ("local long sum; *out = atom_add(&sum, 1);", "64-bit atomic on local memory"),
        ("int big[100000]; for (int i = 0; i < *out; i++) big[i] = i; *out = big[I];", "private memory"),
    ];
    for (body, cause) in refusals {
        let error =
            compiled(&build(&format!("kernel void k(global int *out) {{ {body} }}")), &Options::default()).unwrap_err();
        assert!(error.starts_with("kernel `k`") && error.contains(cause), "{error}");
    }
}

#[test]
fn refuses_calls_that_double_at_every_level() {
    let levels: String =
        (1..40).map(|level| format!("int f{level}(int x) {{ return f{0}(f{0}(x)); }}", level - 1)).collect();
    let module = build(&format!(
        "int f0(int x) {{ return x * x + 1; }} {levels} kernel void k(global int *p) {{ *p = f39(*p); }}"
    ));
    assert!(compiled(&module, &Options::default()).unwrap_err().contains("once inlined"));
}
