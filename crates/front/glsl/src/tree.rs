//! A checked shader: typed expressions whose operators are IR ops, and the statements around them.
//!
//! An expression may be an operand of several others in one statement. It is evaluated once, where it is first needed;
//! that is how `a[i++] += b`, matrix arithmetic and `out` arguments are spelled.

use std::ops::Index;

use cranelift_entity::entity_impl;
use cruller_ir::shader::{Qualifier, QualifierKind, Qualifiers, Shader};
use cruller_ir::{Flags, Op, PrimaryMap, Space, StructId, Type, Unroll};
use cruller_syntax::{Name, Span};
use smallvec::SmallVec;

use crate::types::TypeTable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ExprId(u32);
entity_impl!(ExprId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FunctionId(u32);
entity_impl!(FunctionId);

pub type Exprs = SmallVec<[ExprId; 4]>;

pub struct Program {
    pub shader: Shader,
    pub types: TypeTable,
    pub exprs: PrimaryMap<ExprId, Expr>,
    /// The scalars of every constant, flattened in the order of members, elements, columns and lanes.
    pub scalars: Vec<u64>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The initialisers of globals that are not constant. They run before `main`.
    pub prologue: Block,
    /// The functions that the prologue calls.
    pub prologue_calls: Vec<(FunctionId, Span)>,
    pub main: Option<FunctionId>,
}

pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    pub args: Exprs,
    pub span: Span,
    /// That of the operation, which a `bool` result does not pass on.
    pub precision: Precision,
    pub constant: Option<Constant>,
    /// The length of the longest chain of operands below it.
    pub depth: u16,
    /// Whether evaluating it needlessly would do nothing, and cost next to nothing at each step.
    pub is_harmless: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Literal,
    Variable(VariableId),
    /// An unnamed variable that lasts for the statement.
    Temporary,
    /// `[whole, index]` A lane, column, element or member, which is a place if the whole is.
    Part,
    /// `[vector]` As many of these lanes as the type has, and at least two.
    Swizzle([u8; 4]),
    /// `[place]` A reference to it, or to the vector that it swizzles.
    Address,
    Op(Op),
    Call(FunctionId),
    /// `[place, value]`
    Assign,
    /// `[condition, if true, if false]`, of which only one arm runs.
    Conditional,
    /// Evaluates each operand, and gives the last.
    Sequence,
}

impl Kind {
    /// Whether it may be a variable or a part of one.
    pub fn is_place(self) -> bool {
        matches!(self, Self::Variable(_) | Self::Temporary | Self::Part | Self::Swizzle(_))
    }
}

/// Whether a swizzle names some lane twice.
pub fn has_repeats(lanes: &[u8]) -> bool {
    lanes.iter().fold(0u8, |seen, lane| seen | 1 << lane).count_ones() as usize != lanes.len()
}

/// The value of a constant expression.
#[derive(Clone, Copy)]
pub struct Constant {
    /// Where it starts in [`Program::scalars`].
    pub start: u32,
    pub certainty: Certainty,
}

/// Who has the last word on a constant. Code computes any but a fixed one from its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Fixed,
    /// It depends on a limit of the driver, such as `gl_MaxSamples`.
    Driver,
    /// It depends on a specialisation constant.
    Application,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    #[default]
    None,
    Low,
    Medium,
    High,
}

impl Precision {
    pub fn of(qualifiers: &Qualifiers) -> Self {
        match qualifiers.of_kind(QualifierKind::Precision) {
            None => Self::None,
            Some(Qualifier::LowP) => Self::Low,
            Some(Qualifier::MediumP) => Self::Medium,
            Some(_) => Self::High,
        }
    }

    pub fn flags(self) -> Flags {
        [Flags::empty(), Flags::LOWP, Flags::MEDIUMP, Flags::HIGHP][self as usize]
    }
}

#[derive(Clone)]
pub struct Variable {
    pub name: Name,
    pub span: Span,
    pub ty: Type,
    pub space: Space,
    pub qualifiers: Qualifiers,
    /// `None` outside GLSL ES, where precision means nothing.
    pub precision: Precision,
    pub is_global: bool,
    pub is_const: bool,
    /// The first contents of a global, or the value of a constant.
    pub initializer: Option<ExprId>,
    pub is_used: bool,
    /// Whether anything but its initialiser writes it.
    pub is_written: bool,
}

