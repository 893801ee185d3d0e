//! A run in the user's names.

use everyrun_circuit::{Circuit, Trace};
use everyrun_core::{Action, Change, Step, Witness, WitnessKind};

use crate::signal::{Probe, Signal, frames};

/// Wider words are written in hexadecimal.
const WIDEST_DECIMAL: usize = 16;

fn number(bits: &[bool]) -> String {
    let value = |bits: &[bool]| bits.iter().rfold(0, |it, &bit| 2 * it + u32::from(bit));
    if bits.len() <= WIDEST_DECIMAL {
        return value(bits).to_string();
    }
    let digits = bits.chunks(4).rev().filter_map(|it| char::from_digit(value(it), 16));
    "0x".chars().chain(digits).collect()
}

impl Signal<'_> {
    fn label(&self) -> String {
        match self.range {
            None => self.name.to_owned(),
            Some((high, low)) if high == low => format!("{}[{low}]", self.name),
            Some((high, low)) => format!("{}[{high}:{low}]", self.name),
        }
    }

    fn text(&self, bits: &[bool]) -> String {
        self.spell.as_ref().map_or_else(|| number(bits), |spell| spell(bits))
    }
}

/// A step for each frame, with what changed among `signals`. How the run fails is left to the caller.
pub fn tell(circuit: &Circuit, trace: &Trace, signals: &[Signal]) -> Witness {
    let mut probes = vec![Probe::default(); signals.len()];
    let steps_omitted = trace.inputs.len().saturating_sub(Witness::MOST_STEPS);
    let mut steps = Vec::new();
    frames(circuit, trace, |frame, values| {
        if frame < steps_omitted {
            return;
        }
        let changes = signals.iter().zip(&mut probes).filter_map(|(signal, probe)| {
            let (from, to) = probe.update(&signal.bits, values)?;
            let (from, to) = (from.map(|it| signal.text(&it)), signal.text(to));
            Some(Change { name: signal.label(), from, to })
        });
        let (process, statement) = (String::new(), format!("frame {frame}"));
        steps.push(Step {
            action: Action { process, statement, place: None, values: Vec::new() },
            partner: None,
            changes: changes.collect(),
            messages: Vec::new(),
            output: String::new(),
        });
    });
    let loop_start = trace.loop_start.and_then(|frame| frame.checked_sub(steps_omitted));
    Witness { kind: WitnessKind::Frames, steps, steps_omitted, loop_start, ..Witness::default() }
}
