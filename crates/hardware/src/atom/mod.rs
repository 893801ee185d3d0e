//! Atoms: expressions over signals, with Verilog's operators and their precedence.

mod value;

use everyrun_circuit::{Aig, Lit, words};
use everyrun_core::{Diagnostic, nearest};
use everyrun_logic::{Atom, Error, Vocabulary};
use num_bigint::BigUint;
use value::Value;

use crate::signals::{Signal, Signals};
use crate::{Design, Goal, Property};

/// Loosest first.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*"],
];
const DEEPEST: usize = 64;
/// The most bits in a number, and the highest bit that can be selected from an expression.
const WIDEST: usize = 1 << 20;

type Result<T> = std::result::Result<T, Error>;

impl Design {
    /// What holds in the frames where `atom` is other than 0. It only adds gates to the circuit,
    /// and may add a warning.
    pub fn atom(&mut self, atom: &Atom) -> Result<Lit> {
        let Self { circuit, signals, properties, warnings, .. } = self;
        let aig = &mut circuit.aig;
        let mut parser = Parser { atom, at: 0, depth: 0, aig, signals, properties, warnings };
        let value = parser.expression(0)?;
        match parser.rest() {
            "" => Ok(value.truth(parser.aig)),
            _ => Err(parser.expected("an operator")),
        }
    }
}

impl Vocabulary for Design {
    fn declares(&self, name: &str) -> bool {
        let mut rests = self.signals.names().filter_map(|it| it.strip_prefix(name));
        rests.any(|it| it.is_empty() || it.starts_with(['.', '[']))
    }

    fn is_conditional(&self, _: &str) -> bool {
        false
    }
}

struct Parser<'a> {
    atom: &'a Atom,
    at: usize,
    depth: usize,
    aig: &'a mut Aig,
    signals: &'a Signals,
    properties: &'a [Property],
    warnings: &'a mut Vec<Diagnostic>,
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$' | '.')
}

