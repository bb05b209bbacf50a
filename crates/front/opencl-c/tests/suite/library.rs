//! The builtin library, as this front end compiles it.

use cruller_builtins::{Scalar, Type};
use cruller_interpret::{Argument, Machine, Program};
use cruller_ir::{Module, verify};
use cruller_opencl_c::{Library, Options};

#[test]
fn every_overload_compiles_and_verifies() {
    let instances: Vec<_> = cruller_builtins::instances().collect();
    let options = Options::default();
    let mut failures = Vec::new();
    for overloads in instances.chunk_by(|a, b| a.name() == b.name()) {
        let (mut module, mut library) = (Module::default(), Library::new(&options));
        let defined = overloads.iter().try_for_each(|&instance| {
            library.define(&mut module, instance).map(drop).map_err(|log| format!("{instance}: {log}"))
        });
        let verified = defined.and_then(|()| verify(&module).map_err(|error| error.to_string()));
        failures.extend(verified.err());
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn another_front_end_finds_a_builtin_by_name_and_types() {
    let options = Options::default();
    let (mut module, mut library) = (Module::default(), Library::new(&options));
    let float = Type::Number(Scalar::Float, 1);
    let hypot = library.find(&mut module, "hypot", &[float, float]).unwrap();
    assert_eq!(library.find(&mut module, "hypot", &[float, float]), Ok(hypot));
    assert_eq!(library.find(&mut module, "hypot", &[float]).unwrap_err(), "`hypot` takes 2 arguments, not 1");
    let arguments = [3f32, 4.0].map(|side| Argument::Bits(side.to_bits().into()));
    let program = Program::new(&module, &module[hypot]).unwrap();
    assert_eq!(Machine::new(&program).call(&arguments).unwrap(), [5f32.to_bits().into()]);
}
