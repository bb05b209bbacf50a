//! What the text must say. `harness/targets/ptxas-check` assembles it, and `tests/generated` runs it on a card.

use cruller_kernel::{Options, Source};
use cruller_ptx::{ArgumentFacts, Compiled, Grid, Specialization, Tuning, compile, tune};

const GRID: Grid = Grid { groups: [256, 256, 1], group_size: [16, 16, 1], local_argument_bytes: 0 };

fn program(body: &str, options: &str) -> cruller_kernel::Compiled {
    let source = format!(
        "kernel void k(global float *out, global const float *in, int n) {{
            int x = get_global_id(0), y = get_global_id(1);
            {body}
        }}"
    );
    cruller_kernel::Compiled::build(Source::opencl_c(&source), &Options::parse(options).unwrap()).unwrap()
}

fn launch() -> Specialization {
    let buffer = ArgumentFacts { is_disjoint: true, is_aligned: true, ..ArgumentFacts::default() };
    Specialization { is_small: true, arguments: [buffer; 2][..].into(), ..Specialization::general(GRID.group_size, 2) }
}

fn text(body: &str, options: &str) -> String {
    let program = program(body, options);
    compile(program.module(), program.module().find_function("k").unwrap(), &launch(), None).unwrap().text
}

/// The first plan, where `n` is always 4096.
fn tuned(body: &str) -> Option<Compiled> {
    let program = program(body, "");
    let tuning = Tuning { grid: GRID, arguments: [None, None, Some(4096)][..].into(), plan: 0 };
    tune(program.module(), program.module().find_function("k").unwrap(), &launch(), &tuning, None).unwrap()
}

#[test]
fn division_is_exact_where_it_must_be() {
    let body = "out[x] = sqrt(in[x]) / in[y];";
    let (quick, exact) = (text(body, ""), text(body, "-cl-fp32-correctly-rounded-divide-sqrt"));
    assert!(quick.contains("div.full.f32") && quick.contains("sqrt.approx.f32"), "{quick}");
    assert!(exact.contains("div.rn.f32") && exact.contains("sqrt.rn.f32"), "{exact}");
    assert!(!text("out[x] = fmod(in[x], in[y]);", "").contains("div.full"));
}

#[test]
fn an_unsigned_counter_gives_wide_loads() {
    let text = text("float sum = 0; for (uint i = 0; i < (uint)n; i++) sum += in[i]; out[x] = sum;", "");
    assert!(text.contains("ld.global.nc.v4"), "{text}");
}

#[test]
fn a_vector_is_loaded_whole_though_an_arm_alone_needs_a_part() {
    let text = text("float4 v = ((global const float4 *)in)[x]; if (v.x + v.y < v.z) out[x] = v.w;", "");
    assert!(text.contains("ld.global.nc.v4") && text.matches("ld.global").count() == 1, "{text}");
}

#[test]
fn an_unset_variable_is_set_on_every_path() {
    let text = text("float v; if (x < n) v = out[y]; barrier(CLK_GLOBAL_MEM_FENCE); out[x] = v;", "");
    let stored = text.lines().find(|line| line.contains("st.global")).unwrap().rsplit(' ').next().unwrap();
    assert_eq!(text.matches(&format!("mov.b32 {}", stored.replace(';', ","))).count(), 2, "{text}");
}

#[test]
fn joined_groups_share_a_tile() {
    let Compiled { factors: [across, down, 1], shared_bytes, fixed_arguments, text, .. } = tuned(
        "local float tile[16][16];
        float sum = 0;
        for (int start = 0; start < n; start += 16) {
            tile[get_local_id(1)][get_local_id(0)] = in[y * n + start + get_local_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = 0; i < 16; i++) sum += tile[get_local_id(1)][i] * x;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[y * n + x] = sum;",
    )
    .unwrap() else {
        panic!("the grid is flat")
    };
    assert!(across > 1 && fixed_arguments == [2]);
    assert_eq!((shared_bytes / 1024, text.matches("bar.sync").count()), (down, 2), "{text}");
}

#[test]
fn groups_that_may_wait_or_diverge_stay_apart() {
    for body in [
        "while (atomic_add((global int *)out, 0) < x); atomic_inc((global int *)out);",
        "while (((volatile global float *)out)[x - 256] == 0); out[x] = 1;",
        "if (x >= n) return; out[x] = in[x]; barrier(CLK_GLOBAL_MEM_FENCE); out[y] = 1;",
    ] {
        assert!(tuned(body).is_none_or(|compiled| compiled.factors == [1; 3]), "{body}");
    }
}

#[test]
fn an_argument_that_an_approximation_takes_is_not_fixed() {
    assert_eq!(tuned("out[y * n + x] = in[x] * n;").unwrap().fixed_arguments, [2]);
    assert_eq!(tuned("out[y * n + x] = in[x] / n;").unwrap().fixed_arguments, []);
}
