//! Routines of loads, stores, arithmetic and jumps. The interpreter and the compiler know nothing
//! else, so neither can have its own idea of what Promela means.

use everyrun_promela_syntax::ast::BinaryOp;

/// A 32-bit register. It may be assigned many times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u32);

impl Register {
    /// The first argument: the offset of a process's frame.
    pub const FRAME: Self = Self(0);
    /// The second argument: that process's pid.
    pub const PID: Self = Self(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Constant(i32),
    Register(Register),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<i32> for Operand {
    fn from(value: i32) -> Self {
        Self::Constant(value)
    }
}

impl From<u32> for Operand {
    fn from(value: u32) -> Self {
        Self::Constant(value as i32)
    }
}

impl From<usize> for Operand {
    fn from(value: usize) -> Self {
        Self::Constant(value as i32)
    }
}

/// What a routine can address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// The state being expanded. It is never written.
    Source,
    /// The successor being made.
    Next,
    /// What the routine and the scheduler tell each other.
    Context,
}

/// Byte `base + offset` of a memory.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub memory: Memory,
    pub base: Operand,
    pub offset: u32,
}

impl Address {
    pub fn plus(self, offset: u32) -> Self {
        Self { offset: self.offset + offset, ..self }
    }
}

/// Arithmetic that wraps, and comparisons that give 0 or 1. Shift counts are taken modulo 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// The divisor must not be zero.
    Divide,
    /// The divisor must not be zero.
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Less, for unsigned numbers.
    Below,
}

impl Operator {
    /// `None` for the operators that may leave an operand unevaluated.
    pub fn of(op: BinaryOp) -> Option<Self> {
        Some(match op {
            BinaryOp::Add => Self::Add,
            BinaryOp::Subtract => Self::Subtract,
            BinaryOp::Multiply => Self::Multiply,
            BinaryOp::Divide => Self::Divide,
            BinaryOp::Remainder => Self::Remainder,
            BinaryOp::ShiftLeft => Self::ShiftLeft,
            BinaryOp::ShiftRight => Self::ShiftRight,
            BinaryOp::BitAnd => Self::And,
            BinaryOp::BitOr => Self::Or,
            BinaryOp::BitXor => Self::Xor,
            BinaryOp::Equal => Self::Equal,
            BinaryOp::NotEqual => Self::NotEqual,
            BinaryOp::Less => Self::Less,
            BinaryOp::LessOrEqual => Self::LessOrEqual,
            BinaryOp::Greater => Self::Greater,
            BinaryOp::GreaterOrEqual => Self::GreaterOrEqual,
            BinaryOp::And | BinaryOp::Or => return None,
        })
    }

    /// `None` for a division by zero.
    #[inline]
    pub fn apply(self, left: i32, right: i32) -> Option<i32> {
        Some(match self {
            Self::Divide | Self::Remainder if right == 0 => return None,
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => left.wrapping_shr(right as u32),
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::Equal => (left == right).into(),
            Self::NotEqual => (left != right).into(),
            Self::Less => (left < right).into(),
            Self::LessOrEqual => (left <= right).into(),
            Self::Greater => (left > right).into(),
            Self::GreaterOrEqual => (left >= right).into(),
            Self::Below => ((left as u32) < (right as u32)).into(),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Set(Register, Operand),
    Binary(Register, Operator, Operand, Operand),
    /// Loads 1, 2 or 4 bytes.
    Load {
        to: Register,
        from: Address,
        size: u32,
        signed: bool,
    },
    /// Stores the low 1, 2 or 4 bytes.
    Store {
        to: Address,
        value: Operand,
        size: u32,
    },
    /// Copies a few bytes. The two ranges may overlap.
    Move {
        to: Address,
        from: Address,
        size: u32,
    },
    /// Clears a few bytes.
    Zero {
        at: Address,
        size: u32,
    },
    /// Starts a successor as a copy of the source.
    Fork,
    /// Finishes the successor, whose first word gives its length. The next one will follow it.
    Emit,
    /// Gives the number of words emitted so far.
    Emitted(Register),
}

/// No state is shorter than this many bytes, which lets [`Op::Fork`] copy as many at a time.
pub const LEAST_STATE: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub usize);

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Jump(Label),
    /// To the first label unless the operand is zero.
    Branch(Operand, Label, Label),
    Return(Operand),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub ops: Vec<Op>,
    pub exit: Exit,
    /// Whether it seldom runs.
    pub cold: bool,
}

/// A function that calls nothing. It starts at its first block.
#[derive(Clone, Debug)]
pub struct Routine {
    pub blocks: Vec<Block>,
    pub registers: u32,
}

impl Routine {
    /// A measure of the cost of compiling it.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.ops.len() + 1).sum()
    }
}

/// Writes a [`Routine`], folding constants.
#[derive(Debug)]
pub struct Builder {
    routine: Routine,
    /// The block being written. `None` after an exit, when whatever is written is unreachable.
    current: Option<Label>,
}

impl Default for Builder {
    fn default() -> Self {
        let mut builder =
            Self { routine: Routine { blocks: Vec::new(), registers: 2 }, current: None };
        builder.current = Some(builder.label());
        builder
    }
}

impl Builder {
    pub fn finish(self) -> Routine {
        self.routine
    }

