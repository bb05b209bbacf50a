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
