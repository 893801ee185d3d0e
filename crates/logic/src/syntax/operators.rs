//! The operators of each dialect, and how tightly they bind.

use super::Dialect;
use crate::{Binary, Paths, Unary};

/// An operator before its operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefix {
    Unary(Unary),
    Paths(Paths),
}

/// What to suggest for a misspelt operator.
pub const PREFIX_WORDS: [&str; 12] = [
    "not",
    "always",
    "eventually",
    "next",
    "weak_next",
    "historically",
    "once",
    "previous",
    "possibly",
    "definitely",
    "forall",
    "exists",
];
pub const INFIX_WORDS: [&str; 8] =
    ["and", "or", "implies", "iff", "until", "weak_until", "release", "since"];

/// The operators that `text` stands for, outermost first.
pub fn prefixes(text: &str, dialect: Dialect) -> Option<Vec<Prefix>> {
    let operator = match text {
        "!" => Unary::Not,
        "[]" | "always" => Unary::Always(None),
        "<>" | "eventually" => Unary::Eventually(None),
        "X" | "next" => Unary::Next,
        _ if dialect == Dialect::Promela => return None,
        "not" => Unary::Not,
        "weak_next" => Unary::WeakNext,
        "previous" => Unary::Previous,
        "historically" => Unary::Historically(None),
        "once" => Unary::Once(None),
        "possibly" => return glued("EF"),
        "definitely" => return glued("AF"),
        _ => return glued(text),
    };
    Some(vec![Prefix::Unary(operator)])
}

/// Such as `G`, `GF` or `AGEF`, but not `AGE`.
fn glued(word: &str) -> Option<Vec<Prefix>> {
    if word.is_empty() || word.len() > 1 && word.ends_with(['A', 'E']) {
        return None;
    }
    let letter = |letter| match letter {
        'A' => Some(Prefix::Paths(Paths::All)),
        'E' => Some(Prefix::Paths(Paths::Some)),
        'G' => Some(Prefix::Unary(Unary::Always(None))),
        'F' => Some(Prefix::Unary(Unary::Eventually(None))),
        'X' => Some(Prefix::Unary(Unary::Next)),
        _ => None,
    };
    word.chars().map(letter).collect()
}

pub fn infix(text: &str, dialect: Dialect) -> Option<Binary> {
    Some(match (text, dialect) {
        ("&&", _) | ("and", Dialect::Standard) => Binary::And,
        ("||", _) | ("or", Dialect::Standard) => Binary::Or,
        ("->" | "implies", _) => Binary::Implies,
        ("<->", _) | ("iff", Dialect::Standard) | ("equivalent", Dialect::Promela) => Binary::Iff,
        ("U" | "until", _) | ("stronguntil", Dialect::Promela) => Binary::Until(None),
        ("W", _) | ("weak_until", Dialect::Standard) => Binary::WeakUntil,
        ("weakuntil", Dialect::Promela) => Binary::WeakUntil,
        ("V" | "release", _) | ("R", Dialect::Standard) => Binary::Release,
        ("since", Dialect::Standard) => Binary::Since(None),
        _ => return None,
    })
}

/// Higher levels bind tighter.
pub fn level(operator: Binary, dialect: Dialect) -> u8 {
    match operator {
        Binary::Iff if dialect == Dialect::Standard => 0,
        Binary::Iff | Binary::Implies => 1,
        Binary::Or => 2,
        Binary::And => 3,
        Binary::Until(_) | Binary::WeakUntil | Binary::Release | Binary::Since(_) => 4,
    }
}

/// Whether it may be repeated without brackets, and then groups to the left.
pub fn chains(operator: Binary, dialect: Dialect) -> bool {
    dialect == Dialect::Promela || matches!(operator, Binary::And | Binary::Or | Binary::Iff)
}

/// Whether the standard dialect gives `word` a meaning.
pub fn is_reserved(word: &str) -> bool {
    prefixes(word, Dialect::Standard).is_some()
        || infix(word, Dialect::Standard).is_some()
        || matches!(word, "true" | "false" | "within" | "mu" | "nu" | "forall" | "exists" | "sum")
}
