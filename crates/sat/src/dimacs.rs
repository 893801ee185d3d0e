//! The DIMACS format, as people and generators write it.

use std::io::BufRead;
use std::ops::Range;

use everyrun_core::{Diagnostic, Place};

use crate::cnf::{Clauses, Cnf, Lit, variable};

const HEADER: &str = "write the header as `p cnf VARIABLES CLAUSES`";
const CUT_SHORT: &str = "if the file is whole, correct its header and end its last clause with 0";
/// A model lists the variables that no clause has, unless there are more than this.
const MOST_UNUSED: u64 = 1 << 20;
/// A message shows no line that is longer.
const LONGEST_QUOTE: usize = 400;

/// A file that has been read.
pub struct Dimacs {
    /// Its formula, which may number the variables otherwise.
    pub cnf: Cnf,
    /// The way back to the file's numbers.
    pub names: Names,
    /// What is odd about it.
    pub warnings: Vec<Diagnostic>,
}

/// The file's number for each variable of a formula.
#[derive(Clone)]
pub struct Names {
    /// Ascending. `None` if the numbers are the same.
    sparse: Option<Vec<Lit>>,
    /// The greatest that the header or the body has.
    greatest: u64,
}

impl Names {
    /// Closes the gaps if they would cost more memory than the clauses do.
    fn compact(clauses: &mut Clauses, greatest_used: u64, declared: u64) -> Self {
        let sparse = (greatest_used > clauses.0.len() as u64).then(|| {
            let mut names: Vec<_> = clauses.iter().flatten().map(|lit| lit.abs()).collect();
            names.sort_unstable();
            names.dedup();
            for lit in &mut clauses.0 {
                *lit = lit.signum() * names.partition_point(|&name| name <= lit.abs()) as Lit;
            }
            names
        });
        Self { sparse, greatest: greatest_used.max(declared) }
    }

    pub(crate) fn of(&self, lit: Lit) -> Lit {
        self.sparse.as_ref().map_or(lit, |names| lit.signum() * names[variable(lit)])
    }

    /// A model as the file's literals, in order. A variable that no clause has is false.
    pub fn literals(&self, model: &[bool]) -> Vec<i32> {
        let used = (1..).zip(model).map(|(it, &value)| self.of(if value { it } else { -it }));
        if self.greatest > (model.len() as u64 + MOST_UNUSED).min(Lit::MAX as u64) {
            return used.collect();
        }
        let mut all: Vec<_> = (1..=self.greatest as Lit).map(|it| -it).collect();
        used.for_each(|lit| all[variable(lit)] = lit);
        all
    }
}

impl Dimacs {
    /// Reads the text of `file`. Nothing is allocated on the header's word.
    pub fn read(mut input: impl BufRead, file: &str) -> Result<Self, Diagnostic> {
        let (mut reader, mut bytes) = (Reader::default(), Vec::new());
        let unreadable = |error| Diagnostic::new(format!("cannot read {file}: {error}"));
        let (mut number, mut next) = (0, Vec::new());
        while input.read_until(b'\n', &mut next).map_err(unreadable)? > 0 {
            (bytes, next, number) = (next, bytes, number + 1);
            next.clear();
            reader.line(&Line::new(file, number, &bytes))?;
        }
        reader.finish(&Line::new(file, number.max(1), &bytes))
    }
}

struct Line<'a> {
    file: &'a str,
    number: usize,
    /// With its ending.
    bytes: &'a [u8],
}

impl<'a> Line<'a> {
    fn new(file: &'a str, number: usize, bytes: &'a [u8]) -> Self {
        Self { file, number, bytes: bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes) }
    }

    /// Where each word is, up to any comment.
    fn words(&self) -> impl Iterator<Item = Range<usize>> {
        // DOS ends a text with Ctrl-Z.
        let is_space = |byte: &u8| byte.is_ascii_whitespace() || *byte == 0x1a;
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = end + self.bytes[end..].iter().position(|it| !is_space(it))?;
            end = start + self.bytes[start..].iter().take_while(|it| !is_space(it)).count();
            let is_format = || self.bytes[..start].trim_ascii() == b"p";
            (self.bytes[start] != b'c' || is_format()).then_some(start..end)
        })
        .fuse()
    }

    fn at(&self, word: Range<usize>, message: impl Into<String>) -> Diagnostic {
        let length = |bytes| String::from_utf8_lossy(bytes).chars().count();
        let quoted = if self.bytes.len() > LONGEST_QUOTE { &[] } else { self.bytes };
        let place = Place {
            file: self.file.to_owned(),
            line: self.number,
            column: length(&self.bytes[..word.start]) + 1,
            width: length(&self.bytes[word]).clamp(1, LONGEST_QUOTE),
            source_line: String::from_utf8_lossy(quoted).trim_end().to_owned(),
        };
        Diagnostic { place: Some(place), ..Diagnostic::new(message) }
    }

    fn at_end(&self, message: impl Into<String>) -> Diagnostic {
        let end = self.bytes.trim_ascii_end().len();
        self.at(end..end, message)
    }
}

