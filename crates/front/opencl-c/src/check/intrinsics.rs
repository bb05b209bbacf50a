//! What looks like a call but cannot be a library function, because it takes types, any number of arguments or
//! pointers to anything: `as_type`, `printf`, `to_global`, the library's `__op`, and clang's `__builtin_` family.

use cruller_ir::Op;
use cruller_syntax::{Kind, Span, Token};

use crate::limits;
use crate::parse::scope::type_name;
use crate::parse::{Parser, Result};
use crate::tree::{ExprId, ExprKind, Exprs, Stmt};
use crate::types::{Arithmetic, Qualified, Scalar, Space, Type, ir_space};

impl Parser<'_> {
    /// Reads the rest of the call, if `name` is an intrinsic. The cursor is past the `(`.
    pub(super) fn intrinsic(&mut self, name: Token) -> Result<Option<ExprId>> {
        let start = name.span();
        let result = match self.spelling(name) {
            "printf" => self.printf(start),
            "to_global" => self.narrow_pointer(Space::Global, start),
            "to_local" => self.narrow_pointer(Space::Local, start),
            "to_private" => self.narrow_pointer(Space::Private, start),
            "get_fence" => self.fence_for_pointer(start),
            "__op" if self.in_library => self.library_op(start),
            other => match (other.strip_prefix("as_").and_then(type_name), other.strip_prefix("__builtin_")) {
                (Some(ty), _) => {
                    self.arguments(start).and_then(|[value]| self.reinterpret(value, ty, self.since(start)))
                }
                (_, Some(word)) => self.clang_builtin(&String::from(word), name),
                _ => return Ok(None),
            },
        };
        result.map(Some)
    }

    fn arguments<const N: usize>(&mut self, start: Span) -> Result<[ExprId; N]> {
        let given = self.expression_list(Kind::RightParen)?;
        given[..]
            .try_into()
            .or_else(|_| self.fail(self.since(start), format!("expected {N} argument(s), found {}", given.len())))
    }

    /// An argument that `parse` reads, and the comma or parenthesis after it.
    fn argument<T>(&mut self, parse: fn(&mut Self) -> Result<T>, end: Kind) -> Result<T> {
        let argument = parse(self)?;
        self.expect(end).map(|()| argument)
    }

    fn printf(&mut self, start: Span) -> Result<ExprId> {
        let mut arguments = self.expression_list(Kind::RightParen)?;
        if !matches!(arguments.first().map(|&format| self.type_of(format)), Some(Type::Pointer(Space::Constant, _))) {
            return self.fail(self.since(start), "the format of `printf` must be a `constant` string");
        }
        for argument in &mut arguments[1..] {
            let promoted = match self.type_of(*argument) {
                Type::Number(scalar, 1) => {
                    Type::Number(if scalar.is_float() { Scalar::Double } else { scalar.promoted() }, 1)
                }
                ty @ (Type::Number(..) | Type::Pointer(..)) => ty,
                ty => return self.fail(self.span_of(*argument), format!("`printf` cannot print `{}`", self.spell(ty))),
            };
            *argument = self.convert(*argument, promoted);
        }
        Ok(self.op(Op::Printf, Type::INT, &arguments, self.since(start)))
    }

    /// The only argument as a generic pointer, and what it points to.
    fn generic_argument(&mut self, start: Span) -> Result<(ExprId, Qualified)> {
        let [pointer] = self.arguments(start)?;
        let pointee = self.dereference(pointer, self.span_of(pointer))?;
        let pointee = self.program[pointee].ty;
        let generic = self.program.types.pointer_to(pointee.in_space(Space::Generic));
        Ok((self.assigned(pointer, generic)?, pointee))
    }

    /// `to_global` and its kin, which give null for a pointer into another space.
    fn narrow_pointer(&mut self, space: Space, start: Span) -> Result<ExprId> {
        let (pointer, pointee) = self.generic_argument(start)?;
        let (ty, span) = (self.program.types.pointer_to(pointee.in_space(space)), self.since(start));
        self.evaluated_once(pointer, |this, pointer| {
            let inside = this.op(Op::InSpace(ir_space(space)), Type::BOOL, &[pointer], span);
            let operands = [inside, this.convert(pointer, ty), this.constant(ty, 0, span)];
            Ok(this.op(Op::Select, ty, &operands, span))
        })
    }

    fn fence_for_pointer(&mut self, start: Span) -> Result<ExprId> {
        let ((pointer, _), span) = (self.generic_argument(start)?, self.since(start));
        let is_local = self.op(Op::InSpace(ir_space(Space::Local)), Type::BOOL, &[pointer], span);
        // CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE
        let operands = [is_local, self.constant(Type::UINT, 1, span), self.constant(Type::UINT, 2, span)];
        Ok(self.op(Op::Select, Type::UINT, &operands, span))
    }

    /// `__op(name, type, operands...)`
    fn library_op(&mut self, start: Span) -> Result<ExprId> {
        let mut name = String::new();
        while !self.eat(Kind::Comma) && !self.at(Kind::End) {
            let token = self.next();
            name += self.spelling(token);
        }
        let (op, result) = (self.op_named(&name, start)?, self.type_name()?.ty);
        self.eat(Kind::Comma);
        let operands = self.expression_list(Kind::RightParen)?;
        Ok(self.primitive(op, result, &operands, self.since(start)))
    }

    /// `word` is what follows `__builtin_`.
    fn clang_builtin(&mut self, word: &str, name: Token) -> Result<ExprId> {
        let start = name.span();
        match word {
            "astype" | "convertvector" => {
                let value = self.argument(Self::value, Kind::Comma)?;
                let to = self.argument(Self::type_name, Kind::RightParen)?.ty;
                match (self.type_of(value), to) {
                    _ if word == "astype" => self.reinterpret(value, to, self.since(start)),
                    (Type::Number(_, a), Type::Number(_, b)) if a == b => Ok(self.convert(value, to)),
                    _ => self.fail(self.since(start), "expected two vectors of one length"),
                }
            }
            "types_compatible_p" => {
                let first = self.argument(Self::type_name, Kind::Comma)?;
                let second = self.argument(Self::type_name, Kind::RightParen)?;
                Ok(self.constant(Type::INT, (first.ty == second.ty).into(), self.since(start)))
            }
            "choose_expr" => {
                let (condition, _) = self.argument(Self::integer_constant, Kind::Comma)?;
                self.arguments(start).map(|[then, otherwise]| if condition != 0 { then } else { otherwise })
            }
            "constant_p" => {
                let [value] = self.arguments(start)?;
                Ok(self.constant(Type::INT, self.program.is_constant(value).into(), self.since(start)))
            }
            "offsetof" => self.offset_of(start),
            "printf" => self.printf(start),
            "shufflevector" => self.shuffle_vectors(start),
            "memcpy" | "memset" => self.block_operation(word == "memcpy", name),
            "nontemporal_load" => {
                self.arguments(start).and_then(|[pointer]| self.dereference(pointer, self.since(start)))
            }
            "nontemporal_store" => {
                let [value, pointer] = self.arguments(start)?;
                let target = self.dereference(pointer, self.since(start))?;
                self.assign(target, None, value, false)
            }
            _ => {
                let arguments = self.expression_list(Kind::RightParen)?;
                self.plain_builtin(word, name, arguments, self.since(start))
            }
        }
    }

    /// Hints, constants, and C's names for what OpenCL has under its own.
    fn plain_builtin(&mut self, word: &str, name: Token, mut arguments: Exprs, span: Span) -> Result<ExprId> {
        let float = |suffixed: bool| if suffixed { Scalar::Float } else { Scalar::Double };
        match (word, &arguments[..]) {
            ("expect" | "expect_with_probability" | "unpredictable", &[value, ..]) => {
                return self.assigned(value, Type::LONG);
            }
            ("assume_aligned", &[pointer, _, ..]) => return Ok(pointer),
            ("assume" | "prefetch" | "unreachable", _) => return Ok(self.constant(Type::Void, 0, span)),
            ("inf" | "inff" | "huge_val" | "huge_valf", []) | ("nan" | "nanf", [_]) => {
                let scalar = float(matches!(word, "inff" | "huge_valf" | "nanf"));
                let bits = scalar.to_ir().float_bits(if arguments.is_empty() { f64::INFINITY } else { f64::NAN });
                return Ok(self.constant(Type::Number(scalar, 1), bits, span));
            }
            _ => {}
        }
        if cruller_builtins::exists(self.spelling(name)) {
            return self.call_library(name, &arguments, span);
        }
        let suffixed = word.strip_suffix('f').filter(|_| !cruller_builtins::exists(word));
        let plain = suffixed.unwrap_or(word);
        if !cruller_builtins::exists(plain) {
            return self.undeclared(name);
        }
        // `abs` and the classifiers take their argument as it is, and `ldexp` its exponent.
        let floats = if plain == "abs" || plain.starts_with("is") || plain == "signbit" {
            0
        } else if plain == "ldexp" {
            1
        } else {
            3
        };
        for argument in arguments.iter_mut().take(floats) {
            if let Type::Number(_, 1) = self.type_of(*argument) {
                *argument = self.convert(*argument, Type::Number(float(suffixed.is_some()), 1));
            }
        }
        let mut renamed = name;
        renamed.name = self.context.names.intern(plain);
        let result = self.call_library(renamed, &arguments, span)?;
        if plain == "abs" { self.assigned(result, Type::INT) } else { Ok(result) }
    }

    /// `__builtin_offsetof(type, member.member[index])`
    fn offset_of(&mut self, start: Span) -> Result<ExprId> {
        let ty = self.argument(Self::type_name, Kind::Comma)?;
        let pointer = self.program.types.pointer_to(ty);
        let null = self.constant(pointer, 0, start);
        let (whole, first) = (self.dereference(null, start)?, self.expect_name()?);
        let member = self.member(whole, first)?;
        let part = self.postfix(member)?;
        self.expect(Kind::RightParen)?;
        let address = self.address_of(part, self.since(start))?;
        let offset = self.convert(address, Type::ULONG);
        Ok(self.program.integer(offset).map_or(offset, |bytes| self.constant(Type::ULONG, bytes as u64, start)))
    }

    /// `__builtin_shufflevector(a, b, constant indices...)`
    fn shuffle_vectors(&mut self, start: Span) -> Result<ExprId> {
        let (arguments, span) = (self.expression_list(Kind::RightParen)?, self.since(start));
        if let [first, second, ref indices @ ..] = arguments[..]
            && let (Type::Number(scalar, 2..), 2..=4 | 8 | 16) = (self.type_of(first), indices.len())
        {
            let width = indices.len() as u8;
            let indices = self.vector_literal(Scalar::Int, width, indices.into(), span)?;
            let operands = [first, self.assigned(second, self.type_of(first))?, indices];
            return Ok(self.op(Op::Shuffle, Type::Number(scalar, width), &operands, span));
        }
        self.fail(span, "expected two vectors and 2, 3, 4, 8 or 16 indices")
    }

    /// `__builtin_memcpy` of a constant size, and `__builtin_memset` of that to zero, are ops. The library has the rest.
    fn block_operation(&mut self, copies: bool, name: Token) -> Result<ExprId> {
        let (arguments @ [target, source, size], span) = (self.arguments(name.span())?, self.since(name.span()));
        let is_writable = matches!(self.type_of(target), Type::Pointer(space, _) if space != Space::Constant);
        let suits = if copies { matches!(self.type_of(source), Type::Pointer(..)) } else { self.is_null(source) };
        let size = self.program.integer(size).filter(|size| (0..=limits::VARIABLE_BYTES.into()).contains(size));
        let Some(size) = size.filter(|_| is_writable && suits) else {
            return self.call_library(name, &arguments, span);
        };
        self.evaluated_once(target, |this, target| {
            let effect = match copies {
                true => this.op(Op::MemCopy(size as u32, 1), Type::Void, &[target, source], span),
                false => this.op(Op::MemZero(size as u32, 1), Type::Void, &[target], span),
            };
            let effect = this.program.statements.push(Stmt::Expr(effect));
            Ok(this.add(ExprKind::Then(effect, target), this.type_of(target), span))
        })
    }
}
