//! A recursive-descent parser. This file holds its state and its ways of reading tokens.

mod channel;
mod declaration;
mod expression;
mod inline;
mod item;
mod keyword;
mod recovery;
mod sequence;
mod statement;

use std::rc::Rc;

use everyrun_core::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use self::inline::{Expansion, Inline};
use self::keyword::{is_embedded_c, is_keyword};
use crate::ast::{Expr, Item, Name};
use crate::limits;
use crate::problems::{Fatal, Problems};
use crate::sources::{OriginId, Sources, Span};
use crate::token::{Gap, Kind, Token};

/// The items that `tokens` spell. They are incomplete if an error is added to `problems`.
pub(crate) fn parse(
    tokens: Vec<Token>,
    sources: &mut Sources,
    problems: &mut Problems,
) -> Vec<Item> {
    let mut parser = Parser::new(tokens, sources, problems);
    parser.model();
    parser.items
}

/// The one expression that `tokens` spell, in a model with these items.
pub(crate) fn expression(
    tokens: Vec<Token>,
    items: &[Item],
    sources: &mut Sources,
    problems: &mut Problems,
) -> Option<Expr> {
    let mut parser = Parser::new(tokens, sources, problems);
    parser.proctypes.extend(items.iter().filter_map(|item| match item {
        Item::Proctype(proctype) => Some(SmolStr::new(&proctype.name.text)),
        _ => None,
    }));
    let expression = parser.expression().ok()?;
    if !parser.at_end() {
        parser.expected("an operator", "a condition in a formula is one Promela expression");
    }
    Some(expression)
}

struct Parser<'a> {
    sources: &'a mut Sources,
    problems: &'a mut Problems,
    input: Input,
    items: Vec<Item>,

    /// The names declared so far that change how a statement is read.
    typedefs: FxHashSet<SmolStr>,
    proctypes: FxHashSet<SmolStr>,
    inlines: FxHashMap<SmolStr, Rc<Inline>>,
    /// The proctypes of the whole model, declared yet or not.
    all_proctypes: FxHashSet<SmolStr>,

    context: Context,
    /// The inline calls that are being read, innermost last.
    expansions: Vec<Expansion>,
    /// The greatest depth of a leaf in the expression that is being read.
    deepest: usize,
}

/// The tokens of the model, or those of one inline call.
struct Input {
    /// The last is [`Kind::End`], which is never passed.
    tokens: Vec<Token>,
    position: usize,
}

impl Input {
    fn new(mut tokens: Vec<Token>) -> Self {
        let origin = tokens.last().map_or(OriginId::default(), |token| token.origin);
        tokens.push(Token::new(Kind::End, "", Gap::Line, origin));
        Self { tokens, position: 0 }
    }
}

/// What encloses the text that is being read. Only [`Parser::within`] changes it.
#[derive(Clone, Copy, Default)]
struct Context {
    /// Whether a line break can end a statement: in a body, outside parentheses and brackets.
    lines_matter: bool,
    /// Whether a `:` may belong to something else than a remote reference.
    colon_is_taken: bool,
    in_claim: bool,
    statement_depth: usize,
    expression_depth: usize,
}

/// How much is given up after an error, which has been reported.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Abandon {
    Statement,
    Item,
    Model,
}

impl From<Fatal> for Abandon {
    fn from(_: Fatal) -> Self {
        Self::Model
    }
}

type Parsed<T> = Result<T, Abandon>;

impl<'a> Parser<'a> {
    fn new(tokens: Vec<Token>, sources: &'a mut Sources, problems: &'a mut Problems) -> Self {
        Self {
            sources,
            problems,
            all_proctypes: item::proctype_names(&tokens),
            input: Input::new(tokens),
            items: Vec::new(),
            typedefs: FxHashSet::default(),
            proctypes: FxHashSet::default(),
            inlines: FxHashMap::default(),
            context: Context::default(),
            expansions: Vec::new(),
            deepest: 0,
        }
    }

    fn peek(&self) -> &Token {
        &self.input.tokens[self.input.position]
    }

    fn peek_at(&self, distance: usize) -> &Token {
        let Input { tokens, position } = &self.input;
        &tokens[(position + distance).min(tokens.len() - 1)]
    }