/// A number that is too large comes out as the largest.
fn natural(digits: &[u8]) -> Option<u64> {
    let append = |number: u64, digit: &u8| {
        digit
            .is_ascii_digit()
            .then(|| number.saturating_mul(10).saturating_add((digit - b'0').into()))
    };
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}

struct Header {
    variables: u64,
    clauses: u64,
    /// Points at the number of clauses.
    blame: Diagnostic,
}

#[derive(Default)]
struct Reader {
    header: Option<Header>,
    clauses: Clauses,
    count: u64,
    greatest: u64,
    /// SATLIB's files end in a `%` and a 0, which is no empty clause.
    is_in_trailer: bool,
    warnings: Vec<Diagnostic>,
}

impl Reader {
    fn line(&mut self, line: &Line) -> Result<(), Diagnostic> {
        for word in line.words() {
            match &line.bytes[word.clone()] {
                b"%" => self.is_in_trailer = true,
                b"0" if self.is_in_trailer => {}
                _ if self.is_in_trailer => {
                    let error = line.at(word, "there is more after the `%` that ends the formula");
                    return Err(error.with_help("start a comment with `c`"));
                }
                b"p" if self.header.is_none() && self.clauses.0.is_empty() => {
                    return self.header(line);
                }
                b"p" => return Err(line.at(word, "a file has one header, before its clauses")),
                _ => self.literal(line, word)?,
            }
        }
        Ok(())
    }

    fn header(&mut self, line: &Line) -> Result<(), Diagnostic> {
        let error = |word, message| line.at(word, message).with_help(HEADER);
        let mut words = line.words().skip(1);
        let mut next = || {
            words.next().ok_or_else(|| line.at_end("the header is incomplete").with_help(HEADER))
        };
        let count = |word: Range<usize>| {
            natural(&line.bytes[word.clone()]).ok_or_else(|| error(word, "expected a count"))
        };
        let format = next()?;
        if line.bytes[format.clone()] != *b"cnf" {
            return Err(error(format, "only the format `cnf` is supported"));
        }
        let (variables, clauses) = (count(next()?)?, next()?);
        self.header = Some(Header {
            variables,
            clauses: count(clauses.clone())?,
            blame: line.at(clauses, ""),
        });
        words.next().map_or(Ok(()), |word| Err(error(word, "the header has more than two counts")))
    }

    fn literal(&mut self, line: &Line, word: Range<usize>) -> Result<(), Diagnostic> {
        let (sign, digits) = match &line.bytes[word.clone()] {
            [b'-', digits @ ..] => (-1, digits),
            [b'+', digits @ ..] | digits => (1, digits),
        };
        let Some(name) = natural(digits).filter(|&it| it > 0 || sign > 0) else {
            let help = "a clause is whole numbers and then 0, and a comment starts with `c`";
            return Err(line.at(word, "expected a literal").with_help(help));
        };
        if name > self.greatest {
            if name > Lit::MAX as u64 {
                return Err(line.at(word, format!("a variable's number is at most {}", Lit::MAX)));
            }
            let declared = self.header.as_ref().map_or(u64::MAX, |it| it.variables);
            if (self.greatest..name).contains(&declared) {
                let message = format!("variable {name} is beyond the header's count of {declared}");
                self.warnings.push(line.at(word, message));
            }
            self.greatest = name;
        }
        self.count += u64::from(name == 0);
        self.clauses.0.push(sign * name as Lit);
        Ok(())
    }

    fn finish(mut self, last: &Line) -> Result<Dimacs, Diagnostic> {
        if self.clauses.0.last().is_some_and(|&lit| lit != 0) {
            // Part of a clause is stronger than the whole, and could give a wrong `UNSATISFIABLE`.
            let unended = last.at_end("the last clause does not end with 0");
            let is_last = self.header.as_ref().is_some_and(|it| it.clauses == self.count + 1);
            if !is_last || !last.bytes.ends_with(b"\n") {
                return Err(unended.with_help(CUT_SHORT));
            }
            self.warnings.push(unended);
            self.clauses.0.push(0);
            self.count += 1;
        }
        let declared = self.header.as_ref().map_or(0, |it| it.variables);
        match self.header {
            None if self.count == 0 && last.bytes.trim_ascii_end().contains(&b'\r') => {
                let error = last.at(0..1, "the lines end in a bare carriage return");
                return Err(error.with_help("end them with LF or CRLF"));
            }
            None if self.count == 0 => {
                return Err(last.at_end("there is no header and no clause").with_help(HEADER));
            }
            None => {
                let message = format!("{} has no header to show that it is whole", last.file);
                self.warnings.push(Diagnostic::new(message).with_help(HEADER));
            }
            Some(Header { clauses, blame, .. }) if clauses != self.count => {
                let message = format!(
                    "the header's count of clauses is {clauses}, and the file has {}",
                    self.count
                );
                if clauses > self.count {
                    let message = message + ": it may be cut short";
                    return Err(Diagnostic { message, ..blame }.with_help(CUT_SHORT));
                }
                self.warnings.push(Diagnostic { message, ..blame });
            }
            Some(_) => {}
        }
        let names = Names::compact(&mut self.clauses, self.greatest, declared);
        Ok(Dimacs { cnf: Cnf::new(self.clauses), names, warnings: self.warnings })
    }
}
