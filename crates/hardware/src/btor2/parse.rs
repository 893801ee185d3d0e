//! From lines to nodes whose sorts agree.

use everyrun_circuit::Lit;
use everyrun_circuit::words::Sign;
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::operator::{self, Operator};
use super::sort::Sort;
use crate::reader::{Reader, Result};

/// The most bits in one word or array.
pub const MOST_BITS: usize = 1 << 20;

/// A line other than a sort.
pub struct Node {
    pub kind: Kind,
    /// That of its value, if it has one.
    pub sort: Sort,
    pub operands: Vec<Operand>,
    pub symbol: Option<String>,
    /// Where its keyword is.
    pub mark: usize,
}

pub enum Kind {
    Input,
    State {
        has_init: bool,
        has_next: bool,
    },
    Constant(BigInt),
    /// With its [cost](operator::cost).
    Operator(Operator, usize),
    Extend(Sign),
    /// From this bit up.
    Slice(usize),
    Concat,
    Ite,
    Read,
    Write,
    /// This and the rest have no value.
    Init,
    Next,
    Output,
    Bad,
    Constraint,
    Fair,
    Justice,
}

impl Kind {
    pub fn has_value(&self) -> bool {
        use Kind::{Bad, Constraint, Fair, Init, Justice, Next, Output};
        !matches!(self, Init | Next | Output | Bad | Constraint | Fair | Justice)
    }
}

#[derive(Clone, Copy)]
pub struct Operand {
    /// The index of an earlier node.
    pub node: usize,
    pub is_negated: bool,
}

#[derive(Clone, Copy)]
enum Definition {
    Sort(Sort),
    Node(usize),
}

struct Parser<'a, 'b> {
    reader: &'b mut Reader<'a>,
    ids: FxHashMap<u64, Definition>,
    nodes: Vec<Node>,
    /// Those of the current line.
    operands: Vec<Operand>,
}

pub fn parse(reader: &mut Reader) -> Result<Vec<Node>> {
    let mut parser =
        Parser { reader, ids: FxHashMap::default(), nodes: Vec::new(), operands: Vec::new() };
    while parser.reader.has_more() {
        match parser.reader.peek() {
            Some(b';') => _ = parser.reader.line(),
            _ => parser.line()?,
        }
    }
    Ok(parser.nodes)
}

/// The low `width` bits of `value`, in two's complement.
pub fn constant(value: &BigInt, width: usize) -> Vec<Lit> {
    (0..width as u64).map(|bit| value.bit(bit).into()).collect()
}

impl Parser<'_, '_> {
    fn line(&mut self) -> Result<()> {
        let id = self.reader.number("the number with which a BTOR2 line starts")?;
        if id == 0 || self.ids.contains_key(&id) {
            return Err(self.reader.error("each line needs a number of its own, above 0"));
        }
        let (keyword, mark) = (String::from_utf8_lossy(self.reader.word()), self.reader.mark());
        if keyword == "sort" {
            let sort = self.new_sort()?;
            self.ids.insert(id, Definition::Sort(sort));
            return self.ending().map(drop);
        }
        let (kind, sort) = match self.assertion(&keyword)? {
            Some(kind) => (kind, Sort::BIT),
            None => self.sorted(&keyword, mark)?,
        };
        let [symbol, comment] = self.ending()?;
        // Yosys has put an assertion's place in the source now in the one, and now in the other.
        let symbol = symbol.or(comment.filter(|_| matches!(kind, Kind::Bad | Kind::Justice)));
        self.ids.insert(id, Definition::Node(self.nodes.len()));
        let operands = std::mem::take(&mut self.operands);
        self.nodes.push(Node { kind, sort, operands, symbol, mark });
        Ok(())
    }

    /// Reads the end of a line, and gives its symbol and its comment.
    fn ending(&mut self) -> Result<[Option<String>; 2]> {
        let has_symbol = self.reader.peek().is_some_and(|it| it != b';');
        let symbol = has_symbol.then(|| String::from_utf8_lossy(self.reader.word()).into_owned());
        let rest = self.reader.line();
        match rest.strip_prefix(';').map(str::trim) {
            None if !rest.is_empty() => {
                Err(self.reader.expected("the end of the line, or `;` and a comment"))
            }
            comment => Ok([symbol, comment.filter(|it| !it.is_empty()).map(str::to_owned)]),
        }
    }

