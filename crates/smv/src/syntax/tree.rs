//! The syntax tree.

use std::sync::Arc;

use everyrun_circuit::words::Sign;
use everyrun_logic::{Bound, Paths, Span, Unary};

/// Every instance of a module shares its expressions.
pub type Expr = Arc<Node>;

pub struct Node {
    pub kind: Kind,
    pub operands: Vec<Expr>,
    pub span: Span,
    /// Whether there is a temporal operator in it.
    pub is_temporal: bool,
    pub height: usize,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Boolean(bool),
    Integer(i128),
    /// Low bit first.
    Word(Vec<bool>, Sign),
    Name(String),
    /// `self`.
    This,
    /// `a.name`.
    Field(String),
    /// `a[i]`.
    Index,
    /// `a[high:low]`.
    Bits,
    Not,
    Negate,
    Next,
    Call(Function),
    /// Two operands or more, grouped to the left.
    Infix(Operator),
    /// Conditions and values in turn. `c ? a : b` is one too.
    Case,
    /// `{a, b}`.
    Set,
    /// `[a, b]`, in a definition.
    Array,
    /// `G`, or `AG` with a quantifier.
    Temporal(Option<Paths>, Unary),
    /// `Z`.
    WeakPrevious,
    /// `A[a U b]` or `A[a BU 1..2 b]`.
    Until(Paths, Option<Bound>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Implies,
    Iff,
    Or,
    Xor,
    And,
    Until,
    Release,
    Since,
    Triggered,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    Union,
    Range,
    ShiftLeft,
    ShiftRight,
    RotateLeft,
    RotateRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Concatenate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Abs,
    Min,
    Max,
    Count,
    Bool,
    ToInt,
    Word1,
    Cast(Sign),
    Constant(Sign),
    Extend,
    Resize,
    SizeOf,
}

impl Node {
    pub fn new(kind: Kind, operands: Vec<Expr>, span: Span) -> Expr {
        use Operator::{Release, Since, Triggered, Until};
        let is_temporal = operands.iter().any(|it| it.is_temporal)
            || matches!(kind, Kind::Temporal(..) | Kind::WeakPrevious | Kind::Until(..))
            || matches!(kind, Kind::Infix(Until | Release | Since | Triggered));
        let height = operands.iter().map(|it| it.height + 1).max().unwrap_or(0);
        Arc::new(Self { kind, operands, span, is_temporal, height })
    }

    /// Whether it names something, as `a.b[i]` does.
    pub fn is_path(&self) -> bool {
        matches!(self.kind, Kind::Name(_) | Kind::This | Kind::Field(_) | Kind::Index)
    }

    /// The text of a path whose indices are numbers.
    pub fn spelling(&self) -> Option<String> {
        match (&self.kind, &self.operands[..]) {
            (Kind::Name(name), _) => Some(name.clone()),
            (Kind::Field(name), [base]) => Some(format!("{}.{name}", base.spelling()?)),
            (Kind::Index, [base, index]) => match index.kind {
                Kind::Integer(index) => Some(format!("{}[{index}]", base.spelling()?)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// A name where it is declared.
#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct Module {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub items: Vec<Item>,
}

pub enum Item {
    Variable(Role, Name, Type),
    Define(Expr, Expr),
    Constant(Name),
    Assign(Moment, Expr, Expr),
    Restrict(Moment, Expr),
    Justice(Expr),
    Compassion([Expr; 2]),
    Spec(Spec),
    Isa(Name),
}

/// The section that declares a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    State,
    Frozen,
    Input,
}

/// What an assignment or a restriction is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// `init(x) :=` and `INIT`.
    Initial,
    /// `x :=` and `INVAR`.
    Always,
    /// `next(x) :=` and `TRANS`.
    Next,
}

pub enum Type {
    Boolean,
    Range([Expr; 2]),
    Enumeration(Vec<Expr>),
    Word(Expr, Sign),
    Array([Expr; 2], Box<Type>),
    Instance { module: Name, arguments: Vec<Expr>, is_process: bool },
}

#[derive(Clone)]
pub struct Spec {
    pub name: Option<Name>,
    pub text: String,
    pub span: Span,
    pub claim: Claim,
}

#[derive(Clone)]
pub enum Claim {
    Invariant(Expr),
    Ctl(Expr),
    Ltl(Expr),
    Min([Expr; 2]),
    Max([Expr; 2]),
}
