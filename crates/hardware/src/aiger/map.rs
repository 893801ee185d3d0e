//! The maps that Yosys's `write_aiger` writes beside a file. They carry no checksum, so a map of
//! another design is caught only where it contradicts this one.

use everyrun_circuit::Circuit;
use everyrun_core::Diagnostic;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::Layout;
use super::names::{self, Binding};
use crate::Property;
use crate::reader::{Reader, Result};
use crate::signals::Signals;

const REMEDY: &str = "write the map and the AIGER file with one `write_aiger` command";

/// Reads the lines `KIND POSITION BIT NAME` of `-map` or `-vmap`.
pub fn read_map(mut reader: Reader, circuit: &mut Circuit, layout: &Layout) -> Result<Signals> {
    let misfit = |reader: &Reader, mark, why: &str| {
        reader.error_at(mark, format!("the map does not fit the design: {why}")).with_help(REMEDY)
    };
    // `-miter` writes the outputs as bad states.
    let outputs = if layout.outputs.is_empty() { &layout.bad } else { &layout.outputs };
    let has_first_frame = names::has_started(circuit).is_some();
    let (mut lines, mut named_outputs) = (Vec::new(), FxHashSet::default());
    while reader.has_more() {
        let kind = String::from_utf8_lossy(reader.word());
        if !["input", "init", "output", "latch", "invlatch", "ninitff", "wire"].contains(&&*kind) {
            return Err(reader.expected("a line of a Yosys map, such as `input 0 0 reset`"));
        }
        let position: u32 = reader.number("a position")?;
        let (mark, index) = (reader.mark(), position as usize);
        let latch = circuit.latches.get(index);
        let zeroed = latch.filter(|it| it.reset == Some(false));
        let lit = match &*kind {
            "input" => circuit.inputs.get(index).copied(),
            "init" => circuit.inputs.get(index).copied().filter(|_| has_first_frame),
            "output" => outputs.get(index).copied().inspect(|_| _ = named_outputs.insert(index)),
            "latch" => latch.map(|it| it.lit),
            "invlatch" => zeroed.map(|it| !it.lit),
            "ninitff" => zeroed.filter(|it| it.next.constant() == Some(true)).map(|it| it.lit),
            _ => layout.variables.lit(position),
        };
        let lit = lit.ok_or_else(|| misfit(&reader, mark, &format!("it has no such `{kind}`")))?;
        if kind == "ninitff" {
            reader.end_line()?;
            continue;
        }
        let (bit, name) = (reader.number("the index of a bit")?, reader.line());
        match name.chars().next() {
            None => return Err(reader.expected("a name")),
            // Yosys made this name up.
            Some('$') => {}
            Some(_) => lines.push((mark, name, bit, lit, kind == "init")),
        }
    }
    let mut ports = layout.outputs.iter().enumerate().filter(|it| it.1.constant().is_none());
    if let Some((index, _)) = ports.find(|it| !named_outputs.contains(&it.0)) {
        return Err(misfit(&reader, 0, &format!("it does not name output {index}")));
    } else if lines.is_empty() {
        return Err(misfit(&reader, 0, "it names nothing"));
    }
    let bindings = lines.iter().map(|&(_, ref name, bit, lit, is_initial)| Binding {
        name: name.trim_start_matches('\\'),
        index: Some(bit),
        lit,
        is_initial,
    });
    match names::signals(circuit, &layout.outputs, &bindings.collect::<Vec<_>>()) {
        (mut signals, None) => {
            signals.may_be_cut = true;
            Ok(signals)
        }
        (_, Some(line)) => {
            Err(misfit(&reader, lines[line].0, "it gives this name to another bit too"))
        }
    }
}

/// What is needed of a `-ywmap`, which names no latch.
#[derive(Deserialize)]
struct WitnessMap {
    input_count: usize,
    latch_count: usize,
    /// The path of each, in the order of the bad states.
    asserts: Vec<Vec<String>>,
}

/// Gives the bad states the labels, or else the source lines, that a `-ywmap` has for them.
pub fn name_assertions(
    file: &str,
    json: &str,
    circuit: &Circuit,
    properties: &mut [Property],
) -> Result<()> {
    let map: WitnessMap = serde_json::from_str(json)
        .map_err(|error| Diagnostic::new(format!("{file} is no map of `write_aiger`: {error}")))?;
    let is_bad = |it: &&mut Property| it.name.starts_with('b');
    let bad: Vec<_> = properties.iter_mut().filter(is_bad).collect();
    // `-B` adds a bad state where there is no assertion.
    let counts = (circuit.inputs.len(), circuit.latches.len(), bad.len().max(1));
    if (map.input_count, map.latch_count, map.asserts.len().max(1)) != counts {
        let message = format!("{file} does not fit the design: it counts other parts");
        return Err(Diagnostic::new(message).with_help(REMEDY));
    }
    for (property, path) in bad.into_iter().zip(&map.asserts) {
        // With no label, an assertion is called like `$assert$fifo.sv:10$21`.
        let parts = path.iter().map(|part| match part.strip_prefix('\\') {
            Some(label) => label,
            None => part.rsplit('$').find(|it| it.contains(':')).unwrap_or(part),
        });
        property.alias = Some(parts.collect::<Vec<_>>().join("."));
    }
    Ok(())
}
