//! `printf`.

use crate::program::{Expr, Scalar, ScalarKind};

use super::view::View;

/// The widest field that is honoured.
const WIDEST: usize = 1024;

/// Formats with `%c`, `%d`, `%e`, `%i`, `%o`, `%u` and `%x`, each with an optional `-` or `0` and
/// a width. Any other conversion is printed as it stands.
pub fn printf(view: &mut View, pid: usize, format: &str, arguments: &[(Expr, usize)]) -> String {
    let (mut text, mut rest, mut arguments) = (String::new(), format, arguments.iter());
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let (flags, after) = after
            .split_at(after.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(after.len()));
        let mut chars = after.chars();
        let conversion = chars.next();
        rest = chars.as_str();
        let argument = conversion.filter(|c| "cdeioux".contains(*c)).and_then(|_| arguments.next());
        let Some((value, subtype)) =
            argument.and_then(|(it, subtype)| Some((view.evaluate(it, pid)?, *subtype)))
        else {
            text.push('%');
            text += flags;
            text.extend(conversion.filter(|&c| c != '%'));
            continue;
        };
        let shown = match conversion {
            Some('c') => char::from(value as u8).to_string(),
            Some('e') => {
                view.show(value, Scalar { kind: ScalarKind::Mtype(subtype), ..Scalar::BYTE })
            }
            Some('o') => format!("{value:o}"),
            Some('u') => (value as u32).to_string(),
            Some('x') => format!("{value:x}"),
            _ => value.to_string(),
        };
        let width = flags.trim_start_matches('-').parse().unwrap_or(0).min(WIDEST);
        text += &match flags.chars().next() {
            Some('-') => format!("{shown:<width$}"),
            Some('0') if matches!(conversion, Some('d' | 'i')) => format!("{value:0width$}"),
            Some('0') => format!("{shown:0>width$}"),
            _ => format!("{shown:>width$}"),
        };
    }
    text + rest
}
