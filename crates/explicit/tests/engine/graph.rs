use everyrun_core::{Budget, Fault, FaultKind, Model, StateList, Successors};

/// A graph given by its lists of edges. It starts at node 0.
pub struct Graph {
    pub edges: Vec<Vec<usize>>,
    pub faults: Vec<Option<Fault>>,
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
                (0..random.usize(usize::from(node < 9)..5)).map(|_| random.usize(..size)).collect()
            })
            .collect();
        let fault = |_| {
            let fault = Fault { kind: FaultKind::ALL[random.usize(..2)], site: random.u32(..3) };
            (random.usize(..size) < 4).then_some(fault)
        };
        Self { edges, faults: (0..size).map(fault).collect() }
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

    pub fn has_path(&self, nodes: &[usize]) -> bool {
        nodes[0] == 0 && nodes.windows(2).all(|edge| self.edges[edge[0]].contains(&edge[1]))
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
        out.faults.extend(self.faults[node]);
    }
}
