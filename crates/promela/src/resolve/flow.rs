//! From a [`Graph`] to locations: jumps are followed, and nested selections, braces and escapes
//! become one list of options.

use everyrun_promela_syntax::ast::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Label, NodeId, NodeKind};
use super::{Resolved, Resolver};
use crate::limits;
use crate::program::{Action, Choice, Command, CommandId, Expr, Labels, Location, ProctypeId};

impl Resolver<'_> {
    pub(super) fn flow(&mut self, proctype: ProctypeId, graph: Graph) -> Resolved<()> {
        let mut flow =
            Flow { resolver: self, graph, proctype, steps: FxHashMap::default(), options: 0 };
        let remote = flow.resolve_labels()?;
        flow.mark_ways_out();
        flow.pass_labels_on()?;
        let (nodes, locations) = flow.locations()?;
        let stranded =
            flow.graph.nodes.iter().enumerate().filter_map(|(id, node)| match node.kind {
                NodeKind::Command(command) if !flow.steps.contains_key(&id) => Some(command),
                _ => None,
            });
        // A `skip` can have been dropped on purpose.
        let is_skip = |&id: &CommandId| {
            matches!(
                flow.resolver.program.commands[id].action,
                Action::Condition(Expr::Constant(1))
            )
        };
        self.program.proctypes[proctype].stranded = stranded.filter(|id| !is_skip(id)).collect();
        for (index, node) in remote {
            self.program.labels[index] = nodes.get(&node).copied();
        }
        self.program.proctypes[proctype].locations = locations;
        Ok(())
    }
}

/// A node as a step.
#[derive(Clone, Copy)]
struct Step {
    command: CommandId,
    target: NodeId,
}

struct Flow<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    graph: Graph,
    proctype: ProctypeId,
    steps: FxHashMap<NodeId, Step>,
    /// How many options have been listed, against the limit.
    options: usize,
}

impl Flow<'_, '_> {
    /// Turns each `goto` into a jump. Returns the node of each remote reference into this proctype.
    fn resolve_labels(&mut self) -> Resolved<Vec<(usize, NodeId)>> {
        let labels = std::mem::take(&mut self.graph.labels);
        let mut by_name: FxHashMap<&str, Vec<&Label>> = FxHashMap::default();
        let mut declared = FxHashSet::default();
        let mut result = Ok(());
        for label in &labels {
            by_name.entry(&label.name.text).or_default().push(label);
            if !declared.insert((&label.name.text, label.scope)) {
                let message = format!("the label `{}` is declared twice", label.name.text);
                result = Err(self.resolver.error(label.name.span, message, "rename one of them"));
            }
        }
        let find = |this: &mut Self, name: &Name, scope| {
            let candidates = by_name.get(name.text.as_str()).map_or(&[][..], Vec::as_slice);
            this.graph.find_label(candidates, scope).map(|label| label.node).ok_or_else(|| {
                let owner = &this.resolver.program.proctypes[this.proctype].name;
                let message = format!("`{owner}` has no label `{}`", name.text);
                let help = this.resolver.suggestion(name, by_name.keys().copied(), "add the label");
                this.resolver.error(name.span, message, help)
            })
        };
        for node in 0..self.graph.nodes.len() {
            if let NodeKind::Goto(name, scope) = self.graph.nodes[node].kind.clone() {
                let target = find(self, &name, scope).and_then(|target| self.jump(node, target));
                result = result.and(target);
            }
        }
        let mut remote = Vec::new();
        for (index, (proctype, name)) in self.resolver.remote_labels.clone().iter().enumerate() {
            if *proctype == self.proctype {
                match find(self, name, 0) {
                    Ok(node) => remote.push((index, self.make_visible(node))),
                    Err(reported) => result = Err(reported),
                }
            }
        }
        result.map(|()| remote)
    }

    fn jump(&mut self, from: NodeId, to: NodeId) -> Resolved<()> {
        let (nodes, span) = (&self.graph.nodes, self.graph.nodes[from].span);
        if nodes[to].d_step != 0 && nodes[to].d_step != nodes[from].d_step {
            let help = "put the label before `d_step`, or use `atomic`";
            return Err(self.resolver.error(span, "this jumps into a `d_step`", help));
        }
        self.graph.nodes[from].kind = NodeKind::Jump;
        self.graph.nodes[from].next = Some(to);
        Ok(())
    }

    /// Puts a step before a jump that a remote reference asks about, so that it can be seen.
    fn make_visible(&mut self, node: NodeId) -> NodeId {
        if let NodeKind::Jump = self.graph.nodes[node].kind {
            let jump = self.graph.nodes[node].clone();
            let skip = self.resolver.add_command(Command::new(Action::SKIP, jump.span));
            self.graph.nodes[node].kind = NodeKind::Command(skip);
            self.graph.nodes[node].next = Some(self.graph.nodes.len());
            self.graph.nodes.push(jump);
        }
        node
    }

