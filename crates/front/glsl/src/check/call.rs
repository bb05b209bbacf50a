//! Calls: choosing an overload (GLSL 4.60, section 6.1), and copying arguments in and out.

use std::cmp::Ordering;

use cruller_ir::shader::{Intrinsic, Opaque, Qualifier};
use cruller_ir::{Op, Scalar, Type};
use cruller_syntax::{Name, Span};
use smallvec::SmallVec;

use super::scope::Symbol;
use super::{Checked, Checker, Reported};
use crate::builtin::{self, Absence, Meaning, Overload, Overloads, Param, Passing};
use crate::language::feature::RANKED_CONVERSIONS;
use crate::tree::{Direction, ExprId, Exprs, Kind, Parameter, Precision, Signature};
use crate::types::scalar_of;

type ArgumentTypes = SmallVec<[Type; 6]>;

fn overload_of(signature: &Signature, meaning: Meaning) -> Overload {
    let param = |param: &Parameter| {
        let passing = match param.direction {
            Direction::In => Passing::In,
            Direction::Out => Passing::Out,
            Direction::InOut => Passing::InOut,
        };
        Param { ty: param.ty, passing }
    };
    Overload { params: signature.params.iter().map(param).collect(), result: signature.result, meaning }
}

fn is_exact(overload: &Overload, args: &[Type]) -> bool {
    overload.params.iter().map(|param| param.ty).eq(args.iter().copied())
}

/// Which of two parameters suits an argument better, where the rules say.
fn compare(arg: Type, first: Param, second: Param) -> Ordering {
    let is_promotion = |param: Param| {
        let (from, to) = if param.passing == Passing::Out { (param.ty, arg) } else { (arg, param.ty) };
        match scalar_of(from).zip(scalar_of(to)) {
            Some((Scalar::F32, Scalar::F64) | (Scalar::F16, Scalar::F32)) => true,
            Some((from, Scalar::I32)) => from.bits() < 32,
            _ => false,
        }
    };
    let reaches = |param: Param, scalar| scalar_of(param.ty) == Some(scalar) && param.passing != Passing::Out;
    let beats = |a, b| reaches(a, Scalar::F32) && reaches(b, Scalar::F64);
    let rank = |param: Param, other| (param.ty == arg, is_promotion(param), beats(param, other));
    rank(first, second).cmp(&rank(second, first))
}

fn is_better(first: &Overload, second: &Overload, args: &[Type]) -> bool {
    let orders = || args.iter().zip(&first.params).zip(&second.params).map(|((&arg, &a), &b)| compare(arg, a, b));
    orders().any(Ordering::is_gt) && orders().all(Ordering::is_ge)
}

