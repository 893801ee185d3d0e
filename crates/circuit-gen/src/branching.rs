//! CTL and the μ-calculus, state by state.

use everyrun_circuit::Lit;
use everyrun_logic::{Binary, Bound, Fixpoint, Formula, Kind, Paths, Unary};

use crate::Graph;

type Set = Vec<bool>;

struct Judge<'a> {
    graph: &'a Graph,
    fair: Set,
    scope: Vec<(String, Set)>,
}

fn not(a: &Set) -> Set {
    a.iter().map(|it| !it).collect()
}

fn and(a: &Set, b: &Set) -> Set {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

fn or(a: &Set, b: &Set) -> Set {
    not(&and(&not(a), &not(b)))
}

fn fixpoint(mut set: Set, mut step: impl FnMut(&Set) -> Set) -> Set {
    loop {
        let next = step(&set);
        if next == set {
            return set;
        }
        set = next;
    }
}

impl Graph {
    /// Whether `formula` holds in each initial state that has a fair run.
    pub fn satisfies(&self, formula: &Formula<Lit>) -> bool {
        let mut judge = Judge {
            graph: self,
            fair: self.forever(vec![true; self.states], &[]),
            scope: Vec::new(),
        };
        let holds = judge.states(formula);
        self.frames.iter().all(|it| !it.is_initial || !judge.fair[it.state] || holds[it.state])
    }
}

impl Judge<'_> {
    fn next(&self, paths: Paths, set: &Set) -> Set {
        let is_all = paths == Paths::All;
        let steps = self
            .graph
            .frames
            .iter()
            .filter(|it| it.goes_on && self.fair[it.next] && set[it.next] != is_all);
        let some = self.graph.set(steps.map(|it| it.state));
        if is_all { not(&some) } else { some }
    }

    fn until(&self, paths: Paths, a: &Set, b: &Set, bound: Option<Bound>) -> Set {
        match bound {
            Some(Bound { low: 0, high: Some(0), .. }) => b.clone(),
            Some(bound) if bound.low > 0 || bound.high.is_some() => {
                let later = Bound {
                    low: bound.low.saturating_sub(1),
                    high: bound.high.map(|it| it - 1),
                    ..bound
                };
                let waits = and(a, &self.next(paths, &self.until(paths, a, b, Some(later))));
                if bound.low == 0 { or(b, &waits) } else { waits }
            }
            _ if paths == Paths::Some => {
                fixpoint(b.clone(), |it| or(it, &and(a, &self.next(paths, it))))
            }
            _ => not(&or(
                &self.until(Paths::Some, &not(b), &not(&or(a, b)), None),
                &self.graph.forever(not(b), &[]),
            )),
        }
    }

    fn states(&mut self, formula: &Formula<Lit>) -> Set {
        let graph = self.graph;
        let constant = |value| vec![value; graph.states];
        match &formula.kind {
            Kind::Atom(lit) => {
                graph.set(graph.frames.iter().filter(|it| it.has(*lit)).map(|it| it.state))
            }
            Kind::Variable(name) => {
                self.scope.iter().rfind(|it| it.0 == *name).expect("it is bound").1.clone()
            }
            Kind::Unary(_, a) => not(&self.states(a)),
            Kind::Binary(operator, a, b) => {
                let (a, b) = (self.states(a), self.states(b));
                match operator {
                    Binary::And => and(&a, &b),
                    Binary::Or => or(&a, &b),
                    _ => or(&not(&a), &b),
                }
            }
            Kind::Fixpoint(sign, name, body) => {
                fixpoint(constant(*sign == Fixpoint::Greatest), |set| {
                    self.scope.push((name.clone(), set.clone()));
                    let next = self.states(body);
                    self.scope.pop();
                    and(&next, &self.fair)
                })
            }
            Kind::Paths(paths, body) => {
                let (sets, dual): (Vec<_>, _) = (
                    body.operands().map(|it| self.states(it)).collect(),
                    if *paths == Paths::All { Paths::Some } else { Paths::All },
                );
                match (&body.kind, &sets[..]) {
                    (Kind::Unary(Unary::Eventually(bound), _), [a]) => {
                        self.until(*paths, &constant(true), a, *bound)
                    }
                    (Kind::Unary(Unary::Always(bound), _), [a]) => {
                        not(&self.until(dual, &constant(true), &not(a), *bound))
                    }
                    (Kind::Binary(Binary::Until(bound), ..), [a, b]) => {
                        self.until(*paths, a, b, *bound)
                    }
                    (Kind::Binary(Binary::Release, ..), [a, b]) => {
                        not(&self.until(dual, &not(a), &not(b), None))
                    }
                    (_, [a, b]) => not(&self.until(dual, &not(b), &not(&or(a, b)), None)),
                    _ => self.next(*paths, &sets[0]),
                }
            }
            _ => unreachable!("no sample has it"),
        }
    }
}
