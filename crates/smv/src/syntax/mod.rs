//! From text to a tree, by the grammar of NuSMV 2.5 and 2.6.

mod expression;
mod lexer;
mod module;
mod parser;
mod tree;

pub use tree::*;

use crate::Result;
use parser::Parser;

/// The modules of a file.
pub fn modules(text: &str) -> Result<Vec<Module>> {
    Parser::new(text, 0, lexer::Dialect::File)?.modules()
}

/// An atom of the property language. Its spans count from `base`, so that they are not taken for places
/// in the file.
pub fn atom(text: &str, base: usize) -> Result<Expr> {
    let mut parser = Parser::new(text, base, lexer::Dialect::Atom)?;
    let expr = parser.expression()?;
    if parser.is_done() { Ok(expr) } else { Err(parser.expected("an operator")) }
}
