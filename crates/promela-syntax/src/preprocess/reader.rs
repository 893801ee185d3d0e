//! Reads the tokens of one open file.

use super::directive::Conditional;
use crate::lexer::{self, Lexeme};
use crate::sources::{FileId, Origin, Sources};
use crate::token::{Gap, Token};

pub(super) struct Reader {
    pub file: FileId,
    /// How many `#include` directives led here.
    pub depth: usize,
    pub position: usize,
    /// The `#if`s that this file has opened and not closed.
    pub conditionals: Vec<Conditional>,
    /// The end of the line on which the last gap was seen.
    line_end: usize,
}

/// What comes next in a file.
pub(super) enum Next {
    Token(Token),
    /// The `#` of a directive, and its offset.
    Directive(Token, usize),
    End,
}

impl Reader {
    pub fn new(file: FileId, depth: usize) -> Self {
        Self { file, depth, position: 0, conditionals: Vec::new(), line_end: 0 }
    }

    /// Whether a conditional directive has switched the text here off.
    pub fn is_skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| !conditional.is_on())
    }

    /// The next token or directive that is not switched off. An unclosed comment is never skipped.
    pub fn next(&mut self, sources: &mut Sources) -> Next {
        let text = &sources.file(self.file).text;
        while let Some((lexeme, first_of_line)) = lexer::next(text, &mut self.position) {
            let start = lexeme.range.start;
            let spelling = &text[lexeme.range.clone()];
            if first_of_line && spelling == "#" {
                return Next::Directive(self.token(lexeme, sources), start);
            }
            if !self.is_skipping() || spelling.starts_with("/*") {
                return Next::Token(self.token(lexeme, sources));
            }
        }
        Next::End
    }

    /// The remaining tokens of a directive.
    pub fn rest_of_line(&mut self, sources: &mut Sources) -> Vec<Token> {
        let mut tokens = Vec::new();
        while let Some(lexeme) =
            lexer::next_on_line(&sources.file(self.file).text, &mut self.position)
        {
            let mut token = self.token(lexeme, sources);
            token.gap = token.gap.min(Gap::Space);
            tokens.push(token);
        }
        tokens
    }

    fn token(&mut self, lexeme: Lexeme, sources: &mut Sources) -> Token {
        let Lexeme { kind, range, spaced } = lexeme;
        let (start, end) = (range.start as u32, range.end as u32);
        let origin = sources.add_origin(Origin::Written { file: self.file, start, end });
        let file = sources.file(self.file);
        // GCC prints a spaced token on the line where it was written, so SPIN sees a line break
        // even where a comment or a backslash hides it from C.
        let gap = if !spaced {
            Gap::None
        } else if range.start < self.line_end {
            Gap::Space
        } else {
            self.line_end = file.line_end(file.line_number(range.start));
            Gap::Line
        };
        Token::new(kind, &file.text[range], gap, origin)
    }
}
