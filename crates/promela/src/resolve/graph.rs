//! A process body as a graph of statements, before jumps are followed and selections merged.
//!
//! Which statements are steps, and which places are distinct, decides the number of states. To
//! agree with SPIN on that, this graph has the same nodes as SPIN's, down to the joins.

use everyrun_promela_syntax::Span;
use everyrun_promela_syntax::ast::Name;

use crate::program::{CommandId, Labels};

pub type NodeId = usize;

#[derive(Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub start: NodeId,
    pub labels: Vec<Label>,
    /// The enclosing scope of each scope. Scope 0 is the body, and its own parent.
    pub scopes: Vec<usize>,
    /// Each `unless`: the first node of its escape, and the `unless` around it.
    pub escapes: Vec<(NodeId, Option<usize>)>,
}

#[derive(Debug)]
pub struct Label {
    pub name: Name,
    pub node: NodeId,
    pub scope: usize,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub next: Option<NodeId>,
    pub span: Span,
    pub labels: Labels,
    /// Whether it has any label, with a meaning or without.
    pub labelled: bool,
    /// Whether it lies in an `atomic`.
    pub in_atomic: bool,
    /// Whether the process keeps control after it: true in an `atomic`, except at the way out.
    pub continues: bool,
    /// The `d_step` that it lies in, numbered from 1; otherwise 0.
    pub d_step: usize,
    /// The innermost `unless` whose body it lies in.
    pub escape: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Command(CommandId),
    /// A `goto`, with the scope that it stands in, until its label is found.
    Goto(Name, usize),
    /// A `goto` or a `break`. It goes to `next`.
    Jump,
    /// Where the options of an `if` meet, or those of a `do` go round.
    Join,
    /// Where a `break` lands.
    LoopExit,
    /// An `if` or a `do`, with the first node of each option.
    Select(Vec<NodeId>),
    /// Plain or `atomic` braces, with the first node inside.
    Block(NodeId),
    /// A `d_step`, with the first node inside.
    DStep(NodeId),
    /// The end of this `d_step`.
    DStepExit(NodeId),
    /// An `unless`, with the first node of its body.
    Unless(NodeId),
}

/// The meaning that a label has from the start of its name.
pub fn meaning(label: &str) -> Labels {
    Labels {
        end: label.starts_with("end"),
        accept: label.starts_with("accept"),
        progress: label.starts_with("progress"),
    }
}

impl Graph {
    /// The label that a `goto` in `scope` means. Each call of an inline repeats its labels, so the
    /// nearest enclosing scope that holds one, at any depth, wins.
    pub fn find_label<'g>(&self, candidates: &[&'g Label], mut scope: usize) -> Option<&'g Label> {
        loop {
            let here = candidates.iter().find(|label| label.scope == scope);
            let below = || candidates.iter().find(|label| self.encloses(scope, label.scope));
            if let Some(label) = here.or_else(|| below().filter(|_| scope != 0)) {
                return Some(label);
            }
            if scope == 0 {
                return candidates.first().copied();
            }
            scope = self.scopes[scope];
        }
    }

    fn encloses(&self, outer: usize, mut inner: usize) -> bool {
        while inner > outer {
            inner = self.scopes[inner];
        }
        inner == outer
    }
}
