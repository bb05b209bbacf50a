//! Puts a target's instructions in place of functions of the builtin library, before they are inlined.
//!
//! ```text
//! function @__native_sin_7(%x) {          function @__native_sin_7(%x) {
//!   ... a polynomial ...           =>       return (native sin %x)
//! }                                       }
//! ```

use cruller_ir::kernel::Native;
use cruller_ir::{Builder, Exit, Flags, Function, Node, Op, Type};

/// What the library calls a function that is an instance of one of its own.
pub fn library_name(function: &Function) -> Option<&str> {
    let (name, instance) = function.name.strip_prefix("__")?.rsplit_once('_')?;
    instance.parse::<u32>().is_ok().then_some(name)
}

/// Makes one op of a library function from float to float, if it is a [`Native`] one or is named in `others`.
pub fn use_instruction(function: &mut Function, others: &[(&str, Op, Flags)]) {
    let is_unary = function.result == Type::F32 && function.params().len() == 1;
    let Some(name) = library_name(function).filter(|_| is_unary) else { return };
    let native = name.strip_prefix("native_").and_then(Native::from_name).map(|it| (Op::Native(it), Flags::empty()));
    let other = others.iter().find(|other| other.0 == name).map(|&(_, op, flags)| (op, flags));
    if let Some((op, flags)) = native.or(other) {
        let mut builder = Builder::new(function.declaration());
        let operand = builder.params()[0];
        let result = builder.push(Node { flags, ..Node::new(op, Type::F32, &[operand]) });
        *function = builder.finish(Exit::returning(&[result]));
    }
}