    fn new_sort(&mut self) -> Result<Sort> {
        match self.reader.word() {
            b"bitvec" => match self.reader.number::<u32>("a width")? {
                0 => Err(self.reader.expected("a width above 0")),
                width => Ok(Sort::vector(width as usize)),
            },
            b"array" => {
                let mut width = || match self.sort()? {
                    sort if sort.is_array() => {
                        Err(self.reader.error("arrays of arrays are not supported"))
                    }
                    sort => Ok(sort.width),
                };
                Ok(Sort { index: width()?, width: width()? })
            }
            _ => Err(self.reader.expected("`bitvec` or `array`")),
        }
    }

    fn sort(&mut self) -> Result<Sort> {
        let id = self.reader.number("the number of a sort")?;
        match self.ids.get(&id) {
            Some(&Definition::Sort(sort)) => Ok(sort),
            _ => Err(self.reader.error(format!("no earlier line defines a sort {id}"))),
        }
    }

    /// Reads an operand, and gives its sort.
    fn any(&mut self) -> Result<Sort> {
        let id: i64 = self.reader.number("an operand")?;
        let node = match self.ids.get(&id.unsigned_abs()) {
            Some(&Definition::Node(node)) if self.nodes[node].kind.has_value() => node,
            Some(_) => return Err(self.reader.error(format!("{} has no value", id.abs()))),
            None => return Err(self.reader.error(format!("no earlier line defines {}", id.abs()))),
        };
        self.operands.push(Operand { node, is_negated: id < 0 });
        match self.nodes[node].sort {
            sort if sort.is_array() && id < 0 => Err(self.reader.error("an array has no negation")),
            sort => Ok(sort),
        }
    }

    /// The same for one whose sort `fits`, which is `what`.
    fn such(&mut self, what: impl std::fmt::Display, fits: impl Fn(Sort) -> bool) -> Result<Sort> {
        match self.any()? {
            sort if fits(sort) => Ok(sort),
            sort => Err(self.reader.error(format!("expected {what}, but this is {sort}"))),
        }
    }

    fn exactly(&mut self, sort: Sort) -> Result<Sort> {
        self.such(sort, |it| it == sort)
    }

    fn vector(&mut self) -> Result<Sort> {
        self.such("a bit-vector", |it| !it.is_array())
    }

    /// Reads an array and an index into it.
    fn indexed(&mut self) -> Result<Sort> {
        let array = self.such("an array", Sort::is_array)?;
        self.exactly(Sort::vector(array.index)).map(|_| array)
    }

    /// Reads the rest of a line that names no sort, if `keyword` starts one.
    fn assertion(&mut self, keyword: &str) -> Result<Option<Kind>> {
        let (kind, conditions) = match keyword {
            "output" => return self.any().map(|_| Some(Kind::Output)),
            "bad" => (Kind::Bad, 1_u32),
            "constraint" => (Kind::Constraint, 1),
            "fair" => (Kind::Fair, 1),
            "justice" => (Kind::Justice, self.reader.number("the number of conditions")?),
            _ => return Ok(None),
        };
        (0..conditions).try_for_each(|_| self.exactly(Sort::BIT).map(drop))?;
        Ok(Some(kind))
    }

