//! The syntax tree: macros and inlines are expanded, and no name is resolved.

use crate::{Span, Token};

/// A name as written.
#[derive(Clone, Debug)]
pub struct Name {
    /// Its spelling.
    pub text: String,
    /// Where it stands.
    pub span: Span,
}

/// A top-level item.
#[derive(Clone, Debug)]
pub enum Item {
    /// A global variable. `byte a, b` gives two items.
    Variable(Declaration),
    /// `mtype:subtype = { names }`.
    Mtype(MtypeDeclaration),
    /// `typedef name { fields }`.
    Typedef(Typedef),
    /// A `proctype`, `D_proctype` or `init`.
    Proctype(Proctype),
    /// A `never`, `trace` or `notrace` block.
    Claim(Claim),
    /// An `ltl` block.
    Ltl(Ltl),
}

/// The declaration of one variable, parameter or field.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// Whether it is marked `hidden`. The hints `show` and `local` are dropped.
    pub hidden: bool,
    /// Its type, or that of its elements.
    pub ty: Type,
    /// Its name.
    pub name: Name,
    /// The length, for an array.
    pub length: Option<Expr>,
    /// What follows `=`.
    pub initializer: Option<Initializer>,
    /// From the name to the end of the initializer.
    pub span: Span,
}

/// A type as written.
#[derive(Clone, Debug)]
pub enum Type {
    /// `bit`.
    Bit,
    /// `bool`.
    Bool,
    /// `byte` or `pid`.
    Byte,
    /// `short`.
    Short,
    /// `int`.
    Int,
    /// `unsigned name : bits`, with 1 to 32 bits.
    Unsigned(u32),
    /// `mtype` or `mtype:subtype`.
    Mtype(Option<Name>),
    /// `chan`.
    Chan,
    /// The name of a `typedef`.
    Named(Name),
}

/// A variable's first value.
#[derive(Clone, Debug)]
pub enum Initializer {
    /// One value, for the variable or for each of its elements.
    Value(Expr),
    /// `{ 1, 2, 3 }`.
    List(Vec<Expr>),
    /// `[capacity] of { fields }`.
    Channel(Expr, Vec<Type>),
}

/// One `mtype` declaration.
#[derive(Clone, Debug)]
pub struct MtypeDeclaration {
    /// The name after `mtype:`.
    pub subtype: Option<Name>,
    /// The constants, in the order written.
    pub names: Vec<Name>,
}

/// A record type.
#[derive(Clone, Debug)]
pub struct Typedef {
    /// Its name.
    pub name: Name,
    /// Its fields.
    pub fields: Vec<Declaration>,
}

/// A process type. That of `init` is named `init` and has one active instance.
#[derive(Clone, Debug)]
pub struct Proctype {
    /// Its name.
    pub name: Name,
    /// How many instances start with the model; plain `active` is the constant 1.
    pub active: Option<Expr>,
    /// Whether it is a `D_proctype`.
    pub deterministic: bool,
    /// Its parameters.
    pub parameters: Vec<Declaration>,
    /// The `priority` of its active instances.
    pub priority: Option<Expr>,
    /// Its `provided` clause.
    pub provided: Option<Expr>,
    /// Its statements.
    pub body: Vec<Statement>,
    /// The closing brace.
    pub end: Span,
}

/// A block that watches the model.
#[derive(Clone, Debug)]
pub struct Claim {
    /// Its keyword.
    pub kind: ClaimKind,
    /// Its name, which only `never` may have.
    pub name: Option<Name>,
    /// Its statements.
    pub body: Vec<Statement>,
    /// The keyword.
    pub span: Span,
    /// The closing brace.
    pub end: Span,
}

/// The keyword of a [`Claim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ClaimKind {
    /// `never`.
    Never,
    /// `trace`.
    Trace,
    /// `notrace`.
    Notrace,
}

/// An `ltl` block. Formulas have one parser for all subjects, so it stays as tokens here.
#[derive(Clone, Debug)]
pub struct Ltl {
    /// Its name.
    pub name: Option<Name>,
    /// What stands between the braces, with macros expanded.
    pub tokens: Vec<Token>,
    /// The keyword.
    pub span: Span,
}

/// A statement with its labels.
#[derive(Clone, Debug)]
pub struct Statement {
    /// The labels before it.
    pub labels: Vec<Name>,
    /// What it does.
    pub kind: StatementKind,
    /// The statement without its labels.
    pub span: Span,
}

