//! CTL on every cut, from the definitions.

use crate::{NAMES, Sketch};

pub enum Ctl {
    /// A weight for each process's value, a comparison, and a bound.
    Linear(Vec<i32>, &'static str, i32),
    /// So many of the values are positive, or more.
    AtLeast(usize),
    Transit(usize, usize, &'static str, i32),
    Not(Box<Ctl>),
    And(Vec<Ctl>),
    Or(Vec<Ctl>),
    Modal(&'static str, Box<Ctl>),
}

fn compare(left: i32, operator: &str, right: i32) -> bool {
    operator.contains('<') && left < right
        || operator.contains('>') && left > right
        || operator.contains('=') && left == right
}

impl Sketch {
    fn successors(&self, cut: &[usize]) -> Vec<Vec<usize>> {
        let is_ready = |&p: &usize| {
            cut[p] + 1 < self.values[p].len()
                && self
                    .messages
                    .iter()
                    .all(|&[send, receive]| receive != (p, cut[p] + 1) || cut[send.0] >= send.1)
        };
        let after = |p: usize| {
            cut.iter().enumerate().map(|(q, &done)| done + usize::from(p == q)).collect()
        };
        (0..cut.len()).filter(is_ready).map(after).collect()
    }
}

type Memo = std::collections::HashMap<(*const Ctl, Vec<usize>), bool>;

impl Ctl {
    pub fn text(&self, sketch: &Sketch) -> String {
        let joined = |parts: &[Ctl], word| {
            parts.iter().map(|it| it.text(sketch)).collect::<Vec<_>>().join(word)
        };
        let inner = match self {
            Self::Linear(weights, operator, bound) => {
                let terms = weights.iter().enumerate().filter(|it| *it.1 != 0);
                let terms: String = terms
                    .map(|(p, weight)| {
                        format!(
                            " {} {} * {}",
                            if *weight < 0 { "-" } else { "+" },
                            weight.abs(),
                            sketch.x(p)
                        )
                    })
                    .collect();
                format!("0{terms} {operator} {bound}")
            }
            Self::AtLeast(k) => format!(
                "{} >= {k}",
                (0..sketch.values.len())
                    .map(|p| format!("({} > 0)", sketch.x(p)))
                    .collect::<Vec<_>>()
                    .join(" + ")
            ),
            Self::Transit(p, q, operator, bound) => {
                format!("in_transit({}, {}) {operator} {bound}", NAMES[*p], NAMES[*q])
            }
            Self::Not(inner) => format!("not {}", inner.text(sketch)),
            Self::And(parts) => joined(parts, " and "),
            Self::Or(parts) => joined(parts, " or "),
            Self::Modal(operator, inner) => format!("{operator} {}", inner.text(sketch)),
        };
        format!("({inner})")
    }

    pub fn holds(&self, sketch: &Sketch, cut: &[usize], memo: &mut Memo) -> bool {
        let key = (std::ptr::from_ref(self), cut.to_vec());
        if let Some(&known) = memo.get(&key) {
            return known;
        }
        let values = cut.iter().zip(&sketch.values).map(|(&done, values)| values[done]);
        let holds = match self {
            Self::Linear(weights, operator, bound) => compare(
                values.zip(weights).map(|(value, weight)| value * weight).sum(),
                operator,
                *bound,
            ),
            Self::AtLeast(k) => values.filter(|&it| it > 0).count() >= *k,
            &Self::Transit(p, q, operator, bound) => {
                let under_way = sketch.messages.iter().filter(|[send, receive]| {
                    (send.0, receive.0) == (p, q) && cut[p] >= send.1 && cut[q] < receive.1
                });
                compare(under_way.count() as i32, operator, bound)
            }
            Self::Not(inner) => !inner.holds(sketch, cut, memo),
            Self::And(parts) => parts.iter().all(|it| it.holds(sketch, cut, memo)),
            Self::Or(parts) => parts.iter().any(|it| it.holds(sketch, cut, memo)),
            Self::Modal(operator, inner) => {
                let (now, next) = (inner.holds(sketch, cut, memo), sketch.successors(cut));
                let mut later = next.iter().map(|it| self.holds(sketch, it, memo));
                let later =
                    if operator.starts_with('A') { later.all(|it| it) } else { later.any(|it| it) };
                if next.is_empty() {
                    now
                } else if operator.ends_with('G') {
                    now && later
                } else {
                    now || later
                }
            }
        };
        memo.insert(key, holds);
        holds
    }
}