    /// A jump keeps control exactly when it goes from inside one `atomic` to inside any.
    fn mark_ways_out(&mut self) {
        for node in 0..self.graph.nodes.len() {
            if let (NodeKind::Jump, Some(target)) =
                (&self.graph.nodes[node].kind, self.graph.nodes[node].next)
            {
                let lands_inside = self.graph.nodes[target].in_atomic;
                self.graph.nodes[node].continues = self.graph.nodes[node].in_atomic && lands_inside;
            }
        }
    }

    /// The place where a process ends up when it arrives at `node`. Jumps are free, except that
    /// one that is under way in an `atomic` must stop short of the way out, which ends that.
    fn settle(&mut self, start: NodeId, atomic: bool) -> Resolved<NodeId> {
        let mut node = start;
        for _ in 0..=self.graph.nodes.len() {
            let here = &self.graph.nodes[node];
            match (&here.kind, here.next) {
                (&NodeKind::Unless(body), _) => node = body,
                (NodeKind::Jump | NodeKind::Join | NodeKind::LoopExit, Some(next)) => {
                    let stops = match here.d_step {
                        0 => atomic && !self.graph.nodes[next].continues,
                        d_step => self.graph.nodes[next].d_step != d_step,
                    };
                    if stops {
                        return Ok(node);
                    }
                    node = next;
                }
                _ => return Ok(node),
            }
        }
        let span = self.graph.nodes[node].span;
        Err(self.resolver.error(
            span,
            "these jumps go round without a statement",
            "put a `skip` in the loop",
        ))
    }

    /// The command of `node`, which is a basic statement or a jump that could not be skipped.
    fn step(&mut self, node: NodeId) -> Resolved<Step> {
        if let Some(&step) = self.steps.get(&node) {
            return Ok(step);
        }
        let here = self.graph.nodes[node].clone();
        let command = match here.kind {
            NodeKind::Command(command) => command,
            ref kind => {
                let silent = !matches!(kind, NodeKind::Jump);
                let in_d_step = here.d_step != 0;
                self.resolver.add_command(Command {
                    silent,
                    in_d_step,
                    ..Command::new(Action::SKIP, here.span)
                })
            }
        };
        let mut continues = here.continues;
        let mut target = match here.next {
            Some(next) => self.settle(next, continues)?,
            None => node,
        };
        if let NodeKind::DStepExit(d_step) = self.graph.nodes[target].kind {
            let d_step = &self.graph.nodes[d_step];
            continues = d_step.continues;
            target = self.settle(d_step.next.expect("the process's exit comes last"), continues)?;
        }
        let source = &mut self.resolver.program.commands[command];
        source.mid_step = self.graph.nodes[target].d_step != 0;
        source.continues = continues || source.mid_step;
        self.steps.insert(node, Step { command, target });
        Ok(Step { command, target })
    }

    /// The nodes that `node` hands over to without a step.
    fn inside(&self, node: NodeId) -> Option<Vec<NodeId>> {
        let entry = |&first: &NodeId| {
            let mut node = first;
            loop {
                node = match (&self.graph.nodes[node].kind, self.graph.nodes[node].next) {
                    (NodeKind::Join, Some(next)) | (&NodeKind::Unless(next), _) => next,
                    _ => return node,
                };
            }
        };
        match &self.graph.nodes[node].kind {
            NodeKind::Select(options) => Some(options.iter().map(entry).collect()),
            NodeKind::Block(first) | NodeKind::DStep(first) => Some(vec![entry(first)]),
            _ => None,
        }
    }

    /// A process is never at the first statement of an option, so SPIN moves the meaning of a
    /// label there to the place after that statement.
    fn pass_labels_on(&mut self) -> Resolved<()> {
        // A node comes after those inside it, so this goes from the outside in.
        let mut opens_option = vec![false; self.graph.nodes.len()];
        let mut moved = Vec::new();
        for node in (0..self.graph.nodes.len()).rev() {
            let labels =
                if opens_option[node] { self.graph.nodes[node].labels } else { Labels::default() };
            match self.inside(node) {
                Some(inside) => {
                    for first in inside {
                        opens_option[first] = true;
                        self.graph.nodes[first].labels |= labels;
                    }
                }
                None if labels != Labels::default() => {
                    moved.push((self.last_target(node)?, labels))
                }
                None => {}
            }
        }
        for (target, labels) in moved {
            self.graph.nodes[target].labels |= labels;
        }
        Ok(())
    }