    /// Reads the rest of any other line, whose `keyword` is at `mark`.
    fn sorted(&mut self, keyword: &str, mark: usize) -> Result<(Kind, Sort)> {
        let (sort, sort_mark) = (self.sort()?, self.reader.mark());
        if sort.bits() > MOST_BITS {
            return Err(self
                .reader
                .error(format!("{sort} is over the limit of {MOST_BITS} bits"))
                .with_help("each bit of an array becomes a latch: check a smaller memory"));
        }
        let (kind, found) = match keyword {
            "input" => (Kind::Input, sort),
            "state" => (Kind::State { has_init: false, has_next: false }, sort),
            "init" | "next" => (self.assignment(keyword, sort)?, sort),
            "zero" => (Kind::Constant(0.into()), sort.element()),
            "one" => (Kind::Constant(1.into()), sort.element()),
            "ones" => (Kind::Constant((-1).into()), sort.element()),
            "const" => (self.digits(2, sort.width)?, sort.element()),
            "constd" => (self.digits(10, sort.width)?, sort.element()),
            "consth" => (self.digits(16, sort.width)?, sort.element()),
            "uext" => (Kind::Extend(Sign::Unsigned), self.extension()?),
            "sext" => (Kind::Extend(Sign::Signed), self.extension()?),
            "slice" => self.slice()?,
            "concat" => (Kind::Concat, Sort::vector(self.vector()?.width + self.vector()?.width)),
            "ite" => {
                let then = self.exactly(Sort::BIT).and_then(|_| self.any())?;
                (Kind::Ite, self.exactly(then)?)
            }
            "read" => (Kind::Read, self.indexed()?.element()),
            "write" => {
                let array = self.indexed()?;
                (Kind::Write, self.exactly(array.element()).map(|_| array)?)
            }
            _ => match Operator::named(keyword) {
                Some(operator) => self.operator(keyword, operator)?,
                None => return Err(self.reader.error_at(mark, "this is no keyword of BTOR2")),
            },
        };
        if found != sort {
            let message = format!("this sort is {sort}, but this `{keyword}` gives {found}");
            return Err(self.reader.error_at(sort_mark, message));
        }
        Ok((kind, sort))
    }

    fn assignment(&mut self, keyword: &str, sort: Sort) -> Result<Kind> {
        self.exactly(sort)?;
        let (state, is_init) = (self.operands[0], keyword == "init");
        let (Kind::State { has_init, has_next }, false) =
            (&mut self.nodes[state.node].kind, state.is_negated)
        else {
            return Err(self.reader.expected("a state"));
        };
        if std::mem::replace(if is_init { has_init } else { has_next }, true) {
            return Err(self.reader.error(format!("this state already has its `{keyword}`")));
        }
        // One value may start all the elements of an array.
        self.such(sort, |it| it == sort || is_init && it == sort.element())?;
        Ok(if is_init { Kind::Init } else { Kind::Next })
    }

    fn digits(&mut self, radix: u32, width: usize) -> Result<Kind> {
        let word = self.reader.word();
        let digits = word.strip_prefix(b"-").filter(|_| radix == 10).unwrap_or(word);
        if digits.is_empty() || !digits.iter().all(|&it| char::from(it).is_digit(radix)) {
            return Err(self.reader.expected(&format!("a number in base {radix}")));
        } else if radix == 2 && digits.len() != width {
            return Err(self.reader.expected(&format!("as many digits as the width, {width}")));
        }
        // Converting takes quadratic time, so what is far too long is not converted.
        let significant = digits.iter().skip_while(|&&it| it == b'0').count();
        let value = (significant <= width).then(|| BigInt::parse_bytes(word, radix)).flatten();
        let fits = |it: &BigInt| match it.sign() {
            num_bigint::Sign::Minus => (!it).bits() < width as u64,
            _ => it.bits() <= width as u64,
        };
        let too_large = || self.reader.error(format!("this does not fit `bitvec {width}`"));
        value.filter(fits).map(Kind::Constant).ok_or_else(too_large)
    }

    fn extension(&mut self) -> Result<Sort> {
        let width = self.vector()?.width;
        Ok(Sort::vector(width + self.reader.number::<u32>("the number of bits to add")? as usize))
    }

    fn slice(&mut self) -> Result<(Kind, Sort)> {
        let top = self.vector()?.width - 1;
        let mut bit = |most| match self.reader.number("the index of a bit")? {
            bit if bit <= most => Ok::<usize, _>(bit),
            _ => Err(self.reader.expected(&format!("a bit from 0 to {most}"))),
        };
        let high = bit(top)?;
        let low = bit(high)?;
        Ok((Kind::Slice(low), Sort::vector(high - low + 1)))
    }

    fn operator(&mut self, name: &str, operator: Operator) -> Result<(Kind, Sort)> {
        let first = match operator {
            Operator::Equality(_) => self.any()?,
            Operator::Connective(_) => self.exactly(Sort::BIT)?,
            _ => self.vector()?,
        };
        let result = match operator {
            Operator::Unary(_) => first,
            Operator::Reduction(_) => Sort::BIT,
            Operator::Binary(_) => self.exactly(first)?,
            _ => self.exactly(first).map(|_| Sort::BIT)?,
        };
        Ok((Kind::Operator(operator, operator::cost(name, first.width)), result))
    }
}