    fn previous(&self) -> &Token {
        &self.input.tokens[self.input.position.saturating_sub(1)]
    }

    fn at(&self, text: &str) -> bool {
        self.peek().is(text)
    }

    fn at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    /// Whether SPIN would put a `;` here. Only tokens that can start a statement need to ask:
    /// before any other, SPIN's `;` is an error, and reading on is the only sense to be made.
    fn at_line_break(&self) -> bool {
        self.context.lines_matter && self.peek().gap == Gap::Line
    }

    fn advance(&mut self) -> Span {
        let span = self.peek().span();
        self.input.position += usize::from(!self.at_end());
        span
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str, help: &str) -> Parsed<()> {
        if self.eat(text) {
            return Ok(());
        }
        let (previous, next) = (self.previous(), self.peek());
        if next.gap == Gap::Line && !is_embedded_c(next.text()) {
            // What is missing at the end of a line is reported there, and not on the next.
            let message = format!("expected `{text}` after {}", previous.describe());
            return Err(self.error(previous.span(), message, help));
        }
        Err(self.expected(&format!("`{text}`"), help))
    }

    /// From `start` to the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous().span())
    }

    /// Reads a name. `what` says of what, for the message if there is none.
    fn name(&mut self, what: &str) -> Parsed<Name> {
        let token = self.peek();
        if !is_name(token) {
            let help = match token.kind {
                Kind::Word => format!("`{}` is a keyword, so choose another name", token.text),
                _ => "a name starts with a letter or `_`".to_owned(),
            };
            return Err(self.expected(what, &help));
        }
        if token.text.len() > limits::NAME_BYTES {
            let message = format!("this name is longer than {} characters", limits::NAME_BYTES);
            return Err(self.error(token.span(), message, "shorten it"));
        }
        Ok(Name { text: token.text().to_owned(), span: self.advance() })
    }

    /// Reads one or more elements with commas between them.
    fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(",") {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// Runs `read` in `context`, and restores the old one even if it fails.
    fn within<T>(&mut self, context: Context, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = read(self);
        self.context = outer;
        result
    }

    /// Reads the bracket `open`, what `read` reads, and the matching bracket. `help` shows the
    /// form of the whole.
    fn enclosed<T>(
        &mut self,
        open: &str,
        help: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(open, help)?;
        let context = Context { lines_matter: false, colon_is_taken: false, ..self.context };
        let contents = self.within(context, read)?;
        self.expect(closer(open).expect("`open` is a bracket"), help)?;
        Ok(contents)
    }

    fn report(&mut self, error: Diagnostic, abandon: Abandon) -> Abandon {
        self.problems.error(error).map_or(Abandon::Model, |()| abandon)
    }

    fn error(&mut self, span: Span, message: impl Into<String>, help: &str) -> Abandon {
        self.report(self.sources.diagnostic(span, message).with_help(help), Abandon::Statement)
    }

    fn fatal(&mut self, span: Span, message: impl Into<String>, help: &str) -> Abandon {
        self.problems.fatal(self.sources.diagnostic(span, message).with_help(help)).into()
    }

    /// Reports that the next token is not `what`.
    fn expected(&mut self, what: &str, help: &str) -> Abandon {
        let token = self.peek();
        if is_embedded_c(token.text()) {
            let message = format!("embedded C (`{}`) is not supported", token.text);
            let help = "write this part in Promela, or check the model with SPIN";
            return self.fatal(token.span(), message, help);
        }
        let help = match token.kind {
            Kind::Invalid if token.text.starts_with(['"', '\'']) => "close it on the same line",
            Kind::Invalid => "outside comments and strings, Promela is plain ASCII",
            _ => help,
        };
        self.error(token.span(), format!("expected {what}, found {}", token.describe()), help)
    }
}

fn is_name(token: &Token) -> bool {
    token.kind == Kind::Word && !is_keyword(token.text())
}

/// The token that closes what `opener` opens.
fn closer(opener: &str) -> Option<&'static str> {
    Some(match opener {
        "(" => ")",
        "[" => "]",
        "{" => "}",
        "if" => "fi",
        "do" => "od",
        _ => return None,
    })
}