/// What a [`Statement`] does.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's comment names its fields")]
pub enum StatementKind {
    /// A local variable. `byte a, b` gives two statements.
    Declare(Declaration),
    /// An `mtype` declaration, which is global wherever it stands.
    Mtype(MtypeDeclaration),
    /// `xr channels` or, if `send`, `xs channels`.
    Exclusive { send: bool, channels: Vec<Reference> },
    /// An expression, which blocks while it is zero. `skip`, and a label with no statement after
    /// it, are the constant 1.
    Condition(Expr),
    /// `target = value`. Also `target++`, `target--`, and the `return value` of an inline that was
    /// called as `target = name(...)`.
    Assign { target: Reference, value: Expr },
    /// `channel!values`, or `channel!!values` if `sorted`.
    Send { channel: Reference, values: Vec<Expr>, sorted: bool },
    /// `channel?patterns`, with `??` if `random`, and with `<patterns>` if `keep`.
    Receive { channel: Reference, patterns: Vec<Pattern>, random: bool, keep: bool },
    /// `assert(condition)`.
    Assert(Expr),
    /// `printf(format, arguments)`, with escapes decoded. `printm(x)` has the format `%e`.
    Print { format: String, arguments: Vec<Expr> },
    /// `set_priority(process, priority)`.
    SetPriority { process: Expr, priority: Expr },
    /// `else`.
    Else,
    /// `break`.
    Break,
    /// `goto label`.
    Goto(Name),
    /// `if :: options fi`. No option is empty.
    If(Vec<Vec<Statement>>),
    /// `do :: options od`. No option is empty.
    Do(Vec<Vec<Statement>>),
    /// `for (variable : low .. high) { body }`.
    ForRange { variable: Reference, low: Expr, high: Expr, body: Vec<Statement> },
    /// `for (variable in collection) { body }`, over an array or a channel.
    ForIn { variable: Reference, collection: Reference, body: Vec<Statement> },
    /// `select (variable : low .. high)`. It is `literal` if SPIN reads it as one choice among
    /// constants and not as a loop.
    Select { variable: Reference, low: Expr, high: Expr, literal: bool },
    /// Statements in braces.
    Block { kind: BlockKind, body: Vec<Statement> },
    /// `body unless escape`.
    Unless { body: Box<Statement>, escape: Box<Statement> },
}

/// What kind of braces enclose a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// Plain braces.
    Plain,
    /// The expansion of a call of an `inline`.
    Inline,
    /// `atomic`.
    Atomic,
    /// `d_step`.
    DStep,
}

/// One field of a receive or a poll.
#[derive(Clone, Debug)]
pub enum Pattern {
    /// A variable to store into, `_`, or the name of an `mtype` constant to match.
    Reference(Reference),
    /// A constant or `eval(...)` to match.
    Match(Expr),
}

/// `a[i].b.c[j]`: never empty. Also `_`, `_pid`, `_last`, `_nr_pr`, `_priority` and the names of
/// `mtype` constants.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The parts between the dots.
    pub path: Vec<Selector>,
    /// The whole reference.
    pub span: Span,
}

/// One part of a [`Reference`].
#[derive(Clone, Debug)]
pub struct Selector {
    /// The variable or field.
    pub name: Name,
    /// The index after it.
    pub index: Option<Box<Expr>>,
}

/// An expression.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it computes.
    pub kind: ExprKind,
    /// Where it stands.
    pub span: Span,
}

/// What an [`Expr`] computes.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's comment names its fields")]
pub enum ExprKind {
    /// A number, a character, `true`, `false` or `skip`.
    Constant(i32),
    /// A variable or a named constant.
    Reference(Reference),
    /// A prefix operator.
    Unary(UnaryOp, Box<Expr>),
    /// An infix operator.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `(condition -> then : otherwise)`.
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// `len(channel)` and its kin.
    Channel(ChannelQuery, Reference),
    /// `channel?[patterns]`, with `??` if `random`.
    Poll { channel: Reference, patterns: Vec<Pattern>, random: bool },
    /// `run proctype(arguments) priority n`.
    Run { proctype: Name, arguments: Vec<Expr>, priority: Option<Box<Expr>> },
    /// `enabled(pid)` and its kin.
    Process(ProcessQuery, Box<Expr>),
    /// `proctype[pid]@label`.
    RemoteLabel { proctype: Name, pid: Option<Box<Expr>>, label: Name },
    /// `proctype[pid]:variable`.
    RemoteVariable { proctype: Name, pid: Option<Box<Expr>>, variable: Reference },
    /// `timeout`.
    Timeout,
    /// `np_`.
    NonProgress,
}

/// `!`, `-` and `~`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum UnaryOp {
    Not,
    Negate,
    Complement,
}

/// The infix operators, which mean what they mean in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
}

/// `len`, `empty`, `nempty`, `full` and `nfull`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum ChannelQuery {
    Len,
    Empty,
    NotEmpty,
    Full,
    NotFull,
}

/// `enabled`, `pc_value` and `get_priority`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum ProcessQuery {
    Enabled,
    PcValue,
    Priority,
}
