//! Every frame of a small circuit, one by one.

use everyrun_circuit::{Circuit, Lit, Simulator};

/// A state with inputs that meet the constraints.
pub(crate) struct Frame {
    pub state: usize,
    pub next: usize,
    pub is_initial: bool,
    pub goes_on: bool,
    /// By node.
    values: Vec<bool>,
}

/// The naive answers.
pub struct Graph {
    pub(crate) states: usize,
    pub(crate) frames: Vec<Frame>,
    fairness: Vec<Lit>,
}

impl Frame {
    pub fn has(&self, lit: Lit) -> bool {
        self.values[lit.node()] != lit.is_negated()
    }
}

impl Graph {
    /// Takes time exponential in the inputs and latches.
    pub fn new(circuit: &Circuit) -> Self {
        let bits = |number: usize, width: usize| {
            (0..width).map(|it| number >> it & 1 == 1).collect::<Vec<_>>()
        };
        let (states, mut frames) = (1 << circuit.latches.len(), Vec::new());
        for (state, inputs) in (0..states)
            .flat_map(|it| (0..1 << circuit.inputs.len()).map(move |inputs| (it, inputs)))
        {
            let mut now = Simulator::starting(circuit, &bits(state, circuit.latches.len()));
            now.step(&bits(inputs, circuit.inputs.len()));
            let is_reset = circuit.latches.iter().all(|it| it.reset != Some(!now.value(it.lit)));
            frames.extend(circuit.constraints.iter().all(|&it| now.value(it)).then(|| {
                Frame {
                    state,
                    next: circuit
                        .latches
                        .iter()
                        .rev()
                        .fold(0, |all, it| all << 1 | usize::from(now.value(it.next))),
                    goes_on: circuit.transition.iter().all(|&it| now.value(it)),
                    is_initial: is_reset && circuit.initial.iter().all(|&it| now.value(it)),
                    values: (0..circuit.aig.size()).map(|node| now.value(Lit::of(node))).collect(),
                }
            }));
        }
        Self { states, frames, fairness: circuit.fairness.clone() }
    }

    /// The frames that runs can have at each place, in turn.
    fn layers(&self) -> impl Iterator<Item = Vec<&Frame>> {
        let first = self.frames.iter().filter(|it| it.is_initial).collect();
        std::iter::successors(Some(first), |layer: &Vec<&Frame>| {
            let next = self.set(layer.iter().filter(|it| it.goes_on).map(|it| it.next));
            Some(self.frames.iter().filter(|it| next[it.state]).collect())
        })
    }

    pub(crate) fn set(&self, states: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut set = vec![false; self.states];
        states.for_each(|it| set[it] = true);
        set
    }

    /// Those layers, as long as they bring new frames.
    fn fresh_layers(&self) -> impl Iterator<Item = Vec<&Frame>> {
        let mut seen = std::collections::HashSet::new();
        self.layers().take_while(move |layer| {
            layer.iter().filter(|&&it| seen.insert(std::ptr::from_ref(it))).count() > 0
        })
    }

    /// The number of frames of a shortest run that ends with `bad`.
    pub fn distance(&self, bad: Lit) -> Option<usize> {
        self.fresh_layers().position(|layer| layer.iter().any(|it| it.has(bad))).map(|it| it + 1)
    }

    /// Whether some run has so many frames.
    pub fn has_frames(&self, frames: usize) -> bool {
        self.layers().take(frames).all(|layer| !layer.is_empty())
    }

    /// The number of reachable states, and the greatest distance of one.
    pub fn count(&self) -> (usize, usize) {
        let (mut seen, mut depth) = (std::collections::HashSet::new(), 0);
        for (distance, layer) in self.fresh_layers().enumerate() {
            if layer.iter().filter(|it| seen.insert(it.state)).count() > 0 {
                depth = distance;
            }
        }
        (seen.len(), depth)
    }

    /// Whether each of `justice` holds infinitely often on some fair run.
    pub fn has_fair_run(&self, justice: &[Lit]) -> bool {
        let fair = self.forever(vec![true; self.states], justice);
        self.frames.iter().any(|it| it.is_initial && it.goes_on && fair[it.next])
    }

    /// The states with such a run within `fair`, by Emerson and Lei's fixpoint.
    pub(crate) fn forever(&self, mut fair: Vec<bool>, justice: &[Lit]) -> Vec<bool> {
        let mut before = Vec::new();
        while fair != before {
            before = fair.clone();
            for &goal in justice.iter().chain(&self.fairness).chain(&[Lit::TRUE]) {
                let (mut reaches, mut known) = (vec![false; self.states], Vec::new());
                while reaches != known {
                    known = reaches;
                    let leads = |it: &&Frame| {
                        it.goes_on
                            && fair[it.state]
                            && (known[it.next] || it.has(goal) && fair[it.next])
                    };
                    reaches = self.set(self.frames.iter().filter(leads).map(|it| it.state));
                }
                fair = reaches;
            }
        }
        fair
    }
}
