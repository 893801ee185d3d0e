use everyrun_core::{Budget, Fault, FaultKind, Label, Model, StateList, Successors};

/// A graph given by its lists of edges. It starts at node 0.
pub struct Graph {
    pub edges: Vec<Vec<usize>>,
    pub faults: Vec<Option<Fault>>,
    /// Whether edges say who moves.
    pub labelled: bool,
}

/// States differ in length and in many bits, to exercise the store.
fn state(node: usize) -> Vec<u64> {
    let words = 2 + node % 3;
    let mut state = vec![(node as u64).pow(2) % 1021; words];
    (state[0], state[1]) = (words as u64, node as u64);
    state
}

pub fn nodes(path: &StateList) -> Vec<usize> {
    path.iter().map(|state| state[1] as usize).collect()
}

impl Graph {
    pub fn random(random: &mut fastrand::Rng, size: usize) -> Self {
        let edges = (0..size)
            .map(|node| {
                (0..random.usize(usize::from(node < size / 8)..5))
                    .map(|_| random.usize(..size))
                    .collect()
            })
            .collect();
        let fault = |_| {
            let fault = Fault { kind: FaultKind::SAFETY[random.usize(..2)], site: random.u32(..3) };
            (random.usize(..size) < 4).then_some(fault)
        };
        Self { edges, faults: (0..size).map(fault).collect(), labelled: false }
    }

    /// The distance of each node that can be reached.
    pub fn distances(&self) -> Vec<Option<usize>> {
        let mut distances = vec![None; self.edges.len()];
        let mut queue = std::collections::VecDeque::from([(0, 0)]);
        while let Some((node, distance)) = queue.pop_front() {
            if distances[node].is_none() {
                distances[node] = Some(distance);
                queue.extend(self.edges[node].iter().map(|&next| (next, distance + 1)));
            }
        }
        distances
    }

    /// Three atoms, mixed from the number of the node.
    pub fn letter_of(&self, node: usize) -> u64 {
        fastrand::Rng::with_seed((node * 31 + self.edges.len()) as u64).u64(..8)
    }

    /// The label of an edge, by its place in its list. There are three processes.
    pub fn label(&self, node: usize, index: usize) -> Label {
        let mut random =
            fastrand::Rng::with_seed((node * 7 + index + self.edges[node][index]) as u64);
        let (actor, partner) = (random.u8(..3), random.u8(..12));
        if self.labelled {
            Label { actor, partner: if partner < 3 { partner } else { Label::NOBODY }, class: 0 }
        } else {
            Label::IDLE
        }
    }

    /// The edges of a node, with the idle one of a dead end.
    pub fn steps(&self, node: usize) -> Vec<(usize, Label)> {
        let edges =
            self.edges[node].iter().enumerate().map(|(index, &to)| (to, self.label(node, index)));
        edges.chain(self.edges[node].is_empty().then_some((node, Label::IDLE))).collect()
    }

    pub fn has_path(&self, nodes: &[usize]) -> bool {
        nodes[0] == 0
            && nodes.windows(2).all(|edge| self.steps(edge[0]).iter().any(|it| it.0 == edge[1]))
    }
}

impl Model for Graph {
    type Scratch = ();

    fn scratch(&self, _: &Budget) {}

    fn initial(&self, (): &mut (), out: &mut Successors) {
        out.states.push(&state(0));
    }

    fn expand(&self, from: &[u64], (): &mut (), out: &mut Successors) {
        let node = from[1] as usize;
        assert_eq!(from, state(node));
        self.edges[node].iter().for_each(|&next| out.states.push(&state(next)));
        out.labels.extend(
            (0..self.edges[node].len())
                .filter(|_| self.labelled)
                .map(|index| self.label(node, index)),
        );
        out.faults.extend(self.faults[node]);
    }

    fn letter(&self, state: &[u64], (): &mut ()) -> Result<u64, Fault> {
        Ok(self.letter_of(state[1] as usize))
    }
}
