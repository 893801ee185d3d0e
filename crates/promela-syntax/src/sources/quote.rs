//! Quotes a span in the user's own words.

use super::{CallId, Location, Sources, Span};
use crate::{lexer, limits};

impl Sources {
    /// The text of `span` on one line, without comments, and cut short if it is very long.
    ///
    /// A macro that the span covers stays as its use was written. Text that is only part of the
    /// body of a macro or an inline is quoted from there, with the arguments in place.
    pub fn text(&self, span: Span) -> String {
        let mut quote = Quote { sources: self, text: String::new(), fuel: limits::QUOTED_TOKENS };
        if quote.span(span, None).is_none() {
            quote.text.push('…');
        }
        quote.text
    }
}

/// A quotation in the making. Its methods give `None` when the fuel has run out.
struct Quote<'a> {
    sources: &'a Sources,
    text: String,
    /// How many more lexemes may be read. It bounds the recursion too.
    fuel: usize,
}

impl Quote<'_> {
    fn span(&mut self, span: Span, in_inline: Option<CallId>) -> Option<()> {
        let sources = self.sources;
        let mut location = sources.locate(span, in_inline, true);
        while let Some(call) = location.in_macro.map(|call| sources.call(call))
            && call.callee.body == Some(location.written)
        {
            location = sources.locate(call.span, location.in_inline, true);
        }

        let (file, range) = sources.extent(location.written);
        let text = &file.text[..range.end];
        let mut position = range.start;
        // Whether the next lexeme touches what is there, however it is spaced.
        let mut touches = true;
        while let Some((lexeme, _)) = lexer::next(text, &mut position) {
            self.fuel = self.fuel.checked_sub(1)?;
            let word = &text[lexeme.range.clone()];
            if let Some(&end) = file.directives.get(&lexeme.range.start) {
                position = end.min(text.len());
            } else if word == "##" {
                touches = true;
            } else {
                if lexeme.spaced && !touches && !self.text.ends_with(' ') {
                    self.text.push(' ');
                }
                touches = false;
                self.word(word, &location)?;
            }
        }
        Some(())
    }

    /// Adds `word` or, if it names a parameter, the argument.
    fn word(&mut self, word: &str, location: &Location) -> Option<()> {
        // A macro's arguments are written in the inline's body, and the inline's outside it.
        for (call, in_inline) in
            [(location.in_macro, location.in_inline), (location.in_inline, None)]
        {
            if let Some(call) = call.map(|call| self.sources.call(call))
                && let Some(&index) = call.callee.parameters.get(word)
            {
                return call.arguments[index].map_or(Some(()), |span| self.span(span, in_inline));
            }
        }
        self.text.push_str(word);
        Some(())
    }
}