    pub fn register(&mut self) -> Register {
        self.routine.registers += 1;
        Register(self.routine.registers - 1)
    }

    /// A new register that holds `value`.
    pub fn variable(&mut self, value: impl Into<Operand>) -> Register {
        let register = self.register();
        self.set(register, value);
        register
    }

    pub fn label(&mut self) -> Label {
        let exit = Exit::Return(0.into());
        self.routine.blocks.push(Block { ops: Vec::new(), exit, cold: false });
        Label(self.routine.blocks.len() - 1)
    }

    pub fn cold_label(&mut self) -> Label {
        let label = self.label();
        self.routine.blocks[label.0].cold = true;
        label
    }

    /// Goes on writing at `label`. Code that has no exit yet falls through to it.
    pub fn place(&mut self, label: Label) {
        self.jump(label);
        self.current = Some(label);
    }

    /// Writes the block at `label`, then goes back to where it was writing.
    pub fn aside(&mut self, label: Label, write: impl FnOnce(&mut Self)) {
        let resume = self.current.replace(label);
        write(self);
        self.current = resume;
    }

    pub fn push(&mut self, op: Op) {
        if let Some(current) = self.current {
            self.routine.blocks[current.0].ops.push(op);
        }
    }

    fn exit(&mut self, exit: Exit) {
        if let Some(current) = self.current.take() {
            self.routine.blocks[current.0].exit = exit;
        }
    }

    pub fn jump(&mut self, to: Label) {
        self.exit(Exit::Jump(to));
    }

    pub fn branch(&mut self, condition: impl Into<Operand>, yes: Label, no: Label) {
        match condition.into() {
            Operand::Constant(value) => self.jump(if value != 0 { yes } else { no }),
            condition => self.exit(Exit::Branch(condition, yes, no)),
        }
    }

    /// Goes to `otherwise` if `condition` is zero.
    pub fn require(&mut self, condition: impl Into<Operand>, otherwise: Label) {
        let rest = self.label();
        self.branch(condition, rest, otherwise);
        self.place(rest);
    }

    /// Goes to `to` unless `condition` is zero.
    pub fn jump_if(&mut self, condition: impl Into<Operand>, to: Label) {
        let rest = self.label();
        self.branch(condition, to, rest);
        self.place(rest);
    }

    pub fn leave(&mut self, value: impl Into<Operand>) {
        self.exit(Exit::Return(value.into()));
    }

    pub fn set(&mut self, register: Register, value: impl Into<Operand>) {
        self.push(Op::Set(register, value.into()));
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: impl Into<Operand>,
        right: impl Into<Operand>,
    ) -> Operand {
        match (operator, left.into(), right.into()) {
            (_, Operand::Constant(left), Operand::Constant(right)) => {
                operator.apply(left, right).unwrap_or(0).into()
            }
            (Operator::Add | Operator::Or, Operand::Constant(0), other)
            | (Operator::Add | Operator::Or, other, Operand::Constant(0))
            | (Operator::Multiply, other, Operand::Constant(1)) => other,
            (_, left, right) => {
                let result = self.register();
                self.push(Op::Binary(result, operator, left, right));
                result.into()
            }
        }
    }

    /// Adds `amount` to `register`.
    pub fn advance(&mut self, register: Register, amount: impl Into<Operand>) {
        self.push(Op::Binary(register, Operator::Add, register.into(), amount.into()));
    }

    pub fn load(&mut self, from: Address, size: u32, signed: bool) -> Operand {
        let to = self.register();
        self.push(Op::Load { to, from, size, signed });
        to.into()
    }

    pub fn store(&mut self, to: Address, size: u32, value: impl Into<Operand>) {
        self.push(Op::Store { to, value: value.into(), size });
    }

    /// The address `index * stride` bytes after `address`.
    pub fn index(&mut self, address: Address, index: impl Into<Operand>, stride: u32) -> Address {
        let distance = self.binary(Operator::Multiply, index, stride);
        Address { base: self.binary(Operator::Add, address.base, distance), ..address }
    }

    /// Clears any number of bytes.
    pub fn zero(&mut self, at: Address, size: u32) {
        self.in_chunks(size, |code, distance, size| {
            let at = code.index(at, distance, 1);
            code.push(Op::Zero { at, size });
        });
    }

    /// Copies any number of bytes, to a lower address or to a range that does not overlap.
    pub fn copy(&mut self, to: Address, from: Address, size: u32) {
        self.in_chunks(size, |code, distance, size| {
            let (to, from) = (code.index(to, distance, 1), code.index(from, distance, 1));
            code.push(Op::Move { to, from, size });
        });
    }

    /// Covers `size` bytes in pieces small enough for straight-line code.
    fn in_chunks(&mut self, size: u32, mut piece: impl FnMut(&mut Self, Operand, u32)) {
        const CHUNK: u32 = 64;
        let whole = if size > CHUNK { size - size % CHUNK } else { 0 };
        if whole > 0 {
            let (distance, again) = (self.variable(0), self.label());
            self.place(again);
            piece(self, distance.into(), CHUNK);
            self.advance(distance, CHUNK);
            let more = self.binary(Operator::Below, distance, whole);
            self.jump_if(more, again);
        }
        if size > whole {
            piece(self, whole.into(), size - whole);
        }
    }
}
