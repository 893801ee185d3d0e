//! A run in the design's own names.

use everyrun_circuit::{Lit, Simulator, Trace};
use everyrun_core::{Action, Change, Step, Witness, WitnessKind};
use rustc_hash::FxHashSet;

use crate::Design;
use crate::signals::Slice;

/// Wider words are written in hexadecimal.
const WIDEST_DECIMAL: usize = 16;

/// Follows a word from frame to frame.
pub struct Probe {
    bits: Vec<Lit>,
    /// Low bit first. Empty before the first frame.
    pub value: Vec<bool>,
}

impl Probe {
    pub fn new(bits: Vec<Lit>) -> Self {
        Self { bits, value: Vec::new() }
    }

    /// Takes the value in this frame. Gives the one before, if it differs.
    pub fn update(&mut self, frame: &Simulator) -> Option<Vec<bool>> {
        let now = self.bits.iter().map(|&bit| frame.value(bit));
        let differs = !now.clone().eq(self.value.iter().copied());
        differs.then(|| std::mem::replace(&mut self.value, now.collect()))
    }
}

fn number(bits: &[bool]) -> String {
    let value = |bits: &[bool]| bits.iter().rfold(0, |it, &bit| 2 * it + u32::from(bit));
    if bits.len() <= WIDEST_DECIMAL {
        return value(bits).to_string();
    }
    let digits = bits.chunks(4).rev().filter_map(|it| char::from_digit(value(it), 16));
    "0x".chars().chain(digits).collect()
}

impl Design {
    /// A step for each frame, with what changed among the signals that `roots` depend on. How the run
    /// fails is left to the caller.
    pub fn tell(&self, trace: &Trace, roots: &[Lit]) -> Witness {
        let matters = self.circuit.cone(roots.iter().copied());
        self.tell_of(trace, |it| it.bits.iter().any(|bit| bit.node() > 0 && matters[bit.node()]))
    }

    /// The same with all signals.
    pub fn tell_all(&self, trace: &Trace) -> Witness {
        self.tell_of(trace, |_| true)
    }

    fn tell_of(&self, trace: &Trace, is_wanted: impl Fn(&Slice) -> bool) -> Witness {
        // A wire has a name in each module that it passes through. The outermost is enough.
        let mut slices: Vec<_> = self.signals.slices().filter(is_wanted).collect();
        slices.sort_by_key(|it| it.name.matches('.').count());
        let mut seen = FxHashSet::default();
        slices.retain(|it| seen.insert(it.bits.clone()));
        let mut probes: Vec<_> =
            slices.into_iter().map(|it| (it.label(), Probe::new(it.bits))).collect();

        let steps_omitted = trace.inputs.len().saturating_sub(Witness::MOST_STEPS);
        let mut steps = Vec::new();
        self.frames(trace, |frame, values| {
            if frame < steps_omitted {
                return;
            }
            let changes = probes.iter_mut().filter_map(|(name, probe)| {
                let from = Some(probe.update(values)?).filter(|it| !it.is_empty());
                let (from, to) = (from.as_deref().map(number), number(&probe.value));
                Some(Change { name: name.clone(), from, to })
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
        Witness {
            kind: WitnessKind::Frames,
            steps,
            steps_omitted,
            loop_start,
            ..Witness::default()
        }
    }
}
