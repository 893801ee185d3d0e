//! Witnesses: `sat`, the properties, and for each frame `k` the free states under `#k` and the inputs
//! under `@k`. An assignment is `POSITION [INDEX] VALUE SYMBOL`, in binary.

use std::fmt::Write;

use everyrun_circuit::Trace;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Layout, Leaf, Variable, initialise};
use crate::reader::{Reader, Result};
use crate::replay::{loop_comment, skip_comments};
use crate::{Design, Property};

/// A run that claims nothing has no header, as `btorsim` writes it.
pub fn write_witness(design: &Design, layout: &Layout, trace: &Trace, claims: &[String]) -> String {
    let mut text = match claims {
        [] => loop_comment(';', trace),
        _ => format!("sat\n{}\n", claims.join(" ")),
    };
    // Yosys replays by name, and often names a register only on the output that it drives.
    let mut names = FxHashMap::default();
    design.signals.slices().for_each(|it| _ = names.entry(it.bits).or_insert(it.name));
    let symbols = |variables: &[Variable], letter: char| -> Vec<_> {
        let symbol = |(position, it): (usize, &Variable)| {
            let other = || names.get(&it.lits(&design.circuit)).map(|&it| it.to_owned());
            it.symbol.clone().or_else(other).unwrap_or_else(|| format!("{letter}{position}"))
        };
        variables.iter().enumerate().map(symbol).collect()
    };
    let parts = [
        ('#', &layout.states, symbols(&layout.states, 'l')),
        ('@', &layout.inputs, symbols(&layout.inputs, 'i')),
    ];
    for (frame, inputs) in trace.inputs.iter().enumerate() {
        for (sign, variables, symbols) in &parts {
            let is_free = |it: &Variable| match it.first {
                _ if frame == 0 => !it.is_reset,
                first => matches!(first, Leaf::Input(_)),
            };
            if *sign == '@' || frame == 0 || variables.iter().any(is_free) {
                _ = writeln!(text, "{sign}{frame}");
            }
            for (position, variable) in variables.iter().enumerate().filter(|it| is_free(it.1)) {
                let (sort, symbol) = (variable.sort, &symbols[position]);
                let values = match variable.first {
                    Leaf::Input(first) => &inputs[first..],
                    Leaf::Latch(first) => &trace.start[first..],
                };
                for (index, element) in values[..sort.bits()].chunks(sort.width).enumerate() {
                    _ = write!(text, "{position} ");
                    text.extend(
                        sort.is_array().then(|| format!("[{index:0w$b}] ", w = sort.index)),
                    );
                    text.extend(element.iter().rev().map(|&it| if it { '1' } else { '0' }));
                    _ = writeln!(text, " {symbol}{sign}{frame}");
                }
            }
        }
    }
    text + ".\n"
}

/// What a witness leaves out is as its `init` says, or else 0.
pub fn read_witness<'a>(
    mut reader: Reader,
    design: &'a Design,
    layout: &Layout,
) -> Result<(Trace, Vec<&'a Property>)> {
    let (loop_start, circuit) = (skip_comments(&mut reader, b';'), &design.circuit);
    let mut claimed = Vec::new();
    if !matches!(reader.peek(), Some(b'#' | b'@' | b'.')) {
        if reader.word() != b"sat" {
            return Err(reader.expected("`sat`, with which a BTOR2 witness starts"));
        }
        skip_comments(&mut reader, b';');
        claimed = design.read_claims(&mut reader)?;
    }
    let start = circuit.latches.iter().map(|it| it.reset == Some(true)).collect();
    let (mut trace, mut given) =
        (Trace { start, inputs: Vec::new(), loop_start }, FxHashSet::default());
    skip_comments(&mut reader, b';');
    while reader.peek() != Some(b'.') {
        let (frame, mut inputs) = (trace.inputs.len(), vec![false; circuit.inputs.len()]);
        for (sign, variables) in [(b'#', &layout.states), (b'@', &layout.inputs)] {
            if sign == b'#' && reader.peek() != Some(sign) {
                continue;
            }
            let heading = format!("{}{frame}", char::from(sign));
            if reader.word() != heading.as_bytes() {
                return Err(reader.expected(&format!("`{heading}`, or a last line `.`")));
            }
            skip_comments(&mut reader, b';');
            while reader.peek().is_some_and(|it| it.is_ascii_digit()) {
                for (leaf, value) in assignment(&mut reader, variables)? {
                    // Later values of a latch follow from the rest.
                    if frame == 0 || matches!(leaf, Leaf::Input(_)) {
                        *leaf.of(&mut inputs, &mut trace.start) = value;
                        given.extend((frame == 0).then_some(leaf));
                    }
                }
                skip_comments(&mut reader, b';');
            }
        }
        if frame == 0 {
            let derived: Vec<_> =
                layout.derived.iter().filter(|it| !given.contains(&it.0)).copied().collect();
            let mut words = [&inputs, &trace.start]
                .map(|it| it.iter().map(|&it| it.into()).collect::<Vec<_>>());
            let [first_inputs, state] = &mut words;
            initialise(circuit, &derived, first_inputs, state);
            [inputs, trace.start] = words.map(|it| it.iter().map(|it| it & 1 == 1).collect());
        }
        trace.inputs.push(inputs);
    }
    Ok((trace, claimed))
}

/// Reads a line, and gives each bit that it sets. An index `[*]` stands for all.
fn assignment(reader: &mut Reader, variables: &[Variable]) -> Result<Vec<(Leaf, bool)>> {
    let position: usize = reader.number("a position")?;
    let &Variable { sort, first, .. } = variables.get(position).ok_or_else(|| {
        reader
            .error(format!("the design has only {} of this kind", variables.len()))
            .with_help("the witness may be for another design")
    })?;
    let binary = |reader: &Reader, digits: &[u8], width: usize| match digits.len() == width
        && digits.iter().all(|it| b"01x".contains(it))
    {
        true => Ok(digits.iter().rev().map(|&it| it == b'1').collect::<Vec<_>>()),
        false => Err(reader.expected(&format!("a binary number of width {width}"))),
    };
    let (mut word, mut bits) = (reader.word(), 0..sort.bits());
    if sort.is_array() {
        let parts = word.strip_prefix(b"[").and_then(|it| {
            let end = it.iter().position(|&it| it == b']')?;
            Some((&it[..end], &it[end + 1..]))
        });
        let (index, rest) = parts.ok_or_else(|| reader.expected("an index in brackets"))?;
        if index != b"*" {
            let digits = binary(reader, index, sort.index)?;
            let index = digits.iter().rfold(0, |index, &bit| 2 * index + usize::from(bit));
            bits = index * sort.width..(index + 1) * sort.width;
        }
        // `btorsim` puts no blank after the index.
        word = if rest.is_empty() { reader.word() } else { rest };
    }
    let value = binary(reader, word, sort.width)?;
    reader.line();
    Ok(bits.map(|bit| (first.after(bit), value[bit % sort.width])).collect())
}
