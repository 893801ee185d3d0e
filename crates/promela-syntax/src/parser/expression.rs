//! Expressions, by precedence climbing.

use super::{Context, Parsed, Parser, is_name};
use crate::ast::{
    BinaryOp, ChannelQuery, Expr, ExprKind, Name, ProcessQuery, Reference, Selector, UnaryOp,
};
use crate::limits;
use crate::sources::Span;
use crate::token::{Gap, Kind, precedence, unescape};

impl Expr {
    pub(super) fn constant(value: i32, span: Span) -> Self {
        Self { kind: ExprKind::Constant(value), span }
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.binary(0)
    }

    pub(super) fn expressions(&mut self) -> Parsed<Vec<Expr>> {
        self.list(Self::expression)
    }

    /// Reads an expression in which a `:` is more likely to end it than to start a remote variable.
    pub(super) fn expression_before_colon(&mut self) -> Parsed<Expr> {
        self.within(Context { colon_is_taken: true, ..self.context }, Self::expression)
    }

    /// Reads operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed<Expr> {
        let start = self.peek().span();
        let deepest_sibling = std::mem::replace(&mut self.deepest, self.context.expression_depth);
        let mut left = self.deeper(Self::unary)?;
        while let Some(level) = precedence(self.peek().text()).filter(|&level| level > floor)
            && !(self.at("-") && self.at_line_break())
        {
            let operator = binary_operator(self.peek().text());
            // A chain is read by a loop, but each operator pushes all before it one level down.
            self.reach(self.deepest + 1)?;
            self.advance();
            let right = self.deeper(|this| this.binary(level))?;
            let kind = ExprKind::Binary(operator, Box::new(left), Box::new(right));
            left = Expr { kind, span: self.since(start) };
        }
        self.deepest = self.deepest.max(deepest_sibling);
        Ok(left)
    }

    /// Runs `read` one level further down in the expression.
    pub(super) fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let expression_depth = self.context.expression_depth + 1;
        self.reach(expression_depth)?;
        self.within(Context { expression_depth, ..self.context }, read)
    }

    fn reach(&mut self, depth: usize) -> Parsed<()> {
        if depth > limits::EXPRESSION_DEPTH {
            let message =
                format!("this expression nests more than {} deep", limits::EXPRESSION_DEPTH);
            let help =
                "group a long chain of operators with parentheses, or split it with variables";
            return Err(self.fatal(self.peek().span(), message, help));
        }
        self.deepest = self.deepest.max(depth);
        Ok(())
    }

    pub(super) fn unary(&mut self) -> Parsed<Expr> {
        let operator = match self.peek().text() {
            "!" => UnaryOp::Not,
            "-" => UnaryOp::Negate,
            "~" => UnaryOp::Complement,
            _ => return self.primary(),
        };
        let start = self.advance();
        let operand = Box::new(self.deeper(Self::unary)?);
        Ok(Expr { kind: ExprKind::Unary(operator, operand), span: self.since(start) })
    }

    pub(super) fn primary(&mut self) -> Parsed<Expr> {
        let token = self.peek();
        let start = token.span();
        let kind = match token.text() {
            "(" => return self.parenthesized(),
            "true" | "skip" => self.atom(ExprKind::Constant(1)),
            "false" => self.atom(ExprKind::Constant(0)),
            "timeout" => self.atom(ExprKind::Timeout),
            "np_" => self.atom(ExprKind::NonProgress),
            "len" => self.channel_query(ChannelQuery::Len),
            "empty" => self.channel_query(ChannelQuery::Empty),
            "nempty" => self.channel_query(ChannelQuery::NotEmpty),
            "full" => self.channel_query(ChannelQuery::Full),
            "nfull" => self.channel_query(ChannelQuery::NotFull),
            "enabled" => self.process_query(ProcessQuery::Enabled),
            "pc_value" => self.process_query(ProcessQuery::PcValue),
            "get_priority" => self.process_query(ProcessQuery::Priority),
            "run" => self.run(),
            _ if token.kind == Kind::Number => self.number(),
            _ if token.kind == Kind::Character => self.character(),
            _ if is_name(token) => self.named(),
            _ => Err(self.expected("an expression", self.help_for_missing_operand())),
        }?;
        Ok(Expr { kind, span: self.since(start) })
    }

    fn help_for_missing_operand(&self) -> &'static str {
        match self.peek() {
            token if token.is("=") && precedence(self.previous().text()).is_some() => {
                "Promela has no compound assignment, so write `x = x + 1`"
            }
            token if token.is("eval") => "`eval` is only for the fields of a receive",
            token if token.kind == Kind::String => "only `printf` takes a string",
            token if token.kind == Kind::Word => "this keyword cannot be part of an expression",
            _ => "add the missing value, or remove what comes before it",
        }
    }

    fn atom(&mut self, kind: ExprKind) -> Parsed<ExprKind> {
        self.advance();
        Ok(kind)
    }

    /// The span of `(x)` is that of `x`.
    fn parenthesized(&mut self) -> Parsed<Expr> {
        let start = self.peek().span();
        let help = "a comparison is written `==`, and each `(` needs its `)`";
        let (first, branches) = self.enclosed("(", help, |this| {
            let first = this.expression()?;
            if !this.eat("->") && !this.eat("-->") {
                return Ok((first, None));
            }
            let then = Box::new(this.expression_before_colon()?);
            this.expect(":", "write `(condition -> then : otherwise)`")?;
            Ok((first, Some((then, Box::new(this.expression()?)))))
        })?;
        let Some((then, otherwise)) = branches else { return Ok(first) };
        let kind = ExprKind::Conditional(Box::new(first), then, otherwise);
        Ok(Expr { kind, span: self.since(start) })
    }

    /// Leading zeros do not make a number octal.
    fn number(&mut self) -> Parsed<ExprKind> {
        let text = self.peek().text();
        let (digits, radix) = match text.as_bytes() {
            [b'0', b'x' | b'X', _, ..] => (&text[2..], 16),
            _ => (text, 10),
        };
        if !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Err(self.expected("a number", "a name cannot start with a digit"));
        }
        match u32::from_str_radix(digits, radix) {
            Ok(value) => self.atom(ExprKind::Constant(value.cast_signed())),
            Err(_) => {
                let help = "the widest type, `int`, holds up to 2147483647";
                Err(self.error(self.peek().span(), "this number does not fit in 32 bits", help))
            }
        }
    }

    /// As in SPIN, `'\0'` is the digit.
    fn character(&mut self) -> Parsed<ExprKind> {
        match *unescape(self.peek().unquoted()).as_bytes() {
            [byte] => self.atom(ExprKind::Constant(byte.into())),
            _ => Err(self.expected("one ASCII character", "write its code as a number")),
        }
    }

    fn channel_query(&mut self, query: ChannelQuery) -> Parsed<ExprKind> {
        self.advance();
        let channel =
            self.enclosed("(", "it takes one channel, as in `len(c)`", Self::reference)?;
        Ok(ExprKind::Channel(query, channel))
    }

    fn process_query(&mut self, query: ProcessQuery) -> Parsed<ExprKind> {
        self.advance();
        let help = "it takes the number of a process, as in `enabled(1)`";
        Ok(ExprKind::Process(query, Box::new(self.enclosed("(", help, Self::expression)?)))
    }

    fn run(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let proctype = self.name("the name of a proctype")?;
        let arguments = self.enclosed("(", "write `run Name(a, b)`", |this| {
            if this.at(")") { Ok(Vec::new()) } else { this.expressions() }
        })?;
        Ok(ExprKind::Run { proctype, arguments, priority: self.priority()?.map(Box::new) })
    }

    pub(super) fn priority(&mut self) -> Parsed<Option<Expr>> {
        self.eat("priority").then(|| self.deeper(Self::primary)).transpose()
    }

    /// Reads what starts with a name: a variable, a poll or a remote reference.
    fn named(&mut self) -> Parsed<ExprKind> {
        let first = self.selector()?;
        if self.eat("@") {
            let label = self.name("a label")?;
            return Ok(ExprKind::RemoteLabel { proctype: first.name, pid: first.index, label });
        }
        if self.at(":") && self.is_remote_variable(&first.name) {
            self.advance();
            let Selector { name: proctype, index: pid } = first;
            return Ok(ExprKind::RemoteVariable { proctype, pid, variable: self.reference()? });
        }
        if self.at("(") && !self.at_line_break() && self.inlines.contains_key(&*first.name.text) {
            let message = "an inline cannot be called within an expression";
            let help = "call it first, as `x = name(...)`, or make it a macro";
            return Err(self.error(first.name.span, message, help));
        }
        let reference = self.reference_from(first)?;
        if self.at_poll() { self.poll(reference) } else { Ok(ExprKind::Reference(reference)) }
    }

    fn is_remote_variable(&self, name: &Name) -> bool {
        if self.context.colon_is_taken {
            self.colon_selects_from(&name.text, 0)
        } else {
            is_name(self.peek_at(1))
        }
    }

    /// Whether the `:` that is `distance` tokens ahead selects from the proctype `name`, where it
    /// could also end a label or a branch. For SPIN it does once the proctype is declared, and
    /// before that the name is free for other uses. But a claim often comes first.
    pub(super) fn colon_selects_from(&self, name: &str, distance: usize) -> bool {
        let variable = self.peek_at(distance + 1);
        self.proctypes.contains(name)
            || (self.context.in_claim
                && self.all_proctypes.contains(name)
                && is_name(variable)
                && variable.gap == Gap::None)
    }

    pub(super) fn reference(&mut self) -> Parsed<Reference> {
        // A macro or an inline may have put its parameter in parentheses.
        if self.at("(") {
            return self.enclosed("(", "name one variable", |this| this.deeper(Self::reference));
        }
        let first = self.selector()?;
        self.reference_from(first)
    }

    fn reference_from(&mut self, first: Selector) -> Parsed<Reference> {
        let start = first.name.span;
        let mut path = vec![first];
        while self.eat(".") {
            path.push(self.selector()?);
        }
        Ok(Reference { path, span: self.since(start) })
    }

    fn selector(&mut self) -> Parsed<Selector> {
        Ok(Selector { name: self.name("a variable")?, index: self.index()?.map(Box::new) })
    }

    /// Reads `[expression]`, if it is there.
    pub(super) fn index(&mut self) -> Parsed<Option<Expr>> {
        self.at("[")
            .then(|| self.enclosed("[", "each `[` needs its `]`", Self::expression))
            .transpose()
    }
}

fn binary_operator(text: &str) -> BinaryOp {
    match text {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "*" => BinaryOp::Multiply,
        "/" => BinaryOp::Divide,
        "%" => BinaryOp::Remainder,
        "<<" => BinaryOp::ShiftLeft,
        ">>" => BinaryOp::ShiftRight,
        "&" => BinaryOp::BitAnd,
        "|" => BinaryOp::BitOr,
        "^" => BinaryOp::BitXor,
        "==" => BinaryOp::Equal,
        "!=" => BinaryOp::NotEqual,
        "<" => BinaryOp::Less,
        "<=" => BinaryOp::LessOrEqual,
        ">" => BinaryOp::Greater,
        ">=" => BinaryOp::GreaterOrEqual,
        "&&" => BinaryOp::And,
        "||" => BinaryOp::Or,
        _ => unreachable!("only infix operators have a precedence"),
    }
}