impl<'a> Parser<'a> {
    /// Skips blanks, and gives what follows.
    fn rest(&mut self) -> &'a str {
        let rest = self.atom.text[self.at..].trim_start();
        self.at = self.atom.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.rest().starts_with(symbol);
        self.at += if is_next { symbol.len() } else { 0 };
        is_next
    }

    fn require(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|it| !belongs(it)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// About what has been read from `start` on.
    fn error(&self, start: usize, message: impl Into<String>) -> Error {
        Error::new(&self.atom.part(start..self.at), message)
    }

    fn expected(&mut self, what: &str) -> Error {
        let length = self.rest().chars().next().map_or(0, char::len_utf8);
        Error::new(&self.atom.part(self.at..self.at + length), format!("expected {what}"))
    }

    /// Precedence climbing, over the operators from `least` on in [`LEVELS`].
    fn expression(&mut self, least: usize) -> Result<Value> {
        let mut left = self.operand()?;
        loop {
            let (rest, start) = (self.rest(), self.at);
            let all = LEVELS
                .iter()
                .enumerate()
                .flat_map(|(level, it)| it.iter().map(move |&it| (level, it)));
            let next = all.filter(|it| rest.starts_with(it.1)).max_by_key(|it| it.1.len());
            let Some((level, operator)) = next.filter(|it| it.0 >= least) else { return Ok(left) };
            self.at += operator.len();
            let right = self.expression(level + 1)?;
            left = left.apply(self.aig, operator, &right).map_err(|why| {
                self.error(start, why).with_help("select fewer bits, as in `x[4:0]`")
            })?;
        }
    }

    fn operand(&mut self) -> Result<Value> {
        self.depth += 1;
        let (first, start) = (self.rest().chars().next(), self.at);
        let value = if self.depth > DEEPEST {
            return Err(self.error(start, "the expression is nested too deeply"));
        } else if self.eat("!") {
            Value::unsigned(&[!self.operand()?.truth(self.aig)])
        } else if self.eat("-") {
            let (zero, operand) = (Value::unsigned(&[]), self.operand()?);
            zero.apply(self.aig, "-", &operand).map_err(|why| self.error(start, why))?
        } else if self.eat("~") {
            let operand = self.operand()?;
            let width = operand.width.ok_or_else(|| {
                self.error(start, "`~` needs to know how many bits to flip")
                    .with_help("select them, as in `~(x + 1)[7:0]`")
            })?;
            Value::unsigned(&words::not(&operand.bits(width)))
        } else if self.eat("(") {
            let value = self.expression(0)?;
            self.require(")")?;
            self.selected(value)?
        } else if first.is_some_and(|it| it.is_ascii_digit()) {
            self.number()?
        } else {
            self.named()?
        };
        self.depth -= 1;
        Ok(value)
    }

    /// Such as `12`, `0xc`, `0b1100` or `4'd12`.
    fn number(&mut self) -> Result<Value> {
        let start = self.at;
        let text = self.take_while(|it| is_in_name(it) || it == '\'').to_ascii_lowercase();
        let (size, digits) = text.split_once('\'').map_or((None, &*text), |it| (Some(it.0), it.1));
        let (radix, digits) = match (size, digits.as_bytes()) {
            (None, [b'0', b'x', ..]) => (16, &digits[2..]),
            (None, [b'0', b'b', ..]) => (2, &digits[2..]),
            (None, _) => (10, digits),
            (_, [b'h', ..]) => (16, &digits[1..]),
            (_, [b'd', ..]) => (10, &digits[1..]),
            (_, [b'o', ..]) => (8, &digits[1..]),
            (_, [b'b', ..]) => (2, &digits[1..]),
            _ => (10, ""),
        };
        let value = BigUint::parse_bytes(digits.as_bytes(), radix)
            .ok_or_else(|| self.error(start, "expected a number such as 12, 0xc or 0b1100"))?;
        let fits = |size: &usize| (value.bits().max(1) as usize..=WIDEST).contains(size);
        let width = size.map(|it| it.parse().ok().filter(fits).ok_or("this does not fit its size"));
        let width = width.transpose().map_err(|why| self.error(start, why))?;
        let bits: Vec<_> = (0..value.bits()).map(|bit| value.bit(bit).into()).collect();
        let mut value = Value::unsigned(&bits);
        value.width = width;
        Ok(value)
    }

    /// Reads a name, with each `[3]` that is part of it, as in `lane[3].valid` or a memory's `cell[3]`.
    fn name(&mut self) -> Result<String> {
        let start = self.at;
        let mut name = if self.eat("\"") {
            let name = self.take_while(|it| it != '"');
            self.require("\"").map(|()| name)?
        } else {
            Some(self.take_while(is_in_name)).filter(|it| !it.is_empty()).ok_or_else(|| {
                self.at = start;
                self.expected("a signal or a number")
            })?
        }
        .to_owned();
        while let Some((index, after)) =
            self.rest().strip_prefix('[').and_then(|it| it.split_once(']'))
            && let Ok(number) = index.trim().parse::<i32>()
        {
            let longer = format!("{name}[{number}]");
            if self.signals.get(&longer).is_none() && !after.starts_with(['.', '[']) {
                break;
            }
            self.at += index.len() + 2;
            name = longer + if after.starts_with('.') { self.take_while(is_in_name) } else { "" };
        }
        Ok(name)
    }

    fn named(&mut self) -> Result<Value> {
        let (start, name) = (self.at, self.name()?);
        if let Some(signal) = self.signal(start, &name)? {
            return self.bits_of(start, signal);
        }
        let is_memory = self.signals.get(&format!("{name}[0]")).is_some();
        match (self.properties.iter().find(|it| it.name == name).map(|it| &it.goal), &*name) {
            (Some(&Goal::Bad(bad)), _) => Ok(Value::unsigned(&[bad])),
            (_, "true" | "false") => Ok(Value::unsigned(&[(name == "true").into()])),
            _ if is_memory => self.element(start, &name),
            _ => {
                let last = format!(".{name}");
                let inner = || self.signals.names().find(|it| it.ends_with(&last));
                let help = match nearest(&name, self.signals.names()).or_else(inner) {
                    Some(other) => format!("did you mean `{other}`?"),
                    None => {
                        "`everyrun simulate` shows the names; --map gives AIGER more".to_owned()
                    }
                };
                Err(self.error(start, format!("the design has no signal `{name}`")).with_help(help))
            }
        }
    }

    fn signal(&self, start: usize, name: &str) -> Result<Option<&'a Signal>> {
        match self.signals.get(name) {
            Some(signal) if signal.is_ambiguous => Err(self
                .error(start, format!("the design calls different signals `{name}`"))
                .with_help("name one by its position, such as `i0`, `l0` or `o0`")),
            signal => Ok(signal),
        }
    }

    /// All of a signal. Bits that the design does not name are never taken for 0.
    fn whole(&self, start: usize, signal: &Signal) -> Result<Vec<Lit>> {
        match signal.slices().next() {
            Some(slice) if slice.range.is_none() => Ok(slice.bits),
            _ => Err(self.incomplete(start, signal, "all the bits")),
        }
    }

    fn incomplete(&self, start: usize, signal: &Signal, what: &str) -> Error {
        let parts = signal.slices().take(8).map(|it| {
            let (high, low) = it.range.unwrap_or((it.bits.len() as i32 - 1, 0));
            format!("`{}[{high}:{low}]`", it.name)
        });
        self.error(start, format!("the design does not have {what} of `{}`", signal.name))
            .with_help(format!("it has {}", parts.collect::<Vec<_>>().join(", ")))
    }

    /// Reads `[3]` or `[7:4]`, if it follows.
    fn range(&mut self) -> Result<Option<std::ops::RangeInclusive<i32>>> {
        let start = self.at;
        if !self.eat("[") {
            return Ok(None);
        }
        let index = |parser: &mut Self| {
            let digits = parser.take_while(|it| it.is_ascii_digit() || it == '-');
            digits.parse().map_err(|_| parser.expected("the number of a bit"))
        };
        let high = index(self)?;
        let low = if self.eat(":") { index(self)? } else { high };
        self.require("]")?;
        match low <= high {
            true => Ok(Some(low..=high)),
            false => {
                Err(self.error(start, format!("write the higher bit first: `[{low}:{high}]`")))
            }
        }
    }

    fn warn_of_width(&mut self, name: &str, width: usize) {
        let slice = format!("`{name}[{}:0]`", width - 1);
        let message =
            format!("`{name}` is taken to be {slice}; Yosys names no bit that it removed");
        let warning =
            Diagnostic::new(message).with_help(format!("if that is all of it, write {slice}"));
        self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
    }

    fn bits_of(&mut self, start: usize, signal: &Signal) -> Result<Value> {
        let Some(range) = self.range()? else {
            let bits = self.whole(start, signal)?;
            let is_flag = bits.len() == 1 && self.atom.text == signal.name;
            if self.signals.may_be_cut && !signal.is_whole && !is_flag {
                self.warn_of_width(&signal.name, bits.len());
            }
            return Ok(Value::unsigned(&bits));
        };
        let missing = |index| self.incomplete(start, signal, &format!("bit {index}"));
        let bits = range.map(|index| signal.bit(index).ok_or_else(|| missing(index)));
        Ok(Value::unsigned(&bits.collect::<Result<Vec<_>>>()?))
    }

    /// `value`, or the bits of it that a range selects.
    fn selected(&mut self, value: Value) -> Result<Value> {
        let start = self.at;
        match self.range()?.map(|it| (usize::try_from(*it.start()), *it.end() as usize)) {
            None => Ok(value),
            Some((Ok(low), high @ ..WIDEST)) => Ok(Value::unsigned(&value.bits(high + 1)[low..])),
            Some(_) => {
                Err(self.error(start, format!("bits are numbered from 0 to {}", WIDEST - 1)))
            }
        }
    }

    /// Reads `[INDEX]` after the name of a memory, which must have every element that it can mean.
    fn element(&mut self, start: usize, name: &str) -> Result<Value> {
        self.require("[")?;
        let index = self.expression(0)?;
        self.require("]")?;
        let index =
            index.natural().ok_or_else(|| self.error(start, "this index may be negative"))?;
        let (mut cells, mut widths) = (Vec::new(), Vec::new());
        for address in 0..2_usize.saturating_pow(index.len() as u32) {
            let element = format!("{name}[{address}]");
            let missing =
                || self.error(start, format!("this can be `{element}`, which the design lacks"));
            let bits = self.whole(start, self.signal(start, &element)?.ok_or_else(missing)?)?;
            widths.push(bits.len());
            cells.extend(bits);
        }
        if widths.iter().any(|&it| it != widths[0]) {
            return Err(self.error(start, format!("the elements of `{name}` differ in width")));
        }
        let element = words::read(self.aig, &cells, index);
        self.selected(Value::unsigned(&element))
    }
}
