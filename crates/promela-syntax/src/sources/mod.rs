//! The user's files, and how each token came from them.
//!
//! Every token has an [`Origin`]: it was written in a file or a macro's body, or it is a copy of
//! another token, made for a call. A [`Span`] names the origins of a first and a last token. The
//! two may have come about in different ways, so [`Sources::locate`] follows both back until they
//! meet in one stretch of text.

mod file;
mod quote;

use std::ops::Range;
use std::sync::Arc;

use everyrun_core::{Diagnostic, Note, Place};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub(crate) use self::file::File;
use crate::limits;
use crate::token::Token;

/// A run of tokens. [`Sources`] says where it is. The default is the start of the model's file.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Span {
    first: OriginId,
    last: OriginId,
}

impl Span {
    /// From the start of this span to the end of `other`.
    #[must_use]
    pub fn to(self, other: Self) -> Self {
        Self { first: self.first, last: other.last }
    }
}

impl From<OriginId> for Span {
    fn from(origin: OriginId) -> Self {
        Self { first: origin, last: origin }
    }
}

// The limits on source and expansion keep all indices and offsets far below 2^32.

/// Names an [`Origin`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct OriginId(u32);

/// Names a [`File`]. The model's own is the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FileId(u32);

/// Names a [`Call`]. A call's number is higher than those of the calls that produced its tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CallId(u32);

/// How a token came about.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    /// It stands in a file.
    Written { file: FileId, start: u32, end: u32 },
    /// It is the copy, for one call, of a token in the body of a macro or an inline.
    Body { token: OriginId, call: CallId },
    /// It is a token of an argument, in the place of a parameter whose origin is a `Body`.
    Argument { token: OriginId, parameter: OriginId },
    /// It was made by `##` from the tokens of this span.
    Joined(Span),
}

/// What diagnostics need to know of a macro or an inline.
#[derive(Debug)]
pub(crate) struct Signature {
    pub name: SmolStr,
    pub is_inline: bool,
    /// Each parameter's position.
    pub parameters: FxHashMap<SmolStr, usize>,
    /// The body, unless it is empty.
    pub body: Option<Span>,
}

/// One use of a macro or an inline.
#[derive(Debug)]
pub(crate) struct Call {
    pub callee: Arc<Signature>,
    /// From the name to the closing parenthesis.
    pub span: Span,
    /// Each argument, unless it is empty.
    pub arguments: Vec<Option<Span>>,
}

/// A span followed back to where it is written.
struct Location {
    /// Both ends are `Written`.
    written: Span,
    /// The call of the macro whose body holds the text.
    in_macro: Option<CallId>,
    /// The call of the inline whose body holds the text, or that macro's use.
    in_inline: Option<CallId>,
}

/// The text that a model was read from.
#[derive(Debug)]
pub struct Sources {
    files: Vec<File>,
    origins: Vec<Origin>,
    calls: Vec<Call>,
    /// What counts so far towards [`limits::EXPANDED_TOKENS`].
    expanded: usize,
    pub(crate) included: Vec<crate::Included>,
}

impl Sources {
    /// Where `span` starts. Text from a macro's body is at the use of the macro, and text from an
    /// inline's body is in that body. This copies a line, so ask only for places that are shown.
    pub fn place(&self, span: Span) -> Place {
        self.place_of(&self.unwind(span, |_, _| {}))
    }

    /// A diagnostic at the place of `span`, with notes on the macros and inlines behind it.
    pub fn diagnostic(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        let mut notes = Vec::new();
        let location = self.unwind(span, |inner, call| {
            if notes.len() < limits::NOTES {
                let message = format!("in the macro `{}`", call.callee.name);
                notes.push(Note { message, place: self.place_of(inner) });
            }
        });
        let mut in_inline = location.in_inline;
        for _ in 0..limits::NOTES {
            let Some(call) = in_inline.map(|call| self.call(call)) else { break };
            let caller = self.unwind(call.span, |_, _| {});
            let message = format!("in the inline `{}`, called here", call.callee.name);
            notes.push(Note { message, place: self.place_of(&caller) });
            in_inline = caller.in_inline;
        }
        Diagnostic { place: Some(self.place_of(&location)), notes, ..Diagnostic::new(message) }
    }

    pub(crate) fn new() -> Self {
        let start = Origin::Written { file: FileId::default(), start: 0, end: 0 };
        Self {
            files: Vec::new(),
            origins: vec![start],
            calls: Vec::new(),
            expanded: 0,
            included: Vec::new(),
        }
    }

    pub(crate) fn add_file(&mut self, file: File) -> FileId {
        self.files.push(file);
        FileId(self.files.len() as u32 - 1)
    }

