//! Lines of words, which all the formats are made of, and errors that point into them.

use std::borrow::Cow;
use std::ops::Range;

use everyrun_core::Diagnostic;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// A place in a file. Blanks include carriage returns, and the last line needs no ending.
pub struct Reader<'a> {
    pub file: &'a str,
    bytes: &'a [u8],
    at: usize,
    /// Where the last word starts.
    start: usize,
    /// From here on the file is binary, and has no lines to show.
    text_end: usize,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a str, bytes: &'a [u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        Self { file, bytes, at: 0, start: 0, text_end: usize::MAX }
    }

    /// What has not been read.
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    /// Where the last word starts.
    pub fn mark(&self) -> usize {
        self.start
    }

    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&it| !belongs(it)).unwrap_or(rest.len());
        (self.start, self.at) = (self.at, self.at + length);
        &rest[..length]
    }

    /// The first byte of the next word of this line.
    pub fn peek(&mut self) -> Option<u8> {
        let start = self.start;
        self.take_while(|it| it != b'\n' && it.is_ascii_whitespace());
        self.start = start;
        self.rest().first().copied().filter(|&it| it != b'\n')
    }

    /// Skips blanks and empty lines. Returns whether anything follows.
    pub fn has_more(&mut self) -> bool {
        self.take_while(|it| it.is_ascii_whitespace());
        !self.rest().is_empty()
    }

    /// The next word of this line, which is empty if there is none.
    pub fn word(&mut self) -> &'a [u8] {
        self.peek();
        self.take_while(|it| !it.is_ascii_whitespace())
    }

    /// The next word as a number, which is `what`.
    pub fn number<T: TryFrom<i64>>(&mut self, what: &str) -> Result<T> {
        let word = self.word();
        self.parse(word, what)
    }

    /// The same for a part of the last word.
    pub fn parse<T: TryFrom<i64>>(&self, word: &[u8], what: &str) -> Result<T> {
        let (sign, digits) = word.strip_prefix(b"-").map_or((1, word), |digits| (-1, digits));
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return Err(self.expected(what));
        }
        let push = |it: i64, digit: &u8| it.checked_mul(10)?.checked_add((digit - b'0').into());
        let value = digits.iter().try_fold(0, push).and_then(|it| T::try_from(sign * it).ok());
        value.ok_or_else(|| self.error(format!("this is out of range for {what}")))
    }

    /// The rest of this line, without blanks around it. Goes to the next.
    pub fn line(&mut self) -> Cow<'a, str> {
        self.peek();
        let line = self.take_while(|it| it != b'\n');
        self.at = self.bytes.len().min(self.at + 1);
        String::from_utf8_lossy(line.trim_ascii_end())
    }

    /// Goes to the next line, if nothing is left of this one.
    pub fn end_line(&mut self) -> Result<()> {
        match self.line().is_empty() {
            true => Ok(()),
            false => Err(self.expected("the end of the line")),
        }
    }

    /// One byte of binary data.
    pub fn byte(&mut self) -> Option<u8> {
        let byte = *self.rest().first()?;
        (self.text_end, self.start, self.at) = (self.text_end.min(self.at), self.at, self.at + 1);
        Some(byte)
    }

    /// An error about the last word.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.error_at(self.start, message)
    }

    /// The last word should have been `what`.
    pub fn expected(&self, what: &str) -> Diagnostic {
        match self.bytes[self.start..].trim_ascii().is_empty() {
            true => {
                let end = self.bytes.trim_ascii_end().len();
                self.error_at(end, format!("expected {what}, but the file ends"))
                    .with_help("the file may have been cut short")
            }
            false => self.error(format!("expected {what}")),
        }
    }

    /// An error about the word at a [mark](Self::mark).
    pub fn error_at(&self, mark: usize, message: impl Into<String>) -> Diagnostic {
        if mark >= self.text_end {
            return Diagnostic::new(format!("{}, byte {mark}: {}", self.file, message.into()));
        }
        let end = |is_end: fn(&u8) -> bool| {
            self.bytes[mark..].iter().position(is_end).map_or(self.bytes.len(), |it| mark + it)
        };
        let text = |range: Range<usize>| String::from_utf8_lossy(&self.bytes[range]);
        let (before, word) = (text(0..mark), text(mark..end(u8::is_ascii_whitespace)));
        let span = before.len()..before.len() + word.len();
        let text = before + text(mark..end(|&it| it == b'\n'));
        let place = everyrun_logic::place(self.file, &text, &span);
        Diagnostic { place: Some(place), ..Diagnostic::new(message) }
    }
}
