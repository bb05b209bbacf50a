//! A few hundred generated programs give the interpreter's results.

use std::process::Command;

/// `settings` are environment variables.
fn agrees(subject: &str, settings: &[(&str, &str)], first: u32, count: u32) {
    let output = Command::new(env!("CARGO_BIN_EXE_generated"))
        .args([subject, &format!("--first={first}"), &format!("--count={count}")])
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{count} of {count} programs agree\n"));
}

#[test]
fn after_optimisation() {
    agrees("optimizer", &[], 0, 200);
}

#[test]
fn on_the_gen9_simulator() {
    agrees("gen9-sim", &[], 0, 100);
}

#[test]
fn on_the_cpu() {
    agrees("cpu", &[], 1000, 100);
}

#[test]
fn with_avx2() {
    agrees("cpu", &[("CRULLER_CPU", "avx2"), ("CRULLER_DEBUG", "hot")], 2000, 50);
}

#[test]
fn with_sixteen_lanes_in_the_interpreter() {
    agrees("cpu", &[("CRULLER_CPU", "avx512"), ("CRULLER_DEBUG", "hot,interpret")], 2500, 50);
}

#[test]
fn in_each_shape_of_block() {
    for (block, first) in ["1x1", "1x4", "2x2", "4x2", "scalar"].into_iter().zip((3000..).step_by(1000)) {
        agrees("cpu", &[("CRULLER_DEBUG", &format!("block={block}"))], first, 25);
    }
}

#[test]
fn with_the_tactics_that_a_race_may_choose() {
    let forced = "hot,force=values,force=serial,force=nearby,force=stages,force=reverse,force=unroll";
    agrees("cpu", &[("CRULLER_DEBUG", forced)], 12_000, 50);
    agrees("cpu", &[("CRULLER_CPU", "avx512"), ("CRULLER_DEBUG", &format!("{forced},interpret"))], 13_000, 25);
}

#[test]
fn after_spirv() {
    agrees("spirv", &[], 0, 40);
}

#[test]
#[cfg(any(feature = "portable", not(target_arch = "x86_64")))]
fn on_the_portable_back_end() {
    for (debug, first) in ["hot", "block=1x1", "block=2x2", "block=scalar"].into_iter().zip((8000..).step_by(1000)) {
        agrees("cpu", &[("CRULLER_CPU", "portable"), ("CRULLER_DEBUG", debug)], first, 25);
    }
}

#[test]
fn after_amdgcn() {
    agrees("amdgcn", &[], 0, 60);
}