impl Checker<'_> {
    pub fn call(&mut self, name: Name, args: &[ExprId], span: Span) -> Checked<ExprId> {
        let is_hidden = match self.scopes.get(name) {
            None | Some(Symbol::Function) => false,
            // GLSL 1.10 keeps the names of functions apart from those of variables.
            Some(Symbol::Variable(_)) => self.language.version != 110,
            Some(_) => true,
        };
        if is_hidden {
            return Err(self.undeclared("a function", name, span));
        }
        let types: ArgumentTypes = args.iter().map(|&arg| self.ty(arg)).collect();
        let mut overloads = Overloads::new();
        for id in self.overloads_named(name) {
            overloads.push(overload_of(&self.program.functions[id].signature, Meaning::Function(id)));
        }
        let declared = overloads.len();
        let mut presence = Ok(());
        // In GLSL 1.10 a shader's own function hides the built-in ones of its name.
        let hides = declared > 0 && self.language.version == 110;
        if !hides && !overloads.iter().any(|overload| is_exact(overload, &types)) {
            let (text, ir) = (&self.context.names[name], &mut self.program.types.ir);
            presence = builtin::overloads(&self.language, ir, text, &types, &mut overloads);
        }
        if let (Err(absence), 0) = (presence, declared) {
            return Err(self.absent(name, absence, span));
        }
        let overload = match overloads.iter().position(|overload| is_exact(overload, &types)) {
            Some(index) => &overloads[index],
            None => self.choose(name, &mut overloads, &types, span)?,
        };
        let span = args.last().map_or(span, |&last| span.to(self.span(last)));
        match overload.meaning {
            Meaning::Function(id) => {
                self.note_call(id, span);
                self.check_parameters(&self.program.functions[id].signature.params.clone(), args)?;
                self.pass(overload, args, |checker, args| checker.add(Kind::Call(id), overload.result, args, span))
            }
            _ => self.call_built_in(overload, args, span),
        }
    }

    #[cold]
    fn absent(&mut self, name: Name, absence: Absence, span: Span) -> Reported {
        let reason = match absence {
            Absence::Unknown => return self.undeclared("a function", name, span),
            Absence::Needs(feature) => self.language.explain(feature),
            Absence::WrongStage => format!("does not exist in a {} shader", self.language.stage_name()),
        };
        self.error(span, format!("`{}` {reason}", self.text(name)))
    }

    fn accepts(&self, overload: &Overload, args: &[Type]) -> bool {
        let suits = |(param, &arg): (&Param, &Type)| match param.passing {
            Passing::In | Passing::Constant => self.converts(arg, param.ty),
            Passing::Out => self.converts(param.ty, arg),
            _ => arg == param.ty,
        };
        overload.params.len() == args.len() && overload.params.iter().zip(args).all(suits)
    }

    /// The best of overloads of which none is exact.
    fn choose<'o>(
        &mut self,
        name: Name,
        overloads: &'o mut Overloads,
        args: &[Type],
        span: Span,
    ) -> Checked<&'o Overload> {
        overloads.retain(|overload| self.accepts(overload, args));
        let declared = overloads.iter().take_while(|overload| matches!(overload.meaning, Meaning::Function(_))).count();
        let is_ranked = declared < 2 || self.language.has(RANKED_CONVERSIONS);
        let best = |among: &'o [Overload]| {
            let is_best =
                |it: &&Overload| among.iter().all(|other| std::ptr::eq(*it, other) || is_better(it, other, args));
            among.iter().find(is_best).filter(|_| is_ranked)
        };
        // A shader's own function wins a tie with a built-in one.
        if let Some(overload) = best(overloads).or_else(|| best(&overloads[..declared])) {
            return Ok(overload);
        }
        let list = args.iter().map(|&ty| self.spell(ty)).collect::<Vec<_>>().join(", ");
        let count = if overloads.is_empty() { "no" } else { "more than one" };
        bail!(self, span, "{count} overload of `{}` takes ({list})", self.text(name))
    }

    /// An image keeps its memory qualifiers in the callee, and an argument without a precision takes the parameter's.
    fn check_parameters(&mut self, params: &[Parameter], args: &[ExprId]) -> Checked<()> {
        use Qualifier::{Coherent, ReadOnly, Restrict, Volatile, WriteOnly};
        for (param, &arg) in params.iter().zip(args) {
            let is_combined = self.program[arg].kind == Kind::Op(Op::Intrinsic(Intrinsic::Combine));
            ensure!(
                self,
                !is_combined,
                self.span(arg),
                "pass the texture and the sampler, and combine them where they are used"
            );
            if self.language.is_es() {
                self.hand_down(arg, Precision::of(&param.qualifiers));
            }
            if let Type::Opaque(Opaque::Image(_)) = self.program.types.innermost(param.ty) {
                let is_lost = |&word: &Qualifier| self.program.is_qualified(arg, word) && !param.qualifiers.has(word);
                let restrict = (!self.language.since(420, 310)).then_some(Restrict);
                if let Some(word) = [Coherent, Volatile, ReadOnly, WriteOnly].into_iter().chain(restrict).find(is_lost)
                {
                    bail!(self, self.span(arg), "this image is `{word}`, so the parameter must be too");
                }
            }
        }
        Ok(())
    }

    /// Evaluates the arguments from left to right, has `call` make the call, and then copies the results out.
    pub(super) fn pass(
        &mut self,
        overload: &Overload,
        args: &[ExprId],
        call: impl FnOnce(&mut Self, &[ExprId]) -> Checked<ExprId>,
    ) -> Checked<ExprId> {
        let (mut passed, mut steps, mut copies) = (Exprs::new(), Exprs::new(), SmallVec::<[_; 2]>::new());
        for (param, &arg) in overload.params.iter().zip(args) {
            let value = match param.passing {
                Passing::In | Passing::Constant if self.program.types.is_passed_by_reference(param.ty) => {
                    self.address(arg)?
                }
                Passing::In | Passing::Constant => self.coerce(arg, param.ty, "this argument")?,
                Passing::Memory | Passing::Interpolant => self.address(arg)?,
                Passing::Out | Passing::InOut => {
                    self.check_writable(arg)?;
                    let temporary = self.temporary(param.ty, self.span(arg));
                    self.program.exprs[temporary].precision = self.program[arg].precision;
                    steps.push(if param.passing == Passing::Out {
                        self.address(arg)?
                    } else {
                        self.store(temporary, arg)?
                    });
                    copies.push((arg, temporary));
                    self.address(temporary)?
                }
            };
            passed.push(value);
            steps.push(value);
        }
        let result = call(self, &passed)?;
        if copies.is_empty() {
            return Ok(result);
        }
        steps.push(result);
        for (place, temporary) in copies {
            let value = self.coerce(temporary, self.ty(place), "this argument")?;
            steps.push(self.store(place, value)?);
        }
        self.after(&steps, result)
    }

    pub fn is_subroutine(&self, expr: ExprId) -> bool {
        matches!(self.ty(expr), Type::Opaque(Opaque::Subroutine(_)))
    }

    pub fn names_subroutine_uniform(&self, name: Name) -> bool {
        matches!(self.scopes.get(name), Some(Symbol::Variable(id)) if matches!(self.program[id].ty, Type::Opaque(Opaque::Subroutine(_))))
    }

    /// `uniform(args)`
    pub fn call_subroutine(&mut self, uniform: ExprId, args: &[ExprId], span: Span) -> Checked<ExprId> {
        let signature = self.subroutine_signature(self.ty(uniform)).clone();
        let op = Op::Intrinsic(Intrinsic::CallSubroutine);
        let mut overloads = Overloads::from_elem(overload_of(&signature, Meaning::Op(op)), 1);
        let types: ArgumentTypes = args.iter().map(|&arg| self.ty(arg)).collect();
        let overload = self.choose(signature.name, &mut overloads, &types, span)?;
        self.check_parameters(&signature.params, args)?;
        self.pass(overload, args, |checker, args| {
            checker.op(op, signature.result, &[uniform].iter().chain(args).copied().collect::<Exprs>(), span)
        })
    }
}
