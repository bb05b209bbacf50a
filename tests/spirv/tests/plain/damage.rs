//! A damaged module gives an error or some output, and never a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cruller_shader::{Options, Target, compile};
use cruller_spirv_tests::{kernels_from_spirv, kernels_to_spirv, samples};
use fastrand::Rng;

use crate::{assemble, instructions};

/// For each sample. `DAMAGE_ROUNDS` asks for more.
fn rounds() -> u64 {
    std::env::var("DAMAGE_ROUNDS").map_or(300, |count| count.parse().unwrap())
}

fn damaged(module: &[u8], seed: u64) -> Vec<u8> {
    let (mut random, mut all) = (Rng::with_seed(seed), instructions(module));
    let (at, other) = (random.usize(..all.len()), random.usize(..all.len()));
    let (operand, borrowed) =
        (random.usize(..all[at].1.len().max(1)), random.choice(all[other].1.clone()).unwrap_or(0));
    match random.u8(..12) {
        0 => _ = all.remove(at),
        1 => all.swap(at, other),
        2 => all[at].0 = all[other].0,
        3 => all[at].1.truncate(operand),
        4 => all[at].1.push(borrowed),
        5 => return module[..random.usize(..module.len())].to_vec(),
        kind => {
            let Some(word) = all[at].1.get_mut(operand) else { return damaged(module, !seed / 2) };
            *word = [borrowed, borrowed, word.wrapping_add(1), word.wrapping_sub(1), 0, *word ^ 1 << random.u8(..32)]
                [usize::from(kind - 6)];
        }
    }
    assemble(module, &all)
}

/// `accepts` tells whether the module was taken as valid.
fn survives(name: &str, module: &[u8], accepts: impl Fn(&[u8], u64) -> bool) {
    let outcome = |seed| catch_unwind(AssertUnwindSafe(|| accepts(&damaged(module, seed), seed))).map_err(|_| seed);
    let outcomes: Vec<_> = (0..rounds()).map(outcome).collect();
    let panics: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.err()).collect();
    assert!(panics.is_empty(), "{name}: the seeds {panics:?} panic");
    assert!(outcomes.contains(&Ok(true)) && outcomes.contains(&Ok(false)), "{name}");
}

#[test]
fn shaders() {
    for sample in samples("stages").into_iter().chain(samples("compute")) {
        survives(sample.name(), &sample.to_spirv(false), |module, seed| {
            let target = [Target::Glsl, Target::Spirv][seed as usize % 2];
            compile("damaged.spv", module, &Options { target, reflect: true, ..Options::default() }).is_ok()
        });
    }
}

#[test]
fn kernels() {
    for sample in samples("kernels") {
        survives(sample.name(), &kernels_to_spirv(&sample.build()), |module, _| match kernels_from_spirv(module) {
            Err(cruller_kernel::Error::Program(_)) => false,
            other => other.map(|_| true).unwrap(),
        });
    }
}

#[test]
fn an_error_names_the_instruction() {
    let module = samples("stages")[0].to_spirv(true);
    let mut all = instructions(&module);
    all.iter_mut().find(|it| it.0 == spirv::Op::Load).unwrap().1[2] = 99_999;
    let error = compile("x.spv", assemble(&module, &all), &Options::default()).unwrap_err().to_string();
    assert!(error.contains("x.spv: OpLoad at byte 0x") && error.contains("%99999 is not a value"), "{error}");
}
