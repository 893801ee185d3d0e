//! The text of a trace, kept so that messages can point into it.

use everyrun_core::{Diagnostic, Place};

#[derive(Debug)]
pub(crate) struct Source {
    pub name: String,
    text: String,
    /// The offset of each line. After a final line ending comes an empty line.
    starts: Vec<usize>,
}

impl Source {
    pub fn new(name: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
        let text = String::from_utf8_lossy(bytes).into_owned();
        let ends = text.bytes().enumerate().filter(|&(_, byte)| byte == b'\n');
        let starts: Vec<_> = [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect();
        // Events are numbered in 32 bits, and repairs add some.
        if starts.len() > 1 << 30 {
            return Err(Diagnostic::new(format!("{name} has more than 2^30 lines"))
                .with_help("check its beginning, which is a run too"));
        }
        let source = Self { name: name.to_owned(), text, starts };
        match std::str::from_utf8(bytes) {
            // A character that the end of the file cuts in two is only a line cut short.
            Err(error) if error.error_len().is_some() => {
                let at = error.valid_up_to();
                let line = source.starts.partition_point(|&start| start <= at) - 1;
                let place = source.span(line as u32, at - source.starts[line], 0);
                let help = "write the trace as UTF-8 text; decode RAPID's binary form first";
                Err(diagnostic(place, "this is not UTF-8 text".into(), help))
            }
            _ => Ok(source),
        }
    }

    pub fn lines(&self) -> u32 {
        self.starts.len() as u32
    }

    /// A line without its ending.
    pub fn line(&self, line: u32) -> &str {
        let end = self.starts.get(line as usize + 1).map_or(self.text.len(), |next| next - 1);
        self.text[self.starts[line as usize]..end].trim_end_matches('\r')
    }

    /// The location in the program that a line gives, which may be empty.
    pub fn location(&self, line: u32) -> &str {
        self.line(line).splitn(3, '|').nth(2).unwrap_or("").trim()
    }

    /// The place of a whole line.
    pub fn place(&self, line: u32) -> Place {
        self.span(line, 0, self.line(line).len())
    }

    /// The place of `part`, which is a slice of that line.
    pub fn place_of(&self, line: u32, part: &str) -> Place {
        self.span(line, part.as_ptr().addr() - self.line(line).as_ptr().addr(), part.len())
    }

    fn span(&self, line: u32, offset: usize, len: usize) -> Place {
        let text = self.line(line);
        Place {
            file: self.name.clone(),
            line: line as usize + 1,
            column: text[..offset].chars().count() + 1,
            width: text[offset..offset + len].chars().count().max(1),
            source_line: text.to_owned(),
        }
    }
}

pub(crate) fn diagnostic(place: Place, message: String, help: &str) -> Diagnostic {
    Diagnostic { place: Some(place), ..Diagnostic::new(message).with_help(help) }
}
