//! A run as a value change dump (IEEE 1364), for a waveform viewer.

use std::io;

use everyrun_circuit::{Circuit, Lit, Trace};
use vcd::{IdCode, ReferenceIndex, TimescaleUnit, VarType, Writer};

use crate::signal::{Probe, Signal, frames};

const FRAME_NANOSECONDS: u64 = 10;

type Dump = Writer<Vec<u8>>;

/// A name ends at a blank, and a `$` starts a keyword.
fn identifier(name: &str) -> String {
    let name = name.replace(|it: char| !it.is_ascii_graphic(), "_");
    if name.is_empty() || name.starts_with('$') { format!("\\{name}") } else { name }
}

fn change(dump: &mut Dump, code: IdCode, bits: &[bool]) -> io::Result<()> {
    match *bits {
        [bit] => dump.change_scalar(code, bit),
        _ => dump.change_vector(code, bits.iter().rev().map(|&bit| bit.into())),
    }
}

/// A waveform of `trace`. The scope `top` has the `signals`, and `everyrun` has the number of the frame,
/// whether the loop has begun, and the `flags`.
pub fn vcd(
    circuit: &Circuit,
    trace: &Trace,
    signals: Vec<Signal>,
    flags: &[(&str, Lit)],
) -> Vec<u8> {
    let mut dump = Writer::new(Vec::new());
    write(&mut dump, circuit, trace, signals, flags).expect("a vector takes any bytes");
    std::mem::take(dump.writer())
}

fn write(
    dump: &mut Dump,
    circuit: &Circuit,
    trace: &Trace,
    signals: Vec<Signal>,
    flags: &[(&str, Lit)],
) -> io::Result<()> {
    dump.timescale(1, TimescaleUnit::NS)?;
    let mut signals = declare(dump, signals)?;
    dump.add_module("everyrun")?;
    let counter = dump.add_var(VarType::Integer, 32, "frame", None)?;
    let marker = trace.loop_start.map(|_| dump.add_wire(1, "loop")).transpose()?;
    for &(name, lit) in flags {
        let signal = Signal { name, range: None, bits: vec![lit], spell: None };
        signals.push((dump.add_wire(1, &identifier(name))?, signal));
    }
    dump.upscope()?;
    dump.enddefinitions()?;

    let (mut probes, mut result) = (vec![Probe::default(); signals.len()], Ok(()));
    frames(circuit, trace, |frame, values| {
        let mut write = || {
            dump.timestamp(frame as u64 * FRAME_NANOSECONDS)?;
            change(dump, counter, &std::array::from_fn::<_, 32, _>(|bit| frame >> bit & 1 == 1))?;
            let begins = trace.loop_start == Some(frame);
            if let Some(marker) = marker.filter(|_| frame == 0 || begins) {
                dump.change_scalar(marker, begins)?;
            }
            signals.iter().zip(&mut probes).try_for_each(|((code, signal), probe)| {
                match (probe.update(&signal.bits, values), &signal.spell) {
                    (Some((_, bits)), Some(spell)) => {
                        dump.change_string(*code, &identifier(&spell(bits)))
                    }
                    (Some((_, bits)), None) => change(dump, *code, bits),
                    (None, _) => Ok(()),
                }
            })
        };
        result = std::mem::replace(&mut result, Ok(())).and_then(|()| write());
    });
    // Without a time after it, a viewer gives the last frame no width.
    result.and_then(|()| dump.timestamp(trace.inputs.len() as u64 * FRAME_NANOSECONDS))
}

/// Declares each signal in the scopes that the dots in its name give.
fn declare<'a>(dump: &mut Dump, signals: Vec<Signal<'a>>) -> io::Result<Vec<(IdCode, Signal<'a>)>> {
    let paths = signals.into_iter().map(|signal| {
        let mut scopes: Vec<_> = ["top"].into_iter().chain(signal.name.split('.')).collect();
        let name = scopes.pop().unwrap_or_default();
        (scopes, name, signal)
    });
    let mut paths: Vec<_> = paths.collect();
    paths.sort_by(|a, b| a.0.cmp(&b.0));
    let (mut open, mut declared) = (Vec::new(), Vec::new());
    for (scopes, name, signal) in paths {
        let shared = open.iter().zip(&scopes).take_while(|(a, b)| a == b).count();
        (shared..open.len()).try_for_each(|_| dump.upscope())?;
        scopes[shared..].iter().try_for_each(|it| dump.add_module(&identifier(it)))?;
        open = scopes;
        // Text is an extension of the format, which GTKWave and Surfer show.
        let (kind, width) = match signal.spell {
            Some(_) => (VarType::String, 1),
            None => (VarType::Wire, signal.bits.len() as u32),
        };
        let range = signal.range.or((width > 1).then_some((width as i32 - 1, 0)));
        let index = range.map(|(high, low)| match high == low {
            true => ReferenceIndex::BitSelect(low),
            false => ReferenceIndex::Range(high, low),
        });
        let code = dump.add_var(kind, width, &identifier(name), index)?;
        declared.push((code, signal));
    }
    open.iter().try_for_each(|_| dump.upscope())?;
    Ok(declared)
}
