//! Calls to the file's own functions, and to the library of OpenCL C.

use cruller_builtins as c;
use cruller_ir::{Flags, Op, Scalar, Type, Value, Values};

use crate::Result;
use crate::body::{Body, Operand};
use crate::intrinsics::has_no_effect;
use crate::mangling::demangle;
use crate::tokens::{Cursor, Kind};
use crate::types::Ty;

/// The type that OpenCL C gives a value. LLVM's integers have no sign, so the caller must tell.
pub fn builtin_type(ty: Type, is_signed: bool) -> c::Type {
    let Type::Number(scalar, lanes) = ty else { return c::Type::Pointer(c::Space::Generic, c::Pointee::Void) };
    c::Type::Number(scalar.with_sign(is_signed).into(), lanes)
}

impl<'a> Body<'_, 'a, '_> {
    pub fn call(&mut self, text: Cursor<'a>) -> Result<Values> {
        if text.has("asm") {
            refuse!("assembly is not supported");
        }
        let mut text =
            text.seek(|token| token.kind == Kind::Global).ok_or("calls through pointers are not supported")?;
        let name = text.take().text;
        if has_no_effect(name) {
            return Ok(Values::new());
        }
        let (list, signature) = (text.group("(", ")")?, self.reader.signature(name)?);
        if let Some(statements) = self.reader.index.functions[name].body {
            let args = list.items().map(|mut item| Ok(self.typed(&mut item)?.1)).collect::<Result<_>>()?;
            return self.call_function(name, statements, args);
        }
        let args: Vec<Operand> = list.items().map(|mut item| self.operand(&mut item)).collect::<Result<_>>()?;
        let results = match demangle(name) {
            Some((name, types)) if types.len() == args.len() => {
                let args: Values = args.iter().map(|arg| arg.value).collect();
                Values::from_elem(self.builtin(name, &args, types, signature.result.ir()?)?, 1)
            }
            _ => match self.intrinsic(name, &args, list, &signature.result)? {
                Some(results) => results,
                None => refuse!("`@{name}` has no body, and is no supported builtin or intrinsic"),
            },
        };
        let types = signature.result.leaf_types()?;
        if types.is_empty() { Ok(Values::new()) } else { self.check_types(&results, &types).map(|()| results) }
    }

    /// Calls one of the file's functions. What it takes `byval` may be in any space, since it gets a copy.
    pub fn call_function(&mut self, name: &'a str, statements: &'a [Cursor<'a>], args: Vec<Values>) -> Result<Values> {
        let (callee, signature) = (self.reader.function(name, statements)?, self.reader.signature(name)?);
        if args.len() != signature.params.len() {
            refuse!("`@{name}` takes {} arguments", signature.params.len());
        }
        self.b.flags = Flags::empty();
        let result = &signature.result;
        let out =
            matches!(result, Ty::Aggregate(_)).then(|| self.allocate(result.size(), result.align())).transpose()?;
        let mut values: Values = out.into_iter().collect();
        for (mut leaves, param) in args.into_iter().zip(&signature.params) {
            if let (Some(object), [pointer]) = (&param.object, &mut leaves[..]) {
                if param.attributes.has("byval") {
                    object.check_layout()?;
                    let align = param.attributes.alignment()?.unwrap_or(object.align());
                    let copy = self.allocate(object.size(), align.max(object.align()))?;
                    self.b.emit(
                        Op::MemCopy(object.size() as u32, align.min(object.align())),
                        Type::Void,
                        &[copy, *pointer],
                    );
                    *pointer = copy;
                }
                *pointer = self.in_space(*pointer, param.ty.ir()?);
            }
            self.check_types(&leaves, &param.ty.leaf_types()?)?;
            values.extend(leaves);
        }
        let ty = self.reader.module[callee].result;
        let value = self.b.emit(Op::Call(callee), ty, &values);
        match out {
            Some(out) => self.fetch(out, result, result.align()),
            None => Ok(Values::from_elem(value, (ty != Type::Void).into())),
        }
    }

    /// Calls the builtin for these values, whose integers all have one sign.
    pub fn builtin_on(&mut self, name: &str, args: &[Value], is_signed: bool, result: Type) -> Result<Value> {
        let types = args.iter().map(|&arg| builtin_type(self.b.ty(arg), is_signed)).collect();
        self.builtin(name, args, types, result)
    }

    fn builtin(&mut self, name: &str, args: &[Value], mut types: Vec<c::Type>, result: Type) -> Result<Value> {
        for (ty, &arg) in types.iter_mut().zip(args) {
            if let (c::Type::Pointer(space, _), Type::Ptr(given)) = (ty, self.b.ty(arg)) {
                *space = given.into();
            }
        }
        let callee = (self.reader.library)(&mut self.reader.module, name, &types)?;
        let function = &self.reader.module[callee];
        let (params, own): (Vec<Type>, _) =
            (function.params().iter().map(|&it| function.ty(it)).collect(), function.result);
        let values =
            args.iter().zip(params).map(|(&arg, param)| self.coerce(arg, param)).collect::<Result<Values>>()?;
        self.b.flags = Flags::empty();
        let value = self.b.emit(Op::Call(callee), own, &values);
        if result == Type::Void { Ok(value) } else { self.coerce(value, result) }
    }

    /// Bridges the file's types and the library's, whose `size_t` has 64 bits and whose samplers and events are numbers.
    pub fn coerce(&mut self, value: Value, to: Type) -> Result<Value> {
        Ok(match (self.b.ty(value), to) {
            (from, _) if from == to => value,
            (Type::Ptr(_), Type::Ptr(_)) => self.in_space(value, to),
            (Type::Ptr(_), Type::I32) => {
                let bits = self.b.emit(Op::PtrToInt, Type::I64, &[value]);
                self.resize(bits, Scalar::I32, false)
            }
            (Type::I32, Type::Ptr(_)) => {
                let bits = self.resize(value, Scalar::I64, false);
                self.b.emit(Op::IntToPtr, to, &[bits])
            }
            (from, Type::BOOL) if from.is_int() => self.with_constant(Op::INe, value, 0),
            (Type::Number(from, 1), Type::Number(scalar, 1)) if !from.is_float() && scalar.is_int() => {
                self.resize(value, scalar, false)
            }
            (from, _) if to.is_vector() && from == to.with_lanes(1) => self.b.emit(Op::Splat, to, &[value]),
            _ => refuse!("the call's types are not those of the builtin"),
        })
    }
}
