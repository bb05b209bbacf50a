//! Whatever is done to a shader, the result is an error or IR that verifies.

use crate::{read, shaders};

const MUTANTS_PER_FILE: usize = 150;

/// Words, and single marks of punctuation.
fn pieces(source: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut pieces = Vec::new();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let length = if is_word(first) { rest.find(|it| !is_word(it)).unwrap_or(rest.len()) } else { first.len_utf8() };
        pieces.push(&rest[..length]);
        rest = &rest[length..];
    }
    pieces
}

#[test]
fn mutated_shaders_never_panic() {
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let mut accepted = 0;
    for (path, source) in shaders("valid").into_iter().chain(shaders("invalid")) {
        let code: Vec<&str> = source.lines().filter_map(|line| line.split("//").next()).collect();
        let code = code.join("\n");
        let original = pieces(&code);
        let solid: Vec<usize> = (0..original.len()).filter(|&index| !original[index].trim().is_empty()).collect();
        for _ in 0..MUTANTS_PER_FILE {
            let mut mutant = original.clone();
            let [at, from] = [(); 2].map(|()| solid[below(solid.len())]);
            match below(8) {
                0 => mutant.truncate(at),
                1 => mutant[at] = "",
                _ => mutant[at] = original[from],
            }
            let text = mutant.concat();
            let outcome = std::panic::catch_unwind(|| read(&path, text.as_bytes()));
            let output = outcome.unwrap_or_else(|_| panic!("a panic on\n{text}"));
            assert!(output.module.is_some() || output.log.contains("error"), "{text}");
            accepted += usize::from(output.module.is_some());
        }
    }
    assert!(accepted > 0);
}