impl Variable {
    pub fn new(name: Name, span: Span, ty: Type, space: Space, qualifiers: Qualifiers) -> Self {
        let precision = Precision::None;
        let (is_global, is_const, is_used, is_written) = (false, false, false, false);
        Self {
            name,
            span,
            ty,
            space,
            qualifiers,
            precision,
            is_global,
            is_const,
            initializer: None,
            is_used,
            is_written,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Option<Name>,
    pub span: Span,
    pub ty: Type,
    pub direction: Direction,
    pub is_const: bool,
    pub is_nonuniform: bool,
    pub qualifiers: Qualifiers,
}

impl Parameter {
    /// Its type in the IR.
    pub fn passed_type(&self, types: &mut TypeTable) -> Type {
        match self.direction {
            Direction::In if types.is_passed_by_reference(self.ty) => types.ir.reference(self.ty, Space::Constant),
            Direction::In => self.ty,
            Direction::Out | Direction::InOut => types.ir.reference(self.ty, Space::Private),
        }
    }
}

#[derive(Clone)]
pub struct Signature {
    pub name: Name,
    pub span: Span,
    pub result: Type,
    /// The result's.
    pub qualifiers: Qualifiers,
    pub params: Vec<Parameter>,
}

pub struct Function {
    pub signature: Signature,
    /// One for each parameter, once it has a body.
    pub params: Vec<VariableId>,
    pub body: Option<Block>,
    pub calls: Vec<(FunctionId, Span)>,
    /// The values of its `return` statements.
    pub returns: Vec<ExprId>,
    /// The function of the same name that was declared before it.
    pub overloads: Option<FunctionId>,
    pub is_subroutine: bool,
}

impl Function {
    pub fn new(signature: Signature, overloads: Option<FunctionId>) -> Self {
        let (params, calls, returns) = Default::default();
        Self { signature, params, body: None, calls, returns, overloads, is_subroutine: false }
    }
}

pub type Block = Vec<Statement>;

pub enum Statement {
    Expression(ExprId),
    Declare(VariableId, Option<ExprId>),
    /// Each condition of an `else if` chain with its arm, and the final `else`.
    If(Vec<(ExprId, Block)>, Block),
    Loop(Box<Loop>),
    Switch(ExprId, Vec<Case>),
    Break,
    Continue,
    Return(Option<ExprId>),
    Discard,
    Demote,
}

#[derive(Default)]
pub struct Loop {
    pub test: Option<ExprId>,
    /// As in `do`, the test follows the body.
    pub tests_last: bool,
    pub body: Block,
    pub step: Option<ExprId>,
    pub has_continue: bool,
    pub unroll: Unroll,
}

#[derive(Default)]
pub struct Case {
    pub values: Vec<u64>,
    pub is_default: bool,
    pub body: Block,
}

impl Program {
    pub fn new(shader: Shader) -> Self {
        Self {
            shader,
            types: TypeTable::default(),
            exprs: PrimaryMap::new(),
            scalars: Vec::new(),
            variables: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            prologue: Block::new(),
            prologue_calls: Vec::new(),
            main: None,
        }
    }

    /// The scalars of a constant expression.
    pub fn scalars_of(&self, expr: ExprId) -> Option<&[u64]> {
        let Expr { constant, ty, .. } = self[expr];
        Some(&self.scalars[constant?.start as usize..][..self.types.components(ty)])
    }

    /// The scalars of a constant that nobody can change later.
    pub fn fixed(&self, expr: ExprId) -> Option<&[u64]> {
        self[expr]
            .constant
            .filter(|constant| constant.certainty == Certainty::Fixed)
            .and_then(|_| self.scalars_of(expr))
    }

    /// The value of a constant `int` or `uint`.
    pub fn integer(&self, expr: ExprId) -> Option<i64> {
        let Type::Number(scalar, 1) = self[expr].ty else { return None };
        let bits = self.scalars_of(expr).filter(|_| scalar.is_int())?[0];
        Some(if scalar.is_unsigned() { bits.cast_signed() } else { scalar.signed(bits) })
    }

    /// An expression, then whatever it is a part of, and so on outward.
    pub fn path(&self, expr: ExprId) -> impl Iterator<Item = ExprId> {
        let whole =
            |&part: &ExprId| matches!(self[part].kind, Kind::Part | Kind::Swizzle(_)).then(|| self[part].args[0]);
        std::iter::successors(Some(expr), whole)
    }

    /// The lanes that an expression picks, if it is a swizzle.
    pub fn swizzle(&self, expr: ExprId) -> Option<&[u8]> {
        if let Kind::Swizzle(lanes) = &self[expr].kind { Some(&lanes[..self[expr].ty.lanes().into()]) } else { None }
    }

    /// The structure and index of the member that an expression is.
    pub fn member(&self, expr: ExprId) -> Option<(StructId, u32)> {
        let (Kind::Part, &[whole, index]) = (self[expr].kind, &self[expr].args[..]) else { return None };
        if let Type::Struct(id) = self[whole].ty { Some((id, self.integer(index)? as u32)) } else { None }
    }

    /// Whether a place, or anything that it is a part of, was declared with this qualifier.
    pub fn is_qualified(&self, place: ExprId, word: Qualifier) -> bool {
        self.path(place).any(|part| match self[part].kind {
            Kind::Variable(variable) => self[variable].qualifiers.has(word),
            _ => self.member(part).is_some_and(|(id, index)| self.types.member(id, index).qualifiers.has(word)),
        })
    }

    /// Whether evaluating an expression does more than pick a part of a variable by other variables.
    pub fn has_effects(&self, expr: ExprId) -> bool {
        let node = &self[expr];
        !node.is_harmless && (!node.kind.is_place() || node.args.iter().any(|&arg| self.has_effects(arg)))
    }

    /// The variable that an expression is, or is a part of.
    pub fn root(&self, expr: ExprId) -> Option<VariableId> {
        if let Kind::Variable(variable) = self[self.path(expr).last()?].kind { Some(variable) } else { None }
    }
}

impl Index<ExprId> for Program {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id]
    }
}

impl Index<VariableId> for Program {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id]
    }
}
