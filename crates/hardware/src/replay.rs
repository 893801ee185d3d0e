//! What the witness formats share: what a run claims, and whether it shows that.

use everyrun_circuit::Trace;
use everyrun_runs::frames;

use crate::reader::{Reader, Result};
use crate::{Design, Goal, Property};

const LOOP_COMMENT: &str = "repeats from frame ";

/// Neither format says where a loop starts. For a justice property that can be worked out, and for a
/// formula it is kept in a comment, which starts with `sign`.
pub fn loop_comment(sign: char, trace: &Trace) -> String {
    trace.loop_start.map(|frame| format!("{sign} {LOOP_COMMENT}{frame}\n")).unwrap_or_default()
}

/// Skips empty lines and comments, and gives the frame in a [`loop_comment`] among them.
pub fn skip_comments(reader: &mut Reader, sign: u8) -> Option<usize> {
    let mut frame = None;
    while reader.has_more() && reader.peek() == Some(sign) {
        frame = reader.line().split_once(LOOP_COMMENT).and_then(|it| it.1.parse().ok()).or(frame);
    }
    frame
}

impl Design {
    /// Reads a line such as `b0 b2` or `b0j1`.
    pub(crate) fn read_claims(&self, reader: &mut Reader) -> Result<Vec<&Property>> {
        let line = reader.line().replace('b', " b").replace('j', " j");
        if !line.starts_with(' ') {
            return Err(reader.expected("the properties that fail, such as `b0`"));
        }
        let find = |claim| {
            self.properties.iter().find(|it| it.claim() == claim).ok_or_else(|| {
                reader
                    .error(format!("the design has no property `{claim}`"))
                    .with_help("the witness may be for another design")
            })
        };
        line.split_whitespace().map(find).collect()
    }

    /// The first frame whose state comes again after the last, as far as `property` and the
    /// assumptions depend on it. No later start puts more into the loop.
    pub(crate) fn loop_start(&self, trace: &Trace, property: &Property) -> Option<usize> {
        let circuit = &self.circuit;
        let roots =
            property.goal.lits().iter().chain(&circuit.fairness).chain(&circuit.constraints);
        let matters = circuit.cone(roots.copied());
        let (last, mut start) = (frames(&self.circuit, trace, |_, _| {}), None);
        frames(&self.circuit, trace, |frame, values| {
            let mut latches =
                circuit.latches.iter().zip(&last).filter(|it| matters[it.0.lit.node()]);
            if start.is_none() && latches.all(|(latch, &word)| values.word(latch.lit) == word) {
                start = Some(frame);
            }
        });
        start
    }

    /// The bad states that `trace` reaches, each with the first frame that has it, and the `claimed`
    /// justice properties that it violates, each with the start of its loop. What is claimed comes
    /// first. It is for [`Trace::play`] to check the assumptions.
    pub fn violations(&self, trace: &Trace, claimed: &[String]) -> Vec<(&Property, usize)> {
        let mut found = vec![None; self.properties.len()];
        frames(&self.circuit, trace, |frame, values| {
            for (first, property) in found.iter_mut().zip(&self.properties) {
                let is_bad = matches!(property.goal, Goal::Bad(bad) if values.value(bad));
                *first = first.or(is_bad.then_some(frame));
            }
        });
        let found = self.properties.iter().zip(found).filter_map(|(it, frame)| match it.goal {
            Goal::Justice(_) if claimed.contains(&it.name) => {
                Some((it, self.fair_loop(trace, it)?))
            }
            _ => Some((it, frame?)),
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|it| !claimed.contains(&it.0.name));
        found
    }

    /// The start of a loop that is fair and meets each condition of `property`.
    fn fair_loop(&self, trace: &Trace, property: &Property) -> Option<usize> {
        let start = self.loop_start(trace, property)?;
        let mut owed = [property.goal.lits(), &self.circuit.fairness].concat();
        frames(&self.circuit, trace, |frame, it| {
            owed.retain(|&lit| frame < start || !it.value(lit))
        });
        owed.is_empty().then_some(start)
    }
}
