//! Runs the kernels in `tests/programs` that have no parameters. A `CHECK` that fails writes through a null pointer,
//! and the interpreter names its line.

use cruller_interpret::{Machine, Program};
use cruller_opencl_c::{Options, preprocess};

use crate::{build, files_in};

const CHECK: &str = "CHECK(...)=((__VA_ARGS__) ? (void)0 : (void)(*(global int *)0 = 0))";

fn faults(source: &str, options: &Options) -> Vec<String> {
    let output = build(source, options);
    let Some(module) = output.result else { return vec![output.log] };
    assert!(module.kernels().count() > 0);
    let run = |(_, kernel)| {
        let program = Program::new(&module, kernel)?;
        let mut machine = Machine::new(&program);
        machine.limit_trips(1_000_000);
        machine.call(&[])
    };
    let tests = module.kernels().filter(|(_, kernel)| kernel.params().is_empty());
    tests.filter_map(|kernel| run(kernel).err()).map(|fault| fault.to_string()).collect()
}

fn with_check(mut options: Options) -> Options {
    options.preprocessor.defines.push(CHECK.into());
    options
}

#[test]
fn checks_hold_in_the_source_and_in_its_preprocessed_text() {
    let mut failures = Vec::new();
    for (path, source, options) in files_in("programs") {
        let checking = with_check(options.clone());
        let mut found = faults(&source, &checking);
        if found.is_empty() {
            found = faults(&preprocess("test.cl", source.as_bytes(), &checking).result.unwrap(), &options);
        }
        failures.extend(found.iter().map(|fault| format!("{}: {fault}", path.display())));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_check_can_fail() {
    let found = faults("kernel void k() { int one = 1;\nCHECK(one == 2); }", &with_check(Options::default()));
    assert!(found[0].starts_with("test.cl:2: "), "{found:?}");
}
