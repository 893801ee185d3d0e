//! The reserved words. `in` is not one: it only has a meaning in the head of a `for`.

#[rustfmt::skip]
pub(super) fn is_keyword(word: &str) -> bool {
    starts_declaration(word) || starts_item(word) || is_embedded_c(word) || matches!(
        word,
        "assert" | "atomic" | "break" | "d_step" | "do" | "else" | "empty" | "enabled" | "eval"
            | "false" | "fi" | "for" | "full" | "get_priority" | "goto" | "if" | "len" | "nempty"
            | "nfull" | "np_" | "od" | "of" | "pc_value" | "printf" | "printm" | "priority"
            | "provided" | "return" | "run" | "select" | "set_priority" | "skip" | "timeout"
            | "true" | "unless" | "xr" | "xs"
    )
}

pub(super) fn starts_declaration(word: &str) -> bool {
    is_visibility(word)
        || matches!(
            word,
            "bit" | "bool" | "byte" | "chan" | "int" | "mtype" | "pid" | "short" | "unsigned"
        )
}

pub(super) fn is_visibility(word: &str) -> bool {
    matches!(word, "hidden" | "local" | "show")
}

/// Whether `word` starts a top-level item other than a declaration.
pub(super) fn starts_item(word: &str) -> bool {
    is_proctype(word)
        || matches!(
            word,
            "active" | "init" | "inline" | "ltl" | "never" | "notrace" | "trace" | "typedef"
        )
}

pub(super) fn is_proctype(word: &str) -> bool {
    matches!(word, "proctype" | "D_proctype")
}

pub(super) fn is_embedded_c(word: &str) -> bool {
    matches!(word, "c_code" | "c_decl" | "c_expr" | "c_state" | "c_track")
}

pub(super) fn is_separator(text: &str) -> bool {
    matches!(text, ";" | "->" | "-->")
}

/// Whether `text` ends a sequence of statements.
pub(super) fn ends_sequence(text: &str) -> bool {
    matches!(text, "}" | "::" | "fi" | "od")
}
