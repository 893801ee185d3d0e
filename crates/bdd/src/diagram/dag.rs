//! Diagrams outside any manager. They name variables and not levels, so they can be read in another order.

use num_bigint::BigUint;
use oxidd::Function;
use oxidd_core::LevelNo;
use oxidd_rules_bdd::complement_edge::EdgeTag;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::apply::{Apply, Edge, Store};
use super::{Bdd, Diagrams, Result, Variable};

/// Twice the number of a node, and one more if it is negated. Node 0 is true.
type Link = u32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Dag {
    /// From node 1 on: a variable, and where its values lead, true first. Those are earlier nodes.
    pub nodes: Vec<(Variable, [Link; 2])>,
    pub roots: Vec<Link>,
}

impl Dag {
    fn add<M: Store>(
        &mut self,
        apply: &Apply<M>,
        edge: Edge<M>,
        known: &mut FxHashMap<u32, Link>,
    ) -> Link {
        let (sign, id) = (Link::from(edge.tag() == EdgeTag::Complemented), edge.node_id() as u32);
        let (level, sides) = apply.top(edge.with_tag(EdgeTag::None));
        if level == LevelNo::MAX {
            return sign;
        } else if let Some(link) = known.get(&id) {
            return link | sign;
        }
        let node = (apply.manager.level_to_var(level), sides.map(|it| self.add(apply, it, known)));
        self.nodes.push(node);
        *known.entry(id).or_insert(2 * self.nodes.len() as Link) | sign
    }

    pub fn renamed(mut self, name: impl Fn(Variable) -> Variable) -> Self {
        self.nodes.iter_mut().for_each(|it| it.0 = name(it.0));
        self
    }

    /// In ascending order.
    pub fn support(&self) -> Vec<Variable> {
        let mut support: Vec<_> = self.nodes.iter().map(|it| it.0).collect();
        support.sort_unstable();
        support.dedup();
        support
    }

    /// How many values of so many `variables` make its first root true.
    pub fn count(&self, variables: usize) -> BigUint {
        let mut counts = vec![BigUint::from(1_u8) << variables];
        let of = |counts: &[BigUint], link: Link| match &counts[link as usize / 2] {
            count if link.is_multiple_of(2) => count.clone(),
            count => &counts[0] - count,
        };
        for &(_, [high, low]) in &self.nodes {
            counts.push((of(&counts, high) + of(&counts, low)) >> 1);
        }
        of(&counts, self.roots[0])
    }

    /// About how many nodes are left where `variable` has `value`.
    pub fn cofactor_size(&self, variable: Variable, value: bool) -> usize {
        let mut is_live = vec![false; self.nodes.len() + 1];
        self.roots.iter().for_each(|&it| is_live[it as usize / 2] = true);
        for (index, &(own, links)) in self.nodes.iter().enumerate().rev() {
            if is_live[index + 1] {
                let links = if own == variable { [links[usize::from(!value)]; 2] } else { links };
                links.iter().for_each(|&it| is_live[it as usize / 2] = true);
            }
        }
        is_live.iter().filter(|&&it| it).count()
    }
}

impl Diagrams<'_> {
    pub fn export<'b>(&self, roots: impl IntoIterator<Item = &'b Bdd>) -> Dag {
        self.yes.0.with_manager_shared(|manager, _| {
            let (apply, mut dag, mut known) =
                (Apply { manager, poll: &|| Ok(()) }, Dag::default(), FxHashMap::default());
            dag.roots = roots
                .into_iter()
                .map(|it| dag.add(&apply, it.0.as_edge(manager), &mut known))
                .collect();
            dag
        })
    }

    pub fn import(&self, dag: &Dag) -> Result<Vec<Bdd>> {
        self.expect(dag.nodes.len());
        self.run(|manager, poll, _| {
            let apply = Apply { manager, poll };
            let mut nodes = vec![apply.constant(true)];
            let follow = |nodes: &[oxidd_core::util::EdgeDropGuard<_>], link: Link| {
                apply.negated_if(apply.own(nodes[link as usize / 2].borrowed()), link % 2 == 1)
            };
            for &(variable, links) in &dag.nodes {
                let [high, low] = links.map(|it| follow(&nodes, it));
                nodes.push(apply.branch(
                    self.variable(variable).0.as_edge(manager),
                    high.borrowed(),
                    low.borrowed(),
                )?);
            }
            Ok(dag
                .roots
                .iter()
                .map(|&it| Bdd(Function::from_edge(manager, follow(&nodes, it).into_edge())))
                .collect())
        })
    }
}
