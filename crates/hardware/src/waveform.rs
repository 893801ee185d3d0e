//! A run as a value change dump (IEEE 1364), for a waveform viewer.

use std::io;

use everyrun_circuit::Trace;
use vcd::{IdCode, ReferenceIndex, TimescaleUnit, VarType, Writer};

use crate::tell::Probe;
use crate::{Design, Goal};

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

impl Design {
    /// A waveform of `trace`. The scope `top` has the signals, and `everyrun` has the number of the
    /// frame, the bad states, and whether the loop has begun.
    pub fn vcd(&self, trace: &Trace) -> Vec<u8> {
        let mut dump = Writer::new(Vec::new());
        self.dump(&mut dump, trace).expect("a vector takes any bytes");
        std::mem::take(dump.writer())
    }

    fn dump(&self, dump: &mut Dump, trace: &Trace) -> io::Result<()> {
        dump.timescale(1, TimescaleUnit::NS)?;
        let mut probes = self.declare_signals(dump)?;
        dump.add_module("everyrun")?;
        let counter = dump.add_var(VarType::Integer, 32, "frame", None)?;
        let marker = trace.loop_start.map(|_| dump.add_wire(1, "loop")).transpose()?;
        for property in &self.properties {
            if let Goal::Bad(bad) = property.goal {
                probes.push((dump.add_wire(1, &property.name)?, Probe::new(vec![bad])));
            }
        }
        dump.upscope()?;
        dump.enddefinitions()?;

        let mut result = Ok(());
        self.frames(trace, |frame, values| {
            let mut write = || {
                dump.timestamp(frame as u64 * FRAME_NANOSECONDS)?;
                change(
                    dump,
                    counter,
                    &std::array::from_fn::<_, 32, _>(|bit| frame >> bit & 1 == 1),
                )?;
                let begins = trace.loop_start == Some(frame);
                if let Some(marker) = marker.filter(|_| frame == 0 || begins) {
                    dump.change_scalar(marker, begins)?;
                }
                probes.iter_mut().try_for_each(|(code, probe)| match probe.update(values) {
                    Some(_) => change(dump, *code, &probe.value),
                    None => Ok(()),
                })
            };
            result = std::mem::replace(&mut result, Ok(())).and_then(|()| write());
        });
        // Without a time after it, a viewer gives the last frame no width.
        result.and_then(|()| dump.timestamp(trace.inputs.len() as u64 * FRAME_NANOSECONDS))
    }

    /// Declares each signal in the scopes that the dots in its name give.
    fn declare_signals(&self, dump: &mut Dump) -> io::Result<Vec<(IdCode, Probe)>> {
        let paths = self.signals.slices().map(|slice| {
            let mut scopes: Vec<_> = ["top"].into_iter().chain(slice.name.split('.')).collect();
            let name = scopes.pop().unwrap_or_default();
            (scopes, name, slice)
        });
        let mut paths: Vec<_> = paths.collect();
        paths.sort_by(|a, b| a.0.cmp(&b.0));
        let (mut open, mut probes) = (Vec::new(), Vec::new());
        for (scopes, name, slice) in paths {
            let shared = open.iter().zip(&scopes).take_while(|(a, b)| a == b).count();
            (shared..open.len()).try_for_each(|_| dump.upscope())?;
            scopes[shared..].iter().try_for_each(|it| dump.add_module(&identifier(it)))?;
            open = scopes;
            let width = slice.bits.len() as u32;
            let range = slice.range.or((width > 1).then_some((width as i32 - 1, 0)));
            let index = range.map(|(high, low)| match high == low {
                true => ReferenceIndex::BitSelect(low),
                false => ReferenceIndex::Range(high, low),
            });
            let code = dump.add_var(VarType::Wire, width, &identifier(name), index)?;
            probes.push((code, Probe::new(slice.bits)));
        }
        open.iter().try_for_each(|_| dump.upscope())?;
        Ok(probes)
    }
}
