//! Each reader on its seeds, and on seeded damage to them.

use std::panic::catch_unwind;

use cruller_damage::{BINARY, GLSL, IR, LLVM, OPENCL_C, PREPROCESSOR, Reader, SPIRV};
use fastrand::Rng;

const CASES: u64 = 1500;

fn survives(reader: &Reader) {
    let seeds = (reader.seeds)();
    let damaged = (0..CASES).map(|case| {
        let mut random = Rng::with_seed(case);
        let [seed, other] = [(); 2].map(|()| &seeds[random.usize(..seeds.len())]);
        (reader.damage)(&mut random, seed, if case % 4 == 0 { other } else { seed })
    });
    let accepts = |input: Vec<u8>| {
        catch_unwind(|| reader.accepts(&input)).unwrap_or_else(|_| {
            let path = format!("{}/damaged-{}", env!("CARGO_TARGET_TMPDIR"), reader.name);
            std::fs::write(&path, input).unwrap();
            panic!("the input is in {path}")
        })
    };
    assert!(seeds.iter().filter(|seed| accepts(seed.to_vec())).count() > seeds.len() / 4);
    let outcomes = Vec::from_iter(damaged.map(accepts));
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

macro_rules! tests {
    ($($name:ident: $reader:ident),*) => {$(
        #[test]
        fn $name() {
            survives(&$reader);
        }
    )*};
}

tests!(preprocessor: PREPROCESSOR, opencl_c: OPENCL_C, glsl: GLSL, spirv: SPIRV, llvm: LLVM, ir: IR, binary: BINARY);
