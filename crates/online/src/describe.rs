//! Terms as formulas again, to show what is owed.

use everyrun_core::stream::Value;

use crate::atom::spell;
use crate::graph::{Graph, Lit, NodeId, Op, Span};
use crate::pattern::{Cell, Expected, Slot, Source};
use crate::term::{Form, Term};
use crate::test::{Expr, Test};
use crate::{Atom, Operand};

/// After so many operators, the rest is left out.
const MOST_PARTS: usize = 60;

pub struct Describer<'a> {
    graph: &'a Graph,
    env: Vec<Cell>,
    parts: usize,
}

impl<'a> Describer<'a> {
    pub fn new(graph: &'a Graph, env: &[Cell]) -> Self {
        Self { graph, env: env.to_vec(), parts: 0 }
    }

    /// What the stream must satisfy from the next step on.
    pub fn term(&mut self, term: &Term) -> String {
        let Some(open) = term.open() else { return term.is(true).to_string() };
        self.parts += 1;
        match &open.form {
            Form::Wait(wait) => match self.graph.nodes[wait.node].op {
                Op::Next(operand) => self.lit(operand.negated_if(wait.negated)),
                _ => self.lit(Lit::new(wait.node).negated_if(wait.negated)),
            },
            Form::Test { negated, test } => not(*negated, self.test(test)),
            Form::Junction { all, parts } => self.list(*all, parts, Self::term),
            Form::Each { all, slot, cases, other } => {
                let cases = cases.iter().map(|it| (Some(&it.0), &it.1)).chain([(None, other)]);
                let open: Vec<_> = cases.filter(|it| it.1.open().is_some()).collect();
                self.list(*all, &open, |this, &(value, term)| this.case(*all, *slot, value, term))
            }
        }
    }

    fn case(&mut self, all: bool, slot: Slot, value: Option<&Value>, term: &Term) -> String {
        self.env[slot] = value.cloned();
        let text = self.term(term);
        self.env[slot] = None;
        if value.is_some() { text } else { self.quantified(all, slot, &text) }
    }

    fn quantified(&self, all: bool, slot: Slot, body: &str) -> String {
        format!("{} {}: {body}", if all { "forall" } else { "exists" }, self.graph.variables[slot])
    }

    fn list<T>(
        &mut self,
        all: bool,
        items: &[T],
        describe: impl Fn(&mut Self, &T) -> String,
    ) -> String {
        if let [only] = items {
            return describe(self, only);
        }
        let mut texts = Vec::new();
        for item in items {
            if self.parts > MOST_PARTS {
                texts.push("…".to_owned());
                break;
            }
            texts.push(bracketed(describe(self, item)));
        }
        texts.join(if all { " and " } else { " or " })
    }

    fn operand(&mut self, lit: Lit) -> String {
        bracketed(self.lit(lit))
    }

    fn lit(&mut self, lit: Lit) -> String {
        let (node, negated) = (&self.graph[lit], lit.is_negated());
        self.parts += 1;
        match node.op {
            _ if self.parts > MOST_PARTS => "…".to_owned(),
            Op::True => (!negated).to_string(),
            Op::And(ref parts) => {
                self.list(!negated, parts, |this, it| this.lit(it.negated_if(negated)))
            }
            Op::Iff(a, b) => {
                format!("{} iff {}", self.operand(a), self.operand(b.negated_if(negated)))
            }
            Op::Exists(slot, body) => {
                let body = self.lit(body.negated_if(negated));
                self.quantified(negated, slot, &body)
            }
            Op::Next(only) => format!(
                "{} {}",
                if negated { "weak_next" } else { "next" },
                self.operand(only.negated_if(negated))
            ),
            Op::Until { span, is_weak: true, .. } => {
                self.temporal(span, negated, ["weak_until", "", ""])
            }
            Op::Until { span, .. } => {
                self.temporal(span, negated, ["until", "eventually", "always"])
            }
            Op::Since(span) => self.temporal(span, negated, ["since", "once", "historically"]),
            _ => not(negated, "previous ".repeat(node.delay) + &self.atom(lit.node())),
        }
    }

    fn temporal(
        &mut self,
        Span { hold, goal, interval }: Span,
        negated: bool,
        [binary, some, all]: [&str; 3],
    ) -> String {
        let bound = interval.bound.map(|it| it.to_string()).unwrap_or_default();
        if hold == Lit::TRUE && !some.is_empty() {
            format!(
                "{}{bound} {}",
                if negated { all } else { some },
                self.operand(goal.negated_if(negated))
            )
        } else {
            not(negated, format!("{} {binary}{bound} {}", self.operand(hold), self.operand(goal)))
        }
    }

    /// With the values of its variables, and no delay.
    pub fn atom(&self, id: NodeId) -> String {
        match &self.graph.nodes[id].op {
            Op::Flag(name) => spell(name),
            Op::Compare(test, _) => self.test(test),
            Op::Match(pattern) => {
                let (mut args, mut fields) = (Vec::new(), Vec::new());
                for (source, expected) in &pattern.parts {
                    let operand = match expected {
                        Expected::Any => Operand::Any,
                        Expected::Value(value) => Operand::Value(value.clone()),
                        Expected::Variable(slot) => self.expr(&Expr::Variable(*slot)),
                    };
                    match source {
                        Source::Argument(_) => args.push(operand),
                        Source::Field(name) => fields.push((name.clone(), operand)),
                    }
                }
                match pattern.name.clone() {
                    Some(name) => Atom::Event { name, args, fields }.to_string(),
                    None => {
                        fields.iter().map(|(name, value)| format!("{name} == {value}")).collect()
                    }
                }
            }
            _ => true.to_string(),
        }
    }

    fn test(&self, test: &Test) -> String {
        Atom::Compare(self.expr(&test.left), test.relation, self.expr(&test.right)).to_string()
    }

    fn expr(&self, expr: &Expr) -> Operand {
        match expr {
            Expr::Value(value) => Operand::Value(value.clone()),
            Expr::Field(name) => Operand::Name(name.to_string()),
            Expr::Variable(slot) => self.env[*slot].clone().map_or_else(
                || Operand::Name(self.graph.variables[*slot].to_string()),
                Operand::Value,
            ),
            Expr::Apply(operator, sides) => {
                Operand::Apply(self.expr(&sides[0]).into(), *operator, self.expr(&sides[1]).into())
            }
        }
    }
}

fn not(negated: bool, text: String) -> String {
    if negated { format!("not {}", bracketed(text)) } else { text }
}

/// In brackets, unless it is one word, or one event with its data.
fn bracketed(text: String) -> String {
    let head = text.split('(').next().unwrap_or_default();
    let is_simple = !head.is_empty()
        && !head.contains(' ')
        && text.find(')').is_none_or(|it| it + 1 == text.len());
    if is_simple { text } else { format!("({text})") }
}
