//! Infinite runs: liveness as safety (Biere, Artho and Schuppan, 2002), and checking a lasso.

use crate::{Circuit, Lit, Simulator, Trace};

/// A circuit that watches its own state for a repetition.
pub struct LassoDetector {
    /// The circuit, with more inputs and latches after its own.
    pub circuit: Circuit,
    /// Holds in the frame after a fair loop.
    pub closed: Lit,
    /// The input that is first true where the loop starts.
    start: usize,
}

impl Circuit {
    /// What a lasso for `justice` must show in its loop, and whether each latch matters to it.
    fn loop_conditions(&self, justice: &[Lit]) -> (Vec<Lit>, Vec<bool>) {
        let conditions = [justice, &self.fairness].concat();
        let cone =
            self.cone(conditions.iter().chain(&self.constraints).chain(&self.transition).copied());
        (conditions, self.latches.iter().map(|it| cone[it.lit.node()]).collect())
    }

    /// Adds what finds fair runs on which each of `justice` holds infinitely often.
    pub fn lasso_detector(&self, justice: &[Lit]) -> LassoDetector {
        let (conditions, matters) = self.loop_conditions(justice);
        let mut circuit = Self { fairness: Vec::new(), ..self.clone() };
        let (start, (index, was_in_loop)) = (circuit.input(), circuit.latch(Some(false)));
        let is_in_loop = circuit.aig.or(was_in_loop, start);
        circuit.latches[index].next = is_in_loop;
        let mut closed = vec![was_in_loop];
        for condition in conditions {
            let (index, seen) = circuit.latch(Some(false));
            let now = circuit.aig.and(is_in_loop, condition);
            circuit.latches[index].next = circuit.aig.or(seen, now);
            closed.push(seen);
        }
        // Before the loop, a copy follows its latch. With the same reset, that of a constant is one too.
        for (latch, _) in self.latches.iter().zip(matters).filter(|it| it.1) {
            let (index, copy) = circuit.latch(Some(latch.reset == Some(true)));
            circuit.latches[index].next = circuit.aig.ite(was_in_loop, copy, latch.lit);
            closed.push(!circuit.aig.xor(copy, latch.lit));
        }
        let closed = circuit.aig.all(closed);
        LassoDetector { circuit, closed, start: self.inputs.len() }
    }

    /// Whether `trace` is a fair run with each of `justice` in its loop. Latches that neither those nor the
    /// constraints depend on need not repeat.
    pub fn has_lasso(&self, trace: &Trace, justice: &[Lit]) -> bool {
        let (mut owed, matters) = self.loop_conditions(justice);
        let (mut first, mut last) = (Vec::new(), Vec::new());
        let played = trace.play(self, |frame, now| {
            let relevant = self.latches.iter().zip(&matters).filter(|it| *it.1).map(|it| it.0);
            if trace.loop_start == Some(frame) {
                first = relevant.clone().map(|it| now.value(it.lit)).collect();
            }
            if trace.loop_start.is_some_and(|start| start <= frame) {
                owed.retain(|&lit| !now.value(lit));
                last = relevant.map(|it| now.value(it.next)).collect();
            }
        });
        let has_loop = trace.loop_start.is_some_and(|start| start < trace.inputs.len());
        played.is_ok() && has_loop && owed.is_empty() && first == last
    }
}

impl LassoDetector {
    /// The lasso of `original` that a run to [`Self::closed`] stands for.
    pub fn lasso(&self, mut trace: Trace, original: &Circuit) -> Trace {
        trace.inputs.pop();
        trace.loop_start = trace.inputs.iter().position(|inputs| inputs[self.start]);
        trace.restricted_to(original)
    }
}

impl Trace {
    /// Forgets the inputs and latches that were added after those of `circuit`.
    pub fn restricted_to(mut self, circuit: &Circuit) -> Self {
        self.start.truncate(circuit.latches.len());
        self.inputs.iter_mut().for_each(|inputs| inputs.truncate(circuit.inputs.len()));
        self
    }

    /// Repeats its loop until every latch repeats. Fails, and changes nothing, if that would take more than
    /// `most` frames.
    pub fn close_loop(&mut self, circuit: &Circuit, most: usize) -> bool {
        let Some(start) = self.loop_start else { return true };
        let (stem, cycle) = self.inputs.split_at(start);
        let mut simulator = Simulator::starting(circuit, &self.start);
        stem.iter().for_each(|inputs| simulator.step(inputs));
        let mut seen = rustc_hash::FxHashMap::default();
        for turns in 0..=(most.saturating_sub(start) / cycle.len()).max(1) {
            let state: Vec<_> = simulator.next_state().iter().map(|word| word & 1 == 1).collect();
            if let Some(earlier) = seen.insert(state, turns) {
                self.loop_start = Some(start + earlier * cycle.len());
                self.inputs = stem
                    .iter()
                    .chain(cycle.iter().cycle().take(turns * cycle.len()))
                    .cloned()
                    .collect();
                return true;
            }
            cycle.iter().for_each(|inputs| simulator.step(inputs));
        }
        false
    }
}