    /// Where the step that starts at `node` ends, counting a `d_step` as one step.
    fn last_target(&mut self, node: NodeId) -> Resolved<NodeId> {
        let d_step = self.graph.nodes[node].d_step;
        let owner = self.graph.nodes[node..].iter().find(|it| d_step != 0 && it.d_step == 0);
        match owner.and_then(|owner| owner.next.map(|next| (next, owner.continues))) {
            Some((next, atomic)) => self.settle(next, atomic),
            None => Ok(self.step(node)?.target),
        }
    }

    /// Appends the options of `node`, each as the nodes of which the first enabled one runs.
    fn flatten(&mut self, node: NodeId, out: &mut Vec<Vec<NodeId>>) -> Resolved<()> {
        self.options += 1;
        if self.options > limits::OPTIONS {
            let message = format!("this proctype has more than {} options in all", limits::OPTIONS);
            let span = self.graph.nodes[node].span;
            return Err(self.resolver.error(span, message, "nest fewer selections and escapes"));
        }
        let Some(inside) = self.inside(node) else {
            out.push(vec![node]);
            return Ok(());
        };
        let start = out.len();
        for first in inside {
            self.flatten(first, out)?;
        }
        if self.graph.nodes[node].d_step != 0
            || matches!(self.graph.nodes[node].kind, NodeKind::DStep(_))
        {
            let ordered = out.drain(start..).flatten().collect();
            out.push(ordered);
        }
        Ok(())
    }

    /// The options at `node`, in ranks: the outermost escape first, and its own options last.
    fn ranks(&mut self, node: NodeId) -> Resolved<Vec<Vec<Vec<NodeId>>>> {
        let mut own = Vec::new();
        self.flatten(node, &mut own)?;
        if self.graph.nodes[node].d_step != 0 {
            return Ok(vec![own]);
        }
        let mut listed: FxHashSet<_> = own.iter().map(|option| option[0]).collect();
        let mut seen = FxHashSet::default();
        let mut ranks = vec![own.clone()];
        for option in own {
            let first = &self.graph.nodes[option[0]];
            let atomic = first.continues;
            let mut escape = first.escape.filter(|_| !matches!(first.kind, NodeKind::Join));
            while let Some((entry, outer)) =
                escape.filter(|&it| seen.insert(it)).map(|it| self.graph.escapes[it])
            {
                let mut options = Vec::new();
                let entry = self.settle(entry, atomic)?;
                self.flatten(entry, &mut options)?;
                options.retain(|option| listed.insert(option[0]));
                // SPIN lists an escape's options backwards, which an `else` among them can tell.
                options.reverse();
                ranks.push(options);
                escape = outer;
            }
        }
        ranks.reverse();
        Ok(ranks)
    }

    /// The reachable locations, and which nodes they are.
    fn locations(&mut self) -> Resolved<(FxHashMap<NodeId, usize>, Vec<Location>)> {
        let start = self.graph.start;
        let start = self.settle(start, self.graph.nodes[start].continues)?;
        let mut found = vec![(start, Location::default())];
        let mut seen = FxHashSet::from_iter([start]);
        let mut rests = FxHashSet::from_iter([start]);
        let mut next = 0;
        while let Some(&(node, _)) = found.get(next) {
            let here = &self.graph.nodes[node];
            let (labels, in_d_step) = (here.labels, here.d_step != 0);
            let mut options = Vec::new();
            for (rank, members) in self.ranks(node)?.into_iter().enumerate() {
                for (index, nodes) in members.into_iter().enumerate() {
                    let mut commands = Vec::new();
                    for node in nodes {
                        let Step { command, target } = self.step(node)?;
                        commands.push(command);
                        if !self.resolver.program.commands[command].continues {
                            rests.insert(target);
                        }
                        if seen.insert(target) {
                            found.push((target, Location::default()));
                        }
                    }
                    options.push(Choice { commands, below_escape: rank > 0 && index == 0 });
                }
            }
            found[next].1 = Location { options, labels, in_d_step, number: node as u32 + 1 };
            next += 1;
        }
        if found.len() > limits::LOCATIONS {
            let span = self.resolver.program.proctypes[self.proctype].span;
            let message = format!("a proctype can have at most {} statements", limits::LOCATIONS);
            return Err(self.resolver.error(
                span,
                message,
                "split it, or replace repeated text by a loop",
            ));
        }
        // Small numbers for the places that stored states are at take fewer bits to store.
        found.sort_by_key(|(node, location)| (!rests.contains(node), location.in_d_step));
        let numbers: FxHashMap<_, _> =
            found.iter().enumerate().map(|(id, (node, _))| (*node, id)).collect();
        for step in self.steps.values() {
            self.resolver.program.commands[step.command].target =
                numbers.get(&step.target).copied().unwrap_or(0);
        }
        Ok((numbers, found.into_iter().map(|(_, location)| location).collect()))
    }
}
