//! The maths functions keep to their bounds.

use cruller_accuracy::{DOUBLE, FLOAT, FORMATS, FUNCTIONS, Format, HALF, evaluate, measure};

const SAMPLES: usize = 4000;

fn check_bounds(format: Format) {
    let column = FORMATS.iter().position(|&other| other == format).unwrap();
    let mut failures = Vec::new();
    for function in FUNCTIONS {
        let worst = measure(function, format, SAMPLES).unwrap();
        if worst.ulps.is_nan() || worst.ulps > function.bounds[column] {
            failures.push(format!("{}: {worst:?}", function.call));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn half_is_within_bounds() {
    check_bounds(HALF);
}

#[test]
fn float_is_within_bounds() {
    check_bounds(FLOAT);
}

#[test]
fn double_is_within_bounds() {
    check_bounds(DOUBLE);
}

#[test]
fn quick_versions_are_close() {
    let arguments: Vec<_> = (1..500).map(|i| [f64::from(i) / 37.0, f64::from(i % 17) / 4.0 - 2.0]).collect();
    type Reference = fn(f64, f64) -> f64;
    let cases: [(&str, Reference); 9] = [
        ("exp(x)", |x, _| x.exp()),
        ("exp2(-x)", |x, _| (-x).exp2()),
        ("exp10(y)", |_, y| 10_f64.powf(y)),
        ("log(x)", |x, _| x.ln()),
        ("log10(x)", |x, _| x.log10()),
        ("sin(x)", |x, _| x.sin()),
        ("cos(-x)", |x, _| x.cos()),
        ("rsqrt(x)", |x, _| 1.0 / x.sqrt()),
        ("powr(x, y)", f64::powf),
    ];
    for (call, reference) in cases {
        for (prefix, options) in [("native_", ""), ("half_", ""), ("", "-cl-fast-relaxed-math")] {
            for [x, y, result] in evaluate(&format!("{prefix}{call}"), FLOAT, options, &arguments).unwrap() {
                let expected = reference(x, y);
                let error = (result - expected).abs() / expected.abs().max(0.1);
                assert!(error < 5e-6, "{prefix}{call} {options} of {x} and {y} gives {result}, not {expected}");
            }
        }
    }
}
