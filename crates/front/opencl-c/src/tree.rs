//! The checked program. Every expression has a type, and operators and conversions are already IR ops.

use std::ops::Index;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use cruller_builtins::Instance;
use cruller_ir::{Inline, Op, Unroll};
use cruller_syntax::{Name, Span};
use smallvec::SmallVec;

use crate::types::{Layout, Qualified, Type, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(u32);
entity_impl!(ExprId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StmtId(u32);
entity_impl!(StmtId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId);

/// A `goto` or `case` label. They are numbered from zero in each function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LabelId(pub u32);

/// A run of [`Program::operands`].
#[derive(Clone, Copy)]
pub struct Operands {
    start: u32,
    end: u32,
}

pub type Exprs = SmallVec<[ExprId; 4]>;

#[derive(Default)]
pub struct Program {
    pub types: Types,
    pub expressions: PrimaryMap<ExprId, Expr>,
    operands: Vec<ExprId>,
    /// The multiply-adds that need not be fused: sums with a product, and calls of `mad`.
    pub contracted: EntitySet<ExprId>,
    pub statements: PrimaryMap<StmtId, Stmt>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
}

impl Program {
    /// An `extern` variable of incomplete type has no size.
    pub fn layout_of(&self, variable: &Variable) -> Layout {
        let layout = self.types.layout(variable.ty).unwrap_or_else(|| {
            let element = self.types.layout(self.types.innermost(variable.ty.ty));
            Layout { size: 0, align: element.map_or(1, |layout| layout.align) }
        });
        Layout { align: layout.align.max(variable.align.unwrap_or(1)), ..layout }
    }

    pub fn list(&mut self, operands: &[ExprId]) -> Operands {
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        Operands { start, end: self.operands.len() as u32 }
    }
}

impl Index<ExprId> for Program {
    type Output = Expr;
    #[inline]
    fn index(&self, id: ExprId) -> &Expr {
        &self.expressions[id]
    }
}

impl Index<Operands> for Program {
    type Output = [ExprId];
    #[inline]
    fn index(&self, list: Operands) -> &[ExprId] {
        &self.operands[list.start as usize..list.end as usize]
    }
}

impl Index<StmtId> for Program {
    type Output = Stmt;
    fn index(&self, id: StmtId) -> &Stmt {
        &self.statements[id]
    }
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    /// Qualified only if it designates an object.
    pub ty: Qualified,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    /// These bits in every component.
    Constant(u64),

    // These designate an object or a part of one, which is read where a value is wanted.
    Variable(VariableId),
    /// A compound literal within a function: its variable is initialised each time that it is reached.
    Literal(VariableId),
    Deref(ExprId),
    /// The member at this offset.
    Field(ExprId, u64),
    /// An element of an array, by its offset in bytes.
    Element(ExprId, ExprId),
    Swizzle(ExprId, Components),
    /// A component of a vector, by an `int` index.
    Component(ExprId, ExprId),

    AddressOf(ExprId),
    /// The same bits under another type; under `void`, nothing.
    Retype(ExprId),
    Op(Op, Operands),
    /// An op whose last operand is evaluated first, and so listed first.
    Rotated(Op, Operands),
    /// On a `bool`. `&&` and `||` are conditionals too.
    Conditional(ExprId, ExprId, ExprId),
    Assign {
        target: ExprId,
        value: ExprId,
        /// Whether the result is what [`ExprKind::Previous`] read, as for `i++`.
        gives_previous: bool,
    },
    /// Within the value of an assignment, what its target holds.
    Previous,
    Call(FunctionId, Operands),
    /// Runs the statement and then gives the expression.
    Then(StmtId, ExprId),
}

/// Which component of the vector each component of a swizzle is.
pub type Components = [u8; 16];

/// The missing fourth component of a three-component vector, which `.hi` and `.odd` reach.
pub const NO_COMPONENT: u8 = u8::MAX;

pub enum Stmt {
    Expr(ExprId),
    Block(Box<[StmtId]>),
    /// Brings an automatic variable to life, and initialises it.
    Declare(VariableId),
    If(ExprId, StmtId, Option<StmtId>),
    Loop(Loop),
    Switch(Box<Switch>),
    Label(LabelId),
    Goto(LabelId),
    Break(Span),
    Continue(Span),
    Return(Option<ExprId>),
}

#[derive(Clone, Copy)]
pub struct Loop {
    /// None if it always holds.
    pub condition: Option<ExprId>,
    /// False for `do`.
    pub tests_first: bool,
    pub body: StmtId,
    pub step: Option<ExprId>,
    pub jumps: Jumps,
    pub unroll: Unroll,
}

/// Which jumps belong to a loop.
#[derive(Clone, Copy, Default)]
pub struct Jumps {
    pub breaks: bool,
    pub continues: bool,
}

pub struct Switch {
    pub selector: ExprId,
    pub body: Vec<StmtId>,
    /// The selector's bits and where they lead, in the order of the source.
    pub cases: Vec<(u64, LabelId)>,
    pub default: Option<LabelId>,
}

/// Values and the offsets at which they go, in order. The rest of the object is zero.
pub type Initializer = SmallVec<[(u64, ExprId); 1]>;

/// The first contents of a variable with static storage.
#[derive(Default)]
pub struct Data {
    /// Those past the end are zero.
    pub bytes: Vec<u8>,
    /// Offsets at which the address of a variable is added.
    pub addresses: Vec<(u64, VariableId)>,
}

pub enum Contents {
    Automatic(Option<Initializer>),
    /// Static, and zero unless it is `local`. Another declaration may yet initialise it.
    Tentative,
    Initialized(Data),
    String(Data),
    /// `extern`, with no definition so far.
    Imported,
}

pub struct Variable {
    pub name: Name,
    pub span: Span,
    /// Its address space is always given.
    pub ty: Qualified,
    pub align: Option<u32>,
    pub contents: Contents,
    pub is_exported: bool,
    /// The constant that stands for it, if it is `const` and has one.
    pub value: Option<ExprId>,
    /// Whether it may change after its initialisation: it is assigned to, or its address is taken.
    pub may_change: bool,
}

impl Variable {
    pub fn new(name: Name, span: Span, ty: Qualified) -> Self {
        let contents = Contents::Automatic(None);
        Self { name, span, ty, align: None, contents, is_exported: false, value: None, may_change: false }
    }

    pub fn is_automatic(&self) -> bool {
        matches!(self.contents, Contents::Automatic(_))
    }

    pub fn string(&self) -> Option<&[u8]> {
        if let Contents::String(data) = &self.contents { Some(&data.bytes) } else { None }
    }
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub variable: VariableId,
    /// The typedef name or `enum` tag that its declaration began with, and the type that stood for.
    pub alias: Option<(Name, Type)>,
}

#[derive(Clone, Copy, Default)]
pub struct FunctionAttributes {
    pub overloadable: bool,
    pub inline: Inline,
    pub group_size: Option<[u32; 3]>,
    pub group_size_hint: Option<[u32; 3]>,
    pub type_hint: Option<Type>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Linkage {
    /// `static`, or a builtin.
    Internal,
    /// Declared `inline` every time, so each module has its own copy.
    Inline,
    External,
}

pub struct Function {
    pub name: Name,
    pub span: Span,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    pub is_kernel: bool,
    pub linkage: Linkage,
    pub attributes: FunctionAttributes,
    /// The overload of the same name that was declared before it.
    pub earlier_overload: Option<FunctionId>,
    pub builtin: Option<Instance>,
}

#[derive(Clone, Copy)]
pub struct Body {
    pub block: StmtId,
    /// Its first statement, if it has a `goto`, or a `case` inside a nested statement.
    pub tangled_from: Option<StmtId>,
}