    pub(crate) fn add_origin(&mut self, origin: Origin) -> OriginId {
        self.origins.push(origin);
        OriginId(self.origins.len() as u32 - 1)
    }

    pub(crate) fn add_call(&mut self, call: Call) -> CallId {
        self.calls.push(call);
        CallId(self.calls.len() as u32 - 1)
    }

    /// A copy of an argument's `token` to put in the place of `parameter`.
    pub(crate) fn pass(&mut self, token: &Token, parameter: OriginId) -> Token {
        let origin = self.add_origin(Origin::Argument { token: token.origin, parameter });
        Token { origin, ..token.clone() }
    }

    /// Accounts for tokens that the call at `span` is about to produce or copy.
    pub(crate) fn charge(&mut self, weight: usize, span: Span) -> Result<(), Box<Diagnostic>> {
        self.expanded += weight;
        if self.expanded <= limits::EXPANDED_TOKENS {
            return Ok(());
        }
        let message =
            format!("macros and inlines expand to more than {} tokens", limits::EXPANDED_TOKENS);
        let help = "look for definitions that each use the one before several times";
        Err(self.diagnostic(span, message).with_help(help).into())
    }

    pub(crate) fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub(crate) fn file_mut(&mut self, id: FileId) -> &mut File {
        &mut self.files[id.0 as usize]
    }

    fn origin(&self, id: OriginId) -> Origin {
        self.origins[id.0 as usize]
    }

    fn call(&self, id: CallId) -> &Call {
        &self.calls[id.0 as usize]
    }

    fn place_of(&self, location: &Location) -> Place {
        let (file, range) = self.extent(location.written);
        file.place(range)
    }

    /// The text under a span that is `Written` at both ends. If an `#include` has put the ends in
    /// different files, that of the first token.
    fn extent(&self, written: Span) -> (&File, Range<usize>) {
        let Origin::Written { file, start, mut end } = self.origin(written.first) else {
            unreachable!("the span has been located");
        };
        if let Origin::Written { file: other, end: last_end, .. } = self.origin(written.last)
            && other == file
        {
            end = end.max(last_end);
        }
        (self.file(file), start as usize..end as usize)
    }

    /// Follows `span` out of all macros, and shows `visit` each on the way, innermost first.
    fn unwind(&self, span: Span, mut visit: impl FnMut(&Location, &Call)) -> Location {
        let mut location = self.locate(span, None, false);
        while let Some(call) = location.in_macro.map(|call| self.call(call)) {
            visit(&location, call);
            location = self.locate(call.span, location.in_inline, false);
        }
        location
    }

    /// The innermost stretch of text that holds all of `span`. A span within one argument of a
    /// macro is found in that argument; for an inline, only if `enter_inline_arguments`.
    fn locate(
        &self,
        span: Span,
        mut in_inline: Option<CallId>,
        enter_inline_arguments: bool,
    ) -> Location {
        let Span { mut first, mut last } = span;
        let mut in_macro = None;
        loop {
            match (self.origin(first), self.origin(last)) {
                (Origin::Joined(parts), _) => first = parts.first,
                (_, Origin::Joined(parts)) => last = parts.last,
                (
                    Origin::Argument { token, parameter },
                    Origin::Argument { token: last_token, parameter: last_parameter },
                ) if parameter == last_parameter
                    && (enter_inline_arguments || !self.is_of_inline(parameter)) =>
                {
                    (first, last) = (token, last_token);
                }
                (Origin::Argument { parameter, .. }, _) => first = parameter,
                (_, Origin::Argument { parameter, .. }) => last = parameter,
                (Origin::Body { token, call }, Origin::Body { token: last_token, call: other })
                    if call == other =>
                {
                    let is_inline = self.call(call).callee.is_inline;
                    *(if is_inline { &mut in_inline } else { &mut in_macro }) = Some(call);
                    (first, last) = (token, last_token);
                }
                (Origin::Body { call, .. }, Origin::Body { call: later, .. }) if call < later => {
                    last = self.call(later).span.last;
                }
                (Origin::Body { call, .. }, _) => first = self.call(call).span.first,
                (_, Origin::Body { call, .. }) => last = self.call(call).span.last,
                (Origin::Written { .. }, Origin::Written { .. }) => {
                    return Location { written: Span { first, last }, in_macro, in_inline };
                }
            }
        }
    }

    fn is_of_inline(&self, parameter: OriginId) -> bool {
        matches!(self.origin(parameter), Origin::Body { call, .. } if self.call(call).callee.is_inline)
    }
}
