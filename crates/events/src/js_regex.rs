//! JavaScript's regular expressions, in which ShiViz's users have written theirs.

use everyrun_core::Diagnostic;
use regex::{Regex, RegexBuilder};

use crate::text::quoted;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str =
    r"\t-\r \xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";
const DOT: &str = r"[^\n\r\x{2028}\x{2029}]";

/// Compiles an expression as JavaScript does with the `m` flag. Only named groups capture.
pub fn compile(pattern: &str) -> Result<Regex, Diagnostic> {
    let refuse = |reason: &str| {
        Diagnostic::new(format!("the expression {} cannot be used: {reason}", quoted(pattern)))
            .with_help("write it as for JavaScript, without look-around or back-references")
    };
    let translated = Translator { rest: pattern }.translate().map_err(refuse)?;
    RegexBuilder::new(&translated).multi_line(true).crlf(true).build().map_err(|error| {
        // The lines before the last show the translation, which the user never wrote.
        let whole = error.to_string();
        refuse(whole.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

enum Atom {
    Char(char),
    /// A class, in brackets.
    Set(String),
}

impl Atom {
    fn pattern(self) -> String {
        match self {
            Self::Char(char) => regex::escape(char.encode_utf8(&mut [0; 4])),
            Self::Set(set) => set,
        }
    }
}

struct Translator<'a> {
    rest: &'a str,
}

impl<'a> Translator<'a> {
    fn translate(mut self) -> Result<String, &'static str> {
        let mut out = String::new();
        while let Some(char) = self.next() {
            match char {
                '\\' if self.eat("b") => out += r"(?-u:\b)",
                '\\' if self.eat("B") => out += r"(?-u:\B)",
                '\\' => out += &self.escape()?.pattern(),
                '.' => out += DOT,
                '[' => out += &self.class()?,
                '(' => out += &self.group()?,
                '{' => out += &self.bounds().map_or(r"\{".into(), |it| format!("{{{it}")),
                '}' | ']' => out += &Atom::Char(char).pattern(),
                _ => out.push(char),
            }
        }
        Ok(out)
    }

    fn next(&mut self) -> Option<char> {
        let char = self.rest.chars().next()?;
        self.take(char.len_utf8());
        Some(char)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// The rest of `{2}`, `{2,}` or `{2,5}`. Any other brace is literal.
    fn bounds(&mut self) -> Option<&'a str> {
        let end = self.rest.find(|it: char| !it.is_ascii_digit() && it != ',')?;
        let (inside, after) = self.rest.split_at(end);
        let starts_well = inside.starts_with(|it: char| it.is_ascii_digit());
        (starts_well && inside.matches(',').count() < 2 && after.starts_with('}'))
            .then(|| self.take(end + 1))
    }

    fn group(&mut self) -> Result<String, &'static str> {
        if ["?=", "?!", "?<=", "?<!"].iter().any(|it| self.rest.starts_with(it)) {
            Err("look-ahead and look-behind are not supported")
        } else if self.eat("?<") || self.eat("?P<") {
            let end = self.rest.find('>').ok_or("the name of a group has no `>`")?;
            Ok(format!("(?<{}", self.take(end + 1)))
        } else {
            Ok(if self.rest.starts_with('?') { "(" } else { "(?:" }.into())
        }
    }

    fn class(&mut self) -> Result<String, &'static str> {
        let (is_negated, mut members) = (self.eat("^"), String::new());
        while !self.eat("]") {
            let first = self.member()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                members += &first.pattern();
                continue;
            }
            let last = self.member()?;
            let is_range = matches!((&first, &last), (Atom::Char(_), Atom::Char(_)));
            let dash = if is_range { "-" } else { r"\-" };
            members += &format!("{}{dash}{}", first.pattern(), last.pattern());
        }
        Ok(match (members.is_empty(), is_negated) {
            (true, true) => r"[\s\S]".into(),
            (true, false) => r"[^\s\S]".into(),
            (false, true) => format!("[^{members}]"),
            (false, false) => format!("[{members}]"),
        })
    }

    fn member(&mut self) -> Result<Atom, &'static str> {
        match self.next().ok_or("a `[` is never closed")? {
            '\\' => self.escape(),
            char => Ok(Atom::Char(char)),
        }
    }

    /// What follows a backslash. `\b` comes here only from inside a class.
    fn escape(&mut self) -> Result<Atom, &'static str> {
        let char = self.next().ok_or("it ends in a backslash")?;
        let negation = if char.is_ascii_uppercase() { "^" } else { "" };
        let set = |members| Ok(Atom::Set(format!("[{negation}{members}]")));
        Ok(Atom::Char(match char {
            'd' | 'D' => return set(DIGIT),
            'w' | 'W' => return set(WORD),
            's' | 'S' => return set(SPACE),
            '0' if !self.rest.starts_with(|it: char| it.is_ascii_digit()) => '\0',
            '0'..='9' | 'k' => return Err("back-references and octal escapes are not supported"),
            'b' => '\x08',
            'f' => '\x0C',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0B',
            'c' => {
                let letter = self.next().filter(char::is_ascii_alphabetic);
                char::from(letter.ok_or("`\\c` needs a letter")? as u8 % 32)
            }
            'x' | 'u' => match self.hex(if char == 'x' { 2 } else { 4 }) {
                Some(code) => char::from_u32(code)
                    .ok_or("surrogate escapes are not supported; write the character itself")?,
                None => char,
            },
            _ => char,
        }))
    }

    fn hex(&mut self, length: usize) -> Option<u32> {
        self.rest.get(..length).filter(|it| it.bytes().all(|it| it.is_ascii_hexdigit()))?;
        u32::from_str_radix(self.take(length), 16).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::compile;

    #[test]
    fn expressions_mean_what_they_do_in_javascript() {
        for (pattern, text, found) in [
            ("{.*}", "a {1} b", Some("{1}")),
            ("a{2}b{1,}c{1,2}", "aaabbccc", Some("aabbcc")),
            ("a{,2}", "aa{,2}", Some("a{,2}")),
            (r"\d+", "٣4", Some("4")),
            (r"\w+", "éa_1", Some("a_1")),
            (r"\bb\B", "ébc", Some("b")),
            (r"\S+", "\u{85}a\u{FEFF}", Some("\u{85}a")),
            (".+", "a\u{2028}b", Some("a")),
            ("^b$", "a\nb\nc", Some("b")),
            (r"[\w-.]+", " a-b.c ", Some("a-b.c")),
            ("[[a&&b~~]+]", "[a&~]", Some("[a&~]")),
            ("[a-]+", "b-a", Some("-a")),
            (r"[^\D]", "a1", Some("1")),
            ("a[^]b", "a\nb", Some("a\nb")),
            ("a[]", "a]", None),
            (r"\/\<\a\x41\u00e9\cJ", "/<aAé\n", Some("/<aAé\n")),
        ] {
            let regex = compile(pattern).unwrap();
            assert_eq!(regex.find(text).map(|it| it.as_str()), found, "{pattern}");
        }
    }

    #[test]
    fn what_cannot_be_done_is_named() {
        for (pattern, reason) in [
            ("a(?=b)", "look-ahead"),
            ("(?<!a)b", "look-behind"),
            (r"(a)\1", "back-references"),
            ("(a", "unclosed group"),
            ("[a", "never closed"),
            ("(.{1000}){1000}", "size limit"),
        ] {
            let message = compile(pattern).unwrap_err().message;
            assert!(message.contains(reason), "{message}");
        }
    }
}
