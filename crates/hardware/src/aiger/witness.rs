//! Witnesses: a status, the properties, a line with the latches, a line of inputs for each frame, and
//! a full stop.

use everyrun_circuit::Trace;

use crate::reader::{Reader, Result};
use crate::replay::{loop_comment, skip_comments};
use crate::{Design, Property};

/// A run that claims nothing has the status 2, for unknown. It still names a property, since other
/// readers find the latches by that line.
pub fn write_witness(trace: &Trace, claims: &[String]) -> String {
    let mut text = match claims {
        [] => loop_comment('c', trace) + "2\nb0\n",
        _ => format!("1\n{}\n", claims.concat()),
    };
    for values in [&trace.start].into_iter().chain(&trace.inputs) {
        text.extend(values.iter().map(|&it| if it { '1' } else { '0' }).chain(['\n']));
    }
    text + ".\n"
}

pub fn read_witness<'a>(
    mut reader: Reader,
    design: &'a Design,
) -> Result<(Trace, Vec<&'a Property>)> {
    let loop_start = skip_comments(&mut reader, b'c');
    let status = reader.word();
    match status {
        b"1" | b"2" => reader.end_line()?,
        b"0" => return Err(reader.error("this says that a property holds, and has no run")),
        _ => return Err(reader.expected("`1`, with which an AIGER witness starts")),
    }
    skip_comments(&mut reader, b'c');
    let claimed = match status {
        b"1" => design.read_claims(&mut reader)?,
        _ => {
            reader.line();
            Vec::new()
        }
    };
    let resets: Vec<_> = design.circuit.latches.iter().map(|it| it.reset == Some(true)).collect();
    let (start, zeros) =
        (values(&mut reader, &resets, "latch")?, vec![false; design.circuit.inputs.len()]);
    let mut inputs = Vec::new();
    while skip_to_values(&mut reader, &zeros) != Some(b'.') {
        inputs.push(values(&mut reader, &zeros, "input")?);
    }
    Ok((Trace { start, inputs, loop_start }, claimed))
}

/// Gives the first byte of the next line that counts. An empty one does if no value is due.
fn skip_to_values(reader: &mut Reader, due: &[bool]) -> Option<u8> {
    while !reader.rest().is_empty() && reader.peek().map_or(!due.is_empty(), |it| it == b'c') {
        reader.line();
    }
    reader.peek()
}

/// A line with a value for each of the `defaults`, which an `x` stands for.
fn values(reader: &mut Reader, defaults: &[bool], kind: &str) -> Result<Vec<bool>> {
    skip_to_values(reader, defaults);
    let (is_at_end, word) = (reader.rest().is_empty(), reader.word());
    if is_at_end || word.iter().any(|it| !b"01x".contains(it)) {
        return Err(reader.expected("a line of `0`, `1` and `x`, or a last line `.`"));
    } else if word.len() != defaults.len() {
        let (found, due) = (word.len(), defaults.len());
        return Err(reader
            .error(format!("expected a value for each {kind}, which is {due}, but found {found}"))
            .with_help("the witness may be for another design"));
    }
    let value = |(&digit, &default)| digit == b'1' || digit == b'x' && default;
    reader.end_line().map(|()| word.iter().zip(defaults).map(value).collect())
}
