//! Where evaluation goes wrong, and under which guards.
//!
//! The faults of an expression are a node in a graph, whose edges have guards. So a definition shares its
//! faults as it shares its gates, and when each one happens is worked out once, from the top down.

use std::collections::BTreeMap;

use everyrun_circuit::{Aig, Lit};
use everyrun_logic::Span;

/// The ways in which an expression can fail.
#[derive(Clone, Copy, Default)]
pub struct Fault {
    /// Whether its value is meaningless.
    pub lit: Lit,
    node: Option<usize>,
}

impl Fault {
    /// The same for what reads a variable whose assignment fails. That is not to be reported again.
    pub fn inherited(self) -> Self {
        Self { node: None, ..self }
    }
}

/// One way to fail.
#[derive(Clone)]
pub struct Site {
    pub lit: Lit,
    pub message: String,
    pub span: Span,
}

enum Node {
    Site(Site),
    /// Earlier nodes, each with its guard.
    Guarded(Vec<(Lit, usize)>),
}

#[derive(Default)]
pub struct Faults(Vec<Node>);

impl Faults {
    fn add(&mut self, lit: Lit, node: Node) -> Fault {
        self.0.push(node);
        Fault { lit, node: Some(self.0.len() - 1) }
    }

    pub fn site(&mut self, site: Site) -> Fault {
        self.add(site.lit, Node::Site(site))
    }

    /// Each of `parts`, where its guard holds.
    pub fn join(&mut self, aig: &mut Aig, parts: impl IntoIterator<Item = (Lit, Fault)>) -> Fault {
        let (mut lits, mut edges) = (Vec::new(), Vec::new());
        for (guard, fault) in parts {
            let lit = aig.and(guard, fault.lit);
            if lit != Lit::FALSE {
                lits.push(lit);
                edges.extend(fault.node.map(|node| (guard, node)));
            }
        }
        let lit = aig.any(lits);
        match edges[..] {
            [] => Fault { lit, node: None },
            [(Lit::TRUE, node)] => Fault { lit, node: Some(node) },
            _ => self.add(lit, Node::Guarded(edges)),
        }
    }

    /// The sites under `roots`, each with when it is evaluated and fails. Causes come before effects.
    pub fn sites(&self, aig: &mut Aig, roots: &[Fault]) -> Vec<Site> {
        let mut reached: BTreeMap<_, _> =
            roots.iter().filter_map(|it| Some((it.node?, Lit::TRUE))).collect();
        let mut sites = Vec::new();
        while let Some((node, is_evaluated)) = reached.pop_last() {
            match &self.0[node] {
                Node::Site(site) => {
                    sites.push(Site { lit: aig.and(site.lit, is_evaluated), ..site.clone() });
                }
                Node::Guarded(edges) => edges.iter().for_each(|&(guard, node)| {
                    let (way, ways) =
                        (aig.and(is_evaluated, guard), reached.entry(node).or_default());
                    *ways = aig.or(*ways, way);
                }),
            }
        }
        sites.into_iter().rev().filter(|it| it.lit != Lit::FALSE).collect()
    }
}
