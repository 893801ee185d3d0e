//! The frames: sets of states, each of which holds all that so many steps can reach.

use std::rc::Rc;

use everyrun_circuit::Lit;

use crate::cdcl::Solver;
use crate::race::Problem;

/// The states in which some latches have given values. A lemma is a cube that is ruled out.
#[derive(Clone)]
pub struct Cube {
    /// In ascending order.
    pub lits: Rc<[Lit]>,
    /// A Bloom filter of those.
    signature: u64,
}

impl Cube {
    pub fn new(mut lits: Vec<Lit>) -> Self {
        lits.sort_unstable();
        let bit = |lit: &Lit| 1 << ((lit.code() as u32).wrapping_mul(0x9E37_79B1) >> 26);
        Self { signature: lits.iter().fold(0, |all, lit| all | bit(lit)), lits: lits.into() }
    }

    pub fn excluded_by(clause: &[Lit]) -> Self {
        Self::new(clause.iter().map(|&lit| !lit).collect())
    }

    /// Whether it has every state of `other`.
    #[inline]
    pub fn covers(&self, other: &Self) -> bool {
        let mut rest = other.lits.iter();
        self.signature & !other.signature == 0
            && self.lits.iter().all(|lit| rest.find(|&it| it >= lit) == Some(lit))
    }

    pub fn clause(&self) -> impl Iterator<Item = Lit> {
        self.lits.iter().map(|&lit| !lit)
    }
}

#[derive(Default)]
struct Frame {
    /// Those that are not known to hold in the next frame.
    lemmas: Vec<Cube>,
    /// It has the lemmas of this frame and all later ones. It is made when it is needed.
    solver: Option<Solver>,
    /// How many clauses of the solver have since been subsumed.
    stale: usize,
}

/// Frame 0 is the initial states. After the top one comes one more, for lemmas that hold for ever.
pub struct Frames<'a> {
    problem: &'a Problem,
    frames: Vec<Frame>,
    /// The first frame that has got a lemma since it was last pushed from.
    pub changed: usize,
}

impl<'a> Frames<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, frames: vec![Frame::default(), Frame::default()], changed: 1 }
    }

    pub fn top(&self) -> usize {
        self.frames.len() - 2
    }

    pub fn forever(&self) -> usize {
        self.frames.len() - 1
    }

    pub fn extend(&mut self) {
        self.frames.insert(self.forever(), Frame::default());
    }

    pub fn lemmas(&self, level: usize) -> &[Cube] {
        &self.frames[level].lemmas
    }

    /// All that hold at `level`.
    fn lemmas_from(&self, level: usize) -> impl Iterator<Item = &Cube> {
        self.frames[level..].iter().flat_map(|it| &it.lemmas)
    }

    pub fn clauses_from(&self, level: usize) -> Vec<Vec<Lit>> {
        self.lemmas_from(level).map(|it| it.clause().collect()).collect()
    }

    #[inline]
    pub fn solver(&mut self, level: usize) -> &mut Solver {
        if self.frames[level].solver.is_none() {
            self.build(level);
        }
        self.frames[level].solver.as_mut().expect("it has been built")
    }

    fn build(&mut self, level: usize) {
        let (circuit, netlist, mut solver) =
            (&self.problem.circuit, self.problem.netlist(), Solver::new());
        if level == 0 {
            let resets = circuit.latches.iter().filter_map(|it| Some(it.lit ^ !it.reset?));
            resets.for_each(|lit| solver.add(netlist, [lit]));
        } else {
            self.lemmas_from(level).for_each(|lemma| solver.add(netlist, lemma.clause()));
        }
        circuit.constraints.iter().for_each(|&lit| solver.require(netlist, &[lit]));
        (self.frames[level].solver, self.frames[level].stale) = (Some(solver), 0);
    }

    /// The last level, from `level` on, with a lemma that rules out all of `cube`.
    pub fn excludes(&self, level: usize, cube: &Cube) -> Option<usize> {
        (level..self.frames.len())
            .rev()
            .find(|&it| self.lemmas(it).iter().any(|lemma| lemma.covers(cube)))
    }

    /// Adds a lemma to the frames up to `level`, in place of those that it subsumes.
    pub fn add(&mut self, level: usize, lemma: Cube) {
        let (mut subsumed, mut live) =
            (0, self.frames[level + 1..].iter().map(|it| it.lemmas.len()).sum::<usize>());
        for (index, frame) in self.frames[..=level].iter_mut().enumerate().skip(1).rev() {
            let (before, mut is_known) = (frame.lemmas.len(), false);
            frame.lemmas.retain(|it| {
                let is_subsumed = lemma.covers(it);
                is_known |= is_subsumed && it.lits.len() == lemma.lits.len();
                !is_subsumed
            });
            // Then the earlier frames have had it already.
            if is_known {
                break;
            }
            self.changed = self.changed.min(index);
            subsumed += before - frame.lemmas.len();
            live += frame.lemmas.len();
            frame.stale += subsumed;
            frame.solver.take_if(|_| frame.stale > live + 100);
            frame.solver.iter_mut().for_each(|it| it.add(self.problem.netlist(), lemma.clause()));
        }
        self.frames[level].lemmas.push(lemma);
    }
}
