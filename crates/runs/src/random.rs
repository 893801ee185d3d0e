//! Random runs that respect the assumptions, as far as trying again and a short search find a way.

use everyrun_circuit::{Circuit, Lit, Simulator, Trace};
use fastrand::Rng;

use crate::podem;

/// How many batches of 64 choices are tried for one frame.
const ATTEMPTS: usize = 64;
/// How often a run goes back from a frame where none fits, without getting further than before. It
/// goes back by one frame at first, and later by more.
const RETREATS: usize = 32;

/// Why a random run is no longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its last frame is a bad state.
    Bad,
    /// No choice that was tried for the next frame met the assumptions.
    Stuck,
    /// No choice that was tried is a step from its last state.
    DeadEnd,
    /// The caller wanted no more.
    Stopped,
}

/// The inputs and the state of a frame.
type Choice = [Vec<bool>; 2];

struct Frame {
    state: Vec<bool>,
    inputs: Vec<bool>,
    next_state: Vec<bool>,
    is_bad: bool,
}

/// What random runs are made of.
pub struct Walk<'a> {
    /// What runs.
    pub circuit: &'a Circuit,
    /// A run ends where one of these holds.
    pub bad: Vec<Lit>,
    /// The same for the first frame only.
    pub bad_at_first: Vec<Lit>,
    /// What a step must meet besides, for the frame after it to meet the constraints.
    pub lookahead: &'a [Lit],
    /// Corrects a choice of inputs and latches for the first frame, where some follow from others.
    pub initialise: &'a dyn Fn(&mut [u64], &mut [u64]),
}

impl<'a> Walk<'a> {
    /// One that nothing ends.
    pub fn new(circuit: &'a Circuit) -> Self {
        Self {
            circuit,
            bad: Vec::new(),
            bad_at_first: Vec::new(),
            lookahead: &[],
            initialise: &|_, _| {},
        }
    }

    /// The run for this `seed`. `goes_on` is asked before each frame, with its number.
    pub fn run(&self, seed: u64, goes_on: impl Fn(usize) -> bool) -> (Trace, Ending) {
        let mut random = Rng::with_seed(seed);
        let (mut frames, mut longest) = (Vec::<Frame>::new(), 0);
        let (mut retreats, step) = (0, [&self.circuit.transition, self.lookahead].concat());
        let ending = loop {
            match frames.last() {
                Some(last) if last.is_bad => break Ending::Bad,
                _ if !goes_on(frames.len()) => break Ending::Stopped,
                last => match self.frame(last, &step, &mut random) {
                    Some(frame) => frames.push(frame),
                    None if !step.is_empty()
                        && let Some(frame) = self.frame(last, &[], &mut random) =>
                    {
                        break if frames.push_mut(frame).is_bad {
                            Ending::Bad
                        } else {
                            Ending::DeadEnd
                        };
                    }
                    None if retreats >= RETREATS => break Ending::Stuck,
                    None => {
                        retreats += 1;
                        frames.truncate(frames.len().saturating_sub(retreats.div_ceil(8)));
                    }
                },
            }
            if frames.len() > longest {
                (longest, retreats) = (frames.len(), 0);
            }
        };
        let start = frames.first().map(|it| it.state.clone());
        let start = start.unwrap_or_else(|| vec![false; self.circuit.latches.len()]);
        let inputs = frames.into_iter().map(|it| it.inputs).collect();
        (Trace { start, inputs, loop_start: None }, ending)
    }

    /// A frame to follow `last`, which meets the conditions of `step` too.
    fn frame(&self, last: Option<&Frame>, step: &[Lit], random: &mut Rng) -> Option<Frame> {
        let circuit = self.circuit;
        let fixed: Vec<_> = match last {
            Some(last) => last.next_state.iter().copied().map(Some).collect(),
            None => circuit.latches.iter().map(|it| it.reset).collect(),
        };
        let initial = circuit.initial.iter().filter(|_| last.is_none());
        let assumptions: Vec<_> =
            initial.chain(&circuit.constraints).chain(step).copied().collect();
        let guessed = self.climb(&fixed, &assumptions, last.is_none(), random);
        let [inputs, state] = guessed.or_else(|| self.search(&fixed, &assumptions, random))?;
        let mut simulator = Simulator::starting(circuit, &state);
        simulator.step(&inputs);
        let mut bad = self.bad_at_first.iter().filter(|_| last.is_none()).chain(&self.bad);
        let next_state = simulator.next_state().iter().map(|&it| it != 0).collect();
        Some(Frame { state, inputs, next_state, is_bad: bad.any(|&it| simulator.value(it)) })
    }

    fn search(
        &self,
        fixed: &[Option<bool>],
        assumptions: &[Lit],
        random: &mut Rng,
    ) -> Option<Choice> {
        let latches: Vec<_> = self.circuit.latches.iter().map(|it| it.lit).collect();
        let mut given = vec![None; self.circuit.aig.size()];
        latches.iter().zip(fixed).for_each(|(latch, &value)| given[latch.node()] = value);
        let values = podem::justify(&self.circuit.aig, given, assumptions, random)?;
        Some([&self.circuit.inputs, &latches].map(|leaves| {
            leaves.iter().map(|it| values[it.node()].unwrap_or_else(|| random.bool())).collect()
        }))
    }

    /// Climbs towards a frame that breaks no assumption: each batch varies the best choice of the one
    /// before.
    fn climb(
        &self,
        fixed: &[Option<bool>],
        assumptions: &[Lit],
        is_first: bool,
        random: &mut Rng,
    ) -> Option<Choice> {
        let circuit = self.circuit;
        let mut best =
            [vec![false; circuit.inputs.len()], fixed.iter().map(|&it| it == Some(true)).collect()];
        for attempt in 0..ATTEMPTS {
            // Each bit flips with a chance from one half down to one in 256. The last run keeps the
            // best choice, so that no batch is worse than the one before.
            let mut vary = |value: bool, is_free: bool| {
                let flips = (0..=attempt % 8).fold(u64::MAX >> 1, |it, _| it & random.u64(..));
                u64::from(value).wrapping_neg() ^ if is_free { flips } else { 0 }
            };
            let mut inputs: Vec<_> = best[0].iter().map(|&it| vary(it, true)).collect();
            let state = best[1].iter().zip(fixed).map(|(&it, fixed)| vary(it, fixed.is_none()));
            let mut state: Vec<_> = state.collect();
            if is_first {
                (self.initialise)(&mut inputs, &mut state);
            }
            let mut simulator = Simulator::new(circuit, state.clone());
            simulator.step_all(inputs.iter().copied());
            let holds = |lit, run: u32| simulator.word(lit) >> run & 1 == 1;
            let broken = |run| assumptions.iter().filter(|&&it| !holds(it, run)).count();
            let (broken, run) = (0..64).map(|run| (broken(run), run)).min()?;
            let pick = |words: &[u64]| words.iter().map(|it| it >> run & 1 == 1).collect();
            best = [pick(&inputs), pick(&state)];
            if broken == 0 {
                return Some(best);
            }
        }
        None
    }
}
